"""Keep the test rows out of training, calibration and the choice of hyper-parameters.

A test score estimates performance on new data only if nothing was decided with those rows. They must not train a model
or calibrator, even as resampled copies, must not enter a search, and their score must not pick a winner, a split, a
decision threshold or the round at which training stops.

Nested cross-validation, a validation split, scoring several model families once, a final refit on everything, and rows
that are naturally equal are fine.

Wrong:

```python
X_train, X_test, y_train, y_test = train_test_split(X, y)
scores = {}
for C in [0.1, 1, 10, 100]:
    model = make_pipeline(StandardScaler(), SVC(C=C)).fit(X_train, y_train)
    scores[C] = model.score(X_test, y_test)
print(max(scores.values()))
```

Right:

```python
X_train, X_test, y_train, y_test = train_test_split(X, y)
model = make_pipeline(StandardScaler(), SVC())
search = GridSearchCV(model, {"svc__C": [0.1, 1, 10, 100]}).fit(X_train, y_train)
print(search.score(X_test, y_test))
```
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from mercer_checks.checklist import words
from mercer_checks.checklist.events import (
    THRESHOLD,
    Choice,
    CrossValidation,
    Fit,
    Place,
    Rows,
    Score,
    Search,
    Setting,
    Transform,
)
from mercer_checks.checklist.findings import Doubt, Evidence, Finding, Sound
from mercer_checks.checklist.models import Model
from mercer_checks.checklist.sklearn_facts import CURVES
from mercer_checks.checklist.study import Study, Use
from mercer_checks.checklist.tuning import Tuning, values_of

LEVEL = "error"

_MAY_PICK = "Several settings are scored on the test rows, and it cannot be told whether that picks one."
_CHOOSE_INSIDE = "compare the settings by cross-validation on the training rows."
_FLATTERED = "The test score is flattered, and no longer says how the model will do on new data."


def check(study: Study) -> Iterator[Evidence]:
    tests = list(study.with_role("test"))
    if tests or study.nested or study.reserved:
        yield Sound()
    for use in study.with_role("leaked"):
        yield _trained(study, use)
    for use in study.with_role("training"):
        seen = use.training and study.trained_on(use.training)
        if seen and use.rows > seen and any(words.says_test(r.label) for r in study.labels.get(use.event.id, ())):
            yield _trained(study, use)
    for use in study.with_role("unknown", "opaque"):
        # Predictions that are never scored matter only where they may be the one test.
        matters = use.scored or bool(use.training and not tests)
        if matters and (use.role == "unknown" or use.event.id in study.compared):
            yield Doubt("It cannot be told which rows this model was fitted or scored on.", use.event.place)
    inner = {run.search for run in study.nested}
    finals = [use for use in tests if use.event.fit not in study.tried]
    told = {use.event.fit for use in study.with_role("leaked")}
    tested = {use.event.id for use in tests}
    for tuning in study.tunings:
        if any(trial.event.id in tested for trial in tuning.trials):
            yield from _picked(study, tuning, finals)
        elif tuning.id not in inner and tuning.id not in told:
            yield from _entered(study, tuning, finals)
    yield from _picked_otherwise(study, finals)
    yield from _picked_split(study, finals)
    yield from _tried_one_by_one(finals)
    yield from _settled(study, tests)
    yield from _fitted_on_tests(study, tests)


def _fitted_on_tests(study: Study, tests: list[Use]) -> Iterator[Doubt]:
    """A model that has only test rows to learn from, and no test of its own."""
    parts, tested = {use.rows for use in tests if use.scored}, {use.event.fit for use in tests}
    for fit in study.trace.of(Fit):
        if fit.data.rows in parts and fit.id not in tested and fit.model.has("svm"):
            reason = "An SVM is fitted on the test rows, and it cannot be told whether it only draws a picture."
            yield Doubt(reason, fit.place, "fit it on the training rows.")


def _trained(study: Study, use: Use) -> Finding:
    training, split = use.training, study.split_of(use.rows)
    assert training
    copies = bool(split and split.train and not split.train.isdisjoint(use.rows))
    what, repair = "train the model", "fit on the training rows only, and keep the two parts apart."
    place, label = training.place, "fitted on test rows"
    if copies and split:
        what, repair = "have copies among the training rows", "split first, then resample the training rows only."
        steps = [step for step in map(study.event, training.data.steps) if isinstance(step, Transform)]
        copier = next((step for step in steps if "copies" in step.model.traits), None)
        place, label = (copier.place, "copies are made here") if copier else (split.place, "splits rows and copies")
    elif isinstance(training, Search):
        what, repair = "enter the search", "search on the training rows only."
    elif isinstance(training, Fit) and "Calibrat" in training.model.name:
        what, repair = "train the calibrator", "calibrate on the training rows, or on a third part of the data."
    return Finding(
        place,
        f"Rows that serve as test data also {what}.",
        _FLATTERED,
        repair,
        label,
        ((use.event.place, "tested here"),),
        observable=not copies and bool(split),
        root=place if copies else (what, training.data.rows),
    )


def _same_family(tuning: Tuning, use: Use) -> bool:
    assert use.training
    cores = [model.core for model in (use.training.model, *tuning.models)]
    return any(core.name == cores[0].name or core.kind == "unknown" for core in cores[1:]) or cores[0].kind == "unknown"


def _entered(study: Study, tuning: Tuning, finals: list[Use]) -> Iterator[Evidence]:
    """Test rows in a search that came before their evaluation."""
    later = [use for use in study.after(tuning.id, finals) if use.scored or use.event.fit == tuning.id]
    rows = tuning.rows
    if not later:
        return
    if rows is None:
        yield Doubt("It cannot be told which rows a search was given.", tuning.place)
        return
    touched = [use for use in later if not rows.isdisjoint(use.rows)]
    if len(touched) < len(later):
        # The search has a test set of its own. The other rows are folds of its training set, or of another round.
        folds = {use.rows for use in later if rows.isdisjoint(use.rows)}
        repeated = study.searches_at[tuning.place] > 1 or len(folds) > 1
        tuned = [use for use in touched if _same_family(tuning, use) and not isinstance(use.training, Search)]
        if not repeated and any(not use.rows <= rows for use in tuned):
            reason = "A tuned model is scored on fresh splits, whose test rows were in the search."
            yield Doubt(reason, tuned[0].event.place, "repeat the search inside each split.")
        return
    if tuning.trials and not any(isinstance(trial.training, CrossValidation) for trial in tuning.trials):
        touched = [use for use in touched if use.rows not in {trial.event.data.rows for trial in tuning.trials}]
    for use in touched:
        if not _same_family(tuning, use) or (tuning.varied == {"kernel"} and not tuning.choice):
            reason = "Test rows entered a search, but it cannot be told whether a tested model depends on it."
            yield Doubt(reason, tuning.place, "search on the training rows only.")
            continue
        yield Finding(
            tuning.place,
            "Rows that later serve as test data enter the search.",
            _FLATTERED,
            "split first, and search on the training rows only.",
            "searches on test rows too",
            ((use.event.place, "tested here"),),
            observable=not tuning.choice,
            root=("enter the search", rows),
        )


def _picked(study: Study, tuning: Tuning, finals: list[Use]) -> Iterator[Evidence]:
    """Settings that were measured on the test rows."""
    parts = {trial.event.data.rows for trial in tuning.trials}
    again = [use for use in study.after(tuning.id, finals) if use.rows in parts and _same_family(tuning, use)]
    again = [use for use in again if use.scored and not isinstance(use.training, Search)]
    families = "kernel" in tuning.varied and len(tuning.models) == len({str(m.core.kernel) for m in tuning.models})
    reused = any(use.training and tuning.varied & use.training.model.core.params.keys() for use in again)
    if families and not tuning.choice:
        return
    if len(parts) > 1 and not again and not _spent_each(tuning):
        reason = "Hand-written folds choose the hyper-parameters, and no rows are kept beyond them."
        yield Doubt(reason, tuning.place, "hold rows out before the folds, and score the winner on those.")
    elif tuning.choice or reused:
        what = f"the hyper-parameters ({', '.join(sorted(tuning.varied))})"
        yield _spent(tuning.trials[0].event.place, what, tuning.choice)
    else:
        yield Doubt(_MAY_PICK, tuning.place, _CHOOSE_INSIDE)


def _picked_otherwise(study: Study, finals: list[Use]) -> Iterator[Evidence]:
    """A choice that shows in no parameter of the model: a threshold, a set of features, an outer step's size."""
    rivals: dict[tuple[object, ...], list[Use]] = {}
    for use in finals:
        if use.training and isinstance(use.event, Score) and use.event.id in study.compared:
            same = use.event.place, use.rows, repr(use.training.model), use.event.metric
            rivals.setdefault((id(study.compared[use.event.id]), *same), []).append(use)
    ends = defaultdict(set)
    for choice in study.trace.of(Choice):
        ends[choice.scores].add(choice.end)
    for (*_, metric), uses in rivals.items():
        training = uses[0].training
        searches = isinstance(training, Search) and len({use.event.fit for use in uses}) > 1
        choice = study.compared[uses[0].event.id]
        is_range = ends[choice.scores] == {"min", "max"}
        # The worst class, or the worst bin, of one model's predictions is a measure of that model.
        is_range |= bool(choice.end) and len({use.event.fit for use in uses}) == 1 and metric in ("per-class", "error")
        if len(uses) > 2 and training and not searches and not is_range and not _is_several(training.model):
            yield _spent(uses[0].event.place, "among variants of one model", choice)


