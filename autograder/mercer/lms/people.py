"""Who is who: one student goes by several ids, and two students may share a name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from mercer.gradebook.students import Person

_GROUP_WORD = "(?:group[e]?|grupp?[aeo]|groep|team|[eé]quip[eo]|группа|команда|小组)"
_GROUP_NAME = re.compile(rf"(?i)(?<![^\W_]){_GROUP_WORD}(?:[\W\d_]|.?$)|{_GROUP_WORD}[\W\d_]*$")


class Directory:
    """People, found by the strongest thing that is known of them."""

    def __init__(self, people: Iterable[Person]) -> None:
        self._index: dict[tuple[str, str], list[Person]] = defaultdict(list)
        for person in people:
            for key in dict.fromkeys(key for group in _keys(person) for key in group):
                self._index[key].append(person)

    def find(self, wanted: Person) -> list[Person]:
        """Nobody, the one person meant, or all who could be."""
        for group in _keys(wanted):
            found = dict.fromkeys(person for key in group for person in self._index.get(key, ()))
            if group and group[0][0] == "name":
                found = dict.fromkeys(person for person in found if not _differ(person, wanted))
            elif group and group[0][0] in ("id", "loose"):
                found = dict.fromkeys(
                    p for p in found if not (p.lms_id and wanted.lms_id and p.lms_id != wanted.lms_id)
                )
            if found:
                return list(found)
        return []

    def find_by_number(self, wanted: Person) -> list[Person]:
        """Never by name. A roster may give Canvas's id as its only one."""
        found = self.find(replace(wanted, first_name="", last_name=""))
        return found or [each for each in self.find(Person((wanted.lms_id,))) if not each.lms_id]


def _keys(person: Person) -> list[list[tuple[str, str]]]:
    """Keys in groups of falling strength."""
    first, last = letters(person.first_name), letters(person.last_name)
    words = "".join(sorted(map(letters, re.split(r"[\s,_]+", person.name))))
    # A spreadsheet drops leading zeros, and a login is often the start of an address.
    loose = [each.casefold().partition("@")[0].lstrip("0") for each in (*person.ids, person.email)]
    groups = [
        [("participant", person.participant)],
        [("lms", person.lms_id)],
        [("id", each) for each in person.ids],
        [("email", each.casefold()) for each in (person.email, *person.ids) if "@" in each],
        [("loose", each) for each in loose],
        [("name", each) for each in (first + last, last + first, words)],
    ]
    return [[key for key in group if key[1]] for group in groups]


def _differ(one: Person, other: Person) -> bool:
    """Whether two people of one name are known to be two."""
    pairs = ((one.lms_id, other.lms_id), (one.email.casefold(), other.email.casefold()))
    return any(a and b and a != b for a, b in pairs)


def is_named(person: Person, written: str) -> bool:
    """Whether an LMS could have made this part of a file's name from the person's name."""
    words, text = _words(person.name), letters(written)
    # Canvas runs the words together, in an order of its own, and older versions drop what is not ASCII.
    spellings = (sorted("".join(words)), sorted(re.sub(r"[^a-z0-9]", "", person.name.lower())))
    theirs = _words(written)
    if words and sorted(text) in spellings and (text.isascii() != "".join(words).isascii() or _in_turn(words, text)):
        return True
    fewer, more = sorted((set(words), set(theirs)), key=len)  # a middle name, or Moodle's prefix of a group's name
    return len(fewer) > 1 and fewer <= more


def _in_turn(words: list[str], text: str) -> bool:
    """Not an anagram: the words are there, or what is left of them in ASCII."""
    return all(word in text for word in words) or len(text) < len("".join(words))


def resembles(person: Person, written: str) -> bool:
    """Whether the name may be the person's, as another list has it."""
    words = _words(person.name)
    return not sounds_like_a_group(written) and (not words or any(len(w) > 2 and w in letters(written) for w in words))


def sounds_like_a_group(name: str) -> bool:
    return bool(_GROUP_NAME.search(name))


def _words(name: str) -> list[str]:
    return list(filter(None, map(letters, re.split(r"[\s,_-]+", name))))


def letters(name: str) -> str:
    """A name as it survives in a file name: no case, Latin accents, spaces or punctuation."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.casefold()))
    return "".join(char for char in plain if unicodedata.category(char)[0] in "LMN")


def folder_name(text: str) -> str:
    """An id that is safe as a folder's name, and in nbgrader's patterns and addresses."""
    text = unicodedata.normalize("NFC", text)
    kept = "".join(char if char in "._@-" or unicodedata.category(char)[0] in "LMN" else " " for char in text)
    return "_".join(kept.split()).lstrip("._-@").rstrip(".")[:60]
