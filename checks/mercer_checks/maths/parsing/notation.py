"""From mathematics in its plain spelling to tokens. A word that we do not know is never taken for a product."""

import itertools
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

import sympy as sp

from mercer_checks.checking import UnknownNotation, Unreadable
from mercer_checks.maths.parsing.arbitrary import Arbitrary
from mercer_checks.maths.parsing.brackets import depth_at
from mercer_checks.maths.parsing.integrals import as_calls, bound_names
from mercer_checks.maths.parsing.operators import with_operators
from mercer_checks.maths.parsing.ranges_in_words import as_inequalities
from mercer_checks.maths.parsing.spelling import JOIN
from mercer_checks.maths.parsing.trees import Names
from mercer_checks.maths.parsing.vocabulary import ONLY_WITH_BRACKETS, WORDS
from mercer_checks.readings import choose

MAX_DEPTH = 30


class Token(NamedTuple):
    kind: str  # a terminal of the grammar
    text: str
    tight: bool = False  # no space comes before it


_MARKS = {
    **dict.fromkeys(["<=", ">=", "≠", "==", "<", ">", "=", "∈", "∉"], "RELATION"),
    **dict.fromkeys(["∪", "∩", "∖"], "SET_OPERATOR"),
    "//": "TIMES",
    **dict.fromkeys("([{⟨⌊⌈", "OPEN"),
    **dict.fromkeys(")]}⟩⌋⌉", "CLOSE"),
    "+": "SIGN",
    "-": "SIGN",
    "±": "SIGN",
    "∓": "SIGN",
    "×": "TIMES",
    "°": "UNIT",
    "%": "UNIT",
    "!!": "BANG",
    "⇒": "IMPLIES",
    "⇔": "IMPLIES",
    "⊕": "OR",
    "*": "TIMES",
    "@": "TIMES",
    "/": "TIMES",
    "^": "POWER",
    "!": "BANG",
    "_": "UNDER",
    ",": "COMMA",
    ";": "COMMA",
    ":": "COLON",
    "&": "AND",
    "∨": "OR",
    "¬": "NOT",
    "|": "BAR",
    "ᵀ": "TRANSPOSE",
    "'": "TRANSPOSE",
}
ENDS_OPERAND = {"NUMBER", "NAME", "CONSTANT", "CLOSE", "BAR_CLOSE", "BANG", "TRANSPOSE", "UNIT"}
_INSIDE_A_WORD = {"NUMBER", "NAME", "CONSTANT", "FUNCTION", "ARBITRARY", "CHOOSE"}
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_WORD = re.compile(r"(?:Interval|np)\.\w+|[^\W\d_ᵀ][^\W_ᵀ]*")
_FOREIGN = re.compile(
    r"[A-Z]°|\\[A-Za-z]+|->|!!!|\^\s*(\{\s*)?\*|\^[({]?[-+][)}]?$|(?<=[A-Za-z)])\*(?=$|\))|(?<=\d)\.\d*\.\d"
)
_OF_INTEGRATION = re.compile(r"(?<=\+)\s*([Cc]1?|K|[Cc]onst(?:ant)?)$")
_OF_SETS = re.compile(
    r"[<>][^|]*(\|\||\)\s*\|\s*\()[^|]*[<>]|∈\s*\]|^\]|\[$|^\{\s*\w+\s*(∈[^|:{}]*)?\|[^|]*[<>=≠]|,[^,]*[)\]}]\s*u\s*[(\[{][^,]*,"
)


