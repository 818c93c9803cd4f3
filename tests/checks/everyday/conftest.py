import pytest

from mercer_checks.everyday import verdict_of


@pytest.fixture
def expect():
    """`wanted` is "passed", "undecided", or text that the failure must hold: [its-diagnosis], or part of its text."""

    def expect(wanted, check, *args, **options):
        verdict = verdict_of(check, *args, **options)
        got = f"[{verdict.misconception.id if verdict.misconception else ''}] {verdict}"
        if wanted in ("passed", "undecided"):
            assert verdict.status == wanted, got
        else:
            assert verdict.status == "failed" and wanted in got, got
        return verdict

    return expect
