"""From mathematics as students type it (plain, Unicode or simple LaTeX) to the tokens of the grammar."""

import re
import unicodedata
from collections.abc import Collection, Iterator

from mercer_checks.checking import Unreadable
from mercer_checks.maths.parsing.ranges_in_words import as_inequalities
from mercer_checks.maths.parsing.trees import greek_name

Token = tuple[str, str]  # a terminal of the grammar, and its text

MAX_LENGTH = 4000
MAX_DEPTH = 30

_FUNCTIONS = (
    "sqrt cbrt exp ln log sin cos tan sinh cosh tanh atan arctan abs Abs norm sign sgn floor ceil ceiling max Max min "
    "Min factorial Gamma gamma loggamma lgamma binomial Binomial comb nCr nchoosek rf ff pow Rational Fraction S "
    "Matrix array diag eye Interval Interval.open Interval.Lopen Interval.Ropen Union And Or Not"
)
_GREEK = "alpha beta delta epsilon eta theta kappa lambda mu nu xi rho sigma tau phi psi omega"
_WORDS = {
    **dict.fromkeys(_GREEK.split(), "NAME"),
    **dict.fromkeys(_FUNCTIONS.split(), "FUNCTION"),
    **dict.fromkeys(["e", "E", "pi", "oo", "inf", "infty", "infinity", "R", "Reals", "emptyset"], "CONSTANT"),
    **dict.fromkeys(["sum", "Sum", "Sigma", "prod", "Product", "product", "Pi"], "REPEAT"),
    **dict.fromkeys(["frac", "binom", "nthroot"], "BINARY"),
    **dict.fromkeys(["choose", "Choose", "C"], "CHOOSE"),
    **dict.fromkeys(["U", "union"], "SET_OPERATOR"),
    "and": "AND",
    "or": "OR",
    "not": "NOT",
    "in": "RELATION",
}
_MARKS = {
    **dict.fromkeys(["<=", ">=", "≠", "==", "<", ">", "=", "∈", "∉"], "RELATION"),
    **dict.fromkeys(["∪", "∩", "∖"], "SET_OPERATOR"),
    "//": "TIMES",
    **dict.fromkeys("([{⟨⌊⌈", "OPEN"),
    **dict.fromkeys(")]}⟩⌋⌉", "CLOSE"),
    "+": "SIGN",
    "-": "SIGN",
    "±": "SIGN",
    "*": "TIMES",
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
}
_ENDS_OPERAND = {"NUMBER", "NAME", "CONSTANT", "CLOSE", "BAR_CLOSE", "BANG", "TRANSPOSE"}
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")

