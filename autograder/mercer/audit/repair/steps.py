"""Repairs of the steps before a model: adding a scaler, and moving a step into the Pipeline or after the split."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from mercer.audit.repair.edits import KEPT, Edit, imported
from mercer.audit.repair.flow import Use, call_taking, method_call, uses
from mercer.audit.repair.models import Model
from mercer.audit.repair.program import FUNCTIONS, LOOPS, Program, argument
from mercer_checks.checklist.sklearn_facts import PREDICTORS

_SPARSE = re.compile(r"Vectorizer|Tfidf|OneHot|Hasher|sparse|svmlight|npz|KBins|_vectorized|rcv1")
_AS_CLASS = {"scale": "StandardScaler", "minmax_scale": "MinMaxScaler", "robust_scale": "RobustScaler"}
_APPLYING = ("transform", "fit_transform")


@dataclass(frozen=True)
class _Step:
    """One object that learns, and every use of it."""

    made: ast.Call
    definition: ast.Assign | None  # which gives it a name
    calls: tuple[ast.Call, ...]  # of `fit`, `transform` and `fit_transform`
    others: tuple[ast.expr, ...] = ()


def add_scaler(program: Program, fit: ast.Call) -> list[Edit]:
    """Put a new scaler before each SVM that this call fits."""
    if any(map(_SPARSE.search, program.sources.values())):
        raise program.unsure(fit, "the features may be sparse, which StandardScaler does not take")
    models = [Model(program, call, moved=False) for call in program.calls() if program.facts(call).kind == "svm"]
    edits = []
    for model in (model for model in models if fit in model.fits):
        scaler, imports = imported(program, "sklearn.preprocessing.StandardScaler", model.call)
        edits += [*model.with_step(f"{scaler}()", "scaler"), *imports]
    if not edits:
        obstacles = (obstacle for model in models for obstacle in model.obstacles)
        raise next(obstacles, program.unsure(fit, "it cannot be told where this model is made"))
    return edits


def into_pipeline(program: Program, fit: ast.Call) -> list[Edit]:
    """Take the step that this call fits out of the data's way, and put it into each model that gets its output."""
    step = _step(program, fit)
    if step.others:
        raise program.unsure(step.others[0], f"{program.text(step.others[0])} is also used by itself")
    outputs = [call for call in step.calls if _method(call) != "fit"]
    taken, indexed = set[ast.expr](), False
    for output in outputs:
        for use in _consumers(program, Use(output)):
            indexed |= isinstance(program.parent[use.node], ast.Subscript)
            taken.add(use.node)
    made = (call for call in program.calls() if program.facts(call).kind in PREDICTORS)
    models = [model for call in made if taken & {*(model := Model(program, call, moved=True)).feeds}]
    fed = {features for model in models for features in model.feeds}
    for node in sorted(taken ^ fed, key=program.start):
        if node in fed:
            raise program.unsure(node, "the model is also given features that did not pass through the step")
        if not isinstance(program.parent[node], ast.Subscript):
            raise program.unsure(node, "the step's output is used by more than the models")
    if indexed and program.facts(step.made).kind in ("union", "pipeline"):
        raise program.unsure(fit, "the step's output is indexed as an array, and its input may be a frame")
    edits = _tolerant(program, step)
    inlined = step.definition is None or all(_is_portable(program, step.made, m.call) for m in models)
    for model in models:
        code, imports = _spelled(program, step, model, inlined, shared=len(models) > 1)
        edits += [*model.with_step(code, _name(program, step)), *imports]
    if step.definition and (inlined or step.definition.value is not step.made):
        edits.append(_unfitted(step, remove=inlined))
    for call in step.calls:
        if isinstance(program.parent[call], ast.Expr):
            edits.append(Edit("remove", program.parent[call]))
        elif call in outputs:
            edits += _bypassed(program, call, as_array=indexed)
    return edits


def after_split(program: Program, fit: ast.Call) -> list[Edit]:
    """Split the step's input instead of its output, and then fit it on the training part."""
    step = _step(program, fit)
    output = fit if _method(fit) == "fit_transform" else next((c for c in step.calls if _method(c) in _APPLYING), None)
    if not output or not _method(fit) or len(fit.args) != 1 or fit.keywords:
        raise program.unsure(fit, "the step is not simply fitted on the features and applied to them")
    if ast.dump(fit.args[0]) != ast.dump(output.args[0]) or len(output.args) != 1:
        raise program.unsure(output, "the step is fitted on one table and applied to another")
    name, dense = method_call(program, output)
    whole = dense if dense and name == "toarray" else output
    split, train, test = _split_of(program, whole)
    first = program.statement(fit)
    for other in (*step.others, *(call for call in step.calls if call not in (fit, output))):
        if program.start(other) < program.end(split) and program.scope(other) is program.scope(split):
            raise program.unsure(other, "the step is needed before the split")
    if program.parent[split] is not program.parent[first]:
        raise program.unsure(split, "the split does not always follow the step")
    name, edits = _name(program, step), _bypassed(program, output, whole=whole)
    if step.definition and program.bindings(name, split) != step.definition.targets:
        raise program.unsure(split, f"{name} means something else by then")
    lines = [f"{part} = {name}.{how}({part})" for part, how in ((train, "fit_transform"), (test, "transform"))]
    lines = [line + ".toarray()" * (whole is not output) for line in lines]
    if not step.definition:
        if program.is_used(name) or not _is_portable(program, step.made, split):
            raise program.unsure(fit, f"the step needs a name, and {name} is taken")
        lines.insert(0, f"{name} = {program.text(step.made)}")
    elif step.definition.value is not step.made:
        edits.append(_unfitted(step, remove=False))
    elif fit is not output:
        edits.append(Edit("remove", first))
    return [*edits, *_tolerant(program, step), *(Edit("below", split, line) for line in lines)]


