"""Wrong answers to assignments 01 to 04 are told what is wrong, and not only which numbers differ."""

import pytest

CIRCLE = "def circle(w, b):\n c1, c2 = -w[:2] / (2 * w[2])\n return "
PRODUCT = "def product_features(A, B):\n p = range(A.shape[1])\n return "
OUTER = "outer = sp.exp(-x**2 / (2 * r**2)); middle = "
ORDER = "from scipy.stats import poisson\norder_needed = lambda g, R, error: "

ANSWERS = {
    ("01_feature_maps", "xor_feature"): [("x3 = [x1 * x2, x1]", "must have 1 entry")],
    ("01_feature_maps", "ring_circle"): [
        (CIRCLE + "-c1, -c2, np.sqrt(c1**2 + c2**2 - b / w[2])", "[centre-sign]"),
        (CIRCLE + "2 * c1, 2 * c2, np.sqrt(4 * (c1**2 + c2**2) - b / w[2])", "[centre-not-halved]"),
        (CIRCLE + "c1, c2, np.sqrt(-b / w[2])", "[square-not-balanced]"),
        (CIRCLE + "c1, c2, np.sqrt(c1**2 + c2**2 - b)", "[w3-ignored]"),
        (CIRCLE + "c1, c2, np.sqrt(w[0]**2 + w[1]**2 - 4 * b * w[2]) / (2 * w[2])", "w3 is negative"),
        (CIRCLE + "c1, c2, np.sqrt(c1**2 + c2**2 + b / w[2])", "Hint: Divide by w3"),
        ("circle = lambda w, b: pitfalls.CIRCLE[0].computes(w, b)", "belongs to the checks"),
    ],
    ("02_psd", "psd_rbf"): [("B = np.eye(2)", "inner product of rows")],
    ("03_closure", "closure_product"): [
        (PRODUCT + "A * B.sum(axis=1)[:, None]", "k1 = 5 and k2 = 13"),
        (PRODUCT + "A * B.sum(axis=1)[:, None]", "how many terms"),
        (PRODUCT + "np.transpose([A[:, i] * B[:, j] for i in p for j in p if i <= j])", "[pairs-missing]"),
        (PRODUCT + "np.einsum('ni,nj->n', A, B)[:, None]", "[products-summed]"),
        (PRODUCT + "np.einsum('ni,nj->nij', A, B)", "The numbers are right"),
        (PRODUCT + "np.kron(A, B)", "Work row by row"),
    ],
    ("04_rbf_taylor", "rbf_split"): [
        (OUTER + "sp.exp(t / (2 * r**2))", "[factor-of-two]"),
        (OUTER + "sp.exp(2 * t / r**2)", "[middle-factor]"),
        ("outer = sp.exp(-x**2 / r**2); middle = sp.exp(t / r**2)", "[outer-factor]"),
        ("outer = 0; middle = 1", "[outer-factor]"),
    ],
    ("04_rbf_taylor", "rbf_term"): [
        ("series_centre = 5; phi_n = 'e^(-γ(x - 5)²) |x - 5|ⁿ √((2γ)ⁿ/n!)'", "[sign-lost]"),
        ("series_centre = 5; phi_n = 'e^(-γ(x - 5)²) (x - 5)ⁿ √(γⁿ/n!)'", "At x = 6, z = 6"),
    ],
    ("04_rbf_taylor", "rbf_order"): [
        (ORDER + "poisson.isf(error, 2 * g * R**2) - 1", "[last-to-fail]"),
        (ORDER + "poisson.isf(error, 2 * g * R)", "[poisson-mean]"),
        (ORDER + "min(60, poisson.isf(error, 2 * g * R**2))", "Order 67 leaves an error of 1.3e-06"),
        (ORDER + "poisson.isf(min(error, 0.4), 2 * g * R**2)", "error = 0.5"),
    ],
}


@pytest.mark.parametrize(
    ("place", "code", "wanted"), [(place, *row) for place, rows in ANSWERS.items() for row in rows]
)
def test_a_failure_names_its_cause(expect, place, code, wanted):
    expect(wanted, *place, code)
