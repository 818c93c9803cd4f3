"""Where each student stands: the gradebook's marks, and whether any is still pending."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from mercer.base.errors import MercerError
from mercer.base.files import may_be_folder
from mercer.base.results import Result
from mercer.course.config import Course
from mercer.course.lock import course_lock
from mercer.gradebook.comments import OldComments
from mercer.gradebook.deadlines import Calendar, Lateness, due_date, load_calendar
from mercer.gradebook.entries import Entry, Mark, assignments_with_entries, read_entries, read_worth
from mercer.gradebook.groups import Doubt, Membership, Unclaimed
from mercer.gradebook.marks import Key
from mercer.gradebook.notes import EVERYONE
from mercer.gradebook.notices import how_late
from mercer.gradebook.penalties import Timing, refresh_penalties
from mercer.gradebook.results import read_records, stored_results
from mercer.gradebook.students import Person, people_in
from mercer.gradebook.versions import held_versions, how_to_accept
from mercer.intake.receipt import read_receipt, stamp_of
from mercer.runs import fingerprint

_ON_EARLIER_WORK = "(This comment was written about an earlier submission. Your answer has changed since.)"


@dataclass(frozen=True)
class Standing:
    person: Person
    submitted: bool
    stale: bool = False  # the submission or the master has changed since it was graded, if it ever was
    result: Result | None = None  # None also where stock nbgrader did the grading
    marks: dict[Key, Mark] = field(default_factory=dict)
    comments: dict[Key, str] = field(default_factory=dict)
    penalty: float = 0.0
    timestamp: datetime | None = None
    late: bool = False
    draft: bool = False  # the LMS says that it was never submitted
    doubt: str = ""  # what holds the total back, other than a mark. It may be whether they are missing at all
    is_theirs: bool = True  # False where the doubt is whether this is the work to credit
    group: str = ""
    holder: str = ""  # whose folders have the work: this student's, or another member's
    old_comments: frozenset[Key] = frozenset()  # written on work that has since been replaced

    @property
    def student(self) -> str:
        return self.person.ids[0]

    @property
    def missing(self) -> bool:
        return not self.submitted and not self.doubt

    @property
    def raw(self) -> float:
        return sum(mark.score for mark in self.marks.values())

    @property
    def total(self) -> float:
        return max(0.0, self.raw - self.penalty)

    @property
    def error(self) -> str | None:
        """Why it is not graded, until a person has given every mark instead."""
        return self.result.error if self.result and any(mark.pending for mark in self.marks.values()) else None

    @property
    def undecided(self) -> list[Key]:
        tests = self.result.tests if self.result else ()
        keys = [(test.notebook, test.id) for test in tests if test.score is None]
        return [key for key in keys if key in self.marks and self.marks[key].pending]

    @property
    def unmarked(self) -> list[Key]:
        undecided = self.undecided
        return [] if self.error else [key for key, mark in self.marks.items() if mark.pending and key not in undecided]

    def comment(self, key: Key) -> str:
        """As the student should read it. Marking an answer again confirms its comment."""
        mark = self.marks.get(key)
        is_old = key in self.old_comments and not (mark and mark.by_hand and not mark.pending)
        return f"{self.comments[key]}\n\n{_ON_EARLIER_WORK}" if is_old else self.comments.get(key, "")

    @property
    def pending(self) -> list[str]:
        """Why the total is not final."""
        doubts = [self.doubt] if self.doubt else []
        if self.stale:
            return ["new or changed since `mercer grade`", *doubts]
        if self.error:
            return [f"not-graded: {self.error}", *doubts]
        waiting = [
            f"{'changed since you marked' if self.marks[k].by_hand else 'unmarked'} {k[1]}" for k in self.unmarked
        ]
        return [f"undecided {name}" for _, name in self.undecided] + waiting + doubts


@dataclass(frozen=True)
class ClassMarks:
    assignment: str
    worth: dict[Key, float]
    standings: list[Standing]  # of everyone in the gradebook or in submitted/, by id
    due: datetime | None = None

    @property
    def max_score(self) -> float:
        return sum(self.worth.values())


def settle_marks(course: Course, assignments: list[str]) -> list[ClassMarks]:
    """The marks of those assignments that anyone has handed in."""
    with course_lock(course):
        graded = assignments_with_entries(course)
        names = [name for name in assignments if name in graded or course.students(name)]
        if not names:
            what = assignments[0] if len(assignments) == 1 else "any assignment"
            raise MercerError(f"Nothing has been handed in for {what}. Run `mercer collect`, then `mercer grade`.")
        return [class_marks(course, name) for name in names]


def class_marks(course: Course, assignment: str) -> ClassMarks:
    """With the penalties brought up to date."""
    due, people = due_date(course, assignment), people_in(course, assignment)
    timing, calendar = refresh_penalties(course, assignment), load_calendar(course, assignment)
    own = _own_work(course, assignment, timing, calendar)
    members, doubts = Membership.load(course, assignment), Doubt.load(course, assignment)
    why_not_missing = _excuses(course, assignment, calendar, members, set(own))

    def standing(person: Person) -> Standing:
        student = person.ids[0]
        member = members.get(student)
        holder = member.holder if member and member.holder else student
        if holder != student:
            found = _as_member(course, assignment, person, own, members)
        elif student in own:
            found = replace(own[student], person=person, group=member.name if member and member.holder else "")
        else:
            found = Standing(person, submitted=False, doubt=why_not_missing(student))
        if holder in doubts and _still_holds(doubts[holder], course, assignment, holder):
            return replace(found, doubt=doubts[holder].why, is_theirs=False)
        return found

    return ClassMarks(assignment, read_worth(course, assignment), list(map(standing, people)), due)


def _excuses(
    course: Course, assignment: str, calendar: Calendar, members: dict[str, Membership], have_work: set[str]
) -> Callable[[str], str]:
    """Says why a student with no work to their name is not to be called missing, if there is a reason."""
    unclaimed = Unclaimed.load(course, assignment).get(EVERYONE, Unclaimed({}))
    senders = ", ".join(sorted(set(unclaimed.names.values()))[:5])
    unclear = {member.name for student, member in members.items() if member.holder == "" or student in have_work}
    now = datetime.now(UTC).replace(tzinfo=None)
    extended = {student for student, time in calendar.own.items() if time > max(now, calendar.due or now)}
    extended_groups = {members[student].name for student in extended & members.keys()}

    def excuse(student: str) -> str:
        group = members[student].name if student in members else None
        if group in unclear:
            return f"it is not clear which work is {group}'s (see `mercer collect`)"
        if student in extended or group in extended_groups:
            return "has an extension that has not run out"
        return f"may have a part in the work of {senders} (see `mercer collect`)" if unclaimed.names else ""

    return excuse


def _still_holds(doubt: Doubt, course: Course, assignment: str, student: str) -> bool:
    has_folder = may_be_folder(course.folder("submitted", assignment, student))
    return not has_folder or doubt.work == fingerprint.of_work(course, assignment, student)


def _own_work(course: Course, assignment: str, timing: Timing, calendar: Calendar) -> dict[str, Standing]:
    """Of each student who has a folder or marks, as if there were no groups."""
    worth, entries = read_worth(course, assignment), read_entries(course, assignment)
    results, stale = stored_results(course, assignment), set(stale_students(course, assignment))
    versions = held_versions(course, assignment, results)
    old = OldComments.load(course, assignment) if entries else {}

    def standing(student: str) -> Standing:
        entry, said, held = entries.get(student, Entry()), calendar.arrivals.get(student), student in timing.held
        lateness = timing.lateness.get(student) or Lateness(late=bool(said and said.late))
        doubts = [how_late(assignment)] * held
        doubts += [f"{versions[student]} {how_to_accept(assignment)}"] if student in versions else []
        return Standing(
            Person((student,)),
            submitted=True,
            stale=student in stale or student not in entries,
            result=results.get(student),
            # A cell with no row at all was never graded, which is not the same as 0.
            marks={key: entry.marks.get(key, Mark(0.0, worth[key] > 0, False, 0.0)) for key in worth},
            comments=entry.comments,
            penalty=entry.penalty,
            timestamp=None if held else lateness.time,
            late=lateness.late,
            draft=bool(said and said.draft),
            doubt="; ".join(doubts),
            holder=student,
            old_comments=frozenset(old[student].among(entry.comments) if student in old else ()),
        )

    return {student: standing(student) for student in {*course.students(assignment), *entries}}


def _as_member(
    course: Course, assignment: str, person: Person, own: dict[str, Standing], members: dict[str, Membership]
) -> Standing:
    """The standing of one whose group's work is under another member's id."""
    member = members[person.ids[0]]
    holder = members.get(member.holder or "")
    if member.holder not in own or not holder or (holder.name, holder.holder) != (member.name, member.holder):
        return Standing(person, False, doubt=f"the work of {member.name} is not there (collect it again)")
    found = replace(own[member.holder], person=person, group=member.name)
    mine, ours = (course.folder("submitted", assignment, student) for student in (person.ids[0], member.holder))
    if may_be_folder(mine) and read_receipt(mine).digest != read_receipt(ours).digest:
        doubt = f"has other work than {member.name}'s (move their own folder away)"
        return replace(found, doubt=doubt, is_theirs=False)
    return found


def graded_by_earlier_master(course: Course, marks: ClassMarks) -> set[str]:
    """Who is stale only because the master has changed: their work is still what was graded."""
    stale = [each for each in marks.standings if each.stale and each.result]
    records = read_records(course, marks.assignment) if stale else {}
    return {
        each.student
        for each in stale
        if records[each.holder].basis.work == fingerprint.of_work(course, marks.assignment, each.holder)
    }


def stale_students(course: Course, assignment: str) -> list[str]:
    """Who has work that is not graded yet, or has changed since, or was graded by tests that have."""
    records, tests = read_records(course, assignment), fingerprint.of_tests(course, assignment)
    agreeing = stored_results(course, assignment)

    def is_stale(student: str) -> bool:
        if student in records:
            basis = records[student].basis
            if (basis.work, basis.tests) == (fingerprint.of_work(course, assignment, student), tests):
                return False
            if student in agreeing:
                return True
        # nbgrader graded it alone, and goes by the time stamp.
        submitted, graded = (course.folder(step, assignment, student) for step in ("submitted", "autograded"))
        return not graded.is_dir() or stamp_of(submitted) != stamp_of(graded)

    return list(filter(is_stale, course.students(assignment)))
