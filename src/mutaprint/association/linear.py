"""Least squares of every signature on one variable, for independent samples or with a random intercept."""

import numpy as np
from scipy.special import stdtr, stdtrit

from mutaprint.association.design import average_by_cluster, compute_residuals, sum_by_cluster

# The grid for the ratio of the variance between patients to that within them.
_VARIANCE_RATIOS = np.array([0, *2.0 ** np.arange(-2, 12)])


def run_linear_tests(
    exposures: np.ndarray, variable: np.ndarray, basis: np.ndarray, clusters: np.ndarray | None = None
) -> np.ndarray:
    """Slope, 95% interval and p-value (columns) of each signature (rows), adjusted for `basis`.

    The standard error is the larger of the classical one and HC3, or its cluster-robust form if `clusters`
    are given. The classical one alone lets a single outlier make a discovery; HC3 alone is too small when
    a few samples agree by chance.
    """
    x, y = compute_residuals(variable, basis), compute_residuals(exposures, basis)
    sum_of_squares = x @ x
    slope = x @ y / sum_of_squares
    residuals = y - np.outer(x, slope)
    df = len(x) - basis.shape[1] - 1
    classical = (residuals**2).sum(axis=0) / df / sum_of_squares
    scores, projections, squares = x[:, None] * residuals, x[:, None] * basis, x**2
    if clusters is not None:
        scores, projections, squares = (sum_by_cluster(a, clusters) for a in (scores, projections, squares))
        df = min(df, max(len(squares) - basis.shape[1], 1))
    leverage = np.vecdot(projections, projections) / np.maximum(squares, 1e-300) + squares / sum_of_squares
    # A sample alone in its level of a covariate has leverage 1 and a score of 0.
    robust = np.maximum(1 - leverage, 1e-6) ** -2 @ scores**2 / sum_of_squares**2
    standard_error = np.sqrt(np.maximum(classical, robust).clip(min=np.finfo(float).tiny))
    margin = stdtrit(df, 0.975) * standard_error
    p = 2 * stdtr(df, -abs(slope) / standard_error)
    return np.column_stack([slope, slope - margin, slope + margin, p])


def run_mixed_model_tests(
    exposures: np.ndarray, variable: np.ndarray, basis: np.ndarray, patients: np.ndarray
) -> np.ndarray:
    """As `run_linear_tests`, by feasible generalised least squares with a random intercept for each patient.

    The cluster-robust standard error keeps the test valid where that covariance structure is wrong.
    """
    sample_counts = np.bincount(patients)
    ratios = _estimate_variance_ratios(exposures, variable, basis, patients)
    results = np.empty((exposures.shape[1], 4))
    for ratio in np.unique(ratios):
        values = np.column_stack([variable, basis, exposures[:, ratios == ratio]])
        # Subtracting this fraction of each patient's mean makes the errors uncorrelated.
        fractions = 1 - (1 + ratio * sample_counts) ** -0.5
        values -= (fractions[:, None] * average_by_cluster(values, patients))[patients]
        x, covariates, y = np.split(values, [1, 1 + basis.shape[1]], axis=1)
        results[ratios == ratio] = run_linear_tests(y, x[:, 0], np.linalg.qr(covariates).Q, patients)
    return results


def _estimate_variance_ratios(
    exposures: np.ndarray, variable: np.ndarray, basis: np.ndarray, patients: np.ndarray
) -> np.ndarray:
    """Each signature's element of `_VARIANCE_RATIOS`, by analysis of variance of the residuals."""
    residuals = compute_residuals(exposures, np.linalg.qr(np.column_stack([basis, variable])).Q)
    means = average_by_cluster(residuals, patients)
    within = ((residuals - means[patients]) ** 2).sum(axis=0) / max(len(patients) - len(means) - 1, 1)
    between = (means**2).mean(axis=0) - within * np.mean(1 / np.bincount(patients))
    ratios = np.maximum(between, 0) / np.maximum(within, 1e-100)
    return _VARIANCE_RATIOS[np.searchsorted(_VARIANCE_RATIOS, ratios, side="right") - 1]
