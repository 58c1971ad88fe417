"""One-to-one matching and clustering of signatures by cosine similarity."""

import numpy as np
lazy from scipy.cluster.hierarchy import fcluster, linkage
lazy from scipy.optimize import linear_sum_assignment

from mutaprint.common.arrays import compute_cosine_matrix


def match_one_to_one(similarity: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns of a maximum matching at `threshold`; of several, that of highest similarity."""
    is_close = similarity >= threshold
    rows, columns = linear_sum_assignment(is_close * (min(is_close.shape) + similarity), maximize=True)
    is_matched = is_close[rows, columns]
    return rows[is_matched], columns[is_matched]


def cluster_by_cosine(rows: np.ndarray, threshold: float, origins: np.ndarray | None = None) -> np.ndarray:
    """Cluster labels from 0, by average linkage down to the cosine `threshold`.

    Rows with equal `origins` are never in one cluster.
    """
    if len(rows) < 2:
        return np.zeros(len(rows), dtype=int)
    distances = 1 - compute_cosine_matrix(rows.astype(float), rows.astype(float))
    if origins is not None:
        distances[origins[:, None] == origins] = len(rows) ** 2
    tree = linkage(distances[np.triu_indices(len(rows), 1)], "average")
    return fcluster(tree, 1 - threshold, "distance") - 1
