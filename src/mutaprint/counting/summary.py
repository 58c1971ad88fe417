"""What became of each sample's records: the content of summary.tsv."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mutaprint.io.variants.options import RecordStatus


class RecordSummary(NamedTuple):
    sample_ids: Sequence[str]
    counts: dict[str, np.ndarray]
    """By status, `counted` first: each sample's number of records."""

    @classmethod
    def from_status_counts(cls, sample_ids: Sequence[str], status_counts: np.ndarray) -> RecordSummary:
        return cls(sample_ids, {status.name.lower(): status_counts[:, status] for status in RecordStatus})

    @property
    def column_names(self) -> list[str]:
        return ["records", *(name if name == "counted" else f"skipped_{name}" for name in self.counts)]

    def to_array(self) -> np.ndarray:
        """(sample, column), with the columns of `column_names`."""
        counts = np.column_stack(list(self.counts.values()))
        return np.column_stack([counts.sum(axis=1), counts])


def merge_summaries(summaries: Sequence[RecordSummary]) -> RecordSummary:
    """Add up the records of each sample and status. Every RecordStatus has a column, whatever the inputs."""
    sample_ids = list(dict.fromkeys(name for summary in summaries for name in summary.sample_ids))
    indices = {name: index for index, name in enumerate(sample_ids)}
    merged = RecordSummary.from_status_counts(
        sample_ids, np.zeros((len(sample_ids), len(RecordStatus)), np.int64)
    )
    for summary in summaries:
        rows = [indices[name] for name in summary.sample_ids]
        for status, counts in summary.counts.items():
            merged.counts.setdefault(status, np.zeros(len(sample_ids), np.int64))[rows] += counts
    return merged
