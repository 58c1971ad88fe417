"""Whether the substitution counts are plausible for the stated assay."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mutaprint.common.errors import InputError, format_truncated_list
from mutaprint.common.progress import log
from mutaprint.fitting.sample_metadata import SampleMetadata
from mutaprint.schema.assay import EXOME_MEGABASES, GENOME_MEGABASES, Assay, AssayType
from mutaprint.schema.cohort import Cohort
from mutaprint.schema.count_matrix import CountMatrix
from mutaprint.schema.mutation_types import SBS96

# All burdens are per megabase. The highest in the public genomes and exomes is under 1,000.
_MAX_BURDEN = 2500.0
# C>G outside TpC is 8% of the flat signatures, and nearly absent from those of hypermutated tumours.
_FLAT_CHANNELS = np.array([channel[2:5] == "C>G" and channel[0] != "T" for channel in SBS96.channels])
_FLAT_CHANNEL_FRACTION = 0.08
# The burden that those channels imply reaches 82 in one public exome, and 13 as a cancer type's median.
_MAX_FLAT_BURDEN, _MAX_MEDIAN_FLAT_BURDEN = 110.0, 35.0
# The lowest medians of a cancer type are 94 substitutions in genomes and 13 in exomes.
_MIN_MEDIAN_COUNTS = {AssayType.GENOME: 60, AssayType.EXOME: 6}
_MIN_GENOME_COUNT = 8
_MIN_COHORT_SIZE = 10
# A panel's hotspots add mutations however small it is.
_DRIVER_ALLOWANCE = 10
_TYPICAL_BURDEN = 2.0


class AssayCheck(NamedTuple):
    is_outlier: np.ndarray
    """For each sample, whether no tumour has such a burden."""
    contradiction: str | None
    """Why most of the samples cannot be of this assay."""


def check_assays(cohort: Cohort, metadata: SampleMetadata, source: str) -> None:
    """Raise an InputError if the samples of an assay contradict it. Strata hold only part of a burden."""
    matrix = cohort.collect_matrix(SBS96)
    if matrix is None or cohort.is_stratified:
        return
    for _, check in _check_each_assay(matrix, metadata.select(matrix.sample_ids)):
        if check.contradiction:
            raise InputError(
                f"{source}: {check.contradiction}. Correct the assay (a random draw is `assay=downsampled`), "
                "or pass `allow_assay_mismatch`"
            )


def find_burden_outliers(matrix: CountMatrix, metadata: SampleMetadata) -> np.ndarray:
    """For each sample, whether its burden is beyond any tumour's."""
    is_outlier = np.zeros(len(matrix.sample_ids), bool)
    if matrix.mutation_type.can_collapse_to(SBS96):
        for rows, check in _check_each_assay(matrix.collapse_to(SBS96), metadata):
            is_outlier[rows] = check.is_outlier
    if is_outlier.any():
        names = format_truncated_list(np.array(matrix.sample_ids)[is_outlier])
        log.warning(f"No tumour has so many mutations for the stated assay's size: {names}.")
    return is_outlier


def _check_each_assay(
    matrix: CountMatrix, metadata: SampleMetadata
) -> Iterator[tuple[np.ndarray, AssayCheck]]:
    for index, assay in enumerate(metadata.assays):
        rows = np.flatnonzero(metadata.assay_indices == index)
        yield rows, check_assay_burden(matrix.counts[rows], assay)


def check_assay_burden(counts: np.ndarray, assay: Assay) -> AssayCheck:
    """`counts` is (sample, SBS96 channel), for the samples of one assay."""
    totals = counts.sum(axis=1)
    is_mutated = totals > 0
    if assay.megabases is None or not is_mutated.any():
        return AssayCheck(np.zeros(len(counts), bool), None)
    flat_counts = counts[:, _FLAT_CHANNELS].sum(axis=1)
    flat_scale = _FLAT_CHANNEL_FRACTION * assay.megabases
    flat_lower_bounds = (flat_counts - 2 * np.sqrt(flat_counts) - 2) / flat_scale
    is_outlier = (totals - _DRIVER_ALLOWANCE > _MAX_BURDEN * assay.megabases) | (
        flat_lower_bounds > _MAX_FLAT_BURDEN
    )
    # No assay is larger than a genome, so no burden there suggests another.
    is_partial = assay.kind != AssayType.GENOME
    is_outlier &= is_partial

    median_count = float(np.median(totals[is_mutated]))
    is_cohort = is_mutated.sum() >= _MIN_COHORT_SIZE
    median_flat_burden = (np.median(flat_counts[is_mutated]) - 1) / flat_scale
    is_too_high = 2 * is_outlier.sum() >= is_mutated.sum() or (
        is_cohort and is_partial and median_flat_burden > _MAX_MEDIAN_FLAT_BURDEN
    )
    min_count = _MIN_GENOME_COUNT if assay.kind == AssayType.GENOME else 0
    if is_cohort and assay.megabases >= EXOME_MEGABASES / 2:
        min_count = _MIN_MEDIAN_COUNTS.get(assay.kind, 0)
    if not is_too_high and median_count >= min_count:
        return AssayCheck(is_outlier, None)
    if is_too_high and is_outlier.any():
        median_count = float(np.median(totals[is_outlier]))
    subject = "the sample has" if len(counts) == 1 else "the samples have a median of"
    return AssayCheck(
        is_outlier,
        f"{subject} {median_count:,.0f} substitutions, "
        f"a burden of {_format_burden(median_count / assay.megabases)} a "
        f"megabase under the assay {assay.name!r}; that looks like {_guess_assay(median_count, assay)}",
    )


def _format_burden(burden: float) -> str:
    return f"{burden:,.0f}" if burden >= 10 else f"{burden:.2g}"


def _guess_assay(mutation_count: float, stated: Assay) -> str:
    sizes = {"a panel": 1.2, "an exome": EXOME_MEGABASES, "a genome": GENOME_MEGABASES}
    other_sizes = {
        name: size for name, size in sizes.items() if abs(np.log(size / (stated.megabases or 1))) > 1.5
    }
    return min(
        other_sizes, key=lambda name: abs(np.log(mutation_count / _TYPICAL_BURDEN / other_sizes[name]))
    )
