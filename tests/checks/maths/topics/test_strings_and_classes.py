"""Answers to 07_strings_and_classes, right and wrong, beyond its samples; and the facts that its text states."""

import unicodedata

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from mercer_checks import datasets, shop

NAME = "07_strings_and_classes"
SLICES = "Counter(s[i:i + n] for i in range(len(s) - n + 1))"


@pytest.mark.parametrize(
    ("cleaned", "features", "wanted"),
    [
        ("unicodedata.normalize('NFC', text).lower()", SLICES, "passed"),
        ("unicodedata.normalize('NFC', text).casefold()", SLICES, "[case-mishandled]"),  # it turns ß into ss
        ("clean(text)", f"{{hash(key): -float(count) for key, count in {SLICES}.items()}}", "passed"),
        ("clean(text)", f"pd.Series({SLICES}, dtype=int)", "passed"),
        ("clean(text)", f"{SLICES} | Counter(unused=0)", "passed"),
        ("clean(text)", "Counter(s[i:i + n] for i in range(len(s)))", "[short-tails]"),
        ("clean(text)", "Counter(s[i:i + n] for i in range(len(s) - n + 2))", "[short-tails]"),
        ("clean(f' {text} ')", SLICES, "[padded]"),
        ("clean(text)", f"{{key: s.count(key) for key in {SLICES}}}", "[repeats-miscounted]"),
        ("clean(text)", f"{SLICES} or {{s: 1}}", "[short-strings]"),
        ("clean(text).strip()", SLICES, "[spaces-mishandled]"),
        ("clean(text).replace(' ', '')", SLICES, "[spaces-mishandled]"),
        ("unicodedata.normalize('NFC', text)", SLICES, "[case-mishandled]"),
        ("unicodedata.normalize('NFC', text.encode().lower().decode())", SLICES, "[case-mishandled]"),
        ("clean(text).encode('ascii', 'ignore')", SLICES, "[ascii-only]"),
        ("''.join(c for c in clean(text) if unicodedata.category(c)[0] != 'M')", SLICES, "[marks-mishandled]"),
        ("unicodedata.normalize('NFD', text.lower())", SLICES, "[normal-form]"),
        ("unicodedata.normalize('NFKC', text.lower())", SLICES, "[normal-form]"),
        ("clean(text).replace('\\u200d', '')", SLICES, "φ(s)·φ(t)"),
        ("clean(text)", "Counter(s[i:i + 3] for i in range(len(s) - 2))", "[n-ignored]"),
        ("clean(text)", "Counter(s[i:i + n] for i in range(0, len(s) - n + 1, n))", "φ(s)·φ(t)"),
        ("clean(text)", f"Counter(''.join(sorted(key)) for key in {SLICES}.elements())", "φ(s)·φ(t)"),
        ("clean(text)", f"list({SLICES})", "must return a dict"),
        ("clean(text)", "{'a': np.nan}", "[not-finite]"),
    ],
)
def test_ngram_counts(expect, cleaned, features, wanted):
    code = f"import pandas as pd\ndef ngram_counts(text, n):\n s = {cleaned}\n return {features}"
    expect(wanted, NAME, "ngram_counts", code)


