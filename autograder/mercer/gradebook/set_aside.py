"""What a person entered for one student's cells that are gone, or have gone by another name."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from typing import Any

from mercer.gradebook.marks import Key
from mercer.gradebook.notes import Note


@dataclass(frozen=True)
class Entered:
    """One row of `grade` or `comment` that a person has written in."""

    table: str
    names: tuple[Key, ...]  # that its cell has had, the latest last
    values: dict[str, Any]
    worth: float
    work: str  # the digest of the answer that it was for, if that is known
    in_use: bool = False  # a row has it now, under the latest name


@dataclass(frozen=True)
class Kept(Note):
    kind = "kept"
    entries: list[dict[str, Any]]


class SetAside:
    """Through one release: first `put` for each row that goes, then `take` for each that comes."""

    def __init__(self, kept: Kept | None = None) -> None:
        stored = [Entered(**each) for each in kept.entries] if kept else []
        self._entries = [
            replace(each, names=tuple((notebook, cell) for notebook, cell in each.names)) for each in stored
        ]
        self._just_put: list[Entered] = []

    def put(self, table: str, key: Key, entry: Entered | None) -> None:
        earlier = next((e for e in self._entries if e.in_use and (e.table, e.names[-1]) == (table, key)), None)
        if earlier:
            self._entries.remove(earlier)
            if entry is None:  # a person has cleared it since, so it comes back only to be looked at
                self._entries.insert(0, replace(earlier, names=earlier.names[:-1], work="", in_use=False))
            elif entry.work != earlier.work:  # the new name may have been another question's after all
                self._entries.insert(0, replace(earlier, names=earlier.names[:-1], in_use=False))
        if entry:
            self._entries.append(entry := replace(entry, names=earlier.names if earlier else entry.names))
            self._just_put.append(entry)

    def take(self, table: str, key: Key, old: Key | None, notebooks: Collection[str]) -> Entered | None:
        """For a new row, whose cell seems to be the `old` one renamed. `notebooks` are those of the assignment now."""
        latest_first = [entry for entry in reversed(self._entries) if entry.table == table]
        free = [entry for entry in latest_first if not entry.in_use]
        moving = [entry for entry in free if entry in self._just_put and entry.names[-1] in (old, key)]
        choices = (
            [entry for entry in moving if key in entry.names],
            [entry for entry in free if key in entry.names],
            moving,
            [
                e
                for e in free
                if e not in self._just_put and e.names[-1][1] == key[1] and e.names[-1][0] not in notebooks
            ],
            [entry for entry in latest_first if key in entry.names],  # back beside the cell that was taken for it
        )
        if (entry := next((found[0] for found in choices if found), None)) is None:
            return None
        others = tuple(name for name in entry.names if name != key)
        names = others if entry.in_use else (*others, key)
        self._entries[self._entries.index(entry)] = replace(entry, names=names, in_use=True)
        return entry

    def left_behind(self) -> list[Entered]:
        return [entry for entry in self._just_put if entry in self._entries]

    def kept(self) -> Kept | None:
        entries = [asdict(entry) for entry in self._entries if len(entry.names) > entry.in_use]
        return Kept(entries) if entries else None
