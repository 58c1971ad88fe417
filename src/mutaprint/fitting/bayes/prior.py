"""The hierarchical spike-and-slab prior on activities, and the updates of its hyperparameters.

An activity is zero, or log-normal around the signature's median times the sample's own scale. Each
hyperparameter is estimated for each tissue with partial pooling towards the cohort's value, so that a rare
tissue or a cohort of one gets the defaults. Medians are in units of the tissue's typical burden.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

DEFAULT_ACTIVE_COUNT = 4.0
CLOCK_LOG_ODDS = 4.0
DEFAULT_MEDIAN = 0.2
DEFAULT_SIGMA = 0.7
DEFAULT_SCALE_SIGMA = 0.4
# Standard deviations of the cohort around the default, a signature around that, and a tissue around that.
LOG_ODDS_SDS = (1.0, 2.0, 1.8)
LOG_MEDIAN_SDS = (0.4, 0.6, 0.6)
LOG_SIGMA_SDS = (0.3, 0.25, 0.25)
LOG_SCALE_SIGMA_SDS = (0.5, 0.3, 0.5)
# Large enough that the total carries no information on shares when the burden is unknown.
UNKNOWN_BURDEN_SCALE_SIGMA = 2.0
RANDOM_WALK_STEPS = 2


@dataclass(frozen=True)
class Prior:
    """One draw of the hyperparameters: a row for each tissue or sample, and a column for each signature."""

    log_odds: np.ndarray
    log_median: np.ndarray
    sigma: np.ndarray
    """The standard deviation of a log activity."""
    scale_sigma: np.ndarray
    """The standard deviation of a sample's log scale; one column."""

    def select_rows(self, rows: np.ndarray) -> Prior:
        return Prior(self.log_odds[rows], self.log_median[rows], self.sigma[rows], self.scale_sigma[rows])

    @staticmethod
    def concatenate(priors: list[Prior]) -> Prior:
        return Prior(*map(np.concatenate, zip(*(vars(prior).values() for prior in priors), strict=True)))

    @property
    def prevalence(self) -> np.ndarray:
        return 1 / (1 + np.exp(-self.log_odds))

    def draw_activities(self, rng: np.random.Generator) -> np.ndarray:
        """One draw for each row, conditional on at least one active signature."""
        prevalence = self.prevalence
        # The first active signature is drawn by inversion, which avoids rejection sampling.
        cdf = 1 - np.cumprod(1 - prevalence, axis=1)
        first_active = (cdf < rng.random((len(prevalence), 1)) * cdf[:, -1:]).sum(axis=1)
        offsets = np.arange(prevalence.shape[1]) - first_active[:, None]
        is_active = (offsets == 0) | ((offsets > 0) & (rng.random(prevalence.shape) < prevalence))
        activities = np.zeros(is_active.shape)
        activities[is_active] = rng.lognormal(self.log_median[is_active], self.sigma[is_active])
        return activities * rng.lognormal(0, self.scale_sigma)


