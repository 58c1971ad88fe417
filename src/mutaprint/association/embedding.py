"""A two-dimensional embedding of a cohort, in which samples with similar exposures are close."""

import numpy as np
import pandas as pd

from mutaprint.common.arrays import normalize_rows
lazy from mutaprint.association.tsne import compute_tsne

MAX_SAMPLES = 3_000
MIN_SAMPLES = 5
# Relative to the points' standard deviation. It separates samples with equal exposures.
_JITTER = 1e-3


def compute_tsne_embedding(exposures: pd.DataFrame, *, seed: int = 0) -> pd.DataFrame | None:
    """t-SNE coordinates `x` and `y` for samples in rows, or None with fewer than MIN_SAMPLES distinct ones.

    Counts and shares are compared by Hellinger distance, which ignores the burden; values that can be
    negative, by Euclidean distance. A cohort with more than MAX_SAMPLES is subsampled at random.
    """
    rng = np.random.default_rng(seed)
    exposures = exposures.dropna()
    exposures = exposures[(exposures != 0).any(axis=1)]
    if len(exposures) > MAX_SAMPLES:
        exposures = exposures.sample(MAX_SAMPLES, random_state=rng)
    points = exposures.to_numpy(dtype=float)
    if (points >= 0).all():
        points = np.sqrt(normalize_rows(points))
    if points.shape[1] < 2 or len({row.tobytes() for row in points.round(9)}) < MIN_SAMPLES:
        return None
    points = points / points.std(axis=0).max() + rng.normal(0, _JITTER, points.shape)
    return pd.DataFrame(compute_tsne(points), exposures.index, ["x", "y"])
