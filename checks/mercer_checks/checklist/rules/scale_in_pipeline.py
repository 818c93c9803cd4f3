"""Put a scaler and the SVM in one Pipeline.

A kernel measures distances, so without scaling the column with the largest units decides everything. A scaler outside
the Pipeline is fitted once for all the folds of a search, and is easily forgotten when the model is used.

Only SVC, SVR, NuSVC and NuSVR are judged. LinearSVC, LinearSVR and every other model are not: code that has only those
gets `n/a`, wherever its scaler stands.

Scalers that are nested, inside a ColumnTransformer or written by hand count. Columns that are all one-hot need none.
TF-IDF is the scaler of text, and belongs in the Pipeline too. Precomputed kernels are not judged.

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
from mercer_checks.checklist.models import PASSTHROUGH, Model
from mercer_checks.checklist.study import Study

LEVEL = "error"


def check(study: Study) -> Iterator[Evidence]:
    fitted = [
        (training, model, machine, before)
        for training, model in study.models
        for machine, before in model.predictors()
        if machine.kind in ("svm", "unknown")
    ]
    scaled = {training.id for training, _, _, before in fitted if any(map(_scales, before))}
    for training, model, machine, before in fitted:
        outside = [step for id in training.data.steps if isinstance(step := study.event(id), Transform)]
        scaler = next((step for step in outside if any(map(_scales, step.model.walk()))), None)
        if machine.kind == "unknown":
            yield Doubt("A model is fitted whose parts cannot be told.", training.place)
        elif machine.kernel == "precomputed":
            continue
        elif any(map(_scales, before)) or _weighs_words(before) or _is_one_hot(model, training.data.one_hot):
            yield Sound()
        elif isinstance(training, Search) and training.id in scaled:
            yield Doubt("A search tries the SVM both with and without a scaler.", training.place, "always scale.")
        elif any(step.kind == "unknown" for step in before):
            yield Doubt("It cannot be told whether a step of the Pipeline scales.", training.place)
        elif not scaler and (weigher := next((step for step in outside if "rows" in step.model.traits), None)):
            yield _finding(training, machine, weigher, weigher.model.name, piped=model.has("pipeline"))
        elif not scaler and any("rows" in step.traits for step in before):
            # That is right for text and counts, and wrong for measurements.
            remedy = "add a scaler if they are measurements. Text and counts need none."
            yield Doubt("The rows are normalised, not the columns, which may suit them.", training.place, remedy)
        else:
            counts = any("Vectorizer" in step.name for step in (*before, *(each.model for each in outside)))
            advised = "MaxAbsScaler" if counts else "StandardScaler"  # which refuses a sparse matrix
            yield _finding(training, machine, scaler, advised, piped=model.has("pipeline"))


def _scales(step: Model) -> bool:
    return step.kind == "scaler" and step.params.get("with_std") is not False


def _weighs_words(steps: tuple[Model, ...]) -> bool:
    """Whether all the columns come from TF-IDF, with no others joined to them."""
    unions = [step for step in steps if step.kind == "union"]
    branches = [tuple(part.walk()) for union in unions for _, part in union.parts] or [steps]
    weighed = all(any(step.kind == "learner" and "rows" in step.traits for step in branch) for branch in branches)
    return weighed and all(union.params.get("remainder", "drop") == "drop" for union in unions)


def _is_one_hot(model: Model, given: bool) -> bool:
    """Whether all the columns that reach the model's predictors are one-hot. `given` says so of its input."""
    if model.kind == "pipeline" and model.parts:
        steps = [step for _, step in model.parts[:-1] if step != PASSTHROUGH and step.kind != "resampler"]
        return _is_one_hot(model.parts[-1][1], steps[-1].gives_one_hot if steps else given)
    return all(_is_one_hot(part, given) for _, part in model.parts) if model.kind == "wrapper" else given


def _finding(training: Training, machine: Model, scaler: Transform | None, advised: str, *, piped: bool) -> Finding:
    name = machine.name
    repair = f"fit make_pipeline({advised}(), {name}(...)) on the raw features."
    if piped:
        repair = f"put the scaler into the Pipeline, before {name}, and fit that on the raw features."
    elif isinstance(training, Search):
        repair = (
            f"search make_pipeline({advised}(), {name}(...)) on the raw features, and put {name.lower()}__ before"
            f" each of {name}'s keys in the grid and in best_params_, as in {name.lower()}__C."
        )
    if scaler:
        where = "outside its Pipeline" if piped else "outside the model: no Pipeline holds the two together"
        return Finding(
            training.place,
            f"The features of {name} are scaled {where}.",
            "Cross-validation cannot refit the scaler for each fold, and the SVM can be saved or used without it.",
            repair,
            "no scaler inside this model",
            ((scaler.place, "scaled here"),),
            root=("outside", scaler.place),
        )
    # A file may have been scaled before it was saved, so only the code is spoken of.
    traced = training.data.traced
    state = "unscaled: they pass through no scaler in this code" if traced else "unscaled, or scaled outside it"
    return Finding(
        training.place,
        f"{name} is fitted on features that are {state}.",
        "If the columns differ in their ranges, the widest dominate the kernel.",
        repair,
        "no scaler inside this model",
        root=("unscaled", training.data.rows) if training.data.rows else None,
    )
