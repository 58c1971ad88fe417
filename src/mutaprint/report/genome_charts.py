"""Per-sample charts that need the mutations' positions: the rainfall plot and strand bias."""

import numpy as np
import pandas as pd

from mutaprint.report.charts.rainfall import build_rainfall_chart
from mutaprint.report.charts.strand_bias import build_strand_bias_charts
from mutaprint.report.graphics.chart import Chart


class GenomeCharts:
    """Indexes the tables by sample once, and builds one sample's charts on request."""

    def __init__(self, variants: pd.DataFrame | None, strand_bias: pd.DataFrame | None) -> None:
        self._variants, self._strand_bias = variants, strand_bias
        self._variant_rows, self._source_by_stratum, self._test_rows = {}, {}, {}
        if variants is not None and "distance" in variants:
            self._variant_rows = variants.groupby("source_sample", observed=True).indices
            self._source_by_stratum = (
                variants.groupby("sample", observed=True)["source_sample"].first().to_dict()
            )
        if strand_bias is not None:
            self._test_rows = strand_bias.groupby("sample", observed=True).indices

    @property
    def source_samples(self) -> list[str]:
        """The samples, before stratification, that have a rainfall plot."""
        return list(self._variant_rows)

    @property
    def tested_samples(self) -> list[str]:
        return list(self._test_rows)

    def has_charts(self, samples: pd.Index) -> np.ndarray:
        return samples.isin([*self._source_by_stratum, *self._test_rows])

    def build_rainfall_charts(self, sample: str) -> list[Chart]:
        """A stratum of a sample gets the plot of the whole sample."""
        source_sample = self._source_by_stratum.get(sample, sample)
        if self._variants is None or source_sample not in self._variant_rows:
            return []
        variants = self._variants.iloc[self._variant_rows[source_sample]]
        return [build_rainfall_chart(variants, title=f"Rainfall plot of {source_sample}")]

    def build_strand_bias_charts(self, sample: str) -> list[Chart]:
        if self._strand_bias is None or sample not in self._test_rows:
            return []
        return build_strand_bias_charts(self._strand_bias.iloc[self._test_rows[sample]], sample)

    def build_charts(self, sample: str) -> list[Chart]:
        return self.build_strand_bias_charts(sample) + self.build_rainfall_charts(sample)
