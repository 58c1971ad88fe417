"""For each sample and process: detected, not detected or inconclusive, with the evidence in a phrase."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.calls import ProcessCall, compute_log_odds
from mutaprint.schema.catalogue import Catalogue

CALLS = ("detected", "not_detected", "inconclusive")
COLUMNS = ("sample", "process", "call", "probability", "share", "evidence")

MIN_DETECTED_PROBABILITY, MAX_EXCLUDED_PROBABILITY = 2 / 3, 0.05
# "Detected" needs the sample's own mutations to multiply the tissue's prior odds, and to number this many.
MIN_BAYES_FACTOR, MIN_SUPPORTING_MUTATIONS = 1.4, 1.5
# In an assay of known size, a quiet tumour gets a low probability however common the process is in its
# tissue. A high probability then rests on the sample's burden, so it is compared with at most this prior.
MAX_PRIOR_WITH_BURDEN = 0.5
# "Not detected" needs an expected log likelihood ratio of this many nats, were the process at TYPICAL_SHARE.
MIN_INFORMATION, TYPICAL_SHARE = 3.0, 0.3
_HYPERMUTATION_COUNT = 1000


def build_findings(
    calls: Mapping[str, ProcessCall],
    sample_ids: pd.Index,
    exposures: np.ndarray,
    catalogue: Catalogue,
    mutation_counts: np.ndarray,
    has_known_size: np.ndarray,
) -> pd.DataFrame:
    """One row for each sample and process. `mutation_counts` are without artefacts."""
    if not calls:
        return pd.DataFrame(columns=list(COLUMNS))
    columns = [
        _assess_process(call, exposures, catalogue, mutation_counts, has_known_size)
        for call in calls.values()
    ]
    call_codes, probabilities, shares, evidence = (
        np.column_stack(parts).ravel() for parts in zip(*columns, strict=True)
    )
    values = (
        sample_ids.repeat(len(calls)),
        pd.Index(list(calls)).take(np.tile(np.arange(len(calls)), len(sample_ids))),
        pd.Index(CALLS).take(call_codes),
        probabilities,
        shares.round(4),
        evidence,
    )
    return pd.DataFrame(dict(zip(COLUMNS, values, strict=True)))


def round_probabilities(probabilities: np.ndarray) -> np.ndarray:
    """Never exactly 0, which would read as "not assessed" to some and as "impossible" to others."""
    return probabilities.astype(float).clip(1e-6, 1 - 1e-6).round(6)


def _assess_process(
    call: ProcessCall,
    exposures: np.ndarray,
    catalogue: Catalogue,
    mutation_counts: np.ndarray,
    has_known_size: np.ndarray,
) -> tuple[np.ndarray, ...]:
    probabilities = call.probabilities
    shares = exposures[:, call.in_process].sum(axis=1, dtype=float)
    log_bayes_factors = compute_log_odds(probabilities) - compute_log_odds(call.priors)
    reference = np.where(has_known_size, np.minimum(call.priors, MAX_PRIOR_WITH_BURDEN), call.priors)
    has_own_evidence = compute_log_odds(probabilities) - compute_log_odds(reference) >= np.log(
        MIN_BAYES_FACTOR
    )
    marker_counts = np.full(len(shares), np.nan) if call.marker_counts is None else call.marker_counts
    marker_log_ratios = np.zeros(len(shares)) if call.marker_log_ratios is None else call.marker_log_ratios

    support = shares * mutation_counts + np.nan_to_num(marker_counts) * (marker_log_ratios > 0)
    is_supported = has_own_evidence & (support >= MIN_SUPPORTING_MUTATIONS)
    is_detected = (probabilities >= MIN_DETECTED_PROBABILITY) & is_supported

    has_power = (
        mutation_counts * _compute_information(call, catalogue) - np.minimum(marker_log_ratios, 0)
        >= MIN_INFORMATION
    )
    # A low burden rules out a hypermutating process, unless the sample may have failed altogether.
    raises_burden = (call.definition.min_mutations or 0) >= _HYPERMUTATION_COUNT
    has_low_burden = raises_burden & has_known_size & (log_bayes_factors <= -MIN_INFORMATION) & ~has_power
    is_excluded = (
        (probabilities <= MAX_EXCLUDED_PROBABILITY) & (has_power | has_low_burden) & (mutation_counts > 0)
    )

    phrases = {
        "not assessed in this tissue": np.isnan(probabilities),
        "no mutations: the probability is a prior": mutation_counts == 0,
        "too low a burden for it": is_excluded & has_low_burden,
        "enough mutations, and no sign of it": is_excluded,
        "too few mutations to rule it out": (probabilities <= MAX_EXCLUDED_PROBABILITY) & ~has_power,
        "the probability is mostly the tissue's prior": (abs(log_bayes_factors) < np.log(MIN_BAYES_FACTOR))
        & ~is_detected,
    }
    phrase_codes = np.select(list(phrases.values()), range(len(phrases)), len(phrases))
    evidence = np.array([*phrases, ""], object)[phrase_codes]
    names = np.array(catalogue.names)[call.in_process]
    for row in np.flatnonzero(phrase_codes == len(phrases)):
        source = names[exposures[row, call.in_process].argmax()] if len(names) else "its signatures"
        source = f"{source} and related signatures" if len(names) > 1 else source
        attributed = shares[row] * mutation_counts[row]
        amount = f"about {attributed:,.0f}" if attributed >= 0.95 else "under 1"
        evidence[row] = f"{amount} of {mutation_counts[row]:,.0f} substitutions from {source}"
        if not np.isnan(marker_counts[row]):
            evidence[row] += f"; {call.marker_label}: {marker_counts[row]:,.0f}"
    call_codes = np.select([is_detected, is_excluded], [0, 1], 2)
    return call_codes, round_probabilities(probabilities), shares, evidence


def _compute_information(call: ProcessCall, catalogue: Catalogue) -> float:
    """The Kullback-Leibler divergence of the background with the process from that without it."""
    if not call.in_process.any():
        return 0.0
    is_background = catalogue.is_background if catalogue.is_background.any() else ~call.in_process
    background = normalize_rows(catalogue.profiles[is_background].sum(axis=0) + 1e-4)
    mixture = background + TYPICAL_SHARE * (catalogue.profiles[call.in_process].mean(axis=0) - background)
    return float(mixture @ np.log(mixture / background))
