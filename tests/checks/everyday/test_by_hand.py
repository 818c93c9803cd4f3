import pytest

from mercer_checks import host
from mercer_checks.everyday import check_by_hand, verdict_of

RULES = [".expand", "numpy.exp", "sklearn", "bracket", "extreme", "numpy.mean", ".median", "sorted", "list.sort"]
GIVEN = "from mercer_checks.versions import Version\nversion = Version(number, salt='s')\nd = version.pick('d', 1, [2])"


@pytest.mark.parametrize(
    ("cells", "status"),
    [
        (["v = 2 * x + 2"], "passed"),
        (["v = sp.expand(k)", "v = 2 * x"], "passed"),
        (["v = 2 * x\nprint(sp.expand(v))\nv.expand()"], "passed"),
        (["a = np.exp(1)", "v = [a for a in range(3)]"], "passed"),
        (["i = np.exp(1)", "v = [0]\nfor i in range(1):\n    v[i] = i"], "passed"),
        (["expand = 3\nv = expand + sp.exp(x) * (1 + 1)"], "passed"),
        (["v = (", "%time v = 1"], "passed"),
        (["k = sp.expand(k)", "v = k"], "failed"),
        (["v = f().expand()"], "failed"),
        (["import numpy as n", "def f(u):\n    return n.exp(u)", "v = f(1)"], "failed"),
        (["from numpy import *", "v = exp(1)"], "failed"),
        (["from sklearn.metrics.pairwise import rbf_kernel as k\nv = k(X)"], "failed"),
        (["v = []\nv.append(np.exp(1))\nv += [1]"], "failed"),
        (["v = np.eye(2)\nv[0, 0] = np.exp(0)\nv[1, 1] = 2"], "failed"),
        (["v = 2 * (x + 1)"], "failed"),
        (["g = 1e9", "v = 2.718281828 ** (-g * D)"], "failed"),
        (["v = sp.exp(-D / 10**12)"], "failed"),
        (["v = 0 ** int(abs(d) > 1e-12)"], "passed"),
        (["number = 204517", GIVEN, "v = sp.limit(sp.exp(-g * d), g, sp.oo)"], "passed"),
        (["student_id = 204517", "v = sp.exp(-student_id * d)"], "failed"),
        (["from mercer_checks import maths", "k = sp.expand(k)", "v = maths.read_expression(k)"], "failed"),
        (["v = x.mean()"], "failed"),
        (["numbers = np.array(x)", "v = numbers.mean()"], "failed"),
        (["v = np.array(x).mean()"], "failed"),
        (["import statistics", "v = statistics.mean(x) + x.sum()"], "passed"),
        (["v = table.agg({'age': 'median'})"], "failed"),
        (["v = sorted(x)[0]"], "failed"),
        (["def sorted(x):\n    return x", "v = sorted(x)[0]"], "passed"),
        (["v, peek = x.sum(), np.mean(x)"], "passed"),
        (["a, b = 1, np.exp(1)", "a, v = b, a"], "failed"),
        (
            ["def f(x):\n    peek = np.mean(x)\n    print(peek)\n    assert sorted(x)\n    return 1", "v = f(x)"],
            "passed",
        ),
        (["for x in xs:\n    peek = np.mean(x)\n    v = x[0]"], "passed"),
        (["for x in xs:\n    peek = np.mean(x)\n    v = peek"], "failed"),
        (["def f(x):\n    return g(x)", "def g(x):\n    return sorted(x)", "v = f(x)"], "failed"),
        (["def f():\n    return a", "a = np.exp(1)", "v = f()", "a = 1"], "failed"),
        (["from sklearn.svm import *", "def f():\n    return 1", "v = f()"], "passed"),
        (["from numpy import *", "from os import *", "v = exp(1)"], "failed"),
        (["from numpy import exp as e", "def f(e):\n    return e", "v = f(1)"], "passed"),
        (["class Own:\n    def median(self):\n        return 1", "own = Own()\nv = own.median()"], "passed"),
        (["class Own:\n    def median(self):\n        return self.x.median()", "v = Own().median()"], "failed"),
        (["from sklearn.datasets import load_iris", "x = load_iris().data", "v = x.sum()"], "passed"),
        (["t = read()\nt['z'] = t.a.median()", "v = t.a + t['b']"], "passed"),
        (["t = read()\nt['z'] = t.a.median()", "v = t.z"], "failed"),
        (["t = read()\nt['z'] = t.a.median()", "v = t.sum()"], "failed"),
        (["v = read()\nv.fillna(v.median(), inplace=True)"], "failed"),
        (["v = list(x)\nv.sort()"], "failed"),
        (["v = exp(1)"], "undecided"),
        (["t = read()", "v = t.a.describe()['50%']"], "undecided"),
        (["globals()['v'] = 1"], "undecided"),
    ],
)
def test_only_the_statements_that_lead_to_the_value_count(cells, status, monkeypatch):
    monkeypatch.setattr(host, "current", host.Host(print, None, lambda: list(enumerate(cells))))
    assert verdict_of(check_by_hand, "v", forbidden=RULES).status == status


@pytest.mark.parametrize("rule", ["np.mean", "loop"])
def test_a_rule_that_would_forbid_nothing_is_refused(rule):
    with pytest.raises(ValueError, match="not a rule"):
        check_by_hand("v", forbidden=rule)


def test_an_alias_is_named_by_what_it_stands_for(monkeypatch):
    monkeypatch.setattr(
        host, "current", host.Host(print, None, lambda: [(1, "from sympy import expand as e\nv = e(k)")])
    )
    assert "v comes from sympy.expand." in verdict_of(check_by_hand, "v", forbidden=RULES).detail
