"""Assemble a page: one HTML file that contains its styles, scripts and charts."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from mutaprint.common.version import __version__
from mutaprint.report.formatting import build_fragment, format_code_spans, format_count, format_list
from mutaprint.report.graphics.chart import Chart, truncate_label
from mutaprint.report.graphics.svg import render_svg
from mutaprint.report.table import TableFilter, render_table
lazy from mutaprint.report.chart_files import save_charts

REPORT_FILE_NAME = "report.html"

_TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")


class _PlaceholderRecord:
    """A record whose every field is "{field}", for a template that a script fills."""

    def __getitem__(self, field: str) -> str:
        return f"{{{field}}}"


def render_template(template_name: str, **context: object) -> str:
    return _create_environment().get_template(template_name).render(**context)


def write_report_files(
    directory: Path,
    template_name: str,
    charts: Mapping[str, Chart | list[Chart]],
    *,
    report: bool,
    figures: str | None,
    **context: object,
) -> None:
    """Write report.html if `report`, and each of `charts` to figures/ if `figures` names a format."""
    if figures:
        save_charts(charts, directory, figures)
    if report:
        page = render_template(template_name, charts=charts, **context)
        (directory / REPORT_FILE_NAME).write_text(page, encoding="utf-8")


@cache
def _read_asset(name: str) -> Markup:
    return Markup((_TEMPLATE_DIRECTORY / name).read_text(encoding="utf-8"))


@cache
def _create_environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATE_DIRECTORY),
        autoescape=True,
        extensions=["jinja2.ext.do"],
        auto_reload=False,
        optimized=False,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.globals.update(
        render_svg=render_svg,
        render_table=render_table,
        filter_by=TableFilter.from_column,
        build_fragment=build_fragment,
        read_asset=_read_asset,
        placeholder_record=_PlaceholderRecord(),
        version=__version__,
    )
    environment.filters.update(
        format_code_spans=format_code_spans,
        format_count=format_count,
        format_list=format_list,
        format_integer="{:,.0f}".format,
        truncate_label=truncate_label,
    )
    return environment
