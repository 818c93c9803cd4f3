"""Tests that look at more than a copy can show. They share one master, which is graded once for each student."""

import pytest

from support import answer, cell, judged_test, plain_test

# The given code, the solution, the test, a wrong answer, and perhaps a right one that looks unlike the solution.
IDIOMS = {
    "a subclass of their class": (
        "",
        "class Shape:\n    def __init__(self, name): self.name = name\n"
        "    def area(self): raise NotImplementedError\n"
        "    def describe(self): return f'{self.name}: {self.area()}'",
        "class Sq(Shape):\n    def __init__(self, s):\n        super().__init__('sq')\n        self.s = s\n"
        "    def area(self): return self.s ** 2\nassert Sq(3).describe() == 'sq: 9' and isinstance(Sq(1), Shape)",
        "class Shape:\n    def __init__(self, name): self.name = name\n"
        "    def area(self): raise NotImplementedError\n"
        "    def describe(self): return f'{self.name} {self.area()}'",
    ),
    "a subclass that names itself": (
        "", "class A:\n    def __init__(s, n): s.n = n\n    def hi(s): return s.name() * s.n",
        "class B(A):\n    k = 2\n    def __init__(s): super(B, s).__init__(B.k)\n"
        "    def name(s): return type(s).__name__\n    @property\n    def p(s): return super().hi()\n"
        "assert B().p == 'BB' and issubclass(B, A)",
        "class A: pass",
    ),
    "an abstract class": (
        "import pytest", "import abc\nclass A(abc.ABC):\n    @abc.abstractmethod\n    def f(self): ...",
        "with pytest.raises(TypeError):\n    A()\nclass B(A):\n    def f(self): return 1\n"
        "assert B().f() == 1 and issubclass(A, abc.ABC)",
        "import abc\nclass A: pass",
    ),
    "a dataclass": (
        "import dataclasses, pytest",
        "from dataclasses import dataclass\n@dataclass(frozen=True, order=True)\nclass P:\n    x: int\n"
        "    y: int = 0",
        "assert dataclasses.is_dataclass(P) and [f.name for f in dataclasses.fields(P)] == ['x', 'y']\n"
        "assert dataclasses.asdict(P(1)) == {'x': 1, 'y': 0} and dataclasses.replace(P(1), y=2).y == 2\n"
        "with pytest.raises(dataclasses.FrozenInstanceError):\n    P(1).x = 3",
        "from dataclasses import dataclass\n@dataclass(order=True)\nclass P:\n    x: int\n    y: int = 0",
    ),
    "a function that a first cell imports": (
        "from dataclasses import fields, asdict\nfrom inspect import getsource",
        "from dataclasses import dataclass\n@dataclass(frozen=True, order=True)\nclass P:\n    x: int\n"
        "    y: int = 0",
        "assert fields(P)[0].type is int and asdict(P(1))['y'] == 0", "P = int",
    ),
    "an object that is unlike a number": (
        "",
        "from dataclasses import dataclass\n@dataclass(frozen=True, order=True)\nclass P:\n    x: int\n"
        "    y: int = 0",
        "assert sorted([P(2), P(1)]) == [P(1), P(2)] and len({P(1), P(1)}) == 1 and "
        "repr(P(1)) == 'P(x=1, y=0)' and P(1) != P(2) and P(1) != 1",
        "from dataclasses import dataclass\n@dataclass(frozen=True)\nclass P:\n    x: int\n    y: int = 0",
    ),
    "equal objects that hold others": (
        "",
        "class P:\n    def __init__(s, x): s.x = x\n    def __eq__(s, o): return s.x == o.x\nclass L:\n"
        "    def __init__(s, x): s.a = P(x); s.a.owner = s\n    def __eq__(s, o): return s.a == o.a",
        "assert L(1) == L(1.0)", "class L:\n    def __init__(s, x): pass",
    ),
    "a signature": (
        "import inspect", "def f(a: int, b=2) -> int: return a",
        "p = inspect.signature(f).parameters\nassert list(p) == ['a', 'b'] and p['b'].default == 2 and "
        "p['a'].default is inspect.Parameter.empty and f.__annotations__['a'] is int and inspect.isfunction(f)",
        "f = lambda a: a",
    ),
    "a copy": (
        "import copy", "class C:\n    def __init__(self): self.x = 1",
        "a = C(); b = copy.copy(a); b.x = 2\nassert a.x == 1 and vars(a) == {'x': 1}", "C = int",
    ),
    "the function inside a decorator": (
        "import functools", "deco = lambda f: functools.wraps(f)(lambda x: f(x) + 1)",
        "g = deco(abs)\nassert g(-1) == 2 and g.__wrapped__(-1) == 1", "deco = lambda f: f",
    ),
    "nodes that are linked anew": (
        "class Node:\n    def __init__(self, value, after=None):\n        self.value, self.after = value, after",
        "def rev(n):\n    p = None\n    while n:\n        n.after, p, n = p, n, n.after\n    return p",
        "c = Node(3); b = Node(2, c); a = Node(1, b)\nassert rev(a) is c and c.after is b and b.after is a and "
        "a.after is None",
        "rev = lambda n: n",
    ),
    "an element of the argument": (
        "", "best = lambda rows: max(rows, key=lambda r: r['n'])",
        "rows = [{'n': 1}, {'n': 2}]\nassert best(rows) is rows[1]", "best = lambda rows: dict(rows[1])",
    ),
    "rows that are changed in place": (
        "", "def double(m):\n    for r in m:\n        r[:] = [2 * v for v in r]",
        "m = [[1], [2]]\nfirst = m[0]\ndouble(m)\nassert m == [[2], [4]] and m[0] is first and first == [2]",
        "def double(m):\n    m[:] = [[2 * v for v in r] for r in m]",
    ),
    "a table that both sides change": (
        "import pandas as pd", "def add(t):\n    t['b'] = t.a * 2",
        "t = pd.DataFrame({'a': [1, 2]})\nadd(t)\nassert list(t.b) == [2, 4]\nt.loc[0, 'a'] = 5\nadd(t)\n"
        "assert t.b[0] == 10",
        "add = id", "def add(t):\n    t.loc[:, 'b'] = t['a'] + t['a']",
    ),
    "an array that is changed in place": (
        "import numpy as np", "def step(p, v):\n    p += v",
        "p, v = np.zeros(2), np.ones(2)\nstep(p, v); step(p, v)\nassert np.allclose(p, 2 * v)", "step = np.add",
        "def step(p, v):\n    p[:] = p + v\n    return p",
    ),
    "a collection inside their object": (
        "",
        "import collections\nclass G:\n    def __init__(s): s.adj = collections.defaultdict(list)\n"
        "    def deg(s, k): return len(s.adj[k])",
        "g = G()\ng.adj['a'] = [1]\ng.adj['a'].append(2)\nassert g.deg('a') == 2",
        "class G:\n    adj = {}\n    deg = lambda *_: 0",
        "class G:\n    def __init__(s): s.adj = {}\n    def deg(s, k): return len(s.adj.get(k, ()))",
    ),
    "an attribute that was read earlier": (
        "", "class Cart:\n    def __init__(self): self.items = []\n    def add(self, v): self.items.append(v)",
        "c = Cart()\nitems = c.items\nc.add(1)\nassert items == [1] and c.items is items",
        "class Cart:\n    items = []\n    add = id",
    ),
    "an argument that the student keeps": (
        "", "class T:\n    def __init__(s, ns): s.ns = list(ns)\n    def add(s, n): s.ns.append(n)",
        "t = T(ns := ['a'])\nt.add('b')\nt.ns.append('c'); t.add('d')\nassert t.ns == list('abcd')", "T = list",
        "class T:\n    def __init__(s, ns): s.ns = ns\n    def add(s, n): s.ns += [n]",
    ),
    "a change before an error": (
        "import pytest", "def pay(acc, n):\n    acc['log'].append(n)\n    raise ValueError(n)",
        "acc = {'log': []}\nwith pytest.raises(ValueError):\n    pay(acc, 1)\nassert acc['log'] == [1]",
        "pay = lambda *_: int('x')",
    ),
    "an observer": (
        "", "class Bus:\n    def on(self, o): self.o = o\n    def go(self): self.o.send('hi')",
        "class Spy:\n    got = None\n    def send(self, m): self.got = m\ns = Spy(); b = Bus(); b.on(s); b.go()\n"
        "assert s.got == 'hi'",
        "class Bus:\n    on = id\n    go = int",
    ),
    "a model to fit": (
        "from sklearn.linear_model import LinearRegression", "def train(m):\n    m.fit([[0], [1]], [0, 2])",
        "m = LinearRegression()\ntrain(m)\nassert abs(m.coef_[0] - 2) < 1e-9", "train = id",
    ),
    "a generator of random numbers": (
        "import numpy as np", "draw = lambda rng: rng.random()",
        "rng = np.random.default_rng(0)\na, b = draw(rng), draw(rng)\nassert a != b and "
        "a == np.random.default_rng(0).random()",
        "draw = lambda rng: 0.5",
    ),
    "a database": (
        "import sqlite3", "def add(db, n):\n    db.execute('insert into t values (?)', (n,))",
        "db = sqlite3.connect(':memory:')\ndb.execute('create table t (n)')\nadd(db, 4)\n"
        "assert db.execute('select * from t').fetchall() == [(4,)]",
        "add = lambda *_: 0",
        "def add(db, n):\n    with db:\n        c = db.cursor()\n        c.execute(f'insert into t values ({n})')",
    ),
    "a cursor": (
        "import sqlite3",
        "def make(c):\n    c.execute('create table t (n)')\n    c.execute('insert into t values (1)')",
        "db = sqlite3.connect(':memory:'); c = db.cursor()\nmake(c)\n"
        "assert c.execute('select * from t').fetchall() == [(1,)]",
        "make = lambda c: c.execute('create table t (n)')",
    ),
    "a lazy argument": (
        "", "def sq(xs):\n    for x in xs: yield x * x",
        "seen = []\ndef src():\n    for i in range(9):\n        seen.append(i)\n        yield i\ng = sq(src())\n"
        "assert next(g) == 0 and seen == [0]",
        "sq = lambda xs: iter([x * x for x in xs])", "sq = lambda xs: map(lambda x: x * x, xs)",
    ),
    "an iterator that is partly used": (
        "", "take = lambda it, n: [next(it) for _ in range(n)]",
        "it = iter(range(9))\nassert take(it, 2) == [0, 1] and next(it) == 2",
        "take = lambda it, n: list(it)[:n] and [0]",
        "import itertools\ntake = lambda it, n: list(itertools.islice(it, n))",
    ),
    "an open file": (
        "import tempfile", "def put(f):\n    f.write('a')",
        "with tempfile.NamedTemporaryFile('w+') as f:\n    put(f); f.seek(0)\n    assert f.read() == 'a'", "put = id",
    ),
    "a pool of threads": (
        "", "pm = lambda p, f, xs: p.map(f, xs)",
        "from multiprocessing.dummy import Pool\np = Pool(2)\nassert pm(p, abs, [-1]) == [1]", "pm = lambda *_: 0",
        "pm = lambda p, f, xs: list(p.imap(f, xs))",
    ),
    "the state of a helper module": (
        "open('shop.py', 'w').write('log = []\\ndef buy(x): log.append(x)')\nimport shop",
        "def go():\n    shop.buy(1)", "shop.log.clear()\ngo()\nassert shop.log == [1]", "go = int",
    ),
    "a round trip through pickle": (
        "import pickle", "class C:\n    def __init__(self, x): self.x = x",
        "assert pickle.loads(pickle.dumps(C(2))).x == 2", "C = abs",
    ),
    "a pickled model": (
        "import pickle\nfrom sklearn.linear_model import LinearRegression",
        "with open('m.pkl', 'wb') as f: pickle.dump(LinearRegression().fit([[0], [1]], [0, 2]), f)",
        "with open('m.pkl', 'rb') as f: m = pickle.load(f)\nassert abs(m.predict([[2]])[0] - 4) < 1e-9", "pass",
    ),
    "a log": (
        "import logging, unittest", "def f():\n    logging.getLogger('shop').warning('low %d', 3)",
        "with unittest.TestCase().assertLogs('shop', 'WARNING') as c:\n    f()\n"
        "assert c.output == ['WARNING:shop:low 3']",
        "f = int",
    ),
    "standard error": (
        "import contextlib, io, sys", "f = lambda: print('no', file=sys.stderr)",
        "with contextlib.redirect_stderr(io.StringIO()) as e:\n    f()\nassert e.getvalue() == 'no\\n'", "f = int",
    ),
    "an exit": (
        "import pytest, sys", "f = lambda: sys.exit(2)",
        "with pytest.raises(SystemExit) as e:\n    f()\nassert e.value.code == 2", "f = int",
    ),
    "a builtin that the test replaces": (
        "", "f = lambda: int(input()) + int(input())",
        "answers = iter(['1', '2'])\ninput = lambda *_: next(answers)\nassert f() == 3\ndel input", "f = int",
    ),
    "a mock with attributes": (
        "from unittest.mock import Mock", "f = lambda api: api.get('u').json()['n']",
        "api = Mock()\napi.get.return_value.json.return_value = {'n': 3}\nassert f(api) == 3\n"
        "api.get.assert_called_once_with('u')",
        "f = lambda api: 3",
    ),
    "type in the test's function": (
        "", "keep = lambda f, xs: [x for x in xs if f(x)]", "assert keep(lambda v: type(v) is int, [1, 'a']) == [1]",
        "keep = lambda f, xs: xs",
    ),
    "await": (
        "import asyncio", "async def f(x):\n    await asyncio.sleep(.01)\n    print(x)\n    return x",
        "assert asyncio.iscoroutinefunction(f) and await asyncio.wait_for(f(1), 5) == 1", "def f(x): return x",
    ),
    "other kinds of mapping": (
        "", "f = lambda: {'a': 1}", "assert f() == {'a': 1}", "f = dict",
        "import collections\nf = lambda: collections.OrderedDict(a=1)",
    ),
    "a model's score": (
        "from sklearn.svm import SVC\nfrom sklearn.pipeline import make_pipeline\n"
        "X, y = [[0], [1], [5], [6]], list('aabb')",
        "m = SVC().fit(X, y)", "assert m.score(X, y) > .9", "m = SVC().fit(X, y[::-1])",
        "m = make_pipeline(SVC()).fit(X, y)",
    ),
    "a column that is added to a given table": (
        "import pandas as pd\nsales = pd.DataFrame({'n': [2, 1]})", "sales['twice'] = 2 * sales.n",
        "assert (sales.twice == 2 * sales.n).all()", "sales['twice'] = 0",
        "sales = sales.sort_values('n', ignore_index=True)\nsales['twice'] = sales.n + sales.n",
    ),
}  # fmt: skip


