"""Mutation counts of one mutation type."""

from dataclasses import dataclass

import numpy as np
lazy import pandas as pd

from mutaprint.schema.mutation_types import MutationType, find_mutation_type


@dataclass(frozen=True, eq=False)
class CountMatrix:
    mutation_type: MutationType
    sample_ids: tuple[str, ...]
    counts: np.ndarray
    """integer, (sample, channel)."""

    def __post_init__(self) -> None:
        expected_shape = (len(self.sample_ids), len(self.mutation_type.channels))
        if self.counts.shape != expected_shape:
            raise ValueError(f"counts has shape {self.counts.shape}; expected {expected_shape}")

    @classmethod
    def from_frame(cls, table: pd.DataFrame) -> CountMatrix:
        """Convert a table with channels in rows and samples in columns."""
        mutation_type = find_mutation_type(table.index)
        return cls(mutation_type, tuple(table.columns), table.loc[list(mutation_type.channels)].to_numpy().T)

    def to_frame(self) -> pd.DataFrame:
        channels = pd.Index(self.mutation_type.channels, name="MutationType")
        return pd.DataFrame(self.counts.T, channels, list(self.sample_ids), copy=False)

    def collapse_to(self, mutation_type: MutationType) -> CountMatrix:
        """Return the counts summed into the channels of an ancestor type."""
        return CountMatrix(
            mutation_type, self.sample_ids, self.mutation_type.collapse(self.counts, mutation_type)
        )
