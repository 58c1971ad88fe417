"""Corrections for multiple testing. Importing SciPy's would take longer than a whole `count`."""

import numpy as np


def adjust_benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """Benjamini-Hochberg q-values along the last axis. A NaN is not counted as a test, and stays NaN."""
    order = np.argsort(p_values, axis=-1)
    test_counts = (~np.isnan(p_values)).sum(axis=-1, keepdims=True)
    scaled = np.take_along_axis(p_values, order, -1) * test_counts / np.arange(1, p_values.shape[-1] + 1)
    q_values = np.empty(p_values.shape)
    np.put_along_axis(q_values, order, np.fmin.accumulate(scaled[..., ::-1], axis=-1)[..., ::-1], -1)
    return np.minimum(q_values, 1)
