"""The sentences and facts that open a sample's results."""

from functools import cache
from operator import itemgetter

import numpy as np
import pandas as pd

from mutaprint.report.charts.stacked_bars import list_leading_signatures
from mutaprint.report.fit.findings import (
    DETECTED,
    INCONCLUSIVE,
    NOT_DETECTED,
    RANKS_BY_CALL,
    get_process_name,
)
from mutaprint.report.fit.views import ClassView, FitView, split_flags
from mutaprint.report.formatting import format_array, format_list, format_probability
from mutaprint.report.graphics.chart import truncate_label

PROBABILITY_TITLES = {"p_hrd": "P(HRD)", "p_mmrd": "P(MMRd)", "p_pole": "P(POLE)"}

_MAX_NAMED_ITEMS = 3
_MIN_SUMMARISED_SHARE = 0.1
# The text of each column of samples.tsv that is listed under the sample's name.
_FACT_FORMATTERS = {
    "tissue": lambda tissue: f"Tissue: {truncate_label(tissue, 80)}",
    "assay": lambda assay: f"Assay: {truncate_label(assay, 80)}",
    "tmb": lambda tmb: f"TMB: {tmb:,.1f} per Mb",
    "artefact_fraction": "Artefacts: {:.0%}".format,
    "unexplained_fraction": "Unexplained: {:.0%}".format,
} | {
    column: lambda probability, title=title: f"{title}: {format_probability(probability)}"
    for column, title in PROBABILITY_TITLES.items()
}


def format_facts(samples: pd.DataFrame) -> np.ndarray:
    """One line for each row of samples.tsv. Missing columns and values are omitted."""
    rounded = samples.round(3)
    facts = {
        column: format_array(rounded[column], formatter)
        for column, formatter in _FACT_FORMATTERS.items()
        if column in samples
    }
    if "artefact_type" in samples:
        facts["artefact_fraction"] += format_array(
            samples["artefact_type"].replace("", None), lambda name: f" ({name.replace('_', ' ')})"
        )
    return np.array(
        [" · ".join(filter(None, row)) for row in zip(*facts.values(), strict=True)], dtype=object
    )


def summarize_samples(view: FitView, samples: pd.Index) -> list[list[str]]:
    """For each sample, a sentence on what was detected, what is inconclusive, and its largest signatures."""
    names = [get_process_name(process) for process in view.findings.processes]
    summarize_calls = cache(lambda ranks: _summarize_calls(names, ranks))
    rank_rows = map(tuple, view.findings.get_ranks(samples).tolist())
    return [
        [*summarize_calls(ranks), exposure_sentence]
        for ranks, exposure_sentence in zip(rank_rows, _summarize_exposures(view.main, samples), strict=True)
    ]


def _summarize_calls(process_names: list[str], ranks: tuple[int, ...]) -> list[str]:
    ranked = sorted(zip(ranks, process_names, strict=True), key=itemgetter(0))
    names = {
        call: [name for rank, name in ranked if rank in call_ranks]
        for call, call_ranks in RANKS_BY_CALL.items()
    }
    if not any(names.values()):
        return []
    if not names[DETECTED] and not names[NOT_DETECTED]:
        return ["Every finding is inconclusive: no process could be shown or ruled out."]
    sentences = [
        f"Detected: {format_list(names[DETECTED])}." if names[DETECTED] else "No process was detected."
    ]
    for call, title in ((INCONCLUSIVE, "Inconclusive"), (NOT_DETECTED, "Not detected")):
        if names[call]:
            sentences.append(f"{title}: {format_list(names[call], _MAX_NAMED_ITEMS)}.")
    return sentences


def _summarize_exposures(view: ClassView, samples: pd.Index) -> list[str]:
    leading_signatures = list_leading_signatures(
        view.get_assigned_shares(samples), "{} ({}%)", _MIN_SUMMARISED_SHARE
    )
    totals = view.fit.samples["mutations"].reindex(samples, fill_value=0).tolist()
    flags = view.flags.reindex(samples, fill_value="").tolist()
    sentences = []
    for total, signatures, sample_flags in zip(totals, leading_signatures, flags, strict=True):
        # Shares that come from the prior are no statement about this sample.
        items = () if "mostly_prior" in split_flags(sample_flags) else signatures
        assigned = f"; mainly assigned to {format_list(items)}"
        counted = f"{view.noun.capitalize()} counted: {total:,.0f}{assigned if items else ''}."
        sentences.append(counted if total else f"No {view.noun} were counted.")
    return sentences