def _picked_split(study: Study, finals: list[Use]) -> Iterator[Finding]:
    """One model is tested on several random splits, and the best of them is kept. Folds share no test rows."""
    parts: dict[tuple[Choice, Place, str], set[Rows]] = defaultdict(set)
    for use in finals:
        if use.training and (choice := study.compared.get(use.event.id)) and choice.keeps:
            parts[choice, use.event.place, repr(use.training.model)].add(use.rows)
    for (choice, place, _), tests in parts.items():
        if len(tests) > 2 and len(frozenset[int]().union(*tests)) < sum(map(len, tests)):
            yield replace(_spent(place, "among splits", choice), repair="report the mean and the spread of all splits.")


def _is_several(model: Model) -> bool:
    """Whether models that look the same may be of different families."""
    return model.core.kind == "unknown" or any("either" in part.traits for part in model.walk())


def _settled(study: Study, tests: list[Use]) -> Iterator[Evidence]:
    """A threshold, or the like, that is worked out from the test rows."""
    scored = {use.event.id: use for use in tests if use.scored}
    parts = {use.rows for use in scored.values()}
    for setting in study.trace.of(Setting):
        for source in filter(None, map(study.event, setting.sources)):
            rows = source.rows if isinstance(source, Transform) else None
            # To compare predictions with any other score, such as their mean error, sets no threshold.
            counts = isinstance(source, Score) and (setting.what != THRESHOLD or source.metric in CURVES)
            if (counts and getattr(source, "id", None) in scored) or rows in parts:
                yield Finding(
                    setting.place,
                    f"The test rows decide {setting.what}.",
                    _FLATTERED,
                    f"decide {setting.what} on a validation split, then score the test rows once.",
                    "decided by the test rows",
                    ((source.place, "the test rows are looked at here"),),
                    observable=False,
                    root=source.place,
                )
    for choice in study.trace.of(Choice):
        use = scored.get(choice.scores[0]) if len(choice.scores) == 1 else None
        if use and isinstance(use.event, Score) and use.event.metric in CURVES:
            reason = "A point is picked on a curve of the test rows, and it cannot be told whether it is used."
            yield Doubt(reason, choice.place, "pick it on a validation split.")


