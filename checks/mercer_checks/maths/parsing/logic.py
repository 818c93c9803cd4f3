"""The signs of logic. They mean other things among numbers, so they count only where there are propositions."""

import re
import unicodedata

import sympy as sp

from mercer_checks.maths.parsing.trees import Names, Proposition
from mercer_checks.readings import choose

_SIGNS = {
    r"↔|⟷|⟺|<->|\\(long)?leftrightarrow\b": " iff ",
    r"→|⟶|⟹|->|\\(to|(long)?rightarrow)\b": " implies ",
}
# With no numbers in the exercise, these are not comparisons, factorials or absolute values.
_SIGNS_ALONE = {
    r"<=>|≡|\\equiv\b": " iff ",
    r"=>": " implies ",
    r"!(?!=)|\\(overline|bar|sim)\b": "¬",
    r"\|\|?": "∨",
    r"([^\W\d_])[\u0304\u0305]": r"¬\1",
}
_LETTERS = {"v": "∨", "T": "true", "F": "false"}


def with_connectives(text: str, names: Names) -> str:
    """The text with the connectives of logic books and of programs in one spelling."""
    kinds = {isinstance(symbol, Proposition) for symbol in names.values() if isinstance(symbol, sp.Symbol)}
    if True not in kinds:
        return text
    text = re.sub(r"\b(AND|X?OR|NOT)\b", lambda word: word[0].lower(), text)
    for written, meant in _SIGNS.items():
        text = re.sub(written, meant, text)
    if False in kinds:
        return text
    text = unicodedata.normalize("NFD", text)
    for written, meant in _SIGNS_ALONE.items():
        text = re.sub(written, meant, text)
    text = unicodedata.normalize("NFC", text)
    text = re.sub(r"\b[vTF]\b(?!\s*[=(].*=|\s*=)", lambda m: m[0] if m[0] in names else _LETTERS[m[0]], text)
    if re.search(r"\^\s*[^\s\d{]", text):
        text = text.replace("^", ("&", "⊕")[choose("caret", "^", "and", "exclusive or")])
    return text
