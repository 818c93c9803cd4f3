"""A roster as the gradebook's students: the id of each, and the groups that they work in."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

from mercer.base.errors import MercerError
from mercer.gradebook.students import Person
from mercer.lms.people import Directory, folder_name, letters
from mercer.lms.systems.interface import Sheet


class Groups:
    def __init__(self, names: Mapping[str, str]) -> None:
        """`names` gives each student's group, or an empty string."""
        self.of = {student: name for student, name in names.items() if name}
        self.members: dict[str, list[str]] = defaultdict(list)
        self._by_letters: dict[str, dict[str, None]] = defaultdict(dict)
        for student, name in sorted(self.of.items()):
            self.members[name].append(student)
            self._by_letters[letters(_plain(name))][name] = None

    def called(self, written: str) -> list[str]:
        """The groups that a file's name may mean."""
        return [written] if written in self.members else list(self._by_letters.get(letters(written) or written, ()))


def groups_on(roster: Sheet, ids: Mapping[Person, str]) -> dict[str, str]:
    """By student. Names that differ only in how they were typed are one group."""
    names: dict[str, str] = {}
    spelling: dict[str, str] = {}
    for person, row in roster.people:
        name = spelling.setdefault(_plain(written := roster.lms.group(roster, row)), written)
        if names.setdefault(ids[person], name) != name:
            raise MercerError(f"{roster.path}, line {row.line}, puts {person.label} in a second group.")
    return names


def _plain(name: str) -> str:
    return re.sub(r"^(\d+)[.,]0+$", r"\1", unicodedata.normalize("NFKC", name).casefold().rstrip("."))


def ids_on(roster: Sheet, enrolled: list[Person]) -> dict[Person, str]:
    """The id of each person on the roster. Whoever is in the gradebook already keeps the id that they have."""
    directory = Directory(enrolled)
    people = list(dict.fromkeys(person for person, _ in roster.people))
    namesakes = Counter(person.name for person in people)
    ids = {}
    for person in people:
        # A name alone is no proof of identity where the roster gives ids of its own.
        by_name = not person.ids and namesakes[person.name] == 1
        found = directory.find(person if by_name else replace(person, first_name="", last_name=""))
        if roster.lms.free_form and person.ids:
            found = [each for each in found if each.ids[0].lstrip("0") == person.ids[0].lstrip("0") or each.lms_id]
        ids[person] = found[0].ids[0] if len(found) == 1 else new_id(person)
    shared = Counter(student.casefold() for student in ids.values())
    for person in [person for person in people if shared[ids[person].casefold()] > 1]:
        ids[person] = folder_name(next(iter(person.ids), "") or person.email or f"{person.name} {person.participant}")
    for student, count in Counter(map(str.casefold, ids.values())).items():
        if count > 1 or not student:
            raise MercerError(f"{roster.path} has students whose folders would be named alike: {student!r}.")
    return ids


def new_id(person: Person) -> str:
    blind = person.participant and len(person.name.split()) < 2  # under blind marking all are called "Participant"
    name = f"{person.name} {person.participant}" if blind else person.name
    choices = (*person.ids, person.email.partition("@")[0], person.lms_id, name, person.participant)
    return next(filter(None, map(folder_name, choices)), "")
