"""Every version of each exercise in the first five assignments. Each draws for itself, so this covers any id."""

import contextlib
import functools
import io
import itertools
import tarfile

import nbformat
import pytest

from mercer.course.config import load_course
from mercer.course.master import PICTURE, grade_id_of, role_of
from mercer.course.samples import read_samples
from mercer_checks import CheckFailed
from support import ROOT

NAMES = ["01_feature_maps", "02_psd", "03_closure", "04_rbf_taylor", "05_dual_kkt"]
MOST_COPIED = 0.6


class Entry:
    """A version that takes the same place in each list, and notes how long the last list was."""

    def __init__(self, place):
        self.place, self.length = place, 0

    def pick(self, name, common, others):
        assert common not in others and len(others) >= 12
        self.length = len(others)
        return others[self.place % len(others)]


def versions_of(cells):
    """(exercise, the names just above its answer) for each version of each exercise that has a problem of its own."""
    for place in itertools.count():
        names, version, found = {}, Entry(place), []
        for cell in cells:
            name, tags = grade_id_of(cell) or "", cell.metadata.get("tags", ())
            if role_of(cell.metadata, cell.cell_type) == "locked" and PICTURE not in tags:
                with contextlib.redirect_stdout(io.StringIO()):
                    exec(cell.source, names.update(student_id="", version=version) or names)
            if name.startswith("problem_") and place < version.length:
                found.append((name.removeprefix("problem_"), dict(names)))
        if not found:
            return
        yield from found


def marks_of(cells, typed, exercise, names, code):
    """What the code earns. It may fail to run, as an answer to another problem may."""
    names, typed[:], earned = dict(names), [code], 0
    with contextlib.suppress(Exception):
        exec(code, names)
    for test in (cell for cell in cells if cell.id.startswith(f"{exercise}-")):
        with contextlib.suppress(CheckFailed, NameError):
            exec(test.source, names)
            earned += test.metadata.nbgrader.points
    return earned


def points_of(cells, start=""):
    tests = (cell for cell in cells if role_of(cell.metadata, cell.cell_type) == "test")
    return sum(test.metadata.nbgrader.points for test in tests if test.id.startswith(start))


def released_solutions(name):
    with tarfile.open(ROOT / "tests/released/0.1.0/kernels.tar.xz") as tar:
        [member] = (each for each in tar if each.name.endswith(f"solutions/{name}/{name}.ipynb"))
        return {cell.id: cell.source for cell in nbformat.read(tar.extractfile(member), 4).cells}


def copied_share(cells, marks, versions, answers):
    """If every other exercise is right, and each of these earns the most that any of its answers does."""
    best = {}
    for exercise, names in versions:
        best[exercise] = max(best.get(exercise, 0), *(marks(exercise, names, code) for code in answers(exercise)))
    return 1 - sum(points_of(cells, f"{each}-") - earned for each, earned in best.items()) / points_of(cells)


@pytest.mark.e2e
@pytest.mark.parametrize("name", NAMES)
def test_the_solution_passes_on_every_version_and_the_released_one_on_none(name, masters, typed):
    cells, released = masters[name], released_solutions(name)
    marks, versions = functools.partial(marks_of, cells, typed), list(versions_of(cells))
    solutions = {cell.id: cell.source for cell in cells}
    for exercise, names in versions:
        assert marks(exercise, names, solutions[exercise]) == points_of(cells, f"{exercise}-"), exercise
    versioned = sum(points_of(cells, f"{exercise}-") for exercise in dict(versions))
    share = copied_share(cells, marks, versions, lambda exercise: [released[exercise]])
    assert share == 1 - versioned / points_of(cells) <= MOST_COPIED


@pytest.mark.parametrize("name", NAMES)
def test_the_best_of_all_right_answers_to_the_common_version_earn_little_on_another(name, masters, labelled, typed):
    cells, samples = masters[name], read_samples(load_course(ROOT), name).answers

    def right(exercise):
        listed = [code for code, is_right in labelled.get(exercise, ())[:12] if is_right]
        return listed + [each.code for each in samples if (each.exercise, each.verdict) == (exercise, "passed")]

    count = sum(cell.id.startswith("problem_") for cell in cells)
    versions = itertools.islice(versions_of(cells), count)
    assert copied_share(cells, functools.partial(marks_of, cells, typed), versions, right) <= MOST_COPIED
