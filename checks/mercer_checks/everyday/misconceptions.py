"""The mistakes that the everyday checks can confirm. Their ids are stable: sample answers and reports use them."""

from mercer_checks.verdict import Misconception as _M

# Numbers and arrays
WRONG_FACTOR = _M("wrong-factor", "Was out by a constant factor", "Look for a unit, or a total for a mean or a share.")
PER_CENT = _M("per-cent", "Mixed up per cent and a fraction", "Is a fraction asked for, or a percentage?")
DEGREES = _M("degrees", "Mixed up degrees and radians", "NumPy's and Python's angles are in radians.")
DIVISOR = _M("divisor", "Mixed up dividing by n and by n − 1", "NumPy divides by n and pandas by n − 1: see `ddof`.")
COMPLEMENT = _M("complement", "Gave one minus the answer", "Which of the two outcomes is asked about?")
OFF_BY_ONE = _M("off-by-one", "Was out by one", "Check where the counting starts, and whether its end is included.")
ROUNDED = _M("rounded", "Rounded too much", "Keep every digit until the end.")
TRANSPOSED = _M("transposed", "Swapped rows and columns", "What should each row stand for?")
WRONG_ORDER = _M("wrong-order", "Gave the right values in another order", "Check which comes first, or how to sort.")
MISSING_VALUES = _M("missing-values", "Left or made missing values", "Look for NaN in the data, 0/0 or the log of 0.")
WRONG_KIND = _M("wrong-kind", "Gave another kind of value than was asked for")
NOT_CALLED = _M("not-called", "Gave a function without calling it", "A method needs its brackets, as in `.mean()`.")
SPELLING = _M("spelling", "Differed in capitals, spaces or punctuation only")

# Tables
WRONG_LABELS = _M("wrong-labels", "Gave a table or a dict with other labels")
LABELS_SWAPPED = _M("labels-swapped", "Put the right values under the wrong labels")

# Plots
EMPTY_PLOT = _M("empty-plot", "Gave a plot with nothing on it", "Keep the axes that you drew on: plt.show() ends them.")
AXES_SWAPPED = _M("axes-swapped", "Swapped the axes of a plot", "The first argument runs across, and the second up.")
WRONG_PLOT = _M("wrong-plot", "Drew the right data as another kind of plot")
UNSORTED_LINE = _M("unsorted-line", "Joined the points of a line out of order", "Sort the points before joining them.")
UNLABELLED = _M("unlabelled", "Left a plot without a label that was asked for")

# Models
NOT_FITTED = _M("not-fitted", "Gave a model that was never fitted", "Call its `fit` with the training data.")
CONSTANT_MODEL = _M("constant-model", "Gave a model that predicts one value for every row")

# Printing
NOT_PRINTED = _M("not-printed", "Returned what should be printed", "Returning is not printing: use `print`.")
