"""Self-normalised importance sampling with the prior as proposal, for samples with few mutations.

Up to MAX_MUTATIONS it is faster than a Markov chain, and has less Monte Carlo error.
"""

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.bayes.block import OUTLIER_SHARE, SampleBlock
from mutaprint.fitting.bayes.prior import Prior
from mutaprint.fitting.bayes.summary import PosteriorSummary, concatenate_summaries, summarize_draws

MAX_MUTATIONS = 5
# Above this fraction, the observed mutations are a material part of the genome's, which is not modelled here.
MAX_GENOME_FRACTION = 0.1
PROPOSAL_COUNT = 10_000
RESAMPLE_COUNT = 500
PRIOR_SUMMARY_DRAWS = 1000


def sample_prior_activities(
    tissue: int, priors: list[Prior], draw_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Prior predictive activities for one tissue, equally from every draw of the hyperparameters."""
    tissue_priors = Prior.concatenate([prior.select_rows(np.array([tissue])) for prior in priors])
    return tissue_priors.select_rows(np.arange(draw_count) % len(priors)).draw_activities(rng)


def summarize_prior(tissue_count: int, priors: list[Prior], rng: np.random.Generator) -> PosteriorSummary:
    """The prior predictive distribution of shares, with one row for each tissue."""
    draws = (
        normalize_rows(sample_prior_activities(tissue, priors, PRIOR_SUMMARY_DRAWS, rng))
        for tissue in range(tissue_count)
    )
    return concatenate_summaries([summarize_draws(shares[:, None]) for shares in draws])


def run_importance_sampling(
    block: SampleBlock,
    tissues: np.ndarray,
    priors: list[Prior],
    profiles: np.ndarray,
    rng: np.random.Generator,
) -> PosteriorSummary:
    """The likelihood is Poisson, as overdispersion is negligible at such counts. Resampling is systematic."""
    draws = np.empty((RESAMPLE_COUNT, len(tissues), len(profiles)), dtype=np.float32)
    for tissue in np.unique(tissues):
        activities = sample_prior_activities(tissue, priors, PROPOSAL_COUNT, rng)
        spectra = ((profiles + OUTLIER_SHARE / profiles.shape[1]).T @ activities.T).astype(np.float32)
        shares, rows = normalize_rows(activities), np.flatnonzero(tissues == tissue)
        for row, totals in zip(rows, block.size_factors[rows].astype(np.float32) @ spectra, strict=True):
            channels = np.flatnonzero(block.counts[row])
            scales = 1 if block.has_known_burden[row] else block.counts[row].sum() / totals
            baseline = block.background[row, channels] / block.size_factors[row, channels]
            means = spectra[channels] * scales + baseline[:, None]
            log_weights = block.counts[row, channels] @ np.log(means) - totals * scales
            cumulative_weights = np.exp(log_weights - log_weights.max()).cumsum()
            quantiles = (np.arange(RESAMPLE_COUNT) + rng.random()) / RESAMPLE_COUNT
            draws[:, row] = shares[cumulative_weights.searchsorted(quantiles * cumulative_weights[-1])]
    return summarize_draws(draws)
