"""Functions with no definition, as the f and g of the chain rule. A claim about them is tried on several examples."""

import functools
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import sympy as sp

# The simplest come first. Among them they rise, fall and change sign, and have no derivative that vanishes.
_SHAPES = (
    lambda u: u**2 + u,
    lambda u: 2 - u**3,
    lambda u: sp.exp(u / 2) + sp.sin(3 * u),
    lambda u: sp.cos(2 * u + 1) - u + 5 / (1 + u**2),
)
EXAMPLES = tuple(map(Fraction, range(len(_SHAPES))))


class Arbitrary(sp.Symbol):  # type: ignore[misc]
    """The name of such a function. As a symbol, it takes the numbers of the examples."""

    variables: tuple[str, ...]  # as in its declaration, f(x, y)

    def at(self, arguments: Sequence[sp.Expr], order: int = 0) -> sp.Expr:
        if len(arguments) != len(self.variables) or (order and len(arguments) > 1):
            raise TypeError
        return Applied(self, *arguments, *[order] * len(arguments))

    def example(self, number: int) -> str:
        return f"{self}({', '.join(self.variables)}) = {_example(number, list(map(sp.Symbol, self.variables)))}"


@functools.cache
def arbitrary(name: str, variables: tuple[str, ...]) -> Arbitrary:
    # sympy keeps one symbol for each class and name, so the variables belong to a class.
    symbol: Arbitrary = type("Arbitrary", (Arbitrary,), {"variables": variables})(name, integer=True)
    return symbol


class Applied(sp.Function):  # type: ignore[misc]
    """Holds the function, its arguments, and how often it is differentiated by each."""

    is_real = True
    _diff_wrt = True  # sympy's chain rule differentiates f(g(x)) by g(x)

    @classmethod
    @functools.lru_cache(maxsize=256)
    def eval(cls, function: sp.Expr, *rest: sp.Expr) -> sp.Expr | None:
        if not function.is_Integer:
            return None
        own = tuple(sp.Dummy() for _ in range(len(rest) // 2))
        return applied(sp.Lambda(own, _example(int(function), own)), rest)

    @property
    def is_derivative(self) -> bool:
        return any(self.args[1 + len(self.args) // 2 :])

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        order = argindex - 1 + len(self.args) // 2
        return Applied(*(each + (place == order) * 1 for place, each in enumerate(self.args)))

    def _sympystr(self, printer: Any) -> str:
        function, *rest = self.args
        arguments, orders = rest[: len(rest) // 2], rest[len(rest) // 2 :]
        marks = [variable * int(order) for variable, order in zip(function.variables, orders, strict=True)]
        derived = "'" * int(orders[0]) if len(orders) == 1 else f"_{''.join(marks)}" * any(orders)
        return f"{function}{derived}({', '.join(map(printer.doprint, arguments))})"


def applied(shape: sp.Lambda, rest: Sequence[sp.Expr]) -> sp.Expr:
    """What `Applied(function, *rest)` comes to if the function has this shape."""
    arguments, orders = rest[: len(rest) // 2], rest[len(rest) // 2 :]
    derivative = shape.expr.diff(*zip(shape.variables, orders, strict=True))
    return derivative.xreplace(dict(zip(shape.variables, arguments, strict=True)))


def _example(number: int, variables: Sequence[sp.Symbol]) -> sp.Expr:
    mixed = sum((1 + place * (number + 1)) * variable for place, variable in enumerate(variables))
    return _SHAPES[number](mixed) + (sp.prod(variables) * variables[0] ** number if len(variables) > 1 else 0)
