"""Check variant calls against the reference, and extract their events with channels."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from mutaprint.counting import indels
from mutaprint.counting.events import (
    CONTIG_STRIDE,
    DETAILED_EVENT_DTYPE,
    EVENT_DTYPE,
    SHORT_ALLELES,
    BaseClass,
    EventKind,
)
from mutaprint.counting.id89 import COMPLEX_CHANNEL, assign_id89_channels
from mutaprint.counting.substitutions import (
    FLANK_OFFSETS,
    NO_CHANNEL,
    assign_substitution_channels,
    encode_substitution,
    is_purine,
)
from mutaprint.io.genome import UNKNOWN, Genome, normalize_contig_name
from mutaprint.io.regions import Regions
from mutaprint.io.variants.arrays import Sequences, expand_counts
from mutaprint.io.variants.calls import EVIDENCE_FIELDS, Calls
from mutaprint.io.variants.options import RecordStatus

# Each worker keeps at most this much of a memory-mapped genome resident.
WINDOW_BASES = 1 << 27
# Few enough that the arrays of a chunk stay in the CPU cache.
CHUNK_CALLS = 1 << 16

_WINDOW_OFFSETS = np.vstack([[0], FLANK_OFFSETS])


@dataclass
class EventBatch:
    """The events of one batch of calls, before deduplication. Their codes index the lists here."""

    samples: list[str]
    contigs: list[str]
    strata: list[str]
    status_counts: np.ndarray
    """(sample, RecordStatus)."""
    alleles: list[str] = field(default_factory=lambda: list(SHORT_ALLELES))
    events: list[np.ndarray] = field(default_factory=list)
    contig_record_counts: np.ndarray = field(init=False)
    out_of_range: tuple[str, str] | None = None
    """A sample with a call past the end of its contig, and that call's contig and position."""
    has_unclassified_indels: bool = False


def extract_events(
    calls: Calls,
    status_counts: np.ndarray,
    genome: Genome | None,
    regions: Regions | None,
    keep_details: bool,
) -> EventBatch:
    """Classify a batch of calls, and add each one's status to `status_counts`."""
    genome_contigs = np.array([genome.find_contig(name) if genome else 0 for name in calls.contigs], np.intp)
    contig_statuses = np.where(genome_contigs < 0, RecordStatus.UNKNOWN_CONTIG, RecordStatus.COUNTED)
    is_mitochondrial = np.array([normalize_contig_name(name) == "M" for name in calls.contigs], bool)
    contig_statuses[is_mitochondrial] = RecordStatus.MITOCHONDRIAL
    statuses = contig_statuses[calls.contig]
    batch = EventBatch(calls.samples, calls.contigs, calls.extra_labels, status_counts)
    dtype = DETAILED_EVENT_DTYPE if keep_details else EVENT_DTYPE
    for rows in _split_chunks(
        np.flatnonzero(statuses == RecordStatus.COUNTED), calls, genome, genome_contigs
    ):
        statuses[rows] = _ChunkExtractor(
            calls.take(rows), genome, genome_contigs, regions, batch, dtype
        ).run()
    cells = calls.sample * len(RecordStatus) + statuses
    status_counts += np.bincount(cells, minlength=status_counts.size).reshape(status_counts.shape)
    batch.contig_record_counts = np.bincount(
        calls.contig[statuses == RecordStatus.COUNTED], minlength=len(calls.contigs)
    )
    return batch


def _split_chunks(
    rows: np.ndarray, calls: Calls, genome: Genome | None, genome_contigs: np.ndarray
) -> Iterator[np.ndarray]:
    """`rows` in chunks, ordered so that a large genome is read one window at a time."""
    groups = [rows]
    is_large = genome is not None and genome.lengths.sum() > WINDOW_BASES
    if genome and is_large:
        contig_starts = genome.starts.take(genome_contigs).take(calls.contig[rows])
        windows = (contig_starts + calls.start[rows]) // WINDOW_BASES
        groups = [rows[group] for group in group_indices(windows.astype(np.int16))]
    for group in groups:
        if group.size:
            yield from np.array_split(group, max(1, round(len(group) / CHUNK_CALLS)))
        if genome and is_large:
            genome.release_pages()


