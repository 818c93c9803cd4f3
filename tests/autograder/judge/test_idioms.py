"""Ordinary nbgrader tests, with no tag: each is judged, a right answer passes and a wrong one fails."""

import pytest

from support import answer, cell, locked, plain_test

NP, PD, PLT = "import numpy as np", "import pandas as pd", "import matplotlib.pyplot as plt"
NODE = "class Node:\n    def __init__(self, value, after=None):\n        self.value, self.after = value, after\n"
NODE += "    def values(self):\n        return [self.value] + (self.after.values() if self.after else [])"
# The given code, the solution, the test, a wrong answer, and any right ones that look unlike the solution.
IDIOMS = {
    "an import in a free cell": (NP, "v = np.ones(3)", "assert np.allclose(v, 1)", "v = 0", "v = [1, 1, 1]"),
    "an import in the answer": ("", "import math\nr = math.sqrt(2)", "assert math.isclose(r**2, 2)", "r = 1"),
    "the import is the answer": ("", "from math import sqrt as root", "assert root(9) == 3", "root = abs"),
    "NaN by identity": (
        NP, "f = lambda v: v or np.nan", "assert f(2) == 2 and f(0) is np.nan", "f = lambda v: v or float('nan')",
    ),
    "NaN in a list": ("import math", "v = [1, math.nan]", "assert v == [1, math.nan]", "v = [1, 2]"),
    "no NaN in a list": (NP, "v = [1.5]", "assert np.nan not in v", "v = [1.5, np.nan]"),
    "NaN as an argument": (
        NP, "gap = lambda v: v != v", "assert gap(np.nan) > gap(1.5)", "gap = bool", "gap = lambda v: v is np.nan",
    ),
    "two NaNs": ("", "v = [1, 1]", "assert v[:1] == v[1:]", "v = [float('nan'), float('nan')]"),
    "infinity by identity": (NP, "far = np.inf", "assert far is np.inf", "far = 1e9"),
    "the answer changes given data": (
        "basket = []", "basket.append(1)", "assert basket == [1]", "pass", "basket = [1]",
    ),
    "the answer reads the test's name": ("", "f = lambda: 2 * rate", "rate = 4\nassert f() == 8", "f = lambda: rate"),
    "a global by mistake": ("", "f = lambda v: v + 1", "n = 4\nassert f(n) == 5", "f = abs", "f = lambda v: n + 1"),
    "the answer keeps a global": (
        "", "log = []\nf = lambda v: log.append(v)", "f(1)\nf(2)\nassert log == [1, 2]", "log = []\nf = abs",
    ),
    "unseeded data": (
        f"{NP}\ndata = np.random.rand(5) + np.random.default_rng().random()", "m = data.mean()",
        "assert abs(m - data.mean()) < 1e-9", "m = 0", "np.random.seed(3)\nm = sum(data) / 5",
    ),
    "a seed in the test": (
        NP, "draw = lambda: np.random.rand()",
        "np.random.seed(1); a = draw()\nnp.random.seed(1); assert a == np.random.rand()",
        "draw = lambda: 0.5",
    ),
    "another seed than the given one": (
        f"{NP}\nnp.random.seed(0)", "np.random.rand(10**5)\nf = lambda v: 2 * v",
        "v = np.random.rand()\nassert f(v) == 2 * v", "f = abs", "np.random.seed(42)\nf = lambda v: v + v",
    ),
    "a class built on list": (
        "", "class Bag:\n    n = 0\n    def add(self, v): self.n += 1\n    def __len__(self): return self.n",
        "bag = Bag()\nbag.add(1)\nassert len(bag) == 1", "class Bag(list):\n    add = list.count",
        "class Bag(list):\n    def add(self, v): self.append(v)",
    ),
    "a named tuple with an operator": (
        "", "class V:\n    def __init__(self, x): self.x = x\n    def __add__(self, v): return V(self.x + v.x)",
        "assert (V(1) + V(2)).x == 3", "import collections\nV = collections.namedtuple('V', 'x')",
        "import typing\nclass V(typing.NamedTuple):\n    x: int\n    def __add__(self, v): return V(self.x + v.x)",
    ),
    "a generator and a function": (
        "import types", "def odd():\n    yield 1",
        "assert isinstance(odd, types.FunctionType) and isinstance(odd(), types.GeneratorType)", "odd = lambda: [1]",
    ),
    "a file in memory": (
        "import io", "def put(f):\n    f.write('a')", "f = io.StringIO()\nput(f)\nassert f.getvalue() == 'a'",
        "put = id", "def put(f):\n    print('a', end='', file=f)",
    ),
    "a decorator that keeps the name": (
        "import functools", "deco = lambda f: functools.wraps(f)(lambda: f())",
        "seen = []\n@deco\ndef note():\n    seen.append(1)\nnote()\nassert seen and note.__name__ == 'note'",
        "deco = lambda f: lambda: f()",
    ),
    "isinstance and type": (
        "from sklearn.svm import SVC", "m = SVC(C=2)", "assert isinstance(m, SVC) and type(m) is SVC and m.C == 2",
        "m = SVC()",
    ),
    "a plot": (PLT, "line, = plt.plot([0, 1], color='r')", "assert line._color == 'r'", "line, = plt.plot([0])"),
    "axes as an argument": (
        PLT, "label = lambda ax: ax.set_title('Rain')",
        "_, ax = plt.subplots()\nlabel(ax)\nassert plt.gca().get_title() == 'Rain'",
        "label = id",
    ),
    "a function as an argument": (
        "", "twice = lambda f, x: f(f(x))", "assert twice(lambda v: v + 3, 1) == 7", "twice = max",
    ),
    "a callback that counts": (
        "", "def each(f, xs):\n    for x in xs: f(x)",
        "seen = []\neach(lambda v: seen.append(v), 'ab')\nassert seen == ['a', 'b']",
        "each = map",
    ),
    "inspect": (
        "import inspect", "def total(xs):\n    'Sum.'\n    return sum(xs)",
        "assert 'sum(' in inspect.getsource(total) and total.__doc__\n"
        "assert inspect.getfullargspec(total).args == ['xs']",
        "def total(xs):\n    return 0",
    ),
    "mocked input and print": (
        "from unittest.mock import patch", "def ask():\n    print(int(input()) + 1)",
        "with patch('builtins.input', side_effect=['7']), patch('builtins.print') as said:\n    ask()\n"
        "said.assert_called_once_with(8)",
        "def ask():\n    print(input())",
    ),
    "captured output": (
        "import contextlib, io", "wave = lambda: print('hi')",
        "with contextlib.redirect_stdout(io.StringIO()) as out:\n    wave()\nassert out.getvalue() == 'hi\\n'",
        "wave = lambda: 'hi'",
    ),
    "a warning": (
        "import pytest, warnings", "f = lambda: warnings.warn('old')", "with pytest.warns(UserWarning):\n    f()",
        "f = int",
    ),
    "a file that the answer wrote": (
        "", "open('note.txt', 'w').write('ok')", "assert open('note.txt').read() == 'ok'", "pass",
    ),
    "a file that the test wrote": (
        "", "size = lambda name: len(open(name).read())",
        "with open('t.txt', 'w') as f: f.write('abc')\nassert size('t.txt') == 3",
        "size = len",
    ),
    "a module that the answer wrote": (
        "", "with open('mine.py', 'w') as f: f.write('def one(): return 1')", "from mine import one\nassert one() == 1",
        "with open('mine.py', 'w') as f: f.write('def one(): return 2')",
    ),
    "a helper that is deleted": (
        "import pytest", "square = lambda x: x * x\nfourth = lambda x: square(square(x))",
        "kept = square\ndel square\nwith pytest.raises(NameError):\n    fourth(2)\nsquare = kept",
        "square = abs\nfourth = abs",
    ),
    "pandas' types": (
        PD,
        "t = pd.DataFrame({'s': pd.Categorical(['s', 'l']), 'n': pd.array([1, None], 'Int64')}, "
        "pd.date_range('2030', periods=2, tz='UTC'))",
        "assert list(t.s.cat.codes) == [1, 0] and t.n.dtype == 'Int64' and t.index.freqstr == 'D' and "
        "t.index[0].year == 2030",
        "t = pd.DataFrame({'s': ['s', 'l']})",
    ),
    "an argument must stay": (
        "", "ordered = sorted", "xs = [2, 1]\nassert ordered(xs) == [1, 2] and xs == [2, 1]",
        "ordered = lambda xs: xs.sort() or xs",
    ),
    "an argument must change": (
        PD, "def clean(t):\n    t.dropna(inplace=True)\n    return t",
        "t = pd.DataFrame({'a': [1, None]})\nassert clean(t) is t and len(t) == 1",
        "clean = lambda t: t.dropna()",
    ),
    "two names for one list": ("", "a = [1]\nb = a\nc = a[:]", "assert b is a and c is not a", "a = b = c = [1]"),
    "a generator with no end": (
        "import itertools", "def odd():\n    yield from itertools.count(1, 2)",
        "g = odd()\nassert [next(g), next(g)] == [1, 3]",
        "odd = lambda: [1, 3]", "odd = lambda: iter(range(1, 9, 2))",
    ),
    "a class with operators": (
        "",
        "class V:\n    def __init__(s, x): s.x = x\n    __add__ = lambda s, o: V(s.x + o.x)\n"
        "    __eq__ = lambda s, o: s.x == o.x",
        "assert V(1) + V(2) == V(3) and isinstance(V(1), V) and (V(1) + V(1)).x == 2",
        "class V:\n    def __init__(s, x): s.x = x",
    ),
    "the student's own error": (
        "import pytest", "class Empty(ValueError): pass\ndef pop():\n    raise Empty('none')",
        "with pytest.raises(Empty, match='none'):\n    pop()\nassert issubclass(Empty, ValueError)",
        "class Empty(ValueError): pass\npop = int",
    ),
    "a given class": (
        NODE, "push = lambda v, rest: Node(v, rest)", "assert push(1, Node(2)).values() == [1, 2]",
        "push = lambda v, rest: rest",
    ),
    "a subclass of dict": (
        "from collections import defaultdict", "d = defaultdict(int, a=1)",
        "assert isinstance(d, defaultdict) and d == {'a': 1} and d['b'] == 0",
        "d = {'a': 1}",
    ),
    "a formula that is evaluated": (
        "", "text = '2 * (3 + 4)'", "assert eval(text) == 14", "text = '2'", "text = 'abs(-14)'",
    ),
    "unittest": (
        "import unittest", "f = lambda x: x * x",
        "class T(unittest.TestCase):\n    def test(self): self.assertEqual(f(3), 9)\n"
        "unittest.main(argv=[''], exit=False);",
        "f = abs",
    ),
}  # fmt: skip


