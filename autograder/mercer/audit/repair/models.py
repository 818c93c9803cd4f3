"""Putting a step into a Pipeline with a model, and changing whatever names that model's parts."""

import ast
from dataclasses import dataclass, field
from typing import Literal

from mercer.audit.repair.edits import KEPT, Edit, imported
from mercer.audit.repair.flow import Use, call_taking, method_call, uses
from mercer.audit.repair.program import Program, Unsure, argument, text_in
from mercer_checks.checklist.sklearn_facts import CROSS_VALIDATING, GRIDS, PREDICTING

_FEEDING = ("fit", "score", *PREDICTING.split())
_THE_SAME = (
    "classes_",
    "best_score_",
    "best_index_",
    "n_splits_",
    "refit_time_",
)  # of a model or search, however built
_OF_THE_MODEL = ("C", "gamma", "kernel", "degree", "n_support_", "support_", "n_iter_")
_IN_FEATURE_UNITS = ("support_vectors_", "coef_", "dual_coef_", "intercept_", "feature_importances_")
_WEIGHING = ("AdaBoost", "Bagging", "RANSAC")  # these give their models weights, which a Pipeline does not take

# "piped" is a Pipeline that gains a step, so that its parts keep their names. "held" is a model inside another.
Role = Literal["bare", "piped", "held"]