_LATEX = {
    **dict.fromkeys(["cdot", "times", "ast"], "*"),
    **dict.fromkeys(["le", "leq", "leqslant", "leqq"], "<="),
    **dict.fromkeys(["ge", "geq", "geqslant", "geqq"], ">="),
    **dict.fromkeys(["vert", "lvert", "rvert", "Vert", "lVert", "rVert"], "|"),
    **dict.fromkeys(["dfrac", "tfrac", "cfrac"], " frac"),
    **dict.fromkeys(["dbinom", "tbinom"], " binom"),
    **dict.fromkeys(["quad", "qquad", "displaystyle", "textstyle", "limits", "left", "right", "middle"], " "),
    **{f"{size}{side}": " " for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r", "m")},
    "ne": "≠",
    "neq": "≠",
    "lt": "<",
    "gt": ">",
    "in": "∈",
    "notin": "∉",
    "mid": ":",
    "colon": ":",
    "pm": "±",
    "cup": "∪",
    "cap": "∩",
    "setminus": "∖",
    "land": "&",
    "wedge": "&",
    "lor": "∨",
    "vee": "∨",
    "neg": "¬",
    "lbrace": "{",
    "rbrace": "}",
    "lbrack": "[",
    "rbrack": "]",
    "langle": "⟨",
    "rangle": "⟩",
    "div": "/",
    "lfloor": "⌊",
    "rfloor": "⌋",
    "lceil": "⌈",
    "rceil": "⌉",
    "top": "T",
    "intercal": "T",
    "varphi": " phi",
    "varnothing": " emptyset ",
    "lnot": "¬",
    "mapsto": "↦",
}
_UNICODE = str.maketrans(
    {
        **dict.fromkeys("−–—‐‑‒", "-"),
        **dict.fromkeys("·⋅×∙•∗@", "*"),
        **dict.fromkeys("÷⁄∕", "/"),
        **dict.fromkeys("≤≦⩽", "<="),
        **dict.fromkeys("≥≧⩾", ">="),
        **dict.fromkeys("‖∥∣", "|"),
        **dict.fromkeys("$`\u200b\u2061\u2062\ufeff", " "),
        "√": " sqrt ",
        "∛": " cbrt ",
        "∞": " oo ",
        "∅": " emptyset ",
        "∑": " sum",
        "∏": " prod",
        "∧": "&",
        "∊": "∈",
        "⋃": "∪",
        "〈": "⟨",
        "〉": "⟩",
    }
)
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱᵈᵏʳᵗˣᵞ"
_STYLES = "mathrm|mathbf|mathit|mathsf|mathbb|boldsymbol|bm|vec|text|textrm|operatorname|mbox|boxed"
# Without the r prefix, Python has turned the start of \frac, \binom, \right and \times into control characters.
_LOST_BACKSLASH = re.compile(
    r"[\a\b\f\v](?=[a-z])|\r(?=ight|[vV]ert|floor|ceil|angle|brac|ho)|\t(?=imes|ext|op|frac|binom|heta|an)|\n(?=eq|otin)"
)
_INDEX = r"(\{[^{}]*\}|\([^()]*\)|\w)"  # a subscript or a superscript
_LABEL = re.compile(r"\s*[A-Za-z]\w*\s*(_\s*(\w+|\{\w+\}))?\s*(\([\w\s,;]*\))?\s*ᵀ?\s*(↦|:?=(?![=<>]))")


def tokens(text: str, names: Collection[str], *, about: str | None = None) -> list[Token]:
    """Cut text into tokens. `about` is the variable when the text describes a set."""
    if len(text) > MAX_LENGTH:
        raise Unreadable(f"is longer than {MAX_LENGTH} characters.")
    text = _plain(_latex(text))
    if (label := _LABEL.match(text)) and label[0].strip(" :=") != about:
        text = text[label.end() :]  # "phi(x) = …"
    text = _set_notation(as_inequalities(text, about)) if about else _list_notation(_end_of_working(text).strip())
    return list(_in_context(list(_scan(text, names))))


def _end_of_working(text: str) -> str:
    """Of "A = B = C", the result C. In a list such as "x = 1, y = 2" the signs mean something else."""
    depth = start = 0
    for found in re.finditer(r"[(\[{]|[)\]}]|[<>=]+|[,;≠]", text):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if depth == 0 and found[0] not in ")]}":
            if found[0] != "=":
                return text
            start = found.end()
    return text[start:]


def _latex(text: str) -> str:
    text = _LOST_BACKSLASH.sub(lambda found: "\\" + "abfvrtn"["\a\b\f\v\r\t\n".index(found[0])], text)
    text = re.sub(r"\\begin\{(\w*matrix|array)\}(\{[lcr]+\})?(.*?)\\end\{\1\}", _rows, text, flags=re.DOTALL)
    text = re.sub(r"\\(begin|end)\{(equation|displaymath)\*?\}", " ", text)
    for _ in range(2):
        text = re.sub(rf"\\(?:{_STYLES})\s*\{{([^{{}}]*)\}}", r" \1", text)
    text = re.sub(rf"\\(?:{_STYLES})(?![a-z])", " ", text)
    text = re.sub(r"\\sqrt\s*\[([^\]]*)\]", r"\\nthroot{\1}", text)
    text = re.sub(r"(\\[dt]?(?:frac|binom))\s*(\d)", r"\1{\2}", text)
    text = re.sub(r"(\\[dt]?(?:frac|binom)\{\d\})\s*(\d)", r"\1{\2}", text)
    text = re.sub(r"(?<=R)\s*\\(?=\s*[(\[{])", "∖", text) if not re.search(r"\\[a-zA-Z]", text) else text
    text = re.sub(r"\\([a-zA-Z]+)", lambda found: _LATEX.get(found[1], f" {found[1]}"), text)
    text = re.sub(r"\\([{}|])", r"\1", text)
    text = re.sub(r"ℝ\s*\\", "ℝ∖", text)
    return re.sub(r"\\[,;:! ()\[\]]", " ", text)


def _rows(matrix: re.Match[str]) -> str:
    body = matrix[3]
    rows = re.split(r"\\\\" if "\\\\" in body else r"\\(?![a-zA-Z,;!])", body)  # again, perhaps with no r prefix
    return "[" + ",".join(f"[{row.replace('&', ',')}]" for row in rows if row.strip()) + "]"


def _plain(text: str) -> str:
    text = re.sub(f"([{_SUPERSCRIPTS}]+)([₀-₉]*)", r"\2^(\1)", text)
    text = re.sub("[¼-¾⅐-⅞]", lambda fraction: f"({fraction[0]})", text)
    text = "ᵀ".join(unicodedata.normalize("NFKC", part) for part in text.split("ᵀ")).translate(_UNICODE)
    text = "".join(f" {name}" if (name := greek_name(letter)) else letter for letter in text)
    text = re.sub(r"\b(sp|np|sympy|numpy|scipy|special|math|S)\.(?=[A-Za-z])", "", text)
    text = re.sub(r"\^\s*(T\b|\{\s*T\s*\})|\.T\b|(?<=[)\]])'", "ᵀ", text)
    text = re.sub(rf"(?<=[A-Za-z])\s*\^\s*{_INDEX}\s*_\s*{_INDEX}", r"_\2^\1", text)  # x^2_1
    text = re.sub(r"(?<=[A-Za-z])\s*_\s*(?:\{\s*(\d+)\s*\}|(\d+))", lambda found: f"{found[1] or found[2]} ", text)
    text = re.sub(rf"(?:^\s*|\{{\}})[\^_]{_INDEX}\s*C\s*_\s*{_INDEX}", r"C_\1^\2", text)
    for written, meant in (("**", "^"), ("=<", "<="), ("=>", ">="), ("&&", "&"), ("!=", "≠"), ("..", ",")):
        text = text.replace(written, meant)
    return text.strip().rstrip(".")


def _set_notation(text: str) -> str:
    text = text.replace("~(", "¬(").replace(";", ",")
    text = re.sub(r"(?i)\b(and|or|not|in)\b", lambda word: word[0].lower(), text)
    text = re.sub(r"(?<=[)\]}])\s*u\s*(?=[(\[{])", "∪", re.sub(r"\b(is )?real\b", "∈ R", text))
    text = re.sub(r"\bsuch that\b|\bs\.t\.|\bwith\b|\bwhere\b", ":", text)
    text = re.sub(r"((?:^|[∈∪∩∖=])\s*\{\s*[A-Za-z]\w*\s*(?:(?:∈|in\b)[^|:{}]*)?)\|", r"\1:", text)  # {t | …}
    text = text if "{" in text else text.replace(":", ",")
    text = re.sub(r"(?<=[\d)])\s*\|\|\s*(?=[\w(-])", "∨", text)
    if re.fullmatch(r"\(.*[<>=].*\)\s*\|\s*\(.*[<>=].*\)", text):
        text = re.sub(r"\)\s*\|\s*\(", ")∨(", text)
    text = re.sub(r"(^|[∈∪∩∖U(=]|\bin)\s*\]", r"\1(", text)  # the French ]a, b[
    return re.sub(r"(,[^,\[\]]*[\w)]\s*)\[(?=\s*($|[∪∩∖U)]))", r"\1)", text)


def _list_notation(text: str) -> str:
    """Put commas into an array as NumPy prints it, as MATLAB reads it, or with an entry on each line."""
    text = re.sub(r"^<(.*)>$", r"(\1)", text, flags=re.DOTALL)
    if re.fullmatch(r"[\[(][-+\d\s.eE;/\[\]]*[\])]\s*ᵀ?", text):
        return re.sub(r"(?<=[\d.\]])\s+(?=[-+]?[\d.]|\[)", ",", text)
    return text if re.search("[,;]", text) else re.sub(r"(?<=[\w)!]) *\n\s*(?=[\w(])", ",", text)


def _scan(text: str, names: Collection[str]) -> Iterator[Token]:
    words = _WORDS | dict.fromkeys(names, "NAME")
    longest_first = sorted(words, key=len, reverse=True)
    at = unknown = 0
    while at < len(text):
        rest = text[at:]
        if rest[0].isspace() or rest[0] == "~":
            at, unknown = at + 1, 0
            continue
        if number := _NUMBER.match(rest):
            token = "NUMBER", number[0]
        elif letter := re.match(r"[^\W\d_ᵀ]\d*", rest):
            # "x1x2" is x1 times x2, but "x3" is not x times 3.
            known = (w for w in longest_first if rest.startswith(w) and not _splits_a_name(w, words[w], rest))
            word = next(known, letter[0])
            token = words.get(word, "NAME"), word
            if (unknown := unknown + (word not in words)) > 1:
                whole = next(w[0] for w in re.finditer(r"\w+", text) if w.end() > at)
                raise Unreadable(f"holds the word “{whole}”, which is not a known name or function.")
        elif mark := next((mark for mark in _MARKS if rest.startswith(mark)), None):
            token, unknown = (_MARKS[mark], mark), 0
        else:
            raise Unreadable(f"holds the character “{rest[0]}”, which has no meaning here.")
        yield token
        at += len(token[1])


def _splits_a_name(word: str, kind: str, rest: str) -> bool:
    return kind in ("NAME", "CONSTANT") and rest[len(word) : len(word) + 1].isdigit()


def _in_context(scanned: list[Token]) -> Iterator[Token]:
    """Settle what depends on the neighbours: which bars open, and which functions have brackets."""
    bars = [0]  # the open bars inside each open bracket
    before = earlier = ""
    for i, (kind, text) in enumerate(scanned):
        following = scanned[i + 1][0] if i + 1 < len(scanned) else ""
        if kind == "OPEN":
            bars.append(0)
        elif kind == "CLOSE" and len(bars) > 1:
            bars.pop()
        elif kind == "BAR":
            kind = "BAR_CLOSE" if bars[-1] and before in _ENDS_OPERAND else "BAR_OPEN"
            bars[-1] += 1 if kind == "BAR_OPEN" else -1
        elif kind == "CHOOSE" and following == "UNDER":
            kind = "INDEXED_CHOOSE"
        elif (kind == "CHOOSE" or text == "binom") and _has_arguments(scanned[i + 1 :]):
            kind, text = "CALL", "binomial"
        elif kind in ("FUNCTION", "REPEAT") and following == "OPEN":
            kind = "CALL"
        elif kind == before == "NUMBER" and earlier not in ("POWER", "FUNCTION"):
            raise Unreadable(f"has two numbers side by side, before “{text}”. Put a comma or * between them.")
        if len(bars) + sum(bars) > MAX_DEPTH:
            raise Unreadable("is nested too deeply to check.")
        yield kind, text
        earlier, before = before, kind


def _has_arguments(following: list[Token]) -> bool:
    """Whether these tokens start with a bracket that holds a comma."""
    depth = 0
    for kind, _ in following:
        depth += (kind == "OPEN") - (kind == "CLOSE")
        if depth <= 0 or (depth == 1 and kind == "COMMA"):
            return depth == 1
    return False
