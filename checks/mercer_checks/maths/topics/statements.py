"""Answers that are not formulas: equations, inequalities, sets, and lists of them."""

import re
from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np
import sympy as sp
from sympy.logic.boolalg import Boolean, BooleanAtom

from mercer_checks.answers import refuse_blank
from mercer_checks.checking import CannotTell, Unreadable, Wrong, from_the_test
from mercer_checks.maths.algebra import reading, showing, texts
from mercer_checks.maths.algebra.comparing import mismatch, values_of, weigh_rounding, without_noise
from mercer_checks.maths.algebra.conditions import parting
from mercer_checks.maths.algebra.constants import are_one_family
from mercer_checks.maths.algebra.domains import Domain
from mercer_checks.maths.parsing import labels, values
from mercer_checks.maths.parsing.arbitrary import Applied
from mercer_checks.maths.parsing.spelling import spelled
from mercer_checks.maths.parsing.trees import Names, Proposition, membership, rebuild
from mercer_checks.maths.parsing.values import Group, Region
from mercer_checks.readings import guess, overlook
from mercer_checks.verdict import Verdict, failed, passed


def verdict_on(answer: object, target: object, domain: Domain, name: str, claim: str) -> Verdict | None:
    """Whether the answer says what the target does. None if both come down to formulas, or to arrays of them."""
    with from_the_test("target"):
        wanted = _meaning(target, domain.names)
    if _is_array(wanted):
        if not (isinstance(target, str) and isinstance(answer, str | Boolean)):
            return None
        label = texts.label_of(target, domain.names)
        said = spelled(answer, domain.names) if isinstance(answer, str) else str(answer)
        jumps = isinstance(wanted, sp.Expr) and wanted.has(sp.Piecewise, sp.sign) and re.search("[<>]", said)
        if jumps and values.is_condition(_meaning(answer, domain.names)):
            guess("The condition was not read as 1 where it holds and 0 elsewhere.")
        _weigh_labels(answer, label, domain.names)
        if label.isalnum() and label in said and isinstance(wanted, sp.Expr):
            # "y = 2x" is an equation too, though y is not declared.
            domain = domain.adding([named := sp.Symbol(label, real=True)])
            wanted = values.relate(named, "=", wanted)
        elif not (isinstance(wanted, Group) and len(wanted.items) == 2 and re.search("[<>∈∪∖±]|^R(eals)?$", said)):
            return None  # or else the pair is an interval
    yours = _meaning(_as_stated(answer), domain.names)
    if _is_array(wanted) and getattr(yours, "brackets", "") == "or" and not _has_points(yours):
        raise CannotTell("The check cannot tell whether the two values are meant as a pair or as an interval.")
    if isinstance(wanted, sp.Or) and isinstance(target, str) and isinstance(yours, Group) and _has_points(yours):
        with from_the_test("target"):  # "(1, 2), (2, 1)" for "x = 1, y = 2 or x = 2, y = 1"
            wanted = texts.result(target, domain.names) if texts.labels_of(target, domain.names) else wanted
    lists_values = isinstance(wanted, Group) and wanted.is_set and _is_array(Group(wanted.items))
    if lists_values and isinstance(answer, str) and texts.label_of(answer, domain.names):
        yours = texts.result(answer, domain.names)
    # In "(y) = 2x" and "2y/2 = 2x" the left side comes to a symbol, but is no label to drop.
    is_unlabelled = isinstance(answer, str) and _subject(yours) is not None and not texts.label_of(answer, domain.names)
    if _are_formulas(yours, wanted) and not (is_unlabelled and values.is_condition(wanted)):
        if isinstance(subject := _subject(wanted), sp.Symbol) and not values.is_condition(yours):
            _weigh_labels(answer, subject.name, domain.names)
        return None
    with from_the_test("target"):
        reading.refuse_strays(_trees(wanted), domain.names)
    try:
        _compare(yours, wanted, domain, name)
    except Unreadable:
        raise
    except Wrong as error:
        return failed(claim, showing.paragraphs(str(error), showing.as_read(answer, _shown(yours))))
    return passed(claim, "tested", "No value tells the two apart.")


def _as_stated(answer: object) -> object:
    """A truth, or a set that sympy gives as an empty list, or with multiplicities as `roots` and `eigenvals` do."""
    if isinstance(answer, bool | np.bool_):
        return sp.true if answer else sp.false
    if isinstance(answer, Mapping) and all(isinstance(count, int | sp.Integer) for count in answer.values()):
        if all(isinstance(root, sp.Expr) and not root.is_Symbol for root in answer):
            return set(answer)
        if all(isinstance(key, int) for key in answer):
            guess("The dict was read as its values, and not its keys.")
    return set() if isinstance(answer, list) and not answer else answer


def _weigh_labels(answer: object, label: str, names: Names) -> None:
    """For an answer whose own label is dropped."""
    if isinstance(answer, str) and label:
        own = texts.label_of(answer, names) or "".join(re.findall(r"=\s*([A-Za-z])$", spelled(answer, names)))  # 3 = x
        if own and labels.name_different_things(own, label, names):
            overlook(f"{own} =")


