"""The posterior of deep samples: the network's prediction as a tempered prior, times the likelihood.

Each round runs expectation propagation on a few candidate signatures, estimates the sample's own amount of
misfit, and screens the other signatures. A sample is done when a round brings no entry and little change.
"""

from dataclasses import dataclass, replace

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.neural.share_distribution import ShareDistribution
from mutaprint.fitting.refinement import spike_and_slab
from mutaprint.fitting.refinement.conversions import (
    build_distribution,
    build_tempered_prior,
    expand_columns,
    interpolate_predictions,
)
from mutaprint.fitting.refinement.linear_model import LinearModel
from mutaprint.fitting.refinement.misfit_scales import update_dispersion_scale, update_factor_scale
from mutaprint.fitting.refinement.noise import MisfitScales, NoiseModel, Spectra
from mutaprint.fitting.refinement.spike_and_slab import Marginals, Sites, SpikeAndSlab

# The network has drawn on about this many mutations, so N count as N * N / (N + NETWORK_MUTATIONS).
NETWORK_MUTATIONS = 500.0
MIN_MUTATIONS = 200

_CANDIDATE_COUNT, _SCREENED_COUNT, _MAX_ROUNDS, _EP_ITERATIONS = 12, 4, 4, 2
# The network's answer varies less between replicates. It stands until the updated spectrum differs from it by
# the first of these squared Mahalanobis distances, and has no weight from the second.
_OVERRIDE_DISTANCES = (4.0, 12.0)
# Nor has it any weight in a sample that the signatures fit almost exactly: below the first dispersion scale.
_EXACT_DISPERSIONS = (0.03, 0.1)
# A direct prediction this close to the update, in a sample with this much dispersion, will stand anyway.
_MIN_OPEN_DISTANCE, _MAX_OPEN_DISPERSION = 2.0, 0.2
_ENTRY_PROBABILITY, _MAX_SCALE_CHANGE = 0.3, 4.0

# By a sample's dispersion scale, the factor on the posterior's width that gives the intervals their coverage.
_CALIBRATION_DISPERSIONS, _CALIBRATION_WIDTHS = (0.3, 1.0), (0.85, 1.3)


@dataclass(frozen=True)
class _State:
    columns: np.ndarray
    """(sample, candidate): the index of each candidate signature."""
    marginals: np.ndarray
    """(sample, field of `Marginals`, candidate)"""
    sites: np.ndarray
    """(sample, field of `Sites`, candidate)"""
    expected: np.ndarray
    """(sample, channel): the spectrum that the variances are computed from."""
    scales: np.ndarray
    """(sample, field of `MisfitScales`, 1)"""

    def __getitem__(self, rows: np.ndarray) -> _State:
        return _State(*(values[rows] for values in vars(self).values()))


def compute_likelihood_weight(totals: np.ndarray) -> np.ndarray:
    return totals / (totals + NETWORK_MUTATIONS)


def update_shares(
    means: np.ndarray,
    distribution: ShareDistribution,
    spectra: Spectra,
    noise: NoiseModel,
    *,
    is_direct: bool,
) -> tuple[np.ndarray, ShareDistribution]:
    """The posterior mean shares and their distribution, from the network's.

    `is_direct` says that the network predicted these very signatures, so that its answer may stand.
    """
    weight = compute_likelihood_weight(spectra.totals)[:, None]
    prior, predicted = build_tempered_prior(distribution, weight), noise.predict(means, spectra)
    spectra = replace(spectra, totals=spectra.totals * weight[:, 0])
    state = _initialize_state(prior, predicted + weight * (spectra.frequencies - predicted) / 2)
    rows = np.arange(len(weight))
    columns, marginals, distances = state.columns.copy(), state.marginals.copy(), np.zeros(len(weight))
    for _ in range(_MAX_ROUNDS):
        columns[rows] = state.columns
        marginals[rows], distances[rows], state, is_open = _run_round(
            state, prior, predicted[rows], spectra, noise, is_direct
        )
        if not is_open.any():
            break
        rows, state, prior, spectra = rows[is_open], state[is_open], prior[is_open], spectra[is_open]
    updated_means, updated = build_distribution(
        columns, _split_fields(marginals, Marginals), len(noise.profiles)
    )
    if not is_direct:
        return updated_means, updated
    fraction = np.interp(distances, _OVERRIDE_DISTANCES, (0, 1))[:, None]
    return interpolate_predictions(means, distribution, updated_means, updated, fraction)


def _initialize_state(prior: np.ndarray, expected: np.ndarray) -> _State:
    columns = _find_largest(prior[:, 0], _CANDIDATE_COUNT)
    marginals = _gather(prior, columns)
    sites = np.stack(spike_and_slab.match_sites(_split_fields(marginals, Marginals)), axis=1)
    return _State(columns, marginals, sites, expected, np.ones((len(prior), 2, 1)))


