import contextlib
import functools

import pytest

from mercer.base.settings import Settings
from mercer.engines import open_engine
from support import fill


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
def marker(engine, tmp_path):
    """From a master's cells to its released notebook, and a function that grades a submission to it."""
    from mercer.course.config import load_course
    from mercer.course.load import assemble, prepare, solved_notebooks
    from mercer.grading.submission import grade_path, grade_submission
    from mercer.runs.control import Control
    from support import make_course, save

    def marker(cells, settings=None, engine=engine):
        course = load_course(make_course(tmp_path, *cells))
        prepared = prepare(course, "hw")
        grader = functools.partial(grade_submission, engine, Settings(**settings or {}))
        grader, assignment = Control(solved_notebooks(prepared)).around(grader), assemble(course, "hw", prepared)

        def grade(work):
            graded = grade_path(grader, assignment, save(tmp_path / "hw.ipynb", work), "s001")
            assert graded.result.error is None, graded.result.error
            return graded

        return prepared[0].released, grade

    return marker


@pytest.fixture
def mark(engine, marker):
    """Grade one set of answers to a master made of these cells. Gives the tests' results by id."""

    def mark(cells, settings=None, edit=lambda notebook: None, engine=engine, **answers):
        released, grade = marker(cells, settings, engine)
        edit(work := fill(released, **answers))
        mark.graded = grade(work)
        return {test.id: test for test in mark.graded.result.tests}

    return mark


@pytest.fixture
def mark_each(marker):
    """Grade several students. `answers_of` makes each one's answers from their code. Gives the code and its results."""

    def mark_each(cells, codes, answers_of):
        released, grade = marker(cells)
        labels = {each["id"] for each in cells if "id" in each}
        works = ({name: text for name, text in answers_of(code).items() if name in labels} for code in codes)
        return [(code, grade(fill(released, **work)).result.tests) for code, work in zip(codes, works, strict=True)]

    return mark_each
