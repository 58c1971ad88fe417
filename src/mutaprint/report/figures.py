"""The reports' charts as matplotlib figures, to adjust and to publish.

Each function is named after its chart, as in matplotlib and seaborn. Tables of samples have the samples in
rows, and `groups` is each sample's tissue or cancer type.
"""

import pandas as pd
from matplotlib.figure import Figure

from mutaprint.common.errors import UsageError
from mutaprint.fitting.results import ClassFit
from mutaprint.report.charts.association_graph import build_network
from mutaprint.report.charts.distributions import build_burden_chart, build_exposure_by_group
from mutaprint.report.charts.embedding import build_embedding_chart
from mutaprint.report.charts.forest import build_forest_plot
from mutaprint.report.charts.heatmap import build_heatmap
from mutaprint.report.charts.spectra import build_spectrum
from mutaprint.report.charts.stacked_bars import build_stacked_bars, select_legend_colours
from mutaprint.report.evaluate import build_score_curves
from mutaprint.report.fit.figure_charts import build_sample_charts
from mutaprint.report.fit.views import FitView
from mutaprint.report.genome_charts import GenomeCharts
from mutaprint.report.graphics.canvas import draw_figure
from mutaprint.report.training import build_loss_curves
from mutaprint.resources.annotations import load_annotations


def spectrum(
    values: pd.Series,
    reconstruction: pd.Series | None = None,
    *,
    interval: tuple[pd.Series, pd.Series] | None = None,
    title: str = "",
) -> Figure:
    """One sample's counts, or one signature, by channel. `interval` is (lower, upper)."""
    is_signature = bool((values % 1 != 0).any() and values.sum() < 1.01)
    return draw_figure(
        build_spectrum(values, reconstruction, interval=interval, title=title, shares=is_signature)
    )


def sample(fit: ClassFit, name: str) -> Figure:
    """A sample's spectrum and reconstruction, its exposures, and its findings and flags."""
    if name not in fit.samples.index:
        raise UsageError(f"the fit has no sample {name!r}")
    return draw_figure(*build_sample_charts(FitView([fit], fit.findings), name))


def stacked_bars(shares: pd.DataFrame, groups: pd.Series | None = None) -> Figure:
    """The cohort's exposures, by group. Rows are scaled to sum to 1."""
    shares = shares.div(shares.sum(axis=1), axis=0).fillna(0)
    colours = {name: annotation.colour for name, annotation in load_annotations().items()}
    return draw_figure(
        build_stacked_bars(shares, groups, colours=select_legend_colours(shares, groups, colours))
    )


def burden(mutations: pd.Series, groups: pd.Series | None = None) -> Figure:
    """The number of mutations of each sample, by group."""
    return draw_figure(build_burden_chart(mutations, groups))


def tsne_map(coordinates: pd.DataFrame, groups: pd.Series | None = None) -> Figure:
    """The embedding that `associate` and `discover` return, coloured by group."""
    return draw_figure(build_embedding_chart(coordinates, groups))


def heatmap(table: pd.DataFrame, *, low: float = 0, high: float = 1) -> Figure:
    """A table of numbers, such as the similarities from `compare`."""
    return draw_figure(build_heatmap(table, low=low, high=high))


def network(associations: pd.DataFrame, *, fdr: float = 0.05, seed: int = 0) -> Figure:
    """The significant rows of `associate`'s table, as a bipartite network."""
    return draw_figure(build_network(associations, fdr=fdr, seed=seed))


def scores(table: pd.DataFrame, measure: str = "l1", tissue: str = "all") -> Figure:
    """`evaluate`'s "l1" or "pearson" against the number of mutations."""
    return draw_figure(build_score_curves(table, measure, tissue))


def loss_curves(history: pd.DataFrame) -> Figure:
    """The losses of `train`, by epoch."""
    return draw_figure(build_loss_curves(history))


def plot_exposure_by_group(exposures: pd.Series, groups: pd.Series, *, control: str | None = None) -> Figure:
    """One signature's exposure in each group, with the group `control` first."""
    return draw_figure(
        build_exposure_by_group(exposures, groups, y_title=str(exposures.name or ""), control=control)
    )


def plot_group_excess(group_tests: pd.DataFrame, *, fdr: float = 0.05) -> Figure:
    """Each group's mutations in excess of the controls, from `discover` with `control`."""
    return draw_figure(build_forest_plot(group_tests, fdr))


def plot_rainfall(variants: pd.DataFrame, sample: str) -> Figure:
    """One sample's rainfall plot, from the mutations of a run with `stratify_by="clustering"`."""
    if not (charts := GenomeCharts(variants, None).build_rainfall_charts(sample)):
        raise UsageError(
            f"`variants` has no distances for sample {sample!r}: count with `stratify_by=clustering`"
        )
    return draw_figure(*charts)


def plot_strand_bias(tests: pd.DataFrame, sample: str) -> Figure:
    """One sample's mutations on each strand, from the table `strand_bias`."""
    if not (charts := GenomeCharts(None, tests).build_strand_bias_charts(sample)):
        raise UsageError(f"`tests` has no sample {sample!r}")
    return draw_figure(*charts)
