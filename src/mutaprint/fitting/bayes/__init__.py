"""A sparse Bayesian fit to any catalogue, by Markov chain Monte Carlo under a hierarchical prior."""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from mutaprint.common.parallel import run_tasks
from mutaprint.fitting.bayes import importance_sampling, sampler
from mutaprint.fitting.bayes.block import TissueIndex
from mutaprint.fitting.bayes.sampler import BLOCK_SIZE, HyperparameterPosterior
from mutaprint.fitting.bayes.summary import PosteriorSummary
from mutaprint.fitting.interface import Estimate, Observations
from mutaprint.fitting.ordering import ObservationBatches, deduplicate_samples, select_balanced_subset
from mutaprint.schema.catalogue import Catalogue

# The hyperparameters are estimated from at most this many samples; the others are fitted in parallel.
MAX_TRAINING_SAMPLES = 2048


def fit_bayes(observations: Observations, catalogue: Catalogue, *, seed: int, jobs: int | None) -> Estimate:
    """Posterior shares of the signatures of `catalogue` in each sample."""
    rng, profiles, is_clock_like = np.random.default_rng(seed), catalogue.profiles, catalogue.is_clock_like
    distinct_rows, inverse = deduplicate_samples(observations)
    is_empty = observations.counts.sum(axis=1)[distinct_rows] == 0
    candidates = np.sort(inverse[~is_empty[inverse]])
    candidate_tissues = observations.tissues[distinct_rows[candidates]]
    training_rows = candidates[select_balanced_subset(candidate_tissues, MAX_TRAINING_SAMPLES, rng)]
    training_set = observations[distinct_rows[training_rows]]
    tissue_index = TissueIndex.from_observations(training_set)
    tissues = tissue_index.encode(observations)[distinct_rows]
    result = PosteriorSummary.allocate(len(distinct_rows), len(profiles))

    with threadpool_limits(1, user_api="blas"):
        if len(training_set):
            block = tissue_index.build_block(training_set)
            hyperparameters, summary = sampler.sample_joint_posterior(
                block, tissues[training_rows], len(tissue_index), profiles, is_clock_like, rng
            )
            # Duplicates of a sample all get the result of the first.
            _, first_copies = np.unique(training_rows, return_index=True)
            result.set_rows(training_rows[first_copies], summary.select_rows(first_copies))
        else:
            hyperparameters = sampler.sample_hyperprior(is_clock_like, rng)
    prior_summary = importance_sampling.summarize_prior(len(tissue_index), hyperparameters.priors, rng)
    result.set_rows(is_empty, prior_summary.select_rows(tissues[is_empty]))

    # In a small cohort each sample has influenced its own prior: importance sampling would count it twice.
    is_sparse = _has_few_mutations(observations)[distinct_rows] & ~is_empty & (len(training_set) > BLOCK_SIZE)
    is_remaining = ~is_sparse & ~is_empty & ~np.isin(np.arange(len(distinct_rows)), training_rows)
    for is_selected, use_importance_sampling in ((is_sparse, True), (is_remaining, False)):
        rows = np.flatnonzero(is_selected)[np.argsort(tissues[is_selected], kind="stable")]
        fit_batch = partial(
            _fit_batch, tissue_index, hyperparameters, profiles, seed, use_importance_sampling
        )
        batches = ObservationBatches(observations, distinct_rows[rows], BLOCK_SIZE)
        for index, summary in enumerate(run_tasks(fit_batch, batches, label="Fitting", jobs=jobs)):
            result.set_rows(rows[index * BLOCK_SIZE :][:BLOCK_SIZE], summary)
    return Estimate(**result.select_rows(inverse)._asdict(), prior=prior_summary.exposures[tissues[inverse]])


def _has_few_mutations(observations: Observations) -> np.ndarray:
    is_small_assay = np.nan_to_num(observations.genome_fraction) <= importance_sampling.MAX_GENOME_FRACTION
    return is_small_assay & (observations.counts.sum(axis=1) <= importance_sampling.MAX_MUTATIONS)


def _fit_batch(
    tissue_index: TissueIndex,
    hyperparameters: HyperparameterPosterior,
    profiles: np.ndarray,
    seed: int,
    use_importance_sampling: bool,
    batch: Observations,
) -> PosteriorSummary:
    rng = np.random.default_rng([seed, *batch.counts.sum(axis=0).astype(int)])
    block, tissues = tissue_index.build_block(batch), tissue_index.encode(batch)
    if use_importance_sampling:
        return importance_sampling.run_importance_sampling(
            block, tissues, hyperparameters.priors, profiles, rng
        )
    return sampler.sample_activities(block, tissues, hyperparameters, profiles, rng)
