"""Of a given dict or table that the answer adds to, the parts that the solution left alone stay the judge's."""

import re
from typing import Any

from mercer.judge.bridge.student import Student
from mercer.judge.values.pickling import signature


def with_given_parts(name: str, own: Any, theirs: Any, student: Student, job: dict[str, Any]) -> Any:
    if type(own) is not type(theirs) or name not in job["step"]["touched"]:
        return theirs

    def is_kept(key: Any) -> bool:
        is_left = key in theirs and (not job["learning"] or _are_same(own[key], theirs[key]))
        return is_left and student.may(f"the given {name}[{key!r}]")

    if type(own) is dict:
        return theirs | {key: own[key] for key in own if is_kept(key)}
    if type(own).__name__ == "DataFrame" and own.columns.is_unique and theirs.columns.is_unique:
        named = [key for key in own.columns if re.search(rf"\b{re.escape(str(key))}\b", job["source"])]
        # What a given cell makes of the table is the judge's from then on, so all of its columns count.
        read = named if job["is_test"] or len(own) != len(theirs) else own.columns
        for key in (key for key in read if is_kept(key) and not _are_same(own[key], theirs[key])):
            if sorted(map(repr, own[key])) == sorted(map(repr, theirs[key])):
                continue  # the student has put the rows in another order
            if len(own) != len(theirs):
                student.give_up(f"`{name}` has other rows than were given, and the test reads its column {key!r}.")
            theirs[key] = own[key] if own.index.sort_values().equals(theirs.index.sort_values()) else own[key].array
    return theirs


def _are_same(one: Any, other: Any) -> bool:
    is_column = type(one) is type(other) and type(one).__name__ == "Series"
    return bool(one.equals(other)) if is_column else signature(one) == signature(other)
