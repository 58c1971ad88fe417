"""Read and classify small variants in parallel: a large file by batches, and small files in groups."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mutaprint.common.errors import InputError
from mutaprint.common.parallel import resolve_jobs, run_tasks
from mutaprint.counting.collection import EventCollection
from mutaprint.counting.extraction import EventBatch, extract_events
from mutaprint.counting.input_kinds import detect_input_kind
from mutaprint.io.genome import Genome, open_genome
from mutaprint.io.regions import Regions
from mutaprint.io.variants import FieldRequest, ReadSummary, RecordBatch, VariantReader, VariantSource
from mutaprint.io.variants.options import VariantReadOptions

MAX_RECORDS = 100_000_000
MAX_SAMPLES = 1_000_000
TASK_BYTES = 4 << 20
# Opening a file and reading its header costs as much as this many bytes of records.
FILE_OVERHEAD_BYTES = 8 << 10
# With this many files most of the time is spent holding the GIL, so threads do not help.
MIN_FILES_FOR_PROCESSES = 2_000


@dataclass(frozen=True)
class ReadSettings:
    """What a worker needs, in a form that can be sent to another process."""

    options: VariantReadOptions
    fields: FieldRequest
    genome_path: Path | None
    regions: Regions | None
    keep_details: bool


class _BatchResult(NamedTuple):
    path: Path
    summary: ReadSummary
    events: EventBatch | None
    input_kinds: dict[Path, str]


def read_events(
    sources: Sequence[VariantSource],
    settings: ReadSettings,
    collection: EventCollection,
    jobs: int | None,
    scheduler: str | None,
) -> tuple[ReadSummary, dict[Path, str]]:
    """Add the events of every source to `collection`. Also returns the kind of each other input."""
    total, input_kinds = ReadSummary(), {}
    for result in _iterate_results(sources, settings, jobs, scheduler):
        total.update(result.summary)
        input_kinds.update(result.input_kinds)
        if result.events:
            collection.add_batch(result.events)
        if total.record_count > MAX_RECORDS or len(collection.samples) > MAX_SAMPLES:
            raise InputError(
                f"{result.path}: takes the run past its limits of {MAX_RECORDS:,} variants and "
                f"{MAX_SAMPLES:,} samples; count the cohort in parts"
            )
    return total, input_kinds


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], thread_count: int
) -> Iterator[Result]:
    """`map`, in order, consuming `items` no further ahead than keeps the threads busy."""
    if thread_count == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(thread_count) as pool:
        yield from pool.map(function, items, buffersize=thread_count + 1)


def _iterate_results(
    sources: Sequence[VariantSource], settings: ReadSettings, jobs: int | None, scheduler: str | None
) -> Iterator[_BatchResult]:
    def is_split(source: VariantSource) -> bool:
        return source.is_stream or (
            scheduler is None and (source.byte_count > TASK_BYTES or len(sources) == 1)
        )

    if split_sources := [source for source in sources if is_split(source)]:
        yield from _read_sources(settings, split_sources, resolve_jobs(jobs))
    if tasks := _group_sources(source for source in sources if not is_split(source)):
        use_threads = len(sources) < MIN_FILES_FOR_PROCESSES
        run_task = partial(_run_task, settings)
        for results in run_tasks(
            run_task, tasks, label="Reading calls", jobs=jobs, scheduler=scheduler, threads=use_threads
        ):
            yield from results


def _group_sources(sources: Iterable[VariantSource]) -> list[list[VariantSource]]:
    tasks: list[list[VariantSource]] = []
    task_bytes = TASK_BYTES
    for source in sources:
        if task_bytes >= TASK_BYTES:
            tasks.append([])
            task_bytes = 0
        tasks[-1].append(source)
        task_bytes += source.byte_count + FILE_OVERHEAD_BYTES
    return tasks


def _run_task(settings: ReadSettings, sources: list[VariantSource]) -> list[_BatchResult]:
    return list(_read_sources(settings, sources, thread_count=1))


def _read_sources(
    settings: ReadSettings, sources: list[VariantSource], thread_count: int
) -> Iterator[_BatchResult]:
    _set_malloc_thresholds()
    genome = open_genome(settings.genome_path) if settings.genome_path else None
    input_kinds: dict[Path, str] = {}

    def record_other_kind(path: Path, head: bytes) -> bool:
        if kind := detect_input_kind(head):
            input_kinds[path] = kind
        return kind is not None

    reader = VariantReader(settings.options, settings.fields, is_other_kind=record_other_kind)
    yield from map_in_threads(
        partial(_classify_batch, settings, genome), reader.read_batches(sources), thread_count
    )
    yield _BatchResult(sources[-1].path, reader.summary, None, input_kinds)


def _set_malloc_thresholds() -> None:
    """Keep the memory of one batch's arrays for the next, which avoids most page faults.

    glibc raises its mmap and trim thresholds when it frees a block of up to 32 MB: see mallopt(3).
    The block's pages are never touched.
    """
    np.empty(30 << 20, np.uint8)


def _classify_batch(settings: ReadSettings, genome: Genome | None, batch: RecordBatch) -> _BatchResult:
    calls, status_counts, summary = batch.parse()
    events = extract_events(calls, status_counts, genome, settings.regions, settings.keep_details)
    return _BatchResult(batch.path, summary, events, {})
