"""The sides of "A = B = C", and whether a left side only names the answer."""

import itertools
import re

from mercer_checks.checking import UnknownNotation, Unreadable
from mercer_checks.maths.parsing.brackets import depth_at
from mercer_checks.maths.parsing.notation import tokens
from mercer_checks.maths.parsing.prose import QUALIFIER
from mercer_checks.maths.parsing.spelling import JOIN
from mercer_checks.maths.parsing.trees import Names
from mercer_checks.maths.parsing.vocabulary import WORDS

_NAME = r"[^\W\d]\w*"
_NAMED = re.compile(
    rf"∇?\s*(?:\\(?:hat|bar|tilde|overline|widehat|d?dot)\s*)?\{{?(?P<head>{_NAME})\}}?(?P<words>(?: [A-Za-z]{{2,}})*)"
    r"(?P<marks>(?:\s*_\s*\{[^{}]*\}|(?<=_)\{[^{}]*\}|\s*_\w+|['ᵀ\u0300-\u036f]|\*$|\^\*|\^\{\*\}|\^[({]?-1[)}]?)*)"
    r"\s*(?P<arguments>\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\]|(?<=P)\{.*\})?\s*ᵀ?"
)
_DERIVATIVE = re.compile(
    r"(frac\{)?[d∂](\^[({]?\d[)}]?)?[A-Za-z]*(/|\}\{)[d∂][A-Za-z]\w*(\^[({]?\d[)}]?)?\}?([A-Za-z]+(\(.*\))?|[(\[|].*)?"
)
_SIGNS = re.compile(r"≈|:=|[<>=]+|[,;≠∈∉&∨⇒⇔]|\b(?:and|or|xor|implies|iff|if|for|when)\b")
# What is to be worked out, restated: an integral, a limit, a derivative, a determinant or a composition
_TASK = re.compile(
    r"(\\i+nt|[∫∬]|integrate\(|\\?lim(?![a-z])).*|(∇|det\b|(frac\{\s*)?∂)[^-+]*([(\[].*[)\]])?|[(\[].*[)\]]'+|\(\w\s*(∘|\\circ)\W*\w\)\(.*\)"
)
_LONGEST_TASK = 200
_ROUNDED = re.compile(r"(?:[-\d.,%°\s*×^(){}]|(?<=\d)[eE](?=[-+\d]))+(?: [A-Za-z]{2,})?")


def chain(text: str) -> list[str]:
    """The parts of "A = B ≈ C". Other text, as "x = 1, y = 2", is one."""
    signs = [sign for sign in _SIGNS.finditer(text) if not depth_at(text, sign.start())]
    signs = list(itertools.takewhile(lambda sign: sign[0] not in ("if", "for", "when"), signs))
    while signs and signs[-1][0] in (",", ";", "and", "or"):  # the last part may be a list
        signs.pop()
    if any(sign[0] not in ("=", "==", ":=", "≈") for sign in signs):
        return [text]
    starts, ends = [0, *(sign.end() for sign in signs)], [*(sign.start() for sign in signs), len(text)]
    return [text[start:end].strip(f" \n{JOIN}") for start, end in zip(starts, ends, strict=True)]


def sides(text: str) -> list[str]:
    """The parts of a chain, less a closing "≈ 0.33" or an opening "eˣ ≈"."""
    parts = chain(text)
    is_approximate = text.rstrip(f" \n{JOIN}").removesuffix(parts[-1]).rstrip(f" \n{JOIN}").endswith("≈")
    if not is_approximate or (len(parts) == 2 and parts[0] not in WORDS and is_label(parts[0], {})):
        return parts
    return parts[:-1] if _ROUNDED.fullmatch(parts[-1]) else parts[-1:]


def items(text: str) -> list[str]:
    """The parts of a list that is joined by commas, "and" or "or"."""
    joints = [each for each in re.finditer(r"[,;∨]|\b(?:and|or)\b", text) if not depth_at(text, each.start())]
    starts, ends = [0, *(joint.end() for joint in joints)], [*(joint.start() for joint in joints), len(text)]
    return [part for start, end in zip(starts, ends, strict=True) if (part := text[start:end].strip())]


def as_a_row(label: str) -> str:
    return re.sub(rf"\[\s*({_NAME})\s*\]", r"\1", label)


def name_different_things(own: str, label: str, names: Names) -> bool:
    """As f' and f do, σ and σ², T1 and T2, two axes, or a symbol of the exercise and a letter. y and f(x) need not."""
    own, label = map(_with_primes, (own, label))
    if _are_other_values(own, label, names):
        return True
    heads = {re.split(r"\W", each)[0] for each in (own, label)}
    marks = {tuple(re.findall(r"'|\^[({]?(-?\d)", each)) for each in (own, label)}
    are_alike = len(heads) == 1 or ("'" in own and "'" in label)
    symbols = [re.fullmatch(r"([^\W\d_])_?(\d*)", each) for each in (own, label)]
    if symbols[0] and symbols[1] and symbols[0].groups() != symbols[1].groups():
        letters = {symbols[0][1], symbols[1][1]}
        are_numbered = len(letters) == 1 and bool(symbols[0][2] and symbols[1][2])
        if are_numbered or letters == {"x", "y"} or (len(letters) > 1 and label in names):
            return True
    return (are_alike and len(marks) > 1) or (own in names and own != label and len(label) == 1)


