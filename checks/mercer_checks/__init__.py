"""Checks that decide whether an answer is true. They know nothing of nbgrader, processes or marks."""

from mercer_checks.verdict import CheckFailed, CheckUndecided, Misconception, Verdict

__all__ = ["CheckFailed", "CheckUndecided", "Misconception", "Verdict"]
