"""The distribution of one quantity in each group of samples, as ranked points with the median."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mutaprint.report.charts.groups import UNKNOWN_GROUP, label_groups
from mutaprint.report.formatting import build_fragment, format_number
from mutaprint.report.graphics.chart import (
    GRID_COLOUR,
    TEXT_COLOUR,
    Axis,
    Bars,
    Chart,
    Mark,
    Points,
    Segments,
    build_category_axis,
    build_linear_axis,
    build_log_axis,
    truncate_label,
)
from mutaprint.report.graphics.palette import POSITIVE_COLOUR

MAX_POINTS_PER_GROUP = 150
MAX_POINTS = 1200

_MAX_WIDTH = 980
_MIN_GROUP_WIDTH = 24
_STRIPE_COLOUR = "#f4f6f8"


def build_burden_chart(
    mutation_counts: pd.Series, groups: pd.Series | None = None, *, links: bool = False
) -> Chart:
    """Mutations per sample on a log axis, with groups sorted by median. Zero is drawn at 1."""
    y = build_log_axis(mutation_counts.clip(lower=1), "Mutations in a sample")
    labels = label_groups(groups, mutation_counts.index)
    return _build_ranked_points(
        mutation_counts, labels, y, min_width=min(_MAX_WIDTH, 200 + 110 * labels.nunique()), links=links
    )


def build_exposure_by_group(
    exposures: pd.Series, groups: pd.Series, *, y_title: str, title: str = "", control: str | None = None
) -> Chart:
    """One signature's exposure in each group, with `control` first. Samples with no group are omitted."""
    groups = groups.reindex(exposures.index).dropna()
    exposures = exposures[groups.index]
    y = build_linear_axis([0, *exposures], y_title)
    chart = _build_ranked_points(
        exposures, label_groups(groups, groups.index), y, first_group=control, min_width=440
    )
    return replace(chart, title=truncate_label(title, 70), height=170)


def _build_ranked_points(
    values: pd.Series,
    labels: pd.Series,
    y: Axis,
    *,
    min_width: float,
    first_group: str | None = None,
    links: bool = False,
) -> Chart:
    grouped = values.groupby(labels)
    medians = grouped.agg(["median", "mean"]).sort_values(["median", "mean"])["median"]
    medians = medians.iloc[np.argsort(medians.index != first_group, kind="stable")]
    positions = np.arange(len(medians))
    marks: list[Mark] = [
        Bars(positions[::2] - 0.5, y.low, 1, y.high - y.low, _STRIPE_COLOUR),
        Segments(-0.5, y.ticks, len(positions) - 0.5, y.ticks, GRID_COLOUR),
    ]
    radius = 1.5 if len(values) > 200 else 3
    point_limit = min(MAX_POINTS_PER_GROUP, MAX_POINTS // len(medians))
    for position, name in enumerate(medians.index):
        ranked = values.iloc[grouped.indices[name]].sort_values()
        # Evenly spaced ranks, which include the minimum and the maximum.
        points = ranked.iloc[
            np.linspace(0, len(ranked) - 1, min(len(ranked), point_limit)).round().astype(int)
        ]
        samples = points.index.tolist()
        offsets = 0.84 * ((np.arange(len(points)) + 0.5) / len(points) - 0.5)
        tooltips = [
            f"{truncate_label(sample)}: {format_number(value)}"
            for sample, value in zip(samples, points.tolist(), strict=True)
        ]
        fragments = [build_fragment({"sample": sample}) for sample in samples] if links else ""
        heights = points.clip(lower=y.low)
        marks.append(
            Points(
                position + offsets,
                heights,
                TEXT_COLOUR,
                radius,
                opacity=0.75,
                tooltips=tooltips,
                links=fragments,
            )
        )
    heights = medians.clip(lower=y.low)
    tooltips = [f"Median: {format_number(median)}" for median in medians]
    marks.append(
        Segments(positions - 0.36, heights, positions + 0.36, heights, POSITIVE_COLOUR, 2, tooltips=tooltips)
    )
    names = ["All samples"] if list(medians.index) == [UNKNOWN_GROUP] else medians.index
    width = min(max(min_width, _MIN_GROUP_WIDTH * len(names)), _MAX_WIDTH)
    x = build_category_axis(names)
    x = replace(x, label_rotation=45 if x.label_width > width / len(names) else 0)
    return Chart(x, replace(y, grid=False), marks, width, 230)
