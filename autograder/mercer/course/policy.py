"""How marks become totals: `c.Mercer` settings for lateness and the term. No result depends on them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from mercer.base.errors import MercerError


@dataclass(frozen=True)
class Policy:
    timezone: str = ""  # of times that name none
    late_percent_per_day: float = 0  # of the assignment's maximum, for each day begun
    late_grace_minutes: float = 0
    late_cap_percent: float = 100
    weights: Mapping[str, float] = field(default_factory=dict)  # by assignment
    drop_lowest: int = 0

    def late_share(self, seconds: float) -> float:
        """The share of the maximum that work loses when it is so late."""
        if seconds <= 60 * self.late_grace_minutes:
            return 0.0
        return min(self.late_percent_per_day * math.ceil(seconds / 86400), self.late_cap_percent) / 100


POLICY_NAMES = tuple(each.name for each in fields(Policy))


def read_policy(values: Mapping[str, Any]) -> Policy:
    given = {name: values[name] for name in POLICY_NAMES if name in values}
    for name, value in given.items():
        if wanted := _unmet(name, value):
            raise MercerError(f"c.Mercer.{name} must be {wanted}, not {value!r}.")
    for name in ("late_grace_minutes", "late_cap_percent"):
        if name in given and "late_percent_per_day" not in given:
            raise MercerError(f"c.Mercer.{name} has no effect without c.Mercer.late_percent_per_day.")
    return Policy(**given)


def _unmet(name: str, value: Any) -> str | None:
    if name == "timezone":
        return None if isinstance(value, str) else "a name such as 'Europe/Berlin'"
    if name == "weights":
        fine = isinstance(value, dict) and all(isinstance(k, str) and _is_amount(v) for k, v in value.items())
        return None if fine else "a number for each assignment, as in {'01_feature_maps': 2, '02_psd': 1}"
    if name == "drop_lowest":
        return None if isinstance(value, int) and _is_amount(value) else "a whole number, 0 or more"
    if "percent" in name:
        return None if _is_amount(value) and value <= 100 else "a percentage, from 0 to 100"
    return None if _is_amount(value) else "a number, 0 or more"


def _is_amount(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < math.inf