def tokens(text: str, names: Names, *, about: str | None = None) -> list[Token]:
    """Cut spelled text into tokens. `about` is the variable when the text describes a set."""
    text = as_calls(with_operators(as_inequalities(text, about) if about else text, names))
    names = {**dict.fromkeys(bound_names(text)), **names}
    if re.fullmatch(r"[^{∈<>]*[<>][^{∈]*", text):  # x < 0 ∪ x > 1
        text = text.replace("∪", "∨").replace("∩", "&")
    text = _set_notation(text) if about or _OF_SETS.search(text) else _list_notation(text)
    text = re.sub(r"(?<![\w.^])[1-9]\d{0,2}( \d{3})+(?![\d/])", lambda found: found[0].replace(" ", ""), text)
    if foreign := _FOREIGN.search(text):
        raise UnknownNotation(foreign[0])
    if re.search("[Ss]um|[Pp]rod|Sigma|Pi", text):  # an index is a name, though it be i or e
        names = {**names, **dict.fromkeys(re.findall(r"(?:_\s*[{(]?|,\s*\(?)\s*([A-Za-z])\s*[=,]", text))}
    if (constant := _OF_INTEGRATION.search(text)) and constant[1] not in names:
        if "C" not in names:
            raise UnknownNotation(f"+ {constant[1]}")
        text = f"{text[: constant.start(1)]}C"
    stream = list(_in_context(_with_indicators(list(_scan(text, names)))))
    if {"i", "j"} <= {token.text for token in stream if token.kind == "CONSTANT"}:  # nobody spells √−1 in two ways
        raise UnknownNotation("i and j in these places")
    return stream


def written(stream: list[Token]) -> str:
    return "".join(token.text if token.tight else f" {token.text}" for token in stream).strip()


def _set_notation(text: str) -> str:
    text = text.replace(";", ",")
    text = re.sub(r"(?i)\b(and|or|not|in)\b", lambda word: word[0].lower(), text)
    text = re.sub(r"(?<=[)\]}])\s*u\s*(?=[(\[{])", "∪", re.sub(r"\b(is )?real\b", "∈ R", text))
    text = re.sub(r"\bsuch that\b|\bs\.t\.|\bwith\b|\bwhere\b", ":", text)
    text = re.sub(r"((?:^|[∈∪∩∖=])\s*\{\s*[A-Za-z]\w*\s*(?:(?:∈|in\b)[^|:{}]*)?)\|", r"\1:", text)  # {t | …}
    text = text if "{" in text else text.replace(":", ",")
    text = re.sub(r"(?<=[\d)])\s*\|\|\s*(?=[\w(-])", "∨", text)
    if re.fullmatch(r"\(.*[<>=].*\)\s*\|\s*\(.*[<>=].*\)", text):
        text = re.sub(r"\)\s*\|\s*\(", ")∨(", text)
    text = re.sub(r"(^|[∈∪∩∖U(=]|\bin)\s*\]", r"\1(", text)  # the French ]a, b[
    return re.sub(r"(,[^,\[\]]*[\w)}]\s*)\[(?=\s*($|[∪∩∖U)]))", r"\1)", text)


def _list_notation(text: str) -> str:
    """Put commas into an array as NumPy prints it, as MATLAB reads it, or with an entry on each line."""
    text = re.sub(r"^([1-9]\d*)\s*:\s*([1-9]\d*)$", r"\1/\2", text)  # a ratio
    text = re.sub(r"^<(.*)>$", r"(\1)", re.sub(r"^<(\s*\(.*\)\s*)>$", r"⟨\1⟩", text), flags=re.DOTALL)
    text = re.sub(r"^([^<>=,]*)<([^<>=]*,[^<>=]*)>(?=(\s*/[^<>=,]*)?$)", r"\1⟨\2⟩", text)  # <1, 2>/3 and 2<1, 2>
    lines = text.removeprefix("[").removesuffix("]").strip().splitlines()
    if len(lines) > 1 and all(re.fullmatch(r"( *-?[\d.]+)( +-?[\d.]+)+ *", line) for line in lines):
        text = f"[{';'.join(lines)}]"
    if re.fullmatch(r"[\[(][-+\d\s.eE;/\[\]]*[\])]\s*ᵀ?", text):
        return re.sub(r"(?<=[\d.\]])\s+(?=[-+]?[\d.]|\[)", ",", text)
    text = re.sub(r"\[[^,\[\]]*\]", lambda found: _with_commas(found[0]), text)
    return text if re.search("[,;]", text) else re.sub(r"(?<=[\w)!]) *\n\s*(?=[\w(])", ",", text)


