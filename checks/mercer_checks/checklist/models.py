"""Descriptions of models and grids, and what each library class is for."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

UNKNOWN = "?"  # a parameter's value, or a metric, that cannot be told
CALLABLE = "callable"  # a parameter's value when it is a function, such as a custom kernel

Kind = Literal[
    "svm",  # SVC, SVR, NuSVC, NuSVR
    "linear",  # a linear, logistic or dummy model
    "predictor",  # any other model that predicts
    "scaler",
    "learner",  # any other step that learns from rows: imputer, PCA, selector, vectoriser
    "resampler",
    "stateless",  # also "passthrough", and encoders of labels and categories
    "pipeline",  # its parts run in order
    "union",  # its parts are steps side by side: ColumnTransformer, FeatureUnion
    "wrapper",  # its parts are models that get its features: one-vs-rest, calibration, voting, an inner search
    "unknown",
]


@dataclass(frozen=True)
class Axis:
    """The values tried for one parameter. For a distribution, `values` is its two ends, or empty if unknown."""

    values: tuple["Param", ...] = ()
    spacing: Literal["listed", "linear", "log", "unknown"] = "listed"
    refines: bool = False  # its values are computed from an earlier search's winner


@dataclass(frozen=True)
class Model:
    """An estimator as it was when it was used."""

    name: str  # its class
    kind: Kind
    # Parameters that the code gave. A default is left out, but `coef0=0` is not, if that can be told.
    params: dict[str, "Param"] = field(default_factory=dict)
    # What it is made of, by the names that `set_params` uses. A scaler of the target is no part.
    parts: tuple[tuple[str, "Model"], ...] = ()

    def walk(self) -> Iterator["Model"]:
        yield self
        for _, part in self.parts:
            yield from part.walk()

    def has(self, *kinds: Kind) -> bool:
        return any(model.kind in kinds for model in self.walk())

    def given(self, name: str, default: "Param" = None) -> "Param":
        """A parameter's value. The key UNKNOWN in `params` means that others may have been given unseen."""
        return self.params.get(name, UNKNOWN if UNKNOWN in self.params else default)

    @property
    def may_learn(self) -> bool:
        return self.has("scaler", "learner", "resampler", "unknown", *PREDICTORS)

    @property
    def kernel(self) -> "Param":
        return self.given("kernel", "rbf") if self.kind == "svm" else None

    @property
    def core(self) -> "Model":
        """The estimator at the heart of pipelines and wrappers."""
        return self.parts[-1][1].core if self.parts and self.kind in ("pipeline", "wrapper") else self


Param: TypeAlias = str | float | bool | Axis | Model | None
Grid: TypeAlias = dict[str, Axis]  # keys as the search was given them, such as "svc__C"

