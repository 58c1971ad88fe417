"""The transcription and replication strand of each mutation."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from mutaprint.counting.events import CONTIG_STRIDE, BaseClass, EventKind
from mutaprint.counting.substitutions import NO_CHANNEL
from mutaprint.io.genome import normalize_contig_name
from mutaprint.io.strand_annotation import Coverage, StrandAnnotation
from mutaprint.schema.mutation_types import MutationType


class StrandKind(NamedTuple):
    name: str
    option: str
    """The option that gives its annotation."""
    prefixes: str
    """The channel prefix for each Coverage of the strand with the pyrimidines, then for AMBIGUOUS_STRAND."""
    compared: tuple[tuple[str, str], ...]
    """The prefixes of the two strands that a bias test compares, each with its column in strand_bias.tsv."""

    @property
    def field(self) -> str:
        return f"{self.name}_strand"


TRANSCRIPTION = StrandKind(
    "transcription", "transcripts", "NUTBQ", (("T", "transcribed"), ("U", "untranscribed"))
)
REPLICATION = StrandKind("replication", "replication", "NLRNN", (("L", "left"), ("R", "right")))
AMBIGUOUS_STRAND = len(Coverage)

_OPPOSITE = np.array([Coverage.NONE, Coverage.REVERSE, Coverage.FORWARD, Coverage.BOTH], np.uint8)


class StrandIndex(NamedTuple):
    """A step function of the locus: `coverage[n]` holds from `loci[n]` up to the next."""

    loci: np.ndarray
    coverage: np.ndarray

    def get_coverage(self, loci: np.ndarray) -> np.ndarray:
        return self.coverage[np.searchsorted(self.loci, loci, side="right") - 1]


def build_strand_index(annotation: StrandAnnotation, contigs: Sequence[str]) -> StrandIndex:
    """`contigs` has the name of each contig index."""
    loci, coverage = [np.array([-1])], [np.array([Coverage.NONE], np.uint8)]
    for index, name in enumerate(contigs):
        if (steps := annotation.steps.get(normalize_contig_name(name))) is not None:
            loci.append(index * CONTIG_STRIDE + steps[:, 0] + 1)
            coverage.append(steps[:, 1].astype(np.uint8))
    return StrandIndex(np.concatenate(loci), np.concatenate(coverage))


def assign_strands(events: np.ndarray, kind: EventKind, index: StrandIndex) -> np.ndarray:
    """The Coverage of the strand with the pyrimidines, at a substitution's first base or an indel's anchor.

    An event with both purines and pyrimidines is AMBIGUOUS_STRAND: a doublet always, an indel if covered.
    """
    coverage = index.get_coverage(events["locus"] - (kind == EventKind.INDEL))
    strands = np.where(events["base_class"] == BaseClass.PURINES, _OPPOSITE[coverage], coverage)
    is_covered = (coverage != Coverage.NONE) | (kind == EventKind.DOUBLET)
    strands[(events["base_class"] == BaseClass.MIXED) & is_covered] = AMBIGUOUS_STRAND
    return strands


def assign_stranded_channels(
    mutation_type: MutationType, strand_kind: StrandKind, strands: np.ndarray, parent_channels: np.ndarray
) -> np.ndarray:
    """The channels of `mutation_type`, from each event's strand and its channel in the parent type."""
    return _build_strand_table(mutation_type, strand_kind.prefixes)[strands, parent_channels]


def get_strand_channels(mutation_type: MutationType, prefix: str) -> np.ndarray:
    """For each channel of the parent type, the channel of `mutation_type` with `prefix`, or NO_CHANNEL."""
    return _build_strand_table(mutation_type, prefix)[0, :-1]


def split_bidirectional_counts(
    mutation_type: MutationType, source: MutationType, counts: np.ndarray
) -> np.ndarray:
    """From the blocks T, U, B and N of `source` to T, U and N: T gains ceil(B / 2), and U floor(B / 2)."""
    bidirectional = counts[:, get_strand_channels(source, "B")]
    split = np.empty((len(counts), len(mutation_type.channels)), counts.dtype)
    for prefix, gain in (("T", (bidirectional + 1) // 2), ("U", bidirectional // 2), ("N", 0)):
        split[:, get_strand_channels(mutation_type, prefix)] = (
            counts[:, get_strand_channels(source, prefix)] + gain
        )
    return split


def assign_split_channels(
    mutation_type: MutationType, source: MutationType, sample: np.ndarray, source_channels: np.ndarray
) -> np.ndarray:
    """Channels that sum to `split_bidirectional_counts`: those of a B cell alternate between T and U."""
    table = np.full((2, len(source.channels) + 1), NO_CHANNEL, np.int16)
    for prefix, targets in (("T", "TT"), ("U", "UU"), ("N", "NN"), ("B", "TU")):
        table[:, get_strand_channels(source, prefix)] = _build_strand_table(mutation_type, targets)[:, :-1]
    rows = np.flatnonzero((table[0] != table[1])[source_channels])
    cells = sample[rows].astype(np.int64) * len(source.channels) + source_channels[rows]
    order = np.argsort(cells, kind="stable")
    parity = np.zeros(len(sample), np.uint8)
    parity[rows[order]] = (np.arange(len(rows)) - np.searchsorted(cells[order], cells[order])) % 2
    return table[parity, source_channels]


@cache
def _build_strand_table(mutation_type: MutationType, prefixes: str) -> np.ndarray:
    """Channel indices by prefix and parent channel. The extra last column maps NO_CHANNEL to itself."""
    assert mutation_type.parent
    indices = {channel: index for index, channel in enumerate(mutation_type.channels)}
    labels = [*mutation_type.parent.channels, ""]
    return np.array(
        [[indices.get(f"{prefix}:{label}", NO_CHANNEL) for label in labels] for prefix in prefixes], np.int16
    )
