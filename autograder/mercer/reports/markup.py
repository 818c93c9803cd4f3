"""Markdown, maths and code as HTML that needs no script and fetches nothing."""

import base64
import functools
import html
import itertools
import mimetypes
import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import nh3
import pygments
from latex2mathml.converter import convert_to_element
from latex2mathml.symbols_parser import convert_symbol
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
from rich.cells import cell_len

from mercer.base.sanitise import printable

_LONGEST = 50_000  # characters of a cell that are formatted; the rest of a longer one is cut
_LONGEST_FORMULA = 4000
_MATH_TAGS = {
    "math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "msub", "msup", "msubsup", "mfrac", "msqrt", "mroot", "mover",
    "munder", "munderover", "mtable", "mtr", "mtd", "mstyle", "mpadded", "mphantom",
}  # fmt: skip
_MATH_ATTRIBUTES = {
    "display", "displaystyle", "scriptlevel", "mathvariant", "stretchy", "fence", "form", "accent", "accentunder",
    "linethickness", "columnalign", "movablelimits", "width", "lspace", "rspace", "minsize", "maxsize",
}  # fmt: skip
_BRACKETS = {"()": "round", "[]": "square", "||": "straight"}
_ALIGNED = re.compile(r"\\(begin|end)\{(?:aligned|align|split|eqnarray\*?)\}")
_WRAPPER = re.compile(r"\\(?:begin|end)\{equation\*?\}")
# LaTeX's own delimiters. Jupyter wants their backslashes doubled. A lone \[1\] is Markdown for brackets.
_DELIMITED = re.compile(
    r"(\\\\?)(?:\((?P<inline>.{1,4000}?)\1\)|\[(?![\w ,.-]*\1\])(?P<block>.{1,4000}?)\1\])", re.DOTALL
)
_IN_HTML = re.compile(
    r"<(pre|code)\b.*?</\1>|<[a-zA-Z/!][^<>]*>|(?P<span>`[^`\n]+`|\$\$.+?\$\$|\$[^$\n]+\$|\\\\?\(.+?\\\)|\\\\?\[.+?\\\])",
    re.DOTALL,
)
_IMG = re.compile(r"""<\s?img\s[^<>]*?\bsrc\s*=\s*(?:"([^"<>]*)"|'([^'<>]*)'|([^\s<>]+))[^<>]*>""", re.IGNORECASE)
_POINTER = re.compile(r"( *\| )( *)(\^+|-+) ?(.*)")
_BREAKS_AFTER = frozenset("=+−-<>≤≥≈≠⇒⟹→,;")
_SHORTEST_PART = 8  # characters of a formula between two places where it may break; twice that in brackets
_LEXER, _FORMATTER = PythonLexer(), HtmlFormatter(nowrap=True)


def shortened(text: str, limit: int = _LONGEST) -> str:
    if len(text) > limit:
        text = f"{text[: limit * 3 // 4]}\n… {len(text) - limit:,} characters left out …\n{text[-limit // 4 :]}"
    return printable(text)


@functools.lru_cache(maxsize=2048)
def code(source: str) -> Markup:
    return Markup(pygments.highlight(shortened(source), _LEXER, _FORMATTER).rstrip("\n"))


@functools.lru_cache(maxsize=4096)
def maths(latex: str, block: bool = True) -> Markup:
    """MathML, or the formula as it was typed where it cannot be converted."""
    latex = printable(latex).strip()
    try:
        if len(latex) > _LONGEST_FORMULA:
            raise ValueError("too long")
        plain = _ALIGNED.sub(r"\\\1{align*}", _WRAPPER.sub("", latex))
        plain = re.sub(r"\\(?:newcommand|renewcommand|def|newenvironment)\b", "", plain)  # macros can expand for ever
        root = convert_to_element(plain, display="block" if block else "inline")
        _let_break(root)
        return Markup(_mathml(root))
    except Exception:  # the converter has an exception of its own for each fault, and trips on others
        return Markup("<code>{}</code>").format(shortened(latex, _LONGEST_FORMULA))


