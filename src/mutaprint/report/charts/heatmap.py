"""A table of numbers as a heatmap."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mutaprint.report.graphics.chart import Bars, Chart, build_category_axis
from mutaprint.report.graphics.palette import SEQUENTIAL_COLOURS, interpolate_colours

MAX_HEATMAP_SIDE = 200


def build_heatmap(
    table: pd.DataFrame,
    *,
    low: float = 0,
    high: float = 1,
    colours: Sequence[str] = SEQUENTIAL_COLOURS,
    title: str = "",
    width: float = 900,
) -> Chart:
    """One cell per value, with rows and columns in the order given."""
    if max(table.shape) > MAX_HEATMAP_SIDE:
        table = table.iloc[:MAX_HEATMAP_SIDE, :MAX_HEATMAP_SIDE]
        title = f"{title} (the first {len(table)} rows and {table.shape[1]} columns)".strip()
    values = table.to_numpy(dtype=float)
    x = build_category_axis(table.columns, label_rotation=90)
    y = build_category_axis(table.index, reverse=True)
    rows, columns = (index.ravel() for index in np.indices(values.shape))
    tooltips = [
        f"{y.labels[row]}, {x.labels[column]}: {value:.3f}" for (row, column), value in np.ndenumerate(values)
    ]
    cell_colours = interpolate_colours(values, low, high, colours)
    cells = Bars(columns - 0.47, rows - 0.47, 0.94, 0.94, cell_colours, tooltips)
    cell_size = float(np.clip(width / max(table.shape[1], 1), 11, 26))
    legend_values = np.linspace(high, low, 5)
    legend_colours = interpolate_colours(legend_values, low, high, colours)
    legend = {f"{value:.2g}": colour for value, colour in zip(legend_values, legend_colours, strict=True)}
    x, y = (replace(axis, font_size=min(cell_size - 2, 11)) for axis in (x, y))
    return Chart(
        x, y, [cells], cell_size * max(table.shape[1], 1), cell_size * max(len(table), 1), title, legend
    )
