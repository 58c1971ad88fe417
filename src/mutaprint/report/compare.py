"""The page and the charts of `compare`. `discover` shows the charts too."""

from pathlib import Path
from typing import Protocol

import pandas as pd

from mutaprint.discovery.matching import FIXED
from mutaprint.io.provenance import Run
from mutaprint.report.charts.heatmap import build_heatmap
from mutaprint.report.charts.spectra import build_spectrum
from mutaprint.report.graphics.chart import Axis, Chart, Mark, Points, Texts, truncate_label
from mutaprint.report.graphics.palette import NEGATIVE_COLOUR, POSITIVE_COLOUR
from mutaprint.report.page import write_report_files

MAX_SPECTRA = 120
MAX_HEATMAPS = 3


class MatchingTables(Protocol):
    @property
    def matches(self) -> pd.DataFrame: ...
    @property
    def similarity(self) -> pd.DataFrame: ...
    @property
    def overlap(self) -> pd.DataFrame: ...
    @property
    def reconstructions(self) -> pd.DataFrame: ...


class ComparisonTables(MatchingTables, Protocol):
    """The part of `compare`'s result that is reported."""

    @property
    def signatures(self) -> pd.DataFrame: ...
    @property
    def run(self) -> Run: ...


def write_comparison_report(
    directory: Path, result: ComparisonTables, *, report: bool, figures: str | None
) -> None:
    write_report_files(
        directory,
        "compare.html",
        build_matching_charts(result) | build_signature_charts(result.signatures, result.matches, result),
        report=report,
        figures=figures,
        warnings=result.run.warnings,
        matches=result.matches,
        reference_count=result.similarity.shape[1],
        threshold=result.run.options["threshold"],
        max_spectra=MAX_SPECTRA,
    )


def build_matching_charts(matching: MatchingTables) -> dict[str, Chart]:
    """By file name: a Venn diagram for each catalogue, and a heatmap for the first `MAX_HEATMAPS`."""
    charts, first_column = {}, 0
    for number, (title, counts) in enumerate(matching.overlap.iterrows(), start=1):
        charts[f"overlap.{number}"] = _build_venn_diagram(counts, str(title))
        similarity = matching.similarity.iloc[:, first_column : first_column + counts["references"]]
        first_column += counts["references"]
        if number <= MAX_HEATMAPS:
            charts[f"similarity.{number}"] = build_heatmap(similarity, title=truncate_label(title, 80))
    return charts


def _build_venn_diagram(counts: pd.Series, catalogue_title: str) -> Chart:
    """A row of `overlap`. The number of matched references is in brackets if it differs."""
    signature_matches, reference_matches = counts["signatures_matched"], counts["references_matched"]
    labels = [
        str(counts["signatures"] - signature_matches),
        str(signature_matches)
        + ("" if signature_matches == reference_matches else f" ({reference_matches})"),
        str(counts["references"] - reference_matches),
    ]
    marks: list[Mark] = [
        Points([115, 205], 90, [POSITIVE_COLOUR, NEGATIVE_COLOUR], 85, opacity=0.28),
        Texts([75, 160, 245], 90, labels, size=18, bold=True),
        Texts([150], 190, "These signatures", POSITIVE_COLOUR, size=12, anchor="end", bold=True),
        Texts(
            [170],
            190,
            truncate_label(catalogue_title, 22),
            NEGATIVE_COLOUR,
            size=12,
            anchor="start",
            bold=True,
        ),
    ]
    return Chart(Axis(0, 320), Axis(0, 200), marks, 320, 200)


def build_signature_charts(
    signatures: pd.DataFrame,
    matches: pd.DataFrame,
    matching: MatchingTables | None,
    interval: tuple[pd.DataFrame, pd.DataFrame] | None = None,
) -> dict[str, Chart]:
    """Each signature, with the sum of its parts as rings. Files are numbered, as names are users' text."""
    charts = {}
    for number, (name, row) in enumerate(matches.head(MAX_SPECTRA).iterrows(), start=1):
        title, reconstruction = truncate_label(name), None
        if matching is not None and row["status"] != FIXED:
            title += f" ({row['status']}): {row['parts']}, cosine {row['parts_cosine']:.2f}"
            reconstruction = matching.reconstructions[name]
        charts[f"signature.{number}"] = build_spectrum(
            signatures[name],
            reconstruction,
            interval=(interval[0][name], interval[1][name]) if interval else None,
            title=title,
            shares=True,
            height=110,
        )
    return charts
