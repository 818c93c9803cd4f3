"""Multiple choice. No message says which option is right, or how near a wrong answer came."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from mercer_checks.answers import refuse_blank
from mercer_checks.checking import Unreadable, check, from_the_test
from mercer_checks.everyday.plain import is_number, listing, plain, shown
from mercer_checks.everyday.seals import Sealed
from mercer_checks.verdict import Misconception, Verdict, failed, passed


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
    if is_number(option) and not isinstance(option, bool):
        return shown(float(option.real), 14)
    text = " ".join(unicodedata.normalize("NFKC", str(option)).casefold().split())
    return re.sub(r"^[(\[]?(\w)[)\]]$", r"\1", text.removesuffix("."))  # (b), b) and b.


def _named(text: str, keys: list[str]) -> list[str]:
    """The options that text lists, if it holds nothing else. Letters may touch, or stand before an option's words."""
    rest, are_letters = _key(text), all(len(key) == 1 for key in keys)
    if are_letters and re.match(r"\(?\w[).:] +(?!and\b|or\b)\w\w", rest):
        return re.findall(r"(?:^|[,;] *|\band +)\(?(\w)[).:](?= )", rest)
    options = "|".join(map(re.escape, sorted(filter(None, keys), key=len, reverse=True)))
    joints = r"\b(?:and|options?|answer)\b"
    parts = re.split(f"{joints}|({options})" if are_letters else rf"(?<!\w)({options})(?!\w)|{joints}", rest)
    is_a_list = not "".join(parts[::2]).strip(" ,;&/+.:()[]{}'\"")
    return list(filter(None, parts[1::2])) if is_a_list else [text]


def _chosen(answer: Any, options: list[Any], several: bool) -> list[Any]:
    """The options that the answer names, in the options' own order."""
    refuse_blank(answer)
    answer, keys = plain(answer), [_key(option) for option in options]
    parts = list(answer) if isinstance(answer, list | set | np.ndarray) else [answer]
    if isinstance(answer, str) and _key(answer) not in keys:
        parts = _named(answer, keys)
    elif isinstance(answer, dict) and all(isinstance(plain(value), bool) for value in answer.values()):
        parts = [option for option, is_chosen in answer.items() if is_chosen]
    places = set()
    for part in map(plain, parts):
        exact = [n for n, option in enumerate(options) if isinstance(part, str) and option == part]
        if not (found := exact or [n for n, key in enumerate(keys) if key == _key(part)]):
            raise Unreadable(f"holds {shown(part)}, which is not one of the options: {listing(options, 26)}.")
        places.add(found[0])
    if not several and len(places) != 1:
        raise Unreadable(f"must be one of the options, but it names {len(places)}.")
    return [options[place] for place in sorted(places)]
