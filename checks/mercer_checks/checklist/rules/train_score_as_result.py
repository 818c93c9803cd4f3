"""Report a score on held-out rows, and call each score what it is.

An RBF machine can score 100% on its training rows and still be useless. `best_score_` is the best of many
cross-validation scores, so it flatters too. Neither may be printed or named as the test score, and a training score may
not be the only result.

A training score that is labelled as such, beside a held-out one, is fine.

Wrong:

```python
model = make_pipeline(StandardScaler(), SVC()).fit(X, y)
print("accuracy:", model.score(X, y))
```

Right:

```python
X_train, X_test, y_train, y_test = train_test_split(X, y)
model = make_pipeline(StandardScaler(), SVC()).fit(X_train, y_train)
print("training accuracy:", model.score(X_train, y_train))
print("test accuracy:", model.score(X_test, y_test))
```
"""

from collections.abc import Iterator

from mercer_checks.checklist import words
from mercer_checks.checklist.events import CrossValidation, Report, Score, Search
from mercer_checks.checklist.findings import Doubt, Evidence, Finding, Sound
from mercer_checks.checklist.study import Study, Use

LEVEL = "error"

_REPAIR = "hold rows out before fitting, and report the score on those."


def check(study: Study) -> Iterator[Evidence]:
    on_training = {use.event.id: use for use in study.with_role("training") if use.scored}
    yield from _mislabelled(study, on_training)
    honest = [use.event.id for use in study.with_role("test", "validation", "folds") if use.scored]
    honest += [run.id for run in study.trace.of(CrossValidation) if run.metrics]
    honest += [search.id for search in study.trace.of(Search) if search.id in study.labels]
    leaked = [use for use in study.with_role("leaked") if use.scored]
    # The test side of a split is held out, even if copies of it are not. That is for test-held-out to say.
    honest += [use.event.id for use in leaked if _has_copies(study, use)]
    if unclear := study.unclear or ([] if honest else leaked):
        yield Doubt("It cannot be told whether this score is on held-out rows.", unclear[0].event.place)
    elif honest:
        yield from _unshown(study, on_training, honest)
    elif on_training and study.trace.complete:
        use = list(on_training.values())[-1]
        assert use.training
        yield Finding(
            use.event.place,
            "The only result is a score on the rows that the model was fitted on.",
            "It measures memory: it says nothing of new data.",
            _REPAIR,
            "scored on training rows",
            ((use.training.place, "fitted here"),),
            root=("training score", use.training.place),
        )


def _has_copies(study: Study, use: Use) -> bool:
    split = study.split_of(use.rows)
    return bool(split and split.train and not split.train.isdisjoint(use.rows))


def _mislabelled(study: Study, on_training: dict[int, Use]) -> Iterator[Finding]:
    tuned = {trial.event.id for each in study.tunings for trial in each.trials if each.choice}
    for report in study.trace.of(Report):
        sources = [study.event(id) for id in report.sources]
        if not sources or not words.says_test(report.label):
            continue
        if all(id in on_training for id in report.sources):
            what, label = "A score on the training rows", "scored on training rows"
        elif words.says_folds(report.label):
            continue
        elif all(isinstance(source, Search) for source in sources):
            what, label = "The search's best_score_", "the best of its cross-validation scores"
        elif all(isinstance(s, CrossValidation) and s.id in tuned for s in sources):
            what, label = "The best cross-validation score of a search", "each candidate is scored here"
        else:
            continue
        assert sources[0]
        fitted = on_training[report.sources[0]].training if report.sources[0] in on_training else None
        yield Finding(
            report.place,
            f"{what} is {report.how} as the test score.",
            "Readers will expect more of the model on new data than it can give.",
            _REPAIR,
            f"{report.how} as a test score",
            ((sources[0].place, label),),
            observable=False,
            root=("training score", fitted.place) if fitted else (what, sources[0].place),
        )


def _unshown(study: Study, on_training: dict[int, Use], honest: list[int]) -> Iterator[Evidence]:
    """A held-out score is of no use if only the training score is ever shown."""

    def printed(id: int) -> list[Report]:
        return [report for report in study.labels.get(id, ()) if report.how == "reported"]

    shown = [(report, study.event(id)) for id in on_training for report in printed(id)]
    if not shown or any(map(printed, honest)) or not study.trace.complete:
        yield Sound()
    elif words.says_training(shown[0][0].label):
        reason = "A held-out score is computed, but it cannot be told whether it is shown."
        yield Doubt(reason, shown[0][0].place, "print it beside this training score.")
    else:
        report, score = shown[0]
        assert isinstance(score, Score)
        yield Finding(
            report.place,
            "The only result that is shown is a score on the training rows.",
            "It measures memory: it says nothing of new data.",
            "show the held-out score, and label the training score as such.",
            "shown here",
            ((score.place, "scored on training rows"),),
            observable=False,
        )
