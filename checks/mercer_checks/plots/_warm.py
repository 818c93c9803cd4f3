"""Loads the pictures' fonts, fills matplotlib's caches and makes blank figures once, before a grader forks."""

import numpy as np

from mercer_checks.datasets import rings, split
from mercer_checks.plots import picture, scatter_classes, shade
from mercer_checks.plots.canvas import keep_spare_figures


def warm_up() -> None:
    X, _, y, _ = split(*rings(20))
    with picture("A trial", panels=2) as (left, right):
        shade(left, lambda points: points[:, 0], 2, steps=3)
        scatter_classes(left, X, y, ["a", "b"])
        left.set(xlabel="x1", ylabel="x2", title="A trial", aspect="equal")
        right.imshow(np.eye(2))
    keep_spare_figures(panels=1, count=6)
    keep_spare_figures(panels=2, count=1)