@pytest.mark.e2e
def test_each_is_judged_and_keeps_its_marks(mark_each):
    cells, students = [cell(IDIOMS["a function that a first cell imports"][0])], {"right": {}, "wrong": {}, "other": {}}
    for number, (given, solution, test, wrong, *other) in enumerate(IDIOMS.values()):
        cells += [cell(given), answer(f"a{number}", solution), plain_test(f"t{number}", "", hidden=test)]
        for answers, code in zip(students.values(), (solution, wrong, *other, solution), strict=False):
            answers[f"a{number}"] = code
    for student, tests in mark_each(cells, list(students), students.get):
        wanted = ("failed" if student == "wrong" else "passed", True)
        found = {name: (test.status, test.judged) for name, test in zip(IDIOMS, tests, strict=True)}
        assert {name: each for name, each in found.items() if each != wanted} == {}, student


def test_a_given_cell_may_have_the_answer_change_its_data(mark_each):
    cells = [answer("a", "order = list.sort"), cell("xs = [2, 1]\norder(xs)"), plain_test("t", "assert xs == [1, 2]")]
    found = mark_each(cells, ["order = list.reverse", "order = sorted"], lambda code: {"a": code})
    assert [(test.status, test.judged) for _, [test] in found] == [("passed", True), ("failed", True)]


def test_a_tagged_check_sees_a_changed_argument(mark_each):
    test = "xs = [2, 1]\norder(xs)\ncheck_value(xs, [1, 2])"
    cells = [cell("from mercer_checks.everyday import check_value"), answer("a", "order = list.sort")]
    found = mark_each([*cells, judged_test("t", test)], ["order = list.reverse", "order = sorted"], lambda a: {"a": a})
    assert [(test.status, test.judged) for _, [test] in found] == [("passed", True), ("failed", True)]
