"""Write the pages and figures of a fit."""

from pathlib import Path

from mutaprint.common.progress import track
from mutaprint.report.fit.cohort_page import render_cohort_page
from mutaprint.report.fit.sample_page import render_sample_pages
from mutaprint.report.fit.views import FitTables, FitView
from mutaprint.report.formatting import make_file_stems
from mutaprint.report.page import REPORT_FILE_NAME
lazy from mutaprint.report.chart_files import save_charts
lazy from mutaprint.report.fit.figure_charts import build_figure_charts

SAMPLE_REPORT_DIRECTORY_NAME = "reports"


def write_fit_report(
    directory: Path,
    result: FitTables,
    *,
    report: bool = True,
    sample_reports: bool = False,
    figures: str | None = None,
) -> None:
    """Write report.html, reports/ with one page per sample, and figures/ in the format `figures`."""
    view = FitView.from_result(result)
    if figures:
        save_charts(build_figure_charts(view), directory, figures)
    if report:
        if len(view.samples) == 1:
            page = next(render_sample_pages(view, result.run, show_all_warnings=True))
        else:
            page = render_cohort_page(view, result.run)
        (directory / REPORT_FILE_NAME).write_text(page, encoding="utf-8")
    if sample_reports:
        sample_directory = directory / SAMPLE_REPORT_DIRECTORY_NAME
        sample_directory.mkdir()
        stems = make_file_stems(view.samples.index.tolist())
        pages = render_sample_pages(view, result.run)
        for stem, page in zip(stems, track(pages, "Writing sample reports", len(stems)), strict=True):
            (sample_directory / f"{stem}.html").write_text(page, encoding="utf-8")
