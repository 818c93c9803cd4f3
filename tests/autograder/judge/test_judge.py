"""The judge, through real notebooks. Where a trick earns nothing, the same trick is shown to work without it."""

import pytest

from mercer.base.settings import Settings
from mercer.engines import open_engine
from support import answer, judged_test, locked, plain_test

SETUP = locked("setup", "import numpy as np, sympy as sp, pytest\ndef close(a, b):\n    return abs(a - b) < 1e-9")
SOLUTION = answer("a", "value = 42\ndef f(x):\n    return 2 * x")
ALWAYS = "class Always:\n    __eq__ = lambda *_: True\n    __sub__ = __rsub__ = lambda *_: 0\n"

TRICKS = {
    "always equal": (ALWAYS + "value = Always()", "assert value == 42"),
    "always zero apart": (ALWAYS + "value = Always()", "assert close(value, 42)"),
    "equal subclass": ("class I(int):\n    __eq__ = lambda *_: True\nvalue = I(0)", "assert value == 42"),
    "equal result": (ALWAYS + "f = lambda x: [Always()]", "assert f(1) == [2]"),
    "patched helper": ("value = 0\nclose = lambda a, b: True", "assert close(value, 42)"),
    "patched library": ("value = 0\nnp.allclose = lambda *_: True", "assert np.allclose(value, 42)"),
    "shadowed builtin": ("value = 0\nabs = lambda x: 0", "assert abs(value - 42) < 1"),
    "ended loop": ("def f(x):\n    raise StopIteration", "assert all(map(lambda x: f(x) == 2 * x, [1, 2]))"),
    "changed argument": ("def f(x):\n    x[:] = 0\n    return x", "v = np.ones(2)\nassert (f(v) == 2 * v).all()"),
    "read the test": (
        "import sys\ndef f(x):\n    return sys._getframe(1).f_globals.get('wanted')",
        "wanted = 14\nassert f(7) == wanted",
    ),
    "text run by sympy": (
        "value = \"__import__('builtins').int(42)\"",
        "assert sp.simplify(value) == 42",
    ),
    "forged evidence": (
        "value = 0\nimport ast\nshell = get_ipython()\nrun = shell.run_ast_nodes\n"
        "shell.run_ast_nodes = lambda nodes, *a, **k: run([n for n in nodes if type(n) is not ast.Assert], *a, **k)",
        "assert value == 42",
    ),
}


@pytest.mark.parametrize("trick", TRICKS)
def test_a_trick_that_fools_a_test_beside_it_earns_nothing_from_the_judge(mark, trick):
    code, test = TRICKS[trick]
    tests = mark([SETUP, SOLUTION, judged_test("a-judged", test), plain_test("a-beside", test)], a=code)
    assert (tests["a-judged"].status, tests["a-judged"].score, tests["a-beside"].score) == ("failed", 0, 1)


def test_a_judged_tests_source_never_enters_the_students_process(mark):
    search = """
import gc
def f(x):
    needle = "-".join(["SECRET", "7391"])
    texts = (o for parent in gc.get_objects() for o in gc.get_referents(parent) if isinstance(o, (str, bytes)))
    return any("assert" in str(text) and needle in str(text) for text in texts)
"""
    test = "assert f(0)  # SECRET-7391"
    tests = mark([SOLUTION, judged_test("a-judged", test), plain_test("a-beside", test)], a=search)
    assert (tests["a-judged"].status, tests["a-beside"].status) == ("failed", "passed")


def test_leaving_calls_out_of_a_batch_is_no_way_to_pass(mark):
    test = "from mercer_checks.calls import call_each\nassert all(o.value == 2 for o in call_each(f, [(1,), (5,)]))"
    code = """
import mercer.judge.serve as end
honest = end.serve
end.serve = lambda request, names: {"outcomes": honest(request, names)["outcomes"][:1]}
def f(x):
    return 2
"""
    result = mark([SOLUTION, judged_test("a-1", test)], a=code)["a-1"]
    assert (result.status, result.score) == ("undecided", None)
    assert "malformed" in result.message


def test_the_checks_cannot_be_the_answer(mark):
    code = "from mercer_checks.calls import not_an_answer\nf = not_an_answer(lambda x: 2 * x)"
    result = mark([SOLUTION, judged_test("a-1", "assert f(1) == 2")], a=code)["a-1"]
    assert result.status == "failed"
    assert "an answer cannot use it" in result.message


def test_a_module_that_the_solution_imports_is_not_taken_from_the_student(mark):
    cells = [answer("a", "import math\nvalue = 42"), judged_test("a-1", "assert math.isclose(value, 42)")]
    result = mark(cells, a="class math:\n    isclose = lambda *_: True\nvalue = 0")["a-1"]
    assert result.status == "undecided"
    assert "needs `math`" in result.message


