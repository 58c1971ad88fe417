"""The text of the sample card, which `templates/sample_card.html` lays out for both kinds of page."""

from collections.abc import Iterable, Mapping
from urllib.parse import quote

import numpy as np
import pandas as pd

from mutaprint.report.fit.findings import FindingRank, get_process_abbreviation, get_process_title
from mutaprint.report.fit.records import RecordList
from mutaprint.report.fit.summary import format_facts, summarize_samples
from mutaprint.report.fit.views import RESIDUAL_FLAGS, ClassView, FitView, describe_flags, split_flags
from mutaprint.report.formatting import TextColumn, format_probability
from mutaprint.report.graphics.chart import Chart, truncate_label
from mutaprint.report.graphics.svg import render_svg

_MAX_NAME_LENGTH = 300


def build_card_records(
    view: FitView, samples: pd.Index, run_warnings: Mapping[str, list[str]]
) -> dict[str, RecordList]:
    """The record lists that the template names. Those of a mutation type end in its index."""
    rows, sample_count = view.samples.loc[samples], len(samples)
    names = TextColumn.from_values(samples.to_series(), lambda name: truncate_label(name, _MAX_NAME_LENGTH))
    facts = TextColumn.from_values(format_facts(rows))
    records = {
        "heading": RecordList.from_columns(range(sample_count), sample_count, name=names, facts=facts),
        "summary": RecordList.from_texts(summarize_samples(view, samples)),
        "warnings": RecordList.from_texts(map(describe_flags, rows["flags"].tolist())),
        "run_warnings": RecordList.from_texts(run_warnings[sample] for sample in samples.tolist()),
        **_build_finding_records(view.findings.select_rows(samples), sample_count),
    }
    for index, class_view in enumerate(view.classes):
        class_records = _build_class_records(class_view, samples, is_main=index == 0)
        records |= {f"{name}.{index}": record_list for name, record_list in class_records.items()}
    return records


def convert_to_data_uris(charts: Iterable[Chart]) -> list[str]:
    """Images need no HTML parsing in the page's script, unlike inline SVG."""
    return [
        "data:image/svg+xml," + quote(str(render_svg(chart)).replace('"', "'"), " '=/:<>,()")
        for chart in charts
    ]


def _build_finding_records(findings: pd.DataFrame, sample_count: int) -> dict[str, RecordList]:
    rows = findings[findings["rank"] <= FindingRank.INCONCLUSIVE]
    records = {
        "findings": RecordList.from_columns(
            rows["sample_index"],
            sample_count,
            process=TextColumn.from_values(rows["process"], get_process_title),
            call=TextColumn.from_values(rows["call"]),
            probability=_format_probabilities(rows["probability"]),
            share=_format_percentages(rows["share"]),
            evidence=TextColumn.from_values(rows["evidence"]),
        )
    }
    for rank in (FindingRank.INCONCLUSIVE_IMPROBABLE, FindingRank.NOT_DETECTED):
        rows = findings.loc[findings["rank"] == rank, ["sample_index", "process", "probability"]]
        records[rank.name.lower()] = RecordList.from_columns(
            rows["sample_index"],
            sample_count,
            process=TextColumn.from_values(rows["process"], get_process_abbreviation),
            probability=TextColumn.from_values(
                rows["probability"].astype(float).round(3), format_probability, "not assessed"
            ),
        )
    return records


def _build_class_records(view: ClassView, samples: pd.Index, *, is_main: bool) -> dict[str, RecordList]:
    rows = view.fit.samples.reindex(samples)
    flags = view.flags[view.has_mutations].reindex(samples, fill_value="").tolist()
    needs_residual = np.flatnonzero([not RESIDUAL_FLAGS.isdisjoint(split_flags(text)) for text in flags])
    captions = map(_format_caption, rows["mutations"].tolist(), rows["cosine"].tolist(), strict=True)
    return {
        "caption": RecordList.from_texts([caption] for caption in captions),
        # The main type's flags are among the card's leading warnings.
        "flags": RecordList.from_texts([] if is_main else describe_flags(text) for text in flags),
        "residual": RecordList.from_columns(needs_residual, len(samples)),
        "exposures": _build_exposure_records(view, samples),
    }


def _format_caption(mutation_count: float, cosine: float) -> str:
    if not mutation_count > 0:
        return "None observed" if mutation_count == 0 else "Not in the input"
    return f"{mutation_count:,.0f} observed" + (
        f", reconstructed with cosine {cosine:.3f}" if cosine > 0 else ""
    )


def _build_exposure_records(view: ClassView, samples: pd.Index) -> RecordList:
    table = view.select_exposures(samples)
    # Each sample's bars are scaled so that its largest value spans the track.
    scale = np.fmax(np.fmax(table["share"], table["upper"]), table["tissue_mean"])
    scale = scale.groupby(table["sample_index"]).transform("max")
    # Both bounds in whole percent, as one number, so that each distinct interval is formatted once.
    intervals = (100 * table["lower"]).round() * 1000 + (100 * table["upper"]).round()
    return RecordList.from_columns(
        table["sample_index"],
        len(samples),
        signature=TextColumn.from_values(table["signature"], truncate_label),
        aetiology=TextColumn.from_values(table["signature"], view.aetiologies.__getitem__),
        colour=TextColumn.from_values(table["signature"], view.colours.__getitem__),
        share=_format_percentages(table["share"]),
        interval=TextColumn.from_values(
            intervals, lambda bounds: "{:.0f}\N{EN DASH}{:.0f}%".format(*divmod(bounds, 1000))
        ),
        tissue_mean=_format_percentages(table["tissue_mean"]),
        assigned=TextColumn.from_values(
            table["assigned"].round(3), lambda share: f"{share:.1%}" if share else "0"
        ),
        p_present=_format_probabilities(table["p_present"]),
        share_width=_format_lengths(table["share"] / scale),
        interval_left=_format_lengths(table["lower"] / scale),
        interval_width=_format_lengths((table["upper"] - table["lower"]) / scale),
        tissue_mean_left=_format_lengths(table["tissue_mean"] / scale),
    )


def _format_percentages(shares: pd.Series) -> TextColumn:
    return TextColumn.from_values(shares.astype(float).round(3), "{:.1%}".format)


def _format_probabilities(probabilities: pd.Series) -> TextColumn:
    return TextColumn.from_values(probabilities.astype(float).round(3), format_probability)


def _format_lengths(fractions: pd.Series) -> TextColumn:
    """CSS percentages in steps of 0.4%, which is about a pixel and keeps the codes within one byte."""
    return TextColumn.from_values((250 * fractions).round() / 250, "{:.1%}".format)
