"""Mix (Sason et al. 2021): each tissue is a mixture of clusters, whose samples share their exposures."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.common.parallel import run_tasks
from mutaprint.fitting.drivers import subtract_drivers
from mutaprint.fitting.em import attribute_counts, update_activities
from mutaprint.fitting.interface import Estimate, Observations
from mutaprint.fitting.nnls import EPSILON, NEGLIGIBLE_SHARE, compute_tissue_means, minimize_kl_divergence
from mutaprint.fitting.ordering import deduplicate_samples
from mutaprint.schema.catalogue import Catalogue

MAX_CLUSTERS = 20
MAX_TRAINING_SAMPLES = 5000
RESTART_COUNT = 3
MAX_ITERATIONS = 300
INNER_ITERATIONS = 10
# The gain in log likelihood at convergence, in nats per mutation.
TOLERANCE = 1e-6
# The search over cluster counts stops after this many in a row without a lower BIC.
MAX_STEPS_WITHOUT_IMPROVEMENT = 2
_MIN_CHANNEL_MEAN = 1e-12


@dataclass(frozen=True)
class Mixture:
    weights: np.ndarray
    """float, (cluster,)."""
    shares: np.ndarray
    """float, (cluster, signature)."""

    def compute_responsibilities(
        self, counts: np.ndarray, opportunity: np.ndarray, profiles: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """The E-step: the probability of each cluster for each sample, and the total log likelihood."""
        spectra = self.shares @ profiles + _MIN_CHANNEL_MEAN
        totals = counts.sum(axis=1, keepdims=True)
        log_joint = counts @ np.log(spectra).T - totals * np.log(opportunity @ spectra.T)
        log_joint += np.log(self.weights)
        log_max = log_joint.max(axis=1, keepdims=True)
        scaled_joint = np.exp(log_joint - log_max)
        evidence = scaled_joint.sum(axis=1, keepdims=True)
        return scaled_joint / evidence, float((log_max + np.log(evidence)).sum())


def fit_mix(observations: Observations, catalogue: Catalogue, *, seed: int, jobs: int | None) -> Estimate:
    """`exposures` averages the clusters by responsibility; `assignment` is the most probable cluster."""
    distinct_rows, inverse = deduplicate_samples(observations)
    _, tissues = np.unique(observations.tissues.astype(str), return_inverse=True)
    multiplicities, is_empty = np.bincount(inverse), observations.counts.sum(axis=1)[distinct_rows] == 0
    tissues = tissues[distinct_rows]
    tissue_rows = [np.flatnonzero((tissues == code) & ~is_empty) for code in np.unique(tissues[~is_empty])]
    tasks = [(observations[distinct_rows[rows]], multiplicities[rows]) for rows in tissue_rows]

    profiles = catalogue.profiles
    exposures, assignment = np.zeros((2, len(distinct_rows), len(profiles)))
    fits = run_tasks(partial(_fit_tissue, profiles, seed), tasks, label="Fitting", jobs=jobs, threads=True)
    for rows, fit in zip(tissue_rows, fits, strict=True):
        exposures[rows], assignment[rows] = fit
    prior = compute_tissue_means(exposures, multiplicities, tissues)[tissues]
    exposures[is_empty] = assignment[is_empty] = prior[is_empty]
    return Estimate(exposures[inverse], assignment[inverse], prior=prior[inverse])


def _fit_tissue(
    profiles: np.ndarray, seed: int, task: tuple[Observations, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    observations, multiplicities = task
    rng = np.random.default_rng(seed)
    passengers = _estimate_passengers(observations, multiplicities, profiles)
    counts = subtract_drivers(np, observations.counts, observations.background, passengers)
    opportunity = np.maximum(observations.opportunity, 1e-6)
    training_rows = rng.permutation(np.repeat(np.arange(len(counts)), multiplicities))[:MAX_TRAINING_SAMPLES]
    mixture = select_mixture(counts[training_rows], opportunity[training_rows].astype(float), profiles, rng)
    responsibilities, _ = mixture.compute_responsibilities(counts, opportunity, profiles)
    shares = normalize_rows(np.where(mixture.shares < NEGLIGIBLE_SHARE, 0, mixture.shares))
    return responsibilities @ shares, shares[responsibilities.argmax(axis=1)]


def _estimate_passengers(
    observations: Observations, multiplicities: np.ndarray, profiles: np.ndarray
) -> np.ndarray:
    """Each sample's expected passenger counts, from one fit to the tissue's pooled counts."""
    totals = observations.counts.sum(axis=1)
    pooled = replace(
        observations[:1],
        counts=(multiplicities @ observations.counts)[None],
        opportunity=np.average(observations.opportunity, axis=0, weights=multiplicities * totals)[None],
        background=(multiplicities @ observations.background)[None],
    )
    passengers = observations.opportunity * (minimize_kl_divergence(profiles, pooled) @ profiles) + EPSILON
    return passengers * (totals / passengers.sum(axis=1))[:, None]


def select_mixture(
    counts: np.ndarray, opportunity: np.ndarray, profiles: np.ndarray, rng: np.random.Generator
) -> Mixture:
    """The mixture with the lowest Bayesian information criterion (BIC)."""
    mixtures, bic_values = [], []
    for cluster_count in range(1, min(MAX_CLUSTERS, len(counts)) + 1):
        restart_count = RESTART_COUNT if cluster_count > 1 else 1
        starts = [_initialize_mixture(counts, profiles, cluster_count, rng) for _ in range(restart_count)]
        fits = [_run_em(start, counts, opportunity, profiles) for start in starts]
        mixture, log_likelihood = max(fits, key=lambda fit: fit[1])
        mixtures.append(mixture)
        parameter_count = cluster_count * len(profiles) - 1
        bic_values.append(parameter_count * np.log(max(counts.sum(), 2)) - 2 * log_likelihood)
        if len(bic_values) - 1 - np.argmin(bic_values) >= MAX_STEPS_WITHOUT_IMPROVEMENT:
            break
    return mixtures[np.argmin(bic_values)]


def _initialize_mixture(
    counts: np.ndarray, profiles: np.ndarray, cluster_count: int, rng: np.random.Generator
) -> Mixture:
    """Each cluster starts from a few smoothed EM steps on one random sample."""
    seed_counts = counts[rng.choice(len(counts), cluster_count, replace=False)]
    shares = rng.dirichlet(np.full(len(profiles), 5.0), cluster_count)
    for _ in range(INNER_ITERATIONS):
        attributed = attribute_counts(seed_counts, shares, profiles, _MIN_CHANNEL_MEAN)
        shares = normalize_rows(attributed + 1 / len(profiles))
    return Mixture(np.full(cluster_count, 1 / cluster_count), shares)


def _run_em(
    mixture: Mixture, counts: np.ndarray, opportunity: np.ndarray, profiles: np.ndarray
) -> tuple[Mixture, float]:
    totals = counts.sum(axis=1, keepdims=True)
    responsibilities, log_likelihood = mixture.compute_responsibilities(counts, opportunity, profiles)
    for _ in range(MAX_ITERATIONS):
        shares = mixture.shares
        pooled_counts = responsibilities.T @ counts
        burdens = responsibilities * totals / (opportunity @ (shares @ profiles + _MIN_CHANNEL_MEAN).T)
        sensitivities = burdens.T @ opportunity @ profiles.T + EPSILON
        for _ in range(INNER_ITERATIONS):
            shares = update_activities(pooled_counts, shares, profiles, sensitivities, _MIN_CHANNEL_MEAN)
            shares += EPSILON
        mixture = Mixture(responsibilities.mean(axis=0) + EPSILON, normalize_rows(shares))
        previous_log_likelihood = log_likelihood
        responsibilities, log_likelihood = mixture.compute_responsibilities(counts, opportunity, profiles)
        if log_likelihood - previous_log_likelihood < TOLERANCE * totals.sum():
            break
    return mixture, log_likelihood
