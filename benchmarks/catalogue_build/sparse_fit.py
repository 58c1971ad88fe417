"""Maximum-likelihood fits of many spectra, each on its own small set of signatures."""

import numpy as np

from mutaprint.common.arrays import normalize_rows

MAX_ACTIVE = 14
BLOCK_ROWS = 256
# Added to each channel's probability, so that a channel that a profile lacks has a finite weight.
PROBABILITY_FLOOR = 2e-4
RIDGE_PENALTY = 1e-4


def compute_divergence(spectra, shares, profiles):
    """KL divergence of each spectrum from its reconstruction, in nats a mutation."""
    observed, expected = spectra + PROBABILITY_FLOOR, shares @ profiles + PROBABILITY_FLOOR
    return (observed * np.log(observed / expected) - observed + expected).sum(axis=1)


def iterate_blocks(row_count):
    return (slice(start, start + BLOCK_ROWS) for start in range(0, row_count, BLOCK_ROWS))


class Linearization:
    """The weighted least-squares approximation of the likelihood at `shares`, on their support."""

    def __init__(self, spectra, shares, profiles):
        width = int(np.clip((shares > 0).sum(axis=1).max(), 1, MAX_ACTIVE))
        self.columns = np.argsort(-shares, axis=1)[:, :width]
        self.shares = np.take_along_axis(shares, self.columns, axis=1)
        design = profiles[self.columns] * (self.shares > 0)[..., None]
        expected = np.vecmat(self.shares, design)
        self.weights = 1 / (expected + PROBABILITY_FLOOR)
        self.residuals = spectra - expected
        self.weighted_design = design * self.weights[:, None]
        self.covariance = np.linalg.inv(self.weighted_design @ design.mT + RIDGE_PENALTY * np.eye(width))
        self.step = np.matvec(self.covariance, np.matvec(self.weighted_design, self.residuals))
        self.residuals -= np.vecmat(self.step, design)


def refit_shares(spectra, shares, profiles, steps=4):
    """Fisher scoring on the support of `shares`. A share that the step takes to zero leaves the support."""
    shares = shares.copy()
    for rows in iterate_blocks(len(shares)):
        block = shares[rows]
        for _ in range(steps):
            fit = Linearization(spectra[rows], block, profiles)
            limits = np.where(fit.step < 0, fit.shares / np.maximum(-fit.step, 1e-30), np.inf)
            updated = fit.shares + np.minimum(limits.min(axis=1, keepdims=True), 1) * fit.step
            block[:] = 0
            np.put_along_axis(block, fit.columns, np.where(updated > 1e-6, updated, 0), axis=1)
    return normalize_rows(shares)


def score_additions(spectra, shares, profiles, candidates):
    """For each spectrum and candidate, the fraction of the residual that it removes, and its share.

    Both come from the score test, with the active signatures projected out.
    """
    gains, sizes = np.empty((2, len(shares), len(candidates)), np.float32)
    transposed = np.ascontiguousarray(candidates.T, np.float32)
    for rows in iterate_blocks(len(shares)):
        fit = Linearization(spectra[rows], shares[rows], profiles)
        whitened = (np.linalg.cholesky(fit.covariance).mT @ fit.weighted_design).astype(np.float32)
        overlap = (whitened.reshape(-1, len(transposed)) @ transposed).reshape(*fit.shares.shape, -1)
        norms = fit.weights.astype(np.float32) @ transposed**2
        information = np.maximum(norms - np.einsum("nak,nak->nk", overlap, overlap), 1e-3 * norms)
        scores = np.maximum((fit.residuals * fit.weights).astype(np.float32) @ transposed, 0)
        sizes[rows] = scores / information
        gains[rows] = scores * sizes[rows] / np.vecdot(fit.residuals**2, fit.weights)[:, None]
    return gains, sizes


def score_removals(spectra, shares, profiles):
    """The divergence that removing each active signature would add (Wald test); infinite for the others."""
    losses = np.full(shares.shape, np.inf)
    for rows in iterate_blocks(len(shares)):
        fit = Linearization(spectra[rows], shares[rows], profiles)
        variances = np.diagonal(fit.covariance, axis1=1, axis2=2)
        values = np.where(fit.shares > 0, fit.shares**2 / variances / 2, np.inf)
        np.put_along_axis(losses[rows], fit.columns, values, axis=1)
    return losses


def add_signature(spectra, shares, profiles, columns):
    """Shares refitted with signature `columns[i]` added to row i."""
    trial = 0.9 * shares
    trial[np.arange(len(shares)), columns] += 0.1
    return refit_shares(spectra, trial, profiles, steps=7)


def estimate_profiles(spectra, shares, profiles, weights, is_free, prior_weight, steps=30):
    """EM for the profiles in `is_free` with `shares` fixed, with a prior of `prior_weight` genomes."""
    estimated = profiles.copy()
    estimated[is_free] += PROBABILITY_FLOOR / 10
    weighted_shares = shares[:, is_free].T * weights
    for _ in range(steps):
        ratios = spectra / (shares @ estimated + 1e-9)
        attributed = estimated[is_free] * (weighted_shares @ ratios)
        estimated[is_free] = normalize_rows(attributed + prior_weight * profiles[is_free])
    return estimated
