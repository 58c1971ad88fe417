"""Signatures that the network does not know enter a sample by their multinomial likelihood ratio."""

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.neural.share_distribution import ShareDistribution

# The prior of an unmatched signature's share, given that it is active.
_SHARES = np.array([0.06, 0.16, 0.35, 0.6, 0.85])
_SHARE_PRIOR = np.array([0.35, 0.35, 0.17, 0.08, 0.05])
_LOGITS = np.log(_SHARES / (1 - _SHARES))
_MIN_SCALE = 0.3
# The prior odds that a sample has some unmatched signature.
ENTRY_ODDS = 0.2


def add_unmatched_signatures(
    mean_shares: np.ndarray,
    distribution: ShareDistribution,
    spectra: np.ndarray,
    counts: np.ndarray,
    opportunity: np.ndarray,
    profiles: np.ndarray,
    is_unmatched: np.ndarray,
) -> tuple[np.ndarray, ShareDistribution]:
    """The posterior if at most one of the `is_unmatched` signatures is mixed into the predicted `spectra`."""
    candidates, spectra = profiles[is_unmatched], np.maximum(spectra, 0) + 1e-5
    # Only channels with mutations contribute, and a panel sample has few.
    rows, channels = np.nonzero(counts)
    starts, sample_indices = np.flatnonzero(np.diff(rows, prepend=-1)), np.unique(rows)
    ratios = candidates.T.astype(np.float32)[channels] / spectra[rows, channels, None].astype(np.float32) - 1
    observed = counts[rows, channels, None].astype(np.float32)
    yields = opportunity @ candidates.T / np.vecdot(opportunity, spectra)[:, None] - 1
    log_odds = -counts.sum(axis=1)[:, None, None] * np.log1p(yields[..., None] * _SHARES)
    for index, share in enumerate(_SHARES):
        terms = observed * np.log(1 + np.float32(share) * ratios)
        log_odds[sample_indices, :, index] += np.add.reduceat(terms, starts)
    log_odds += np.log(_SHARE_PRIOR * ENTRY_ODDS / len(candidates))
    offset = np.maximum(log_odds.max(axis=(1, 2), keepdims=True), 0)
    weights = np.exp(np.maximum(log_odds - offset, -30))
    weights /= weights.sum(axis=(1, 2), keepdims=True) + np.exp(-offset)

    entered, entered_shares, conditional = weights.sum(axis=2), weights @ _SHARES, normalize_rows(weights)
    locations = conditional @ _LOGITS
    scales = np.sqrt(np.maximum(conditional @ _LOGITS**2 - locations**2, 0) * 3 / np.pi**2 + _MIN_SCALE**2)
    remainder = 1 - entered_shares.sum(axis=1, keepdims=True)
    means, nonzero, scale = mean_shares * remainder, distribution.nonzero.copy(), distribution.scale.copy()
    location = distribution.location + np.log(
        remainder / (1 + (1 - remainder) * np.exp(distribution.location))
    )
    means[:, is_unmatched] += entered_shares
    fraction = entered / (entered + nonzero[:, is_unmatched])
    nonzero[:, is_unmatched] += entered * (1 - nonzero[:, is_unmatched])
    location[:, is_unmatched] += fraction * (locations - location[:, is_unmatched])
    scale[:, is_unmatched] += fraction * (scales - scale[:, is_unmatched])
    return means, ShareDistribution(nonzero, location, scale)
