"""An assignment being marked: what the page may ask for, as plain data. Only the gradebook holds any mark."""

from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from typing import Any

from mercer.base.errors import MercerError
from mercer.base.text import digest
from mercer.course.config import Course
from mercer.course.load import assemble, prepare
from mercer.gradebook.entries import read_worth
from mercer.gradebook.groups import Membership
from mercer.gradebook.handouts import with_earlier_text
from mercer.gradebook.question_marks import Change, Decision, QuestionMarks, Refused, question_marks
from mercer.gradebook.rubrics import KEYS, Item
from mercer.gradebook.students import enrolled
from mercer.gradebook.tables import Database
from mercer.marking.held import held_totals
from mercer.marking.order import Shares
from mercer.marking.piles import Answers, Pile, revision_of, stamps_of, to_mark
from mercer.marking.questions import Question, questions_of
from mercer.marking.render import answer_page, notebooks_page, render
from mercer.marking.rubric_file import read_rubrics, rubric_path, rubrics_text
from mercer.marking.work import GradedFolder
from mercer.reports import markup
from mercer.runs.standings import class_marks

_CHANGED = "The answer has changed since it was shown."


@dataclass(frozen=True)
class Seen:
    """What was on a marker's screen."""

    students: list[str]  # their aliases
    shown: str
    revision: str


@dataclass(frozen=True)
class Progress:
    question: Question
    piles: list[Pile]
    unreadable: list[str]

    @property
    def total(self) -> int:
        return sum(len(pile.students) for pile in self.piles)

    @property
    def left(self) -> int:
        return sum(len(pile.students) for pile in self.piles if pile.is_open)

    @property
    def markers(self) -> Counter[str]:
        settled = (pile for pile in self.piles if not pile.is_open)
        return Counter(pile.mark.given.marker for pile in settled if pile.mark.given for _ in pile.students)


