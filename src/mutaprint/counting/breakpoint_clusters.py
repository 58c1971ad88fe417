"""Clusters of rearrangement breakpoints, by piecewise-constant fitting (Nik-Zainal et al. 2016)."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

GENOME_LENGTH = 3e9
MIN_RUN_LENGTH = 10
MIN_DENSITY_RATIO = 10
MEDIAN_WINDOW = 25
PENALTY_FACTOR = 25

_BATCH_CELLS = 32_768


def find_clustered_breakpoints(samples: Sequence[tuple[np.ndarray, np.ndarray]]) -> list[np.ndarray]:
    """Return for each sample whether each breakpoint is clustered.

    A sample is its breakpoints' chromosomes, numbered in order of first appearance, and their positions.
    """
    masks = [np.zeros(len(positions), bool) for _, positions in samples]
    groups, series, penalties = [], [], []
    for (chromosomes, positions), mask in zip(samples, masks, strict=True):
        if len(positions) <= MIN_RUN_LENGTH:
            continue
        order = np.lexsort((positions, chromosomes))
        ordered = positions[order]
        starts = np.flatnonzero(np.diff(chromosomes[order], prepend=-1))
        distances = np.diff(ordered, prepend=0)
        distances[starts] = ordered[starts]
        distances = np.maximum(distances, 1)
        penalty = _estimate_penalty(distances)
        for start, stop in zip(starts.tolist(), [*starts[1:].tolist(), len(order)], strict=True):
            if stop - start > MIN_RUN_LENGTH:
                groups.append((mask, order[start:stop], ordered[start:stop]))
                series.append(distances[start:stop])
                penalties.append(penalty)

    for (mask, indices, ordered), distances, bounds in zip(
        groups, series, fit_piecewise_constant(series, penalties), strict=True
    ):
        max_mean_distance = GENOME_LENGTH / len(mask) / MIN_DENSITY_RATIO
        chromosome_span = int(ordered[-1] - ordered[0])
        for start, stop in pairwise(bounds):
            span = int(ordered[stop - 1] - ordered[start])
            is_dense = (stop - start) * chromosome_span >= len(ordered) * span
            if is_dense and distances[start:stop].sum() <= max_mean_distance * (stop - start):
                mask[indices[start:stop]] = True
    return masks


def fit_piecewise_constant(series: Sequence[np.ndarray], penalties: Sequence[float]) -> list[list[int]]:
    """Return the bounds of the runs that minimise each series' squared error plus its penalty per split.

    Exact dynamic programming, over many series of similar length at once.
    """
    bounds = [[0, len(values)] for values in series]
    for batch in _group_by_length([len(values) for values in series]):
        length = len(series[batch[0]])
        sums = np.zeros((len(batch), length + 1))
        for row, index in enumerate(batch):
            sums[row, 1 : len(series[index]) + 1] = series[index].cumsum()
        run_starts = _find_last_run_starts(sums, np.array([penalties[index] for index in batch]))
        for starts, index in zip(run_starts.tolist(), batch, strict=True):
            bounds[index] = [len(series[index])]
            while bounds[index][-1]:
                bounds[index].append(starts[bounds[index][-1]])
            bounds[index].reverse()
    return bounds


def _estimate_penalty(distances: np.ndarray) -> float:
    windows = sliding_window_view(np.pad(distances, MEDIAN_WINDOW // 2), MEDIAN_WINDOW)
    residuals = distances - np.sort(windows, axis=1)[:, MEDIAN_WINDOW // 2]
    return PENALTY_FACTOR * float(np.median(abs(residuals - np.median(residuals))))


def _group_by_length(lengths: list[int]) -> Iterator[list[int]]:
    """Yield the indices of the series that are long enough to split, longest first."""
    indices = sorted(
        (i for i, length in enumerate(lengths) if length >= 2 * MIN_RUN_LENGTH), key=lambda i: -lengths[i]
    )
    start = 0
    while start < len(indices):
        stop = start + max(1, _BATCH_CELLS // lengths[indices[start]])
        yield indices[start:stop]
        start = stop


def _find_last_run_starts(sums: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """For each prefix of each series (given as cumulative sums), where its optimal last run starts."""
    row_count, width = sums.shape
    # The sum of squares is the same for every partition, so a run costs -sum**2 / length.
    costs = np.full((row_count, width), np.inf)
    costs[:, 0] = 0
    run_starts = np.zeros((row_count, width), int)
    rows = np.arange(row_count)
    for stop in range(MIN_RUN_LENGTH, width):
        start_count = stop - MIN_RUN_LENGTH + 1
        run_sums = sums[:, stop, None] - sums[:, :start_count]
        candidates = costs[:, :start_count] - run_sums * run_sums / np.arange(stop, MIN_RUN_LENGTH - 1, -1)
        best = np.zeros(row_count, int)
        if start_count > MIN_RUN_LENGTH:
            # A tie goes to a split, and to the earliest.
            splits = candidates[:, MIN_RUN_LENGTH:].argmin(axis=1) + MIN_RUN_LENGTH
            best = np.where(candidates[rows, splits] <= candidates[:, 0], splits, 0)
        costs[:, stop], run_starts[:, stop] = candidates[rows, best] + penalties, best
    return run_starts
