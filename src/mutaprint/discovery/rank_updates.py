"""Warm starts at another rank: add components along the residuals, or merge components into the others."""

import numpy as np

from mutaprint.common.arrays import normalize_l2, normalize_rows
from mutaprint.discovery.evidence import ReplacementModel
from mutaprint.discovery.factorization import Factorization
from mutaprint.discovery.noise import compute_precision

_SEED_SAMPLES = 16
_POWER_ITERATIONS = 5
_INITIAL_SHARE = 0.2


def add_components(
    fit: Factorization, counts: np.ndarray, nb_size: float, added_count: int, rng: np.random.Generator
) -> Factorization:
    """Add components along the directions in which a subset of the samples has large residuals."""
    means = fit.decode() + 0.3
    residuals = (counts - means) * np.sqrt(compute_precision(means, nb_size))
    residuals = np.arcsinh(residuals / 4) * 4  # Bounds the influence of an outlying channel.
    totals = means.sum(axis=1, keepdims=True)
    signatures, shares = [], []
    for _ in range(added_count):
        direction, scores = _find_residual_direction(residuals, rng)
        carriers = np.flatnonzero(scores > 1e-6)
        residuals[carriers] -= np.outer(residuals[carriers] @ direction, direction)
        weights = scores / totals[:, 0]
        signatures.append(_extrapolate_spectrum(weights @ counts, weights @ means))
        relative_scores = scores / scores.max()
        shares.append(_INITIAL_SHARE * np.sqrt(relative_scores) * (relative_scores > 0.02))
    added_shares = np.column_stack(shares)
    remaining = fit.activities * (1 - added_shares).prod(axis=1, keepdims=True)
    activities = np.hstack([remaining, added_shares * totals])
    return Factorization(np.vstack([fit.signatures, *signatures]), activities, fit.fixed_count)


def _find_residual_direction(
    residuals: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A unit direction and each sample's score along it, by thresholded power iteration."""
    misfit = np.square(np.maximum(residuals, 0)).sum(axis=1, dtype=float) ** 2 + 1e-9
    seeds = rng.choice(len(misfit), min(_SEED_SAMPLES, len(misfit)), replace=False, p=misfit / misfit.sum())
    directions = normalize_l2(residuals[seeds])
    for _ in range(_POWER_ITERATIONS):
        directions = normalize_l2(np.square(np.maximum(directions @ residuals.T - 1.5, 0)) @ residuals)
    scores = np.square(np.maximum(directions @ residuals.T - 2, 0)) + 1e-9
    best = scores.sum(axis=1).argmax()
    return directions[best], scores[best]


def _extrapolate_spectrum(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Extend the line from `expected` through `observed` until a tenth of the channels reach zero."""
    difference = observed - expected
    distance = np.percentile(expected / np.maximum(-difference, 1e-9 * expected), 10)
    return normalize_rows(np.maximum(expected + np.clip(distance, 1, 10) * difference, 0.05 * expected))


def remove_unsupported_components(
    fit: Factorization, nb_size: float, threshold_factors: np.ndarray | float = 1.0
) -> Factorization:
    """Merge variants, and components with too little evidence, into their replacements, weakest first.

    `threshold_factors` multiply the evidence threshold of each trained component.
    A component that receives much activity is not tested again until the fit has been retrained.
    """
    model = ReplacementModel(fit, nb_size)
    replacements = {index: model.find_replacement(index) for index in _list_trained_indices(fit)}
    thresholds = model.threshold * np.broadcast_to(threshold_factors, fit.rank)
    activities, totals = fit.activities.copy(), fit.activities.sum(axis=0)
    is_kept, is_stale = np.ones(len(totals), bool), np.zeros(len(totals), bool)
    for index in sorted(replacements, key=lambda index: replacements[index].evidence):
        replacement = replacements[index]
        if replacement.weights[~is_kept].any():
            replacement = model.find_replacement(index, is_kept)
        is_supported = (
            replacement.evidence > thresholds[index - fit.fixed_count] and not replacement.is_variant
        )
        if is_supported or is_stale[index] or is_kept.sum() == 1:
            continue
        shares = _transfer_activity(activities, index, replacement.weights)
        is_stale |= (shares > 0.25) & (shares * totals[index] > 0.1 * totals)
        is_kept[index] = False
    return Factorization(fit.signatures[is_kept], activities[:, is_kept], fit.fixed_count)


def remove_weakest_component(fit: Factorization, nb_size: float) -> Factorization:
    """Merge the component whose replacement loses the least log-likelihood."""
    model = ReplacementModel(fit, nb_size)
    replacements = {index: model.find_replacement(index) for index in _list_trained_indices(fit)}
    weakest = min(replacements, key=lambda index: replacements[index].sample_losses.sum())
    activities = fit.activities.copy()
    _transfer_activity(activities, weakest, replacements[weakest].weights)
    is_kept = np.arange(len(fit.signatures)) != weakest
    return Factorization(fit.signatures[is_kept], activities[:, is_kept], fit.fixed_count)


def _list_trained_indices(fit: Factorization) -> range:
    return range(fit.fixed_count, len(fit.signatures))


def _transfer_activity(activities: np.ndarray, index: int, weights: np.ndarray) -> np.ndarray:
    """Add column `index` to the others in proportion to `weights`, in place, and return the proportions."""
    shares = weights / max(weights.sum(), 1e-9)
    receivers = np.flatnonzero(shares)
    activities[:, receivers] += np.outer(activities[:, index], shares[receivers])
    return shares
