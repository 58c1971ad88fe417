"""Recognising a germline call set by its records."""

import numpy as np
lazy import pyarrow.compute as pc

from mutaprint.io.variants.arrays import to_mask
from mutaprint.io.variants.header import build_germline_error
from mutaprint.io.variants.records import Records

# In a person's germline over 90% of variants are in dbSNP, and about 40% are homozygous.
_MIN_DBSNP_FRACTION, _MIN_DBSNP_RECORDS = 0.9, 200
_HOMOZYGOUS_RANGE, _MIN_HOMOZYGOUS_RECORDS = (0.25, 0.6), 1_000


def check_not_germline(records: Records, is_kept: np.ndarray) -> None:
    """Test each file's first records. Only kept ones count: a tumour-only caller labels the others."""
    is_candidate = np.array([chunk.is_germline_candidate for chunk in records.chunks])
    if not is_candidate.any():
        return
    chunk_indices = records.chunk_of_row[records.rows]
    kept_counts = np.bincount(chunk_indices[is_kept], minlength=len(records.chunks))
    if not (is_candidate := is_candidate & (kept_counts >= _MIN_DBSNP_RECORDS)).any():
        return

    def check_fraction(
        is_marked: np.ndarray, min_count: int, bounds: tuple[float, float], description: str
    ) -> None:
        marked_counts = np.bincount(
            chunk_indices[is_kept & is_marked[records.rows]], minlength=len(kept_counts)
        )
        fractions = marked_counts / np.maximum(kept_counts, 1)
        is_germline = (
            is_candidate & (kept_counts >= min_count) & (fractions >= bounds[0]) & (fractions <= bounds[1])
        )
        if is_germline.any():
            index = int(is_germline.argmax())
            evidence = f"{fractions[index]:.0%} of the first records {description}"
            raise build_germline_error(records.chunks[index].path, evidence)

    if "id" in records.columns:
        is_in_dbsnp = to_mask(pc.starts_with(records.columns["id"], "rs"))
        check_fraction(is_in_dbsnp, _MIN_DBSNP_RECORDS, (_MIN_DBSNP_FRACTION, 1), "have a dbSNP id")
    if records.tumours:
        is_homozygous = records.tumours.get_labels(b"GT").apply(lambda text: text in (b"1/1", b"1|1"))
        check_fraction(is_homozygous, _MIN_HOMOZYGOUS_RECORDS, _HOMOZYGOUS_RANGE, "are homozygous")
