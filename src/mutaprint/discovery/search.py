"""The default method: independent restarts, their consensus, and its refinement on all samples."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from mutaprint.discovery.autoencoder import Trainer, search_components
from mutaprint.discovery.consensus import REPLICATE_COSINE, Replicates
from mutaprint.discovery.intervals import compute_channel_intervals
from mutaprint.discovery.misspecification import bound_evidence_if_misspecified
from mutaprint.discovery.noise import CountSplit
from mutaprint.discovery.partitions import pool_partitions, search_within_types
from mutaprint.discovery.problem import DiscoveryProblem, FactorizationResult
from mutaprint.discovery.ranks import RankComparison, record_trial
from mutaprint.discovery.refinement import DROP_REASONS, refine_consensus
from mutaprint.discovery.selection import ComponentEvidence
from mutaprint.discovery.tasks import TaskRunner
from mutaprint.io.checkpoints import Arrays

_NEIGHBOURING_RANKS = 4
_RANK_PATH_RESTARTS = 3


def run_autoencoder(
    problem: DiscoveryProblem, ranks: range | None, restarts: int, runner: TaskRunner
) -> FactorizationResult:
    """Find the signatures; if `ranks` is given, a number of them within it."""
    problem = bound_evidence_if_misspecified(problem, runner)
    searches = runner.run_all("Restarts", partial(run_restart, problem, ranks), range(restarts))
    components = [search["components"] for search in searches]
    nb_size = float(np.median([search["nb_size"] for search in searches]))
    final = runner.run_one("Final training", partial(refine_consensus, problem, ranks, nb_size), searches)
    signatures, rank = final["signatures"], len(final["signatures"])
    replicates = Replicates.from_matches(signatures, components, REPLICATE_COSINE)

    compared = ranks or [r for r in problem.possible_ranks if abs(r - rank) <= _NEIGHBOURING_RANKS]
    initial_signatures = np.where(replicates.is_present[:, :, None], replicates.profiles, signatures)
    tasks = list(enumerate(initial_signatures[:_RANK_PATH_RESTARTS]))
    trials = runner.run_all("Comparing ranks", partial(fit_rank_path, problem, compared, nb_size), tasks)
    scores = _score_ranks(compared, final["evidence"], float(final["threshold"][0]))
    dropped = {
        "reason": DROP_REASONS[final["dropped_reasons"]],
        "carriers": final["dropped_carriers"],
        "support": Replicates.from_matches(final["dropped"], components, REPLICATE_COSINE).support,
    }
    return FactorizationResult(
        signatures,
        final["activities"],
        replicates.compute_stability(),
        RankComparison.from_trials(trials, compared).build_table(scores),
        details={"negative_binomial_size": round(nb_size, 1)},
        is_carrier=final["is_carrier"],
        interval=compute_channel_intervals(signatures, final["information"], replicates),
        dropped_signatures=final["dropped"],
        dropped=pd.DataFrame(dropped),
    )


def run_restart(problem: DiscoveryProblem, ranks: range | None, restart: int) -> Arrays:
    """One search: its components, and how many nuisance components it needed."""
    rng = problem.create_rng(1, restart)
    if problem.is_partitioned:
        return pool_partitions(Trainer.from_problem(problem), rng)
    is_stratified = problem.type_indices is not None and restart % 2 == 1
    search = search_within_types if is_stratified else search_components
    fit, trainer = search(Trainer.from_problem(problem), rng)
    reasons = ComponentEvidence.from_fit(fit, trainer.nb_size).drop_reasons
    reported = fit.select(reasons[fit.fixed_count :] == "")
    nuisance_count = fit.rank - reported.rank
    if ranks and reported.rank not in ranks:
        fit = trainer.constrain_rank(reported, ranks, rng)
    return {
        "components": fit.trained_signatures,
        "nuisance_count": np.array([nuisance_count]),
        "nb_size": np.array([trainer.nb_size]),
    }


def fit_rank_path(
    problem: DiscoveryProblem, ranks: Sequence[int], nb_size: float, task: tuple[int, np.ndarray]
) -> Arrays:
    """From one restart's signatures, train each of `ranks` on thinned counts; record the held-out loss."""
    restart, signatures = task
    rng = problem.create_rng(3, restart)
    split = CountSplit.draw(problem.counts, nb_size, rng)
    trainer = replace(Trainer.from_problem(problem, nb_size), counts=split.training)
    fit = trainer.train(trainer.encode(signatures))
    trials: Arrays = {}
    for rank in reversed(ranks):
        fit = trainer.resize(fit, rank, rng)
        trials |= record_trial(fit, split)
    return trials


def _score_ranks(ranks: Sequence[int], evidence: np.ndarray, threshold: float) -> pd.Series:
    """Below the chosen rank, the evidence of the omitted signatures; above it, a threshold for each."""
    omitted = np.cumsum(np.sort(np.maximum(evidence, 1)))
    excesses = {rank: rank - len(evidence) for rank in ranks}
    return pd.Series(
        {r: omitted[-n - 1] if n < 0 else n * threshold for r, n in excesses.items()}, dtype=float
    )
