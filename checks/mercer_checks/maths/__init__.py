"""Checks of mathematical answers. Each `check_*` function displays its verdict, then returns None or raises."""

from mercer_checks.checking import Mistake, check_that, verdict_of
from mercer_checks.maths import rules
from mercer_checks.maths.algebra.reading import read_expression, read_matrix, read_vector
from mercer_checks.maths.algebra.showing import coefficient
from mercer_checks.maths.problems import maximise, minimise
from mercer_checks.maths.topics.approximations import check_forecast, check_fourier_features, check_nystrom_features
from mercer_checks.maths.topics.closure import check_kernel_or_not, check_refutation
from mercer_checks.maths.topics.duality import (
    check_dual_constraint,
    check_dual_function,
    check_lagrangian,
    check_multiplier_range,
    check_stationary,
)
from mercer_checks.maths.topics.feature_functions import check_feature_function, table
from mercer_checks.maths.topics.feature_maps import check_feature_map, check_separable, check_series_feature
from mercer_checks.maths.topics.feature_space import (
    check_combination,
    check_eigen_expansion,
    check_inner_products,
    check_spectrum,
)
from mercer_checks.maths.topics.functions import Example, check_function
from mercer_checks.maths.topics.graphs import check_graph_kernel, check_twin_graphs
from mercer_checks.maths.topics.identities import check_expansion, check_identity, check_real, check_taylor_term
from mercer_checks.maths.topics.multiclass import (
    check_macro_recall,
    check_one_vs_one,
    check_one_vs_rest,
    check_score_table,
)
from mercer_checks.maths.topics.optima import check_kkt, check_minimiser, check_optimal
from mercer_checks.maths.topics.projections import (
    check_centring,
    check_gaussian_process,
    check_prediction,
    check_principal_axes,
)
from mercer_checks.maths.topics.psd import check_gram_factor, check_not_psd, check_psd, check_psd_range, check_witness
from mercer_checks.maths.topics.psd_examples import float_psd_examples, whole_psd_examples
from mercer_checks.maths.topics.rbf import check_rbf_feature, check_rbf_features, check_rbf_limit, check_three_factors
from mercer_checks.maths.topics.reduction_costs import check_reduction_size
from mercer_checks.maths.topics.sets import check_set
from mercer_checks.maths.topics.solvers import (
    check_hinge_losses,
    check_perceptron,
    check_risk,
    check_smo_step,
    check_svm_solver,
)
from mercer_checks.maths.topics.strings import (
    check_normalised_gram,
    check_same_features,
    check_string_features,
    check_string_refutation,
)
from mercer_checks.maths.topics.svm import (
    check_decision_function,
    check_kernel_ridge,
    check_kkt_checker,
    check_precomputed_svm,
    check_svm_multipliers,
)

__all__ = [
    "Example",
    "Mistake",
    "check_centring",
    "check_combination",
    "check_decision_function",
    "check_dual_constraint",
    "check_dual_function",
    "check_eigen_expansion",
    "check_expansion",
    "check_feature_function",
    "check_feature_map",
    "check_forecast",
    "check_fourier_features",
    "check_function",
    "check_gaussian_process",
    "check_gram_factor",
    "check_graph_kernel",
    "check_hinge_losses",
    "check_identity",
    "check_inner_products",
    "check_kernel_or_not",
    "check_kernel_ridge",
    "check_kkt",
    "check_kkt_checker",
    "check_lagrangian",
    "check_macro_recall",
    "check_minimiser",
    "check_multiplier_range",
    "check_normalised_gram",
    "check_not_psd",
    "check_nystrom_features",
    "check_one_vs_one",
    "check_one_vs_rest",
    "check_optimal",
    "check_perceptron",
    "check_precomputed_svm",
    "check_prediction",
    "check_principal_axes",
    "check_psd",
    "check_psd_range",
    "check_rbf_feature",
    "check_rbf_features",
    "check_rbf_limit",
    "check_real",
    "check_reduction_size",
    "check_refutation",
    "check_risk",
    "check_same_features",
    "check_score_table",
    "check_separable",
    "check_series_feature",
    "check_set",
    "check_smo_step",
    "check_spectrum",
    "check_stationary",
    "check_string_features",
    "check_string_refutation",
    "check_svm_multipliers",
    "check_svm_solver",
    "check_taylor_term",
    "check_that",
    "check_three_factors",
    "check_twin_graphs",
    "check_witness",
    "coefficient",
    "float_psd_examples",
    "maximise",
    "minimise",
    "read_expression",
    "read_matrix",
    "read_vector",
    "rules",
    "table",
    "verdict_of",
    "whole_psd_examples",
]
