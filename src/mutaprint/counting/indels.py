"""Trim and left-align insertions and deletions, and assign their ID83 channels."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from mutaprint.counting.events import BaseClass
from mutaprint.counting.substitutions import NO_CHANNEL, is_purine
from mutaprint.io.genome import UNKNOWN
from mutaprint.io.variants.arrays import Sequences, expand_counts
from mutaprint.schema.mutation_types import BASES, ID83

# Maps row indices and offsets, which broadcast against each other, to base codes.
type BaseLookup = Callable[[np.ndarray, np.ndarray], np.ndarray]

# The last ID83 bin of event length, repeat count and microhomology length.
ID83_MAX_BIN = 5
# Bounds the work in a synthetic genome that is one long repeat.
MAX_SHIFT = 1_000

# Per round of `measure_run_lengths`: enough to outweigh the cost of a call, and a bound on memory.
_MIN_COMPARISONS, _MAX_COMPARISONS = 1 << 12, 1 << 21
_ID83_SUBTYPES = "CTRM"


class TrimmedIndels(NamedTuple):
    """The inserted or deleted `sequence`, which starts `offset` bases after the start of its record."""

    sequence: Sequences
    offset: np.ndarray
    is_deletion: np.ndarray
    is_complex: np.ndarray


class AlignedIndels(NamedTuple):
    """Indels moved left by `shift` bases. The next `homology_length` bases repeat the event cyclically."""

    sequence: Sequences
    offset: np.ndarray
    is_deletion: np.ndarray
    shift: np.ndarray
    homology_length: np.ndarray
    read_reference: BaseLookup

    @property
    def length(self) -> np.ndarray:
        return self.sequence.lengths

    def read_event(self, rows: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Bases of the inserted or deleted sequence, which the shift has rotated."""
        return self.sequence.get_bases(rows, (offsets - self.shift[rows]) % self.length[rows])

    def read_anchor(self, rows: np.ndarray) -> np.ndarray:
        """The reference base before the event."""
        return self.read_reference(rows, self.offset[rows] - 1)

    def read_flank(self, rows: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Reference bases after the event."""
        flank_start = self.offset[rows] + self.length[rows] * self.is_deletion[rows]
        return self.read_reference(rows, flank_start + offsets)


def measure_common_ends(ref: Sequences, alt: Sequences) -> tuple[np.ndarray, np.ndarray]:
    """The lengths of the common prefix and suffix. Where the two could overlap, the suffix has the bases."""
    ref_last, alt_last = ref.lengths - 1, alt.lengths - 1

    def matches_from_end(rows: np.ndarray, step: np.ndarray) -> np.ndarray:
        return ref.get_bases(rows, ref_last[rows] - step) == alt.get_bases(rows, alt_last[rows] - step)

    def matches_from_start(rows: np.ndarray, step: np.ndarray) -> np.ndarray:
        return ref.get_bases(rows, step) == alt.get_bases(rows, step)

    min_length = np.minimum(ref.lengths, alt.lengths)
    suffix = measure_run_lengths(matches_from_end, min_length)
    return measure_run_lengths(matches_from_start, min_length - suffix), suffix


def trim_alleles(ref: Sequences, alt: Sequences) -> TrimmedIndels:
    """Remove the common prefix and suffix of alleles that differ in length."""
    prefix, suffix = measure_common_ends(ref, alt)
    is_deletion = ref.lengths > alt.lengths
    starts = np.where(is_deletion, ref.starts, alt.starts) + prefix
    sequence = Sequences(ref.codes, starts, np.abs(ref.lengths - alt.lengths))
    return TrimmedIndels(
        sequence, prefix, is_deletion, prefix + suffix < np.minimum(ref.lengths, alt.lengths)
    )


def align_left(indels: TrimmedIndels, read_reference: BaseLookup) -> AlignedIndels:
    """Move each indel to the start of the repeat that it lies in."""
    sequence, length = indels.sequence, indels.sequence.lengths
    before, after = indels.offset - 1, indels.offset + length * indels.is_deletion

    def matches_left(rows: np.ndarray, step: np.ndarray) -> np.ndarray:
        return read_reference(rows, before[rows] - step) == sequence.get_bases(
            rows, (-1 - step) % length[rows]
        )

    def matches_right(rows: np.ndarray, step: np.ndarray) -> np.ndarray:
        return read_reference(rows, after[rows] + step) == sequence.get_bases(rows, step % length[rows])

    shift = measure_run_lengths(matches_left, ID83_MAX_BIN * length + MAX_SHIFT)
    homology_length = shift + measure_run_lengths(matches_right, ID83_MAX_BIN * length)
    offset = indels.offset - shift
    return AlignedIndels(sequence, offset, indels.is_deletion, shift, homology_length, read_reference)


def assign_id83_channels(indels: AlignedIndels) -> np.ndarray:
    """The ID83 channel of each indel, or NO_CHANNEL if its repeat ends at an N."""
    length, homology_length = indels.length, indels.homology_length
    rows = np.arange(len(length))
    first_base = indels.sequence.get_bases(rows, 0)
    is_microhomology = indels.is_deletion & (homology_length > 0) & (homology_length < length)
    is_thymine = (first_base == BASES.index("A")) | (first_base == BASES.index("T"))
    multi_base_subtype = np.where(is_microhomology, _ID83_SUBTYPES.index("M"), _ID83_SUBTYPES.index("R"))
    subtype = np.where(length == 1, is_thymine, multi_base_subtype)
    repeat_count = np.where(is_microhomology, homology_length, homology_length // length)
    length_bin, repeat_bin = np.minimum(length, ID83_MAX_BIN), np.minimum(repeat_count, ID83_MAX_BIN)
    channels = _build_id83_table()[length_bin, indels.is_deletion.view(np.uint8), subtype, repeat_bin]
    ends_at_n = (indels.read_anchor(rows) == UNKNOWN) | (indels.read_flank(rows, homology_length) == UNKNOWN)
    channels[ends_at_n & (homology_length < ID83_MAX_BIN * length)] = NO_CHANNEL
    return channels


@cache
def _build_id83_table() -> np.ndarray:
    table = np.full((ID83_MAX_BIN + 1, 2, len(_ID83_SUBTYPES), ID83_MAX_BIN + 1), NO_CHANNEL, np.int16)
    for index, channel in enumerate(ID83.channels):
        length, event, subtype, repeat_count = channel.split(":")
        table[int(length), int(event == "Del"), _ID83_SUBTYPES.index(subtype), int(repeat_count)] = index
    return table


def hash_sequences(sequences: Sequences, shift: np.ndarray) -> np.ndarray:
    """A 32-bit hash of each non-empty sequence, rotated right by `shift`."""
    rows, offsets = expand_counts(sequences.lengths)
    rotated_offsets = (offsets + shift[rows]) % sequences.lengths[rows]
    hashes = (rotated_offsets * 4 + sequences.get_bases(rows, offsets) + 1).astype(np.uint64)
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        hashes *= np.uint64(multiplier)
        hashes ^= hashes >> np.uint64(31)
    return np.add.reduceat(hashes, np.flatnonzero(offsets == 0)).astype(np.uint32)


def classify_bases(sequences: Sequences) -> np.ndarray:
    """The BaseClass of each sequence."""
    rows, offsets = expand_counts(sequences.lengths)
    purine_counts = np.bincount(rows, is_purine(sequences.get_bases(rows, offsets)), len(sequences.lengths))
    conditions = [purine_counts == 0, purine_counts == sequences.lengths]
    return np.select(conditions, [BaseClass.PYRIMIDINES, BaseClass.PURINES], BaseClass.MIXED)


def measure_run_lengths(is_match: BaseLookup, limits: np.ndarray) -> np.ndarray:
    """For each row, the first step at which `is_match(rows, steps)` is False, or its limit if that is less.

    Most runs are short, so the number of steps compared at once doubles as the rows become fewer.
    """
    lengths = np.zeros(len(limits), np.int64)
    rows, first_step = np.flatnonzero(limits), 0
    while rows.size:
        width = max(first_step, min(_MIN_COMPARISONS // rows.size, 16))
        width = max(1, min(width, _MAX_COMPARISONS // rows.size))
        matches = is_match(rows, np.arange(first_step, first_step + width)[:, None])
        all_match = matches.all(axis=0)
        lengths[rows] += np.where(all_match, width, matches.argmin(axis=0)) if width > 1 else all_match
        first_step += width
        rows = rows[all_match & (limits[rows] > first_step)]
    return np.minimum(lengths, limits)
