"""Reading a labelled grid of numbers, wide or long, from a file or a DataFrame."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from mutaprint.common.errors import InputError, format_truncated_list
from mutaprint.common.names import normalize_name
from mutaprint.common.progress import log
from mutaprint.io.column_roles import (
    LABEL_COLUMNS,
    MAX_LONG_COLUMNS,
    LongColumns,
    count_label_columns,
    find_long_columns,
    find_wide_columns,
    join_label,
)
from mutaprint.io.delimited import HEAD_ROW_COUNT, Row, WorksheetScorer, read_rows
from mutaprint.io.numbers import NumberFormat, is_number, join_cells
from mutaprint.io.text import normalize_id
from mutaprint.schema.channel_labels import is_channel

type TableSource = str | PathLike[str] | pd.DataFrame

_MAX_LONG_CELLS = 100_000_000
# A row of one cell is a footnote if it has this many spaces, and otherwise a label without its numbers.
_MIN_NOTE_SPACES = 2


@dataclass(frozen=True)
class Grid:
    source: str
    rows: list[str]
    columns: list[str]
    values: np.ndarray
    is_long: bool = False
    """Pivoted from a long table: samples, or else signatures, are in columns, and absent pairs are 0."""

    def transpose(self) -> Grid:
        return replace(self, rows=self.columns, columns=self.rows, values=self.values.T)

    def drop_columns(self, names: Sequence[str]) -> Grid:
        indices = [index for index, name in enumerate(self.columns) if name not in names]
        return replace(self, columns=[self.columns[i] for i in indices], values=self.values[:, indices])

    def reject_cells(self, is_invalid: np.ndarray, cause: str) -> None:
        """Raise an error that names the first invalid cell, if there is one."""
        if is_invalid.any():
            row, column = np.unravel_index(is_invalid.argmax(), is_invalid.shape)
            value = "" if np.isnan(self.values[row, column]) else f" ({self.values[row, column]:g})"
            raise InputError(f"{self.source}: {self.rows[row]!r}, {self.columns[column]!r}{value}: {cause}")


def describe_source(source: object, role: str) -> str:
    """Return the name of an input for messages."""
    return str(source) if isinstance(source, str | PathLike) else f"the {role} table"


def read_grid(
    source: TableSource, role: str, score_worksheet: WorksheetScorer, *, integers: bool = False
) -> Grid:
    """Read labels and numbers, with NaN for other cells. `integers` says that the numbers are counts."""
    name = describe_source(source, role)
    if isinstance(source, pd.DataFrame):
        grid = _convert_frame(source, name)
    else:
        grid = _parse_rows(*_split_header(read_rows(Path(source), score_worksheet), name), name, integers)
    if not grid.values.size:
        raise InputError(f"{name}: holds no {role}")
    return grid


def _convert_frame(frame: pd.DataFrame, name: str) -> Grid:
    header = [normalize_id(str(column)) for column in frame.columns]
    if len(header) <= MAX_LONG_COLUMNS:
        head = frame.head(HEAD_ROW_COUNT).to_numpy().astype(str).tolist()
        if long_columns := find_long_columns(header, head):
            return _convert_long_frame(frame, name, header, long_columns)
    if header and (
        normalize_name(header[0]) in LABEL_COLUMNS or pd.api.types.is_string_dtype(frame.iloc[:, 0])
    ):
        width = count_label_columns(header, frame.head(1).to_numpy().astype(str).ravel().tolist())
        rows = [
            join_label(header[:width], cells)
            for cells in frame.iloc[:, :width].to_numpy().astype(str).tolist()
        ]
        frame, header = frame.iloc[:, width:], header[width:]
    else:
        rows = [":".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in frame.index]
    try:
        values = frame.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: holds something that is not a number ({error})") from None
    return Grid(name, list(map(normalize_id, rows)), header, values)


def _convert_long_frame(frame: pd.DataFrame, name: str, header: list[str], columns: LongColumns) -> Grid:
    label_header = [header[index] for index in columns.labels]
    label_cells = frame.iloc[:, columns.labels].to_numpy().astype(str).tolist()
    labels = [join_label(label_header, cells) for cells in label_cells]
    entities = [normalize_id(str(cell)) for cell in frame.iloc[:, columns.entity]]
    values = pd.to_numeric(frame.iloc[:, columns.value], errors="coerce").to_numpy(float, na_value=np.nan)
    return _convert_to_wide(name, labels, entities, values)


def _split_header(rows: Iterator[Row], source: str) -> tuple[list[str], Iterator[Row]]:
    """Find the header beneath any titles and comments."""
    head = list(islice(rows, HEAD_ROW_COUNT))
    if len(head) < 2:
        raise InputError(f"{source}: needs a header and at least one row")
    widths = Counter(len(cells) for _, cells in head if not cells[0].startswith("#"))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    if width < 2:
        raise InputError(f"{source}: has one column; a table needs labels and numbers")
    start = next(i for i, (_, cells) in enumerate(head) if len(cells) >= width and cells[0][:2] != "# ")
    header = head[start][1]
    lacks_corner = start > 0 and len(head[start - 1][1]) == width - 1  # R's write.table omits it.
    has_number = any(map(is_number, header[1:][-2:]))
    if lacks_corner and header[0] and normalize_name(header[0]) not in LABEL_COLUMNS and has_number:
        return ["", *head[start - 1][1]], chain(head[start:], rows)
    if is_channel(header[0]) and has_number:
        if start and len(commented := head[start - 1][1]) == width:  # As NumPy's savetxt writes a header.
            return [commented[0].lstrip("# "), *commented[1:]], chain(head[start:], rows)
        raise InputError(f"{source}: has no header row; the first row must name the columns")
    return header, chain(head[start + 1 :], rows)


def _parse_rows(header: list[str], body: Iterable[Row], source: str, integers: bool) -> Grid:
    rows = _pad_rows(body, len(header), source)
    head = list(islice(rows, HEAD_ROW_COUNT))
    long_columns = find_long_columns(header, head)
    if long_columns:
        label_indices, number_indices = long_columns.labels, [long_columns.value]
    else:
        label_indices, number_indices = find_wide_columns(header, head, source)
    label_header = [header[index] for index in label_indices]
    number_slice = slice(min(number_indices, default=0), max(number_indices, default=0) + 1)
    is_contiguous = number_slice.stop - number_slice.start == len(number_indices)
    labels, entities, texts = [], [], []
    for cells in chain(head, rows):
        labels.append(join_label(label_header, [cells[index] for index in label_indices]))
        texts.append(
            join_cells(cells[number_slice] if is_contiguous else [cells[index] for index in number_indices])
        )
        if long_columns:
            entities.append(cells[long_columns.entity])
    if not texts or not number_indices:
        return Grid(source, labels, [], np.empty(0))
    number_format = NumberFormat.infer("\n".join(texts), source, integers=integers)
    if long_columns:
        return _convert_to_wide(source, labels, entities, number_format.parse("\n".join(texts)))
    values = np.array([number_format.parse(text) for text in texts])
    return Grid(source, labels, [header[index] for index in number_indices], values)


def _pad_rows(body: Iterable[Row], width: int, source: str) -> Iterator[list[str]]:
    for line_number, cells in body:
        if len(cells) > width:
            raise InputError(f"{source}, line {line_number}: {len(cells)} cells under {width} headings")
        if len(cells) == 1 and cells[0].count(" ") >= _MIN_NOTE_SPACES and cells[0][0] != "#":
            log.warning(f"{source}, line {line_number}: ignored the text {format_truncated_list(cells)}")
        elif len(cells) > 1 or not cells[0].startswith("#"):
            cells += [""] * (width - len(cells))
            yield cells


def _convert_to_wide(source: str, labels: list[str], entities: list[str], values: np.ndarray) -> Grid:
    (row_indices, rows), (column_indices, columns) = (
        pd.factorize(pd.Index(names)) for names in (labels, entities)
    )
    if len(rows) * len(columns) > _MAX_LONG_CELLS:
        raise InputError(f"{source}: its wide form would exceed the limit of {_MAX_LONG_CELLS:,} cells")
    is_repeated = pd.Index(row_indices * len(columns) + column_indices).duplicated()
    if is_repeated.any():
        index = is_repeated.argmax()
        raise InputError(f"{source}: has more than one row for {entities[index]!r} and {labels[index]!r}")
    wide = np.zeros((len(rows), len(columns)))
    wide[row_indices, column_indices] = values
    return Grid(source, rows.tolist(), columns.tolist(), wide, is_long=True)
