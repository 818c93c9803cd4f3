"""Searches in one form, whether a library ran them or a loop written by hand."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from statistics import fmean

from mercer_checks.checklist.events import Choice, CrossValidation, Place, Rows, Score, Search, Training
from mercer_checks.checklist.models import Axis, Model, Param, candidates, with_params
from mercer_checks.checklist.sklearn_facts import UNKNOWN

Machine = tuple[str, str]  # its class and kernel

_NOT_TUNED = {"random_state", "n_jobs", "verbose", "probability", "cache_size", UNKNOWN}


@dataclass(frozen=True)
class Trial:
    """One model, measured once."""

    event: Score | CrossValidation
    training: Training


@dataclass(frozen=True)
class Tuning:
    """Several settings of one model, tried in turn."""

    place: Place
    id: int  # of its last event
    rows: Rows | None  # all that it looked at
    models: tuple[Model, ...]  # a searched parameter differs between these, or holds an Axis
    results: tuple[tuple[Model, float], ...] = ()  # the winner first
    trials: tuple[Trial, ...] = ()  # empty if a library ran it
    varied: frozenset[str] = frozenset()
    choice: Choice | None = None

    def axes(self, name: str) -> dict[Machine, Axis]:
        """What was tried for C or gamma, for each class and kernel that has it."""
        tried: dict[Machine, list[Param]] = defaultdict(list)
        for model in self.models:
            for machine in machines(model, name):
                tried[machine.name, str(machine.kernel)].append(machine.params[name])
        return {key: _joined(values) for key, values in tried.items()}


def machines(model: Model, name: str) -> Iterator[Model]:
    """The kernel machines in a model that were given this parameter, and use it."""
    for part in model.walk():
        ignored = name == "gamma" and part.kernel in ("linear", "precomputed")
        if name in part.params and not ignored and (part.has("svm", "unknown") or "machine" in part.traits):
            yield part


def values_of(model: Model, name: str) -> Iterator[tuple[Machine, float]]:
    """The number that each kernel machine in a model has for this parameter."""
    for machine in machines(model, name):
        for value in numbers([machine.params[name]]):
            yield (machine.name, str(machine.kernel)), value


def is_searched(axis: Axis) -> bool:
    """Whether more than one value may be tried."""
    return axis.spacing != "listed" or axis.refines or len(numbers(axis.values)) + axis.values.count(UNKNOWN) > 1


def numbers(values: Iterable[Param]) -> list[float]:
    return [value for value in values if isinstance(value, int | float) and not isinstance(value, bool)]


def from_search(search: Search) -> Tuning:
    unseen = {name: Axis(spacing="unknown") for name in ("C", "gamma")}
    models = tuple(candidates(search.model, search.grids or ()))
    if search.grids is None and search.model.has("svm", "unknown"):
        models = (Model(search.model.core.name, "unknown", dict(unseen)), *models)
    results = tuple((with_params(search.model, params), score) for params, score in search.results)
    return Tuning(search.place, search.id, search.data.rows, models, results)


def by_hand(trials: list[Trial], chosen: dict[int, Choice]) -> Iterator[Tuning]:
    """Trials of one family with different settings: those of one line on the same rows, and those compared."""
    groups: dict[Hashable, list[Trial]] = defaultdict(list)
    for trial in trials:
        groups[trial.event.place, trial.event.data.rows, trial.training.data.rows, _family(trial)].append(trial)
    loose: dict[Hashable, list[Trial]] = defaultdict(list)
    sweeps: dict[Hashable, list[Trial]] = defaultdict(list)
    for group in groups.values():
        if _varied(group):
            # The folds of one search try the same settings and lead to the same choice, and are taken together.
            tried = frozenset(repr(trial.training.model) for trial in group)
            choice = next((chosen[trial.event.id] for trial in reversed(group) if trial.event.id in chosen), None)
            sweeps[group[0].event.place, tried, id(choice)].extend(group)
            continue
        for trial in group:
            if trial.event.id in chosen:
                loose[id(chosen[trial.event.id]), _family(trial)].append(trial)
    families = Counter(place for place, _ in {(trial.event.place, _family(trial)) for trial in trials})
    for group in (*sweeps.values(), *loose.values()):
        choice = next((chosen[trial.event.id] for trial in group if trial.event.id in chosen), None)
        models = {repr(trial.training.model): trial.training.model for trial in group}
        varied = _varied(group)
        sampled = any(isinstance(value, Axis) for value in _settings(group[0].training.model).values())
        # Two settings that nothing compares are a before and an after, not a search.
        # In a list of several families, each kernel is one more of them.
        is_mixed = families[group[0].event.place] > 1
        kernels = Counter(model.core.kernels if is_mixed else () for model in models.values())
        if varied and (choice or sampled or max(kernels.values()) > 2):
            seen = {rows for trial in group for rows in (trial.event.data.rows, trial.training.data.rows)}
            rows = None if None in seen else frozenset().union(*filter(None, seen))
            last = max(group, key=lambda trial: trial.event.id).event
            place = group[0].training.place
            yield Tuning(place, last.id, rows, tuple(models.values()), _ranked(group), tuple(group), varied, choice)


def contests(choices: list[Choice]) -> dict[int, Choice]:
    """The choice that each score enters. The comparisons of a best-so-far loop share scores, and count as one."""
    rivals_of: dict[int, set[int]] = {}
    last: dict[int, Choice] = {}
    for choice in choices:
        rivals = max((rivals_of.get(score, set()) for score in choice.scores), key=len, default=set())
        for score in choice.scores:
            if score not in rivals:
                joining = rivals_of.get(score, {score})
                rivals |= joining
                rivals_of.update(dict.fromkeys(joining, rivals))
        last[id(rivals)] = choice
    whole = {id(rivals): rivals for rivals in rivals_of.values()}
    joined = {key: replace(last[key], scores=tuple(sorted(rivals))) for key, rivals in whole.items()}
    return {score: joined[id(rivals)] for score, rivals in rivals_of.items()}


def _family(trial: Trial) -> str:
    return trial.training.model.core.name


def _settings(model: Model) -> dict[tuple[str, str], Param]:
    return {
        (part.name, key): value for part in model.walk() for key, value in part.params.items() if key not in _NOT_TUNED
    }


def _varied(trials: list[Trial]) -> frozenset[str]:
    settings = [_settings(trial.training.model) for trial in trials if not isinstance(trial.training, Search)]
    return frozenset(
        key[1]
        for key in {key for setting in settings for key in setting}
        if len({repr(setting[key]) for setting in settings if key in setting}) > 1
        or any(isinstance(setting.get(key), Axis) for setting in settings)
    )


def _ranked(trials: list[Trial]) -> tuple[tuple[Model, float], ...]:
    scores: dict[str, tuple[Model, list[float]]] = {}
    for trial in trials:
        if trial.event.value is None:
            return ()
        scores.setdefault(repr(trial.training.model), (trial.training.model, []))[1].append(trial.event.value)
    return tuple(sorted(((model, fmean(values)) for model, values in scores.values()), key=lambda pair: -pair[1]))


def _joined(tried: list[Param]) -> Axis:
    axes = [value if isinstance(value, Axis) else Axis((value,)) for value in tried]
    if sampled := [axis for axis in axes if axis.spacing != "listed"]:
        return sampled[0]
    if any(axis.values.count(UNKNOWN) > 1 for axis in axes):  # they would be taken for one value
        return Axis(spacing="unknown", refines=any(axis.refines for axis in axes))
    values = {repr(value): value for axis in axes for value in axis.values}
    return Axis(tuple(values.values()), refines=any(axis.refines for axis in axes))
