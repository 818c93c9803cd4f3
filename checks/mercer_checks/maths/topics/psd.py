"""Positive semidefinite matrices: exact, symbolic and numeric tests, factors and witnesses."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from mercer_checks.answers import WRONG_SHAPE
from mercer_checks.checking import Unreadable, check, from_the_test, inside_checks_only
from mercer_checks.maths import misconceptions as known
from mercer_checks.maths.algebra import reading, showing
from mercer_checks.maths.algebra.comparing import mismatch, refuted, values_of
from mercer_checks.maths.algebra.domains import Where, domain_of
from mercer_checks.maths.algebra.proving import confirmed
from mercer_checks.maths.algebra.searching import search
from mercer_checks.maths.parsing.arithmetic import Number, mp
from mercer_checks.maths.parsing.evaluation import Point, real, rounding, tolerance, value_at
from mercer_checks.maths.parsing.trees import build, symbol_named
from mercer_checks.maths.topics import sets
from mercer_checks.timing import attempt
from mercer_checks.verdict import Verdict, failed, passed, undecided

Rows = list[list[Any]]

_EXACT_SIZE = 8  # a NumPy array with more rows than this is judged by its eigenvalues
_SYMBOLIC_SIZE = 5  # proofs look at every principal minor


@dataclass(frozen=True)
class _Finding:
    """A matrix's values, and what keeps it from being PSD, if anything does."""

    rows: Rows
    asymmetry: tuple[int, int] | None = None
    direction: Sequence[Any] | None = None  # c with cᵀKc < 0
    exact: bool = False

    @property
    def psd(self) -> bool:
        return self.asymmetry is None and self.direction is None


@check()
def check_psd(answer: object, where: Where = "", *, size: int | None = None, name: str = "the matrix") -> Verdict:
    """The answer is a real symmetric PSD matrix, for all values of its symbols. Floats are allowed their rounding."""
    claim = f"{name} is symmetric and PSD"
    domain = domain_of(where)
    if not domain.symbols:
        finding = _examine_array(answer, size) or _examine(_square(answer, {}, size), {})
        return passed(claim, "proved" if finding.exact else "tested") if finding.psd else _not_psd(claim, name, finding)
    matrix = _square(answer, domain.names, size)

    def fault(point: Point) -> Verdict | None:
        finding = _examine(matrix, point)
        at = f"At {showing.assignments(point, domain.symbols)}: "
        return None if finding.psd else _not_psd(claim, name, finding, at)

    verdict, points = search(domain, list(matrix), fault)
    if verdict is not None:
        return verdict
    if matrix.rows <= _SYMBOLIC_SIZE and attempt(lambda: _provably_psd(matrix)):
        return passed(claim, "proved")
    # Unlike an identity, an inequality can fail in a small region that no sample meets.
    return undecided(claim, f"It is PSD at {points} points, but sympy cannot prove it for all.")


@check()
def check_not_psd(
    answer: object, *, minus: object = None, size: int | None = None, name: str = "the matrix"
) -> Verdict:
    """The answer, less `minus` if given, is symmetric and has a negative eigenvalue that rounding cannot explain."""
    claim = f"{name} is not PSD"
    matrix = _square(answer, {}, size)
    finding = _examine(matrix, {}, None if minus is None else _square(minus, {}, matrix.rows))
    if finding.asymmetry:
        return _not_psd(f"{name} is symmetric", name, finding)
    if not finding.psd:
        return passed(claim, "proved" if finding.exact else "tested")
    values = np.array(finding.rows, dtype=float)
    eigenvalues = np.linalg.eigvalsh(values)
    eigenvalues[eigenvalues <= 1e-14 * eigenvalues[-1]] = 0
    detail = f"{name} = {showing.rounded(values)} is PSD: its eigenvalues are {showing.rounded(eigenvalues, 4)}."
    cause = known.NEGATIVE_ENTRY if values.min() < 0 else known.ZERO_EIGENVALUE if _is_singular(eigenvalues) else None
    return failed(claim, detail, cause, latex=[rf"{showing.latex_matrix(finding.rows)} \succeq 0"])