def _tried_one_by_one(finals: list[Use]) -> Iterator[Doubt]:
    """Settings that are written out in turn may be a search whose winner a person picks."""
    tried: dict[tuple[object, ...], set[float]] = {}
    for use in finals:
        if use.scored and isinstance(use.training, Fit):
            for name in ("C", "gamma"):
                for machine, value in values_of(use.training.model, name):
                    values = tried.setdefault((use.rows, machine, name), set())
                    values.add(value)
                    if len(values) > 2:
                        yield Doubt(_MAY_PICK, use.event.place, _CHOOSE_INSIDE)


def _spent(measured: Place, what: str, choice: Choice | None) -> Finding:
    return Finding(
        measured,
        f"The test score picks {what}.",
        "The best of many test scores is partly luck, so it flatters the winner.",
        "choose by cross-validation on the training rows, then score the test rows once.",
        "each candidate is scored on the test rows",
        ((choice.place, "the best is picked here"),) if choice else (),
        observable=not choice,
        root=("picks", choice.place) if choice else None,
    )


def _spent_each(tuning: Tuning) -> bool:
    """Whether a winner is picked on each test part alone, rather than by the mean over folds."""
    chosen = set(tuning.choice.scores) if tuning.choice else set()
    return len({trial.event.data.rows for trial in tuning.trials if trial.event.id in chosen}) == 1