def only_transform(program: Program, fit: ast.Call) -> list[Edit]:
    """Apply a step to the test rows without fitting it again."""
    if not isinstance(fit.func, ast.Attribute) or fit.func.attr != "fit_transform" or not fit.args:
        raise program.unsure(fit, "the step is not fitted and applied in one call")
    step, around = _step(program, fit), set(program.around(fit))
    fits = (call for call in step.calls if _method(call) != "transform" and program.start(call) < program.start(fit))
    if not any(program.parent[program.statement(call)] in around for call in fits):
        raise program.unsure(fit, "the step is not fitted on the training rows first")
    return [Edit("replace", fit, f"{program.text(fit.func.value)}.transform({KEPT})", fit.args[0])]


def _method(call: ast.Call) -> str:
    name = getattr(call.func, "attr", "")
    return name if name in ("fit", *_APPLYING) else ""


def _step(program: Program, fit: ast.Call) -> _Step:
    if program.called(fit) in _AS_CLASS and len(fit.args) == 1 and not fit.keywords:
        return _Step(fit, None, (fit,))
    owner = fit.func.value if isinstance(fit.func, ast.Attribute) and _method(fit) else None
    definition = program.definition(owner) if owner else None
    made = definition.value if definition else owner
    kind = program.facts(made).kind if made else "unknown"
    if not isinstance(made, ast.Call) or kind not in ("scaler", "learner", "pipeline", "union"):
        raise program.unsure(fit, "the step is not one of scikit-learn's, made once in this file")
    if not definition and _method(fit) == "fit" and isinstance(statement := program.parent[fit], ast.Assign):
        definition = statement
    if definition and (len(definition.targets) > 1 or not isinstance(definition.targets[0], ast.Name)):
        raise program.unsure(definition, "it cannot be told what uses the step")
    calls, others = [fit] if owner is made else [], []
    for load in program.loads(definition.targets[0]) if definition else ():
        call = method_call(program, load)[1]
        plain = call and _method(call) and call.args and program.definition(load) is definition
        if call and plain and (_method(call) != "fit" or isinstance(program.parent[call], ast.Expr)):
            calls.append(call)
        else:
            others.append(load)
    if not all(call.args for call in calls) or (not definition and _method(fit) == "fit"):
        raise program.unsure(fit, "it cannot be told what uses the step")
    if definition and program.exported and program.scope(definition) is None:
        raise program.unsure(definition, "other files may use the step")
    return _Step(made, definition, tuple(calls), tuple(others))


def _name(program: Program, step: _Step) -> str:
    if step.definition:
        return program.text(step.definition.targets[0])
    name = program.called(step.made)
    return "scaler" if name in _AS_CLASS or program.facts(step.made).kind == "scaler" else name.lower() or "step"


def _tolerant(program: Program, step: _Step) -> list[Edit]:
    """An encoder that is fitted on fewer rows may meet a category that it has not seen."""
    holds_steps = program.facts(step.made).kind in ("pipeline", "union")
    edits = []
    for call in (call for call in program.calls() if holds_steps and "categories" in program.facts(call).traits):
        if not {"handle_unknown", "categories"} & {keyword.arg for keyword in call.keywords}:
            if "one-hot" not in program.facts(call).traits or not step.definition or call.args:
                raise program.unsure(call, "the encoder would fail on a category that only the test rows have")
            options = ", ".join([*map(program.text, call.keywords), 'handle_unknown="ignore"'])
            edits.append(Edit("replace", call, f"{program.text(call.func)}({options})"))
    return edits


def _unfitted(step: _Step, *, remove: bool) -> Edit:
    assert step.definition
    return Edit("remove", step.definition) if remove else Edit("replace", step.definition.value, KEPT, step.made)


def _is_portable(program: Program, made: ast.Call, at: ast.AST) -> bool:
    """Whether a short call means the same at another place."""
    names = [node for node in ast.walk(made) if isinstance(node, ast.Name)]
    same = all(program.bindings(name.id, name) == program.bindings(name.id, at) for name in names)
    same &= all(program.start(each) < program.start(at) for name in names for each in program.bindings(name.id, at))
    is_simple = not any(isinstance(node, ast.Call) for node in ast.walk(made) if node is not made)
    return same and is_simple and made.lineno == made.end_lineno and len(program.text(made)) < 50


