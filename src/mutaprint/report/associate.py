"""The page and the charts of `associate`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

import numpy as np
import pandas as pd

from mutaprint.io.provenance import Run
from mutaprint.report.charts.association_graph import MAX_EDGES, build_network
from mutaprint.report.charts.distributions import build_burden_chart, build_exposure_by_group
from mutaprint.report.charts.embedding import build_embedding_chart
from mutaprint.report.formatting import format_count, format_p_value
from mutaprint.report.graphics.chart import Chart, truncate_label
from mutaprint.report.page import write_report_files
from mutaprint.report.table import TableFilter

MAX_NETWORKS = 8
MAX_GROUP_CHARTS = 12

# A variable with at least this many levels gets a network of its own.
_MIN_LEVELS_FOR_OWN_NETWORK = 8
_MEASURE_NAMES = {"shares": "share", "counts": "log(1 + count)", "weights": "weight"}


class AssociationTables(Protocol):
    """The part of `associate`'s result that is reported."""

    @property
    def associations(self) -> pd.DataFrame: ...
    @property
    def exposures(self) -> pd.DataFrame: ...
    @property
    def tested_exposures(self) -> pd.DataFrame: ...
    @property
    def variables(self) -> pd.DataFrame: ...
    @property
    def control_levels(self) -> Mapping[str, str]: ...
    @property
    def mutations(self) -> pd.Series | None: ...
    @property
    def groups(self) -> pd.Series | None: ...
    @property
    def embedding(self) -> pd.DataFrame | None: ...
    @property
    def patient_count(self) -> int | None: ...
    @property
    def measure(self) -> str: ...
    @property
    def run(self) -> Run: ...


def write_association_report(
    directory: Path, result: AssociationTables, *, report: bool, figures: str | None
) -> None:
    associations, fdr = result.associations, result.run.options["fdr"]
    tested = associations.dropna(subset="p").sort_values("p", kind="stable")
    untested = associations[associations["p"].isna()].groupby(["variable", "note"], sort=False).size()
    is_significant = tested["q"] <= fdr
    directions = pd.Series(np.where(tested["effect"] > 0, "raised", "lowered"))
    write_report_files(
        directory,
        "associate.html",
        _build_charts(result, tested),
        report=report,
        figures=figures,
        warnings=result.run.warnings,
        tested=tested.assign(note=tested["note"].str.partition(":")[0] if len(tested) else ""),
        untested=untested.rename("tests").rename_axis(["variable", "reason"]).reset_index(),
        filters=[
            TableFilter.from_significance(is_significant),
            TableFilter.from_column("direction", directions),
            *(TableFilter.from_column(name, tested[name]) for name in ("signature", "variable", "level")),
        ],
        significant_count=is_significant.sum(),
        sample_count=len(result.exposures),
        patient_count=result.patient_count,
        control_levels=result.control_levels,
        measure_name=_MEASURE_NAMES[result.measure],
        covariates=result.run.options["covariates"],
        fdr=fdr,
        max_edges=MAX_EDGES,
    )


def _build_charts(result: AssociationTables, tested: pd.DataFrame) -> dict[str, Chart]:
    """By file name: the networks, exposure by group, the t-SNE map and the burden, where there are data."""
    networks = _build_networks(tested, result.run.options["fdr"], result.run.options["seed"])
    charts = {f"network.{number}": chart for number, chart in enumerate(networks, start=1)}
    group_charts = _build_group_charts(result, tested)
    charts |= {f"groups.{number}": chart for number, chart in enumerate(group_charts, start=1)}
    if result.embedding is not None:
        title = format_count(len(result.embedding), "sample")
        charts["tsne"] = build_embedding_chart(result.embedding, result.groups, title=title)
    if result.mutations is not None:
        charts["burden"] = build_burden_chart(result.mutations, result.groups)
    return charts


def _build_networks(tested: pd.DataFrame, fdr: float, seed: int) -> list[Chart]:
    level_counts = tested.groupby("variable", sort=False)["level"].nunique()
    separate = level_counts.index[level_counts >= _MIN_LEVELS_FOR_OWN_NETWORK][: MAX_NETWORKS - 1]
    subsets = [
        tested[~tested["variable"].isin(separate)],
        *(tested[tested["variable"] == name] for name in separate),
    ]
    return [build_network(subset, fdr=fdr, seed=seed) for subset in subsets if (subset["q"] <= fdr).any()]


def _build_group_charts(result: AssociationTables, tested: pd.DataFrame) -> list[Chart]:
    """The pairs of a signature and a categorical variable with the smallest p.

    With a control level these are drawn whatever their q; otherwise two significant ones per variable.
    """
    if result.control_levels:
        pairs = tested[tested["variable"].isin(list(result.control_levels))].drop_duplicates(
            ["signature", "variable"]
        )
    else:
        significant = tested[(tested["level"].fillna("") != "") & (tested["q"] <= result.run.options["fdr"])]
        pairs = significant.drop_duplicates(["signature", "variable"]).groupby("variable").head(2)
    pairs = pairs.head(MAX_GROUP_CHARTS)
    return [
        build_exposure_by_group(
            result.tested_exposures[signature],
            result.variables[variable],
            y_title=_MEASURE_NAMES[result.measure],
            title=f"{truncate_label(signature)} by {truncate_label(variable)} (q {format_p_value(q)})",
            control=result.control_levels.get(variable),
        )
        for signature, variable, q in zip(pairs["signature"], pairs["variable"], pairs["q"], strict=True)
    ]
