"""The page for a cohort. Python draws the cohort; the page's script draws one sample at a time."""

from itertools import compress

import numpy as np
import pandas as pd

from mutaprint.fitting.flags import FLAG_DESCRIPTIONS
from mutaprint.io.provenance import Run
from mutaprint.report.charts.distributions import build_burden_chart
from mutaprint.report.charts.groups import UNKNOWN_GROUP
from mutaprint.report.charts.stacked_bars import MAX_BARS, list_leading_signatures
from mutaprint.report.fit.findings import FindingRank, get_process_abbreviation
from mutaprint.report.fit.overview import MAX_OVERVIEW_SIGNATURES, Overview
from mutaprint.report.fit.records import RecordList
from mutaprint.report.fit.run_warnings import select_sample_warnings
from mutaprint.report.fit.sample_card import build_card_records, convert_to_data_uris
from mutaprint.report.fit.summary import PROBABILITY_TITLES
from mutaprint.report.fit.views import ClassView, FitView
from mutaprint.report.formatting import TextColumn
from mutaprint.report.graphics.chart import Axis, Chart
from mutaprint.report.page import render_template
from mutaprint.report.serialization import embed_json, encode_integers
from mutaprint.report.table import MAX_TABLE_ROWS

MAX_SAMPLE_DATA_BYTES = 12_000_000
MAX_SPECTRUM_CELLS = 6_000_000
MAX_GENOME_CHART_SAMPLES = 300
MAX_GENOME_CHART_BYTES = 20_000_000

# A reconstruction is stored as integer fractions of the sample's total.
_RECONSTRUCTION_RESOLUTION = 10_000
_TABLE_FORMATS = {"Mutations": "integer", "TMB": "general", "Cosine": "precise"} | dict.fromkeys(
    PROBABILITY_TITLES.values(), "probability"
)


def render_cohort_page(view: FitView, run: Run) -> str:
    samples, sample_data = _encode_samples_within_budget(view, run)
    mutation_counts = view.main.fit.samples["mutations"]
    return render_template(
        "fit.html",
        view=view,
        warnings=run.warnings,
        sample_count=len(view.samples),
        tissue_count=len(set(view.samples["tissue"].dropna()) - {UNKNOWN_GROUP, ""}),
        median_mutation_count=mutation_counts.median(),
        overview=Overview(view),
        max_overview_signatures=MAX_OVERVIEW_SIGNATURES,
        flag_descriptions=FLAG_DESCRIPTIONS,
        max_bars=MAX_BARS,
        burden=build_burden_chart(mutation_counts, view.samples["tissue"], links=True),
        sample_table=build_sample_table(view, samples),
        table_formats=_TABLE_FORMATS,
        spectrum_charts=[_build_empty_charts(class_view) for class_view in view.classes],
        sample_data=sample_data,
    )


def _build_empty_charts(view: ClassView) -> tuple[Chart, Chart]:
    """A spectrum and a residual chart whose bars and tick labels the script sets."""
    zeros, blank_labels = np.zeros(len(view.axis.bar_labels)), [" " * 7] * 5
    spectrum_y = Axis(0, 4, range(5), blank_labels, view.unit, grid=True)
    residual_y = Axis(-2, 2, range(-2, 3), blank_labels, "Residual", grid=True)
    return view.axis.build_chart(zeros, zeros, y=spectrum_y, height=150), view.axis.build_residual_chart(
        zeros, y=residual_y
    )


def build_sample_table(view: FitView, samples: pd.Index) -> pd.DataFrame:
    rows = view.samples.loc[samples]
    labels = [get_process_abbreviation(process) for process in view.findings.processes]
    is_detected = view.findings.get_ranks(samples) == FindingRank.DETECTED
    leading_signatures = list_leading_signatures(view.main.get_assigned_shares(samples))
    table = pd.DataFrame(
        {
            "Sample": samples,
            "Tissue": rows["tissue"] if (rows["tissue"] != UNKNOWN_GROUP).any() else "",
            "Assay": rows["assay"] if rows["assay"].nunique() > 1 else "",
            "Mutations": rows["mutations"],
            "TMB": rows.get("tmb"),
            "Detected": [", ".join(compress(labels, mask)) for mask in is_detected.tolist()],
            "Leading signatures": list(map(", ".join, leading_signatures)),
            **{title: rows.get(column) for column, title in PROBABILITY_TITLES.items()},
            "Cosine": rows["cosine"],
            "Flags": rows["flags"].str.replace("_", " ").str.replace(";", ", "),
        }
    )
    return table.loc[:, (table.notna() & (table != "")).any()]


def _encode_samples_within_budget(view: FitView, run: Run) -> tuple[pd.Index, str]:
    """The first samples, as many as `MAX_SAMPLE_DATA_BYTES` allows, and their cards' data."""
    bar_count = sum(len(class_view.axis.bar_labels) for class_view in view.classes)
    samples = view.samples.index[: min(MAX_TABLE_ROWS, MAX_SPECTRUM_CELLS // bar_count + 1)]
    run_warnings = select_sample_warnings(run, view.samples.index.tolist())
    while True:
        record_lists = build_card_records(view, samples, run_warnings)
        record_lists |= _build_genome_chart_records(view, samples)
        data = embed_json(
            {
                "recordLists": {name: record_list.encode() for name, record_list in record_lists.items()},
                "spectra": [_encode_spectra(class_view, samples) for class_view in view.classes],
            }
        )
        if len(data) <= MAX_SAMPLE_DATA_BYTES or len(samples) == 1:
            return samples, data
        samples = samples[: max(1, int(0.95 * len(samples) * MAX_SAMPLE_DATA_BYTES / len(data)))]


def _encode_spectra(view: ClassView, samples: pd.Index) -> dict[str, object]:
    observed, reconstructed = view.get_spectra(samples)
    scale = _RECONSTRUCTION_RESOLUTION / observed.sum(axis=1, keepdims=True).clip(min=1)
    return {
        "labels": view.axis.bar_labels,
        "observed": encode_integers(observed.round()),
        "reconstructed": encode_integers((reconstructed * scale).round()),
        "resolution": _RECONSTRUCTION_RESOLUTION,
    }


def _build_genome_chart_records(view: FitView, samples: pd.Index) -> dict[str, RecordList]:
    """Rainfall and strand bias charts for the first samples, and a marker for those left without."""
    sample_indices: list[int] = []
    uris: list[str] = []
    omitted_indices, size = [], 0
    for rank, index in enumerate(np.flatnonzero(view.genome_charts.has_charts(samples)).tolist()):
        if rank < MAX_GENOME_CHART_SAMPLES and size < MAX_GENOME_CHART_BYTES:
            sample_uris = convert_to_data_uris(view.genome_charts.build_charts(samples[index]))
            sample_indices += [index] * len(sample_uris)
            uris += sample_uris
            size += sum(map(len, sample_uris))
        else:
            omitted_indices.append(index)
    texts = TextColumn.from_values(np.array(uris, dtype=object))
    return {
        "genome_charts": RecordList.from_columns(sample_indices, len(samples), text=texts),
        "omitted_genome_charts": RecordList.from_columns(omitted_indices, len(samples)),
    }
