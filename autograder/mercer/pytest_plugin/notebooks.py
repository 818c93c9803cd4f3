"""Test cells as items. A notebook runs once, when the first of its items does."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import pytest

from mercer.base.errors import MercerError, NotGradable
from mercer.base.results import Result
from mercer.base.settings import Settings
from mercer.course.master import Notebook, role_of
from mercer.grading.self_check import as_own_master, check_notebook
from mercer.grading.submission import Grader
from mercer.intake.decode import is_pristine
from mercer.process.confinement import is_sandboxed
from mercer.pytest_plugin.item import Item, fail
from mercer.reports.ci import Entry
from mercer.reports.terminal import describe_protections, doubted_tests, score_of, versions_of
from mercer.runs.single import Catalogue, Work, catalogue_around, grade_work

_OWN_CHECK = Settings(cell_seconds=120)  # as in `mercer check`: a laptop may be slow


class Notebooks:
    def __init__(self, engines: contextlib.ExitStack, skip_blank: bool) -> None:
        self._engines, self._skip_blank = engines, skip_blank
        self._catalogues: dict[Path, Catalogue] = {}
        self._around = functools.cache(self._find_course)
        self._graders: dict[Path, Grader] = {}
        self._results: dict[Path, Result | str] = {}  # or why there is none
        self._kinds: dict[Path, str] = {}  # of the results that are reported, which tests they are of

    def items(self, node: pytest.Collector) -> list[Item]:
        if work := self._work(node):
            kind = f"all tests of {work.assignment.name}"
            grade = functools.partial(self._result, work.path, lambda: grade_work(self._grader(work), work))
            masters = [m for m in work.assignment.masters if node.path.is_dir() or m.name == work.notebook]
            run = functools.partial(self._run, grade, work.path, kind, False)
        else:
            try:
                master, notebook = as_own_master(node.path)
            except MercerError as error:
                if isinstance(error.__cause__, NotGradable) or node.session.isinitpath(node.path):
                    raise
                # A folder may hold scratch notebooks too.
                return [Item.from_parent(node, name="notebook", run=lambda item: pytest.skip("it has no test cells"))]
            grade, masters = functools.partial(self._result, node.path, lambda: _check(node.path)), [master]
            blank = self._skip_blank and _is_untouched(notebook)
            run = functools.partial(self._run, grade, node.path, "the tests in the notebook itself", blank)
        return [
            Item.from_parent(node, name=str(test.grade_id), run=functools.partial(run, master.name))
            for master in masters
            for test in master.tests
        ]

    def is_handed_in(self, path: Path) -> bool:
        catalogue = self._around(path)
        return bool(catalogue and catalogue.owner(path))

    def lacks_notebook(self, node: pytest.Collector) -> bool:
        """Whether this is a student's folder with no .ipynb file to collect. It may hold a ZIP, or nothing."""
        folder = node.path
        if not (catalogue := self._catalogue(node)) or not (owner := catalogue.owner(folder)):
            return False
        files = catalogue.course.files(folder)
        return folder == catalogue.course.folder("submitted", *owner) and all(f.suffix != ".ipynb" for f in files)

    def entries(self) -> list[Entry]:
        return [Entry(result, path) for path in self._kinds if isinstance(result := self._results[path], Result)]

    def totals(self) -> Iterator[str]:
        for entry in (entries := self.entries()):
            yield f"{os.path.relpath(entry.path)}: {score_of(entry.result)} on {self._kinds[entry.path]}"
            yield from (f"  {note}" for note in (*entry.result.repairs, *versions_of(entry.result)))
        yield from doubted_tests([entry.result for entry in entries])
        layers = {entry.result.protections for entry in entries if entry.result.error is None}
        yield from (describe_protections(each) for each in sorted(layers) if not is_sandboxed(each))

    def _run(self, grade: Callable[[], Result], path: Path, kind: str, blank: bool, notebook: str, item: Item) -> None:
        result = grade()
        if blank and result.score == 0:
            pytest.skip("nothing has been answered yet")
        self._kinds[path] = kind
        if result.error is not None:
            fail(f"NOT GRADED  {result.error}")
        test = next(test for test in result.tests if (test.notebook, test.id) == (notebook, item.name))
        item.user_properties += [("score", "" if test.score is None else test.score), ("max_score", test.max_score)]
        if test.status != "passed":
            is_plain = test.status == "failed" or "UNDECIDED" in test.message
            fail(test.message if is_plain else f"UNDECIDED  {test.message}")

    def _result(self, path: Path, grade: Callable[[], Result]) -> Result:
        if path not in self._results:
            try:
                self._results[path] = grade()
            except (MercerError, NotGradable) as error:
                self._results[path] = str(error)
        if isinstance(result := self._results[path], str):
            raise MercerError(result)
        return result

    def _work(self, node: pytest.Collector) -> Work | None:
        """None for a notebook that is checked by its own tests: one outside any course, a master, or a release."""
        catalogue, path = self._catalogue(node), node.path
        if catalogue is None or catalogue.holds("release", path) or catalogue.holds("source", path):
            return None
        return catalogue.locate(path) if catalogue.owner(path) or catalogue.recognises(path) else None

    def _catalogue(self, node: pytest.Collector) -> Catalogue | None:
        """The course around the path that was asked for. What lies below that path does not get to choose."""
        asked = next((path for path in (node.path, *node.path.parents) if node.session.isinitpath(path)), None)
        return self._around(asked) if asked else None

    def _find_course(self, path: Path) -> Catalogue | None:
        try:
            found = catalogue_around(path)
        except MercerError as error:
            pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
        return found and self._catalogues.setdefault(found.course.root, found)

    def _grader(self, work: Work) -> Grader:
        from mercer.runs.machine import this_machine  # it imports what only an instructor has

        if work.course.root not in self._graders:
            self._graders[work.course.root] = self._engines.enter_context(this_machine(work.course))
        return self._graders[work.course.root]


def _check(path: Path) -> Result:
    return replace(check_notebook(path, _OWN_CHECK), student=path.name)


def _is_untouched(notebook: Notebook) -> bool:
    answers = (cell for cell in notebook["cells"] if role_of(cell["metadata"], cell["cell_type"]) == "answer")
    return all(map(is_pristine, answers))
