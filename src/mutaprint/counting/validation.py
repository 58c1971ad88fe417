"""Checks that need the whole run: samples that would merge, a wrong build, and records skipped in bulk."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from mutaprint.common.errors import InputError, format_truncated_list
from mutaprint.common.progress import log
from mutaprint.counting.summary import RecordSummary
from mutaprint.io.genome import Genome, normalize_contig_name
from mutaprint.io.strand_annotation import StrandAnnotation
from mutaprint.io.variants import SampleOrigin, is_placeholder
from mutaprint.io.variants.options import RecordStatus, VariantReadOptions
from mutaprint.resources.genome_builds import GenomeBuild, search_build

# Under the wrong build three in four REF bases differ. This many mismatches, plus this share, are tolerated.
TOLERATED_MISMATCHES, TOLERATED_MISMATCH_SHARE = 2, 0.1
WARNING_SHARE = 0.05

# The statuses of records whose REF was compared with the reference, and of all that passed the filters.
_COMPARED = [
    *(RecordStatus.COUNTED, RecordStatus.REF_MISMATCH, RecordStatus.COMPLEX, RecordStatus.OUTSIDE_REGIONS),
    *(RecordStatus.N_CONTEXT, RecordStatus.DUPLICATE),
]
_PASSED = [
    *_COMPARED,
    *(RecordStatus.UNSUPPORTED_ALLELE, RecordStatus.NO_CHANGE, RecordStatus.MITOCHONDRIAL),
    *(RecordStatus.UNKNOWN_CONTIG, RecordStatus.NO_GENOME),
]
_SUSPICIOUS_SKIPS = {
    RecordStatus.UNKNOWN_CONTIG: "lie on contigs that the genome lacks",
    RecordStatus.UNSUPPORTED_ALLELE: "have symbolic or ambiguous alleles",
    RecordStatus.N_CONTEXT: "lie next to an N in the reference",
    RecordStatus.NO_CHANGE: "change nothing",
}
# By the status's name in summary.tsv: the causes that the user can remove, and how.
_REMEDIES = {
    "not_carried": "are not carried by the tumour's column (check `tumour` and `normal`)",
    "filtered": "did not pass the caller's filters (`include_filtered` counts them)",
    "germline": "are germline (check `tumour` and `normal`; `allow_germline` counts them)",
    "unknown_contig": "lie on contigs that `genome` lacks",
    "ref_mismatch": "have a REF that differs from `genome`",
    "outside_regions": "lie outside `regions` (check its build and contig names)",
    "no_genome": "are indels or have no readable context (pass `genome`)",
    "low_vaf": "are below `min_vaf`",
    "low_depth": "are below `min_depth`",
    "population_af": "are above `max_population_af`",
    "no_position": "have no chromosome or position",
    "no_copy_number": "have no allele-specific copy number",
    "invalid_interval": "end before they start",
}


def resolve_samples(origins: Iterable[SampleOrigin], options: VariantReadOptions) -> list[str]:
    """The sample ids, sorted. Files share a sample only where that is clearly intended."""
    origins_by_sample = defaultdict(list)
    for origin in sorted(origins):
        origins_by_sample[origin.sample].append(origin)
    shared = {name: items for name, items in origins_by_sample.items() if len(items) > 1}
    for name, items in shared.items():
        files = f"{items[0].path} and {items[1].path}"
        if any(origin.is_named_by_file for origin in items):
            raise InputError(
                f"{files} would both be the sample {name!r}; "
                "name them apart, or together on purpose, with `sample_pattern` or `sample_name`"
            )
        if is_placeholder(name) and options.sample_name is None and options.sample_pattern is None:
            raise InputError(f"{files} both use the placeholder {name!r}; give each sample a name of its own")
    if shared:
        log.info(f"Joined from several files: {format_truncated_list(shared)}")
    return list(origins_by_sample)


def check_reference(
    samples: Sequence[str],
    status_counts: np.ndarray,
    out_of_range: tuple[str, str] | None,
    genome: Genome | None,
) -> None:
    """Raise InputError if the REF alleles of a sample, or of the whole run, do not match the reference."""
    mismatched, compared = (
        status_counts[:, RecordStatus.REF_MISMATCH],
        status_counts[:, _COMPARED].sum(axis=1),
    )
    is_wrong = mismatched > TOLERATED_MISMATCHES + TOLERATED_MISMATCH_SHARE * compared
    is_wrong |= (mismatched == compared) & (compared > 1)
    total_tolerance = min(
        TOLERATED_MISMATCHES + TOLERATED_MISMATCH_SHARE * compared.sum(), compared.sum() - 1
    )
    if not is_wrong.any() and mismatched.sum() > total_tolerance:
        is_wrong = mismatched > 0
    if is_wrong.any() or out_of_range:
        worst = samples.index(out_of_range[0]) if out_of_range else int(np.argmax(mismatched * is_wrong))
        others = [samples[index] for index in np.flatnonzero(is_wrong).tolist() if index != worst]
        raise InputError(
            f"sample {samples[worst]!r}: {mismatched[worst] / compared[worst]:.0%} of REF alleles "
            f"({mismatched[worst]:,} of {compared[worst]:,}) do not match "
            + (str(genome.path) if genome else "their own context")
            + (f", and {out_of_range[1]} is past the end of the contig" if out_of_range else "")
            + (f"; likewise {format_truncated_list(others, 3)}" if others else "")
            + ("; were the calls made on another genome build?" if genome else "; pass `genome` instead")
        )


def check_contigs(contigs: Sequence[str], status_counts: np.ndarray, genome: Genome | None) -> None:
    """Raise InputError if no call lies on a contig of `genome`."""
    if (
        genome
        and status_counts[:, RecordStatus.UNKNOWN_CONTIG].any()
        and not status_counts[:, _COMPARED].any()
    ):
        raise InputError(
            f"{genome.path}: has none of the calls' contigs, such as {format_truncated_list(contigs, 1)}; "
            f"it has {format_truncated_list(genome.names)}"
        )


def check_stated_build(annotation: StrandAnnotation, build: GenomeBuild | None) -> None:
    """Raise InputError if `annotation` states another build than the calls'."""
    stated = search_build(annotation.build_label)
    if stated and build and stated != build:
        raise InputError(
            f"{annotation.path}: is for the build {stated.label}, and the calls are on {build.label}"
        )


