"""The closure rules, for students to build a derivation from, and the refutation that takes its place.

Each function returns plain data and checks nothing: `check_kernel_or_not` tests every step's side condition.
A formula is a sympy expression or text, in x on the line and in x1, x2, … otherwise.
"""

from typing import Any, NoReturn

import sympy as sp

__all__ = ["add", "compose", "constant", "exp", "linear", "multiple", "power", "product", "refutation", "scale"]


class Step(tuple[Any, ...]):
    """A rule and its arguments. It refuses arithmetic, which on a plain tuple would silently join or repeat it."""

    def _refuse(self, _: object) -> NoReturn:
        raise TypeError("Combine kernels with the rules add, multiple, product and power, not with +, -, * or **.")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __pow__ = __truediv__ = _refuse


def linear() -> Step:
    """x·z."""
    return Step(("linear",))


def constant(a: Any) -> Step:
    """The constant a, which must be at least 0."""
    return Step(("constant", a))


def add(*kernels: Step) -> Step:
    """k₁ + k₂ + …."""
    return Step(("add", *kernels))


def product(*kernels: Step) -> Step:
    """k₁ · k₂ · …."""
    return Step(("product", *kernels))


def multiple(a: Any, kernel: Step) -> Step:
    """a·k, for a constant a of at least 0."""
    return Step(("multiple", a, kernel))


def power(kernel: Step, p: Any) -> Step:
    """kᵖ, for a whole number p of at least 0."""
    return Step(("power", kernel, p))


def exp(kernel: Any) -> Any:
    """exp(k). Of a sympy formula it is the ordinary exponential, so that it can also be used inside `scale`."""
    return sp.exp(kernel) if isinstance(kernel, sp.Expr) else Step(("exp", kernel))


def scale(f: Any, kernel: Step) -> Step:
    """f(x)·k(x, z)·f(z), for any real formula f in x."""
    return Step(("scale", f, kernel))


def compose(kernel: Step, g: Any) -> Step:
    """k(g(x), g(z)), for a list g of real formulas in x. Inside k, the coordinates are those of g."""
    return Step(("compose", kernel, g))


def refutation(points: Any, coefficients: Any) -> dict[str, Any]:
    """Points whose Gram matrix K has cᵀKc < 0 for these coefficients c."""
    return {"points": points, "coefficients": coefficients}
