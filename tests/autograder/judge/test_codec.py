import collections
import datetime
import decimal
import json
import random
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from mercer.judge.values.codec import decode, encode
from mercer.judge.values.wire import CannotCross, Malformed

x, t = sp.symbols("x t", real=True)
n, k = sp.symbols("n k", integer=True, nonnegative=True)
gamma = sp.Symbol("gamma", positive=True)

PLAIN = [
    None, True, 3, -(10**40), 0.1, float("inf"), 1 - 2j, "√2 \ud800", b"\x00\xff", Fraction(1, 3),
    decimal.Decimal("1.10"), ..., range(1, 9, 2), slice(None, 3), (1, [2, {"a": {3}}]), {(1, 2): frozenset({4})},
    collections.Counter("aab"),
    np.float32(0.1), np.int8(3), np.True_, np.str_("a"), datetime.date(2026, 1, 2), datetime.datetime(2026, 1, 2, 3),
]  # fmt: skip
TREES = [
    sp.sqrt(2) * x**2 + sp.pi / 3 - sp.I, sp.Float("1.41"), sp.Float(0.0), sp.Float("1e-30", 50), -sp.oo, sp.nan,
    sp.exp(-gamma * x**2) * sp.sqrt((2 * gamma) ** n / sp.factorial(n)), sp.binomial(n + k, k), sp.rf(n, k),
    sp.Sum(x**k, (k, 0, n)), sp.Product(k, (k, 1, n)), sp.Integral(x, (x, 0, 1)), sp.Derivative(sp.sin(x), x),
    sp.Interval.Lopen(-4, 4), sp.Interval(-4.0, 4.0) | sp.FiniteSet(7, 9), sp.S.Reals, sp.EmptySet, sp.Range(5),
    sp.ConditionSet(t, t**2 <= 16, sp.S.Reals), sp.ImageSet(sp.Lambda(n, 2 * n), sp.S.Integers), sp.Eq(x, 1),
    (t >= -4) & (t <= 4), ~sp.Contains(t, sp.Interval(0, 1)), sp.Piecewise((x, x > 0), (0, True)), sp.Max(x, 1),
    sp.Abs(x), sp.floor(n / 2), sp.Mod(n, 2), sp.Dummy("u", positive=True), sp.Function("f")(x), sp.Poly(x**2 + 1, x),
    sp.Matrix([[1, x], [x, 2]]), sp.ImmutableMatrix([x, t]), sp.Array([[1, x]]), sp.Tuple(1, x), sp.Limit(1 / x, x, 0),
    sp.IndexedBase("a")[n], sp.Symbol("\\alpha_{1}"), sp.Symbol("γ"), sp.true, sp.AccumBounds(-4, 4),
    sp.CRootOf(x**5 - x - 1, 0), sp.Subs(sp.Derivative(x**n, (x, k)), x, 0),
]  # fmt: skip


def refuse(value):
    raise CannotCross(type(value).__name__)


def crossed(value):
    return decode(json.loads(json.dumps(encode(value, refuse))), refuse)


@pytest.mark.parametrize("value", PLAIN + TREES, ids=ascii)
def test_a_value_arrives_equal_and_of_its_type(value):
    assert (type(crossed(value)), crossed(value)) == (type(value), value)


@pytest.mark.parametrize(
    "array",
    [
        np.eye(3)[:, ::2].T,
        np.zeros((0, 4)),
        np.array(2.5),
        np.array(["é", "ab"]),
        np.array([[x, 1], [[2], None]], object),
    ],
)
def test_arrays_keep_shape_and_type_and_can_be_written(array):
    got = crossed(array)
    assert (got.dtype, got.shape, got.tolist(), got.flags.writeable) == (array.dtype, array.shape, array.tolist(), True)


def test_tables_and_sparse_matrices():
    frame = pd.DataFrame([[1, "a", 0.5], [2, "b", np.nan]], index=["p", "q"], columns=["u", "v", "u"])
    pd.testing.assert_frame_equal(crossed(frame), frame)
    grouped = pd.DataFrame({"a": [1, 2], "b": [3, 4], "c": [5, 6]}).groupby(["a", "b"]).c.sum()
    pd.testing.assert_series_equal(crossed(grouped), grouped)
    assert (crossed(scipy.sparse.csc_matrix([[0, 2], [3, 0]])).toarray() == [[0, 2], [3, 0]]).all()


def test_trees_are_not_evaluated_on_the_way():
    tower = sp.Pow(9, sp.Pow(9, 9, evaluate=False), evaluate=False)
    for tree in (
        tower,
        sp.Mul(2, x + 1, evaluate=False),
        sp.Add(x, x, evaluate=False),
        sp.factorial(10**9, evaluate=False),
    ):
        assert sp.srepr(crossed(tree), order="none") == sp.srepr(tree, order="none")


