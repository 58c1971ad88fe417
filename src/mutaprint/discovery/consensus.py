"""Agreement between restarts: consensus signatures, and the stability of each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mutaprint.common.arrays import compute_cosine_matrix, normalize_l2, normalize_rows
from mutaprint.discovery.similarity import cluster_by_cosine, match_one_to_one

# Components of different restarts are replicates of one signature from this cosine.
REPLICATE_COSINE = 0.85


@dataclass(frozen=True)
class Replicates:
    """Each restart's estimate of each signature."""

    profiles: np.ndarray
    """(restart, signature, channel); zeros where a restart lacks the signature."""

    @classmethod
    def from_clusters(cls, restarts: Sequence[np.ndarray]) -> Replicates:
        """Cluster the components of all `restarts`; those of one restart stay in different clusters."""
        pooled = np.vstack(restarts)
        origins = np.repeat(np.arange(len(restarts)), list(map(len, restarts)))
        labels = cluster_by_cosine(pooled, REPLICATE_COSINE, origins)
        profiles = np.zeros((len(restarts), labels.max(initial=-1) + 1, pooled.shape[1]))
        profiles[origins, labels] = pooled
        return cls(profiles)

    @classmethod
    def from_matches(
        cls, signatures: np.ndarray, restarts: Sequence[np.ndarray], cosine: float
    ) -> Replicates:
        """Match the components of each restart one to one to `signatures`, from `cosine`."""
        profiles = np.zeros((len(restarts), *signatures.shape))
        for matched, components in zip(profiles, restarts, strict=True):
            rows, columns = match_one_to_one(compute_cosine_matrix(signatures, components), cosine)
            matched[rows] = components[columns]
        return cls(profiles)

    @property
    def is_present(self) -> np.ndarray:
        """(restart, signature)."""
        return self.profiles.sum(axis=2) > 0

    @property
    def support(self) -> np.ndarray:
        """The share of restarts that have each signature."""
        return self.is_present.mean(axis=0)

    def compute_means(self) -> np.ndarray:
        return normalize_rows(self.profiles.sum(axis=0))

    def compute_stability(self) -> np.ndarray:
        """The cosine silhouette of each signature's replicates, times its support."""
        replicate_counts = self.is_present.sum(axis=0)
        means = normalize_l2(self.profiles).sum(axis=0) / np.maximum(replicate_counts, 1)[:, None]
        similarity = means @ means.T
        within = 1 - (replicate_counts * np.diag(similarity) - 1) / np.maximum(replicate_counts - 1, 1)
        between = 1 - np.where(np.eye(len(means), dtype=bool), 0, similarity).max(axis=1, initial=0)
        silhouettes = (between - within) / np.maximum(np.maximum(between, within), 1e-12)
        return np.where(replicate_counts > 1, np.minimum(silhouettes, 1), 0) * self.support


def compute_median_consensus(restarts: np.ndarray, losses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The median signatures of restarts of equal rank, matched to the best restart, and their stability."""
    medians = restarts[losses.argmin()]
    for _ in range(3):
        replicates = Replicates.from_matches(medians, list(restarts), cosine=-1)
        medians = np.median(replicates.profiles, axis=0)
    return normalize_rows(medians), replicates.compute_stability()
