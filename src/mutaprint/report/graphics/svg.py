"""Render a chart as SVG. All text is escaped here."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup, escape
from numpy.typing import ArrayLike

from mutaprint.report.graphics.chart import (
    FONT_SIZE,
    GRID_COLOUR,
    LEGEND_ROW_HEIGHT,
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

MAX_TOOLTIP_LENGTH = 160


@dataclass(frozen=True)
class _Scale:
    """Maps data coordinates to pixels along one axis."""

    axis: Axis
    start: float
    length: float

    def __call__(self, values: ArrayLike) -> np.ndarray:
        position, limits = np.asarray(values, dtype=float), np.array([self.axis.low, self.axis.high])
        if self.axis.log:
            position, limits = np.log(position), np.log(limits)
        return self.start + (position - limits[0]) / (limits[1] - limits[0]) * self.length


def render_svg(chart: Chart) -> Markup:
    """Return an `<svg>` element, which is also a complete SVG file."""
    width, height = chart.size
    x = _Scale(chart.x, chart.left_margin, chart.width)
    y = _Scale(chart.y, chart.top_margin + chart.height, -chart.height)
    description = chart.title or ", ".join(filter(None, (chart.y.title, chart.x.title))) or "Chart"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="chart" role="img" '
        f'aria-label="{escape(description)}" '
        f'width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}" '
        f'fill="{TEXT_COLOUR}" font-family="Helvetica, Arial, sans-serif" font-size="11">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        *_render_axes(chart, x, y),
        *(_render_mark(mark, x, y) for mark in chart.marks),
        *_render_legend(chart),
        "</svg>",
    ]
    return Markup("".join(parts))


def _render_text(x: float, y: float, label: str, attributes: str = "", rotation: int = 0) -> str:
    if not label:
        return ""
    transform = f' transform="rotate({-rotation} {x:.1f} {y:.1f})"' if rotation else ""
    return f'<text x="{x:.1f}" y="{y:.1f}" dy=".35em" {attributes}{transform}>{escape(label)}</text>'


def _render_axes(chart: Chart, x: _Scale, y: _Scale) -> Iterator[str]:
    """The grid, the tick labels and the titles."""
    left, top, bottom = chart.left_margin, chart.top_margin, chart.top_margin + chart.height
    x_ticks, y_ticks = x(chart.x.ticks).tolist(), y(chart.y.ticks).tolist()
    grid = [f"M{left:.1f} {tick:.1f}h{chart.width}" for tick in y_ticks if chart.y.grid]
    grid += [f"M{tick:.1f} {top:.1f}v{chart.height}" for tick in x_ticks if chart.x.grid]
    yield f'<path d="{"".join(grid)}" stroke="{GRID_COLOUR}"/>'

    family = ' font-family="Menlo, Consolas, monospace"' if chart.x.monospace else ""
    anchor, padding = ("end", 6) if chart.x.label_rotation else ("middle", 12)
    yield f'<g fill="{MUTED_COLOUR}" text-anchor="{anchor}" font-size="{chart.x.font_size}"{family}>'
    for tick, label in zip(x_ticks, chart.x.labels, strict=True):
        yield _render_text(tick, bottom + padding, label, rotation=chart.x.label_rotation)
    yield f'</g><g class="y-labels" fill="{MUTED_COLOUR}" text-anchor="end" font-size="{chart.y.font_size}">'
    for tick, label in zip(y_ticks, chart.y.labels, strict=True):
        yield _render_text(left - 6, tick, label)

    yield f'</g><g font-size="{FONT_SIZE}" text-anchor="middle">'
    yield _render_text(left + chart.width / 2, bottom + chart.bottom_margin - 14, chart.x.title)
    yield _render_text(12, top + chart.height / 2, chart.y.title, rotation=90)
    yield "</g>"
    yield _render_text(left, 14, chart.title, 'font-size="13" font-weight="bold"')


def _render_legend(chart: Chart) -> Iterator[str]:
    for index, (name, colour) in enumerate(chart.legend.items()):
        column, row = divmod(index, chart.legend_row_count)
        x = chart.left_margin + chart.width + 14 + column * chart.legend_column_width
        y = chart.top_margin + row * LEGEND_ROW_HEIGHT
        yield f'<g class="key" data-name="{_escape_label(name)}">'
        yield f'<rect x="{x:.1f}" y="{y:.1f}" width="11" height="11" rx="2" fill="{colour}"/>'
        yield _render_text(x + 16, y + 5.5, truncate_label(name)) + "</g>"


def _render_mark(mark: Mark, x: _Scale, y: _Scale) -> str:
    match mark:
        case Bars():
            style, shapes = "", _render_bars(mark, x, y)
        case Points():
            style = f'stroke="{mark.outline}" fill-opacity="{mark.opacity}"'
            shapes = _render_points(mark, x, y)
        case Segments():
            style, shapes = f'stroke-opacity="{mark.opacity}"', _render_segments(mark, x, y)
        case Texts():
            style, shapes = _format_text_style(mark), _render_texts(mark, x, y)
    name = f' data-name="{_escape_label(mark.name)}"' if mark.name else ""
    return f"<g {style}{name}>{''.join(shapes)}</g>"


def _escape_label(text: str) -> str:
    return escape(truncate_label(text, MAX_TOOLTIP_LENGTH))


def _render_shape(tag: str, attributes: str, tooltip: str, link: str = "") -> str:
    title = f"<title>{_escape_label(tooltip)}</title>" if tooltip else ""
    shape = f"<{tag} {attributes}>{title}</{tag}>" if title else f"<{tag} {attributes}/>"
    # Hundreds of shapes stay out of the tab order; the page's table links to the same samples.
    return f'<a href="{escape(link)}" tabindex="-1">{shape}</a>' if link else shape


def _iterate_shapes(*fields: ArrayLike) -> Iterator[tuple]:
    return zip(*(values.tolist() for values in broadcast_fields(*fields)), strict=True)


def _render_bars(mark: Bars, x: _Scale, y: _Scale) -> Iterator[str]:
    data_x, data_y, data_width, data_height = broadcast_fields(mark.x, mark.y, mark.width, mark.height)
    # Rounding the edges, not the sizes, leaves no gap between adjacent bars.
    lefts, rights = np.sort([x(data_x), x(data_x + data_width)], axis=0).round(2)
    tops, bottoms = np.sort([y(data_y), y(data_y + data_height)], axis=0).round(1)
    boxes = lefts, tops, rights - lefts, bottoms - tops
    if isinstance(mark.colour, str) and isinstance(mark.tooltips, str):
        # One path for bars of one style is far smaller than one element each.
        path = "".join(
            f"M{left:.2f} {top:.1f}h{width:.2f}v{height:.1f}h-{width:.2f}z"
            for left, top, width, height in _iterate_shapes(*boxes)
            if height >= 0.05
        )
        attributes = f'd="{path}" fill="{mark.colour}" shape-rendering="crispEdges"'
        yield _render_shape("path", attributes, mark.tooltips)
        return
    shapes = _iterate_shapes(*boxes, mark.colour, mark.tooltips, mark.links)
    for left, top, width, height, colour, tooltip, link in shapes:
        attributes = f'x="{left:.2f}" y="{top:.1f}" width="{width:.2f}" height="{height:.1f}" fill="{colour}"'
        yield _render_shape("rect", attributes, tooltip, link)


def _render_points(mark: Points, x: _Scale, y: _Scale) -> Iterator[str]:
    shapes = _iterate_shapes(x(mark.x), y(mark.y), mark.radius, mark.colour, mark.tooltips, mark.links)
    for centre_x, centre_y, radius, colour, tooltip, link in shapes:
        if math.isfinite(centre_x + centre_y):
            attributes = f'cx="{centre_x:.1f}" cy="{centre_y:.1f}" r="{radius:.3g}" fill="{colour}"'
            yield _render_shape("circle", attributes, tooltip, link)


def _render_segments(mark: Segments, x: _Scale, y: _Scale) -> Iterator[str]:
    endpoints = x(mark.x0), y(mark.y0), x(mark.x1), y(mark.y1)
    for x0, y0, x1, y1, colour, width, tooltip in _iterate_shapes(
        *endpoints, mark.colour, mark.width, mark.tooltips
    ):
        if math.isfinite(x0 + y0 + x1 + y1):
            line = f'd="M{x0:.1f} {y0:.1f}L{x1:.1f} {y1:.1f}" stroke="{colour}" stroke-width="{width:.2g}"'
            yield _render_shape("path", line, tooltip)


def _format_text_style(mark: Texts) -> str:
    style = f'font-size="{mark.size}" text-anchor="{mark.anchor}" pointer-events="none"'
    if mark.bold:
        style += ' font-weight="bold"'
    if mark.halo:
        style += ' stroke="#fff" stroke-width="3" stroke-linejoin="round" paint-order="stroke"'
    return style


def _render_texts(mark: Texts, x: _Scale, y: _Scale) -> Iterator[str]:
    for label_x, label_y, label, colour in _iterate_shapes(x(mark.x), y(mark.y), mark.labels, mark.colour):
        yield _render_text(label_x, label_y, truncate_label(label, MAX_TOOLTIP_LENGTH), f'fill="{colour}"')
