"""A block of lines as a table of the selected columns. Arrow parses regular blocks, and Python the others."""

import csv
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from mutaprint.common.errors import InputError, format_truncated_list
from mutaprint.io.delimited import MISSING_VALUES
from mutaprint.io.numbers import parse_positions
from mutaprint.io.text import decode_text
from mutaprint.io.variants.blocks import Block
from mutaprint.io.variants.layout import LINE, Dialect

# Pairs of a role and its column index.
type ColumnSelection = tuple[tuple[str, int], ...]

MAX_SKIPPED_LINES = 500_000
# The position of a table's row that has none. cBioPortal writes the same.
MISSING_POSITION = -1

_REQUIRED_ROLES = ("chromosome", "position", "ref", "alt", "sample")
_VCF_FIXED_COLUMN_COUNT = 8
_MAX_POSITION_DIGITS = 12


class Rows(NamedTuple):
    """A table with a column for each role, and the line number of each row."""

    table: pa.Table
    line_numbers: np.ndarray


def parse_regular_lines(
    text: bytes, line_count: int, dialect: Dialect, selection: ColumnSelection
) -> pa.Table | None:
    """Parse `text` if each of its lines is a well-formed record."""
    if b"#" in text and (b"\n#" in text or text.startswith(b"#")):
        return None
    try:
        table = _parse_csv(text, dialect, selection)
    except pa.ArrowInvalid:
        return None
    return table if len(table) == line_count else None


def parse_block(
    path: Path, block: Block, dialect: Dialect, selection: ColumnSelection, header_line: bytes
) -> Rows:
    """Parse the records of `block`. A malformed line is an error."""
    line_count = block.newline_count + (not block.text.endswith(b"\n"))
    if (table := parse_regular_lines(block.text, line_count, dialect, selection)) is not None:
        return Rows(table, np.arange(block.first_line, block.first_line + line_count))
    records = dict(_select_cells(path, block, dialect, selection, header_line))
    roles = [role for role, _ in selection]
    _normalize_positions(path, records, roles.index("position"), dialect)
    if "sample" in roles:  # A footnote or a row of units has neither.
        indices, footnote = (roles.index("sample"), roles.index("position")), [b"", b"%d" % MISSING_POSITION]
        records = {
            number: cells for number, cells in records.items() if [cells[i] for i in indices] != footnote
        }
    text = b"".join(b"\t".join(cells).replace(b"\r", b" ") + b"\n" for cells in records.values())
    table = _parse_csv(text or b"\n", Dialect(len(roles)), tuple(zip(roles, range(len(roles)), strict=True)))
    return Rows(table, np.array(list(records), np.int64))


def _parse_csv(text: bytes, dialect: Dialect, selection: ColumnSelection) -> pa.Table:
    table = pyarrow.csv.read_csv(pa.BufferReader(text), *_build_csv_options(dialect, selection))
    return table.rename_columns([role for role, _ in selection])


@lru_cache(maxsize=64)
def _build_csv_options(dialect: Dialect, selection: ColumnSelection) -> tuple[object, object, object]:
    types = {str(index): pa.binary() for _, index in selection} | {
        str(dict(selection)["position"]): pa.int64()
    }
    names = list(map(str, range(dialect.column_count)))
    return (
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 30),
        pyarrow.csv.ParseOptions(delimiter=dialect.delimiter, quote_char='"' if dialect.is_quoted else False),
        pyarrow.csv.ConvertOptions(
            column_types=types, include_columns=[str(index) for _, index in selection], null_values=[]
        ),
    )


