"""A course of one short notebook, taken through a term by its commands."""

import sqlite3
import zipfile
from contextlib import closing

from damage import as_bytes
from instructor import LATE_IS_ZERO, command, gradebook, rows
from support import answer, fill, load, make_course, notebook, plain_test, save, text

CELLS = (text("# One\n\nSet x to one."), answer("a", "x = 1"), plain_test("t", "assert x == 1", 10))
DUE = "2030-01-31 23:59"
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,hw (77),Quiz (78)
    Points Possible,,,,,10.00,5.00
"Ash, One",101,,one,S,,
"Birch, Two",102,,two,S,,3.00
"Cedar, Three",103,,three,S,,
"""


def worksheet(*participants):
    """Each is a dict of what differs from a participant who handed in on time."""
    lines = [
        "Identifier,Full name,Email address,Status,Group,Grade,Maximum grade,Grade can be changed,"
        "Last modified (submission),Last modified (grade),Feedback comments"
    ]
    for each in participants:
        row = {
            "status": "Submitted for grading",
            "group": "",
            "grade": "",
            "open": "Yes",
            "time": "-",
            "said": "",
        } | each
        row["email"] = row["name"].split()[0].lower() + "@example.edu"
        form = 'Participant {n},{name},{email},"{status}",{group},{grade},10.00,{open},"{time}",-,"{said}"'
        lines.append(form.format(**row))
    return "\n".join(lines)


ONE, TWO, THREE = ({"n": n, "name": name} for n, name in ((11, "One Ash"), (12, "Two Birch"), (13, "Three Cedar")))


def moodle_file(who):
    return f"{who['name']}_{who['n']}_assignsubmission_file/hw.ipynb"


class Teacher:
    def __init__(self, root, grade_class, cells=CELLS, config=LATE_IS_ZERO):
        self.root, self._grade_class = root, grade_class
        make_course(root, *cells, config=config)
        self.run("release")
        self.handout = load(root / "release/hw/hw.ipynb")

    def run(self, *args, expect=0):
        return command(self.root, *args, expect=expect)

    def configure(self, config):
        (self.root / "nbgrader_config.py").write_text(
            f"c = get_config()\nc.CourseDirectory.course_id = 'course'\n{config}"
        )

    def release(self, cells, name="hw", assignment="hw"):
        """With this as the assignment's only master."""
        for path in self.root.glob(f"source/{assignment}/*.ipynb"):
            path.unlink()
        save(self.root / "source" / assignment / f"{name}.ipynb", notebook(*cells))
        return self.run("release", assignment)

    def work(self, **answers):
        return fill(self.handout, **{"a": "x = 1"} | answers)

    def collect(self, files, *options, roster=None, day=1, assignment="hw", expect=0):
        """`files` is a list of names, which get right answers, or notebooks by name. `day` is that of the download."""
        with zipfile.ZipFile(self.root / "download.zip", "w") as archive:
            for name in files:
                content = files[name] if isinstance(files, dict) else self.work()
                archive.writestr(zipfile.ZipInfo(name, (2030 + day // 28, 3, day % 28 + 1, 0, 0, 0)), as_bytes(content))
        if roster:
            (self.root / "roster.csv").write_bytes(roster if isinstance(roster, bytes) else roster.encode())
            options += ("--roster", "roster.csv")
        return self.run("collect", assignment, "download.zip", *options, expect=expect)

    def grade(self, **options):
        return self._grade_class(self.root, **options)[0]

    def export(self, *options):
        """The rows. What was printed is left in `said`."""
        self.said = self.run("export", *options, "-o", "out.csv", expect=(0, 1))
        return rows(self.root / "out.csv")

    def totals(self, *options, grade=True):
        if grade:
            self.grade()
        return {row["student_id"]: row["score"] for row in self.export("hw", *options)}

    def mark(self, student, cell, score, extra=None, comment=None, name="hw"):
        with gradebook(self.root) as book:
            grade = book.find_grade(cell, name, "hw", student)
            grade.manual_score, grade.extra_credit, grade.needs_manual_grade = score, extra, False
            if comment:
                book.find_comment(cell, name, "hw", student).manual_comment = comment
            book.db.commit()

    def sql(self, query):
        with closing(sqlite3.connect(self.root / "gradebook.db")) as db, db:
            return db.execute(query).fetchall()
