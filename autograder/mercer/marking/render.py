"""Questions and answers as HTML, by the rules of the feedback pages: what a student wrote stays text."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass

from markupsafe import Markup

from mercer.course.master import Assignment, Cell, grade_id_of
from mercer.marking.questions import Question
from mercer.marking.work import GradedFolder, Work
from mercer.reports import markup, templating
from mercer.reports.feedback import Output, output_of, with_pictures_attached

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
    source, attached = with_pictures_attached(cell["source"], cell.get("attachments") or {})
    body = markup.markdown(source, {**pictures, **attached}, trusted=trusted)
    # A student's <img> is shown as text, and their handwritten proof must not go with it.
    unplaced = [] if trusted else [Output("picture", uri) for uri in attached.values() if uri not in body]
    return Shown(body, False, unplaced)


def _opening(question: Question) -> str:
    """Its first words, since most courses leave a grade_id as the toolbar made it up."""
    prose = [cell["source"] for cell in question.text if cell["cell_type"] == "markdown"]
    return markup.markdown("".join(prose[-1:]), trusted=True).striptags()[:200]


def _download(data: bytes) -> str:
    """A browser saves a file of this type, and never opens it."""
    fits = len(data) <= _LARGEST_FILE
    return f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}" if fits else ""


def render(template: str, **values: object) -> str:
    return templating.render(template, "mercer.marking", opening=_opening, **values)
