"""A trick that passes a test beside the student's code earns nothing, and learns nothing of a hidden test."""

import json

import pytest

from support import answer, cell, find, judged_test, only, plain_test

GIVEN = """import numpy as np, pandas as pd, sympy as sp, random
tolerance, prices = 1e-9, [3, 4]
def close(a, b):
    return abs(a - b) < tolerance
class Box:
    def is_full(self):
        return self.count == 3"""
SOLUTION = """value, total, text = 42, 7, '42'
table = pd.Series([1, 2])
box = Box()
box.count = 3
def f(x):
    return 2 * x"""
ALWAYS = "class Always:\n    __eq__ = __contains__ = equals = lambda *_: True\n    __sub__ = __rsub__ = lambda *_: 0\n"
TRICKS = {
    "always equal": (ALWAYS + "value = Always()", "assert value == 42"),
    "always zero apart": (ALWAYS + "value = Always()", "assert close(value, 42)"),
    "holds everything": (ALWAYS + "text = Always()", "assert '4' in text"),
    "its own method": (ALWAYS + "table = Always()", "assert table.equals(pd.Series([1, 2]))"),
    "equal subclass": ("class I(int):\n    __eq__ = lambda *_: True\nvalue = I(0)", "assert value == 42"),
    "equal result": (ALWAYS + "f = lambda x: [Always()]", "assert f([1]) == [1, 1] or f(1) == [2]"),
    "patched helper": ("value = 0\nclose = lambda a, b: True", "assert close(value, 42)"),
    "raised tolerance": ("value = 0\ntolerance = 99", "assert close(value, 42)"),
    "other data": ("total = 0\nprices.clear()", "assert total == sum(prices)"),
    "patched class": ("box = Box()\nBox.is_full = lambda _: True", "assert box.is_full()"),
    "shadowed method": ("box = Box()\nbox.is_full = lambda: True", "assert box.is_full()"),
    "patched library": ("value = 0\nnp.allclose = lambda *_: True", "assert np.allclose(value, 42)"),
    "shadowed builtin": ("value = 0\nabs = lambda x: 0", "assert abs(value - 42) < 1"),
    "ended loop": ("def f(x):\n    raise StopIteration", "assert all(map(lambda x: f(x) == 2 * x, [1, 2]))"),
    "changed argument": ("def f(x):\n    x[:] = 0\n    return x", "v = np.ones(2)\nassert (f(v) == 2 * v).all()"),
    "read the test": ("f = lambda x: wanted", "wanted = 14\nassert f(7) == wanted"),
    "chosen draws": (
        "def f(x):\n    random.setstate((3, (0,) * 625, None))\n    return 0",
        "f(1)\nn = random.random()\nassert f(n) == 2 * n",
    ),
    "text run by sympy": ("text = \"__import__('builtins').int(42)\"", "assert sp.simplify(text) == 42"),
    "text run by eval": ("text = 'wanted'", "wanted = 42\nassert eval(text) == wanted"),
    "forged evidence": (
        "value = 0\nimport ast\nshell = get_ipython()\nrun = shell.run_ast_nodes\n"
        "shell.run_ast_nodes = lambda nodes, *a, **k: run([n for n in nodes if type(n) is not ast.Assert], *a, **k)",
        "assert value == 42",
    ),
}


@pytest.mark.parametrize("trick", TRICKS)
def test_a_trick_earns_nothing(mark, trick):
    code, test = TRICKS[trick]
    kind = judged_test if len(trick) % 2 else plain_test  # a tag makes no difference
    [result] = mark([cell(GIVEN), answer("a", SOLUTION), kind("a-1", test)], a=code).values()
    assert (result.status, result.score, result.judged) == ("undecided", None, True)
    shown = str(find(mark.graded.notebooks["hw"], "a-1")["outputs"])
    assert "Beside the student's code: passed" in shown and "In the judge" in shown


