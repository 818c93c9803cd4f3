import contextlib
import functools

import pytest

from mercer.base.settings import Settings
from mercer.engines import open_engine


@pytest.fixture(scope="session")
def engine():
    """One warm engine for the whole run."""
    with open_engine(Settings()) as opened:
        yield opened


@pytest.fixture
def grade_class(engine):
    """`mercer grade` in this process, on the shared engine. Gives the run, and its results by student."""
    from mercer.course.config import load_course
    from mercer.grading.submission import grade_submission
    from mercer.runs.batch import grade_course

    def backend(course):
        return contextlib.nullcontext(functools.partial(grade_submission, engine, course.settings))

    def grade(root, jobs=1, **options):
        course = load_course(root)
        run = grade_course(course, course.assignments(), jobs=jobs, backend=backend, **options)
        return run, {result.student: result for result in run.results}

    return grade


@pytest.fixture
def mark(engine, tmp_path):
    """Grade one set of answers to a master made of these cells. Gives the tests' results by id."""
    from mercer.course.config import load_course
    from mercer.course.load import assemble, prepare
    from mercer.grading.submission import grade_path, grade_submission
    from support import fill, make_course, save

    def mark(cells, settings=None, edit=lambda notebook: None, engine=engine, **answers):
        course = load_course(make_course(tmp_path, *cells))
        prepared = prepare(course, "hw")
        edit(work := fill(prepared[0].released, **answers))
        grader = functools.partial(grade_submission, engine, Settings(**settings or {}))
        mark.graded = grade_path(grader, assemble(course, "hw", prepared), save(tmp_path / "hw.ipynb", work), "s001")
        assert mark.graded.result.error is None, mark.graded.result.error
        return {test.id: test for test in mark.graded.result.tests}

    return mark
