"""Empirical Bayes estimates of a sample's own amount of misfit, relative to a typical genome's."""

import numpy as np

# The weight of a typical genome's misfit against a sample's own, in degrees of freedom.
_FACTOR_PRIOR_WEIGHT, _DISPERSION_PRIOR_WEIGHT = 1.5, 2.0
_MIN_SCALE, _MAX_FACTOR_SCALE, _MAX_DISPERSION_SCALE = 0.003, 4.0, 30.0


def update_factor_scale(scale: np.ndarray, coefficients: np.ndarray, determined: np.ndarray) -> np.ndarray:
    """MacKay's evidence update. `determined` is how far the data determine each coefficient, from 0 to 1."""
    information = determined.sum(axis=1, keepdims=True) + 1e-9
    estimate = scale * (coefficients**2).sum(axis=1, keepdims=True) / information + 1e-6
    return np.minimum(_apply_shrinkage(estimate, information, _FACTOR_PRIOR_WEIGHT), _MAX_FACTOR_SCALE)


def update_dispersion_scale(
    scale: np.ndarray, residuals: np.ndarray, overdispersed: np.ndarray, degrees_of_freedom: np.ndarray
) -> np.ndarray:
    """One Fisher scoring step. `overdispersed` is the part of each channel's variance that `scale` scales."""
    squares = residuals**2 / np.maximum(1 - degrees_of_freedom[:, None] / residuals.shape[1], 0.3)
    information = np.vecdot(overdispersed, overdispersed)[:, None] + 1e-9
    estimate = scale * np.maximum(1 + np.vecdot(overdispersed, squares - 1)[:, None] / information, 0.05)
    return np.minimum(
        _apply_shrinkage(estimate, information, _DISPERSION_PRIOR_WEIGHT), _MAX_DISPERSION_SCALE
    )


def _apply_shrinkage(estimate: np.ndarray, information: np.ndarray, prior_weight: float) -> np.ndarray:
    """Towards 1, on the log scale."""
    return np.maximum(estimate ** (information / (information + prior_weight)), _MIN_SCALE)
