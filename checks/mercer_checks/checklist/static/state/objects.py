"""Values that can be called or have methods: estimators, the code's own functions and classes, and the like."""

import ast
from dataclasses import dataclass, field

from mercer_checks.checklist.sklearn_facts import Facts, Kind, Trait
from mercer_checks.checklist.static.state.marks import Lesson
from mercer_checks.checklist.static.state.values import Table, Value


@dataclass(frozen=True)
class Fitted:
    id: int | None  # the Fit or Search
    table: Table
    lesson: Lesson
    relearns: Lesson | None = None  # a step of it learns anew from whatever rows it is given


@dataclass(eq=False)
class Estimator:
    name: str
    facts: Facts
    params: dict[str, Value]
    fitted: Fitted | None = None

    @property
    def kind(self) -> Kind:
        return self.facts.kind


def has_trait(value: Value, trait: Trait) -> bool:
    return isinstance(value, Estimator) and trait in value.facts.traits


def alternatives(value: Value) -> list[Value]:
    """The estimators that a value may be."""
    return [each for _, each in value.params["estimators"]] if has_trait(value, "either") else [value]


@dataclass(eq=False)
class Scope:
    names: dict[str, Value] = field(default_factory=dict)
    parent: "Scope | None" = None
    outer: dict[str, "Scope"] = field(default_factory=dict)  # names declared global or nonlocal

    def holding(self, name: str) -> "Scope | None":
        """The nearest scope that binds a name."""
        return self if name in self.names else self.parent and self.parent.holding(name)

    @property
    def module(self) -> "Scope":
        return self.parent.module if self.parent else self


@dataclass(frozen=True, eq=False)
class Module:
    """A module of the audited project."""

    file: str
    scope: Scope


@dataclass(eq=False)
class Function:
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: Scope
    cell: int
    file: str
    defaults: dict[str, Value]
    decorators: frozenset[str] = frozenset()
    owner: "Class | None" = None


@dataclass(eq=False)
class Class:
    name: str
    bases: list[Value]
    names: dict[str, Value]
    fields: list[str]  # annotated names, which a dataclass or a NamedTuple takes as arguments

    def lookup(self, name: str, *, skip_own: bool = False) -> Value:
        pending, seen = [self], 0
        while pending and seen < 50:
            cls, seen = pending.pop(0), seen + 1
            if name in cls.names and not (skip_own and cls is self):
                return cls.names[name]
            pending += [base for base in cls.bases if isinstance(base, Class)]
        return None


@dataclass(eq=False)
class Instance:
    cls: Class
    names: dict[str, Value] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Partial:
    """A function with some arguments given; also a method of one of the audited code's own objects."""

    function: Value
    args: tuple[Value, ...]
    kwargs: dict[str, Value] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Method:
    """An attribute of a library's value, or an indexer such as `iloc`."""

    owner: Value
    name: str


@dataclass(eq=False)
class Utility:
    """A library's object that is neither data nor a model: a splitter, a random generator, a study."""

    kind: str
    name: str
    params: dict[Value, Value] = field(default_factory=dict)
