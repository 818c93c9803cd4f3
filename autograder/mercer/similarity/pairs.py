"""Which pairs share more than chance explains.

Evidence is counted in bits, and n bits is odds of 2**n to 1 against chance. The class itself says what chance is.
Only runs that few students have make pairs, so the cost grows with the class and not with its square.
"""

import bisect
import functools
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from mercer.gradebook.marks import Key
from mercer.similarity.given import Given
from mercer.similarity.tokens import KINDS, Kind
from mercer.similarity.work import Work

Pair = tuple[int, int]  # indices of works, the lower first
Section = tuple[Key, Kind]
Holders = tuple[int, ...]

BITS_PER_RUN: dict[Kind, float] = {"code": 0.5, "remarks": 1.5, "text": 1.5}
_A_PHRASE = 6  # bits, which any two answers may have in common
_BY_CHANCE = 14  # bits more, in a whole submission: with the former, a sentence or five lines of code
_MOST_HOLDERS = 25
_MARGIN = 8  # bits beyond what the number of pairs would bring about
_SMALL_CLASS = 6  # at this size, half of the code that looks rare is taken to be an ordinary way to answer
_PRESUMED = 3  # original answers that a class is credited with before any is seen
_MOSTLY = 0.6  # the share of an answer that makes it an echo of another
_LUCK = 2  # bits by which a pair's rank in one answer flatters it


@dataclass(frozen=True)
class Match:
    """What two students share of one kind, in one answer."""

    place: Key
    kind: Kind
    runs: tuple[int, ...]
    others: int  # the other students who have all of it
    is_mistake: bool
    rarity: float  # bits, from how few pairs share as much there
    length: float  # bits, from how much more it is than anyone shares by chance


