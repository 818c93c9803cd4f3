import base64
import shutil

import pytest

from damage import spread, zipped
from instructor import LATE_IS_ZERO, command, gradebook, mark, released_course
from support import answer, cell, fill, judged_test, locked, mercer, plain_test, submit, text, written

ATTACK = "<img src=x onerror=alert(1)><script>alert(2)</script>"
SETUP = r"""from mercer_checks.display import settle
from mercer_checks.verdict import Misconception, failed, passed, undecided

def check_weight(w):
    claim = "phi reproduces k(x, z) = (x·z)²"
    if w is None:
        return settle(undecided(claim, "This form cannot be compared."))
    if abs(w * w - 2) < 1e-9:
        return settle(passed(claim, "proved"))
    mistake = Misconception("no-root", "Uses the coefficient, not its square root", "Each feature appears twice.")
    formula = rf"\begin{{aligned}}\varphi(x)\cdot\varphi(z) &= {2 + w * w} \\ k(x, z) &= 4\end{{aligned}}"
    settle(failed(claim, "At x = (1, 1), z = (1, 1) the two differ.", mistake, latex=[formula]))"""
CELLS = (
    text(
        r"# Features"
        "\n\nFind $w$ such that $\\varphi(x) = (x_1^2, w x_1 x_2, x_2^2)$ gives\n\n"
        r"$$k(x, z) = \left(\sum_{i=1}^2 x_i z_i\right)^2,"
        r"\quad K = \begin{pmatrix} 1 & \frac12 \\ \frac12 & 1 \end{pmatrix}$$"
    ),
    locked("setup", SETUP),
    answer("weight", "w = 2**0.5  # SECRET solution"),
    judged_test("weight-exact", "check_weight(w)", 2, hidden="assert w != 'SECRET judged'"),
    answer("double", "def double(x):\n    return 2 * x"),
    plain_test("double-value", "assert double(1) == 2", 1, hidden="assert double(5) == 10 != 'SECRET plain'"),
    written("why", "### BEGIN SOLUTION\nSECRET answer\n### END SOLUTION"),
    cell(
        "Draw it.\n\n=== BEGIN MARK SCHEME ===\nSECRET scheme\n=== END MARK SCHEME ===",
        "markdown", "draw", task=True, locked=True, points=1,
    ),
)  # fmt: skip
PLOT = "import matplotlib.pyplot as plt\nplt.figure(figsize=(9, 2))\nplt.plot([0, 1, 4])\nplt.show()"
DRAWING = """from IPython.display import SVG\nSVG('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')"""
NOSY = (
    f"from IPython.display import HTML, Markdown, Math, display\nA = {ATTACK!r}\nprint(A)\n"
    "display(HTML(f'<table><tr><td>{A}</td></tr></table>'), Markdown(A), Math(r'\\text{%s}' % A))\n"
    "print('x' * 300, *In)\nraise ValueError(A)"
)


@pytest.fixture(scope="session")
def reported(tmp_path_factory):
    """A small class, collected, graded, partly marked and reported."""
    root = tmp_path_factory.mktemp("reported")
    exchange = tmp_path_factory.mktemp("exchange")
    config = f"{LATE_IS_ZERO}\nc.Exchange.root = {str(exchange)!r}\nimport mercer\nmercer.configure(c)"
    released = released_course(root, *CELLS, config=config)
    right = fill(released, weight="w = 2**0.5", double="def double(x):\n    return x + x", why="Since $w^2 = 2$.")
    wrong = fill(right, weight="w = 2", double="def double(x):\n    return x + 1")
    nosy = fill(wrong, why=f"{ATTACK} [a](javascript:alert(3)) ![b](http://127.0.0.1:9/b.png) $\\text{{{ATTACK}}}$")
    nosy["cells"].append(cell(NOSY))
    del wrong["cells"][1]
    wrong["cells"] += [cell(PLOT), cell(DRAWING)]
    work = {"right": right, "wrong": wrong, "nosy": nosy, "unclear": fill(right, weight="w = None"), "broken": b"{"}
    roster = "id,name\n" + "".join(f"{name},{ATTACK if name == 'nosy' else 'Test'}\n" for name in (*work, "absent"))
    spread(root, {"in.zip": zipped({f"{n}.ipynb": each for n, each in work.items()}), "roster.csv": roster.encode()})
    command(root, "collect", "hw", "in.zip", "--roster", "roster.csv")
    mercer("grade", "--jobs", 1, cwd=root, expect=1)
    mark(root, "right", "why", 2)
    mark(root, "right", "draw", 0.5)
    with gradebook(root) as book:
        book.find_comment("why", "hw", "hw", "right").manual_comment = "Good, and $-\\sqrt{2}$ works **too**."
        book.db.commit()
    command(root, "report")
    return root


