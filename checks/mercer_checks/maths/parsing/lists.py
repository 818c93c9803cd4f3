"""Several statements in one text, written without a comma between each and the next."""

import itertools
import re

from mercer_checks.maths.parsing.brackets import depth_at
from mercer_checks.maths.parsing.trees import Names
from mercer_checks.readings import choose, guess

_JOINS = r"[-+*/^=≈<>≠∈,;&∨⇒⇔∴(\[{]|\b(?:and|or|if|for|when|else|otherwise|implies)\b"
_SHARED = re.compile(
    r"(?<![^,;])(?P<low> *[-\d./]+ *<=?)? *(?P<names>\w+(?: *, *\w+)+) *(?P<bound>(?:[<>]=?|≠) *[-\d./]+) *(?![^,;])"
)
_SOLVED = re.compile(r"[^\W\d]\w*\s*=[-\d./ ]+")


def with_commas(text: str, names: Names) -> str:
    return _shared_bound(_lines(text), names)


def _lines(text: str) -> str:
    """A line that is a whole equation does not run on into the next. They may still be steps of working."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    joined = lines[0] if lines else ""
    breaks = 0
    for before, line in itertools.pairwise(lines):
        runs_on = re.search(f"(?:{_JOINS})$", before) or re.match(rf"(?!-\S|\()(?:{_JOINS})", line)
        are_claims = all(re.search("[=<>≠∈]", each) for each in (joined, line))
        is_new = are_claims and not runs_on and not depth_at(joined, len(joined))
        joined, breaks = joined + (", " if is_new else "\n") + line, breaks + is_new
    if breaks and not all(map(_SOLVED.fullmatch, lines)):
        guess("Its lines were read as one list, and not as steps of working.")
    return joined if breaks else text


def _shared_bound(text: str, names: Names) -> str:
    """In "x, y ≥ 0" the bound is on both. In "0 ≤ x, y ≤ 4" each may be."""

    def spread(found: re.Match[str]) -> str:
        each, low = re.findall(r"\w+", found["names"]), found["low"] or ""
        if len(set(each)) < len(each) or not set(each) <= set(names) or depth_at(text, found.start()):
            return found[0]
        meanings = ("a bound on each", "a bound on the nearest alone")[:: -1 if low else 1]
        if meanings[choose("bound", found[0].strip(), *meanings, usual=True)] != "a bound on each":
            return found[0]
        return ", ".join(f"{low} {name} {found['bound']}" for name in each)

    return _SHARED.sub(spread, text)