def _meaning(value: object, names: Names) -> Any:
    """A formula, a condition, a Region, or a Group of any of these."""
    refuse_blank(value)
    if isinstance(value, str):
        return texts.statement(value, names)
    if isinstance(value, Set) and not value:
        return values.CONSTANTS["emptyset"]
    if isinstance(value, Set | sp.FiniteSet) and len(value) <= reading.MAX_ENTRIES:
        return Group(tuple(_meaning(item, names) for item in sorted(value, key=str)), "{}")
    if isinstance(value, sp.Set):
        return Region(lambda member: membership(member, value, names))
    if isinstance(value, Boolean) and not isinstance(value, sp.Expr) and not reading.is_labelled(value, names):
        return rebuild(value, names) if not value.has(sp.MatrixBase) else _grouped(reading.entries(value, names))
    if isinstance(value, list | tuple) and any(map(_is_clause, value)):
        return Group(tuple(_meaning(item, names) for item in value), "[]")
    return _grouped(reading.entries(value, names))


def _is_clause(value: object) -> bool:
    return isinstance(value, Boolean | Set | sp.Set) and not isinstance(value, sp.Expr)


def _grouped(table: Any) -> Any:
    if not isinstance(table, np.ndarray):
        return table
    return Group(tuple(map(_grouped, table)), "⟨⟩") if table.ndim else table.item()


def _is_array(value: Any) -> bool:
    if isinstance(value, Group):
        is_set = value.is_set and len(value.items) > 1
        return not is_set and not values.is_region(value) and all(map(_is_array, value.items))
    return isinstance(value, sp.Expr) and not isinstance(value, Proposition)


def _has_points(value: Group) -> bool:
    return all(isinstance(item, Group) and _is_array(item) for item in value.items)


def _subject(value: Any) -> sp.Symbol | None:
    """The y of "y = 2x"."""
    solved = isinstance(value, sp.Eq) and isinstance(value.lhs, sp.Symbol | Applied) and not value.rhs.has(value.lhs)
    return value.lhs if solved and not isinstance(value.lhs, Proposition) else None


def _are_formulas(yours: Any, wanted: Any) -> bool:
    if _is_array(wanted):
        is_range = values.is_condition(yours) and not any(tree.has(sp.Eq) for tree in _trees(yours))
        return not (is_range or values.is_region(yours))
    parts = (
        wanted.items
        if isinstance(wanted, Group) and not wanted.is_set
        else wanted.args
        if isinstance(wanted, sp.And)
        else ()
    )
    if all(map(_subject, parts)) and len(set(map(_subject, parts))) > 1:
        return _is_array(yours)  # "x = 1, y = 2" answered by (1, 2)
    return _subject(wanted) is not None and (_is_array(yours) or _subject(yours) == _subject(wanted))


def _trees(value: Any) -> list[sp.Basic]:
    if isinstance(value, Group):
        return [tree for item in value.items for tree in _trees(item)]
    return [value.holds(sp.S.Zero)] if isinstance(value, Region) else [value]


def _shown(value: Any) -> Any:
    if isinstance(value, Group):
        brackets = "{}" if value.is_set else "()" if value.brackets == "⟨⟩" else value.brackets
        return brackets[0] + ", ".join(showing.formula(_shown(item)) for item in value.items) + brackets[1]
    value = value.holds(sp.Symbol("x")) if isinstance(value, Region) else value
    if isinstance(value, sp.And | sp.Or):
        parts = (f"({_shown(part)})" if isinstance(part, sp.And | sp.Or) else str(_shown(part)) for part in value.args)
        return f" {type(value).__name__.lower()} ".join(parts)
    if isinstance(value, sp.Eq | sp.Ne):
        return f"{showing.formula(value.lhs)} {'=' if isinstance(value, sp.Eq) else '≠'} {showing.formula(value.rhs)}"
    return value


def _compare(yours: Any, wanted: Any, domain: Domain, name: str) -> None:
    """Raises Wrong, with the evidence, unless the two are the same."""
    yours, wanted = values.unwrap(yours), values.unwrap(wanted)
    listed = isinstance(wanted, Group) and wanted.is_set
    if values.is_condition(wanted) and not (listed and isinstance(yours, Group) and yours.is_set):
        condition = values.condition(wanted)
        _compare_conditions(_as_condition(yours, condition), condition, domain, name)
    elif listed and isinstance(yours, Group) and yours.is_set:
        _compare_sets(yours.items, wanted.items, domain, name)
    elif values.is_region(wanted) or values.is_region(yours) or (values.is_condition(yours) and not _solutions(yours)):
        _compare_regions(yours, wanted, domain, name)
    elif listed:
        _compare_sets(_elements(yours, wanted), wanted.items, domain, name)
    elif isinstance(wanted, Group):
        if not isinstance(yours, Group) or len(yours.items) != len(wanted.items) or yours.is_set:
            raise Wrong(f"{name} must be a list of {len(wanted.items)} entries.")
        for index, (mine, theirs) in enumerate(zip(yours.items, wanted.items, strict=True)):
            _compare(mine, theirs, domain, f"entry [{index}] of {name}")
    elif not isinstance(yours := values.bare(yours), sp.Expr):
        raise Wrong(f"{name} must be one formula.")
    else:
        reading.refuse_strays([yours], domain.names)
        used = domain.only(yours.free_symbols | wanted.free_symbols)
        if found := mismatch([yours], values_of([wanted]), used, holes=True)[0]:
            weigh_rounding(yours, found)
            mine, theirs = showing.apart(found.yours, found.wanted)
            raise Wrong(f"{_at(found.point)}{name} is {mine}, and should be {theirs}.")


