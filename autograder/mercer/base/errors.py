"""Errors that are the user's to mend. They are shown as a message, never as a traceback."""


class MercerError(Exception):
    """Wrong use, or a course that cannot be worked on. The command exits with status 2."""


class NotGradable(Exception):
    """One submission cannot be graded. It is recorded as not-graded with this cause, and the others go on."""


class GraderFault(NotGradable):
    """The cause is the machine or the grader, not the submission, so the next run tries again."""

    def __str__(self) -> str:
        return f"The grader failed, through no fault of the submission: {self.args[0]}"