def _with_commas(text: str) -> str:
    """Of text in square brackets that has none."""
    gaps = re.finditer(r"(?<=[\w)}!.]) +(?=[-+]?[\w(.])", text)
    ends = [gap.start() for gap in gaps if depth_at(text, gap.start()) == 1]
    between_numbers = bool(ends and re.search(r"[\[; ]-?\d+ +\d{1,2}[\]; ]", text))
    if between_numbers or (ends and choose("gaps", "a space", "a product", "the end of an entry", usual=True)):
        return "".join("," if place in ends else letter for place, letter in enumerate(text))
    return text


def _scan(text: str, names: Names) -> Iterator[Token]:
    words = WORDS | {name: _kind_of(value) for name, value in names.items()}
    at, tight = 0, False
    while at < len(text):
        if text[at].isspace() or text[at] == JOIN:
            at, tight = at + 1, tight and text[at] == JOIN
            continue
        if number := _NUMBER.match(text, at):
            piece = number[0]
            if re.match("e[-+]", number[2] or "") and choose("2e-1", piece, "a power of 10", "e", usual=True):
                piece = number[1]
            found = [("NUMBER", piece)]
        elif re.match(r"[ij]\d", text[at : at + 2]) and not any(name[0] == text[at] for name in names):
            found = [("CONSTANT", text[at])]  # 3 - j4
        elif word := _WORD.match(text, at):
            found = _split(word[0], text[word.end() :], words, names)
        elif mark := next((m for m in sorted(_MARKS, key=len, reverse=True) if text.startswith(m, at)), None):
            found = [(_MARKS[mark], mark)]
        else:
            raise UnknownNotation(text[at])
        for kind, piece in found:
            yield Token(kind, piece, tight)
            at, tight = at + len(piece), True


def _kind_of(declared: object) -> str:
    return "FUNCTION" if isinstance(declared, sp.Lambda) else "ARBITRARY" if isinstance(declared, Arbitrary) else "NAME"


def _split(word: str, after: str, words: dict[str, str], names: Collection[str]) -> list[tuple[str, str]]:
    """The names and functions that a run of letters is made of, as in "xy" and "xsin2x"."""
    called = bool(re.match(r"\s*[(\[{]|\^\d\([^()]*,", after))  # also as in atan2²(y, x)
    pieces: list[tuple[str, str]] = []
    rest = word
    while rest:
        starts = (rest[:size] for size in range(min(len(rest), 40), 0, -1))
        piece = next((start for start in starts if _is_piece(start, rest, called, words)), "")
        if re.fullmatch("a(sin|cos|tan)h?", piece) and "a" in names:
            piece = (piece, "a")[choose("asin", piece, f"arc{piece[1:]}", f"a·{piece[1:]}", usual=True)]
        if piece:
            pieces.append((words[piece], piece))
        else:
            [piece] = re.findall(r"^(?:\d+|.\d*)", rest)
            pieces.append(("NUMBER" if piece.isdigit() else "STRAY", piece))
        rest = rest[len(piece) :]
    if _is_foreign(word, pieces, after, names):
        raise UnknownNotation(word)
    return [("NAME" if kind == "STRAY" else kind, piece) for kind, piece in pieces]


def _is_piece(start: str, rest: str, called: bool, words: dict[str, str]) -> bool:
    if start not in words:
        return False
    if words[start] in ("NAME", "CONSTANT"):
        return not rest[len(start) : len(start) + 1].isdigit()  # "x1x2" is x1 times x2, but "x3" is not x times 3
    return start not in ONLY_WITH_BRACKETS or (called and start == rest)


def _is_foreign(word: str, pieces: list[tuple[str, str]], after: str, names: Collection[str]) -> bool:
    """Whether the word may be a function, a unit or prose. One undeclared symbol is none of those, just a slip."""
    kinds = [kind for kind, _ in pieces]
    strays = [piece for kind, piece in pieces if kind in ("STRAY", "GREEK")]
    called = bool(re.match(r"(\s*\{)?\s*\(|\[", after))
    if not all(stray.isascii() for stray in strays):
        return True
    if len(pieces) == 1:
        return bool(strays) and called
    if not set(kinds) <= {*_INSIDE_A_WORD, "STRAY", "GREEK"} or any(piece == "R" not in names for _, piece in pieces):
        return True
    if strays:
        in_letters = [piece for piece in strays if piece.isalpha()]
        a_slip = len(strays) == 1 and len(pieces) == 2 and "NAME" in kinds and word[0] != "d"
        return called or (bool(in_letters) and not a_slip)
    if "FUNCTION" in kinds[:-1] and kinds[-1] in ("NAME", "CONSTANT"):
        return called or (word.endswith("e") and not after.startswith("^"))  # sinc(x), sine
    spells_a_word = len(pieces) > 2 or "NAME" not in kinds
    return (
        called
        and kinds[-1] not in ("FUNCTION", "ARBITRARY")
        and spells_a_word
        and any(piece in "aeiou" for _, piece in pieces)
    )


