"""From whatever a student handed in to notebooks that can be graded. It writes no file and runs no student code."""

from mercer.intake.cells.restore import rebuild
from mercer.intake.decode import read_notebook
from mercer.intake.folder import Submission, read_submission

__all__ = ["Submission", "read_notebook", "read_submission", "rebuild"]
