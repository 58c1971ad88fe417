"""A network's output for a block of samples, before it is summarised into an `Estimate`."""

from dataclasses import dataclass, field

import numpy as np

from mutaprint.fitting.neural.share_distribution import ShareDistribution

# `ArtefactPrediction.probability` is that of at least this artefact fraction.
CONTAMINATED_FRACTION = 0.2


@dataclass(frozen=True)
class ArtefactPrediction:
    counts: np.ndarray
    """(samples, channels) posterior mean number of artefacts."""
    fractions: np.ndarray
    """(samples, artefact types) posterior mean fractions of the observed counts."""
    probability: np.ndarray
    """(samples,) probability that artefacts are at least CONTAMINATED_FRACTION of the counts."""


@dataclass(frozen=True)
class NetworkPrediction:
    mean_shares: np.ndarray
    """(samples, signatures) posterior mean shares of the tumour's own mutations."""
    distribution: ShareDistribution | None = None
    """None if the architecture gives a point estimate only."""
    process_probabilities: dict[str, np.ndarray] = field(default_factory=dict)
    """(samples,) for each process that the model calls in some tissue."""
    artefacts: ArtefactPrediction | None = None
