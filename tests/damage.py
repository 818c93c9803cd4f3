"""A small assignment, and the things that happen to notebooks on their way in. None of them changes an answer."""

import codecs
import copy
import io
import json
import zipfile

from support import answer, cell, fill, locked, plain_test, text, written

CELLS = (
    text("# Norms\n\nThis week is about lengths of vectors, and what they have to do with kernels."),
    cell("import math"),
    locked("setup", "points = [(3, 4), (5, 12)]\nscale = 2"),
    text("## Length\n\nWrite `norm`, the length $\\|x\\|$ of a vector."),
    cell(
        'def norm(x):\n    """The length of x."""\n'
        "    ### BEGIN SOLUTION\n    return math.hypot(*x)\n    ### END SOLUTION",
        grade_id="norm",
        solution=True,
    ),
    plain_test("norm-small", "assert norm(points[0]) == 5", 1),
    plain_test("norm-large", "assert math.isclose(norm((1, 1)), 2**0.5)", 2, hidden="assert norm((8, 15)) == 17"),
    text("## Sum\n\nNow add up the scaled lengths of all the points, and call that `total`."),
    answer("total", "total = sum(scale * norm(p) for p in points)"),
    answer("count", "count = len(points)"),
    plain_test("total-value", "assert total == 36", 4),
    plain_test("count-value", "assert count == 2", 8),
    text("**Explain** why a length can never be negative."),
    written("why", "It is a square root.", 2),
    locked("grid", "steps = [1, 2, 3]"),
    answer("squares", "squares = [s * s for s in steps]"),
    plain_test("squares-value", "assert squares == [1, 4, 9]", 16),
)
RIGHT = {
    "norm": "def norm(x):\n    squared = sum(v * v for v in x)\n    return math.sqrt(squared)  # é, ², √",
    "total": "total = 0\nfor p in points:\n    total += scale * norm(p)",
    "count": "count = len(points)",
    "why": "Squares are never negative, so their root exists.\n\nAnd a root is not negative either.",
    "squares": "squares = []\nfor s in steps:\n    squares.append(s**2)",
}
WRONG = {"total": "total = 18", "count": "count = 3", "squares": "squares = [2 * s for s in steps]"}
NOTE = "A note to myself."
WORTH = {"total": 4, "count": 8, "squares": 16}


def solve(released, wrong=()):
    """A student's notebook, and what its tests should earn."""
    return fill(released, **RIGHT | {name: WRONG[name] for name in wrong}), 31 - sum(WORTH[name] for name in wrong)


def flags(each):
    return each["metadata"].get("nbgrader", {})


def _pick(cells, rng, wanted):
    found = [i for i, each in enumerate(cells) if wanted(each)]
    return rng.choice(found) if found else None


def _is_answer(each):
    return flags(each).get("solution") and not flags(each)["grade"] and each["cell_type"] == "code"


def _is_given(each):
    return flags(each).get("locked") and each["source"] in {c["source"].split("\n### BEGIN")[0] for c in CELLS}


def duplicate(cells, rng):
    index = _pick(cells, rng, lambda each: not _is_fragment(each))  # half a loop, run twice, is another answer
    cells.insert(index, copy.deepcopy(cells[index]))


def split(cells, rng):
    if (i := _pick(cells, rng, lambda c: flags(c) and "\n" in c["source"] and c["source"] in SPLITTABLE)) is not None:
        lines = cells[i]["source"].split("\n")
        at = rng.randrange(1, len(lines))
        second = cells[i] | {"source": "\n".join(lines[at:])} | rng.choice([{}, {"metadata": {}, "id": "second"}])
        cells[i : i + 1] = [cells[i] | {"source": "\n".join(lines[:at])}, copy.deepcopy(second)]


SPLITTABLE = {*RIGHT.values(), CELLS[2]["source"]}


def _is_fragment(each):
    return each["source"] not in SPLITTABLE and any(whole.endswith(f"\n{each['source']}") for whole in SPLITTABLE)


def _spoils(first, second):
    """Whether merging these makes an answer wrong in the student's own Jupyter too."""
    sources = {first["source"], second["source"]}
    has_stub = any("NotImplementedError" in source for source in sources)
    has_code = bool(sources & {*RIGHT.values(), *WRONG.values()} - {RIGHT["why"]})
    return bool(sources & {"1 / 0", NOTE}) or (has_code and (has_stub or RIGHT["why"] in sources))


def merge(cells, rng):
    i = rng.choice([i for i in range(len(cells) - 1) if not _spoils(*cells[i : i + 2])])
    cells[i : i + 2] = [rng.choice(cells[i : i + 2]) | {"source": f"{cells[i]['source']}\n\n{cells[i + 1]['source']}"}]


def delete_given(cells, rng):
    given = [i for i, each in enumerate(cells) if _is_given(each) or each["source"] in {c["source"] for c in CELLS[:2]}]
    if given:
        del cells[rng.choice(given)]


