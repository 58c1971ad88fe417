"""The page and the charts of `discover`."""

from dataclasses import replace
from pathlib import Path
from typing import Protocol

import pandas as pd

from mutaprint.discovery.matching import FIXED, KNOWN_COSINE, Matching
from mutaprint.io.provenance import Run
from mutaprint.report.charts.curves import build_curves
from mutaprint.report.charts.distributions import build_burden_chart
from mutaprint.report.charts.embedding import build_embedding_chart
from mutaprint.report.charts.forest import build_forest_plot
from mutaprint.report.charts.heatmap import build_heatmap
from mutaprint.report.charts.spectra import build_spectrum
from mutaprint.report.charts.stacked_bars import build_stacked_bars
from mutaprint.report.compare import MAX_SPECTRA, build_matching_charts, build_signature_charts
from mutaprint.report.graphics.chart import MUTED_COLOUR, Chart, Segments, build_linear_axis, build_log_axis
from mutaprint.report.page import write_report_files
from mutaprint.report.table import TableFilter

EXPERIMENT_FDR = 0.05


class DiscoveryTables(Protocol):
    """The part of `discover`'s result that is reported."""

    @property
    def signatures(self) -> pd.DataFrame: ...
    @property
    def exposures(self) -> pd.DataFrame: ...
    @property
    def matches(self) -> pd.DataFrame: ...
    @property
    def counts(self) -> pd.DataFrame: ...
    @property
    def ranks(self) -> pd.DataFrame | None: ...
    @property
    def lower(self) -> pd.DataFrame | None: ...
    @property
    def upper(self) -> pd.DataFrame | None: ...
    @property
    def prevalence(self) -> pd.DataFrame | None: ...
    @property
    def dropped(self) -> pd.DataFrame | None: ...
    @property
    def group_tests(self) -> pd.DataFrame | None: ...
    @property
    def background(self) -> pd.DataFrame | None: ...
    @property
    def losses(self) -> pd.DataFrame | None: ...
    @property
    def latent_contributions(self) -> pd.DataFrame | None: ...
    @property
    def embedding(self) -> pd.DataFrame | None: ...
    @property
    def cancer_types(self) -> pd.Series | None: ...
    @property
    def comparison(self) -> Matching | None: ...
    @property
    def decomposed(self) -> object: ...
    @property
    def run(self) -> Run: ...


def write_discovery(directory: Path, result: DiscoveryTables, *, report: bool, figures: str | None) -> None:
    matches, group_tests, group_filters = result.matches, None, []
    if result.group_tests is not None:
        group_tests = result.group_tests.sort_values("q", kind="stable")
        matches = matches.loc[group_tests.index].rename_axis("signature")
        group_tests = group_tests.reset_index()
        group_filters = [TableFilter.from_significance(group_tests["q"] <= EXPERIMENT_FDR)]
    write_report_files(
        directory,
        "discover.html",
        _build_charts(result, matches),
        report=report,
        figures=figures,
        warnings=result.run.warnings,
        result=result,
        matches=matches,
        group_tests=group_tests,
        group_filters=group_filters,
        fdr=EXPERIMENT_FDR,
        fixed_count=(matches["status"] == FIXED).sum(),
        has_decomposition=result.decomposed is not None,
        has_intervals=result.lower is not None,
        threshold=KNOWN_COSINE,
        max_spectra=MAX_SPECTRA,
        mutation_count=result.counts.to_numpy().sum(),
    )


def _build_charts(result: DiscoveryTables, matches: pd.DataFrame) -> dict[str, Chart]:
    """Every chart of the page, by file name. The signatures are in the order of `matches`."""
    interval = None if result.lower is None or result.upper is None else (result.lower, result.upper)
    charts = build_signature_charts(result.signatures, matches, result.comparison, interval)
    if result.comparison is not None:
        charts |= build_matching_charts(result.comparison)
    if result.losses is not None:
        y = build_linear_axis([0, *result.losses.max()], "Mean squared error")
        y = replace(y, labels=[f"{tick:.2g}" for tick in y.ticks])
        charts["losses"] = build_curves(result.losses, x_title="Epoch", y=y)
    elif result.ranks is not None and len(result.ranks) > 1:
        charts |= _build_rank_charts(result.ranks)
    if result.prevalence is not None and result.prevalence.shape[1] > 1:
        charts["prevalence"] = build_heatmap(result.prevalence)
    if result.group_tests is not None and result.background is not None:
        charts["groups"] = build_forest_plot(result.group_tests, EXPERIMENT_FDR)
        background = result.background.iloc[:, 0]
        charts["background"] = build_spectrum(
            background, title="The controls' background", shares=True, height=110
        )
    totals = result.counts.sum()[result.exposures.index]
    charts["exposures"] = build_stacked_bars(result.exposures[totals > 0], result.cancer_types)
    charts["burden"] = build_burden_chart(totals, result.cancer_types)
    if result.embedding is not None:
        charts["tsne"] = build_embedding_chart(result.embedding, result.cancer_types)
    return charts


def _build_rank_charts(ranks: pd.DataFrame) -> dict[str, Chart]:
    """The score, the held-out loss and the stability by rank, with a line at the chosen rank."""
    losses = ranks[["held_out_loss", "score"]].set_axis(["held-out loss", "score"], axis=1)
    excess = losses - losses.min() + 1
    stability = ranks[["mean_stability", "min_stability"]].dropna().set_axis(["mean", "lowest"], axis=1)
    excess_axis = build_log_axis(excess, "1 + nats above the minimum")
    stability_axis = build_linear_axis([0, 1, *stability.min()], "Stability")
    charts = {
        "ranks": build_curves(excess, x_title="Rank", y=excess_axis, width=380),
        "stability": build_curves(stability, x_title="Rank", y=stability_axis, width=380),
    }
    rank = ranks["chosen"].idxmax()
    return {
        name: replace(
            chart, marks=[Segments(rank, chart.y.low, rank, chart.y.high, MUTED_COLOUR), *chart.marks]
        )
        for name, chart in charts.items()
    }
