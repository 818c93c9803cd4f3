"""Matrices over pairs of rows: which one a value is, and whether the closure rules make it positive semi-definite."""

import zlib

from mercer_checks.checklist.static.state.contents import is_number
from mercer_checks.checklist.static.state.values import Pairs, Table, Value

KERNELS = ("rbf_kernel", "linear_kernel", "laplacian_kernel", "cosine_similarity", "chi2_kernel")
# exp(-d) is a kernel for each of these distances.
_DISTANCES = ("euclidean", "sqeuclidean", "cityblock", "manhattan", "l1", "l2")
_UNCHANGED = {"array", "asarray", "copy", "astype", "toarray", "squareform", "reshape", "float", "real", "to_numpy"}


def _formula(*parts: str) -> str:
    return f"{zlib.crc32(' '.join(parts).encode()):x}"


def from_library(name: str, metric: Value) -> Pairs:
    name = "rbf_kernel" if metric == "rbf" else name
    distance = "dist" in name and metric in (None, *_DISTANCES)
    return Pairs(name, "psd" if name in KERNELS else "distance" if distance else "")


def after_function(name: str, tables: list[Table]) -> Pairs | None:
    pairs = next((table.pairs for table in tables if table.pairs), None)
    if name == "fill_diagonal" and pairs:  # it works in place
        tables[0].pairs = Pairs(pairs.formula)
    if name in _UNCHANGED:
        return pairs
    if pairs:
        return Pairs(
            _formula(name, pairs.formula), "psd" if name == "exp" and pairs.sign in ("psd", "-distance") else ""
        )
    of_two_rows = len(tables) > 1 and all(table.form == "element" for table in tables)
    return Pairs(_formula(name)) if of_two_rows or name == "einsum" else None


def after_operator(symbol: str, left: Value, right: Value) -> Pairs | None:
    first, second = (side.pairs if isinstance(side, Table) else None for side in (left, right))
    if first and second:
        same = symbol == "+" and first.formula == second.formula  # as in (K + K.T) / 2
        closed = symbol in ("+", "*") and first.sign == second.sign == "psd"
        return Pairs(first.formula if same else _formula(symbol, first.formula, second.formula), "psd" * closed)
    if pairs := first or second:
        return _with_constant(symbol, pairs, right if first else left, on_left=bool(first))
    if not (isinstance(left, Table) and isinstance(right, Table)):
        return None
    if symbol == "@":
        return Pairs(_formula(symbol), "psd" * (right.mirror is left))
    return Pairs(_formula(symbol)) if left.form == right.form == "element" and left is not right else None


def _with_constant(symbol: str, pairs: Pairs, other: Value, *, on_left: bool) -> Pairs:
    """Scaling a matrix, or shifting its diagonal, leaves it the matrix that was checked."""
    if isinstance(other, Table) and other.form == "blank" and symbol in ("+", "-"):
        return Pairs(pairs.formula)
    known = is_number(other)
    scaling = symbol == "*" or (symbol == "/" and on_left)
    if known and scaling and other > 0:
        return pairs
    sign = ""
    if known and scaling and other < 0:
        sign = {"distance": "-distance", "-distance": "distance"}.get(pairs.sign, "")
    elif known and other >= 0 and (symbol == "+" or (symbol == "**" and on_left and other == int(other))):
        sign = "psd" * (pairs.sign == "psd")
    # Numbers are left out of a formula, so that a kernel stays itself when it is tuned.
    return Pairs(pairs.formula if scaling else _formula(symbol, pairs.formula), sign)