@check()
def check_witness(answer: object, matrix: object, *, name: str = "c") -> Verdict:
    """The answer is a real vector c with cᵀKc < 0, which proves that K is not PSD."""
    with from_the_test("matrix"):
        K = _square(matrix, {}, None)
    c = reading.vector(answer, {}, K.rows)
    rows = [[reading.real_number(entry) for entry in row] for row in K.tolist()]
    claim = f"{name}ᵀK{name} < 0 for K = {showing.formula(K.tolist())}"
    return negative_form(claim, rows, c, [*c, *K], showing.as_read(answer, c))


@check()
def check_psd_range(answer: object, matrix: object, variable: str, *, name: str = "the set") -> Verdict:
    """The answer is the set of real values of `variable` for which the symmetric `matrix` is PSD."""
    symbol = symbol_named(str(variable), {})
    with from_the_test("matrix"):
        K = _square(matrix, {symbol.name: symbol}, None)
    if not K.is_symmetric():
        raise ValueError("the test's matrix must be symmetric")
    wanted = sp.And(*(build(sp.Ge, minor, sp.S.Zero) for minor in _principal_minors(K)))

    def explain(value: Number, belongs: bool) -> tuple[str, list[str]]:
        rows = _examine(K, {symbol: value}).rows
        least = mp.chop(min(mp.eigsy(mp.matrix(rows), eigvals_only=True)), 1e-40)
        clause = f"At {variable} = {showing.number(value, 15)} the matrix is {'PSD' if belongs else 'not PSD'}"
        latex = rf"\lambda_{{\min}} {showing.latex_matrix(rows)} = {showing.latex_number(showing.number(least, 3))}"
        return f"{clause} (its least eigenvalue is {showing.number(least, 3)})", [latex]

    claim = f"{name} holds exactly the {variable} for which {showing.formula(K.tolist())} is PSD"
    return sets.compare(answer, wanted, symbol, claim, explain)


@check()
def check_gram_factor(answer: object, matrix: object, where: Where = "", *, name: str = "B") -> Verdict:
    """The answer is a real matrix B, of any width, with B Bᵀ = `matrix`: a proof that the matrix is PSD."""
    domain = domain_of(where)
    with from_the_test("matrix"):
        K = _square(matrix, domain.names, None)
    claim = f"{name} is real and {name} {name}ᵀ = {matrix}"
    B = reading.matrix(answer, domain.names)
    if B.rows != K.rows:
        raise Unreadable(f"needs {K.rows} rows, one for each point, but it has {B.rows}.", WRONG_SHAPE)

    def unreal(point: Point) -> str | None:
        at = showing.assignments(point, domain.symbols)
        bad = next((entry for entry in B if real(value_at(entry, point)) is None), None)
        return None if bad is None else f"The entry {showing.formula(bad)} is not real{at and f' at {at}'}."

    if detail := search(domain, list(B), unreal)[0]:
        return failed(claim, detail, known.NOT_REAL)
    product = list(B * B.T)
    found, points = mismatch(product, values_of(list(K)), domain, list(K))
    if found is None:
        return confirmed(claim, [a - b for a, b in zip(product, K, strict=True)], list(B), points)
    transposed = B.is_square and mismatch(list(B.T * B), values_of(list(K)), domain)[0] is None
    labels = f"entry {list(divmod(found.entry, K.rows))} of {name} {name}ᵀ (counting from 0)", "it should be"
    cause = known.TRANSPOSED if transposed else None
    verdict = refuted(claim, found, domain, labels, cause, showing.as_read(answer, B.tolist()))
    return verdict.or_hint(f"Entry [i, j] is the inner product of rows i and j of {name}.")


