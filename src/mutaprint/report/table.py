"""Interactive tables. `templates/table.js` sorts, searches, filters and paginates them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from markupsafe import Markup

from mutaprint.report.formatting import format_array
from mutaprint.report.graphics.chart import truncate_label
from mutaprint.report.serialization import embed_json, encode_mask

MAX_TABLE_ROWS = 20_000
MAX_TABLE_BYTES = 4_000_000
MAX_CELL_LENGTH = 200
MAX_FILTER_OPTIONS = 300


@dataclass(frozen=True)
class TableFilter:
    """A drop-down list. `name` is its key in the URL; `masks` has a boolean row mask for each option."""

    name: str
    masks: Mapping[str, np.ndarray]

    @classmethod
    def from_column(cls, name: str, column: pd.Series) -> TableFilter:
        """One option per distinct value, or none if there is only one value or too many."""
        codes, values = pd.factorize(column.replace("", None), sort=True)
        if not 1 < len(values) <= MAX_FILTER_OPTIONS:
            return cls(name, {})
        return cls(name, {str(value): codes == code for code, value in enumerate(values)})

    @classmethod
    def from_significance(cls, is_significant: pd.Series) -> TableFilter:
        mask = is_significant.to_numpy()
        return cls("significance", {"significant": mask, "not significant": ~mask})


def render_table(
    table: pd.DataFrame,
    name: str,
    *,
    formats: Mapping[str, str] | None = None,
    filters: Sequence[TableFilter] = (),
    page_size: int = 15,
    selection_key: str = "",
) -> Markup:
    """Render `table` without its index. Rows past `MAX_TABLE_ROWS` or `MAX_TABLE_BYTES` are omitted.

    Args:
        name: The element's id, and the prefix of its keys in the URL.
        formats: A key of `FORMATTERS` in table.js for numeric columns; "integer" or "general" by default.
        selection_key: Makes rows selectable: the URL key that holds the selected row's first cell.
    """
    header = [
        {"title": truncate_label(title), "format": (formats or {}).get(title) or _infer_format(column)}
        for title, column in table.items()
    ]
    settings = {"header": header, "total": len(table), "pageSize": page_size, "selectionKey": selection_key}
    row_count = min(len(table), MAX_TABLE_ROWS)
    while True:
        columns = [_convert_cells(column) for _, column in table.head(row_count).items()]
        if selection_key:
            # Keys are matched against the URL, so they are not truncated.
            columns[0] = table.iloc[:row_count, 0].tolist()
        encoded_filters = [_encode_filter(item, row_count) for item in filters if item.masks]
        content = embed_json(settings | {"columns": columns, "filters": encoded_filters})
        size = len(content.encode())
        if size <= MAX_TABLE_BYTES or row_count == 0:
            return Markup('<div class="table" id="{}">{}</div>').format(name, content)
        row_count = int(0.95 * row_count * MAX_TABLE_BYTES / size)


def _encode_filter(table_filter: TableFilter, row_count: int) -> dict[str, object]:
    options = [[label, encode_mask(mask[:row_count])] for label, mask in table_filter.masks.items()]
    return {"name": table_filter.name, "options": options}


def _infer_format(column: pd.Series) -> str:
    if pd.api.types.is_integer_dtype(column):
        return "integer"
    return "general" if pd.api.types.is_float_dtype(column) else "text"


def _convert_cells(column: pd.Series) -> list[object]:
    """Text of bounded length, or numbers with four significant digits and None for missing values."""
    if _infer_format(column) == "text":
        return format_array(column, lambda cell: truncate_label(cell, MAX_CELL_LENGTH)).tolist()
    codes, numbers = pd.factorize(column.astype(float).where(np.isfinite))
    rounded = [int(number) if number.is_integer() else float(f"{number:.4g}") for number in numbers.tolist()]
    return np.array([*rounded, None], dtype=object)[codes].tolist()
