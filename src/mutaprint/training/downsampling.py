"""Draws of mutations from whole genomes, without replacement."""

import math

import numpy as np

from mutaprint.fitting.interface import Observations
from mutaprint.fitting.observations import build_observations
from mutaprint.resources.assays import get_named_assay
from mutaprint.schema.assay import AssayTables
from mutaprint.schema.mutation_types import MutationType

ALL_MUTATIONS = "all"
EVALUATION_DEPTHS = (3, 6, 10, 30, 100, 300)
Depth = int | str
"""A number of mutations, or ALL_MUTATIONS."""

_MUTATIONS_PER_DEPTH = 300
_WHOLE_GENOME_PROBABILITY = 0.2


def subsample_counts(counts: np.ndarray, depths: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A multivariate hypergeometric draw of `depths` mutations from each row, or all of a smaller row."""
    remaining = counts.sum(axis=1)
    undrawn = np.minimum(depths, remaining).astype(np.int64)
    drawn = np.empty(counts.T.shape, np.int64)
    for channel, available in enumerate(np.ascontiguousarray(counts.T)):
        remaining = remaining - available
        drawn[channel] = rng.hypergeometric(available, remaining, undrawn)
        undrawn = undrawn - drawn[channel]
    return drawn.T


def draw_power_law_depths(size: int, rng: np.random.Generator) -> np.ndarray:
    """SuRe's training depths: a power law of exponent 1.15, with infinity for a whole genome."""
    depths = np.round((1 - rng.uniform(0.01, 0.99, size)) ** (-1 / 0.15))
    return np.where(rng.random(size) < _WHOLE_GENOME_PROBABILITY, np.inf, depths)


def draw_replicates(counts: np.ndarray, depth: Depth, max_repeats: int | None, seed: int) -> np.ndarray:
    """(repeats, samples, channels), with ceil(300 / depth) repeats. `max_repeats` keeps a prefix of them."""
    if isinstance(depth, str):
        return counts[None]
    repeat_count = min(math.ceil(_MUTATIONS_PER_DEPTH / depth), max_repeats or _MUTATIONS_PER_DEPTH)
    generators = (np.random.default_rng([seed, depth, repeat]) for repeat in range(repeat_count))
    return np.array([subsample_counts(counts, np.full(len(counts), depth), rng) for rng in generators])


def build_replicate_observations(
    replicates: np.ndarray, tissues: np.ndarray, mutation_type: MutationType, tables: AssayTables
) -> Observations:
    """The result of `draw_replicates` as downsampled genomes, one repeat after another."""
    counts, assays = replicates.reshape(-1, replicates.shape[-1]), [get_named_assay("downsampled")]
    return build_observations(counts, mutation_type, np.tile(tissues, len(replicates)), assays, tables=tables)
