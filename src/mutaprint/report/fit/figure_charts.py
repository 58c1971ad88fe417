"""The charts of a fit's figures. Unlike a page's, they carry their findings and flags as text."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mutaprint.fitting.flags import FLAG_DESCRIPTIONS
from mutaprint.report.chart_files import make_figure_stems
from mutaprint.report.charts.distributions import build_burden_chart
from mutaprint.report.charts.text import build_text_chart
from mutaprint.report.fit.summary import format_facts, summarize_samples
from mutaprint.report.fit.views import RESIDUAL_FLAGS, ClassView, FitView, describe_flags, split_flags
from mutaprint.report.formatting import format_count
from mutaprint.report.graphics.chart import (
    TEXT_COLOUR,
    Bars,
    Chart,
    Points,
    Segments,
    Texts,
    build_category_axis,
    build_linear_axis,
    truncate_label,
)


def build_figure_charts(view: FitView) -> dict[str, Chart | list[Chart]]:
    """By file name: the burden, the cohort in each mutation type, and each of the first samples."""
    charts: dict[str, Chart | list[Chart]] = {
        "burden": build_burden_chart(view.main.fit.samples["mutations"], view.samples["tissue"])
    }
    for class_view in view.classes:
        warnings = [
            f"{format_count(mask.sum(), 'sample')}. {FLAG_DESCRIPTIONS.get(flag, flag)}"
            for flag, mask in class_view.flag_masks.items()
        ]
        notes = [build_text_chart([], warnings)] if warnings else []
        charts[f"cohort.{class_view.name}"] = [class_view.build_cohort_chart(), *notes]
    for sample, stem in make_figure_stems(view.samples.index).items():
        charts[stem] = build_sample_charts(view, sample)
    return charts


def build_sample_charts(view: FitView, sample: str) -> list[Chart]:
    """The charts of every mutation type, followed by the sample's summary and flags."""
    samples = pd.Index([sample])
    charts, warnings = [], list(describe_flags(view.samples.loc[sample, "flags"]))
    for class_view in view.classes:
        if sample in class_view.flags:
            charts += build_class_charts(class_view, sample)
            if class_view is not view.main and class_view.has_mutations[sample]:
                warnings += [
                    f"{class_view.name}. {text}" for text in describe_flags(class_view.flags[sample])
                ]
    sentences = [*format_facts(view.samples.loc[samples]), *summarize_samples(view, samples)[0]]
    return [*charts, *view.genome_charts.build_charts(sample), build_text_chart(sentences, warnings)]


def build_class_charts(view: ClassView, sample: str) -> list[Chart]:
    """The spectrum, the residual if the sample is flagged for it, and the exposures."""
    samples, name = pd.Index([sample]), truncate_label(sample, 60)
    if not view.has_mutations[sample]:
        return [build_text_chart([f"{name}: no {view.noun} were counted."], [])]
    observed, reconstructed = (values[0] for values in view.get_spectra(samples))
    charts = [
        view.axis.build_chart(
            observed, reconstructed, title=f"{name}: observed (bars) and reconstructed (rings)"
        )
    ]
    if not RESIDUAL_FLAGS.isdisjoint(split_flags(view.flags[sample])):
        charts.append(
            view.axis.build_residual_chart(observed - reconstructed, title="Observed minus reconstructed")
        )
    return [*charts, _build_exposure_chart(view, view.select_exposures(samples))]


def _build_exposure_chart(view: ClassView, exposures: pd.DataFrame) -> Chart:
    names, positions = exposures["signature"].tolist(), np.arange(len(exposures))
    x = build_linear_axis(
        [0, *exposures[["share", "upper", "tissue_mean"]].max()], "Share of mutations", percent=True
    )
    marks = (
        Bars(0, positions - 0.32, exposures["share"], 0.64, [view.colours[name] for name in names]),
        Segments(exposures["lower"], positions, exposures["upper"], positions, TEXT_COLOUR, 1.4),
        Points(exposures["tissue_mean"], positions, "#ffffff", 3.5, outline=TEXT_COLOUR),
        Texts(1.02 * x.high, positions, [view.aetiologies[name] for name in names], anchor="start"),
    )
    keys = {
        "share": "Expected shares (bars)",
        "upper": "90% intervals (lines)",
        "tissue_mean": "tissue average (rings)",
    }
    title = ", ".join(text for column, text in keys.items() if exposures[column].notna().any())
    # The last third of the plot area holds the aetiologies.
    x = replace(x, high=1.5 * x.high)
    return Chart(x, build_category_axis(names, reverse=True), marks, 1040, 22 * max(len(names), 1), title)
