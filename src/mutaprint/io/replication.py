"""Replication directions from a BED file."""

from os import PathLike
from pathlib import Path

from mutaprint.common.errors import InputError, format_truncated_list
from mutaprint.io.regions import iterate_bed_rows
from mutaprint.io.strand_annotation import StrandAnnotation, StrandedInterval, compute_coverage_steps

_DIRECTIONS = ("left", "right")


def read_replication(path: str | PathLike[str]) -> StrandAnnotation:
    """Read regions that say `left` or `right` after their third column. A base in two regions has neither."""
    path, intervals = Path(path), []
    for line_number, contig, start, end, cells in iterate_bed_rows(path):
        directions = {cell.lower() for cell in cells[3:]}.intersection(_DIRECTIONS)
        if len(directions) != 1:
            raise InputError(
                f"{path}, line {line_number}: expected the replication direction, left or right, "
                f"after the end position; found {format_truncated_list(cells[3:]) or 'nothing'}"
            )
        intervals.append(StrandedInterval(contig, start, end, _DIRECTIONS[0] in directions))
    if not intervals:
        raise InputError(f"{path}: contains no regions")
    return StrandAnnotation(path, compute_coverage_steps(intervals, allow_overlaps=False))
