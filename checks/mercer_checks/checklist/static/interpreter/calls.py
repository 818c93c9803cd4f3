"""The audited code's own functions, classes and objects."""

import ast
import functools
import re
from abc import abstractmethod
from collections.abc import Sequence

from mercer_checks.checklist.events import Gap, Place, Training
from mercer_checks.checklist.sklearn_facts import OTHER_MODELS, UNKNOWN, Facts, facts_of
from mercer_checks.checklist.static.interpreter.expressions import Evaluator
from mercer_checks.checklist.static.libraries import dispatch, interfaces
from mercer_checks.checklist.static.operations import text
from mercer_checks.checklist.static.operations.joining import join
from mercer_checks.checklist.static.state.contents import derived
from mercer_checks.checklist.static.state.machine import Call, Raised
from mercer_checks.checklist.static.state.objects import (
    Class,
    Estimator,
    Function,
    Instance,
    Method,
    Partial,
    Scope,
    Utility,
)
from mercer_checks.checklist.static.state.values import Unknown, Value

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_DEEPEST = 16
_OWN_MODEL = "<model>"  # no attribute can have this name
_REGISTERING = frozenset({"route", "get", "post", "command", "task", "callback"})  # decorators
_MODELLING = {"fit", "fit_transform", "score", "cross_val_score", "cross_validate", "cross_val_predict"}


class Return(Exception):
    def __init__(self, value: Value) -> None:
        self.value = value


def models_something(node: ast.AST) -> bool:
    return any(getattr(part, "attr", getattr(part, "id", "")) in _MODELLING for part in ast.walk(node))


def _calls(pattern: str, body: list[ast.stmt]) -> bool:
    called = (part.func for statement in body for part in ast.walk(statement) if isinstance(part, ast.Call))
    return any(re.match(pattern, getattr(each, "attr", getattr(each, "id", ""))) for each in called)


@functools.lru_cache(maxsize=256)
def retraining(node: ast.Try | ast.TryStar) -> list[ast.stmt] | None:
    """The handler that trains a model when no saved one is found. That is what any later run loads."""
    afresh = next((handler.body for handler in node.handlers if _calls("fit|train", handler.body)), None)
    return afresh if afresh and _calls("load", node.body) and not _calls("fit|train", node.body) else None


def recovers(handler: ast.ExceptHandler) -> bool:
    """Whether a handler does more than report the error."""
    ends = isinstance(handler.body[-1], ast.Raise)
    return not ends and any(isinstance(part, ast.Assign | ast.Continue | ast.Pass) for part in handler.body)


