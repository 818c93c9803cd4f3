"""Put a scaler and the SVM in one Pipeline.

A kernel measures distances, so without scaling the column with the largest units decides everything. A scaler outside
the Pipeline is fitted once for all the folds of a search, and is easily forgotten when the model is used.

Scalers that are nested, inside a ColumnTransformer or written by hand count. Precomputed kernels are not judged.

Wrong:

```python
model = SVC().fit(X, y)
```

Right:

```python
model = make_pipeline(StandardScaler(), SVC()).fit(X, y)
```
"""

from collections.abc import Iterator

from mercer_checks.checklist.events import Search, Training, Transform
from mercer_checks.checklist.findings import Doubt, Evidence, Finding, Sound
from mercer_checks.checklist.models import Model
from mercer_checks.checklist.study import Study

LEVEL = "error"


def check(study: Study) -> Iterator[Evidence]:
    fitted = [
        (training, machine, before)
        for training, model in study.models
        for machine, before in model.predictors()
        if machine.kind in ("svm", "unknown")
    ]
    scaled = {training.id for training, _, before in fitted if any(map(_scales, before))}
    for training, machine, before in fitted:
        outside = [step for id in training.data.steps if isinstance(step := study.event(id), Transform)]
        scaler = next((step for step in outside if any(map(_scales, step.model.walk()))), None)
        if machine.kind == "unknown":
            yield Doubt("A model is fitted whose parts cannot be told.")
        elif machine.kernel == "precomputed":
            continue
        elif any(map(_scales, before)):
            yield Sound()
        elif isinstance(training, Search) and training.id in scaled:
            yield Doubt("A search tries the SVM both with and without a scaler.")
        elif any(step.kind == "unknown" for step in before):
            yield Doubt("It cannot be told whether a step of the Pipeline scales.")
        elif not scaler and any("rows" in step.traits for step in (*before, *(s.model for s in outside))):
            # That is right for text and counts, and wrong for measurements.
            yield Doubt("The rows are normalised, not the columns, which may be right for these features.")
        else:
            yield _finding(training, machine, scaler)


def _scales(step: Model) -> bool:
    return step.kind == "scaler" and step.params.get("with_std") is not False


def _finding(training: Training, machine: Model, scaler: Transform | None) -> Finding:
    if scaler:
        return Finding(
            training.place,
            f"The features of {machine.name} are scaled outside its Pipeline.",
            "Cross-validation cannot refit the scaler for each fold, and the SVM can be saved or used without it.",
            f"put all steps in one Pipeline, as in make_pipeline(StandardScaler(), {machine.name}(...)), and fit that.",
            "no scaler inside this model",
            ((scaler.place, "scaled here"),),
        )
    state = "unscaled features" if training.data.traced else "features that are unscaled, or scaled outside it"
    return Finding(
        training.place,
        f"{machine.name} is fitted on {state}.",
        "The column with the largest units dominates the kernel.",
        f"fit make_pipeline(StandardScaler(), {machine.name}(...)) on the raw features.",
        "no scaler inside this model",
    )
