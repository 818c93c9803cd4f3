"""What the search finds, as plain data."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from mercer.base.results import VERSION
from mercer.similarity.tokens import Span

Kind = Literal["code", "mistake", "text", "cell-ids", "version", "markers", "hidden-tests", "model-answer"]

_LONGEST = 4000  # characters of an excerpt
_LEAD = 300  # of them before what is shared, where it must be cut


@dataclass(frozen=True)
class Excerpt:
    student: str | None  # None for the master
    text: str
    shared: tuple[Span, ...]


@dataclass(frozen=True)
class Evidence:
    kind: Kind
    notebook: str
    cell: str  # the answer's grade_id, if it is in or below one
    summary: str
    excerpts: tuple[Excerpt, ...]


@dataclass(frozen=True)
class Group:
    students: tuple[str, ...]
    evidence: tuple[Evidence, ...]


@dataclass(frozen=True)
class LikeTheMaster:
    student: str
    evidence: tuple[Evidence, ...]


@dataclass(frozen=True)
class Similarity:
    """Each list has the strongest first."""

    compared: int = 0
    groups: tuple[Group, ...] = ()
    like_the_master: tuple[LikeTheMaster, ...] = ()
    unread: dict[str, str] = field(default_factory=dict)  # why, by student


def document(found: Similarity) -> dict[str, Any]:
    """What `mercer similar --json` writes."""
    plain = asdict(found)
    return {"version": VERSION, "groups": plain["groups"], "like_the_master": plain["like_the_master"]}


def excerpt(student: str | None, parts: list[tuple[str, list[Span]]]) -> Excerpt:
    """Of the cells in which something is shared, one after another."""
    text, shared = "", list[Span]()
    for source, spans in parts:
        if spans:
            text += "\n\n" if text else ""
            shared += [(start + len(text), end + len(text)) for start, end in spans]
            text += source.rstrip()
    cut = max(0, shared[0][0] - _LEAD) if shared and len(text) > _LONGEST else 0
    shown = text[cut : cut + _LONGEST]
    spans = [(start - cut, min(end - cut, len(shown))) for start, end in shared if start - cut < len(shown)]
    return Excerpt(student, shown + (" …" if len(text) > cut + _LONGEST else ""), tuple(spans))
