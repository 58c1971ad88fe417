"""The samples of one run, with everything that was counted in them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
lazy import pandas as pd

from mutaprint.schema.count_matrix import CountMatrix
from mutaprint.schema.mutation_types import MutationType

SOURCE_SAMPLE = "source_sample"

# Aliases are evaluated on first use, so a dataclass can name one without loading pandas.
type OptionalTable = pd.DataFrame | None


@dataclass(frozen=True, eq=False)
class Cohort:
    matrices: dict[str, CountMatrix]
    """By name of mutation type. A type that was not assessed is absent, which differs from zero counts."""
    samples: OptionalTable = None
    """One row a sample: what the input itself says about it."""
    variants: OptionalTable = None
    """One row a counted mutation, if the input was variant calls."""
    is_human: bool = True
    genome_build: str | None = None
    """The canonical name, where the input states it."""
    genome_label: str | None = None
    """The same build as the input spells it, for messages."""

    @property
    def sample_ids(self) -> tuple[str, ...]:
        """The samples of any matrix, in order of first appearance."""
        return tuple(dict.fromkeys(name for matrix in self.matrices.values() for name in matrix.sample_ids))

    @property
    def source_sample_ids(self) -> tuple[str, ...]:
        """For each of `sample_ids`, the sample that it is a stratum of, or else itself."""
        if self.samples is None or SOURCE_SAMPLE not in self.samples:
            return self.sample_ids
        sources = self.samples[SOURCE_SAMPLE].to_dict()
        return tuple(sources.get(name, name) for name in self.sample_ids)

    @property
    def is_stratified(self) -> bool:
        return self.source_sample_ids != self.sample_ids

    def collect_matrix(self, mutation_type: MutationType) -> CountMatrix | None:
        """The counts of every sample that has this type, or a finer one that collapses to it."""
        matrices = [
            item for item in self.matrices.values() if item.mutation_type.can_collapse_to(mutation_type)
        ]
        collected, seen_ids = [], set[str]()
        for matrix in sorted(matrices, key=lambda item: len(item.mutation_type.channels)):
            if not seen_ids.issuperset(matrix.sample_ids):
                collected.append(matrix.collapse_to(mutation_type))
                seen_ids.update(matrix.sample_ids)
        return join_matrices(collected) if collected else None

    def add_empty_samples(self, sample_ids: Sequence[str]) -> Cohort:
        """The cohort with these samples in every matrix, as having no mutations."""

        def extend_matrix(matrix: CountMatrix) -> CountMatrix:
            zeros = np.zeros((len(sample_ids), matrix.counts.shape[1]), matrix.counts.dtype)
            return join_matrices([matrix, CountMatrix(matrix.mutation_type, tuple(sample_ids), zeros)])

        return replace(self, matrices={name: extend_matrix(matrix) for name, matrix in self.matrices.items()})


def join_matrices(matrices: Sequence[CountMatrix]) -> CountMatrix:
    """Stack matrices of one type. Of a repeated sample, the first row is kept."""
    if len(matrices) == 1:
        return matrices[0]
    first_rows: dict[str, int] = {}
    for row, name in enumerate(name for matrix in matrices for name in matrix.sample_ids):
        first_rows.setdefault(name, row)
    counts = np.vstack([matrix.counts for matrix in matrices])[list(first_rows.values())]
    return CountMatrix(matrices[0].mutation_type, tuple(first_rows), counts)
