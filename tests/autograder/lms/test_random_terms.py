"""Random terms, played against a small model of what each total should be."""

import math
import os
import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import pytest

from support import answer, plain_test, text, written

START = datetime(2130, 2, 1)  # so that every extension is still running
TEAMS = {"ann": "", "bob": "", "cat": "Red", "dan": "Red"}
SENDERS = {"ann": 101, "bob": 102, "cat": 103}  # cat hands in for dan too
POLICY = "c.Mercer.late_percent_per_day = 10\nc.Mercer.late_cap_percent = 50"
SEEDS = range(int(os.environ.get("MERCER_TERMS", 4)))


@dataclass
class Work:
    right: bool
    words: str
    file_id: int
    time: datetime | None  # None: Canvas flagged it, and gave no time
    flagged_for: datetime


@dataclass
class Mark:
    score: float
    extra: float
    words: str
    out_of: float
    held: bool = False


@dataclass
class Model:
    due: datetime = START
    own: dict = field(default_factory=dict)
    test_points: int = 10
    essay_points: int = 5
    essay: str = "why"
    has_essay: bool = True
    notebook: str = "hw"
    work: dict = field(default_factory=dict)
    marks: dict = field(default_factory=dict)
    graded: bool = False

    def cells(self):
        essay = [text("Why is that?"), written(self.essay, "Because.", self.essay_points)] * self.has_essay
        code = [text("# Set x"), answer("a", "x = 1"), plain_test("t", "assert x == 1", self.test_points)]
        return [*code, *essay, text("That is all.")]

    def total(self, student):
        """None while it must be blank."""
        members = [s for s in TEAMS if s == student or (TEAMS[s] and TEAMS[s] == TEAMS[student])]
        if not (work := self.work.get(members[0])):
            return None if any(self.own.get(s, self.due) > self.due for s in members) else 0
        raw, mark = self.test_points * work.right, self.marks.get(members[0])
        if self.has_essay:
            if not mark or mark.held:
                return None
            raw += mark.score + mark.extra
        due = max([self.due, *(self.own[s] for s in members if s in self.own)])
        maximum = self.test_points + self.essay_points * self.has_essay
        times = [work.time] if work.time else [work.flagged_for + timedelta(seconds=1), datetime.max]
        days = [max(0, math.ceil((time - due) / timedelta(days=1))) for time in times]
        totals = {round(max(0, raw - maximum * min(each, 5) / 10), 2) for each in days}
        return totals.pop() if len(totals) == 1 else None


class Term:
    def __init__(self, make_class, seed):
        self.rng, self.model, self.downloads = random.Random(seed), Model(), []
        self.teacher = make_class(self.model.cells(), POLICY)
        self.teacher.run("due", "hw", START)

    def hand_in(self):
        rng, model, files, times = self.rng, self.model, {}, {}
        for student in rng.sample(sorted(SENDERS), rng.randint(1, 3)):
            time = rng.choice([None, *(START + timedelta(hours=h) for h in (-5, 5, 30, 200))])
            file_id = 1000 + 10 * len(self.downloads) + len(files)
            work = model.work[student] = Work(
                rng.random() < 0.7, rng.choice(["Since.", "As."]), file_id, time, model.due
            )
            name = f"{student}{'_LATE' * (not time)}_{SENDERS[student]}_{file_id}_hw.ipynb"
            files[name], times[student] = self.teacher.work(a=f"x = {int(work.right)}", why=work.words), time
        lines = [f"{s},{s},{SENDERS.get(s, 104)},{team},{times.get(s) or ''}" for s, team in TEAMS.items()]
        self.downloads.append((files, "\n".join(["id,name,lms_user_id,group,timestamp", *lines]), len(self.downloads)))
        self._collect(*self.downloads[-1])

    def collect_an_old_download(self):
        self._collect(*self.rng.choice(self.downloads))

    def _collect(self, files, roster, day):
        self.teacher.collect(files, roster=roster, day=day)
        self.model.graded = False

    def extend(self):
        student, time = self.rng.choice(sorted(TEAMS)), self.model.due + timedelta(days=self.rng.choice([1, 3, 30]))
        self.model.own[student] = time
        self.teacher.run("due", "hw", time, "--student", student)

    def move_the_date(self):
        self.model.due = START + timedelta(days=self.rng.randint(-6, 2))
        self.teacher.run("due", "hw", self.model.due)

    def reweight(self):
        self.model.test_points, self.model.essay_points = self.rng.choice([10, 6]), self.rng.choice([5, 5, 8])
        self._release()

    def rename(self):
        self.model.notebook = self.rng.choice(["hw", "week1"])
        if self.model.has_essay:
            self.model.essay = self.rng.choice(["why", "reason", "q2"])
        self._release()

    def remove_or_put_back(self):
        self.model.has_essay = not self.model.has_essay or self.rng.random() < 0.3
        self._release()

    def _release(self):
        model = self.model
        self.teacher.release(model.cells(), model.notebook)
        model.graded = False
        for mark in model.marks.values() if model.has_essay else ():
            mark.held, mark.out_of = mark.held or mark.out_of != model.essay_points, model.essay_points

    def mark(self):
        model = self.model
        self.regrade()
        for student in [s for s in model.work if model.has_essay and self.rng.random() < 0.8]:
            mark = Mark(
                self.rng.randint(0, 5), self.rng.choice([0, 0.5]), model.work[student].words, model.essay_points
            )
            model.marks[student] = mark
            self.teacher.mark(student, model.essay, mark.score, mark.extra, name=model.notebook)

    def regrade(self):
        self.teacher.grade(force=self.rng.random() < 0.1)
        self.model.graded = True
        for student, mark in self.model.marks.items() if self.model.has_essay else ():
            mark.held |= mark.words != self.model.work[student].words

    def check(self, history):
        """A total is never wrong, and once all is graded it is blank only where the model says so."""
        for student, found in self.teacher.totals("--missing-zero", grade=False).items():
            if found or self.model.graded:
                assert (float(found) if found else None) == self.model.total(student), (
                    student,
                    history,
                    self.teacher.said,
                )


@pytest.mark.e2e
@pytest.mark.parametrize("seed", SEEDS)
def test_no_total_is_wrong(make_class, seed):
    term = Term(make_class, seed)
    steps = [
        "hand_in",
        "collect_an_old_download",
        "extend",
        "move_the_date",
        "reweight",
        "rename",
        "remove_or_put_back",
    ]
    history = []
    for step in ["hand_in", *term.rng.choices([*steps, "mark", "mark", "regrade"], k=16), "regrade", "mark"]:
        history.append(step)
        getattr(term, step)()
        term.check(history)
