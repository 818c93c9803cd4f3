"""What both front ends know of scikit-learn and its relatives. None of them is imported: that would take a second."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal[
    "svm",  # SVC, SVR, NuSVC, NuSVR
    "linear",  # a linear, logistic or dummy model
    "predictor",  # any other model that predicts
    "scaler",
    "learner",  # any other step that learns from rows: imputer, PCA, selector, vectoriser, clustering
    "resampler",
    "stateless",  # also "passthrough", and encoders of labels and categories
    "pipeline",  # its parts run in order
    "union",  # its parts are steps side by side: ColumnTransformer, FeatureUnion
    "wrapper",  # its parts are models that get its features: one-vs-rest, calibration, voting, an inner search
    "unknown",
]
Trait = Literal[
    "regressor",
    "probabilities",  # it has `predict_proba`, whatever its parameters
    "logistic",  # the sigmoid of its margin is its probability
    "machine",  # its C or gamma is that of an SVM
    "search",
    "frozen",  # fitting it leaves the model inside as it is
    "function",  # it applies its `func`
    "labels",  # it encodes the target
    "categories",  # it learns only which categories there are
    "rows",  # it puts rows, not columns, on one scale
    "copies",  # the rows that it adds are copies, or nearly
    "one-hot",  # every column that it gives holds only 0 and 1
    "either",  # it is one of its parts, and only a run would tell which
]
PREDICTORS: tuple[Kind, ...] = ("svm", "linear", "predictor")
COMPOUNDS: tuple[Kind, ...] = ("pipeline", "union", "wrapper")
UNKNOWN = "?"  # a name, a parameter's value or a metric that cannot be told


@dataclass(frozen=True)
class Facts:
    kind: Kind
    traits: tuple[Trait, ...] = ()
    positional: tuple[str, ...] = ()  # its first parameters, as far as they matter


def _of(kind: Kind, *traits: Trait, takes: str = "") -> Facts:
    return Facts(kind, traits, tuple((takes or "estimator" * (kind == "wrapper")).split()))


# Each class is written as `module.Name`. A bare name is in the module before it, and a module with a leading dot is
# scikit-learn's.
_TABLE = {
    _of("svm", "machine", takes="C kernel"): ".svm.SVC",  # old releases took these by position
    _of("svm", "machine"): ".svm.NuSVC",
    _of("svm", "machine", "regressor", takes="kernel"): ".svm.SVR",
    _of("svm", "machine", "regressor"): ".svm.NuSVR",
    _of("linear", "machine"): ".svm.LinearSVC",
    _of("linear", "machine", "regressor"): ".svm.LinearSVR",
    _of("linear", "logistic", "probabilities"): ".linear_model.LogisticRegression LogisticRegressionCV",
    _of("linear", "probabilities"): ".dummy.DummyClassifier .discriminant_analysis.LinearDiscriminantAnalysis",
    _of("linear"): """.linear_model.RidgeClassifier RidgeClassifierCV SGDClassifier Perceptron
        PassiveAggressiveClassifier""",
    _of("linear", "regressor"): """.dummy.DummyRegressor .linear_model.LinearRegression Ridge RidgeCV Lasso LassoCV Lars
        LarsCV LassoLars LassoLarsCV LassoLarsIC ElasticNet ElasticNetCV MultiTaskLasso MultiTaskLassoCV
        MultiTaskElasticNet MultiTaskElasticNetCV OrthogonalMatchingPursuit OrthogonalMatchingPursuitCV SGDRegressor
        PassiveAggressiveRegressor BayesianRidge ARDRegression HuberRegressor TheilSenRegressor QuantileRegressor
        PoissonRegressor GammaRegressor TweedieRegressor""",
    _of("predictor", "machine"): ".svm.OneClassSVM",
    _of("predictor", "machine", "regressor"): ".kernel_ridge.KernelRidge",
    _of("predictor", "probabilities"): """.naive_bayes.GaussianNB MultinomialNB BernoulliNB ComplementNB CategoricalNB
        .ensemble.RandomForestClassifier ExtraTreesClassifier GradientBoostingClassifier HistGradientBoostingClassifier
        .tree.DecisionTreeClassifier ExtraTreeClassifier .neighbors.KNeighborsClassifier RadiusNeighborsClassifier
        NearestCentroid .neural_network.MLPClassifier .gaussian_process.GaussianProcessClassifier
        .discriminant_analysis.QuadraticDiscriminantAnalysis .semi_supervised.LabelPropagation LabelSpreading""",
    _of("predictor", "regressor"): """.ensemble.RandomForestRegressor ExtraTreesRegressor GradientBoostingRegressor
        HistGradientBoostingRegressor .tree.DecisionTreeRegressor ExtraTreeRegressor .neighbors.KNeighborsRegressor
        RadiusNeighborsRegressor .neural_network.MLPRegressor .gaussian_process.GaussianProcessRegressor
        .isotonic.IsotonicRegression""",
    _of("predictor"): """.ensemble.IsolationForest .neighbors.LocalOutlierFactor .covariance.EllipticEnvelope
        .linear_model.SGDOneClassSVM qiskit_machine_learning.VQC""",
    _of("scaler"): """.preprocessing.StandardScaler MinMaxScaler MaxAbsScaler RobustScaler QuantileTransformer
        PowerTransformer""",
    _of("learner"): """.impute.SimpleImputer KNNImputer IterativeImputer .preprocessing.Imputer KBinsDiscretizer
        SplineTransformer TargetEncoder KernelCenterer .decomposition.PCA RandomizedPCA KernelPCA IncrementalPCA
        SparsePCA MiniBatchSparsePCA TruncatedSVD NMF MiniBatchNMF FastICA FactorAnalysis LatentDirichletAllocation
        DictionaryLearning MiniBatchDictionaryLearning .feature_selection.SelectKBest SelectPercentile SelectFpr
        SelectFdr SelectFwe GenericUnivariateSelect SelectFromModel RFE RFECV SequentialFeatureSelector
        VarianceThreshold .feature_extraction.text.CountVectorizer .kernel_approximation.Nystroem .cluster.KMeans
        MiniBatchKMeans BisectingKMeans AffinityPropagation AgglomerativeClustering FeatureAgglomeration Birch DBSCAN
        HDBSCAN OPTICS MeanShift SpectralClustering SpectralBiclustering SpectralCoclustering .mixture.GaussianMixture
        BayesianGaussianMixture .manifold.Isomap TSNE LocallyLinearEmbedding MDS ClassicalMDS SpectralEmbedding
        .neighbors.NeighborhoodComponentsAnalysis NearestNeighbors KNeighborsTransformer RadiusNeighborsTransformer
        KernelDensity .covariance.EmpiricalCovariance ShrunkCovariance LedoitWolf OAS MinCovDet GraphicalLasso
        GraphicalLassoCV .cross_decomposition.PLSSVD .ensemble.RandomTreesEmbedding .neural_network.BernoulliRBM
        umap.UMAP mlxtend.feature_selection.SequentialFeatureSelector ExhaustiveFeatureSelector boruta.BorutaPy
        skrebate.ReliefF mne.decoding.CSP category_encoders.LeaveOneOutEncoder CatBoostEncoder WOEEncoder CountEncoder
        JamesSteinEncoder MEstimateEncoder""",
    _of("learner", "regressor"): ".cross_decomposition.PLSRegression PLSCanonical CCA",
    _of("learner", "rows"): ".feature_extraction.text.TfidfVectorizer TfidfTransformer",
    _of("resampler", "copies"): """imblearn.over_sampling.SMOTE SMOTENC SMOTEN SVMSMOTE KMeansSMOTE BorderlineSMOTE
        ADASYN RandomOverSampler imblearn.combine.SMOTEENN SMOTETomek""",
    _of("resampler"): """imblearn.under_sampling.RandomUnderSampler NearMiss TomekLinks ClusterCentroids
        EditedNearestNeighbours RepeatedEditedNearestNeighbours AllKNN CondensedNearestNeighbour OneSidedSelection
        NeighbourhoodCleaningRule InstanceHardnessThreshold""",
    _of("stateless"): """.preprocessing.Binarizer PolynomialFeatures MultiLabelBinarizer .impute.MissingIndicator
        .feature_extraction.FeatureHasher DictVectorizer .feature_extraction.image.PatchExtractor
        .kernel_approximation.RBFSampler AdditiveChi2Sampler SkewedChi2Sampler PolynomialCountSketch
        .random_projection.GaussianRandomProjection SparseRandomProjection .decomposition.SparseCoder""",
    _of("stateless", "rows"): ".preprocessing.Normalizer .feature_extraction.text.HashingVectorizer",
    _of("stateless", "labels"): ".preprocessing.LabelEncoder LabelBinarizer",
    _of("stateless", "categories"): ".preprocessing.OrdinalEncoder category_encoders.BinaryEncoder BaseNEncoder",
    _of("stateless", "categories", "one-hot"): ".preprocessing.OneHotEncoder",
    _of("stateless", "function", takes="func"): ".preprocessing.FunctionTransformer",
    _of("pipeline", takes="steps"): ".pipeline.Pipeline",
    _of("union", takes="transformer_list"): ".pipeline.FeatureUnion",
    _of("union", takes="transformers"): ".compose.ColumnTransformer",
    _of("wrapper"): """.multiclass.OneVsRestClassifier OneVsOneClassifier OutputCodeClassifier
        .multioutput.MultiOutputClassifier ClassifierChain .semi_supervised.SelfTrainingClassifier
        .model_selection.TunedThresholdClassifierCV FixedThresholdClassifier nltk.SklearnClassifier""",
    _of("wrapper", "probabilities"): """.calibration.CalibratedClassifierCV .ensemble.BaggingClassifier
        AdaBoostClassifier""",
    _of("wrapper", "regressor"): """.multioutput.MultiOutputRegressor RegressorChain .ensemble.BaggingRegressor
        AdaBoostRegressor .linear_model.RANSACRegressor""",
    _of("wrapper", "regressor", takes="regressor"): ".compose.TransformedTargetRegressor",
    _of("wrapper", takes="estimators"): ".ensemble.VotingClassifier",
    _of("wrapper", "regressor", takes="estimators"): ".ensemble.VotingRegressor",
    _of("wrapper", takes="estimators final_estimator"): ".ensemble.StackingClassifier",
    _of("wrapper", "regressor", takes="estimators final_estimator"): ".ensemble.StackingRegressor",
    _of("wrapper", "frozen"): ".frozen.FrozenEstimator",
    _of("wrapper", "search", takes="estimator param_grid"): ".model_selection.GridSearchCV HalvingGridSearchCV",
    _of("wrapper", "search", takes="estimator param_distributions"): """.model_selection.RandomizedSearchCV
        HalvingRandomSearchCV skopt.BayesSearchCV optuna.OptunaSearchCV optuna_integration.OptunaSearchCV""",
}
# These offer scikit-learn's classes again, under the same names.
_LOOKALIKES = {"imblearn", "sklearnex", "daal4py", "cuml", "thundersvm", "dask_ml", "category_encoders", "fancyimpute"}
# No model of these libraries is a kernel SVM.
OTHER_MODELS = {"xgboost", "lightgbm", "catboost", "keras", "tensorflow", "torch", "statsmodels", "prophet", "hmmlearn"}

# The parameters that hold a list of named estimators, or one estimator, or a search's grid.
_PART_LISTS = ("steps", "transformers", "transformer_list", "estimators")
_SINGLE_PARTS = ("estimator", "regressor", "base_estimator", "final_estimator", "remainder")
GRIDS = ("param_grid", "param_distributions", "search_spaces")
HOLDERS = frozenset((*_PART_LISTS, *_SINGLE_PARTS))

# Functions and methods.
MAKERS = {"make_pipeline": "Pipeline", "make_union": "FeatureUnion", "make_column_transformer": "ColumnTransformer"}
PREDICTING = "predict predict_proba predict_log_proba decision_function"
CROSS_VALIDATING = "cross_val_score cross_validate cross_val_predict learning_curve permutation_test_score"
SCALING = "scale minmax_scale robust_scale maxabs_scale quantile_transform power_transform zscore"
RANKING_COLUMNS = "f_classif f_regression chi2 mutual_info_classif mutual_info_regression r_regression"
# Tests and measures of whole columns, by which code chooses among them.
TESTING_COLUMNS = """pearsonr spearmanr kendalltau pointbiserialr ttest_ind ttest_rel f_oneway kruskal mannwhitneyu
    ranksums wilcoxon ks_2samp chi2_contingency linregress crosstab mutual_info_score variance_inflation_factor
    permutation_importance"""
# Classes and methods of other libraries that learn a vocabulary, or its vectors, from the texts that they are given.
EMBEDDING = ("Word2Vec", "FastText", "Doc2Vec", "LdaModel", "build_vocab", "fit_on_texts")
FINDING_OUTLIERS = ("zscore()", "IsolationForest", "LocalOutlierFactor", "EllipticEnvelope")
PICTURING = ("TSNE", "MDS", "UMAP")  # unless a model gets what they give, it is only looked at
AUGMENTING = ("flip", "fliplr", "flipud", "mirror", "rot90", "rotate", "warpAffine", "pitch_shift", "time_stretch")
CURVES = ("roc_curve", "precision_recall_curve", "det_curve")  # each also gives thresholds
OPTIMISING = "minimize minimize_scalar curve_fit least_squares fmin fmin_bfgs"
DECOMPOSING = "eigvalsh eigvals eigh eig eigsh eigs cholesky cho_factor ldl"
SAVING = (
    "to_csv",
    "to_parquet",
    "to_pickle",
    "to_excel",
    "save",
    "savez",
    "savez_compressed",
    "savetxt",
    "save_npz",
    "dump",
)
# Text that holds one of these has a step that learns from rows.
LEARNING = re.compile(r"(?<!le)(?<!ncoder)\.fit_(transform|resample)\(|Scaler\(|fillna\(.*\.(mean|median|mode)\(")
# Text that holds none of these cannot train or score a model.
MODELLING = re.compile(r"\.(fit|score|predict)\w*\s*\(|_(score|split)\s*\(|cross_val|SV[CR]\s*\(|Scaler\s*\(")


def _qualified() -> dict[str, Facts]:
    classes, module = {}, ""
    for facts, entries in _TABLE.items():
        for given, _, name in (entry.rpartition(".") for entry in entries.split()):
            module = f"sklearn{given}" if given.startswith(".") else given or module
            classes[f"{module}.{name}"] = facts
    return classes


CLASSES = _qualified()
# Within a library the module is no guide: classes move between releases, and are defined in private ones.
_BY_LIBRARY = {(path.partition(".")[0], path.rpartition(".")[2]): facts for path, facts in CLASSES.items()}
_BY_LIBRARY |= {(UNKNOWN, name): facts for (_, name), facts in _BY_LIBRARY.items()}


def facts_of(path: str) -> Facts:
    """What is known of the class with this dotted name. `?.SVC` is a name from a star import."""
    library, name = path.partition(".")[0], path.rpartition(".")[2]
    listed = _BY_LIBRARY.get((library, name)) or (library in _LOOKALIKES and _BY_LIBRARY.get(("sklearn", name)))
    if listed:
        return listed
    if name.endswith("Regressor"):  # other libraries keep scikit-learn's custom
        return _of("predictor", "regressor")
    is_network = library in ("keras", "tensorflow") and name in ("Sequential", "Model")
    return _of("predictor" if name.endswith("Classifier") or is_network else "unknown")


def parts_in(params: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """What gets the features inside an estimator with these parameters, by the names that `set_params` uses."""
    lists = [params[key] for key in _PART_LISTS if params.get(key) is not None]
    steps = [step for each in lists for step in (each if isinstance(each, list | tuple) else [each])]
    named = [step if isinstance(step, list | tuple) and len(step) > 1 else (UNKNOWN, step) for step in steps]
    named += [(key, params[key]) for key in _SINGLE_PARTS if not isinstance(params.get(key), str | None)]
    return [(step[0] if isinstance(step[0], str) else UNKNOWN, step[1]) for step in named]