@pytest.fixture
def root(reported, tmp_path):
    return shutil.copytree(reported, tmp_path / "course")


PIXEL = base64.b64decode("R0lGODlhAQABAIAAAP///wAAACH5BAEAAAAALAAAAAABAAEAAAICRAEAOw==")
LONG = " + ".join(rf"\alpha_{{{i}}} y_{{{i}}} k(x_{{{i}}}, z)" for i in range(9))
MATRIX = r"\begin{pmatrix}" + r" \\ ".join([" & ".join(["-0.1285"] * 6)] * 6) + r"\end{pmatrix}"
QUOTED = "scaled = StandardScaler().fit_transform(every_row_of_the_table)  # before the split"
FINDING = f"The scaler sees `X_test`.\n1 | {QUOTED}\n  | {' ' * 9}{'^' * 16} fitted on every row\nFix: split first."
CHECKS = f"""from mercer_checks.display import settle
from mercer_checks.verdict import Misconception, failed, passed

def check_half(half, x):
    if half(x) == x / 2:
        return settle(passed("half halves", "tested"))
    mistake = Misconception("floor", "Rounds down", r"What is \\(\\frac{{1}}{{2}}\\) with `//`?")
    settle(failed("half halves", {FINDING!r}, mistake, latex={[f"f(z) = {LONG}", f"K = {MATRIX} {MATRIX}"]!r}))"""
DETAILED = (
    text(
        rf"Halve \(x_1\) and \\(x_2\\), as in \[1\]. So ${LONG}$ and"
        f"\n\n$$\\begin{{aligned}} f(z) &= {LONG} \\\\ &= 0 \\end{{aligned}}$$\n\n"
        r'<div class="alert">Call `half` on \(x_3\).</div>'
    ),
    text("A sentence with a tpyo."),
    text("A paragraph that will go."),
    locked("setup", CHECKS),
    answer("half", "def half(x):\n    return x / 2"),
    judged_test("half-value", "check_half(half, 4)", 2, hidden="check_half(half, 3)"),
    plain_test("half-zero", "check_half(half, 0)", 1, hidden="assert half(1) > 0"),
    answer("warm_up", "one = 1"),
    plain_test("warm_up-value", "assert one == 1", 0),
    written("why", "Because."),
    written("how", "Like so."),
)


@pytest.fixture(scope="session")
def detailed(tmp_path_factory):
    """One student, whose page has long formulas, a finding, pictures, a blank answer and a mark by hand."""
    root = tmp_path_factory.mktemp("detailed")
    released = released_course(root, *DETAILED, config="import mercer\nmercer.configure(c)")
    why = 'See ![proof](./scans/my%20proof.gif) and <img src="sketch.gif" width="200">.'
    submit(root, "s1", fill(released, half="def half(x):\n    return x // 2", warm_up="one = 2", why=why))
    spread(root / "submitted/s1/hw", {"scans/my proof.gif": PIXEL, "sketch.gif": PIXEL})
    mercer("grade", "--jobs", 1, cwd=root)
    mark(root, "s1", "why", 0.5)
    command(root, "report")
    return root
