"""Small simulated cohorts whose signatures are known."""

import numpy as np
import pandas as pd

from mutaprint.common.arrays import compute_cosine_matrix
from mutaprint.discovery.similarity import match_one_to_one
from mutaprint.resources.catalogues import PUBLISHED_CATALOGUE, load_profiles
from mutaprint.schema.mutation_types import MUTATION_TYPES

SIGNATURE_NAMES = ["SBS1", "SBS2", "SBS4", "SBS17b"]


def load_signatures(names=SIGNATURE_NAMES, mutation_class="SBS96"):
    return load_profiles(MUTATION_TYPES[mutation_class], PUBLISHED_CATALOGUE).to_frame().loc[:, names]


def simulate_cohort(signatures, samples=60, *, seed=0, opportunity=1.0, nb_size=None):
    """Counts, and the true shares. A sample has each signature half the time, and at least one."""
    rng = np.random.default_rng(seed)
    present = rng.random((samples, signatures.shape[1])) < 0.5
    present[:, 0] |= ~present.any(axis=1)
    exposures = present * rng.lognormal(6.5, 0.7, present.shape)
    expected = exposures @ signatures.to_numpy().T * opportunity
    if nb_size is not None:
        expected = expected * rng.gamma(nb_size, 1 / nb_size, expected.shape)
    names = [f"S{number}" for number in range(samples)]
    shares = pd.DataFrame(exposures / exposures.sum(axis=1, keepdims=True), names, signatures.columns)
    return pd.DataFrame(rng.poisson(expected).T, signatures.index, names), shares


def count_recovered(found, truth, threshold=0.98):
    """How many true signatures have a match of their own."""
    return len(
        match_one_to_one(
            compute_cosine_matrix(found.loc[truth.index].to_numpy().T, truth.to_numpy().T), threshold
        )[0]
    )
