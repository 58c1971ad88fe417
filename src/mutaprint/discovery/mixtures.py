"""Approximate a signature by a mixture of a few known ones."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import nnls

from mutaprint.common.arrays import compute_cosine_matrix, normalize_l2

# Four of some dozens of signatures reproduce almost any flat spectrum at cosine 0.95. A mixture is convincing
# only from this Pearson correlation, which ignores the flat level, by number of parts.
MIN_CORRELATION_BY_PART_COUNT = {2: 0.96, 3: 0.975, 4: 0.99}
MAX_PARTS = max(MIN_CORRELATION_BY_PART_COUNT)
_MIN_COSINE_GAIN = 0.01


@dataclass(frozen=True)
class Mixture:
    shares: np.ndarray
    """(known signature,): sums to 1, unless no known signature overlaps the target."""
    cosine: float
    correlation: float

    @property
    def part_count(self) -> int:
        return int(np.count_nonzero(self.shares))

    @property
    def is_convincing(self) -> bool:
        return self.correlation >= MIN_CORRELATION_BY_PART_COUNT.get(self.part_count, np.inf)


def fit_mixture(signature: np.ndarray, known: np.ndarray) -> Mixture:
    """Forward selection, then backward elimination of each part that adds under 0.01 to the cosine."""
    squared_norm = float(signature @ signature)

    def fit_parts(parts: list[int]) -> tuple[float, list[int], np.ndarray]:
        weights, residual_norm = nnls(known[parts].T, signature)
        # The residual of a least-squares fit is orthogonal to the fit.
        return max(1 - residual_norm**2 / squared_norm, 0.0) ** 0.5, parts, weights

    def fit_best(choices: list[list[int]]) -> tuple[float, list[int], np.ndarray]:
        return max(map(fit_parts, choices), key=lambda fit: fit[0])

    cosine, parts, weights = fit_parts([int(compute_cosine_matrix(signature[None], known).argmax())])
    # Candidates are limited to the support of the full NNLS solution.
    candidates = np.flatnonzero(nnls(known.T, signature, maxiter=30 * len(known))[0]).tolist()
    while len(parts) <= MAX_PARTS and (unused := [part for part in candidates if part not in parts]):
        cosine, parts, weights = fit_best([[*parts, part] for part in unused])
    while len(parts) > 1:
        reduced = fit_best([[part for part in parts if part != removed] for removed in parts])
        if len(parts) <= MAX_PARTS and cosine - reduced[0] >= _MIN_COSINE_GAIN:
            break
        cosine, parts, weights = reduced
    shares = np.zeros(len(known))
    shares[parts] = weights / max(weights.sum(), 1e-30)
    reconstruction = shares @ known
    correlation = normalize_l2(reconstruction - reconstruction.mean()) @ normalize_l2(
        signature - signature.mean()
    )
    return Mixture(shares, min(cosine, 1.0), float(correlation))
