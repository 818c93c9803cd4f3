"""Measure the result on at least three different partitions.

On a few hundred rows, another split moves the score by several points: often more than the gap between two models.
A loop over seeds counts, and so does outer, repeated or shuffled cross-validation. The inner folds of a search do not,
and nor do one model on several test sets, one seed on several data sets, or the partitions of a model that is no SVM.

Wrong:

```python
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
model = make_pipeline(StandardScaler(), SVC()).fit(X_train, y_train)
print(model.score(X_test, y_test))
```

Right:

```python
folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
scores = cross_val_score(make_pipeline(StandardScaler(), SVC()), X, y, cv=folds)
print(scores.mean(), scores.std())
```
"""

from collections import Counter
from collections.abc import Callable, Iterator

from mercer_checks.checklist.events import CrossValidation, Place, Search, Split
from mercer_checks.checklist.findings import Doubt, Evidence, Finding, Sound
from mercer_checks.checklist.models import Model
from mercer_checks.checklist.study import Study, Use

LEVEL = "advice"


def check(study: Study) -> Iterator[Evidence]:
    # A loop whose winner nothing picks, reports its scores rather than searching with them.
    inner = {trial.training.id for tuning in study.tunings for trial in tuning.trials if tuning.choice}
    runs = [run for run in study.trace.of(CrossValidation) if run.id not in inner]
    # Taking the range of the scores over seeds compares them, but makes them no search.
    measured = [use for use in study.with_role("validation") if use.event.fit not in study.tried]
    uses = [use for use in (*measured, *study.with_role("test", "leaked")) if use.scored]
    scored = {use.event.fit for use in uses} | {run.id for run in runs}
    searched = inner | {search.id for search in study.trace.of(Search)}
    beside = _beside(study, scored, _has_kernel) or _beside(study, scored | searched, _may_be_svm)
    runs = [run for run in runs if (run.search or run.id) not in beside]
    uses = [use for use in uses if use.event.fit not in beside]
    searches = [t for t in study.trainings if (isinstance(t, Search) or t.id in inner) and t.id not in beside]
    parts = _partitions(study, uses)
    folds = sum({(run.data.rows, run.partitions, run.seed): run.partitions or 0 for run in runs}.values())
    if folds + parts >= 3:
        yield Sound(conclusive=True)
    elif unclear := [*(run for run in runs if run.partitions is None), *(use.event for use in study.unclear)]:
        yield Doubt("It cannot be told how many partitions the result rests on.", unclear[0].place)
    elif lost := _unfollowed_folds(study, uses):
        yield Doubt("It cannot be told whether these folds reach the SVM.", lost)
    elif study.trace.complete and (results := [*searches, *runs, *(use.event for use in uses)]):
        count = ("no partition outside its search", "one partition of the rows", "two partitions of the rows")
        whose = "The SVM's" if beside else "The"
        yield Finding(
            results[-1].place,
            f"{whose} result rests on {count[folds + parts]}.",
            "Another split may give a different score, and a different winner.",
            "repeat the split with several seeds, or cross-validate, and report the mean and the spread.",
            "measured here",
        )


def _partitions(study: Study, uses: list[Use]) -> int:
    """One model on several test sets is one partition. So is one seeded split, on whichever features or files."""
    tests = {(split.recipe if (split := study.split_of(use.rows)) else "") or use.rows for use in uses}
    return min(len(tests), len({use.training.data.rows for use in uses if use.training}))


def _unfollowed_folds(study: Study, uses: list[Use]) -> Place | None:
    """Where rows are split again and again beside a repeated fit, and yet reach no model."""
    fits = Counter(training.place for training in {use.event.fit: use.training for use in uses}.values() if training)
    if max(fits.values(), default=0) < 3:
        return None
    trained = frozenset[int]().union(*(training.data.rows or () for training in study.trainings))
    unused = {(split.place, split.test) for split in study.trace.of(Split) if trained.isdisjoint(split.train or ())}
    return next((place for place, count in Counter(place for place, _ in unused).items() if count > 2), None)


def _beside(study: Study, scored: set[int | None], is_judged: Callable[[Model], bool]) -> set[int]:
    """The models that an SVM is compared with. However often they are measured, the SVM's result is not."""
    judged = [(training.id, model) for training, model in study.models if is_judged(model)]
    if not any(id in scored and model.has("svm") for id, model in judged):
        return set()
    return {training.id for training, _ in study.models} - {id for id, _ in judged}


def _may_be_svm(model: Model) -> bool:
    return any(part.kind in ("svm", "unknown") or "SV" in part.name for part, _ in model.predictors())


def _has_kernel(model: Model) -> bool:
    return any(_may_be_svm(part) for part, _ in model.predictors() if "linear" not in (part.kind, part.kernel))
