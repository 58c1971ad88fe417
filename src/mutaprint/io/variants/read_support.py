"""The reads behind each call: how many have the allele, the depth, and the allele fraction."""

from functools import cached_property

import numpy as np

from mutaprint.io.variants.alleles import Alleles
from mutaprint.io.variants.callers import READ_COUNTS, ReadCounts
from mutaprint.io.variants.fields import NumberLists, SampleFields
from mutaprint.io.variants.records import Records

_NAN = np.float32("nan")
_FORMAT_VAF_KEYS = (b"AF", b"VAF", b"VF", b"FA", b"FREQ", b"PM", b"MAP_VAF")


class SampleReads:
    """Arrays of shape (sample columns, records), with NaN where the file does not say."""

    def __init__(self, fields: SampleFields, alleles: Alleles) -> None:
        self._fields, self._alleles, self._cells = fields, alleles, fields.get_cells(alleles.rows)

    @cached_property
    def alt_counts(self) -> np.ndarray:
        counts = np.full(self._cells.shape, _NAN)
        if b"AD" in self._fields.keys:
            depths = self._fields.get_number_lists(b"AD")
            has_each_allele = depths.lengths[self._cells] == self._alleles.alt_counts + 1
            counts = np.where(
                has_each_allele, depths.get_numbers(self._cells, self._alleles.alt_indices + 1), _NAN
            )
            # `30,.` is what merging writes for an allele that this sample's file lacked.
            counts[has_each_allele & np.isnan(counts) & (depths.get_numbers(self._cells) >= 0)] = 0
        if self._fields.keys >= {b"LAD", b"LAA"}:
            counts = fill_missing(counts, self._get_local_counts())
        for read_counts in self._get_formats():
            if np.isnan(counts).any():
                counts = fill_missing(counts, self._get_alt_counts(read_counts))
        return counts

    @cached_property
    def total_counts(self) -> np.ndarray:
        """The reads that the caller assigned to any allele."""
        totals = np.full(self._cells.shape, _NAN)
        for key in self._fields.keys & {b"AD", b"LAD"}:
            depths = self._fields.get_number_lists(key)
            is_list = (depths.lengths[self._cells] > 1) | (key == b"LAD")
            totals = fill_missing(totals, np.where(is_list, depths.get_sums(self._cells), _NAN))
        for read_counts in self._get_formats():
            if np.isnan(totals).any():
                totals = fill_missing(totals, self._get_total_counts(read_counts))
        return totals

    def get_depths(self) -> np.ndarray:
        return fill_missing(self._get_numbers(b"DP"), self.total_counts)

    def get_fractions(self) -> np.ndarray:
        """The fraction from the read counts, or else the caller's own."""
        fractions = divide_counts(self.alt_counts, self.total_counts)
        for key in _FORMAT_VAF_KEYS:
            if key in self._fields.keys and np.isnan(fractions).any():
                fractions = fill_missing(fractions, self._get_numbers(key, self._alleles.alt_indices))
        return fractions

    def _get_formats(self) -> list[ReadCounts]:
        return [
            counts
            for counts in READ_COUNTS
            if all(key.format("A").encode() in self._fields.keys for key in counts.alt + counts.other)
        ]

    def _get_numbers(self, key: bytes, indices: np.ndarray | int = 0) -> np.ndarray:
        if key not in self._fields.keys:
            return np.full(self._cells.shape, _NAN)
        return self._fields.get_number_lists(key).get_numbers(self._cells, indices)

    def _sum_fields(self, keys: tuple[str, ...], base: str = "", indices: np.ndarray | int = 0) -> np.ndarray:
        return np.sum([self._get_numbers(key.format(base).encode(), indices) for key in keys], axis=0)

    def _get_alt_counts(self, read_counts: ReadCounts) -> np.ndarray:
        alleles = self._alleles
        if "{}" not in read_counts.alt[0]:
            return self._sum_fields(read_counts.alt, indices=alleles.alt_indices * read_counts.is_per_allele)
        counts = np.full(self._cells.shape, _NAN)
        is_single_base = (alleles.sequences.lengths[alleles.alt] == 1) & (alleles.length_changes == 0)
        alt_bases = alleles.sequences.get_bases(alleles.alt, 0)
        for code, base in enumerate("ACGT"):
            counts = np.where(
                is_single_base & (alt_bases == code), self._sum_fields(read_counts.alt, base), counts
            )
        return counts

    def _get_total_counts(self, read_counts: ReadCounts) -> np.ndarray:
        if "{}" in read_counts.alt[0]:
            return np.sum([self._sum_fields(read_counts.alt, base) for base in "ACGT"], axis=0)
        if read_counts.total:
            return self._sum_fields(read_counts.total)
        return self._get_alt_counts(read_counts) + self._sum_fields(read_counts.other)

    def _get_local_counts(self) -> np.ndarray:
        """VCF 4.5: LAD has the reference's reads, then those of each ALT allele that LAA lists."""
        local_alleles, depths = self._fields.get_number_lists(b"LAA"), self._fields.get_number_lists(b"LAD")
        counts = depths.get_numbers(self._cells) * 0
        for index in range(local_alleles.lengths.max()):
            is_allele = local_alleles.get_numbers(self._cells, index) == self._alleles.alt_indices + 1
            counts = np.where(is_allele, depths.get_numbers(self._cells, index + 1), counts)
        return counts


