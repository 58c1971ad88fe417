"""A scatter plot of a cohort's t-SNE coordinates."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mutaprint.report.charts.groups import label_groups
from mutaprint.report.graphics.chart import Axis, Chart, Mark, Points, Texts, truncate_label
from mutaprint.report.graphics.palette import assign_colours

# Distances are fractions of the plot area.
_NEIGHBOURHOOD_RADIUS = 0.08
_LABEL_SIZE = (0.14, 0.03)
_MIN_CLUSTER_SIZE, _MIN_CLUSTERED_FRACTION = 5, 0.35


def build_embedding_chart(
    coordinates: pd.DataFrame, groups: pd.Series | None = None, *, title: str = ""
) -> Chart:
    """Samples coloured by group, with each clustered group labelled at its densest point."""
    labels = label_groups(groups, coordinates.index)
    group_rows = labels.groupby(labels).indices
    members = {name: coordinates.iloc[group_rows[name]] for name in labels.value_counts().index}
    colours = assign_colours(members)
    radius = float(np.clip(130 / np.sqrt(len(coordinates)), 2, 5))
    marks: list[Mark] = []
    for name, points in members.items():
        tooltips = [f"{truncate_label(sample)}: {truncate_label(name)}" for sample in points.index]
        points_x, points_y = points.to_numpy().T
        marks.append(
            Points(points_x, points_y, colours[name], radius, opacity=0.8, tooltips=tooltips, name=name)
        )

    low, high = coordinates.min().to_numpy(), coordinates.max().to_numpy()
    margin = 0.05 * (high - low) + 1e-9
    x, y = (Axis(low[i] - margin[i], high[i] + margin[i], title=f"t-SNE {i + 1}") for i in (0, 1))
    if len(members) == 1:
        return Chart(x, y, marks, 700, 560, title)
    marks += _label_clusters(members, high - low + 2 * margin)
    return Chart(x, y, marks, 700, 560, title, dict(sorted(colours.items())))


def _label_clusters(members: Mapping[str, pd.DataFrame], extent: np.ndarray) -> list[Texts]:
    """Labels for the groups that form a cluster, omitting any that would overlap an earlier one."""
    labels, label_centres = [], np.empty((0, 2))
    for name, points in members.items():
        subsample = points.to_numpy()[:: max(1, len(points) // 100)] / extent
        distances = np.linalg.norm(subsample[:, None] - subsample, axis=2)
        densities = (distances < _NEIGHBOURHOOD_RADIUS).mean(axis=1)
        centre = subsample[densities.argmax()]
        is_cluster = len(points) >= _MIN_CLUSTER_SIZE and densities.max() >= _MIN_CLUSTERED_FRACTION
        if is_cluster and not (abs(label_centres - centre) < _LABEL_SIZE).all(axis=1).any():
            label_centres = np.vstack([label_centres, centre])
            x, y = centre * extent
            labels.append(Texts(x, y, truncate_label(name, 20), bold=True, halo=True, name=name))
    return labels
