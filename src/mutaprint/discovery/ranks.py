"""The table that compares ranks: held-out loss and stability over restarts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mutaprint.discovery.consensus import compute_median_consensus
from mutaprint.discovery.factorization import Factorization
from mutaprint.discovery.noise import CountSplit
from mutaprint.io.checkpoints import Arrays


def record_trial(fit: Factorization, split: CountSplit) -> Arrays:
    """The result of one restart at one rank, as arrays that a checkpoint can hold."""
    return {
        f"signatures.{fit.rank}": fit.trained_signatures,
        f"loss.{fit.rank}": np.array([split.compute_loss(fit)]),
    }


@dataclass(frozen=True)
class RankComparison:
    losses: pd.DataFrame
    """Held-out losses, with restarts in rows and ranks in columns."""
    stability: pd.DataFrame
    """With signatures in rows and ranks in columns."""
    signatures: dict[int, np.ndarray]
    """The consensus at each rank."""

    @classmethod
    def from_trials(cls, trials: Iterable[Arrays], ranks: Sequence[int]) -> RankComparison:
        pooled: dict[str, list[np.ndarray]] = {}
        for arrays in trials:
            for name, values in arrays.items():
                pooled.setdefault(name, []).append(values)
        losses = pd.DataFrame({rank: np.concatenate(pooled[f"loss.{rank}"]) for rank in ranks})
        signatures, stability = {}, {}
        for rank in ranks:
            restarts = np.array(pooled[f"signatures.{rank}"])
            signatures[rank], stability[rank] = compute_median_consensus(restarts, losses[rank].to_numpy())
        return cls(losses, pd.DataFrame({rank: pd.Series(stability[rank]) for rank in ranks}), signatures)

    def build_table(self, scores: pd.Series) -> pd.DataFrame:
        """One row a rank. The chosen rank is the one with the lowest of `scores`."""
        chosen = scores.idxmin()
        columns = {
            "held_out_loss": self.losses.mean(),
            # Each restart has its own held-out counts, so differences are paired by restart.
            "standard_error": self.losses.sub(self.losses[chosen], axis=0).sem(),
            "mean_stability": self.stability.mean(),
            "min_stability": self.stability.min(),
            "score": scores - scores.min(),
            "chosen": scores.index == chosen,
        }
        return pd.DataFrame(columns).rename_axis("rank")
