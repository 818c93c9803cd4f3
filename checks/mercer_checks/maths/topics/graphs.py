"""The kernel that counts pairs of vertices with the same signature: the sorted degrees of a vertex's neighbours."""

import itertools
from collections import Counter
from collections.abc import Callable, Set
from typing import Any

import numpy as np

from mercer_checks.answers import WRONG_SHAPE
from mercer_checks.checking import CALLING_SECONDS, Mistake, Unreadable, Wrong, check, claiming, verdict_of
from mercer_checks.maths.algebra import reading
from mercer_checks.maths.topics.functions import Example, check_function
from mercer_checks.maths.topics.results import Array, part
from mercer_checks.verdict import Misconception, Verdict, passed

_M = Misconception
DEGREES_ONLY = _M(
    "degrees-only", "Compared degrees, not signatures", "Look at the degrees of each vertex's neighbours."
)
REPEATS_LOST = _M("repeats-lost", "Took a signature for a set", "The signatures (2, 2) and (2,) differ.")
DEGREES_ADDED = _M("degrees-added", "Added up the neighbours' degrees", "The signatures (1, 3) and (2, 2) differ.")
NOT_PAIRS = _M("pairs-miscounted", "Did not count every pair", "Two such vertices in A and three in B make six pairs.")
NUMBERING = _M("numbering-matters", "Depends on how the vertices are numbered", "Did you sort each signature?")
ISOLATED = _M("isolated-vertices", "Mishandled vertices with no edge", "The empty signature is one like any other.")
DIGITS = _M("digits-joined", "Ran the degrees together as text", "The signatures (1, 1) and (11,) differ.")
OTHER_SIZE = _M("other-size", "Gave a graph of another size or degree", "Read the problem's numbers again.")
CONNECTION = _M("connection", "Gave a graph in the wrong number of pieces", "joined is in one piece, and apart is not.")

# Each graph's edges, and the signatures of its vertices 0, 1, 2, …
_GRAPHS = (
    ("01 12", "2 11 2"),
    ("01 12 02", "22 22 22"),
    ("01 12 23 34", "2 12 22 12 2"),
    ("01", "1 1"),
    ("01 02 03 34", "112 3 3 13 2"),
    ("01 12 23 03 02", "223 33 223 33"),
    ("01 02 03 04 12", "1122 24 24 4 4"),
    ("01 12 02 34", "22 22 22 1 1"),
    ("01 02 03 14 25 36", "222 13 13 13 2 2 2"),
)


def adjacency(answer: object) -> Array:
    """From a list of edges, whose ends are numbers or names, or from an adjacency matrix of three rows or more."""
    if isinstance(answer, Set | list | tuple):
        answer = [list(edge) if isinstance(edge, Set) else edge for edge in answer]
        if all(isinstance(edge, list | tuple) and len(edge) == 2 for edge in answer):
            ends = [end for edge in answer for end in edge]
            if any(isinstance(end, str) for end in ends):
                answer = np.unique(list(map(str, ends)), return_inverse=True)[1].reshape(-1, 2)
    table = np.array([[float(reading.real_number(end)) for end in row] for row in reading.matrix(answer, {}).tolist()])
    if table.shape[1] == 2:
        vertices, at = np.unique(table.ravel(), return_inverse=True)
        table = np.zeros((len(vertices), len(vertices)))
        table[at[::2], at[1::2]] = table[at[1::2], at[::2]] = 1
    if not np.array_equal(table, table.T) or not np.isin(table, (0, 1)).all():
        raise Unreadable("must be a list of edges, each a pair of vertices.", WRONG_SHAPE)
    if table.trace():
        raise Unreadable("joins a vertex to itself.")
    return table.astype(int)


