"""CN48: copy-number segments by zygosity, total copy number and length (Steele et al. 2022)."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from mutaprint.common.errors import InputError
from mutaprint.common.progress import log
from mutaprint.io.records import RecordSource, SampleNamer, normalize_chromosome
from mutaprint.io.segments import Segments, read_segments
from mutaprint.schema.count_matrix import CountMatrix
from mutaprint.schema.mutation_types import CN48

# Upper bounds, inclusive.
_LENGTH_BOUNDS = (100_000, 1_000_000, 10_000_000, 40_000_000)
_TOTAL_BOUNDS = (1, 2, 4, 8)
_LENGTH_BINS, _HOMDEL_CHANNELS, _LOH_STATES = 5, 3, 5
_STATUSES = ("counted", "no_copy_number", "invalid_interval")


def classify_segments(lengths: np.ndarray, major: np.ndarray, minor: np.ndarray) -> np.ndarray:
    """Return the index of each segment's CN48 channel."""
    length_bins = np.searchsorted(_LENGTH_BOUNDS, lengths)
    states = np.searchsorted(_TOTAL_BOUNDS, major + minor)
    # Heterozygous segments follow those with LOH, and have no state of one copy.
    blocks = np.where(minor == 0, states, _LOH_STATES + states - 1)
    retained = _HOMDEL_CHANNELS + _LENGTH_BINS * blocks + length_bins
    return np.where(major == 0, np.minimum(length_bins, _HOMDEL_CHANNELS - 1), retained)


def count_copy_number(
    sources: Iterable[RecordSource], name_sample: SampleNamer, *, sample_column: str | None = None
) -> tuple[CountMatrix, dict[str, np.ndarray]]:
    """Return the CN48 matrix, and each sample's number of segments by status."""
    files = [read_segments(source, name_sample, sample_column) for source in sources]
    if len(files) > 1:
        _check_disjoint(files)
    sample_ids = tuple(dict.fromkeys(sample_id for segments in files for sample_id in segments.sample_ids))
    index_by_id = {sample_id: index for index, sample_id in enumerate(sample_ids)}
    counts = np.zeros((len(sample_ids), len(CN48.channels)), np.int64)
    status_counts = np.zeros((len(_STATUSES), len(sample_ids)), np.int64)
    for segments in files:
        samples = np.array([index_by_id[sample_id] for sample_id in segments.row_sample_ids], int)
        lengths = segments.ends - segments.starts
        is_invalid = ~(lengths >= 0)
        statuses = np.select([np.isnan(segments.minor), is_invalid], [1, 2])
        np.add.at(status_counts, (statuses, samples), 1)
        is_counted = statuses == 0
        channels = classify_segments(
            lengths[is_counted], segments.major[is_counted], segments.minor[is_counted]
        )
        np.add.at(counts, (samples[is_counted], channels), 1)
        if is_invalid.any():
            log.warning(
                f"{segments.path}: skipped {is_invalid.sum():,} segment(s) whose end is missing or before "
                "the start"
            )
    return CountMatrix(CN48, sample_ids, counts), dict(zip(_STATUSES, status_counts, strict=True))


def _check_disjoint(files: list[Segments]) -> None:
    """Two segmentations of one chromosome would count it twice."""
    paths: dict[tuple[str, str], Path] = {}
    for segments in files:
        chromosomes = map(normalize_chromosome, segments.chromosomes)
        keys = dict.fromkeys(zip(segments.row_sample_ids, chromosomes, strict=True), segments.path)
        if repeated := next((key for key in keys if key in paths), None):
            raise InputError(
                f"{paths[repeated]} and {segments.path} both have segments of sample {repeated[0]!r} "
                f"on chromosome {repeated[1]!r}; give one segmentation for each sample"
            )
        paths |= keys
