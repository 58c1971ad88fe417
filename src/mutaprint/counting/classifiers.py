"""The registry of the mutation types that are counted from small variants."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from operator import itemgetter

import numpy as np

from mutaprint.common.errors import UsageError
from mutaprint.counting.events import EventKind
from mutaprint.counting.strands import (
    REPLICATION,
    TRANSCRIPTION,
    StrandKind,
    assign_split_channels,
    assign_stranded_channels,
    split_bidirectional_counts,
)
from mutaprint.schema import mutation_types as types
from mutaprint.schema.mutation_types import MutationType


@dataclass(frozen=True)
class Classifier:
    mutation_type: MutationType
    kinds: tuple[EventKind, ...]
    assign_channels: Callable[[np.ndarray], np.ndarray]
    """From events of `kinds` to channel indices, or NO_CHANNEL."""
    strand_kind: StrandKind | None = None
    """The annotation that it needs."""
    is_default: bool = True
    source: Classifier | None = None
    """Set where a channel depends on the sample's other mutations: `derive_counts` converts its counts."""
    derive_counts: Callable[[np.ndarray], np.ndarray] = np.asarray


def _build_stranded(
    mutation_type: MutationType, unstranded: Classifier, strand_kind: StrandKind, is_default: bool = True
) -> Classifier:
    def assign_channels(events: np.ndarray) -> np.ndarray:
        channels = unstranded.assign_channels(events)
        return assign_stranded_channels(mutation_type, strand_kind, events[strand_kind.field], channels)

    return Classifier(mutation_type, unstranded.kinds, assign_channels, strand_kind, is_default)


def _build_split(mutation_type: MutationType, source: Classifier) -> Classifier:
    """A type that divides the bidirectional mutations of `source` between the two strands."""

    def assign_channels(events: np.ndarray) -> np.ndarray:
        channels = source.assign_channels(events)
        return assign_split_channels(mutation_type, source.mutation_type, events["sample"], channels)

    derive_counts = partial(split_bidirectional_counts, mutation_type, source.mutation_type)
    return Classifier(
        mutation_type, source.kinds, assign_channels, TRANSCRIPTION, source.is_default, source, derive_counts
    )


_SBS96 = Classifier(types.SBS96, (EventKind.SUBSTITUTION,), itemgetter("channel"))
_SBS1536 = Classifier(types.SBS1536, (EventKind.SUBSTITUTION,), itemgetter("detailed_channel"))
_DBS78 = Classifier(types.DBS78, (EventKind.DOUBLET,), itemgetter("channel"))
_ID83 = Classifier(types.ID83, (EventKind.INDEL,), itemgetter("channel"))
_ID89 = Classifier(types.ID89, (EventKind.INDEL, EventKind.COMPLEX), itemgetter("detailed_channel"))
_SBS384 = _build_stranded(types.SBS384, _SBS96, TRANSCRIPTION)
_SBS6144 = _build_stranded(types.SBS6144, _SBS1536, TRANSCRIPTION, is_default=False)

# The first classifier of each kind of event is its basic class. A source precedes what is derived from it.
CLASSIFIERS = {
    classifier.mutation_type.name: classifier
    for classifier in (
        *(_SBS96, _SBS1536, _DBS78, _ID83, _ID89, _SBS384, _SBS6144),
        _build_split(types.SBS288, _SBS384),
        _build_split(types.SBS4608, _SBS6144),
        _build_stranded(types.SBS192, _SBS96, TRANSCRIPTION, is_default=False),
        _build_stranded(types.DBS186, _DBS78, TRANSCRIPTION),
        _build_stranded(types.ID415, _ID83, TRANSCRIPTION),
        _build_stranded(types.SBS288R, _SBS96, REPLICATION),
    )
}
BASIC_CLASSIFIERS = {kind: next(c for c in CLASSIFIERS.values() if kind in c.kinds) for kind in EventKind}


def select_classifiers(
    strand_kinds: Collection[StrandKind], extra_classes: Collection[str]
) -> list[Classifier]:
    """The default classifiers that the annotations allow, and those in `extra_classes` with their sources."""
    names = set()
    for name in extra_classes:
        classifier = CLASSIFIERS.get(name.upper())
        if classifier is None:
            optional = ", ".join(key for key, item in CLASSIFIERS.items() if not item.is_default)
            raise UsageError(f"`extra_classes` has the unknown class {name!r}; the choices are {optional}")
        if classifier.strand_kind and classifier.strand_kind not in strand_kinds:
            raise UsageError(f"{classifier.mutation_type.name} needs `{classifier.strand_kind.option}`")
        names |= {item.mutation_type.name for item in (classifier, classifier.source) if item}
    return [
        classifier
        for name, classifier in CLASSIFIERS.items()
        if name in names or (classifier.is_default and classifier.strand_kind in (None, *strand_kinds))
    ]