@check(CALLING_SECONDS)
def check_graph_kernel(function: object, *, name: str = "the function") -> Verdict:
    """`function(A, B)`, on adjacency matrices, counts the pairs of a vertex from each that have the same signature."""
    graphs = [adjacency([list(map(int, edge)) for edge in edges.split()]) for edges, _ in _GRAPHS]
    signatures = {id(graph): written.split() for graph, (_, written) in zip(graphs, _GRAPHS, strict=True)}

    def counting(key: Callable[[str], Any], join: Callable[[int, int], int] = int.__mul__) -> Callable[..., int]:
        def count(A: Array, B: Array) -> int:
            first, second = (Counter(map(key, signatures[id(graph)])) for graph in (A, B))
            return sum(join(first[kind], second[kind]) for kind in first & second)

        return count

    right = counting(str)
    examples = [Example({"A": A, "B": B}, right(A, B)) for A, B in itertools.product(graphs, repeat=2)]
    mistakes = [
        Mistake(DEGREES_ONLY, counting(len)),
        Mistake(REPEATS_LOST, counting(frozenset)),
        Mistake(REPEATS_LOST, counting(lambda text: (len(text), frozenset(text)))),
        Mistake(DEGREES_ADDED, counting(lambda text: sum(map(int, text)))),
        Mistake(DEGREES_ADDED, counting(lambda text: (len(text), sum(map(int, text))))),
        *(Mistake(NOT_PAIRS, counting(str, join)) for join in (min, lambda a, b: 1, lambda a, b: a, lambda a, b: b)),
    ]
    claim = f"{name} counts the pairs of vertices with the same signature"
    verdict = verdict_of(check_function, function, examples, name=name, claim=claim, mistakes=mistakes)
    if verdict.misconception:
        return verdict
    # An unsorted signature fails above too, but only this shows why.
    fork, star = graphs[4], adjacency([(0, leaf) for leaf in range(1, 12)])
    traps = [
        Example({"A": fork, "B": fork}, 7),
        Example({"A": fork, "B": fork[::-1, ::-1]}, 7, "B is A, with its vertices numbered backwards.", NUMBERING),
        Example({"A": np.pad(graphs[3], (0, 2)), "B": np.zeros((3, 3), dtype=int)}, 6, "", ISOLATED),
        Example({"A": graphs[0], "B": star}, 0, "B is one vertex joined to eleven others.", DIGITS),
    ]
    trapped = verdict_of(check_function, function, traps, name=name, claim=claim)
    return trapped if trapped.misconception or (verdict and not trapped) else verdict


@check()
def check_twin_graphs(
    joined: object, apart: object, vertices: int, degree: int, *, name: str = "your answer"
) -> Verdict:
    """Both have this many vertices, this greatest degree, and the same signatures. Only the first is connected."""
    kinds = []
    with claiming("joined and apart are different graphs with the same features") as claim:
        for label, answer in (("joined", joined), ("apart", apart)):
            with part(label):
                A = adjacency(answer)
            degrees = A.sum(axis=1)
            if (len(A), degrees.max()) != (vertices, degree):
                found = f"{label} has {len(A)} vertices and the greatest degree {degrees.max()}"
                raise Wrong(f"{found}, but should have {vertices} and {degree}.", OTHER_SIZE)
            is_connected = np.linalg.matrix_power(A + np.eye(vertices), vertices).all()
            if is_connected != (label == "joined"):
                raise Wrong(f"{label} is {'' if is_connected else 'not '}connected.", CONNECTION)
            # Entry d of a row is how many of that vertex's neighbours have degree d.
            kinds.append((Counter(map(tuple, A @ np.eye(degree + 1, dtype=int)[degrees])), sorted(degrees)))
        (first, first_degrees), (second, second_degrees) = kinds
        if first != second:
            kind = min(first - second)
            signature = tuple(np.repeat(np.arange(degree + 1), kind).tolist())
            detail = f"The count of the signature {signature} is {first[kind]} in joined and {second[kind]} in apart."
            raise Wrong(detail, DEGREES_ONLY if first_degrees == second_degrees else None)
    return passed(claim, "tested", "Every signature occurs equally often in the two.")