def _run_round(
    state: _State,
    prior: np.ndarray,
    predicted: np.ndarray,
    spectra: Spectra,
    noise: NoiseModel,
    is_direct: bool,
) -> tuple[np.ndarray, np.ndarray, _State, np.ndarray]:
    """The stacked marginals, the distance from `predicted`, the next state, and which samples need it."""
    current, scales = _split_fields(state.marginals, Marginals), _split_fields(state.scales, MisfitScales)
    shares = normalize_rows(
        expand_columns(current.nonzero * current.mean, state.columns, len(noise.profiles), 0.0)
    )
    model = LinearModel(spectra, noise, state.columns, shares, state.expected, scales)
    marginals, sites, mean, covariance = spike_and_slab.run_expectation_propagation(
        model.gram,
        model.projection,
        _select_prior(prior, state.columns),
        _split_fields(state.sites, Sites),
        _EP_ITERATIONS,
    )
    fitted, coefficients, residuals = model.compute_residuals(mean)

    factor_count, determined = len(noise.misfit.factors), 1 - np.einsum("nii->ni", model.nuisance_covariance)
    degrees_of_freedom = determined.sum(axis=1) + (
        1 - np.einsum("nii->ni", covariance) * sites.precision
    ).sum(axis=1)
    overdispersed = noise.compute_overdispersion(state.expected, scales.dispersion) / model.variance
    updated_scales = np.stack(
        [
            update_factor_scale(scales.factors, coefficients[:, :factor_count], determined[:, :factor_count]),
            update_dispersion_scale(scales.dispersion, residuals, overdispersed, degrees_of_freedom),
        ],
        axis=1,
    )
    has_changed = np.abs(np.log(updated_scales / state.scales)).max(axis=(1, 2)) > np.log(_MAX_SCALE_CHANGE)

    # An added signature starts at half its probability, as look-alikes that enter together share one signal.
    screened_columns, screened = _find_entering_signatures(
        model, prior, state.columns, mean, covariance, residuals
    )
    added = screened._replace(nonzero=screened.nonzero / 2)
    pooled_marginals = np.concatenate([marginals, added], axis=2).swapaxes(0, 1)
    pooled_sites = np.concatenate([sites, spike_and_slab.match_sites(added)], axis=2).swapaxes(0, 1)
    kept = _find_largest(pooled_marginals[:, 0], _CANDIDATE_COUNT)
    next_state = _State(
        np.take_along_axis(np.hstack([state.columns, screened_columns]), kept, axis=1),
        _gather(pooled_marginals, kept),
        _gather(pooled_sites, kept),
        # Partly the observed spectrum, so that a peak that the fit lacks does not get an extreme weight.
        0.75 * np.maximum(fitted, 0) + 0.25 * spectra.frequencies,
        updated_scales,
    )
    width = np.interp(updated_scales[:, 1], _CALIBRATION_DISPERSIONS, _CALIBRATION_WIDTHS)
    calibrated = np.stack(marginals._replace(variance=marginals.variance * width**2), axis=1)
    distance = model.compute_distance(fitted - predicted)
    distance += np.interp(updated_scales[:, 1, 0], _EXACT_DISPERSIONS, (_OVERRIDE_DISTANCES[1], 0))
    if is_direct:
        has_changed &= (distance > _MIN_OPEN_DISTANCE) | (updated_scales[:, 1, 0] < _MAX_OPEN_DISPERSION)
    is_open = has_changed | (screened.nonzero > _ENTRY_PROBABILITY).any(axis=1)
    return calibrated, distance, next_state, is_open


def _find_entering_signatures(
    model: LinearModel,
    prior: np.ndarray,
    columns: np.ndarray,
    mean: np.ndarray,
    covariance: np.ndarray,
    residuals: np.ndarray,
) -> tuple[np.ndarray, Marginals]:
    """The other signatures with the highest score statistics, and their marginals were they to enter."""
    gradient, rough_precision = model.score_signatures(mean, residuals)
    scores = np.maximum(gradient, 0) ** 2 / (2 * rough_precision) + np.log(prior[:, 0])
    np.put_along_axis(scores, columns, -np.inf, axis=1)
    screened = _find_largest(scores, min(_SCREENED_COUNT, scores.shape[1] - columns.shape[1]))
    precision, shift = (
        model.compute_entry_precision(screened, covariance),
        np.take_along_axis(gradient, screened, axis=1),
    )
    return screened, spike_and_slab.compute_tilted_marginals(_select_prior(prior, screened), precision, shift)


def _select_prior(prior: np.ndarray, columns: np.ndarray) -> SpikeAndSlab:
    return spike_and_slab.build_prior(_split_fields(_gather(prior, columns), Marginals))


def _find_largest(values: np.ndarray, count: int) -> np.ndarray:
    """The indices of each row's `count` largest values, or of all if it has no more."""
    return np.argpartition(-values, min(count, values.shape[1] - 1), axis=1)[:, :count]


def _gather(stacked: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.take_along_axis(stacked, columns[:, None], axis=2)


def _split_fields[Fields](stacked: np.ndarray, fields_type: type[Fields]) -> Fields:
    return fields_type(*stacked.swapaxes(0, 1))
