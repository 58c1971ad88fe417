"""Stranded intervals of a genome, as a step function of the position on each contig."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mutaprint.io.genome import normalize_contig_name


class Coverage(IntEnum):
    """FORWARD is a plus-strand transcript or a `left` replication region. BOTH is FORWARD | REVERSE."""

    NONE = 0
    FORWARD = 1
    REVERSE = 2
    BOTH = 3


class StrandedInterval(NamedTuple):
    """0-based and half-open."""

    contig: str
    start: int
    end: int
    is_forward: bool


@dataclass(frozen=True)
class StrandAnnotation:
    path: Path
    steps: dict[str, np.ndarray]
    """By normalised contig name: sorted rows of a 0-based position and the Coverage from there on."""
    build_label: str = ""
    """The genome build, if the file states it."""

    def describe(self) -> dict[str, str]:
        """For run.json. The steps identify the annotation, and hashing a whole GTF would take seconds."""
        digest = hashlib.sha256()
        for contig, steps in sorted(self.steps.items()):
            digest.update(contig.encode() + steps.astype("<i8").tobytes())
        return {"path": str(self.path), "intervals": f"sha256:{digest.hexdigest()}"}


def compute_coverage_steps(
    intervals: Iterable[StrandedInterval], *, allow_overlaps: bool
) -> dict[str, np.ndarray]:
    """The steps of a StrandAnnotation. Without `allow_overlaps`, a base in two intervals is not covered."""
    rows_by_name: dict[str, list[tuple[int, int, bool]]] = defaultdict(list)
    rows_by_contig: dict[str, list[tuple[int, int, bool]]] = defaultdict(list)
    for interval in intervals:
        rows_by_name[interval.contig].append(interval[1:])
    for name, rows in rows_by_name.items():
        rows_by_contig[normalize_contig_name(name)] += rows
    return {
        contig: _compute_steps(np.array(rows, np.int64), allow_overlaps)
        for contig, rows in rows_by_contig.items()
    }


def _compute_steps(rows: np.ndarray, allow_overlaps: bool) -> np.ndarray:
    positions = np.unique(rows[:, :2])

    def count_covering(intervals: np.ndarray) -> np.ndarray:
        starts, ends = np.sort(intervals[:, 0]), np.sort(intervals[:, 1])
        return np.searchsorted(starts, positions, side="right") - np.searchsorted(
            ends, positions, side="right"
        )

    is_forward = rows[:, 2] == 1
    forward, reverse = count_covering(rows[is_forward]), count_covering(rows[~is_forward])
    coverage = (forward > 0) * Coverage.FORWARD + (reverse > 0) * Coverage.REVERSE
    if not allow_overlaps:
        coverage[forward + reverse > 1] = Coverage.NONE
    return np.column_stack([positions, coverage])[np.diff(coverage, prepend=-1) != 0]
