"""Who `mercer similar` names, and above all who it does not."""

import json
import random
import re

import pytest

from instructor import command, released_course
from mercer.authoring.create import create_course
from mercer.authoring.synthetic import hand_in, synthetic_notebooks, with_a_copy
from mercer.course.config import load_course
from mercer.course.load import load_assignment
from mercer.gradebook.groups import Membership
from mercer.intake import read_submission
from mercer.similarity.search import find_similar
from mercer.similarity.tokens import Reader
from support import answer, cell, fill, load, make_course, notebook, plain_test, save, submit, text, written

MEDIAN = """def median(values):
    ordered = sorted(values)
    middle = len(ordered) // 2
    return ordered[middle] if len(ordered) % 2 else (ordered[middle - 1] + ordered[middle]) / 2"""
WINDING = """def median(values):
    pool, dropped = [item for item in values if item is not None], 0
    while len(pool) > 2:
        low, high = pool[0], pool[-1]
        for item in pool:
            if item < low:
                low = item
            elif item > high:
                high = item
        pool.remove(low)
        pool.pop(pool.index(high))
        dropped += 2 * len(pool)
    assert dropped >= 0 and pool != [], dict(left=pool, gone=dropped)
    try:
        return round(float(sum(pool)) / max(len(pool), 1), 9)
    except (TypeError, OverflowError):
        return {"a": pool[::-1], "b": abs(-dropped) ** 0.5}.get("a")[0]"""
DISGUISED = """def median(data: list):
    '''Finds the middle.'''
    rest, n = [e for e in data if e is not None], 0
    while 2 < len(rest):  # strip both ends
        a, b = (rest[0], rest[-1])
        for e in rest:
            if a > e: a = e
            elif e > b: b = e
        rest.remove( a ); rest.pop(rest.index(b))
        n = n + len(rest) * 2.0
    assert n >= 0 and [] != rest, dict(gone=n, left=rest)
    try:
        return round(
            float(sum(rest)) / max(len(rest), 1), 9
        )
    except (TypeError, OverflowError):
        return {'a': rest[::-1], 'b': abs(-n) ** .5}.get('a')[0]"""
MODEL = (
    "One wild value can drag the mean as far as it likes, because every value enters the sum, while the median only "
    "asks which side of the middle each value lies on."
)
ESSAY = (
    "When my uncle sold his farm the average income of our village tripled overnight although nobody else had a penny "
    "more, so I would rather trust whoever stands in the middle of the queue at the post office on a Monday morning."
)
HIDDEN = "assert median([8, 1, 5, 7391]) == 6.5\nassert median([-3, -3, 12, 40, 41, 1000]) == 26"
CELLS = (
    text("Write `median`, and say why it is robust."),
    cell('student_id = ""', grade_id="student_id", solution=True),
    answer("median", MEDIAN),
    plain_test("median-value", "assert median([1, 2, 3]) == 2", hidden=HIDDEN),
    answer("spread", "spread = 7"),
    plain_test("spread-value", "assert spread == 7"),
    answer("count", "count = 9"),
    plain_test("count-value", "assert count == 9"),
    written("why", f"=== BEGIN SOLUTION ===\n{MODEL}\n=== END SOLUTION ==="),
)
HONEST = (
    MEDIAN,
    "def median(v):\n    s = sorted(v)\n    return (s[len(s) // 2] + s[(len(s) - 1) // 2]) / 2",
    "import statistics\ndef median(xs):\n    return statistics.median(xs)",
)


class Class:
    def __init__(self, root, size):
        self.root, self.released = root, released_course(root, *CELLS)
        for number in range(size):
            self.hand_in(f"s{number}")

    def hand_in(self, student, *own, **answers):
        """Honest work, but for these answers and cells."""
        rng = random.Random(student)
        why = "The median is robust because " + " ".join(rng.choices(re.findall(r"\w+", MODEL), k=20))
        usual = {"median": rng.choice(HONEST), "spread": "spread = 7", "count": "count = 9", "why": why}
        work = fill(self.released, **usual | {"student_id": f"student_id = {student!r}"} | answers)
        submit(self.root, student, work | {"cells": [*work["cells"], *own]})

    def named(self):
        found = find_similar(load_course(self.root), "hw")
        groups = {group.students: {each.kind for each in group.evidence} for group in found.groups}
        return groups | {each.student: {e.kind for e in each.evidence} for each in found.like_the_master}


