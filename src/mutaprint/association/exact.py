"""The exact Wilcoxon rank-sum test, with ties and strata, for every signature at once."""

import numpy as np
import pandas as pd
from scipy.special import comb

from mutaprint.common.arrays import Array

# With more samples the ranks are rounded to this resolution. The test is exact for the rounded ranks.
_MAX_RANK = 200
# The precision of a tail probability that is computed by a Fourier transform.
_MIN_P = 1e-12


def run_exact_rank_tests(values: np.ndarray, is_member: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Two-sided p-values of the columns of `values`, over all permutations of `is_member` in `strata`."""
    midranks = pd.DataFrame(values).rank().to_numpy().T
    scores = np.rint(2 * midranks * min(1, _MAX_RANK / len(values))).astype(int)
    draws = []
    for stratum in np.unique(strata):
        stratum_scores, is_drawn = scores[:, strata == stratum], is_member[strata == stratum]
        # Drawing the smaller side gives the same test, and keeps Newton's identities well conditioned.
        if is_drawn.mean() > 0.5:
            stratum_scores, is_drawn = stratum_scores.max() - stratum_scores, ~is_drawn
        draws.append((stratum_scores, is_drawn))

    observed = sum(stratum_scores @ is_drawn for stratum_scores, is_drawn in draws)
    expected = sum(stratum_scores.mean(axis=1) * is_drawn.sum() for stratum_scores, is_drawn in draws)
    length = 2 ** int(sum(is_drawn.sum() for _, is_drawn in draws) * scores.max()).bit_length()
    characteristic = np.ones((len(scores), length // 2 + 1), complex)
    for stratum_scores, is_drawn in draws:
        characteristic *= _compute_characteristic_function(stratum_scores, is_drawn.sum(), length)
    probabilities = np.fft.irfft(characteristic, length)
    deviations = abs(np.arange(length) - np.reshape(expected, (-1, 1)))
    is_as_extreme = deviations >= np.reshape(abs(observed - expected), (-1, 1)) - 1e-9
    return np.vecdot(probabilities, is_as_extreme).round(14).clip(_MIN_P, 1)


def _compute_characteristic_function(scores: np.ndarray, draw_count: int, length: int) -> np.ndarray:
    """For each row, the Fourier transform of the distribution of a sum of draws without replacement.

    That is an elementary symmetric polynomial, which Newton's identities give from the power sums.
    """
    offsets = np.arange(len(scores))[:, None] * length
    power_sums = []
    polynomials: list[Array] = [np.ones((len(scores), length // 2 + 1), complex)]
    for degree in range(1, draw_count + 1):
        histograms = np.bincount((offsets + degree * scores).ravel(), minlength=len(scores) * length)
        power_sums.append((-1) ** (degree - 1) * np.fft.rfft(histograms.reshape(-1, length)))
        polynomials.append(sum(map(np.multiply, power_sums, reversed(polynomials), strict=True)) / degree)
    return polynomials[-1] / comb(scores.shape[1], draw_count)
