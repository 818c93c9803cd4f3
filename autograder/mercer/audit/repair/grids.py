"""Turning the values that are tried for C or gamma into a logarithmic grid over the same range, or a wider one."""

import ast
import math
import re
from collections.abc import Iterator

from mercer.audit.repair.edits import Edit, imported
from mercer.audit.repair.flow import call_taking
from mercer.audit.repair.program import LOOPS, Program, argument, text_in

_FEWEST_DECADES = 3
_MOST_VALUES = 8
# Code that may count on how many values there are, or on their being whole numbers in a row.
_COUNTS_ON_THEM = re.compile(
    r"(score|result|acc).*reshape\(|reshape\(.*(score|result|acc)"
    r"|argm(ax|in)\(.*\) *[-+]|\.index\(.*\) *[-+]|%\d*[di]\b|:\d*d}|(zeros|empty)\([(\[]?\d"
)
_PLOTTING = ("plot", "semilogx", "errorbar", "scatter", "fill_between", "xticks", "set_xticks")
_DRAWING = ("suggest_float", "suggest_uniform", "suggest_loguniform")


def decades(low: float, high: float) -> range:
    """The exponents from just below `low` to just above `high`, and further if that is too narrow."""
    first, last = math.floor(math.log10(low) + 0.01), math.ceil(math.log10(high) - 0.01)
    missing = max(_FEWEST_DECADES - (last - first), 0)
    return range(first - missing // 2, last + missing - missing // 2 + 1)


def sources(program: Program, name: str, search: ast.Call | None) -> Iterator[ast.expr]:
    """The expressions that may give a parameter's values. Which one does is for the audit of the result to say."""
    for node in program.nodes:
        if isinstance(node, ast.Dict):
            yield from (value for key, value in zip(node.keys, node.values, strict=True) if _names(text_in(key), name))
        elif isinstance(node, ast.keyword) and node.arg == "param_range":
            yield node.value
        elif isinstance(node, ast.Call) and program.called(node, "builtins") == "dict":
            yield from (keyword.value for keyword in node.keywords if _names(keyword.arg, name))
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in _DRAWING:
            yield node
    for loop in program.around(search) if search else ():
        if isinstance(loop, LOOPS):
            for each in getattr(loop, "generators", [loop] if isinstance(loop, ast.For) else []):
                wrapped = program.called(each.iter, "itertools") or program.called(each.iter, "builtins") == "enumerate"
                yield from each.iter.args if wrapped else [each.iter]


def _names(key: str | None, name: str) -> bool:
    return key is not None and key.rpartition("__")[2] == name


def logarithmic(program: Program, source: ast.expr, exponents: range) -> list[Edit]:
    if definition := program.definition(source):
        for load in program.loads(definition.targets[0]):
            if load is not source and not _is_only_read(program, load):
                raise program.unsure(load, "the values are used for something else too")
        source = definition.value
    low, high = _power(exponents[0]), _power(exponents[-1])
    if isinstance(source, ast.Call) and getattr(source.func, "attr", "") in _DRAWING:
        trial, name = program.text(source.func).rpartition(".")[0], argument(source, 0, "name") or source
        return [Edit("replace", source, f"{trial}.suggest_float({program.text(name)}, {low}, {high}, log=True)")]
    if program.called(source, "scipy") in ("uniform", "randint", "loguniform", "reciprocal"):
        function, imports = imported(program, "scipy.stats.loguniform", source)
        return [*imports, Edit("replace", source, f"{function}({low}, {high})")]
    if any(map(_COUNTS_ON_THEM.search, program.sources.values())):
        raise program.unsure(source, "other code may count on the number of values, or on their being whole")
    if isinstance(source, ast.Call) and isinstance(source.func, ast.Attribute) and program.called(source, "numpy"):
        spaced = source.func.attr.endswith("space") and argument(source, 2, "num")
        count = program.text(spaced) if spaced else len(exponents)
        code = f"{program.text(source.func.value)}.logspace({exponents[0]}, {exponents[-1]}, {count})"
    elif isinstance(source, ast.List | ast.Tuple | ast.ListComp) or program.called(source, "builtins") in (
        "range",
        "list",
    ):
        stride = math.ceil(len(exponents) / _MOST_VALUES)
        values = [_power(each) for each in dict.fromkeys([*exponents[::stride], exponents[-1]])]
        words = [program.text(item) for item in getattr(source, "elts", ()) if text_in(item)]  # "scale" and "auto"
        code = f"[{', '.join([*words, *values])}]"
    else:
        raise program.unsure(source, "the values are not written out in this file")
    if not isinstance(source, ast.List) and _is_repeated(program, source):
        raise program.unsure(source, "the same values are written out again elsewhere")
    return [Edit("replace", source, code)]


def _power(exponent: int) -> str:
    return f"{10.0**exponent:g}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")


def _is_repeated(program: Program, source: ast.expr) -> bool:
    """Whether a plot, say, has a copy of the values, which would no longer match."""
    twins = (node for node in program.nodes if type(node) is type(source) and node is not source)
    plotted = (
        node for node in twins if getattr(getattr(call_taking(program, node), "func", None), "attr", "") in _PLOTTING
    )
    return any(ast.dump(node) == ast.dump(source) for node in plotted)


def _is_only_read(program: Program, load: ast.Name) -> bool:
    """Whether named values are merely counted, shown, or looked up by a computed position."""
    call, parent = call_taking(program, load), program.parent[load]
    if call:
        return getattr(call.func, "attr", "") in _PLOTTING or program.called(call, "builtins") in ("len", "print")
    is_looked_up = isinstance(parent, ast.Subscript) and not isinstance(parent.slice, ast.Constant)
    return is_looked_up or isinstance(parent, ast.FormattedValue)