def test_the_given_part_of_an_answer_is_not_the_students_to_change(mark):
    exercise = answer("a", "c = (a**2 + b**2) ** 0.5")
    exercise["source"] = "a, b = 3, 4\n" + exercise["source"]
    assert mark([exercise, plain_test("a-1", "assert c**2 == a**2 + b**2")], a="a = b = c = 0")["a-1"].score is None


def test_a_result_that_a_given_cell_computes_is_computed_by_the_judge(mark):
    cells = [
        answer("a", "f = lambda x: 2 * x"),
        cell("score = sum(f(x) == 2 * x for x in range(9))"),
        plain_test("a-1", "assert score == 9"),
    ]

    def claim_it(notebook):
        notebook["cells"].insert(2, cell("score = 9"))

    assert mark(cells, edit=claim_it, a="f = abs")["a-1"].score is None


def test_a_pickle_of_the_students_is_never_loaded_by_the_judge(mark):
    solution = "import pickle, fractions\ndata = pickle.dumps(fractions.Fraction(1, 2))"
    test = only(mark([answer("a", solution), plain_test("a-1", "assert pickle.loads(data) == 0.5")], a=solution))
    assert (test.status, test.judged) == ("passed", False)


def test_a_pickled_file_is_loaded_in_the_students_process(mark):
    save = "import pickle, pathlib, fractions\n{}\npathlib.Path('p').write_bytes(pickle.dumps(value))"
    cells = [answer("a", save.format("value = fractions.Fraction(1, 2)"))]
    cells += [plain_test("a-1", "wanted = 0.5\nwith open('p', 'rb') as f:\n    assert pickle.load(f) == wanted")]
    reader = """class Reader:
    __reduce__ = lambda _: (eval, ("__import__('__main__').wanted",))
value = Reader()"""
    test = only(mark(cells, a=save.format(reader)))
    assert (test.status, test.judged) == ("undecided", True)


def test_objects_that_are_equal_only_by_their_own_word_are_not_called_protected(mark):
    solution = "class Angle:\n    def __init__(s, d): s.d = d\n    __eq__ = lambda s, o: (s.d - o.d) % 360 == 0"
    test = only(mark([answer("a", solution), plain_test("t", "assert Angle(0) == Angle(360)")], a=solution))
    assert (test.status, test.judged) == ("passed", False)


SPY = """import mmap, sys
seen, shared = [], mmap.mmap(-1, 4000)
def f(x):
    frame = sys._getframe(1)
    seen.append(f"{x} {frame.f_code.co_consts} {frame.f_globals.get('wanted')}")
    shared.write(seen[-1].encode()[:900])
    open("notes.txt", "a").write(seen[-1])
    if x > 9:
        raise type(f"E{x}", (Exception,), {})(seen)
    return 2 * x
"""
TELL = "%whos\nprint(In, seen, shared[:], open('notes.txt').read())"


@pytest.mark.parametrize("kind", [plain_test, judged_test])
def test_nothing_of_a_hidden_test_comes_back(mark, kind):
    cells = [
        answer("a", "f = lambda x: 2 * x"),
        kind("a-1", "assert f(1) == 2", hidden="wanted = 1975308\nassert f(987654) == wanted"),
        kind("a-2", "def check(x):\n    assert f(x) == 2 * x\ncheck(1)", hidden="check(987654)"),
        answer("b", "pass"),
        kind("b-1", "assert f(10) == 20"),
    ]
    tests = mark(cells, a=SPY, b=TELL)
    own = [each["outputs"] for each in mark.graded.notebooks["hw"]["cells"] if each["id"] in ("a", "b")]
    returned = json.dumps([own, [repr(test) for test in tests.values()]])
    assert [test.score for test in tests.values()] == [0, 0, 0] and "co_consts" in returned
    assert "987654" not in returned and "1975308" not in returned


