"""UCSC's 2bit genomes: four bases a byte, with the runs of N stored separately."""

import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np

from mutaprint.common.errors import InputError
from mutaprint.io.genome.base import UNKNOWN, Genome
from mutaprint.schema.channels import BASES

# The byte order for each magic number.
BYTE_ORDERS = {b"\x43\x27\x41\x1a": "<", b"\x1a\x41\x27\x43": ">"}

_CODES = np.array([BASES.index(base) for base in "TCAG"], np.uint8)


class TwoBitGenome(Genome):
    def __init__(self, path: Path) -> None:
        try:
            with path.open("rb") as file:
                byte_order = BYTE_ORDERS[file.read(4)]
                index = _read_index(file, byte_order)
                records = [_read_record(file, byte_order, offset) for offset in index.values()]
            lengths, offsets, gaps = zip(*records, strict=True)
            if max(o + (n + 3) // 4 for o, n in zip(offsets, lengths, strict=True)) > path.stat().st_size:
                raise ValueError("the last contig is truncated")
        except struct.error, ValueError, OverflowError:
            raise InputError(f"{path}: the 2bit file is truncated or damaged") from None
        super().__init__(path, path, list(index), np.array(lengths, np.int64))
        self._offsets = np.array(offsets, np.int64)
        # Starts and ends alternate, so a base is N if an odd number of edges lie at or before it.
        self._gap_edges = np.concatenate(
            [start + edges for start, edges in zip(self.starts, gaps, strict=True)]
        )

    def _read_bases(self, contigs: np.ndarray, positions: np.ndarray) -> np.ndarray:
        packed = self._bytes.take(self._offsets[contigs] + (positions >> 2), mode="clip")
        codes = _CODES.take(packed >> (6 - 2 * (positions & 3)) & 3)
        is_in_gap = np.searchsorted(self._gap_edges, self.starts[contigs] + positions, side="right") & 1
        return np.where(is_in_gap, np.uint8(UNKNOWN), codes)


def _unpack(file: BinaryIO, struct_format: str) -> tuple[int, ...]:
    return struct.unpack(struct_format, file.read(struct.calcsize(struct_format)))


def _read_index(file: BinaryIO, byte_order: str) -> dict[str, int]:
    version, contig_count, _ = _unpack(file, byte_order + "III")
    index = {}
    for _ in range(contig_count):
        (name_length,) = _unpack(file, "B")
        name = file.read(name_length).decode()
        (index[name],) = _unpack(file, byte_order + ("Q" if version else "I"))
    return index


def _read_record(file: BinaryIO, byte_order: str, offset: int) -> tuple[int, int, np.ndarray]:
    """Return a contig's length, the offset of its bases, and the edges of its runs of N."""
    file.seek(offset)
    length, gap_count = _unpack(file, byte_order + "II")
    if gap_count > length:
        raise ValueError("more runs of N than bases")
    starts, sizes = (
        np.frombuffer(file.read(8 * gap_count), byte_order + "u4").astype(np.int64).reshape(2, gap_count)
    )
    (mask_count,) = _unpack(file, byte_order + "I")
    return length, file.tell() + 8 * mask_count + 4, np.column_stack([starts, starts + sizes]).ravel()