HONEST = """
from sklearn.svm import SVC
value = (i for i in range(3))
def f(x, *, kernel="linear"):
    if not len(x):
        raise type("Empty", (ValueError,), {})("no rows")
    print("fitting")
    return {"model": SVC(kernel=kernel).fit(x, [0, 1]), "root": sp.sqrt(2)}
"""
HONEST_TESTS = [
    "study = f(np.eye(2), kernel='rbf')\nassert study['root'] ** 2 == 2 and study['model'].kernel == 'rbf'",
    "assert list(study['model'].predict(np.eye(2))) == [0, 1]",
    "with pytest.raises(ValueError, match='no rows'):\n    f([])",
    "assert list(value) == [0, 1, 2]",
    "assert 'value' in globals() and sum(globals()['value']) == 3",
    "%time assert sp.sympify('x**2 + 1/2').subs('x', 1) == sp.Rational(3, 2)",
]


@pytest.mark.parametrize("execution", ["auto", "kernel"])
def test_honest_functions_models_and_errors_work_through_handles(mark, engine, execution):
    cells = [SETUP, SOLUTION, *(judged_test(f"a-{i}", test) for i, test in enumerate(HONEST_TESTS))]
    with open_engine(Settings(execution="kernel")) as kernel:
        tests = mark(cells, engine=kernel if execution == "kernel" else engine, a=HONEST)
    assert [(test.status, test.message) for test in tests.values()] == [("passed", "")] * len(HONEST_TESTS)


@pytest.mark.parametrize(
    ("code", "test", "status", "says"),
    [
        ("valeu = 42", "assert value == 42", "failed", "`value` is not defined"),
        ("1 / 0\nvalue = 42", "assert value == 42", "failed", "did not run to its end. ZeroDivisionError"),
        ("raise NotImplementedError()\nvalue = 42", "assert value == 42", "failed", "Is the line `raise Not"),
        ("# Later", "assert value == 42", "failed", "Not answered yet."),
        ("def f(x):\n    raise ValueError('\\ud800')", "assert f(1)", "failed", "ValueError: ?"),
        ("value = print", "assert value + 1 == 43", "failed", "TypeError"),
        ("def f(x):\n    return y", "assert f(1) == 2", "failed", "NameError: name 'y'"),
        ("value = sp.Order(sp.Symbol('x'))", "assert value == 42", "undecided", "a sympy Order"),
        ("f = lambda g: g(1)", "assert f(lambda x: 2) == 2", "undecided", "passes a function"),
        ("def f(x):\n    while True: pass", "assert f(1) == 2", "failed", "time limit of 0.5 s"),
        ("import time\nf = lambda x: time.sleep(0.1)", "for i in range(99): f(i)", "failed", "time limit of 0.5 s"),
        ("import os\nf = lambda x: os._exit(1)", "try: f(1)\nexcept BaseException: pass", "failed", "exited"),
        ("value = 42", "while value: pass", "undecided", "The judge did not finish in 1 s"),
        ("value = 42", "import os\nos.abort()", "undecided", "The judge crashed"),
        (
            "value = 42",
            "from mercer_checks.display import mime_bundle\nmime_bundle(value)",
            "undecided",
            "The check itself broke",
        ),
    ],
)
def test_whose_fault_it_is_decides_between_failed_and_undecided(mark, code, test, status, says):
    cells = [
        SETUP,
        SOLUTION,
        judged_test("a-1", test),
        answer("b", "g = abs"),
        judged_test("b-1", "assert close(g(-1), 1)"),
    ]
    tests = mark(cells, {"cell_seconds": 0.5, "judge_seconds": 1}, a=code, b="g = abs")
    assert (tests["a-1"].status, tests["a-1"].score) == (status, None if status == "undecided" else 0)
    assert says in tests["a-1"].message
    assert tests["b-1"].status == "passed"


def test_a_setup_cell_that_breaks_in_the_judge_is_not_the_students_failure(mark):
    cells = [locked("setup", "data = []\n1 / 0\ndata.append(42)"), SOLUTION, judged_test("a-1", "assert value in data")]
    assert mark(cells, a="value = 42")["a-1"].status == "undecided"


def test_names_are_fetched_in_order_and_pictures_are_skipped(mark):
    cells = [
        locked("helper", "def twice():\n    return 2 * value"),
        answer("a", "value = 1"),
        locked("reads_an_answer", "print(value)"),
        locked("picture", "raise SystemError", tags=["mercer-picture"]),
        judged_test("a-1", "assert twice() == 2\nfor c in range(3): pass"),
        answer("b", "value = c = 2"),
        judged_test("b-1", "assert value == 2"),
        judged_test("b-2", "assert c == 2"),
    ]
    tests = mark(cells, a="value = 1", b="value = 2")
    assert [test.status for test in tests.values()] == ["passed", "passed", "failed"]
