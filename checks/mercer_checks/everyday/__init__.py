"""Checks for the commonest exercises of a data course. Each displays its verdict, then returns None or raises."""

from mercer_checks.checking import Mistake, check_that, verdict_of
from mercer_checks.everyday.by_hand import check_by_hand
from mercer_checks.everyday.choices import check_choice
from mercer_checks.everyday.figures import check_plot
from mercer_checks.everyday.functions import check_against
from mercer_checks.everyday.marks import Marks
from mercer_checks.everyday.models import check_model
from mercer_checks.everyday.printing import check_printed
from mercer_checks.everyday.seals import Sealed, seal
from mercer_checks.everyday.uses import check_uses
from mercer_checks.everyday.values import check_value

__all__ = [
    "Marks",
    "Mistake",
    "Sealed",
    "check_against",
    "check_by_hand",
    "check_choice",
    "check_model",
    "check_plot",
    "check_printed",
    "check_that",
    "check_uses",
    "check_value",
    "seal",
    "verdict_of",
]
