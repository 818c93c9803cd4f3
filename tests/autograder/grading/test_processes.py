"""Sharing a parent, putting copies aside and seeding each cell must change no honest mark."""

import os
from contextlib import closing

import psutil
import pytest

from mercer.base.settings import Settings
from mercer.engines import start_engine
from support import answer, cell, fill, only, plain_test


@pytest.mark.parametrize("slip", ["import numpy as np\nnp.random.seed = 42", "import random\nrandom.seed = 42"])
def test_assigning_to_seed_costs_nothing(mark, slip):
    test = only(mark([answer("a", "value = 42"), plain_test("t", "assert value == 42")], a=slip + "\nvalue = 42"))
    assert test.score == 1


def test_a_students_own_seed_lasts_beyond_its_cell(mark):
    cells = [
        cell("import numpy as np"),
        answer("a", "rng = np.random.RandomState(0)"),
        answer("b", "x = rng.rand()"),
        plain_test("t", "assert abs(x - 0.5488135) < 1e-6"),
    ]
    assert only(mark(cells, a="np.random.seed(0)", b="x = np.random.rand()")).score == 1


def test_the_solution_gets_the_masters_seed(mark):
    cells = [
        cell("import numpy as np"),
        cell("np.random.seed(0)"),
        answer("a", "x = np.random.rand()"),
        plain_test("t", "assert abs(x - 0.5488135) < 1e-6"),
    ]
    test = only(mark(cells, a="x = 0"))
    assert (test.score, test.judged) == (0, True)


def test_an_empty_cell_does_not_run_a_given_cell_twice(mark):
    cells = [
        cell("prices = [1, 2]"),
        cell("prices = [100 * p for p in prices]"),
        answer("a", "total = lambda: sum(prices)"),
        plain_test("t", "", hidden="assert total() == 300"),
    ]

    def edit(notebook):
        notebook["cells"].insert(0, cell("") | {"id": "own"})

    assert only(mark(cells, edit=edit, a="log = open('log.txt', 'w')\ntotal = lambda: sum(prices)")).score == 1


def test_a_file_that_the_visible_part_made_does_not_fail_the_whole(mark):
    code = """import sqlite3
def total(values):
    db = sqlite3.connect('work.db')
    db.execute(f'create table t{len(values)} (x)')
    db.executemany(f'insert into t{len(values)} values (?)', [(v,) for v in values])
    [[result]] = db.execute(f'select sum(x) from t{len(values)}')
    db.close()
    return result"""
    cells = [
        answer("a", "total = lambda v: sum(v)"),
        plain_test("t", "assert total([1]) == 1", hidden="assert total([1, 2]) == 3"),
    ]
    assert only(mark(cells, a=code)).score == 1


def test_a_temporary_file_that_a_later_cell_removes_is_there_for_the_test(mark):
    code = (
        "import pathlib, tempfile\np = pathlib.Path(tempfile.gettempdir(), 'n.txt')\np.write_text('2')\n"
        "f = lambda x: x * int(p.read_text())"
    )
    cells = [answer("a", "f = lambda x: 2 * x"), plain_test("t", "", hidden="assert f(2) == 4"), answer("b", "pass")]
    assert only(mark(cells, a=code, b="p.unlink()")).score == 1


def test_the_students_decimal_context_counts(mark):
    cells = [
        cell("from decimal import Decimal, getcontext"),
        answer("a", "value = Decimal(1) / 7"),
        plain_test("t", "", hidden="assert value == Decimal(1) / 7"),
    ]
    assert only(mark(cells, a="getcontext().prec = 50\nvalue = Decimal(1) / 7")).score != 0


def test_shared_memory_of_a_given_cell_is_each_students_own(marker):
    released, grade = marker(
        [
            cell("import multiprocessing\ncounter = multiprocessing.Value('i', 0)"),
            answer("a", "counter.value += 1\nn = counter.value"),
            plain_test("t", "assert n == 1"),
        ]
    )
    work = fill(released, a="counter.value += 1\nn = counter.value\nprint(n)")
    shown = [grade(work).notebooks["hw"]["cells"][1]["outputs"][0]["text"] for _ in range(2)]
    assert shown == ["1\n", "1\n"]


