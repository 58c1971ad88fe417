"""Events: the changed bases and indels of variant calls, as structured arrays."""

from collections.abc import Iterable, Sequence
from enum import IntEnum

import numpy as np

from mutaprint.io.variants.calls import EVIDENCE_FIELDS, MAX_POSITION
from mutaprint.schema.mutation_types import BASES

# A locus is contig index * CONTIG_STRIDE + 1-based position. The margin keeps contigs from being adjacent.
CONTIG_STRIDE = 4 * MAX_POSITION
# The first entries of every allele list, so that the allele codes of substitutions need no lookup.
SHORT_ALLELES = (*BASES, *(first + second for first in BASES for second in BASES))


class EventKind(IntEnum):
    SUBSTITUTION = 0
    DOUBLET = 1
    INDEL = 2
    COMPLEX = 3


class BaseClass(IntEnum):
    """The substituted, inserted or deleted bases, on the plus strand."""

    PYRIMIDINES = 0
    PURINES = 1
    MIXED = 2


type EventsByKind = dict[EventKind, np.ndarray]

_FIELDS = [
    ("locus", np.int64),  # Of the first changed base, after left-alignment.
    ("sample", np.int32),
    ("allele", np.uint32),  # Distinguishes the events at one locus.
    ("length_change", np.int32),  # Negative for a deletion.
    ("channel", np.int16),  # SBS96, DBS78 or ID83.
    ("detailed_channel", np.int16),  # SBS1536 or ID89.
    ("kind", np.uint8),
    ("base_class", np.uint8),
    ("transcription_strand", np.uint8),
    ("replication_strand", np.uint8),
    ("represents_record", np.bool_),  # True for one event of each counted record.
]
# An indel's position and alleles are as in the file.
_DETAIL_FIELDS = [("position", np.int64), ("ref", np.int32), ("alt", np.int32), ("stratum", np.int32)]

EVENT_DTYPE = np.dtype(_FIELDS, align=True)
DETAILED_EVENT_DTYPE = np.dtype(
    [*_FIELDS, *_DETAIL_FIELDS, *((name, np.float32) for name in EVIDENCE_FIELDS)], align=True
)


def has_details(events: np.ndarray) -> bool:
    return events.dtype == DETAILED_EVENT_DTYPE


def select_events(events: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A copy of the events at the indices, or under the mask, `rows`."""
    return (
        _get_byte_view(events).take(np.flatnonzero(rows) if rows.dtype == bool else rows).view(events.dtype)
    )


def concatenate_events(arrays: Iterable[np.ndarray], dtype: np.dtype) -> np.ndarray:
    return np.concatenate([_get_byte_view(array) for array in (np.empty(0, dtype), *arrays)]).view(dtype)


def sort_events(events: np.ndarray, fields: Sequence[str]) -> np.ndarray:
    """Stable sort by each of `fields` in turn, so that the last is the primary key."""
    order = None
    for field in fields:
        keys = np.ascontiguousarray(events[field]) if order is None else events[field][order]
        if (keys[1:] < keys[:-1]).any():
            # Keys of up to 16 bits get a radix sort.
            is_small = keys.max() <= np.iinfo(np.uint16).max
            step = np.argsort(keys.astype(np.uint16) if is_small else keys, kind="stable")
            order = step if order is None else order[step]
    return events if order is None else select_events(events, order)


def _get_byte_view(events: np.ndarray) -> np.ndarray:
    """NumPy copies structured arrays field by field and holding the GIL, but opaque items with memcpy."""
    return events.view(f"V{events.itemsize}")