def negative_form(claim: str, rows: Rows, c: Sequence[sp.Expr], inputs: Sequence[sp.Expr], *notes: str) -> Verdict:
    """Whether cᵀKc is negative, by more than the rounding of the `inputs` that it came from."""
    vector = [reading.real_number(entry) for entry in c]
    terms = [a * entry * b for a, row in zip(vector, rows, strict=True) for entry, b in zip(row, vector, strict=True)]
    form, noise = mp.fsum(terms), tolerance(inputs) / 10 * mp.fsum(terms, absolute=True)
    if form < -noise:
        return passed(claim, "tested" if rounding(inputs) else "proved", f"cᵀKc = {showing.number(form)}")
    shown = showing.number(form if form > noise else 0)
    cause = None
    if not any(vector):
        cause = known.ZERO_VECTOR
    elif form <= noise:
        cause = known.ZERO_FORM
    elif min(vector) * max(vector) >= 0 and min(map(min, rows)) >= 0:
        cause = known.ONE_SIGN
    detail = showing.paragraphs(f"With c = {showing.tuple_of(vector)}, cᵀKc = {shown}, which is not negative.", *notes)
    product = "".join(map(showing.latex_matrix, ([vector], rows, [[entry] for entry in vector])))
    hint = "" if cause else "Write cᵀKc out as a sum, and see which terms could make it negative."
    return failed(claim, detail, cause, hint=hint, latex=[f"{product} = {showing.latex_number(shown)}"])


@inside_checks_only
def negative_direction(rows: list[list[Fraction]]) -> list[Fraction] | None:
    """A vector c with cᵀKc < 0, or None if the symmetric K is PSD. Completes the square, in exact arithmetic."""
    size = len(rows)
    K = [list(row) for row in rows]
    basis = [[Fraction(i == j) for j in range(size)] for i in range(size)]
    for i in range(size):
        if K[i][i] < 0:
            return basis[i]
        for j in (j for j in range(i + 1, size) if K[i][j]):
            if K[i][i] == 0:
                step = -(abs(K[j][j]) + abs(K[i][j])) / K[i][j]
                return [step * a + b for a, b in zip(basis[i], basis[j], strict=True)]
            ratio = K[i][j] / K[i][i]
            K[j] = [b - ratio * a for a, b in zip(K[i], K[j], strict=True)]
            basis[j] = [b - ratio * a for a, b in zip(basis[i], basis[j], strict=True)]
    return None


def _square(answer: object, names: dict[str, Any], size: int | None) -> sp.Matrix:
    matrix = reading.matrix(answer, names, None if size is None else (size, size))
    if not matrix.is_square:
        raise Unreadable(f"must be square, but its shape is {matrix.shape}.", WRONG_SHAPE)
    return matrix


def _examine(matrix: sp.Matrix, point: Point, minus: sp.Matrix | None = None) -> _Finding:
    size = matrix.rows
    formulas = [*matrix, *(sp.zeros(size) if minus is None else minus)]
    values: list[Number] = [real(value_at(f, point)) if point else reading.real_number(f) for f in formulas]
    if None in values:
        raise Unreadable("has an entry that is not real for some values of its symbols.", known.NOT_REAL)
    if exact := all(formula.is_Rational for formula in formulas):
        numbers, slack = [Fraction(int(formula.p), int(formula.q)) for formula in formulas], Fraction(0)
    else:  # in units of the largest entry, with room for the error in the entries
        largest = max(map(abs, values)) or 1
        numbers = [Fraction(int(mp.ldexp(value / largest, 200)), 2**200) for value in values]
        slack = Fraction(4 * size * rounding(formulas) or 1e-45)

    def difference(flat: Sequence[Any]) -> Rows:
        return [[flat[i * size + j] - flat[(size + i) * size + j] for j in range(size)] for i in range(size)]

    K, rows = difference(numbers), difference(values)
    for i, j in itertools.combinations(range(size), 2):
        if abs(K[i][j] - K[j][i]) > slack:
            return _Finding(rows, asymmetry=(i, j))
    relaxed = [[(K[i][j] + K[j][i]) / 2 + slack * (i == j) for j in range(size)] for i in range(size)]
    direction = negative_direction(relaxed)
    if direction is not None and size <= 4:
        small = sorted(itertools.product((0, 1, -1, 2, -2), repeat=size), key=lambda c: sum(map(abs, c)))
        direction = next((list(map(Fraction, c)) for c in small if _form(relaxed, c) < 0), direction)
    vector = direction and [mp.mpf(entry.numerator) / entry.denominator for entry in direction]
    return _Finding(rows, direction=vector, exact=exact)


