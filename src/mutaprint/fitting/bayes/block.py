"""Observations in the model's units, in which an activity of 1 is the typical burden of the tissue."""

from dataclasses import dataclass

import numpy as np

from mutaprint.fitting.interface import Observations

# A uniform component with this share keeps one outlying mutation from activating a signature.
OUTLIER_SHARE = 1e-4


@dataclass(frozen=True)
class SampleBlock:
    """The mean of `counts` is `size_factors` * (activities @ profiles) + `background`.

    All arrays are float, (sample, channel), except `has_known_burden`: bool, (sample,).
    """

    counts: np.ndarray
    size_factors: np.ndarray
    background: np.ndarray
    coverage: np.ndarray
    """The fraction of the genome's mutations in each channel that was observed; 0 if unknown."""
    has_known_burden: np.ndarray

    def select_rows(self, rows: np.ndarray) -> SampleBlock:
        return SampleBlock(**{name: table[rows] for name, table in vars(self).items()})


@dataclass(frozen=True)
class TissueIndex:
    """The tissues of the training samples, sorted. All other tissues share one further code."""

    names: np.ndarray
    typical_burdens: np.ndarray

    @classmethod
    def from_observations(cls, observations: Observations) -> TissueIndex:
        names, codes = np.unique(observations.tissues.astype(str), return_inverse=True)
        is_known = np.isfinite(observations.genome_fraction)
        log_burdens = np.log(
            observations.counts.sum(axis=1)[is_known] / observations.genome_fraction[is_known]
        )
        cohort_mean = log_burdens.mean() if is_known.any() else 0.0
        sums = np.bincount(codes[is_known], log_burdens, len(names) + 1)
        sample_counts = np.bincount(codes[is_known], minlength=len(names) + 1)
        return cls(names, np.exp((sums + 0.1 * cohort_mean) / (sample_counts + 0.1)))

    def __len__(self) -> int:
        return len(self.typical_burdens)

    def encode(self, observations: Observations) -> np.ndarray:
        names = observations.tissues.astype(str)
        return np.where(np.isin(names, self.names), np.searchsorted(self.names, names), len(self.names))

    def build_block(self, observations: Observations) -> SampleBlock:
        is_known = np.isfinite(observations.genome_fraction)
        fractions = np.where(is_known, observations.genome_fraction, 0)
        typical_totals = fractions * self.typical_burdens[self.encode(observations)]
        expected_totals = np.where(is_known, typical_totals, observations.counts.sum(axis=1))
        opportunity = np.maximum(observations.opportunity, 1e-6)
        return SampleBlock(
            counts=observations.counts.astype(float),
            size_factors=opportunity * expected_totals[:, None],
            background=observations.background,
            coverage=np.minimum(opportunity * fractions[:, None], 1),
            has_known_burden=is_known,
        )
