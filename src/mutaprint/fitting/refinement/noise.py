"""A normal approximation to the counts: sampling noise, overdispersion, and low-rank misfit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mutaprint.common.arrays import normalize_l2, normalize_rows
from mutaprint.fitting.interface import Observations
from mutaprint.fitting.refinement.transfer import build_transfer, get_published_profiles
from mutaprint.resources.assays import ASSAYS, load_assay_tables
from mutaprint.resources.catalogues import load_profiles
from mutaprint.resources.misfit import RELATIVE_FLOOR, Misfit, load_misfit
from mutaprint.schema.catalogue import Catalogue

# The relative standard deviation of a channel's artefact count.
_ARTEFACT_DEVIATION = 0.3
# By AssayType, the standard deviation of how far the sequence is coding, where 1 is an exome.
_CODING_DEVIATIONS = np.array([0.5, 0.0, 0.0, 0.15, 0.25, 0.25])
# The standard deviation of how far the flat signatures have their other shape, where 1 is entirely.
_SHAPE_DEVIATION = 0.7
_PSEUDOCOUNT = 0.3
_MIN_DISTINCTNESS = 0.05


@dataclass(frozen=True)
class Spectra:
    """What the likelihood needs of each sample."""

    frequencies: np.ndarray
    """(sample, channel): the tumour's own passenger mutations, as fractions."""
    totals: np.ndarray
    opportunity: np.ndarray
    extra_variance: np.ndarray
    """(sample, channel): from the subtraction of artefacts and drivers."""
    coding_deviations: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> Spectra:
        return Spectra(*(values[rows] for values in vars(self).values()))


def build_spectra(observations: Observations, artefact_counts: np.ndarray | None) -> Spectra:
    drivers = np.minimum(observations.background, observations.counts).astype(float)
    artefacts = np.zeros_like(drivers) if artefact_counts is None else artefact_counts
    counts = np.maximum(observations.counts - artefacts - drivers, 0)
    totals = counts.sum(axis=1, keepdims=True) + 1e-9
    variance = artefacts + (_ARTEFACT_DEVIATION * artefacts) ** 2 + drivers
    deviations = _CODING_DEVIATIONS[observations.assay_kinds]
    return Spectra(
        counts / totals,
        totals[:, 0],
        observations.opportunity.astype(float),
        variance / totals**2,
        deviations,
    )


class MisfitScales(NamedTuple):
    """(sample, 1): multiples of a typical genome's misfit variance."""

    factors: np.ndarray
    dispersion: np.ndarray


@dataclass(frozen=True)
class NoiseModel:
    profiles: np.ndarray
    misfit: Misfit
    shape_changes: np.ndarray
    """(alternative, signature, channel): from each flat profile to its published or re-estimated shape."""
    coding_direction: np.ndarray
    """The relative change of each channel from genome to exome."""
    distinctness: np.ndarray
    """The fraction of each profile's squared norm that the background signatures cannot account for."""

    def predict(self, shares: np.ndarray, spectra: Spectra) -> np.ndarray:
        return normalize_rows(shares @ self.profiles * spectra.opportunity + 1e-12)

    def compute_overdispersion(self, expected: np.ndarray, scale: np.ndarray | float) -> np.ndarray:
        return (expected + RELATIVE_FLOOR / expected.shape[1]) ** 2 * self.misfit.dispersion * scale

    def compute_variance(
        self, expected: np.ndarray, spectra: Spectra, dispersion_scale: np.ndarray | float
    ) -> np.ndarray:
        """The variance of each channel's frequency, less the low-rank part."""
        totals = spectra.totals[:, None]
        sampling_variance = (expected + _PSEUDOCOUNT / totals) / totals + spectra.extra_variance
        return sampling_variance + self.compute_overdispersion(expected, dispersion_scale)

    def build_nuisance_basis(
        self,
        expected: np.ndarray,
        shares: np.ndarray,
        spectra: Spectra,
        factor_scale: np.ndarray | float,
        whitening: np.ndarray,
    ) -> np.ndarray:
        """float32, (sample, direction, channel): whitened directions whose coefficients are unit normal.

        The misfit factors come first, then the changes of shape, and last the coding direction.
        """
        factors = self.misfit.factors.astype(np.float32)
        basis = np.empty(
            (len(expected), len(factors) + len(self.shape_changes) + 1, expected.shape[1]), np.float32
        )
        scale = (expected + RELATIVE_FLOOR / expected.shape[1]) * np.sqrt(factor_scale) * whitening
        np.multiply(factors, scale.astype(np.float32)[:, None], out=basis[:, : len(factors)])
        for index, changes in enumerate(self.shape_changes, len(factors)):
            basis[:, index] = (shares @ (_SHAPE_DEVIATION * changes)) * spectra.opportunity * whitening
        centred = self.coding_direction - (expected @ self.coding_direction)[:, None]
        basis[:, -1] = spectra.coding_deviations[:, None] * expected * centred * whitening
        return basis


def build_noise_model(catalogue: Catalogue) -> NoiseModel:
    mutation_type = catalogue.mutation_type
    enrichment = load_assay_tables().compute_context_enrichment(ASSAYS["exome"], mutation_type)
    return NoiseModel(
        catalogue.profiles,
        load_misfit(mutation_type),
        _compute_shape_changes(catalogue),
        np.log(enrichment),
        _compute_distinctness(catalogue),
    )


def _compute_distinctness(catalogue: Catalogue) -> np.ndarray:
    mean_spectrum = catalogue.profiles.mean(axis=0) + 1 / catalogue.profiles.shape[1]
    whitened = normalize_l2(catalogue.profiles / np.sqrt(mean_spectrum))
    background, _ = np.linalg.qr(np.vstack([np.sqrt(mean_spectrum), whitened[catalogue.is_background]]).T)
    return np.maximum(1 - ((whitened @ background) ** 2).sum(axis=1), _MIN_DISTINCTNESS)


def _compute_shape_changes(catalogue: Catalogue) -> np.ndarray:
    """Real genomes have the re-estimated flat signatures, and simulated ones the published."""
    changes = []
    if default := load_profiles(catalogue.mutation_type):
        published = get_published_profiles(default)
        is_reestimated = np.abs(published - default.profiles).sum(axis=1) > 0.01
        transfer = build_transfer(default, catalogue)
        is_reestimated &= transfer.is_reconstructed
        weights = transfer.weights[is_reestimated]
        origins = (weights / np.maximum(weights.sum(axis=0), 1e-9)).T
        for profiles in (default.profiles, published):
            change = origins @ (profiles[is_reestimated] - weights @ catalogue.profiles)
            if np.abs(change).sum(axis=1).max() > 0.02:
                changes.append(change)
    return np.reshape(changes, (-1, *catalogue.profiles.shape))