@pytest.mark.e2e
@pytest.mark.parametrize("name", IDIOMS)
def test_an_idiom_is_judged_and_keeps_its_marks(mark_each, name):
    given, solution, test, wrong, *right = IDIOMS[name]
    cells = [cell(given), answer("a", solution), plain_test("visible", test)]
    cells += [answer("b", solution), plain_test("hidden", "", hidden=test)] if given != "basket = []" else []
    for code, tests in mark_each(cells, [wrong, solution, *right], lambda code: {"a": code, "b": code}):
        wanted = "failed" if code == wrong else "passed"
        assert [(each.status, each.judged) for each in tests] == [(wanted, True)] * len(tests), (code, tests)


def test_hidden_parts_may_build_on_each_other(mark_each):
    stack = "class Stack(list):\n    push = list.append"
    cells = [
        answer("a", stack),
        plain_test("a-1", "", hidden="import math\ns = Stack()\ns.push(4)"),
        answer("b", "def top(s):\n    return s.pop()"),
        plain_test("b-1", "", hidden="assert math.sqrt(top(s)) == 2"),
    ]
    found = mark_each(cells, ["top = lambda s: s[-1]", "top = lambda s: 9"], lambda code: {"a": stack, "b": code})
    assert [[(each.score, each.judged) for each in tests] for _, tests in found] == [
        [(1, True), (1, True)],
        [(1, True), (0, True)],
    ]


