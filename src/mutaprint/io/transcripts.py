"""Transcripts from a GTF, GFF3 or BED file. What a large file yields is kept in the user's cache."""

import hashlib
import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from os import PathLike
from pathlib import Path

import numpy as np

from mutaprint.common.errors import InputError, format_truncated_list
from mutaprint.common.progress import show_progress
from mutaprint.common.version import __version__
from mutaprint.io.cache import get_cache_directory
from mutaprint.io.compression import open_decompressed
from mutaprint.io.gff import is_feature_row, parse_gff
from mutaprint.io.regions import iterate_bed_rows
from mutaprint.io.strand_annotation import StrandAnnotation, StrandedInterval, compute_coverage_steps

MAX_LINE_CHARACTERS = 1 << 20
# A smaller file is parsed in a few hundredths of a second.
MIN_CACHED_BYTES = 256 << 10

_MAX_HEADER_LINES = 100_000
_BED_STRAND_COLUMN, _BED_THICK_COLUMNS = 5, slice(6, 8)


def read_transcripts(path: str | PathLike[str]) -> StrandAnnotation:
    """The strands that protein-coding transcripts cover, introns included. The content decides the format."""
    path = Path(path)
    if not path.is_file():
        raise InputError(
            f"{path}: " + ("`transcripts` must be a regular file" if path.exists() else "no such file")
        )
    status = path.stat()
    if status.st_size < MIN_CACHED_BYTES:
        return _parse_transcripts(path)
    cache_path = (
        get_cache_directory() / "transcripts" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]
    )
    cache_key = f"{__version__} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    if annotation := _load_cached(path, cache_path, cache_key):
        return annotation
    with show_progress("Reading the transcripts, once", None):
        annotation = _parse_transcripts(path)
    _save_cached(annotation, cache_path, cache_key)
    return annotation


def _parse_transcripts(path: Path) -> StrandAnnotation:
    with open_decompressed(path) as stream:
        # The columns that are used are ASCII, whatever the encoding of gene descriptions.
        text = io.TextIOWrapper(stream, "utf-8-sig", errors="replace")
        lines = iter(partial(text.readline, MAX_LINE_CHARACTERS), "")
        head = _read_to_first_row(lines)
        is_gff = bool(head) and is_feature_row(head[-1])
        intervals, build_label = parse_gff(chain(head, lines), path) if is_gff else (_read_bed(path), "")
    if not intervals:
        raise InputError(f"{path}: contains no protein-coding transcript with a strand")
    return StrandAnnotation(path, compute_coverage_steps(intervals, allow_overlaps=True), build_label)


def _read_to_first_row(lines: Iterator[str]) -> list[str]:
    head = []
    for line in islice(lines, _MAX_HEADER_LINES):
        head.append(line)
        if line.strip() and not line.startswith(("#", "track", "browser")):
            break
    return head


def _read_bed(path: Path) -> list[StrandedInterval]:
    """UCSC marks a non-coding transcript by thickStart = thickEnd. If all rows are so, all are used."""
    coding: list[StrandedInterval] = []
    non_coding: list[StrandedInterval] = []
    for line_number, contig, start, end, cells in iterate_bed_rows(path):
        strand = cells[min(_BED_STRAND_COLUMN, len(cells) - 1)]
        if strand not in {"+", "-", "."}:
            raise InputError(
                f"{path}, line {line_number}: expected a GTF, a GFF3, or a BED file with the strand (+ or -) "
                f"in column 6; found {format_truncated_list([strand])}"
            )
        if strand != ".":
            thick = cells[_BED_THICK_COLUMNS]
            is_non_coding = len(thick) == 2 and thick[0] == thick[1] and thick[0].isdigit()
            (non_coding if is_non_coding else coding).append(
                StrandedInterval(contig, start, end, strand == "+")
            )
    return coding or non_coding


def _load_cached(path: Path, cache_path: Path, cache_key: str) -> StrandAnnotation | None:
    """None if the entry is missing, stale or damaged. The ZIP checksums detect damage."""
    with (
        suppress(OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile),
        cache_path.open("rb") as file,
    ):
        arrays = np.lib.npyio.NpzFile(file)
        if arrays["cache_key"] == cache_key:
            steps = np.split(arrays["steps"], arrays["ends"][:-1])
            return StrandAnnotation(
                path, dict(zip(arrays["contigs"].tolist(), steps, strict=True)), str(arrays["build_label"])
            )
    return None


def _save_cached(annotation: StrandAnnotation, cache_path: Path, cache_key: str) -> None:
    """A failed or concurrent write costs only time: `_load_cached` rejects what it leaves."""
    steps = list(annotation.steps.values())
    with suppress(OSError):
        cache_path.parent.mkdir(parents=True, exist_ok=True)
        with cache_path.open("wb") as file:
            np.savez(
                file,
                cache_key=cache_key,
                build_label=annotation.build_label,
                contigs=list(annotation.steps),
                ends=np.cumsum(list(map(len, steps))),
                steps=np.concatenate(steps),
            )
