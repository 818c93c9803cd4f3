"""Writing the pages: each student's into feedback/, and the class's into reports/."""

import os
import secrets
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, unquote

from markupsafe import Markup

from mercer.base.errors import MercerError
from mercer.base.files import write_atomic
from mercer.course.config import Course
from mercer.course.load import load_assignment
from mercer.course.master import Cell, cells_in
from mercer.gradebook.handouts import with_earlier_text
from mercer.intake.receipt import SECRET, TIMESTAMP
from mercer.reports import markup
from mercer.reports.exercises import exercises_of
from mercer.reports.feedback import Block, blocks_of, hidden_lines
from mercer.reports.summary import summarise
from mercer.reports.templating import render
from mercer.runs.standings import ClassMarks, Standing, graded_by_earlier_master, settle_marks
from mercer.similarity.evidence import Similarity
from mercer.similarity.search import find_similar

REPORTS = "reports"
_CARD = ".card"


def write_reports(course: Course, assignments: list[str]) -> Path:
    """Returns the first page of the class report."""
    folder = course.root / REPORTS
    try:
        written = [_write_assignment(course, marks) for marks in settle_marks(course, assignments)]
        # Each assignment leaves its card for the front page, so that a report on one keeps the others.
        cards = {page.parent.name: page.with_name(_CARD) for page in sorted(folder.glob("*/index.html"))}
        shown = {name: Markup(card.read_text("utf-8")) if card.is_file() else "" for name, card in cards.items()}
        write_atomic(folder / "index.html", render("index", course=course.course_id, cards=shown).encode())
    except OSError as error:
        raise MercerError(f"{error.filename or folder} cannot be written: {error.strerror}.") from None
    return written[0] if len(written) == 1 else folder / "index.html"


class Pages:
    """An assignment's feedback, for one student at a time."""

    def __init__(self, course: Course, marks: ClassMarks) -> None:
        assignment = with_earlier_text(course, load_assignment(course, marks.assignment))
        self._course, self._marks, self._masters = course, marks, assignment.masters
        self._pictures, self._hidden = markup.pictures_in(assignment.files), hidden_lines(assignment.masters)
        self.exercises = [exercise for master in assignment.masters for exercise in exercises_of(master, marks.worth)]

    def blocks(self, standing: Standing) -> dict[str, list[Block]]:
        """By notebook. What was graded before a resubmission is not feedback on it."""
        folder = self._course.folder("autograded", self._marks.assignment, standing.holder)
        found = {}
        for master in self._masters:
            is_current = not (standing.stale or standing.error)
            cells = cells_in(folder / f"{master.name}.ipynb") if is_current else []
            pictures = self._pictures | self._pictures_named(cells, folder)
            found[master.name] = blocks_of(master, cells, standing, pictures, self._hidden)
        return found

    def page(self, standing: Standing, notebook: str, blocks: list[Block]) -> bytes:
        page = render(
            "student", marks=self._marks, exercises=self.exercises, standing=standing, notebook=notebook, blocks=blocks
        )
        return page.encode()

    def _pictures_named(self, cells: list[Cell], folder: Path) -> dict[str, str]:
        """Among the files that the student handed in."""
        prose = unquote("\n".join(cell["source"] for cell in cells if cell["cell_type"] == "markdown"))
        files = self._course.files_by_name(folder)
        return markup.pictures_in({name: path.read_bytes() for name, path in files.items() if name in prose})


def as_last_graded(course: Course, marks: ClassMarks) -> ClassMarks:
    """After a change to the master, the work's last marks are still the best that is known. They are not final."""
    waiting = graded_by_earlier_master(course, marks)
    why = f"graded before the master changed: run `mercer grade {marks.assignment}`"

    def shown(each: Standing) -> Standing:
        return replace(each, stale=False, doubt=each.doubt or why) if each.student in waiting else each

    return replace(marks, standings=list(map(shown, marks.standings)))


def _write_assignment(course: Course, marks: ClassMarks) -> Path:
    name, stale = marks.assignment, {each.student for each in marks.standings if each.stale}
    marks = as_last_graded(course, marks)
    feedback, home = Pages(course, marks), course.root / REPORTS / name
    links: dict[str, dict[str, str]] = defaultdict(dict)  # by student and notebook
    for standing in marks.standings:
        if not (standing.submitted and standing.is_theirs):
            continue
        folder = course.folder("feedback", name, standing.student)
        graded = course.folder("autograded", name, standing.holder)
        awaits_regrade = standing.student in stale and not standing.stale
        for notebook, blocks in feedback.blocks(standing).items():
            page = folder / f"{notebook}.html"
            if not (awaits_regrade and _is_newer(page, graded / f"{notebook}.ipynb")):
                write_atomic(page, feedback.page(standing, notebook, blocks))
            links[standing.student][notebook] = quote(Path(os.path.relpath(page, home)).as_posix())
        address(folder, course.folder("submitted", name, standing.student), standing)
    try:
        similar: Similarity | str = find_similar(course, name)
    except MercerError as error:  # a fault in the sample answers must not cost the class its report
        similar = str(error)
    summary = summarise(marks, feedback.exercises)
    for file, template in (("index.html", "class"), (_CARD, "card")):
        text = render(template, course=course.course_id, summary=summary, similar=similar, links=dict(links))
        write_atomic(home / file, text.encode())
    return home / "index.html"


def _is_newer(page: Path, notebook: Path) -> bool:
    return page.is_file() and notebook.is_file() and page.stat().st_mtime >= notebook.stat().st_mtime


def address(folder: Path, submitted: Path, standing: Standing) -> None:
    """`nbgrader release_feedback` stops at the first folder that lacks either of these files."""
    fallbacks = {TIMESTAMP: f"{standing.timestamp or ''}", SECRET: secrets.token_hex(32)}
    for name, fallback in fallbacks.items():
        original = submitted / name
        if os.path.isfile(original) and not os.path.islink(original) and os.access(original, os.R_OK):
            write_atomic(folder / name, original.read_bytes())
        elif name == TIMESTAMP or not (folder / name).exists():
            write_atomic(folder / name, fallback.encode())
