"""Sending each call into a library to its stand-in, and assuming little of a call that has none."""

import builtins
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from mercer_checks.checklist.events import Elsewhere
from mercer_checks.checklist.sklearn_facts import EMBEDDING, OTHER_MODELS, UNKNOWN, Facts, facts_of
from mercer_checks.checklist.static.libraries import (
    any_data,
    arrays,
    boosting,
    builtin,
    containers,
    estimators,
    files,
    fitting,
    interfaces,
    loaders,
    random_numbers,
    reductions,
    searching,
    splitting,
    tables,
)
from mercer_checks.checklist.static.libraries.kinds import (
    HELPERS,
    LIBRARIES,
    NUMERICAL,
    OUTSIDE,
    ROW_BY_ROW,
    SAME_AS,
    SHOWING,
)
from mercer_checks.checklist.static.operations import rows, scores, subscripts, tallies, text
from mercer_checks.checklist.static.operations.joining import join
from mercer_checks.checklist.static.state.contents import derived, identity, is_constant, leaves, marks_of
from mercer_checks.checklist.static.state.machine import Call, Handler, Machine, Raised
from mercer_checks.checklist.static.state.marks import UNSEEN, Filter, Flag, Prediction, Result, only
from mercer_checks.checklist.static.state.objects import Estimator, Function, Instance, Method, Partial, Utility
from mercer_checks.checklist.static.state.values import Array, Fields, Session, Table, Text, Unknown, Value

_MAY_MODEL = re.compile(r"train|fit|eval|run|main|model|pipeline|experiment|tun|search|sv[mcr]|classif|fold", re.I)
_MAY_PREPARE = re.compile(r"(?<!down)load|prep|data|split", re.I)
_BY_LIBRARY: dict[str, Mapping[str, Handler]] = {
    **dict.fromkeys(("xgboost", "lightgbm", "catboost"), boosting.FUNCTIONS),
    **dict.fromkeys(("os", "pathlib", "glob", "csv", "builtins", "codecs"), files.FUNCTIONS),
    "argparse": interfaces.ARGPARSE,
    "optparse": interfaces.ARGPARSE,
    "importlib": {"import_module": lambda call: imported(name) if isinstance(name := call.get(0), str) else Unknown()},
    "nltk": {"accuracy": fitting.score},
    "wandb": interfaces.WANDB,
    "hyperopt": searching.HYPEROPT,
    "pydantic": {"Field": builtin.FUNCTIONS["field"]},
    "rich": {"track": builtin.FUNCTIONS["tqdm"]},
    "typing": {"cast": lambda call: call.get(1, "val")},
    "typer": dict.fromkeys(("Option", "Argument"), interfaces.typer_option),
}
_CUSTOMARY = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot", "sns": "seaborn"}
_SUBMODULES = {"svm", "metrics", "datasets", "preprocessing", "model_selection", "linear_model", "pipeline"}
_PRINTING = {"builtins.print", "builtins.display", "json.dump", "json.dumps", "sys.stdout.write", "tqdm.tqdm.write"}
_DRAWS = re.compile(r"plot|visuali[sz]|draw|show|shap|explain|dump|save", re.IGNORECASE)
_OPTIMISES = re.compile(r"imi[sz]|opt|evolution|anneal|hopping|brute|pso|swarm|genetic|pygad|cma|tune|search", re.I)
_TIDYING = ("reset_index", "set_index", "round", "astype", "fillna", "transpose")  # a frame of results stays itself
_ERRORS = (TypeError, ValueError, LookupError, ArithmeticError)  # the arguments were not what the stand-in expects


def imported(path: str) -> Unknown:
    root, dot, rest = path.partition(".")
    return Unknown(path=SAME_AS.get(root, root) + dot + rest, primary=True)


def undefined(name: str) -> Value:
    """A name that the code never binds: a builtin, or something from a star import or a cell that was skipped."""
    if name == "__name__":
        return "__main__"
    if name in _CUSTOMARY or name in _SUBMODULES:
        return imported(_CUSTOMARY.get(name, f"sklearn.{name}"))
    known = hasattr(builtins, name) or name in ("display", "xrange", "exit", "quit")
    return Unknown(path=f"builtins.{name}") if known else imported(f"?.{name}")


