"""Clustered mutations, by a hidden Markov model of the distances between neighbours.

Each distance is exponential. In the background state its rate is the sample's local mutation density. In a
cluster state its mean is one of CLUSTER_SCALES. The probabilities of entering and of staying in each cluster
state are fitted to each sample by EM, so a sample with no excess of close pairs gets no clusters.
"""

from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

# The cluster states: the mean distance in bases, and the prior probability of staying in the state.
# Five are for clusters of a few mutations, and four for long ones.
CLUSTER_SCALES = np.array([2.0, 15.0, 80.0, 300.0, 1000.0, 40.0, 130.0, 400.0, 1000.0])
STAY_PRIORS = np.array([0.4, 0.4, 0.4, 0.4, 0.4, 0.9, 0.9, 0.9, 0.9])
MAX_CLUSTER_DISTANCE = 10_000
# A cluster state must be this many times denser than the background, or the two are not identifiable.
MIN_DENSITY_RATIO = 3.0
# The local density is measured on both sides of a mutation, leaving out the cluster that it may be in.
DENSITY_WINDOW, DENSITY_MARGIN = 250_000, 25_000
# Two neighbours are in one cluster above this posterior probability.
MIN_POSTERIOR = 0.65
# Kataegis as in Alexandrov et al. 2013: six or more substitutions, at most 1 kb apart on average.
KATAEGIS_MIN_MUTATIONS, KATAEGIS_MAX_MEAN_DISTANCE = 6, 1_000

_EM_ITERATIONS = 12
_SCREENING_POSTERIOR, _SCREENING_CHUNK = 0.01, 1 << 15
_INITIAL_ENTRY_PROBABILITY = 1e-3
# The weight of STAY_PRIORS in distances, and the prior number of clusters in each state.
_STAY_PSEUDOCOUNT, _ENTRY_PSEUDOCOUNT = 10.0, 0.02
# Chains are cut at this length, which bounds the number of sequential steps.
_MAX_CHAIN_LENGTH = 256


class ClusterClass(IntEnum):
    DISPERSED = 0
    SMALL_CLUSTER = 1
    KATAEGIS = 2


class _Chains(NamedTuple):
    """Runs of consecutive distances. `steps[n]` indexes the n-th distance of each run, longest run first."""

    order: np.ndarray
    steps: list[slice]


