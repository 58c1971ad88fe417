"""How often each trinucleotide occurs in a set of regions."""

from collections.abc import Iterator

import numpy as np

from mutaprint.common.errors import InputError
from mutaprint.io.genome import OUTSIDE, Genome
from mutaprint.io.regions import Regions
from mutaprint.schema.mutation_types import BASES, TRINUCLEOTIDES, reverse_complement

_CHUNK_BASES = 1 << 20
_RADIX = OUTSIDE + 1


def count_trinucleotides(regions: Regions, genome: Genome) -> np.ndarray:
    """The 32 counts, in the order of TRINUCLEOTIDES, of contexts centred on a base of the regions."""
    counts = np.zeros(_RADIX**3, np.int64)
    for contig, intervals in regions.map_to_genome(genome).items():
        if intervals.max() > genome.lengths[contig]:
            raise InputError(
                f"{regions.path}: regions run past the end of {genome.names[contig]} in {genome.path}; "
                "are they of the same build?"
            )
        for centres in _iterate_positions(intervals):
            before, centre, after = genome.get_bases(np.array([contig]), centres + np.array([[-1], [0], [1]]))
            counts += np.bincount((before * _RADIX + centre) * _RADIX + after, minlength=len(counts))
            genome.release_pages()
    by_bases = counts.reshape(_RADIX, _RADIX, _RADIX)

    def get_count(context: str) -> int:
        return int(by_bases[tuple(map(BASES.index, context))])

    return np.array(
        [get_count(context) + get_count(reverse_complement(context)) for context in TRINUCLEOTIDES]
    )


def _iterate_positions(intervals: np.ndarray) -> Iterator[np.ndarray]:
    """Every position in the intervals of one contig, at most _CHUNK_BASES at a time."""
    lengths = intervals[:, 1] - intervals[:, 0]
    ends = lengths.cumsum()
    for first in range(0, ends[-1], _CHUNK_BASES):
        ranks = np.arange(first, min(first + _CHUNK_BASES, ends[-1]))
        yield ranks + (intervals[:, 1] - ends)[np.searchsorted(ends, ranks, side="right")]
