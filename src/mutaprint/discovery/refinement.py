"""Train the consensus of the restarts on all samples, and select the signatures to report."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from mutaprint.common.arrays import compute_cosine_matrix, normalize_rows
from mutaprint.discovery.autoencoder import STEPS, Trainer
from mutaprint.discovery.consensus import REPLICATE_COSINE, Replicates
from mutaprint.discovery.coupling import absorb_coupled_activities, merge_modifiers, restore_flat_background
from mutaprint.discovery.evidence import compute_evidence_threshold
from mutaprint.discovery.factorization import Factorization
from mutaprint.discovery.problem import DiscoveryProblem
from mutaprint.discovery.rank_updates import remove_unsupported_components
from mutaprint.discovery.selection import CARRIER_SHARE, ComponentEvidence, DropReason
from mutaprint.discovery.similarity import match_one_to_one
from mutaprint.io.checkpoints import Arrays

DROP_REASONS = np.array(list(DropReason))
"""Checkpoints hold a reason as its index here."""
_MIN_SUPPORT = 0.5
# Higher than the restarts' bound, which applied a second time would remove signatures near the threshold.
_MAX_MISSPECIFIED_NB_SIZE = 60.0
# Between these effective channel counts, relative to the cohort's spectrum, instability counts from 0 to 1.
_PEAKED_BREADTH, _FLAT_BREADTH = 1 / 6, 1 / 2
_POOLED_STEPS = 5
_POOLED_THRESHOLD_SAMPLES = 4000
# With more, mixtures of low-ranking candidates displace better ones.
_MAX_POOLED_CANDIDATES = 145
# Between these stabilities, the factor on a component's evidence threshold rises from 1 to its maximum.
_STABLE, _UNSTABLE = 0.9, 0.4
_MAX_THRESHOLD_FACTOR = 20.0
_FACTOR_PER_SAMPLE = 0.2
# In a sample with fewer mutations, counting noise exceeds any misfit.
_MIN_MISFIT_MUTATIONS = 500
_FACTOR_PER_NUISANCE_COMPONENT = 0.5
# In a larger cohort, the increase for a rare component is that of a cohort of this size.
_MIN_EXPOSED_COUNT, _EXPOSED_PER_SAMPLE = 3000, 3


def refine_consensus(
    problem: DiscoveryProblem, ranks: range | None, nb_size: float, searches: Sequence[Arrays]
) -> Arrays:
    """`searches` are the results of `run_restart`.

    Nuisance components stay in the model until the signatures are final, so that one sample's artefact or one
    channel's excess noise does not distort a signature.
    """
    if problem.is_misspecified:
        problem = replace(problem, max_evidence_nb_size=_MAX_MISSPECIFIED_NB_SIZE)
    trainer, rng = Trainer.from_problem(problem, nb_size), problem.create_rng(2)
    nb_size = trainer.evidence_nb_size
    replicates = Replicates.from_clusters([search["components"] for search in searches])
    candidates, support = replicates.compute_means(), replicates.support
    is_reproduced = support >= min(_MIN_SUPPORT, support.max(initial=0))
    # Under misspecification, long joint training distorts the pooled signatures.
    keeps_pooled = problem.is_partitioned and problem.is_misspecified
    if keeps_pooled:
        order = np.argsort(-_sum_scores(replicates, searches))
        fit = _refine_pooled(trainer, candidates[order[is_reproduced[order]]])
    else:
        fit = trainer.train(trainer.encode(candidates[is_reproduced]), STEPS // 2)
        fit = trainer.prune(fit, STEPS // 2, partial(_compute_threshold_factors, problem, searches))
        fit = trainer.denoise(merge_modifiers(fit), rng)
    # Absorption can turn a component into a variant, which a threshold factor of 0 still removes.
    fit = remove_unsupported_components(absorb_coupled_activities(fit), nb_size, threshold_factors=0)

    # The partitions have applied the least typical share, which a large cohort would dilute.
    model = ComponentEvidence.from_fit(fit, nb_size, checks_typical_share=not keeps_pooled)
    reasons = model.drop_reasons[fit.fixed_count :]
    carrier_counts = model.is_carrier.sum(axis=0)[fit.fixed_count :]
    fit = replace(fit, signatures=restore_flat_background(fit))
    is_reported = (reasons == "") & (np.cumsum(reasons == "") <= problem.possible_ranks[-1])
    reported = trainer.constrain_rank(fit.select(is_reported), ranks or problem.possible_ranks, rng)
    signatures = reported.trained_signatures
    dropped = _DroppedCandidates(signatures)
    dropped.add(fit.trained_signatures, np.where(reasons == "", DropReason.RANK, reasons), carrier_counts)
    dropped.add(candidates, np.where(is_reproduced, DropReason.REDUNDANT, DropReason.UNSTABLE))

    final = trainer.encode(signatures, steps=200)
    model = ComponentEvidence.from_fit(final, nb_size)
    return dropped.arrays | {
        "signatures": final.trained_signatures,
        "activities": final.activities,
        "is_carrier": model.is_carrier,
        "evidence": model.evidence[final.fixed_count :],
        "threshold": np.array([model.threshold]),
        "information": model.information[final.fixed_count :],
    }


def _refine_pooled(trainer: Trainer, candidates: np.ndarray) -> Factorization:
    """Prune at the threshold of a cohort of limited size, as a candidate comes from a few partitions."""
    sample_count, channel_count = trainer.counts.shape
    threshold = compute_evidence_threshold(_POOLED_THRESHOLD_SAMPLES, channel_count)
    factor = min(threshold / compute_evidence_threshold(sample_count, channel_count), 1)
    fit = trainer.train(trainer.encode(candidates[:_MAX_POOLED_CANDIDATES]), _POOLED_STEPS)
    return merge_modifiers(trainer.prune(fit, _POOLED_STEPS, lambda fit: np.full(fit.rank, factor)))


def _sum_scores(replicates: Replicates, searches: Sequence[Arrays]) -> np.ndarray:
    """Each consensus component's total score over the restarts."""
    totals = np.zeros(len(replicates.support))
    for search, profiles, is_present in zip(
        searches, replicates.profiles, replicates.is_present, strict=True
    ):
        if is_present.any():
            indices = compute_cosine_matrix(profiles[is_present], search["components"]).argmax(axis=1)
            totals[is_present] += search["scores"][indices]
    return totals


