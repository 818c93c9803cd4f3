"""The cost of a static audit: one notebook from the command line, and how it grows with a notebook or project.

Run: python benchmarks/audit_static.py [NOTEBOOK...]
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mercer.audit.auditing import audit, audit_project
from mercer.audit.projects import Project
from mercer_checks.checklist.rules import RULES

IMPORTS = """\
import numpy as np
import pandas as pd
from sklearn.metrics import classification_report
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
df = pd.read_csv("customers.csv")
"""
STUDY = (
    "X, y = df.drop(columns='left').fillna(0), df['left']",
    "X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=SEED)",
    "for C in [0.1, 1, 10]:\n    print(cross_val_score(make_pipeline(StandardScaler(), SVC(C=C)), X_train, y_train))",
    "search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), {'svc__gamma': np.logspace(-4, 1, 6)})",
    "print(classification_report(y_test, search.fit(X_train, y_train).predict(X_test)))",
)
REPEATS = 9


def notebook(folder: Path, studies: int) -> Path:
    sources = [IMPORTS, *(cell.replace("SEED", str(seed)) for seed in range(studies) for cell in STUDY)]
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": source} for source in sources]
    path = folder / f"{len(cells)}_cells.ipynb"
    path.write_text(json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}))
    return path


def project(folder: Path, scripts: int) -> Path:
    """Each script has a module of its own, and all share another."""
    root = folder / f"{2 * scripts + 1}_files"
    (root / "lib").mkdir(parents=True)
    (root / "lib" / "common.py").write_text(IMPORTS)
    for n in range(scripts):
        (root / "lib" / f"data{n}.py").write_text(
            "\n".join(["from .common import *", *STUDY[:2]]).replace("SEED", str(n))
        )
        (root / f"train{n}.py").write_text("\n".join([f"from lib.data{n} import *", *STUDY[2:]]))
    return root


def command_seconds(path: Path) -> tuple[float, float]:
    """CPU and wall time of the whole command, start-up included."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "mercer", "audit", path], capture_output=True, check=False)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.stderr:
        sys.exit(done.stderr.decode())
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        print(f"The whole command, median of {REPEATS} runs")
        for path in [*map(Path, sys.argv[1:])] or [notebook(Path(scratch), 10)]:
            cpu, wall = map(statistics.median, zip(*(command_seconds(path) for _ in range(REPEATS)), strict=True))
            print(f"  {path.name:>20}  {cpu:.2f} s CPU  {wall:.2f} s wall")
        print("The audit alone")
        for studies in (10, 40, 160, 640):
            path, started = notebook(Path(scratch), studies), time.process_time()
            result = audit(str(path), list(RULES))
            seconds = time.process_time() - started
            assert not result.error and not result.notes
            print(f"  {path.name:>20}  {seconds:.2f} s CPU  {1000 * seconds / len(result.cells):.2f} ms a cell")
        for scripts in (10, 40, 160):
            root, started = project(Path(scratch), scripts), time.process_time()
            audits = audit_project(Project([str(root)]), list(RULES))
            seconds = time.process_time() - started
            assert sum(each.is_entry for each in audits) == scripts
            print(f"  {root.name:>20}  {seconds:.2f} s CPU  {1000 * seconds / len(audits):.2f} ms a file")


if __name__ == "__main__":
    main()
