"""Telling which file a path means, when neither the working folder nor all of the path is known."""

from collections.abc import Iterable
from itertools import takewhile


def best_match(path: str, others: Iterable[str]) -> str | None:
    """The one path whose end agrees with this one's for longest. `?` stands for a part that cannot be told."""
    matches: dict[int, list[str]] = {}
    for other in others:
        pairs = list(zip(_known_end(path), _known_end(other), strict=False))
        if pairs and all(mine == theirs for mine, theirs in pairs):
            matches.setdefault(len(pairs), []).append(other)
    best = matches[max(matches)] if matches else []
    return best[0] if len(best) == 1 else None


def _known_end(path: str) -> Iterable[str]:
    parts = reversed(path.replace("\\", "/").split("/"))
    return takewhile(lambda part: part not in ("", ".", "..") and "?" not in part, parts)
