"""From whatever a student handed in to notebooks that can be graded. It writes no file and runs no student code."""

from mercer.intake.decode import read_notebook
from mercer.intake.folder import Submission, read_submission
from mercer.intake.restore import rebuild

__all__ = ["Submission", "read_notebook", "read_submission", "rebuild"]
