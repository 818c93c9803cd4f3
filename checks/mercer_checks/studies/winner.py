"""Whether the model that a study tests is the one that its search chose, and was chosen on held-out rows."""

import math
from collections.abc import Sequence

from mercer_checks.checking import Wrong
from mercer_checks.checklist.events import CrossValidation, Fit, Score, Trace, Training
from mercer_checks.checklist.models import Model, Param
from mercer_checks.checklist.study import Study
from mercer_checks.checklist.tuning import Tuning, is_searched, numbers
from mercer_checks.verdict import Misconception

BY_TRAINING_SCORE = Misconception(
    "tuned-on-training-score",
    "Chose parameters by the training score",
    "That rewards memorising. Compare the candidates by cross-validation on the training rows.",
)
NOT_THE_WINNER = Misconception(
    "search-unused",
    "Searched, but went on with another model than the winner",
    "Keep the best parameters as well as the best score, and fit the final model with them.",
)
_AS_GOOD = 0.03  # about a standard error of a CV score: within it, preferring a simpler model is sound
_ROUNDING = 0.05  # a winner's value may have been copied by hand
_DEFAULTS: dict[str, Param] = {"C": 1.0, "gamma": "scale"}


def require_winner(trace: Trace) -> None:
    """Refuses only what the run plainly shows. Whether there is a search at all is for the rule `log-grid`."""
    study = Study(trace)
    searches = [each for each in study.tunings if _searched(each)]
    fair = [each for each in searches if not _on_training_rows(each)]
    self_scored = {repr(use.training.model) for use in study.with_role("training") if use.scored and use.training}
    if trace.complete and not fair and (searches or len(self_scored) > 2):
        raise Wrong("The candidates are compared on the very rows that they were fitted on.", BY_TRAINING_SCORE)
    tested = [use.training for use in study.with_role("test") if use.training and use.training.model.has("svm")]
    if not (trace.complete and fair and tested and all(map(_is_plain, tested)) and all(each.results for each in fair)):
        return
    # A baseline may be tested too, so it is enough that one of the models won one of the searches.
    if not any(_won(each.model, search) for each in tested for search in fair):
        best, used = (shown(model, _searched(fair[-1])) for model in (fair[-1].results[0][0], tested[-1].model))
        raise Wrong(f"The search prefers {best}, but the model that is tested has {used}.", NOT_THE_WINNER)


def _searched(search: Tuning) -> list[str]:
    return [name for name in _DEFAULTS if any(map(is_searched, search.axes(name).values()))]


def _on_training_rows(search: Tuning) -> bool:
    # The predictions of `cross_val_predict` are for all its rows, and yet each was held out.
    fits = (t for t in search.trials if isinstance(t.event, Score) and not isinstance(t.training, CrossValidation))
    pairs = [(t.event.data.rows, t.training.data.rows) for t in fits]
    return bool(pairs) and len(pairs) == len(search.trials) and all(a and b and a <= b for a, b in pairs)


def _is_plain(training: Training) -> bool:
    """Whether its own parameters say what was fitted. Those of a search, or of a model around one, do not."""
    parts = training.model.walk()
    return isinstance(training, Fit) and all(part.kind not in ("wrapper", "unknown") for part in parts)


def value_of(model: Model, name: str) -> Param:
    return model.core.given(name, _DEFAULTS[name])


def is_same(model: Model, other: Model) -> bool:
    """Whether both are SVMs with one kernel, C and gamma."""
    return model.core.kernel == other.core.kernel is not None and _agree(model, other, list(_DEFAULTS))


def _agree(model: Model, other: Model, names: list[str]) -> bool:
    pairs = [(value_of(model, name), value_of(other, name)) for name in names]
    return all(math.isclose(*both, rel_tol=_ROUNDING) if len(both := numbers(p)) == 2 else p[0] == p[1] for p in pairs)


def _won(model: Model, search: Tuning) -> bool:
    names = _searched(search)
    # The last candidate of a loop is what its variable still holds, so there a near miss is no choice.
    is_left_over = bool(search.trials) and _agree(model, search.trials[-1].training.model, names)
    least = search.results[0][1] - (1e-12 if is_left_over else _AS_GOOD)
    return any(score >= least and _agree(model, candidate, names) for candidate, score in search.results)


def shown(model: Model, names: Sequence[str] = tuple(_DEFAULTS)) -> str:
    values = ((name, value_of(model, name)) for name in names)
    return " and ".join(f"{name} = {value:.3g}" if numbers([value]) else f"{name} = {value}" for name, value in values)