@pytest.mark.parametrize(
    ("exercise", "code", "wanted"),
    [
        ("twins", "twins = np.array(['aabaa', 'abaab'])", "passed"),
        ("twins", "twins = {'abab', 'baba'}", "passed"),
        ("twins", "twins = ['чай', 'чаи\\u0306']", "same text"),
        ("twins", "twins = ['aaa', 'aaaa']", "not 0"),
        ("twins", "twins = 'ab'", "list of strings"),
        ("twins", "twins = ['ab' * 10**6, 'ba' * 10**6]", "at most"),
        ("related_refuted", "texts, c = ['চা পাতা', 'চা পাতা সবুজ', 'সবুজ'], [[0.5], [-0.7], [0.5]]", "passed"),
        ("related_refuted", "texts, c = ['tea', 'teapot', 'pot'], [1, 1, 1]", "[one-sign]"),
        ("related_refuted", "texts, c = ['tea', 'tea'], [0.1 + 0.2, -0.3]", "[psd-sample]"),
        ("related_refuted", "texts, c = ['tea'], [1j]", "[not-real]"),
        ("related_refuted", "texts, c = ['tea', 'pot'], [1]", "2 strings but 1"),
    ],
)
def test_witnesses(expect, exercise, code, wanted):
    expect(wanted, NAME, exercise, code)


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("np.divide(K, np.sqrt(a * b), out=np.zeros(K.shape), where=a * b > 0)", "passed"),
        ("np.float32(K / (np.sqrt(a * b) + 1e-8))", "passed"),
        ("K / np.sqrt((a + 1e-6) * (b + 1e-6))", "passed"),
        ("K", "[not-normalised]"),
        ("np.where(a * b > 0, K / np.sqrt(a * b), np.equal.outer(A, B))", "[zero-length]"),
        ("np.nan_to_num(K / np.sqrt(a * a))", "your entry"),
        ("np.nan_to_num(2 * K / (a + b))", "your entry"),
        ("K / np.sqrt(a * b + 1)", "your entry"),
        ("-np.nan_to_num(K / np.sqrt(a * b))", "your entry"),
        ("K / np.sqrt(np.outer(np.diag(K), np.diag(K)))", "your entry"),
    ],
)
def test_title_gram(expect, body, wanted):
    code = f"""def title_gram(A, B):
        K = np.array([[spectrum(s, t) for t in B] for s in A])
        a, b = np.array([[spectrum(s, s)] for s in A]), np.array([spectrum(t, t) for t in B])
        return {body}"""
    expect(wanted, NAME, "title_gram", code)


CLASSIFY = """def classify(K, y, train, test, C):
    return SVC(kernel="precomputed", C=C).fit(K[train][:, train], y).predict(K[test][:, train])"""
REST = """def one_vs_rest(fit, X, y, X_new):
    labels = sorted(set(y))
    S = np.column_stack([fit(X, 2 * (y == label) - 1)(X_new) for label in labels])
    return np.array(labels)[S.argmax(1)]"""
DUELS = """def one_vs_one(fit, X, y, X_new):
    labels = sorted(set(y))
    models = {(a, b): fit(np.vstack([X[y == b], X[y == a]]), [-1] * sum(y == b) + [1] * sum(y == a))
              for a, b in itertools.combinations(labels, 2)}
    duel = lambda a, b, x: a if models[a, b](x[None])[0] > 0 else b
    return [Counter(duel(a, b, x) for a, b in models).most_common(1)[0][0] for x in X_new]"""
RECALL = """def macro_recall(y_true, y_pred):
    labels = set(y_true)
    return sum(((y_true == c) & (y_pred == c)).sum() / (y_true == c).sum() for c in labels) / len(labels)"""
COUNTS = "ovr_models, ovo_models = k, k * (k - 1) / 2\novr_cost, ovo_cost = k**3 * m**2, 4 * m**2 * ovo_models"
VOTE = "Counter(duel(a, b, x) for a, b in models).most_common(1)[0][0]"


