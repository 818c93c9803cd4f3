"""How notebooks are run. An instructor sets these as `c.Mercer.<name>` in nbgrader_config.py."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Any

from mercer.base.errors import MercerError

EXECUTIONS = ("auto", "forked", "kernel")


@dataclass(frozen=True)
class Settings:
    execution: str = "auto"  # forked on Linux, kernel elsewhere
    require_sandbox: bool = False
    cell_seconds: float = 30  # nbgrader's Execute.timeout, unless set here
    notebook_seconds: float = 600
    judge_seconds: float = 120  # the judge's own work on one cell
    memory_mb: int = 2048
    processes: int = 128  # threads count too
    disk_mb: int = 256
    cell_text_kb: int = 100
    output_mb: int = 20  # all outputs of a notebook, pictures included
    readable: tuple[str, ...] = ()  # further paths that student code may read, such as a shared data set
    environment: tuple[str, ...] = ()  # names of the grader's variables that student code may see


def read_settings(values: dict[str, Any], others: Collection[str] = ()) -> Settings:
    """Settings from configured or stored values. A misspelt name is an error: a limit must not be silently lost."""
    defaults = {field.name: field.default for field in fields(Settings)}
    values = {name: value for name, value in values.items() if name not in others}
    for name, value in values.items():
        if name not in defaults:
            raise MercerError(f"c.Mercer.{name} is not a setting. The settings are {', '.join([*defaults, *others])}.")
        if wanted := _unmet(value, defaults[name]):
            raise MercerError(f"c.Mercer.{name} must be {wanted}, not {value!r}.")
    frozen: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}
    return Settings(**frozen)


def _unmet(value: object, default: object) -> str | None:
    if isinstance(default, str):
        return None if value in EXECUTIONS else f"one of {', '.join(EXECUTIONS)}"
    if isinstance(default, bool):
        return None if isinstance(value, bool) else "True or False"
    if isinstance(default, tuple):
        fine = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
        return None if fine else "a list of strings"
    return None if isinstance(value, int | float) and value > 0 else "a positive number"
