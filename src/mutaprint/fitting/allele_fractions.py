"""Each mutation's posterior probability of being DNA damage or germline, given its allele fraction.

The priors come from the spectrum. A sample's somatic scale (about half its purity) and its artefact
fractions are marginalised on grids, so that a low-purity tumour is not mistaken for damage.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mutaprint.common.arrays import normalize_rows

# Above this many mutations the spectrum fixes the artefact fractions, and subclones must not change them.
MAX_SHALLOW_MUTATIONS = 300

# The median somatic allele fraction of a sample, and its distribution in clinical panels. The last
# probability is that of a pure clone, whose mutations have the allele fractions of germline variants.
_SOMATIC_SCALES = np.geomspace(0.04, 0.5, 8)
_SOMATIC_SCALE_PRIOR = np.array([0.02, 0.04, 0.08, 0.14, 0.19, 0.22, 0.21, 0.1, 0.15])
_PURE_CLONAL_FRACTION = 0.9
# Normal mixtures as (weight, mean, standard deviation): of log(fraction / scale), or of the fraction.
_SOMATIC_MIXTURE = ((0.65, 0.0, 0.25), (0.35, -0.2, 0.85))
_DAMAGE_MIXTURE = ((0.97, 0.0, 0.5), (0.03, 0.5, 1.0))
_GERMLINE_MIXTURE = ((0.72, 0.49, 0.04), (0.08, 1.0, 0.03), (0.2, 0.5, 0.18))
# Damage is called at a low fraction, or on the few reads that a caller needs.
_DAMAGE_FRACTION, _DAMAGE_READS = 0.045, 3.5
# In a degraded library few templates are amplified, so one damaged template can make many of the reads.
_DEGRADED_FRACTION, _DEGRADED_MIXTURE = 0.17, ((1.0, 0.0, 0.85),)
_DAMAGE_REGIME_PRIOR = np.array([0.8, 0.2])
_DEFAULT_DEPTH = 200
# Alternatives to the spectrum's estimate of an artefact fraction; the first stands for none.
_ALTERNATIVE_FRACTIONS = np.array([1e-3, 0.2, 0.4, 0.6, 0.8, 0.92])
_MAX_EFFECTIVE_MUTATIONS = 40
_POLYMORPHISM_FREQUENCY = 1e-4
# Likelihood ratios of germline to somatic, for a call that is seen in the population and one that is not.
_POLYMORPHISM_RATIO, _PRIVATE_RATIO = 30.0, 0.4
# With a matched normal, only a spectrum that is this much germline counts as evidence of a leak.
_MIN_MATCHED_GERMLINE = 0.2
# Without a normal, the minimum prior of germline. Beyond this many calls, the spectrum takes over.
_MIN_TUMOUR_ONLY_GERMLINE, _TUMOUR_ONLY_CALLS = 0.15, 20
_CHUNK_ROWS = 5_000


class AlleleEvidence(NamedTuple):
    """One element a mutation, grouped by sample. NaN is unknown."""

    sample_indices: np.ndarray
    fractions: np.ndarray
    depths: np.ndarray
    population_frequencies: np.ndarray
    has_normal: np.ndarray
    priors: np.ndarray
    """(mutation, 2): the probabilities of damage and of germline; zeros if known to be somatic."""


def compute_artefact_posteriors(evidence: AlleleEvidence) -> np.ndarray:
    """(mutation, 2): the probabilities of damage and of germline."""
    posteriors = np.empty_like(evidence.priors)
    starts = np.flatnonzero(np.diff(evidence.sample_indices, prepend=-1))
    is_deep = np.diff(starts, append=len(posteriors)) > MAX_SHALLOW_MUTATIONS
    # A chunk holds whole samples, and a deep sample has one of its own.
    is_boundary = (np.diff(starts // _CHUNK_ROWS, prepend=-1) > 0) | is_deep | np.roll(is_deep, 1)
    for start, end in pairwise([*starts[is_boundary], len(posteriors)]):
        posteriors[start:end] = _compute_chunk(AlleleEvidence(*(array[start:end] for array in evidence)))
    return posteriors


def _compute_chunk(evidence: AlleleEvidence) -> np.ndarray:
    _, starts, groups, sizes = np.unique(
        evidence.sample_indices, return_index=True, return_inverse=True, return_counts=True
    )
    is_shallow = int(sizes.max()) <= MAX_SHALLOW_MUTATIONS
    somatic_density, *artefact_densities = _compute_densities(evidence)
    priors = _adjust_germline_priors(evidence, sizes[groups])
    odds = priors / np.maximum(1 - priors.sum(axis=1, keepdims=True), 1e-3)
    tempering = np.minimum(1, _MAX_EFFECTIVE_MUTATIONS / sizes)[:, None, None]
    regime_priors = (_DAMAGE_REGIME_PRIOR, np.ones(1))
    posteriors = np.empty_like(priors)
    for kind, other in ((0, 1), (1, 0)):
        mean_prior = np.clip(np.add.reduceat(priors[:, kind], starts) / sizes, 1e-4, 0.99)[:, None]
        odds_factors, weights = _build_fraction_grid(mean_prior, is_shallow)
        # A grid point is a pair of an artefact fraction and a regime.
        regime_count, fraction_count = len(regime_priors[kind]), weights.shape[1]
        weights = np.kron(weights, regime_priors[kind])
        scaled_odds = odds[:, kind, None] * np.repeat(odds_factors, regime_count, axis=1)[groups]
        # These are (mutation, somatic scale, grid point).
        own_term = (scaled_odds * np.tile(artefact_densities[kind], fraction_count))[:, None, :]
        other_term = odds[:, other] * (artefact_densities[other] @ regime_priors[other])
        total = own_term + (somatic_density + other_term[:, None])[:, :, None]
        normalizer = 1 + scaled_odds + odds[:, other, None]
        log_likelihood = tempering * np.add.reduceat(np.log(total / normalizer[:, None, :]), starts)
        grid = np.exp(log_likelihood - log_likelihood.max(axis=(1, 2), keepdims=True))
        grid *= _SOMATIC_SCALE_PRIOR[:, None] * weights[:, None, :]
        grid /= grid.sum(axis=(1, 2), keepdims=True)
        posteriors[:, kind] = (grid[groups] * own_term / total).sum(axis=(1, 2))
    return posteriors / np.maximum(posteriors.sum(axis=1, keepdims=True), 1)


def _build_fraction_grid(mean_prior: np.ndarray, is_shallow: bool) -> tuple[np.ndarray, np.ndarray]:
    """(sample, grid point): the factor on each mutation's prior odds, and the point's prior probability."""
    ones = np.ones_like(mean_prior)
    if not is_shallow:
        return ones, ones
    alternatives = _ALTERNATIVE_FRACTIONS
    odds_factors = alternatives / (1 - alternatives) * (1 - mean_prior) / mean_prior
    # The alternatives have the same mean as the spectrum's estimate, as far as the grid reaches.
    p_contaminated = np.minimum(mean_prior / alternatives[1:].mean(), 0.98)
    spread = np.repeat(p_contaminated / (len(alternatives) - 1), len(alternatives) - 1, axis=1)
    weights = np.hstack([ones + 4 * mean_prior, 1 - p_contaminated, spread])
    return np.hstack([ones, odds_factors]), normalize_rows(weights)


def _adjust_germline_priors(evidence: AlleleEvidence, call_counts: np.ndarray) -> np.ndarray:
    damage, germline = evidence.priors.T
    is_candidate = evidence.priors.any(axis=1)
    is_polymorphism = evidence.population_frequencies >= _POLYMORPHISM_FREQUENCY
    is_subtracted = (evidence.has_normal == 1) & (germline < _MIN_MATCHED_GERMLINE) & ~is_polymorphism
    germline = np.where(is_subtracted, 0, germline)
    lower_bound = _MIN_TUMOUR_ONLY_GERMLINE * np.minimum(_TUMOUR_ONLY_CALLS / call_counts, 1) ** 2
    lower_bound *= (1 - damage) * is_candidate * (evidence.has_normal == 0)
    germline = np.maximum(germline, lower_bound)
    return np.column_stack([damage, germline])


def _compute_densities(evidence: AlleleEvidence) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each mutation's density of the log fraction: by somatic scale, by damage regime, and if germline."""
    observed = evidence.fractions[:, None]
    is_known = observed > 0
    fractions = np.where(is_known, observed.clip(0.005, 1), 0.5)
    depths = np.where(evidence.depths > 0, evidence.depths, _DEFAULT_DEPTH)[:, None]
    log_variance = (1 - fractions) / (fractions * depths + 0.5)
    germline = fractions * _compute_mixture_density(fractions, 0.25 / depths, _GERMLINE_MIXTURE)
    impure = _compute_mixture_density(np.log(fractions / _SOMATIC_SCALES), log_variance, _SOMATIC_MIXTURE)
    pure = impure[:, -1:] + _PURE_CLONAL_FRACTION * (germline - impure[:, -1:])
    damage_scale = np.clip(_DAMAGE_READS / depths, _DAMAGE_FRACTION, 0.3)
    low = _compute_mixture_density(np.log(fractions / damage_scale), log_variance / 2, _DAMAGE_MIXTURE)
    dispersed = _compute_mixture_density(
        np.log(fractions / _DEGRADED_FRACTION), log_variance / 2, _DEGRADED_MIXTURE
    )
    somatic, damage, germline = (
        np.where(is_known, np.hstack(columns) + 1e-4, 1)
        for columns in ((impure, pure), (low, dispersed), (germline,))
    )
    is_polymorphism = evidence.population_frequencies >= _POLYMORPHISM_FREQUENCY
    # Where no call has a frequency, the polymorphisms were filtered or never annotated.
    is_annotated = np.isin(evidence.sample_indices, evidence.sample_indices[is_polymorphism])
    germline[:, 0] *= np.select([is_polymorphism, is_annotated], [_POLYMORPHISM_RATIO, _PRIVATE_RATIO], 1)
    return somatic, damage, germline


def _compute_mixture_density(
    values: np.ndarray, sampling_variance: np.ndarray, mixture: tuple[tuple[float, float, float], ...]
) -> np.ndarray:
    density = np.zeros(values.shape)
    for weight, mean, standard_deviation in mixture:
        variance = standard_deviation**2 + sampling_variance
        density += weight * np.exp(-0.5 * (values - mean) ** 2 / variance) / np.sqrt(2 * np.pi * variance)
    return density
