"""Work that holds what only the master has: its markers, hidden tests or model answers."""

import re
from collections.abc import Iterator, Sequence

from mercer.course.config import Course
from mercer.course.load import Prepared
from mercer.course.samples import solutions_of
from mercer.similarity.evidence import Evidence, Excerpt, excerpt
from mercer.similarity.given import Given
from mercer.similarity.pairs import BITS_PER_RUN, Index, largest_ring, needed_bits, trust_in_rarity
from mercer.similarity.tokens import Kind, Span

Weighed = tuple[float, Evidence]

CERTAIN = 100.0  # bits, for what does not happen by chance
_PARTS = {"code": "solution's code", "remarks": "solution's comments", "text": "model answer"}
_HIDDEN_CHARACTERS = 60  # students try their code, and may hit on a short test
_NATURAL = 20  # bits: a solution of five lines or so is what anyone would write
_MODEL_RUNS = 15  # of prose: a long sentence


class Secrets:
    def __init__(self, course: Course, prepared: Sequence[Prepared], given: Given) -> None:
        self._given, self._prepared = given, prepared
        released = "\n".join(given.sources)
        sources = [cell["source"] for each in prepared for cell in each.solution["cells"]]
        self._elsewhere = given.in_masters.difference(sources)  # an earlier assignment's may have been published
        delimiters = [word for usual, word in course.markers.items() if usual.startswith("BEGIN")]
        self._marked = {word: text for word in delimiters if word not in released for text in sources if word in text}
        solutions = [text for each in prepared for text in solutions_of(each.master, each.solution).values()]
        public = set(_lines("\n".join([released, *solutions])))
        self._hidden = [
            (each.master.name, test, lines)
            for each in prepared
            for test in each.master.tests
            if (lines := {line for line in _lines(test.source) if line not in public and not line.startswith("#")})
        ]

    def pasted(self, student: str, handed_in: Sequence[str]) -> list[Weighed]:
        """Markers and hidden tests are looked for in the cells as they came, since intake puts the tests back."""
        sources = [source for source in handed_in if source not in self._elsewhere]
        return [*self._markers(student, sources), *self._hidden_tests(student, sources)]

    def _markers(self, student: str, sources: Sequence[str]) -> Iterator[Weighed]:
        for word, original in self._marked.items():
            line = re.compile(rf"(?m)^[^\w\n]*{re.escape(word)}[^\w\n]*$")
            if holding := [source for source in sources if word in source and line.search(source)]:
                sides = ((student, holding[-1]), (None, original))
                shown = tuple(excerpt(who, [(text, [m.span() for m in line.finditer(text)])]) for who, text in sides)
                summary = f"The master's marker {word} is in {len(holding)} {'cells' if holding[1:] else 'cell'}."
                yield CERTAIN, Evidence("markers", "", "", summary, shown)

    def _hidden_tests(self, student: str, sources: Sequence[str]) -> Iterator[Weighed]:
        own = {source: _lines(source) for source in sources if self._hidden and source not in self._given.sources}
        held = {line for lines in own.values() for line in lines}
        found = [each for each in self._hidden if len(each[2] & held) >= 0.8 * len(each[2])]
        if sum(map(len, {line for *_, lines in found for line in lines & held})) < _HIDDEN_CHARACTERS:
            return
        for notebook, test, hidden in found:
            shown = (
                excerpt(student, [(source, _spans(lines, hidden)) for source, lines in own.items()]),
                excerpt(None, [(test.source, _spans(_lines(test.source), hidden))]),
            )
            yield CERTAIN, Evidence("hidden-tests", notebook, str(test.grade_id), "Lines of the hidden test.", shown)

    def model_answers(self, index: Index) -> dict[int, list[Weighed]]:
        """By the work's number. Code counts only if it is long, whole and rare: the solution is a natural answer."""
        found: dict[int, list[Weighed]] = {}
        for each in self._prepared:
            for name, solution in solutions_of(each.master, each.solution).items():
                is_code = each.master.by_grade_id[name].cell_type == "code"
                for kind in ("code", "remarks") if is_code else ("text",):
                    for number, bits, shown in self._like(index, (each.master.name, name), solution, is_code, kind):
                        evidence = Evidence("model-answer", each.master.name, name, f"The {_PARTS[kind]}.", shown)
                        found.setdefault(number, []).append((bits, evidence))
        needed = needed_bits(len(index.works))
        return {number: weighed for number, weighed in found.items() if sum(bits for bits, _ in weighed) >= needed}

    def _like(
        self, index: Index, place: tuple[str, str], solution: str, is_code: bool, kind: Kind
    ) -> Iterator[tuple[int, float, tuple[Excerpt, ...]]]:
        reader, students = self._given.reader, index.answered[place]
        whole = frozenset(reader.runs(solution, is_code, "code"))
        model = frozenset(reader.runs(solution, is_code, kind)) - self._given.runs
        for number, work in enumerate(index.works):
            if place not in work.passages:
                continue
            shared = work.runs(reader, place, kind) & model
            if kind == "text":
                is_telling = len(shared) >= max(_MODEL_RUNS, min(len(model) / 3, 2 * _MODEL_RUNS))
                bits = CERTAIN if is_telling else 0.0
            else:
                answers = {frozenset(reader.runs(each.source, each.is_code, "code")) for each in work.passages[place]}
                if len(shared) < 0.9 * len(model) or (answers - {whole}) & self._given.samples:
                    continue
                rare = sum(len(index.holders[run]) <= largest_ring(students) for run in shared)
                bits = rare * BITS_PER_RUN[kind] * trust_in_rarity(kind, students) - _NATURAL
            if bits > 0:
                original = excerpt(None, [(solution, reader.spans(solution, is_code, kind, shared))])
                yield number, bits, (work.showing(reader, kind, shared), original)


def _lines(source: str) -> dict[str, Span]:
    """Where each line is, by its text without spaces and with one kind of quote."""
    return {"".join(line[0].split()).replace("'", '"'): line.span() for line in re.finditer(r"\S.*", source)}


def _spans(lines: dict[str, Span], wanted: set[str]) -> list[Span]:
    return sorted(span for line, span in lines.items() if line in wanted)
