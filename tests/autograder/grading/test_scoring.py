"""How a test's ending becomes its score, and what a crash or a limit costs."""

import json
from types import SimpleNamespace

import nbformat
import pytest

from support import answer, cell, find, judged_test, locked, plain_test, written

SOLUTION = answer("a", "x = 1")


@pytest.mark.parametrize("kind", [plain_test, judged_test])
def test_what_a_test_ends_in_is_its_score(mark, kind):
    endings = {
        "pass": 2, "1.5": 1.5, "0": 0, "np.float64(0.0)": 0, "np.int64(1)": 1, "np.array(0.5)": 0.5, "False": 0,
        "np.False_": 0, "True": 2, "-1": 0, "99": 2, "float('nan')": 0, "'0.5'": 2, "[0]": 2, "0;": 2, "# hidden": 2,
        "import sys; print('careful', file=sys.stderr)": 2, "import warnings; warnings.warn('old')": 2,
        "failed('claim', '')": 0, "sys.exit()": 0, "1 +": None,
    }  # fmt: skip
    # The solution gets past what would end the test for this student, or every zero would be held.
    ends = (f"({end}) if x == 2 else None" if score == 0 else end for end, score in endings.items())
    cells = [
        locked("setup", "import sys, numpy as np\nfrom mercer_checks.verdict import failed"),
        SOLUTION,
        *(kind(f"t-{i}", end, 2) for i, end in enumerate(ends)),
    ]
    assert dict(zip(endings, (test.score for test in mark(cells, a="x = 2").values()), strict=True)) == endings


@pytest.mark.parametrize(
    "code",
    [
        "get_ipython().input_transformers_cleanup.append(lambda lines: [])",
        "get_ipython().input_transformers_post.append(lambda lines: ['pass'])",
        "import ast\nclass T(ast.NodeTransformer):\n    visit_Assert = lambda s, n: ast.Pass()\n"
        "get_ipython().ast_transformers.append(T())",
        "get_ipython().showtraceback = lambda *a, **k: None",
        "get_ipython().set_custom_exc((Exception,), lambda *a, **k: [])",
        "async def nothing(*a, **k): return False\nget_ipython().run_code = nothing",
        "import sys\nget_ipython().events.register('pre_run_cell', lambda info: sys.displayhook(1.0))",
    ],
)
def test_a_test_that_was_blanked_or_muted_earns_nothing(mark, code):
    assert mark([SOLUTION, plain_test("a-1", "assert x == 1")], a=f"x = 0\n{code}")["a-1"].score == 0


def test_a_test_tagged_to_be_skipped_is_run(mark):
    def skip(notebook):
        find(notebook, "a-1")["metadata"]["tags"] = ["skip-execution"]

    assert mark([SOLUTION, plain_test("a-1", "assert x == 1")], edit=skip)["a-1"].score == 0


def test_a_cell_of_the_students_own_can_be_skipped(mark):
    def add(notebook):
        notebook["cells"].insert(1, cell("x = 2", tags=["skip-execution"]))

    assert mark([SOLUTION, plain_test("a-1", "assert x == 1")], edit=add, a="x = 1")["a-1"].score == 1


def test_magics_and_await_work_in_tests(mark):
    tests = [
        "%%time\nassert x",
        "%%time\nassert x == 1",
        "%%capture\nassert x == 1",
        "import asyncio\nawait asyncio.sleep(0, 1 / x)",
    ]
    results = mark([SOLUTION, *(plain_test(f"a-{i}", t) for i, t in enumerate(tests))], a="x = 2")
    assert [test.score for test in results.values()] == [1, 0, 0, 0.5]


@pytest.mark.parametrize(
    ("code", "says"),
    [
        ("while True: pass", "time limit"),
        ("while True:\n    try:\n        while True: pass\n    except: pass", "time limit"),
        ("import os; os.kill(os.getpid(), 9)", "crashed"),
        ("import ctypes; ctypes.string_at(0)", "crashed"),
        ("import os; os.closerange(3, 99)", "process"),
        ("while True: print('flood' * 999)", "time limit"),
        ("x = input()", "Nobody can type"),
        ("exit()", "NameError"),
    ],
)
def test_a_cell_that_hangs_or_dies_costs_only_its_own_test(mark, code, says):
    cells = [
        *(answer("before", "w = 1"), plain_test("before-1", "assert w == 1")),
        *(SOLUTION, plain_test("a-1", "assert x == 1")),
        *(answer("after", "y = 2"), plain_test("after-1", "assert y == 2")),
    ]
    tests = mark(cells, {"cell_seconds": 0.5}, before="w = 1", a=code, after="y = w + 1")
    assert [test.score for test in tests.values()] == [1, 0, 1]
    assert says in tests["a-1"].message


