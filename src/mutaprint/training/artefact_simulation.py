"""Simulation of artefacts: calls that are not the tumour's own mutations."""

from dataclasses import dataclass

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.schema.assay import AssayType, Preservation
from mutaprint.schema.model import ArtefactDefinition, Model
from mutaprint.training.assay_simulation import AssayDraws, get_values_by_assay_type

# Multiplies `ArtefactDefinition.prevalence`. Research genomes are mostly frozen, with a matched normal.
_PREVALENCE_FACTORS = {
    AssayType.DOWNSAMPLED: 0.35,
    AssayType.GENOME: 1.0,
    AssayType.EXOME: 1.0,
    AssayType.PANEL: 1.0,
    AssayType.CLINICAL_REPORT: 1.0,
}
# Given artefacts, the probabilities that the calls hold nothing else, and that their number follows the
# assay's size. Otherwise their number follows the tumour's own mutation count.
_ARTEFACT_ONLY_PROBABILITY, _SIZE_SCALING_PROBABILITY = 0.07, 0.65
_ARTEFACT_ONLY_COUNT_RANGE, _ARTEFACT_ODDS_RANGE = (30, 30_000), (0.05, 20)
# Counts are fractional where allele fractions weight each call by its probability of being somatic.
_WEIGHTING_PROBABILITY, _MIN_OWN_WEIGHT, _MIN_ARTEFACT_WEIGHT = 0.2, 0.7, 0.4
_MAX_ERROR_FRACTION = 0.8
# The log standard deviations of a spectrum's noise, by the slice of the channel label that shares it:
# the substitution, the substitution with its 5' or its 3' base, and the whole channel.
_NOISE_COMPONENTS = ((slice(2, 5), 0.9), (slice(0, 5), 0.5), (slice(2, 7), 0.6), (slice(0, 7), 0.5))


@dataclass(frozen=True)
class ContaminatedCounts:
    counts: np.ndarray
    """(examples, channels): the tumour's own mutations and the artefacts."""
    artefact_counts: np.ndarray
    """(examples, channels), summed over the artefact types."""
    source_fractions: np.ndarray
    """(examples, 1 + artefact types); all zero for an example with no counts."""
    stated_preservation: np.ndarray


