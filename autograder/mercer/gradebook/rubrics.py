"""A question's rubric, and the score and comment that its items come to."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

from mercer.base.errors import MercerError
from mercer.base.sanitise import clean_text
from mercer.gradebook.notes import CellNote

KEYS = "1234567890bdefghijklmoqstvxyz"  # in the order shown. The other letters are the page's commands
LONGEST_COMMENT = 10_000


@dataclass(frozen=True)
class Item:
    key: str
    points: float  # 0 or less: they come off full marks
    comment: str


@dataclass(frozen=True)
class Rubrics(CellNote):
    """Each question's, from its first mark or edit on."""

    kind = "rubric"


@dataclass(frozen=True)
class Rubric:
    worth: float
    items: dict[str, Item]  # by key
    from_file: dict[str, Item]  # the course's file as it was taken, which tells a later edit of that file

    def chosen(self, keys: Collection[str]) -> list[Item]:
        return [self.items[key] for key in KEYS if key in keys and key in self.items]

    def unbounded_score(self, keys: Collection[str]) -> float:
        return self.worth + sum(item.points for item in self.chosen(keys))

    def score(self, keys: Collection[str], adjustment: float) -> float:
        return min(max(round(self.unbounded_score(keys) + adjustment, 6), 0.0), self.worth)

    def comments(self, keys: Collection[str]) -> dict[str, str]:
        return {item.key: item.comment for item in self.chosen(keys)}


def new_rubric(worth: float, in_file: Iterable[Item]) -> Rubric:
    """Every rubric starts with full marks and none, and one that the course says nothing of with half too."""
    from_file = {item.key: item for item in in_file}
    usual = [Item("1", 0.0, "Right."), Item("0", -worth, "Wrong or missing.")]
    usual += [] if from_file else [Item("2", -worth / 2, "Partly right.")]
    return Rubric(worth, {item.key: item for item in usual} | from_file, from_file)


def stored_rubric(data: dict[str, Any], worth: float) -> Rubric:
    """If the question's points have changed, the items' change in proportion."""
    items, from_file = ({key: Item(**item) for key, item in data[part].items()} for part in ("items", "from_file"))
    if data["worth"] and data["worth"] != worth:
        items = {
            key: replace(item, points=round(item.points * worth / data["worth"], 6)) for key, item in items.items()
        }
    return Rubric(worth, items, from_file)


def checked_item(data: object) -> Item:
    """From a file or the page."""
    if not isinstance(data, dict) or data.keys() != {"key", "points", "comment"}:
        raise MercerError("An item has a key, points and a comment, and nothing else.")
    key, points, comment = str(data["key"]), data["points"], data["comment"]
    if len(key) != 1 or key not in KEYS:
        raise MercerError(f"{key!r} cannot be an item's key. Use a digit, or one of {KEYS[10:]}.")
    if type(points) not in (int, float) or not -math.inf < points <= 0:
        raise MercerError(f"An item's points come off full marks, so they are 0 or a negative number, not {points!r}.")
    if not isinstance(comment, str) or not 0 < len(comment.strip()) <= LONGEST_COMMENT:
        raise MercerError(f"An item needs a comment, of at most {LONGEST_COMMENT:,} characters.")
    return Item(key, float(points), clean_text(comment).strip())