def _let_break(root: Element) -> None:
    """No browser breaks a formula into lines. So a long row is cut into parts, which the style sheet lets wrap."""
    for row in [root, *root.iter("mtd")]:
        inner = row
        while len(inner) == 1 and inner[0].tag == "mrow":
            inner = inner[0]
        parts, size, depth = [Element("mrow")], 0, 0
        # Before and after each matrix's brackets.
        edges = {i + step for i in range(1, len(inner) - 1) if inner[i].tag == "mtable" for step in (-2, 1)}
        for index, element in enumerate(inner):
            parts[-1].append(element)
            size += len(text := html.unescape("".join(element.itertext())))
            depth += (text in ("(", "[")) - text.startswith((")", "]"))  # which may carry a power
            is_sign = element.tag == "mo" and text in _BREAKS_AFTER
            is_long = size >= _SHORTEST_PART * (2 if depth else 1)
            if index in edges or (is_long and (is_sign or element.get("width") in ("1em", "2em"))):  # or a \quad
                if is_sign:
                    element.set("form", "infix")
                parts, size = [*parts, Element("mrow")], 0
        if len(parts := [part for part in parts if len(part)]) > 1:
            row[:] = [Element("mrow", {"class": "parts"})]
            row[0].extend(parts)


def _mathml(element: Element) -> str:
    """The converter's own serialiser would let markup in \\text{} through."""
    tag = element.tag if element.tag in _MATH_TAGS else "mrow"
    attributes = {k: v for k, v in element.attrib.items() if k in _MATH_ATTRIBUTES and re.fullmatch(r"[\w. -]{,40}", v)}
    attributes |= {"class": "parts"} if element.get("class") == "parts" else {}
    text = html.unescape(element.text or "")
    if text.startswith("\\") and (point := convert_symbol(text)):  # the converter forgets this after \Big
        text = chr(int(point, 16))
    if tag == "mo" and text in tuple("()[]{}|‖⟨⟩") and "fence" not in attributes:
        attributes.setdefault("stretchy", "true" if "form" in attributes or "minsize" in attributes else "false")
    written = "".join(f' {name}="{value}"' for name, value in attributes.items())
    return f"<{tag}{written}>{html.escape(text)}{_children(list(element))}</{tag}>"


def _children(elements: list[Element]) -> str:
    """A matrix's brackets are drawn as borders, since they stretch only where a maths font is installed."""
    parts = list(map(_mathml, elements))
    signs = [html.unescape(each.text or "") if each.tag == "mo" else "" for each in elements]
    for index in range(1, len(elements) - 1):
        shape = _BRACKETS.get(signs[index - 1] + signs[index + 1])
        if shape and re.match(r"(<mrow>)*<mtable", parts[index]):
            size = _size_to_fit(elements[index])
            parts[index - 1 : index + 2] = "", f'<mrow class="{shape}" mathsize="{size}">{parts[index]}</mrow>', ""
    return "".join(parts)


def _size_to_fit(matrix: Element) -> str:
    """A matrix cannot wrap, so on a narrow screen its type shrinks, as far as it can still be read."""
    rows = ([len(html.unescape("".join(cell.itertext()))) for cell in row] for row in matrix.iter("mtr"))
    ems = 1 + sum(0.8 + 0.6 * max(column) for column in itertools.zip_longest(*rows, fillvalue=0))
    return f"clamp(.4em, {80 / ems:.2f}vw, 1em)"


def data_uri(kind: str, data: str) -> str | None:
    """For a picture in an <img>, where even SVG runs no script. `data` is as a notebook stores it."""
    if kind == "image/svg+xml" and "<" in data:
        data = base64.b64encode(data.encode("utf-8", "replace")).decode()
    data = "".join(data.split())
    fine = re.fullmatch(r"image/(png|jpeg|gif|webp|svg\+xml)", kind) and re.fullmatch(r"[A-Za-z0-9+/=]+", data)
    return f"data:{kind};base64,{data}" if fine else None


def pictures_in(files: Mapping[str, bytes]) -> dict[str, str]:
    """The pictures among an assignment's files, by the address that its prose would use."""
    kinds = {name: mimetypes.guess_type(name)[0] or "" for name in files}
    found = {n: data_uri(k, base64.b64encode(files[n]).decode()) for n, k in kinds.items() if k.startswith("image/")}
    return {name: uri for name, uri in found.items() if uri}


