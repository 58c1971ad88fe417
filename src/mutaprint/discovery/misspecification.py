"""A pilot search that tests whether the noise is independent between channels, as the likelihood assumes.

In real tumours one process favours different channels in different samples. A search fits that variation with
components of a few channels. Each lowers the estimated dispersion, which raises the evidence for the next,
until signatures are split into fragments. An upper bound on the size breaks this feedback.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from mutaprint.discovery.autoencoder import Trainer, search_components
from mutaprint.discovery.noise import compute_precision
from mutaprint.discovery.problem import DiscoveryProblem
from mutaprint.discovery.tasks import TaskRunner
from mutaprint.io.checkpoints import Arrays

# By prefix of the mutation type. An indel or doublet channel pools many sequence contexts, and varies more.
_MAX_EVIDENCE_NB_SIZES = {"SBS": 40.0, "DBS": 12.0, "ID": 12.0}
_MAX_PILOT_SAMPLES = 3000
_MAX_RESIDUAL = 3
# In simulations with independent noise, the correlation is under this bound plus a margin / sqrt(samples).
_MAX_CORRELATION, _SAMPLING_MARGIN = 0.0025, 0.08


def bound_evidence_if_misspecified(problem: DiscoveryProblem, runner: TaskRunner) -> DiscoveryProblem:
    """`problem`, with `max_evidence_nb_size` set if its noise is correlated between channels."""
    for prefix, max_nb_size in _MAX_EVIDENCE_NB_SIZES.items():
        if problem.mutation_type.name.startswith(prefix):
            pilot = runner.run_one("Pilot search", partial(run_pilot_search, problem), max_nb_size)
            if pilot["is_misspecified"][0]:
                return replace(problem, max_evidence_nb_size=max_nb_size)
    return problem


def run_pilot_search(problem: DiscoveryProblem, max_nb_size: float) -> Arrays:
    """Search at `max_nb_size`, too small to support fragments, and test the residuals for correlation."""
    rng = problem.create_rng(4)
    counts = rng.permutation(problem.counts)[:_MAX_PILOT_SAMPLES].astype(np.float32)
    trainer = Trainer(counts, problem.fixed_signatures, None, max_evidence_nb_size=max_nb_size)
    fit, trainer = search_components(trainer, rng)
    # An estimate under the bound discounts the noise by itself.
    is_misspecified = trainer.nb_size > max_nb_size and (
        estimate_residual_correlation(counts, fit.decode(), trainer.nb_size)
        > _MAX_CORRELATION + _SAMPLING_MARGIN / np.sqrt(len(counts))
    )
    return {"is_misspecified": np.array([is_misspecified])}


def estimate_residual_correlation(counts: np.ndarray, means: np.ndarray, nb_size: float) -> float:
    """The mean correlation of winsorised Pearson residuals over the positively correlated pairs of channels.

    Fitting induces negative correlations, so those are ignored. One half of the samples selects the pairs and
    the other half measures them, which makes the estimate unbiased for independent noise.
    """
    precision = compute_precision(means, nb_size)
    residuals = np.clip((counts - means) * np.sqrt(precision), -_MAX_RESIDUAL, _MAX_RESIDUAL)
    residuals -= residuals.mean(axis=0)
    # The model's variance, not the observed one, so that negligible residuals count for nothing.
    residuals /= np.sqrt((means * (1 + means / nb_size) * precision).mean(axis=0))
    first, second = (np.triu(half.T @ half, 1) / len(half) for half in (residuals[::2], residuals[1::2]))
    selected = np.concatenate([first[second > 0], second[first > 0]])
    return float(selected.sum() / max(len(selected), 1))
