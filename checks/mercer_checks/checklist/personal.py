"""Finding and masking personal details in source text."""

import re
from collections.abc import Iterator

from mercer_checks.checklist.events import Cell, Place, Record

_EMAIL = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){0,4}\.[A-Za-z]{2,12}\b(?![(\[])"
)
_CARD = re.compile(r"(?<![\w.-])[2-6]\d{3}(?:[ -]?\d{4}[ -]?\d{4}[ -]?\d{3,4}|[ -]?\d{6}[ -]?\d{4,5})(?![\w-]|\.\d)")
_PHONE = re.compile(
    r"(?<![\w.+-])(?:"
    r"\+\d{1,3}(?:[ .-]?\(?\d\)?){7,12}"  # international
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"  # North American
    r"|\(?0\d{1,4}\)?(?:[ /-]\d{2,8}){1,4}(?<=[\d /-]{8})"  # with a trunk prefix
    r"|555-\d{4}"
    r")(?![\w:-]|\.\d)"
)
_DATE = re.compile(r"\d\d[/-]\d\d[/-]\d{2,4}")
_BARE_PHONE = re.compile(r"(?<![\w.+-])\d{10,11}(?![\w-]|\.\d)")
_PHONE_WORD = re.compile(r"phone|mobile|\btel\b|\bcell\b", re.IGNORECASE)
_AUTHOR = re.compile(r"\b_*(authors?|maintainers?|copyright|instructors?|lecturers?|written by)_*\b", re.IGNORECASE)
_OWNER = re.compile(rf"{_AUTHOR.pattern}|contact|support|office|questions", re.IGNORECASE)  # beside a lone address
_NEAR = 4  # lines between the fields of one record
_LONGEST_TABLE = 60  # lines between a column of addresses and a column of numbers


def records(cell: Cell) -> Iterator[Record]:
    """Each address that stands with a phone or card number, and each of several card numbers."""
    number, source = cell
    lines = source.split("\n")
    bare = bool(_PHONE_WORD.search(source))
    details = {n: kinds for n, line in enumerate(lines) if (kinds := _numbers(line, bare))}
    if not details:
        return
    addresses = [(n, match) for n, line in enumerate(lines) if "@" in line for match in _EMAIL.finditer(line)]
    several = len({match[0] for _, match in addresses}) > 1
    table = several and sum(map(len, details.values())) > 1
    reach = _LONGEST_TABLE if table else _NEAR
    found = False
    for n, match in addresses:
        near = [kind for m in range(n - reach, n + reach + 1) for kind in details.get(m, ())]
        signature = any(map((_AUTHOR if table else _OWNER).search, lines[max(n - _NEAR, 0) : n + 1]))
        if near and (not signature or "card number" in near):
            found = True
            yield Record(_place(number, n, lines[n], match), ("e-mail address", *sorted(set(near))))
    if not found and re.search(r"card|\bpan\b|\bcc", source, re.IGNORECASE):
        for n in details:
            for match in _cards(lines[n]):
                yield Record(_place(number, n, lines[n], match), ("card number",))


def mask(text: str) -> str:
    """The text with every address, phone number and card number starred out. Its length stays the same."""
    for pattern in (_EMAIL, _CARD, _PHONE, _BARE_PHONE):
        text = pattern.sub(lambda match: re.sub(r"\w", "*", match[0]), text)
    return text


def mask_record(line: str) -> str:
    """A line of a record: the names and streets beside an address are personal too."""
    return re.sub(r"\w", "*", line)


def _numbers(line: str, bare: bool) -> list[str]:
    cards = ["card number" for _ in _cards(line)]
    rest = _CARD.sub("", line)
    phones = [match for match in _PHONE.findall(rest) if not _DATE.fullmatch(match)]
    return cards + ["phone number"] * (len(phones) or (len(_BARE_PHONE.findall(rest)) if bare else 0))


def _cards(line: str) -> Iterator[re.Match[str]]:
    for match in _CARD.finditer(line):
        digits = [int(digit) for digit in reversed(re.sub(r"\D", "", match[0]))]
        luhn = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
        if luhn % 10 == 0 or re.fullmatch(r"\d{4}([ -]\d{4}){3}", match[0]):
            yield match


def _place(cell: int, n: int, line: str, match: re.Match[str]) -> Place:
    start, end = (len(line[:offset].encode(errors="replace")) for offset in match.span())
    return Place(cell, n + 1, start, n + 1, end)
