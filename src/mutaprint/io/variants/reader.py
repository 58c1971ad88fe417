"""Reading many files, or one large file, as batches of unparsed records of bounded size."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from mutaprint.common.errors import InputError
from mutaprint.io.variants.batch import RecordBatch
from mutaprint.io.variants.blocks import read_blocks
from mutaprint.io.variants.file_plan import build_file_plan
from mutaprint.io.variants.layout import NotVariantsError, detect_layout, read_first_records, read_head
from mutaprint.io.variants.options import FieldRequest, VariantReadOptions
from mutaprint.io.variants.schema import RecordChunk, RecordSchema
from mutaprint.io.variants.sources import VariantSource
from mutaprint.io.variants.summary import ReadSummary

BATCH_BYTES, BATCH_CHUNK_COUNT = 2 << 20, 2_000

_TABLE_SUFFIX = re.compile(r"\.(tsv|csv|txt)(\.b?gz)?$", re.I)


@dataclass
class VariantReader:
    """`is_other_kind` is given a file's path and first lines; the files that it accepts are not parsed."""

    options: VariantReadOptions
    request: FieldRequest = field(default_factory=FieldRequest)
    is_other_kind: Callable[[Path, bytes], bool] | None = None
    summary: ReadSummary = field(default_factory=ReadSummary)

    def read_batches(self, sources: Iterable[VariantSource]) -> Iterator[RecordBatch]:
        """Yield a batch for each block of a large file, and for each group of small files with one schema."""
        pending: dict[RecordSchema, list[RecordChunk]] = defaultdict(list)
        byte_count = chunk_count = 0
        for schema, chunk in chain.from_iterable(map(self._read_chunks, sources)):
            pending[schema].append(chunk)
            byte_count, chunk_count = byte_count + len(chunk.block.text), chunk_count + 1
            if byte_count >= BATCH_BYTES or chunk_count >= BATCH_CHUNK_COUNT:
                yield from self._build_batches(pending)
                pending, byte_count, chunk_count = defaultdict(list), 0, 0
        yield from self._build_batches(pending)

    def _build_batches(self, pending: dict[RecordSchema, list[RecordChunk]]) -> list[RecordBatch]:
        return [RecordBatch(schema, chunks, self.options, self.request) for schema, chunks in pending.items()]

    def _read_chunks(self, source: VariantSource) -> Iterator[tuple[RecordSchema, RecordChunk]]:
        path = source.path
        with closing(read_blocks(path, source.content, self.summary.file_hashes)) as blocks:
            try:
                head = read_head(path, blocks)
                if self.is_other_kind and self.is_other_kind(path, head.text):
                    if source.is_stream:
                        source = source._replace(content=head.text + b"".join(block.text for block in blocks))
                    self.summary.other_sources.append(source)
                    return
                layout = detect_layout(path, head, self.options.sample_column)
            except InputError as error:
                is_malformed = _TABLE_SUFFIX.search(path.name) and not isinstance(error, NotVariantsError)
                if is_malformed or not source.is_optional:
                    raise
                self.summary.ignored_files.append(path)
                return
            if source.content is None:
                self.summary.files.append(path)
            first_blocks = read_first_records(head, layout, blocks)
            first_records = b"".join(block.text for block in first_blocks)
            plan = build_file_plan(path, layout, first_records, self.options, self.request)
            self.summary.update(plan.summary)
            may_be_germline = layout.dialect.is_vcf and len(layout.samples) < 2
            for index, block in enumerate(chain(first_blocks, blocks)):
                is_candidate = index == 0 and may_be_germline and not self.options.allow_germline
                yield plan.schema, RecordChunk(path, plan.tumours, layout.header_line, block, is_candidate)
