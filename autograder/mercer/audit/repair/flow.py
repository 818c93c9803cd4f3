"""Every place where a value may end up, through names, containers and the file's own functions.

The interpreter follows one run, and guesses where it must. A repair needs all runs, and gives up where it would guess.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace

from mercer.audit.repair.program import Program

_SHOWING = ("print", "display", "str", "repr", "len")

# One level of the containers that hold a value: a sequence or a dict, and the position or key, if that is known.
Slot = tuple[type, object]


@dataclass(frozen=True)
class Use:
    node: ast.expr  # it gives the value, or a container of it
    inside: tuple[Slot, ...] = ()
    sure: bool = True  # it can give no other value


def uses(program: Program, start: Use) -> list[Use]:
    """Where something is done with the value, other than to pass it on or to show it."""
    pending, found = [start], []
    for use in pending:
        passed = _passed_on(program, use)
        if len(use.inside) > 6:
            raise program.unsure(use.node, "a value is nested too deeply to follow")
        if passed is None:
            found.append(use)
        pending += [each for each in passed or () if each not in pending]
    return found


def call_taking(program: Program, node: ast.AST) -> ast.Call | None:
    """The call that has this node as an argument."""
    parent = program.parent[node]
    parent = program.parent[parent] if isinstance(parent, ast.keyword) else parent
    return parent if isinstance(parent, ast.Call) and node is not parent.func else None


def method_call(program: Program, node: ast.AST) -> tuple[str, ast.Call | None]:
    """The attribute that is taken of this node, and its call if it is called."""
    parent = program.parent[node]
    if not isinstance(parent, ast.Attribute):
        return "", None
    call = program.parent[parent]
    return parent.attr, call if isinstance(call, ast.Call) and call.func is parent else None


def _passed_on(program: Program, use: Use) -> list[Use] | None:
    node, parent = use.node, program.parent[use.node]
    call = call_taking(program, node)
    match parent:
        case ast.Expr() | ast.FormattedValue() | ast.Compare(ops=[ast.Is() | ast.IsNot()]):
            return []
        case ast.Assign(targets=targets):
            return [each for target in targets for each in _bound(program, target, use)]
        case ast.AnnAssign(target=target):
            return list(_bound(program, target, use))
        case ast.Tuple(elts=items) | ast.List(elts=items) if not any(isinstance(i, ast.Starred) for i in items):
            return [Use(parent, ((list, items.index(node)), *use.inside), use.sure)]
        case ast.Dict(keys=keys, values=values) if node in values and (key := keys[values.index(node)]):
            return [Use(parent, ((dict, getattr(key, "value", None)), *use.inside), False)]
        case ast.Return():
            return list(_returned(program, use))
    if call and program.called(call, "builtins") in _SHOWING:
        return []
    if call and (parameter := _parameter(program, call, node)):
        return [Use(load, use.inside, False) for load in program.loads(parameter)]
    if call and isinstance(call.func, ast.Attribute) and call.func.attr == "append":
        return list(_stored(program, call.func.value, (list, None), use))
    return _out_of_container(program, use) if use.inside else None


def _bound(program: Program, target: ast.expr, use: Use) -> Iterator[Use]:
    if isinstance(target, ast.Name):
        if program.exported and program.scope(target) is None:
            raise program.unsure(target, f"other files may use {target.id}")
        for load in program.loads(target):
            yield Use(load, use.inside, use.sure and len(program.bindings(load.id, load)) == 1)
    elif isinstance(target, ast.Tuple | ast.List) and use.inside and use.inside[0][0] is list:
        position, inner = use.inside[0][1], replace(use, inside=use.inside[1:])
        if any(isinstance(each, ast.Starred) for each in target.elts):
            raise program.unsure(target, "a value is unpacked with a star")
        for n, each in enumerate(target.elts):
            yield from _bound(program, each, inner) if position in (n, None) else ()
    elif isinstance(target, ast.Subscript):
        yield from _stored(program, target.value, (dict, getattr(target.slice, "value", None)), use)
    elif isinstance(target, ast.Attribute) and not program.exported:
        same = [node for node in program.nodes if isinstance(node, ast.Attribute) and node.attr == target.attr]
        yield from (Use(node, use.inside, False) for node in same if isinstance(node.ctx, ast.Load))
    else:
        raise program.unsure(target, f"it cannot be told what uses {program.text(target)}")


def _stored(program: Program, container: ast.expr, slot: Slot, use: Use) -> Iterator[Use]:
    definition = program.definition(container)
    if not definition or not isinstance(definition.value, ast.List | ast.Dict):
        raise program.unsure(container, f"it cannot be told what uses {program.text(container)}")
    yield from _bound(program, definition.targets[0], Use(container, (slot, *use.inside), False))


def _returned(program: Program, use: Use) -> Iterator[Use]:
    function = program.scope(use.node)
    assert function
    loads = program.loads(function)
    calls = [call for load in loads if isinstance(call := program.parent[load], ast.Call) and call.func is load]
    is_method = isinstance(program.parent[function], ast.ClassDef)
    if program.exported or is_method or len(calls) < len(loads) or getattr(function, "decorator_list", None):
        raise program.unsure(use.node, "it cannot be told what uses the value that is returned")
    is_only = sum(isinstance(node, ast.Return) for node in ast.walk(function)) == 1
    yield from (Use(call, use.inside, use.sure and is_only) for call in calls)


def _parameter(program: Program, call: ast.Call, node: ast.expr) -> ast.arg | None:
    """The parameter of one of the file's own functions that an argument goes to."""
    known = program.bindings(call.func.id, call) if isinstance(call.func, ast.Name) else []
    if len(known) != 1 or not isinstance(known[0], ast.FunctionDef):
        return None
    given = known[0].args
    positional = [*given.posonlyargs, *given.args]
    if node in call.args and not any(isinstance(each, ast.Starred) for each in call.args):
        return next(iter(positional[call.args.index(node) :]), None)
    name = getattr(program.parent[node], "arg", None)
    return next((each for each in (*positional, *given.kwonlyargs) if each.arg == name), None)


def _out_of_container(program: Program, use: Use) -> list[Use] | None:
    (kind, key), inner = use.inside[0], use.inside[1:]
    parent = program.parent[use.node]
    name, call = method_call(program, use.node)
    if isinstance(parent, ast.For | ast.comprehension) and parent.iter is use.node:
        return [] if kind is dict else list(_bound(program, parent.target, Use(use.node, inner, False)))
    if isinstance(parent, ast.Subscript) and parent.value is use.node and not isinstance(parent.slice, ast.Slice):
        index = parent.slice.value if isinstance(parent.slice, ast.Constant) else None
        other = isinstance(key, str | int) and index is not None and index != key
        return [] if other or not isinstance(parent.ctx, ast.Load) else [Use(parent, inner, False)]
    if call and name in ("keys", "append"):
        return []
    if call and name in ("values", "items"):
        return [Use(call, ((list, None), *[(list, 1)] * (name == "items"), *inner), False)]
    taker = call_taking(program, use.node)
    function = program.called(taker, "builtins") if taker else ""
    if taker and function in ("list", "enumerate", "zip") and use.node in taker.args:
        position = {"list": [], "enumerate": [(list, 1)], "zip": [(list, taker.args.index(use.node))]}[function]
        return [] if kind is dict else [Use(taker, ((list, None), *position, *inner), False)]
    return None
