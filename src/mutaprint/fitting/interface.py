"""The input and output types of every estimator. Arrays have one row per sample."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

PRESENT_SHARE = 0.05
INTERVAL = (0.05, 0.95)
MIN_ARTEFACT_FRACTION = 0.2


@dataclass(frozen=True)
class Observations:
    """Counts, with their assay and sample metadata. Per-channel arrays may be read-only views."""

    counts: np.ndarray
    tissues: np.ndarray
    """Names, with "" for unknown."""
    opportunity: np.ndarray
    """Each channel's context frequency in the assay, divided by that in the genome."""
    background: np.ndarray
    """Expected driver hotspot mutations in each channel, which no signature should explain."""
    genome_fraction: np.ndarray
    """The fraction of the genome that was sequenced; NaN if the count is uninformative about the burden."""
    assay_kinds: np.ndarray
    """The `AssayType` of each sample."""
    preservation: np.ndarray
    """The `Preservation` of each sample."""

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, rows: slice | np.ndarray) -> Observations:
        return Observations(*(getattr(self, item.name)[rows] for item in fields(self)))


@dataclass(frozen=True)
class Estimate:
    """Genome-wide shares of each signature. A field is None if the estimator does not provide it."""

    exposures: np.ndarray
    """The posterior mean."""
    assignment: np.ndarray
    """A sparse point estimate, with exact zeros."""
    lower: np.ndarray | None = None
    upper: np.ndarray | None = None
    p_present: np.ndarray | None = None
    """The probability of a share of at least PRESENT_SHARE."""
    p_active: np.ndarray | None = None
    """The probability of a share above 0."""
    prior: np.ndarray | None = None
    """The mean shares of the sample's tissue."""
    processes: dict[str, np.ndarray] = field(default_factory=dict)
    """Probabilities by name ("hrd", "mmrd", "pole"); NaN where not assessed."""
    process_priors: dict[str, np.ndarray] = field(default_factory=dict)
    """The prevalence of each process in the sample's tissue."""
    artefact_fractions: dict[str, np.ndarray] = field(default_factory=dict)
    """By artefact type, the posterior mean fraction of the observed mutations."""
    artefact_counts: np.ndarray | None = None
    """(sample, channel): the posterior mean number of artefacts."""
    p_artefacts: np.ndarray | None = None
    """The probability that at least a fifth of the mutations are artefacts."""
    unexplained_fraction: np.ndarray | None = None
    """The fraction of the mutations that no signature of the catalogue explains."""
    has_unexplained_signal: np.ndarray | None = None
    r_hat: np.ndarray | None = None
    """The split R-hat of each sample's Markov chains; NaN for a sample that needed none."""
    is_unconverged: np.ndarray | None = None

    @property
    def has_artefacts(self) -> np.ndarray:
        return np.zeros(len(self.exposures), bool) if self.p_artefacts is None else self.p_artefacts > 0.5

    def count_flagged_artefacts(self) -> np.ndarray:
        """Each sample's expected artefacts; 0 in a sample that more probably has few or none."""
        if self.artefact_counts is None:
            return np.zeros(len(self.exposures))
        return self.artefact_counts.sum(axis=1, dtype=float) * self.has_artefacts

    def replace_rows(self, rows: np.ndarray, other: Estimate) -> Estimate:
        """A copy in which the samples at `rows` have the values of `other`."""

        def merge(values: Any, new_values: Any) -> Any:
            if isinstance(values, dict):
                return {name: merge(array, new_values[name]) for name, array in values.items()}
            if values is None or new_values is None:
                return values
            merged = values.copy()
            merged[rows] = new_values
            return merged

        return Estimate(**{name: merge(values, getattr(other, name)) for name, values in vars(self).items()})
