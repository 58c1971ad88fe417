"""REF and ALT: split into single alleles, normalised, and classified."""

import re
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mutaprint.io.genome import BASE_CODES, UNKNOWN
from mutaprint.io.variants.arrays import (
    Sequences,
    encode_labels,
    expand_counts,
    get_buffers,
    pack_sequences,
    take_cells,
)
from mutaprint.schema.channels import BASES

MAX_ALLELE_BASES = 100_000

_BASE_CODES = np.frombuffer(BASE_CODES, np.uint8)
# Ambiguous bases, symbolic alleles, breakends, a spanning deletion, ANNOVAR's unspecified allele, and
# VarScan's two indels at one site.
_UNSUPPORTED = re.compile(
    rb"[ACGTNRYSWKMBDHV.]+|<[^<>]*>|[^\[\]]*([\[\]])[^\[\]]+\1[^\[\]]*|\*|--|0|[-+]?[ACGT]+(/[-+]?[ACGT]+)+"
)
# VarScan separates ALT alleles with a slash.
_SLASH_LIST = re.compile(rb"[ACGT]+(/[ACGT]+)+")


class AlleleKind(IntEnum):
    BASES = 0
    MISSING = 1
    UNSUPPORTED = 2
    MALFORMED = 3


class Alleles(NamedTuple):
    """One record for each ALT allele of each row. `ref` and `alt` index `texts`, `kinds` and `sequences`."""

    rows: np.ndarray
    # The allele's index among its row's ALT alleles, and the number of those.
    alt_indices: np.ndarray
    alt_counts: np.ndarray
    ref: np.ndarray
    alt: np.ndarray
    texts: list[bytes]
    kinds: np.ndarray
    sequences: Sequences

    @property
    def length_changes(self) -> np.ndarray:
        return self.sequences.lengths[self.alt] - self.sequences.lengths[self.ref]


def split_alleles(ref_column: pa.Array, alt_column: pa.Array, other_column: pa.Array | None) -> Alleles:
    """`other_column` is a MAF's first tumour allele, which is the variant when the second is not."""
    columns = [column for column in (ref_column, alt_column, other_column) if column is not None]
    codes, texts = _encode_alleles(columns)
    ref, alt, *other = codes
    if other:
        is_empty = np.array([text.strip() in (b"", b".", b"NA") for text in texts])
        is_second_reference = (alt == ref) | is_empty[alt] & (other[0] != ref)
        alt = np.where(is_second_reference & ~is_empty[other[0]], other[0], alt)
    sequences = pack_sequences(texts)
    unknown_counts = np.r_[0, np.cumsum(sequences.codes >= UNKNOWN)]
    has_other_bytes = unknown_counts[sequences.starts + sequences.lengths] > unknown_counts[sequences.starts]
    irregular_codes = np.flatnonzero(has_other_bytes | (sequences.lengths > MAX_ALLELE_BASES)).tolist()
    text_count = len(texts)
    for code in irregular_codes:
        texts[code] = texts[code].strip()
    rows, alt_indices, alt_counts, alt = _split_lists(alt, texts, irregular_codes)
    kinds, bases = np.zeros(len(texts), np.uint8), texts.copy()
    for code in (*irregular_codes, *range(text_count, len(texts))):
        bases[code] = b"" if texts[code] == b"-" else texts[code]
        kinds[code] = _classify_allele(bases[code])
    sequences = pack_sequences(bases) if irregular_codes else sequences
    return Alleles(rows, alt_indices, alt_counts, ref[rows], alt, texts, kinds, sequences)


def _encode_alleles(columns: list[pa.Array]) -> tuple[list[np.ndarray], list[bytes]]:
    """Return each column's codes, and the upper-case texts. A single base's code needs no hashing."""
    codes, other_rows = [], []
    for column in columns:
        data, offsets = get_buffers(column)
        base_codes = _BASE_CODES.take(data.take(offsets[:-1], mode="clip") if len(data) else offsets[:-1])
        other_rows.append(np.flatnonzero((np.diff(offsets) != 1) | (base_codes == UNKNOWN)))
        codes.append(base_codes.astype(np.intp))
    labels = encode_labels(pa.concat_arrays(list(map(take_cells, columns, other_rows, strict=True))))
    other_codes = np.split(labels.codes + len(BASES), np.cumsum(list(map(len, other_rows)))[:-1])
    for column_codes, rows, row_codes in zip(codes, other_rows, other_codes, strict=True):
        column_codes[rows] = row_codes
    return codes, [*(base.encode() for base in BASES), *map(bytes.upper, labels.values)]


def index_in_vcf_record(alleles: Alleles, vcf_alt_column: pa.Array) -> Alleles:
    """Locate each allele of an ANNOVAR table among the ALT alleles of the VCF record beside it."""
    vcf_alts = encode_labels(vcf_alt_column)
    alt_counts = vcf_alts.apply(lambda text: text.count(b",") + 1, np.int64)[alleles.rows]
    alt_indices = np.zeros_like(alt_counts)
    for record in np.flatnonzero(alt_counts > 1):
        row = int(alleles.rows[record])
        candidates = vcf_alts.values[vcf_alts.codes[row]].split(b",")
        text = alleles.texts[alleles.alt[record]]
        # ANNOVAR rewrites an indel, but gives a record's alleles consecutive rows.
        previous_index = alt_indices[record - 1] if record and alt_counts[record - 1] > 1 else -1
        is_verbatim = text in candidates and alleles.texts[alleles.ref[record]] != b"-"
        alt_indices[record] = (
            candidates.index(text) if is_verbatim else (previous_index + 1) % len(candidates)
        )
    return alleles._replace(alt_indices=alt_indices, alt_counts=alt_counts)


def _split_lists(alt: np.ndarray, texts: list[bytes], candidate_codes: list[int]) -> tuple[np.ndarray, ...]:
    """Repeat each row for every allele that it lists, and append those alleles to `texts`."""
    list_codes = [
        code for code in candidate_codes if b"," in texts[code] or _SLASH_LIST.fullmatch(texts[code])
    ]
    if not list_codes:
        return np.arange(len(alt)), np.zeros(len(alt), np.int64), np.ones(len(alt), np.int64), alt
    first_codes, counts = np.arange(len(texts)), np.ones(len(texts), np.int64)
    for code in list_codes:
        items = [item.strip() or b"." for item in re.split(rb"[,/]", texts[code])]
        first_codes[code], counts[code] = len(texts), len(items)
        texts += items
    rows, alt_indices = expand_counts(counts[alt])
    return rows, alt_indices, counts[alt[rows]], first_codes[alt[rows]] + alt_indices


def _classify_allele(allele: bytes) -> AlleleKind:
    if not allele.strip(b"ACGT"):
        return AlleleKind.BASES if len(allele) <= MAX_ALLELE_BASES else AlleleKind.UNSUPPORTED
    if allele == b".":
        return AlleleKind.MISSING
    return AlleleKind.UNSUPPORTED if _UNSUPPORTED.fullmatch(allele) else AlleleKind.MALFORMED
