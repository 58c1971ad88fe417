"""Negative binomial counts: deviance, dispersion, and thinning into training and held-out parts."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import brentq

from mutaprint.discovery.factorization import Factorization, compute_depth_weights, compute_penalty_scale

HELD_OUT_SHARE = 0.2
POISSON_NB_SIZE = 1e5
"""A size at which the negative binomial is in effect Poisson."""
MAX_NB_SIZE = 300.0
"""An upper bound on estimates: a fit is never assumed closer than about 6% in a channel."""
_MIN_NB_SIZE = 3.0
_MAX_HELD_OUT_NB_SIZE = 2000.0
_PRIOR_MUTATIONS = 10
_VARIANCE_FLOOR = 0.3
# Squared Pearson residuals are winsorised, so that a signature not yet in the model is not taken for noise.
_MAX_SQUARED_RESIDUAL = 9
_WINSORIZED_MEAN = 0.98


def compute_deviance(counts: np.ndarray, means: np.ndarray, nb_size: float) -> np.ndarray:
    """Half the deviance of each sample: the saturated log-likelihood minus that of `means`."""
    counts, epsilon = counts.astype(np.float64), 1e-6
    loss = (counts + nb_size) * np.log1p((means - counts) / (counts + nb_size))
    loss -= counts * np.log((means + epsilon) / (counts + epsilon))
    return loss.sum(axis=1)


def compute_precision(means: np.ndarray, nb_size: float) -> np.ndarray:
    """The reciprocal of each count's variance, bounded where the mean is near 0."""
    return 1 / (means * (1 + means / nb_size) + _VARIANCE_FLOOR)


def thin_counts(counts: np.ndarray, probability: np.ndarray | float, rng: np.random.Generator) -> np.ndarray:
    """Keep each mutation with `probability`."""
    return rng.binomial(counts, probability).astype(np.float32)


@dataclass(frozen=True)
class CountSplit:
    """Beta-binomial thinning: the parts are independent if the counts are negative binomial of `nb_size`."""

    training: np.ndarray
    held_out: np.ndarray
    nb_size: float

    @classmethod
    def draw(cls, counts: np.ndarray, nb_size: float, rng: np.random.Generator) -> CountSplit:
        probability: np.ndarray | float = 1 - HELD_OUT_SHARE
        if nb_size < POISSON_NB_SIZE:
            probability = rng.beta((1 - HELD_OUT_SHARE) * nb_size, HELD_OUT_SHARE * nb_size, counts.shape)
        training = thin_counts(counts, probability, rng)
        return cls(training, (counts - training).astype(np.float32), nb_size)

    def compute_loss(self, fit: Factorization) -> float:
        """The held-out deviance of a fit to the training counts.

        In a sample with few mutations the error comes mostly from its activities, so its prediction is shrunk
        towards the cohort's spectrum and its weight is lower.
        """
        means = fit.decode()
        totals = means.sum(axis=1, keepdims=True)
        means += _PRIOR_MUTATIONS * (means / totals).mean(axis=0)
        means *= totals / (totals + _PRIOR_MUTATIONS)
        odds = HELD_OUT_SHARE / (1 - HELD_OUT_SHARE)
        nb_size = odds * min(self.nb_size, _MAX_HELD_OUT_NB_SIZE)
        weights = compute_depth_weights(self.training)[:, 0]
        return float(compute_deviance(self.held_out, odds * means, nb_size) @ weights)


def estimate_nb_size(counts: np.ndarray, fit: Factorization, previous_nb_size: float) -> float:
    """The size at which the mean squared Pearson residual equals 1 - parameters / cells."""
    all_means = fit.decode()
    is_informative = all_means > 3
    means, squares = all_means[is_informative], np.square(counts - all_means)[is_informative]
    penalty_scale = compute_penalty_scale(fit.activities, all_means / (1 + all_means / previous_nb_size))
    parameter_count = (fit.activities > penalty_scale).sum() + fit.trained_signatures.size
    expected = _WINSORIZED_MEAN * max(1 - parameter_count / counts.size, 0.3)

    def compute_excess(log_size: float) -> float:
        variances = means * (1 + means * float(np.exp(-log_size)))
        return float(np.minimum(squares / variances, _MAX_SQUARED_RESIDUAL).mean() - expected)

    low, high = np.log(_MIN_NB_SIZE), np.log(MAX_NB_SIZE)
    if means.size < 100 or compute_excess(high) <= 0:
        return MAX_NB_SIZE
    return float(np.exp(low if compute_excess(low) >= 0 else brentq(compute_excess, low, high, xtol=0.05)))