def _examine_array(answer: object, size: int | None) -> _Finding | None:
    if not (isinstance(answer, np.ndarray) and answer.dtype.kind in "iuf" and answer.ndim == 2):
        return None
    count = len(answer)
    if count <= _EXACT_SIZE or answer.shape != (size or count,) * 2:
        return None
    K = np.asarray(answer, dtype=float)
    if not np.isfinite(K).all():
        raise Unreadable("holds NaN or infinity.", known.NOT_REAL)
    eigenvalues, vectors = np.linalg.eigh(K / 2 + K.T / 2)
    slack = 4 * count * np.finfo(np.float32 if answer.dtype == np.float32 else float).eps * np.abs(eigenvalues).max()
    if len(uneven := np.argwhere(np.abs(K - K.T) > slack)):
        return _Finding(K.tolist(), asymmetry=(int(uneven[0][0]), int(uneven[0][1])))
    return _Finding(K.tolist(), direction=vectors[:, 0].tolist() if eigenvalues[0] < -slack else None)


def _form(rows: Rows, c: Sequence[Any]) -> Any:
    return sum(a * entry * b for a, row in zip(c, rows, strict=True) if a for entry, b in zip(row, c, strict=True) if b)


def _is_singular(eigenvalues: Any) -> bool:
    return bool(eigenvalues[0] <= 1e-13 * eigenvalues[-1])


def _not_psd(claim: str, name: str, finding: _Finding, at: str = "") -> Verdict:
    rows, small = finding.rows, len(finding.rows) <= _EXACT_SIZE
    latex = [showing.latex_matrix(rows)] if small else []
    if finding.asymmetry:
        i, j = finding.asymmetry
        upper, lower = showing.apart(rows[i][j], rows[j][i])
        detail = f"{at}Entry [{i}, {j}] of {name} is {upper}, but entry [{j}, {i}] is {lower}."
        return failed(claim, detail, known.NOT_SYMMETRIC, latex=latex)
    c = finding.direction or ()
    form, vector = showing.number(_form(rows, c)), showing.tuple_of(c) if small else "its last eigenvector"
    cause = known.ENTRIES_NOT_EIGENVALUES if min(map(min, rows)) >= 0 else None
    latex = [rf"c^\top {matrix} c = {showing.latex_number(form)} < 0" for matrix in latex]
    return failed(claim, f"{at}With c = {vector}, the quadratic form of {name} is {form}.", cause, latex=latex)


def _principal_minors(matrix: sp.Matrix) -> list[sp.Expr]:
    subsets = (list(s) for k in range(matrix.rows) for s in itertools.combinations(range(matrix.rows), k + 1))
    return [matrix.extract(subset, subset).det(method="berkowitz") for subset in subsets]


def _provably_psd(matrix: sp.Matrix) -> bool:
    def nonnegative(minor: sp.Expr) -> bool:
        # sympy does not see that exp(u) ≤ 1 for u ≤ 0.
        shrunk = {e: 1 / (1 + sp.Dummy(nonnegative=True)) for e in minor.atoms(sp.exp) if e.args[0].is_nonpositive}
        return bool(minor.is_nonnegative or sp.factor(sp.simplify(minor.xreplace(shrunk))).is_nonnegative)

    return bool(sp.simplify(matrix - matrix.T).is_zero_matrix) and all(map(nonnegative, _principal_minors(matrix)))
