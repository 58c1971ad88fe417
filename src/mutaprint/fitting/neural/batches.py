"""The arrays that a network reads and is trained on. The first axis of each is the sample."""

from typing import NamedTuple, Protocol

import numpy as np

from mutaprint.common.arrays import Array


class NetworkInputs(NamedTuple):
    """`Observations` as numeric arrays."""

    counts: Array
    """(samples, channels); may be fractional."""
    tissue_indices: Array
    """(samples,) rows of `Model.priors`."""
    opportunity: Array
    """(samples, channels)"""
    expected_drivers: Array
    """(samples, channels)"""
    genome_fraction: Array
    """(samples,); NaN where the assay's size is unknown."""
    assay_types: Array
    """(samples,) indices into `Model.assay_types`."""
    preservation: Array
    """(samples,) values of `Preservation`."""


class TrainingBatch(NamedTuple):
    inputs: NetworkInputs
    shares: Array
    """(samples, signatures) true shares."""
    process_labels: Array
    """(samples, processes) in the order of `Model.processes`; NaN where unknown."""
    artefact_counts: Array = None
    """(samples, channels): the part of `inputs.counts` that is artefacts, if the model has artefact types."""
    source_fractions: Array = None
    """(samples, 1 + artefact types): the fractions of `inputs.counts` from the tumour and from each type."""


class BatchSource(Protocol):
    """The ways to turn labelled genomes into training examples."""

    def draw_subsampled_batch(self, size: int, rng: np.random.Generator) -> TrainingBatch:
        """Mutations drawn without replacement, at power-law depths."""
        ...

    def draw_simulated_batch(self, size: int, rng: np.random.Generator) -> TrainingBatch:
        """The output of simulated assays."""
        ...