def lost(*values: Value) -> Unknown:
    return Unknown(marks_of(*values) | {Flag.LOST})


def attribute(machine: Machine, owner: Value, name: str) -> Value:
    if isinstance(owner, Unknown):
        if owner.table or (_may_be_data(owner) and name in (*subscripts.INDEXERS, "values", "columns")):
            return tables.attribute(machine, rows.as_table(machine, owner), name)
        if name in subscripts.INDEXERS:
            return owner
        if (owner.path, name) == ("wandb", "config"):
            return interfaces.wandb_config(machine)
        if (owner.path, name) == ("streamlit", "session_state"):
            return machine.remember("session", lambda: Unknown(primary=True, parts=Session()))
        if name == "shape" and owner.path != "numpy":
            return (subscripts.size_of(owner), Unknown())
        constant = arrays.CONSTANTS.get(name, ...) if owner.path.startswith(("numpy", "math")) else ...
        return subscripts.part_of(owner, name) if constant is ... else constant
    if isinstance(owner, Table):
        return tables.attribute(machine, owner, name)
    if isinstance(owner, Estimator):
        return estimators.attribute(machine, owner, name)
    if isinstance(owner, Fields) and name in owner:
        return owner[name]
    if isinstance(owner, Utility) and name in owner.params:
        return owner.params[name]
    if isinstance(owner, Array | Fields) and name in ("shape", "size"):
        return (subscripts.size_of(owner), Unknown()) if name == "shape" else Unknown()
    if isinstance(owner, str) and name == "value":  # of an Enum's member
        return owner
    if isinstance(owner, str | Text) and name in ("parent", "parents", "stem", "suffix", "name"):  # of a path
        return machine.remember((name, identity([owner])), lambda: (Unknown(), owner))[0]
    if (isinstance(owner, Array) and name in ("T", "values")) or (isinstance(owner, Fields) and name == "T"):
        return owner
    return Method(owner, name)


def call(machine: Machine, function: Value, args: Sequence[Value], kwargs: dict[str, Value]) -> Value:
    try:
        # What looked like a column may be a method.
        if isinstance(function, Method) or (isinstance(function, Table) and function.owner):
            return _method(Call(machine, machine.place, function.name, [function.owner, *args], kwargs))
        if isinstance(function, Utility) and function.kind == "scorer":
            return fitting.score(Call(machine, machine.place, "score", args), function.name)
        path = getattr(function, "path", "")
        request = Call(machine, machine.place, path.rpartition(".")[2], args, kwargs, path)
        if path and (result := _function(request)) is not NotImplemented:
            return result
        if isinstance(function, Unknown) and function.via and isinstance(function.via[1], str):
            return _method(Call(machine, machine.place, function.via[1], [function.via[0], *args], kwargs, path))
        if _maker(function) in ROW_BY_ROW and (result := _extracted(request, function)) is not function:
            return result
        return _foreign(request, function)
    except _ERRORS as error:
        machine.fault(error)
        return lost(args, kwargs)


