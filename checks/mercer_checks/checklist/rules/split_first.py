"""Split the data before anything learns from it.

A scaler, imputer, PCA, selector, vectoriser, resampler or hand-written mean that is fitted on test rows carries what
it learned into the model, so the test score is no longer an independent estimate. Hand-written folds count as test
rows. So does a test part that is scaled by its own statistics. Choosing columns by their correlations, p-values or
importances is learning too, and so is dropping outliers by quartiles or z-scores, scaling the target, or counting words
to choose a vocabulary.

Stateless transforms, label encoders, and a refit after the last evaluation are fine. A step that sees test rows
but whose output never reaches a model, such as a PCA for a plot, gets `unknown`; t-SNE and UMAP are taken for pictures.
Where the result is scored on other rows, those that are only predicted, as for a competition, are no test rows.

Wrong:

```python
Z = StandardScaler().fit_transform(X)
Z_train, Z_test, y_train, y_test = train_test_split(Z, y)
print(SVC().fit(Z_train, y_train).score(Z_test, y_test))
```

Right:

```python
X_train, X_test, y_train, y_test = train_test_split(X, y)
model = make_pipeline(StandardScaler(), SVC()).fit(X_train, y_train)
print(model.score(X_test, y_test))
```
"""

from collections.abc import Iterator
from dataclasses import replace

from mercer_checks.checklist.events import VOCABULARY, CrossValidation, Data, Place, Rows, Saved, Transform
from mercer_checks.checklist.findings import Doubt, Evidence, Finding, Sound
from mercer_checks.checklist.models import Model
from mercer_checks.checklist.sklearn_facts import PICTURING
from mercer_checks.checklist.study import Study, Use

LEVEL = "error"


def check(study: Study) -> Iterator[Evidence]:
    uses = list(study.with_role("test", "leaked"))
    scored = {use.rows for use in uses if use.scored}
    has_result = bool(scored or any(study.trace.of(CrossValidation)))
    for use in uses:
        assert use.training
        if has_result and use.rows not in scored and not study.split_of(use.rows):
            continue  # new rows that are only predicted, as for a competition, give no score to flatter
        inputs = (use.training.data, use.event.data)
        yield from _steps(study, inputs, use.rows, use.event.place)
        if _learns(use.training.model):
            yield _inner_steps(use)
    yield from _unused_steps(study, uses)
    for saved in () if uses else study.trace.of(Saved):  # a script that prepares the data for another
        split = study.split_of(saved.data.rows) if saved.data.rows else None
        if split and split.test:
            yield from _steps(study, (saved.data,), split.test, saved.place)
    for training, kept in study.reserved:
        yield from _steps(study, (replace(training.data, indirect=True),), kept.rows, kept.place)
        if _learns(training.model):
            yield Sound()
    for run in study.nested:
        if run.data.rows:
            yield from _steps(study, (run.data,), run.data.rows, run.place)
        if _learns(run.model):
            yield Sound()
    for use in study.unclear:
        yield Doubt("It cannot be told which rows this model was fitted or scored on.", use.event.place)


def _steps(study: Study, inputs: tuple[Data, ...], test: Rows, tested: Place) -> Iterator[Evidence]:
    for id in dict.fromkeys(id for data in inputs for id in (*data.steps, *data.of_target)):
        step = study.event(id)
        if not isinstance(step, Transform) or step.rows is None:
            place = step.place if step else tested
            yield Doubt(
                "It cannot be told which rows a step was fitted on.", place, "check that no test rows are among them."
            )
        elif step.rows.isdisjoint(test):
            yield Sound()
        elif step.model.kind == "unknown":
            yield Doubt(f"It cannot be told whether {step.model.name} learns from its rows.", step.place)
        else:
            yield _finding(study, step, test, tested, indirect=any(data.indirect for data in inputs))
    if not all(data.traced for data in inputs):
        yield Doubt("The features pass through code that could not be followed.", tested)


def _learns(model: Model) -> bool:
    if any("categories" in part.traits for part in model.walk()):
        return True  # it learns the categories: harmless before a split, and in order after one
    of_target = (part.params.get("transformer") for part in model.walk())
    return model.has("scaler", "learner", "resampler") or any(isinstance(m, Model) and _learns(m) for m in of_target)


def _inner_steps(use: Use) -> Evidence:
    if use.role == "test":
        return Sound()
    place = (use.training or use.event).place
    return Doubt("A whole Pipeline is fitted on test rows.", place, "mend test-held-out first.", "test-held-out")


def _unused_steps(study: Study, uses: list[Use]) -> Iterator[Evidence]:
    """A step may reach a model by a way that cannot be followed, such as a person who reads its output."""
    used = {id for training in study.trainings for id in training.data.steps}
    used |= {id for use in uses for id in use.event.data.steps}
    used |= {id for use in uses if use.training for id in use.training.data.of_target}
    for step in study.trace.of(Transform):
        if step.id in used or (step.by_hand and step.model.name != VOCABULARY) or step.model.name in PICTURING:
            continue
        for use in study.after(step.id, uses)[:1]:
            # Features that are filled in by hand may hold the rows of a count under other numbers.
            trained = use.training.data.rows if use.training and step.by_hand else step.rows
            if step.rows and step.rows.isdisjoint(use.rows) and not step.rows.isdisjoint(trained or ()):
                yield Sound()
            else:
                saw = "saw" if step.rows and step.rows & use.rows else "may have seen"
                reason = f"{_name(step)} {saw} test rows, and it cannot be told whether the model depends on it."
                yield Doubt(reason, step.place, "fit it on the training rows, unless it serves only to show the data.")


def _name(step: Transform) -> str:
    return f"The hand-written {step.model.name}" if step.by_hand else step.model.name


def _finding(study: Study, step: Transform, test: Rows, tested: Place, *, indirect: bool) -> Finding:
    name, split = _name(step), study.split_of(test)
    if step.rows and split and split.test and step.rows <= split.test:
        cause, label = f"{name} learns from the test rows themselves.", "fitted on the test rows"
        repair = "learn from the training rows only, and apply the result unchanged to the test rows. A Pipeline does."
    else:
        cause, label = f"{name} learns from rows that serve as test data.", "fitted on test rows too"
        repair = "split first, then fit every step that learns on the training rows, best inside the model's Pipeline."
        if step.model.kind == "resampler":
            repair = "split first, then resample the training rows only."
    score = "A later score on those rows" if study.reserved else "Your test score"
    return Finding(
        step.place,
        cause,
        f"{score} is no longer an independent estimate.",
        repair,
        label,
        ((split.place, "the test rows are held out here") if split else (tested, "tested here"),),
        observable=not (step.by_hand or indirect),
        # A mean and a deviation, or a median for each column, are one piece of preparation.
        root=("by hand", label, split.place if split else tested) if step.by_hand else step.place,
    )