class Session:
    def __init__(self, course: Course, name: str, database: Database) -> None:
        self._course, self.name, self._database = course, name, database
        self._shares, self._stamps, self._faults = Shares(), self._course_stamps(), list[str]()
        self._read_course()

    def progress(self) -> Iterator[Progress]:
        """Of each question that has anything to mark, the tests last."""
        worth = read_worth(self._course, self.name)
        registered = (each for each in self._questions.values() if each.key in worth)
        for question in sorted(registered, key=lambda each: each.cell.role == "test"):
            with self._marks(question) as marks:
                piles, pending = self._answers.piles(question, marks), to_mark(question, marks)
            unreadable = [who for who in pending if not self._answers.outline(question, who)]
            if piles or unreadable:
                yield Progress(question, piles, [who for who in unreadable if marks.marks[who].flagged])

    def overview(self, page: str) -> dict[str, Any]:
        self._shares.give_up(page)
        self._keep_up()
        progress = list(self.progress())
        held = held_totals(class_marks(self._course, self.name), {who for each in progress for who in each.unreadable})
        progress, several = [each for each in progress if each.piles], len(self._assignment.masters) > 1
        return {
            "assignment": self.name,
            "html": render("overview", progress=progress, held=held, several=several, notices=self.notices()),
            "questions": [{"name": each.question.name, "left": each.left} for each in progress],
        }

    def notices(self) -> list[str]:
        known = {name for question in self._questions.values() for name in (question.name, question.key[1])}
        file = rubric_path(self._course, self.name).name
        strays = (name for name in self._in_file if name not in known)
        return self._faults + [f"{file} has a rubric for {name}, which is no question." for name in strays]

    def state(self, page: str, marker: str, name: str, at: str, with_names: bool) -> dict[str, Any]:
        """Of one question. `at` is the pile that the page shows."""
        self._keep_up()
        question = self._question(name)
        with self._marks(question) as marks:
            piles = self._answers.piles(question, marks)
        unmarked = {pile.id for pile in piles if pile.is_open}
        share = self._shares.renew(page, marker, name, [pile.id for pile in piles], unmarked, at)
        taken = self._shares.of_others(page, name)
        return {
            "title": question.key[1],
            "worth": marks.rubric.worth,
            "keys": KEYS,
            "items": [
                {"item": asdict(item), "html": markup.markdown(item.comment), "uses": marks.uses(item.key)}
                for item in marks.rubric.chosen(KEYS)
            ],
            "fileChanges": list(map(asdict, marks.file_changes())),
            "piles": [self._plain(pile) | {"takenBy": taken.get(pile.id)} for pile in piles],
            "share": share,
            "names": self._names() if with_names else None,
        }

    def answer(self, name: str, alias: str, shown: str) -> dict[str, str]:
        question = self._question(name)
        work = self._folder(alias).work_on(question)
        if work is None or work.shown != shown:
            raise Refused(_CHANGED)
        return answer_page(self._assignment, question, work)

    def notebooks(self, name: str, alias: str) -> dict[str, str]:
        return {"html": notebooks_page(self._assignment, self._question(name), self._folder(alias))}

    def give(self, name: str, seen: Seen, decision: Decision) -> dict[str, str]:
        """To those of a pile whose answer and mark are still the ones that were seen."""
        question, work, reason = self._question(name), {}, _CHANGED
        # A regrade swaps the folder first and commits after. So either it shows here, or it will flag this mark.
        with self._marks(question, writing=True) as marks:
            if done := marks.given_in(decision.action):  # sent again, since the reply was lost
                return _left_out(len(seen.students) - len(done), "They have changed since they were shown.")
            for student in (who for who in to_mark(question, marks) if self._alias(who) in seen.students):
                outline, mark = self._answers.outline(question, student), marks.marks[student]
                if not outline or outline.shown != seen.shown:
                    continue
                if revision_of(marks, student, outline) == seen.revision:
                    work[student] = outline.written
                elif mark.manual is None or mark.flagged:
                    reason = "Its mark, its comment or its points have changed since it was shown."
                else:
                    who = mark.given.marker if mark.given else "Someone, in the formgrader,"
                    reason = f"{who} has given it {mark.manual:g} in the meantime."
            if not work:
                raise Refused(reason)
            marks.give(decision, work)
        return _left_out(len(seen.students) - len(work), reason)

    def take_back(self, name: str, action: str) -> None:
        question = self._question(name)
        with self._marks(question, writing=True) as marks:
            outlines = {student: self._answers.outline(question, student) for student in marks.given_in(action)}
            marks.take_back(action, {student: outline.written for student, outline in outlines.items() if outline})

    def change_rubric(self, name: str, changes: list[Change]) -> None:
        with self._marks(self._question(name), writing=True) as marks:
            marks.change_rubric(changes)

    def rubrics(self) -> str:
        """As they stand, in the form of the course's file."""
        rubrics = {}
        for question in (each.question for each in list(self.progress())):
            with self._marks(question) as marks:
                name = question.name if len(self._assignment.masters) > 1 else question.key[1]
                rubrics[name] = marks.rubric.chosen(KEYS)
        return rubrics_text(rubrics)

    def _read_course(self) -> None:
        self._in_file = read_rubrics(rubric_path(self._course, self.name))
        prepared = prepare(self._course, self.name)
        self._assignment = with_earlier_text(self._course, assemble(self._course, self.name, prepared))
        self._questions = {each.name: each for master in prepared for each in questions_of(self._course, master)}
        self._answers = Answers(self._course, self._assignment, list(self._questions.values()))

    def _keep_up(self) -> None:
        """With an instructor who edits the masters or the rubrics. One that is half edited stops nobody's marking."""
        if (stamps := self._course_stamps()) != self._stamps:
            self._stamps, self._faults = stamps, []
            try:
                self._read_course()
            except MercerError as error:
                self._faults = [f"{error} Marking goes on with what was read before."]

    def _course_stamps(self) -> object:
        return stamps_of([*self._course.masters(self.name), rubric_path(self._course, self.name)])

    def _question(self, name: str) -> Question:
        if name not in self._questions:
            raise Refused(f"{self.name} has no question {name}.")
        return self._questions[name]

    def _marks(self, question: Question, *, writing: bool = False) -> AbstractContextManager[QuestionMarks]:
        in_file: list[Item] = self._in_file.get(question.name) or self._in_file.get(question.key[1], [])
        return question_marks(self._database, self._course, self.name, question.key, in_file, writing=writing)

    def _alias(self, student: str) -> str:
        return digest(self.name, student)[:12]

    def _folder(self, alias: str) -> GradedFolder:
        for student in enrolled(self._course):
            if self._alias(student) == alias:
                return GradedFolder(self._course, self._assignment, student)
        raise Refused("That student is no longer in the gradebook.")

    def _names(self) -> dict[str, str]:
        groups = {who: each.name for who, each in Membership.load(self._course, self.name).items() if each.holder}
        return {self._alias(who): groups.get(who, person.label) for who, person in enrolled(self._course).items()}

    def _plain(self, pile: Pile) -> dict[str, Any]:
        mark, given = pile.mark, pile.mark.given
        return {
            "id": pile.id,
            "students": list(map(self._alias, pile.students)),
            "shown": pile.outline.shown,
            "revision": pile.revision,
            "open": pile.is_open,
            "outdated": pile.is_outdated,
            "score": mark.score,
            "byHand": mark.manual is not None,
            "extra": mark.extra,
            "marker": given and given.marker,
            "time": given and given.time,
            "items": list(given.items) if given else [],
            "typed": mark.manual if not given or given.adjustment or not given.items else None,
            "remark": mark.remark,
            "comment": mark.comment,
        }


def _left_out(count: int, reason: str) -> dict[str, str]:
    return {"problem": f"{count} of the identical answers did not get it. {reason}"} if count else {}
