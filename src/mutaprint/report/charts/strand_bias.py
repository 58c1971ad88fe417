"""Strand bias as paired bars."""

import numpy as np
import pandas as pd

from mutaprint.report.charts.plot_layouts import STRAND_COLOURS
from mutaprint.report.formatting import format_p_value
from mutaprint.report.graphics.chart import (
    Bars,
    Chart,
    Mark,
    Texts,
    build_category_axis,
    build_linear_axis,
    truncate_label,
)

SIGNIFICANCE_LEVEL = 0.01
PLOTTED_RESOLUTIONS = ("SBS6", "signature")

_STRAND_COLUMNS = {
    "transcription": {"transcribed": "Transcribed", "untranscribed": "Untranscribed"},
    "replication": {"left": "Left-replicating", "right": "Right-replicating"},
}
_BAR_WIDTH = 0.36


def build_strand_bias_charts(tests: pd.DataFrame, sample: str) -> list[Chart]:
    """A chart for each kind of strand in `tests`, which are one sample's rows of strand_bias.tsv."""
    plotted = tests[tests["resolution"].isin(PLOTTED_RESOLUTIONS)]
    return [
        _build_chart(rows, str(strand), sample)
        for strand, rows in plotted.groupby("strand", observed=True, sort=False)
    ]


def _build_chart(tests: pd.DataFrame, strand: str, sample: str) -> Chart:
    series = _STRAND_COLUMNS[strand]
    counts = tests[list(series)].to_numpy(dtype=float)
    positions = np.arange(len(tests))
    y = build_linear_axis([0, 1.15 * counts.max()], "Mutations", integer=True)
    legend = {name: STRAND_COLOURS[name] for name in series.values()}
    marks: list[Mark] = []
    for index, (name, colour) in enumerate(legend.items()):
        tooltips = [
            f"{label}, {name.lower()}: {count:,.0f} (q {format_p_value(q)})"
            for label, count, q in zip(tests["type"], counts[:, index], tests["q"], strict=True)
        ]
        marks.append(
            Bars(
                positions + (index - 1) * _BAR_WIDTH, 0, _BAR_WIDTH, counts[:, index], colour, tooltips, name
            )
        )
    stars = np.where(tests["q"] < SIGNIFICANCE_LEVEL, "*", "").tolist()
    marks.append(Texts(positions, counts.max(axis=1) + 0.04 * y.high, stars, size=16, bold=True))
    title = f"{truncate_label(sample, 24)}: {strand} strand bias (* q < {SIGNIFICANCE_LEVEL:g})"
    x = build_category_axis(tests["type"], label_rotation=45 if len(tests) > 16 else 0)
    return Chart(x, y, marks, min(900, max(340, 56 * len(tests))), 130, title, legend)
