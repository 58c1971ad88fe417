"""An external sort of events by locus, so that memory does not grow with the input."""

import tempfile
from collections.abc import Iterator
from itertools import pairwise
from typing import BinaryIO, NamedTuple

import numpy as np

from mutaprint.common.errors import OutputError
from mutaprint.counting.events import concatenate_events, sort_events

RUN_EVENTS, BLOCK_EVENTS = 1 << 18, 1 << 16
# Each run keeps every INDEX_STEP-th locus in memory.
INDEX_STEP = 256


class EventBlock(NamedTuple):
    """Sorted arrays with all events from locus `start` up to `end`, and those in a margin around them."""

    start: int
    end: int
    arrays: list[np.ndarray]


class _SortedRun(NamedTuple):
    index_loci: np.ndarray
    event_count: int
    file_offset: int
    events: np.ndarray | None
    """None if the run is in the temporary file."""


class EventSorter:
    """Full runs go to a temporary file with no name, which even a killed process does not leave behind."""

    def __init__(self, dtype: np.dtype) -> None:
        self.dtype = dtype
        self._buffer: list[np.ndarray] = []
        self._buffered_count = 0
        self._runs: list[_SortedRun] = []
        self._file: BinaryIO | None = None

    def close(self) -> None:
        if self._file:
            self._file.close()

    def add_events(self, events: np.ndarray) -> None:
        self._buffer.append(events)
        self._buffered_count += len(events)
        if self._buffered_count >= RUN_EVENTS:
            self._write_run(self._sort_buffer())

    def read_blocks(self, margin: int) -> Iterator[EventBlock]:
        """Consecutive ranges of loci with about BLOCK_EVENTS events each. Call this once, at the end."""
        events = self._sort_buffer()
        runs = [*self._runs, _SortedRun(events["locus"][::INDEX_STEP].copy(), len(events), 0, events)]
        index_loci = np.sort(np.concatenate([run.index_loci for run in runs]))
        # With many runs, larger blocks keep each read longer than the rounding to INDEX_STEP.
        step = max(BLOCK_EVENTS // INDEX_STEP, 4 * len(runs))
        edges = sorted({0, *index_loci[step::step].tolist(), np.iinfo(np.int64).max - margin})
        for start, end in pairwise(edges):
            yield EventBlock(
                start, end, [self._read_range(run, start - margin, end + margin) for run in runs]
            )

    def _sort_buffer(self) -> np.ndarray:
        events = concatenate_events(self._buffer, self.dtype)
        self._buffer, self._buffered_count = [], 0
        return sort_events(events, ["locus"])

    def _write_run(self, events: np.ndarray) -> None:
        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 - closed by close()
            offset = self._file.tell()
            self._file.write(events.view(np.uint8).data)
            self._file.flush()
        except OSError as error:
            raise OutputError(
                f"cannot write a temporary file ({error.strerror}); set TMPDIR to a directory with free space"
            ) from None
        self._runs.append(_SortedRun(events["locus"][::INDEX_STEP].copy(), len(events), offset, None))

    def _read_range(self, run: _SortedRun, start: int, end: int) -> np.ndarray:
        first_entry, last_entry = np.searchsorted(run.index_loci, [start, end]).tolist()
        first, last = max(first_entry - 1, 0) * INDEX_STEP, min(last_entry * INDEX_STEP, run.event_count)
        if run.events is not None:
            events = run.events[first:last]
        else:
            assert self._file
            self._file.seek(run.file_offset + first * self.dtype.itemsize)
            events = np.frombuffer(self._file.read((last - first) * self.dtype.itemsize), self.dtype)
        return events[slice(*np.searchsorted(events["locus"], [start, end]))]