def group_indices(keys: np.ndarray) -> list[np.ndarray]:
    """The indices of each distinct key."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []


def _is_mismatch(reference: np.ndarray, ref: np.ndarray) -> np.ndarray:
    """An N in the reference matches any base."""
    return (reference < UNKNOWN) & (reference != ref)


class _ChunkExtractor:
    def __init__(
        self,
        calls: Calls,
        genome: Genome | None,
        genome_contigs: np.ndarray,
        regions: Regions | None,
        batch: EventBatch,
        dtype: np.dtype,
    ) -> None:
        self.calls, self.genome, self.regions, self.batch, self.dtype = calls, genome, regions, batch, dtype
        self.genome_contigs, self.contig = genome_contigs, genome_contigs[calls.contig]
        self.ref, self.alt = calls.alleles.take(calls.ref), calls.alleles.take(calls.alt)
        self.statuses = np.zeros(len(calls.start), np.uint8)
        self.context_offset = np.zeros(len(calls.start), np.int64)

    def run(self) -> np.ndarray:
        """Append the events to the batch, and return the RecordStatus of each call."""
        is_substitution = self.ref.lengths == self.alt.lengths
        if self.genome:
            self._check_contig_ends(self.genome)
            rows = np.flatnonzero(~is_substitution)
            self.statuses[rows[self._find_mismatches(rows)]] = RecordStatus.REF_MISMATCH
        elif self.calls.context:
            self._locate_in_contexts(self.calls.context, is_substitution)
        is_valid = self.statuses == RecordStatus.COUNTED
        if (rows := np.flatnonzero(is_valid & is_substitution)).size:
            self._extract_substitutions(rows)
        if (rows := np.flatnonzero(is_valid & ~is_substitution)).size:
            is_complex = self._extract_indels(rows)
            self._extract_complex(rows[is_complex])
        return self.statuses

    def _read_reference(self, rows: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        if self.genome:
            return self.genome.get_bases(self.contig[rows], self.calls.start[rows] + offsets)
        assert self.calls.context
        return self.calls.context.get_bases(rows, self.context_offset[rows] + offsets)

    def _find_mismatches(self, records: np.ndarray) -> np.ndarray:
        """Whether each record's REF differs from the reference."""
        owners, offsets = expand_counts(self.ref.lengths[records])
        rows, is_mismatch = records[owners], np.zeros(len(records), bool)
        is_mismatch[
            owners[_is_mismatch(self._read_reference(rows, offsets), self.ref.get_bases(rows, offsets))]
        ] = True
        return is_mismatch

    def _check_contig_ends(self, genome: Genome) -> None:
        calls = self.calls
        is_out_of_range = (calls.start < 0) | (calls.start + self.ref.lengths > genome.lengths[self.contig])
        if is_out_of_range.any():
            self.statuses[is_out_of_range] = RecordStatus.REF_MISMATCH
            row = is_out_of_range.argmax()
            location = f"{calls.contigs[calls.contig[row]]}:{calls.position[row]}"
            self.batch.out_of_range = calls.samples[calls.sample[row]], location

    def _locate_in_contexts(self, context: Sequences, is_substitution: np.ndarray) -> None:
        """Locate REF in its context, which has equal flanks around all of REF or around its first base."""
        rows = np.arange(len(is_substitution))
        centre, flank_bases = (context.lengths - 1) // 2, context.lengths - self.ref.lengths
        self.context_offset = np.where((flank_bases > 0) & (flank_bases % 2 == 0), flank_bases // 2, centre)
        self.context_offset = np.where(self._find_mismatches(rows), centre, self.context_offset)
        is_missing = (context.lengths < 3) | (context.get_bases(rows, centre) >= UNKNOWN)
        self.statuses[is_substitution & is_missing] = RecordStatus.NO_GENOME

    def _extract_substitutions(self, records: np.ndarray) -> None:
        rows, offsets, lengths = records, np.zeros_like(records), self.ref.lengths[records]
        if (lengths != 1).any():
            owners, offsets = expand_counts(lengths)
            rows = records[owners]
        ref, alt = (allele.codes.take(allele.starts[rows] + offsets) for allele in (self.ref, self.alt))
        window = self._read_reference(rows, offsets + _WINDOW_OFFSETS)
        self.statuses[records] = RecordStatus.NO_CHANGE
        is_kept = ref != alt
        if (is_mismatch := _is_mismatch(window[0], ref)).any():
            self.statuses[rows[is_mismatch]] = RecordStatus.REF_MISMATCH
            is_kept &= self.statuses[rows] != RecordStatus.REF_MISMATCH
        if self.regions:
            self.statuses[rows[is_kept]] = RecordStatus.OUTSIDE_REGIONS
            is_kept &= self._is_in_regions(rows, offsets, 1)
        if not is_kept.all():
            rows, offsets, ref, alt, window = (
                array[..., is_kept] for array in (rows, offsets, ref, alt, window)
            )
        if self.genome:
            window = np.minimum(window, UNKNOWN)  # The end of a contig is as an N.
        window[1:, window[0] == UNKNOWN] = UNKNOWN
        sbs96, sbs1536 = assign_substitution_channels(ref, alt, window[1:])
        counted = np.flatnonzero(sbs96 != NO_CHANNEL)
        self.statuses[rows] = RecordStatus.N_CONTEXT
        self.statuses[rows[counted]] = RecordStatus.COUNTED
        # Bases with no channel are kept, as they still decide what is a doublet.
        events = self._append_events(EventKind.SUBSTITUTION, rows, offsets)
        events["allele"], events["base_class"] = encode_substitution(ref, alt), is_purine(ref)
        events["channel"], events["detailed_channel"] = sbs96, sbs1536
        events["represents_record"][counted] = np.diff(rows[counted], prepend=-1) > 0
        if self.dtype == DETAILED_EVENT_DTYPE:
            events["position"], events["ref"], events["alt"] = events["locus"] % CONTIG_STRIDE, ref, alt

    def _extract_indels(self, rows: np.ndarray) -> np.ndarray:
        """Indels with no channel are kept, for each sample's indel count. Returns which rows are complex."""
        trimmed = indels.trim_alleles(self.ref.take(rows), self.alt.take(rows))
        sequence, is_deletion = trimmed.sequence, trimmed.is_deletion
        offset, shift = trimmed.offset, np.zeros(len(rows), np.int64)
        id83 = id89 = np.full(len(rows), NO_CHANNEL)
        statuses = np.full(len(rows), RecordStatus.NO_GENOME)
        if self.genome:
            aligned = indels.align_left(
                trimmed, lambda subset, offsets: self._read_reference(rows[subset], offsets)
            )
            offset, shift, id83 = aligned.offset, aligned.shift, indels.assign_id83_channels(aligned)
            id89 = np.where(id83 == NO_CHANNEL, NO_CHANNEL, assign_id89_channels(aligned))
            statuses = np.where(id83 == NO_CHANNEL, RecordStatus.N_CONTEXT, RecordStatus.COUNTED)
        is_kept = ~trimmed.is_complex
        if self.regions:
            # An insertion belongs to the base before it.
            is_inside = self._is_in_regions(
                rows, offset - ~is_deletion, np.where(is_deletion, sequence.lengths, 1)
            )
            statuses[~is_inside] = RecordStatus.OUTSIDE_REGIONS
            is_kept &= is_inside
        statuses[trimmed.is_complex] = RecordStatus.COMPLEX
        self.statuses[rows] = statuses
        self.batch.has_unclassified_indels |= bool((statuses == RecordStatus.NO_GENOME).any())
        if is_kept.any():
            sequence = sequence.take(is_kept)
            events = self._append_events(EventKind.INDEL, rows[is_kept], offset[is_kept])
            events["allele"] = indels.hash_sequences(sequence, shift[is_kept])
            events["base_class"] = indels.classify_bases(sequence)
            events["channel"], events["detailed_channel"] = id83[is_kept], id89[is_kept]
            events["represents_record"] = statuses[is_kept] == RecordStatus.COUNTED
        return trimmed.is_complex

    def _extract_complex(self, rows: np.ndarray) -> None:
        """Records that both delete and insert, which only ID89 has a channel for."""
        if not rows.size:
            return
        ref, alt = self.ref.take(rows), self.alt.take(rows)
        prefix, suffix = indels.measure_common_ends(ref, alt)
        inserted = Sequences(alt.codes, alt.starts + prefix, alt.lengths - prefix - suffix)
        hashes = indels.hash_sequences(inserted, np.zeros_like(prefix))
        is_kept = np.ones(len(rows), bool)
        if self.regions:
            is_kept = self._is_in_regions(rows, prefix, ref.lengths - prefix - suffix)
        events = self._append_events(EventKind.COMPLEX, rows[is_kept], prefix[is_kept])
        events["allele"], events["base_class"] = hashes[is_kept], BaseClass.MIXED
        events["channel"], events["detailed_channel"] = NO_CHANNEL, COMPLEX_CHANNEL

    def _is_in_regions(self, rows: np.ndarray, offsets: np.ndarray, lengths: np.ndarray | int) -> np.ndarray:
        assert self.regions
        contigs, starts = self.calls.contig[rows], self.calls.start[rows] + offsets
        ends, is_inside = starts + lengths, np.zeros(len(rows), bool)
        for group in group_indices(contigs):
            contig = contigs[group[0]]
            name = (
                self.genome.names[self.genome_contigs[contig]] if self.genome else self.calls.contigs[contig]
            )
            is_inside[group] = self.regions.find_overlaps(name, starts[group], ends[group])
        return is_inside

    def _append_events(self, kind: EventKind, rows: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """One event for each of `rows`, with the fields that come from the call. The caller sets the rest."""
        calls, events = self.calls, np.zeros(len(rows), self.dtype)
        self.batch.events.append(events)
        events["kind"], events["sample"] = kind, calls.sample[rows]
        events["locus"] = calls.contig[rows] * CONTIG_STRIDE + calls.start[rows] + offsets + 1
        if kind != EventKind.SUBSTITUTION:
            events["length_change"] = self.alt.lengths[rows] - self.ref.lengths[rows]
        if self.dtype == DETAILED_EVENT_DTYPE:
            for name in EVIDENCE_FIELDS:
                events[name] = calls.evidence[name][rows] if name in calls.evidence else np.nan
            if calls.extra is not None:
                events["stratum"] = calls.extra[rows]
            if kind != EventKind.SUBSTITUTION:
                events["position"] = calls.position[rows]
                events["ref"], events["alt"] = (
                    self._add_alleles(calls.ref[rows]),
                    self._add_alleles(calls.alt[rows]),
                )
        return events

    def _add_alleles(self, codes: np.ndarray) -> np.ndarray:
        """Append these alleles of the calls to the batch's list, and return their indices there."""
        distinct, indices = np.unique(codes, return_inverse=True)
        first_index = len(self.batch.alleles)
        self.batch.alleles += [self.calls.allele_texts[code].decode() or "-" for code in distinct]
        return first_index + indices
