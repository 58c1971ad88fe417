"""Arrow columns as numpy arrays.

Arrow's own conversions import pandas, which takes longer than counting half a million records.
"""

import string
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

# pyarrow.compute exports the same names, but importing it takes a seventh of a small run's time.
from pyarrow._compute import SplitPatternOptions, call_function

from mutaprint.io.genome import BASE_CODES, OUTSIDE
from mutaprint.io.text import decode_text, normalize_id

_PLAIN_ID_BYTES = (string.ascii_letters + string.digits + "_-.:\n").encode()


class Labels(NamedTuple):
    """A dictionary-encoded column: its distinct values, and the index of each row's value."""

    codes: np.ndarray
    values: list[bytes]

    def apply(self, function: Callable[[bytes], object], dtype: type = bool) -> np.ndarray:
        """Return `function` of each row, computed once for each distinct value."""
        return np.array([function(value) for value in self.values], dtype).take(self.codes)

    def decode_values(self, source: object) -> list[str]:
        text = b"\n".join(self.values)
        # A MAF may have 10,000 sample ids in every batch, and these need no normalisation.
        if not text.translate(None, _PLAIN_ID_BYTES) and text.count(b"\n") == len(self.values) - 1:
            return text.decode().split("\n")
        return [normalize_id(decode_text(value.strip(b"\0"), source)) for value in self.values]


class Sequences(NamedTuple):
    """The base codes of many short sequences, in one array."""

    codes: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    def take(self, rows: np.ndarray) -> Sequences:
        return Sequences(self.codes, self.starts[rows], self.lengths[rows])

    def get_bases(self, rows: np.ndarray, offsets: np.ndarray | int) -> np.ndarray:
        """Return the base at each offset of each row's sequence, or OUTSIDE."""
        is_inside = (offsets >= 0) & (offsets < self.lengths[rows])
        return np.where(
            is_inside, self.codes.take(self.starts[rows] + offsets, mode="clip"), np.uint8(OUTSIDE)
        )


def pack_sequences(texts: list[bytes]) -> Sequences:
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return _encode_bases(b"".join(texts), np.cumsum(lengths) - lengths, lengths)


def encode_sequences(column: pa.Array) -> Sequences:
    data, offsets = get_buffers(column)
    return _encode_bases(data.tobytes(), offsets[:-1].astype(np.int64), np.diff(offsets).astype(np.int64))


def _encode_bases(text: bytes, starts: np.ndarray, lengths: np.ndarray) -> Sequences:
    return Sequences(np.frombuffer(text.translate(BASE_CODES) or b"\0", np.uint8), starts, lengths)


def encode_labels(column: pa.Array) -> Labels:
    data, offsets = get_buffers(column)
    # CHROM, FILTER and FORMAT are often constant, which is far quicker to test than to hash.
    width = len(data) // max(len(column), 1)
    if width and np.array_equal(data[width:], data[:-width]) and (np.diff(offsets) == width).all():
        return Labels(np.zeros(len(column), np.intp), [data[:width].tobytes()])
    encoded = encode_dictionary(column)
    return Labels(to_numpy(encoded.indices).astype(np.intp), encoded.dictionary.to_pylist())


def encode_dictionary(column: pa.Array) -> pa.DictionaryArray:
    return call_function("dictionary_encode", [column])


def split_cells(column: pa.Array, separator: str) -> pa.ListArray:
    return call_function("split_pattern", [column], SplitPatternOptions(separator))


def to_numpy(column: pa.Array) -> np.ndarray:
    return np.from_dlpack(column)


def to_mask(column: pa.Array) -> np.ndarray:
    return to_numpy(column.cast(pa.uint8())).astype(bool)


def get_buffers(column: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return a binary column's bytes, and the offsets of its cells in them: one more than it has rows."""
    _, offset_buffer, data_buffer = column.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(column) + 1, 4 * column.offset)
    return np.frombuffer(data_buffer or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def slice_cells(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
    """Return a binary column of the ranges of `data`, which are in order and do not overlap."""
    offsets = np.zeros(2 * len(starts) + 1, np.int32)
    offsets[1::2], offsets[2::2] = starts, ends
    ranges_and_gaps = pa.Array.from_buffers(
        pa.binary(), len(offsets) - 1, [None, *map(pa.py_buffer, (offsets, data))]
    )
    return take_cells(ranges_and_gaps, np.arange(1, len(offsets) - 1, 2))


def take_cells(column: pa.Array, rows: np.ndarray) -> pa.Array:
    indices = pa.py_buffer(np.ascontiguousarray(rows, np.int64))
    return call_function("take", [column, pa.Array.from_buffers(pa.int64(), len(rows), [None, indices])])


def expand_counts(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each index as many times as its count, and the numbers 0, 1, ... within each."""
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
