"""A fit's tables, selected and aligned for display."""

from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from typing import Protocol

import numpy as np
import pandas as pd

from mutaprint.fitting.flags import FLAG_DESCRIPTIONS
from mutaprint.fitting.results import ClassFit
from mutaprint.io.provenance import Run
from mutaprint.report.charts.plot_layouts import PLOT_LAYOUTS
from mutaprint.report.charts.spectra import get_spectrum_axis
from mutaprint.report.charts.stacked_bars import build_stacked_bars, select_legend_colours
from mutaprint.report.fit.findings import FindingsView, find_indices
from mutaprint.report.genome_charts import GenomeCharts
from mutaprint.report.graphics.chart import Chart
from mutaprint.report.graphics.palette import assign_colours

MIN_DISPLAYED_SHARE = 0.02
MIN_DISPLAYED_TISSUE_MEAN = 0.1
RESIDUAL_FLAGS = frozenset({"unexplained_signal", "poor_fit"})


class FitTables(Protocol):
    """The part of a `FitResult` that is reported."""

    @property
    def classes(self) -> Mapping[str, ClassFit]: ...
    @property
    def run(self) -> Run: ...
    @property
    def findings(self) -> pd.DataFrame: ...
    @property
    def variants(self) -> pd.DataFrame | None: ...
    @property
    def strand_bias(self) -> pd.DataFrame | None: ...


@cache
def split_flags(flags: str) -> tuple[str, ...]:
    return tuple(filter(None, flags.split(";")))


@cache
def describe_flags(flags: str) -> tuple[str, ...]:
    return tuple(FLAG_DESCRIPTIONS.get(flag, flag) for flag in split_flags(flags))


class ClassView:
    """The fit of one mutation type. Methods that take `samples` accept samples that it lacks."""

    def __init__(self, fit: ClassFit) -> None:
        self.fit = fit
        self.name = fit.mutation_type.name
        layout = PLOT_LAYOUTS[fit.mutation_type.plot_layout]
        self.noun, self.unit = layout.noun, layout.unit
        self.axis = get_spectrum_axis(fit.mutation_type)
        self.aetiologies = fit.catalogue.aetiologies
        self.flags = fit.samples["flags"].fillna("")
        self.has_intervals = bool(fit.estimates["lower"].notna().any())
        # The exposures of a sample with no mutations are only the prior, so they are never drawn.
        self.has_mutations = fit.samples["mutations"] > 0

    @cached_property
    def legend_colours(self) -> dict[str, str]:
        return select_legend_colours(
            self.fit.exposures[self.has_mutations], self.fit.samples["tissue"], self.fit.catalogue.colours
        )

    @cached_property
    def colours(self) -> dict[str, str]:
        """A colour for every signature, consistent with the cohort's chart."""
        names = self.fit.exposures.mean().sort_values(ascending=False).index
        return assign_colours(names, self.fit.catalogue.colours) | self.legend_colours

    @cached_property
    def flag_masks(self) -> dict[str, pd.Series]:
        """For each flag that occurs, the samples that have it."""
        combinations = {flags: split_flags(flags) for flags in self.flags.unique()}
        names = dict.fromkeys(flag for flags in combinations.values() for flag in flags)
        return {
            flag: self.flags.isin([key for key, flags in combinations.items() if flag in flags])
            for flag in names
        }

    def build_cohort_chart(self, *, links: bool = False) -> Chart:
        return build_stacked_bars(
            self.fit.exposures[self.has_mutations],
            self.fit.samples["tissue"],
            colours=self.legend_colours,
            is_flagged=(self.flags != "")[self.has_mutations].to_numpy(),
            links=links,
        )

    def get_assigned_shares(self, samples: pd.Index) -> pd.DataFrame:
        """The expected shares of the assigned signatures. An improbable signature can have a large one."""
        shares = self.fit.exposures.where(self.fit.assignment > 0, 0)
        return shares[self.has_mutations].reindex(samples, fill_value=0)

    def get_spectra(self, samples: pd.Index) -> tuple[np.ndarray, np.ndarray]:
        """Observed and reconstructed counts, each (sample, bar)."""
        present = samples[self.fit.samples.index.get_indexer(samples) >= 0]
        observed, reconstructed = (
            self.axis.sum_channels(table.reindex(columns=samples, fill_value=0)).T
            for table in (self.fit.counts[present], self.fit.reconstruct(present).fillna(0))
        )
        return observed, reconstructed

    def select_exposures(self, samples: pd.Index) -> pd.DataFrame:
        """Each sample's major, assigned and tissue-typical signatures, sorted by sample and then by share.

        Columns: sample_index, signature, share, assigned, tissue_mean, lower, upper, p_present.
        """
        fit, names = self.fit, self.fit.exposures.columns
        sample_indices = np.flatnonzero(self.has_mutations.reindex(samples, fill_value=False))
        mutated = samples[sample_indices]
        shares, assigned = (
            fit.exposures.loc[mutated].to_numpy(),
            fit.assignment.loc[mutated, names].to_numpy(),
        )
        means = pd.DataFrame(dtype=float) if fit.tissue_means is None else fit.tissue_means
        tissue_means = means.reindex(index=fit.samples.loc[mutated, "tissue"], columns=names).to_numpy(float)

        is_displayed = (
            (shares >= MIN_DISPLAYED_SHARE) | (assigned > 0) | (tissue_means >= MIN_DISPLAYED_TISSUE_MEAN)
        )
        rows, columns = np.nonzero(is_displayed)
        table = {
            "sample_index": sample_indices[rows],
            "signature": pd.Categorical.from_codes(columns, names),
            "share": shares[rows, columns],
            "assigned": assigned[rows, columns],
            "tissue_mean": tissue_means[rows, columns],
        }
        estimate_rows = find_indices(mutated, fit.estimates["sample"])
        # Each cell's row of `estimates`. Other samples fill an extra last row; -1 selects the appended NaN.
        estimate_indices = np.full((len(mutated) + 1, len(names)), -1, np.int32)
        estimate_indices[estimate_rows, find_indices(names, fit.estimates["signature"])] = np.arange(
            len(estimate_rows)
        )
        for column in ("lower", "upper", "p_present"):
            table[column] = np.append(fit.estimates[column].to_numpy(float), np.nan)[
                estimate_indices[rows, columns]
            ]
        # Shares are at most 1, so this key orders by sample and then by descending share.
        order = np.argsort(2 * rows - table["share"], kind="stable")
        return pd.DataFrame({column: values[order] for column, values in table.items()}, copy=False)


class FitView:
    """Every mutation type of a fit, with the findings. The first type is the main one."""

    def __init__(
        self,
        fits: Iterable[ClassFit],
        findings: pd.DataFrame,
        variants: pd.DataFrame | None = None,
        strand_bias: pd.DataFrame | None = None,
    ) -> None:
        self.classes = [ClassView(fit) for fit in fits]
        self.main = self.classes[0]
        samples = self.main.fit.samples
        for view in self.classes[1:]:
            others = view.fit.samples.loc[
                samples.index.get_indexer(view.fit.samples.index) < 0, ["tissue", "assay"]
            ]
            samples = pd.concat([samples, others]) if len(others) else samples
        self.samples = samples.assign(flags=samples["flags"].fillna(""))
        self.findings = FindingsView(findings, self.samples.index)
        self.genome_charts = GenomeCharts(variants, strand_bias)

    @classmethod
    def from_result(cls, result: FitTables) -> FitView:
        return cls(result.classes.values(), result.findings, result.variants, result.strand_bias)
