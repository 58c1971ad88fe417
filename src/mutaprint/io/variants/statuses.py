"""The status of each record for each tumour, before the reference is consulted."""

from functools import cached_property

import numpy as np

from mutaprint.common.errors import format_truncated_list
from mutaprint.io.delimited import MISSING_VALUES
from mutaprint.io.variants.alleles import AlleleKind
from mutaprint.io.variants.arrays import to_numpy
from mutaprint.io.variants.calls import MAX_POSITION
from mutaprint.io.variants.genotypes import find_carried
from mutaprint.io.variants.germline import check_not_germline
from mutaprint.io.variants.options import RecordStatus, VariantReadOptions
from mutaprint.io.variants.population import COMMON_POPULATION_AF, get_normal_status, get_population_af
from mutaprint.io.variants.read_support import SampleReads, get_vaf_and_depth
from mutaprint.io.variants.records import Records
from mutaprint.io.variants.rows import MISSING_POSITION
from mutaprint.io.variants.summary import ReadSummary
from mutaprint.io.variants.verdicts import read_verdicts

# The conventional boundary between an indel and a structural variant.
MIN_STRUCTURAL_BASES = 50


class Evidence:
    """Each of EVIDENCE_FIELDS, of shape (tumours, records), parsed on first use."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self.tumour_reads = SampleReads(records.tumours, records.alleles) if records.tumours else None

    @cached_property
    def _vaf_and_depth(self) -> tuple[np.ndarray, np.ndarray]:
        return get_vaf_and_depth(self._records, self.tumour_reads)

    @property
    def vaf(self) -> np.ndarray:
        return self._vaf_and_depth[0]

    @property
    def depth(self) -> np.ndarray:
        return self._vaf_and_depth[1]

    @cached_property
    def population_af(self) -> np.ndarray:
        return np.broadcast_to(get_population_af(self._records), self._records.shape)

    @cached_property
    def has_normal(self) -> np.ndarray:
        return np.broadcast_to(get_normal_status(self._records), self._records.shape)


def assign_statuses(
    records: Records,
    evidence: Evidence,
    options: VariantReadOptions,
    summary: ReadSummary,
) -> np.ndarray:
    """Return the first status that applies, of shape (tumours, records). Counts go into `summary`."""
    if not records.row_count:
        return np.zeros(records.shape, np.uint8)
    alleles, verdicts = records.alleles, read_verdicts(records)
    has_no_position = _find_missing_positions(records)
    _check_alleles(records, has_no_position)
    masks = {RecordStatus.NO_POSITION: has_no_position}
    is_unsupported_call = np.zeros(records.shape, bool)
    if records.tumours and evidence.tumour_reads:
        is_carried, is_unsupported_call = find_carried(
            records, records.tumours, evidence.tumour_reads, verdicts.is_somatic
        )
        masks[RecordStatus.NOT_CARRIED] = ~is_carried
    if not options.include_filtered:
        masks[RecordStatus.FILTERED] = verdicts.is_rejected
    if not options.allow_germline:
        masks[RecordStatus.GERMLINE] = verdicts.is_germline
        if options.max_population_af is None and (is_unmatched := evidence.has_normal != 1).any():
            is_common = evidence.population_af > np.float32(COMMON_POPULATION_AF)
            masks[RecordStatus.GERMLINE] = verdicts.is_germline | (is_unmatched & is_common)
    ref_kinds, alt_kinds = alleles.kinds[alleles.ref], alleles.kinds[alleles.alt]
    masks[RecordStatus.NO_CHANGE] = alt_kinds == AlleleKind.MISSING
    masks[RecordStatus.UNSUPPORTED_ALLELE] = (
        (ref_kinds != AlleleKind.BASES) | (alt_kinds != AlleleKind.BASES) | _find_structural_variants(records)
    )
    statuses = np.zeros(records.shape, np.uint8)
    for status, mask in reversed(masks.items()):
        np.copyto(statuses, np.uint8(status), where=mask)
    _apply_thresholds(statuses, evidence, options, summary)
    is_kept = statuses == RecordStatus.COUNTED
    check_not_germline(records, is_kept[0])
    is_unflagged = verdicts.lacks_somatic_flag & (statuses == RecordStatus.GERMLINE)
    summary.unflagged_call_count += int(np.count_nonzero(is_unflagged))
    summary.unsupported_call_count += int(np.count_nonzero(is_unsupported_call & is_kept))
    return statuses


def _apply_thresholds(
    statuses: np.ndarray, evidence: Evidence, options: VariantReadOptions, summary: ReadSummary
) -> None:
    for status, name, threshold, is_beyond in (
        (RecordStatus.LOW_DEPTH, "depth", options.min_depth, np.less),
        (RecordStatus.LOW_VAF, "vaf", options.min_vaf, np.less),
        (RecordStatus.POPULATION_AF, "population_af", options.max_population_af, np.greater),
    ):
        if threshold is not None:
            values, is_kept = getattr(evidence, name), statuses == RecordStatus.COUNTED
            summary.known_counts[name] += int(np.count_nonzero(~np.isnan(values)))
            summary.unknown_counts[name] += int(np.count_nonzero(is_kept & np.isnan(values)))
            statuses[is_kept & is_beyond(values, np.float32(threshold))] = status


def _find_missing_positions(records: Records) -> np.ndarray:
    """Return whether each record is a table's row with no locus. In a VCF that is an error."""
    positions, (contig_codes, contig_names) = to_numpy(records.columns["position"]), records.contigs
    is_missing = np.array([name.lower() in MISSING_VALUES for name in contig_names])[contig_codes]
    if records.schema.dialect.is_vcf and is_missing.any():
        raise records.build_error(int(is_missing.argmax()), "the chromosome is missing")
    if not records.schema.dialect.is_vcf:
        is_missing |= (positions == MISSING_POSITION) | (positions == 0)
    if (is_invalid := ~is_missing & ((positions < 0) | (positions >= MAX_POSITION))).any():
        raise records.build_error(
            int(is_invalid.argmax()), f"{positions[is_invalid.argmax()]} cannot be a position"
        )
    return is_missing[records.rows]


def _check_alleles(records: Records, has_no_position: np.ndarray) -> None:
    alleles = records.alleles
    for column_name, codes in (("REF", alleles.ref), ("ALT", alleles.alt)):
        if (is_malformed := (alleles.kinds[codes] == AlleleKind.MALFORMED) & ~has_no_position).any():
            record = is_malformed.argmax()
            text = format_truncated_list([alleles.texts[codes[record]].decode(errors="replace")])
            raise records.build_error(records.rows[record], f"{column_name} {text} is not an allele")


def _find_structural_variants(records: Records) -> np.ndarray | bool:
    """SV callers spell out the alleles of their shorter events. Pindel gives small indels an SVTYPE too."""
    if not records.info or not (has_type := records.info.has_key(b"SVTYPE")).any():
        return False
    return has_type[records.rows] & (np.abs(records.alleles.length_changes) >= MIN_STRUCTURAL_BASES)
