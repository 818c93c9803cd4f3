"""Multiple choice. No message says which option is right, or how near a wrong answer came."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from mercer_checks import readings
from mercer_checks.answers import refuse_blank
from mercer_checks.checking import Unreadable, check, from_the_test
from mercer_checks.everyday.plain import is_number, listing, plain, shown
from mercer_checks.everyday.seals import Sealed
from mercer_checks.verdict import Misconception, Verdict, failed, passed

_DECIMAL = r"-?\d+(\.\d+)?"


@check()
def check_choice(
    answer: object,
    options: Iterable[Any],
    right: object = None,
    *,
    name: str = "the answer",
    several: bool = False,
    mistakes: Mapping[Any, Misconception] | None = None,
) -> Verdict:
    """The answer is the `right` one of the options, or with `several` just the right ones. `right` may be sealed.

    Without `right` only the answer's form is checked, which suits the visible part of a test.
    """
    options = [plain(option) for option in (re.findall(r"[^\s,]", options) if isinstance(options, str) else options)]
    if right is not None and not isinstance(right, Sealed):
        with from_the_test("right choice"):
            right = _chosen(right, options, several)
    chosen = _chosen(answer, options, several)
    if right is None:
        return passed(f"{name} is {'a set' if several else 'one'} of the options", "tested", "It is marked later.")
    claim = f"{name} is the right choice"
    if isinstance(right, Sealed):
        forms = [chosen, *chosen] if len(chosen) == 1 else [chosen]
        is_right = any(map(right.holds, forms))
    else:
        is_right = chosen == right
    if is_right:
        return passed(claim, "tested")
    causes = [cause for option, cause in (mistakes or {}).items() if option in chosen]
    said = f"You chose {listing(chosen, 26) or 'none of them'}."
    return failed(claim, said + " That is not all the right options and only those." * several, *causes[:1])


def _key(option: Any) -> str:
    if is_number(option) and not isinstance(option, int):
        return shown(float(option.real), 14)
    text = " ".join(unicodedata.normalize("NFKC", str(option)).casefold().split())
    text = re.sub(r"(?<![\w.)])\.(?=\d)", "0.", text)  # .5
    return re.sub(r"^[(\[]?(\w)[)\]]$", r"\1", text.removesuffix("."))  # (b), b) and b.


def _joined(text: str) -> str:
    """A word is the same with a hyphen, with a space or with neither."""
    return re.sub(r"(?<=[^\W\d_])[-_ ](?=[^\W\d_]{2})", "", text)


def _named(text: str, keys: list[str]) -> list[str]:
    """The options that text lists, if it holds nothing else. Letters may touch, or stand before an option's words."""
    rest, are_letters = _key(text), all(len(key) == 1 for key in keys)
    if whole := re.fullmatch(r"(all|none)(?: of (?:them|these|the above))?", rest):
        own = [key for key in keys if key.startswith(f"{whole[1]} of ")]  # it may be an option itself
        return own or (keys if whole[1] == "all" else [])
    if re.fullmatch(_DECIMAL, rest) and "." in rest:  # 0.50 is 0.5, and 1.2 is not 1 and 2
        return [key for key in keys if re.fullmatch(_DECIMAL, key) and float(key) == float(rest)] or [text]
    if not are_letters and (alike := [key for key in keys if _joined(key) == _joined(rest)]):
        return alike
    if are_letters and re.match(r"\(?\w(?:[).:]| [-–—]) +(?!(?:and|or|to|through)\b(?: \(?\w\b))\w(?:\w| \w\w)", rest):
        return re.findall(r"(?:^|[,;] *|\band +)\(?(\w)(?:[).:]| [-–—])(?= )", rest)
    options = "|".join(map(re.escape, sorted(filter(None, keys), key=len, reverse=True)))
    joints = r"\b(?:(?:the |my )?(?:right |correct )?(?:answer|option|choice)s?(?: is| are)?|and|both)\b"
    rest = re.sub(r"\b(?:to|through)\b", lambda word: word[0] if word[0] in options else "..", rest)
    parts = re.split(f"{joints}|({options})" if are_letters else rf"(?<!\w)({options})(?!\w)|{joints}", rest)
    gaps, named = parts[::2], parts[1::2]
    if "".join(gaps).strip(" ,;&/+.:()[]{}'\"-–—") or re.search(
        r"(?:^|[,;]|\band) *[-–—]", "|".join(gaps)
    ):  # -1 is not 1
        return [text]
    spans = [(gap, *ends) for gap, ends in zip(gaps[1:], itertools.pairwise(named), strict=False) if all(ends)]
    return [*filter(None, named), *(key for span in spans for key in _spanned(*span, keys))]


def _spanned(gap: str, first: str, last: str, keys: list[str]) -> list[str]:
    """The options between two, if what joins them makes a range."""
    between = keys[keys.index(first) + 1 : keys.index(last)]
    if between and re.search("[-–—]", gap):
        meanings = f"all from {first} to {last}", f"just {first} and {last}"
        return [] if readings.choose("dash", f"{first}-{last}", *meanings) else between
    return between if ".." in gap else []


def _chosen(answer: Any, options: list[Any], several: bool) -> list[Any]:
    """The options that the answer names, in the options' own order."""
    refuse_blank(answer)
    answer, keys = plain(answer), [_key(option) for option in options]
    given = list(map(plain, answer)) if isinstance(answer, list | set | np.ndarray) else [answer]
    if isinstance(answer, dict) and all(isinstance(plain(value), bool) for value in answer.values()):
        given = [plain(option) for option, is_chosen in answer.items() if is_chosen]
    named = (_named(each, keys) if isinstance(each, str) and _key(each) not in keys else [each] for each in given)
    places = set()
    for part in itertools.chain.from_iterable(named):
        exact = [n for n, option in enumerate(options) if isinstance(part, str) and option == part]
        if not (found := exact or [n for n, key in enumerate(keys) if key == _key(part)]):
            raise Unreadable(f"holds {shown(part)}, which is not one of the options: {listing(options, 26)}.")
        places.add(found[0])
    if not several and len(places) != 1:
        raise Unreadable(f"must be one of the options, but it names {len(places)}.")
    return [options[place] for place in sorted(places)]