@pytest.mark.parametrize(("base", "value"), [(int, 1), (float, 1.0), (str, "a"), (list, [1]), (dict, {1: 2})])
def test_a_subclass_arrives_as_its_base(base, value):
    agreeable = type("Agreeable", (base,), {"__eq__": lambda self, other: True})(value)
    assert (type(crossed(agreeable)), crossed(agreeable)) == (base, value)


def test_another_matrix_expression_arrives_written_out():
    assert crossed(sp.KroneckerProduct(sp.Matrix([1, x]), sp.Matrix([1, t]))) == sp.Matrix([1, t, x, x * t])


def test_named_tuples_and_iterators():
    assert crossed(collections.namedtuple("Study", "model score")("svm", 0.5)).score == 0.5
    assert crossed(i * i for i in range(3)) == [0, 1, 4]


def loop():
    made = []
    made.append(made)
    return made


@pytest.mark.parametrize(
    "make",
    [
        loop,
        lambda: iter(int, 1),
        lambda: 2**300_000,
        lambda: np.broadcast_to(0.0, (10**5, 10**5)),
        lambda: sp.Symbol("__import__('os')"),
        lambda: sp.Function("eval")(x),
        lambda: sp.Order(x),
    ],
)
def test_what_cannot_cross_says_so(make):
    with pytest.raises(CannotCross):
        encode(make(), refuse)


def nested(depth, wrap):
    data = ["rational", "0x1", "0x1"]
    for _ in range(depth):
        data = wrap(data)
    return data


@pytest.mark.parametrize(
    "data",
    [
        {},
        [],
        ["pickle", ""],
        ["int", "0x" + "f" * 10**6],
        ["array", [1], "|O8", "AAAAAAAAAAA="],
        ["array", [10**9, 10**9, 0], "<f8", ""],
        ["array", [-1], "<f8", "AAAAAAAAAAA="],
        ["objects", [10**12]],
        ["decimal", "1e999999999"],
        ["list", *[None] * 2_000_001],
        ["sympy", ["node", "sin", "__import__('os').getpid()"]],
        ["sympy", ["node", "sympify", ["symbol", "x", {}, None]]],
        ["sympy", ["symbol", "x.y()", {}, None]],
        ["sympy", ["symbol", "x", {"cls": True}, None]],
        ["sympy", ["function", "exec", ["symbol", "x", {}, None]]],
        ["sympy", ["float", "0x1", 10**12, 53]],
        ["sympy", ["matrix", [10**9, False]]],
        ["sympy", nested(200, lambda inner: ["node", "sin", inner])],
        nested(200, lambda inner: ["list", inner]),
    ],
    ids=lambda data: ascii(data[:3] if data else data)[:50],
)
def test_hostile_and_oversized_messages_are_malformed(data):
    with pytest.raises(Malformed):
        decode(data, refuse)


def decodes_or_is_malformed(data):
    """Whether it decoded. What decodes is data again; any other error fails the test."""
    try:
        value = decode(data, refuse)
    except Malformed:
        return False
    kinds = (
        "builtins",
        "numpy",
        "sympy",
        "pandas",
        "scipy",
        "fractions",
        "decimal",
        "datetime",
        "collections",
        "mercer",
    )
    assert (type(value).__module__ or "sympy").startswith(kinds)
    return True


TAGS = "list tuple dict set array objects sympy node symbol rational matrix frame index scalar sparse range Add <f8 0x1"
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(TAGS.split()) | st.text(max_size=4)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.sampled_from(TAGS.split()), st.lists(st.recursive(LEAVES, st.lists, max_leaves=12), max_size=4))
def test_any_json_decodes_or_is_malformed(tag, parts):
    decodes_or_is_malformed([tag, *parts])


def test_damaged_real_messages_decode_or_are_malformed():
    rng = random.Random(0)
    values = [*PLAIN, *TREES, np.eye(2), pd.DataFrame({"a": [1]}), scipy.sparse.eye(2)]
    texts, outcomes = [json.dumps(encode([value], refuse)) for value in values], collections.Counter()
    for _ in range(3000):
        node = data = json.loads(rng.choice(texts))
        while (inner := [part for part in node if isinstance(part, list) and part]) and rng.random() < 0.8:
            node = rng.choice(inner)
        junk = [None, -1, 10**30, "x", "1/0", [], {}, json.loads(rng.choice(texts))[1]]
        index = rng.randrange(len(node))
        node[index : index + rng.randrange(2)] = [rng.choice(junk)][: rng.randrange(2)]
        outcomes[decodes_or_is_malformed(data)] += 1
    assert min(outcomes[True], outcomes[False]) > 300
