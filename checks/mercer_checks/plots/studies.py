"""Pictures for model selection and for the review of scripts."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mercer_checks.checklist.runtime import function as watched
from mercer_checks.checklist.study import Study
from mercer_checks.checklist.tuning import Tuning, machines, numbers
from mercer_checks.datasets import rings, split
from mercer_checks.plots.canvas import BLUE, GREY, ORANGE, picture, result_of, scatter_classes, shade, shade_grid
from mercer_checks.studies import behaviour
from mercer_checks.studies.tasks import Task

__all__ = ["boundaries", "claimed", "flattery", "luck", "orders", "reliability", "search", "split_parts", "units"]

_CLASSES = ("ordinary", "fraud")
_AXES = {"xlabel": "price deviation (fraction)", "ylabel": "time deviation (minutes)"}


def orders(X: Any, y: Any) -> None:
    with picture("The orders: a cloud of ordinary ones, and an overlapping ring of fraud", size=(4.6, 3.4)) as ax:
        scatter_classes(ax, X, y, _CLASSES)
        ax.set(**_AXES, xlim=(-0.4, 0.55))


def split_parts(parts: Callable[[], tuple[Any, Any, Any, Any]]) -> None:
    """`parts` gives X_train, X_test, y_train, y_test."""
    with picture("Your training rows beside your test rows", 2) as axes:
        X_train, X_test, y_train, y_test = parts()
        for ax, name, X, y in zip(axes, ("train", "test"), (X_train, X_test), (y_train, y_test), strict=True):
            scatter_classes(ax, X, y)
            ax.set(
                **_AXES, title=f"{name}: {len(X)} orders, {np.mean(y):.0%} fraud", xlim=(-0.4, 0.4), ylim=(-120, 120)
            )


def units(task: Task) -> None:
    with picture("Unscaled, the SVM draws horizontal bands. Scaled, it draws a ring", 2) as axes:
        for ax, (name, model) in zip(axes, _default_svms().items(), strict=True):
            model.fit(task.X_train, task.y_train)
            _boundary(ax, model, task)
            ax.set_title(f"{name} columns: {model.score(task.X_new, task.y_new):.0%} of new orders right")


def _default_svms() -> dict[str, Any]:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    return {"raw": SVC(), "scaled": make_pipeline(StandardScaler(), SVC())}


def _boundary(ax: Any, model: Any, task: Task) -> None:
    u, v = np.meshgrid(*(np.linspace(-reach, reach, 51) for reach in 1.1 * np.abs(task.X_train).max(axis=0)))
    points = np.column_stack([u.ravel(), v.ravel()])
    is_smooth = hasattr(model, "decision_function")
    values = result_of(model.decision_function, points) if is_smooth else result_of(model.predict, points) - 0.5
    shade_grid(ax, u, v, values)
    scatter_classes(ax, task.X_train, task.y_train)
    ax.set(**_AXES)


def boundaries(models: Mapping[str, Any]) -> None:
    """Each model on the same overlapping rings, with its training and test accuracy."""
    X_train, X_test, y_train, y_test = split(*rings(300, 7, 0.7))
    with picture(f"The boundaries of {', '.join(models)}", len(models), size=(3.0, 2.95)) as axes:
        for ax, (name, model) in zip(axes, models.items(), strict=True):
            model.fit(X_train, y_train)
            shade(ax, model.decision_function, 4, 71)
            scatter_classes(ax, X_train, y_train, size=3)
            scores = f"train {model.score(X_train, y_train):.3f}, test {model.score(X_test, y_test):.3f}"
            ax.set(title=name, xlabel=f"{scores}, {model.n_support_.sum()} SVs", xticks=[], yticks=[])


def luck(scores: Mapping[str, Any]) -> None:
    """Each of two models' test accuracy, seed by seed."""
    with picture("Two models' test scores over many seeds: they move far more than they differ", size=(6.4, 2.8)) as ax:
        for (name, values), colour in zip(scores.items(), (ORANGE, BLUE), strict=False):
            ax.plot(values, "o", color=colour, markersize=4, label=f"{name}: mean {np.mean(values):.3f}")
            ax.axhline(float(np.mean(values)), color=colour, linewidth=1)
        ax.set(xlabel="seed of the data", ylabel="test accuracy", ylim=(0.78, 1.0))
        ax.legend(loc="lower right", ncols=2, frameon=True)


