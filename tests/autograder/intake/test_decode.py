import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from damage import ENCODINGS, RIGHT
from mercer.base.errors import NotGradable
from mercer.intake import limits, read_notebook, rebuild
from support import cell, fill, find, notebook


def sources(data):
    return [each["source"] for each in read_notebook(data, "hw.ipynb")[0]["cells"]]


@pytest.mark.parametrize("encoding", sorted(ENCODINGS))
def test_each_encoding_gives_the_same_text_and_says_so(encoding):
    content, repairs = read_notebook(ENCODINGS[encoding](notebook(cell("café = 1\nx = '²'"))), "hw.ipynb")
    assert content["cells"][0]["source"] == "café = 1\nx = '²'"
    assert len(repairs) == (encoding not in ("utf-8", "crlf"))


TEXT = json.dumps(notebook(cell("α = 'ρ, ]'")), ensure_ascii=False, indent=1)


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-32"),
        TEXT.encode() + b"\0" * 500,
        TEXT.encode() + b"\nSent from my phone",
        (TEXT + TEXT).encode(),
        TEXT.replace('"nbformat": 4', '"x": [1,], "nbformat": 4').encode(),
        TEXT.replace("Python 3", "Pyth\0n").encode().replace(b"\0", b"\xf6"),
        "".join(bytes([b]).decode("cp1252", "ignore") or chr(b) for b in TEXT.encode()).encode("utf-8-sig"),
        json.dumps(TEXT).encode(),
        json.dumps({"type": "notebook", "content": json.loads(TEXT)}).encode(),
    ],
    ids=["utf-32", "padded", "tail", "twice", "comma", "stray byte", "double encoding", "as a string", "from a server"],
)
def test_files_that_still_hold_the_notebook_are_read(data):
    assert sources(data) == ["α = 'ρ, ]'"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"\0" * 4096, "is empty"),
        (TEXT.encode()[:-40], "cut short"),
        (TEXT.encode("utf-16")[:-41], "cut short"),
        (TEXT.replace(":", "", 1).encode(), "not valid JSON"),
        (b"%PDF-1.7", "a PDF"),
        (b"\n<!DOCTYPE html><html>", "web page"),
        (b"import math\n\ndef f(): pass", "Python script"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        (b'{"a": 1}', "no list of cells"),
        (b"[" * 100_000, "nested too deeply"),
        ((TEXT + TEXT.replace("α", "β")).encode(), "more cells after"),
        (json.dumps({"cells": [{}] * 2001}).encode(), "limit of 2,000 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_its_cause(data, cause):
    with pytest.raises(NotGradable, match=f"hw.ipynb .*{cause}"):
        read_notebook(data, "hw.ipynb")


def test_an_oversized_file_is_refused_before_it_is_parsed(monkeypatch):
    monkeypatch.setattr(limits, "NOTEBOOK_BYTES", limits.MB)
    with pytest.raises(NotGradable, match="3 MB, over the limit of 1 MB"):
        read_notebook(b"x" * 3 * limits.MB, "hw.ipynb")


def test_invalid_cells_are_mended_and_listed():
    cells = [None, {"source": ["a = 1", "b = 2"]}, {"cell_type": "code", "source": "c = '\ud800'", "metadata": []}]
    content, repairs = read_notebook(json.dumps({"cells": cells}).encode(), "hw.ipynb")
    assert [each["source"] for each in content["cells"]] == ["", "a = 1\nb = 2", "c = '\ufffd'"]
    assert repairs == ["mended invalid cells in hw.ipynb: number 1, 2"]


def conflicted(ours, theirs):
    pairs = zip(*(json.dumps(side, indent=1).split("\n") for side in (ours, theirs)), strict=True)
    return "\n".join(a if a == b else f"<<<<<<< HEAD\n{a}\n=======\n{b}\n>>>>>>> main" for a, b in pairs).encode()


def test_a_git_conflict_is_resolved_unless_two_answers_compete(released, solved):
    content, repairs = read_notebook(conflicted(released, solved), "hw.ipynb")
    assert find(content, "total")["source"] == RIGHT["total"]
    assert "git merge conflict" in repairs[0]
    with pytest.raises(NotGradable, match="merge conflict"):
        read_notebook(conflicted(solved, fill(solved, total="total = 1")), "hw.ipynb")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["code", "norm", "why", "x = 1", "\ud800", "def f(:"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["grade_id", "points", "a"]), inner),
    max_leaves=5,
)
FIELDS = ["source", "cell_type", "id", "metadata", "attachments", "outputs", "grade_id", "grade", "points", "checksum"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 16), st.sampled_from(FIELDS), JSON), min_size=1, max_size=4))
def test_any_value_in_any_field_still_gives_a_valid_notebook(norms, valid, changes):
    content = json.loads(json.dumps(norms[1]))
    targets = [(each, each["metadata"].get("nbgrader", {})) for each in content["cells"]]
    for index, field, value in changes:
        targets[index][FIELDS.index(field) > 5][field] = value
    valid(rebuild(norms[0].masters[0], read_notebook(json.dumps(content).encode(), "hw.ipynb")[0])[0], norms[0])
