"""From whatever a student handed in to notebooks that can be graded. Nothing here writes a file or runs student code."""

from mercer.intake.decode import read_notebook
from mercer.intake.folder import Submission, read_submission
from mercer.intake.restore import rebuild

__all__ = ["Submission", "read_notebook", "read_submission", "rebuild"]
