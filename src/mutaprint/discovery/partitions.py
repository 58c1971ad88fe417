"""Search parts of a cohort separately, and pool their components."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
lazy from scipy.optimize import nnls

from mutaprint.common.arrays import compute_row_cosines, normalize_l2, normalize_rows
from mutaprint.discovery.autoencoder import STEPS, Trainer, search_components
from mutaprint.discovery.factorization import Factorization
from mutaprint.discovery.selection import ComponentEvidence, DropReason
from mutaprint.discovery.similarity import cluster_by_cosine
from mutaprint.io.checkpoints import Arrays

_MIN_TYPE_SAMPLES = 20
_MAX_PARTITION_SAMPLES = 700
_MERGE_COSINE = 0.9
_POOLING_COSINE = 0.87
_MAX_POOLED_COMPONENTS = 200
_MIXTURE_COSINE, _MIXTURE_PARTS = 0.97, 3


def search_within_types(trainer: Trainer, rng: np.random.Generator) -> tuple[Factorization, Trainer]:
    """Search each cancer type alone, merge the components, and continue the search over all samples."""
    components, weights, nb_sizes = [], [], []
    for fit, nb_size in _search_partitions(trainer, rng):
        total_shares = normalize_rows(fit.activities).sum(axis=0)
        components.append(fit.trained_signatures)
        weights.append(np.sqrt(total_shares[fit.fixed_count :]))
        nb_sizes.append(nb_size)
    merged, _ = _merge_components(np.vstack(components), np.concatenate(weights), _MERGE_COSINE)
    trainer = replace(trainer, nb_size=float(np.median(nb_sizes)))
    return search_components(trainer, rng, trainer.prune(trainer.encode(merged), STEPS // 2))


def pool_partitions(trainer: Trainer, rng: np.random.Generator) -> Arrays:
    """The best merged components and their scores, and a typical partition's dispersion and misfit.

    A score is the sum over partitions of the square root of the evidence, which favours replication. It is
    multiplied by the Euclidean norm of the profile, as flat components are often background variants.
    """
    components, scores, nb_sizes, nuisance_counts = [], [], [], []
    for fit, nb_size in _search_partitions(trainer, rng):
        model = ComponentEvidence.from_fit(fit, nb_size)
        is_candidate = model.drop_reasons != DropReason.MINOR
        nuisance_counts.append(np.count_nonzero(~is_candidate))
        is_candidate[: fit.fixed_count] = False
        components.append(fit.signatures[is_candidate])
        scores.append(np.sqrt(model.evidence[is_candidate] + 1))
        nb_sizes.append(nb_size)
    merged, merged_scores = _merge_components(np.vstack(components), np.concatenate(scores), _POOLING_COSINE)
    merged_scores = merged_scores * np.linalg.norm(merged, axis=1)
    selected: list[int] = []
    for index in np.argsort(-merged_scores):
        if len(selected) < _MAX_POOLED_COMPONENTS and not _is_mixture(merged[index], merged[selected]):
            selected.append(index)
    return {
        "components": merged[selected],
        "scores": merged_scores[selected],
        "nuisance_count": np.array([np.mean(nuisance_counts)]),
        "nb_size": np.array([np.median(nb_sizes)]),
    }


def _search_partitions(trainer: Trainer, rng: np.random.Generator) -> Iterator[tuple[Factorization, float]]:
    """Small cancer types are searched together, and large ones in random parts."""
    types = np.zeros(len(trainer.counts), int) if trainer.type_indices is None else trainer.type_indices
    is_small = np.bincount(types) < _MIN_TYPE_SAMPLES
    strata = np.where(is_small[types], -1, types)
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        part_count = -(-len(rows) // _MAX_PARTITION_SAMPLES)
        for part in np.array_split(rng.permutation(rows) if part_count > 1 else rows, part_count):
            fit, subset = search_components(
                replace(trainer, counts=trainer.counts[part], type_indices=None), rng
            )
            yield fit, subset.nb_size


def _merge_components(
    components: np.ndarray, weights: np.ndarray, cosine: float
) -> tuple[np.ndarray, np.ndarray]:
    """The weighted mean and the total weight of each cluster."""
    labels = cluster_by_cosine(components, cosine)
    totals = np.bincount(labels, weights)
    sums = np.zeros((len(totals), components.shape[1]))
    np.add.at(sums, labels, components * weights[:, None])
    return normalize_rows(sums), totals


def _is_mixture(component: np.ndarray, others: np.ndarray) -> bool:
    """By non-negative orthogonal matching pursuit."""
    directions, parts, residual = normalize_l2(others), [], component
    for _ in range(min(_MIXTURE_PARTS, len(others))):
        parts.append(int(np.argmax(directions @ residual)))
        chosen = others[parts]
        residual = component - nnls(chosen.T, component)[0] @ chosen
    return bool(compute_row_cosines(component - residual, component) > _MIXTURE_COSINE)
