"""Do not call a decision value a probability.

`decision_function` gives a signed distance from the boundary. A sigmoid, softmax or min-max puts it between 0 and 1,
but nothing makes 0.9 right nine times in ten. It must not be named, printed or scored as a probability.

Ranking by it, as ROC AUC does, is fine. So is calibrating it on held-out rows.

Wrong:

```python
model = make_pipeline(StandardScaler(), SVC()).fit(X, y)
probabilities = 1 / (1 + np.exp(-model.decision_function(X)))
```

Right:

```python
model = CalibratedClassifierCV(make_pipeline(StandardScaler(), SVC())).fit(X, y)
probabilities = model.predict_proba(X)
```
"""

from collections.abc import Iterator

from mercer_checks.checklist import words
from mercer_checks.checklist.events import Place, Predict, Report, Score
from mercer_checks.checklist.findings import Evidence, Finding, Sound
from mercer_checks.checklist.study import Study

LEVEL = "error"

_FOR_PROBABILITIES = ("log_loss", "brier", "calibration", "Calibration")


def check(study: Study) -> Iterator[Evidence]:
    for use in study.trace.of(Predict):
        if use.method != "predict":
            yield Sound()
    for score in study.trace.of(Score):
        if _is_margin(study, score) and any(word in score.metric for word in _FOR_PROBABILITIES):
            yield _finding(score.place, "scored", ())
    told: set[Place] = set()
    for report in study.trace.of(Report):
        predictions = (event for event in map(study.event, report.sources) if isinstance(event, Predict))
        margins = [event for event in predictions if _is_margin(study, event) and event.place not in told]
        if margins and words.says_probability(report.label):
            told.add(margins[0].place)
            yield _finding(report.place, report.how, ((margins[0].place, "a decision value"),))


def _is_margin(study: Study, event: Predict | Score) -> bool:
    model = getattr(study.event(event.fit), "model", None)
    return event.method == "decision_function" and not (model and "logistic" in model.core.traits)


def _finding(place: Place, how: str, related: tuple[tuple[Place, str], ...]) -> Finding:
    return Finding(
        place,
        f"The output of decision_function is {how} as a probability.",
        "It is a distance from the boundary: squashed or not, 0.9 does not mean nine times in ten.",
        "wrap the model in CalibratedClassifierCV and use predict_proba, or call this a decision value.",
        f"{how} as a probability",
        related,
        observable=False,
    )
