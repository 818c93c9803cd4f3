"""Questions and answers as HTML, by the rules of the feedback pages: what a student wrote stays text."""

import base64
import functools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import jinja2
from markupsafe import Markup

from mercer.base.sanitise import printable
from mercer.course.master import Assignment, Cell, grade_id_of
from mercer.marking.questions import Question
from mercer.marking.work import GradedFolder, Work
from mercer.reports import markup
from mercer.reports.feedback import Output, output_of

_PASTED = re.compile(r"data:(image/[a-z+]+);base64,([A-Za-z0-9+/=]+)")
_LARGEST_FILE = 30 * 2**20


@dataclass(frozen=True)
class Shown:
    """One cell."""

    body: Markup
    is_code: bool
    outputs: list[Output]
    is_folded: bool = False  # code of the instructor's that is there for its outputs


def answer_page(assignment: Assignment, question: Question, work: Work) -> dict[str, str]:
    handed_out = markup.pictures_in(assignment.files)
    own = markup.pictures_in(work.files)
    text = [_shown(work.given.get(grade_id_of(cell) or "", cell), handed_out, trusted=True) for cell in question.text]
    model = [_shown(cell, handed_out, trusted=True, folded=False) for cell in question.model]
    cells, more = ([_shown(cell, handed_out | own) for cell in some] for some in (work.cells, work.more))
    bodies = "".join(each.body for each in (*cells, *more))
    values = {
        "question": question,
        "text": text,
        "model": model,
        "cells": cells,
        "more": more,
        "test": work.test and _shown(work.test | {"source": question.cell.source}, {}, trusted=True),
        "pictures": {name: uri for name, uri in own.items() if uri not in bodies},
        "files": {name: _download(data) for name, data in work.files.items() if name not in own},
    }
    return {part: render(part, **values) for part in ("question", "answer")}


def notebooks_page(assignment: Assignment, question: Question, folder: GradedFolder) -> str:
    """All that a student handed in."""
    pictures, notebooks = markup.pictures_in(assignment.files | folder.files()), {}
    for master in assignment.masters:
        given = {text for cell in master.cells for text in (cell.source, cell.released)}
        notebooks[master.name] = [
            (
                _shown(cell, pictures, trusted=cell["source"] in given, folded=False),
                cell["source"] not in given,
                (master.name, grade_id_of(cell)) == question.key,
            )
            for cell in folder.cells[master.name]
        ]
    return render("notebooks", notebooks=notebooks)


def _shown(cell: Cell, pictures: Mapping[str, str], *, trusted: bool = False, folded: bool = True) -> Shown:
    if cell["cell_type"] == "code":
        outputs = [output for each in cell.get("outputs", ()) if (output := output_of(each, None))]
        return Shown(markup.code(cell["source"]), True, outputs, trusted and folded and bool(outputs))
    source, attached = _with_pictures_attached(cell)
    body = markup.markdown(source, {**pictures, **attached}, trusted=trusted)
    # A student's <img> is shown as text, and their handwritten proof must not go with it.
    unplaced = [] if trusted else [Output("picture", uri) for uri in attached.values() if uri not in body]
    return Shown(body, False, unplaced)


def _with_pictures_attached(cell: Cell) -> tuple[str, dict[str, str]]:
    """Colab pastes a picture into the text itself, where it would be cut short."""
    found: list[tuple[str, str, Iterable[str]]] = [
        (name, kind, data) for name, bundle in (cell.get("attachments") or {}).items() for kind, data in bundle.items()
    ]

    def attach(pasted: re.Match[str]) -> str:
        found.append((name := f"pasted-{len(found)}", pasted[1], pasted[2]))
        return f"attachment:{name}"

    source = _PASTED.sub(attach, cell["source"])
    uris = ((name, markup.data_uri(kind, "".join(data))) for name, kind, data in found)
    return source, {f"attachment:{name}": uri for name, uri in uris if uri}


def _opening(question: Question) -> str:
    """Its first words, since most courses leave a grade_id as the toolbar made it up."""
    prose = [cell["source"] for cell in question.text if cell["cell_type"] == "markdown"]
    return markup.markdown("".join(prose[-1:]), trusted=True).striptags()[:200]


def _download(data: bytes) -> str:
    """A browser saves a file of this type, and never opens it."""
    return (
        "" if len(data) > _LARGEST_FILE else f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"
    )


def render(template: str, **values: object) -> str:
    return printable(_templates().get_template(f"{template}.html").render(values))


@functools.cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("mercer.marking")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, auto_reload=False
    )
    environment.filters |= {"ticks": markup.ticks, "opening": _opening}
    return environment
