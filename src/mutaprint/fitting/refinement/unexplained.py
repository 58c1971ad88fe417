"""What the fitted signatures leave unexplained, judged against the misfit of typical real genomes."""

from dataclasses import replace

import numpy as np

from mutaprint.common.parallel import run_tasks
from mutaprint.fitting.interface import Estimate, Observations
from mutaprint.fitting.refinement.noise import NoiseModel, Spectra, build_noise_model, build_spectra
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.mutation_types import SBS96

# A sample is flagged if its residuals are improbable even with this many times a typical genome's misfit
# variance. `python benchmarks/real_genomes.py measure_validation` shows the rates.
MISFIT_ALLOWANCE = 1.1
# Improbable: a chi-squared statistic this many standard deviations above its mean.
MIN_Z_SCORE = 2.5
MIN_MUTATIONS = 100

_BLOCK_SIZE = 256


def add_unexplained_signal(
    observations: Observations, estimate: Estimate, catalogue: Catalogue, jobs: int | None
) -> Estimate:
    """`estimate` with `unexplained_fraction` and `has_unexplained_signal`, from MIN_MUTATIONS up."""
    noise = build_noise_model(catalogue)

    def measure_residuals(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        artefact_counts = None if estimate.artefact_counts is None else estimate.artefact_counts[rows]
        spectra = build_spectra(observations[rows], artefact_counts)
        shares = estimate.exposures[rows].astype(float)
        expected = noise.predict(shares, spectra)
        return _compute_fraction(expected, spectra, noise), _compute_z_score(expected, shares, spectra, noise)

    fractions, z_scores = np.full((2, len(observations)), np.nan)
    deep_rows = np.flatnonzero(observations.counts.sum(axis=1) >= MIN_MUTATIONS)
    blocks = [deep_rows[start : start + _BLOCK_SIZE] for start in range(0, len(deep_rows), _BLOCK_SIZE)]
    results = run_tasks(measure_residuals, blocks, label="Checking residuals", jobs=jobs, threads=True)
    for rows, result in zip(blocks, results, strict=True):
        fractions[rows], z_scores[rows] = result
    # The threshold is calibrated on real genomes of this type alone.
    is_flagged = (z_scores > MIN_Z_SCORE) & (catalogue.mutation_type == SBS96)
    return replace(estimate, unexplained_fraction=fractions, has_unexplained_signal=is_flagged)


def _compute_fraction(expected: np.ndarray, spectra: Spectra, noise: NoiseModel) -> np.ndarray:
    """The total variation distance from the reconstruction, net of sampling noise."""
    residuals, variance = spectra.frequencies - expected, noise.compute_variance(expected, spectra, 0.0)
    signal_fraction = np.maximum(1 - 1 / np.mean(residuals**2 / variance + 1e-12, axis=1), 0)
    return np.abs(residuals).sum(axis=1) / 2 * np.sqrt(signal_fraction)


def _compute_z_score(
    expected: np.ndarray, shares: np.ndarray, spectra: Spectra, noise: NoiseModel
) -> np.ndarray:
    """The standardised Mahalanobis distance of the residuals, by the Woodbury identity."""
    whitening = 1 / np.sqrt(noise.compute_variance(expected, spectra, MISFIT_ALLOWANCE))
    basis = noise.build_nuisance_basis(expected, shares, spectra, MISFIT_ALLOWANCE, whitening)
    residuals = (spectra.frequencies - expected) * whitening
    projection = np.matvec(basis, residuals)
    coefficients = np.linalg.solve(basis @ basis.mT + np.eye(basis.shape[1]), projection[..., None])[..., 0]
    statistic, channel_count = (
        np.vecdot(residuals, residuals) - np.vecdot(projection, coefficients),
        expected.shape[1],
    )
    return (statistic - channel_count) / np.sqrt(2 * channel_count)
