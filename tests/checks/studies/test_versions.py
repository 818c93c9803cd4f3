"""Every version of 06 to 08 can be solved, and not by the answer to another."""

import pytest

CLAIMS = ("sigmoid", "minimum", "coef0", "repeats", "straight", "units", "unique", "overfit")
EXERCISES = [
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


@pytest.mark.parametrize(
    ("claim", "evidence", "wanted"),
    [
        ("sigmoid", "[1, 2]", "from 10 to 15"),
        ("sigmoid", "[10, 15]", "passed"),
        ("coef0", "[[1], [1]], [0, 1], 5, 1", "about coef0 = 3.5"),
        ("coef0", "[[1], [1]], [0, 1], 5, 3.5", "gets 1 wrong"),
        ("straight", "[[-1, 0], [1, 0]], [0, 1], 3", "not the line x₂ = 2 x₁"),
        ("unique", "[1, 1, -1], [1, 1, 0], [0.5, 0, 0.5], [0, 0.5, 0.5]", "in yours none does"),
        ("overfit", "np.eye(60), np.arange(60) % 2", "about 61 features"),
    ],
)
def test_what_a_version_of_08_adds(review, first_version, claim, evidence, wanted):
    review.expect(wanted, f"claim_{claim}", f"claim_{claim} = False, ({evidence})", version=first_version)
