"""The course that comes with Mercer, through the commands that test and show it."""

import pytest

from mercer.course.config import load_course
from support import ROOT, mercer

pytestmark = pytest.mark.e2e


@pytest.mark.parametrize("name", load_course(ROOT).assignments())
def test_the_bundled_course_verifies(name):
    mutate = ["--mutate"] if name == "03_closure" else []  # `make verify` has the time for all
    assert "FAILED" not in mercer("verify", name, "--versions", "1", *mutate, cwd=ROOT).stdout


def test_the_demo_shows_feedback_and_writes_the_report(tmp_path):
    shown = mercer("demo", cwd=tmp_path).stdout
    assert "synthetic class" in shown and "on 01_feature_maps" in shown and "on 06_model_selection" in shown
    assert "cd demo && mercer mark 01_feature_maps" in shown
    assert "unmarked why_rotation" in mercer("export", "01_feature_maps", cwd=tmp_path / "demo", expect=1).stdout
    assert "synthetic-8" in "".join(page.read_text() for page in tmp_path.glob("demo/reports/**/*.html"))
    found = mercer("similar", "01_feature_maps", cwd=tmp_path / "demo", expect=1).stdout
    assert "synthetic-7, synthetic-8" in found and "Groups: 1. Like the master: 0." in found
    reports = [page.read_text("utf-8") for page in sorted(tmp_path.glob("demo/reports/*/index.html"))]
    assert ['class="finding"' in report for report in reports] == [True, False, False, False, False]