def _function(call: Call) -> Value:
    name, root = call.name, call.path.partition(".")[0]
    if name in ("exit", "quit") and root in ("sys", "builtins"):
        raise Raised("SystemExit")
    if name in ("exec", "eval") and root == "builtins":
        call.machine.gap(f"The code given to {name} is not followed.", hides=estimators.mentioned(call.args))
    if facts_of(estimators.class_made_by(call)).kind != "unknown":
        return estimators.construct(call)
    if name in ("load_dataset", "imread") and root in SHOWING:
        return loaders.load(call)
    if name in _BY_LIBRARY.get(root, ()):
        return _BY_LIBRARY[root][name](call)
    if call.path.startswith(("yellowbrick.classifier", "yellowbrick.regressor")) and call.args:  # it fits and scores
        return estimators.copy(call.machine, call.args[0], fitted=True)
    if root in SHOWING or call.path in _PRINTING:
        return _show(call)
    if interfaces.SETTINGS.fullmatch(call.path) and (held := interfaces.settings(call)) is not NotImplemented:
        return held
    if name in ("Counter", "FreqDist") and tallies.may_be_words(call.machine, call.get(0)):
        return tallies.start(call.machine, call.args)
    if root == "streamlit":
        return interfaces.streamlit(call)
    if root in ROW_BY_ROW:
        return _of_other_library(call, root)
    if root not in NUMERICAL | HELPERS | {"?"}:
        return NotImplemented
    if name in ("datetime", "date", "Timestamp", "to_datetime") and call.args and is_constant(call.args):
        return "-".join(str(part).zfill(2) for part in call.args)  # such text sorts as the dates do
    if call.path in ("numpy.shape", "numpy.size"):
        return attribute(call.machine, call.get(0, "a"), name)
    if root == "random" or ".random." in call.path:
        return random_numbers.function(call)
    for handlers in (splitting.FUNCTIONS, searching.FUNCTIONS, fitting.FUNCTIONS, loaders.FUNCTIONS):
        if name in handlers:
            return handlers[name](call)
    if name in builtin.FUNCTIONS and root not in NUMERICAL:
        return builtin.FUNCTIONS[name](call)
    if scores.is_metric(name):
        return scores.metric(call)
    if name.startswith(("load_", "make_", "fetch_", "read_")) or name in ("loadtxt", "genfromtxt"):
        return loaders.load(call)
    if root == "sklearn" and name[:1].isupper() and not name.endswith("Display"):
        return estimators.construct(call)
    return NotImplemented if root == "?" and not _is_numerical(name) else _numerical(call)


def _of_other_library(call: Call, root: str) -> Value:
    if call.name == "load_data":
        return loaders.load(call)
    if not rows.tables_in([call.args, call.kwargs]):
        made = Unknown(marks_of(call.args), primary=True, parts={"made by": call.path})
        constants = [each for each in (*call.args, *call.kwargs.values()) if isinstance(each, str | bool)]
        is_named = isinstance(call.get(0), str)  # the same file is the same data
        return call.machine.remember((call.path, repr(constants)), lambda: made) if is_named else made
    learns = call.name in EMBEDDING or (root == "statsmodels" and call.name != "add_constant")
    return fitting.relevance(call) if learns else tables.row_by_row(call)


def _is_numerical(name: str) -> bool:
    return name in reductions.FUNCTIONS or name in tables.FUNCTIONS or name in arrays.FUNCTIONS


def _numerical(call: Call) -> Value:
    """A function of NumPy or pandas, or the method of the same name."""
    first, takes_rows = call.get(0), call.name in reductions.FUNCTIONS or call.name in tables.FUNCTIONS
    if isinstance(first, Unknown) and (first.table or (takes_rows and _may_be_data(first))):
        call = replace(call, args=[rows.as_table(call.machine, first), *call.args[1:]])
    if call.name in reductions.FUNCTIONS:
        return reductions.FUNCTIONS[call.name](call)
    if call.name in any_data.FUNCTIONS:
        return any_data.FUNCTIONS[call.name](call)
    if isinstance(call.get(0), Table) and call.name in tables.FUNCTIONS:
        return tables.FUNCTIONS[call.name](call)
    if call.name in arrays.FUNCTIONS and (call.name in arrays.SHAPED or not isinstance(call.get(0), Table)):
        return arrays.FUNCTIONS[call.name](call)
    _call_back(call)
    return tables.row_by_row(call)


def _may_be_data(value: Unknown) -> bool:
    imported_here = value.path.partition(".")[0] in LIBRARIES | HELPERS
    return (value.primary or Flag.LOST in value.marks) and not imported_here and not only(value.marks, Result)


