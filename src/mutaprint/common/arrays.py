"""Row-wise array helpers. `normalize_rows` also accepts JAX arrays."""

from typing import Any

import numpy as np

Array = Any


def normalize_rows(values: Array) -> Array:
    """Each row scaled to sum to 1."""
    return values / values.sum(axis=-1, keepdims=True)


def normalize_l2(rows: np.ndarray) -> np.ndarray:
    """Rows scaled to unit Euclidean length; a row of zeros is unchanged."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-30)


def compute_cosine_matrix(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The cosine similarity of each row of `first` with each row of `second`."""
    return np.minimum(normalize_l2(first) @ normalize_l2(second).T, 1)


def compute_row_cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The cosine similarity of corresponding rows; NaN where either row is all zeros."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.vecdot(first, second) / np.linalg.norm(first, axis=-1) / np.linalg.norm(second, axis=-1)
