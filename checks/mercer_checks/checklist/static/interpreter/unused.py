"""What a file leaves for others to use: functions that it never calls, and test rows that it never scores."""

import ast
from collections.abc import Callable

from mercer_checks.checklist.events import Gap, Place, Predict, Reserved, Score, Split, Training
from mercer_checks.checklist.sklearn_facts import PREDICTORS
from mercer_checks.checklist.static.interpreter.calls import Caller, models_something
from mercer_checks.checklist.static.interpreter.imports import Surroundings
from mercer_checks.checklist.static.state.machine import Call, Machine
from mercer_checks.checklist.static.state.objects import Class, Function, Partial
from mercer_checks.checklist.static.state.values import Unknown, Value


def judge_definitions(machine: Caller, project: Surroundings, run: Callable[[Function, Value], None]) -> None:
    """A file that only defines its study, and that nothing imports, is judged as it would be used."""
    if any(isinstance(event, Training | Predict | Score) for event in machine.events):
        return
    defined = {name: _functions(value) for name, value in machine.globals.names.items() if name}
    nodes = [function.node for functions in defined.values() for function in functions]
    if not any(map(models_something, nodes)) or project.is_imported():
        return
    used = {getattr(part, "attr", getattr(part, "id", "")) for node in nodes for part in ast.walk(node)}
    for name in ["main"] if defined.get("main") else [name for name in defined if name not in used]:
        value, uncalled = machine.globals.names[name], dict(machine.uncalled)
        with machine.probing() as events:
            if isinstance(value, Class):
                _use_class(value, [each for each in defined[name] if _is_entry(each, used)], run)
            elif defined[name] and not name.startswith("test_"):
                run(value, Partial(value, (), _arguments(value)))
        if any(isinstance(event, Training) and event.model.has(*PREDICTORS) for event in events):
            place = Place(defined[name][0].cell, defined[name][0].node.lineno)
            note = Gap(place, f"Nothing uses {name}, so it is judged with each argument as data of its own.", False)
            machine.events += [note, *events]
        else:
            machine.uncalled = uncalled


def _functions(value: Value) -> list[Function]:
    members = value.names.values() if isinstance(value, Class) else [value]
    return [each for each in members if isinstance(each, Function) and not each.file]


def _is_entry(method: Function, used: set[str]) -> bool:
    name = getattr(method.node, "name", "_")
    return not name.startswith(("_", "load")) and (name not in used or name in ("fit", "train"))


def _arguments(function: Value) -> dict[str, Value]:
    names = [each.arg for each in function.node.args.args] if isinstance(function, Function) else []
    return {name: Unknown(primary=True) for name in names if name not in (*function.defaults, "self", "cls")}


def _use_class(cls: Class, methods: list[Function], run: Callable[[Function, Value], None]) -> None:
    """Make one object, and call its methods in the order in which they are written."""

    def use(call: Call) -> None:
        instance = call.machine.call(cls, [], _arguments(cls.lookup("__init__")))
        for method in methods:
            call.machine.call(
                call.machine.attribute(instance, getattr(method.node, "name", "")), [], _arguments(method)
            )

    if methods:
        run(methods[0], use)


def reserve_test_rows(machine: Machine) -> None:
    """If no model is ever tested, the side of a split that training leaves out is kept for a later test."""
    splits = [event for event in machine.events if isinstance(event, Split)]
    splits = [split for split in splits[-9:] if split not in machine.remember("samples drawn", set)]
    for training in [event for event in machine.events if isinstance(event, Training) and event.data.rows][-9:]:
        for split in splits:
            if split.train and split.test and split.train >= (training.data.rows or split.test):
                machine.events.append(Reserved(split.place, training.id, split.test))
