"""Mutation spectra as bar charts, in each mutation type's plot layout."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

import numpy as np
import pandas as pd

from mutaprint.report.charts.plot_layouts import PLOT_LAYOUTS, STRAND_COLOURS, ChannelLayout
from mutaprint.report.graphics.chart import (
    TEXT_COLOUR,
    Axis,
    Bars,
    Chart,
    Mark,
    Points,
    Segments,
    Texts,
    build_linear_axis,
    truncate_label,
)
from mutaprint.report.graphics.palette import get_contrast_colour
from mutaprint.schema.mutation_types import MutationType, find_mutation_type

_WIDTH = 1040
_MAX_TICKS = 120
_BAND_HEIGHT = 16


@dataclass(frozen=True, eq=False)
class SpectrumAxis:
    """The bars of a mutation type's spectrum, in plot order. Its methods take one value per bar."""

    mutation_type: MutationType
    positions: Sequence[ChannelLayout]
    """The layout of each position on the x-axis."""
    bar_indices: np.ndarray
    """The bar of each channel of `mutation_type`."""
    bar_labels: Sequence[str]
    bar_centres: np.ndarray
    bar_width: float
    bar_colours: Sequence[str]
    legend: dict[str, str]

    def sum_channels(self, spectra: pd.Series | pd.DataFrame) -> np.ndarray:
        """Convert spectra with channels in rows to an array with bars in rows."""
        order = np.argsort(self.bar_indices, kind="stable")
        values = spectra.to_numpy()[spectra.index.get_indexer(self.mutation_type.channels)[order]]
        if len(self.bar_labels) == len(order):
            return values
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.bar_indices[order], prepend=-1)))

    def build_chart(
        self,
        values: np.ndarray,
        reconstruction: np.ndarray | None = None,
        *,
        interval: tuple[np.ndarray, np.ndarray] | None = None,
        title: str = "",
        shares: bool = False,
        y: Axis | None = None,
        height: float = 170,
    ) -> Chart:
        """Bars for counts, or for a signature's `shares`, with rings for `reconstruction`."""
        if y is None:
            heights = np.hstack(
                [0, values, *(interval or ()), 0 if reconstruction is None else reconstruction]
            )
            y_title = "Share" if shares else PLOT_LAYOUTS[self.mutation_type.plot_layout].unit
            y = build_linear_axis(heights, y_title, percent=shares, integer=not shares)
        marks: list[Mark] = [self._build_bars(values, ".1%" if shares else ",.6g")]
        if interval is not None:
            marks.append(
                Segments(self.bar_centres, interval[0], self.bar_centres, interval[1], name="interval")
            )
        if reconstruction is not None:
            radius = min(2.3, 0.35 * _WIDTH / len(values))
            marks.append(
                Points(
                    self.bar_centres, reconstruction, "#ffffff", radius, TEXT_COLOUR, name="reconstruction"
                )
            )

        # Bands and headings go above the highest tick, in a strip of fixed height in pixels.
        strip_height = 38 if self.positions[0].heading else 22 if self.positions[0].band else 0
        units_per_pixel = (y.high - y.low) / height
        if strip_height:
            marks += self._build_bands(y.high + 5 * units_per_pixel, units_per_pixel)
        y = replace(y, high=y.high + strip_height * units_per_pixel)
        title = truncate_label(title, 130)
        return Chart(self._build_x_axis(), y, marks, _WIDTH, height + strip_height, title, self.legend)

    def build_residual_chart(self, residuals: np.ndarray, *, y: Axis | None = None, title: str = "") -> Chart:
        """Observed minus reconstructed counts, to go under a spectrum, whose labels it shares."""
        if y is None:
            limit = max(np.abs(residuals).max(), 1)
            y = build_linear_axis([-limit, limit], "Residual", integer=True)
        x = replace(self._build_x_axis(), ticks=(), labels=())
        return Chart(x, y, [self._build_bars(residuals, "+,.1f")], _WIDTH, 90, title, self.legend)

    def _build_bars(self, values: np.ndarray, number_format: str) -> Bars:
        tooltips = [
            f"{label}: {value:{number_format}}"
            for label, value in zip(self.bar_labels, values.tolist(), strict=True)
        ]
        left_edges = self.bar_centres - self.bar_width / 2
        return Bars(left_edges, 0, self.bar_width, values, self.bar_colours, tooltips, name="observed")

    def _build_x_axis(self) -> Axis:
        ticks = range(0, len(self.positions), math.ceil(len(self.positions) / _MAX_TICKS))
        labels = [truncate_label(self.positions[tick].label, 24) for tick in ticks]
        font_size = min(9.5, _WIDTH / len(ticks))
        is_numeric = all(label.rstrip("+").isdigit() and len(label) < 3 for label in labels)
        rotation = 0 if is_numeric else 90
        limits = -0.6, len(self.positions) - 0.4
        return Axis(*limits, ticks, labels, label_rotation=rotation, font_size=font_size, monospace=True)

    def _build_bands(self, bottom: float, units_per_pixel: float) -> list[Mark]:
        height = _BAND_HEIGHT * units_per_pixel
        starts, ends = _find_runs((position.heading, position.band) for position in self.positions)
        colours = [self.positions[start].colour for start in starts]
        labels = [self.positions[start].band for start in starts]
        heading_starts, heading_ends = _find_runs(position.heading for position in self.positions)
        headings = [self.positions[start].heading for start in heading_starts]
        label_colours = list(map(get_contrast_colour, colours))
        return [
            Bars(starts - 0.4, bottom, ends - starts + 0.8, height, colours),
            Texts((starts + ends) / 2, bottom + height / 2, labels, label_colours, bold=True),
            Texts((heading_starts + heading_ends) / 2, bottom + height + 10 * units_per_pixel, headings),
        ]