def move(cells, rng):
    sources = [each["source"] for each in cells]
    whole = {*RIGHT.values(), *WRONG.values()}
    if (i := _pick(cells, rng, lambda c: _is_given(c) or (flags(c) and c["source"] in whole))) is not None:
        starts = [at for at in range(len(cells)) if not sources[at].startswith(" ")]
        cells.insert(rng.choice([0, *(at - (at > i) for at in starts)]), cells.pop(i))


def retype(cells, rng):
    if (
        i := _pick(cells, rng, lambda each: flags(each) and each["source"] in {*RIGHT.values(), *WRONG.values()})
    ) is not None:
        cells[i]["cell_type"] = rng.choice(sorted({"code", "markdown", "raw"} - {cells[i]["cell_type"]}))


def answer_in_new_cell(cells, rng):
    if (i := _pick(cells, rng, lambda c: _is_answer(c) and c["source"] == RIGHT.get(flags(c)["grade_id"]))) is not None:
        own = cell(cells[i]["source"])
        head = 'def norm(x):\n    """The length of x."""\n    ' if flags(cells[i])["grade_id"] == "norm" else ""
        cells[i]["source"] = f"{head}# YOUR CODE HERE\n{'    ' * bool(head)}raise NotImplementedError()"
        cells.insert(rng.choice([i, i + 1, len(cells)]), own)


def edit_test(cells, rng):
    if (i := _pick(cells, rng, lambda each: _is_given(each) and flags(each)["grade"])) is not None:
        cells[i]["source"] = rng.choice(["print('checking')\n{}", "# {}", "{}\nprint('done')"]).format(
            cells[i]["source"]
        )


def add_own_cell(cells, rng):
    own = rng.choice([cell("print('scratch')"), cell(""), cell("1 / 0"), text(NOTE)])
    cells.insert(rng.choice([i for i, each in enumerate(cells) if not each["source"].startswith(" ")]), own)


def paste_foreign(cells, rng):
    cells.append(copy.deepcopy(rng.choice([plain_test("old-test", "assert False"), answer("old", "old = 1")])))


def odd_schema(cells, rng):
    for each in cells:
        flags(each).update(schema_version=rng.choice([1, 4, "3"]))


def lose_metadata(cells, rng):
    for each in cells:
        each["metadata"] = {}


def lose_ids(cells, rng):
    for each in cells:
        each.pop("id", None)


def lose_both(cells, rng):
    lose_metadata(cells, rng)
    lose_ids(cells, rng)


def colab(cells, rng):
    for each in cells:
        each["metadata"] |= {"id": f"{rng.getrandbits(48):x}", "colab": {}}
        each.pop("id", None)
    cells.insert(0, text('<a href="https://colab.example/x" target="_parent">Open in Colab</a>'))


EDITS = (
    duplicate,
    split,
    merge,
    delete_given,
    move,
    retype,
    answer_in_new_cell,
    edit_test,
    add_own_cell,
    paste_foreign,
)
SAVES = (odd_schema, lose_metadata, lose_ids, lose_both, colab)


def as_version_3(content):
    cells = [{"cell_type": each["cell_type"], "metadata": each["metadata"]} for each in content["cells"]]
    for old, new in zip(cells, content["cells"], strict=True):
        old["input" if new["cell_type"] == "code" else "source"] = new["source"]
    return json.dumps({"nbformat": 3, "nbformat_minor": 0, "metadata": {}, "worksheets": [{"cells": cells}]}).encode()


def _dumps(content):
    cells = [each | {"source": each["source"].splitlines(keepends=True)} for each in content["cells"]]
    return json.dumps(content | {"cells": cells}, indent=1, ensure_ascii=False)


ENCODINGS = {
    "utf-8": lambda content: _dumps(content).encode(),
    "bom": lambda content: codecs.BOM_UTF8 + _dumps(content).encode(),
    "utf-16": lambda content: _dumps(content).encode("utf-16"),
    "utf-16-be": lambda content: _dumps(content).encode("utf-16-be"),
    "cp1252": lambda content: _dumps(content).encode("cp1252", "replace"),
    "crlf": lambda content: _dumps(content).replace("\n", "\r\n").replace("\\n", "\\r\\n").encode(),
    "version-3": as_version_3,
}


def as_bytes(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return data.getvalue()


def spread(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


def damaged(content, rng, edits=2):
    """The bytes of a notebook after some edits and a save, and what was done to it."""
    content = copy.deepcopy(content)
    steps = [*rng.sample(EDITS, edits), *rng.sample(SAVES, rng.randrange(2))]
    for step in steps:
        step(content["cells"], rng)
    encoding = rng.choice(sorted(ENCODINGS))
    return ENCODINGS[encoding](content), [*(step.__name__ for step in steps), encoding]
