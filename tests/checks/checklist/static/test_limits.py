"""Code that would make an interpreter loop, blow up or crash ends as `unknown`, or is passed over."""

import ast
import random

import pytest

from checklist_scripts import PRELUDE, SCRIPTS
from mercer_checks.checklist.events import Gap
from mercer_checks.checklist.rules import judge
from mercer_checks.checklist.static import trace_cells

SOUND = "print(svm().fit(A, a).score(B, b))\n"
LEAKY = "print(SVC().fit(StandardScaler().fit(X).transform(A), a).score(B, b))\n"

ENDLESS = {
    "a loop": "while True:\n    svm().fit(A, a)",
    "recursion": "def f(m):\n    m.fit(A, a)\n    return f(m)\nf(svm())",
    "nested loops": "".join(f"{' ' * n}for i{n} in 'abcdefghij':\n" for n in range(12)) + " " * 12 + "svm().fit(A, a)",
    "doubling calls": "def f0(): svm().fit(A, a)\n"
    + "".join(f"def f{n + 1}(): f{n}(); f{n}(); f{n}(); f{n}()\n" for n in range(14))
    + "f14()",
    "a vast comprehension": "z = [svm().fit(A, a) " + "for _ in 'abcdefgh' " * 9 + "]",
    "code in a string": "exec('svm().fit(X, y)')",
}
VAST = {
    "powers": "z = 9 ** 9 ** 9 ** 9; w = 1 << 10 ** 9; v = 2.0 ** 5000; u = 10 ** 299 * 10 ** 299",
    "squaring": "z = 3\n" + "z = z * z\n" * 80,
    "strings": "z = 'ab' * 10 ** 12\nw = 'a'\n" + "w = w + w\n" * 80 + "print('%999999999d' % 1, f'{1:999999999}')",
    "replacing": "w = 'aaaaaaaaaa'\n" + "w = w.replace('a', w)\n" * 9 + "w = w.join(w)\n" * 9,
    "lists": "z = [0] * 10 ** 10\nw = [1]\n" + "w += w\nw = w + w\nw = [*w, *w]\n" * 40,
    "ranges": "z = list(range(10 ** 18)); np.arange(1e15); np.linspace(0, 1, 10 ** 12); np.zeros((10 ** 9, 10 ** 9))",
    "nested tuples": "z = (1, 2)\n" + "z = (z, z)\n" * 70 + "d = {z: z}; print(z == z, z in d, d[z], sorted([z, z]))",
    "nested arrays": "z = np.array([1] * 40)\n" + "z = np.array([z] * 40)\n" * 9 + "z = z * 2 + z; print(z)",
    "a list in itself": "z = []; z.append(z); print(z, z == z, len(z)); import copy; copy.deepcopy(z); SVC(C=z)",
    "stacked rows": "Z = X\n" + "Z = np.vstack([Z, Z])\n" * 60,
    "a Pipeline in itself": "p = Pipeline([]); p.steps.append(('p', p)); p.steps.append(('q', p)); p.set_params(**k)",
    "a grid of grids": "from itertools import product\nz = list(product(range(99), repeat=8))",
    "branches": "z = 0\n" + "if unknown:\n    z = [z, z]\nelse:\n    z = [z, (z,)]\n" * 60,
    "samples": "z = np.random.choice(10 ** 9, 10 ** 9); w = np.random.rand(10 ** 9); df.sample(10 ** 9, replace=True)",
}


def verdicts(code):
    return {name: judgement.verdict for name, judgement in judge(trace_cells([(1, PRELUDE), (2, code)])).items()}


@pytest.mark.parametrize("code", ENDLESS.values(), ids=ENDLESS)
def test_code_that_cannot_be_followed_is_never_a_pass(code):
    found = verdicts(f"{SOUND}{code}\n")
    assert found["test-held-out"] == found["split-first"] == found["baseline"] == "unknown"


@pytest.mark.parametrize("code", [*ENDLESS.values(), *VAST.values()], ids=[*ENDLESS, *VAST])
def test_a_fault_after_it_is_still_found(code):
    assert verdicts(f"{code}\n{LEAKY}")["split-first"] == "fail"


@pytest.mark.parametrize(
    "code", ["x = " + "(" * 500 + ")" * 500, "x = " + "1 + " * 50_000 + "1", "x = '\0'", "-" * 9999]
)
def test_a_cell_that_the_parser_refuses_is_skipped_alone(code):
    trace = trace_cells([(1, PRELUDE), (2, code), (3, LEAKY)])
    assert [gap.place.cell for gap in trace.of(Gap)] == [2]
    assert judge(trace)["split-first"].verdict == "fail"


def test_a_long_notebook_is_followed_to_its_end():
    cells = [
        (0, PRELUDE),
        *((n, f"A, B, a, b = train_test_split(X, y, random_state={n})\n{SOUND}") for n in range(1, 400)),
    ]
    trace = trace_cells([*cells, (400, LEAKY)])
    assert trace.complete
    assert [finding.place.cell for finding in judge(trace)["split-first"].findings] == [400]


def test_scripts_with_their_expressions_swapped_still_get_verdicts():
    rng = random.Random(0)
    for script in SCRIPTS[::2]:
        tree = ast.parse(script.code)
        calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args]
        pool = [ast.unparse(arg) for call in calls for arg in call.args if not isinstance(arg, ast.Starred)]
        for call in rng.sample(calls, 3):
            call.args[rng.randrange(len(call.args))] = ast.parse(f"({rng.choice(pool)})", mode="eval").body
        assert len(judge(trace_cells([(0, ast.unparse(tree))]))) == 13
