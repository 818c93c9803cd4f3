"""One verdict a rule from what was inferred and what was observed."""

from mercer_checks.checklist.events import Trace
from mercer_checks.checklist.findings import Judgement
from mercer_checks.checklist.rules import judge


def merge(static: Trace, observed: Trace) -> dict[str, Judgement]:
    """What was observed outranks what was inferred, except where the watcher is blind."""
    inferred = judge(static)
    return {name: _weigh(inferred[name], seen) for name, seen in judge(observed).items()}


def _weigh(inferred: Judgement, seen: Judgement) -> Judgement:
    unseen = tuple(finding for finding in inferred.findings if not finding.observable)
    if seen.verdict == "fail":
        lines = {(finding.place.cell, finding.place.line) for finding in unseen}
        # The watcher places what a module does at the line that calls it. Reading finds the line in the module.
        unseen += tuple(finding for finding in inferred.findings if finding.observable and finding.place.file)
        causes = {finding.cause for finding in unseen if finding.place.file}
        others = [f for f in seen.findings if (f.place.cell, f.place.line) not in lines and f.cause not in causes]
        return Judgement("fail", tuple(sorted((*others, *unseen), key=lambda finding: finding.place)))
    if unseen:
        return Judgement("fail", unseen)
    if seen.verdict == "unknown":
        # Where neither can tell, it is the watcher that knows why running did not help.
        return seen if inferred.verdict == "unknown" or (seen.broke and inferred.verdict == "n/a") else inferred
    # Seeing nothing to judge is no evidence against a pass: it may rest on arithmetic or on names.
    return inferred if seen.verdict == "n/a" and inferred.verdict == "pass" else seen