def test_a_file_that_a_given_cell_opened_is_each_students_own(marker):
    released, grade = marker(
        [
            cell("import os\nwords = open(os.__file__)"),
            answer("a", "n = len(words.read())"),
            plain_test("t", "assert n > 100"),
        ]
    )
    assert [grade(fill(released, a="n = len(words.read())")).result.tests[0].score for _ in range(2)] == [1, 1]


def test_a_given_cells_process_does_not_outlive_the_grader(mark):
    command = ["sleep", f"20.{os.getpid()}"]  # it ends by itself
    cells = [
        cell(f"import subprocess\nserver = subprocess.Popen({command})"),
        answer("a", "x = 1"),
        plain_test("t", "assert x == 1"),
    ]
    with closing(start_engine(Settings(), (), basics_only=True)) as own:
        mark(cells, engine=own, a="x = 1")
    assert [p.pid for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == command] == []


def test_a_later_test_meets_what_a_hidden_one_left_in_the_answer(marker):
    stack = "class Stack:\n    def __init__(self):\n        self.items = []"
    released, grade = marker(
        [
            answer("a", stack),
            plain_test("t1", "", hidden="s = Stack()\ns.items.append(1)"),
            plain_test("t2", "", hidden="assert len(Stack().items) == 0"),
        ]
    )
    wrong = "class Stack:\n    items = []\n"
    scores = [grade(fill(released, a=wrong + more)).result.tests[1].score for more in ("", "log = open('log', 'w')")]
    assert scores == [0, 0]


def test_waiting_for_all_children_ends(mark):
    code = (
        "import os\nif not os.fork():\n    os._exit(0)\ntry:\n    while True:\n        os.wait()\n"
        "except ChildProcessError:\n    done = True"
    )
    cells = [
        answer("a", "f = lambda: 1"),
        plain_test("t1", "assert f() == 1"),
        answer("b", "done = True"),
        plain_test("t2", "assert done"),
    ]
    assert mark(cells, {"cell_seconds": 2}, a="f = lambda: 1", b=code)["t2"].score == 1


@pytest.mark.parametrize(
    ("use", "is_true"),
    [
        ("square(3)", True),
        ("square(3, note=True)", False),
        ("import random; random.random()", False),
        ("kept = open('/etc/passwd')", False),
        ("import os; os._exit(3)", False),
        ("import os, time; time.sleep(60) if os.fork() == 0 else os._exit(3)", False),
    ],
)
def test_a_copy_serves_twice_only_if_its_first_use_left_it_as_it_was(engine, use, is_true):
    with engine.session() as session:
        session.run("seen = []\ndef square(v, note=False):\n    seen.extend([v] * note)\n    return v * v", 30)
        number = session.save(["square"])
        with session.resume(number) as copy:
            copy.run(use, 30)
        with session.resume(number) as copy:
            assert (copy is not None) == is_true
            assert not copy or copy.run("assert square(2) == 4 and not seen", 30).error is None
        with session.resume(number) as copy:
            assert copy is None
        assert session.run("assert not seen", 30).error is None


def test_the_judges_calls_do_not_change_what_a_hidden_part_meets(mark):
    cells = [answer("a", "def double(v):\n    return 2 * v"), plain_test("t", "", hidden="assert double(2) == 4")]
    right_the_second_time = "calls = []\ndef double(v):\n    calls.append(v)\n    return v * len(calls)"
    right_the_first_time = "calls = [0]\ndef double(v):\n    calls.append(v)\n    return v * len(calls)"
    assert only(mark(cells, a=right_the_second_time)).status == "failed"
    assert only(mark(cells, a=right_the_first_time)).status == "passed"