def _with_indicators(scanned: list[Token]) -> list[Token]:
    """I(x > 0) and 1_{x > 0} become (1*(x > 0))."""
    for at in reversed([at for at, token in enumerate(scanned) if token[:2] in (("CONSTANT", "I"), ("NUMBER", "1"))]):
        start = at + 1 + any(token.kind == "UNDER" for token in scanned[at + 1 : at + 2])
        depths = itertools.accumulate((kind == "OPEN") - (kind == "CLOSE") for kind, _, _ in scanned[start:])
        end = start + next((n + 1 for n, depth in enumerate(depths) if depth <= 0), 0)
        if end > start + 1 and any(token.kind == "RELATION" for token in scanned[start:end]):
            opening = [Token("OPEN", "(", scanned[at].tight), Token("NUMBER", "1", True), Token("TIMES", "*", True)]
            scanned[at:end] = [*opening, *scanned[start:end], Token("CLOSE", ")", True)]
    return scanned


def _in_context(scanned: list[Token]) -> Iterator[Token]:
    """Settle what depends on the neighbours: which bars open, and what C, % and a Greek letter stand for."""
    bars = [0]  # the open bars inside each open bracket
    before = ""
    for i, (kind, text, tight) in enumerate(scanned):
        following = scanned[i + 1].kind if i + 1 < len(scanned) else ""
        if kind == "OPEN":
            bars.append(0)
        elif kind == "CLOSE" and len(bars) > 1:
            bars.pop()
        elif kind == "BAR":
            kind = "BAR_CLOSE" if bars[-1] and before in ENDS_OPERAND else "BAR_OPEN"
            bars[-1] += 1 if kind == "BAR_OPEN" else -1
        elif kind == "CHOOSE" and following == "UNDER":
            kind = "INDEXED_CHOOSE"
        elif (kind == "CHOOSE" or text == "binom") and _has_arguments(scanned[i + 1 :]):
            kind, text = "CALL", "binomial"
        elif text == "nthroot" and _has_arguments(scanned[i + 1 :]):  # MATLAB's
            kind, text = "CALL", "root"
        elif (
            kind == "GREEK"
            or (text == "C" and (before not in ENDS_OPERAND or not following))
            or (text == "gamma" and kind == "FUNCTION" and following not in ("OPEN", "POWER"))
        ):
            kind = "NAME"
        elif text == "mod" and before not in ENDS_OPERAND:
            kind, text = "CALL", "Mod"
        elif text == "%" and following in ("NUMBER", "NAME", "OPEN"):
            likelier = before == "NUMBER" and tight and following != "NUMBER"
            meanings = ("per cent", "a remainder") if likelier else ("a remainder", "per cent")
            if meanings[choose("%", "%", *meanings, usual=True)] == "a remainder":
                kind, text = "TIMES", "mod"
        elif kind == "REPEAT" and following == "OPEN":
            kind = "CALL"
        elif text == "Pi" and kind == "REPEAT" and following != "UNDER":
            kind, text = "CONSTANT", "pi"
        if len(bars) + sum(bars) > MAX_DEPTH:
            raise Unreadable("is nested too deeply to check.")
        yield Token(kind, text, tight)
        before = kind


def _has_arguments(following: list[Token]) -> bool:
    """Whether these tokens start with a bracket that holds a comma."""
    depth = 0
    for kind, _, _ in following:
        depth += (kind == "OPEN") - (kind == "CLOSE")
        if depth <= 0 or (depth == 1 and kind == "COMMA"):
            return depth == 1
    return False
