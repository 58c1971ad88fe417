"""The proposal distributions of the Metropolis-Hastings moves."""

import numpy as np

from mutaprint.common.arrays import compute_cosine_matrix

FLOAT = np.float32
SWAP_TABLE_WIDTH = 64
MIN_DEATH_PROBABILITY, MAX_DEATH_PROBABILITY = 0.05, 0.9
_SQRT_2_PI = (2 * np.pi) ** 0.5


def select_signatures(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` signatures for each row, by systematic sampling on its weights, in random order."""
    rows, width = np.arange(len(weights)), weights.shape[1]
    cdf = np.cumsum(weights, axis=1)
    cdf = cdf / cdf[:, -1:] + rows[:, None]
    quantiles = (rng.permutation(count)[:, None] + rng.random(len(rows))) / count + rows
    return np.clip(np.searchsorted(cdf.ravel(), quantiles) - rows * width, 0, width - 1)


def compute_regression_coefficients(
    profiles: np.ndarray, partners: np.ndarray, channel_weights: np.ndarray, ridge_penalties: np.ndarray
) -> np.ndarray:
    """For each row, the weighted ridge regression of each signature on the row's other `partners`.

    `partners` and `ridge_penalties` are (row, partner); the result is (row, signature, partner).
    """
    rows, diagonal = np.arange(len(partners))[:, None], np.arange(partners.shape[1])
    products = (profiles[partners] * channel_weights[:, None]) @ profiles.T
    precision = np.take_along_axis(products, partners[:, None], axis=2).astype(float)
    precision[:, diagonal, diagonal] += ridge_penalties
    covariance = np.linalg.inv(precision)
    coefficients = products.mT @ covariance
    # The regression of one partner on the others can be read from the inverse.
    covariance /= -covariance[:, diagonal, diagonal, None]
    covariance[:, diagonal, diagonal] = 0
    coefficients[rows, partners] = covariance
    return coefficients.astype(FLOAT)


def build_swap_table(profiles: np.ndarray) -> np.ndarray:
    """For each signature, SWAP_TABLE_WIDTH others, in which the more similar occur more often."""
    weights = np.maximum(compute_cosine_matrix(profiles, profiles), 0.1) ** 6
    np.fill_diagonal(weights, 1e-12)
    quantiles = (np.arange(SWAP_TABLE_WIDTH) + 0.5) / SWAP_TABLE_WIDTH
    return np.array([np.searchsorted(row.cumsum(), quantiles * row.sum()) for row in weights])


def propose_activity(
    current: np.ndarray,
    likelihood: tuple[np.ndarray, np.ndarray],
    prior: tuple[np.ndarray, np.ndarray, np.ndarray],
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """A new activity, and the log of its prior ratio times its Hastings ratio.

    The proposal is zero, a draw from the `prior` (log odds, log median, sigma), or a draw from a folded
    normal approximation to the `likelihood` (mode, standard deviation). The narrower gets more weight.
    """
    (mode, sd), (log_odds, log_median, sigma) = likelihood, prior
    mode = np.maximum(mode, 0)
    prior_weight = 0.1 + 0.8 * sd / (sd + sigma * np.exp(log_median))
    normal = rng.standard_normal(len(current), dtype=FLOAT)
    component_draw, death_draw = rng.random((2, len(current)), dtype=FLOAT)
    from_prior, from_likelihood = np.exp(log_median + sigma * normal), np.abs(mode + sd * normal)
    states = np.array(
        [current, np.where(component_draw < prior_weight, from_prior, from_likelihood), np.maximum(mode, sd)]
    )
    log_slab = compute_log_slab_density(states, log_median, sigma)

    # A death is proposed in proportion to the odds against the signature, by Laplace's approximation.
    log_posterior_odds = log_odds + log_slab[2] + 0.5 * (mode / sd) ** 2 + np.log(_SQRT_2_PI * sd)
    death_probability = np.exp(-log_posterior_odds).clip(MIN_DEATH_PROBABILITY, MAX_DEATH_PROBABILITY)
    states, log_slab = states[:2], log_slab[:2]
    states[1] *= (current == 0) | (death_draw > death_probability)

    folded = np.exp(-0.5 * ((states - mode) / sd) ** 2) + np.exp(-0.5 * ((states + mode) / sd) ** 2)
    density = prior_weight * np.exp(log_slab) + (1 - prior_weight) / (_SQRT_2_PI * sd) * folded
    # Between two active states, the factor 1 - death_probability cancels.
    log_weights = np.where(states > 0, log_odds + log_slab - np.log(density), -np.log(death_probability))
    return states[1], log_weights[1] - log_weights[0]


def compute_log_slab_density(activities: np.ndarray, log_median: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    """The log-normal log density; NaN at 0."""
    logs = np.log(activities)
    return -0.5 * ((logs - log_median) / sigma) ** 2 - logs - np.log(_SQRT_2_PI * sigma)