@pytest.fixture
def twelve(tmp_path):
    return Class(tmp_path, 12)


@pytest.mark.parametrize("size", [1, 2, 3, 5, 40])
def test_natural_answers_are_no_evidence_in_a_class_of_any_size(tmp_path, size):
    assert Class(tmp_path, size).named() == {}


@pytest.mark.parametrize("shared", [*HONEST, "def median(v):\n    return sorted(v)[len(v) // 2]"])
def test_nor_is_the_same_short_answer_from_the_only_two_who_tried(tmp_path, shared):
    group = Class(tmp_path, 0)
    for student in ("a", "b"):
        group.hand_in(student, median=shared, why="Because it ignores outliers, unlike the mean.")
    for student in ("c", "d", "e", "f"):
        submit(tmp_path, student, group.released)
    assert group.named() == {}


def test_nor_is_what_intake_writes_in_place_of_a_lost_answer(tmp_path):
    group = Class(tmp_path, 0)
    for student in ("a", "b"):
        submit(tmp_path, student, group.released | {"cells": [text(f"I am {student}."), *group.released["cells"][:-1]]})
    [work] = load_course(tmp_path).folder("submitted", "hw", "a").iterdir()
    rebuilt = read_submission(work, load_assignment(load_course(tmp_path), "hw")).notebooks["hw"]
    assert "was not found" in rebuilt["cells"][-1]["source"]
    assert group.named() == {}


def test_a_disguise_changes_no_run():
    reader = Reader(frozenset())
    assert (
        reader.runs(WINDING, True, "code") == reader.runs(DISGUISED, True, "code") != reader.runs(MEDIAN, True, "code")
    )


def test_a_disguised_copy_is_shown_side_by_side_and_nothing_is_stored(twelve):
    twelve.hand_in("s1", median=WINDING)
    twelve.hand_in("s7", median=DISGUISED)
    before = (twelve.root / "gradebook.db").read_bytes()
    said = command(twelve.root, "similar", "hw", "--json", "out.json", expect=1)
    assert "s1, s7" in said and re.search(r"def median\(values\): +│ def median\(data", said)
    found = json.loads((twelve.root / "out.json").read_text())
    [group] = found.pop("groups")
    assert found == {"version": 1, "like_the_master": []} and group["students"] == ["s1", "s7"]
    [evidence] = group["evidence"]
    assert (evidence["kind"], evidence["cell"]) == ("code", "median")
    assert [each["text"] for each in evidence["excerpts"]] == [WINDING, DISGUISED]
    assert (twelve.root / "gradebook.db").read_bytes() == before


@pytest.mark.parametrize(
    "copy",
    [DISGUISED.replace("n = n + len", "n = n + * len"), f"%%time\n{DISGUISED}", f"import os\n{DISGUISED}\nx = 1"],
)
def test_a_slip_or_a_move_to_another_cell_hides_nothing(twelve, copy):
    twelve.hand_in("s1", median=WINDING)
    twelve.hand_in("s7", cell(copy))
    assert twelve.named() == {("s1", "s7"): {"code"}}


def test_a_ring_is_one_group_and_the_strongest_comes_first(twelve):
    for student in ("s1", "s2"):
        twelve.hand_in(student, why=ESSAY if student == "s1" else ESSAY.replace("uncle", "aunt").upper())
    for student in ("s5", "s6", "s7"):
        twelve.hand_in(student, cell(WINDING) | {"id": "9f3c27ab"}, cell("") | {"id": "b7e41d06"})
    assert list(twelve.named().items()) == [(("s5", "s6", "s7"), {"cell-ids", "code"}), (("s1", "s2"), {"text"})]


