"""The misconceptions that the checks can confirm. Their ids are stable: sample answers and reports use them."""

from dataclasses import replace

from mercer_checks.verdict import Misconception as _M

# Any answer
NOT_A_BOOL = _M(
    "not-a-bool", "Returned something other than True or False", "Return a comparison, or `.all()` of several."
)
TRANSPOSED = _M("transposed", "Swapped rows and columns", "Each point has a row, and each feature a column.")
STRAY_SYMBOL = _M("stray-symbol", "Used a symbol that the exercise does not have")
NOT_REAL = _M("not-real", "Gave a value that is complex or undefined", "Everything here must be a finite real number.")
NOT_FINITE = _M(
    "not-finite",
    "Computed NaN or infinity",
    "Look for a root or log of a negative number, a division by 0, or a NumPy integer that overflows past 9e18.",
)

# Formulas
ROUNDED_CONSTANT = _M(
    "rounded-constant", "Rounded an exact value", "Keep values exact: sp.sqrt(3) in code, or √3 and 1/3 in text."
)
SPECIAL_CASE = _M("special-case", "Solved one case, not the general one", "Redo your working with the symbol left in.")
NOT_EXPANDED = _M("not-expanded", "Did not multiply out", "Write a sum in which every term is a plain product.")
TERMS_MISSING = _M("terms-missing", "Left out whole terms", "Multiply the brackets out, and tick off each term.")
CROSS_TERMS_ONCE = _M(
    "cross-terms-once", "Counted each cross term once", "In (a + b)(a + b), how many times does ab appear?"
)

# Feature maps
CONSTANT_MISSING = _M(
    "constant-missing", "Left out the constant feature", "What is k(0, 0), and which feature could supply it?"
)
WEIGHTS_MISSING = _M(
    "weights-missing",
    "Used the bare monomials, with no weights",
    "If you scale one feature by c, what happens to its term in the inner product?",
)
WEIGHTS_NOT_ROOTED = _M(
    "weights-not-rooted",
    "Used the kernel's coefficients as the weights",
    "A weight is applied twice, once in φ(x) and once in φ(z).",
)
FEATURES_MIXED = _M(
    "features-mixed",
    "Added features together in place of listing them",
    "The sum of two features u and v contributes (u + v)(u′ + v′), cross terms included.",
)
ONLY_THE_DIAGONAL = _M(
    "only-the-diagonal", "Matched k(x, x) but not k(x, z)", "Lengths are not enough: try two different points."
)
FEATURE_OF_TWO_POINTS = _M(
    "feature-of-two-points", "Used z in a function of x", "Split each term into a part in x times the same part in z."
)
LINEAR_FEATURE = _M(
    "linear-feature", "Added a feature that is linear", "A plane can already use any linear function of the inputs."
)
BATCH_DEPENDENT = _M(
    "batch-dependent",
    "Made features that depend on the other rows",
    "A point's features must be the same in any company, or new data could not be compared with old.",
)
GRAM_RETURNED = _M(
    "gram-returned", "Returned the Gram matrix, not features", "You returned K. Return F, so that F Fᵀ = K."
)

# Series
OUTER_FACTOR_MISSING = _M(
    "outer-factor-missing", "Left out the factor that all terms share", "What must the feature be when n = 0?"
)
SIGN_LOST = _M("sign-lost", "Lost the alternating sign", "Check the sign at n = 0 and at n = 1.")
ROOT_OF_SQUARE = replace(SIGN_LOST, hint="Check the sign at n = 1, where u is negative. Beware: √(u²) is |u|, not u.")
FACTORIAL_MISSING = _M("factorial-missing", "Left out the factorial", "Write out the first four terms of the series.")
FACTORIAL_NOT_ROOTED = _M(
    "factorial-not-rooted", "Gave each feature the whole of n!", "φₙ(x) and φₙ(z) share one n! between them."
)
POWER_MISSING = _M("power-missing", "Gave the coefficient, not the term", "The term includes the variable's power.")
FACTOR_OF_TWO = _M("factor-of-two", "Lost the 2 of the cross term", "Expand (x − z)² again.")
INDEX_SHIFTED = _M("index-shifted", "Started the series at the wrong index", "The first term has n = 0.")

# Sets
EVERY_NUMBER = _M(
    "every-number",
    "Gave a condition that is always true",
    "Every real number meets yours. Did you join two conditions with “or”?",
)
ENDS_LEFT_OUT = _M("ends-left-out", "Left out the ends of the interval", "Is the inequality strict? Try an end itself.")
ENDS_WRONG = _M("ends-wrong", "Got the ends of the interval wrong", "Try each end itself.")
ONLY_THE_ENDS = _M("only-the-ends", "Solved the equation, not the inequality", "What about the points in between?")
INEQUALITY_REVERSED = _M("inequality-reversed", "Reversed the inequality", "Try one easy value on each side.")
NEGATIVES_LEFT_OUT = _M("negatives-left-out", "Left out the negative values", "The variable is allowed to be negative.")
ONE_SIDE_ONLY = _M("one-side-only", "Gave an upper bound and no lower one", "Try a large negative value.")

