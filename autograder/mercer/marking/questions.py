"""What a marker reads of the master: each question's text, and its model answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mercer.course.config import Course
from mercer.course.load import Prepared
from mercer.course.master import Cell, Master, MasterCell, grade_id_of
from mercer.gradebook.marks import Key
from mercer.gradebook.notes import cell_name

_HEADING = re.compile(r"[\s-]*#{1,6} ")


@dataclass(frozen=True)
class Question:
    """A cell that a person may have to mark: a written answer, a task or a test."""

    master: Master
    cell: MasterCell
    text: tuple[Cell, ...]  # as released: prose, and the code among it, whose outputs may be a student's own
    model: tuple[Cell, ...]
    near: tuple[str, ...]  # the answers that it is about

    @property
    def key(self) -> Key:
        return self.master.name, str(self.cell.grade_id)

    @property
    def name(self) -> str:
        return cell_name(self.key)


def questions_of(course: Course, prepared: Prepared) -> Iterator[Question]:
    master = prepared.master
    solutions = {grade_id_of(cell): cell for cell in prepared.solution["cells"]}
    places = {cell.grade_id: place for place, cell in enumerate(master.cells)}
    for place, cell in enumerate(master.cells):
        if cell.role not in ("written", "task", "test"):
            continue
        answer = (cell.role == "test" and master.exercise_of(cell)) or cell.grade_id
        end = places[answer] + (cell.role == "task")
        start = _start_of_text(master, end)
        text = (prepared.released["cells"][i] for i in range(start, end) if _is_text(master.cells[i]))
        near = _around(master, start, place) if cell.role == "task" else (str(answer),)
        model = (_model(course, solutions[name], master.cells[places[name]]) for name in near if name in solutions)
        yield Question(master, cell, tuple(text), tuple(each for each in model if each["source"].strip()), near)


def _is_prose(cell: MasterCell) -> bool:
    return cell.cell_type == "markdown" and _is_text(cell) and bool(cell.released.strip())


def _is_text(cell: MasterCell) -> bool:
    return cell.role in ("free", "locked", "task")


def _start_of_text(master: Master, end: int) -> int:
    """The first prose since the last heading, answer or test. A cell with none of its own shares the text above."""
    start, has_text = end, False
    for place in reversed(range(end)):
        cell = master.cells[place]
        is_own_task = cell.role == "task" and place == end - 1  # it may say no more than "leave this blank"
        if cell.role not in ("free", "locked") and (has_text or (cell.role == "task" and start < end)):
            break
        if _is_prose(cell) or is_own_task:
            start, has_text = place, not is_own_task
            if cell.cell_type == "markdown" and _HEADING.match(cell.released):
                break
    return start


def _around(master: Master, start: int, task: int) -> tuple[str, ...]:
    """A task may stand above the work that it marks, or below it."""
    end = next((i for i in range(task + 1, len(master.cells)) if _is_prose(master.cells[i])), len(master.cells))
    return tuple(str(cell.grade_id) for cell in master.cells[start:end] if cell.role in ("answer", "written", "task"))


def _model(course: Course, solution: Cell, cell: MasterCell) -> Cell:
    """Without the lines that mark it. Of a task it is the mark scheme."""
    what = "MARK SCHEME" if cell.role == "task" else "SOLUTION"
    begin, end = re.escape(course.markers[f"BEGIN {what}"]), re.escape(course.markers[f"END {what}"])
    if cell.role == "task":
        source = "\n".join(re.findall(rf"(?s){begin}[^\n]*\n(.*?)[^\n]*{end}", solution["source"]))
    else:
        source = re.sub(rf"(?m)^.*({begin}|{end}).*\n?", "", solution["source"])
    return dict(solution) | {"source": source.strip("\n")}
