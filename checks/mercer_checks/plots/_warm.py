"""Loads the pictures' fonts and fills matplotlib's caches once, before a grader forks."""

import numpy as np

from mercer_checks.datasets import rings, split
from mercer_checks.plots import picture, scatter_classes, shade


def warm_up() -> None:
    X, _, y, _ = split(*rings(20))
    with picture("A trial", panels=2) as (left, right):
        shade(left, lambda points: points[:, 0], 2, steps=3)
        scatter_classes(left, X, y, ["a", "b"])
        left.set(xlabel="x1", ylabel="x2", title="A trial", aspect="equal")
        right.imshow(np.eye(2))
