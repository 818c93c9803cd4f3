"""Making what a student wrote or printed unable to act, in a page or a terminal."""

import re

import nh3

from mercer.base.annotations import no_commands

_STYLES = {
    "color", "background-color", "border", "border-left", "font-family", "font-size", "font-style",
    "font-weight", "margin", "margin-top", "opacity", "padding", "text-align", "white-space",
}  # fmt: skip
_HARMLESS_TAG = r"/?(?:b|i|u|em|strong|sub|sup|code|pre|p|br|hr|ul|ol|li|center)\s*+/?>"
_PICTURE = (
    r"""img(?:\s++(?:src=(["'])(?:attachment:|data:image/[\w+]++;base64,)?[\w=+.% -][\w=+./% -]*+\1"""
    r"""|(?:alt|width|height)=(?:"[\w%., -]*+"|'[\w%., -]*+'|\d++)))++\s*+/?>"""
)
_MOST_TAGS = 10_000  # parsing takes the square of their nesting
_TAG = re.compile(rf"<(?!{_HARMLESS_TAG}|{_PICTURE})(?=[a-z/!?])", re.IGNORECASE)
_SCRIPT_LINK = re.compile(r"\][(:]\s*+(?=<?[a-z]{0,10}(?:script:|[&\\]))", re.IGNORECASE)
_CONTROL = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def clean_text(text: str) -> str:
    """Text that can be saved as UTF-8: JSON lets lone surrogates through."""
    return text.encode("utf-8", "replace").decode("utf-8")


def printable(text: str) -> str:
    """Text with no colour codes or control characters, and nothing that a CI runner would take as a command."""
    return no_commands(_CONTROL.sub("", clean_text(text)))


def safe_html(markup: str) -> str:
    if not markup or markup.count("<") > _MOST_TAGS:
        return ""
    return nh3.clean(
        clean_text(markup),
        attributes=nh3.ALLOWED_ATTRIBUTES | {"*": {"style"}},
        attribute_filter=_only_embedded_pictures,
        filter_style_properties=_STYLES,
        url_schemes={"http", "https", "data"},
    ).strip()


def safe_markdown(text: str) -> str:
    """Markdown in which HTML is text. A space after "<" does it, and means nothing in a formula either."""
    return _SCRIPT_LINK.sub(r"\g<0>#", _TAG.sub("< ", text))


def fenced(text: str) -> str:
    """A block of Markdown that the text cannot end."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _only_embedded_pictures(tag: str, attribute: str, value: str) -> str | None:
    if attribute == "src":
        return value if value.startswith("data:image/") else None
    return None if attribute == "href" and not value.startswith("http") else value
