"""The check of a split into training and test rows."""

import ast
import sys
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from mercer_checks import host
from mercer_checks.calls import beside, call_each
from mercer_checks.cell_source import parse_cell, symbols
from mercer_checks.checking import Wrong, check, claiming
from mercer_checks.checklist.events import Cell
from mercer_checks.checklist.runtime.function import seeded
from mercer_checks.checklist.slicing import needed_by
from mercer_checks.datasets import Labels, Points
from mercer_checks.studies import reading
from mercer_checks.verdict import Misconception, Verdict, passed

UNPACKED = Misconception(
    "split-order",
    "Unpacked train_test_split in the wrong order",
    "Look up the order in which it returns the four parts.",
)
CHANGED = Misconception("changed-before-split", "Scaled or changed the rows before splitting", "Split the raw rows.")
MISALIGNED = Misconception(
    "labels-misaligned",
    "Shuffled rows and labels separately",
    "One shuffle must move the rows and their labels together.",
)
UNSTRATIFIED = Misconception(
    "not-stratified", "Did not stratify the split", "A split can be told to keep the share of each class."
)
_PARTS = ("X_train", "X_test", "y_train", "y_test")
_REPLAYS = 6  # a careless split of 300 rows comes out even about one time in four


@check()
def check_split(
    X_train: Any,
    X_test: Any,
    y_train: Any,
    y_test: Any,
    *,
    of: tuple[Points, Labels],
    held: float,
    names: tuple[str, str] | None = None,
) -> Verdict:
    """Check that the four parts are a stratified split of the rows and labels `of`, with a share `held` held out.

    `names` are what the notebook calls the rows and labels. With them, a split that is even by luck fails.
    """
    with claiming(f"the split holds out {held:.0%} of the rows, with the same share of each class") as claim:
        seen = _split((X_train, X_test, y_train, y_test), *of, held)
        if names:
            _require_no_luck(names, *of, held)
        return passed(claim, "tested", seen)


def _split(parts: tuple[Any, ...], X: Points, y: Labels, held: float) -> str:
    X_train, X_test = (reading.array(part, name, 2) for part, name in zip(parts, ("X_train", "X_test"), strict=False))
    if X_test.shape[1] != X.shape[1] and len(X_test) in (len(X_train), len(X) - len(X_train)):
        raise Wrong("X_test holds one number a row, as labels do.", UNPACKED)
    y_train, y_test = reading.array(parts[2], "y_train", 1), reading.array(parts[3], "y_test", 1)
    if (len(X_train), len(X_test)) != (len(y_train), len(y_test)):
        raise Wrong(f"There are {len(X_train)} and {len(X_test)} rows, but {len(y_train)} and {len(y_test)} labels.")
    position = {tuple(row): index for index, row in enumerate(X.tolist())}
    train, test = ([position.get(tuple(row), -1) for row in part.tolist()] for part in (X_train, X_test))
    if -1 in train + test:
        raise Wrong(f"{(train + test).count(-1)} of your rows are not rows of X.", CHANGED)
    if shared := set(train) & set(test):
        raise Wrong(f"{len(shared)} rows are in both parts.", hint="A row that is trained on cannot test.")
    if sorted(train + test) != list(range(len(X))):
        raise Wrong(f"Each of the {len(X)} rows should appear once, but your parts have {len(train + test)} in all.")
    if wrong := int((np.r_[y_train, y_test] != y[train + test]).sum()):
        raise Wrong(f"{wrong} rows have lost their own label.", MISALIGNED)
    if abs(len(test) - held * len(X)) > 1:
        raise Wrong(f"{len(test)} of the {len(X)} rows are held out, which is {len(test) / len(X):.0%}.")
    for label in np.unique(y)[::-1]:
        count, fair = int((y_test == label).sum()), held * (y == label).sum()
        if abs(count - fair) > 1:
            detail = f"The test part has {count} rows of class {label}; a stratified one would have {fair:.0f}."
            raise Wrong(detail, UNSTRATIFIED)
    return f"{len(train)} rows train and {len(test)} test."


def _require_no_luck(names: tuple[str, str], X: Points, y: Labels, held: float) -> None:
    """Code that cannot be run again, or that then splits something else, shows nothing either way."""
    orders = [np.random.RandomState(seed).permutation(len(y)) for seed in range(_REPLAYS)]
    shuffled = [dict(zip(names, (X[order], y[order]), strict=True)) for order in orders]
    for parts in beside(replay, host.student_cells() or [], shuffled):
        try:
            _split(parts, X, y, held)
        except Wrong as error:
            if error.misconception == UNSTRATIFIED:
                luck = "Your split is even only by luck. Your code was run again, with the rows in another order."
                raise Wrong(f"{luck} {error}", UNSTRATIFIED) from None


def replay(cells: Sequence[Cell], inputs: Sequence[dict[str, Any]]) -> list[Any]:
    """In the student's process: the four parts that their code gives for each of the inputs, until it raises."""
    needed, _ = needed_by("_parts", [*cells, (0, f"_parts = {', '.join(_PARTS)}")])
    statements = [each for _, source in needed for each in parse_cell(source).body]

    def run(given: dict[str, Any]) -> Any:
        kept = [each for each in statements if not _loads(each, given)]
        namespace = vars(sys.modules["__main__"]) | given
        with seeded():
            exec(compile(ast.Module(kept, []), "<split>", "exec"), namespace)
        return tuple(np.asarray(part) for part in namespace["_parts"])

    return [outcome.value for outcome in call_each(run, [(each,) for each in inputs]) if not outcome.error]


def _loads(statement: ast.stmt, names: Collection[str]) -> bool:
    """Whether it gives one of the names a value that is made from none of them, as the notebook's setup does."""
    met = [each for each in symbols(statement).get_symbols() if each.get_name() in names]
    return any(each.is_assigned() for each in met) and not any(each.is_referenced() for each in met)
