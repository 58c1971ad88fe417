"""Poisson maximum likelihood (minimum Kullback-Leibler divergence) for each sample separately."""

from functools import partial

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.common.parallel import run_tasks
from mutaprint.fitting.em import compute_em_factors
from mutaprint.fitting.interface import Estimate, Observations
from mutaprint.fitting.ordering import ObservationBatches, deduplicate_samples
from mutaprint.schema.catalogue import Catalogue

BATCH_SIZE = 256
MAX_ITERATIONS = 1000
# The largest violation of the optimality (KKT) conditions at convergence, in nats per mutation.
TOLERANCE = 1e-6
NEGLIGIBLE_SHARE = 1e-4
EPSILON = 1e-30


def fit_nnls(observations: Observations, catalogue: Catalogue, *, seed: int, jobs: int | None) -> Estimate:
    """Shares of the signatures of `catalogue`. A sample with no mutations gets its tissue's mean."""
    distinct_rows, inverse = deduplicate_samples(observations)
    batches = ObservationBatches(observations, distinct_rows, BATCH_SIZE)
    fit_batch = partial(minimize_kl_divergence, catalogue.profiles)
    shares = np.concatenate(list(run_tasks(fit_batch, batches, label="Fitting", jobs=jobs, threads=True)))

    is_empty = observations.counts.sum(axis=1) == 0
    _, tissues = np.unique(observations.tissues.astype(str), return_inverse=True)
    weights = np.bincount(inverse) * ~is_empty[distinct_rows]
    prior = compute_tissue_means(shares, weights, tissues[distinct_rows])[tissues]
    shares = np.where(is_empty[:, None], prior, shares[inverse])
    return Estimate(shares, shares, prior=prior)


def compute_tissue_means(shares: np.ndarray, weights: np.ndarray, tissues: np.ndarray) -> np.ndarray:
    """Each tissue's weighted mean shares. Without weight: the cohort's mean, or else uniform shares."""
    totals = np.zeros((tissues.max() + 1, shares.shape[1]))
    weighted_shares = shares * weights[:, None]
    np.add.at(totals, tissues, weighted_shares)
    totals[~totals.any(axis=1)] = totals.sum(axis=0) if totals.any() else 1
    return normalize_rows(totals)


def minimize_kl_divergence(profiles: np.ndarray, observations: Observations) -> np.ndarray:
    """Shares by EM with SQUAREM acceleration (Varadhan and Roland 2008); each row stops at convergence."""
    totals = np.maximum(observations.counts.sum(axis=1, keepdims=True), 1)
    opportunity = np.maximum(observations.opportunity, 1e-6)
    frequencies, sensitivities = observations.counts / totals, opportunity @ profiles.T
    baseline = observations.background / totals / opportunity + 1e-12
    activities = 1 / (sensitivities * len(profiles))

    rows = np.flatnonzero(observations.counts.any(axis=1))
    for _ in range(MAX_ITERATIONS):
        if not len(rows):
            break
        activities[rows], kkt_violation = _run_squarem_step(
            activities[rows], profiles, frequencies[rows], baseline[rows], sensitivities[rows]
        )
        rows = rows[kkt_violation > TOLERANCE]
    activities[activities < NEGLIGIBLE_SHARE * activities.sum(axis=1, keepdims=True)] = 0
    return normalize_rows(activities)


def _run_squarem_step(
    start: np.ndarray,
    profiles: np.ndarray,
    frequencies: np.ndarray,
    baseline: np.ndarray,
    sensitivities: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The updated activities, and the violation of the KKT conditions at `start`."""

    def compute_multipliers(activities: np.ndarray) -> np.ndarray:
        return compute_em_factors(frequencies, activities, profiles, baseline) / sensitivities + EPSILON

    def compute_log_likelihood(activities: np.ndarray) -> np.ndarray:
        log_means = np.log(activities @ profiles + baseline)
        return np.vecdot(frequencies, log_means) - np.vecdot(activities, sensitivities)

    multipliers = compute_multipliers(start)
    first = start * multipliers + EPSILON
    second = first * compute_multipliers(first) + EPSILON
    step, curvature = first - start, second - 2 * first + start
    squared_ratio = np.vecdot(step, step) / (np.vecdot(curvature, curvature) + EPSILON)
    step_length = np.sqrt(squared_ratio).clip(1, 1000)[:, None]
    extrapolated = np.maximum(start + 2 * step_length * step + step_length**2 * curvature, 0.1 * second)
    extrapolated = extrapolated * compute_multipliers(extrapolated) + EPSILON
    kkt_violation = np.maximum(multipliers.max(axis=1) - 1, np.abs(step * sensitivities).sum(axis=1))
    is_improved = compute_log_likelihood(extrapolated) >= compute_log_likelihood(second)
    return np.where(is_improved[:, None], extrapolated, second), kkt_violation
