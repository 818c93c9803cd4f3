"""What watching costs on a 6 x 6 grid search, as a ratio of CPU times taken in turn in one process.

Run it with `python benchmarks/watch_overhead.py [ROUNDS]`. The watched time includes rewriting the code and making
the trace. Use a quiet machine: on a busy one the noise is larger than the cost.
"""

import sys
import time

from mercer_checks.checklist.runtime.watch import compiled, watching

SETUP = """
import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from mercer_checks.datasets import rings, split

X_train, X_test, y_train, y_test = split(*rings(300, 7, 0.7))
decades = np.logspace(-2, 3, 6)
"""
SEARCHES = {
    "GridSearchCV": """
search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), {"svc__C": decades, "svc__gamma": decades})
result = search.fit(X_train, y_train).score(X_test, y_test)
""",
    "a loop over cross_val_score": """
result = max(
    cross_val_score(make_pipeline(StandardScaler(), SVC(C=C, gamma=gamma)), X_train, y_train).mean()
    for C in decades for gamma in decades
)
""",
    "folds by hand too": """
result = max(
    np.mean([
        make_pipeline(StandardScaler(), SVC(C=C, gamma=gamma)).fit(X_train[i], y_train[i]).score(X_train[j], y_train[j])
        for i, j in StratifiedKFold(5).split(X_train, y_train)
    ])
    for C in decades for gamma in decades
)
""",
}


def measure(source: str, watched: bool) -> tuple[float, object]:
    namespace: dict[str, object] = {"__name__": "__main__"}
    started = time.process_time()
    if watched:
        with watching(namespace) as watcher:
            exec(compiled(source, 0), namespace)
        assert watcher.trace().complete
    else:
        exec(source, namespace)
    return time.process_time() - started, namespace["result"]


def main(rounds: int) -> None:
    measure(SETUP + "result = None", watched=True)  # imports
    for name, search in SEARCHES.items():
        # Which goes first alternates, and the totals are compared, so a machine's drift falls on both alike.
        order = [watched for turn in range(rounds) for watched in ((False, True), (True, False))[turn % 2]]
        runs = [(watched, *measure(SETUP + search, watched)) for watched in order]
        assert len({result for _, _, result in runs}) == 1
        plain, slower = (sum(seconds for watched, seconds, _ in runs if watched is side) for side in (False, True))
        ratio = slower / plain
        print(f"{name:<28} {plain / rounds:5.2f} CPU-s unwatched, {ratio - 1:+6.1%} watched (mean of {rounds})")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 12)
