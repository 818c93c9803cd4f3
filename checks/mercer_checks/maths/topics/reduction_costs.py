"""How many binary models a reduction trains, and at what cost. The targets are counted, by listing the problems."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from mercer_checks.checking import Mistake, check, verdict_of
from mercer_checks.maths.topics.identities import check_identity
from mercer_checks.verdict import Misconception, Verdict

Scheme = Literal["one-vs-rest", "one-vs-one"]
Count = Callable[[int, int], int]

_M = Misconception
PAIRS_TWICE = _M("pairs-twice", "Counted each pair twice", "Is b against a a new model?")
SELF_PAIRS = _M("pairs-with-itself", "Paired a class with itself", "No model trains a class against itself.")
ONE_SHORT = _M("class-without-model", "Left one class without a model", "The last class needs a score too.")
OTHER_SCHEME = _M("schemes-swapped", "Gave the formula of the other scheme", "Which one trains on pairs of classes?")
ONE_MODEL = _M("one-model", "Gave the cost of one model", "The total adds up the costs of all the models.")
NOT_SQUARED = _M("rows-not-squared", "Counted rows, not steps", "A model on N rows costs N² steps.")
SUM_SQUARED = _M("sum-squared", "Squared the rows of all the models together", "Square each model's rows, then add.")
WRONG_ROWS = _M("rows-per-model", "Gave each model the wrong rows", "How many classes does one model see?")
EXTRA_LEFT_OUT = _M("classes-miscounted", "Took the number of classes to be k", "How many classes has your problem?")
TRIED_ONCE = _M("solved-once", "Solved each binary problem once", "How often is each solved in your problem?")

_CLASSES, _ROWS = (3, 4, 5, 6, 7, 8, 12, 25, 101), (1, 2, 3, 100)


@dataclass(frozen=True)
class _Reduction:
    scheme: Scheme
    extra: int
    times: int

    def problems(self, k: int) -> list[tuple[int, ...]]:
        return _problems(self.scheme, k + self.extra)

    def models(self, k: int, m: int) -> int:
        return self.times * len(self.problems(k))

    def rows(self, k: int, m: int) -> int:
        return m * len(self.problems(k)[0])

    def cost(self, k: int, m: int) -> int:
        return self.models(k, m) * self.rows(k, m) ** 2


@functools.cache
def _problems(scheme: Scheme, count: int) -> list[tuple[int, ...]]:
    """The classes that each binary problem sees, the positive one first."""
    classes = range(1, count + 1)
    if scheme == "one-vs-one":
        return list(itertools.combinations(classes, 2))
    return [(own, *(other for other in classes if other != own)) for own in classes]


@check()
def check_reduction_size(
    formula: object,
    scheme: Scheme,
    what: Literal["models", "cost"],
    *,
    extra: int = 0,
    times: int = 1,
    name: str = "the formula",
) -> Verdict:
    """The formula, in k and m, is the number of the scheme's models, or their total cost at N² for one on N rows.

    There are k + `extra` classes of m rows each, and each binary problem is solved `times` times.
    """
    ours = _Reduction(scheme, extra, times)
    claim = f"{name} {'counts the models' if what == 'models' else 'is the total cost'} of {scheme}"
    target = getattr(ours, what)
    cases, mistakes = {"k": _CLASSES, "m": _ROWS}, _mistakes(ours, what)
    verdict = verdict_of(check_identity, formula, target, cases, name=name, claim=claim, mistakes=mistakes)
    if verdict.status != "failed" or verdict.claim != claim:
        return verdict
    for k, m in itertools.product(_CLASSES, _ROWS):
        here = verdict_of(check_identity, formula, target, {"k": [k], "m": [m]}, name=name)
        if here.status == "failed":
            return replace(verdict, detail=f"{here.detail}\n{_account(ours, what, k, m)}", latex=here.latex)
    return verdict


def _mistakes(ours: _Reduction, what: str) -> list[Mistake]:
    in_pairs = ours.scheme == "one-vs-one"
    other = replace(ours, scheme="one-vs-rest" if in_pairs else "one-vs-one")

    def with_models(count: Count) -> Count:
        return count if what == "models" else lambda k, m: count(k, m) * ours.rows(k, m) ** 2

    rivals = (EXTRA_LEFT_OUT, replace(ours, extra=0)), (TRIED_ONCE, replace(ours, times=1)), (OTHER_SCHEME, other)
    wrong: list[tuple[Misconception, Count]] = [(cause, getattr(rival, what)) for cause, rival in rivals]
    if in_pairs:
        wrong += [
            (PAIRS_TWICE, with_models(lambda k, m: 2 * ours.models(k, m))),
            (SELF_PAIRS, with_models(lambda k, m: ours.models(k, m) + other.models(k, m))),
            (SELF_PAIRS, with_models(lambda k, m: 2 * ours.models(k, m) + other.models(k, m))),
        ]
    else:
        wrong.append((ONE_SHORT, with_models(lambda k, m: ours.models(k, m) - ours.times)))
    if what == "cost":
        wrong += [
            (ONE_MODEL, lambda k, m: ours.rows(k, m) ** 2),
            (NOT_SQUARED, lambda k, m: ours.models(k, m) * ours.rows(k, m)),
            (SUM_SQUARED, lambda k, m: (ours.models(k, m) * ours.rows(k, m)) ** 2),
            (WRONG_ROWS, lambda k, m: ours.models(k, m) * m**2),
            (WRONG_ROWS, lambda k, m: ours.models(k, m) * other.rows(k, m) ** 2),
        ]
    return [Mistake(cause, count) for cause, count in wrong]


def _account(ours: _Reduction, what: str, k: int, m: int) -> str:
    problems = ours.problems(k)
    named = [f"{own} against {rest[0] if len(rest) == 1 else 'the rest'}" for own, *rest in problems]
    listed = ", ".join(named if len(named) <= 6 else [*named[:3], "…", named[-1]])
    account = f"With {k + ours.extra} classes, {ours.scheme} has {len(problems)} binary problems: {listed}."
    if ours.times > 1:
        account += f" Each is solved {ours.times} times."
    if what == "cost":
        rows = ours.rows(k, m)
        account += f" One model sees {len(problems[0])} classes, which is {rows} rows, so it costs {rows**2} steps."
    return account
