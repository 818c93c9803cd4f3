"""Each everyday check gives one mark, through the judge and in a plain kernel under nbgrader's own rule."""

import nbformat
import pytest
from nbclient import NotebookClient
from nbgrader.utils import determine_grade

from support import answer, fill, judged_test, locked, notebook

SETUP = """\
import matplotlib.pyplot as plt, numpy as np, pandas as pd
from sklearn.linear_model import LinearRegression
from mercer_checks.everyday import *
from mercer_checks.maths import check_identity
shop = pd.DataFrame({"town": list("baab"), "sold": [5, 3, 9, 1], "day": pd.date_range("2024-01-01", periods=4)})
X, y = shop[["sold"]], [1.5, 2.0, 4.0, 0.5]
"""
# The test, a right answer, a wrong one, and what that earns of 2 points
EXERCISES = {
    "table": ("check_value(table, shop)", "shop.iloc[::-1].astype({'town': 'category'})", "shop.iloc[1:]", 0),
    "ranked": ("check_value(ranked, shop.sort_values('sold'), ordered='sold')", "shop.nsmallest(4, 'sold')", "shop", 0),
    "kind": ("check_value(kind, 'int64')", "shop.sold.dtype", "shop.day.dtype", 0),
    "kinds": ("check_value(kinds, shop.dtypes)", "shop.dtypes", "shop.astype({'sold': float}).dtypes", 0),
    "span": ("check_value(span, pd.Timedelta(days=3))", "np.ptp(shop.day.to_numpy())", "3", 0),
    "bands": (
        "check_value(bands, seal(pd.cut(shop.sold, [0, 4, 9]).value_counts() / 3, decimals=2))",
        "shop.groupby(pd.cut(shop.sold, [0, 4, 9]), observed=False).size() / 3",
        "pd.cut(shop.sold, [0, 5, 9]).value_counts() / 3",
        0,
    ),
    "keys": ("check_value(keys, {'a', 'b'})", "dict(a=1, b=2).keys()", "shop.town.unique", 0),
    "pick": ("check_choice(pick, 'abc', seal('b'))", "'B'", "'a'", 0),
    "axes": ("check_plot(axes, 'scatter', shop.sold, y)", "plt.scatter(shop.sold, y)", "plt.subplots(1, 2)[1]", 0),
    "draw": ("check_plot(draw, 'line', [0, 1], [2, 3])", "lambda: (plt.plot([2, 3]), plt.show())", "lambda: 1", 0),
    "model": (
        "check_model(model, X, like=LinearRegression().fit(X, y), train=(X, y))",
        "LinearRegression",
        "LinearRegression(fit_intercept=False)",
        0,
    ),
    "twice": ("check_against(twice, lambda n: 2 * n, lambda d: {'n': d.integer()})", "lambda n: n + n", "abs", 0),
    "order": (
        "check_against(order, np.ndarray.sort, lambda d: {'x': d.array(3)})",
        "lambda x: x.sort()",
        "lambda x: np.sort(x)",
        0,
    ),
    "spare": (
        "check_against(spare, sum, lambda d: {'x': [d.integer(), d.number()]}, unchanged=True)",
        "lambda x: x[0] + x[1]",
        "lambda x: x.pop() + x.pop()",
        0,
    ),
    "passes": (
        "least = 437\ncheck_against(passes, lambda n: n >= least, lambda d: {'n': d.number(0, 1000)})",
        "lambda n: not n < 437",
        "lambda n: n > 437",
        0,
    ),
    "gap": ("check_identity(gap, 'a - b', 'a b')", "lambda b, a: a - b", "lambda b, a: b - a", 0),
    "greet": ("check_printed(greet, 'Hi Al', typed=['Al'])", "lambda: print('Hi', input())", "lambda: 'Hi Al'", 0),
    "mean": (
        "check_uses(mean, np.ones(2), forbidden=['numpy.mean', 'loop'])",
        "lambda x: x.sum() / len(x)",
        "lambda x: np.mean(x)",
        0,
    ),
    "slope": (
        "marks = Marks()\nwith marks.part(1.5, partly={'wrong-sign': 0.5}):\n    check_value(slope(), 3)\n"
        "with marks.part(0.5):\n    assert slope(1) == 3\nmarks.total",
        "lambda *_: 3",
        "lambda: -3",
        0.5,
    ),
}
CELLS = [locked("setup", SETUP)]
for name, (test, right, _, _) in EXERCISES.items():
    CELLS += [answer(name, f"{name} = {right}"), judged_test(f"{name}-right", test, 2)]
WRONG = {name: f"{name} = {wrong}" for name, (_, _, wrong, _) in EXERCISES.items()}
RIGHT = {name: f"{name} = {right}" for name, (_, right, _, _) in EXERCISES.items()}
each_work = pytest.mark.parametrize(
    ("work", "scores"),
    [(RIGHT, [2] * len(EXERCISES)), (WRONG, [row[3] for row in EXERCISES.values()])],
    ids=["right", "wrong"],
)


@each_work
def test_through_the_judge(mark, work, scores):
    tests = mark(CELLS, **work)
    assert [test.score for test in tests.values()] == scores, [test.message for test in tests.values()]
    assert work is RIGHT or "It earns 0.5 of 1.5." in tests["slope-right"].message


@pytest.mark.e2e
@each_work
def test_in_a_plain_kernel(work, scores):
    content = nbformat.from_dict(fill(notebook(*CELLS), **work))
    NotebookClient(content, kernel_name="python3", allow_errors=True).execute()
    assert [determine_grade(cell)[0] for cell in content.cells if cell.metadata.nbgrader.grade] == scores
