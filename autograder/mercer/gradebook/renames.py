"""Which of a master's new cells are old ones under another name, or in another notebook."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path

from mercer.course.master import grade_id_of
from mercer.gradebook.marks import Key


@dataclass(frozen=True)
class Known:
    """A cell as the gradebook has it."""

    key: Key
    source: str
    kinds: frozenset[type]


def find_renames(old: list[Known], new: list[Known], released: Path) -> dict[Key, Key]:
    """Old names by new. `new` is in the master's order, and `released` is the folder of the last release."""
    order = {key: index for index, key in enumerate(_keys_in(released))}
    staying = {cell.key for cell in old} & {cell.key for cell in new}
    old = sorted((cell for cell in old if cell.key not in staying), key=lambda cell: order.get(cell.key, 0))
    new = [cell for cell in new if cell.key not in staying]
    renamed: dict[Key, Key] = {}
    likenesses: tuple[Callable[[Known], Hashable], ...] = (lambda c: c.key[1], lambda c: (c.source, c.kinds))
    for likeness in likenesses:
        alike: dict[Hashable, tuple[list[Key], list[Key]]] = defaultdict(lambda: ([], []))
        taken = {*renamed, *renamed.values()}
        for side, cells in enumerate((new, old)):
            for cell in cells:
                if cell.key not in taken:
                    alike[likeness(cell)][side].append(cell.key)
        # A wrong pair is harmless: a mark is held for another look unless the answer under it is the same.
        renamed |= {now: was for added, removed in alike.values() for now, was in zip(added, removed, strict=False)}
    return renamed


def _keys_in(folder: Path) -> list[Key]:
    try:
        notebooks = {path.stem: json.loads(path.read_bytes())["cells"] for path in sorted(folder.glob("*.ipynb"))}
        return [(name, grade_id_of(cell) or "") for name, cells in notebooks.items() for cell in cells]
    except (OSError, ValueError, KeyError):
        return []
