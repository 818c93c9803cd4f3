"""A student's feedback as a notebook, for an LMS that hands it back under their own file's name.

It is made of the same blocks as their page, so it holds nothing that the page hides.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from mercer.base.sanitise import clean_text, fenced, safe_markdown
from mercer.base.text import points_text
from mercer.course.master import Cell
from mercer.reports.feedback import Block, Output
from mercer.runs.standings import ClassMarks, Standing

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def feedback_notebook(marks: ClassMarks, standing: Standing, name: str, blocks: list[Block]) -> bytes:
    cells = [_prose(_heading(marks, standing))]
    for block in blocks:
        cells += _cells(block, standing.comment((name, block.name)))
    cells = [cell | {"id": f"feedback-{index}"} for index, cell in enumerate(cells)]
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": _KERNEL}, "cells": cells}
    return clean_text(json.dumps(notebook, indent=1, ensure_ascii=False)).encode()


def _heading(marks: ClassMarks, standing: Standing) -> str:
    lines = [f"# Feedback on {marks.assignment}"]
    if standing.error:
        lines += ["**This submission could not be graded.** That is not a 0: please speak to your instructor."]
        return "\n\n".join([*lines, fenced(standing.error)])
    so_far = " so far" if standing.pending else ""
    lines += [f"**{points_text(standing.total)} / {points_text(marks.max_score)}**{so_far}"]
    if standing.penalty:
        earned, penalty = points_text(standing.raw), points_text(standing.penalty)
        lines += [f"Handed in late: {earned} earned, less a penalty of {penalty}."]
    return "\n\n".join(lines)


def _cells(block: Block, comment: str | None) -> Iterator[Cell]:
    if block.is_code:
        outputs = list(map(_output, block.outputs))
        yield {"cell_type": "code", "metadata": {}, "source": block.source, "execution_count": None, "outputs": outputs}
    else:
        yield _prose(block.source) | ({"attachments": block.attachments} if block.attachments else {})
    lines = []
    if block.mark:
        score = "to be marked, out of" if block.mark.pending else f"{points_text(block.mark.score)} /"
        lines.append(f"**`{block.name}`: {score} {points_text(block.worth)}**")
    if block.test and block.test.status != "passed":
        lines.append(fenced(block.test.message))
    if comment:
        lines.append(f"**Your instructor's comment:** {safe_markdown(comment)}")
    if lines:
        yield _prose("\n\n".join(lines))


def _output(output: Output) -> dict[str, Any]:
    if output.kind in ("text", "error"):
        name = "stdout" if output.kind == "text" else "stderr"
        return {"output_type": "stream", "name": name, "text": output.content}
    picture = re.fullmatch(r"data:(image/(?:png|jpeg|gif));base64,(.*)", output.content, re.DOTALL)
    markup = f'<img src="{output.content}">' if output.kind == "picture" else str(output.content)
    data = {picture[1]: picture[2]} if picture and output.kind == "picture" else {"text/html": markup}
    return {"output_type": "display_data", "metadata": {}, "data": data}


def _prose(text: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": text}
