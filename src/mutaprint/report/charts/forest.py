"""A forest plot of the groups of an experiment."""

import numpy as np
import pandas as pd

from mutaprint.report.formatting import format_number, format_p_value
from mutaprint.report.graphics.chart import (
    MUTED_COLOUR,
    Chart,
    Mark,
    Points,
    Segments,
    build_category_axis,
    build_linear_axis,
    truncate_label,
)
from mutaprint.report.graphics.palette import POSITIVE_COLOUR

MAX_GROUPS = 40


def build_forest_plot(groups: pd.DataFrame, fdr: float) -> Chart:
    """Each group's `excess_mutations` with its interval, largest first. Red marks q <= `fdr`."""
    rows = groups.sort_values("q").head(MAX_GROUPS).sort_values("excess_mutations", ascending=False)
    positions = np.arange(len(rows))
    colours = np.where(rows["q"] <= fdr, POSITIVE_COLOUR, MUTED_COLOUR).tolist()
    tooltips = [
        f"{truncate_label(name)}: {format_number(excess)}, "
        + (f"q {format_p_value(q)}" if q >= 0 else "not tested")
        for name, excess, q in zip(rows.index, rows["excess_mutations"], rows["q"], strict=True)
    ]
    bounds = rows[["lower", "excess_mutations", "upper"]].to_numpy(float)
    x = build_linear_axis(np.append(bounds, 0), "Mutations a sample, in excess of the controls")
    y = build_category_axis(rows.index, reverse=True)
    marks: list[Mark] = [
        Segments(0, y.low, 0, y.high),
        Segments(rows["lower"], positions, rows["upper"], positions, colours, 1.5),
        Points(rows["excess_mutations"], positions, colours, 3.5, tooltips=tooltips),
    ]
    legend = {f"q ≤ {fdr:g}": POSITIVE_COLOUR, "other": MUTED_COLOUR}
    title = f"The {MAX_GROUPS} groups with the smallest q" if len(groups) > MAX_GROUPS else ""
    return Chart(x, y, marks, 760, max(15 * len(rows), 80), title, legend)
