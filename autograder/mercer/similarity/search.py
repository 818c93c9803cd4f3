"""From an assignment's submitted folders to the evidence."""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from mercer.base.errors import NotGradable
from mercer.course.config import Course
from mercer.course.load import assemble, prepare
from mercer.course.versions import ID_CELL, id_line
from mercer.gradebook.groups import Membership
from mercer.gradebook.results import read_records
from mercer.gradebook.versions import owners_of_ids
from mercer.intake import read_submission
from mercer.similarity.evidence import Evidence, Excerpt, Group, Kind, LikeTheMaster, Similarity, excerpt
from mercer.similarity.given import Given, read_given
from mercer.similarity.master import CERTAIN, Secrets, Weighed
from mercer.similarity.pairs import Index, Match, Pair, largest_ring, needed_bits, weigh
from mercer.similarity.work import Work, work_of
from mercer_checks.versions import plain_id

Link = tuple[float, tuple[str, str], Callable[[], list[Evidence]]]  # bits, students, and what makes its evidence

_ID_BITS = 4  # for each character of a random id


def find_similar(course: Course, name: str, progress: Callable[[int, int], None] | None = None) -> Similarity:
    """Runs no student's code. Where the work has been graded, the results tell which shared code is a mistake."""
    prepared = prepare(course, name)
    assignment = assemble(course, name, prepared)
    given, records = read_given(course, assignment), read_records(course, name)
    secrets = Secrets(course, prepared, given)
    teams = {student: member.name for student, member in Membership.load(course, name).items()}
    works, unread, from_master = [], {}, {}
    students = course.students(name)
    for done, student in enumerate(students, 1):
        try:
            submission = read_submission(course.folder("submitted", name, student), assignment, course.ignore)
        except NotGradable as cause:
            unread[student] = str(cause)
        else:
            works.append(work_of(assignment, given, submission, student, teams.get(student, ""), records.get(student)))
            from_master[student] = secrets.pasted(student, submission.handed_in)
        if progress:
            progress(done, len(students))
    index = Index(_once_a_team(works), given)
    for number, weighed in secrets.model_answers(index).items():
        from_master[index.works[number].student] += weighed
    owners = owners_of_ids(course) | {plain_id(student): {student} for student in students}
    links = [*_links(index, given), *_borrowed_versions(works, owners, teams)]
    return Similarity(len(works), _groups(links), _like_the_master(from_master), unread)


def _once_a_team(works: Sequence[Work]) -> list[Work]:
    """The same work in several members' folders would look common."""
    distinct = {(work.team, repr(work.passages)) if work.team else work.student: work for work in reversed(works)}
    return sorted(distinct.values(), key=lambda work: work.student)


def _links(index: Index, given: Given) -> Iterator[Link]:
    works, matches, ids = index.works, index.matches(), _shared_ids(index.works)
    needed = needed_bits(len(works))
    for pair in matches.keys() | ids.keys():
        one, other = (works[number] for number in pair)
        if one.team and one.team == other.team:
            continue
        bits, telling = weigh(matches.get(pair, []), len(index.answered))
        same_ids = ids.get(pair, [])
        if same_ids:
            luck = math.log2(len(one.added) * len(other.added))
            bits = max(bits, 0) + min(CERTAIN, _ID_BITS * sum(map(len, same_ids)) - luck)
        if bits >= needed:
            yield bits, (one.student, other.student), functools.partial(_shown, index, given, pair, telling, same_ids)


def _shared_ids(works: Sequence[Work]) -> dict[Pair, list[str]]:
    holders, found = defaultdict(list), defaultdict(list)
    for number, work in enumerate(works):
        for cell_id in work.added:
            holders[cell_id].append(number)
    for cell_id, numbers in holders.items():
        for pair in itertools.combinations(numbers, 2) if len(numbers) <= largest_ring(len(works)) else ():
            found[pair].append(cell_id)
    return found


def _shown(index: Index, given: Given, pair: Pair, matches: list[Match], ids: list[str]) -> list[Evidence]:
    works, evidence = [index.works[number] for number in pair], []
    if ids:
        summary = "Cells that they added have the same ids, which the editor draws at random."
        evidence.append(Evidence("cell-ids", "", "", summary, tuple(_listing(work, ids) for work in works)))
    for match in matches:
        shown = tuple(work.showing(given.reader, match.kind, set(match.runs)) for work in works)
        what = "Code in common, apart from names and layout." if match.kind == "code" else "Words in common."
        if match.is_mistake:
            what = "Code in common, which fails in the same way. It is no mistake that the checks know."
        count = match.others + 2 if match.others else "Only these two"
        summary = f"{what} {count} of the {index.answered[match.place]} who answered have all of it."
        kind: Kind = "mistake" if match.is_mistake else "code" if match.kind == "code" else "text"
        evidence.append(Evidence(kind, *match.place, summary, shown))
    return evidence


def _listing(work: Work, ids: list[str]) -> Excerpt:
    beginnings = (work.added[each].source.strip().partition("\n")[0][:60] for each in ids)
    lines = [f"{each}  {beginning or '(empty)'}" for each, beginning in zip(ids, beginnings, strict=True)]
    return excerpt(work.student, [(line, [(0, len(each))]) for each, line in zip(ids, lines, strict=True)])


def _borrowed_versions(
    works: Sequence[Work], owners: Mapping[str, set[str]], teams: Mapping[str, str]
) -> Iterator[Link]:
    for work in works:
        for stated in sorted(work.stated & owners.keys() - {plain_id(work.student)}):
            if work.student in owners[stated] or (work.team and work.team in map(teams.get, owners[stated])):
                continue
            owner, line = min(owners[stated]), id_line(stated)
            summary = f"{work.student} states the id of {owner}. A slip in typing it could do that too."
            evidence = [Evidence("version", "", ID_CELL, summary, (Excerpt(work.student, line, ((0, len(line)),)),))]
            yield 0.0, (work.student, owner), evidence.copy


def _groups(links: list[Link]) -> tuple[Group, ...]:
    """Students who are linked, however indirectly. In a ring, the strongest links that join it speak for the rest."""
    rings: dict[str, list[str]] = {}
    kept: list[tuple[str, list[Evidence]]] = []
    for bits, students, evidence in sorted(links, key=lambda link: (-round(link[0], 6), link[1])):
        one, other = (rings.setdefault(student, [student]) for student in students)
        if one is not other or not bits:  # a borrowed version weighs nothing, and is always told
            kept.append((students[0], evidence()))
        if one is not other:
            one += other
            rings |= dict.fromkeys(other, one)
    groups: dict[tuple[str, ...], list[Evidence]] = defaultdict(list)
    for student, found in kept:
        groups[tuple(sorted(rings[student]))] += found
    return tuple(Group(students, tuple(found)) for students, found in groups.items())


def _like_the_master(found: Mapping[str, list[Weighed]]) -> tuple[LikeTheMaster, ...]:
    named = sorted((student for student in found if found[student]), key=lambda s: -sum(bits for bits, _ in found[s]))
    return tuple(LikeTheMaster(student, tuple(evidence for _, evidence in found[student])) for student in named)