@pytest.mark.parametrize(("size", "holders"), [(12, 6), (40, 10)])
def test_what_much_of_the_class_has_is_no_evidence(tmp_path, size, holders):
    group = Class(tmp_path, size)
    for number in range(holders):
        group.hand_in(f"s{number}", cell(ESSAY, "markdown") | {"id": "9f3c27ab"}, median=WINDING)
    assert group.named() == {}


@pytest.mark.e2e
@pytest.mark.parametrize("where", ["a file", "the text", "a sample", "another master", "an earlier release"])
def test_what_the_course_provides_is_no_evidence(twelve, where):
    root, master = twelve.root, load(twelve.root / "source/hw/hw.ipynb")
    provided = f"# {ESSAY}\n{WINDING}"
    if where == "a file":
        (root / "source/hw/helpers.py").write_text(provided)
    elif where == "a sample":
        sample = f"version = 1\n[[answer]]\nexercise = 'median'\nverdict = 'passed'\ncode = {json.dumps(provided)}"
        (root / "source/hw.answers.toml").write_text(sample)
    else:
        more = text(f"{ESSAY}\n\n```python\n{WINDING}\n```") | {"id": "9f3c27ab"}
        save(
            root / f"source/{'hw0' if where == 'another master' else 'hw'}/hw.ipynb",
            master | {"cells": [*master["cells"], more]},
        )
    if where == "an earlier release":
        command(root, "release")
        save(root / "source/hw/hw.ipynb", master)
        command(root, "release")
    for student in ("s1", "s2"):
        twelve.hand_in(student, *([more] if where == "an earlier release" else []), median=provided)
    assert twelve.named() == {}


@pytest.mark.parametrize(
    ("cell_id", "is_named"),
    [
        *((each, True) for each in ("9f3c27ab", "0b9a1c52-7d3e-4f60-a1b2-93c4d5e6f708", "xK3_pQz9Lm-A")),
        *((each, False) for each in ("12", "cell-12", "00000012", "scratch-cell", "aaaaaaaa", "Cell-Number1")),
    ],
)
def test_only_a_random_id_on_an_added_cell_is_evidence(tmp_path, cell_id, is_named):
    group = Class(tmp_path, 2)
    for student in ("a", "b"):
        group.hand_in(student, cell(f"print({student!r})") | {"id": cell_id})
    assert group.named() == ({("a", "b"): {"cell-ids"}} if is_named else {})


def test_a_classmates_version_is_evidence_and_an_unknown_id_is_not(twelve):
    stated = {"s1": " S2 ", "s3": "S3", "s4": "your id", "s5": "your id", "s6": "", "s7": ""}
    for student, said in stated.items():
        twelve.hand_in(student, student_id=f"student_id = {said!r}")
    assert twelve.named() == {("s1", "s2"): {"version"}}


def test_members_of_one_group_may_share_anything_with_each_other(twelve):
    team = dict.fromkeys(("s1", "s2", "s3", "s4", "s5"), Membership("Team", ""))
    Membership.save(load_course(twelve.root), "hw", team | {"s9": Membership("Other", "s9")})
    for student in team:
        twelve.hand_in(
            student, median=WINDING if student < "s5" else DISGUISED, why=ESSAY, student_id="student_id = 's1'"
        )
    assert twelve.named() == {}
    twelve.hand_in("s9", why=ESSAY)
    assert [students[-1] for students in twelve.named()] == ["s9"]


@pytest.mark.e2e
def test_grading_shows_that_shared_code_is_the_same_odd_mistake(twelve, grade_class):
    odd = {
        "spread": "spread = abs(3 - 11) % 5 + round(17 / 4) * len('six') - max(2, 6)",
        "count": "count = sum(range(4, 19, 3)) // min(13, 6) - int(2.5) ** 3 + ord('a')",
        "median": "def median(v):\n    return (min(v) * 3 - v[-1] / 7) // (len(set(v)) + 11) - v.count(4) + 99",
    }
    for student in ("s1", "s2"):
        twelve.hand_in(student, **odd)
    grade_class(twelve.root)
    assert twelve.named() == {("s1", "s2"): {"mistake"}}
    for student in ("s1", "s2"):
        twelve.hand_in(student, cell(WINDING), **{name: f"{code}  # new" for name, code in odd.items()})
    assert twelve.named() == {("s1", "s2"): {"code"}}