def _at(point: Any) -> str:
    return f"At {showing.assignments(point, sorted(point, key=str))}, " if point else ""


def _solutions(value: Any) -> list[sp.Expr]:
    """The 1 and 2 of "x = 1 or x = 2"."""
    cases = sp.Or.make_args(values.condition(value)) if values.is_condition(value) else ()
    subjects = set(map(_subject, cases))
    return [case.rhs for case in cases] if len(subjects) == 1 and None not in subjects else []


def _elements(yours: Any, wanted: Group) -> Sequence[Any]:
    if not any(map(values.is_condition, wanted.items)) and (solutions := _solutions(yours)):
        return solutions
    one_point = all(isinstance(item, Group) for item in wanted.items)
    if not isinstance(yours, Group) or (one_point and not any(isinstance(item, Group) for item in yours.items)):
        return [yours]
    return yours.items


def _compare_sets(yours: Sequence[Any], wanted: Sequence[Any], domain: Domain, name: str) -> None:
    def same(mine: Any, theirs: Any) -> bool:
        try:
            _compare(without_noise(mine, theirs, wanted) if isinstance(mine, sp.Expr) else mine, theirs, domain, name)
        except Wrong:
            return False
        return True

    reading.refuse_strays([tree for item in yours for tree in _trees(item)], domain.names)
    matches = [[same(mine, theirs) for theirs in wanted] for mine in yours]
    if surplus := [mine for mine, row in zip(yours, matches, strict=True) if not any(row)]:
        raise Wrong(f"{showing.formula(_shown(surplus[0]))} does not belong in {name}.")
    if missing := sum(not any(row[column] for row in matches) for column in range(len(wanted))):
        raise Wrong(f"All that {name} holds is right, but it lacks {showing.count(missing, 'element')}.")


def _compare_regions(yours: Any, wanted: Any, domain: Domain, name: str) -> None:
    own = set() if not values.is_condition(yours) else values.condition(yours).free_symbols
    own -= {symbol for tree in _trees(wanted) for symbol in tree.free_symbols}
    if values.is_condition(yours) and not values.is_region(wanted) and values.condition(yours).has(sp.Eq):
        raise Wrong(f"{name} is an equation. Give its solutions.")
    spare = next(letter for letter in ("x", "t", "u", "value") if letter not in domain.names)
    member = own.pop() if len(own) == 1 else sp.Symbol(spare, real=True)
    conditions = (values.as_condition(side, member) for side in (yours, wanted))
    _compare_conditions(next(conditions), next(conditions), domain.adding([member]), name)


def _as_condition(yours: Any, wanted: Boolean) -> Boolean:
    """A set or a list of values answers a condition on one symbol."""
    if values.is_condition(yours):
        return values.condition(yours)
    solved = bool(_solutions(wanted))
    symbols = set(map(_subject, sp.Or.make_args(wanted))) if solved else wanted.free_symbols
    if solved and not values.is_region(yours):
        yours = Group(yours.items if isinstance(yours, Group) else (yours,), "{}")
    elif isinstance(wanted, sp.Eq) and len(symbols) == 1 and not wanted.atoms(Proposition):
        yours = values.solution_set(yours)
    if isinstance(yours, sp.Expr):
        if yours.atoms(Proposition):
            guess("Its signs were read as those of arithmetic.")
        if isinstance(wanted, BooleanAtom) and yours == int(bool(wanted)):
            guess(f"{yours} was read as a number, and not as true or false.")
        raise Unreadable("must be an equation or an inequality, but it is a formula.")
    if len(applied := wanted.atoms(Applied)) == 1 and symbols <= next(iter(applied)).free_symbols:
        symbols = applied  # 0 < f(x) < 1 is about the value of f
    if not symbols and isinstance(anywhere := values.region(yours).holds(sp.Dummy(real=True)), BooleanAtom):
        return anywhere  # 1 = 2 has no solutions, whatever the symbol
    if len(symbols) != 1:
        raise CannotTell("It gives values without saying which symbols take them.")
    return values.region(yours).holds(symbols.pop())


def _compare_conditions(yours: Boolean, wanted: Boolean, domain: Domain, name: str) -> None:
    reading.refuse_strays([yours], domain.names)
    if found := parting(yours, wanted, domain):
        if are_one_family(yours, wanted, domain):
            raise CannotTell("It gives the target's curves for other values of C. It is right if C is any constant.")
        holds = "holds, and should not" if found.yours_holds else "does not hold, and should"
        raise Wrong(f"{_at(found.point)}{name} {holds}.")
