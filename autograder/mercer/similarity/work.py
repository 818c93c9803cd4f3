"""What is a student's own in a submission."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from mercer.course.master import Assignment, grade_id_of
from mercer.course.versions import ID_CELL, stated_id
from mercer.gradebook.marks import Key
from mercer.gradebook.results import Record
from mercer.grading.answers import answers_of
from mercer.grading.explain import UNANSWERED
from mercer.grading.scratch import starting_files
from mercer.intake import Submission
from mercer.similarity.evidence import Excerpt, excerpt
from mercer.similarity.given import Given
from mercer.similarity.tokens import Kind, Reader

# As Jupyter, VS Code and Colab draw them. Other tools count, and give everyone the same.
_RANDOM_ID = re.compile(
    r"(?!000)(?!.*(.)\1{4})(?:[0-9a-f]{8}(?:-?[0-9a-f]{4})*|(?=.*[a-z])(?=.+[A-Z])(?![Cc]ell)[\w-]{12})"
)


@dataclass(frozen=True)
class Passage:
    source: str
    is_code: bool


@dataclass(frozen=True)
class Work:
    student: str
    team: str  # the group that they hand in with, if any
    passages: dict[Key, list[Passage]]  # each answer, with the student's own cells below it
    added: dict[str, Passage]  # their own cells, by those ids that were drawn at random
    stated: frozenset[str]  # the ids of the versions that they worked on
    mistakes: dict[Key, str]  # how an answer failed, where it is graded and no check knew the mistake

    def runs(self, reader: Reader, place: Key, kind: Kind) -> set[int]:
        return {run for each in self.passages[place] for run in reader.runs(each.source, each.is_code, kind)}

    def showing(self, reader: Reader, kind: Kind, runs: set[int]) -> Excerpt:
        """The cells that hold most of these runs."""
        passages = [each for place in self.passages.values() for each in place]
        counts = [len(runs.intersection(reader.runs(each.source, each.is_code, kind))) for each in passages]
        shown = (each for each, count in zip(passages, counts, strict=True) if 3 * count >= max(counts))
        return excerpt(self.student, [(p.source, reader.spans(p.source, p.is_code, kind, runs)) for p in shown])


def work_of(
    assignment: Assignment, given: Given, submission: Submission, student: str, team: str, record: Record | None
) -> Work:
    passages: dict[Key, list[Passage]] = defaultdict(list)
    added, stated = {}, {each.id for each in submission.stated.values()}
    for master in assignment.masters:
        known = master.by_grade_id
        answers = [name for name, cell in known.items() if cell.role in ("answer", "written") and name != ID_CELL]
        above = next(iter(answers), "")
        for cell in submission.notebooks[master.name]["cells"]:
            name, own = grade_id_of(cell), Passage(cell["source"], cell["cell_type"] == "code")
            above = name if name and name in answers else above
            if name == ID_CELL:
                stated.add(stated_id(own.source) or "")
            elif name in answers or (name is None and (own.is_code or cell["id"] not in given.ids)):
                if own.source.strip() and own.source not in given.sources:
                    passages[master.name, above].append(own)
                is_added = name is None and not (own.source and own.source in given.sources)
                if is_added and cell["id"] not in given.ids and _RANDOM_ID.fullmatch(cell["id"]):
                    added[cell["id"]] = own
    for name in assignment.editable:
        if name.endswith(".py") and name in submission.files:
            passages[name, ""].append(Passage(submission.files[name].decode("utf-8", "replace"), True))
    mistakes = dict(_mistakes(assignment, submission, record)) if record else {}
    return Work(student, team, dict(passages), added, frozenset(stated - given.example_ids - {""}), mistakes)


def _mistakes(assignment: Assignment, submission: Submission, record: Record) -> Iterator[tuple[Key, str]]:
    """A result counts only for the answers that are still as they were graded."""
    failed = [test for test in record.result.tests if test.status == "failed" and test.message != UNANSWERED]
    for master in assignment.masters:
        odd = [test for test in failed if test.notebook == master.name and not test.misconceptions]
        files = starting_files(assignment, submission)
        answers = answers_of(master, submission.notebooks[master.name], files) if odd else []
        current = {answer.grade_id for answer in answers if answer in record.answers}
        for test in (test for test in odd if test.id in current):
            yield (master.name, master.exercise_of(master.by_grade_id[test.id]) or ""), test.message