def most_holders(students: int) -> int:
    """Beyond this, a run is something that the class has."""
    return max(2, min(students // 3, _MOST_HOLDERS))


def largest_ring(students: int) -> int:
    """Where more have one whole passage, it may as well have been on the board."""
    return min(most_holders(students), 4 + students // 12)


def needed_bits(students: int) -> float:
    return math.log2(max(math.comb(students, 2), 64)) + _MARGIN


def trust_in_rarity(kind: Kind, students: int) -> float:
    return 1.0 if kind == "text" else students / (students + _SMALL_CLASS)


class Index:
    """Who has each run."""

    def __init__(self, works: Sequence[Work], given: Given) -> None:
        self.works, self._given = works, given
        self.answered = Counter(place for work in works for place in work.passages)
        self.holders: dict[int, list[int]] = defaultdict(list)
        self._home: dict[int, Section] = {}  # where it was first seen, so that it counts once even if it was moved
        for number, work in enumerate(works):
            seen: set[int] = set()
            for section in itertools.product(work.passages, KINDS):
                runs = work.runs(given.reader, *section) - given.runs - seen
                seen |= runs
                for run in runs:
                    self.holders[run].append(number)
                    self._home.setdefault(run, section)

    def matches(self) -> dict[Pair, list[Match]]:
        sections: dict[Section, dict[Holders, list[int]]] = defaultdict(lambda: defaultdict(list))
        for run, holders in self.holders.items():
            section = self._home[run]
            if run not in self._given.natural and len(holders) <= most_holders(self.answered[section[0]]):
                sections[section][tuple(holders)].append(run)
        found = defaultdict(list)
        for section, rare in sections.items():
            for pair, match in self._weigh(*section, rare):
                found[pair].append(match)
        return found

    def _weigh(self, place: Key, kind: Kind, rare: dict[Holders, list[int]]) -> Iterator[tuple[Pair, Match]]:
        students = max(2, self.answered[place])
        overlaps = _Overlaps(rare, students, BITS_PER_RUN[kind] * trust_in_rarity(kind, students))
        for pair, bits in overlaps.shared.items():
            mistakes = {self.works[each].mistakes.get(place) for each in pair}
            if is_mistake := kind == "code" and len(mistakes) == 1 and None not in mistakes:
                bits *= 2  # there are few ways to be right, and many to be wrong
            rarity, length = min(bits, overlaps.rarity(pair)), overlaps.length(pair, bits)
            if rarity > _LUCK or length:
                runs = tuple(run for holders in overlaps.sources[pair] for run in rare[holders])
                others = len(set.intersection(*map(set, overlaps.sources[pair]))) - 2
                yield pair, Match(place, kind, runs, others, is_mistake, rarity, length)


class _Overlaps:
    """How much each pair shares in one section, and how remarkable that is in this class."""

    def __init__(self, rare: dict[Holders, list[int]], students: int, bits_per_run: float) -> None:
        self._pairs, self._largest_ring = math.comb(students, 2), largest_ring(students)
        self._unusual: dict[int, float] = defaultdict(float)  # bits of each student's answer
        self.shared: dict[Pair, float] = defaultdict(float)
        self.sources: dict[Pair, list[Holders]] = defaultdict(list)  # who has what they share, the largest part first
        for holders, runs in sorted(rare.items(), key=lambda item: (-len(item[1]), item[0])):
            bits = bits_per_run * len(runs) * math.log(2 * students / max(2, len(holders))) / math.log(students)
            for holder in holders:
                self._unusual[holder] += bits
            for pair in itertools.combinations(holders, 2):
                self.shared[pair] += bits
                self.sources[pair].append(holders)
        self._ranked = sorted(self.shared.values())
        self._alike = dict.fromkeys(self._unusual, 1)  # how many have much the same answer as each student
        for pair, bits in self.shared.items():
            for student in pair:
                self._alike[student] += bits >= _MOSTLY * self._unusual[student]
        self._count_all = functools.cache(functools.partial(self._count, self._unusual))

    def rarity(self, pair: Pair) -> float:
        as_much = len(self._ranked) - bisect.bisect_left(self._ranked, 0.9 * self.shared[pair])
        return max(0.0, math.log2(self._pairs / as_much))

    def length(self, pair: Pair, bits: float) -> float:
        """A part of two long answers tells less than the whole of two short ones.

        And where other unusual answers come in threes and fours, there are only so many ways, and a two means little.
        """
        part = bits * min(1.0, bits / min(self._unusual[student] for student in pair))
        ring, size = self.sources[pair][0], round(bits)
        if part <= _A_PHRASE or len(ring) > self._largest_ring:
            return 0.0
        everyone, theirs = self._count_all(len(ring), size), self._count(ring, len(ring), size)
        originals, echoes = _PRESUMED + everyone[0] - theirs[0], everyone[1] - theirs[1]
        return max(0.0, part * (originals / (originals + echoes)) ** 2 - _A_PHRASE)

    def _count(self, students: Iterable[int], ring: int, bits: int) -> tuple[float, float]:
        """Answers of about this size: those that are nobody else's, and those that come about as often as this."""
        originals = echoes = 0.0
        for student in students:
            weight, alike = min(1.0, self._unusual[student] / bits) ** 2, self._alike[student]
            if alike == 1:
                originals += weight
            elif alike <= 2 * ring + 1:
                echoes += weight / 4 if alike == 2 else weight  # other twos may be copies themselves
        return originals, echoes


def weigh(matches: Sequence[Match], places: int) -> tuple[float, list[Match]]:
    """The bits of the best case that a pair's matches make, less the luck in picking it; and those matches."""
    by_place = defaultdict(list)
    for match in matches:
        by_place[match.place].append(match)

    def rarity(found: list[Match]) -> float:
        """An answer's code and its comments come together, so they count once."""
        return max(match.rarity for match in found) - _LUCK

    def length(found: list[Match]) -> float:
        return sum(match.length for match in found)

    def case(count: int) -> float:
        beyond_chance = max(0.0, sum(map(length, best[:count])) - _BY_CHANCE)
        return sum(map(rarity, best[:count])) + beyond_chance - math.log2(math.comb(places, count))

    best = sorted(by_place.values(), key=lambda found: -rarity(found) - length(found))
    total, count = max((case(count), count) for count in range(len(best) + 1))
    rarest = [max(found, key=lambda match: match.rarity) for found in best[:count]]
    return total, [match for found in best[:count] for match in found if match.length or match in rarest]
