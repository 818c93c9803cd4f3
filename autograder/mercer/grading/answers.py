"""What a person who marks by hand needs to know of a notebook: what is blank, and what has changed since."""

from dataclasses import dataclass

from mercer.course.master import Master, Notebook, digest, grade_id_of
from mercer.results import TestResult


@dataclass(frozen=True)
class Answer:
    notebook: str
    grade_id: str
    digest: str  # of the work on which a manual mark for this cell rests
    blank: bool


def answers_of(master: Master, notebook: Notebook, tests: tuple[TestResult, ...]) -> list[Answer]:
    """One for each answer, test and task."""
    roles, given = master.by_grade_id, {cell.source for cell in master.cells}
    scores = {test.id: test.score for test in tests}
    # A cell that the student added belongs to the answer above it.
    work: dict[str, list[str]] = {"": []}
    owners, owner, adjoining = {}, "", False
    for cell in notebook["cells"]:
        known = roles.get(grade_id_of(cell) or "")
        if known and known.role in ("answer", "written"):
            work[owner := str(known.grade_id)] = []
        if known:
            owners[str(known.grade_id)] = owner
        is_own = cell["source"] not in ([known.source] if known else given)
        adjoining = known.grade_id == owner if known else adjoining and is_own
        # Code further below a written answer is on its way to the next exercise.
        astray = owner and roles[owner].cell_type != "code" and cell["cell_type"] == "code" and not adjoining
        if is_own and cell["source"].strip():
            work["" if astray else owner].append(cell["source"])
    everything = [source for sources in work.values() for source in sources]
    answers = []
    for grade_id, known in roles.items():
        if known.role != "locked":
            sources = everything if known.role == "task" else work[owners[grade_id]]
            blank = known.role in ("answer", "written") and not sources
            answers.append(Answer(master.name, grade_id, digest(str(scores.get(grade_id)), *sources), blank))
    return answers
