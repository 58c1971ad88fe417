"""Excess mutation burden of a group over its controls: estimate, interval and one-sided t-test."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from mutaprint.experiments.design import ExperimentDesign

# Weight, in degrees of freedom, of the pooled variance in a group's moderated variance.
PRIOR_DF = 3
# Groups within this factor of the controls' burden are taken to have the controls' variance.
MAX_POOLED_FOLD_CHANGE = 1.5


class BurdenComparison(NamedTuple):
    excess: float
    lower: float
    upper: float
    p: float


def select_variance_pool(totals: np.ndarray, design: ExperimentDesign) -> np.ndarray:
    """The samples that estimate the variance under the null hypothesis: controls, and groups like them.

    The selection uses only group means, which are independent of the variance within groups.
    """
    is_pooled = design.is_control.copy()
    for group in np.unique(design.groups[~design.is_control]):
        is_member = design.groups == group
        log_ratio = design.build_contrast(is_member, np.ones(len(totals))) @ np.log1p(totals)
        is_pooled |= is_member & (abs(log_ratio) <= np.log(MAX_POOLED_FOLD_CHANGE))
    return is_pooled


def compare_burden(
    totals: np.ndarray, design: ExperimentDesign, is_member: np.ndarray, is_pooled: np.ndarray
) -> BurdenComparison:
    """The difference in mean `totals`, its 95% interval, and the p-value of a t-test on log(1 + total)."""
    unit_weights, log_totals = np.ones(len(totals)), np.log1p(totals)
    contrast = design.build_contrast(is_member, unit_weights)
    excess = contrast @ totals
    pooled_df, group_df = design.count_residual_df(is_pooled), design.count_residual_df(is_member)
    if pooled_df == 0:
        return BurdenComparison(excess, np.nan, np.nan, np.nan)

    squares = design.compute_residuals(log_totals[:, None], unit_weights)[:, 0] ** 2
    # Replicates that agree by chance must not give less than the Poisson variance.
    pooled_variance = max(squares[is_pooled].sum() / pooled_df, 1 / (1 + totals[is_pooled].mean()))
    # One outlying replicate raises its group's variance with its mean, and so makes no discovery.
    moderated_variance = (PRIOR_DF * pooled_variance + squares[is_member].sum()) / (PRIOR_DF + group_df)
    group_error = np.sqrt(max(pooled_variance, moderated_variance) / is_member.sum())
    control_error = np.sqrt(pooled_variance * np.sum(contrast[~is_member] ** 2))
    p = stdtr(pooled_df, -(contrast @ log_totals) / np.hypot(group_error, control_error))

    # MOVER (Zou and Donner 2008): the log-normal intervals of the two means are combined in quadrature.
    group_mean = totals[is_member].mean()
    group_margin = stdtrit(min(pooled_df, PRIOR_DF + group_df), 0.975) * group_error
    control_margin = stdtrit(pooled_df, 0.975) * control_error
    group_ends = (1 + group_mean) * np.expm1([-group_margin, group_margin])
    control_ends = (1 + group_mean - excess) * np.expm1([control_margin, -control_margin])
    below, above = np.hypot(group_ends, control_ends)
    return BurdenComparison(excess, excess - below, excess + above, p)
