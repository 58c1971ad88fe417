"""The baseline: Kullback-Leibler non-negative matrix factorisation from random initial values."""

from functools import partial
from itertools import product

import numpy as np

from mutaprint.discovery.factorization import (
    Factorization,
    Objective,
    compute_depth_weights,
    encode_counts,
    initialize_factorization,
    train_factorization,
)
from mutaprint.discovery.noise import POISSON_NB_SIZE, CountSplit
from mutaprint.discovery.problem import DiscoveryProblem, FactorizationResult
from mutaprint.discovery.ranks import RankComparison, record_trial
from mutaprint.discovery.tasks import TaskRunner
from mutaprint.io.checkpoints import Arrays

MAX_DEFAULT_RANK = 25

_POISSON = Objective(nb_size=1e12, sparsity=0.0)
_STEPS = 400
_COMPLEXITY_PENALTY = 1.2


def run_nmf(
    problem: DiscoveryProblem, ranks: range | None, restarts: int, runner: TaskRunner
) -> FactorizationResult:
    """Choose the rank with the least held-out loss plus a penalty for each signature."""
    possible = problem.possible_ranks
    ranks = ranks or range(possible[0], min(possible[-1], MAX_DEFAULT_RANK) + 1)
    trials = runner.run_all("Restarts", partial(_run_trial, problem), list(product(range(restarts), ranks)))
    comparison = RankComparison.from_trials(trials, ranks)
    # The penalty rises with instability. It is negative for stable signatures in samples with few mutations,
    # where estimating one more activity costs about as much held-out loss as a true signature gains.
    depths = compute_depth_weights(problem.counts)
    penalties = _COMPLEXITY_PENALTY * np.linalg.norm(depths) * (2 * depths.mean() - comparison.stability)
    table = comparison.build_table(comparison.losses.mean() + penalties.sum())
    rank = int(table["chosen"].idxmax())
    final = runner.run_one("Final training", partial(_refit_consensus, problem), comparison.signatures[rank])
    stability = comparison.stability[rank].to_numpy()[:rank]
    return FactorizationResult(final["signatures"], final["activities"], stability, table)


def _run_trial(problem: DiscoveryProblem, task: tuple[int, int]) -> Arrays:
    """One restart at one rank. A restart holds out the same mutations at every rank."""
    restart, rank = task
    split = CountSplit.draw(problem.counts, POISSON_NB_SIZE, problem.create_rng(1, restart))
    scale = _compute_burden_scale(problem.counts)
    split = CountSplit(split.training * scale, split.held_out * scale, split.nb_size)
    random_signatures = problem.create_rng(3, restart, rank).dirichlet(np.ones(problem.counts.shape[1]), rank)
    signatures = np.vstack([problem.fixed_signatures, random_signatures])
    initial = initialize_factorization(split.training, signatures, len(problem.fixed_signatures))
    return record_trial(train_factorization(initial, split.training, _POISSON, _STEPS, momentum=0.95), split)


def _refit_consensus(problem: DiscoveryProblem, consensus: np.ndarray) -> Arrays:
    counts = (problem.counts * _compute_burden_scale(problem.counts)).astype(np.float32)
    signatures = np.vstack([problem.fixed_signatures, consensus]).astype(np.float32)
    activities = encode_counts(counts, signatures, _POISSON)
    initial = Factorization(signatures, activities, len(problem.fixed_signatures)).lift_zeros()
    fit = train_factorization(initial, counts, _POISSON, _STEPS)
    return {"signatures": fit.trained_signatures, "activities": fit.activities}


def _compute_burden_scale(counts: np.ndarray) -> np.ndarray:
    """A factor for each sample that caps its total at Tukey's upper fence."""
    totals = counts.sum(axis=1, keepdims=True)
    low, high = np.percentile(totals, [25, 75])
    return np.minimum(1, (high + 1.5 * (high - low)) / totals).astype(np.float32)