@lru_cache(maxsize=32)
def get_spectrum_axis(mutation_type: MutationType) -> SpectrumAxis:
    describe_channel = PLOT_LAYOUTS[mutation_type.plot_layout].describe_channel
    layouts = [describe_channel(str(channel)) for channel in mutation_type.channels]
    positions = {layout.position: layout for layout in sorted(layouts, key=lambda layout: layout.sort_key)}
    position_indices = {position: index for index, position in enumerate(positions)}
    legend = {
        name: colour
        for name, colour in STRAND_COLOURS.items()
        if any(item.series == name for item in layouts)
    }
    series = list(legend) or [""]
    keys = [
        position_indices[layout.position] * len(series) + series.index(layout.series) for layout in layouts
    ]
    bar_keys, first_channels, bar_indices = np.unique(keys, return_index=True, return_inverse=True)
    bars = [layouts[channel] for channel in first_channels]
    bar_width = (0.84 if legend else 0.72) / len(series)
    offsets = (bar_keys % len(series) - (len(series) - 1) / 2) * bar_width
    return SpectrumAxis(
        mutation_type,
        list(positions.values()),
        bar_indices,
        [truncate_label(f"{bar.position} {bar.series.lower()}".strip(), 60) for bar in bars],
        bar_keys // len(series) + offsets,
        bar_width,
        [legend.get(bar.series, bar.colour) for bar in bars],
        legend,
    )


def build_spectrum(
    values: pd.Series,
    reconstruction: pd.Series | None = None,
    *,
    interval: tuple[pd.Series, pd.Series] | None = None,
    title: str = "",
    shares: bool = False,
    height: float = 170,
) -> Chart:
    """`SpectrumAxis.build_chart` for series indexed by channel.

    `interval` is omitted where a bar sums several channels, because interval bounds do not add.
    """
    axis = get_spectrum_axis(find_mutation_type(values.index))
    has_bar_per_channel = len(axis.bar_labels) == len(values)
    return axis.build_chart(
        axis.sum_channels(values),
        None if reconstruction is None else axis.sum_channels(reconstruction),
        interval=(axis.sum_channels(interval[0]), axis.sum_channels(interval[1]))
        if interval and has_bar_per_channel
        else None,
        title=title,
        shares=shares,
        height=height,
    )


def _find_runs(keys: Iterable[object]) -> tuple[np.ndarray, np.ndarray]:
    """The first and last index of each run of equal keys."""
    lengths = np.array([len(list(run)) for _, run in groupby(keys)])
    return lengths.cumsum() - lengths, lengths.cumsum() - 1
