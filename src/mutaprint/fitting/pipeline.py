"""The fit of one mutation type, from a cohort to labelled tables."""

from dataclasses import replace

import numpy as np

from mutaprint.common.progress import log
from mutaprint.fitting.assay_checks import find_burden_outliers
from mutaprint.fitting.assignment import restrict_assignment
from mutaprint.fitting.calls import ProcessCall, align_shares_with_calls
from mutaprint.fitting.estimators import Estimator
from mutaprint.fitting.interface import Estimate, Observations
from mutaprint.fitting.observations import build_observations, compute_passenger_spectrum
from mutaprint.fitting.process_evidence import build_process_calls
from mutaprint.fitting.refinement.unexplained import add_unexplained_signal
from mutaprint.fitting.results import ClassFit
from mutaprint.fitting.sample_metadata import SampleMetadata
from mutaprint.fitting.tabulate import tabulate_fit
from mutaprint.fitting.variant_evidence import IndexedVariants, add_allele_evidence
from mutaprint.resources.assays import load_assay_tables
from mutaprint.schema.assay import AssayType
from mutaprint.schema.cohort import Cohort
from mutaprint.schema.count_matrix import CountMatrix
from mutaprint.schema.mutation_types import SBS96


def fit_mutation_type(
    matrix: CountMatrix, cohort: Cohort, metadata: SampleMetadata, estimator: Estimator
) -> ClassFit:
    """`matrix` has the channels of the estimator's catalogue. The cohort's other classes inform the calls."""
    metadata = metadata.select(matrix.sample_ids)
    tissues, is_outside_model = metadata.resolve_tissues(estimator.model)
    variants = None
    if cohort.variants is not None and matrix.mutation_type.name in cohort.variants:
        variants = IndexedVariants.select(cohort.variants, matrix)
    observations, variants = _observe_passengers(matrix, cohort, variants, tissues, metadata, estimator)

    estimate = estimator.fit(observations)
    if variants is not None:
        variants, estimate = add_allele_evidence(variants, observations, estimate, estimator)
    if estimate.is_unconverged is not None and estimate.is_unconverged.any():
        log.warning(
            f"The Markov chains did not converge for {estimate.is_unconverged.sum():,} "
            f"{matrix.mutation_type.name} sample(s), "
            "flagged not_converged. Fewer candidate signatures help: see `only`."
        )
    own_counts = observations.counts.sum(axis=1) - estimate.count_flagged_artefacts()
    # Only the residual of a likelihood fit is calibrated, so this precedes any adjustment to the calls.
    if estimator.refines or not estimator.needs_model:
        estimate = add_unexplained_signal(observations, estimate, estimator.catalogue, estimator.jobs)
    calls = build_process_calls(cohort, matrix.sample_ids, estimator, observations, estimate, own_counts)
    estimate = _finalize_shares(estimate, calls, estimator, own_counts)
    return tabulate_fit(
        matrix,
        metadata,
        estimator,
        observations,
        estimate,
        calls=calls,
        variants=variants,
        own_counts=own_counts,
        input_flags={
            "tissue_not_in_model": is_outside_model,
            "assay_mismatch": find_burden_outliers(matrix, metadata),
        },
    )


def estimate_shares(estimator: Estimator, observations: Observations) -> Estimate:
    """The shares that `fit` reports for a count matrix on its own, without the tables."""
    estimate = estimator.fit(observations)
    own_counts = observations.counts.sum(axis=1) - estimate.count_flagged_artefacts()
    calls = build_process_calls(
        Cohort({}), [""] * len(observations), estimator, observations, estimate, own_counts
    )
    return _finalize_shares(estimate, calls, estimator, own_counts)


def _finalize_shares(
    estimate: Estimate, calls: dict[str, ProcessCall], estimator: Estimator, own_counts: np.ndarray
) -> Estimate:
    if estimator.has_quantile_assignment:
        return estimate
    is_background = estimator.catalogue.is_background
    estimate = align_shares_with_calls(estimate, calls, is_background, own_counts)
    return replace(estimate, assignment=restrict_assignment(estimate, is_background, own_counts >= 0.5))


def _observe_passengers(
    matrix: CountMatrix,
    cohort: Cohort,
    variants: IndexedVariants | None,
    tissues: np.ndarray,
    metadata: SampleMetadata,
    estimator: Estimator,
) -> tuple[Observations, IndexedVariants | None]:
    """Drivers are removed by position where there are positions, and otherwise expected by channel."""
    tables = estimator.model.assay_tables if estimator.model else load_assay_tables()
    counts, mutation_type = matrix.counts, matrix.mutation_type
    expects_drivers = cohort.is_human and mutation_type.root == SBS96
    if expects_drivers and variants is not None and tables.drivers_by_position:
        # Among a genome's passengers, drivers are too few to matter.
        is_enriched = ~np.isin(metadata.get_assay_values("kind"), (AssayType.GENOME, AssayType.DOWNSAMPLED))
        variants, expects_drivers = variants.mark_hotspots(cohort.genome_build, is_enriched), False
        counts = counts - variants.sum_by_channel(variants.is_driver, counts.shape).astype(counts.dtype)
    is_pooled = expects_drivers and estimator.pools_samples
    observations = build_observations(
        counts,
        mutation_type,
        tissues,
        metadata.assays,
        metadata.assay_indices,
        tables=tables,
        expects_drivers=expects_drivers,
        passenger_spectrum=compute_passenger_spectrum(mutation_type, tables) if is_pooled else None,
    )
    return replace(observations, preservation=metadata.table["preservation"].to_numpy()), variants