def search(study: Callable[[], Any], task: Task) -> None:
    """Every C and gamma that the study tried, however it searched, beside the boundary of the model it returned."""
    with picture(
        "The CV score of each C and gamma that you tried, and your model's boundary", 2, size=(4.1, 3.4)
    ) as axes:
        function = study()
        is_fresh = (
            watched.last and getattr(watched.last[0], "__wrapped__", None) is function
        )  # the checks have just run it
        if not is_fresh and (error := behaviour.watched(function, task).error):
            raise NotImplementedError if "not written" in error else ValueError(error)
        assert watched.last
        _, trace, parts = watched.last
        _heat_map(axes[0], Study(trace))
        _boundary(axes[1], parts["model"], task)
        axes[1].set_title(f"CV {np.mean(parts['cv_score']):.3f}, test {float(parts['test_score']):.3f}")


def _heat_map(ax: Any, study: Study) -> None:
    """The first search as tiles, and the second, if any, as small ones on top."""
    searches = [table for tuning in study.tunings if len(table := _tried(tuning))][:2]
    if not searches:
        raise ValueError("no search over both C and gamma was seen")
    top = max(table[:, 2].max() for table in searches)
    style = {"marker": "s", "vmin": top - 0.15, "vmax": top, "edgecolors": "white", "linewidths": 0.4}
    is_grid = len(searches[0]) == len(set(searches[0][:, 0])) * len(set(searches[0][:, 1]))
    for table, size in zip(searches, (700 * min(1, 36 / len(searches[0])) if is_grid else 60, 45), strict=False):
        tiles = ax.scatter(*np.log10(table[:, :2].T), size, table[:, 2], **style)
    ax.plot(*np.log10(searches[-1][0, :2]), "*", color="red", markersize=9)
    ax.set(xlabel="log₁₀ γ", ylabel="log₁₀ C", title="CV accuracy (★ the winner)")
    ax.margins(0.11)
    ax.figure.colorbar(tiles, ax=ax, extend="min")


def _tried(tuning: Tuning) -> Any:
    """A row (gamma, C, score) for each candidate, the winner first."""
    rows = [(m.params.get("gamma"), m.params["C"], s) for model, s in tuning.results for m in machines(model, "C")]
    return np.array([row for row in map(numbers, rows) if len(row) == 3 and row[2] >= 0])


def reliability(function: Callable[[], Any], task: Task) -> None:
    """How often new rows are of class 1, against their squashed decision value and what `function()` gives."""
    with picture("Stated probability against observed frequency", size=(4.4, 3.5)) as ax:
        yours = np.ravel(result_of(function(), task.X_train, task.y_train, task.X_new))
        values = _default_svms()["scaled"].fit(task.X_train, task.y_train).decision_function(task.X_new)
        ax.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1)
        for name, stated, colour in (("squashed f(x)", 1 / (1 + np.exp(-values)), ORANGE), ("yours", yours, BLUE)):
            groups = np.array_split(np.argsort(stated), 8)
            said, seen = ([each[group].mean() for group in groups] for each in (stated, task.y_new))
            ax.plot(said, seen, "o-", color=colour, markersize=4, label=name)
        ax.set(xlabel="stated probability of fraud", ylabel="share that is fraud")
        ax.legend(loc="upper left")


def claimed(script: Callable[..., Any], task: Task) -> None:
    with picture("The score that the script reports, beside its model's score on new rows", size=(6.0, 1.6)) as ax:
        model, reported = result_of(script, *task.given)
        scores = [task.score(task.y_new, model.predict(task.X_new)), reported]
        ax.bar_label(ax.barh(["new rows", "reported"], scores, 0.6, color=[BLUE, ORANGE]), fmt="{:.0%}", padding=3)
        ax.set(xlim=(0, 1.08), xticks=[0, 0.5, 1], xlabel=task.metric)
        ax.set_position((0.14, 0.3, 0.82, 0.62))


def flattery(measured: Callable[[], Mapping[str, float]]) -> None:
    with picture("How much each script flattered its score", size=(5.2, 2.6)) as ax:
        values = {name: 100 * float(value) for name, value in measured().items()}
        ax.bar_label(ax.bar(list(values), list(values.values()), 0.5, color=ORANGE), fmt="%+.1f")
        ax.set(ylabel="points of flattery")
        ax.margins(y=0.15)
