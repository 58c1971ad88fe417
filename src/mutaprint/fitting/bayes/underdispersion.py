"""The noise model for counts that vary less than Poisson counts, such as rounded expectations."""

from dataclasses import dataclass, replace
from itertools import product, starmap

import numpy as np

from mutaprint.fitting.bayes.block import SampleBlock

# Counts are underdispersed if their variance is significantly below this fraction of their mean.
MAX_DISPERSION = 0.7
MAX_ESTIMATION_SAMPLES = 128
# The candidates for each field of `RoundedNoise`, in order.
PARAMETER_GRID = ((0, 0.25, 0.5), (0.002, 0.03, 0.25), (0, 0.03, 0.1, 0.3, 0.6), (0, 0.05, 0.1, 0.2))
# A floor on each channel's probability, which limits the influence of an outlier.
MIN_PROBABILITY = 1e-6
_MIN_SURROGATE_DISPERSION, _ROUNDING_VARIANCE = 0.03, 1 / 12
_LOGISTIC_SCALE_PER_SD = 3**0.5 / np.pi
_MAX_EXPONENT = 30


@dataclass(frozen=True)
class RoundedNoise:
    """count = round(mean + error - `offset`), at least 0, with a logistic error.

    The error's variance is `constant_variance` + `dispersion` * mean + (`relative_sd` * mean)^2.
    """

    offset: float
    """0 for rounding to the nearest integer, 0.5 for truncation."""
    constant_variance: float
    dispersion: float
    relative_sd: float

    def compute_log_likelihood(self, counts: np.ndarray, means: np.ndarray) -> np.ndarray:
        """The log likelihood of each row."""
        variances = self.constant_variance + means * (self.dispersion + self.relative_sd**2 * means)
        # The limits of the interval that is rounded to each count, in units of the logistic scale.
        width = 1 / (_LOGISTIC_SCALE_PER_SD * np.sqrt(variances))
        upper, is_positive = (counts + (self.offset + 0.5) - means) * width, counts > 0
        lower_odds = is_positive * np.exp(np.minimum(upper - width, _MAX_EXPONENT))
        upper_odds_against = np.exp(np.minimum(-upper, _MAX_EXPONENT))
        # The difference of two logistic distribution functions, in a form without cancellation.
        probabilities = (1 - is_positive * np.exp(-width)) / ((1 + lower_odds) * (1 + upper_odds_against))
        return np.log(probabilities + MIN_PROBABILITY).sum(axis=1)

    def build_surrogate_block(self, block: SampleBlock, means: np.ndarray) -> SampleBlock:
        """A block whose Poisson likelihood approximates this one near `means`, to shape the proposals."""
        counts = np.where(block.counts > 0, block.counts + self.offset, np.minimum(means, self.offset + 0.5))
        dispersion = max(self.dispersion, _MIN_SURROGATE_DISPERSION)
        shift = _ROUNDING_VARIANCE / dispersion
        return replace(
            block,
            counts=(counts + shift) / dispersion,
            size_factors=block.size_factors / dispersion,
            background=(block.background + shift) / dispersion,
        )


def estimate_rounded_noise(counts: np.ndarray, means: np.ndarray) -> RoundedNoise | None:
    """The cohort's noise by maximum likelihood, or None unless its counts are clearly underdispersed.

    `means` must be a posterior draw: the residuals of a point estimate would be too small.
    """
    weights = 1 / (means + 1)
    squares, poisson_squares = np.sum(weights * (counts - means) ** 2), np.sum(weights * means)
    standard_error = np.sqrt(np.sum(weights**2 * means * (1 + 2 * means)))
    if squares > min(MAX_DISPERSION * poisson_squares, poisson_squares - 3 * standard_error):
        return None

    counts, means = counts[:MAX_ESTIMATION_SAMPLES], means[:MAX_ESTIMATION_SAMPLES]
    is_positive = counts > 0

    def compute_profile_likelihood(noise: RoundedNoise) -> float:
        # Each offset implies its own total for each sample.
        scales = np.vecdot(counts + noise.offset, is_positive) / (np.vecdot(means, is_positive) + 1e-12)
        return noise.compute_log_likelihood(counts, means * scales[:, None]).sum()

    return max(starmap(RoundedNoise, product(*PARAMETER_GRID)), key=compute_profile_likelihood)
