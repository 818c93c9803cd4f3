"""Numerals as they are written: with separators, in another base, or recurring."""

import re

from mercer_checks.maths.parsing.brackets import depth_at
from mercer_checks.readings import choose, is_the_tests

_THOUSANDS = re.compile(r"(?<![\w.^])(?<!\d,)(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?!,?\d)")
_DECIMAL_COMMA = re.compile(r"(?<![\w.^])(?<!\d,)\d+,\d+(?![,.]?\d)")


def without_separators(text: str) -> str:
    """Take the commas out of 1,000,000, make 0,5 a decimal where it cannot be a list, and read 101₂ as 5."""

    def thousands(found: re.Match[str]) -> str:
        piece = found[0]
        whole, listed, decimal = piece.replace(",", ""), piece.replace(",", ", "), piece.replace(",", ".")
        if ",0" not in piece and depth_at(text, found.start()):
            kind, meanings = "commas in brackets", [listed, whole]
        else:
            may_be_decimal = piece.count(",") == 1 and not text.startswith(".", found.end())
            kind, meanings = "thousands", [whole, *[decimal] * may_be_decimal, *[listed] * (",0" not in piece)]
        return meanings[choose(kind, piece, *meanings, usual=True)]

    def decimals(found: re.Match[str]) -> str:
        if depth_at(text, found.start()) and ";" not in text:
            return found[0]
        meanings = found[0].replace(",", ", "), found[0].replace(",", ".")
        if is_the_tests() and found[0] == text.strip():  # the shape of the answer will tell
            return meanings[choose("decimal comma in a target", found[0], *meanings)]
        return meanings[choose("decimal comma", found[0], *meanings, usual=True)]

    def other_way(found: re.Match[str], meant: str) -> str:
        return meant if choose(found.re.pattern, found[0], "it stands", meant, usual=True) else found[0]

    def in_base(found: re.Match[str]) -> str:
        base = int(found[2] or found[3])
        return str(int(found[1], base)) if int(max(found[1])) < base else found[0]

    text = re.sub(r"(?<![\w.^])(\d{2,99})_(?:([2-9])(?!\d)|\{([2-9]|10)\})", in_base, text)
    text = re.sub(r"(?<![\w.])(?<!\d )(\d+/\d+) ?([%°])", lambda found: other_way(found, found.expand(r"(\1)\2")), text)
    text = re.sub(r"^(\d+)\.(\d*)\((\d+)\)$", lambda found: other_way(found, recurring(found)), text)
    dotted = r"(?<![\w.,])[1-9]\d{0,2}(?:(?:\.\d{3}){2,}|\.\d{3}(?=,\d+$))(?:,\d+$)?(?![\d.])"
    text = re.sub(dotted, lambda found: found[0].replace(".", "").replace(",", "."), text)
    if re.fullmatch(r"\s*-?[1-9]\d{0,2}\.\d{3}\s*", text):
        meanings = text.strip(), text.strip().replace(".", "")
        text = meanings[choose("decimal point", meanings[0], *meanings, usual=True)]
    text = _THOUSANDS.sub(thousands, re.sub(r"(?<=\d)_(?=\d{3}(?!\d))", "", text))
    return _DECIMAL_COMMA.sub(decimals, text)


def recurring(found: re.Match[str]) -> str:
    whole, once, repeated = found.groups()
    return f"(({whole}{once}{repeated} - 0{whole}{once})/{'9' * len(repeated)}{'0' * len(once)})"