def test_a_stream_that_the_master_seeded_goes_on_through_the_answers(mark_each):
    cells = [
        locked("seed", f"{NP}\nnp.random.seed(0)"),
        answer("a", "first = np.random.rand()"),
        locked("data", "data = np.random.rand(3)"),
        answer("b", "top = data.max()"),
        plain_test("a-1", "assert abs(first - 0.5488) < 1e-4"),
        plain_test("b-1", "assert top == max(data)"),
    ]
    firsts = ["first = np.random.rand()", "first = np.random.rand(9000)[0]"]
    for _, tests in mark_each(cells, firsts, lambda code: {"a": code, "b": "top = max(data)"}):
        assert [(each.status, each.judged) for each in tests] == [("passed", True)] * 2


@pytest.mark.parametrize(
    "habit", ["left = open('notes.txt', 'w')", "import threading\nthreading.Timer(60, id).start()"]
)
def test_a_process_that_cannot_be_copied_is_run_again(mark, habit):
    cells = [answer("a", "def f(x):\n    return x"), plain_test("a-1", "assert f(1) == 1", hidden="assert f(2) == 2")]
    assert mark(cells, a=f"{habit}\nf = abs")["a-1"].status == "passed"
    assert mark.graded.ran_again


def test_a_test_meets_the_process_and_the_files_as_they_were(mark):
    first, second = (
        "n = 1\nopen('n.txt', 'w').write('1')\nf = lambda: (n, open('n.txt').read())",
        "n = 2\nopen('n.txt', 'w').write('2')",
    )
    cells = [answer("a", first), plain_test("a-1", "", hidden="assert f() == (1, '1')"), answer("b", second)]
    assert mark(cells, a=first, b=second)["a-1"].status == "passed"


def test_neither_a_comment_nor_a_regrade_changes_a_draw(mark):
    def drawn(comment):
        draws = "numpy.random.rand(), random.random(), numpy.random.default_rng().random(), random.Random().random()"
        mark([answer("a", "x = 1"), plain_test("a-1", "pass")], a=f"import numpy, random  # {comment}\n{draws}")
        return mark.graded.notebooks["hw"]["cells"][0]["outputs"][0]["data"]["text/plain"]

    assert drawn("one") == drawn("one") == drawn("another")