class HierarchicalParameter:
    """A value for each chain, tissue and signature, under a normal hierarchy."""

    def __init__(self, initial: np.ndarray, default: float, sds: tuple[float, float, float]) -> None:
        self.values = initial.astype(float)
        self.default = default
        self.cohort_sd, self.signature_sd, self.tissue_sd = sds
        self.signature_means = self.values.mean(axis=1, keepdims=True)

    def update(
        self,
        log_likelihood: Callable[[np.ndarray], np.ndarray],
        information: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        """Random-walk Metropolis steps scaled by the Fisher `information`, then Gibbs steps for the means."""

        def compute_log_density(values: np.ndarray) -> np.ndarray:
            return log_likelihood(values) - 0.5 * ((values - self.signature_means) / self.tissue_sd) ** 2

        step_size = 2 / np.sqrt(information + self.tissue_sd**-2)
        current = compute_log_density(self.values)
        for _ in range(RANDOM_WALK_STEPS):
            proposal = self.values + step_size * rng.standard_normal(step_size.shape)
            proposed = compute_log_density(proposal)
            is_accepted = proposed - current > -rng.standard_exponential(step_size.shape)
            self.values = np.where(is_accepted, proposal, self.values)
            current = np.where(is_accepted, proposed, current)
        self._update_signature_means(rng)

    def _update_signature_means(self, rng: np.random.Generator) -> None:
        _, tissue_count, signature_count = self.values.shape
        means = self.values.mean(axis=1, keepdims=True)
        mean_variance = self.tissue_sd**2 / tissue_count
        cohort_mean = draw_normal_posterior(
            (self.default, self.cohort_sd**2),
            (means.mean(axis=2, keepdims=True), (mean_variance + self.signature_sd**2) / signature_count),
            rng,
        )
        self.signature_means = draw_normal_posterior(
            (cohort_mean, self.signature_sd**2), (means, mean_variance), rng
        )


Normal = tuple[np.ndarray | float, np.ndarray | float]


def draw_normal_posterior(prior: Normal, likelihood: Normal, rng: np.random.Generator) -> np.ndarray:
    """Draw from the product of two normal densities, each given as mean and variance."""
    precision = 1 / prior[1] + 1 / likelihood[1]
    mean = (prior[0] / prior[1] + likelihood[0] / likelihood[1]) / precision
    return mean + rng.standard_normal(np.shape(mean)) / np.sqrt(precision)


class HyperparameterSampler:
    """The hyperparameters of several independent chains, updated from the chains' current activities.

    `groups` gives each row of activities its chain and tissue, as chain * tissue_count + tissue.
    """

    def __init__(
        self,
        groups: np.ndarray,
        has_known_burden: np.ndarray,
        is_clock_like: np.ndarray,
        *,
        chain_count: int,
        tissue_count: int,
    ) -> None:
        signature_count = len(is_clock_like)
        shape = (chain_count, tissue_count, signature_count)
        self.groups, self.has_known_burden, self.shape = groups, has_known_burden, shape
        inactive_count = max(signature_count - DEFAULT_ACTIVE_COUNT, 0.6 * DEFAULT_ACTIVE_COUNT)
        # The hierarchy's variance moves the mean prevalence towards 0.5; the factor 1.7 compensates.
        log_odds = 1.7 * np.log(DEFAULT_ACTIVE_COUNT / inactive_count)
        self.log_odds = HierarchicalParameter(np.full(shape, log_odds / 1.7), log_odds, LOG_ODDS_SDS)
        self.log_odds_offsets = is_clock_like * (CLOCK_LOG_ODDS - log_odds)
        self.log_median = _create_log_parameter(shape, DEFAULT_MEDIAN, LOG_MEDIAN_SDS)
        self.log_sigma = _create_log_parameter(shape, DEFAULT_SIGMA, LOG_SIGMA_SDS)
        self.log_scale_sigma = _create_log_parameter(
            (*shape[:2], 1), DEFAULT_SCALE_SIGMA, LOG_SCALE_SIGMA_SDS
        )
        self.sample_counts = self._sum_by_group(np.ones(len(groups)))

    def get_prior(self) -> Prior:
        """The current draw, with one row for each group."""
        tables = (
            self.log_odds.values + self.log_odds_offsets,
            self.log_median.values,
            np.exp(self.log_sigma.values),
            np.exp(self.log_scale_sigma.values),
        )
        return Prior(*(table.reshape(-1, table.shape[2]).astype(np.float32) for table in tables))

    def update(self, activities: np.ndarray, log_scales: np.ndarray, rng: np.random.Generator) -> None:
        rows, signatures = np.divmod(np.flatnonzero(activities), activities.shape[1])
        log_values = np.log(activities[rows, signatures]) - log_scales[rows]
        cells = self.groups[rows] * activities.shape[1] + signatures
        counts, sums, squares = (
            np.bincount(cells, log_values**power, np.prod(self.shape)).reshape(self.shape)
            for power in range(3)
        )
        self._update_log_odds(counts, rng)

        precision = np.exp(-2 * self.log_sigma.values)
        self.log_median.update(
            lambda mean: precision * mean * (sums - 0.5 * counts * mean), counts * precision, rng
        )
        means = self.log_median.values
        _update_log_sd(self.log_sigma, counts, squares - 2 * means * sums + counts * means**2, rng)

        is_known = self.has_known_burden
        scale_squares = self._sum_by_group(is_known * log_scales**2)
        _update_log_sd(self.log_scale_sigma, self._sum_by_group(is_known), scale_squares, rng)

    def _update_log_odds(self, counts: np.ndarray, rng: np.random.Generator) -> None:
        # Data augmentation for zero truncation: a tumour with no active signature is never observed.
        log_odds = self.log_odds.values + self.log_odds_offsets
        p_observed = -np.expm1(-np.log1p(np.exp(log_odds)).sum(axis=2, keepdims=True))
        unobserved = rng.negative_binomial(np.maximum(self.sample_counts, 1e-9), np.clip(p_observed, 1e-3, 1))
        trials = self.sample_counts + unobserved
        information = counts * (trials - counts) / np.maximum(trials, 1)
        self.log_odds.update(
            lambda value: counts * value - trials * np.log(1 + np.exp(value + self.log_odds_offsets)),
            information,
            rng,
        )

    def _sum_by_group(self, values: np.ndarray) -> np.ndarray:
        chain_count, tissue_count, _ = self.shape
        return np.bincount(self.groups, values, chain_count * tissue_count).reshape(*self.shape[:2], 1)


def _create_log_parameter(
    shape: tuple[int, int, int], default: float, sds: tuple[float, float, float]
) -> HierarchicalParameter:
    return HierarchicalParameter(np.full(shape, np.log(default)), np.log(default), sds)


def _update_log_sd(
    log_sd: HierarchicalParameter, counts: np.ndarray, squares: np.ndarray, rng: np.random.Generator
) -> None:
    log_sd.update(lambda value: -counts * value - 0.5 * squares * np.exp(-2 * value), 2 * counts, rng)