class ArtefactSimulator:
    def __init__(self, model: Model, log_coding_enrichment: np.ndarray) -> None:
        self._artefacts, self._log_coding_enrichment = model.artefacts, log_coding_enrichment
        self._genome_megabases = model.assay_tables.genome_megabases
        self._needs_fixation = np.array([artefact.needs_fixation for artefact in model.artefacts])
        self._is_t_to_c = np.array(["T>C" in channel for channel in model.channels])
        loadings = []
        for label_slice, standard_deviation in _NOISE_COMPONENTS:
            groups = np.array([channel[label_slice] for channel in model.channels])
            loadings.append(standard_deviation * (np.unique(groups)[:, None] == groups))
        self._noise_loadings = np.vstack(loadings).astype(np.float32)

    def add_artefacts(
        self, own_counts: np.ndarray, assays: AssayDraws, rng: np.random.Generator
    ) -> ContaminatedCounts:
        """Contaminate a random subset of the rows of `own_counts`."""
        size = len(own_counts)
        prevalences = np.outer(
            get_values_by_assay_type(_PREVALENCE_FACTORS, assays.assay_types),
            [artefact.prevalence for artefact in self._artefacts],
        )
        is_present = rng.random(prevalences.shape) < prevalences
        is_artefact_only = is_present.any(axis=1) & (rng.random(size) < _ARTEFACT_ONLY_PROBABILITY)
        expected_totals = is_present * self._draw_totals(
            own_counts.sum(axis=1), assays, is_artefact_only, rng
        )
        # Incomplete repair gives a mixture of the formalin spectra.
        fixation_totals = expected_totals @ self._needs_fixation
        mixed_totals = fixation_totals * rng.random(size) * (rng.random(size) < 0.25)
        expected_totals += np.outer(mixed_totals, self._needs_fixation) * ~is_present

        own_counts, artefact_counts = own_counts * ~is_artefact_only[:, None], np.zeros_like(own_counts)
        is_weighted = rng.random(size) < _WEIGHTING_PROBABILITY
        own_counts[is_weighted] *= _draw_mean_weights(own_counts[is_weighted], _MIN_OWN_WEIGHT, rng)
        totals = np.zeros((size, 1 + len(self._artefacts)), np.float32)
        totals[:, 0] = own_counts.sum(axis=1)
        for index, artefact in enumerate(self._artefacts):
            rows = np.flatnonzero(expected_totals[:, index])
            spectra = self._draw_spectra(artefact, assays.is_targeted[rows], rng)
            counts = rng.poisson(spectra * expected_totals[rows, index, None])
            counts = (
                np.where(is_weighted[rows, None], _draw_mean_weights(counts, _MIN_ARTEFACT_WEIGHT, rng), 1)
                * counts
            )
            artefact_counts[rows] += counts
            totals[rows, 1 + index] = counts.sum(axis=1)
        return ContaminatedCounts(
            counts=own_counts + artefact_counts,
            artefact_counts=artefact_counts,
            source_fractions=totals / np.maximum(totals.sum(axis=1, keepdims=True), 1e-6),
            stated_preservation=_draw_stated_preservation(fixation_totals > 0, rng),
        )

    def _draw_totals(
        self,
        own_totals: np.ndarray,
        assays: AssayDraws,
        is_artefact_only: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """(examples, artefact types): the expected number of each type's calls, should it be present."""
        shape = (len(own_totals), len(self._artefacts))
        megabases = np.nan_to_num(assays.genome_fractions[:, None] * self._genome_megabases, nan=1)
        # Smaller assays are sequenced deeper: 2 to 300 calls on a panel, and 500 to 170,000 on a genome.
        by_size = _draw_log_uniform(2 * megabases**0.7, 300 * megabases**0.8, shape, rng)
        by_odds = (own_totals[:, None] + 1) * _draw_log_uniform(*_ARTEFACT_ODDS_RANGE, shape, rng)
        has_size = ~np.isnan(assays.genome_fractions[:, None])
        totals = np.where(has_size & (rng.random(shape) < _SIZE_SCALING_PROBABILITY), by_size, by_odds)
        return np.where(
            is_artefact_only[:, None], _draw_log_uniform(*_ARTEFACT_ONLY_COUNT_RANGE, shape, rng), totals
        )

    def _draw_spectra(
        self, artefact: ArtefactDefinition, is_targeted: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """The artefact's spectrum in each of several laboratories."""
        size = len(is_targeted)
        strength = artefact.spectrum_noise * rng.random((size, 1)) ** 1.5
        has_coding_bias = is_targeted | (rng.random(size) < 0.2)
        coding_exponent = has_coding_bias * rng.uniform(-0.25, 1.15, size)
        log_coding_factors = np.outer(coding_exponent, self._log_coding_enrichment)
        log_factors = strength * self._draw_noise(size, rng) + log_coding_factors
        spectra = normalize_rows((np.array(artefact.spectrum) + 1e-5) * np.exp(log_factors))
        if not artefact.needs_fixation:
            return spectra
        # Libraries from degraded DNA add errors of any substitution, which differ between batches. They
        # are often T>C, which the published formalin spectra mask.
        error_fractions = (rng.random((size, 1)) < 0.6) * _MAX_ERROR_FRACTION * rng.beta(1, 1.4, (size, 1))
        log_t_to_c_factors = (rng.random(size) < 0.6) * rng.uniform(0.5, 4, size)
        log_errors = 0.8 * self._draw_noise(size, rng) + np.outer(log_t_to_c_factors, self._is_t_to_c)
        error_spectra = normalize_rows(np.exp(log_errors + log_coding_factors))
        return (1 - error_fractions) * spectra + error_fractions * error_spectra

    def _draw_noise(self, size: int, rng: np.random.Generator) -> np.ndarray:
        return rng.standard_normal((size, len(self._noise_loadings)), np.float32) @ self._noise_loadings


def _draw_log_uniform(
    low: float | np.ndarray, high: float | np.ndarray, shape: int | tuple[int, ...], rng: np.random.Generator
) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), shape))


def _draw_mean_weights(counts: np.ndarray, min_weight: float, rng: np.random.Generator) -> np.ndarray:
    """The mean weight of each channel's calls. A row's expected weight is uniform from `min_weight` to 1."""
    row_weights = rng.uniform(min_weight, 1, (len(counts), 1)).astype(np.float32)
    noise = rng.standard_normal(counts.shape, np.float32) / np.sqrt(np.maximum(counts, 1), dtype=np.float32)
    return (row_weights + 0.7 * np.minimum(1 - row_weights, 0.3) * noise).clip(0.02, 1)


def _draw_stated_preservation(has_fixation_artefacts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """What the network is told. Many formalin-fixed samples have no artefacts among their filtered calls."""
    uniform = rng.random(len(has_fixation_artefacts))
    is_ffpe = uniform < np.where(has_fixation_artefacts, 0.3, 0.05)
    is_frozen = ~has_fixation_artefacts & (uniform > 0.9)
    stated = np.select([is_ffpe, is_frozen], [Preservation.FFPE, Preservation.FROZEN], Preservation.UNKNOWN)
    return stated.astype(np.int32)
