"""Short HTML summaries of results, for their `_repr_html_` methods. They have no scripts."""

from collections.abc import Mapping, Sequence

import pandas as pd
from markupsafe import Markup

from mutaprint.io.provenance import Run
from mutaprint.report.charts.association_graph import build_network
from mutaprint.report.charts.spectra import build_spectrum
from mutaprint.report.compare import build_signature_charts
from mutaprint.report.evaluate import EvaluationTables, build_score_curves, tabulate_pooled_errors
from mutaprint.report.fit.cohort_page import build_sample_table
from mutaprint.report.fit.figure_charts import build_sample_charts
from mutaprint.report.fit.views import FitTables, FitView
from mutaprint.report.formatting import format_number
from mutaprint.report.graphics.chart import Chart
from mutaprint.report.page import render_template
from mutaprint.report.training import build_loss_curves

MAX_ROWS = 10
MAX_SPECTRA = 4


def render_count_summary(
    title: str, run: Run, matrices: Mapping[str, pd.DataFrame], summary: pd.DataFrame
) -> str:
    """The cohort's total spectrum in the first mutation types, and the records counted and skipped."""
    charts = [
        build_spectrum(matrix.sum(axis=1), title=f"{name}, all samples", height=110)
        for name, matrix in list(matrices.items())[:MAX_SPECTRA]
    ]
    return _render_summary(title, run, charts, summary.loc[:, (summary != 0).any()])


def render_fit_summary(title: str, result: FitTables) -> str:
    """One sample's charts, or a cohort's exposures, and the first rows of the report's sample table."""
    view = FitView.from_result(result)
    samples = view.samples.index
    charts = build_sample_charts(view, samples[0]) if len(samples) == 1 else [view.main.build_cohort_chart()]
    table = build_sample_table(view, samples[:MAX_ROWS]).set_index("Sample")
    return _render_summary(title, result.run, charts, table, len(samples))


def render_signature_summary(title: str, run: Run, signatures: pd.DataFrame, matches: pd.DataFrame) -> str:
    """For `discover` and `compare`: the first signatures' spectra, and their matches."""
    charts = build_signature_charts(signatures, matches.head(MAX_SPECTRA), None)
    return _render_summary(title, run, list(charts.values()), matches)


def render_association_summary(title: str, run: Run, associations: pd.DataFrame) -> str:
    """The network, and the tests with the smallest p."""
    network = build_network(associations, fdr=run.options["fdr"], seed=run.options["seed"])
    tested = associations.dropna(subset="p").sort_values("p", kind="stable")
    return _render_summary(title, run, [network], tested.set_index("signature"))


def render_evaluation_summary(result: EvaluationTables) -> str:
    """Each method's L1 error by number of mutations."""
    charts, table = [build_score_curves(result.scores)], tabulate_pooled_errors(result.scores)
    return _render_summary("Mean L1 error by number of mutations", result.run, charts, table)


def render_training_summary(title: str, run: Run, history: pd.DataFrame) -> str:
    """The loss curves, and the last epoch."""
    return _render_summary(title, run, [build_loss_curves(history)], history.set_index("epoch").tail(1))


def _render_summary(
    title: str, run: Run, charts: Sequence[Chart], table: pd.DataFrame, row_count: int | None = None
) -> str:
    return render_template(
        "notebook.html",
        title=title,
        warnings=run.warnings,
        charts=charts,
        table=Markup(
            table.head(MAX_ROWS).to_html(escape=True, border=0, na_rep="", float_format=format_number)
        ),
        omitted_row_count=max((row_count or len(table)) - MAX_ROWS, 0),
    )
