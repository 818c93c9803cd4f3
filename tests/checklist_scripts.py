"""The labelled scripts of tests/checks/checklist/scripts. They are invented, and model-labelled.

Each starts with a line `=== title | rule verdict | ... | needs what`, the last only if it cannot be run here.
"""

from dataclasses import dataclass
from pathlib import Path

PRELUDE = """\
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification, make_moons
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, classification_report, f1_score, log_loss, roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV, RepeatedStratifiedKFold
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, LabelEncoder, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVC, SVR, NuSVC
def svm(**options):
    return make_pipeline(StandardScaler(), SVC(**options))
X, y = make_classification(n_samples=200, n_features=5, random_state=0)
cols = ["u", "v", "w"]
df = pd.DataFrame(X[:, :3], columns=cols).assign(y=y)
A, B, a, b = train_test_split(X, y, random_state=0)
"""


@dataclass(frozen=True)
class Script:
    title: str
    code: str
    static: dict[str, str]  # the verdicts without running it
    runs: bool


def scripts_in(folder):
    for file in sorted(folder.glob("*.txt")):
        for block in f"\n{file.read_text('utf-8')}".split("\n=== ")[1:]:
            heading, _, code = block.partition("\n")
            title, *claims = heading.split(" | ")
            verdicts = dict(claim.split() for claim in claims)
            runs = verdicts.pop("needs", None) is None
            yield Script(title, f"{PRELUDE}{code}\n", verdicts, runs)


SCRIPTS = list(scripts_in(Path(__file__).parent / "checks" / "checklist" / "scripts"))
