"""With unequal classes, report more than accuracy.

When the largest class is at least four times the smallest, a model that never predicts the small one is right at least
80% of the time. Any class-aware metric will do: recall, F1, balanced accuracy, a confusion matrix, whether computed by
hand or through `scoring=`.

Without `--run`, the sizes of the classes are known only for generated and bundled data.

Wrong:

```python
X, y = make_classification(n_samples=300, weights=[0.9], random_state=0)
print(cross_val_score(make_pipeline(StandardScaler(), SVC()), X, y).mean())
```

Right:

```python
X, y = make_classification(n_samples=300, weights=[0.9], random_state=0)
print(cross_val_score(make_pipeline(StandardScaler(), SVC()), X, y, scoring="recall_macro").mean())
```
"""

from collections.abc import Iterator

from mercer_checks.checklist.events import IMBALANCE, CrossValidation, Place, Score, Search
from mercer_checks.checklist.findings import Doubt, Evidence, Finding, Sound
from mercer_checks.checklist.sklearn_facts import UNKNOWN
from mercer_checks.checklist.study import Study

LEVEL = "advice"

_ACCURACY = {"accuracy", "accuracy_score", "zero_one_loss", "hamming_loss"}
_FOR_REGRESSION = ("r2", "error", "explained_variance")


def check(study: Study) -> Iterator[Evidence]:
    metrics = _metrics(study)
    accuracy = [place for metric, place in metrics.items() if metric in _ACCURACY]
    others = [m for m in metrics if m not in _ACCURACY and not any(word in m for word in _FOR_REGRESSION)]
    sizes = [training.classes for training in study.trainings]
    unequal = [classes for classes in sizes if classes and max(classes) >= IMBALANCE * min(classes)]
    if all(classes == () for classes in sizes) or not (accuracy or others):
        return
    if set(others) - {UNKNOWN}:
        yield Sound(conclusive=True)
    elif not unequal:
        unseen = Doubt("The sizes of the classes are known only when the code runs.", next(iter(metrics.values())))
        yield unseen if None in sizes else Sound()
    elif others or not study.trace.complete:
        yield Doubt("Not every metric can be told.", metrics.get(UNKNOWN) or accuracy[0])
    else:
        large, small = max(unequal[0]), min(unequal[0])
        yield Finding(
            accuracy[0],
            f"The largest class is {large / max(small, 1):.0f} times the smallest, and accuracy is the only metric.",
            f"Always predicting the largest class already scores {large / sum(unequal[0]):.0%}.",
            "also report recall for each class, F1 or balanced accuracy.",
            "accuracy alone",
        )


def _metrics(study: Study) -> dict[str, Place]:
    found = {}
    for event in study.trace.events:
        if isinstance(event, Score):
            found[event.metric] = event.place
        elif isinstance(event, Search | CrossValidation):
            found.update(dict.fromkeys(event.metrics, event.place))
    return found
