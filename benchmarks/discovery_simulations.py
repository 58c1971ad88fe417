"""Simulated cohorts on which the defaults of `discover` are tuned. Each gives counts and true signatures."""

from functools import partial

import numpy as np
import pandas as pd
from harness import read_data

from mutaprint.resources.catalogues import PUBLISHED_CATALOGUE, load_profiles
from mutaprint.schema.mutation_types import ID83, SBS96, MutationType

type Simulation = tuple[pd.DataFrame, pd.DataFrame]


def simulate_from_atlas(
    mutation_type: MutationType,
    seed: int,
    type_count: int,
    type_size: int,
    nb_size: float,
    correlation: float = 0,
) -> Simulation:
    """Prevalence and log-normal activities of each cancer type are those of the atlas's training split."""
    rng, signatures = (
        np.random.default_rng(seed),
        load_profiles(mutation_type, PUBLISHED_CATALOGUE).to_frame(),
    )
    labels = read_data(f"atlas/exposures.{mutation_type.name.rstrip('0123456789')}.tsv.gz")
    samples = read_data("atlas/samples.tsv").reindex(labels.index)
    is_training = (samples["split"] == "train") & (samples["cohort"] == "PCAWG")
    labels, cancer_types = (
        labels.loc[is_training, labels.columns.isin(signatures)],
        samples["cancer_type"][is_training],
    )
    sizes, blocks = cancer_types.value_counts(), []
    for cancer_type in rng.choice(sizes.index[sizes >= 14], type_count, replace=False):
        observed = labels[cancer_types == cancer_type]
        logs = np.log(observed.where(observed > 0))
        prevalence = (observed > 0).mean().where(logs.count() > 1, 0).to_numpy()
        scores = np.sqrt(1 - correlation) * rng.normal(size=(type_size, labels.shape[1]))
        scores += np.sqrt(correlation) * rng.normal(size=(type_size, 1))
        levels = np.exp(logs.mean().fillna(0).to_numpy() + logs.std().fillna(0).to_numpy() * scores)
        blocks.append((rng.random(scores.shape) < prevalence) * levels)
    activities = np.vstack(blocks)
    is_used = (activities > 0).sum(axis=0) >= 3
    return _draw_counts(rng, activities[:, is_used], signatures[labels.columns[is_used]], nb_size, type_size)


def simulate_at_random(
    seed: int, rank: int, type_count: int, type_size: int, nb_size: float, depth: float = 1
) -> Simulation:
    """SBS1 and SBS5 everywhere, three hypermutating signatures, and two pairs that always occur together."""
    rng, signatures = np.random.default_rng(seed), load_profiles(SBS96, PUBLISHED_CATALOGUE).to_frame()
    names = ["SBS1", "SBS5", *rng.choice(signatures.columns.drop(["SBS1", "SBS5"]), rank - 2, replace=False)]
    prevalence = (rng.random((type_count, rank)) < 0.18) * rng.beta(0.8, 1.5, (type_count, rank))
    prevalence[rng.integers(type_count, size=rank), np.arange(rank)] += 0.08
    prevalence[:, :2] = 1
    log_means = rng.normal(7, 0.8, rank) + rng.normal(0, 0.4, (type_count, rank))
    log_means[:, :2] = 5.8, 7.5
    log_means[:, 2:5] += 3
    types = np.repeat(np.arange(type_count), type_size)
    is_present = rng.random((len(types), rank)) < prevalence[types]
    is_present[:, [3, 6]] = is_present[:, [2, 5]]
    logs = log_means[types] + 0.7 * rng.normal(size=is_present.shape) + 0.5 * rng.normal(size=(len(types), 1))
    return _draw_counts(rng, depth * is_present * np.exp(logs), signatures[names], nb_size, type_size)


def _draw_counts(
    rng: np.random.Generator, activities: np.ndarray, signatures: pd.DataFrame, nb_size: float, type_size: int
) -> Simulation:
    """Each signature's counts in each sample are negative binomial."""
    means = np.zeros((len(activities), len(signatures)))
    for activity, profile in zip(activities.T, signatures.to_numpy().T, strict=True):
        means += np.outer(activity, profile) * rng.gamma(nb_size, 1 / nb_size, means.shape)
    sample_ids = [f"type{index // type_size}::S{index}" for index in range(len(activities))]
    counts = pd.DataFrame(rng.poisson(means).T, signatures.index, sample_ids)
    return counts.loc[:, counts.sum() > 0], signatures


SIMULATIONS = {
    "SBS, size 25": partial(simulate_from_atlas, SBS96, 1, 16, 60, 25),
    "SBS, size 40": partial(simulate_from_atlas, SBS96, 2, 10, 50, 40),
    "SBS, size 100, correlated": partial(simulate_from_atlas, SBS96, 3, 20, 50, 100, 0.4),
    "SBS, random with hypermutators": partial(simulate_at_random, 4, 28, 12, 60, 50),
    "SBS, 100 samples": partial(simulate_at_random, 5, 8, 2, 50, 1e4),
    "SBS, exome depth": partial(simulate_at_random, 6, 12, 6, 150, 100, 0.02),
    "indels, size 8": partial(simulate_from_atlas, ID83, 1, 10, 100, 8),
    "indels, size 15": partial(simulate_from_atlas, ID83, 2, 20, 100, 15),
}
