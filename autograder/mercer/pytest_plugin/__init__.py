"""`pytest --mercer` and `pytest --checklist`. Every run of pytest loads this, so it only adds the options."""

from __future__ import annotations

import argparse

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mercer", "Mercer (these replace pytest's own collection)")
    flags = {
        "--mercer": "Make each test cell of the given notebooks a test.",
        "--mercer-skip-blank": "As --mercer, but skip notebooks in which nothing has been answered.",
        "--checklist": "Make each checklist rule a test of the given notebooks and scripts, running nothing.",
        "--checklist-run": "As --checklist, but also run the code, confined, and watch what it does.",
    }
    for flag, text in flags.items():
        group.addoption(flag, action="store_true", help=text)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # A conftest.py among the files to check is somebody else's code, and pytest would run it unconfined.
    if any(_wanted(early_config.known_args_namespace)):
        early_config.known_args_namespace.noconftest = True


def pytest_configure(config: pytest.Config) -> None:
    notebooks, checklist = _wanted(config.option)
    if notebooks or checklist:
        from mercer.pytest_plugin.collection import Collection

        config.pluginmanager.register(Collection(config, notebooks, checklist), "mercer-collection")


def _wanted(options: argparse.Namespace) -> tuple[bool, bool]:
    given = {name for name, value in vars(options).items() if value is True}
    return bool(given & {"mercer", "mercer_skip_blank"}), bool(given & {"checklist", "checklist_run"})