@pytest.mark.parametrize(
    ("exercise", "code", "old", "new", "wanted"),
    [
        ("precomputed", CLASSIFY, "C=C", "C=C, tol=1e-8", "passed"),
        ("precomputed", CLASSIFY, '"precomputed"', '"linear"', "[kernel-as-features]"),
        ("precomputed", CLASSIFY, "K[test][:, train]", "K[test][:, np.sort(train)]", "should return"),
        ("precomputed", CLASSIFY, "K[test][:, train]", "K[train][:, test]", "raised ValueError"),
        ("precomputed", CLASSIFY, "K[train][:, train]", "K[train, train]", "picks single entries"),
        ("one_vs_rest", REST, "2 * (y == label) - 1", "y == label", "passed"),
        ("one_vs_rest", REST, "S.argmax(1)", "np.tanh(S).argsort(1)[:, -1]", "passed"),
        ("one_vs_rest", REST, "S.argmax(1)", "S.argmin(1)", "[loser-picked]"),
        ("one_vs_rest", REST, "S.argmax(1)", "abs(S).argmax(1)", "[score-size]"),
        ("one_vs_rest", REST, "S.argmax(1)", "S.clip(0).argmax(1)", "has the highest score"),
        ("one_vs_rest", REST, "S.argmax(1)", "S.astype(int).argmax(1)", "has the highest score"),
        ("one_vs_rest", REST, "S.argmax(1)", "S[:3].argmax(1)", "[wrong-shape]"),
        ("one_vs_rest", REST, "in labels]", "in labels[:-1]]", "2 against the rest 0 times"),
        ("one_vs_rest", REST, "2 * (y == label) - 1", "y", "two signs"),
        ("one_vs_rest", REST, "sorted(set(y))", "range(len(set(y)))", "two signs"),
        ("one_vs_one", DUELS, "", "", "passed"),
        ("one_vs_one", DUELS, "sorted(set(y))", "list(dict.fromkeys(y))", "passed"),
        ("one_vs_one", DUELS, "> 0", "< 0", "[loser-picked]"),
        ("one_vs_one", DUELS, "> 0", "> 0.5", "has the most votes"),
        ("one_vs_one", DUELS, VOTE, "__import__('functools').reduce(lambda a, b: duel(a, b, x), labels)", "most votes"),
        ("one_vs_one", DUELS, "combinations(labels, 2)", "pairwise(labels)", "[wrong-binary-problems]"),
        ("one_vs_one", DUELS, "fit(np.vstack", "fit(0.1 + np.vstack", "fit takes rows of X"),
        ("one_vs_one", DUELS, "return [", "_ = [", "[no-return]"),
        ("macro_recall", RECALL, "", "", "passed"),
        ("macro_recall", RECALL, "return sum", "return balanced_accuracy_score(y_true, y_pred) or sum", "uses sklearn"),
        ("model_counts", COUNTS, "", "", "passed"),
        ("model_counts", COUNTS, "= k,", "= k - 1,", "[class-without-model]"),
        ("model_counts", COUNTS, "(k - 1) / 2", "(k + 1) / 2", "[pairs-with-itself]"),
        ("model_counts", COUNTS, "k * (k - 1) / 2", "2 * k - 3", "has 6 binary problems: 1 against 2, 1 against 3"),
        ("model_counts", COUNTS, "k**3 * m**2", "k**4 * m**2", "[sum-squared]"),
        ("model_counts", COUNTS, "k**3 * m**2", "k**3 * m", "One model sees 3 classes, which is 6 rows"),
        ("macro_recall", RECALL, "/ len(labels)", "/ len({*y_true, *y_pred})", "[predicted-classes]"),
        ("macro_recall", RECALL, "/ len(labels)", "/ 2", "should return"),
        ("macro_recall", RECALL, "/ (y_true == c)", "/ (y_pred == c)", "should return"),
        ("macro_recall", RECALL, "set(y_true)", "range(len(set(y_true)))", "[labels-assumed]"),
    ],
    ids=lambda value: value[:24],
)
def test_functions(expect, exercise, code, old, new, wanted):
    assert old in code
    expect(wanted, NAME, exercise, code.replace(old, new))


def test_each_department_has_titles_in_three_scripts():
    titles, departments = shop.titles()
    scripts = [unicodedata.name(title[0]).split()[0] for title in titles]
    assert scripts == (["LATIN"] * 8 + ["BENGALI"] * 6 + ["CYRILLIC"] * 6) * 3
    assert departments.tolist() == ["tea"] * 20 + ["phones"] * 20 + ["clothes"] * 20
    assert len(set(titles)) == 60


def test_the_best_accuracy_has_the_worst_macro_recall():
    X_train, X_test, y_train, y_test = datasets.split(*shop.outcomes())
    models = LogisticRegression(), SVC(kernel="linear"), SVC()
    pipelines = [make_pipeline(StandardScaler(), model.set_params(class_weight="balanced")) for model in models]
    predictions = [pipeline.fit(X_train, y_train).predict(X_test) for pipeline in pipelines]
    assert np.argmax([accuracy_score(y_test, each) for each in predictions]) == 2
    assert np.argmin([balanced_accuracy_score(y_test, each) for each in predictions]) == 2
    assert (np.sum(y_train == 2), np.sum(y_test == 2)) == (21, 9)
