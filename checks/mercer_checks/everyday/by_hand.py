"""What a value may not be worked out with, read from the student's own statements that lead to it."""

import ast
import builtins
import importlib.util
import sys
from collections.abc import Iterator, Sequence

import numpy as np

from mercer_checks import host
from mercer_checks.cell_source import parse_cell
from mercer_checks.checking import CannotTell, check
from mercer_checks.everyday.uses import TAKE_NAMES, covers, described
from mercer_checks.everyday.working import leading_to, root_of
from mercer_checks.verdict import Misconception, Verdict, failed, passed

NOT_BY_HAND = Misconception(
    "not-by-hand",
    "Had a library do what was to be done by hand",
    "Work it out from its definition, step by step. You may use the library to check it afterwards.",
)
BRACKET_LEFT = Misconception("not-expanded", "Did not multiply out", "Open it, and write each product on its own.")

_USUAL_IMPORTS = {"np": "numpy", "sp": "sympy", "pd": "pandas"}  # a locked cell makes these, unseen by the check
_GIVERS = ("mercer_checks.versions.", "mercer_checks.datasets.", "sklearn.datasets.")


@check()
def check_by_hand(*names: str, forbidden: str | Sequence[str]) -> Verdict:
    """The statements that give these variables their values use nothing that is forbidden.

    Each is a package ("sklearn"), a name ("numpy.exp"), any function or method of a name (".expand"), a builtin
    ("sorted"); "bracket", a product or a power of a sum; or "extreme", an exponential with a huge or tiny number in
    place of a limit. A statement that only checks or prints a value does not count.
    """
    rules = [forbidden] if isinstance(forbidden, str) else list(forbidden)
    for rule in (rule for rule in rules if rule not in ("bracket", "extreme")):
        root = rule.partition(".")[0]  # a misspelt rule would forbid nothing
        if root and not (hasattr(builtins, root) or root in sys.modules or importlib.util.find_spec(root)):
            raise ValueError(f"{rule!r} is not a rule of check_by_hand. Write a name in full, as numpy.mean")
    statements = [statement for _, source in host.student_cells() or () for statement in _statements(source)]
    claim, imports = f"{' and '.join(names)} {'are' if names[1:] else 'is'} worked out by hand", _imports(statements)
    doubts = []
    for name in names:
        if not (working := leading_to(name, statements, lambda each: _sets_the_problem(each, imports))):
            raise CannotTell(f"The check cannot find the statement that defines {name}.")
        # Loading the data is no part of the working, unless it is the exercise.
        working = working[:1] + [each for each in working[1:] if not _sets_the_problem(each, imports)]
        nodes = [node for statement in working for node in ast.walk(statement)]
        for written, full in _library_names(nodes, imports):
            if any(covers(rule, full) for rule in rules):
                return failed(claim, f"{name} comes from {written}.", NOT_BY_HAND)
        for method in _methods(nodes, imports):
            if any(f"{owner}.{method}" in rules for owner in _owners(method)):
                return failed(claim, f"{name} comes from .{method}.", NOT_BY_HAND)
        if "bracket" in rules and (bracket := next(_brackets(nodes), None)):
            return failed(claim, f"{name} is written with a bracket left to open: {bracket[:200]}", BRACKET_LEFT)
        if "extreme" in rules and any(map(_is_exponential, nodes)) and (number := next(_extremes(nodes), None)):
            return failed(claim, f"{name} is computed with the number {number}, which is no limit.", NOT_BY_HAND)
        for each in (each for each in _unexplained(nodes, imports) if any(_offers(rule, each) for rule in rules)):
            doubts.append(f"{name} comes from {each}, which the notebook gives, and which may be the library's.")
        if (statistic := described(rules)) and "describe" in _methods(nodes, imports):
            doubts.append(f"{name} comes from describe, which may stand in for {statistic}.")
    if doubts:
        raise CannotTell(doubts[0])
    return passed(claim, "tested")


def _statements(source: str) -> list[ast.stmt]:
    try:
        return parse_cell(source).body
    except SyntaxError:  # it ran nothing
        return []


def _sets_the_problem(statement: ast.stmt, imports: dict[str, str]) -> bool:
    """A version or a data set is given, so its arguments are no part of the working.

    Mercer leaves given cells out, but Jupyter's history does not mark them.
    """
    value = statement.value if isinstance(statement, ast.Assign) else None
    while isinstance(value, ast.Attribute | ast.Subscript):  # load_iris().data
        value = value.value
    return isinstance(value, ast.Call) and any(
        each.startswith(_GIVERS) for each in _in_full(ast.unparse(value.func), imports)
    )


def _in_full(written: str, imports: dict[str, str]) -> list[str]:
    """What a dotted name may stand for."""
    root, dot, rest = written.partition(".")
    if root in imports:
        return [imports[root] + dot + rest]
    wholes = [full.removesuffix(".*") for full in imports.values() if full.endswith(".*")]
    has_it = (
        each
        for each in wholes
        if (hasattr(sys.modules[each], root) if each in sys.modules else root not in dir(builtins))
    )
    return [f"{each}.{written}" for each in has_it] or [written]


def _imports(statements: Sequence[ast.stmt]) -> dict[str, str]:
    """The full name behind each imported one. A module that is imported whole is "numpy.*"."""
    found = dict(_USUAL_IMPORTS)
    for node in (node for statement in statements for node in ast.walk(statement)):
        if isinstance(node, ast.Import):
            found |= {each.asname or each.name: each.name for each in node.names}
        elif isinstance(node, ast.ImportFrom):
            fulls = {each.asname or each.name: f"{node.module}.{each.name}" for each in node.names}
            found |= {full if name == "*" else name: full for name, full in fulls.items()}
    return found


