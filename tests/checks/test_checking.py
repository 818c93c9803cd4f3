import warnings

import numpy as np
import pytest

from mercer_checks import CheckFailed, Misconception, Verdict, studies
from mercer_checks.calls import call_each
from mercer_checks.checking import CannotTell, Unreadable, Wrong, check, check_that, claiming, from_the_test, verdict_of
from mercer_checks.verdict import passed

SLIP = Misconception("slip", "Slipped", "Look again.")


@check()
def check_raising(error, *, name="x"):
    with claiming("it holds"):
        raise error


@pytest.mark.parametrize(
    ("error", "verdict"),
    [
        (Wrong("It is 3.", SLIP), Verdict("failed", "it holds", "It is 3.", None, SLIP, "Look again.")),
        (Wrong("It is 3.", SLIP, "Count."), Verdict("failed", "it holds", "It is 3.", None, SLIP, "Count.")),
        (Unreadable("is empty."), Verdict("failed", "x has the form that is asked for", "x is empty.")),
        (CannotTell("No proof."), Verdict("undecided", "whether x is right", "No proof.")),
    ],
)
def test_what_a_check_raises_becomes_its_verdict(error, verdict):
    assert verdict_of(check_raising, error) == verdict


def test_the_nearest_claim_is_the_one_that_fails():
    @check()
    def check_nested():
        with claiming("outer"), claiming("inner"):
            raise Wrong("No.")

    assert verdict_of(check_nested).claim == "inner"


def test_a_wrong_answer_fails_without_a_claim_too():
    @check()
    def check_unclaimed(*, name="x"):
        raise Wrong("No.")

    with pytest.raises(CheckFailed) as raised:
        check_unclaimed(name="y")
    assert raised.value.verdict == Verdict("failed", "y is right", "No.")


def test_a_fault_of_the_check_or_the_test_is_no_verdict():
    @check()
    def check_faulty():
        with from_the_test("target"):
            raise Unreadable("is empty.")

    with pytest.raises(ValueError, match="the test's target is empty"):
        verdict_of(check_faulty)
    with pytest.raises(KeyError):
        verdict_of(check_raising, KeyError())


def test_a_check_that_runs_out_of_time_is_undecided():
    @check(seconds=0.05)
    def check_forever():
        while True:
            pass

    assert verdict_of(check_forever).status == "undecided"


@pytest.mark.parametrize("seconds", [10, None])
def test_a_check_warns_of_nothing(seconds):
    @check(seconds)
    def check_noisy():
        warnings.warn("noise", stacklevel=1)
        return passed(f"it is {np.float64(1) / 0}", "tested")

    with warnings.catch_warnings(action="error"), np.errstate(all="raise"):
        assert verdict_of(check_noisy)


def test_an_answer_cannot_call_a_check():
    [outcome] = call_each(lambda: verdict_of(check_that, "it holds", True, ""), [()])
    assert outcome.error == "RuntimeError: check_that belongs to the checks, so an answer cannot use it"


def test_a_studys_check_gives_its_verdict_in_silence(capsys):
    verdict = verdict_of(studies.check_faults, {"no-such-rule": 1})
    assert (verdict.status, verdict.claim) == ("failed", "the faults are listed as {rule: step}")
    assert capsys.readouterr() == ("", "")
