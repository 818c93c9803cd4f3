"""The rubrics that marking starts from, in the `.rubric.toml` beside an assignment's folder."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from mercer.base.errors import MercerError
from mercer.base.files import read_toml
from mercer.base.results import VERSION
from mercer.course.config import Course
from mercer.gradebook.rubrics import Item, checked_item


def rubric_path(course: Course, assignment: str) -> Path:
    return course.folder("source", assignment).with_name(f"{assignment}.rubric.toml")


def read_rubrics(path: Path) -> dict[str, list[Item]]:
    """By grade_id, or by notebook/grade_id."""
    rubrics = {}
    for question, entries in read_toml(path).items():
        if not isinstance(entries, list):
            raise MercerError(f"{path}: each item of {question} goes under a line [[{question}]].")
        try:
            rubrics[question] = items = list(map(checked_item, entries))
        except MercerError as error:
            raise MercerError(f"{path}, {question}: {error}") from error
        if len({item.key for item in items}) < len(items):
            raise MercerError(f"{path}, {question}: two items have the same key.")
    return rubrics


def rubrics_text(rubrics: Mapping[str, Iterable[Item]]) -> str:
    """As `read_rubrics` reads them."""

    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")

    entries = (
        f"[[{quoted(name)}]]\nkey = {quoted(item.key)}\npoints = {item.points!r}\ncomment = {quoted(item.comment)}\n"
        for name, items in rubrics.items()
        for item in items
    )
    return "\n".join([f"version = {VERSION}\n", *entries])
