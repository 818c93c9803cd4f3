"""Search C and gamma on a logarithmic grid of at least two decades.

Both act by their order of magnitude. Evenly spaced values spend nearly every trial in the top decade, and a narrow
range can miss the good region altogether. Each parameter is judged, in search classes, validation curves, hand-written
loops, Optuna, Hyperopt and W&B sweeps.

Steps of 1, 3, 10, log-uniform distributions, and a fine grid after a wide one are fine.

Wrong:

```python
grid = {"svc__C": np.linspace(0.1, 100, 5)}
GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid).fit(X, y)
```

Right:

```python
grid = {"svc__C": np.logspace(-2, 3, 6)}
GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid).fit(X, y)
```
"""

import math
from collections.abc import Iterator
from statistics import correlation, median_low

from mercer_checks.checklist.findings import Doubt, Evidence, Finding, Sound
from mercer_checks.checklist.models import Axis
from mercer_checks.checklist.sklearn_facts import UNKNOWN
from mercer_checks.checklist.study import Study
from mercer_checks.checklist.tuning import Tuning, is_searched, numbers

LEVEL = "error"

_DECADES = 2 - 1e-6
_EVEN = "It acts by its order of magnitude, and small values are hardly tried."
_RANGES = {"C": "np.logspace(-2, 3, 6)", "gamma": "np.logspace(-4, 1, 6)"}


def check(study: Study) -> Iterator[Evidence]:
    for name in _RANGES:
        yield from judge(study, name)


def judge(study: Study, name: str) -> Iterator[Evidence]:
    after_wide = after_unknown = False
    for tuning in study.tunings:
        found = [_judge(tuning, name, axis) for axis in tuning.axes(name).values() if is_searched(axis)]
        for evidence in found:
            if after_wide:
                yield Sound()
            elif after_unknown and isinstance(evidence, Finding):
                yield Doubt(f"A fine grid for {name} follows one whose values cannot be told.", tuning.place)
            else:
                yield evidence
        after_wide |= Sound() in found
        after_unknown |= any(isinstance(evidence, Doubt) for evidence in found)


def _judge(tuning: Tuning, name: str, axis: Axis) -> Evidence:
    values = [value for value in numbers(axis.values) if 0 < value < math.inf]
    if axis.spacing == "linear":
        return _finding(tuning, name, "is drawn evenly from its range", _EVEN)
    if axis.spacing == "unknown" or UNKNOWN in axis.values or not values:
        return Doubt(f"The values tried for {name} cannot be told.", tuning.place)
    # A list may climb by decades and then by even steps, and one loop may run a coarse grid and then a fine one.
    starts = [order[:n] for order in (values, sorted(values)) for n in range(3, min(len(values), 20))]
    if any(_decades(part) >= _DECADES and not _is_linear(part) for part in (values, *starts)):
        return Sound()
    span = f"from {min(values):.3g} to {max(values):.3g}"
    if _decades(values) >= _DECADES:
        return _finding(tuning, name, f"goes in even steps {span}", _EVEN)
    fault = f"spans only {math.floor(_decades(values) * 10 + 1e-6) / 10:g} of the two decades that it needs, {span}"
    return _finding(tuning, name, fault, "The best value may be orders of magnitude away.")


def _decades(values: list[float]) -> float:
    return math.log10(max(values)) - math.log10(min(values))


def _is_linear(values: list[float]) -> bool:
    """Whether most values lie in the top decade, and they are more evenly spaced than their logarithms are."""
    values = sorted(set(values))
    if len(values) < 3:
        return False
    steps = [float(step) for step in range(len(values))]
    even = correlation(steps, [value / values[-1] for value in values])
    return median_low(values) > values[-1] / 10 and even > correlation(steps, [math.log(value) for value in values])


def _finding(tuning: Tuning, name: str, fault: str, consequence: str) -> Finding:
    repair = f"search {name} over {_RANGES[name]}, then refine around the best value."
    return Finding(
        tuning.place, f"The search for {name} {fault}.", consequence, repair, "searched here", root=(name, fault)
    )