def classify_clusters(
    sample: np.ndarray, contig: np.ndarray, position: np.ndarray, target_position: np.ndarray | None = None
) -> np.ndarray:
    """The ClusterClass of each mutation. The arrays are sorted by sample, contig and position.

    `target_position` counts only the sequenced bases before each mutation, if those are not all bases.
    """
    if len(sample) < 2:
        return np.zeros(len(sample), np.int8)
    target_position = position if target_position is None else target_position
    is_same_contig = (np.diff(sample) == 0) & (np.diff(contig) == 0)
    distance = np.diff(position)
    density = _estimate_density(sample, is_same_contig, target_position)
    # Two alleles at one position are no evidence of a short scale.
    target_distance = np.maximum(np.diff(target_position), 1)
    gaps = np.flatnonzero(is_same_contig & (distance <= MAX_CLUSTER_DISTANCE))
    mutation_counts = np.bincount(sample)

    def select_gaps(candidates: np.ndarray, iterations: int, threshold: float) -> np.ndarray:
        ratios = _compute_likelihood_ratios(target_distance[candidates], density[candidates])
        posterior = _estimate_cluster_posterior(
            candidates, ratios, sample[candidates], mutation_counts, iterations
        )
        return candidates[posterior > threshold]

    # One pass at the initial parameters discards most distances. It runs in chunks of whole chains.
    starts = np.flatnonzero(_find_chain_starts(gaps))
    chunks = np.split(gaps, starts[np.diff(starts // _SCREENING_CHUNK, prepend=0) > 0])
    gaps = np.concatenate([select_gaps(chunk, 1, _SCREENING_POSTERIOR) for chunk in chunks])
    is_linked = np.zeros(len(distance), bool)
    is_linked[select_gaps(gaps, _EM_ITERATIONS, MIN_POSTERIOR)] = True
    return _label_clusters(is_linked, position)


def _estimate_density(sample: np.ndarray, is_same_contig: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Mutations per base: the largest of the sample's mean, and the density to the left and to the right."""
    is_last = np.r_[~is_same_contig, True]
    covered_bases = np.bincount(sample[is_last], position[is_last] + 1)
    mean_density = np.bincount(sample)[sample] / covered_bases[sample]
    # One axis for all contigs and samples, with more than a window between them.
    axis = np.cumsum(np.r_[0, np.where(is_same_contig, np.diff(position), 2 * DENSITY_WINDOW)])
    left = np.searchsorted(axis, axis - DENSITY_MARGIN) - np.searchsorted(
        axis, axis - DENSITY_MARGIN - DENSITY_WINDOW
    )
    right = np.searchsorted(axis, axis + DENSITY_MARGIN + DENSITY_WINDOW) - np.searchsorted(
        axis, axis + DENSITY_MARGIN
    )
    # One mutation in a window says little about a sample with fewer than that on average.
    return np.maximum(mean_density, (np.maximum(left, right) - 1) / DENSITY_WINDOW)


def _compute_likelihood_ratios(distance: np.ndarray, density: np.ndarray) -> np.ndarray:
    """The emission density of each cluster state over the background's: states by distances."""
    rates = 1 / CLUSTER_SCALES[:, None]
    is_identifiable = rates >= MIN_DENSITY_RATIO * density
    return is_identifiable * rates / density * np.exp(np.minimum(density - rates, 0) * distance)


def _estimate_cluster_posterior(
    gaps: np.ndarray, ratios: np.ndarray, sample: np.ndarray, mutation_counts: np.ndarray, iterations: int
) -> np.ndarray:
    """Baum-Welch for the transition probabilities. Returns P(any cluster state) for each of `gaps`."""
    chains = _find_chains(gaps)
    samples, sample = np.unique(sample[chains.order], return_inverse=True)
    ratios, mutation_counts = ratios.take(chains.order, axis=1), mutation_counts[samples]
    shape = len(CLUSTER_SCALES), len(mutation_counts)
    stay_prior = np.broadcast_to(STAY_PRIORS[:, None], shape)
    entry, stay = np.full(shape, _INITIAL_ENTRY_PROBABILITY), stay_prior
    for _ in range(iterations):
        posterior, entries = _run_forward_backward(
            ratios, entry.take(sample, axis=1), stay.take(sample, axis=1), chains.steps
        )
        gap_counts, entry_counts = (
            np.array([np.bincount(sample, row, shape[1]) for row in weights])
            for weights in (posterior, entries)
        )
        entry = (entry_counts + _ENTRY_PSEUDOCOUNT) / (mutation_counts + 1)
        stay = (gap_counts - entry_counts + _STAY_PSEUDOCOUNT * stay_prior) / (gap_counts + _STAY_PSEUDOCOUNT)
    probabilities = np.empty(len(gaps))
    probabilities[chains.order] = posterior.sum(axis=0)
    return probabilities


def _find_chain_starts(gaps: np.ndarray) -> np.ndarray:
    return _rank_within_runs(np.diff(gaps, prepend=-2) > 1) % _MAX_CHAIN_LENGTH == 0


def _find_chains(gaps: np.ndarray) -> _Chains:
    is_start = _find_chain_starts(gaps)
    rank, chain = _rank_within_runs(is_start), np.cumsum(is_start) - 1
    chain_length = np.bincount(chain)[chain]
    sizes = np.bincount(rank)
    steps = [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)]
    return _Chains(np.lexsort((-chain_length, rank)), steps)


def _rank_within_runs(is_start: np.ndarray) -> np.ndarray:
    indices = np.arange(len(is_start))
    return indices - np.maximum.accumulate(indices * is_start)


def _run_forward_backward(
    ratios: np.ndarray, entry: np.ndarray, stay: np.ndarray, steps: list[slice]
) -> tuple[np.ndarray, np.ndarray]:
    """P(state) and P(state, entered here), as cluster states by distances.

    Messages are odds against the background state, which precedes and follows each chain.
    """
    leave, remain = 1 - stay, 1 - entry.sum(axis=0)
    forward, entry_share = ratios * entry / remain, np.ones_like(ratios)
    backward = leave / remain
    # The chains that reach a step are the first of those in the step before.
    links = [
        (slice(before.start, before.start + step.stop - step.start), step) for before, step in pairwise(steps)
    ]
    for before, step in links:
        prior = entry[:, step] + stay[:, step] * forward[:, before]
        background = remain[step] + (leave[:, step] * forward[:, before]).sum(axis=0)
        forward[:, step] = ratios[:, step] * prior / background
        entry_share[:, step] = entry[:, step] / prior
    for before, step in reversed(links):
        evidence = ratios[:, step] * backward[:, step]
        background = remain[step] + (entry[:, step] * evidence).sum(axis=0)
        backward[:, before] = (leave[:, step] + stay[:, step] * evidence) / background
    odds = forward * backward
    posterior = odds / (1 + odds.sum(axis=0))
    return posterior, posterior * entry_share


def _label_clusters(is_linked: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Classes from whether each mutation is in one cluster with the next."""
    starts = np.flatnonzero(np.r_[True, ~is_linked])
    sizes = np.diff(starts, append=len(position))
    spans = position[starts + sizes - 1] - position[starts]
    is_kataegis = (sizes >= KATAEGIS_MIN_MUTATIONS) & (spans <= KATAEGIS_MAX_MEAN_DISTANCE * (sizes - 1))
    classes = np.select([is_kataegis, sizes > 1], [ClusterClass.KATAEGIS, ClusterClass.SMALL_CLUSTER])
    return np.repeat(classes.astype(np.int8), sizes)
