"""Split each sample's mutations into strata, which are then counted as samples."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mutaprint.common.errors import InputError
from mutaprint.counting.clustering import ClusterClass, classify_clusters
from mutaprint.counting.events import CONTIG_STRIDE, EventKind, EventsByKind
from mutaprint.counting.extraction import group_indices
from mutaprint.io.genome import normalize_contig_name
from mutaprint.io.regions import Regions

CLUSTER_STRATA = tuple(cluster_class.name.lower() for cluster_class in ClusterClass)
MISSING_STRATUM = "missing"
# More than this is a measurement, such as an allele fraction, and not a category.
MAX_STRATA = 1_000


class Strata(NamedTuple):
    """For each part: its name, the index of its sample, and its stratum (empty for a whole sample)."""

    names: list[str]
    source_samples: np.ndarray
    labels: list[str]


def assign_cluster_strata(mutations: EventsByKind, contigs: Sequence[str], regions: Regions | None) -> None:
    """Set each mutation's stratum to its ClusterClass. The events are sorted by sample and locus.

    Substitutions and indels are clustered separately, and only substitutions form kataegis.
    """
    singles, doublets, indels = (
        mutations[kind] for kind in (EventKind.SUBSTITUTION, EventKind.DOUBLET, EventKind.INDEL)
    )
    singles["stratum"] = _classify_events(singles, contigs, regions)
    indels["stratum"] = np.minimum(_classify_events(indels, contigs, regions), ClusterClass.SMALL_CLUSTER)
    mutations[EventKind.COMPLEX]["stratum"] = ClusterClass.DISPERSED
    # A doublet has the stratum of its first base, unless `exclude_doublets` has removed that.
    first_bases = singles[:-1][np.diff(singles["locus"]) == 1]
    strata = dict(
        zip(first_bases[["sample", "locus"]].tolist(), first_bases["stratum"].tolist(), strict=True)
    )
    keys = doublets[["sample", "locus"]].tolist()
    doublets["stratum"] = [strata.get(key, ClusterClass.SMALL_CLUSTER) for key in keys]


def _classify_events(events: np.ndarray, contigs: Sequence[str], regions: Regions | None) -> np.ndarray:
    contig, position = np.divmod(events["locus"], CONTIG_STRIDE)
    if regions is None:
        return classify_clusters(events["sample"], contig, position)
    target_position = np.empty_like(position)
    for rows in group_indices(contig):
        intervals = regions.intervals[normalize_contig_name(contigs[contig[rows[0]]])]
        lengths = intervals[:, 1] - intervals[:, 0]
        # The number of target bases before each start and each end.
        covered_bases = np.r_[0, lengths.cumsum().repeat(2)[:-1]]
        target_position[rows] = np.interp(position[rows], intervals.ravel(), covered_bases)
    return classify_clusters(events["sample"], contig, position, target_position)


def split_samples(mutations: EventsByKind, samples: Sequence[str], labels: Sequence[str]) -> Strata:
    """Replace each mutation's sample by its part. `labels` names the strata. Empty parts are left out."""
    if len(labels) > MAX_STRATA:
        raise InputError(
            f"`stratify_by` names a column with {len(labels):,} values; the limit is {MAX_STRATA:,}"
        )
    sorted_labels = sorted({label or MISSING_STRATUM for label in labels} | {""})
    ranks = np.array([sorted_labels.index(label or MISSING_STRATUM) for label in labels], np.int64)
    cells = {
        kind: events["sample"] * np.int64(len(sorted_labels)) + ranks[events["stratum"]]
        for kind, events in mutations.items()
    }
    parts = np.unique(np.concatenate(list(cells.values())))
    empty_samples = np.setdiff1d(np.arange(len(samples)), parts // len(sorted_labels))
    parts = np.union1d(parts, empty_samples * len(sorted_labels))
    for kind, events in mutations.items():
        events["sample"] = np.searchsorted(parts, cells[kind])
    source_samples, part_ranks = np.divmod(parts, len(sorted_labels))
    part_labels = [sorted_labels[rank] for rank in part_ranks]
    names = [
        f"{samples[index]}.{label}" if label else samples[index]
        for index, label in zip(source_samples, part_labels, strict=True)
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"`stratify_by` would give two parts the name {repeated[0]!r}; rename one of the samples"
        )
    return Strata(names, source_samples, part_labels)
