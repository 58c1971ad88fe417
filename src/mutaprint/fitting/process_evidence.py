"""Gather the evidence on each process: the model's output, the fitted shares and the marker counts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mutaprint.fitting.calls import (
    ProcessCall,
    add_marker_evidence,
    align_call_with_shares,
    average_with_activity,
)
from mutaprint.fitting.estimators import Estimator
from mutaprint.fitting.interface import Estimate, Observations
from mutaprint.fitting.markers import compute_marker_log_ratio, count_marker
from mutaprint.resources.markers import load_marker_components
from mutaprint.schema.assay import AssayType
from mutaprint.schema.cohort import Cohort
from mutaprint.schema.markers import MARKERS
from mutaprint.schema.mutation_types import SBS96

# With no stated assay, this many substitutions are taken for a whole genome.
_MIN_GENOME_MUTATIONS = 500


def build_process_calls(
    cohort: Cohort,
    sample_ids: Sequence[str],
    estimator: Estimator,
    observations: Observations,
    estimate: Estimate,
    mutation_counts: np.ndarray,
) -> dict[str, ProcessCall]:
    """The processes that the estimator's model predicts, by name. They are defined for humans only."""
    model, catalogue, assay_types = estimator.model, estimator.catalogue, observations.assay_kinds
    if model is None or not cohort.is_human:
        return {}
    calls = {}
    for definition in model.processes:
        if (probabilities := estimate.processes.get(definition.name)) is None:
            continue
        priors = estimate.process_priors.get(definition.name, np.full(len(probabilities), np.nan))
        call = ProcessCall(
            definition, catalogue.find_counterparts(definition.signatures), probabilities, priors
        )
        if not estimator.has_quantile_assignment:
            call = average_with_activity(call, estimate, mutation_counts)
            call = align_call_with_shares(
                call, estimate, mutation_counts, mutation_counts / observations.genome_fraction
            )
        calls[definition.name] = call

    # Downsampling one class breaks its proportion to the others.
    is_comparable = (assay_types != AssayType.DOWNSAMPLED) & (catalogue.mutation_type.root == SBS96)
    # Markers are judged against the substitutions, which a file of indels alone does not report.
    is_comparable &= mutation_counts > 0
    is_genome = (assay_types == AssayType.GENOME) | (
        (assay_types == AssayType.UNKNOWN) & (mutation_counts >= _MIN_GENOME_MUTATIONS)
    )
    for marker in MARKERS:
        counts = np.where(is_comparable, count_marker(cohort, marker, sample_ids), np.nan)
        if marker.process in calls and not np.isnan(counts).all():
            components = [item for item in load_marker_components() if item.process == marker.process]
            reference_counts = mutation_counts
            if marker.is_relative_to_class:
                whole_class = replace(marker, channels=marker.mutation_type.channels)
                reference_counts = np.nan_to_num(count_marker(cohort, whole_class, sample_ids))
            log_ratios = compute_marker_log_ratio(components, counts, reference_counts, assay_types)
            calls[marker.process] = add_marker_evidence(
                calls[marker.process], marker.label, counts, log_ratios, is_genome
            )
    return calls
