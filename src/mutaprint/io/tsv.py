"""Writing tables: tab-separated UTF-8 with a header, and with no cell that a spreadsheet evaluates."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.compute as pc
lazy from pyarrow import csv

from mutaprint.io.formulas import FORMULA_PATTERN, escape_formula

# Arrow has a fixed cost per column, so integer tables with more columns are written row by row.
_MAX_ARROW_COLUMNS = 500
_MAX_TABULATED_INTEGER = 9_999
_BATCH_CELLS = 250_000
# Arrow's writer quotes all text or none, and unquoted it rejects these characters. They pass through it as
# bytes that never occur in UTF-8.
_RESERVED, _PLACEHOLDERS = b'\t\r\n"', b"\xf8\xf9\xfa\xfb"
_TO_PLACEHOLDERS = bytes.maketrans(_RESERVED, _PLACEHOLDERS)


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    """Write `table`, with its index first if that has a name. Missing values are empty."""
    is_wide = table.shape[1] > _MAX_ARROW_COLUMNS
    if is_wide and table.index.name and all(dtype.kind in "iu" for dtype in set(table.dtypes)):
        write_counts([table.index.name, *table.columns], table.index, table.to_numpy(), path)
    else:
        write_tsv_parts([table.reset_index() if table.index.name else table], path)


def write_tsv_parts(parts: Iterable[pd.DataFrame], path: Path) -> None:
    """Concatenate tables with the same columns into `path`, without their indexes, one at a time."""
    with path.open("wb") as file:
        for part in parts:
            if not file.tell():
                file.write(_format_line(part.columns))
            columns = [_escape_column(pa.array(column, from_pandas=True)) for _, column in part.items()]
            table = pa.table(columns, list(map(str, range(len(columns)))))
            file.writelines(map(_format_batch, table.to_batches(_BATCH_CELLS // len(columns) + 1)))


def write_rows(header: Sequence[object], rows: Iterable[Sequence[object]], path: Path) -> None:
    """Write rows of Python values without importing pandas. None and NaN are empty."""
    with path.open("wb") as file:
        file.write(_format_line(header))
        file.writelines(map(_format_line, rows))


def write_counts(header: Sequence[object], labels: Iterable[object], counts: np.ndarray, path: Path) -> None:
    """Write an integer matrix, each row after its label."""
    # A lookup table of formatted integers is ten times faster than formatting each cell.
    maximum = min(int(counts.max(initial=0)), _MAX_TABULATED_INTEGER)
    formatted = np.array([b"\t%d" % number for number in range(maximum + 1)])
    is_tabulated = (counts.min(axis=1, initial=0) >= 0) & (counts.max(axis=1, initial=0) <= maximum)
    with path.open("wb") as file:
        file.write(_format_line(header))
        for label, row, uses_table in zip(labels, counts, is_tabulated.tolist(), strict=True):
            if uses_table:
                cells = formatted.take(row).tobytes().translate(None, b"\0")
            else:
                cells = b"".join(b"\t%d" % number for number in row.tolist())
            file.write(_format_cell(label).encode() + cells + b"\n")


def _format_batch(batch: pa.RecordBatch) -> bytes:
    sink = pa.BufferOutputStream()
    options = csv.WriteOptions(
        include_header=False, batch_size=len(batch) + 1, delimiter="\t", quoting_style="none"
    )
    csv.write_csv(batch, sink, options)
    text = sink.getvalue().to_pybytes()
    for placeholder, character in zip(_PLACEHOLDERS, _RESERVED, strict=True):
        text = text.replace(bytes([placeholder]), bytes([character]))
    return text


def _escape_column(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if pa.types.is_primitive(column.type):
        return column
    distinct = pc.unique(column).cast(pa.string())
    candidates = distinct.filter(pc.match_substring_regex(distinct, FORMULA_PATTERN + '|[\t\r\n"]'))
    special = [cell for cell in candidates.to_pylist() if _format_cell(cell) != cell]
    if not special:
        return column
    text = column.cast(pa.string())
    escaped = pa.array([_format_cell(cell).encode().translate(_TO_PLACEHOLDERS) for cell in special])
    return pc.coalesce(escaped.view(pa.string()).take(pc.index_in(text, pa.array(special))), text)


def _format_line(cells: Iterable[object]) -> bytes:
    return ("\t".join(map(_format_cell, cells)) + "\n").encode()


@lru_cache(maxsize=1 << 16, typed=True)
def _format_cell(cell: object) -> str:
    if cell is None or isinstance(cell, float):
        return "" if cell is None or cell != cell else str(cell)
    text = escape_formula(str(cell))
    return text if set(text).isdisjoint('\t\r\n"') else '"' + text.replace('"', '""') + '"'
