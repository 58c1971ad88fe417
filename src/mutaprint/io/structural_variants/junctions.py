"""A structural variant as a junction of two breakpoints."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, NamedTuple

type StrandConvention = Literal["brass", "pcawg"]


class JunctionType(IntEnum):
    """In the order of SV32's channels."""

    DELETION = 0
    DUPLICATION = 1
    INVERSION = 2
    TRANSLOCATION = 3


# By normalised name: VCF's SVTYPE, BRASS's and PCAWG's svclass, and SigProfiler's abbreviations.
JUNCTION_TYPES = {
    **dict.fromkeys(("del", "deletion"), JunctionType.DELETION),
    **dict.fromkeys(
        ("dup", "duplication", "tandemduplication", "duptandem", "tds", "td"), JunctionType.DUPLICATION
    ),
    **dict.fromkeys(("inv", "inversion", "h2hinv", "t2tinv"), JunctionType.INVERSION),
    **dict.fromkeys(("tra", "trans", "translocation", "ctx", "interchrom"), JunctionType.TRANSLOCATION),
}
PASSING_FILTERS = frozenset({"PASS", ".", ""})


@dataclass(frozen=True)
class JunctionOptions:
    strand_convention: StrandConvention | None = None
    sample_column: str | None = None
    include_filtered: bool = False
    allow_germline: bool = False
    tumour: Sequence[str] = ()
    normal: Sequence[str] = ()


class Junction(NamedTuple):
    chromosome1: str
    position1: int
    chromosome2: str
    position2: int
    type: JunctionType


@dataclass
class SampleJunctions:
    junctions: list[Junction] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    """The number of other records, by reason."""


type Junctions = dict[str, SampleJunctions]
