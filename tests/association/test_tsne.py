import numpy as np
import pytest
from scipy.spatial import KDTree

from mutaprint.association.tsne import compute_exact_repulsion, compute_grid_repulsion, compute_tsne


@pytest.mark.parametrize("scale", [0.01, 1, 4])
def test_grid_repulsion_approximates_the_exact_sum(scale):
    positions = (np.random.default_rng(0).normal(0, scale, (600, 2)) @ [1, 1j]).astype(np.complex64)
    expected = compute_exact_repulsion(positions)
    assert np.linalg.norm(compute_grid_repulsion(positions) - expected) < 0.1 * np.linalg.norm(expected)


def test_clusters_in_many_dimensions_are_separated():
    rng, clusters = np.random.default_rng(0), np.arange(600) % 20
    coordinates = compute_tsne(np.eye(20)[clusters] + rng.normal(0, 0.1, (600, 20)))
    neighbours = KDTree(coordinates).query(coordinates, 6)[1]
    assert (clusters[neighbours] == clusters[:, None]).mean() > 0.99
