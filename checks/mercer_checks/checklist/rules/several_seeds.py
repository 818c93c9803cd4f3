"""Measure the result on at least three different partitions.

On a few hundred rows, another split moves the score by several points: often more than the gap between two models.
A loop over seeds counts, and so does outer, repeated or shuffled cross-validation. The inner folds of a search do not,
and nor does one model on several test sets.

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

from collections.abc import Iterator

from mercer_checks.checklist.events import CrossValidation, Search
from mercer_checks.checklist.findings import Doubt, Evidence, Finding, Sound
from mercer_checks.checklist.study import Study, Use

LEVEL = "advice"


def check(study: Study) -> Iterator[Evidence]:
    # A loop whose winner nothing picks, reports its scores rather than searching with them.
    inner = {trial.training.id for tuning in study.tunings for trial in tuning.trials if tuning.choice}
    beside = _baselines(study)
    runs = [run for run in study.trace.of(CrossValidation) if run.id not in inner and run.id not in beside]
    # Taking the range of the scores over seeds compares them, but makes them no search.
    measured = [use for use in study.with_role("validation") if use.event.fit not in study.tried]
    uses = [
        use for use in (*measured, *study.with_role("test", "leaked")) if use.scored and use.event.fit not in beside
    ]
    parts = _partitions(study, uses)
    folds = sum({(run.data.rows, run.partitions, run.seed): run.partitions or 0 for run in runs}.values())
    if folds + parts >= 3:
        yield Sound(conclusive=True)
    elif unclear := [*(run for run in runs if run.partitions is None), *(use.event for use in study.unclear)]:
        yield Doubt("It cannot be told how many partitions the result rests on.", unclear[0].place)
    elif study.trace.complete and (results := [*study.trace.of(Search), *runs, *(use.event for use in uses)]):
        count = ("no partition outside its search", "one partition of the rows", "two partitions of the rows")
        yield Finding(
            results[-1].place,
            f"The result rests on {count[folds + parts]}.",
            "Another split may give a different score, and a different winner.",
            "repeat the split with several seeds, or cross-validate, and report the mean and the spread.",
            "measured here",
        )


def _partitions(study: Study, uses: list[Use]) -> int:
    """One model on several test sets is one partition. So is one seeded split, on whichever features or files."""
    tests = {(split.recipe if (split := study.split_of(use.rows)) else "") or use.rows for use in uses}
    return min(len(tests), len({use.training.data.rows for use in uses if use.training}))


def _baselines(study: Study) -> set[int]:
    """The linear models beside a kernel SVM. However often they are measured, the SVM's result is not."""
    cores = ((training, model.core) for training, model in study.models)
    others = [(training, core) for training, core in cores if core.kind != "linear" and core.kernels != ("linear",)]
    if not any(core.kind == "svm" for _, core in others):
        return set()
    return {training.id for training, _ in study.models} - {training.id for training, _ in others}
