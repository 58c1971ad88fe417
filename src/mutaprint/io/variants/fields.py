"""The subfields of a VCF's INFO and sample columns, located by vectorised search."""

import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa
lazy import pyarrow.compute as pc

from mutaprint.io.numbers import NumberFormat
from mutaprint.io.variants.arrays import (
    Labels,
    encode_dictionary,
    encode_labels,
    get_buffers,
    slice_cells,
    split_cells,
    to_mask,
    to_numpy,
)

_INFO_KEY = re.compile(rb"[^=;]*")


class SplitColumn:
    """A binary column whose cells are lists of items."""

    def __init__(self, cells: pa.Array, separator: str) -> None:
        self.data, self.offsets = get_buffers(cells)
        # The end of the data is a last separator, so that every item is followed by one.
        self.separators = np.append(np.flatnonzero(self.data == ord(separator)), len(self.data))

    @cached_property
    def _first_separators(self) -> np.ndarray:
        """The index of the first separator at or after each cell's start."""
        starts = self.offsets[:-1]
        # Cells nearly always have equal numbers of items, which is quicker to verify than to search.
        indices = np.arange(len(starts)) * ((len(self.separators) - 1) // max(len(starts), 1))
        if (self.separators[indices] >= starts).all() and (
            self.separators[indices[1:] - 1] < starts[1:]
        ).all():
            return indices
        return np.searchsorted(self.separators, starts)

    def get_items(self, indices: np.ndarray | int) -> pa.Array:
        """Return each cell's item at its index: empty if the index is negative or past the cell's end."""
        cell_starts, cell_ends = self.offsets[:-1], self.offsets[1:]
        following = self._first_separators + indices
        starts = np.where(indices == 0, cell_starts, self.separators.take(following - 1, mode="clip") + 1)
        ends = self.separators.take(following, mode="clip")
        is_absent = (indices < 0) | (starts > cell_ends)
        starts, ends = np.where(is_absent, cell_ends, starts), np.where(is_absent, cell_ends, ends)
        return slice_cells(self.data, starts, np.minimum(ends, cell_ends))


class NumberLists:
    """A column of comma-separated numbers, such as AD."""

    def __init__(self, cells: pa.Array) -> None:
        encoded = encode_dictionary(cells)
        self._codes = to_numpy(encoded.indices)
        lists = split_cells(encoded.dictionary, ",")
        labels = encode_labels(lists.values)
        text = b"\n".join(labels.values).decode(errors="replace")
        self._numbers = NumberFormat().parse(text).astype(np.float32).take(labels.codes)
        offsets = to_numpy(lists.offsets)
        self._starts, self.lengths = offsets[:-1], np.diff(offsets).take(self._codes)

    def get_numbers(self, cells: np.ndarray, indices: np.ndarray | int = 0) -> np.ndarray:
        """Return the number at each index of each cell's list, or NaN."""
        numbers = self._numbers.take(self._starts.take(self._codes.take(cells)) + indices, mode="clip")
        return np.where((indices >= 0) & (indices < self.lengths[cells]), numbers, np.float32("nan"))

    def get_sums(self, cells: np.ndarray) -> np.ndarray:
        """Return the sum of each cell's list; NaN if it has no number."""
        sums = np.add.reduceat(np.nan_to_num(self._numbers), self._starts)
        has_number = np.logical_or.reduceat(~np.isnan(self._numbers), self._starts)
        return np.where(has_number, sums, np.float32("nan"))[self._codes[cells]]


class InfoFields:
    """The INFO column."""

    def __init__(self, cells: pa.Array) -> None:
        self._column = SplitColumn(cells, ";")
        data = self._column.data if len(self._column.data) else np.zeros(1, np.uint8)
        self._starts = np.concatenate([self._column.offsets[:-1], self._column.separators[:-1] + 1])
        self._first_bytes = data.take(self._starts, mode="clip")

    def has_key(self, key: bytes) -> np.ndarray:
        """Return whether each row has `key`, as a flag or with a value."""
        has_key = np.zeros(len(self._column.offsets) - 1, bool)
        has_key[self._find_key(key)[0]] = True
        return has_key

    def get_values(self, key: bytes) -> pa.Array | None:
        """Return each row's value of `key`, empty where it has none; None if no row has `key`."""
        rows, key_ends = self._find_key(key)
        if not rows.size:
            return None
        separators, starts = self._column.separators, self._column.offsets[1:].astype(np.int64)
        ends = starts.copy()
        next_separators = separators.take(np.searchsorted(separators, key_ends))
        value_ends = np.minimum(next_separators, ends.take(rows))
        value_starts = np.minimum(key_ends + 1, value_ends)
        starts[rows], ends[rows] = value_starts, value_ends
        return slice_cells(self._column.data, starts, ends)

    def iterate_keys(self, prefixes: tuple[bytes, ...]) -> Iterator[bytes]:
        """Yield the distinct keys that begin with one of the lower-case, two-byte `prefixes`, in any case."""
        data, offsets = self._column.data, self._column.offsets
        starts = self._starts[
            np.isin(self._first_bytes | 0x20, [prefix[0] for prefix in prefixes], kind="table")
        ]
        starts = starts[starts + 1 < len(data)]
        pairs = data[starts].astype(np.uint16) << 8 | data[starts + 1] | 0x2020
        starts = starts[np.isin(pairs, [int.from_bytes(prefix) for prefix in prefixes], kind="table")]
        while starts.size:
            row_end = offsets[np.searchsorted(offsets, starts[0], side="right")]
            match = _INFO_KEY.match(data[starts[0] : row_end].tobytes())
            key = match[0] if match else b""
            yield key
            starts = np.setdiff1d(starts[1:], self._match_key(key, starts)[1] - len(key), assume_unique=True)

    def _find_key(self, key: bytes) -> tuple[np.ndarray, np.ndarray]:
        return self._match_key(key, self._starts[np.flatnonzero(self._first_bytes == key[0])])

    def _match_key(self, key: bytes, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the row, and the offset after the key, of the fields at `starts` whose key is `key`."""
        data, offsets = self._column.data, self._column.offsets
        starts = starts[starts + len(key) <= len(data)]
        for offset, byte in enumerate(key):
            if not starts.size:
                return starts, starts
            starts = starts[data.take(starts + offset) == byte]
        rows, ends = np.searchsorted(offsets[:-1], starts, side="right") - 1, starts + len(key)
        row_ends, following = offsets[rows + 1], data.take(ends, mode="clip")
        is_terminated = (following == ord("=")) | (following == ord(";"))
        is_whole_key = (ends == row_ends) | (is_terminated & (ends < row_ends))
        return rows[is_whole_key], ends[is_whole_key]


class SampleFields:
    """Several sample columns, concatenated: cell `column * row_count + row`. FORMAT gives each row's keys."""

    def __init__(self, formats: Labels, columns: list[pa.Array]) -> None:
        self.column_count, self.row_count = len(columns), len(formats.codes)
        self._formats = formats
        self._cells = pa.concat_arrays(columns) if len(columns) > 1 else columns[0]
        self._column = SplitColumn(self._cells, ":")
        self.keys = {key for keys in formats.values for key in keys.split(b":")}
        self._number_lists: dict[bytes, NumberLists] = {}

    def get_cells(self, rows: np.ndarray) -> np.ndarray:
        """Return the cell indices of `rows`, of shape (column_count, len(rows))."""
        return np.arange(self.column_count)[:, None] * self.row_count + rows

    def get_labels(self, key: bytes) -> Labels:
        """Return each cell's value of `key`, empty where it has none."""
        return encode_labels(self._get_values(key))

    def get_number_lists(self, key: bytes) -> NumberLists:
        if key not in self._number_lists:
            self._number_lists[key] = NumberLists(self._get_values(key))
        return self._number_lists[key]

    def has_key(self, key: bytes) -> np.ndarray:
        """Return whether each row's FORMAT has `key`."""
        return self._formats.apply(lambda keys: key in keys.split(b":"))

    def has_several_keys(self) -> np.ndarray:
        return self._formats.apply(lambda keys: b":" in keys)

    def is_blank(self) -> np.ndarray:
        """Return whether each cell has only missing values, as where a merged sample lacked the record."""
        return to_mask(pc.match_substring_regex(self._cells, r"^[./|:, ]*$"))

    def _get_values(self, key: bytes) -> pa.Array:
        def find_key(format_text: bytes) -> int:
            keys = format_text.split(b":")
            return keys.index(key) if key in keys else -1

        return self._column.get_items(np.tile(self._formats.apply(find_key, np.int64), self.column_count))
