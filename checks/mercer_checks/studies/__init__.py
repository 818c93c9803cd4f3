"""Checks of whole studies: by what they do with their rows, by how they behave, and by what their claims rest on."""

from mercer_checks.studies.behaviour import check_result, check_scrambled, check_study_rule, check_test_score
from mercer_checks.studies.claims import check_claim
from mercer_checks.studies.kernel_values import check_kernel_value
from mercer_checks.studies.probabilities import check_calibration, check_probabilities
from mercer_checks.studies.report import check_comparison, check_reported, check_tuning
from mercer_checks.studies.review import check_faults, check_flattery, check_repair
from mercer_checks.studies.splits import check_split
from mercer_checks.studies.tasks import Task

__all__ = [
    "Task",
    "check_calibration",
    "check_claim",
    "check_comparison",
    "check_faults",
    "check_flattery",
    "check_kernel_value",
    "check_probabilities",
    "check_repair",
    "check_reported",
    "check_result",
    "check_scrambled",
    "check_split",
    "check_study_rule",
    "check_test_score",
    "check_tuning",
]
