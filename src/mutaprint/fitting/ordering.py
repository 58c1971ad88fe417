"""An order of samples that depends only on their content, so that results are invariant to row order."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np

from mutaprint.fitting.interface import Observations


def deduplicate_samples(observations: Observations) -> tuple[np.ndarray, np.ndarray]:
    """The row of each distinct sample, in order of content hash, and each sample's index into those rows."""
    digests = np.empty(len(observations), dtype="S16")
    for row, tissue in enumerate(observations.tissues):
        fraction = np.nan_to_num(observations.genome_fraction[row : row + 1], nan=-1.0)
        tables = (observations.counts, observations.opportunity, observations.background)
        content = np.concatenate([*(table[row] for table in tables), fraction], dtype=float).tobytes()
        digests[row] = blake2b(content + str(tissue).encode(), digest_size=16).digest()
    _, distinct_rows, inverse = np.unique(digests, return_index=True, return_inverse=True)
    return distinct_rows, inverse


def select_balanced_subset(groups: np.ndarray, max_count: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `max_count` random indices, sorted, drawn from the groups in round-robin order."""
    _, groups = np.unique(groups, return_inverse=True)
    shuffled = rng.permutation(len(groups))
    by_group = shuffled[np.argsort(groups[shuffled], kind="stable")]
    rank_in_group = np.arange(len(groups)) - np.searchsorted(groups[by_group], groups[by_group])
    return np.sort(by_group[np.argsort(rank_in_group, kind="stable")[:max_count]])


class ObservationBatches(Sequence[Observations]):
    """Selected rows of a cohort in batches, each copied only on access."""

    def __init__(self, observations: Observations, rows: np.ndarray, batch_size: int) -> None:
        self.observations = observations
        self.rows = [rows[start : start + batch_size] for start in range(0, len(rows), batch_size)]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> Observations:  # type: ignore[override]
        return self.observations[self.rows[index]]
