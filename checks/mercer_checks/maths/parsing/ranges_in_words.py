"""Ranges of numbers that are given in words, as in "between -4 and 4 inclusive"."""

import re

from mercer_checks.checking import Unreadable

_COMPARISONS = {
    "at most|no (?:more|greater|larger) than|(?:less|smaller) than or equal to": "<=",
    "at least|no (?:less|smaller) than|(?:greater|larger|more) than or equal to": ">=",
    "(?:strictly )?(?:(?:less|smaller) than|below)": "<",
    "(?:strictly )?(?:(?:greater|larger|more) than|above)": ">",
    "non-?negative": ">= 0",
    "non-?positive": "<= 0",
    "(?:strictly )?positive": "> 0",
    "(?:strictly )?negative": "< 0",
}
_IS = r"(?:\b(?:is|must be|lies)\s+)?"
_RANGE = re.compile(
    rf"(?P<subject>.*?){_IS}(?P<strictly>strictly\s+)?\b(?:between|from)\b(?P<one>.+?)\b(?:and|to)\b(?P<other>.+?)"
    r"(?:[,(\s]+(?:both )?(?:ends |endpoints )?(?:(?P<closed>inclusive|included)|(?P<open>exclusive|excluded))\)?)?",
    re.IGNORECASE,
)
_LONGEST = 200  # the pattern above backtracks, and nobody needs more words than this


def as_inequalities(text: str, variable: str) -> str:
    """The text with its words for ranges and comparisons put into signs."""
    if len(text) <= _LONGEST and (found := _RANGE.fullmatch(text)):
        is_open = bool(found["strictly"] or found["open"])
        if is_open == bool(found["closed"]):
            raise Unreadable("does not say whether its ends belong. Add “inclusive” or “exclusive”, or use ≤ or <.")
        subject = re.sub(r"(?i)\b(?:all|any|every|the|real|numbers?|values?|of)\b", "", found["subject"]).strip()
        subject, negations = re.subn(r"(?i)\s*\b(?:is )?not$", "", subject)
        ends = f"({found['one']}, {found['other']})"  # in either order
        return "not " * negations + ("<" if is_open else "<=").join((f"min{ends}", subject or variable, f"max{ends}"))
    worded = text
    for words, sign in _COMPARISONS.items():
        worded = re.sub(rf"(?i){_IS}\b(?:{words})\b", f" {sign} ", worded)
    # "at least -4 and at most 4" leaves its subject unsaid.
    subject = re.split("[<>]", worded)[0].strip() or variable
    return (
        text if worded == text else re.sub(r"(?i)(^|\b(?:and|or)\b)\s*(?=[<>])", lambda m: f"{m[1]} {subject} ", worded)
    )
