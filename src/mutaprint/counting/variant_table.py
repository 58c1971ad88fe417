"""The counted mutations as a table, with each one's channel in every class that was counted."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mutaprint.counting.classifiers import BASIC_CLASSIFIERS, Classifier
from mutaprint.counting.collection import get_natural_sort_key
from mutaprint.counting.events import (
    CONTIG_STRIDE,
    DETAILED_EVENT_DTYPE,
    EventKind,
    EventsByKind,
    concatenate_events,
    select_events,
)
from mutaprint.counting.stratification import Strata
from mutaprint.counting.substitutions import NO_CHANNEL
from mutaprint.io.variants.calls import EVIDENCE_FIELDS

_CLASSES = [classifier.mutation_type for classifier in BASIC_CLASSIFIERS.values()]
# The index of each class's first channel among the channels of all classes.
_CHANNEL_OFFSETS = np.cumsum([0, *(len(mutation_type.channels) for mutation_type in _CLASSES)])


def build_variant_table(
    mutations: EventsByKind,
    classifiers: Sequence[Classifier],
    samples: Sequence[str],
    contigs: Sequence[str],
    alleles: Sequence[str],
    strata: Strata | None,
) -> pd.DataFrame:
    """One row for each count in the basic class of each kind of event, sorted by sample and position.

    A substitution has a row for each changed base, and an indel has the file's position and alleles.
    After `channel` come the columns of `strata`, one for each classifier, and EVIDENCE_FIELDS.
    """
    events, channels = _concatenate_counted(mutations, classifiers)
    contig_order = sorted(range(len(contigs)), key=lambda index: get_natural_sort_key(contigs[index]))
    contig = np.argsort(contig_order).astype(np.int32)[events["locus"] // CONTIG_STRIDE]
    order = np.lexsort((channels, contig * np.int64(CONTIG_STRIDE) + events["position"], events["sample"]))
    events, channels, contig = select_events(events, order), channels[order], contig[order]
    columns = {
        "sample": _decode(events["sample"], strata.names if strata else samples),
        "chromosome": _decode(contig, [contigs[index] for index in contig_order]),
        "position": events["position"].copy(),
        "ref": _decode(events["ref"], alleles),
        "alt": _decode(events["alt"], alleles),
        "class": _decode(events["kind"], [mutation_type.name for mutation_type in _CLASSES]),
        "channel": _decode(
            channels, [channel for mutation_type in _CLASSES for channel in mutation_type.channels]
        ),
    }
    if strata:
        source = strata.source_samples[events["sample"]]
        columns["source_sample"] = _decode(source, samples)
        columns["stratum"] = pd.Categorical(strata.labels).take(events["sample"]).remove_unused_categories()
        columns["distance"] = _measure_distances(events, source)
    for classifier in classifiers:
        rows = np.flatnonzero(np.isin(events["kind"], classifier.kinds))
        codes = np.full(len(events), NO_CHANNEL, np.int16)
        codes[rows] = classifier.assign_channels(
            events if len(rows) == len(events) else select_events(events, rows)
        )
        columns[classifier.mutation_type.name] = _decode(codes, classifier.mutation_type.channels)
    columns |= {name: events[name].copy() for name in EVIDENCE_FIELDS}
    return pd.DataFrame(columns, copy=False)


def select_mutation_list(variants: pd.DataFrame) -> pd.DataFrame:
    """The public view of the table: no complex indels, and one channel for each mutation."""
    is_included = variants["class"] != BASIC_CLASSIFIERS[EventKind.COMPLEX].mutation_type.name
    last_column = "distance" if "distance" in variants else "channel"
    table = variants.loc[is_included, :last_column].reset_index(drop=True)
    # The categories of complex indels come last.
    for name, category_count in (
        ("class", EventKind.COMPLEX),
        ("channel", _CHANNEL_OFFSETS[EventKind.COMPLEX]),
    ):
        table[name] = table[name].cat.set_categories(table[name].cat.categories[:category_count])
    return table


def _concatenate_counted(
    mutations: EventsByKind, classifiers: Sequence[Classifier]
) -> tuple[np.ndarray, np.ndarray]:
    """The events that have a channel in their basic class, and that channel among those of all classes."""
    events, channels = [], []
    for kind, classifier in BASIC_CLASSIFIERS.items():
        codes = classifier.assign_channels(mutations[kind])
        is_counted = (codes != NO_CHANNEL) & (classifier in classifiers)
        events.append(mutations[kind] if is_counted.all() else select_events(mutations[kind], is_counted))
        channels.append(codes[is_counted] + np.int16(_CHANNEL_OFFSETS[kind]))
    return concatenate_events(events, DETAILED_EVENT_DTYPE), np.concatenate(channels)


def _measure_distances(events: np.ndarray, source: np.ndarray) -> np.ndarray:
    """Bases from the previous event of the same kind, source sample and contig; NaN for the first."""
    groups = source * len(EventKind) + events["kind"]
    order = np.lexsort((events["locus"], groups))
    locus = events["locus"][order]
    has_previous = (np.diff(groups[order]) == 0) & (np.diff(locus // CONTIG_STRIDE) == 0)
    distances = np.full(len(events), np.nan)
    distances[order[1:]] = np.where(has_previous, np.diff(locus), np.nan)
    return distances


def _decode(codes: np.ndarray, categories: Sequence[str]) -> pd.Categorical:
    """A code of NO_CHANNEL is a missing value."""
    return pd.Categorical.from_codes(np.ascontiguousarray(codes), list(categories), validate=False)