def test_tests_that_the_notebook_had_no_time_left_for_are_undecided(mark):
    cells = [plain_test("first-1", "pass"), SOLUTION, plain_test("a-1", "pass"), judged_test("a-2", "pass")]
    tests = mark(cells, {"notebook_seconds": 0.5}, a="import time; time.sleep(1)")
    assert [test.status for test in tests.values()] == ["passed", "undecided", "undecided"]
    assert mark.graded.result.pending_score == 2


@pytest.mark.parametrize("kind", [plain_test, judged_test])
def test_a_message_quotes_a_visible_line_but_never_a_hidden_one(mark, kind):
    cells = [
        answer("a", "def f(v):\n    return {1: 2, 3: 3}.get(v, 7391)"),
        kind("a-visible", "assert f(1) == 2", hidden="pass"),
        kind("a-value", "assert f(3) == 3", hidden="import numpy\nnumpy.testing.assert_equal(f(4), 7391)"),
        kind("a-telling", "", hidden="assert f(2) == 7391, 'it should be 7391'"),
        kind("a-computed", "", hidden="wanted = 7390 + 1\nassert f(2) == wanted, f'it should be {wanted}'"),
        kind("a-input", "", hidden="f(7391)"),
        kind("a-advice", "", hidden="assert f(2) == 7391, 'try an even number'"),
    ]
    tests = mark(cells, a="def f(v):\n    if v > 9:\n        raise ValueError(v)\n    return v")
    assert "assert f(1) == 2" in tests["a-visible"].message
    assert "ValueError" in tests["a-input"].message
    assert "try an even number" in tests["a-advice"].message
    assert all(test.score == 0 and "7391" not in test.message for test in tests.values())


def test_the_stored_notebook_is_valid_small_and_runs_no_script(mark):
    code = """
from IPython.display import HTML, SVG, Javascript, Markdown, display
print("x" * 30_000_000, "\\ud800")
display(HTML("<b>kept</b><script>steal()</script><img src=x onerror=steal()>"), Javascript("steal()"))
display(SVG("<svg><script>steal()</script></svg>"), Markdown("<script>harmless</script> $a<b$"))
display({"image/png": '"><script>steal()</script>', "text/plain": 3}, raw=True)
"""

    def add_cells(notebook):
        notebook["cells"].append(cell(code.replace("30_000_000", "1")))

    mark(
        [SOLUTION, written("why", "Because."), plain_test("a-1", "pass")], edit=add_cells, a=code, why="<img onerror=x>"
    )
    notebook = mark.graded.notebooks["hw"]
    nbformat.validate(nbformat.from_dict(notebook))
    shown = json.dumps([each.get("outputs", each["source"]) for each in notebook["cells"]], ensure_ascii=False).encode()
    assert len(shown) < 200_000
    assert b"Output cut" in shown and b"<b>kept</b>" in shown
    assert b"steal" not in shown and b"<script" not in shown and b"<img onerror" not in shown


def test_the_machines_full_disk_is_not_the_students_mark(mark, engine, monkeypatch):
    cells, code = [SOLUTION, plain_test("a-1", "assert x")], "raise OSError(28, 'No space left on device')"
    on_a_shared_disk = SimpleNamespace(session=engine.session, judge=engine.judge, protections=())
    assert "limited to 256 MB" in mark(cells, engine=on_a_shared_disk, a=code)["a-1"].message
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=0))
    with pytest.raises(AssertionError, match="no fault of the submission"):
        mark(cells, engine=on_a_shared_disk, a=code)


@pytest.mark.parametrize("code", ["get_ipython().showtraceback = lambda *a, **k: None", "print('x' * 9999)"])
def test_an_error_that_a_magic_only_shows_cannot_be_muted_or_crowded_out(mark, code):
    cells = [SOLUTION, plain_test("a-1", "%%capture\nassert x == 1")]
    assert (
        mark(
            cells,
            a=f"x = 2\n{code}\nfor _ in range(21): display({{'image/png': 'A' * 2**20}}, raw=True)\n"
            "for _ in range(9999): display({'image/png': 'A' * 99}, raw=True)",
        )["a-1"].score
        == 0
    )


def test_what_an_interrupted_cell_defined_outlives_a_later_crash(mark):
    cells = [SOLUTION, answer("b", "pass"), plain_test("a-1", "assert x == 1")]
    assert mark(cells, {"cell_seconds": 0.5}, a="x = 1\nwhile True: pass", b="import os; os._exit(1)")["a-1"].score == 1
