"""The registry of mutation types."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from mutaprint.schema import channels as labels
from mutaprint.schema.channels import BASES as BASES
from mutaprint.schema.channels import SUBSTITUTIONS as SUBSTITUTIONS
from mutaprint.schema.channels import TRINUCLEOTIDES as TRINUCLEOTIDES
from mutaprint.schema.channels import get_substitution_channel as get_substitution_channel
from mutaprint.schema.channels import reverse_complement as reverse_complement
from mutaprint.schema.channels import trim_outer_flanks as trim_outer_flanks

CUSTOM = "custom"


@dataclass(frozen=True)
class MutationType:
    """A classification of mutations into channels. Unregistered channels are an instance named CUSTOM."""

    name: str
    channels: tuple[str, ...] = field(repr=False)
    plot_layout: str = field(default="plain", repr=False)
    parent: MutationType | None = field(default=None, repr=False)
    """The coarser type that this one collapses to."""
    get_parent_channel: Callable[[str], str] = field(default=str, repr=False, compare=False)
    get_reference_context: Callable[[str], str] | None = field(default=None, repr=False, compare=False)
    """A channel's trinucleotide or dinucleotide; None if composition does not apply."""
    is_stranded: bool = field(default=False, repr=False)
    """Whether the channels divide those of `parent` by strand."""

    @property
    def is_custom(self) -> bool:
        return self.name == CUSTOM

    @property
    def root(self) -> MutationType:
        """The coarsest type that this one collapses to, which may be itself."""
        return self.parent.root if self.parent else self

    @cached_property
    def reference_contexts(self) -> tuple[str, ...] | None:
        if self.parent and (contexts := self.parent.reference_contexts):
            return tuple(contexts[index] for index in self.map_channels_to(self.parent))
        return tuple(map(self.get_reference_context, self.channels)) if self.get_reference_context else None

    def can_collapse_to(self, other: MutationType) -> bool:
        """Whether `other` is this type or an ancestor."""
        return self == other or (self.parent is not None and self.parent.can_collapse_to(other))

    def map_channels_to(self, ancestor: MutationType) -> np.ndarray:
        """For each channel, the index of the channel of `ancestor` that contains it."""
        if self == ancestor:
            return np.arange(len(self.channels))
        if self.parent is None:
            raise ValueError(f"{self.name} does not collapse to {ancestor.name}")
        return self.parent.map_channels_to(ancestor)[self._parent_indices]

    def collapse(self, values: np.ndarray, ancestor: MutationType) -> np.ndarray:
        """Sum `values` (row, channel) into the channels of `ancestor`."""
        if self == ancestor:
            return values
        indices = self.map_channels_to(ancestor)
        order = np.argsort(indices, kind="stable")
        return np.add.reduceat(values[:, order], np.flatnonzero(np.diff(indices[order], prepend=-1)), axis=1)

    @cached_property
    def _parent_indices(self) -> np.ndarray:
        assert self.parent
        indices = {channel: index for index, channel in enumerate(self.parent.channels)}
        return np.array([indices[self.get_parent_channel(channel)] for channel in self.channels])


MUTATION_TYPES: dict[str, MutationType] = {}


def _register_type(mutation_type: MutationType) -> MutationType:
    MUTATION_TYPES[mutation_type.name] = mutation_type
    return mutation_type


def _register_stranded_type(name: str, parent: MutationType, channels: tuple[str, ...]) -> MutationType:
    layout = f"stranded_{parent.plot_layout}"
    return _register_type(
        MutationType(name, channels, layout, parent, labels.remove_strand_prefix, is_stranded=True)
    )


SBS96 = _register_type(
    MutationType(
        "SBS96",
        labels.build_substitution_channels(1),
        "substitution",
        get_reference_context=labels.get_trinucleotide,
    )
)
SBS1536 = _register_type(
    MutationType("SBS1536", labels.build_substitution_channels(2), "substitution", SBS96, trim_outer_flanks)
)
DBS78 = _register_type(
    MutationType(
        "DBS78", labels.build_doublet_channels(), "doublet", get_reference_context=labels.get_dinucleotide
    )
)
ID83 = _register_type(MutationType("ID83", labels.build_indel_channels(), "indel"))
ID89 = _register_type(MutationType("ID89", labels.build_id89_channels(), "koh_indel"))
CN48 = _register_type(MutationType("CN48", labels.build_copy_number_channels(), "copy_number"))
SV32 = _register_type(MutationType("SV32", labels.build_rearrangement_channels(), "rearrangement"))

# The pyrimidine is on the transcribed (T) or untranscribed (U) strand, in transcripts of both directions (B)
# or in none (N). Q is for a doublet or indel with both purines and pyrimidines.
SBS192 = _register_stranded_type("SBS192", SBS96, labels.add_strand_prefixes("TU", SBS96.channels))
SBS288 = _register_stranded_type("SBS288", SBS96, labels.add_strand_prefixes("TUN", SBS96.channels))
SBS384 = _register_stranded_type("SBS384", SBS96, labels.add_strand_prefixes("TUBN", SBS96.channels))
SBS4608 = _register_stranded_type("SBS4608", SBS1536, labels.add_strand_prefixes("TUN", SBS1536.channels))
SBS6144 = _register_stranded_type("SBS6144", SBS1536, labels.add_strand_prefixes("TUBN", SBS1536.channels))
DBS186 = _register_stranded_type("DBS186", DBS78, labels.build_stranded_doublet_channels())
ID415 = _register_stranded_type("ID415", ID83, labels.add_strand_prefixes("TUBNQ", ID83.channels))
# The replication direction of the strand with the pyrimidine is left (L), right (R) or not known (N).
SBS288R = _register_stranded_type("SBS288R", SBS96, labels.add_strand_prefixes("LRN", SBS96.channels))

# Other tools write these. They are read, and not counted.
RNA_SBS192 = _register_type(
    MutationType(
        "RNA-SBS192",
        labels.build_rna_substitution_channels(),
        "plain",
        SBS96,
        labels.convert_to_pyrimidine_strand,
        is_stranded=True,
    )
)
ID94 = _register_type(
    MutationType(
        "ID94",
        ID83.channels + labels.build_microhomology_channels("Ins"),
        "plain",
        ID83,
        labels.remove_insertion_microhomology,
    )
)


def find_mutation_type(channels: Iterable[str]) -> MutationType:
    """The registered type with exactly these channels, in any order, or else a custom one."""
    return _find_mutation_type(tuple(channels))


@cache
def _find_mutation_type(channels: tuple[str, ...]) -> MutationType:
    for mutation_type in MUTATION_TYPES.values():
        if len(channels) == len(mutation_type.channels) and set(channels) == set(mutation_type.channels):
            return mutation_type
    return MutationType(CUSTOM, channels)
