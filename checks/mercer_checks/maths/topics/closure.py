"""Kernel or not? A derivation from the closure rules proves that it is, and a refutation that it is not."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from mercer_checks.answers import WRONG_SHAPE, refuse_blank
from mercer_checks.calls import kind_of
from mercer_checks.checking import CannotTell, Unreadable, Wrong, check, claiming
from mercer_checks.maths import misconceptions as known
from mercer_checks.maths.algebra import reading, showing
from mercer_checks.maths.algebra.comparing import mismatch, refuted, values_of
from mercer_checks.maths.algebra.domains import Domain, Space, Where, space_of, to_point
from mercer_checks.maths.algebra.proving import confirmed
from mercer_checks.maths.algebra.searching import search
from mercer_checks.maths.parsing.arithmetic import Number
from mercer_checks.maths.parsing.evaluation import Point, real, real_at, value_at
from mercer_checks.maths.parsing.trees import build, rebuild
from mercer_checks.maths.topics.feature_maps import read_kernel
from mercer_checks.maths.topics.psd import negative_form
from mercer_checks.verdict import Misconception, Verdict, passed

_MAX_STEPS = 200
_MAX_POINTS = 50


@check()
def check_kernel_or_not(
    answer: object, kernel: object, dimension: int, where: Where = "", *, name: str = "the answer"
) -> Verdict:
    """The answer is a derivation of `kernel` from the closure rules, or a refutation of it. See `rules`."""
    space, wanted = read_kernel(kernel, dimension, where)
    refuse_blank(answer)
    if isinstance(answer, Mapping):
        if set(answer) != {"points", "coefficients"}:
            raise Unreadable("is not a refutation. Write refutation(points, coefficients).")
        claim = f"{name} shows that {kernel} is not a kernel"
        return _refutation(claim, answer["points"], answer["coefficients"], wanted, space)
    if isinstance(answer, bool | str):
        raise Unreadable("must be a derivation or a refutation: a yes or a no is not evidence.", known.NO_EVIDENCE)
    derivation = _Derivation(space)
    with claiming(f"{name} derives {kernel} from the rules") as claim:
        built = derivation.kernel(answer, list(space.x))
    found, points = mismatch([built], values_of([wanted]), space.domain, [wanted])
    if found:
        note = f"Every step is allowed, but together they build {showing.formula(built)}."
        return refuted(claim, found, space.domain, ("yours", "the target"), known.OTHER_KERNEL, note)
    if derivation.unsigned:
        raise CannotTell(f"sympy cannot prove that {derivation.unsigned[0]} is never negative.")
    verdict = confirmed(claim, [built - wanted], [built], points)
    return verdict if derivation.provably_real else passed(claim, "tested", "Its functions are real wherever tried.")


@check()
def check_refutation(
    points: object,
    coefficients: object,
    kernel: object,
    dimension: int,
    *,
    name: str = "the refutation",
    hint: str = "",
) -> Verdict:
    """The Gram matrix K of the points has cᵀKc < 0 for the coefficients c, so `kernel` is not a kernel.

    A failure says whether other coefficients would do. Where the test fixes them, give a `hint` to show instead.
    """
    space, wanted = read_kernel(kernel, dimension, "")
    return _refutation(f"{name} shows that {kernel} is not a kernel", points, coefficients, wanted, space, hint)


def derived_kernel(answer: object, dimension: int, where: Where) -> sp.Expr:
    """The formula that a derivation builds."""
    space = space_of(dimension, where)
    return _Derivation(space).kernel(answer, list(space.x))


def _refutation(
    claim: str, points: object, coefficients: object, kernel: sp.Expr, space: Space, hint: str = ""
) -> Verdict:
    dimension = len(space.x)
    table = reading.formulas(points, {})
    if (table.size != max(table.shape, default=1)) if dimension == 1 else table.shape[-1:] != (dimension,):
        each = "one number" if dimension == 1 else f"{dimension} coordinates"
        raise Unreadable(f"needs {each} for each point, but the points have shape {table.shape}.", WRONG_SHAPE)
    rows = [[reading.real_number(entry) for entry in row] for row in table.reshape(-1, dimension)]
    c = reading.vector(coefficients, {})
    if len(c) != len(rows) or len(rows) > _MAX_POINTS:
        each = f" of {dimension} coordinates" if dimension > 1 else ""
        counts = f"it has {showing.count(len(rows), 'point')}{each} and {showing.count(len(c), 'coefficient')}"
        raise Unreadable(f"needs a coefficient for each of at most {_MAX_POINTS} points, but {counts}.", WRONG_SHAPE)
    settings = to_point({symbol: space.parameters.simple(symbol)[0] for symbol in space.parameters.symbols})

    def entry(x: list[Number], z: list[Number]) -> Number:
        value = real_at(kernel, {**settings, **dict(zip((*space.x, *space.z), x + z, strict=True))})
        if value is None:
            raise Unreadable(f"uses the point {showing.tuple_of(x)}, where the formula has no usable value.")
        return value

    K = [[entry(x, z) for z in rows] for x in rows]
    notes = [showing.assignments(settings, settings)] if settings else []
    if len(K) <= 4:
        notes.append(f"K = [{', '.join('[' + ', '.join(showing.number(k, 4) for k in row) + ']' for row in K)}]")
    shown = f"Your points give {', '.join(notes)}." if notes else ""
    verdict = negative_form(claim, K, c, [*c, *table.flat], shown)
    return verdict if verdict else replace(verdict, hint=hint or _advice(K) or verdict.hint)


def _advice(K: list[list[Number]]) -> str:
    if any(abs(entry) > 1e100 for row in K for entry in row):
        return ""
    eigenvalues = np.linalg.eigvalsh(np.array(K, dtype=float))
    if min(eigenvalues) < -1e-12 * max(map(abs, eigenvalues)):
        return "These points will do: other coefficients make it negative."
    return "This K is PSD, so no coefficients can work with these points."


class _Derivation:
    """Turns the steps into a formula. `image` is where the enclosing `compose` steps have sent x."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.steps = 0
        self.unsigned: list[sp.Expr] = []
        self.provably_real = True

    def kernel(self, step: Any, image: list[sp.Expr]) -> sp.Expr:
        self.steps += 1
        if self.steps > _MAX_STEPS:
            raise Unreadable(f"has more than {_MAX_STEPS} steps.")
        if not (isinstance(step, tuple | list) and step and isinstance(step[0], str)):
            what = "a rule without its brackets" if callable(step) else f"a {kind_of(step)}"
            what = f"the formula {showing.formula(step)}" if isinstance(step, sp.Expr | int | float) else what
            raise Unreadable(f"has {what} where a kernel built by the rules belongs.", known.NOT_A_STEP)
        match list(step):
            case ["linear"]:
                return sp.Add(*(coordinate * self.space.at_z(coordinate) for coordinate in image))
            case ["constant", a]:
                return self.constant(a, "constant")
            case ["add" | "product" as rule, *kernels] if kernels:
                return build(sp.Add if rule == "add" else sp.Mul, *(self.kernel(kernel, image) for kernel in kernels))
            case ["multiple", a, kernel]:
                return build(sp.Mul, self.kernel(kernel, image), self.constant(a, "multiple"))
            case ["power", kernel, p]:
                return build(sp.Pow, self.kernel(kernel, image), self.exponent(p))
            case ["exp", kernel]:
                return build(sp.exp, self.kernel(kernel, image))
            case ["scale", f, kernel]:
                inner, factors = self.kernel(kernel, image), self.functions(f, image, "scale")
                if len(factors) != 1:
                    raise Unreadable(f"gives scale {len(factors)} formulas, where it takes one.")
                return build(sp.Mul, factors[0], inner, self.space.at_z(factors[0]))
            case ["compose", kernel, g]:
                return self.kernel(kernel, self.functions(g, image, "compose"))
        raise Unreadable(f"has the step {step[0]!r}, which is not a rule or has the wrong arguments.", known.NOT_A_STEP)

    def constant(self, written: Any, rule: str) -> sp.Expr:
        a = reading.expression(written, self.space.two_points)
        if a.free_symbols & {*self.space.x, *self.space.z}:
            raise Wrong(f"{rule} needs a constant, but {a} depends on the points.", known.NOT_A_CONSTANT)
        self.require(a, self.space.parameters, lambda v: real(v) is not None and v.real >= 0, rule, known.NEGATIVE)
        if a.free_symbols and not a.is_nonnegative:
            self.unsigned.append(a)
        return a

    def exponent(self, written: Any) -> sp.Expr:
        p = reading.expression(written, self.space.parameters.names)
        if not (p.is_integer and p.is_nonnegative):
            raise Wrong(f"power needs a whole number of at least 0, not {p}.", known.POWER_NOT_WHOLE)
        return p

    def functions(self, written: Any, image: list[sp.Expr], rule: str) -> list[sp.Expr]:
        inner, parameters = space_of(len(image), ""), self.space.parameters
        names = inner.one_point | parameters.names | {"x1": inner.x[0]}
        formulas = list(reading.entries(written, names).flat)
        if any(symbol.name.startswith("z") for symbol in reading.strays(formulas, names)):
            raise Wrong(f"{rule} needs a function of x alone, but yours uses z.", known.FEATURE_OF_TWO_POINTS)
        reading.refuse_strays(formulas, names)
        sent = parameters.names | {symbol.name: value for symbol, value in zip(inner.x, image, strict=True)}
        composed = [rebuild(formula, sent) for formula in formulas]
        domain = replace(parameters, symbols=(*self.space.x, *parameters.symbols))
        for formula in composed:
            self.require(formula, domain, lambda value: real(value) is not None, rule, known.NOT_REAL)
            self.provably_real &= bool(formula.is_real)
        return composed

    @staticmethod
    def require(
        formula: sp.Expr, domain: Domain, holds: Callable[[Number], bool], rule: str, otherwise: Misconception
    ) -> None:
        def fault(point: Point) -> str | None:
            value = value_at(formula, point)
            if holds(value):
                return None
            at = showing.assignments(point, [s for s in domain.symbols if formula.has(s)])
            return f", which is {showing.number(value)} at {at}" if at else ""

        used = domain.only(formula.free_symbols)
        if (found := search(used, [formula], fault)[0]) is not None:
            needs = "a constant of at least 0" if otherwise is known.NEGATIVE else "a real function"
            raise Wrong(f"{rule} needs {needs}, but you gave it {showing.formula(formula)}{found}.", otherwise)