def test_work_that_holds_the_masters_secrets_is_named(twelve):
    submit(twelve.root, "s1", load(twelve.root / "source/hw/hw.ipynb"))
    twelve.hand_in("s2", why=MODEL.replace("wild", "extreme"))
    twelve.hand_in("s3", **{"median-value": HIDDEN.replace(" ", "  ")})
    twelve.hand_in("s4", cell(HIDDEN.split("\n")[0]), why="I never saw any BEGIN SOLUTION line. " + MODEL[:60])
    assert list(twelve.named().items()) == [
        ("s1", {"markers", "hidden-tests", "model-answer"}),
        ("s2", {"model-answer"}),
        ("s3", {"hidden-tests"}),
    ]


def test_the_published_solution_of_another_assignment_is_no_secret(twelve):
    old = answer("mean", "def mean(values):\n    return sum(values) / len(values)")
    master = save(twelve.root / "source/hw0/hw0.ipynb", notebook(old, plain_test("mean-value", "assert mean([1])")))
    twelve.hand_in("s1", cell(old["source"]))
    save(twelve.root / "submitted/s2/hw/hw0.ipynb", load(master))
    assert twelve.named() == {}


@pytest.mark.parametrize(("holders", "named"), [(1, ["s0"]), (10, [])])
def test_a_long_solution_is_evidence_unless_the_class_has_it(tmp_path, holders, named):
    blank = released_course(tmp_path, answer("median", WINDING), plain_test("median-value", "assert median([1])"))
    for number in range(20):
        submit(tmp_path, f"s{number}", fill(blank, median=DISGUISED if number < holders else MEDIAN))
    found = find_similar(load_course(tmp_path), "hw")
    assert ([each.student for each in found.like_the_master], found.groups) == (named, ())


def test_it_needs_no_gradebook_and_passes_over_what_cannot_be_read(tmp_path):
    root = make_course(tmp_path, *CELLS)
    assert "Nothing has been handed in" in command(root, "similar", "hw", expect=2)
    blank = released_course(tmp_path / "elsewhere", *CELLS)
    for number, source in enumerate(("(" * 500, "x = " + "1 + " * 5000 + "1", "x = 0x" + "f" * 9000, "\x0c'''\n\\")):
        submit(root, f"s{number}", fill(blank, median=source))
    submit(root, "broken", blank).write_text("{")
    said = command(root, "similar", "hw")
    assert "broken was not compared" in said and "No evidence of copying in 4 submissions" in said
    assert not (root / "gradebook.db").exists()


def test_the_class_report_shows_the_evidence_as_text_and_no_student_page_does(twelve):
    for student in ("s1", "s2"):
        twelve.hand_in(student, why=f"{ESSAY} <script>alert(1)</script>")
    command(twelve.root, "report")
    section = (twelve.root / "reports/hw/index.html").read_text("utf-8").partition('id="similar"')[2]
    assert section.count("<mark>When my uncle") == 2 and "&lt;script&gt;" in section and "<script" not in section
    assert "Evidence of copying" in (twelve.root / "reports/index.html").read_text("utf-8")
    assert "copying" not in (twelve.root / "feedback/s1/hw/hw.html").read_text("utf-8")


@pytest.mark.e2e
@pytest.mark.parametrize(("name", "size"), [("01_feature_maps", 30), ("06_model_selection", 6)])
def test_in_a_synthetic_class_only_the_planted_copy_is_found(tmp_path, name, size):
    course = create_course(tmp_path / "course", [name])
    work = synthetic_notebooks(course, name, size, "s")
    work[:2] = with_a_copy(*work[:2])
    for number, notebooks in enumerate(work, 1):
        hand_in(course, name, f"s{number}", notebooks)
    found = find_similar(course, name)
    assert ([group.students for group in found.groups], found.like_the_master) == ([("s1", "s2")], ())
