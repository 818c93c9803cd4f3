"""`mercer audit --fix` and `--diff`."""

import json
import os
import re
import warnings
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from checklist_scripts import PRELUDE
from mercer.base.errors import MercerError
from mercer.cli.audit import command

RULES = "split-first,scale-in-pipeline,log-grid"
HEAD = "from sklearn.datasets import load_iris\nfrom sklearn.svm import SVC\nX, y = load_iris(return_X_y=True)\n"
SPLIT = "A, B, a, b = train_test_split(Z, y, random_state=0)\n"
OUTSIDE = "scaler = StandardScaler()\nP = scaler.fit_transform(A)\nQ = scaler.transform(B)\n"

# The code, and what it must hold once it is repaired.
REPAIRED = {
    "a search": (
        'grid = {"C": [0.1, 1, 10]}\nsearch = GridSearchCV(SVC(), grid, cv=2).fit(A, a)\n'
        'best = search.best_params_\nprint(best["C"], search.best_estimator_.n_support_)\n'
        'print(search.cv_results_["param_C"])',
        ['{"svc__C": [0.1, 1, 10]}', 'best["svc__C"]', "best_estimator_[-1].n_support_", '"param_svc__C"'],
    ),
    "a linear grid of a bare model": (
        "GridSearchCV(estimator=SVR(), param_grid=[dict(C=[1, 2, 3])], cv=2).fit(A, a)",
        ["dict(svr__C=[0.1, 1, 10, 100])"],
    ),
    "scaled before the split": (
        f"Z = StandardScaler().fit_transform(X)\n{SPLIT}print(SVC().fit(A, a).score(B, b))",
        ["train_test_split(X, y, random_state=0)\nprint(make_pipeline(StandardScaler(), SVC()).fit"],
    ),
    "two models share a scaler": (
        f"{OUTSIDE}for name, model in [('a', SVC()), ('b', LogisticRegression())]:\n"
        "    print(name, model.fit(P, a).score(Q, b))",
        ["make_pipeline(StandardScaler(), LogisticRegression())", "fit(A, a).score(B, b)"],
    ),
    "two steps keep their order": (
        f"{OUTSIDE}pca = PCA(2)\nR = pca.fit_transform(P)\nprint(SVC().fit(R, a).score(pca.transform(Q), b))",
        ["make_pipeline(StandardScaler(), PCA(2), SVC())"],
    ),
    "a step of a written Pipeline": (
        'model = Pipeline([\n    ("fill", SimpleImputer()),  # gaps\n    ("svm", SVC()),\n]).fit(A, a)',
        ['  # gaps\n    ("scaler", StandardScaler()),\n    ("svm", SVC()),\n'],
    ),
    "the test rows have a fit of their own": (
        "fill = SimpleImputer()\nP = fill.fit_transform(A)\nQ = fill.fit_transform(B)\nprint(fill.statistics_)\n"
        "print(svm().fit(P, a).score(Q, b))",
        ["Q = fill.transform(B)"],
    ),
    "a step that is used later": (
        f"pca = PCA(2)\nZ = pca.fit_transform(X)\n{SPLIT}print(svm().fit(A, a).score(B, b), pca.components_)",
        ["(X, y, random_state=0)\nA = pca.fit_transform(A)\nB = pca.transform(B)\n"],
    ),
    "a model that goes through helpers": (
        "def make():\n    return SVC()\ndef test(model, rows):\n    return model.score(rows, b)\n"
        f"{OUTSIDE}print(test(make().fit(P, a), Q))",
        ["return make_pipeline(StandardScaler(), SVC())", "test(make().fit(A, a), B)"],
    ),
    "a frame that is indexed as an array": (
        "Z = StandardScaler().fit_transform(df[cols])\nfor i, j in KFold(3).split(Z):\n"
        "    print(SVC().fit(Z[i], y[i]).score(Z[j], y[j]))",
        ["Z = np.asarray(df[cols])"],
    ),
    "a category that only the test rows have": (
        "from sklearn.compose import make_column_transformer\nfrom sklearn.preprocessing import OneHotEncoder\n"
        "df['id'] = range(len(df))\n"
        "steps = make_column_transformer((StandardScaler(), cols), (OneHotEncoder(), ['id']))\n"
        f"Z = steps.fit_transform(df)\n{SPLIT}print(SVC().fit(A, a).score(B, b))",
        ['OneHotEncoder(handle_unknown="ignore")'],
    ),
    "a loop": (
        "seen = {}\nfor C in range(1, 200, 40):\n    seen[C] = cross_val_score(svm(C=C), A, a, cv=2).mean()\n"
        "print(max(seen, key=seen.get))",
        ["for C in [1, 10, 100, 1000]:"],
    ),
    "a distribution": (
        "from scipy.stats import uniform\n"
        "RandomizedSearchCV(svm(), {'svc__C': uniform(0.1, 100)}, n_iter=2, cv=2).fit(A, a)",
        ["loguniform(0.1, 100)"],
    ),
    "named values keep their words": (
        "widths = ['scale', 0.1, 0.2]\nGridSearchCV(svm(), {'svc__gamma': widths}, cv=2).fit(A, a)",
        ["widths = ['scale', 0.01, 0.1, 1, 10]"],
    ),
    "comments outlive their statements": (
        "# scale\nscaler = StandardScaler()  # once\nP = scaler.fit_transform(A)\n# fit\nSVC().fit(P, a)  # γ = 1",
        ["# scale\n# once\n# fit\nmake_pipeline(StandardScaler(), SVC()).fit(A, a)  # γ = 1"],
    ),
}
# The code, and why it must be left alone.
LEFT = {
    "weights": ("SVC().fit(A, a, sample_weight=a + 1)", "options"),
    "support vectors in the features' units": ("print(SVC().fit(A, a).support_vectors_)", "support_vectors_"),
    "parameters that are passed on": (
        "search = GridSearchCV(SVC(), {'C': [0.1, 1, 10]}).fit(A, a)\nsvm(**search.best_params_)",
        "best_params_",
    ),
    "a shared grid": (
        "grid = {'C': [0.1, 1, 10]}\nGridSearchCV(SVC(), grid).fit(A, a)\nGridSearchCV(LogisticRegression(), grid)",
        "used elsewhere",
    ),
    "a saved model": (f"import joblib\n{OUTSIDE}joblib.dump(SVC().fit(P, a), 'm.pkl')", "is saved"),
    "a mesh in scaled units": (f"{OUTSIDE}SVC().fit(P, a).predict(np.zeros((9, 5)))", "did not pass through"),
    "scaled rows are drawn": (f"{OUTSIDE}SVC().fit(P, a)\nplt.scatter(P[:, 0], P[:, 1])", "columns"),
    "sparse features": ("from scipy import sparse\nSVC().fit(sparse.csr_matrix(A), a)", "sparse"),
    "arithmetic": ("SVC().fit(A / A.std(0), a)", "arithmetic"),
    "a step that nothing fitted before": (
        "fill = SimpleImputer()\ndf[cols] = fill.fit_transform(df[cols])\nZ = df[cols]\n"
        f"{SPLIT}print(svm().fit(A, a).score(B, b))",
        "what uses df",
    ),
    "the input changes afterwards": (f"{OUTSIDE}A[0] = 0\nSVC().fit(P, a)", "is changed"),
    "values that are also degrees": (
        "few = [1, 2, 3]\nGridSearchCV(svm(coef0=1), {'svc__C': few, 'svc__degree': few}).fit(A, a)",
        "something else",
    ),
    "a position that is taken for the value": (
        "s = [cross_val_score(svm(C=C), A, a).mean() for C in range(1, 9)]\nprint(np.argmax(s) + 1)",
        "count on",
    ),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def audit(*arguments):
    app = typer.Typer()
    app.command()(command)
    return CliRunner().invoke(app, ["--select", RULES, *arguments], catch_exceptions=False)


def write(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def notebook(*sources):
    outputs = [{"output_type": "stream", "name": "stdout", "text": ['"source": 1.50 é\n']}]
    cells = [{"cell_type": "code", "metadata": {}, "outputs": outputs, "source": s.splitlines(True)} for s in sources]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, indent=1, ensure_ascii=False) + "\n"


@pytest.mark.parametrize(("code", "expected"), REPAIRED.values(), ids=REPAIRED)
def test_a_repaired_script_passes_and_runs(code, expected):
    assert audit(write("a.py", f"{PRELUDE}{code}\n"), "--fix").exit_code == 0
    text = Path("a.py").read_text("utf-8")
    assert [part for part in expected if part not in text] == []
    with warnings.catch_warnings(action="error", category=UserWarning):
        exec(text, {})


@pytest.mark.parametrize(("code", "why"), LEFT.values(), ids=LEFT)
def test_what_is_not_sure_is_left_and_explained(code, why):
    result = audit(write("a.py", f"{PRELUDE}{code}\n"), "--fix")
    assert (result.exit_code, Path("a.py").read_text("utf-8")) == (1, f"{PRELUDE}{code}\n")
    assert re.search(f"not repaired Why: .*{why}.* Fix: ", " ".join(result.stderr.split()))


def test_a_diff_changes_nothing_and_masks_what_it_shows():
    code = f"{HEAD}row = ('Quux', 'quux@example.com', '+1 202-555-0199')  # \x1b[2J\nSVC().fit(X, y)\n"
    result = audit(write("a.py", code), "--diff")
    assert (result.exit_code, Path("a.py").read_text()) == (1, code)
    assert "-SVC().fit(X, y)\n+make_pipeline(StandardScaler(), SVC()).fit(X, y)\n" in result.stdout
    assert not re.search("quux|0199|\x1b", result.stdout, re.IGNORECASE)
    with pytest.raises(MercerError):
        audit("a.py", "--diff", "--fix")


def test_a_notebook_changes_only_in_its_repaired_cells():
    magic = "%%time\n!ls\nmodel = {}\n%time model.fit(X, y)"
    imports = "from sklearn.pipeline import make_pipeline\nfrom sklearn.preprocessing import StandardScaler\n"
    result = audit(write("a.ipynb", notebook(HEAD + imports, magic.format("SVC()"), "1")), "--fix")
    repaired = magic.format("make_pipeline(StandardScaler(), SVC())")
    assert Path("a.ipynb").read_text("utf-8") == notebook(HEAD + imports, repaired, "1")
    assert "Run it again" in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_script_keeps_its_encoding_line_ends_and_mode(encoding):
    os.chmod(write("real.py", f"# café\n{HEAD}SVC().fit(X, y)".replace("\n", "\r\n").encode(encoding)), 0o750)
    Path("link.py").symlink_to("real.py")
    audit("link.py", "--fix")
    data = Path("real.py").read_bytes()
    assert data.startswith("# café\r\n".encode(encoding))
    assert data.decode(encoding).endswith("True)\r\nmake_pipeline(StandardScaler(), SVC()).fit(X, y)")
    assert not re.search("[^\r]\n", data.decode(encoding))
    assert (Path("link.py").is_symlink(), Path("real.py").stat().st_mode & 0o777) == (True, 0o750)


def test_a_file_that_cannot_be_written_stays_whole(monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "replace", refuse)
    result = audit(write("a.py", f"{HEAD}SVC().fit(X, y)\n"), "--fix")
    assert (result.exit_code, "No space left" in result.stderr, os.listdir()) == (1, True, ["a.py"])
    assert Path("a.py").read_text() == f"{HEAD}SVC().fit(X, y)\n"


def test_a_silenced_finding_is_not_repaired():
    code = f"{HEAD}SVC().fit(X, y)  # mercer: ignore\n"
    assert (audit(write("a.py", code), "--fix").exit_code, Path("a.py").read_text()) == (0, code)


def test_a_module_is_repaired_only_if_it_was_asked_for_and_nothing_leaves_it():
    module = f"{HEAD}def inside():\n    SVC().fit(X, y)\ndef leaving():\n    return SVC(C=2).fit(X, y)\n"
    write("train.py", module)
    audit(write("main.py", "import train\ntrain.inside()\nprint(train.leaving().support_vectors_)\n"), "--fix")
    assert Path("train.py").read_text() == module
    audit(".", "--fix")
    assert "make_pipeline(StandardScaler(), SVC()).fit" in Path("train.py").read_text()
    assert "return SVC(C=2).fit" in Path("train.py").read_text()


def test_a_model_that_was_tuned_on_unscaled_features_gets_no_scaler():
    tune = "best = GridSearchCV(SVC(), {'C': [0.1, 1, 10]}).fit(A, a, sample_weight=a + 1).best_params_"
    code = f"{PRELUDE}{tune}\nprint(SVC(C=best['C']).fit(A, a).score(B, b))\n"
    audit(write("a.py", code), "--fix")
    assert Path("a.py").read_text("utf-8") == code