class Caller(Evaluator):
    def __init__(self) -> None:
        super().__init__()
        self.stack: list[tuple[Function, Value]] = []  # each running function, with its first argument
        self.returned: list[Value] = []  # by branches that may or may not have been taken
        self.uncalled: dict[ast.AST, Function] = {}
        self.registered: list[Function] = []  # with a web framework or a command line

    @abstractmethod
    def run(self, body: Sequence[ast.stmt]) -> None: ...

    def function(self, node: _Definition) -> Function:
        arguments = node.args
        positional = [*arguments.posonlyargs, *arguments.args]
        pairs = [
            *zip(reversed(positional), reversed(arguments.defaults), strict=False),
            *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
        ]
        defaults = {argument.arg: self.evaluate(default) for argument, default in pairs if default}
        # A decorator is taken to leave what the function does to data alone, as timers and caches do.
        decorators = [part for each in getattr(node, "decorator_list", ()) for part in ast.walk(each)]
        names = frozenset(getattr(part, "attr", getattr(part, "id", "")) for part in decorators)
        function = Function(node, self.scope, self.cell, self.file, defaults, names)
        if names & _REGISTERING and self.scope is self.scope.module:
            self.registered.append(function)
        if self.scope is self.globals and not isinstance(node, ast.Lambda):
            self.uncalled[node] = function
        return function

    def decorated(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, defined: Value) -> Value:
        """The project's own decorators may enter a definition in a registry, and Click's give it defaults."""
        for decorator in node.decorator_list:
            called = decorator.func if isinstance(decorator, ast.Call) else decorator
            is_own = isinstance(self.evaluate(called), Function | Partial)
            if isinstance(decorator, ast.Call) and ast.unparse(called) == "click.option":
                flags, options = self.arguments(decorator)
                name, value = interfaces.argument(Call(self, self.place, "option", flags, options))
                defined.defaults[name] = value
            elif is_own and isinstance(function := self.evaluate(decorator), Function | Partial):
                self.call(function, [defined])
        return defined

    def define_class(self, node: ast.ClassDef) -> Class:
        bases = [self.evaluate(base) for base in node.bases]
        outer, self.scope = self.scope, Scope(parent=self.scope)
        try:
            self.run(node.body)
            names = self.scope.names
        finally:
            self.scope = outer
        fields = [name for base in bases if isinstance(base, Class) for name in base.fields]
        fields += [s.target.id for s in node.body if isinstance(s, ast.AnnAssign) and isinstance(s.target, ast.Name)]
        cls = Class(node.name, bases, names, fields[:100])
        for member in names.values():
            if isinstance(member, Function) and member.scope.names is names:
                member.owner, member.scope = cls, outer
        return cls

    def note_uncalled(self) -> None:
        for node, function in self.uncalled.items():
            if isinstance(node, ast.FunctionDef) and not node.name.startswith("test_") and models_something(node):
                self.place = Place(function.cell, node.lineno)
                self.gap(f"{node.name} is never called, so it is not judged.", hides=False)

    def attribute(self, owner: Value, name: str) -> Value:
        if isinstance(owner, Utility) and owner.kind == "super":
            function, instance = owner.params["of"]
            member = function.owner.lookup(name, skip_own=True) if function.owner else None
            return self._bound(member, instance) if member else Method(instance, name)
        if isinstance(owner, Instance):
            if name in owner.names:
                return owner.names[name]
            if name in ("__class__", "__dict__"):
                return owner.cls if name == "__class__" else owner.names
            member = owner.cls.lookup(name)
            if member is None and (forward := owner.cls.lookup("__getattr__")):
                return self.call(forward, [owner, name])
            return Method(owner, name) if member is None else self._bound(member, owner)
        if isinstance(owner, Class):
            member = owner.name if name == "__name__" else owner.lookup(name)
            is_bound = isinstance(member, Function) and "classmethod" in member.decorators
            return Partial(member, (owner,)) if is_bound else Unknown() if member is None else member
        if isinstance(owner, Function) and name == "__name__":
            return getattr(owner.node, "name", "<lambda>")
        return dispatch.attribute(self, owner, name)

    def _bound(self, member: Value, instance: Value) -> Value:
        if not isinstance(member, Function) or "staticmethod" in member.decorators:
            return member
        if member.decorators & {"property", "cached_property"}:
            return self.call(member, [instance])
        by_class = "classmethod" in member.decorators and isinstance(instance, Instance)
        return Partial(member, (instance.cls if by_class else instance,))

    def call(self, function: Value, args: Sequence[Value], kwargs: dict[str, Value] | None = None) -> Value:
        self.spend(2)
        kwargs = kwargs or {}
        place = self.place
        try:
            if isinstance(function, Function):
                is_method = function.owner and args and isinstance(args[0], Instance)
                return (self._enter_method if is_method else self._enter)(function, args, kwargs)
            if isinstance(function, Partial):
                return self.call(function.function, [*function.args, *args], function.kwargs | kwargs)
            if isinstance(function, Class):
                return self._instantiate(function, args, kwargs)
            if isinstance(function, Instance) and (method := function.cls.lookup("__call__")):
                return self.call(method, [function, *args], kwargs)
            if options := [each for each in getattr(function, "options", ()) if isinstance(each, Function | Partial)]:
                return join([self.call(each, args, kwargs) for each in options])
            if callable(function):  # a stand-in that another one gave, as `itemgetter` does
                return function(Call(self, place, "", args, kwargs))
            if isinstance(function, Unknown) and function.path == "builtins.super" and self.stack:
                return Utility("super", "super", {"of": self.stack[-1]})
            return dispatch.call(self, function, args, kwargs)
        finally:
            self.place = place

    def _instantiate(self, cls: Class, args: Sequence[Value], kwargs: dict[str, Value]) -> Value:
        for base in cls.bases:
            kind = facts_of(base.path).kind if isinstance(base, Unknown) else "unknown"
            if kind == "svm" and not cls.lookup("__init__"):
                return self.call(base, args, kwargs)
            if kind != "unknown":  # a library's estimator with changes that cannot be weighed
                stays = kind in ("scaler", "learner") or base.path.partition(".")[0] in OTHER_MODELS
                return Estimator(cls.name, Facts(kind if stays else "unknown"), {})
        if self.remember(("from scratch", cls), lambda: _is_from_scratch(cls)):
            return _opaque_model(cls, kwargs)
        instance = Instance(cls)
        if initialiser := cls.lookup("__init__"):
            self.call(initialiser, [instance, *args], kwargs)
            return instance
        instance.names.update(zip(cls.fields, args, strict=False), **kwargs)
        for name, value in instance.names.items():
            text.name(self, name, value)
        if finisher := cls.lookup("__post_init__"):
            self.call(finisher, [instance])
        return instance

    def _enter_method(self, function: Function, args: Sequence[Value], kwargs: dict[str, Value]) -> Value:
        """An object that might have trained a library's model, and did not, is a model from scratch after all."""
        instance, name, known = args[0], getattr(function.node, "name", ""), len(self.events)
        if name == "predict" and _OWN_MODEL in instance.names and len(args) > 1:
            return self.call(self.attribute(instance.names[_OWN_MODEL], name), args[1:2])
        place, result = self.place, self._enter(function, args, kwargs)
        is_fit = name == "fit" and len(args) > 2 and instance.cls.lookup("predict")
        if is_fit and not any(isinstance(event, Training | Gap) for event in self.events[known:]):
            self.place, model = place, _opaque_model(instance.cls, {})
            self.store(instance.names, _OWN_MODEL, self.call(self.attribute(model, name), args[1:3]))
        return result

    def _enter(self, function: Function, args: Sequence[Value], kwargs: dict[str, Value]) -> Value:
        node = function.node
        self.uncalled.pop(node, None)
        if len(self.stack) >= _DEEPEST or sum(running.node is node for running, _ in self.stack) > 3:
            if self.remember(("modelling", node), lambda: models_something(node)):
                self.gap("The recursion here is too deep to follow.")
            return dispatch.lost(args, kwargs)
        kept = self.scope, self.cell, self.file, self.returned, self.yielded, self.conditions
        self.scope = Scope(_bind(function, args, kwargs), function.scope)
        for name, value in self.scope.names.items():
            text.name(self, name, value)
        self.cell, self.file, self.returned, self.yielded = function.cell, function.file, [], []
        self.stack.append((function, args[0] if args else None))
        try:
            if isinstance(node, ast.Lambda):
                return self.evaluate(node.body)
            try:
                self.run(node.body)
            except Return as signal:
                self.returned.append(signal.value)
            except Raised:
                if not self.returned:  # otherwise an earlier branch is the way that the code takes
                    raise
            return self.yielded or join(self.returned)
        finally:
            self.stack.pop()
            self.scope, self.cell, self.file, self.returned, self.yielded, self.conditions = kept


