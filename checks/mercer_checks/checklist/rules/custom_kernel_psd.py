"""Check that a custom kernel's Gram matrix is positive semi-definite.

Not every similarity is a kernel. With an indefinite matrix the SVM's problem is no longer convex, and the solver
gives no warning. Compute the eigenvalues, or a Cholesky factor, of the matrix that is fitted on. Rounding,
down to -1e-8 of the largest eigenvalue, is fine.

Without `--run`, a matrix that is checked gets `unknown`, unless it is positive semi-definite by construction.

Wrong:

```python
K = np.tanh(X @ X.T)
model = SVC(kernel="precomputed").fit(K, y)
```

Right:

```python
K = rbf_kernel(X)
eigenvalues = np.linalg.eigvalsh(K)
assert eigenvalues[0] >= -1e-8 * eigenvalues[-1]
model = SVC(kernel="precomputed").fit(K, y)
```
"""

from collections.abc import Iterator

from mercer_checks.checklist.events import PsdCheck
from mercer_checks.checklist.findings import Doubt, Evidence, Finding, Sound
from mercer_checks.checklist.models import CALLABLE
from mercer_checks.checklist.sklearn_facts import UNKNOWN
from mercer_checks.checklist.study import Study

LEVEL = "error"

_ROUNDING = -1e-8
_NOT_CONVEX = "the SVM's problem is not convex, and the solver will not warn you."


def check(study: Study) -> Iterator[Evidence]:
    checks = list(study.trace.of(PsdCheck))
    checked = {gram for each in checks for gram in each.grams or ()}
    for training, model in study.models:
        kernels = [part.kernel for part in model.walk()]
        gram = training.gram
        if CALLABLE not in kernels and "precomputed" not in kernels:
            if UNKNOWN in kernels or model.core.kind == "unknown":
                yield Doubt("A model's kernel cannot be told.", training.place)
        elif gram and gram.least is not None and gram.least < _ROUNDING:
            yield Finding(
                training.place,
                f"The Gram matrix is not PSD: its least eigenvalue is {gram.least:.2g} times the largest in size.",
                f"It is no kernel, so {_NOT_CONVEX}",
                "build the kernel from sums and products of known kernels, or clip the negative eigenvalues.",
                "fitted on an indefinite matrix",
            )
        elif gram and gram.id in checked:
            unseen = Doubt("Whether the matrix is PSD is known only when the code runs.", training.place)
            yield unseen if gram.least is None else Sound()
        elif any(each.grams is None or (each.grams and not gram) for each in checks) or not study.trace.complete:
            yield Doubt("It cannot be told whether the matrix that is checked is the Gram matrix.", training.place)
        else:
            yield Finding(
                training.place,
                "The custom kernel's Gram matrix is never checked for negative eigenvalues.",
                f"If it is not PSD, {_NOT_CONVEX}",
                "compute np.linalg.eigvalsh(K) on the training rows, and require least >= -1e-8 * largest.",
                "fitted with a custom kernel",
                tuple((each.place, "checks another matrix") for each in checks[:1]),
            )
