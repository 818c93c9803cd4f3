"""A small course with every kind of cell that a person marks, and markers who work on it without a browser."""

import contextlib
import functools
import uuid

import pytest

from mercer.base.results import Result
from mercer.course.config import load_course
from mercer.gradebook.question_marks import Change, Decision
from mercer.gradebook.rubrics import Item
from mercer.gradebook.tables import connect
from mercer.grading.answers import answers_of
from mercer.grading.submission import Graded
from mercer.marking.session import Seen, Session
from mercer.runs.batch import grade_course
from support import fill, submit, text, written
from teacher import Teacher

CELLS = (text("# Margins\n\nWhy is $w$ short?"), written("why", "It widens the margin."))
RUBRIC = 'version = 1\n[[why]]\nkey = "2"\npoints = -0.5\ncomment = "Say why."\n'


class Marker:
    """Does what the page does."""

    def __init__(self, session, name, question):
        self.session, self.name, self.question = session, name, question

    def state(self, at=""):
        return self.session.state(self.name, self.name, self.question, at, with_names=True)

    def piles(self):
        """By the students in them."""
        state = self.state()
        return {" ".join(state["names"][alias] for alias in pile["students"]): pile for pile in state["piles"]}

    def page(self, who):
        pile = self.piles()[who]
        return self.session.answer(self.question, pile["students"][0], pile["shown"])

    def give(self, pile, items="", typed=None, remark="", action=None):
        pile = self.piles()[pile] if isinstance(pile, str) else pile
        self.action = action or uuid.uuid4().hex
        seen = Seen(pile["students"], pile["shown"], pile["revision"])
        return self.session.give(self.question, seen, Decision(self.action, self.name, list(items), typed, remark))

    def undo(self, action=None):
        self.session.take_back(self.question, action or self.action)

    def items(self):
        return {each["item"]["key"]: Item(**each["item"]) for each in self.state()["items"]}

    def set_item(self, key, *points_and_comment):
        after = Item(key, *points_and_comment) if points_and_comment else None
        self.session.change_rubric(self.question, [Change(key, self.items().get(key), after)])


class Staff(Teacher):
    def hand_in(self, **answers):
        """Each student's answer to `why`, or their whole notebook."""
        for student, work in answers.items():
            submit(self.root, student, self.answering(why=work) if isinstance(work, str) else work)
        self.grade()

    def answering(self, **answers):
        return fill(self.handout, **answers)

    def marker(self, name="Ann", question="hw/why", beside=None):
        """At a server that has just started, or at another marker's."""
        course = load_course(self.root)
        session = beside.session if beside else Session(course, "hw", self.stack.enter_context(connect(course)))
        return Marker(session, name, question)

    def marks(self, question="why"):
        """As `export --by-question` has them."""
        rows = (row for row in self.export("hw", "--by-question") if row["question"] == question)
        return {row["student_id"]: (row["score"], row["comment"], row["marked_by"]) for row in rows}


@pytest.fixture
def staff_of(tmp_path, grade_class):
    with contextlib.ExitStack() as stack:

        def staff_of(*cells, grader=grade_class, **options):
            staff = Staff(tmp_path, grader, cells or CELLS, **options)
            (tmp_path / "source/hw.rubric.toml").write_text(RUBRIC)
            staff.stack = stack
            return staff

        yield staff_of


def grade_prose(root):
    """`mercer grade` for notebooks with no code: all is real but the process that would run it."""

    def grader(assignment, submission, student):
        notebooks, files = submission.notebooks, submission.files
        answers = (each for master in assignment.masters for each in answers_of(master, notebooks[master.name], files))
        nothing = {"findings": dict.fromkeys(notebooks, ()), "pictures": {name: {} for name in notebooks}}
        return Graded(Result(student, assignment.name, 0), notebooks, files, tuple(answers), **nothing)

    return grade_course(load_course(root), ["hw"], jobs=1, backend=lambda _: contextlib.nullcontext(grader)), None


@pytest.fixture
def prose_staff_of(staff_of):
    return functools.partial(staff_of, grader=grade_prose)


@pytest.fixture
def staff(prose_staff_of):
    staff = prose_staff_of()
    staff.hand_in(a="A wide margin.", b="A wide margin.\n", c="No idea.")
    return staff
