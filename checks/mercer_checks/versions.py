"""A version of an assignment for each student, which follows from their id and the course's salt alone."""

import hashlib
import json
import numbers
import string
import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")


def plain_id(student_id: object) -> str:
    """The form in which ids are compared: case, width and the spaces around one make no difference."""
    return unicodedata.normalize("NFKC", str(student_id)).strip().casefold()


@dataclass(frozen=True)
class Version:
    """One student's numbers. With an empty id, or an empty salt, it is the common version."""

    student_id: str
    salt: str

    def __post_init__(self) -> None:
        if isinstance(self.student_id, bool) or not isinstance(self.student_id, str | int):
            raise TypeError('Write your id between quotes, as in student_id = "ab1234".')
        object.__setattr__(self, "student_id", plain_id(self.student_id) if self.salt else "")

    def __repr__(self) -> str:
        if self.student_id:
            return f"This is the version of {self.student_id}. Check that this is your id."
        if self.salt:
            return "This is the common version, for practice. Write your id above before you start on work to hand in."
        return "This course gives everyone the same numbers."

    def seed(self, name: str, common: int = 0) -> int:
        """For `numpy.random.RandomState`, whose stream is the same in every NumPy."""
        if not self.student_id:
            return common
        # Stored work is graded by this rule, so it can never change.
        key = json.dumps([self.salt, self.student_id, name]).encode()
        return int.from_bytes(hashlib.sha256(key).digest()[:4], "big")

    def pick(self, name: str, common: T, others: Sequence[T]) -> T:
        """`common` for the common version, and one of `others` for a student's. Each name draws for itself."""
        if not isinstance(others, Sequence) or not others:
            raise TypeError("The other versions must be a list that is not empty. A set has no fixed order.")
        return others[self.seed(name) % len(others)] if self.student_id else common


class _Problem(string.Template):
    delimiter = "@"  # LaTeX has its own uses for $ and for braces


def show_problem(text: str, /, **values: object) -> None:
    """Display Markdown, with each `@name` or `@{name}` replaced by its value in LaTeX. Text goes in as it is."""
    filled = _Problem(text).substitute({name: _latex(value) for name, value in values.items()})
    if (ipython := sys.modules.get("IPython")) and ipython.get_ipython():
        ipython.display.display({"text/markdown": filled, "text/plain": filled}, raw=True)
    else:
        print(filled)


def _latex(value: Any) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, str | int):
        return str(value)
    if isinstance(value, list) and value and all(isinstance(row, list) for row in value):
        rows = r" \\ ".join(" & ".join(map(_latex, row)) for row in value)
        return rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}"
    if isinstance(value, list | tuple):
        return rf"\left({', '.join(map(_latex, value))}\right)"
    import sympy

    is_float = isinstance(value, numbers.Real) and not isinstance(value, numbers.Rational)
    return str(sympy.latex(int(value) if is_float and float(value).is_integer() else value))
