"""ID89 channels of left-aligned indels (Koh et al. 2025, Nature Genetics 57:1132)."""

from functools import cache
from itertools import product

import numpy as np

from mutaprint.counting.indels import MAX_SHIFT, AlignedIndels, BaseLookup, measure_run_lengths
from mutaprint.counting.substitutions import NO_CHANNEL
from mutaprint.io.genome import UNKNOWN
from mutaprint.io.variants.arrays import expand_counts
from mutaprint.schema.mutation_types import BASES, ID89

# No channel distinguishes longer homopolymers or more tandem copies.
MAX_HOMOPOLYMER, MAX_COPIES = 8, 5

_CHANNEL_INDEX = {channel: index for index, channel in enumerate(ID89.channels)}
COMPLEX_CHANNEL = _CHANNEL_INDEX["Complex"]
_SCORE_BITS = 20


def assign_id89_channels(indels: AlignedIndels) -> np.ndarray:
    """The ID89 channel of each indel, or NO_CHANNEL if it depends on a base that is not known."""
    channels = np.empty(len(indels.length), np.int16)
    is_single = indels.length == 1
    channels[is_single] = _classify_single_base(indels, np.flatnonzero(is_single))
    channels[~is_single] = _classify_multi_base(indels, np.flatnonzero(~is_single))
    return channels


def _classify_single_base(indels: AlignedIndels, rows: np.ndarray) -> np.ndarray:
    base = indels.read_event(rows, np.zeros_like(rows))
    copies = measure_run_lengths(
        lambda subset, step: indels.read_flank(rows[subset], step) == base[subset],
        np.full(len(rows), MAX_SHIFT),
    )
    is_deletion = indels.is_deletion[rows]
    before = np.minimum(indels.read_anchor(rows), UNKNOWN)
    after = np.minimum(indels.read_flank(rows, copies), UNKNOWN)
    repeat_count = np.minimum(copies + is_deletion, MAX_HOMOPOLYMER)
    return _build_single_base_table()[is_deletion.view(np.uint8), base, repeat_count, before, after]


@cache
def _build_single_base_table() -> np.ndarray:
    """Channels by deletion, base, repeat count, 5' base and 3' base. The last flank code is UNKNOWN."""
    table = np.empty((2, len(BASES), MAX_HOMOPOLYMER + 1, UNKNOWN + 1, UNKNOWN + 1), np.int16)
    for index in product(*map(range, table.shape)):
        is_deletion, base_code, repeat_count, before_code, after_code = index
        base, before, after = BASES[base_code], "ACGTN"[before_code], "ACGTN"[after_code]
        if base in "AG":
            base, before, after = "TGCA"[base_code], "TGCAN"[after_code], "TGCAN"[before_code]
        label = _format_single_base_label(bool(is_deletion), base, repeat_count, before, after)
        table[index] = _CHANNEL_INDEX.get(label, NO_CHANNEL)
    return table


def _format_single_base_label(
    is_deletion: bool, base: str, repeat_count: int, before: str, after: str
) -> str:
    if base == "T":
        shortest = "(1,4)" if is_deletion else "(0,4)"
        repeats = shortest if repeat_count <= 4 else "(5,7)" if repeat_count <= 7 else "(8,)"
        return f"{before}[{'Del' if is_deletion else 'Ins'}(T):R{repeats}]{after}"
    if is_deletion:
        if repeat_count >= 6:
            return "Del(C):R(6,)"
        repeats = "(1,5)" if after == "G" else "(4,5)" if repeat_count >= 4 else str(repeat_count)
        return f"[Del(C):R{repeats}]{after}"
    if repeat_count == 0 and before in "AN" and after in "ATN":
        return f"{before}[Ins(C):R0]{after}"
    return "Ins(C):R" + ("(0,3)" if repeat_count <= 3 else "(4,6)" if repeat_count <= 6 else "(7,)")