def get_vaf_and_depth(records: Records, tumour_reads: SampleReads | None) -> tuple[np.ndarray, np.ndarray]:
    """Return each tumour's allele fraction and depth, from FORMAT, else a table's columns, else INFO."""
    # PCAWG's VCFs have the MAF's read counts in INFO.
    alt_counts = fill_missing(records.get_numbers("alt_reads"), get_info_numbers(records, b"t_alt_count"))
    totals = alt_counts + fill_missing(
        records.get_numbers("ref_reads"), get_info_numbers(records, b"t_ref_count")
    )
    depths = fill_missing(records.get_numbers("depth"), totals)
    fractions = fill_missing(
        divide_counts(alt_counts, fill_missing(totals, depths)), _get_stated_fractions(records)
    )
    if tumour_reads:
        fractions = fill_missing(tumour_reads.get_fractions(), fractions)
        depths = fill_missing(tumour_reads.get_depths(), depths)
    if records.info and not records.schema.is_multi_tumour and np.isnan(fractions + depths).any():
        fraction_keys, depth_keys = [b"TUMOR_AF", b"TVAF", b"VAF"], [b"TUMOR_DP", b"TDP"]
        if records.schema.is_info_per_sample:
            depth_keys.append(b"DP")
            # Beside AN, AF is the share of genotypes. Otherwise, as in LoFreq, it is the share of reads.
            fraction_keys += [b"AF"] * (not records.info.has_key(b"AN").any())
        for key in fraction_keys:
            fractions = fill_missing(fractions, get_info_numbers(records, key))
        for key in depth_keys:
            depths = fill_missing(depths, get_info_numbers(records, key))
    fractions = np.where((fractions >= 0) & (fractions <= 1), fractions, _NAN)
    return np.broadcast_to(fractions, records.shape), np.broadcast_to(
        np.where(depths >= 0, depths, _NAN), records.shape
    )


def _get_stated_fractions(records: Records) -> np.ndarray:
    """A table's allele fractions. They are percentages in a file where one exceeds 1."""
    fractions = records.get_numbers("vaf")
    if not (fractions > 1).any():
        return fractions
    paths, chunk_indices = [chunk.path for chunk in records.chunks], records.chunk_of_row[records.rows]
    percentage_paths = {paths[index] for index in np.unique(chunk_indices[fractions > 1])}
    return np.where(
        np.array([path in percentage_paths for path in paths])[chunk_indices], fractions / 100, fractions
    )


def get_info_numbers(records: Records, key: bytes) -> np.ndarray:
    """Return each record's number in an INFO field that has one number, or one for each ALT allele."""
    if not records.info or (values := records.info.get_values(key)) is None:
        return np.full(len(records.rows), _NAN)
    lists = NumberLists(values)
    return lists.get_numbers(
        records.rows, np.where(lists.lengths[records.rows] > 1, records.alleles.alt_indices, 0)
    )


def fill_missing(values: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), fallback, values)


def divide_counts(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return counts / np.where(totals > 0, totals, _NAN)
