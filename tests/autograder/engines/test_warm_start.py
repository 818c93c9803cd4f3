import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from mercer.base.settings import Settings
from mercer.course.config import load_course
from mercer.engines import start_engine
from mercer.grading.needs import needs_basics_only
from support import answer, judged_test, locked, make_course, plain_test, text

PLAIN = [locked("setup", "import math, numpy as np\n%matplotlib inline"), answer("x", "x = 1"), plain_test("x-1", "x")]


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        (text("import pandas"), True),
        (answer("y", "from matplotlib import pyplot"), True),
        (answer("y", "import seaborn"), False),
        (plain_test("x-2", "pass", hidden="from scipy import stats"), False),
        (judged_test("x-2", "assert x"), True),
    ],
)
def test_only_a_course_with_no_use_for_the_rest_starts_with_the_basics(tmp_path, more, expected):
    assert needs_basics_only(load_course(make_course(tmp_path, *PLAIN, more))) is expected


def test_a_damaged_master_is_left_for_the_loader_to_report(tmp_path):
    (make_course(tmp_path, *PLAIN) / "source/hw/hw.ipynb").write_text("{")
    assert not needs_basics_only(load_course(tmp_path))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_the_rest_can_still_be_imported_and_judged(mark):
    source = "import sys\nwarm = 'sklearn' in sys.modules\nfrom sklearn.svm import SVC\nx = SVC(C=3).C"
    cells = [answer("x", "x, warm = 3, False"), judged_test("x-1", "assert (x, warm) == (3, False)")]
    with closing(start_engine(Settings(), (), basics_only=True)) as engine:
        assert mark(cells, engine=engine, x=source)["x-1"].status == "passed"


def test_what_is_lent_under_tmp_is_not_searched_for_changes(engine):
    source = "from mercer.process.workspace import checksums\nopen('/tmp/own', 'w').close()\nlist(checksums('/tmp'))"
    with tempfile.TemporaryDirectory(dir="/tmp") as lent, engine.session(readable=[Path(lent)]) as session:
        Path(lent, "data.csv").touch()
        shown = session.run(source, 30).outputs[-1]["data"]["text/plain"]
    assert "'own'" in shown and "data.csv" not in shown


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.parametrize("warmed", [False, True])
def test_an_engine_that_was_not_needed_leaves_no_folder(tmp_path, monkeypatch, warmed):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with closing(start_engine(Settings(), (), basics_only=True)) as engine:
        assert not warmed or "limits" in engine.protections
    assert list(tmp_path.iterdir()) == []