def _classify_multi_base(indels: AlignedIndels, rows: np.ndarray) -> np.ndarray:
    length, is_deletion = indels.length[rows], indels.is_deletion[rows]
    unit_length, flank_span, event_span = _find_repeat_units(indels, rows)
    is_tandem = (flank_span > 0) & (event_span == length)
    copies = np.where(is_tandem, (flank_span + length * is_deletion) // unit_length, 0)
    microhomology = np.minimum(event_span, flank_span)
    is_insertion = ~is_deletion
    # The first rule that holds decides.
    rules = {
        "Ins(2,):R(5,)": is_insertion & (copies >= 5),
        "Ins(2,):R(2,4)": is_insertion & (copies >= 2),
        "Ins(5,):R1": is_insertion & (copies == 1) & (length >= 5),
        "Ins(2,4):R1": is_insertion & (copies == 1),
        "Ins(5,):R0": is_insertion & (length >= 5),
        "Ins(2,4):R0": is_insertion,
        "Del(5,):R1": (flank_span == 0) & (length >= 5),
        "Del(2,4):R1": flank_span == 0,
        "Del(2,):U(1,2):R(5,)": is_tandem & (unit_length <= 2) & (copies >= 5),
        "Del(2,8):U(1,2):R(2,4)": is_tandem & (unit_length <= 2),
        "Del(3,):U(3,):R(3,)": is_tandem & (copies >= 3),
        "Del(3,):U(3,):R2": is_tandem,
        "Del(6,):M(4,)": (length >= 6) & (microhomology >= 4),
        "Del(6,):M3": (length >= 6) & (microhomology == 3),
        "Del(6,):M2": (length >= 6) & (microhomology == 2),
        "Del(6,):M1": length >= 6,
        "Del(4,5):M(3,4)": microhomology >= 3,
        "Del(3,5):M2": microhomology == 2,
        "Del(2,5):M1": microhomology == 1,
    }
    return np.select(list(rules.values()), [_CHANNEL_INDEX[label] for label in rules], NO_CHANNEL)


def _find_repeat_units(indels: AlignedIndels, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each event's repeat unit: its length, and the bases that whole copies cover in the 3' flank and event.

    The unit is the prefix of the event with the largest flank span, then the most event bases after its
    first copy, then the largest length. The three are packed into one integer score.
    """
    max_unit_length = np.minimum(indels.length[rows], indels.homology_length[rows])
    scores, mask = np.ones(len(rows), np.int64), (1 << _SCORE_BITS) - 1
    lower = 1
    while lower <= max_unit_length.max(initial=0):
        owners, offsets = expand_counts(np.clip(max_unit_length - lower + 1, 0, lower))
        unit_length = lower + offsets
        # A power of the best unit cannot beat it. Skipping those avoids quadratic time in long repeats.
        best = scores[owners]
        is_candidate = (unit_length % (best & mask) > 0) | (unit_length > best >> 2 * _SCORE_BITS)
        owners, unit_length = owners[is_candidate], unit_length[is_candidate]
        events = rows[owners]
        length = indels.length[events]
        flank_span = _measure_tandem_span(indels, events, unit_length, indels.read_flank, MAX_COPIES * length)
        event_span = _measure_tandem_span(indels, events, unit_length, indels.read_event, length)
        score = (flank_span << _SCORE_BITS | event_span - unit_length) << _SCORE_BITS | unit_length
        np.maximum.at(scores, owners, score)
        lower *= 2
    unit_length = scores & mask
    return unit_length, scores >> 2 * _SCORE_BITS, (scores >> _SCORE_BITS & mask) + unit_length


def _measure_tandem_span(
    indels: AlignedIndels, rows: np.ndarray, unit_length: np.ndarray, read: BaseLookup, limits: np.ndarray
) -> np.ndarray:
    """The bases that whole copies of each event's prefix cover in a sequence that starts with one copy."""

    def is_match(subset: np.ndarray, step: np.ndarray) -> np.ndarray:
        events, period = rows[subset], unit_length[subset]
        return read(events, period + step) == indels.read_event(events, step % period)

    return (measure_run_lengths(is_match, limits - unit_length) // unit_length + 1) * unit_length
