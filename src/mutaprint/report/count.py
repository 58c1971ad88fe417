"""The page and the charts of `count`: strand bias and rainfall plots."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from mutaprint.io.provenance import Run
from mutaprint.report.chart_files import make_figure_stems, save_charts
from mutaprint.report.charts.strand_bias import PLOTTED_RESOLUTIONS, SIGNIFICANCE_LEVEL
from mutaprint.report.genome_charts import GenomeCharts
from mutaprint.report.graphics.chart import Chart
from mutaprint.report.page import render_template
from mutaprint.report.table import TableFilter

# Not report.html, so that `count` and `fit` can share a directory.
COUNT_REPORT_FILE_NAME = "count.html"
MAX_PAGE_SAMPLES = 24


def write_count_report(
    directory: Path,
    run: Run,
    variants: pd.DataFrame | None,
    strand_bias: pd.DataFrame | None,
    *,
    report: bool = True,
    figures: str | None = None,
) -> None:
    """Write count.html and figures/, with rainfall plots if `variants` has distances."""
    charts = GenomeCharts(variants, strand_bias)
    builders: dict[str, tuple[Sequence[str], Callable[[str], list[Chart]]]] = {
        "strand_bias": (charts.tested_samples, charts.build_strand_bias_charts),
        "rainfall": (charts.source_samples, charts.build_rainfall_charts),
    }
    if figures:
        for prefix, (samples, build_charts) in builders.items():
            stems = make_figure_stems(samples, prefix)
            save_charts({stem: build_charts(sample) for sample, stem in stems.items()}, directory, figures)
    if report:
        tests = None if strand_bias is None else _select_tests(strand_bias)
        page = render_template(
            "count.html",
            warnings=run.warnings,
            charts=charts,
            max_samples=MAX_PAGE_SAMPLES,
            tests=tests,
            filters=[] if tests is None else _build_filters(tests),
            significance_level=SIGNIFICANCE_LEVEL,
        )
        (directory / COUNT_REPORT_FILE_NAME).write_text(page, encoding="utf-8")


def _select_tests(tests: pd.DataFrame) -> pd.DataFrame:
    """The plotted tests and every significant one, by ascending q."""
    is_selected = tests["resolution"].isin(PLOTTED_RESOLUTIONS) | (tests["q"] < SIGNIFICANCE_LEVEL)
    return tests[is_selected].sort_values("q", kind="stable")


def _build_filters(tests: pd.DataFrame) -> list[TableFilter]:
    return [
        TableFilter.from_significance(tests["q"] < SIGNIFICANCE_LEVEL),
        *(TableFilter.from_column(name, tests[name]) for name in ("sample", "strand", "resolution")),
    ]
