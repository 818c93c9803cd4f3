"""The best C and gamma must lie inside the range that was searched.

A winner that is the least or greatest of all the values tried says only that the score was still rising there. The
values of successive searches count together, so the edge of a fine grid inside a wide one is fine. So is a tie with an
interior value.

Who wins is known only by running the code: without `--run` this rule says `unknown`, unless only two values are ever
tried, since both are edges. Where the scores are counted in plain Python, the winner is the candidate that the code
goes on to test. On an edge it may be tied, so gets `unknown`.

Wrong:

```python
grid = {"svc__gamma": [1, 10, 100, 1000]}
GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid).fit(X, y)  # the best gamma is 1
```

Right:

```python
grid = {"svc__gamma": [1e-5, 1e-3, 0.1, 10, 1000]}
GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid).fit(X, y)
```
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from mercer_checks.checklist.findings import Doubt, Evidence, Finding, Sound
from mercer_checks.checklist.models import Model
from mercer_checks.checklist.rules import log_grid
from mercer_checks.checklist.study import Study
from mercer_checks.checklist.tuning import Machine, Tuning, is_searched, machines, numbers, values_of

LEVEL = "error"

_NOT_FOLLOWED = "The run shows neither the scores of this search nor one candidate that is tested afterwards."
_MAY_TIE = "The winner is on the edge of this search, and the run does not show whether an inner value scored the same."


def check(study: Study) -> Iterator[Evidence]:
    inner = {run.search for run in study.nested}
    tunings = [_with_winner(study, each) for each in study.tunings]
    why = _NOT_FOLLOWED if study.trace.observed else "Which value wins is known only when the code runs."
    for name in ("C", "gamma"):
        tried: dict[Machine, set[float]] = defaultdict(set)
        final: dict[Machine, Tuning] = {}
        unseen: Tuning | None = None
        for tuning in tunings:
            if not tuning.results:
                for machine, axis in tuning.axes(name).items():
                    tried[machine].update(numbers(axis.values))
                    if is_searched(axis) and (tuning.id not in inner or not final):
                        unseen = tuning
                continue
            here: dict[Machine, set[float]] = defaultdict(set)
            for model, _ in tuning.results:
                for machine, value in values_of(model, name):
                    here[machine].add(value)
                    tried[machine].add(value)
            for machine, _ in values_of(tuning.results[0][0], name):
                if len(here[machine]) > 1:
                    final[machine], unseen = tuning, None
        if unseen and not study.trace.observed and (pair := _only_pair(study, unseen, name)):
            yield _with_root(study, name, _no_inside(unseen, name, *pair))
        elif unseen:
            yield Doubt(why, unseen.place)
        else:
            for machine, tuning in final.items():
                found = _judge(tuning, name, machine, tried[machine])
                yield _with_root(study, name, found) if len(tried[machine]) == 2 else found


def _only_pair(study: Study, last: Tuning, name: str) -> list[float] | None:
    """The two values that are all there is to choose from, whichever candidate of the last search wins."""
    axes = [axis for tuning in study.tunings for axis in tuning.axes(name).values()]
    values = {repr(value): value for axis in axes for value in axis.values}.values()
    is_told = all(axis.spacing == "listed" and not axis.refines for axis in axes) and study.trace.complete
    has_winner = (last.choice or not last.trials) and all(map(is_searched, last.axes(name).values()))
    all_use_it = all(any(machines(model, name)) and model.core.kind == "svm" for model in last.models)
    is_pair = len(set(numbers(values))) == len(values) == 2
    return sorted(numbers(values)) if is_told and has_winner and all_use_it and is_pair else None


def _no_inside(tuning: Tuning, name: str, low: float, high: float) -> Finding:
    return Finding(
        tuning.place,
        f"Only {low:.3g} and {high:.3g} are tried for {name}, so the best is the least or the greatest.",
        "A better value may lie beyond the grid.",
        f"try values of {name} below, between and above these.",
        "searched here",
    )


def _with_root(study: Study, name: str, found: Evidence) -> Evidence:
    """A grid of two values that is also too narrow is one fault."""
    if not isinstance(found, Finding):
        return found
    narrow = (each for each in log_grid.judge(study, name) if isinstance(each, Finding))
    return replace(found, root=next((each.root for each in narrow if each.place == found.place), None))


def _with_winner(study: Study, tuning: Tuning) -> Tuning:
    """A search that ran, but whose scores were not seen, is ranked by which candidate is tested after it."""

    def settings(model: Model) -> tuple[tuple[Machine, float], ...]:
        return (*values_of(model, "C"), *values_of(model, "gamma"))

    if tuning.results or not (study.trace.observed and tuning.trials):
        return tuning
    trials = {trial.event.id for each in study.tunings for trial in each.trials}
    tests = [use for use in study.with_role("test") if use.scored and use.event.id not in trials]
    tested = {settings(use.training.model) for use in study.after(tuning.id, tests) if use.training}
    kept = [model for model in tuning.models if settings(model) in tested]
    if len(kept) != 1:
        return tuning
    return replace(tuning, results=tuple((model, math.nan) for model in (*kept, *tuning.models)))


def _judge(tuning: Tuning, name: str, machine: Machine, tried: set[float]) -> Evidence:
    top = tuning.results[0][1]
    tied = [
        model for n, (model, score) in enumerate(tuning.results) if not n or math.isclose(score, top, abs_tol=1e-12)
    ]
    best = [value for model in tied for owner, value in values_of(model, name) if owner == machine]
    low, high = min(tried), max(tried)
    if any(not math.isclose(value, low) and not math.isclose(value, high) for value in best):
        return Sound()
    if math.isnan(top) and len(tried) > 2:
        return Doubt(_MAY_TIE, tuning.place)
    end, way = ("least", "below") if math.isclose(best[0], low) else ("greatest", "above")
    return Finding(
        tuning.place,
        f"The best {name}, {best[0]:.3g}, is the {end} of all the values tried ({low:.3g} to {high:.3g}).",
        "A better value may lie beyond the grid.",
        f"extend the grid for {name} by two decades {way} {best[0]:.3g}, and search again.",
        "searched here",
    )
