"""The targets of a network's process outputs."""

from collections.abc import Sequence

import numpy as np

from mutaprint.schema.model import ProcessDefinition


def compute_process_labels(
    processes: Sequence[ProcessDefinition],
    signatures: Sequence[str],
    shares: np.ndarray,
    burdens: np.ndarray,
    hrd: np.ndarray,
) -> np.ndarray:
    """float32, (genomes, processes): 1 if a genome has the process, 0 if not, and NaN if unknown.

    A process with no thresholds takes its labels from `hrd`.
    """
    labels = np.empty((len(shares), len(processes)), np.float32)
    for index, process in enumerate(processes):
        if process.min_share is None or process.min_mutations is None:
            labels[:, index] = hrd
        else:
            threshold = np.maximum(process.min_share, process.min_mutations / burdens)
            labels[:, index] = shares @ np.isin(signatures, process.signatures) >= threshold
    return labels
