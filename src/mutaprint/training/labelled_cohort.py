"""A labelled cohort as arrays, and its split by patient."""

from dataclasses import dataclass, fields
from enum import IntEnum

import numpy as np


class Partition(IntEnum):
    TRAIN = 0
    VALIDATION = 1
    TEST = 2


@dataclass(frozen=True)
class LabelledCohort:
    """Whole genomes with their true shares. The first axis of each array is the sample."""

    sample_ids: np.ndarray
    counts: np.ndarray
    """int, (samples, channels)"""
    shares: np.ndarray
    """(samples, signatures)"""
    tissues: np.ndarray
    patients: np.ndarray
    splits: np.ndarray
    """The sheet's `split` column."""
    weights: np.ndarray
    """Relative sampling probabilities."""
    hrd: np.ndarray
    """The probability of homologous recombination deficiency; NaN if unknown."""
    max_depths: np.ndarray
    """A genome is not used for a simulated assay that is expected to report more mutations than this."""

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, rows: np.ndarray) -> LabelledCohort:
        return LabelledCohort(*(getattr(self, item.name)[rows] for item in fields(self)))

    @property
    def patient_count(self) -> int:
        return len(np.unique(self.patients))

    @property
    def burdens(self) -> np.ndarray:
        """Each genome's mutation count."""
        return self.counts.sum(axis=1)


def split_patients(
    cohort: LabelledCohort, fractions: tuple[float, ...], *, by_mutations: bool, seed: int
) -> np.ndarray:
    """Each sample's `Partition`, stratified by tissue and grouped by patient.

    `fractions` are of a tissue's patients or, with `by_mutations`, of its mutations.
    """
    rng = np.random.default_rng(seed)
    _, first_samples, patient_indices = np.unique(cohort.patients, return_index=True, return_inverse=True)
    patient_tissues = cohort.tissues[first_samples]
    sizes = np.bincount(patient_indices, cohort.burdens) if by_mutations else np.ones(len(first_samples))
    partitions = np.zeros(len(first_samples), dtype=int)
    for tissue in np.unique(patient_tissues):
        patients = rng.permutation(np.flatnonzero(patient_tissues == tissue))
        # Largest first, so that a hypermutated genome cannot overfill a small partition at the end.
        patients = patients[np.argsort(-sizes[patients], kind="stable")]
        filled = np.zeros(len(fractions))
        for patient in patients:
            partitions[patient] = partition = np.argmin((filled + sizes[patient] / 2) / fractions)
            filled[partition] += sizes[patient]
    if not (partitions == Partition.VALIDATION).any():  # Every tissue is too small to be split.
        validation_count = max(1, round(fractions[Partition.VALIDATION] * len(partitions)))
        partitions[rng.choice(len(partitions), validation_count, replace=False)] = Partition.VALIDATION
    return partitions[patient_indices]


def compute_tissue_means(cohort: LabelledCohort, values: np.ndarray, tissues: tuple[str, ...]) -> np.ndarray:
    """The weighted mean of the rows of `values` in each tissue, then in the whole cohort.

    Each tissue's mean is shrunk towards the cohort's, with the weight of one sample.
    """
    overall = np.average(values, axis=0, weights=cohort.weights)
    weights = np.array([cohort.weights * (cohort.tissues == tissue) for tissue in tissues])
    weights = weights.reshape(-1, len(cohort))
    means = (weights @ values + overall) / (weights.sum(axis=1, keepdims=True) + 1)
    return np.vstack([means, overall]).astype(np.float32)
