"""The rainfall plot: each mutation's distance to the previous one, along the genome."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mutaprint.report.charts.plot_layouts import SUBSTITUTION_COLOURS
from mutaprint.report.graphics.chart import (
    GRID_COLOUR,
    TEXT_COLOUR,
    Axis,
    Chart,
    Mark,
    Points,
    Segments,
    build_log_axis,
    estimate_text_width,
    truncate_label,
)

_WIDTH, _HEIGHT = 960, 220
_CELL_SIZE = 3
_OTHER_MUTATIONS = "Other"
_OTHER_COLOUR = "#8461b5"
_KATAEGIS = "kataegis"


def build_rainfall_chart(variants: pd.DataFrame, *, title: str = "", max_points: int = 6000) -> Chart:
    """Plot one sample's variants, coloured by substitution, with kataegis marked above the plot.

    Args:
        variants: The columns chromosome, position, channel, distance and stratum.
        max_points: Overlapping points are merged on a grid, which is coarsened until this many remain.
    """
    lengths = variants.groupby("chromosome", observed=True)["position"].max()
    ends = lengths.cumsum()
    starts = ends - lengths
    genome_length = max(float(lengths.sum()), 1)
    chromosome_indices = lengths.index.get_indexer(variants["chromosome"])
    positions = starts.to_numpy(dtype=float)[chromosome_indices] + variants["position"].to_numpy()
    distances = variants["distance"].to_numpy(dtype=float).clip(min=1)
    y = build_log_axis([1, 1e6, *distances[distances > 1e6]], "Distance to previous mutation (bp)")

    substitutions = variants["channel"].astype("category").str.extract(r"\[([CT]>[ACGT])\]", expand=False)
    points = pd.DataFrame(
        {"x": positions, "y": distances, "name": substitutions.fillna(_OTHER_MUTATIONS).to_numpy()}
    )
    points = _thin_points(points.dropna(), genome_length, y.high, max_points)
    colours = SUBSTITUTION_COLOURS | {_OTHER_MUTATIONS: _OTHER_COLOUR}
    legend = {name: colour for name, colour in colours.items() if (points["name"] == name).any()}
    radius = 1.6 if len(points) > 1000 else 2.4
    marks: list[Mark] = [Segments(ends, y.low, ends, y.high, GRID_COLOUR)]
    marks += [
        Points(group["x"], group["y"], colours[name], radius, opacity=0.8, name=name)
        for name, group in points.groupby("name")
    ]
    kataegis_pixels = np.unique(
        (positions[variants["stratum"] == _KATAEGIS] / genome_length * _WIDTH).round()
    )
    if len(kataegis_pixels):
        marker_x = kataegis_pixels * genome_length / _WIDTH
        marks.append(Segments(marker_x, y.high * 1.15, marker_x, y.high * 2, TEXT_COLOUR, 2, name="Kataegis"))
        legend["Kataegis (above)"] = TEXT_COLOUR
        y = replace(y, high=y.high * 2)

    labels = [truncate_label(str(name).removeprefix("chr"), 8) for name in lengths.index]
    labels = [
        label if estimate_text_width(label, 9) <= length / genome_length * _WIDTH else ""
        for label, length in zip(labels, lengths, strict=True)
    ]
    x = Axis(0, genome_length, list((starts + ends) / 2), labels, "Chromosome", font_size=9)
    return Chart(x, y, marks, _WIDTH, _HEIGHT, truncate_label(title, 110), legend)


def _thin_points(points: pd.DataFrame, max_x: float, max_y: float, max_points: int) -> pd.DataFrame:
    """Keep one point per grid cell, so that isolated points survive and dense regions stay dense."""
    pixels = pd.DataFrame(
        {"x": points["x"] / max_x * _WIDTH, "y": np.log(points["y"]) / np.log(max_y) * _HEIGHT}
    )
    cell_size = float(_CELL_SIZE)
    while len(pixels) > max_points:
        pixels = pixels[~(pixels // cell_size).duplicated()]
        cell_size *= 1.3
    return points.loc[pixels.index]
