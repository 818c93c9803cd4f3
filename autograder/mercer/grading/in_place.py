"""How a test ended beside the student's code. That is their process's word, so its form is checked."""

import contextlib
import json
import math
from dataclasses import replace
from typing import Any

from mercer.base.results import verdict_from_json
from mercer.base.sanitise import clean_text
from mercer.judge.client import Ruling
from mercer.process import outputs
from mercer.process.interface import CellRun
from mercer_checks.verdict import Status, Verdict


def ruling_of(run: CellRun) -> Ruling:
    return replace(_ending(run), left_traces=run.seen.get("left_traces") is True)


def _ending(run: CellRun) -> Ruling:
    verdicts, stderr = _verdicts(run.seen.get("verdicts")), outputs.on_stderr(run.outputs)
    # A magic such as %%capture shows an error without raising it.
    shown = next((outputs.describe(output) for output in run.outputs if output["output_type"] == "error"), None)
    if error := run.error or shown:
        status: Status = "undecided" if error.startswith("CheckUndecided") else "failed"
        if error.startswith(("CheckFailed", "CheckUndecided")) and verdicts and not verdicts[-1]:
            return Ruling(status, verdicts=verdicts)
        given = run.seen.get("lines")
        lines = tuple(line for line in given if type(line) is int) if isinstance(given, list) else ()
        return Ruling(status, None, error, lines, None, run.stopped, run.timed_out, verdicts)
    if run.seen.get("reached") is not True:
        return Ruling("failed", error="The test did not run to its end.", stopped=True)
    credit = run.seen.get("credit")
    is_sound = credit is None or (type(credit) is float and not math.isnan(credit))
    return Ruling("passed", credit if is_sound else 0.0, verdicts=verdicts, stderr=stderr)


def _verdicts(data: Any) -> tuple[Verdict, ...]:
    with contextlib.suppress(TypeError, KeyError, ValueError):
        found = tuple(map(verdict_from_json, json.loads(clean_text(json.dumps(data, ensure_ascii=False)))))
        if all(map(_is_well_formed, found)):
            return found
    return ()


def _is_well_formed(verdict: Verdict) -> bool:
    named = vars(verdict.misconception).values() if verdict.misconception is not None else ()
    texts = (verdict.claim, verdict.detail, verdict.hint, verdict.evidence or "", *verdict.latex, *named)
    return verdict.status in ("passed", "failed", "undecided") and all(type(text) is str for text in texts)
