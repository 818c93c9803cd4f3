"""The checklist's rules as items. A file is audited once, when the first of its items runs."""

import contextlib
import functools
from pathlib import Path

import pytest

from mercer.audit.auditing import Audit, Observe, audit
from mercer.base.sanitise import printable
from mercer.pytest_plugin.item import Item, fail
from mercer_checks.checklist.excerpt import describe, harmless
from mercer_checks.checklist.rules import RULES


class Checklist:
    def __init__(self, engines: contextlib.ExitStack, run: bool) -> None:
        self.warnings: list[str] = []
        self._engines, self._runs = engines, run
        self._audit = functools.cache(self._audit_afresh)

    def items(self, node: pytest.Collector) -> list[Item]:
        return [Item.from_parent(node, name=rule, run=self._run) for rule in RULES]

    def _run(self, item: Item) -> None:
        audited = self._audit(item.path)
        if audited.error is not None:
            fail(f"It cannot be audited. {harmless(audited.error)}")
        if not audited.judgements:
            pytest.skip(printable(audited.notes[0].reason))
        judgement = audited.judgements[item.name]
        item.user_properties.append(("verdict", judgement.verdict))
        if judgement.verdict == "unknown":
            pytest.skip(printable(f"unknown: {harmless(judgement.reason)}"))
        if judgement.verdict == "n/a":
            pytest.skip("does not apply")
        if judgement.verdict == "pass":
            return
        if not judgement.findings:
            pytest.skip("silenced by a comment")
        blocks = []
        for finding in judgement.findings:
            cell = f"cell {finding.place.cell}, " if finding.place.cell else ""
            file = f"{finding.place.file}, " if finding.place.file != audited.path else ""
            blocks.append(f"{file}{cell}line {finding.place.line}: {describe(finding, (), audited.sources)}")
        # Advice does not fail the run, as it does not fail `mercer audit`.
        if RULES[item.name].level == "advice" and not item.config.option.runxfail:
            pytest.xfail(printable("advice: " + "\n\n".join(blocks)))
        fail("\n\n".join(blocks))

    def _audit_afresh(self, path: Path) -> Audit:
        return audit(str(path), list(RULES), self._observe if self._runs else None)

    @functools.cached_property
    def _observe(self) -> Observe:
        from mercer.audit.run import observer

        return self._engines.enter_context(observer(warn=self.warnings.append))
