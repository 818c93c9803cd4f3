"""The rules' documentation, from their own modules. `python -m mercer.audit.manual` prints docs/rules.md."""

import re
import textwrap

from mercer_checks.checklist.rules import RULES, Rule

_INTRODUCTION = """\
# The checklist's rules

[`mercer audit`](audit.md) and the graded model-selection exercises judge code by these rules. An error makes the audit
exit with status 1; advice does not. This page is generated from the rules' modules by
`python -m mercer.audit.manual > docs/rules.md`. The examples leave out imports and the loading of `X` and `y`.
"""


def explain(rule: Rule) -> str:
    """For a terminal."""
    body = re.sub(r"(?s)```python\n(.*?)\n```", lambda code: textwrap.indent(code[1], "    "), rule.explanation)
    return f"{rule.name} ({rule.level}): {rule.summary}\n\n{body}"


def page() -> str:
    table = ["| Rule | Level | Asks |", "|---|---|---|"]
    table += [f"| [`{name}`](#{name}) | {rule.level} | {rule.summary} |" for name, rule in RULES.items()]
    # The examples are fragments, so they are not marked as Python to be run.
    sections = [
        f"## {name}\n\n{rule.summary}\n\n{rule.explanation.replace('```python', '```text')}\n"
        for name, rule in RULES.items()
    ]
    return "\n".join([_INTRODUCTION, *table, "", *sections])


if __name__ == "__main__":
    print(page(), end="")
