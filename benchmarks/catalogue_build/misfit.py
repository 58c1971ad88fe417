"""A factor model of the residuals that the labels leave in real genomes."""

import numpy as np
import pandas as pd

from mutaprint.resources.misfit import RELATIVE_FLOOR

FACTOR_COUNT = 10
# The deepest genomes, whose residuals are least sampling noise.
DEPTH_QUANTILE = 0.4
GENOMES_PER_TISSUE = 400
ITERATIONS = 30


def estimate_misfit(genomes, shares, profiles):
    """A table of each channel's dispersion and factor loadings, by principal axis factoring."""
    channel_count = profiles.shape[1]
    is_used = (genomes.totals >= max(np.quantile(genomes.totals, DEPTH_QUANTILE), 2 * channel_count)) & (
        genomes.sheet["split"] == "train"
    ).to_numpy()
    genomes, expected = genomes.select(is_used), shares[is_used] @ profiles
    scale = expected + RELATIVE_FLOOR / channel_count
    residuals = np.clip((genomes.spectra - expected) / scale, -1, 2)
    sampling_variances = expected / genomes.totals[:, None] / scale**2
    # Equal weight on each tissue, and less on a genome that fits worse than the median one.
    groups, squares = genomes.sheet["group"], (residuals**2).mean(axis=1)
    weights = 1 / groups.map(groups.value_counts()).clip(lower=GENOMES_PER_TISSUE).to_numpy()
    weights /= weights.sum()
    weights *= np.minimum(1, 1.5 * np.median(squares) / squares)
    covariance = (residuals.T * weights) @ residuals - np.diag(weights @ sampling_variances)
    dispersion = np.diag(covariance) / 2
    for _ in range(ITERATIONS):
        values, vectors = np.linalg.eigh(covariance - np.diag(dispersion))
        factors = (vectors * np.sqrt(np.maximum(values, 0)))[:, : -FACTOR_COUNT - 1 : -1]
        dispersion = np.maximum(
            np.diag(covariance) - (factors**2).sum(axis=1), np.abs(np.diag(covariance)) / 5
        )
    columns = ["dispersion", *(f"factor{number + 1}" for number in range(FACTOR_COUNT))]
    channels = pd.Index(genomes.mutation_type.channels, name="MutationType")
    return pd.DataFrame(np.column_stack([dispersion, factors]), channels, columns)
