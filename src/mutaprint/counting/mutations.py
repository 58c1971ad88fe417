"""From events to mutations: drop each sample's duplicates, and find its doublets."""

import numpy as np

from mutaprint.counting.events import (
    CONTIG_STRIDE,
    BaseClass,
    EventKind,
    EventsByKind,
    concatenate_events,
    has_details,
    select_events,
    sort_events,
)
from mutaprint.counting.external_sort import EventBlock
from mutaprint.counting.substitutions import NO_CHANNEL, assign_doublet_channels
from mutaprint.schema.mutation_types import BASES

# Whether a substitution is part of a doublet depends on the bases up to this far from it.
DOUBLET_MARGIN = 2


def resolve_mutations(block: EventBlock, exclude_doublets: bool) -> tuple[EventsByKind, np.ndarray]:
    """The mutations of `block`, sorted by sample and locus, and the sample of each duplicate record."""

    def is_in_block(events: np.ndarray) -> np.ndarray:
        return (events["locus"] >= block.start) & (events["locus"] < block.end)

    events = sort_events(concatenate_events(block.arrays, block.arrays[0].dtype), ["locus", "sample"])
    is_duplicate = _find_duplicates(events)
    duplicates = select_events(events, is_duplicate)
    kinds, is_kept = np.ascontiguousarray(events["kind"]), is_in_block(events) & ~is_duplicate
    rows = np.flatnonzero((kinds == EventKind.SUBSTITUTION) & ~is_duplicate)
    is_counted = events["channel"][rows] != NO_CHANNEL
    starts = _find_doublet_starts(events["sample"][rows], events["locus"][rows], is_counted)
    if exclude_doublets:
        is_counted[starts] = is_counted[starts + 1] = False
    is_kept_start = is_kept.take(rows.take(starts))
    starts = starts[is_kept_start]
    mutations = {
        EventKind.SUBSTITUTION: select_events(events, rows[is_counted & is_kept[rows]]),
        EventKind.DOUBLET: _join_doublets(
            select_events(events, rows[starts]), select_events(events, rows[starts + 1])
        ),
        EventKind.INDEL: select_events(events, is_kept & (kinds == EventKind.INDEL)),
        EventKind.COMPLEX: select_events(events, is_kept & (kinds == EventKind.COMPLEX)),
    }
    is_duplicate_record = is_in_block(duplicates) & duplicates["represents_record"]
    return mutations, duplicates["sample"].compress(is_duplicate_record)


def _find_duplicates(events: np.ndarray) -> np.ndarray:
    """Of equal events, all but one: preferably one that represents its record, then one with a channel."""
    is_duplicate = np.zeros(len(events), bool)
    is_tied = (np.diff(events["locus"]) == 0) & (np.diff(events["sample"]) == 0)
    if is_tied.any():
        rows = np.flatnonzero(np.r_[is_tied, False] | np.r_[False, is_tied])
        ties = select_events(events, rows)
        keys = np.stack([ties[field] for field in ("length_change", "allele", "kind", "locus", "sample")])
        order = np.lexsort((-ties["detailed_channel"], -ties["channel"], ~ties["represents_record"], *keys))
        is_duplicate[rows[order[1:]]] = (np.diff(keys[:, order]) == 0).all(axis=0)
    return is_duplicate


def _find_doublet_starts(sample: np.ndarray, locus: np.ndarray, has_channel: np.ndarray) -> np.ndarray:
    """The first of each two adjacent substitutions that no third one adjoins."""
    distance = np.where(np.diff(sample) == 0, np.diff(locus), CONTIG_STRIDE)
    is_apart = np.r_[True, distance > 1, True]
    return np.flatnonzero(
        (distance == 1) & is_apart[:-2] & is_apart[2:] & (has_channel[:-1] | has_channel[1:])
    )


def _join_doublets(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    doublets = first.copy()
    doublets["kind"], doublets["detailed_channel"] = EventKind.DOUBLET, NO_CHANNEL
    doublets["channel"] = assign_doublet_channels(first["allele"], second["allele"])
    doublets["base_class"][first["base_class"] != second["base_class"]] = BaseClass.MIXED
    if has_details(doublets):
        for field in ("ref", "alt"):
            short_allele_indices = (1 + first[field]) * len(BASES) + second[field]
            doublets[field] = short_allele_indices
    return doublets
