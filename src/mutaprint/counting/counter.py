"""Sum mutations into count matrices."""

from collections.abc import Sequence

import numpy as np

from mutaprint.counting.classifiers import Classifier
from mutaprint.counting.events import EventKind, EventsByKind
from mutaprint.counting.substitutions import NO_CHANNEL
from mutaprint.schema.count_matrix import CountMatrix

LONG_DELETION_BASES = 5

INDEL_TOTALS = {
    "indels": lambda length_change: length_change != 0,
    "single_base_indels": lambda length_change: np.abs(length_change) == 1,
    "long_deletions": lambda length_change: length_change <= -LONG_DELETION_BASES,
}


class MutationCounter:
    """Accumulates a matrix for each classifier, and the indel totals, which need no genome."""

    def __init__(self, classifiers: Sequence[Classifier], sample_ids: Sequence[str]) -> None:
        self.classifiers, self.sample_ids = classifiers, tuple(sample_ids)
        self.indel_totals = {name: np.zeros(len(sample_ids), np.int64) for name in INDEL_TOTALS}
        self._counts = {
            classifier: np.zeros((len(sample_ids), len(classifier.mutation_type.channels)), np.int32)
            for classifier in classifiers
            if classifier.source is None
        }

    def add_mutations(self, mutations: EventsByKind) -> None:
        for classifier, counts in self._counts.items():
            for kind in classifier.kinds:
                channels = classifier.assign_channels(mutations[kind])
                cells = mutations[kind]["sample"] * np.int64(counts.shape[1]) + channels
                np.add.at(counts.reshape(-1), cells[channels != NO_CHANNEL], np.int32(1))
        indels = mutations[EventKind.INDEL]
        for name, is_included in INDEL_TOTALS.items():
            np.add.at(self.indel_totals[name], indels["sample"][is_included(indels["length_change"])], 1)

    def build_matrices(self) -> dict[str, CountMatrix]:
        matrices = {}
        for classifier in self.classifiers:
            counts = classifier.derive_counts(self._counts[classifier.source or classifier])
            matrices[classifier.mutation_type.name] = CountMatrix(
                classifier.mutation_type, self.sample_ids, counts
            )
        return matrices
