"""`verify` finds each kind of fault in a course."""

import pytest

from mercer.authoring.release import release
from mercer.base.errors import MercerError
from mercer.course.config import load_course
from mercer.verify.mutants import mutants
from mercer.verify.run import verify_assignment
from support import answer, judged_test, locked, make_course, plain_test, text

SOLUTION = "def double(value):\n    return value + value  # twice over"
SOUND = [
    answer("a", SOLUTION),
    judged_test("a-1", "assert double(3) == 6"),
    answer("b", "y = 2"),
    judged_test("b-1", "assert y == 2"),
]


def sample(code, verdict, **more):
    fields = {"exercise": "a", "code": code, "verdict": verdict} | more
    return "[[answer]]\n" + "".join(f"{key} = '''{value}'''\n" for key, value in fields.items())


@pytest.fixture
def problems(engine, tmp_path):
    def verify(cells, samples="", mutate=False, after_release=lambda: None):
        course = load_course(make_course(tmp_path, *cells))
        (tmp_path / "source/hw.answers.toml").write_text(f"version = 1\n{samples}", "utf-8")
        release(course, "hw")
        after_release()
        findings = verify_assignment(engine, course, "hw", jobs=1, mutate=mutate, progress=lambda *_: None)
        return "\n".join(problem for finding in findings for problem in finding.problems)

    return verify


def test_a_sound_course_has_no_problem(problems):
    samples = sample("double = lambda v: 2 * v", "passed") + sample("double = abs", "failed", says="double(3)")
    assert problems(SOUND, samples, mutate=True) == ""


VERDICT = "from mercer_checks.verdict import passed\nassert y\npassed('y is right', 'tested')"


@pytest.mark.parametrize(
    ("extra", "samples", "says"),
    [
        (judged_test("b-2", "assert y == 3"), "", "b-2 is failed"),
        (plain_test("b-2", "pass"), "", "b-2 gives the blank 1"),
        (judged_test("b-2", VERDICT), "", "b-2 ends in a displayed verdict"),
        (judged_test("b-2", "import warnings\nwarnings.warn('old')\nassert y"), "", "b-2 writes to stderr"),
        (plain_test("a-2", "double(1)", hidden="assert double(2) == 5"), "", "at line 3: assert double(2) == 5"),
        (plain_test("a-2", "assert y\nassert 'y = 2' in ''.join(In)"), "", "cannot make `In` for itself"),
        (plain_test("a-2", "assert y\nimport os\nassert os.system('true') == 0"), "", "only in place"),
        (locked("plot", "print(y)", tags=["mercer-picture"]), "", "makes plot raise NameError"),
        (text(f"Like this:\n```\n{SOLUTION}\n```"), "", "holds the solution of a"),
        (None, sample("double = abs", "passed"), "is failed, not passed"),
        (None, sample("double = abs", "failed", diagnosis="no-sign"), "diagnosed as nothing, not no-sign"),
        (None, sample("double = abs", "failed", says="absolute"), "is not told 'absolute'"),
        (judged_test("b-2", "assert double(y) == 4"), sample("double = abs", "failed", says="failed"), "costs b-2"),
    ],
)
def test_a_fault_is_named(problems, extra, samples, says):
    assert says in problems([*SOUND, *([extra] if extra else [])], samples)


@pytest.mark.parametrize(
    "source",
    [
        "row = [1]\ntwice = double(row)\nassert twice == row + row",
        "found = []\nassert double(found) == []\nfound.append(double(1))\nassert found == [2]",
        "row = [1]\nassert len(row) == 1\nassert double(row) == [1, 1]",
    ],
)
def test_an_assertion_that_sees_the_students_result_is_sound(problems, source):
    assert problems([*SOUND, judged_test("a-2", source)]) == ""


def test_an_answer_may_take_the_name_of_a_setup_value(problems):
    assert problems([locked("symbols", "y = 0"), *SOUND], sample("y = 3", "failed", exercise="b", says="y == 2")) == ""


def test_a_test_that_the_solution_breaks_is_not_called_protected(problems):
    found = problems([*SOUND, plain_test("b-2", "assert y[0] == 2")])
    assert "b-2: The master's solution does not pass it" in found


def test_a_fault_is_said_once_and_no_unrelated_import_is_blamed(problems):
    found = problems([locked("tools", "import not_installed"), *SOUND, plain_test("b-2", "assert y == 3")])
    assert (found.count("b-2"), found.count("not_installed")) == (1, 1)


@pytest.mark.parametrize(
    ("slip", "says"),
    [
        (plain_test("b-2", "### BEGIN HIDDEN TEST\nassert y == 2\n### END HIDDEN TEST"), "b-2 .* is no marker"),
        (plain_test("b-2", "assert y == 2", tags=["mercer_judged"]), "b-2 .* has the tag “mercer_judged”"),
    ],
)
def test_a_slip_of_the_pen_stops_the_release(tmp_path, slip, says):
    with pytest.raises(MercerError, match=says):
        release(load_course(make_course(tmp_path, *SOUND, slip)), "hw")
    assert not (tmp_path / "release/hw").exists()


def test_a_release_that_is_stale_or_leaks_is_named(problems, tmp_path):
    def spoil():
        make_course(tmp_path, text("A new title"), *SOUND)
        (tmp_path / "release/hw/notes.py").write_text("### BEGIN SOLUTION")

    found = problems(SOUND, after_release=spoil)
    assert "hw.ipynb is out of date" in found and "notes.py goes to students" in found


@pytest.mark.parametrize(
    ("samples", "says"),
    [
        ("[[answer", "cannot be read"),
        (sample("", "wrong"), "must be passed, failed or undecided"),
        (sample("", "failed"), "needs a `diagnosis`"),
        (sample("", "passed", verdikt="x"), "verdikt"),
        (sample("", "passed", exercise="nope"), "'nope', which is not an answer cell"),
    ],
)
def test_bad_sample_answers_get_a_clear_error(problems, samples, says):
    with pytest.raises(MercerError, match=says):
        problems(SOUND, samples)


def test_a_surviving_mutant_is_reported_until_it_is_recorded(problems):
    cells = [answer("a", "x = -2"), judged_test("a-1", "assert x * x == 4")]
    survivor = '[[survivor]]\nexercise = "a"\nchange = "-2 → 2"\nreason = '
    assert survivor in problems(cells, mutate=True)
    assert problems(cells, survivor + '"The other root."', mutate=True) == ""
    assert "no longer applies" in problems(cells, survivor.replace("-2", "-7") + '"Old."', mutate=True)


def test_each_kind_of_change_is_made_and_given_lines_are_left():
    source = 'def f(x, k=3):\n    """Doc + 1."""\n    x = abs(x)\n    return [x + 1, x < 0 and k]\nt = "x^2 - 1"'
    changes = {mutant.change for mutant in mutants(source, stub="def f(x, k=3):")}
    assert changes >= {
        "drop the step x = abs(x)", "x + 1 → x - 1", "x + 1 → x", "1 → 2 in x + 1", "x < 0 → x <= 0", "x < 0 → x > 0",
        "x < 0 and k → k", "drop the item x + 1", "'x^2 - 1' → 'x^2 + 1'", "'x^2 - 1' → 'x^3 - 1'",
    }  # fmt: skip
    assert not any("3 → 4" in change or "Doc" in change for change in changes)
