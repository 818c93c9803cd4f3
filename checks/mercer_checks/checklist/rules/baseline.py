"""Compare a non-linear SVM with a simple model.

A score means little alone. If a linear, logistic or dummy model does as well on the same data, the kernel has bought
nothing. The simple model must be fitted and scored; `SVC(kernel="linear")` counts, as a candidate of a search too.
Beside a non-linear SVM that is scored, one that is fitted only to draw a picture needs no baseline.

Wrong:

```python
print(cross_val_score(make_pipeline(StandardScaler(), SVC()), X, y).mean())
```

Right:

```python
for model in (LogisticRegression(), SVC()):
    print(cross_val_score(make_pipeline(StandardScaler(), model), X, y).mean())
```
"""

from collections.abc import Iterator

from mercer_checks.checklist.events import Fit, Training
from mercer_checks.checklist.findings import Doubt, Evidence, Finding, Sound
from mercer_checks.checklist.models import Model
from mercer_checks.checklist.sklearn_facts import UNKNOWN
from mercer_checks.checklist.study import Study

LEVEL = "advice"


def check(study: Study) -> Iterator[Evidence]:
    scored = {use.event.fit for use in study.uses if use.scored}
    scored |= {fit.base for fit in study.trace.of(Fit) if fit.id in scored}
    measured = [(t, model) for t, model in study.models if t.id in scored or not isinstance(t, Fit)]
    simple = {training.data.rows for training, model in measured if _is_simple(model)}
    unclear = [training for training, model in study.models if _is_unclear(model.core)]
    curved = [(t, part) for t, model in study.models for part, _ in model.predictors() if _is_curved(part)]
    judged = {t.id for t, _ in measured} | {use.event.fit for use in study.with_role("test", "leaked")}
    curved = [(t, part) for t, part in curved if t.id in judged] or curved  # beside those, the rest only draw pictures
    lacking = [(t, part) for t, part in curved if not any(_same_data(t, rows) for rows in simple)]
    if curved and not lacking:
        yield Sound(conclusive=True)
    elif unclear or (lacking and simple and None in {*simple, *(training.data.rows for training, _ in lacking)}):
        yield Doubt("A model's kind, or its data, cannot be told.", (unclear[0] if unclear else lacking[0][0]).place)
    elif lacking and study.trace.complete:
        training, machine = lacking[0]
        example = "Ridge()" if "regressor" in machine.traits else "LogisticRegression()"
        yield Finding(
            training.place,
            f"No linear, logistic or dummy model is fitted and scored on the same data as this {machine.name}.",
            "Nothing shows that the kernel earns its cost.",
            f"score make_pipeline(StandardScaler(), {example}) on the same split.",
            "a non-linear SVM",
            observable=not any(_is_simple(model) for _, model in study.models),
        )


def _is_simple(model: Model) -> bool:
    parts = [part for part, _ in model.predictors()]
    return bool(parts) and all(part.kind == "linear" or "linear" in part.kernels for part in parts)


def _is_unclear(model: Model) -> bool:
    return model.kind == "unknown" or UNKNOWN in model.kernels


def _is_curved(model: Model) -> bool:
    return model.kind == "svm" and model.kernels != ("linear",) and not _is_unclear(model)


def _same_data(training: Training, rows: frozenset[int] | None) -> bool:
    return bool(rows and training.data.rows and not rows.isdisjoint(training.data.rows))