def _method(call: Call) -> Value:
    owner, name = call.args[0], call.name
    if isinstance(owner, Unknown) and (owner.table or (name == "fillna" and _may_be_data(owner))):
        return _numerical(replace(call, args=[rows.as_table(call.machine, owner), *call.args[1:]], path=""))
    if isinstance(owner, Instance) and name in ("model_dump", "dict", "_asdict"):
        return builtin.FUNCTIONS["vars"](call)
    if isinstance(owner, Estimator | Instance):
        return fitting.method(call)
    is_text = name == "splitlines" and not getattr(owner, "primary", False)
    if name in files.LISTING and isinstance(owner, Unknown | Table | Method | Text | str) and not is_text:
        return files.listing(call)
    if isinstance(owner, Utility):
        handlers = {"generator": random_numbers.METHODS, "splitter": splitting.METHODS, "parser": interfaces.ARGPARSE}
        return handlers.get(owner.kind, searching.METHODS).get(name, Call.unknown)(call)
    if name in ("open", "read_text") and isinstance(owner, str | Text | Unknown) and not call.path:
        return files.FUNCTIONS[name](call)
    if name == "head" and call.get(1, "n") == 1 and not isinstance(owner, Table):  # the best of ranked results
        return subscripts.get_item(call.machine, attribute(call.machine, owner, "iloc"), 0)
    if name in _TIDYING and (isinstance(owner, Fields) or "ranked" in getattr(owner, "parts", ())):
        return owner
    if isinstance(owner, Unknown) and isinstance(owner.parts, Session) and name in ("update", "get") and call.args[1:]:
        if name == "get":
            return subscripts.get_item(call.machine, owner, call.args[1])
        return containers.method(replace(call, args=[owner.parts, *call.args[1:]]))
    if isinstance(owner, Unknown):
        return _of_unknown(call, owner)
    if (result := containers.method(call)) is not NotImplemented:
        return result
    return _numerical(call)


def _of_unknown(call: Call, owner: Unknown) -> Value:
    name = call.name
    made_by = owner.parts.get("made by", "")
    library = _maker(owner)
    if name in EMBEDDING and len(call.args) > 1:
        owner.marks |= marks_of(fitting.relevance(replace(call.shifted(), name=made_by.rpartition(".")[2] or name)))
        return None
    if library in ROW_BY_ROW and not name.startswith("fit") and "estimator" not in owner.parts:
        return _extracted(call.shifted(), owner)
    if name == "read" and "path" in owner.parts:
        return owner
    given = [*call.args[1:], *call.kwargs.values()]
    takes_model = any(isinstance(each, Estimator) for each in given)  # as a function `evaluate` of some module does
    if name in fitting.METHODS and given and not takes_model and not only(owner.marks, Result):
        facts = Facts("predictor" if library in OTHER_MODELS else "unknown")
        model = Estimator(made_by.rpartition(".")[2] or "a step", facts, {})
        return fitting.method(replace(call, args=[owner.parts.setdefault("estimator", model), *call.args[1:]]))
    if (
        name in ("map", "imap", "imap_unordered", "starmap")
        and isinstance(call.get(1), Function | Partial)
        and len(call.args) > 2
    ):
        return builtin.FUNCTIONS["map"](call.shifted())  # a pool of workers
    if name in ("submit", "apply_async") and len(call.args) > 1:
        listed = subscripts.items_of(call.machine, call.get(2, "args", default=())) or []
        result = call.machine.call(call.args[1], *((call.args[2:], call.kwargs) if name == "submit" else (listed,)))
        return Unknown(marks_of(result), parts=dict.fromkeys(("result", "get"), lambda _: result))
    if name == "rvs" and owner.axis:
        return Unknown(axis=owner.axis)
    if name in ("append", "extend", "update", "add"):
        tallies.count(call.machine, owner, call.args[1:])
        owner.marks |= marks_of(call.args)
    if name in ("info", "debug", "warning", "write", "set_title", "text", "annotate", "log") and len(call.args) > 1:
        return _show(replace(call, args=call.args[1:], path="logging"))
    if _is_numerical(name) or name in any_data.FUNCTIONS:
        return _numerical(call)
    if _may_be_data(owner) or call.path:
        return _foreign(call.shifted(), owner)
    _call_back(call)
    return call.unknown()


def _maker(value: Value) -> str:
    """The library that made an object."""
    return str(value.parts.get("made by", "")).partition(".")[0] if isinstance(value, Unknown) else ""


