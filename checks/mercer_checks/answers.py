"""What can be wrong with an answer of any kind: it is blank, it is still the stub, or it is not a function."""

from mercer_checks.calls import is_unwritten, kind_of
from mercer_checks.checking import Unreadable
from mercer_checks.verdict import Misconception

NO_ANSWER = Misconception("no-answer", "Left the answer blank")
NO_RETURN = Misconception(
    "no-return", "Wrote a function that returns nothing", "Printing is not returning: end each branch with `return`."
)
WRONG_SHAPE = Misconception("wrong-shape", "Gave an array of the wrong shape")
WRONG_SIGN = Misconception(
    "wrong-sign", "Gave the negative of the answer", "Yours is minus the right answer. Check each sign."
)


def refuse_blank(value: object) -> None:
    if value is None or value is ... or value is NotImplemented or (isinstance(value, str) and not value.strip(" .\n")):
        raise Unreadable("has not been filled in yet.", NO_ANSWER)


def require_function(answer: object) -> None:
    refuse_blank(answer)
    if not callable(answer):
        raise Unreadable(f"must be a function, but it is a {kind_of(answer)}.")


def refuse_stub(error: str | None) -> None:
    if is_unwritten(error):
        raise Unreadable("has not been written yet.", NO_ANSWER)
