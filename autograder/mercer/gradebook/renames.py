"""Which of a master's new cells are old ones under another name, or in another notebook."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path

from mercer.course.master import cells_in, grade_id_of
from mercer.gradebook.marks import Key


@dataclass(frozen=True)
class Known:
    """A cell as the gradebook has it."""

    key: Key
    source: str
    kinds: frozenset[type]


def find_renames(old: list[Known], new: list[Known], released: Path) -> dict[Key, Key]:
    """Old names by new. `new` is in the master's order, and `released` is the folder of the last release."""
    keys = ((path.stem, grade_id_of(cell)) for path in sorted(released.glob("*.ipynb")) for cell in cells_in(path))
    order = {key: index for index, key in enumerate(keys)}
    contents = {id(cell): whole for cells in (old, new) for cell, whole in _with_notebooks(cells)}
    staying = {cell.key for cell in old} & {cell.key for cell in new}
    old = sorted((cell for cell in old if cell.key not in staying), key=lambda cell: order.get(cell.key, 0))
    new = [cell for cell in new if cell.key not in staying]
    renamed: dict[Key, Key] = {}
    likenesses: tuple[Callable[[Known], Hashable], ...] = (
        lambda cell: (cell.key[1], contents[id(cell)]),  # two notebooks may use the same names
        lambda cell: cell.key[1],
        lambda cell: (cell.source, cell.kinds),
        lambda cell: cell.kinds if len(cell.kinds) > 1 else id(cell),  # a written answer, with another stub
    )
    for likeness in likenesses:
        alike: dict[Hashable, tuple[list[Key], list[Key]]] = defaultdict(lambda: ([], []))
        taken = {*renamed, *renamed.values()}
        for side, cells in enumerate((new, old)):
            for cell in cells:
                if cell.key not in taken:
                    alike[likeness(cell)][side].append(cell.key)
        # A wrong pair gives no wrong total: a mark is held for another look unless the answer under it is the same.
        renamed |= {now: was for added, removed in alike.values() for now, was in zip(added, removed, strict=False)}
    return renamed


def _with_notebooks(cells: list[Known]) -> list[tuple[Known, frozenset[tuple[str, str]]]]:
    """Each cell, with all that its notebook holds."""
    names = {cell.key[0] for cell in cells}
    whole = {name: frozenset((cell.key[1], cell.source) for cell in cells if cell.key[0] == name) for name in names}
    return [(cell, whole[cell.key[0]]) for cell in cells]
