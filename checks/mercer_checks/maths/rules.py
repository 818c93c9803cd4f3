"""The closure rules, for students to build a derivation from, and the refutation that takes its place.

Each function returns plain data and checks nothing: `check_kernel_or_not` tests every step's side condition.
A formula is a sympy expression or text, in x on the line and in x1, x2, … otherwise.
"""

from typing import Any

import sympy as sp

__all__ = ["add", "compose", "constant", "exp", "linear", "multiple", "power", "product", "refutation", "scale"]

Step = tuple[Any, ...]


def linear() -> Step:
    """x·z."""
    return ("linear",)


def constant(a: Any) -> Step:
    """The constant a, which must be at least 0."""
    return ("constant", a)


def add(*kernels: Step) -> Step:
    """k₁ + k₂ + …."""
    return ("add", *kernels)


def product(*kernels: Step) -> Step:
    """k₁ · k₂ · …."""
    return ("product", *kernels)


def multiple(a: Any, kernel: Step) -> Step:
    """a·k, for a constant a of at least 0."""
    return ("multiple", a, kernel)


def power(kernel: Step, p: Any) -> Step:
    """kᵖ, for a whole number p of at least 0."""
    return ("power", kernel, p)


def exp(kernel: Any) -> Any:
    """exp(k). Of a sympy formula it is the ordinary exponential, so that it can also be used inside `scale`."""
    return sp.exp(kernel) if isinstance(kernel, sp.Expr) else ("exp", kernel)


def scale(f: Any, kernel: Step) -> Step:
    """f(x)·k(x, z)·f(z), for any real formula f in x."""
    return ("scale", f, kernel)


def compose(kernel: Step, g: Any) -> Step:
    """k(g(x), g(z)), for a list g of real formulas in x. Inside k, the coordinates are those of g."""
    return ("compose", kernel, g)


def refutation(points: Any, coefficients: Any) -> dict[str, Any]:
    """Points whose Gram matrix K has cᵀKc < 0 for these coefficients c."""
    return {"points": points, "coefficients": coefficients}