def check_annotation_lengths(annotation: StrandAnnotation, genome: Genome) -> None:
    """Raise InputError if `annotation` has none of the genome's contigs, or runs past the end of one."""
    contigs = {name: index for name in annotation.steps if (index := genome.find_contig(name)) >= 0}
    if not contigs:
        raise InputError(
            f"{annotation.path}: none of its contigs ({format_truncated_list(annotation.steps)}) "
            f"is in {genome.path}"
        )
    for name, index in contigs.items():
        # Mitochondrial sequences differ between releases of one build, and are never counted.
        if name != "M" and (end := annotation.steps[name][-1, 0]) > genome.lengths[index]:
            raise InputError(
                f"{annotation.path}: position {end:,} is past the end of {genome.names[index]} "
                f"in {genome.path}; are they of the same build?"
            )


def check_annotation_contigs(
    annotation: StrandAnnotation, contigs: Sequence[str], record_counts: np.ndarray
) -> None:
    """Raise or warn if `annotation` lacks the contigs of many records. `record_counts` is by contig."""
    is_missing = np.array([normalize_contig_name(name) not in annotation.steps for name in contigs], bool)
    missing_count = record_counts[is_missing].sum()
    missing = format_truncated_list(
        contigs[index] for index in np.flatnonzero(is_missing & (record_counts > 0)).tolist()
    )
    if missing_count and missing_count == record_counts.sum():
        raise InputError(
            f"{annotation.path}: has none of the calls' contigs ({missing}); "
            f"it has {format_truncated_list(annotation.steps)}"
        )
    if missing_count > WARNING_SHARE * record_counts.sum():
        log.warning(
            f"{missing_count:,} records have no strand, as {annotation.path} lacks their contigs: {missing}"
        )


def check_anything_counted(summary: RecordSummary, sources: str, has_normal_column: bool) -> None:
    """Raise InputError if no record was counted, and some were skipped for a cause with a remedy."""
    totals = {status: int(counts.sum()) for status, counts in summary.counts.items()}
    # Without a normal to be swapped with, a tumour that carries no record is a negative result.
    statuses = [status for status in _REMEDIES if has_normal_column or status != "not_carried"]
    causes = sorted(filter(totals.get, statuses), key=totals.__getitem__, reverse=True)
    if causes and not totals["counted"]:
        raise InputError(
            f"{sources}: none of {sum(totals.values()):,} records was counted: "
            + "; ".join(f"{totals[status]:,} {_REMEDIES[status]}" for status in causes)
        )


def warn_of_skipped_records(summary: RecordSummary, omitted_types: Sequence[str]) -> None:
    """Warn of skips that suggest a mistake. Filtered records and duplicates are ordinary."""
    samples, status_counts = summary.sample_ids, np.column_stack(list(summary.counts.values()))
    totals = status_counts.sum(axis=0).tolist()
    passed = sum(totals[status] for status in _PASSED)
    for status, cause in _SUSPICIOUS_SKIPS.items():
        if totals[status] > WARNING_SHARE * passed:
            log.warning(f"{totals[status]:,} of {passed:,} records {cause}, and were skipped")
    if mismatched := totals[RecordStatus.REF_MISMATCH]:
        log.warning(f"{mismatched:,} of {passed:,} records have the wrong REF, and were skipped")
    if unclassified := totals[RecordStatus.NO_GENOME]:
        log.warning(f"{unclassified:,} indels or calls with no context were skipped: they need `genome`")
    if omitted_types:
        log.warning(
            f"No {' or '.join(omitted_types)} matrix is made, as it would be incomplete without `genome`"
        )
    has_records = status_counts.sum(axis=1) > status_counts[:, RecordStatus.NOT_CARRIED]
    if indices := np.flatnonzero(has_records & (status_counts[:, RecordStatus.COUNTED] == 0)).tolist():
        log.warning(f"Every record was skipped in {format_truncated_list(samples[row] for row in indices)}")
