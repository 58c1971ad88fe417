"""How each mutation type's channels are arranged in a spectrum plot, following COSMIC's conventions.

`PLOT_LAYOUTS` has an entry for each value of `MutationType.plot_layout`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

SUBSTITUTION_COLOURS = {
    "C>A": "#03bdef", "C>G": "#010101", "C>T": "#e42926",
    "T>A": "#cbcaca", "T>C": "#a2cf63", "T>G": "#ecc7c5",
}  # fmt: skip
STRAND_COLOURS = {
    "Transcribed": "#2f5fd0", "Untranscribed": "#e42926",
    "Left-replicating": "#12949f", "Right-replicating": "#e8832a", "No strand": "#b9c0c8",
}  # fmt: skip

_STRAND_SERIES = {"T": "Transcribed", "U": "Untranscribed", "L": "Left-replicating", "R": "Right-replicating"}
_DEFAULT_COLOUR = "#2f6fb3"
_DOUBLET_COLOURS = {
    "AC": "#03bdef", "AT": "#0366cc", "CC": "#a2cf63", "CG": "#016601", "CT": "#ff9999",
    "GC": "#e42926", "TA": "#ffb266", "TC": "#ff8001", "TG": "#cc99ff", "TT": "#4c0199",
}  # fmt: skip
_INDEL_COLOURS = {
    "1:Del:C": "#fdbe6f", "1:Del:T": "#ff8002", "1:Ins:C": "#b0dd8b", "1:Ins:T": "#36a12e",
    "2:Del:R": "#fdcab5", "3:Del:R": "#fc8a6a", "4:Del:R": "#f14432", "5:Del:R": "#bc191a",
    "2:Ins:R": "#d0e1f2", "3:Ins:R": "#94c4df", "4:Ins:R": "#4a98c9", "5:Ins:R": "#1764ab",
    "2:Del:M": "#e2e2ef", "3:Del:M": "#b6b6d8", "4:Del:M": "#8683bd", "5:Del:M": "#62409b",
}  # fmt: skip
# Pattern, band, heading and colour of each ID89 group. The first match applies.
_ID89_GROUPS = (
    (r"Del\(C\)", "C", "1 bp deletion", "#fdbe6f"),
    (r"Del\(T\)", "T", "1 bp deletion", "#ff8002"),
    (r"Ins\(C\)", "C", "1 bp insertion", "#b0dd8b"),
    (r"Ins\(T\)", "T", "1 bp insertion", "#36a12e"),
    (r":M", "Del, MH", "2 bp or longer", "#62409b"),
    (r"Del", "Del", "2 bp or longer", "#f14432"),
    (r"Ins", "Ins", "2 bp or longer", "#4a98c9"),
    (r"Complex", "X", "", "#010101"),
)
_COPY_NUMBER_COLOURS = {
    "0": "#0000cd", "1": "#545454", "2": "#228b22", "3-4": "#7d26cd", "5-8": "#cd8500", "9+": "#8b0a50",
}  # fmt: skip
_ZYGOSITY_HEADINGS = {"homdel": "HD", "LOH": "Loss of heterozygosity", "het": "Heterozygous"}
_REARRANGEMENT_BANDS = {
    "del": ("Deletion", "#dc143c"),
    "tds": ("Tandem duplication", "#228b22"),
    "inv": ("Inversion", "#6a5acd"),
    "trans": ("Tra", "#696969"),
}


@dataclass(frozen=True)
class ChannelLayout:
    """The position and style of one channel. Channels with equal `position` and `series` are summed."""

    position: str
    """Identifies the position on the x-axis."""
    label: str
    """The tick label."""
    colour: str = _DEFAULT_COLOUR
    band: str = ""
    """The text of the coloured band above the bar."""
    heading: str = ""
    """The text above several bands."""
    series: str = ""
    """A key of `STRAND_COLOURS`, for bars drawn side by side at one position."""
    sort_key: tuple[int | str, ...] = ()
    """Equal keys keep the order of the mutation type's channels."""


type ChannelDescriber = Callable[[str], ChannelLayout]


@dataclass(frozen=True)
class PlotLayout:
    noun: str
    """What the channels count, in the plural."""
    describe_channel: ChannelDescriber
    unit: str = "Mutations"
    """The title of a count axis."""


