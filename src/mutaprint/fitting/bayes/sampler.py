"""The schedule of the Markov chains: burn-in, adaptation and sampling."""

from dataclasses import dataclass, replace

import numpy as np

from mutaprint.common.progress import track
from mutaprint.fitting.bayes import noise
from mutaprint.fitting.bayes.block import SampleBlock
from mutaprint.fitting.bayes.chain import Chains
from mutaprint.fitting.bayes.initialization import draw_initial_activities, estimate_tissue_shares
from mutaprint.fitting.bayes.prior import HyperparameterSampler, Prior
from mutaprint.fitting.bayes.summary import PosteriorSummary, concatenate_summaries, summarize_chains
from mutaprint.fitting.bayes.underdispersion import estimate_rounded_noise

# Rows updated together: enough to amortise numpy's overhead per call, few enough to stay in the CPU cache.
BLOCK_SIZE = 256
MAX_CHAINS = 12
HYPERPARAMETER_DRAWS = 40
HYPERPRIOR_DRAWS = 500


@dataclass(frozen=True)
class Schedule:
    """Iterations are numbered so that those of the burn-in are negative."""

    burn_in_count: int
    draw_count: int
    max_move_count: int
    adaptation_iterations: tuple[int, ...]
    """The iterations at which the noise model is re-estimated and the proposals are adapted."""

    @property
    def iterations(self) -> range:
        return range(-self.burn_in_count, self.draw_count)

    def count_moves(self, signature_count: int) -> int:
        return min(2 + signature_count * 2 // 3, self.max_move_count)


# A cohort that fits in one block is cheap to sample for longer, and one with few mutations mixes slowly.
LONG_SCHEDULE = Schedule(100, 160, 16, (-100, -92, -75, -51, -10))
SHORT_SCHEDULE = Schedule(80, 120, 8, (-80, -72, -55, -31, -5))
MIN_SHORT_SCHEDULE_MEDIAN_MUTATIONS = 500


@dataclass(frozen=True)
class HyperparameterPosterior:
    priors: list[Prior]
    """Draws of the hyperparameters, each with one row for each tissue."""
    noise_model: noise.NoiseModel
    is_clock_like: np.ndarray
    schedule: Schedule


def sample_joint_posterior(
    cohort: SampleBlock,
    tissues: np.ndarray,
    tissue_count: int,
    profiles: np.ndarray,
    is_clock_like: np.ndarray,
    rng: np.random.Generator,
) -> tuple[HyperparameterPosterior, PosteriorSummary]:
    """Sample the hyperparameters together with the activities. A small cohort gets several chains."""
    sample_count = len(tissues)
    chain_count = int(np.clip(BLOCK_SIZE // sample_count, 1, MAX_CHAINS))
    rows = np.tile(np.arange(sample_count), chain_count)
    groups = np.repeat(np.arange(chain_count), sample_count) * tissue_count + tissues[rows]
    parts = np.array_split(np.arange(len(rows)), -(-len(rows) // BLOCK_SIZE))
    tissue_shares = estimate_tissue_shares(cohort, tissues, profiles)
    initial = draw_initial_activities(cohort.select_rows(rows), tissue_shares[rows], profiles, rng)
    blocks = [Chains(cohort.select_rows(rows[part]), profiles, initial[part], rng) for part in parts]
    hyperparameters = HyperparameterSampler(
        groups,
        cohort.has_known_burden[rows],
        is_clock_like,
        chain_count=chain_count,
        tissue_count=tissue_count,
    )

    is_deep = np.median(cohort.counts.sum(axis=1)) >= MIN_SHORT_SCHEDULE_MEDIAN_MUTATIONS
    schedule = SHORT_SCHEDULE if is_deep and len(blocks) > 1 else LONG_SCHEDULE
    move_count = schedule.count_moves(len(profiles))

    priors: list[Prior] = []
    draws = np.empty((schedule.draw_count, len(rows), len(profiles)), dtype=np.float16)
    for iteration in track(schedule.iterations, "Sampling", len(schedule.iterations)):
        if iteration in schedule.adaptation_iterations:
            noise_model = _update_noise_model(
                blocks, cohort.counts, tissues, is_clock_like, is_initial=iteration == -schedule.burn_in_count
            )
        activities = np.concatenate([chains.activities for chains in blocks])
        hyperparameters.update(activities, np.concatenate([chains.log_scales for chains in blocks]), rng)
        prior = hyperparameters.get_prior()
        for chains, part in zip(blocks, parts, strict=True):
            chains.advance(prior.select_rows(groups[part]), move_count, is_burn_in=iteration < 0)
            if iteration >= 0:
                draws[iteration, part] = chains.draw_shares()
        if iteration >= 0 and iteration % (schedule.draw_count // HYPERPARAMETER_DRAWS) == 0:
            priors += map(prior.select_rows, np.arange(chain_count * tissue_count).reshape(chain_count, -1))

    chain_draws = draws.reshape(-1, chain_count, sample_count, len(profiles))
    summaries = [
        summarize_chains(chain_draws[:, :, start : start + BLOCK_SIZE])
        for start in range(0, sample_count, BLOCK_SIZE)
    ]
    return HyperparameterPosterior(priors, noise_model, is_clock_like, schedule), concatenate_summaries(
        summaries
    )


def _update_noise_model(
    blocks: list[Chains],
    counts: np.ndarray,
    tissues: np.ndarray,
    is_clock_like: np.ndarray,
    *,
    is_initial: bool,
) -> noise.NoiseModel:
    """Estimate the noise model from each sample's first chain, and adapt every block to it."""
    means = np.concatenate([chains.compute_expected_counts() for chains in blocks])[: len(tissues)]
    rounded_noise = None if is_initial else estimate_rounded_noise(counts, means)
    for chains in blocks:
        chains.set_rounded_noise(rounded_noise)
    log_likelihoods = [chains.compute_nb_size_log_likelihoods() for chains in blocks]
    nb_size_prior = noise.estimate_nb_size_prior(np.concatenate(log_likelihoods)[: len(tissues)])
    for chains, table in zip(blocks, log_likelihoods, strict=True):
        chains.adapt_proposals(noise.estimate_nb_sizes(table, nb_size_prior))
    statistics = np.concatenate([chains.compute_score_and_information() for chains in blocks], axis=1)
    scores, information = statistics[:, : len(tissues)]
    misspecification_sd = noise.estimate_misspecification_sd(scores, information, tissues)
    for chains in blocks:
        chains.set_misspecification_penalty(misspecification_sd, is_clock_like)
    return noise.NoiseModel(nb_size_prior, misspecification_sd, rounded_noise)


def sample_activities(
    block: SampleBlock,
    tissues: np.ndarray,
    hyperparameters: HyperparameterPosterior,
    profiles: np.ndarray,
    rng: np.random.Generator,
) -> PosteriorSummary:
    """Fit further samples, conditioning on each stored draw of the hyperparameters in turn."""
    priors, noise_model = hyperparameters.priors, hyperparameters.noise_model
    prior = priors[0].select_rows(tissues)
    initial = draw_initial_activities(block, prior.prevalence * np.exp(prior.log_median), profiles, rng)
    chains = Chains(block, profiles, initial, rng)
    # With the hyperparameters already estimated, a shorter burn-in suffices.
    schedule = replace(hyperparameters.schedule, burn_in_count=50, adaptation_iterations=(-50, -42, -25, -1))
    draws = []
    for iteration in schedule.iterations:
        if iteration in schedule.adaptation_iterations:
            chains.set_rounded_noise(noise_model.rounded_noise)
            log_likelihoods = chains.compute_nb_size_log_likelihoods()
            chains.adapt_proposals(noise.estimate_nb_sizes(log_likelihoods, noise_model.nb_size_prior))
            chains.set_misspecification_penalty(
                noise_model.misspecification_sd, hyperparameters.is_clock_like
            )
        prior = priors[max(iteration, 0) * len(priors) // schedule.draw_count]
        chains.advance(
            prior.select_rows(tissues), schedule.count_moves(len(profiles)), is_burn_in=iteration < 0
        )
        if iteration >= 0:
            draws.append(chains.draw_shares())
    return summarize_chains(np.array(draws)[:, None])


def sample_hyperprior(is_clock_like: np.ndarray, rng: np.random.Generator) -> HyperparameterPosterior:
    """The hyperparameters of one tissue, given no data."""
    hyperparameters = HyperparameterSampler(
        np.empty(0, int), np.empty(0, bool), is_clock_like, chain_count=HYPERPRIOR_DRAWS, tissue_count=1
    )
    for _ in range(30):
        hyperparameters.update(np.empty((0, len(is_clock_like))), np.empty(0), rng)
    prior = hyperparameters.get_prior()
    priors = [prior.select_rows(np.array([chain])) for chain in range(HYPERPRIOR_DRAWS)]
    nb_size_prior = noise.estimate_nb_size_prior(np.empty((0, len(noise.LOG_NB_SIZES))))
    return HyperparameterPosterior(priors, noise.NoiseModel(nb_size_prior, 0.0), is_clock_like, LONG_SCHEDULE)
