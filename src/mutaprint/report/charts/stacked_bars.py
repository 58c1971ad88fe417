"""A cohort's exposures as stacked bars. The chart's size is bounded for any number of samples."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from mutaprint.report.charts.groups import UNKNOWN_GROUP, label_groups
from mutaprint.report.charts.text import build_message_chart
from mutaprint.report.formatting import build_fragment, format_array
from mutaprint.report.graphics.chart import (
    Axis,
    Bars,
    Chart,
    Mark,
    Points,
    Texts,
    build_linear_axis,
    estimate_text_width,
    truncate_label,
)
from mutaprint.report.graphics.palette import NEUTRAL_COLOUR, TRANSPARENT, WARNING_COLOUR, assign_colours

MAX_BARS = 900
MAX_LABELLED_BARS = 60
MAX_LEGEND_SIGNATURES = 30
OTHER_SIGNATURES = "Others"
FLAGGED = "Flagged (dot)"

_MIN_PROMINENCE = 0.012
_FLAG_MARKER_Y = 1.03


class _BarLayout:
    """Assigns the rows of `shares` to bars, and positions the bars on the x-axis."""

    def __init__(self, shares: pd.DataFrame, group_labels: pd.Series) -> None:
        self.is_labelled = len(shares) <= MAX_LABELLED_BARS
        self.pixel_width = min(880, max(80 * len(shares), 160))
        self._group_rows = group_labels.groupby(group_labels).indices
        self.has_groups = list(self._group_rows) != [UNKNOWN_GROUP]
        sizes = np.array([len(rows) for rows in self._group_rows.values()])
        # Square-root widths keep the small groups of a large cohort visible.
        self._group_widths = sizes if self.is_labelled else np.sqrt(sizes)
        gap = 0.006 * self._group_widths.sum()
        group_ends = (self._group_widths + gap).cumsum() - gap
        self._group_centres, self._axis_length = group_ends - self._group_widths / 2, group_ends[-1]
        bar_limits = (MAX_BARS * self._group_widths / self._group_widths.sum()).astype(int).clip(min=1)
        bar_counts = sizes if len(shares) <= MAX_BARS else np.minimum(sizes, bar_limits)

        values = shares.to_numpy()
        self.bar_rows: list[np.ndarray] = []
        for rows, bar_count in zip(self._group_rows.values(), bar_counts, strict=True):
            boundaries = np.arange(1, bar_count) * len(rows) // bar_count
            self.bar_rows += np.split(rows[_sort_by_leading_signature(values[rows])], boundaries)
        self.samples = shares.index[[rows[len(rows) // 2] for rows in self.bar_rows]]
        pitches = np.repeat(self._group_widths / bar_counts, bar_counts)
        self.centres = pitches.cumsum() - pitches / 2 + gap * np.repeat(np.arange(len(sizes)), bar_counts)
        self.widths = pitches * (0.86 if self.is_labelled else 1)
        self.lefts = self.centres - self.widths / 2

    def compute_means(self, values: np.ndarray) -> np.ndarray:
        """Average the rows of `values` within each bar."""
        sizes = np.array([len(rows) for rows in self.bar_rows])
        sums = np.add.reduceat(values[np.concatenate(self.bar_rows)], sizes.cumsum() - sizes, dtype=float)
        return (sums.T / sizes).T

    def build_axis(self) -> Axis:
        """Labelled with the samples if they are few, and otherwise with the groups."""
        if self.is_labelled:
            labels = [truncate_label(sample, 24) for sample in self.samples]
            return Axis(0, self._axis_length, list(self.centres), labels, label_rotation=45)
        if not self.has_groups:
            return Axis(0, self._axis_length)
        labels = [f"{truncate_label(name, 24)} ({len(rows):,})" for name, rows in self._group_rows.items()]
        rotation = 45 if len(labels) > 4 else 0
        return Axis(0, self._axis_length, list(self._group_centres), labels, label_rotation=rotation)

    def build_group_headings(self, y: float) -> Texts:
        pixel_widths = self._group_widths * self.pixel_width / self._axis_length
        max_lengths = (pixel_widths / estimate_text_width("x", 11)).astype(int).clip(min=2)
        headings = list(map(truncate_label, self._group_rows, max_lengths, strict=True))
        return Texts(self._group_centres, y, headings, bold=True)


def select_legend_colours(
    shares: pd.DataFrame, groups: pd.Series | None = None, fixed_colours: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Colours for the most prominent signatures, in the order of the columns of `shares`."""
    # A signature is prominent if it dominates one group, or one sample of a small cohort.
    group_means = shares.groupby(label_groups(groups, shares.index)).mean()
    prominence = group_means.max() + shares.mean() + shares.max() / max(len(shares), 1)
    names = prominence[prominence >= _MIN_PROMINENCE].nlargest(MAX_LEGEND_SIGNATURES).index
    colours = assign_colours(names, fixed_colours)
    return {name: colours[name] for name in shares.columns if name in colours}


