"""Judged tests that cannot see what their author means them to, as far as their source shows it."""

import ast
from collections.abc import Iterator

from mercer.base.names import bound_names, read_names
from mercer.course.master import Master
from mercer.judge.plan import plan
from mercer_checks.cell_source import parse_cell

SEEING = "judged tests read only what reaches the judge"
_ADDING = ("append", "extend", "insert", "add", "update", "setdefault")


def blind_spots(master: Master) -> Iterator[str]:
    answered: dict[str, str | None] = {}
    steps = {step.cell.grade_id: step for step in plan(master)}
    given: set[str] = set()
    for cell in master.cells:
        if (step := steps.get(cell.grade_id)) and not cell.judged:
            given |= bound_names(cell.source)
        elif step:
            for name in sorted(read_names(cell.source) & given & answered.keys() - bound_names(cell.source)):
                if answered[name] == master.exercise_of(cell) and not step.fetch:
                    yield f"{cell.grade_id} reads the setup's `{name}`, never the student's. Rename the answer."
            for name, line in _unseen_changes(cell.source, set(step.fetch)):
                yield (
                    f"{cell.grade_id} cannot fail at line {line}: the student's function gets a copy of `{name}`, so "
                    "the judge never sees it change. Move that line to a test with no tag."
                )
        answered |= dict.fromkeys(cell.binds, cell.grade_id)


def _names(node: ast.AST, context: type[ast.expr_context] = ast.Load) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, context)}


def _unseen_changes(source: str, students: set[str]) -> Iterator[tuple[str, int]]:
    """Assertions about an earlier call's argument, which read nothing that came from the student."""
    try:
        tree = parse_cell(source)
    except SyntaxError:
        return
    lent: set[str] = set()
    statements = (node for node in ast.walk(tree) if isinstance(node, ast.stmt))
    for node in sorted(statements, key=lambda node: node.lineno):
        reads = _names(node.test if isinstance(node, ast.Assert) else node)
        if isinstance(node, ast.Assert) and not reads & students and reads & lent:
            yield min(reads & lent), node.lineno
        elif reads & students:
            students = students | _names(node, ast.Store) | _receivers(node, students)
            if isinstance(node, ast.Expr | ast.Assign | ast.Assert):
                calls = (c for c in ast.walk(node) if isinstance(c, ast.Call) and _names(c.func) & students)
                lent |= {argument.id for call in calls for argument in call.args if isinstance(argument, ast.Name)}


def _receivers(statement: ast.stmt, students: set[str]) -> set[str]:
    """What may now hold the student's values, as after `results.append(f(x))` or `table[x] = f(x)`."""
    items = (node for node in ast.walk(statement) if isinstance(node, ast.Subscript))
    holders = [item.value for item in items if isinstance(item.ctx, ast.Store)]
    calls = [node for node in ast.walk(statement) if isinstance(node, ast.Call) and _names(node) & students]
    holders += [call.func.value for call in calls if isinstance(call.func, ast.Attribute) and call.func.attr in _ADDING]
    named = {node.name for node in ast.walk(statement) if isinstance(node, ast.FunctionDef)}
    return named.union(*map(_names, holders))
