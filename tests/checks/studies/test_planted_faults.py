"""Chapter 8's answer key is what the audit finds in its scripts."""

import ast
import re

import pytest

from mercer_checks.checklist.rules import RULES, judge
from mercer_checks.checklist.runtime.watch import compiled, watching
from support import ROOT, find, load

MASTER = load(ROOT / "solutions" / "08_ai_review" / "08_ai_review.ipynb")


@pytest.mark.parametrize(
    ("cell", "name", "task"),
    [("sensors", "sensor", "sensors"), ("board", "board", "chessboard"), ("rare", "rare", "rare_faults")],
)
def test_the_key_agrees_with_the_audit(cell, name, task):
    script, namespace = find(MASTER, f"script_{cell}")["source"], {"__name__": "__main__"}
    with watching(namespace) as watcher:
        sources = find(MASTER, "setup")["source"], script, f"_, test = {name}_script(*tasks.{task}().given)"
        for number, source in enumerate(sources):
            exec(compiled(source, number), namespace)
    broken = {
        rule for rule, j in judge(watcher.trace()).items() if j.verdict == "fail" and RULES[rule].level == "error"
    }
    key = re.search(
        r"(\{.*\})(?:, arguable=(\[.*\]))?",
        find(MASTER, f"{name}_faults-found")["source"].rpartition("check_faults")[2],
    )
    planted, arguable = map(ast.literal_eval, key.groups("[]"))
    faults = [set(key.split(" or ")) for key in planted]
    assert all(rules & broken for rules in faults)
    assert broken <= set(arguable).union(*faults)
