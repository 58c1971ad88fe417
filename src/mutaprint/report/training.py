"""The loss curves of `train`."""

import pandas as pd

from mutaprint.report.charts.curves import build_curves
from mutaprint.report.graphics.chart import Chart
from mutaprint.report.graphics.svg import render_svg


def build_loss_curves(history: pd.DataFrame) -> Chart:
    losses = history.set_index("epoch")[["training_loss", "validation_loss"]]
    losses = losses.set_axis(["training", "validation"], axis=1).dropna(axis=1, how="all")
    return build_curves(losses, x_title="Epoch", y="Loss", width=560, height=300)


def render_loss_curve(history: pd.DataFrame) -> str:
    """A complete SVG file."""
    return str(render_svg(build_loss_curves(history)))
