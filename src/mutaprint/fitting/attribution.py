"""The table of mutations: each one's most probable signature, and its probability of being an artefact."""

import numpy as np
import pandas as pd

from mutaprint.fitting.variant_evidence import IndexedVariants
from mutaprint.schema.catalogue import Catalogue

_BLOCK_ROWS = 50_000


def attribute_mutations(
    variants: IndexedVariants, exposures: np.ndarray, catalogue: Catalogue
) -> pd.DataFrame:
    """`probability` is conditional on the mutation being the tumour's own. The assay's weight cancels."""
    channel_count = len(catalogue.mutation_type.channels)
    cells, cell_indices = np.unique(
        variants.sample_indices * channel_count + variants.channel_indices, return_inverse=True
    )
    signatures, probabilities = np.empty(len(cells), int), np.empty(len(cells))
    profiles = catalogue.profiles.T + 1e-12
    for start in range(0, len(cells), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        samples, channels = np.divmod(cells[block], channel_count)
        weights = exposures[samples] * profiles[channels]
        signatures[block], probabilities[block] = (
            weights.argmax(axis=1),
            weights.max(axis=1) / weights.sum(axis=1),
        )
    artefact_probabilities = variants.artefact_probabilities
    return variants.table[["sample", "chromosome", "position", "ref", "alt"]].assign(
        **{
            "class": pd.Categorical.from_codes(
                np.zeros(len(cell_indices), np.int8), [catalogue.mutation_type.name]
            )
        },
        channel=pd.Categorical.from_codes(variants.channel_indices, catalogue.mutation_type.channels),
        signature=pd.Categorical.from_codes(signatures[cell_indices], catalogue.names),
        probability=probabilities.round(4)[cell_indices],
        p_artefact=np.nan if artefact_probabilities is None else artefact_probabilities.round(4),
        hotspot=variants.is_driver,
    )
