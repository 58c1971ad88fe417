"""Draw charts with matplotlib, on ordinary axes in data coordinates. No text is read as mathtext."""

import math
import warnings
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from mutaprint.report.graphics.chart import (
    FONT_SIZE,
    GRID_COLOUR,
    MUTED_COLOUR,
    TEXT_COLOUR,
    Axis,
    Bars,
    Chart,
    Mark,
    Points,
    Segments,
    Texts,
    broadcast_fields,
    truncate_label,
)

_PIXELS_PER_INCH = 96
_POINTS_PER_PIXEL = 72 / _PIXELS_PER_INCH
_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


def draw_figure(*charts: Chart) -> Figure:
    """A figure with one axes for each chart, from the top down."""
    left = max(chart.left_margin for chart in charts)
    width = left + max(chart.size[0] - chart.left_margin for chart in charts)
    height = sum(chart.size[1] for chart in charts)
    figure = Figure(figsize=(width / _PIXELS_PER_INCH, height / _PIXELS_PER_INCH), dpi=_PIXELS_PER_INCH)
    bottom_edge = height
    with rc_context({"text.parse_math": False}):
        for chart in charts:
            bottom_edge -= chart.size[1]
            box = (
                left / width,
                (bottom_edge + chart.bottom_margin) / height,
                chart.width / width,
                chart.height / height,
            )
            _draw_chart(figure.add_axes(box), chart)
    return figure


def save_figure(figure: Figure, path: Path) -> None:
    """Write the format given by the suffix of `path`. Text stays editable in PDF and SVG."""
    with rc_context({"pdf.fonttype": 42, "svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        warnings.filterwarnings("ignore", "Matplotlib currently does not support")
        figure.savefig(path, dpi=200, bbox_inches="tight")


def _draw_chart(axes: Axes, chart: Chart) -> None:
    axes.set(xscale="log" if chart.x.log else "linear", yscale="log" if chart.y.log else "linear")
    for order, mark in enumerate(chart.marks):
        _draw_mark(axes, mark, 1 + order / len(chart.marks))
    _draw_axis(axes.xaxis, chart.x)
    _draw_axis(axes.yaxis, chart.y)
    axes.set(xlim=(chart.x.low, chart.x.high), ylim=(chart.y.low, chart.y.high), axisbelow=True)
    axes.spines[:].set_visible(False)
    axes.set_title(
        chart.title, loc="left", y=1, size=13 * _POINTS_PER_PIXEL, weight="bold", color=TEXT_COLOUR
    )
    if chart.legend:
        axes.legend(
            [Patch(facecolor=colour) for colour in chart.legend.values()],
            [truncate_label(name) for name in chart.legend],
            loc="upper left",
            bbox_to_anchor=(1.005, 1),
            ncols=math.ceil(len(chart.legend) / chart.legend_row_count),
            fontsize=11 * _POINTS_PER_PIXEL,
            frameon=False,
            handlelength=0.9,
            columnspacing=1,
            borderaxespad=0,
        )


def _draw_axis(target: MatplotlibAxis, axis: Axis) -> None:
    style: dict = {"size": axis.font_size * _POINTS_PER_PIXEL, "color": MUTED_COLOUR}
    if axis.monospace:
        style["family"] = "monospace"
    if axis.label_rotation:
        style |= {"rotation": axis.label_rotation, "ha": "right", "va": "center", "rotation_mode": "anchor"}
    target.set_tick_params(length=0)
    target.set_ticks(list(axis.ticks), list(axis.labels), **style)
    target.set_ticks([], minor=True)
    target.set_label_text(axis.title, size=FONT_SIZE * _POINTS_PER_PIXEL, color=TEXT_COLOUR)
    if axis.grid:
        target.grid(color=GRID_COLOUR, linewidth=_POINTS_PER_PIXEL)


def _draw_mark(axes: Axes, mark: Mark, zorder: float) -> None:
    properties: dict = {"zorder": zorder, "clip_on": False, "label": mark.name}
    match mark:
        case Bars():
            x, y, width, height = broadcast_fields(mark.x, mark.y, mark.width, mark.height)
            corners = np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]])
            boxes = list(corners.transpose(2, 0, 1))
            axes.add_collection(
                PolyCollection(boxes, facecolors=mark.colour, antialiased=False, **properties)
            )
        case Points():
            x, y, radius = broadcast_fields(mark.x, mark.y, mark.radius)
            area = (2 * radius * _POINTS_PER_PIXEL) ** 2
            axes.scatter(
                x, y, area, mark.colour, edgecolors=mark.outline, lw=0.7, alpha=mark.opacity, **properties
            )
        case Segments():
            x0, y0, x1, y1, width = broadcast_fields(mark.x0, mark.y0, mark.x1, mark.y1, mark.width)
            lines = list(np.array([[x0, y0], [x1, y1]]).transpose(2, 0, 1))
            widths = width * _POINTS_PER_PIXEL
            axes.add_collection(
                LineCollection(lines, colors=mark.colour, linewidths=widths, alpha=mark.opacity, **properties)
            )
        case Texts():
            properties |= {
                "size": mark.size * _POINTS_PER_PIXEL,
                "ha": _ALIGNMENTS[mark.anchor],
                "va": "center_baseline",
                "weight": "bold" if mark.bold else "normal",
                "path_effects": [withStroke(linewidth=2.2, foreground="white")] if mark.halo else [],
            }
            for label_x, label_y, label, colour in zip(
                *broadcast_fields(mark.x, mark.y, mark.labels, mark.colour), strict=True
            ):
                axes.text(label_x, label_y, str(label), color=str(colour), **properties)
