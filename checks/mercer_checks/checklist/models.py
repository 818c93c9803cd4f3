"""Descriptions of models and grids."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from mercer_checks.checklist.sklearn_facts import PREDICTORS, UNKNOWN, Kind, Trait

CALLABLE = "callable"  # a parameter's value when it is a function, such as a custom kernel


@dataclass(frozen=True)
class Axis:
    """The values tried for one parameter. For a distribution, `values` is its two ends, or empty if unknown."""

    values: tuple["Param", ...] = ()
    spacing: Literal["listed", "linear", "log", "unknown"] = "listed"
    refines: bool = False  # its values are computed from an earlier search's winner


@dataclass(frozen=True)
class Model:
    """An estimator as it was when it was used."""

    name: str  # its class
    kind: Kind
    # Parameters that the code gave. A default is left out, but `coef0=0` is not, if that can be told.
    params: dict[str, "Param"] = field(default_factory=dict)
    # What it is made of, by the names that `set_params` uses. A scaler of the target is no part.
    parts: tuple[tuple[str, "Model"], ...] = ()
    traits: tuple[Trait, ...] = ()

    def walk(self) -> Iterator["Model"]:
        yield self
        for _, part in self.parts:
            yield from part.walk()

    def predictors(self, before: tuple["Model", ...] = ()) -> Iterator[tuple["Model", tuple["Model", ...]]]:
        """Each model that predicts inside pipelines and wrappers, with all the steps that its features pass through."""
        if self.kind == "wrapper":
            for _, part in self.parts:
                yield from part.predictors(before)
        elif self.kind == "pipeline" and self.parts:
            steps = (inner for _, part in self.parts[:-1] for inner in part.walk())
            yield from self.parts[-1][1].predictors((*before, *steps))
        else:
            yield self, before

    def has(self, *kinds: Kind) -> bool:
        return any(model.kind in kinds for model in self.walk())

    def given(self, name: str, default: "Param" = None) -> "Param":
        """A parameter's value. The key UNKNOWN in `params` means that others may have been given unseen."""
        return self.params.get(name, UNKNOWN if UNKNOWN in self.params else default)

    @property
    def may_learn(self) -> bool:
        return self.has("scaler", "learner", "resampler", "unknown", *PREDICTORS)

    @property
    def gives_one_hot(self) -> bool:
        """Whether every column that this step gives holds only 0 and 1."""
        if self.kind == "pipeline":
            return bool(self.parts) and self.parts[-1][1].gives_one_hot
        if self.kind == "union":
            kept = self.params.get("remainder", "drop") != "drop"
            return bool(self.parts) and not kept and all(part.gives_one_hot for _, part in self.parts)
        return "one-hot" in self.traits

    @property
    def kernel(self) -> "Param":
        return self.given("kernel", "rbf") if self.kind == "svm" else None

    @property
    def kernels(self) -> tuple["Param", ...]:
        """Each kernel that it may have."""
        return (self.kernel.values or (UNKNOWN,)) if isinstance(self.kernel, Axis) else (self.kernel,)

    @property
    def hides_svm(self) -> bool:
        """Whether it is a step, such as RFE, that would predict by an SVM which is none of its parts."""
        return any(isinstance(value, Model) and value.has("svm") for value in self.core.params.values())

    @property
    def default_metric(self) -> str:
        return "r2" if "regressor" in (*self.traits, *self.core.traits) else "accuracy"

    @property
    def core(self) -> "Model":
        """The estimator at the heart of pipelines and wrappers."""
        parts = [part for _, part in self.parts if self.kind == "pipeline" or part != PASSTHROUGH]  # a dropped voter
        return parts[-1].core if parts and self.kind in ("pipeline", "wrapper") else self


Param: TypeAlias = str | float | bool | Axis | Model | None
Grid: TypeAlias = dict[str, Axis]  # keys as the search was given them, such as "svc__C"

PASSTHROUGH = Model("passthrough", "stateless")
_MOST_CANDIDATES = 200


def outermost_first(keys: Iterable[str]) -> list[str]:
    """The order of `set_params`: a step is put in place before its parameters are set."""
    return sorted(keys, key=lambda key: key.count("__"))


def with_params(model: Model, params: dict[str, Param]) -> Model:
    """The model after `set_params(**params)`."""
    for key in outermost_first(params):
        model = _with_param(model, key, params[key])
    return model


def _with_param(model: Model, key: str, value: Param) -> Model:
    head, _, rest = key.partition("__")
    is_own = model.kind == "pipeline" and model.name != "Pipeline"  # the code's own class hands its parameters on
    if head not in dict(model.parts) and ("either" in model.traits or is_own):
        return replace(model, parts=tuple((name, _with_param(part, key, value)) for name, part in model.parts))
    if head not in dict(model.parts):
        return replace(model, params={**model.params, key: value})

    def changed(part: Model) -> Model:
        if rest:
            return _with_param(part, rest, value)
        if isinstance(value, Model):
            return value
        return PASSTHROUGH if value in ("passthrough", "drop", None) else Model(UNKNOWN, "unknown")

    return replace(model, parts=tuple((name, changed(part) if name == head else part) for name, part in model.parts))


def candidates(model: Model, grids: tuple[Grid, ...]) -> Iterator[Model]:
    """One model for each choice of steps and kernel in the grids. Its other searched parameters hold their Axis."""
    for grid in grids or ({},):
        keys = outermost_first(grid)
        options = [grid[key].values if _is_structural(model, key, grid[key]) else (grid[key],) for key in keys]
        for values in itertools.islice(itertools.product(*options), _MOST_CANDIDATES):
            yield from _alternatives(with_params(model, dict(zip(keys, values, strict=True))))


def _alternatives(model: Model) -> list[Model]:
    """Each model that this one may be."""
    options = [_alternatives(part) for _, part in model.parts]
    if "either" in model.traits:
        return [each for option in options for each in option]
    chosen = itertools.islice(itertools.product(*options), _MOST_CANDIDATES)
    return [replace(model, parts=tuple(zip((n for n, _ in model.parts), parts, strict=True))) for parts in chosen]


def _is_structural(model: Model, key: str, axis: Axis) -> bool:
    name = key.rpartition("__")[2]
    is_step = any(name in dict(inner.parts) for inner in model.walk())
    return axis.spacing == "listed" and bool(axis.values) and (name == "kernel" or is_step)