def _spelled(program: Program, step: _Step, model: Model, inlined: bool, *, shared: bool) -> tuple[str, list[Edit]]:
    """The code for the step where the model is made."""
    if function := _AS_CLASS.get(program.called(step.made)):
        name, imports = imported(program, f"sklearn.preprocessing.{function}", model.call)
        return f"{name}()", imports
    if inlined and _is_portable(program, step.made, model.call):
        return program.text(step.made), []
    name = _name(program, step)
    if not step.definition or program.bindings(name, model.call) != step.definition.targets:
        raise program.unsure(model.call, "the model is made where the step is not known")
    if shared or any(isinstance(each, (*LOOPS, *FUNCTIONS)) for each in program.around(model.call)):
        clone, imports = imported(program, "sklearn.base.clone", model.call)  # each model must fit its own
        return f"{clone}({name})", imports
    return name, []


def _consumers(program: Program, start: Use, depth: int = 0) -> Iterator[Use]:
    """Where a table's values are used, after any splitting and choosing of rows."""
    for use in uses(program, start):
        parent, call = program.parent[use.node], call_taking(program, use.node)
        if use.inside or depth > 9:
            raise program.unsure(use.node, "it cannot be told what uses the step's output")
        if call and program.called(call) == "train_test_split" and use.node in call.args:
            for side in (0, 1):
                part = Use(call, ((list, 2 * call.args.index(use.node) + side),), use.sure)
                yield from _consumers(program, part, depth + 1)
        elif isinstance(parent, ast.Subscript):
            if isinstance(parent.slice, ast.Tuple) or not isinstance(parent.ctx, ast.Load):
                raise program.unsure(parent, "columns of the step's output are used by themselves")
            yield use
            yield from _consumers(program, Use(parent, sure=use.sure), depth + 1)
        elif not _is_counted(program, use.node):
            yield use


def _is_counted(program: Program, node: ast.expr) -> bool:
    """Whether all that matters of a table here is its number of rows, or its shape as something to show."""
    call, parent = call_taking(program, node), program.parent[node]
    if call:
        return getattr(call.func, "attr", "") == "split" and not program.path(call.func)
    if not isinstance(parent, ast.Attribute) or parent.attr != "shape":
        return False
    sizes = [use.node for use in uses(program, Use(parent))]
    return all(program.text(program.parent[size]).endswith("[0]") for size in sizes)


def _split_of(program: Program, output: ast.Call) -> tuple[ast.stmt, str, str]:
    """The statement that splits a table which is used for nothing else, and the names of its two parts."""
    found = [use for use in uses(program, Use(output)) if not _is_counted(program, use.node)]
    for use in found:
        call = call_taking(program, use.node)
        if not call or program.called(call) != "train_test_split" or len(found) > 1 or use.inside or not use.sure:
            raise program.unsure(use.node, "the step's output is used by more than one split")
        statement, position = program.parent[call], 2 * call.args.index(use.node) if use.node in call.args else None
        parts = getattr(statement.targets[0], "elts", []) if isinstance(statement, ast.Assign) else []
        if position is not None and len(parts) == 2 * len(call.args) and isinstance(statement, ast.stmt):
            return statement, program.text(parts[position]), program.text(parts[position + 1])
    raise program.unsure(output, "the parts of the split have no names here")


def _bypassed(program: Program, call: ast.Call, *, as_array: bool = False, whole: ast.Call | None = None) -> list[Edit]:
    """Use a step's input for its output. A name such as `X_scaled` would then be untrue, so it goes where it can."""
    whole, source = whole or call, argument(call, 0)
    assert source
    if isinstance(source, ast.Name) and (changed := _changed_after(program, source)):
        raise program.unsure(changed, f"{source.id} is changed after the step has been applied to it")
    if as_array:
        if program.path_of_name("np", call) == "numpy":
            return [Edit("replace", whole, f"np.asarray({KEPT})", source)]
        name, imports = imported(program, "numpy.asarray", call)
        return [*imports, Edit("replace", whole, f"{name}({KEPT})", source)]
    statement = program.parent[whole]
    target = statement.targets[0] if isinstance(statement, ast.Assign) and len(statement.targets) == 1 else None
    if isinstance(source, ast.Name) and isinstance(target, ast.Name):
        if target.id == source.id:
            return [Edit("remove", statement)]
        loads, meant = program.loads(target), program.bindings(source.id, source)
        if all(program.definition(load) and program.bindings(source.id, load) == meant for load in loads):
            return [Edit("remove", statement), *(Edit("replace", load, source.id) for load in loads)]
    return [Edit("replace", whole, KEPT, source)]


def _changed_after(program: Program, source: ast.Name) -> ast.Name | None:
    """Where a table is changed in place after this use. The step's output was a copy, and did not change with it."""
    for load in (load for binding in program.bindings(source.id, source) for load in program.loads(binding)):
        statement = program.statement(load)
        stored = any(isinstance(getattr(each, "ctx", None), ast.Store | ast.Del) for each in program.around(load))
        in_place = re.search(r"inplace\s*=\s*True|shuffle\(", program.text(statement)) and isinstance(
            statement, ast.Expr
        )
        if program.start(load) > program.start(source) and (stored or in_place):
            return load
    return None