_CLASSES: dict[Kind, str] = {
    "svm": "SVC SVR NuSVC NuSVR",
    "linear": """LinearSVC LinearSVR LogisticRegression LogisticRegressionCV LinearRegression Ridge RidgeCV
        RidgeClassifier RidgeClassifierCV Lasso LassoCV LassoLars Lars ElasticNet ElasticNetCV SGDClassifier
        SGDRegressor Perceptron PassiveAggressiveClassifier PassiveAggressiveRegressor BayesianRidge ARDRegression
        HuberRegressor TheilSenRegressor QuantileRegressor PoissonRegressor DummyClassifier DummyRegressor
        LinearDiscriminantAnalysis""",
    "predictor": """KernelRidge OneClassSVM GaussianNB MultinomialNB BernoulliNB ComplementNB CategoricalNB
        NearestCentroid QuadraticDiscriminantAnalysis IsotonicRegression IsolationForest LocalOutlierFactor
        EllipticEnvelope LabelPropagation LabelSpreading""",
    "scaler": """StandardScaler MinMaxScaler MaxAbsScaler RobustScaler QuantileTransformer PowerTransformer""",
    "learner": """SimpleImputer KNNImputer IterativeImputer Imputer PCA RandomizedPCA KernelPCA IncrementalPCA
        SparsePCA TruncatedSVD NMF FastICA FactorAnalysis LatentDirichletAllocation SelectKBest SelectPercentile
        SelectFpr SelectFdr SelectFwe GenericUnivariateSelect SelectFromModel RFE RFECV SequentialFeatureSelector
        VarianceThreshold CountVectorizer TfidfVectorizer TfidfTransformer KBinsDiscretizer SplineTransformer
        TargetEncoder Nystroem KernelCenterer KMeans MiniBatchKMeans GaussianMixture Isomap TSNE UMAP
        LocallyLinearEmbedding NeighborhoodComponentsAnalysis PLSRegression CCA""",
    "resampler": """SMOTE SMOTENC SMOTEN SVMSMOTE KMeansSMOTE BorderlineSMOTE ADASYN RandomOverSampler
        RandomUnderSampler NearMiss TomekLinks ClusterCentroids EditedNearestNeighbours SMOTEENN SMOTETomek""",
    "stateless": """Normalizer Binarizer FunctionTransformer PolynomialFeatures HashingVectorizer FeatureHasher
        DictVectorizer LabelEncoder LabelBinarizer MultiLabelBinarizer OneHotEncoder OrdinalEncoder RBFSampler
        AdditiveChi2Sampler SkewedChi2Sampler GaussianRandomProjection SparseRandomProjection MissingIndicator""",
    "pipeline": "Pipeline",
    "union": "ColumnTransformer FeatureUnion",
    "wrapper": """OneVsRestClassifier OneVsOneClassifier OutputCodeClassifier MultiOutputClassifier
        MultiOutputRegressor ClassifierChain RegressorChain CalibratedClassifierCV FrozenEstimator
        TransformedTargetRegressor BaggingClassifier BaggingRegressor AdaBoostClassifier AdaBoostRegressor
        VotingClassifier VotingRegressor StackingClassifier StackingRegressor SelfTrainingClassifier
        TunedThresholdClassifierCV FixedThresholdClassifier GridSearchCV RandomizedSearchCV HalvingGridSearchCV
        HalvingRandomSearchCV BayesSearchCV OptunaSearchCV""",
}
_KINDS = {name: kind for kind, names in _CLASSES.items() for name in names.split()}
PREDICTORS: tuple[Kind, ...] = ("svm", "linear", "predictor")
# The names of library functions that both front ends know.
SCALING = "scale minmax_scale robust_scale maxabs_scale quantile_transform power_transform zscore"
DECOMPOSING = "eigvalsh eigvals eigh eig eigsh eigs cholesky cho_factor ldl"
PASSTHROUGH = Model("passthrough", "stateless")
_MOST_CANDIDATES = 200


def kind_of(class_name: str) -> Kind:
    """What a class of scikit-learn or its relatives is for."""
    return _KINDS.get(class_name, "predictor" if class_name.endswith(("Classifier", "Regressor")) else "unknown")


def with_param(model: Model, key: str, value: Param) -> Model:
    """The model after `set_params(**{key: value})`."""
    head, _, rest = key.partition("__")
    if head not in dict(model.parts):
        return replace(model, params={**model.params, key: value})

    def changed(part: Model) -> Model:
        if rest:
            return with_param(part, rest, value)
        if isinstance(value, Model):
            return value
        return PASSTHROUGH if value in ("passthrough", "drop", None) else Model(UNKNOWN, "unknown")

    return replace(model, parts=tuple((name, changed(part) if name == head else part) for name, part in model.parts))


def candidates(model: Model, grids: tuple[Grid, ...]) -> Iterator[Model]:
    """One model for each choice of steps and kernel in the grids. Its other searched parameters hold their Axis."""
    for grid in grids or ({},):
        keys = sorted(grid, key=lambda key: key.count("__"))  # a step is put in place before its parameters are set
        options = [grid[key].values if _is_structural(model, key, grid[key]) else (grid[key],) for key in keys]
        for values in itertools.islice(itertools.product(*options), _MOST_CANDIDATES):
            candidate = model
            for key, value in zip(keys, values, strict=True):
                candidate = with_param(candidate, key, value)
            yield candidate


def _is_structural(model: Model, key: str, axis: Axis) -> bool:
    name = key.rpartition("__")[2]
    is_step = any(name in dict(inner.parts) for inner in model.walk())
    return axis.spacing == "listed" and bool(axis.values) and (name == "kernel" or is_step)
