"""Conversions between the network's share distribution and the spike-and-slab one of the update."""

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.neural.share_distribution import ShareDistribution
from mutaprint.fitting.refinement.spike_and_slab import Marginals

# At full depth, a signature that the network is sure of is absent with this probability, and one that it
# rules out is present with this one, shared among all signatures.
_MAX_ABSENCE, _TOTAL_GENERIC_PROBABILITY = 0.03, 0.1
_GENERIC_MEAN, _GENERIC_DEVIATION = 0.08, 0.15
_PRIOR_WIDENING, _MIN_PRIOR_DEVIATION = 2.0, 0.02
# The standard deviation of a logistic distribution of scale 1, as its 90% interval implies it.
_LOGISTIC_DEVIATION = 1.79
_MAX_LOGISTIC_SCALE = 0.8
_PROVEN_PROBABILITY = 0.97


def interpolate_predictions(
    means: np.ndarray,
    network: ShareDistribution,
    updated_means: np.ndarray,
    updated: ShareDistribution,
    fraction: np.ndarray,
) -> tuple[np.ndarray, ShareDistribution]:
    """From the network's prediction to the updated one. What the counts prove present stays so."""
    interpolated = network.nonzero + fraction * (updated.nonzero - network.nonzero) + 1e-30
    is_proven = updated.nonzero > _PROVEN_PROBABILITY
    nonzero = np.where(is_proven, np.maximum(updated.nonzero, interpolated), interpolated)
    weights = 1 - (1 - fraction) * network.nonzero / nonzero
    location = network.location + weights * (updated.location - network.location)
    scale = network.scale + weights * (updated.scale - network.scale)
    added_means = (nonzero - interpolated) * updated_means
    return normalize_rows(means + fraction * (updated_means - means) + added_means), ShareDistribution(
        nonzero, location, scale
    )


def build_tempered_prior(distribution: ShareDistribution, weight: np.ndarray) -> np.ndarray:
    """Stacked `Marginals`: the network's distribution, widened and mixed with a generic one by `weight`."""
    sizes = 1 / (1 + np.exp(-distribution.location))
    widening = _LOGISTIC_DEVIATION * (1 + weight * (_PRIOR_WIDENING - 1))
    variance = (widening * distribution.scale * sizes * (1 - sizes)) ** 2 + (
        weight * _MIN_PRIOR_DEVIATION
    ) ** 2
    generic = weight * _TOTAL_GENERIC_PROBABILITY / sizes.shape[1]
    nonzero = distribution.nonzero * (1 - weight * _MAX_ABSENCE - generic) + generic
    fraction = generic / nonzero
    sizes += fraction * (_GENERIC_MEAN - sizes)
    variance += fraction * (_GENERIC_DEVIATION**2 - variance)
    return np.stack([nonzero, sizes, variance], axis=1)


def build_distribution(
    columns: np.ndarray, marginals: Marginals, signature_count: int
) -> tuple[np.ndarray, ShareDistribution]:
    means = marginals.nonzero * marginals.mean
    totals = means.sum(axis=1, keepdims=True)
    sizes = np.clip(marginals.mean / totals, 1e-6, 1 - 1e-4)
    scale = np.sqrt(marginals.variance) / (_LOGISTIC_DEVIATION * sizes * (1 - sizes))
    return expand_columns(means / totals, columns, signature_count, 0.0), ShareDistribution(
        expand_columns(marginals.nonzero, columns, signature_count, 1e-9),
        expand_columns(np.log(sizes / (1 - sizes)), columns, signature_count, -5.0),
        expand_columns(np.minimum(scale, _MAX_LOGISTIC_SCALE), columns, signature_count, _MAX_LOGISTIC_SCALE),
    )


def expand_columns(
    values: np.ndarray, columns: np.ndarray, column_count: int, fill_value: float
) -> np.ndarray:
    scattered = np.full((len(values), column_count), fill_value)
    np.put_along_axis(scattered, columns, values, axis=1)
    return scattered
