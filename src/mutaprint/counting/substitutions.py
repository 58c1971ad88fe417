"""Channels of single-base and doublet substitutions, from base codes."""

from functools import cache

import numpy as np

from mutaprint.io.genome import UNKNOWN
from mutaprint.schema.mutation_types import BASES, DBS78, reverse_complement

NO_CHANNEL = -1
FLANK_OFFSETS = np.array([[-2], [-1], [1], [2]])


def is_purine(bases: np.ndarray) -> np.ndarray:
    """True for the codes of A and G, which are the even ones."""
    return bases & 1 == 0


def assign_substitution_channels(
    ref: np.ndarray, alt: np.ndarray, flanks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The SBS96 and SBS1536 channels, or NO_CHANNEL. `flanks` has one row for each of FLANK_OFFSETS.

    An N in any flank rules out both, so that SBS1536 sums to SBS96. An outer flank that is not given
    (OUTSIDE) rules out only SBS1536.
    """
    is_known = flanks < UNKNOWN
    has_trinucleotide = is_known[1] & is_known[2] & (flanks != UNKNOWN).all(axis=0)
    has_pentanucleotide = is_known.all(axis=0)
    # XOR with 3 complements a base. Channels are in ASCII order, so an index is a mixed-radix number.
    is_flipped = is_purine(ref).view(np.uint8)
    ref, alt = ref ^ 3 * is_flipped, alt ^ 3 * is_flipped
    far_left, left, right, far_right = (flanks ^ is_flipped * (flanks ^ flanks[::-1] ^ 3)).astype(np.int16)
    substitution = (ref == BASES.index("T")) * np.int16(3) + alt - (alt > ref)
    sbs96 = (left * 6 + substitution) * 4 + right
    sbs1536 = (far_left * 96 + sbs96) * 4 + far_right
    return np.where(has_trinucleotide, sbs96, NO_CHANNEL), np.where(has_pentanucleotide, sbs1536, NO_CHANNEL)


def encode_substitution(ref: np.ndarray, alt: np.ndarray) -> np.ndarray:
    """REF and ALT as one code below 16."""
    return ref * 4 + alt


def assign_doublet_channels(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The DBS78 channels of pairs of adjacent substitutions, given as by `encode_substitution`."""
    return _build_doublet_table()[first, second]


@cache
def _build_doublet_table() -> np.ndarray:
    table = np.full((16, 16), NO_CHANNEL, np.int16)
    for index, channel in enumerate(DBS78.channels):
        ref, alt = channel.split(">")
        for alleles in ((ref, alt), (reverse_complement(ref), reverse_complement(alt))):
            ref_codes, alt_codes = np.array([list(map(BASES.index, bases)) for bases in alleles])
            table[tuple(encode_substitution(ref_codes, alt_codes))] = index
    return table