def _compute_threshold_factors(
    problem: DiscoveryProblem, searches: Sequence[Arrays], fit: Factorization
) -> np.ndarray:
    """An unstable component needs more evidence, in so far as systematic misfit could account for it.

    Misfit accumulates over the samples that have the component. The number of nuisance components that the
    restarts needed measures it in the whole cohort: near 0 in simulations, and dozens in real genomes.
    """
    components = [search["components"] for search in searches]
    stability = Replicates.from_matches(
        fit.trained_signatures, components, REPLICATE_COSINE
    ).compute_stability()
    instability = np.clip((_STABLE - stability) / (_STABLE - _UNSTABLE), 0, 1)
    if problem.is_misspecified:
        # The bounded size already discounts the misfit of a few channels, but not background variants.
        spectrum = normalize_rows(problem.counts).mean(axis=0)
        breadths = np.square(spectrum).sum() / np.square(fit.trained_signatures).sum(axis=1)
        instability *= np.interp(breadths, [_PEAKED_BREADTH, _FLAT_BREADTH], [0, 1])
    is_deep = fit.activities.sum(axis=1, keepdims=True) >= _MIN_MISFIT_MUTATIONS
    is_exposed = is_deep & (normalize_rows(fit.activities) >= CARRIER_SHARE)
    sample_counts = is_exposed.sum(axis=0)[fit.fixed_count :]
    nuisance_count = np.mean([search["nuisance_count"] for search in searches])
    factors = 1 + _FACTOR_PER_SAMPLE * sample_counts + _FACTOR_PER_NUISANCE_COMPONENT * nuisance_count
    cohort_size, channel_count = len(fit.activities), fit.signatures.shape[1]
    exposed_counts = np.minimum(
        np.maximum(_EXPOSED_PER_SAMPLE * sample_counts, _MIN_EXPOSED_COUNT), cohort_size
    )
    scales = compute_evidence_threshold(exposed_counts, channel_count) / compute_evidence_threshold(
        cohort_size, channel_count
    )
    return 1 + scales * (np.minimum(factors, _MAX_THRESHOLD_FACTOR) ** instability - 1)


class _DroppedCandidates:
    """Collects the candidates that have no counterpart among the signatures or the earlier candidates."""

    def __init__(self, signatures: np.ndarray) -> None:
        self._signatures = signatures
        self.arrays: Arrays = {
            "dropped": signatures[:0],
            "dropped_reasons": np.empty(0, int),
            "dropped_carriers": np.empty(0),
        }

    def add(self, candidates: np.ndarray, reasons: np.ndarray, carriers: np.ndarray | None = None) -> None:
        existing = np.vstack([self._signatures, self.arrays["dropped"]])
        rows, _ = match_one_to_one(compute_cosine_matrix(candidates, existing), REPLICATE_COSINE)
        added = {
            "dropped": candidates,
            "dropped_reasons": (reasons[:, None] == DROP_REASONS).argmax(axis=1),
            "dropped_carriers": np.full(len(candidates), np.nan) if carriers is None else carriers,
        }
        for name, values in added.items():
            self.arrays[name] = np.concatenate([self.arrays[name], np.delete(values, rows, axis=0)])
