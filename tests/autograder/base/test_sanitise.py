import pytest

from mercer.base.sanitise import printable, safe_html, safe_markdown


@pytest.mark.parametrize(
    "text",
    [
        "$a < b$, <b>bold</b><br>",
        "[a link](https://example.com/script:1?a&b)",
        '<img src="figures/plot 1.png" width=300 alt="My plot"/>',
        "<img src='attachment:a.png'>",
    ],
)
def test_harmless_markdown_is_kept(text):
    assert safe_markdown(text) == text


@pytest.mark.parametrize(
    ("text", "inert"),
    [
        ("<script>x</script>", "< script>x< /script>"),
        ("<b onclick=x>", "< b onclick=x>"),
        ('<img src="a.png" onerror="x">', '< img src="a.png" onerror="x">'),
        ('<img src="//example.com/a.png">', '< img src="//example.com/a.png">'),
        ("[a]( JavaScript:x)", "[a]( #JavaScript:x)"),
        ("[a](jav&#97;script:x)", "[a](#jav&#97;script:x)"),
    ],
)
def test_markdown_that_could_act_becomes_text(text, inert):
    assert safe_markdown(text) == inert


@pytest.mark.parametrize("unit", ["](", "<img ", " ", "<div>", "\n"])
def test_a_huge_repetitive_text_is_cleaned(unit):
    """A cleaner that took quadratic time would need hours for these."""
    text = unit * 500_000
    assert safe_markdown(text).replace(" ", "") == printable(text).replace(" ", "") == text.replace(" ", "")
    assert "<div>" not in safe_html(text)


def test_terminal_escapes_and_workflow_commands_are_defused():
    assert printable("\x1b[31mred\x1b[2J\x07\n  ::error::x ##[group]") == "red[2J\n  : :error::x ## [group]"