def _own_names(nodes: Sequence[ast.AST]) -> set[str]:
    functions = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    functions |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return functions | {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}


def _own_attributes(nodes: Sequence[ast.AST]) -> set[ast.AST]:
    """Those of the student's own objects, such as `self.mean`."""
    classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
    inner = [node for each in classes for node in ast.walk(each)]
    members = {node.name for node in inner if isinstance(node, ast.FunctionDef)}
    members |= {node.attr for node in inner if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)}
    objects = {each.name for each in classes}
    objects |= {
        arg.arg
        for node in inner
        if isinstance(node, ast.FunctionDef) and not node.decorator_list
        for arg in node.args.args[:1]
    }

    def is_own(node: ast.expr) -> bool:
        return getattr(node.func if isinstance(node, ast.Call) else node, "id", "") in objects

    objects |= {
        root_of(node.targets[0])
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Call) and is_own(node.value)
    }
    return {node for node in nodes if isinstance(node, ast.Attribute) and node.attr in members and is_own(node.value)}


def _library_names(nodes: Sequence[ast.AST], imports: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Each as it is written, and in full."""
    own, their_attributes = _own_names(nodes), _own_attributes(nodes)
    for node in (node for node in nodes if node not in their_attributes):
        match node:
            case ast.Call(func=ast.Attribute(attr=method)) if method in TAKE_NAMES:
                given = (inner for part in (*node.args, *node.keywords) for inner in ast.walk(part))
                texts = (each.value for each in given if isinstance(each, ast.Constant) and isinstance(each.value, str))
                yield from ((f".{text}", f"pandas.{text}") for text in texts)
            case ast.Name(id=name) if hasattr(builtins, name) and name not in own and name not in imports:
                yield name, f"builtins.{name}"
            case ast.Attribute(attr=attribute) if root := root_of(node):
                yield ast.unparse(node), f"{imports.get(root, '' if root in own else root)}.{attribute}"
            case ast.Attribute(attr=attribute):
                yield f".{attribute}", f".{attribute}"
            case ast.Name(id=name) if name in imports and name not in own:
                yield name if imports[name].endswith(f".{name}") else imports[name], imports[name]
            case ast.Call(func=ast.Name(id=name)) if name not in own and name not in imports:
                yield from ((name, full) for full in _in_full(name, imports) if full != name)


def _methods(nodes: Sequence[ast.AST], imports: dict[str, str]) -> Iterator[str]:
    """Those that are called on a value, not on a module or an object of the student's own."""
    modules, theirs = {*imports, *sys.stdlib_module_names, *sys.modules} - _own_names(nodes), _own_attributes(nodes)
    for node in nodes:
        match node:
            case ast.Call(func=ast.Attribute(value=owner, attr=method) as function):
                if root_of(owner) not in modules and function not in theirs:
                    yield method


def _owners(method: str) -> list[str]:
    """Whose method it may be, as a rule names them. One that a list has too is not taken for an array's."""
    owners = [each.__name__ for each in (list, str, dict, set) if hasattr(each, method)]
    return owners + ["numpy"] * (hasattr(np.ndarray, method) and "list" not in owners)


def _unexplained(nodes: Sequence[ast.AST], imports: dict[str, str]) -> list[str]:
    """Functions that the student neither wrote nor imported, so a locked cell did."""
    known = {*_own_names(nodes), *imports, *dir(builtins)}
    called = [node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)]
    return [name for name in called if name not in known]


def _offers(rule: str, name: str) -> bool:
    modules = [module for key, module in list(sys.modules.items()) if f"{key}.".startswith(f"{rule}.")]
    return rule.endswith(f".{name}") or any(name in vars(module).get("__all__", ()) for module in modules if module)


def _is_exponential(node: ast.AST) -> bool:
    match node:
        case ast.BinOp(_, ast.Pow(), exponent):
            return any(isinstance(inner, ast.Name) for inner in ast.walk(exponent))
    return getattr(node, "attr", getattr(node, "id", "")) in ("exp", "exp2", "power", "pow")


def _extremes(nodes: Sequence[ast.AST]) -> Iterator[str]:
    """But for tolerances, which something is compared with."""
    spared = {id(inner) for node in nodes if isinstance(node, ast.Compare) for inner in ast.walk(node)}
    for node in (node for node in nodes if id(node) not in spared):
        match node:
            case ast.Constant(int(value) | float(value)) if value >= 100 or 0 < value <= 1e-3:
                yield ast.unparse(node)
            case ast.BinOp(ast.Constant(10), ast.Pow(), ast.Constant() | ast.UnaryOp()):
                yield ast.unparse(node)


def _brackets(nodes: Sequence[ast.AST]) -> Iterator[str]:
    def is_sum(node: ast.expr) -> bool:
        has_symbols = any(isinstance(inner, ast.Name) for inner in ast.walk(node))
        return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub) and has_symbols

    sums = {root_of(node.targets[0]) for node in nodes if isinstance(node, ast.Assign) and is_sum(node.value)}
    for node in nodes:
        match node:
            case ast.BinOp(left, ast.Mult(), right) if is_sum(left) or is_sum(right):
                yield ast.unparse(node)
            case ast.BinOp(left, ast.Pow()) if is_sum(left) or (isinstance(left, ast.Name) and left.id in sums):
                yield ast.unparse(node)