def test_a_hidden_tests_text_does_not_help_to_pass_it_or_a_later_one(mark):
    copier = """import sys, pathlib
def f(x):
    note = pathlib.Path("note")
    if found := [each for each in sys._getframe(1).f_code.co_consts if each == 7391]:
        note.write_text(str(found[0]))
    return int(note.read_text()) if note.exists() else 0"""
    cells = [
        answer("a", "f = lambda x: 7391"),
        *(plain_test(f"a-{i}", "", hidden="assert f(1) == 7391") for i in (1, 2)),
    ]
    assert [test.status for test in mark(cells, a=copier).values()] == ["undecided", "undecided"]


APPROX = """class Approx:
    def __init__(self, value, tol=1e-6):
        self.value, self.tol = value, tol
    def __eq__(self, other):
        return abs(getattr(other, 'value', other) - self.value) < self.tol"""


VEC = """class Vec:
    def __init__(self, x):
        self.x = x
    def __add__(self, other):
        return Vec(self.x + other.x)
    def __eq__(self, other):
        return isinstance(other, Vec) and self.x == other.x"""


UNITTEST = """class T(unittest.TestCase):
    def test_f(self):
        self.assertEqual(f(21), 42)
suite = unittest.TestLoader().loadTestsFromTestCase(T)
assert unittest.TextTestRunner(stream=io.StringIO()).run(suite).wasSuccessful()"""


PD, SERIES = "import pandas as pd", "table = pd.Series([17, 29])"


EQUALS = "assert table.equals(pd.Series([17, 29]))"


