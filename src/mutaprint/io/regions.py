"""Genomic regions from a BED file."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from mutaprint.common.errors import InputError, format_truncated_list
from mutaprint.common.progress import log
from mutaprint.io.delimited import WORKBOOK_MAGIC, Row, parse_rows, read_table_bytes
from mutaprint.io.genome import Genome, normalize_contig_name
from mutaprint.io.numbers import parse_positions
from mutaprint.io.text import decode_text

_NOT_A_REGION = re.compile(r"#|(track|browser)\b")
_WHITESPACE_ROW = re.compile(r"^[^\s,;|\"]+[ \t]+\d+[ \t]+\d+(?:\s|$)", re.M)
_MAX_TITLE_ROWS = 10
_MAX_POSITION_DIGITS = 12


@dataclass(frozen=True)
class Regions:
    """For each normalised contig name, sorted rows of start and end: from 0, half open, merged."""

    path: Path
    intervals: dict[str, np.ndarray]

    @property
    def megabases(self) -> float:
        return sum(int(np.diff(rows).sum()) for rows in self.intervals.values()) / 1e6

    def find_overlaps(self, contig: str, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Return whether each span of `contig` shares a base with a region."""
        rows = self.intervals.get(normalize_contig_name(contig), np.empty((0, 2), np.int64))
        return np.searchsorted(rows[:, 0], ends) > np.searchsorted(rows[:, 1], starts, side="right")

    def map_to_genome(self, genome: Genome) -> dict[int, np.ndarray]:
        """Return the intervals by contig index. It is an error if `genome` has none of the contigs."""
        indices = {name: genome.find_contig(name) for name in self.intervals}
        mapped = {indices[name]: rows for name, rows in self.intervals.items() if indices[name] >= 0}
        if not mapped:
            raise InputError(
                f"{self.path}: none of its contigs ({format_truncated_list(indices)}) is in {genome.path}"
            )
        if missing := [name for name, index in indices.items() if index < 0]:
            log.warning(
                f"{self.path}: ignored the regions on {format_truncated_list(missing)}: not in the genome"
            )
        return mapped


def read_bed(path: str | PathLike[str]) -> Regions:
    """Read a BED file's first three columns, and merge the regions that touch."""
    path = Path(path)
    spans_by_name: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for _, name, start, end, _ in iterate_bed_rows(path):
        if start < end:
            spans_by_name[name].append((start, end))
    spans_by_key: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for name, spans in spans_by_name.items():
        spans_by_key[normalize_contig_name(name)] += spans
    if not spans_by_key:
        raise InputError(f"{path}: holds no regions")
    return Regions(
        path, {key: _merge_spans(np.array(sorted(spans), np.int64)) for key, spans in spans_by_key.items()}
    )


def iterate_bed_rows(path: Path) -> Iterator[tuple[int, str, int, int, list[str]]]:
    """Yield each region's line number, contig name, start, end and cells, after any title or header rows."""
    title_count = region_count = 0
    for line_number, cells in _split_rows(path):
        if cells[0].startswith("@"):
            raise InputError(f"{path}: this is an interval list, which counts from 1; convert it to BED")
        if _NOT_A_REGION.match(cells[0]):
            continue
        span = _parse_span(cells[1:3], f"{path}, line {line_number}")
        if span and cells[0]:
            region_count += 1
            yield line_number, cells[0], *span, cells
        elif region_count or _has_number(cells[1:3]) or (title_count := title_count + 1) > _MAX_TITLE_ROWS:
            raise InputError(
                f"{path}, line {line_number}: expected chromosome, start and a later end, "
                f"not {format_truncated_list(cells[:3])}"
            )


def _split_rows(path: Path) -> Iterator[Row]:
    """The BED specification separates fields by any spaces or tabs. Other files are read as tables."""
    content = read_table_bytes(path)
    if content.startswith(WORKBOOK_MAGIC) or not _WHITESPACE_ROW.search(text := decode_text(content, path)):
        yield from parse_rows(content, path)
        return
    for line_number, line in enumerate(text.splitlines(), 1):
        # Where tabs separate the fields, a name may contain spaces.
        cells = [cell.strip() for cell in line.strip().split("\t")]
        if len(cells) < 3 or len(cells[0].split()) > 2 or any(len(cell.split()) != 1 for cell in cells[1:3]):
            cells = line.split()
        if cells:
            yield line_number, cells


def _parse_span(cells: list[str], source: str) -> tuple[int, int] | None:
    if len(cells) < 2:
        return None
    if all(cell.isdecimal() and len(cell) <= _MAX_POSITION_DIGITS for cell in cells):
        start, end = map(int, cells)
    else:
        start, end = parse_positions(cells, source).tolist()
    return (int(start), int(end)) if start <= end else None


def _has_number(cells: list[str]) -> bool:
    """Tells a malformed first region from a title or a header row."""
    return len(cells) == 2 and any(cell.lstrip("-")[:1].isdigit() for cell in cells)


def _merge_spans(spans: np.ndarray) -> np.ndarray:
    max_ends = np.maximum.accumulate(spans[:, 1])
    is_gap = spans[1:, 0] > max_ends[:-1]
    return np.column_stack([spans[np.r_[True, is_gap], 0], max_ends[np.r_[is_gap, True]]])
