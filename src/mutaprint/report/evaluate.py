"""The page and the charts of `evaluate`."""

from pathlib import Path
from typing import Protocol

import pandas as pd

from mutaprint.evaluation.scoring import ALL_TISSUES
from mutaprint.io.provenance import Run
from mutaprint.report.charts.curves import build_curves
from mutaprint.report.charts.heatmap import build_heatmap
from mutaprint.report.graphics.chart import Chart, build_linear_axis, truncate_label
from mutaprint.report.graphics.palette import DIVERGING_COLOURS
from mutaprint.report.page import write_report_files

MAX_TISSUES = 40
MAX_SIGNATURES = 20

_MEASURE_TITLES = {"l1": "L1 error (lower is better)", "pearson": "Pearson correlation (higher is better)"}


class EvaluationTables(Protocol):
    """The part of `evaluate`'s result that is reported."""

    @property
    def scores(self) -> pd.DataFrame: ...
    @property
    def bias(self) -> pd.DataFrame: ...
    @property
    def run(self) -> Run: ...


def write_evaluation_report(
    directory: Path, result: EvaluationTables, *, report: bool, figures: str | None
) -> None:
    write_report_files(
        directory,
        "evaluate.html",
        _build_charts(result.scores, result.bias),
        report=report,
        figures=figures,
        warnings=result.run.warnings,
        scores=result.scores,
        bias=result.bias,
        summary=tabulate_pooled_errors(result.scores),
        sample_count=result.scores.loc[result.scores["tissue"] == ALL_TISSUES, "samples"].max(),
    )


def _build_charts(scores: pd.DataFrame, bias: pd.DataFrame) -> dict[str, Chart | list[Chart]]:
    charts: dict[str, Chart | list[Chart]] = {
        measure: build_score_curves(scores, measure) for measure in _MEASURE_TITLES
    }
    return charts | {"l1_by_tissue": _build_tissue_curves(scores), "bias": _build_bias_heatmaps(bias)}


def tabulate_pooled_errors(scores: pd.DataFrame) -> pd.DataFrame:
    """The L1 error over all tissues, with methods in rows and numbers of mutations in columns."""
    return _pivot_by_depth(scores[scores["tissue"] == ALL_TISSUES], "method", "l1").T


def build_score_curves(scores: pd.DataFrame, measure: str = "l1", tissue: str = ALL_TISSUES) -> Chart:
    """Each method's "l1" or "pearson" against the number of mutations, with its interval."""
    rows = scores[scores["tissue"] == tissue]
    values, lower, upper = (
        _pivot_by_depth(rows, "method", measure + suffix) for suffix in ("", "_lower", "_upper")
    )
    # All single tissues share one y-axis range.
    comparable = scores[(scores["tissue"] == ALL_TISSUES) == (tissue == ALL_TISSUES)]
    y = build_linear_axis(
        [0, *comparable[measure], *comparable[f"{measure}_upper"]], _MEASURE_TITLES[measure]
    )
    title = "" if tissue == ALL_TISSUES else f"{truncate_label(tissue)} ({int(rows['samples'].max()):,})"
    return build_curves(values, lower=lower, upper=upper, x_title="Mutations", y=y, title=title, width=400)


def _build_tissue_curves(scores: pd.DataFrame) -> list[Chart]:
    """The L1 error in each of the largest tissues, if there are several."""
    sizes = scores[scores["tissue"] != ALL_TISSUES].groupby("tissue")["samples"].max()
    tissues = sorted(sizes.nlargest(MAX_TISSUES).index) if len(sizes) > 1 else []
    return [build_score_curves(scores, "l1", tissue) for tissue in tissues]


def _build_bias_heatmaps(bias: pd.DataFrame) -> list[Chart]:
    """For each method, the signed error of the signatures with the largest bias under any method."""
    largest = bias["bias"].abs().groupby(bias["signature"]).max().nlargest(MAX_SIGNATURES)
    limit = max(round(largest.max(), 2), 0.02)
    return [
        build_heatmap(
            _pivot_by_depth(rows, "signature", "bias").reindex(columns=largest.index),
            low=-limit,
            high=limit,
            colours=DIVERGING_COLOURS,
            title=truncate_label(method),
            width=400,
        )
        for method, rows in bias.groupby("method", sort=False)
    ]


def _pivot_by_depth(rows: pd.DataFrame, columns: str, values: str) -> pd.DataFrame:
    """One row per number of mutations, in ascending order with "all" last."""
    rows = rows.astype({"mutations": str})
    depths = sorted(rows["mutations"].unique(), key=lambda depth: (not depth.isdigit(), len(depth), depth))
    return rows.pivot(index="mutations", columns=columns, values=values).loc[depths, rows[columns].unique()]
