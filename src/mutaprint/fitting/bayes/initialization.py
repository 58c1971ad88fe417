"""Initial states of the chains: a regularised EM fit, made sparse at random."""

from collections.abc import Callable

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.bayes.block import SampleBlock
from mutaprint.fitting.bayes.proposals import FLOAT
from mutaprint.fitting.em import update_activities

# The weight of the tissue's mean shares in each sample's fit, in mutations.
PSEUDOCOUNT = 20
TISSUE_EM_ITERATIONS = 100
SAMPLE_EM_ITERATIONS = 80


def estimate_tissue_shares(block: SampleBlock, tissues: np.ndarray, profiles: np.ndarray) -> np.ndarray:
    """For each sample, the mean shares of its tissue, by EM."""
    tissue_shares = shares = np.full((len(tissues), len(profiles)), 1 / len(profiles))
    attribute_mutations, totals = _build_attribution(block, profiles), block.counts.sum(axis=1, keepdims=True)
    pooling_weights = (tissues == np.arange(tissues.max() + 1)[:, None]) / (totals.T + PSEUDOCOUNT)
    pooling_weights = pooling_weights.astype(FLOAT)
    for _ in range(TISSUE_EM_ITERATIONS):
        attributed = attribute_mutations(shares)
        tissue_shares = normalize_rows(pooling_weights @ attributed + 1e-9)[tissues]
        shares = normalize_rows(attributed + PSEUDOCOUNT * tissue_shares)
    return tissue_shares


def draw_initial_activities(
    block: SampleBlock, tissue_shares: np.ndarray, profiles: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    tissue_shares = normalize_rows(tissue_shares).astype(FLOAT)
    shares = tissue_shares + 1 / len(profiles)
    attribute_mutations, totals = _build_attribution(block, profiles), block.counts.sum(axis=1, keepdims=True)
    for _ in range(SAMPLE_EM_ITERATIONS):
        attributed = attribute_mutations(shares)
        shares = normalize_rows(attributed + PSEUDOCOUNT * tissue_shares)
    # Stochastic rounding: a share below the detection limit becomes 0 or the limit, with the same mean.
    detection_limit = np.clip(2 / np.sqrt(totals), 0.02, 0.2)
    is_largest = shares == shares.max(axis=1, keepdims=True)
    is_active = (rng.random(shares.shape) * detection_limit < shares) | is_largest
    shares = is_active * np.maximum(shares, detection_limit)
    return shares * totals / np.vecdot(shares @ profiles, block.size_factors)[:, None]


def _build_attribution(block: SampleBlock, profiles: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A function from shares to mutations by signature, corrected for the assay's sensitivity to each."""
    tables = (block.counts, profiles, block.size_factors @ profiles.T, block.background / block.size_factors)
    counts, profiles, sensitivities, baseline = (table.astype(FLOAT) for table in tables)
    totals, baseline = counts.sum(axis=1, keepdims=True), baseline + 1e-12

    def attribute_mutations(shares: np.ndarray) -> np.ndarray:
        # The floor keeps vanishing shares out of the slow subnormal range.
        shares = shares.astype(FLOAT) + 1e-12
        mean_sensitivity = np.vecdot(shares, sensitivities)[:, None]
        activities = shares * (totals / mean_sensitivity)
        return update_activities(counts, activities, profiles, sensitivities, baseline) * mean_sensitivity

    return attribute_mutations