def build_stacked_bars(
    shares: pd.DataFrame,
    groups: pd.Series | None = None,
    *,
    colours: Mapping[str, str] | None = None,
    is_flagged: np.ndarray | None = None,
    links: bool = False,
) -> Chart:
    """One bar per sample, by group. Past `MAX_BARS`, a bar is the mean of similar samples.

    Args:
        shares: Samples in rows.
        colours: The signatures that get a legend entry; by default from `select_legend_colours`.
        is_flagged: Samples to mark above their bars.
        links: Link each bar to its sample, or to the middle one of its samples.
    """
    if shares.empty:
        return build_message_chart("No sample has mutations of this type")
    colours = select_legend_colours(shares, groups) if colours is None else colours
    layout = _BarLayout(shares, label_groups(groups, shares.index))
    bar_shares = pd.DataFrame(layout.compute_means(shares.to_numpy()), columns=shares.columns)
    heights = _pool_other_signatures(bar_shares, list(colours))
    bottoms = heights.cumsum(axis=1) - heights
    legend = {name: colours.get(name, NEUTRAL_COLOUR) for name in heights.columns}
    marks: list[Mark] = [
        Bars(layout.lefts, bottoms[name], layout.widths, heights[name], colour, name, name)
        for name, colour in legend.items()
    ]
    y = build_linear_axis([0, 1], "Share of mutations", percent=True, grid=False)
    if is_flagged is not None and is_flagged.any():
        radii = (4 if layout.is_labelled else 2) * np.sqrt(layout.compute_means(is_flagged))
        centres, radii = layout.centres[radii > 0], radii[radii > 0]
        marks.append(Points(centres, _FLAG_MARKER_Y, WARNING_COLOUR, radii, tooltips=FLAGGED, name=FLAGGED))
        legend[FLAGGED] = WARNING_COLOUR
        y = replace(y, high=_FLAG_MARKER_Y + 0.02)
    if links:
        tooltips = _format_tooltips(layout.samples, layout.bar_rows, bar_shares)
        fragments = [build_fragment({"sample": sample}) for sample in layout.samples]
        marks.append(Bars(layout.lefts, 0, layout.widths, y.high, TRANSPARENT, tooltips, links=fragments))
    if layout.is_labelled and layout.has_groups:
        marks.append(layout.build_group_headings(y.high + 0.045))
        y = replace(y, high=y.high + 0.08)
    return Chart(layout.build_axis(), y, marks, layout.pixel_width, 230, legend=legend)


def list_leading_signatures(
    shares: pd.DataFrame, template: str = "{} {}%", min_share: float = 0.05
) -> list[tuple[str, ...]]:
    """For each row, up to three signatures by descending share, as `template.format(name, percentage)`."""
    remaining, rows = np.array(shares, order="C"), np.arange(len(shares))
    columns, top_shares = np.empty((len(shares), 3), int), np.empty((len(shares), 3))
    # Three passes of argmax are several times faster than sorting every row.
    for rank in range(3):
        columns[:, rank] = top_columns = remaining.argmax(axis=1)
        top_shares[:, rank], remaining[rows, top_columns] = remaining[rows, top_columns], 0
    # The column and the percentage form one key, so that each distinct pair is formatted once.
    keys = np.where(top_shares >= min_share, 1000 * columns + (100 * top_shares).round(), np.nan)
    names = [truncate_label(name) for name in shares.columns]
    labels = format_array(keys.ravel(), lambda key: template.format(names[int(key) // 1000], int(key) % 1000))
    return [tuple(filter(None, row)) for row in zip(*labels.reshape(keys.shape).T, strict=True)]


def _sort_by_leading_signature(shares: np.ndarray) -> np.ndarray:
    """Row order: by the leading signature's rank in the group, then by its share."""
    ranks = np.argsort(np.argsort(-shares.mean(axis=0)))
    return np.lexsort((-shares.max(axis=1), ranks[shares.argmax(axis=1)]))


def _pool_other_signatures(shares: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    others = shares.drop(columns=names).sum(axis=1)
    return shares[names].assign(**{OTHER_SIGNATURES: others}) if others.max() > 0.001 else shares[names]


def _format_tooltips(samples: pd.Index, bar_rows: list[np.ndarray], bar_shares: pd.DataFrame) -> list[str]:
    return [
        f"{truncate_label(sample)}{f' and {len(rows) - 1:,} similar' if len(rows) > 1 else ''}: {signatures}"
        for sample, rows, signatures in zip(
            samples, bar_rows, map(", ".join, list_leading_signatures(bar_shares)), strict=True
        )
    ]