def _describe_custom_channel(channel: str) -> ChannelLayout:
    return ChannelLayout(channel, channel)


def _describe_substitution(channel: str) -> ChannelLayout:
    """`A[C>T]G`. Wider contexts share the position of their central trinucleotide."""
    left_flank, substitution, right_flank = re.split(r"[\[\]]", channel)
    position = f"{left_flank[-1]}[{substitution}]{right_flank[0]}"
    label = left_flank[-1] + substitution[0] + right_flank[0]
    colour = SUBSTITUTION_COLOURS[substitution]
    return ChannelLayout(position, label, colour, substitution, sort_key=(substitution, position))


def _describe_doublet(channel: str) -> ChannelLayout:
    """`CC>TT`."""
    ref, alt = channel.split(">")
    return ChannelLayout(channel, alt, _DOUBLET_COLOURS[ref], f"{ref}>NN", sort_key=(channel,))


def _describe_indel(channel: str) -> ChannelLayout:
    """`1:Del:C:0`."""
    group, _, repeat_count = channel.rpartition(":")
    size, event, subtype = group.split(":")
    # A deletion's repeat length includes the deleted copy; an insertion's excludes the inserted one.
    length = int(repeat_count) + (event == "Del" and subtype != "M")
    label = f"{length}+" if repeat_count == "5" else str(length)
    noun = "deletion" if event == "Del" else "insertion"
    if size == "1":
        band, heading = subtype, f"1 bp {noun}"
    else:
        band = "5+" if size == "5" else size
        heading = "Microhomology" if subtype == "M" else f"Longer {noun} at a repeat, by length"
    sort_key = (list(_INDEL_COLOURS).index(group), channel)
    return ChannelLayout(channel, label, _INDEL_COLOURS[group], band, heading, sort_key=sort_key)


def _describe_koh_indel(channel: str) -> ChannelLayout:
    """`A[Del(T):R(1,4)]C`, in the scheme of Koh et al. 2025."""
    _, band, heading, colour = next(group for group in _ID89_GROUPS if re.search(group[0], channel))
    return ChannelLayout(channel, channel, colour, band, heading)


def _describe_copy_number(channel: str) -> ChannelLayout:
    """`3-4:LOH:1Mb-10Mb`."""
    total, zygosity, length = channel.split(":")
    return ChannelLayout(channel, length, _COPY_NUMBER_COLOURS[total], total, _ZYGOSITY_HEADINGS[zygosity])


def _describe_rearrangement(channel: str) -> ChannelLayout:
    """`clustered_del_1-10Kb` or `clustered_trans`."""
    clustering, event, *size = channel.split("_")
    band, colour = _REARRANGEMENT_BANDS[event]
    return ChannelLayout(channel, "".join(size), colour, band, clustering.capitalize())


def _add_strand_series(describe_channel: ChannelDescriber) -> ChannelDescriber:
    """Extend a layout to channels with a strand prefix, such as `T:A[C>T]G`. B, N and Q form one series."""

    def describe_stranded_channel(channel: str) -> ChannelLayout:
        strand, _, unstranded_channel = channel.partition(":")
        return replace(describe_channel(unstranded_channel), series=_STRAND_SERIES.get(strand, "No strand"))

    return describe_stranded_channel


PLOT_LAYOUTS = {
    "plain": PlotLayout("mutations", _describe_custom_channel),
    "substitution": PlotLayout("single-base substitutions", _describe_substitution),
    "doublet": PlotLayout("doublet substitutions", _describe_doublet),
    "indel": PlotLayout("insertions and deletions", _describe_indel),
    "koh_indel": PlotLayout("insertions and deletions", _describe_koh_indel),
    "stranded_substitution": PlotLayout(
        "single-base substitutions", _add_strand_series(_describe_substitution)
    ),
    "stranded_doublet": PlotLayout("doublet substitutions", _add_strand_series(_describe_doublet)),
    "stranded_indel": PlotLayout("insertions and deletions", _add_strand_series(_describe_indel)),
    "copy_number": PlotLayout("copy-number segments", _describe_copy_number, "Segments"),
    "rearrangement": PlotLayout("structural variants", _describe_rearrangement, "Variants"),
}
