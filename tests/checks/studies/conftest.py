import contextlib
import io
import itertools
import linecache
import sys
import types

import pytest

from mercer.course.master import PICTURE, grade_id_of, role_of
from mercer_checks import CheckFailed, CheckUndecided, host
from mercer_checks.versions import Version
from support import ROOT, load

_files = itertools.count()


def beside(module, name, args):
    return getattr(sys.modules[module], name)(*args)


class Picking:
    """Stands for the id whose version is the one at this place in each list."""

    def __init__(self, place):
        self.place, self.count = place, 0

    def pick(self, name, common, others):
        self.count = len(others)
        return others[self.place % len(others)]


class Notebook:
    """One exercise of a master, answered and tested in this process."""

    def __init__(self, name, monkeypatch):
        self.cells = {grade_id_of(cell): cell for cell in load(ROOT / "solutions" / name / f"{name}.ipynb")["cells"]}
        self.monkeypatch = monkeypatch

    def outcome(self, exercise, code=None, *, version=None, answered_for=None, claims=("",)):
        """Gives "passed", or the first other status with its diagnosis and message. No code means the solution."""
        module, code = types.ModuleType("__main__"), code or self.cells[exercise]["source"]
        tests = [cell for id, cell in self.cells.items() for each in claims if f"{id}".startswith(f"{exercise}-{each}")]
        assert tests
        with self.monkeypatch.context() as patch, contextlib.redirect_stdout(io.StringIO()):
            patch.setitem(sys.modules, "__main__", module)
            patch.setattr(host, "current", host.Host(lambda verdict: None, beside, lambda: [(1, code)]))
            self._set_up(vars(module), exercise, answered_for or version)
            filename = f"<answer {next(_files)}>"
            patch.setitem(linecache.cache, filename, (len(code), None, code.splitlines(keepends=True), filename))
            exec(compile(code, filename, "exec"), vars(module))
            self.names = dict(vars(module))  # as in the judge, the tests have their own copy of the version
            self._set_up(self.names, exercise, version)
            try:
                for test in tests:
                    exec(test["source"], self.names)
            except (CheckFailed, CheckUndecided) as error:
                cause = error.verdict.misconception
                return f"{error.verdict.status} [{cause.id if cause else ''}] {error.verdict}"
        return "passed"

    def expect(self, wanted, *args, **options):
        got = self.outcome(*args, **options)
        assert got == "passed" if wanted == "passed" else got.startswith("failed") and wanted in got, got

    def versions(self, exercise):
        self._set_up({}, exercise, first := Picking(0))
        return [Picking(place) for place in range(first.count)]

    def _set_up(self, names, exercise, version):
        for id, cell in self.cells.items():
            is_given = role_of(cell["metadata"], cell["cell_type"]) == "locked"
            is_others = (id or "").startswith("problem_") and id != f"problem_{exercise}"
            if id == "version":
                names |= {"version": version or Version("", "salt"), "show_problem": lambda *_, **__: None}
            elif is_given and not is_others and PICTURE not in cell["metadata"].get("tags", ()):
                exec(cell["source"], names)


@pytest.fixture
def selection(monkeypatch):
    return Notebook("06_model_selection", monkeypatch)


@pytest.fixture
def classes(monkeypatch):
    return Notebook("07_strings_and_classes", monkeypatch)


@pytest.fixture
def review(monkeypatch):
    return Notebook("08_ai_review", monkeypatch)


@pytest.fixture
def first_version():
    return Picking(0)
