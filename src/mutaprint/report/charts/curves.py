"""Line charts, with optional intervals."""

import numpy as np
import pandas as pd

from mutaprint.report.graphics.chart import (
    Axis,
    Chart,
    Mark,
    Points,
    Segments,
    build_category_axis,
    build_linear_axis,
    truncate_label,
)
from mutaprint.report.graphics.palette import assign_colours


def build_curves(
    values: pd.DataFrame,
    *,
    lower: pd.DataFrame | None = None,
    upper: pd.DataFrame | None = None,
    x_title: str = "",
    y: Axis | str = "",
    title: str = "",
    width: float = 420,
    height: float = 240,
) -> Chart:
    """One curve per column, over the index: to scale if it is numeric, otherwise evenly spaced.

    `lower` and `upper` are interval bounds in the shape of `values`. `y` is an axis, or its title.
    """
    if pd.api.types.is_numeric_dtype(values.index):
        positions = values.index.to_numpy(dtype=float)
        x = build_linear_axis(positions, x_title, integer=bool((positions % 1 == 0).all()), grid=False)
    else:
        positions, x = np.arange(len(values), dtype=float), build_category_axis(values.index, x_title)
    if isinstance(y, str):
        y = build_linear_axis(pd.concat([values, lower, upper]).to_numpy(dtype=float), y)
    colours = assign_colours(map(str, values.columns))
    radius = 3 if len(positions) <= 40 else 1
    marks: list[Mark] = []
    for column, (name, colour) in zip(values.columns, colours.items(), strict=True):
        curve = values[column].to_numpy(dtype=float)
        if lower is not None and upper is not None:
            marks.append(Segments(positions, lower[column], positions, upper[column], colour, 1.2, name=name))
        marks.append(Segments(positions[:-1], curve[:-1], positions[1:], curve[1:], colour, 1.8, name=name))
        tooltips = [
            f"{truncate_label(name)}, {label}: {value:.4g}"
            for label, value in zip(values.index, curve, strict=True)
        ]
        marks.append(Points(positions, curve, colour, radius, tooltips=tooltips, name=name))
    return Chart(x, y, marks, width, height, title, colours if len(colours) > 1 else {})
