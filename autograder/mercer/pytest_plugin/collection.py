"""The hooks that put Mercer's items in place of pytest's own."""

import contextlib
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from mercer.base.errors import MercerError
from mercer.base.sanitise import printable
from mercer.pytest_plugin.checklist import Checklist
from mercer.pytest_plugin.item import Item, fail
from mercer.pytest_plugin.notebooks import Notebooks
from mercer.reports import ci


class Collection:
    def __init__(self, config: pytest.Config, notebooks: bool, checklist: bool) -> None:
        self._engines, self._quiet = contextlib.ExitStack(), contextlib.ExitStack()
        config.add_cleanup(self._engines.close)
        self._config = config
        self.notebooks = Notebooks(self._engines, config.option.mercer_skip_blank) if notebooks else None
        self.checklist = Checklist(self._engines, config.option.checklist_run) if checklist else None

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionstart(self) -> Generator[None, None, None]:
        if self.notebooks and (file := self._config.inipath) and self.notebooks.is_handed_in(file):
            raise pytest.UsageError(
                printable(f"pytest took its settings from {file}, which a student handed in. Use `mercer grade`.")
            )
        self._quiet.enter_context(ci.commands_stopped(self._write))
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collect_directory(self, path: Path, parent: pytest.Collector) -> pytest.Collector:
        # Never pytest's Package, which would import __init__.py.
        return pytest.Dir.from_parent(parent, path=path)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, object, list[pytest.Collector]]:
        yield  # and drop what the others found: pytest would import a script that was only to be read
        suffixes = (".ipynb", ".py") if self.checklist else (".ipynb",)
        wanted = file_path.suffix.lower() in suffixes and not file_path.name.startswith(".")
        return [_File.from_parent(parent, path=file_path)] if wanted or parent.session.isinitpath(file_path) else []

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if self.notebooks and isinstance(collector, pytest.Dir) and self.notebooks.lacks_notebook(collector):
            report.result += _tests(collector, self.notebooks)  # a submission must not pass unseen
        return report

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if lines := [*(self.notebooks.totals() if self.notebooks else ()), *self._warnings()]:
            terminalreporter.section("mercer")
            for line in lines:
                terminalreporter.write_line(printable(line))

    @pytest.hookimpl(tryfirst=True)
    def pytest_unconfigure(self) -> None:
        self._quiet.close()
        ci.tell_github(self.notebooks.entries() if self.notebooks else [], self._write)

    def _warnings(self) -> list[str]:
        return self.checklist.warnings if self.checklist else []

    def _write(self, line: str) -> None:
        if terminal := self._config.pluginmanager.get_plugin("terminalreporter"):
            terminal.write_line(line)


def _collection(node: pytest.Collector) -> Collection:
    plugin = node.config.pluginmanager.get_plugin("mercer-collection")
    assert isinstance(plugin, Collection)
    return plugin


class _File(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        plugin = _collection(self)
        is_script = self.path.suffix.lower() == ".py"
        if plugin.notebooks and not (plugin.checklist and is_script):
            yield from _tests(self, plugin.notebooks)
        if plugin.checklist:
            yield from plugin.checklist.items(self)


def _tests(node: pytest.Collector, notebooks: Notebooks) -> list[Item]:
    """A file that cannot be read is one failing test, since an error in collection would stop all the others."""
    try:
        return notebooks.items(node)
    except (MercerError, OSError) as error:
        cause = str(error)
        return [Item.from_parent(node, name="notebook", run=lambda item: fail(cause))]