def markdown(text: str, pictures: Mapping[str, str] | None = None, *, trusted: bool = False) -> Markup:
    """Only in the instructor's (`trusted`) text is HTML more than text, and even there it cannot act."""
    text = shortened(text)
    used = tuple((name, uri) for name, uri in (pictures or {}).items() if name in unquote(text))
    return _markdown(text, used, trusted)


@functools.lru_cache(maxsize=1024)
def _markdown(text: str, pictures: tuple[tuple[str, str], ...], trusted: bool) -> Markup:
    def embedded(tag: str, attribute: str, value: str) -> str | None:
        if attribute == "src":
            return value if value.startswith("data:image/") else dict(pictures).get(unquote(value).removeprefix("./"))
        return None if attribute == "href" and not value.startswith(("http:", "https:", "mailto:")) else value

    def as_markdown(tag: re.Match[str]) -> str:
        address = tag[1] or tag[2] or tag[3] or ""
        return f"![](<{address}>)" if embedded("img", "src", address) else tag[0]

    text = text if trusted else _IMG.sub(as_markdown, text)  # the one tag that a student needs
    cleaned = nh3.clean(
        _parser(trusted).render(text),
        tags=nh3.ALLOWED_TAGS | _MATH_TAGS,
        attributes=nh3.ALLOWED_ATTRIBUTES | dict.fromkeys(_MATH_TAGS, _MATH_ATTRIBUTES | {"class", "mathsize"}),
        attribute_filter=embedded,
        url_schemes={"http", "https", "mailto", "data", "attachment"},
    )
    return Markup(cleaned)


@functools.cache
def _parser(trusted: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": trusted}).enable(["table", "strikethrough"])
    parser.use(dollarmath_plugin, allow_labels=False, double_inline=True).use(amsmath_plugin)

    def formula(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
        return str(maths(tokens[index].content, tokens[index].type != "math_inline"))

    def html_block(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
        """Markdown stops at a block of HTML, but Jupyter's maths does not."""
        return _IN_HTML.sub(lambda m: parser.renderInline(m[0]) if m["span"] else m[0], tokens[index].content)

    parser.inline.ruler.before("escape", "delimited", _delimited)
    parser.add_render_rule("html_block", html_block)

    for rule in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(rule, formula)
    return parser


def _delimited(state: StateInline, silent: bool) -> bool:
    if not (found := _DELIMITED.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("math_inline" if found["inline"] else "math_inline_double", "math", 0)
        token.content = found["inline"] or found["block"]
    state.pos = found.end()
    return True


def ticks(text: str) -> Markup:
    """Plain text in which only `code` and \\(maths\\) are set off."""
    parts = re.split(r"`([^`\n]+)`|\\\(([^\n]{1,400}?)\\\)", printable(text))
    html_of = (escape, Markup("<code>{}</code>").format, functools.partial(maths, block=False))
    return Markup().join(html_of[index % 3](part) for index, part in enumerate(parts) if part)


def finding(text: str) -> Markup:
    """A verdict's detail. The ^^^ under quoted code become an underline, which stays true when the line wraps."""
    lines, shown = printable(text).split("\n"), list[Markup]()
    quoted, place, marks = "", 0, list[tuple[int, int]]()
    for line in lines:
        if quoted and (pointer := _POINTER.fullmatch(line)):
            start = len(pointer[1] + pointer[2])
            marks.append((start, start + len(pointer[3])))
            shown[place] = _underlined(quoted, marks)
            shown += [Markup('<span class="pointer">↳ {}</span>').format(ticks(pointer[4]))] if pointer[4] else []
        else:
            quoted, place, marks = line if re.match(r" *\d+ \| ", line) else "", len(shown), []
            shown.append(escape(line) if quoted else ticks(line))
    return Markup("\n").join(shown)


def _underlined(line: str, marks: list[tuple[int, int]]) -> Markup:
    columns = itertools.accumulate(map(cell_len, line), initial=0)
    flags = (any(start <= column < end for start, end in marks) for column in columns)
    runs = itertools.groupby(zip(line, flags, strict=False), key=lambda each: each[1])
    return Markup().join(
        Markup("<mark>{}</mark>" if is_marked else "{}").format("".join(letter for letter, _ in run))
        for is_marked, run in runs
    )