def _opaque_model(cls: Class, params: dict[str, Value]) -> Estimator:
    is_linear = re.search("Linear|Logistic", cls.name)
    return Estimator(cls.name, Facts("linear" if is_linear else "predictor", facts_of(cls.name).traits), dict(params))


def _is_from_scratch(cls: Class) -> bool:
    """Whether a class is a model that does its own arithmetic. Only the rows that it is given matter then."""
    fit, predict = cls.lookup("fit") or cls.lookup("train"), cls.lookup("predict")
    if not (isinstance(fit, Function) and isinstance(predict, Function) and len(fit.node.args.args) > 2):
        return False
    owners = dict.fromkeys(
        [cls, fit.owner or cls, predict.owner or cls, *(b for b in cls.bases if isinstance(b, Class))]
    )
    methods = [member.node for owner in owners for member in owner.names.values() if isinstance(member, Function)]
    calls = [part for method in methods for part in ast.walk(method) if isinstance(part, ast.Call)]
    helpers = [fit.scope.module.names.get(getattr(call.func, "id", "")) for call in calls]
    bodies = [*methods, *(helper.node for helper in helpers if isinstance(helper, Function))]
    return not any(map(models_something, bodies))


def _bind(function: Function, args: Sequence[Value], kwargs: dict[str, Value]) -> dict[str, Value]:
    arguments = function.node.args
    positional = [argument.arg for argument in (*arguments.posonlyargs, *arguments.args)]
    names = dict(zip(positional, args, strict=False))
    rest = dict(kwargs)
    for name in (*positional[len(args) :], *(argument.arg for argument in arguments.kwonlyargs)):
        if name in rest:
            names[name] = rest.pop(name)
        elif name in function.defaults and UNKNOWN not in kwargs:
            names[name] = function.defaults[name]
        else:
            names[name] = derived(kwargs.get(UNKNOWN))
    if arguments.vararg:
        names[arguments.vararg.arg] = tuple(args[len(positional) :])
    if arguments.kwarg:
        names[arguments.kwarg.arg] = rest
    return names
