"""Resolve an ambiguity of the factorisation in favour of independent activities.

Signature A can be written as (A - w * B) + w * B whenever the difference is non-negative. The likelihood is
the same, but B's activity then rises in proportion to A's in every carrier of A.
"""

import numpy as np

from mutaprint.common.arrays import compute_cosine_matrix, compute_row_cosines, normalize_rows
from mutaprint.discovery.evidence import VARIANT_COSINE
from mutaprint.discovery.factorization import Factorization

_MIN_SAMPLES = 6
_CARRIER_SHARE, _ABSENT_SHARE = 0.1, 0.01
# Activities are coupled if the 10th percentile of their ratio is at least this fraction of the median.
_COUPLED_RATIO = 0.7
_MIN_WEIGHT, _MAX_WEIGHT = 0.05, 3.0
_UBIQUITOUS_PREVALENCE = 0.7
_MIN_PEAK = 0.15
_MAX_RESIDUAL_PEAK = 0.15
# Effective numbers of channels, 1 / sum(weight²), from which a signature is broad, and flat.
_BROAD_CHANNELS, _FLAT_CHANNELS = 18, 30
_PUREST_CARRIER_FRACTION = 0.6
_RESTORED_FRACTION = 0.75
_SATURATING_DEPLETION = 0.1
_MODIFIER_COSINE = 0.6


def absorb_coupled_activities(fit: Factorization) -> Factorization:
    """Add to each trained signature the part of any other whose activity is proportional to its own."""
    signatures, activities = fit.signatures.copy(), fit.activities.copy()
    is_ubiquitous = _find_ubiquitous(normalize_rows(activities))
    totals = activities.sum(axis=1)
    for index in range(fit.fixed_count, len(signatures)):
        shares = activities[:, index] / totals
        is_carrier, is_absent = shares > _CARRIER_SHARE, shares < _ABSENT_SHARE
        if is_carrier.sum() < _MIN_SAMPLES or is_ubiquitous[index]:
            continue
        is_carrier &= shares >= np.quantile(shares[is_carrier], 0.25)
        carriers = activities[is_carrier]
        low, median = np.quantile(carriers / carriers[:, [index]], [0.1, 0.5], axis=0)
        weights = np.where((low > _COUPLED_RATIO * median) & ~is_ubiquitous, (low + median) / 2, 0)
        if is_absent.sum() >= _MIN_SAMPLES:
            excess = _estimate_excess_ratio(carriers, activities[is_absent], index)
            # The sparsity penalty does not act on a ubiquitous signature, so training can subtract its peak.
            peaks, peak_channels = signatures.max(axis=1), signatures.argmax(axis=1)
            lacks_peak = (peaks > _MIN_PEAK) & (
                signatures[index, peak_channels] < _MAX_RESIDUAL_PEAK * excess * peaks
            )
            weights = np.where(is_ubiquitous & lacks_peak, np.minimum(excess, low), weights)
        weights[(weights < _MIN_WEIGHT) | (weights > _MAX_WEIGHT)] = 0
        weights[index] = 0
        if weights.any():
            absorbed = activities[:, [index]] * weights
            activities = np.maximum(activities - absorbed, 0)
            activities[:, index] *= 1 + weights.sum()
            signatures[index] = (signatures[index] + weights @ signatures) / (1 + weights.sum())
    return Factorization(signatures, activities.astype(np.float32), fit.fixed_count)


def merge_modifiers(fit: Factorization) -> Factorization:
    """Merge each component that only modifies a similar, larger one.

    Two variants of a process can be fitted as one variant plus an exaggerated difference. The difference is
    not similar enough to be merged by its profile, but even in its purest carriers the sum of the two is.
    """
    signatures, activities = fit.signatures.copy(), fit.activities.copy()
    shares = normalize_rows(activities)
    sizes, is_ubiquitous = shares.sum(axis=0), _find_ubiquitous(shares)
    cosines, is_kept = compute_cosine_matrix(signatures, signatures), np.ones(len(signatures), bool)
    for index in map(int, fit.fixed_count + np.argsort(sizes[fit.fixed_count :])):
        hosts = np.flatnonzero((cosines[index] > _MODIFIER_COSINE) & (sizes > sizes[index]) & ~is_ubiquitous)
        if not len(hosts):
            continue
        is_purest = _find_purest_carriers(shares[:, index])
        purest_shares = shares[is_purest].sum(axis=0)
        sums = purest_shares[index] * signatures[index] + purest_shares[hosts, None] * signatures[hosts]
        host_cosines = compute_row_cosines(sums, signatures[hosts])
        if host_cosines.max() > VARIANT_COSINE:
            host = int(hosts[host_cosines.argmax()])
            activities[:, host] += activities[:, index]
            is_kept[index] = False
    return Factorization(signatures[is_kept], activities[:, is_kept], fit.fixed_count)


def restore_flat_background(fit: Factorization) -> np.ndarray:
    """The signatures, with flat background added back to each broad trained one that has lost it.

    If no carrier lacks the flat signatures, the data only bound how much of them belongs to a signature: from
    the amount that empties a channel to the least that any carrier has. Training tends to the first bound, so
    a signature with empty channels is moved towards the second.
    """
    shares, signatures = normalize_rows(fit.activities), fit.signatures.copy()
    effective_channels = 1 / np.square(signatures).sum(axis=1)
    is_eligible = (effective_channels > _BROAD_CHANNELS) & ~_find_ubiquitous(shares)
    is_eligible[: fit.fixed_count] = False
    for index in np.flatnonzero(is_eligible):
        own = shares[:, index]
        is_purest = _find_purest_carriers(own)
        flat_shares = shares[is_purest] * (effective_channels > _FLAT_CHANNELS)
        flat_shares[:, index] = 0
        if flat_shares.sum() < _ABSENT_SHARE:
            continue
        background = normalize_rows(flat_shares.sum(axis=0) @ fit.signatures)
        depletion = background[signatures[index] < _MAX_RESIDUAL_PEAK * background].sum()
        least_ratio = min(np.quantile(flat_shares.sum(axis=1) / own[is_purest], 0.1), 1)
        weight = _RESTORED_FRACTION * least_ratio * min(depletion / _SATURATING_DEPLETION, 1)
        signatures[index] = normalize_rows(signatures[index] + weight * background)
    return signatures


def _find_purest_carriers(shares: np.ndarray) -> np.ndarray:
    """A mask of the samples whose share is near the second highest."""
    return shares > _PUREST_CARRIER_FRACTION * np.sort(shares)[-2:].min()


def _find_ubiquitous(shares: np.ndarray) -> np.ndarray:
    return (shares > _ABSENT_SHARE).mean(axis=0) > _UBIQUITOUS_PREVALENCE


def _estimate_excess_ratio(carriers: np.ndarray, others: np.ndarray, index: int) -> np.ndarray:
    """The lower quartile of each activity's excess over that in `others`, per unit of activity `index`."""

    def sum_remainder(activities: np.ndarray) -> np.ndarray:
        return np.maximum(activities.sum(axis=1, keepdims=True) - activities[:, [index]] - activities, 1)

    expected = np.median(others / sum_remainder(others), axis=0) * sum_remainder(carriers)
    return np.quantile((carriers - expected) / carriers[:, [index]], 0.25, axis=0)
