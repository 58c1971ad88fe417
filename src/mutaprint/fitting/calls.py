"""Process probabilities that use every mutation class, and shares that agree with them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.interface import Estimate
from mutaprint.schema.model import ProcessDefinition

# From this many mutations, the likelihood fixes the shares more reliably than a process output does.
_DEEP_MUTATIONS = 300
# The network is overconfident about a flat signature in genomes, so beside a marker its log Bayes factor gets
# this weight, which had the least log loss on the training and validation genomes.
_SPECTRUM_WEIGHT = 0.5
# For a process outside its tissues, which only its marker can call.
_RARE_PRIOR = 0.02
_MAX_CONDITIONAL_SHARE, _TYPICAL_SHARE = 0.9, 0.25


@dataclass(frozen=True)
class ProcessCall:
    """One process in every sample."""

    definition: ProcessDefinition
    in_process: np.ndarray
    """Which signatures of the fitted catalogue the process causes."""
    probabilities: np.ndarray
    """NaN where not assessed."""
    priors: np.ndarray
    marker_label: str = ""
    marker_counts: np.ndarray | None = None
    marker_log_ratios: np.ndarray | None = None


def compute_log_odds(probabilities: np.ndarray) -> np.ndarray:
    clipped = np.clip(probabilities.astype(float), 1e-9, 1 - 1e-9)
    return np.log(clipped / (1 - clipped))


def align_call_with_shares(
    call: ProcessCall, estimate: Estimate, mutation_counts: np.ndarray, burdens: np.ndarray
) -> ProcessCall:
    """In deep samples, a process that its signatures' share defines follows that share's interval.

    `burdens` are whole-genome mutation counts, with NaN where not known.
    """
    definition = call.definition
    if (
        definition.min_share is None
        or estimate.lower is None
        or estimate.upper is None
        or not call.in_process.any()
    ):
        return call
    share = estimate.exposures[:, call.in_process].sum(axis=1)
    widths = estimate.upper[:, call.in_process] - estimate.lower[:, call.in_process]
    margin = np.linalg.norm(widths, axis=1) / 2
    totals: np.ndarray = np.fmax(burdens, mutation_counts + 1)
    min_mutation_share = float(definition.min_mutations or 0) / totals
    min_share = min_mutation_share.clip(min=definition.min_share)
    is_deep = mutation_counts >= _DEEP_MUTATIONS
    probabilities = np.where(
        is_deep & (share - margin > min_share), np.maximum(call.probabilities, 0.95), call.probabilities
    )
    probabilities = np.where(
        is_deep & (share + margin < definition.min_share), np.minimum(probabilities, 0.05), probabilities
    )
    return replace(call, probabilities=probabilities)


def average_with_activity(call: ProcessCall, estimate: Estimate, mutation_counts: np.ndarray) -> ProcessCall:
    """In shallow samples, the mean log-odds of a process without a threshold and of its signature's activity.

    The network predicts that one event with two outputs, whose errors partly cancel.
    """
    if call.definition.min_share is not None or estimate.p_active is None or not call.in_process.any():
        return call
    p_active = estimate.p_active[:, call.in_process].max(axis=1)
    log_odds = (compute_log_odds(call.probabilities) + compute_log_odds(p_active)) / 2
    is_shallow = mutation_counts < _DEEP_MUTATIONS
    return replace(call, probabilities=np.where(is_shallow, 1 / (1 + np.exp(-log_odds)), call.probabilities))


def add_marker_evidence(
    call: ProcessCall, label: str, counts: np.ndarray, log_ratios: np.ndarray, is_genome: np.ndarray
) -> ProcessCall:
    """Bayes' rule, with the marker independent of the spectrum given the process and the burden."""
    is_marker_only = np.isnan(call.probabilities) & is_genome & ~np.isnan(counts)
    priors = np.where(is_marker_only, _RARE_PRIOR, call.priors)
    log_odds = compute_log_odds(np.where(is_marker_only, _RARE_PRIOR, call.probabilities))
    if call.definition.min_share is None:
        tempered = _SPECTRUM_WEIGHT * log_odds + (1 - _SPECTRUM_WEIGHT) * compute_log_odds(priors)
        log_odds = np.where(is_genome & (counts > 0) & ~np.isnan(priors), tempered, log_odds)
    return replace(
        call,
        probabilities=1 / (1 + np.exp(-log_odds - log_ratios)),
        priors=priors,
        marker_label=label,
        marker_counts=counts,
        marker_log_ratios=log_ratios,
    )


