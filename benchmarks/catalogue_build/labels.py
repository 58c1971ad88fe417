"""Labels of the reference genomes: published attributions, edited by stepwise likelihood tests."""

import numpy as np
import pandas as pd

from catalogue_build import sparse_fit
from mutaprint.common.arrays import normalize_rows

# By a signature's prevalence in the tissue, the fraction of the remaining divergence that it must remove to
# enter, and the growth of the divergence without it that lets it stay.
PREVALENCES = (0, 0.01, 0.05, 0.2)
ENTRY_GAINS, STAY_GAINS = (0.5, 0.33, 0.25, 0.15), (0.9, 0.35, 0.12, 0.04)
# The log-likelihood ratios that it needs as well, which decide in genomes with few mutations.
ENTRY_LOG_RATIOS, STAY_LOG_RATIOS = (15.0, 10.0, 8.0, 5.0), (10.0, 5.0, 2.0, 0.5)
MIN_ENTRY_SHARE = 0.02
MAX_ADDITIONS = 4


def add_supported_signatures(spectra, totals, shares, profiles, is_allowed, prevalence):
    """Forward selection. `is_allowed` and `prevalence` are genomes by signatures."""
    min_gains, min_ratios = (
        np.interp(prevalence, PREVALENCES, row) for row in (ENTRY_GAINS, ENTRY_LOG_RATIOS)
    )
    shares, rows = shares.copy(), np.arange(len(shares))
    for _ in range(MAX_ADDITIONS):
        current = shares[rows]
        gains, sizes = sparse_fit.score_additions(spectra[rows], current, profiles, profiles)
        margins = gains / min_gains[rows] * (is_allowed[rows] & (current == 0) & (sizes > MIN_ENTRY_SHARE))
        # The score test understates a large gain, so the refit decides.
        is_promising = margins.max(axis=1) > 0.6
        rows, columns = rows[is_promising], margins.argmax(axis=1)[is_promising]
        trial = sparse_fit.add_signature(spectra[rows], shares[rows], profiles, columns)
        before = sparse_fit.compute_divergence(spectra[rows], shares[rows], profiles)
        gain = before - sparse_fit.compute_divergence(spectra[rows], trial, profiles)
        is_accepted = gain > np.maximum(
            min_gains[rows, columns] * before, min_ratios[rows, columns] / totals[rows]
        )
        rows = rows[is_accepted]
        shares[rows] = trial[is_accepted]
    return shares


def remove_unsupported_signatures(spectra, totals, shares, profiles, is_protected, prevalence):
    """Backward elimination. The signatures in `is_protected` stay."""
    min_gains, min_ratios = (np.interp(prevalence, PREVALENCES, row) for row in (STAY_GAINS, STAY_LOG_RATIOS))
    shares, rows = shares.copy(), np.arange(len(shares))
    while len(rows):
        losses = sparse_fit.score_removals(spectra[rows], shares[rows], profiles)
        losses[:, is_protected] = np.inf
        divergence = sparse_fit.compute_divergence(spectra[rows], shares[rows], profiles)[:, None]
        margins = losses / np.maximum(min_gains[rows] * divergence, min_ratios[rows] / totals[rows, None])
        is_weak = (margins.min(axis=1) < 1) & ((shares[rows] > 0).sum(axis=1) > 1)
        rows, columns = rows[is_weak], margins.argmin(axis=1)[is_weak]
        shares[rows, columns] = 0
        shares[rows] = sparse_fit.refit_shares(spectra[rows], normalize_rows(shares[rows]), profiles)
    return shares


def compute_prevalence(shares, tissues, is_rare=False):
    """For each genome and signature, the fraction of its tissue's genomes that have the signature.

    It is 0 for the signatures in `is_rare`, so that they do not spread by standing in for misfit.
    """
    prevalence = pd.DataFrame(shares >= MIN_ENTRY_SHARE).groupby(np.asarray(tissues)).transform("mean")
    return np.where(is_rare, 0, np.maximum(prevalence.to_numpy(), PREVALENCES[1]))


def update_labels(genomes, shares, profiles, is_allowed, is_protected, prevalence):
    """Refit `shares` to `profiles`, add the signatures that the counts demand, and drop those they do not."""
    spectra, totals = genomes.spectra, genomes.totals
    shares = sparse_fit.refit_shares(spectra, shares, profiles)
    shares = add_supported_signatures(spectra, totals, shares, profiles, is_allowed, prevalence)
    return remove_unsupported_signatures(spectra, totals, shares, profiles, is_protected, prevalence)
