"""Every version of 06 to 08 can be solved, and not by the answer to another."""

import pytest

from mercer_checks.versions import Version

CLAIMS = ("sigmoid", "minimum", "coef0", "repeats", "straight", "units", "unique", "overfit")
EXERCISES = [
    ("selection", "split"),
    ("selection", "poly_value"),
    *(("classes", each) for each in ("twins", "related_refuted", "model_counts")),
    *(("review", f"claim_{each}") for each in CLAIMS),
]


@pytest.mark.parametrize(("assignment", "exercise"), EXERCISES)
def test_each_version_has_its_own_answer(request, assignment, exercise):
    notebook = request.getfixturevalue(assignment)
    versions = notebook.versions(exercise)
    assert len(versions) >= 12
    for version, other in zip(versions, [*versions[1:], versions[0]], strict=True):
        notebook.expect("passed", exercise, version=version)
        notebook.expect("FAILED", exercise, version=version, answered_for=other)


@pytest.mark.parametrize(
    ("exercise", "code", "wanted"),
    [
        ("twins", "twins = ['abab', 'baba']", "must have 'kettle'"),
        ("twins", "twins = ['KETTLE ababa aba ', 'kettle aba ababa ']", "passed"),
        ("related_refuted", "texts, c = ['tea', 'teapot', 'pot'], [1, -1, 1]", "not among your strings"),
        ("related_refuted", "texts, c = ['tea', 'teapot', 'pot', 'doormat'], [1, -1, 1, 0.1]", "do all the work"),
        ("related_refuted", "texts, c = ['doormat', 'mat tea', 'tea'], [1, -1, 1]", "passed"),
        ("model_counts", "ovr_models = ovo_models = 3 * k", "[classes-miscounted]"),
        ("model_counts", "ovr_models = ovo_models = k + 1", "Each is solved 3 times"),
    ],
)
def test_what_a_version_of_07_adds(classes, first_version, exercise, code, wanted):
    classes.expect(wanted, exercise, code, version=first_version)


def test_a_title_gram_is_for_its_own_n(classes):
    for version in classes.versions("title_gram"):
        classes.expect("passed", "title_gram", version=version)
        classes.expect("your entry for", "title_gram", version=version, answered_for=Version("", "salt"))


@pytest.mark.parametrize("claim", CLAIMS)
def test_a_claim_is_true_for_some_students_and_false_for_others(review, claim):
    verdicts, exercise = [], f"claim_{claim}"
    for version in review.versions(exercise):
        review.expect("passed", exercise, version=version)
        verdicts.append(bool(review.names[exercise][0]))
    assert 5 <= sum(verdicts) <= 7
    review.expect("FAILED", exercise, version=version, answered_for=Version("", "salt"))


@pytest.mark.parametrize(
    ("claim", "answer", "wanted"),
    [
        ("sigmoid", "True, 'ln(3) / (2s)'", "passed"),
        ("sigmoid", "True, '0.55 / s'", "passed"),
        ("sigmoid", "True, 0.003", "[limit-too-low]"),
        ("sigmoid", "False, (1, 2)", "one formula"),
        ("minimum", "False, '(1 + 2s) / s²'", "[limit-too-high]"),  # from the diagonal alone
        ("minimum", "False, 0.4", "For s = 1,"),  # right for the claim's own s
        ("minimum", "False, 2 / __import__('sympy').Symbol('s')", "passed"),
        ("minimum", "False, 't <= 2/s'", "passed"),
        ("minimum", r"False, r'$0 < t \leq \frac{2}{s}$'", "passed"),
        ("minimum", "False, __import__('sympy').sympify('2/s > t')", "passed"),
        ("minimum", "False, 't < 3/s'", "[limit-too-high]"),
        ("minimum", "False, 't >= 2/s'", "a condition where a formula belongs"),
        ("minimum", "True, '2 / s'", "[verdict-against-evidence]"),
        ("coef0", "False, '4 / s^2 - s^2'", "[limit-too-low]"),
        ("repeats", "True, lambda s: 1 / (2 * s**2)", "not a function"),
        ("repeats", "True, 'C / s'", "C"),
        ("straight", "False, '4/s + (4 + s^2) / (2s)'", "[limit-too-high]"),  # until the row is on the wrong side
        ("units", "False, 'sqrt(1 - s)'", "which is not from"),
        ("units", "False, '1 / (s - 3)'", "which is not from"),
        ("unique", "True, '2 / (3 s^2)'", "[limit-too-low]"),  # without the mislabelled rows
        ("overfit", "True, '1 / s^2'", "[limit-too-high]"),
    ],
)
def test_a_students_claim_takes_the_formula_of_its_limit(review, first_version, claim, answer, wanted):
    review.expect(wanted, f"claim_{claim}", f"claim_{claim} = {answer}", version=first_version)
