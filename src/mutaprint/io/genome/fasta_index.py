"""A FASTA's .fai index, and the test that it describes the file."""

import mmap
from pathlib import Path
from typing import NamedTuple

import numpy as np

_MAX_CHECKED_CONTIGS = 200


class FastaIndex(NamedTuple):
    """The five columns of a .fai file."""

    names: list[str]
    lengths: np.ndarray
    offsets: np.ndarray
    line_bases: np.ndarray
    line_bytes: np.ndarray


def read_index(index_path: Path, fasta_path: Path) -> FastaIndex | None:
    """Return the index without its empty contigs, or None if it is malformed or of another file."""
    try:
        rows = [line.split("\t") for line in index_path.read_text(encoding="utf-8").splitlines()]
        ends_with_empty_contig = rows[-1][1] == "0"
        rows = [row for row in rows if row[1] != "0"]
        index = FastaIndex([row[0] for row in rows], *np.array([row[1:5] for row in rows], np.int64).T)
        with fasta_path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as fasta:
            return index if _matches_fasta(index, fasta, ends_with_empty_contig) else None
    except OSError, ValueError, IndexError, TypeError, OverflowError:
        return None


def _matches_fasta(index: FastaIndex, fasta: mmap.mmap, ends_with_empty_contig: bool) -> bool:
    """Modification times do not survive copying, so compare names and line ends with the file itself."""
    if (np.array(index[1:]) <= 0).any():
        return False
    line_counts, last_columns = np.divmod(index.lengths - 1, index.line_bases)
    ends = index.offsets + line_counts * index.line_bytes + last_columns + 1
    if ends.max() > len(fasta):
        return False
    if fasta[-1] == 0:  # A sparse file of selected bases has no lines to compare.
        return True
    if fasta[ends.max() : ends.max() + 1000].strip() and not ends_with_empty_contig:
        return False
    # An edit shifts every later offset, so the first contigs and the last one suffice.
    for contig in {*range(min(len(ends), _MAX_CHECKED_CONTIGS)), len(ends) - 1}:
        start, end = int(index.offsets[contig]), int(ends[contig])
        header = fasta[fasta.rfind(b"\n", 0, start - 1) + 1 : start]
        first_line = (
            fasta[start : min(start + int(index.line_bytes[contig]), end)] if line_counts[contig] else b""
        )
        if (
            not header.endswith(b"\n")
            or b">" + index.names[contig].encode() != b"".join(header.replace(b"> ", b">", 1).split()[:1])
            or (first_line and first_line.find(b"\n") != index.line_bytes[contig] - 1)
            or fasta[end - 1 : end].isspace()
            or fasta[end : end + 1000].lstrip()[:1] not in (b"", b">")
        ):
            return False
    return True