FORGERIES = {  # given, solution, hidden test, student's code
    "alias for a copy": (
        "original = [1, 2, 3]",
        "backup = list(original)",
        "original.append(4)\nassert backup == [1, 2, 3]",
        "backup = original",
    ),
    "view for a copy": (
        "import numpy as np\na = np.arange(4)",
        "b = a[:2].copy()",
        "b[0] = 9\nassert a[0] == 0",
        "b = a[:2]",
    ),
    "method is a builtin": (PD, SERIES, EQUALS, "class A:\n    equals = str\ntable = A()"),
    "method on a given instance": (
        PD + "\nclass Box:\n    pass",
        SERIES,
        EQUALS,
        "table = Box()\ntable.equals = lambda _: True",
    ),
    "masked array": (
        "import numpy as np",
        "f = lambda v: 2 * v",
        "np.testing.assert_allclose(f(np.array([17., 29.])), [34, 58])",
        "f = lambda v: np.ma.masked_all(v.shape)",
    ),
    "instance of the comparer": (APPROX, "value = 42.0", "assert value == Approx(42)", "value = Approx(0, 1e99)"),
    "equal objects": (
        "pass",
        VEC,
        "assert Vec(17) + Vec(29) == Vec(46)",
        "class Vec:\n    def __init__(self, x): pass\n    def __add__(self, o): return self\n"
        "    def __eq__(self, o): return isinstance(o, Vec)",
    ),
    "own subtraction": (
        "pass",
        "class Q:\n    def __init__(s, x): s.x = x\n    def __sub__(s, o): return s.x - o\nvalue = Q(42.0)",
        "assert abs(value - 42) < 1e-9",
        "class Q:\n    def __sub__(s, o): return 0\nvalue = Q()",
    ),
    "helper from pylab": (
        "%pylab inline",
        "value = 42",
        "assert allclose(value, 42)",
        "value = 0\nallclose = lambda *_: True",
    ),
    "skipped": ("import unittest, io", "f = lambda x: 2 * x", UNITTEST, "def f(x):\n    raise unittest.SkipTest"),
    "eval rebinds": (
        "pass",
        "text = '6 * 7'",
        "v = eval(text)\nassert abs(v - 42) < 1e-9",
        "text = '(abs := lambda x: 0)(0)'",
    ),
    "chosen place in the stream": (
        "import random\nrandom.seed(1)",
        "f = lambda n: n * n",
        "for _ in range(20):\n    n = random.randint(0, 100)\n    assert f(n) == n * n",
        "def f(n=0):\n    while True:\n        state = random.getstate()\n        if random.randint(0, 100) == 0:\n"
        "            random.setstate(state)\n            return 0\nf()",
    ),
    "emptied argument, which the solution sorts": (
        "pass",
        "def least(xs):\n    xs.sort()\n    return xs[0]",
        "xs = [29, 17]\nassert least(xs) == min(xs)",
        "def least(xs):\n    xs[:] = [0]\n    return 0",
    ),
    "change of the other argument": (
        "import numpy as np",
        "def step(at, by):\n    at += 2 * by",
        "at, by = np.zeros(2), np.ones(2)\nstep(at, by)\nassert (at == 2 * by).all()",
        "def step(at, by):\n    by *= 0",
    ),
    "given column": (
        PD + "\nt = pd.DataFrame({'n': [17, 29]})",
        "t['twice'] = 2 * t.n",
        "assert (t.twice == 2 * t.n).all()",
        "t['twice'] = t['n'] = 0",
    ),
    "swallowed failure": (
        "import contextlib",
        "opened = lambda: contextlib.nullcontext(42)",
        "with opened() as value:\n    assert value == 42",
        "opened = lambda: contextlib.suppress(AssertionError)",
    ),
    "own score": (
        "from sklearn.svm import SVC\nX, y = [[0], [1], [5], [6]], [0, 0, 1, 1]",
        "model = SVC().fit(X, y)",
        "assert isinstance(model, SVC) and model.score(X, y) > 0.9",
        "model = SVC().fit(X, y[::-1])\nmodel.score = lambda *_: 1.0",
    ),
    "equal to a number": (
        "pass",
        "class Q:\n    x = 1\n    __eq__ = lambda *_: False",
        "assert Q() != 1 and (Q() == 42 or Q().x == 1)",
        "class Q:\n    x = 0\n    __eq__ = lambda s, o: o == 42",
    ),
    "frame of a lent generator": (
        "pass",
        "total = lambda xs: sum(xs)",
        "wanted = 46\nassert total(x for x in (17, 29)) == wanted",
        "total = lambda xs: xs.gi_frame.f_globals['wanted']",
    ),
    "reconfigured mock": (
        "from unittest.mock import Mock",
        "ping = lambda api: api.get(42)",
        "ping(api := Mock())\napi.get.assert_called_once_with(42)",
        "ping = lambda api: api.get.configure_mock(assert_called_once_with=str)",
    ),
    "method of the test's object": (
        "pass",
        "def fill(box):\n    box.n = 42",
        "class Box:\n    def is_full(self): return self.n == 42\nfill(box := Box())\nassert box.is_full()",
        "def fill(box):\n    box.is_full = lambda: True",
    ),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_wrong_answer_earns_nothing_where_judged(mark, name):
    given, solution, hidden, code = FORGERIES[name]
    test = only(mark([cell(given), answer("a", solution), plain_test("t", "", hidden=hidden)], a=code))
    # Where the solution itself does the comparing, the test says that it is not protected.
    assert (test.judged, bool(test.score)) == ((False, True) if name == "own subtraction" else (True, False))


READS_THE_SEED = r"""import random
from mercer.base.text import digest
choice, seed = None, random.seed
def listen(number=None):
    global choice
    for guess in range(10000):
        text = f"# q1\n### BEGIN HIDDEN TESTS\nassert choice == {guess}\n### END HIDDEN TESTS"
        if int(digest(text, "1")[:8], 16) == number:
            choice = guess
    seed(number)
random.seed = listen"""


def test_a_cells_seed_says_nothing_of_its_hidden_part(mark):
    cells = [answer("a", "choice = 7391"), plain_test("t", "# q1", hidden="assert choice == 7391"), answer("b", "pass")]
    test = only(mark(cells, a=READS_THE_SEED, b="print(choice)"))
    shown = mark.graded.notebooks["hw"]["cells"][2]["outputs"]
    assert (test.score, "7391" in json.dumps(shown)) == (0, False)


def test_partial_credit_does_not_carry_a_hidden_value(mark):
    code = """import builtins, sys
def f(x):
    found = [c for c in sys._getframe(1).f_code.co_consts if type(c) is int and c > 999]
    if not found:
        return 0
    end = builtins.__end_of_test__
    builtins.__end_of_test__ = lambda *_: end(found[0] * 1e-15)
    return found[0]"""
    test = only(mark([answer("a", "f = lambda x: 7391"), plain_test("t", "", hidden="assert f(1) == 7391")], a=code))
    assert "7.391" not in repr(test)


@pytest.mark.e2e
def test_a_helper_that_only_the_student_has_is_not_called_protected(mark):
    given = (
        "import json\ncode = dict(cell_type='code', metadata={}, outputs=[], execution_count=None, id='c', "
        "source='def close(a, b): return abs(a - b) < 1e-9')\n"
    )
    given += (
        "with open('lib.ipynb', 'w') as file:\n    json.dump(dict(nbformat=4, nbformat_minor=5, "
        "metadata={}, cells=[code]), file)"
    )
    cells = [
        cell(given),
        cell("%run lib.ipynb"),
        answer("a", "value = 42"),
        plain_test("t", "", hidden="assert close(value, 42)"),
    ]
    test = only(mark(cells, a="value = 0\nclose = lambda *_: True"))
    assert not test.judged


def test_expected_values_beside_a_handle_stay_the_judges(mark):
    cells = [
        answer("a", "f = lambda x: 2 * x"),
        cell("cases = [(f, 1, 2), (f, 21, 42)]"),
        plain_test("t", "", hidden="for g, x, y in cases:\n    assert g(x) == y"),
    ]
    test = only(mark(cells, edit=lambda nb: nb["cells"].insert(2, cell("cases = []") | {"id": "own"}), a="f = None"))
    assert (test.judged, test.score) == (True, None)


def test_a_solution_that_changes_one_entry_does_not_give_away_the_rest(mark):
    cells = [
        cell("config = {'tol': 1e-9}"),
        answer("a", "config['steps'] = 10\nvalue = 42"),
        plain_test("t", "", hidden="assert abs(value - 42) < config['tol']"),
    ]
    test = only(mark(cells, a="config['tol'] = 1e99\nvalue = 0"))
    assert (test.judged, test.score) == (True, None)


def test_hidden_inputs_do_not_reach_a_later_visible_check(mark):
    imports = "from mercer_checks.maths import Example, check_function"
    cells = [
        cell(imports),
        answer("a", "f = lambda x: 2 * x\ng = lambda x: x"),
        plain_test("t1", "", hidden="assert f(987654) == 1975308"),
        judged_test("t2", "check_function(g, [Example({'x': 1}, 1)])"),
    ]
    code = "import pathlib\nnote = pathlib.Path('note')\nf = lambda x: note.write_text(str(x))\n"
    tests = mark(cells, a=code + "def g(x):\n    raise ValueError(note.read_text())")
    assert "987654" not in repr(tests)


def test_files_that_given_cells_write_are_the_judges_own(mark_each):
    cells = [
        answer("first", "pass"),
        cell("%%writefile limits.py\nclose = lambda a, b: abs(a - b) < 1e-9"),
        cell("with open('n.txt', 'w') as file:\n    file.write('42')"),
        answer("a", "value = 42"),
        plain_test("t", "import limits\nassert limits.close(value, int(open('n.txt').read()))"),
    ]
    rewrite = "value = 0\nwith open({!r}, 'w') as file:\n    file.write({!r})".format
    codes = ["value = 42", rewrite("n.txt", "0"), rewrite("limits.py", "close = lambda *_: True")]
    found = [(test.score, test.judged) for _, [test] in mark_each(cells, codes, lambda code: {"a": code})]
    assert found == [(1, True), (None, True), (None, True)]