# PSD matrices
NOT_SYMMETRIC = _M("not-symmetric", "Gave a matrix that is not symmetric", "A Gram matrix equals its transpose.")
ENTRIES_NOT_EIGENVALUES = _M(
    "entries-not-eigenvalues",
    "Judged PSD by the signs of the entries",
    "PSD is about cᵀKc for every c. The signs of the entries off the diagonal do not settle it.",
)
NEGATIVE_ENTRY = _M(
    "negative-entry", "Took a negative entry for a negative eigenvalue", "A PSD matrix can have negative entries."
)
ZERO_EIGENVALUE = _M("zero-eigenvalue", "Took singular for not PSD", "Semidefinite allows an eigenvalue of 0.")
ZERO_VECTOR = _M("zero-vector", "Gave the zero vector as a witness", "The zero vector gives 0 for every matrix.")
ZERO_FORM = _M("zero-form", "Took cᵀKc = 0 for a witness", "A PSD matrix can give 0 too. It must be below 0.")
ONE_SIGN = _M(
    "one-sign", "Gave a witness whose entries share a sign", "K has no negative entry, so which products cᵢcⱼ can help?"
)
LOOSE_SYMMETRY = _M(
    "loose-symmetry",
    "Allowed too much asymmetry",
    "Compare the greatest difference between K and Kᵀ with the greatest entry. A mean or a norm can hide one entry.",
)
SYMMETRY_UNCHECKED = _M(
    "symmetry-unchecked",
    "Did not test for symmetry",
    "Test symmetry yourself: eigvalsh and cholesky read one triangle and assume the other.",
)
SINGULAR_REJECTED = _M(
    "singular-rejected",
    "Rejected singular PSD matrices",
    "Semidefinite allows an eigenvalue of 0, and in floats a 0 can come out just below it.",
)
ZERO_REJECTED = _M("zero-rejected", "Rejected the zero matrix", "What is your tolerance when every entry is 0?")
LEADING_MINORS = _M(
    "leading-minors",
    "Tested only the leading minors",
    "If the top left entry is 0, what must hold for the bottom right one?",
)
DETERMINANT_ONLY = _M(
    "determinant-only", "Trusted the determinant", "The determinant is the product of the eigenvalues, signs and all."
)
SMALL_MINORS_ONLY = _M(
    "small-minors-only", "Tested only small blocks of the matrix", "Every block can be PSD while the whole is not."
)
NO_TOLERANCE = _M(
    "no-tolerance", "Allowed too little for rounding", "Print the eigenvalues of X @ X.T for a tall X. Are the zeros 0?"
)
EXACT_SYMMETRY = _M(
    "exact-symmetry", "Demanded exact symmetry of floats", "Compare K − Kᵀ with a small multiple of K's largest entry."
)
LOOSE_TOLERANCE = _M(
    "loose-tolerance", "Allowed too much for rounding", "Rounding errors are near 1e-16 of the largest eigenvalue."
)
ABSOLUTE_TOLERANCE = _M(
    "absolute-tolerance",
    "Used a tolerance that ignores the scale",
    "A change of units must not change the answer. Beware the default atol of np.allclose.",
)

# Derivations
NO_EVIDENCE = _M("no-evidence", "Answered yes or no, with no evidence")
NOT_A_STEP = _M(
    "not-a-step",
    "Used a formula in place of a rule",
    "Nest calls of the rules, with arguments in the order of the table; as a kernel, the number 1 is constant(1). "
    "To refute, call refutation(points, c).",
)
NEGATIVE = _M(
    "negative-multiple", "Used a negative constant or multiple", "Subtraction is not a rule. Is it a kernel at all?"
)
NOT_A_CONSTANT = _M("not-a-constant", "Used a function as a constant", "To bring in a function of x, use scale.")
POWER_NOT_WHOLE = _M("power-not-whole", "Used a negative or fractional power", "A power is a repeated product.")
OTHER_KERNEL = _M("other-kernel", "Derived a different kernel", "Compare what you built with the target, part by part.")
NOT_A_FLOAT = _M(
    "not-a-float",
    "Gave NumPy a huge whole number or a sympy object",
    "NumPy's functions take neither whole numbers as large as 21! nor sympy objects. Convert with float().",
)


def behind(error: str) -> _M | None:
    """The mistake behind an exception whose own words do not help a learner."""
    return NOT_A_FLOAT if "loop of ufunc does not support argument" in error else None