def _extracted(call: Call, extractor: Unknown) -> Value:
    """What an extractor of features gives, or a network that was trained elsewhere."""
    if call.name in ("take", "skip"):  # of a TensorFlow data set
        return tables.FUNCTIONS[call.name](replace(call, args=[rows.as_table(call.machine, extractor), *call.args]))
    args = [getattr(each, "table", None) or each for each in (*call.args, *call.kwargs.values())]
    if rows.tables_in(args):
        return tables.row_by_row(replace(call, args=[*args, derived(extractor)], kwargs={}))
    if not any(isinstance(leaf, str | Text | Unknown) for leaf in leaves(args)) or _is_numerical(call.name):
        return extractor
    is_source = all(is_constant(leaf) or getattr(leaf, "primary", False) for leaf in leaves(args))
    made = Unknown(marks_of(extractor, args), primary=is_source, parts={"made by": extractor.parts["made by"]})
    return call.machine.remember((extractor, call.name, identity(args)), lambda: (made, args))[0]


def _show(call: Call) -> Value:
    args = list(call.args)
    if call.path.startswith("logging") and len(args) > 1 and isinstance(args[0], str):
        args = [text.percent(args[0], tuple(args[1:]))]
    if call.path.startswith(("matplotlib", "seaborn", "plotly")):
        for value in (*args, *call.kwargs.values()):
            text.show(call.machine, [value])
    else:
        text.show(call.machine, args)
    return Unknown()


def _call_back(call: Call) -> None:
    """A function that is handed to a library is taken to be called."""
    if _OPTIMISES.search(call.path or call.name):
        fitting.optimum(call)
        return
    for value in (*call.args, *call.kwargs.values()):
        if isinstance(value, Function | Partial):
            given = subscripts.items_of(call.machine, call.kwargs.get("args"))  # for a thread or a process
            options = {key: join(each) for key, each in call.kwargs.items() if isinstance(each, list)}  # of widgets
            call.machine.call(value, given or [], {} if given else options | {UNKNOWN: Unknown()})


def _foreign(call: Call, function: Value) -> Value:
    """Code that was not found, and has no stand-in."""
    machine, given = call.machine, list(leaves([call.args, call.kwargs]))
    _call_back(call)
    if (each := rows.tables_in(given)) and all(map(rows.is_any_row, each)) and not only(marks_of(each), Prediction):
        return each[-1].but(marks=marks_of(each))  # whatever it does to one row, it does to that row alone
    has_data = any(isinstance(leaf, Table) or getattr(leaf, "table", None) for leaf in given)
    library = call.path.partition(".")[0] in {*LIBRARIES, *ROW_BY_ROW, *HELPERS, *OUTSIDE}
    unread = bool(call.path) and not library and not _DRAWS.search(call.name)
    keeps = _DRAWS.search(call.path) or call.path.partition(".")[0] in OUTSIDE - {"mlxtend", "yellowbrick"}
    why = call.path.startswith(".") and machine.remember("unreadable", dict).get(call.path.split(".")[1])
    missing = why or "was not found"
    if has_data and any(isinstance(leaf, Estimator) for leaf in given) and not keeps:
        machine.gap(f"A model and data go to {call.name or 'a function'}, whose code {missing}.")
    elif unread and (has_data or _MAY_MODEL.search(call.name) or _MAY_PREPARE.search(call.name)):
        prepares = machine.in_project and not _MAY_MODEL.search(call.name)
        machine.emit(Elsewhere(call.place, f"The code of {call.name} {missing}.", False, prepares, bool(why)))
    if results := scores.scored(machine, given, UNKNOWN) if len(rows.tables_in(given)) > 1 else None:
        text.show(machine, [Unknown(results)])
        return Unknown(results)
    text.show(machine, [derived([leaf for leaf in given if isinstance(leaf, Unknown)])])
    inputs = rows.tables_in(given)
    if len(inputs) == 1 and not call.name[:1].isupper():  # most likely features of the same rows
        marks = marks_of(function, given) | {Flag.LOST, Filter(f"{UNSEEN} {machine.new_id()}")}
        return Table(inputs[0].rows, marks)
    if has_data or marks_of(function, given):
        return lost(function, given) if has_data else derived(function, given)
    if unread and not call.name[:1].isupper():  # it may have scaled and split what it gives
        return machine.remember(("call", call.path, identity(given)), lambda: (lost(), given))[0]
    if call.name[:1].isupper() or not is_constant(given):
        return Unknown(primary=True, parts={"made by": call.path})
    return machine.remember(("call", call.path or (function, call.name), repr(given)), lambda: Unknown(primary=True))
