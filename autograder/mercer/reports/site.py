"""Writing the pages: each student's into feedback/, and the class's into reports/."""

import functools
import os
import secrets
from pathlib import Path
from urllib.parse import quote

import jinja2

from mercer.base.errors import MercerError
from mercer.base.files import write_atomic
from mercer.base.sanitise import printable
from mercer.course.config import Course
from mercer.course.load import load_assignment
from mercer.intake.receipt import SECRET, TIMESTAMP
from mercer.reports import markup
from mercer.reports.exercises import exercises_of
from mercer.reports.feedback import Block, blocks_of, hidden_lines, read_cells
from mercer.reports.summary import Summary, summarise
from mercer.runs.standings import ClassMarks, Standing, settle_marks

REPORTS = "reports"


def write_site(course: Course, assignments: list[str]) -> Path:
    folder = course.root / REPORTS
    try:
        summaries = [_write_assignment(course, marks) for marks in settle_marks(course, assignments)]
        fresh = {summary.marks.assignment for summary in summaries}
        earlier = sorted({page.parent.name for page in folder.glob("*/index.html")} - fresh)
        _write(folder / "index.html", "index", course=course.course_id, summaries=summaries, earlier=earlier)
    except OSError as error:
        raise MercerError(f"{error.filename or folder} cannot be written: {error.strerror}.") from None
    return folder / fresh.pop() / "index.html" if len(fresh) == 1 else folder / "index.html"


class Pages:
    """An assignment's feedback, for one student at a time."""

    def __init__(self, course: Course, marks: ClassMarks) -> None:
        assignment = load_assignment(course, marks.assignment)
        self._course, self._marks, self._masters = course, marks, assignment.masters
        self._pictures, self._hidden = markup.pictures_in(assignment.files), hidden_lines(assignment.masters)
        self.exercises = [exercise for master in assignment.masters for exercise in exercises_of(master, marks.worth)]

    def blocks(self, standing: Standing) -> dict[str, list[Block]]:
        """By notebook. What was graded before a resubmission is not feedback on it."""
        folder = self._course.folder("autograded", self._marks.assignment, standing.holder)
        found = {}
        for master in self._masters:
            is_current = not (standing.stale or standing.error)
            cells = read_cells(folder / f"{master.name}.ipynb") if is_current else []
            found[master.name] = blocks_of(master, cells, standing, self._pictures, self._hidden)
        return found

    def page(self, standing: Standing, notebook: str, blocks: list[Block]) -> bytes:
        shared = {"marks": self._marks, "exercises": self.exercises}
        return _render("student", standing=standing, notebook=notebook, blocks=blocks, **shared)


def _write_assignment(course: Course, marks: ClassMarks) -> Summary:
    name, feedback = marks.assignment, Pages(course, marks)
    home = course.root / REPORTS / name
    links: dict[str, str] = {}
    for standing in marks.standings:
        if not (standing.submitted and standing.is_theirs):
            continue
        folder = course.folder("feedback", name, standing.student)
        for notebook, blocks in feedback.blocks(standing).items():
            write_atomic(page := folder / f"{notebook}.html", feedback.page(standing, notebook, blocks))
            links.setdefault(standing.student, quote(Path(os.path.relpath(page, home)).as_posix()))
        _address(folder, course.folder("submitted", name, standing.student), standing)
    summary = summarise(marks, feedback.exercises)
    _write(home / "index.html", "class", course=course.course_id, summary=summary, links=links)
    return summary


def _address(folder: Path, submitted: Path, standing: Standing) -> None:
    """`nbgrader release_feedback` stops at the first folder that lacks either of these files."""
    fallbacks = {TIMESTAMP: f"{standing.timestamp or ''}", SECRET: secrets.token_hex(32)}
    for name, fallback in fallbacks.items():
        if (
            os.path.isfile(submitted / name)
            and not os.path.islink(submitted / name)
            and os.access(submitted / name, os.R_OK)
        ):
            write_atomic(folder / name, (submitted / name).read_bytes())
        elif name == TIMESTAMP or not (folder / name).exists():
            write_atomic(folder / name, fallback.encode())


def _write(path: Path, template: str, **values: object) -> None:
    write_atomic(path, _render(template, **values))


def _render(template: str, **values: object) -> bytes:
    return printable(_templates().get_template(f"{template}.html").render(values)).encode()


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mercer.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"maths": markup.maths, "ticks": markup.ticks, "points": _points}
    return environment


def _points(value: float | None) -> str:
    return "–" if value is None else f"{round(value, 2):g}"
