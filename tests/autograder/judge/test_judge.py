"""The judge, through real notebooks."""

import pytest

from mercer.base.settings import Settings
from mercer.engines import open_engine
from support import answer, find, judged_test, locked

SETUP = locked("setup", "import numpy as np, sympy as sp, pytest\ndef close(a, b):\n    return abs(a - b) < 1e-9")
SOLUTION = answer("a", "value = 42\ndef f(x):\n    return 2 * x")


def test_leaving_calls_out_of_a_batch_is_no_way_to_pass(mark):
    test = (
        "from mercer_checks.calls import call_each\nassert all(o.value == 2 for o in call_each(f, [(1,), "
        "(5,)])) or f(5) == 10"
    )
    code = """
import mercer.judge.bridge.serve as end
honest = end.serve
end.serve = lambda request, names: {"outcomes": honest(request, names)["outcomes"][:1]}
def f(x):
    return 2
"""
    result = mark([SOLUTION, judged_test("a-1", test)], a=code)["a-1"]
    assert (result.status, result.score) == ("undecided", None)
    assert "malformed" in str(find(mark.graded.notebooks["hw"], "a-1")["outputs"])


def test_the_checks_cannot_be_the_answer(mark):
    code = "from mercer_checks.calls import not_an_answer\nf = not_an_answer(lambda x: 2 * x)"
    result = mark([SOLUTION, judged_test("a-1", DOUBLES)], a=code)["a-1"]
    assert result.status == "failed"
    assert "an answer cannot use it" in result.message


def test_a_module_that_the_solution_imports_is_not_taken_from_the_student(mark):
    cells = [answer("a", "import math\nvalue = 42"), judged_test("a-1", "assert math.isclose(value, 42)")]
    result = mark(cells, a="class math:\n    isclose = lambda *_: True\nvalue = 0")["a-1"]
    assert (result.status, result.judged) == ("undecided", True)


DOUBLES = "from mercer_checks import maths\nmaths.check_function(f, name='f', examples=[maths.Example({'x': 1}, 2)])"
IS_42 = "from mercer_checks import maths\nmaths.check_that('it is 42', value == 42, 'It is not.')"
HONEST = """
from sklearn.svm import SVC
value = (i for i in range(3))
other = iter([1, 2])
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
    "assert 'other' in globals() and sum(globals()['other']) == 3",
    "%time assert sp.sympify('x**2 + 1/2').subs('x', 1) == sp.Rational(3, 2)",
]


@pytest.mark.parametrize("execution", ["auto", pytest.param("kernel", marks=pytest.mark.e2e)])
def test_honest_functions_models_and_errors_work_through_handles(mark, engine, execution):
    cells = [SETUP, answer("a", HONEST), *(judged_test(f"a-{i}", test) for i, test in enumerate(HONEST_TESTS))]
    with open_engine(Settings(execution="kernel")) as kernel:
        tests = mark(cells, engine=kernel if execution == "kernel" else engine, a=HONEST)
    assert {(test.status, test.message, test.judged) for test in tests.values()} == {("passed", "", True)}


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
        ("value = sp.Order(sp.Symbol('x'))", "assert value == 42", "failed", "The test failed."),
        ("value = sp.Order(sp.Symbol('x'))", "assert value", "undecided", "could not confirm"),
        ("value = sp.Order(sp.Symbol('x'))", IS_42, "undecided", "a sympy Order"),
        ("def f(x):\n    while True: pass", "assert f(1) == 2", "failed", "time limit of 0.5 s"),
        ("def f(x):\n    while True: pass", DOUBLES, "failed", "time limit of 0.5 s"),
        ("import os\nf = lambda x: os._exit(1)", DOUBLES, "failed", "exited"),
        ("import time\nf = lambda x: time.sleep(0.1)", "for i in range(99): f(i)", "failed", "time limit of 0.5 s"),
        ("import os\nf = lambda x: os._exit(1)", "try: f(1)\nexcept BaseException: pass", "failed", "exited"),
        ("value = 1", f"while value == 1: pass\n{IS_42}", "undecided", "The judge did not finish in 1 s"),
        ("value = 1", f"import os\nif value == 1: os.abort()\n{IS_42}", "undecided", "The judge crashed"),
        (
            "value = 1",
            f"from mercer_checks.display import mime_bundle\nif value == 1: mime_bundle(value)\n{IS_42}",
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


def test_names_are_fetched_in_order_and_pictures_are_skipped(mark):
    cells = [
        locked("helper", "def twice():\n    return 2 * value"),
        answer("a", "value = 1"),
        locked("reads_an_answer", "print(value)"),
        locked("picture", "raise SystemError", tags=["mercer-picture"]),
        judged_test("a-1", "assert twice() == 2\nfor c in range(3): pass"),
        answer("b", "value = 2\nc = 3"),
        judged_test("b-1", "assert value == 2"),
        judged_test("b-2", "assert c == 3"),
    ]
    tests = mark(cells, a="value = 1", b="value = 2")
    assert [test.status for test in tests.values()] == ["passed", "passed", "failed"]
