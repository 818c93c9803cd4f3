"""Give a polynomial kernel its `coef0`.

scikit-learn's polynomial kernel is (gamma x·z + coef0)^degree, and `coef0` defaults to 0. That drops every term of
lower degree: at degree 2 the model cannot tell x from -x. Giving `coef0`, even as 0, or searching it is fine.

Wrong:

```python
model = make_pipeline(StandardScaler(), SVC(kernel="poly", degree=2)).fit(X, y)
```

Right:

```python
model = make_pipeline(StandardScaler(), SVC(kernel="poly", degree=2, coef0=1)).fit(X, y)
```
"""

from collections.abc import Iterator

from mercer_checks.checklist.findings import Doubt, Evidence, Finding, Sound
from mercer_checks.checklist.models import Param
from mercer_checks.checklist.sklearn_facts import UNKNOWN
from mercer_checks.checklist.study import Study
from mercer_checks.checklist.tuning import numbers

LEVEL = "advice"


def check(study: Study) -> Iterator[Evidence]:
    for training, model in study.models:
        if model.core.kind == "unknown":
            yield Doubt("A model is fitted whose parts cannot be told.", training.place)
        for part in model.walk():
            if "poly" in part.kernels:
                if "coef0" in part.params:
                    yield Sound()
                elif UNKNOWN in part.params:
                    yield Doubt("Not all the parameters of a polynomial kernel can be told.", training.place)
                else:
                    gamma, degree = _shown(part.given("gamma"), "γ"), _shown(part.given("degree", 3), "degree")
                    yield Finding(
                        training.place,
                        f"coef0 is left at 0, so the kernel is ({gamma} x·z)^{degree}, not (x·z + 1)^{degree}.",
                        "It has no terms of lower degree, so the model may miss a simple boundary.",
                        "give coef0=1, or search it.",
                        "a polynomial kernel without coef0",
                        root=("coef0", gamma, degree),
                    )
            elif part.kernel == UNKNOWN and "coef0" not in part.params:
                yield Doubt("A model's kernel cannot be told.", training.place)


def _shown(value: Param, symbol: str) -> str:
    return f"{value:g}" if numbers([value]) else symbol
