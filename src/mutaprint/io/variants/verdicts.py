"""Applying the table of callers to a batch: which records are rejected, germline or somatic."""

import re
from dataclasses import dataclass

import numpy as np

from mutaprint.common.names import normalize_name
from mutaprint.io.variants.arrays import Labels, encode_labels, take_cells
from mutaprint.io.variants.callers import FAILING_FILTER, VERDICTS, Verdict
from mutaprint.io.variants.genotypes import find_in_normal
from mutaprint.io.variants.records import Records


@dataclass
class Verdicts:
    """Boolean arrays of shape (tumours, records)."""

    is_rejected: np.ndarray
    is_germline: np.ndarray
    is_somatic: np.ndarray
    # Germline for no other reason.
    lacks_somatic_flag: np.ndarray


def read_verdicts(records: Records) -> Verdicts:
    is_rejected, is_germline, is_somatic, overrides_normal = np.zeros((4, *records.shape), bool)
    if "filter" in records.columns:
        is_rejected |= _match_labels(records.get_labels("filter"), FAILING_FILTER)[records.rows]
    for verdict in VERDICTS:
        if (labels := _get_labels(records, verdict)) is None:
            continue
        is_failing = _match_labels(labels, verdict.rejected)
        for role in records.columns.keys() & {f"verdict {name}" for name in verdict.override_columns}:
            is_failing &= ~_match_labels(records.get_labels(role), "True")[records.rows]
        is_rejected |= is_failing
        is_germline |= _match_labels(labels, verdict.germline)
        is_somatic |= (matches := _match_labels(labels, verdict.somatic))
        overrides_normal |= matches & verdict.overrides_normal
    if records.info:
        is_somatic |= records.info.has_key(b"SOMATIC")[records.rows]
    if records.normals:
        is_germline |= find_in_normal(records, records.normals, is_somatic.any(axis=0)) & ~overrides_normal
    lacks_somatic_flag = np.zeros(records.shape, bool)
    if records.info and records.schema.requires_somatic_flag:
        # A Mutect2 record in a merged call set is somatic without the flag.
        lacks_somatic_flag = ~(is_somatic | is_germline | records.info.has_key(b"TLOD")[records.rows])
    return Verdicts(is_rejected, is_germline | lacks_somatic_flag, is_somatic, lacks_somatic_flag)


def _get_labels(records: Records, verdict: Verdict) -> Labels | None:
    """Return the field's value for each record, or None if the batch lacks the field."""
    key, rows = verdict.key.encode(), records.rows
    if verdict.allele_separator:
        return _get_allele_labels(records, key, verdict.allele_separator.encode())
    if verdict.location == "FORMAT" and records.tumours and key in records.tumours.keys:
        labels, rows = records.tumours.get_labels(key), records.tumours.get_cells(rows)
    elif verdict.location == "INFO" and records.info and (values := records.info.get_values(key)) is not None:
        labels = encode_labels(values)
    elif (role := f"verdict {normalize_name(verdict.key)}") in records.columns:
        labels = records.get_labels(role)
    else:
        return None
    return Labels(labels.codes[rows], labels.values)


def _get_allele_labels(records: Records, key: bytes, separator: bytes) -> Labels | None:
    """Return an INFO field's item for each allele of the multi-allelic rows. FILTER covers the other rows."""
    alleles = records.alleles
    selected = np.flatnonzero(alleles.alt_counts > 1)
    if not selected.size or not records.info or (values := records.info.get_values(key)) is None:
        return None
    items = [b""]
    for record, text in zip(selected, take_cells(values, records.rows[selected]).to_pylist(), strict=True):
        row_items = text.split(separator)
        items.append(
            row_items[alleles.alt_indices[record]] if len(row_items) == alleles.alt_counts[record] else b""
        )
    codes = np.zeros(len(records.rows), np.intp)
    codes[selected] = np.arange(1, len(items))
    return Labels(codes, items)


def _match_labels(labels: Labels, pattern: str | None) -> np.ndarray:
    regex = re.compile((pattern or "(?!)").encode(), re.I)
    return labels.apply(lambda value: any(regex.fullmatch(item.strip()) for item in re.split(b"[;,]", value)))
