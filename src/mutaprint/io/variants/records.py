"""The parsed columns of a batch."""

from functools import cached_property

import numpy as np
import pyarrow as pa

from mutaprint.common.errors import InputError
from mutaprint.io.numbers import parse_numbers
from mutaprint.io.variants.alleles import index_in_vcf_record, split_alleles
from mutaprint.io.variants.arrays import Labels, encode_labels
from mutaprint.io.variants.column_roles import COUNT_ROLES
from mutaprint.io.variants.fields import InfoFields, SampleFields
from mutaprint.io.variants.rows import parse_block, parse_regular_lines
from mutaprint.io.variants.schema import RecordChunk, RecordSchema


class Records:
    """A record is one ALT allele of one row. Arrays for each tumour have the shape (tumours, records)."""

    def __init__(self, schema: RecordSchema, chunks: list[RecordChunk]) -> None:
        self.schema, self.chunks = schema, chunks
        table, self._line_numbers = _parse_chunks(schema, chunks)
        self.columns = {role: _join_chunks(table[role]) for role in table.column_names}
        self.row_count = len(table)
        self.chunk_of_row = np.repeat(np.arange(len(chunks)), list(map(len, self._line_numbers)))
        self.alleles = split_alleles(self.columns["ref"], self.columns["alt"], self.columns.get("other_alt"))
        if "vcf_alt" in self.columns:
            self.alleles = index_in_vcf_record(self.alleles, self.columns["vcf_alt"])
        # The row of each record.
        self.rows = self.alleles.rows
        self.info = InfoFields(self.columns["info"]) if "info" in self.columns else None
        self.tumours, self.normals = self._get_sample_fields("tumour "), self._get_sample_fields("normal ")
        self.shape = self.tumours.column_count if self.tumours else 1, len(self.rows)

    def get_labels(self, role: str) -> Labels:
        return encode_labels(self.columns[role])

    def get_numbers(self, role: str) -> np.ndarray:
        """Return each record's number in a table's column, or NaN."""
        if role not in self.columns:
            return np.full(len(self.rows), np.nan, np.float32)
        labels = self.get_labels(role)
        numbers = parse_numbers(labels.decode_values(self.source), self.source, integers=role in COUNT_ROLES)
        return numbers.astype(np.float32)[labels.codes[self.rows]]

    def build_error(self, row: int, cause: str) -> InputError:
        chunk_index = self.chunk_of_row[row]
        line_number = self._line_numbers[chunk_index][row - np.searchsorted(self.chunk_of_row, chunk_index)]
        return InputError(f"{self.chunks[chunk_index].path}, line {line_number}: {cause}")

    @cached_property
    def source(self) -> str:
        """The file or files, for a message."""
        first, last = self.chunks[0].path, self.chunks[-1].path
        return str(first) if first == last else f"one of {first} to {last}"

    @cached_property
    def contigs(self) -> tuple[np.ndarray, list[str]]:
        """Each row's contig code, and the names that the codes index."""
        labels = self.get_labels("chromosome")
        return labels.codes, labels.decode_values(self.source)

    @cached_property
    def _formats(self) -> Labels:
        if "format" not in self.columns:  # A table's GT column.
            return Labels(np.zeros(self.row_count, np.intp), [b"GT"])
        return self.get_labels("format")

    def _get_sample_fields(self, role_prefix: str) -> SampleFields | None:
        columns = [column for role, column in self.columns.items() if role.startswith(role_prefix)]
        return SampleFields(self._formats, columns) if columns and self.row_count else None


def _parse_chunks(schema: RecordSchema, chunks: list[RecordChunk]) -> tuple[pa.Table, list[np.ndarray]]:
    """Return the rows of all chunks, and each chunk's line numbers."""
    blocks = [chunk.block for chunk in chunks]
    # Many small files cost far less in one call.
    if len(blocks) > 2 and all(block.newline_count for block in blocks):
        text, line_count = (
            b"".join(block.text for block in blocks),
            sum(block.newline_count for block in blocks),
        )
        if (table := parse_regular_lines(text, line_count, schema.dialect, schema.selection)) is not None:
            return table, [block.first_line + np.arange(block.newline_count) for block in blocks]
    parsed = [
        parse_block(chunk.path, chunk.block, schema.dialect, schema.selection, chunk.header_line)
        for chunk in chunks
    ]
    return pa.concat_tables([rows.table for rows in parsed]), [rows.line_numbers for rows in parsed]


def _join_chunks(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
