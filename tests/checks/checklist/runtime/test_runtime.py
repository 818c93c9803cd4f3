"""The watcher alone, on short scripts. Their labels are model-written; each names the verdicts that it is about."""

import contextlib
import io
import json
import pickle
import re
import warnings
from pathlib import Path

import pytest

from mercer_checks.checklist.events import Gap, Report, Score, Search, Transform
from mercer_checks.checklist.rules import judge
from mercer_checks.checklist.runtime.operations import flow
from mercer_checks.checklist.runtime.watch import compiled, watching
from mercer_checks.checklist.serialise import from_plain, to_plain

FOLDER = Path(__file__).with_name("cases")
PRELUDE = (FOLDER / "prelude.txt").read_text("utf-8")
CASES = [
    pytest.param(code, dict(label.split("=") for label in labels.split()), id=name)
    for path in sorted(FOLDER.glob("*.txt"))
    for name, labels, code in re.findall(r"^=== (.*): (.*)\n((?:(?!===).*\n)*)", path.read_text("utf-8"), re.M)
]


def run(code, watched=True, prelude=PRELUDE):
    """The trace, what was printed, and the namespace. Any warning is an error, as it would reach stderr."""
    namespace, printed, errors = {"__name__": "__main__"}, io.StringIO(), io.StringIO()
    with (
        watching(namespace) if watched else contextlib.nullcontext() as watcher,
        contextlib.redirect_stdout(printed),
        contextlib.redirect_stderr(errors),
        warnings.catch_warnings(record=True) as raised,
    ):
        warnings.simplefilter("always")
        for number, source in enumerate((prelude, code), 1):
            exec(compiled(source, number) if watched else source, namespace)
    assert not errors.getvalue()
    assert not [warning for warning in raised if "mercer_checks" in warning.filename]
    trace = watcher and from_plain(json.loads(json.dumps(to_plain(watcher.trace()))))
    return trace, printed.getvalue(), namespace


@pytest.mark.parametrize(("code", "expected"), CASES)
def test_verdicts(code, expected):
    judgements = judge(run(code)[0])
    assert {rule: judgements[rule].verdict for rule in expected} == expected


@pytest.mark.e2e
@pytest.mark.parametrize(("code", "expected"), CASES)
def test_watching_changes_no_result(code, expected):
    code += "\nprint(rng.random(), np.random.random())"
    prelude = PRELUDE + "np.random.seed(0)"
    assert run(code, prelude=prelude)[1] == run(code, watched=False, prelude=prelude)[1]


PYTHON = """
import collections, dataclasses, enum, functools, logging, sys, typing

order = []
def note(value):
    order.append(value)
    return value

class Base:
    size: typing.ClassVar[int] = 2
    doubled = [size * 2 for size in range(size)]
    def __init__(self):
        self.__secret = [1]
        self.__secret += [2]
    def secret(self):
        return self.__secret[-1]

class Child(Base):
    def secret(self):
        return super().secret() + len(locals())

@dataclasses.dataclass(frozen=True)
class Point:
    x: int | None = 0

def counter():
    count = 0
    def step():
        nonlocal count
        count += 1
        yield from (count, -count)
    return step

Pair = collections.namedtuple("Pair", "a b")
table = {"k": [1]}
note(table)[note("k")] += note([2])
first, *rest = a, b, c = "xyz"
del table["k"][0]
match Point(-1):
    case Point(x=-1 | 1 as found):
        print(found)
try:
    {}["missing"]
except KeyError as error:
    print(repr(error))
width = 6
print(order, first, rest, Child().secret(), Base.doubled, list(counter()()), Pair.__module__, eval("width + 1"))
print(f"{3.14159:{width}.2f}|{'é'!a:>8}|{width=}|{{}}", 1 < note(2) < 3, (y := 5) ** 2, list[int], [1, 2, 3][::-1])
print(sorted(map(functools.partial(pow, exp=2), range(3))), sys._getframe().f_code.co_name, order)
handler = logging.StreamHandler(sys.stdout)
handler.setFormatter(logging.Formatter("%(funcName)s:%(lineno)d %(message)s"))
log = logging.Logger("test")
log.addHandler(handler)
log.warning("%d%%", 5)
"""


def test_python_means_the_same_when_rewritten():
    trace, printed, _ = run(PYTHON, prelude="")
    assert printed == run(PYTHON, watched=False, prelude="")[1]
    assert not trace.events


def test_a_search_on_workers_is_seen_whole():
    trace, _, namespace = run(
        'search = GridSearchCV(svm(), {"svc__C": [0.1, 1, 10]}, cv=2, n_jobs=2).fit(X[:90], y[:90])'
    )
    [search] = trace.of(Search)
    assert (len(search.data.rows), len(search.results), trace.complete) == (90, 3, True)
    assert search.results[0] == (namespace["search"].best_params_, namespace["search"].best_score_)


def test_events_point_at_their_code():
    trace, _, _ = run('Z = X - X.mean(0)\nprint("test", SVC().fit(Z[:90], y[:90]).score(Z[90:], y[90:]))')
    [step], [score], [report] = trace.of(Transform), trace.of(Score), trace.of(Report)
    assert (step.place.cell, step.place.line, step.place.column, step.place.end_column) == (2, 1, 8, 17)
    assert (report.label, report.sources) == ("test", (score.id,))


def test_the_watchers_own_fault_is_a_gap_and_not_the_codes_error(monkeypatch):
    monkeypatch.setattr(flow, "_derive", lambda *_: 1 / 0)
    trace, printed, _ = run("print(len(X * 2)); svm().fit(X[:90], y[:90]).score(X[90:], y[90:])")
    assert printed == "120\n"
    assert "lost track" in next(trace.of(Gap)).reason
    assert judge(trace)["test-held-out"].verdict == "unknown"


def test_nothing_is_left_behind():
    from sklearn.svm import SVC

    before = SVC.fit
    _, _, namespace = run("double = lambda x: 2 * x\nmodel = svm().fit(X, y)")
    assert SVC.fit is before
    assert namespace["double"](4) == 8
    assert b"mercer" not in pickle.dumps(namespace["model"])
