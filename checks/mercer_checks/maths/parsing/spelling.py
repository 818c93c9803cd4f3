"""One plain spelling for mathematics that was typed as plain text, Unicode or LaTeX."""

import re
import unicodedata
from typing import Any

import sympy as sp

from mercer_checks.checking import UnknownNotation, Unreadable
from mercer_checks.maths.parsing.arbitrary import Arbitrary
from mercer_checks.maths.parsing.lists import with_commas
from mercer_checks.maths.parsing.logic import with_connectives
from mercer_checks.maths.parsing.numerals import recurring, without_separators
from mercer_checks.maths.parsing.prose import without_prose
from mercer_checks.maths.parsing.trees import LAMBDAS, Names, greek_name, plain_name
from mercer_checks.maths.parsing.units import note_units
from mercer_checks.maths.parsing.vocabulary import ARRAYS, WORDS
from mercer_checks.readings import choose, guess, is_the_tests

MAX_LENGTH = 4000
JOIN = "\u2063"  # ends a word without being a space: in "sin ωt" and "sin ω t" the sine reaches differently far

_LATEX = {
    **dict.fromkeys(["cdot", "ast"], "*"),
    **dict.fromkeys(["le", "leq", "leqslant", "leqq"], "<="),
    **dict.fromkeys(["ge", "geq", "geqslant", "geqq"], ">="),
    **dict.fromkeys(["vert", "lvert", "rvert", "Vert", "lVert", "rVert"], "|"),
    **dict.fromkeys(["dfrac", "tfrac", "cfrac"], "frac"),
    **dict.fromkeys(["dbinom", "tbinom"], "binom"),
    **dict.fromkeys(["quad", "qquad", "displaystyle", "textstyle", "limits", "hline"], " "),
    **{f"{neg}{size}space": " " for neg in ("", "neg") for size in ("thin", "med", "thick")},
    **dict.fromkeys(["left", "right", "middle"], ""),
    **{f"{size}{side}": "" for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r", "m")},
    **{f"var{letter}": letter for letter in ("phi", "epsilon", "theta", "rho", "sigma", "kappa")},
    **dict.fromkeys(["implies", "Rightarrow", "Longrightarrow"], "⇒"),
    **dict.fromkeys(["iff", "Leftrightarrow"], "⇔"),
    **dict.fromkeys(["dots", "ldots", "cdots"], "…"),
    "int": "∫",
    "times": "×",
    "mp": "∓",
    "approx": "≈",
    "degree": "°",
    "bmod": " mod ",
    "oplus": "⊕",
    "partial": "∂",
    "nabla": "∇",
    "prime": "'",
    "backslash": "∖",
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
    "varnothing": " emptyset ",
    "lnot": "¬",
    "mapsto": "↦",
    "leftarrow": "←",
    "therefore": "∴",
    "Pr": "P",
    "ell": "l",
    "exponentialE": "e",
    "imaginaryI": "i",
}
_UNICODE = str.maketrans(
    {
        **dict.fromkeys("−–—‐‑‒", "-"),
        **dict.fromkeys("·⋅∙•∗", "*"),
        **dict.fromkeys("÷⁄∕", "/"),
        **dict.fromkeys("≤≦⩽", "<="),
        **dict.fromkeys("≥≧⩾", ">="),
        **dict.fromkeys("‖∥∣│", "|"),
        **dict.fromkeys("$€£¥₹`\u200b\u2061\u2062\ufeff", " "),
        "√": f"{JOIN}sqrt{JOIN}",
        "∛": f"{JOIN}cbrt{JOIN}",
        "∜": f"{JOIN}nthroot{{4}}",
        **dict.fromkeys("′’", "'"),
        "ħ": f"{JOIN}hbar{JOIN}",
        "∆": "Δ",
        "ˆ": "^",
        "〖": "(",
        "〗": ")",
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
_TYPED = {"<=>": "⇔", "**": "^", "=<": "<=", "=>": ">=", "&&": "&", "!=": "≠", "<>": "≠", "..": ", ", "lamda": "lambda"}
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵝᵞᵟᶿᵠ"
_SUBSCRIPTS = "₀-₎ₐ-ₜᵢ-ᵪⱼ"
_STYLES = (
    "mathrm|mathbf|mathit|mathsf|mathbb|mathcal|boldsymbol|bm|vec|text|textrm|textbf|textit|textnormal|operatorname|"
    "mbox|boxed"
)
# Without the r prefix, Python has turned the start of \frac, \binom, \right and \times into control characters.
_LOST_BACKSLASH = re.compile(
    r"[\a\b\f\v](?=[a-z])|\r(?=ight|[vV]ert|floor|ceil|angle|brac|ho)|\t(?=imes|ext|op|frac|binom|heta|an|au)"
    r"|\n(?=eq|otin|abla)"
)
_ACCENT = re.compile(
    r"(?P<name>\\(?:wide|)(?:hat|tilde|bar|overline|d?dot)\s*(?:\{\s*\\?\w+\s*\}|\\[A-Za-z]+|[A-Za-z]\b)"
    r"|\w[\u0300-\u036f]|[À-ɏḀ-ỹ])(?P<index>_\{\w\}|_\w|[₀-₉])?"
)
_BASIS = re.compile(
    r"\\(?:hat|vec|mathbf)\s*\{?([ijk])\}?|([îĵ]|[ijk]\u0302)"
    r"|(?<![A-Za-su-w_\\])(?<![_^]\{)([ijk])(?=\s*([-−–+$/)\]}]|\\right|$))"
)
_BRACED = re.compile(
    r"\\left\\\{\s*\\begin\{(array|aligned|matrix)\}(?:\{[lcr ]+\})?(.*?)\\end\{\1\}\s*\\right\.", re.S
)
_LETTER_AS_TIMES = re.compile(r"(?<=\d)( ?)[xX]\1(?=\d)")
_FLATTENED = re.compile(r"(?<=\w[ *])([A-Za-z]+)(-[1-9])(?=$|[ *][A-Za-z])")  # the exponents of J mol-1 K-1
_PYTHON_BASE = re.compile(r"(?<![\w.])0(?:x[\da-fA-F]{2,99}|o[0-7]{2,99}|b[01]{2,99})\b")
_OF_COMPLEX = {
    r"\^\*|\^\{\*\}|\*(?=$|[/)=]| +[-+=] )|\.conj(?:ugate)?\(\)": "conj",
    r"\.real\b": "re",
    r"\.imag\b": "im",
}
_INDEX = r"(\{[^{}]*\}|\([^()]*\)|\w)"  # a subscript or a superscript


def spelled(text: str, names: Names) -> str:
    """The text in plain signs and words. A LaTeX command that we do not know keeps its backslash."""
    if len(text) > MAX_LENGTH:
        raise Unreadable(f"is longer than {MAX_LENGTH} characters.")
    text = re.sub(r"""(?:float|Rational|Fraction)?\(['"]([-+]?(?:inf|[\d./]+))['"]\)""", r"(\1)", text)
    if re.search(r"""__[a-z]|\(\s*['"]""", text):
        raise Unreadable("is Python code in quotes, which is never run. Give a formula.")
    note_units(text)
    lines = text.split("\n")
    if len(lines) > 1 and len(set(map(len, lines))) == 1 and re.search(r"(?m)^ | $", text) and not {*"[$\\"} & {*text}:
        raise UnknownNotation("a formula drawn on several lines")
    text = _PYTHON_BASE.sub(lambda found: _python_number(found[0], names), with_connectives(text, names))
    if run := re.search(r"[\^_]\d(\d+)\^", text):  # 2^33^25, as LaTeX prints it, is 2³·3²·5
        digits = "one number", "one digit and then a factor, as in LaTeX"
        if choose("digit", run[0].strip("^_"), *digits, usual=True):
            text = re.sub(r"([\^_])(\d)(?=\d)", r"\1{\2}*", text)
    text = _ACCENT.sub(lambda found: _accented(found, names), _with_basis(text, names))
    text = re.sub(r"\\overline\s*\{([^{}]*)\}", lambda found: _conjugated(found, names), text)
    text = _subscripts(_of_symbols(_plain(_latex(text, names), names), names), names)
    text = without_prose(with_commas(text, names), names)
    if "x" not in names:
        text = re.sub(r"(?<=\d)\s*x\s*(?=10\s*\^)", "*", text)
    if not any(name[0] in "xX" for name in names) and _LETTER_AS_TIMES.search(text):
        guess("The x between two numbers was read as times.")
        text = _LETTER_AS_TIMES.sub("*", text)
    if lost := re.search(r"\d ?[×*] ?10-\d+$|\d [eE][-+]\d+$", text):  # 1.6×10-19 and 1.5 e-3
        guess(f"“…{lost[0]}” was not read as having a power of 10.")
    if (flat := _FLATTENED.search(text)) and choose("flat", flat[2], "a term", "an exponent", usual=True):
        text = _FLATTENED.sub(r"\1^\2", text)
    if "P" not in names:
        text = re.sub(r"(?:(?:^|\{\})[\^_][({]?|\b)(\d+)[)}]?\s*P\s*(\d+)\b", r"perm(\1, \2)", text)
        text = re.sub(r"\bP(?=\(\d+, *\d+\)(?!\s*=))", "perm", text)
    text = re.sub(r"(^|[{,])\s*\{\s*\}\s*(?=$|[,}])", r"\1emptyset", text)
    return without_separators(text).strip().rstrip(".").strip()


def _python_number(text: str, names: Names) -> str:
    """0b101 is 5, unless the exercise has a b."""
    return text if any(name.startswith(text[1]) for name in names) else str(int(text, 0))


def _word(found: re.Match[str], word: str) -> str:
    """A word in place of a command or a Greek letter, kept apart from the letters on each side."""
    before, after = found.string[found.start() - 1 : found.start()], found.string[found.end() : found.end() + 1]
    return JOIN * (before.isalnum() and word[:1].isalpha()) + word + JOIN * (after.isalpha() and word[-1:].isalpha())


def _with_basis(text: str, names: Names) -> str:
    """Two of i, j and k in one sum are unit vectors, and so is one with a hat."""
    text = re.sub(r"\\hat\s*\{\s*(?:\\mathbf\s*\{?([ijk])\}?|\\([ij])math)\s*\}", r"\\hat{\1\2}", text)
    found = {each[0]: plain_name(each[1] or each[2] or each[3])[0] for each in _BASIS.finditer(text)}
    letters = set(found.values())
    taken = {short[-1:] for name in names if len(short := name.removesuffix("hat")) < 3}
    if letters & taken or (len(found) < 2 and letters == set(found)):
        return text
    if re.search(r"[Ss]um|[Pp]rod|[∑Σ∏]|[ijk]\}?\s*=", text):
        return text
    if left := re.search(r"(?<![A-Za-z\\])[ijk](?![A-Za-z])", _BASIS.sub("", text)):
        guess(f"One “{left[0]}” was not read as a unit vector.")
    if "k" not in letters and re.search(r"(^|\()\s*-?[\d.]+\s*[-−+]", text):  # a real part, as in (2 + 3i) + (1 + j)
        guess("Its i and j were read as unit vectors, and not as the imaginary unit.")
    size = 3 if "k" in letters or choose("basis", "i and j", "unit vectors in the plane", "those in space") else 2
    return _BASIS.sub(lambda each: f"⟨{', '.join(str(int(found[each[0]] == to)) for to in 'ijk'[:size])}⟩", text)


def _accented(found: re.Match[str], names: Names) -> str:
    """The declared name that a letter with an accent stands for, as y_hat for ŷ; or a complex symbol's conjugate."""
    name, index = plain_name(found["name"]), plain_name(found["index"] or "")
    letter, accent = re.findall(r"^(.*?)(hat|tilde|bar|d?dot|)$", name)[0]
    if spelling := next((each for each in (name + index, letter + index + accent) if accent and each in names), None):
        return f"{JOIN}{spelling}{JOIN}"
    is_complex = accent == "bar" and _is_complex(names.get(letter + index))
    return f" conj({letter}{index})" if is_complex else found[0]


def _conjugated(found: re.Match[str], names: Names) -> str:
    """A bar over a formula with something complex in it. Over any other it may be a mean, or a recurring decimal."""
    symbols = [name for name, value in names.items() if _is_complex(value)]
    has_unit = re.search(r"(?<![A-Za-z_])[ij](?![A-Za-z])", found[1]) and not {"i", "j"} & set(names)
    return f" conj({found[1]})" if has_unit or any(name in found[1] for name in symbols) else found[0]


def _is_complex(declared: Any) -> bool:
    return type(declared) is sp.Symbol and declared.is_real is None


def _latex(text: str, names: Names) -> str:
    def command(found: re.Match[str]) -> str:
        word = found[1] if found[1] in names else _LATEX.get(found[1], "\\" * (found[1] not in WORDS) + found[1])
        return _word(found, word) + " " * bool(re.match(r"[\d\\]", found.string[found.end() : found.end() + 1]))

    text = _LOST_BACKSLASH.sub(lambda found: "\\" + "abfvrtn"["\a\b\f\v\r\t\n".index(found[0])], text)
    # A tilde is a space in LaTeX, "about" before a number, and otherwise Python's "not".
    text = re.sub("~" if re.search(r"[\\$]", text) else r"(?<![^=:])\s*~(?=\s*-?\d)", " ", text).replace("~", "¬")
    text = re.sub(r"\\(q?quad|times|cdot(?![sp]))(?=[A-Za-z])", r"\\\1 ", text)  # the space was lost in copying
    text = re.sub(r"(?<=\\\\)\[[\d.]+(pt|ex|em|mm)\]", "", text)
    text = _BRACED.sub(r"\\begin{cases}\2\\end{cases}", text)
    text = re.sub(r"\\begin\{(\w*matrix|array)\}(\{[lcr| ]+\})?(.*?)\\end\{\1\}", _rows, text, flags=re.DOTALL)
    text = re.sub(r"\\begin\{(d?cases|align\*?|aligned|split)\}(.*?)\\end\{\1\}", _lines, text, flags=re.DOTALL)
    text = re.sub(r"\\\\(?![A-Za-z]{2})", "\n", text)
    text = re.sub(r"\\(begin|end)\{(equation|displaymath|align)\*?\}|\\(left|right)\.", " ", text)
    text = re.sub(r"(?<=\d)( ?\{, ?\}|,\\!\s*)(?=\d)", ",", text)
    text = re.sub(r"\^\s*(\\circ\b|\{\s*\\circ\s*\})", "°", text)
    text = re.sub(r"(\d*)\.(\d*)\\(?:overline|bar|dot)\{(\d+)\}", recurring, text)
    text = re.sub(r"\\boxed\s*\{((?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*)\}", r" \1 ", text)
    for _ in range(2):
        text = re.sub(rf"\\(?:{_STYLES})\s*\{{([^{{}}]*)\}}", r" \1 ", text)
    text = re.sub(rf"\\(?:{_STYLES})(?![a-z])", " ", text)
    text = re.sub(r"(\\log_)(\d)(\d+)(?![\d.]| *[A-Za-z(\\{|\d])", r"\1{\2}{\3}", text)  # \log_28
    text = re.sub(r"\\sqrt\s*\[([^\]]*)\]", r"\\nthroot{\1}", text)
    text = re.sub(r"(\\[cdt]?(?:frac|binom))\s*(\w)", r"\1{\2}", text)
    text = re.sub(r"(\\[cdt]?(?:frac|binom)\{[^{}]*\})\s*(\w)", r"\1{\2}", text)
    text = re.sub(r"(?<=R)\s*\\(?=\s*[(\[{])", "∖", text) if not re.search(r"\\[a-zA-Z]", text) else text
    text = re.sub(r"\\([a-zA-Z]+) *", command, text)
    text = re.sub(r"\\([{}|%$])", r"\1", text)
    text = re.sub(r"ℝ\s*\\(?![a-zA-Z])", "ℝ∖", text)
    return re.sub(r"\\[,;:! ()\[\]]", " ", text)


def _rows(matrix: re.Match[str]) -> str:
    body = matrix[3]
    rows = re.split(r"\\\\" if "\\\\" in body else r"\\(?![a-zA-Z,;!])", body)  # again, perhaps with no r prefix
    table = "[" + ", ".join(f"[{row.replace('&', ', ')}]" for row in rows if row.strip()) + "]"
    return f" det({table})" if matrix[1] == "vmatrix" else table


def _lines(block: re.Match[str]) -> str:
    """The cases of a formula, a system of equations, or lines of working."""
    lines = [
        " ".join(line.replace("elsewhere", "otherwise").split()) for line in block[2].split("\\\\") if line.strip()
    ]
    if "cases" in block[1] and all(re.search("&(?! ?=)", line) for line in lines):
        lines = [re.sub(r"[,;]? ?&(?![^&]*\b(?:if|for|when|else|otherwise)\b)", " if ", line) for line in lines]
        return f"({', '.join(line.replace('&', ' ').rstrip(',.; ') for line in lines)})"
    return re.sub(r",\s*(?=[=≈])", " ", ", ".join(line.replace("&", " ").rstrip(",. ") for line in lines))


def _plain(text: str, names: Names) -> str:
    text = re.sub(r"^\s*\*\*(.+?)\*\*(?![\w(-])|(?<=\s)\*\*(\S.*?)\*\*(?=\.?\s*$)", r"\1\2", text)  # Markdown's bold
    text = re.sub(r"(?<![\w)}\]])[³⁴]√", lambda found: "∛" if "³" in found[0] else "∜", text)
    text = re.sub(r"(?<=sin|cos|tan)[-−]1(?= ?[(A-Za-z])", "^-1", text)  # the exponent was lost in copying
    text = re.sub(f"([{_SUPERSCRIPTS}]+)([{_SUBSCRIPTS}]*)", r"\2^(\1)", re.sub("[º˚]", "°", text))
    text = re.sub(f"[{_SUBSCRIPTS}]+", r"_{\g<0>}", text)
    text = re.sub(r"\b(jnp|numpy|torch)\.", "np.", text)
    text = re.sub(r"\b(sp|np|sympy|tf|c?math)\.log\(", "ln(", text)  # in code its base is in no doubt
    if axis := re.search(r"\bnp\.m(ax|in)\(([^()\[\],]|\([^()]*\))*,", text):  # what follows is an axis
        raise UnknownNotation(f"{axis[0]} …)")
    if re.fullmatch(r"\( *[$€£][\d,.]+ *\)", text) and choose("loss", text, "that sum", "a loss", usual=True):
        text = f"-{text[1:-1]}"
    is_numpy = any(f"{word}(" in text for word in ARRAYS)  # whose * is another product
    text = re.sub("[·⋅∙•]", "@", text) if is_numpy else text.replace("@", "*")
    text = re.sub("[¼-¾⅐-⅞]", rf"{JOIN}vulgar{{\g<0>}}", text)
    text = "ᵀ".join(unicodedata.normalize("NFKC", part) for part in text.split("ᵀ")).translate(_UNICODE)
    if "..." in text:
        raise UnknownNotation("…")
    text = re.sub(r"vulgar\{(\d+)/", r"vulgar{\1}{", text)
    text = re.sub(r"[Α-ω]", lambda found: _word(found, greek_name(found[0]) or found[0]), text)
    text = re.sub(r"\b(sp|np(?!\.eye\(|\.diag\()|sympy|scipy|special|linalg|tf|c?math|S)\.(?=[A-Za-z])", "", text)
    text = re.sub(r"\b(float|int)(32|64)(?=\()", "", text)
    text = re.sub(r"(?<=[A-Za-z)\]])\.(?=[*/^])", "", text)  # MATLAB's x.^2
    text = re.sub(r"\.T\b|\^\s*(T\b|\{\s*T\s*\})", "ᵀ", text)
    text = re.sub(r"\bR\s*-(?=\s*\{)", "R∖", text) if "R" not in names else text
    text = re.sub(r"(?<=\s)=>(?=\s.*=)", "⇒", re.sub(r"\+/-|(?<![^=(,\s])(?<![\w)] )\+-", "±", text))
    if "+-" in text and not is_the_tests() and not choose("+-", "+-", "±", "plus a negative", usual=True):
        text = text.replace("+-", "±")
    if ".." in text and not re.search(r"[(\[]", text):
        raise UnknownNotation("..")
    if "lambda" in names:
        text = re.sub(r"[A-Za-z]+", lambda word: "lambda" if word[0] in LAMBDAS - {*names} else word[0], text)
    for written, meant in _TYPED.items():
        text = text.replace(written, meant)
    return text.replace("ᵀ", f"^T{JOIN}") if "T" in names else text


def _of_symbols(text: str, names: Names) -> str:
    """Spellings that are clear only because of what the exercise declares: n2^n, and z* or z.real of a complex z."""
    for name, value in names.items():
        if not any(re.fullmatch(rf"{re.escape(name)}\d+", other) for other in names):
            text = re.sub(rf"(?<![\w^]){re.escape(name)}(?=(?:[2-9]|[1-9]\d+)\^[({{]?-?[A-Za-z])", name + JOIN, text)
        if _is_complex(value):
            if re.search(rf"{re.escape(name)}\*( +\w|\w+\*$)", text):
                guess(f"The star of “{name}*” was read as times, and not as a conjugate.")
            for suffix, function in _OF_COMPLEX.items():
                text = re.sub(rf"(?<![A-Za-z]){re.escape(name)}(?:{suffix})", f" {function}({name})", text)
    return text


def _derivatives(text: str, function: Arbitrary) -> str:
    """Put dy/dx and y^{(3)} into primes, and f_x and ∂f/∂x into diff."""

    def derivative(found: re.Match[str]) -> str:
        order = int(found.groupdict().get("order") or 1)
        if len(function.variables) == 1:
            return f" {name}" + "'" * order
        steps = re.findall(variable, found["by"])
        return " diff(" * len(steps) + name + "".join(f", {by}, {order})" for by in steps)

    name, variable, gap = str(function), "|".join(function.variables), rf"[\s{JOIN}]*"
    top = rf"{gap}[d∂]{gap}(?:\^[({{]?(?P<order>\d)[)}}]?)?{gap}{name}{gap}"
    bottom = rf"{gap}[d∂]{gap}(?P<by>{variable})(?:\^[({{]?\d[)}}]?)?{gap}"
    short = r"\^\{\((?P<order>\d)\)\}" if len(function.variables) == 1 else rf"_(\{{)?(?P<by>(?:{variable})+)(?(1)\}})"
    for form in (rf"frac\{{{top}\}}\{{{bottom}\}}", f"(?<![A-Za-z]){top}/{bottom}", name + short):
        text = re.sub(form, derivative, text)
    return text


def _subscripts(text: str, names: Names) -> str:
    """Make x_1 the name x1, and k_B the name kB if the exercise has it."""

    def joined(found: re.Match[str]) -> str:
        head, written = found[1], found[2] or found[3] or found[4]
        index = plain_name(written.replace(JOIN, ""))
        if any(head.endswith(name) and isinstance(value, Arbitrary) for name, value in names.items()):
            return f"{head}({written})"  # a sequence
        declared = any(name.endswith(index) and head.endswith(name[: -len(index)] or " ") for name in names)
        return (
            head + index + JOIN
            if declared or (index.isdigit() and not found[3] and not head.endswith("log"))
            else found[0]
        )

    for function in (value for value in names.values() if isinstance(value, Arbitrary)):
        text = _derivatives(text, function)
    for name in sorted((name for name in names if len(name) > 1), key=len, reverse=True):  # Δx and n_hidden_units
        subscripted = rf"{name[0]}_\{{?{name[1:]}(?![A-Za-z])"
        if name in WORDS and re.search(subscripted, text) and re.search(rf"(?<![A-Za-z]){name}(?![A-Za-z])", text):
            raise UnknownNotation(f"{name} beside {name[0]}_{name[1:]}")  # π and p_i would be one symbol
        text = re.sub(f"[{JOIN}_]?".join(map(re.escape, name)), name, text)
    text = re.sub(r"(?<![A-Za-z])([A-Za-z]+)\[(\d+)\]", lambda m: m[1] + m[2] if f"{m[1]}0" in names else m[0], text)
    text = re.sub(rf"(?:^\s*|\{{\}})[\^_]{_INDEX}\s*C\s*_\s*{_INDEX}", r" binom{\1}{\2}", text)
    text = re.sub(rf"(?<=[A-Za-z])\s*\^\s*{_INDEX}\s*_\s*{_INDEX}", r"_\2^\1", text)  # x^2_1
    if "C" not in names:
        text = re.sub(r"\bC_\{?(\d+)\}?(?=\^)", r"C_(\1)", text)
    text = re.sub(rf"([A-Za-z]+)\s*_\s*(?:\{{([-+\w {JOIN}]*\w) *\}}|\(([-+\w ]*\w)\)|(\d+|[A-Za-z]+))", joined, text)
    return re.sub(rf"{JOIN}(?![^\W_])", "", text)
