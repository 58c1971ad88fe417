"""t-SNE on a nearest-neighbour graph, with repulsion by FFT on a grid (Linderman et al. 2019).

Positions are complex numbers, so that one operation handles both coordinates.
"""

from functools import cache

import numpy as np
from scipy import fft

# Uniform affinities to 15 neighbours give much the same map as a perplexity of 30 (Boehm et al. 2022).
NEIGHBOUR_COUNT = 15
EXAGGERATION, EXAGGERATED_ITERATIONS, ITERATIONS = 12, 60, 200
MAX_STEP = 5.0
# Up to this many points, exact repulsion is the faster.
MAX_EXACT_POINTS = 250
GRID_SIZE = 80


def compute_tsne(points: np.ndarray) -> np.ndarray:
    """Coordinates for the rows of `points`, by gradient descent from their first principal components."""
    points = points - points.mean(axis=0)
    components = points @ np.linalg.eigh(points.T @ points).eigenvectors[:, [-1, -2]]
    positions = (components @ [1, 1j] / components[:, 0].std() * 1e-2).astype(np.complex64)
    neighbours = _find_neighbours(points.astype(np.float32), min(NEIGHBOUR_COUNT, (len(points) - 1) // 2))
    compute_repulsion = compute_exact_repulsion if len(points) <= MAX_EXACT_POINTS else compute_grid_repulsion
    velocities = np.zeros_like(positions)
    for iteration in range(ITERATIONS):
        exaggeration = EXAGGERATION if iteration < EXAGGERATED_ITERATIONS else 1
        forces = _compute_attraction(positions, neighbours) + compute_repulsion(positions) / exaggeration
        velocities = 0.85 * velocities + len(points) * forces
        velocities /= np.maximum(1, abs(velocities) / MAX_STEP)
        positions += velocities
    return np.column_stack([positions.real, positions.imag]).astype(float)


def _find_neighbours(points: np.ndarray, count: int) -> np.ndarray:
    """The indices of each point's `count` nearest neighbours: (count, point)."""
    distances = np.vecdot(points, points) / 2 - points @ points.T
    np.fill_diagonal(distances, np.inf)
    return np.argpartition(distances, count, axis=1)[:, :count].T.copy()


def _compute_attraction(positions: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    differences = positions.take(neighbours) - positions
    edge_forces = differences * (1 / (1 + differences.real**2 + differences.imag**2))
    forces = edge_forces.sum(axis=0)
    np.subtract.at(forces, neighbours.ravel(), edge_forces.ravel())
    return forces / (2 * neighbours.size)


def compute_exact_repulsion(positions: np.ndarray) -> np.ndarray:
    differences = positions[:, None] - positions
    kernel = 1 / (1 + abs(differences) ** 2)
    return np.vecdot(kernel**2, differences) / (kernel.sum() - len(positions))


def compute_grid_repulsion(positions: np.ndarray) -> np.ndarray:
    """Convolve the points' bilinear histogram with the kernel, and interpolate the result at the points."""
    coordinates = np.array([positions.real, positions.imag])
    coordinates -= coordinates.min(axis=1, keepdims=True)
    # The spacing takes few distinct values, so that the kernels' transforms can be cached.
    spacing = 1.1 ** np.ceil(np.log(coordinates.max() / (GRID_SIZE - 2)) / np.log(1.1))
    (x, y), corners = np.modf(coordinates / np.float32(spacing))
    width = 2 * GRID_SIZE
    cells = (corners[0] * width + corners[1]).astype(int) + np.array([[0], [1], [width], [width + 1]])
    weights = np.array([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y])
    density = np.bincount(cells.ravel(), weights.ravel(), width**2).astype(np.float32)
    spectrum = fft.fft2(density.reshape(width, width))
    kernel_spectrum, force_spectrum = _transform_kernels(float(spacing))
    # By Parseval's theorem, this is the sum of the kernel over all pairs of points.
    normalizer = np.vdot(spectrum, kernel_spectrum * spectrum).real / width**2
    return (fft.ifft2(spectrum * force_spectrum).take(cells) * weights).sum(axis=0) / normalizer


@cache
def _transform_kernels(spacing: float) -> tuple[np.ndarray, np.ndarray]:
    steps = fft.fftfreq(2 * GRID_SIZE) * 2 * GRID_SIZE * spacing
    offsets = (steps[:, None] + 1j * steps).astype(np.complex64)
    kernel = 1 / (1 + abs(offsets) ** 2)
    return fft.fft2(kernel).real, fft.fft2(offsets * kernel**2)