def _are_other_values(own: str, label: str, names: Names) -> bool:
    """As P(A|B) and P(B|A) are, f(2) and f(3), or E[X] and Var(X). But y(x) and f(x) may be one formula."""
    bare = (re.sub(rf"[\s{JOIN}]", "", each).replace(":", "|") for each in (own, label))  # the colon is LaTeX's bar
    first, second = (re.fullmatch(r"(\w+)'*[(\[{](.*)[)\]}]", each) for each in bare)
    if not (first and second):
        return False
    if {first[1], second[1]} == {"F", "f"}:  # a distribution and its density, or an antiderivative
        return True
    if all(set(each[2].split(",")) <= set(names) for each in (first, second)):
        return False
    shorter, longer = sorted((each[1].lower() for each in (first, second)), key=len)
    return not longer.startswith(shorter) or _arguments(first) != _arguments(second)  # V is Var


def _arguments(label: re.Match[str]) -> list[list[str]]:
    """In a form that is the same for P(A ∩ B) and P(B and A), and for P(X = 3) and P(3)."""
    parts = re.sub(r"^\w=(?=[-\d.]+$)", "", label[2].lower()).split("|")
    return [sorted(re.split("∩|&|and|,", part)) if label[1] == "P" else [part] for part in parts]


def _with_primes(label: str) -> str:
    """dy/dx as y', and d²y/dx² as y''. Any other label as it is."""
    bare = re.sub(rf"[\s{JOIN}]", "", label)
    found = _DERIVATIVE.fullmatch(bare) and re.match(r"(?:frac\{)?[d∂](?:\^[({]?(\d)[)}]?)?([A-Za-z]+)", bare)
    return found[2] + "'" * int(found[1] or 1) if found else label


def is_label(left: str, names: Names) -> bool:
    """Whether it is a name, as y, f'(x), P(X > 1), dy/dx and (a, b) are, and xy, x(x + 1) and sin(x) are not."""
    words = re.findall(r"[^\W\d_ᵀ][^\W_ᵀ]*", left)
    if QUALIFIER.search(re.split(r"[(\[{]", left)[0]):
        return False
    if "d" not in names and _DERIVATIVE.fullmatch(re.sub(rf"[\s{JOIN}]", "", left)):
        return True
    if (len(left) < _LONGEST_TASK and _TASK.fullmatch(left)) or _is_a_quantity(left, words, names):
        return True
    if re.fullmatch(rf"[(\[]\s*{_NAME}(\s*[,;]\s*{_NAME})+\s*[)\]]\s*ᵀ?", as_a_row(left)):
        return True
    if len(terms := re.sub(r"^frac\{(\w+)\}\{(\w+)\}$", r"\1:\2", left).split(":")) == 2:  # a ratio
        return all(is_label(term.strip(), names) and term.strip() not in names for term in terms)
    if length := re.fullmatch(rf"\|+\s*({_NAME})\s*\|+", left):
        return length[1] not in names and not _is_product(length[1], names)
    if not (named := _NAMED.fullmatch(left)):
        return False
    head, arguments = named["head"], named["arguments"] or ""
    if named["words"]:
        return not any(word in names or WORDS.get(word) == "FUNCTION" for word in (head, *named["words"].split()))
    if head in names:
        return bool(named["marks"]) or not re.search(r"[-+*/^]", arguments)
    stem = head.partition("_")[0]
    is_function = WORDS.get(stem) == "FUNCTION" and len(stem) > 1
    return not (is_function and (arguments or "_" in head)) and not _is_product(stem, names)


def _is_a_quantity(left: str, words: list[str], names: Names) -> bool:
    """Whether it is one term in letters that the exercise does not use, as σ², u·v, AᵀA and ΔE are.

    With a coefficient, a function or a power of an unknown, it is likelier to be an equation that was not solved.
    """
    if re.search(r"^[\d.]|[+!]|(?<!\^[({])-|\b[a-qt-z]\^[({]?\d|(?<![\w^({])\d", left):
        return False
    if re.search(rf"[*/]$|[^\w\s{JOIN}\u0300-\u036f*/×^()\[\]{{}}⟨⟩|\\,.:'∩∪∖∠∘⊗∂∇%-]", left):  # y /= 2, y ∝ a
        return False
    is_free = (word in ("R", "E", "I", "U", "C", "S") or WORDS.get(word, "GREEK") == "GREEK" for word in words)
    return bool(words) and all(is_free) and not any(word in names or _is_product(word, names) for word in words)


def _is_product(word: str, names: Names) -> bool:
    try:
        pieces = tokens(word, names)
    except (UnknownNotation, Unreadable):
        return False
    declared = all(piece.kind != "NAME" or piece.text in names for piece in pieces)
    prose = len(pieces) > 3 and all(piece.kind != "FUNCTION" for piece in pieces) and bool(re.search("[aeiou]", word))
    return len(pieces) > 1 and declared and not prose