def _select_cells(
    path: Path, block: Block, dialect: Dialect, selection: ColumnSelection, header_line: bytes
) -> Iterator[tuple[int, list[bytes]]]:
    """Yield each record's line number and selected cells; skip blank lines, comments and repeated headers."""
    min_cell_count = _get_min_cell_count(dialect, selection, block.text)
    header = _strip_cells(header_line.split(dialect.delimiter.encode()))
    # A spreadsheet may end in a million empty rows.
    end = block.text.find(b"\n", len(block.text.rstrip(b" \r\n" + dialect.delimiter.encode()))) + 1
    record_count = 0
    for line_number, cells in _split_lines(path, dialect, block._replace(text=block.text[: end or None])):
        if line_number - block.first_line - record_count > MAX_SKIPPED_LINES:
            raise InputError(
                f"{path}, line {line_number}: over {MAX_SKIPPED_LINES:,} blank or comment lines "
                "among the records"
            )
        if not any(cells) or cells == header:
            continue
        if cells[0].startswith(b"#CHROM") and dialect.is_vcf:
            raise InputError(
                f"{path}, line {line_number}: a second VCF begins here; give the files separately"
            )
        if cells[0].startswith(b"#") and (
            dialect.is_vcf or len(cells) < min_cell_count or not any(cells[1:])
        ):
            continue
        if len(cells) < min_cell_count or (
            any(cells[dialect.column_count :]) and not dialect.allows_extra_cells
        ):
            raise InputError(
                f"{path}, line {line_number}: has {len(cells)} columns "
                f"where {dialect.column_count} are expected"
            )
        record_count += 1
        yield line_number, [cells[index] if index < len(cells) else b"" for _, index in selection]


def _get_min_cell_count(dialect: Dialect, selection: ColumnSelection, text: bytes) -> int:
    """A row may end early only where an editor has dropped the trailing empty cells of all rows."""
    delimiter = dialect.delimiter.encode()
    has_trailing_delimiters = delimiter + b"\n" in text or delimiter + b"\r\n" in text
    if not text.endswith(b"\n") or (has_trailing_delimiters and not dialect.allows_extra_cells):
        return dialect.column_count
    last_index = max(index for role, index in selection if dialect.is_vcf or role in _REQUIRED_ROLES)
    return max(last_index + 1, min(dialect.column_count, _VCF_FIXED_COLUMN_COUNT) * dialect.is_vcf)


def _split_lines(path: Path, dialect: Dialect, block: Block) -> Iterator[tuple[int, list[bytes]]]:
    if dialect.delimiter == "\t":
        line_number, offset = block.first_line, 0
        for match in LINE.finditer(block.text):
            line_number, offset = line_number + block.text.count(b"\n", offset, match.start()), match.start()
            yield line_number, _strip_cells(match[0].split(b"\t"))
        return
    lines = (line + "\n" for line in decode_text(block.text, path).split("\n"))
    reader = csv.reader(lines, delimiter=dialect.delimiter, skipinitialspace=True)
    try:
        for cells in filter(None, reader):
            yield block.first_line + reader.line_num - 1, [" ".join(cell.split()).encode() for cell in cells]
    except csv.Error as error:
        raise InputError(f"{path}, line {block.first_line + reader.line_num - 1}: {error}") from None


def _strip_cells(cells: list[bytes]) -> list[bytes]:
    return [cell.strip(b' \r"') for cell in cells]


def _normalize_positions(path: Path, records: dict[int, list[bytes]], index: int, dialect: Dialect) -> None:
    """Rewrite the positions in column `index` of `records` as plain integers."""
    cells = {line_number: record[index] for line_number, record in records.items()}
    if all(cell.isdigit() and len(cell) <= _MAX_POSITION_DIGITS for cell in cells.values()):
        return
    texts = [decode_text(cell, path) for cell in cells.values()]
    for line_number, text, position in zip(cells, texts, parse_positions(texts, path).tolist(), strict=True):
        if not dialect.is_vcf and (text.lower() in MISSING_VALUES or text == str(MISSING_POSITION)):
            position = MISSING_POSITION
        elif not position >= 0:
            raise InputError(
                f"{path}, line {line_number}: the position {format_truncated_list([text])} "
                "is not a whole number"
            )
        records[line_number][index] = b"%d" % position