@dataclass
class Model:
    """One call that makes a model, with all that the file does with it."""

    program: Program
    call: ast.Call
    moved: bool  # the step comes from outside, so the model gets the features that it always got
    feeds: list[ast.expr] = field(default_factory=list)  # the features that it is fitted on or applied to
    fits: list[ast.Call] = field(default_factory=list)
    renames: list[Edit] = field(default_factory=list)
    obstacles: list[Unsure] = field(default_factory=list)
    _seen: set[tuple[Use, str]] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._step = self.program.path(self.call.func).rpartition(".")[2].lower()
        self._pipeline, self._steps = _pipeline_around(self.program, self.call)
        self._follow(Use(self._pipeline or self.call), "piped" if self._pipeline else "bare")

    def with_step(self, code: str, name: str) -> list[Edit]:
        """A step from outside comes before all others. A new one comes just before the model."""
        if self.obstacles:
            raise self.obstacles[0]
        if not self._pipeline:
            maker, imports = imported(self.program, "sklearn.pipeline.make_pipeline", self.call)
            return [*imports, *self.renames, Edit("replace", self.call, f"{maker}({code}, {KEPT})", self.call)]
        if not self._pipeline.args or self._steps is not self._pipeline.args:
            taken = {text_in(step.elts[0]) for step in self._steps if isinstance(step, ast.Tuple)}
            code = f'("{name + "_2" * (name in taken)}", {code})'
        return [Edit("prepend", self._steps[0 if self.moved else -1], code)]

    def _follow(self, start: Use, role: Role, searched: bool = False) -> None:
        if (start, role) in self._seen:
            return
        self._seen.add((start, role))
        try:
            for use in uses(self.program, start):
                try:
                    self._used(use, role, searched)
                except Unsure as obstacle:  # what else it is fed still matters
                    self.obstacles.append(obstacle)
        except Unsure as obstacle:
            self.obstacles.append(obstacle)

    def _used(self, use: Use, role: Role, searched: bool) -> None:
        program, node = self.program, use.node
        name, call = method_call(program, node)
        parent = program.parent[node]
        if taker := call_taking(program, node):
            self._given(use, role, taker, searched)
        elif use.inside or not isinstance(parent, ast.Attribute) or not isinstance(parent.ctx, ast.Load):
            raise program.unsure(node, "the model is used in a way that may not suit a Pipeline")
        elif call and name in _FEEDING and (features := argument(call, 0, "X")):
            if name == "fit" and (len(call.args) > 2 or {k.arg for k in call.keywords} - {"X", "y", "groups"}):
                raise program.unsure(call, "fit is given options, which a Pipeline takes under other names")
            self.feeds.append(features)
            if name == "fit":
                self.fits.append(call)
                self._follow(Use(call, sure=use.sure), role, searched)
        elif searched and name == "best_estimator_":
            self._follow(Use(parent, sure=use.sure), role)
        elif searched and name in ("best_params_", "cv_results_"):
            self._rename_results(Use(parent, sure=use.sure), name) if role == "bare" else None
        elif role == "bare" and use.sure and (name in _OF_THE_MODEL or (self.moved and name in _IN_FEATURE_UNITS)):
            self.renames.append(Edit("replace", node, f"{KEPT}[-1]", node))
        elif name not in _THE_SAME and not (role == "piped" and self.moved and name == "named_steps"):
            raise program.unsure(node, f"{name} would not be the same on a Pipeline")

    def _given(self, use: Use, role: Role, call: ast.Call, searched: bool) -> None:
        program = self.program
        function, facts = program.called(call), program.facts(call)
        is_first = use.node is argument(call, 0, "estimator", "value", "obj") and not use.inside
        if is_first and function in CROSS_VALIDATING.split() and (features := argument(call, 1, "X")):
            self.feeds.append(features)
            self.fits.append(call)
        elif is_first and function in ("permutation_importance", "from_estimator") and not self.moved:
            return
        elif is_first and function == "clone":
            self._follow(Use(call, sure=use.sure), role, searched)
        elif is_first and "search" in facts.traits and role != "held":
            if role == "bare":
                self._rename_grid(argument(call, 1, *GRIDS), use)
            self._follow(Use(call, sure=use.sure), role, searched=True)
        elif facts.kind == "wrapper" and not {"search", "frozen"} & {*facts.traits} and not searched:
            if function.startswith(_WEIGHING) or any(text_in(k.value) == "prefit" for k in call.keywords):
                raise program.unsure(call, f"{function} may not take a Pipeline")
            self._follow(Use(call, sure=use.sure), "held")
        elif facts.kind == "pipeline" and not self.moved and not searched:
            self._follow(Use(call, sure=use.sure), "held")
        elif is_first and program.path(call.func) in ("joblib.dump", "pickle.dump"):
            if self.moved:
                raise program.unsure(call, "the model is saved, and whatever loads it expects prepared features")
        else:
            raise program.unsure(call, f"the model goes to {program.text(call.func)}, which may not take a Pipeline")

    def _renamed(self, key: ast.expr, before: str = "") -> Edit:
        written, name = self.program.text(key), text_in(key)
        if name is None or written[1:-1] != name:
            raise self.program.unsure(key, "a parameter's name is computed")
        return Edit("replace", key, f"{written[0]}{before}{self._step}__{name.removeprefix(before)}{written[0]}")

    def _rename_grid(self, grid: ast.expr | None, model: Use) -> None:
        program = self.program
        if grid and (definition := program.definition(grid)):
            if len(uses(program, Use(definition.value))) > 1:
                raise program.unsure(grid, "the grid is used elsewhere too")
            grid = definition.value
        if not model.sure or grid is None:
            raise program.unsure(model.node, "the search may be given other models too")
        for each in grid.elts if isinstance(grid, ast.List | ast.Tuple) else [grid]:
            if isinstance(each, ast.Dict) and None not in each.keys:
                self.renames += [self._renamed(key) for key in each.keys if key]
            elif isinstance(each, ast.Call) and program.called(each, "builtins") == "dict" and not each.args:
                if any(keyword.arg is None for keyword in each.keywords):
                    raise program.unsure(each, "the grid's keys are computed")
                items = ", ".join(f"{self._step}__{k.arg}={program.text(k.value)}" for k in each.keywords)
                self.renames.append(Edit("replace", each, f"dict({items})"))
            else:
                raise program.unsure(each, "the grid's keys are computed")

    def _rename_results(self, start: Use, attribute: str) -> None:
        program = self.program
        if attribute == "cv_results_":  # it goes into frames and plots, which name its columns as text
            texts = {node: text for node in program.nodes if isinstance(node, ast.expr) and (text := text_in(node))}
            searches = sum("search" in program.facts(call).traits for call in program.calls())
            attributes = [node.attr for node in program.nodes if isinstance(node, ast.Attribute)]
            named = [node for node, text in texts.items() if text.startswith("param_")]
            if "params" in texts.values() or (named and searches > 1) or any(a[:6] == "param_" for a in attributes):
                raise program.unsure(start.node, "cv_results_ would have other keys")
            self.renames += [self._renamed(node, "param_") for node in named]
            return
        for use in uses(program, start):
            parent, (name, call) = program.parent[use.node], method_call(program, use.node)
            key = (
                parent.slice if isinstance(parent, ast.Subscript) else call.args[0] if call and name == "get" else None
            )
            if key is None or use.inside or not use.sure:
                raise program.unsure(use.node, "best_params_ would have other keys")
            self.renames.append(self._renamed(key))


def _pipeline_around(program: Program, call: ast.Call) -> tuple[ast.Call | None, list[ast.expr]]:
    """The Pipeline that is written out with this call as its last step, and its steps."""
    parent = program.parent[call]
    if isinstance(parent, ast.Call) and program.path(parent.func).endswith("pipeline.make_pipeline"):
        return (parent, parent.args) if parent.args[-1] is call else (None, [])
    steps = program.parent[parent] if isinstance(parent, ast.Tuple) else None
    pipeline = call_taking(program, steps) if isinstance(steps, ast.List) else None
    if isinstance(steps, ast.List) and pipeline and program.facts(pipeline).kind == "pipeline":
        return (pipeline, steps.elts) if steps.elts[-1] is parent else (None, [])
    return None, []
