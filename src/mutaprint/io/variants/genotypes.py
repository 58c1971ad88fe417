"""Whether each sample column carries each allele, from its genotype and its reads."""

import re
from typing import NamedTuple

import numpy as np

from mutaprint.io.variants.alleles import AlleleKind, Alleles
from mutaprint.io.variants.arrays import get_buffers
from mutaprint.io.variants.callers import GenotypePolicy
from mutaprint.io.variants.fields import SampleFields
from mutaprint.io.variants.read_support import SampleReads, get_info_numbers
from mutaprint.io.variants.records import Records
from mutaprint.io.variants.schema import RecordSchema

# Read support that sequencing errors do not explain, and that therefore overrules a GT with no ALT allele.
MIN_ALT_READS, MIN_TUMOUR_FRACTION = 3, 0.05
# Where no GT is informative, 0/0 is still no call below the sequencing error rate.
MAX_ERROR_FRACTION = 0.01
# A normal with no GT carries the allele from this fraction, which contamination by the tumour rarely reaches.
MIN_NORMAL_FRACTION = 0.25

_ALLELE_NUMBER = re.compile(rb"\d{1,4}")
_LAST_BIT = 62


class Genotypes(NamedTuple):
    """Boolean arrays of shape (sample columns, records)."""

    has_allele: np.ndarray
    has_any_alt: np.ndarray
    is_missing: np.ndarray


def parse_genotypes(fields: SampleFields, alleles: Alleles) -> Genotypes:
    bits = fields.get_labels(b"GT").apply(_encode_genotype, np.int64)[fields.get_cells(alleles.rows)]
    return Genotypes((bits >> np.minimum(alleles.alt_indices + 1, _LAST_BIT) & 1) > 0, bits > 1, bits == 0)


def _encode_genotype(genotype: bytes) -> int:
    """Return a bit for each allele number in `genotype`."""
    return sum({1 << min(int(number), _LAST_BIT) for number in _ALLELE_NUMBER.findall(genotype)})


def find_carried(
    records: Records, tumours: SampleFields, reads: SampleReads, is_somatic: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return where each tumour carries each record, and where it does so despite 0/0 and no supporting read.

    `is_somatic` is the caller's verdict.
    """
    schema, genotypes = records.schema, parse_genotypes(tumours, records.alleles)
    is_called = genotypes.has_allele & (reads.alt_counts != 0)
    if genotypes.has_any_alt.all():
        return is_called, np.zeros_like(is_called)
    has_genotype_key = tumours.has_key(b"GT")[records.rows]
    is_informative = has_genotype_key & (schema.has_informative_genotypes or genotypes.has_any_alt.any())
    is_supported = _find_supported(schema, genotypes, reads, is_informative, is_somatic)
    # With neither a genotype nor read counts, the record itself is the call.
    is_implied = np.isnan(reads.alt_counts) & ~is_informative & ~(has_genotype_key & schema.is_multi_tumour)
    if is_implied.any():
        is_implied &= ~_find_absent(records, tumours)
    if schema.genotype_policy is GenotypePolicy.AUTHORITATIVE:
        is_supported, is_implied = is_supported & ~has_genotype_key, is_implied & ~has_genotype_key
    if tumours.column_count == 1 and not records.normals and not schema.is_multi_tumour:
        is_implied |= _find_listed_sites(records, genotypes)
    is_carried = np.where(genotypes.has_any_alt, is_called, is_supported | is_implied)
    return is_carried, is_implied & ~(reads.alt_counts > 0) & ~genotypes.has_any_alt & ~genotypes.is_missing


def _find_supported(
    schema: RecordSchema,
    genotypes: Genotypes,
    reads: SampleReads,
    is_informative: np.ndarray,
    is_somatic: np.ndarray,
) -> np.ndarray:
    """Return where the reads make a call, for the cells whose GT has no ALT allele."""
    has_reads = reads.alt_counts > 0
    if schema.genotype_policy is GenotypePolicy.THRESHOLD:
        return has_reads
    is_sufficient = (~is_informative & genotypes.is_missing) | (is_somatic & (not schema.is_multi_tumour))
    if (has_reads & ~is_sufficient & ~genotypes.has_any_alt).any():
        fractions = reads.get_fractions()
        is_sufficient |= (reads.alt_counts >= MIN_ALT_READS) & (fractions >= MIN_TUMOUR_FRACTION)
        is_sufficient |= ~is_informative & ~(fractions < MAX_ERROR_FRACTION)
    return has_reads & is_sufficient


def _find_absent(records: Records, tumours: SampleFields) -> np.ndarray:
    """Return the cells that merging or subsetting left for another sample's record."""
    is_blank = tumours.is_blank()[tumours.get_cells(records.rows)]
    expects_values = tumours.has_several_keys()[records.rows] | records.schema.is_multi_tumour
    return (is_blank & expects_values) | (get_info_numbers(records, b"AC") == 0)


def _find_listed_sites(records: Records, genotypes: Genotypes) -> np.ndarray:
    """Return the records of a one-column VCF that are its sample's whatever the GT and the reads."""
    is_listed = records.alleles.kinds[records.alleles.alt] == AlleleKind.MISSING
    if records.schema.genotype_policy is not GenotypePolicy.SITE_LIST:
        return is_listed
    has_empty_info = np.diff(get_buffers(records.columns["info"])[1]) <= 1
    return is_listed | (~genotypes.is_missing & has_empty_info[records.rows])


def find_in_normal(records: Records, normals: SampleFields, is_somatic: np.ndarray) -> np.ndarray:
    """Return whether any normal carries each record. Reads alone do not overrule the verdict `is_somatic`."""
    genotypes = parse_genotypes(normals, records.alleles)
    is_carried = genotypes.has_allele
    is_undecided, min_fraction = genotypes.is_missing & ~is_somatic, MIN_NORMAL_FRACTION
    if records.schema.genotype_policy is GenotypePolicy.THRESHOLD:
        is_undecided, min_fraction = ~genotypes.has_any_alt & ~is_somatic, MIN_TUMOUR_FRACTION
    if is_undecided.any():
        reads = SampleReads(normals, records.alleles)
        is_supported = (reads.alt_counts >= MIN_ALT_READS) & (reads.get_fractions() >= min_fraction)
        is_carried = is_carried | (is_undecided & is_supported)
    return is_carried.any(axis=0)