def align_shares_with_calls(
    estimate: Estimate,
    calls: Mapping[str, ProcessCall],
    is_background: np.ndarray,
    mutation_counts: np.ndarray,
) -> Estimate:
    """Rescale each process's signatures to what its probability allows, against the background signatures.

    `estimate.processes` are the probabilities that the shares were estimated with.
    """
    exposures = estimate.exposures.astype(float)
    factors = np.ones(exposures.shape, np.float32)
    p_active = None if estimate.p_active is None else estimate.p_active.copy()
    for name, call in calls.items():
        if not call.in_process.any():
            continue
        share = exposures[:, call.in_process].sum(axis=1)
        target = _compute_consistent_share(call, share, estimate.processes[name], mutation_counts)
        factors[:, call.in_process] *= np.where(share > 0, target / (share + 1e-12), 1)[:, None]
        if p_active is not None and call.definition.min_share is None:
            # The process and its signatures are then one event.
            is_main = exposures[:, call.in_process] >= share[:, None] / 2
            has_call = ~np.isnan(call.probabilities)[:, None] & is_main
            updated = np.where(has_call, call.probabilities[:, None], p_active[:, call.in_process])
            p_active[:, call.in_process] = updated
    if not is_background.any() or (factors == 1).all():
        return replace(estimate, p_active=p_active)

    scaled = exposures * factors
    background_share = scaled[:, is_background].sum(axis=1, keepdims=True)
    surplus = 1 - scaled.sum(axis=1, keepdims=True)
    factors[:, is_background] *= np.clip(1 + surplus / (background_share + 1e-9), 0.2, 5)
    factors /= np.vecdot(exposures, factors)[:, None]

    def rescale(values: np.ndarray | None, factor: np.ndarray) -> np.ndarray | None:
        return None if values is None else np.minimum(values * factor, 1)

    is_raised = (factors > 1.5) & ~is_background
    return replace(
        estimate,
        exposures=exposures * factors,
        assignment=normalize_rows(
            np.maximum(estimate.assignment * factors, is_raised * exposures * factors) + 1e-300
        ),
        lower=rescale(estimate.lower, np.minimum(factors, 1)),
        upper=rescale(estimate.upper, np.maximum(factors, 1)),
        p_present=rescale(estimate.p_present, np.where(is_background, 1, np.minimum(factors, 1))),
        p_active=p_active,
    )


def _compute_consistent_share(
    call: ProcessCall, share: np.ndarray, previous: np.ndarray, mutation_counts: np.ndarray
) -> np.ndarray:
    """The expected share under the updated probability, by the law of total expectation."""
    probabilities, min_share = call.probabilities, call.definition.min_share or 0
    target = share
    if call.marker_log_ratios is not None:
        previous = np.clip(np.nan_to_num(previous, nan=_RARE_PRIOR), 1e-6, 1)
        share_if_present = np.clip(share / previous, max(min_share, _TYPICAL_SHARE), _MAX_CONDITIONAL_SHARE)
        updated = np.maximum(
            share + (probabilities - previous) * share_if_present,
            share * probabilities / previous * (probabilities < previous),
        )
        is_uncertain = (mutation_counts < _DEEP_MUTATIONS) | (call.definition.min_share is None)
        target = np.where(is_uncertain & (call.marker_log_ratios != 0), np.minimum(updated, 0.95), share)
    if call.definition.min_share is None:
        # Without a threshold, an absent process has no share at all.
        target = np.minimum(target, probabilities * _MAX_CONDITIONAL_SHARE + 0.01)
    return np.where(np.isnan(probabilities), share, target)
