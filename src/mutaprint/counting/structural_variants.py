"""SV32: junctions by clustering, type and size."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from mutaprint.common.errors import InputError
from mutaprint.counting.breakpoint_clusters import find_clustered_breakpoints
from mutaprint.io.records import RecordSource, SampleNamer
from mutaprint.io.structural_variants import read_junctions
from mutaprint.io.structural_variants.junctions import (
    Junction,
    JunctionOptions,
    Junctions,
    JunctionType,
    SampleJunctions,
    StrandConvention,
)
from mutaprint.schema.count_matrix import CountMatrix
from mutaprint.schema.mutation_types import SV32

MIN_SIZE = 1_000
# Clustering takes time quadratic in a chromosome's breakpoints.
MAX_SAMPLE_JUNCTIONS = 50_000
# Upper bounds, inclusive.
_SIZE_BOUNDS = (10_000, 100_000, 1_000_000, 10_000_000)
_STATUSES = (
    "counted",
    "not_carried",
    "filtered",
    "germline",
    "duplicate",
    "unsupported_allele",
    "mate",
    "under_1kb",
)


def classify_junctions(types: np.ndarray, sizes: np.ndarray, is_clustered: np.ndarray) -> np.ndarray:
    """Return the index of each junction's SV32 channel, or -1 if it is smaller than MIN_SIZE."""
    is_translocation = types == JunctionType.TRANSLOCATION
    size_bins = np.where(is_translocation, 0, np.searchsorted(_SIZE_BOUNDS, sizes))
    channels = (
        np.where(is_clustered, 0, len(SV32.channels) // 2) + (len(_SIZE_BOUNDS) + 1) * types + size_bins
    )
    return np.where(is_translocation | (sizes >= MIN_SIZE), channels, -1)


def count_structural_variants(
    sources: Iterable[RecordSource],
    name_sample: SampleNamer,
    *,
    strand_convention: StrandConvention | None = None,
    sample_column: str | None = None,
    include_filtered: bool = False,
    allow_germline: bool = False,
    tumour: Sequence[str] = (),
    normal: Sequence[str] = (),
) -> tuple[CountMatrix, dict[str, np.ndarray]]:
    """Return the SV32 matrix, and each sample's number of records by status."""
    options = JunctionOptions(
        strand_convention, sample_column, include_filtered, allow_germline, tumour, normal
    )
    samples: Junctions = {}
    for source in sources:
        for sample_id, sample in read_junctions(source, name_sample, options).items():
            samples[sample_id] = _merge_files(samples[sample_id], sample) if sample_id in samples else sample
            if len(samples[sample_id].junctions) > MAX_SAMPLE_JUNCTIONS:
                raise InputError(
                    f"{source[0] if isinstance(source, tuple) else source}: sample {sample_id!r} has more "
                    f"than the limit of {MAX_SAMPLE_JUNCTIONS:,} junctions; give filtered somatic calls"
                )
    breakpoints = [_list_breakpoints(sample.junctions) for sample in samples.values()]
    counts = np.zeros((len(samples), len(SV32.channels)), np.int64)
    status_counts = {status: np.zeros(len(samples), np.int64) for status in _STATUSES}
    masks = find_clustered_breakpoints(breakpoints)
    for index, (sample, (_, positions), mask) in enumerate(
        zip(samples.values(), breakpoints, masks, strict=True)
    ):
        first, second = positions.reshape(2, -1)
        types = np.array([junction.type for junction in sample.junctions], int)
        channels = classify_junctions(types, abs(first - second), mask.reshape(2, -1).any(axis=0))
        counts[index] = np.bincount(channels[channels >= 0], minlength=counts.shape[1])
        counted = int(counts[index].sum())
        for status, count in {
            **sample.skipped,
            "counted": counted,
            "under_1kb": len(types) - counted,
        }.items():
            status_counts[status][index] = count
    return CountMatrix(SV32, tuple(samples), counts), status_counts


def _merge_files(earlier: SampleJunctions, later: SampleJunctions) -> SampleJunctions:
    """Join one sample's calls from two files; a junction that is in both counts once."""
    known = set(earlier.junctions)
    added = [junction for junction in later.junctions if junction not in known]
    duplicates = Counter(duplicate=len(later.junctions) - len(added))
    return SampleJunctions(earlier.junctions + added, earlier.skipped + later.skipped + duplicates)


def _list_breakpoints(junctions: list[Junction]) -> tuple[np.ndarray, np.ndarray]:
    """Return the chromosome numbers and positions of all first breakpoints, then of all second ones."""
    names = [junction.chromosome1 for junction in junctions] + [
        junction.chromosome2 for junction in junctions
    ]
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    positions = [junction.position1 for junction in junctions] + [
        junction.position2 for junction in junctions
    ]
    return np.array([numbers[name] for name in names], int), np.array(positions, np.int64)
