"""The noise model: negative binomial counts, and misspecification of the catalogue that a tissue shares."""

from dataclasses import dataclass

import numpy as np

from mutaprint.fitting.bayes.underdispersion import RoundedNoise

# The grid for the negative binomial's size: variance = mean + mean^2 / size. The largest is nearly Poisson.
LOG_NB_SIZES = np.log(2.0) * np.arange(0, 13)
# The hyperprior for the cohort's mean log size, and the candidates for the scale around that mean.
PRIOR_LOG_NB_SIZE, PRIOR_LOG_NB_SIZE_SD = np.log(30.0), 1.5
LOG_NB_SIZE_SCALES = (0.3, 0.7, 1.4)
# The grid for the relative error in a channel that the tumours of a tissue share.
MISSPECIFICATION_SDS = np.geomspace(0.005, 0.5, 25)
MISSPECIFICATION_PENALTY_FACTOR = 20.0


@dataclass(frozen=True)
class NoiseModel:
    nb_size_prior: np.ndarray
    """The cohort's probabilities of `LOG_NB_SIZES`."""
    misspecification_sd: float
    """The catalogue's own error, as a standard deviation of log counts."""
    rounded_noise: RoundedNoise | None = None
    """Replaces the negative binomial in an underdispersed cohort."""


def compute_nb_size_multipliers(activities: np.ndarray, profiles: np.ndarray) -> np.ndarray:
    """The effective number of signatures in each channel: their independent errors partly cancel."""
    return ((activities @ profiles) ** 2 + 1e-20) / (activities**2 @ profiles**2 + 1e-20)


def compute_nb_size_log_likelihoods(
    counts: np.ndarray, means: np.ndarray, multipliers: np.ndarray
) -> np.ndarray:
    """The log likelihood of each sample at each of `LOG_NB_SIZES`, up to a constant of the sample."""
    rows, channels = np.nonzero(counts)
    nonzero_counts, nonzero_means = counts[rows, channels].astype(float), means[rows, channels].astype(float)
    table = np.empty((len(counts), len(LOG_NB_SIZES)))
    for column, log_nb_size in enumerate(LOG_NB_SIZES):
        nb_sizes = np.exp(log_nb_size) * multipliers.astype(float)
        sizes = nb_sizes[rows, channels]
        terms = (
            _compute_log_gamma(nonzero_counts + sizes)
            - _compute_log_gamma(sizes)
            - nonzero_counts * np.log(nonzero_means + sizes)
        )
        table[:, column] = np.bincount(rows, terms, len(counts)) - np.vecdot(
            nb_sizes, np.log1p(means / nb_sizes)
        )
    return table


def estimate_nb_size_prior(log_likelihoods: np.ndarray) -> np.ndarray:
    """The cohort's probabilities of `LOG_NB_SIZES`, with each sample's own size marginalised out."""
    grids = np.meshgrid(np.linspace(0, LOG_NB_SIZES[-1], 49), LOG_NB_SIZE_SCALES)
    locations, scales = (grid.reshape(-1, 1) for grid in grids)
    # Student's t with 6 degrees of freedom, so that a few badly fitted tumours do not widen the prior.
    candidates = (1 + ((LOG_NB_SIZES - locations) / scales) ** 2 / 6) ** -3.5
    candidates /= candidates.sum(axis=1, keepdims=True)
    log_evidence = np.log(_compute_relative_weights(log_likelihoods) @ candidates.T).sum(axis=0)
    log_hyperprior = -0.5 * ((locations[:, 0] - PRIOR_LOG_NB_SIZE) / PRIOR_LOG_NB_SIZE_SD) ** 2
    posterior = _compute_relative_weights(log_evidence + log_hyperprior)
    return posterior @ candidates / posterior.sum()


def estimate_nb_sizes(log_likelihoods: np.ndarray, nb_size_prior: np.ndarray) -> np.ndarray:
    """Each sample's size, as its posterior geometric mean."""
    posterior = _compute_relative_weights(log_likelihoods) * nb_size_prior
    return np.exp(posterior @ LOG_NB_SIZES / posterior.sum(axis=1))


def estimate_misspecification_sd(scores: np.ndarray, information: np.ndarray, tissues: np.ndarray) -> float:
    """The maximum-likelihood standard deviation of a tissue-by-channel random effect on the log mean."""
    totals = np.zeros((2, tissues.max() + 1, scores.shape[1]))
    np.add.at(totals[0], tissues, scores)
    np.add.at(totals[1], tissues, information)
    scores, information = totals

    def compute_deviance(sd: float) -> float:
        inflation = 1 + sd**2 * information
        return (np.log(inflation) - sd**2 * scores**2 / inflation).sum()

    return min(MISSPECIFICATION_SDS, key=compute_deviance)


def compute_misspecification_penalty(sd: float, information: np.ndarray, signature_count: int) -> np.ndarray:
    """The amount, in nats, by which each sample's prior log odds of a signature are lowered.

    An error in the catalogue affects every tumour, so signatures that compensate for it would be estimated
    as prevalent. The penalty grows with the likelihood that they can gain, up to log(`signature_count`).
    """
    penalty = MISSPECIFICATION_PENALTY_FACTOR * sd**2 * information.mean(axis=1)
    return np.minimum(penalty, np.log(signature_count))


def _compute_log_gamma(values: np.ndarray) -> np.ndarray:
    """log(gamma(values)) less a constant, to 1e-7, by Stirling's series at values + 3.

    Importing SciPy's would add a tenth to the time of a fit of 500 genomes.
    """
    shifted = values + 3
    inverse_square = 1 / (shifted * shifted)
    series = (1 / 12 - inverse_square * (1 / 360 - inverse_square / 1260)) / shifted
    return (shifted - 0.5) * np.log(shifted) - shifted + series - np.log(values * (values + 1) * (values + 2))


def _compute_relative_weights(log_weights: np.ndarray) -> np.ndarray:
    return np.exp(log_weights - log_weights.max(axis=-1, keepdims=True))
