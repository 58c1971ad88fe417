"""An interval for each channel of each signature."""

import numpy as np

from mutaprint.discovery.consensus import Replicates

_NORMAL_QUANTILE = 1.645  # For 90% intervals.
# The Fisher information treats the activities and the other signatures as known. This factor on the variance
# allows for that, and is checked by the coverage in the simulations of benchmarks/discovery.py.
_VARIANCE_INFLATION = 3.0


def compute_channel_intervals(
    signatures: np.ndarray, information: np.ndarray, replicates: Replicates
) -> np.ndarray:
    """Wald intervals, (2, signature, channel), from the sampling variance plus that between restarts."""
    deviations = np.square(replicates.profiles - signatures) * replicates.is_present[:, :, None]
    restart_variance = deviations.sum(axis=0) / np.maximum(replicates.is_present.sum(axis=0), 1)[:, None]
    half_width = _NORMAL_QUANTILE * np.sqrt(_VARIANCE_INFLATION / (information + 1) + restart_variance)
    return np.clip([signatures - half_width, signatures + half_width], 0, 1)
