"""What a name such as `X_test` settles. It counts only where the rows themselves could not be followed."""

from mercer_checks.checklist import words
from mercer_checks.checklist.static.operations import rows
from mercer_checks.checklist.static.state.contents import leaves
from mercer_checks.checklist.static.state.machine import Machine
from mercer_checks.checklist.static.state.marks import Item, Part, without
from mercer_checks.checklist.static.state.values import Table, Unknown, Value


def named(machine: Machine, name: str, value: Value) -> Value:
    """A value as it is bound to a name."""
    if not machine.in_project or not (part := words.part_named(name)):
        return value
    if isinstance(value, Table):
        if value.form == "rows" and (part == "train" or Part(part) not in value.marks):
            value = rows.dealt(machine, value, part)
        machine.remember("parts", set).add(Part(part))
        value.marks = without(value.marks, Part) | {Part(part)}
    elif isinstance(value, Unknown | list):
        for leaf in leaves(value[:9] if isinstance(value, list) else value):
            if not isinstance(leaf, Unknown) or leaf.options or without(leaf.marks, Item, Part):
                continue
            if not leaf.primary or (isinstance(value, list) and len(value) > rows.MOST_SETTINGS):  # samples, not paths
                leaf.marks |= {Part(part)}
    return value


def collected(machine: Machine, name: str, value: Value) -> Value:
    """A row, or a list of its features, as it is added to the list of this name."""
    if not machine.in_project or not (part := words.part_named(name)):
        return value

    def placed(item: Value) -> Value:
        is_open = isinstance(item, Table) and item.form == "element" and not rows.is_played_out(machine, item)
        return named(machine, name, rows.dealt(machine, item, part).but()) if is_open else item

    return list(map(placed, value)) if type(value) is list else placed(value)
