"""DeepMS's cross-validated hyperparameter sweep, and its merging of latents into signatures."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from mutaprint.common.errors import InputError, UsageError
from mutaprint.discovery import deepms
from mutaprint.discovery.deepms import FOLDS, DeepMSConfig
from mutaprint.discovery.factorization import Objective, encode_counts
from mutaprint.discovery.problem import DiscoveryProblem, FactorizationResult, LatentModel
from mutaprint.discovery.similarity import cluster_by_cosine
from mutaprint.discovery.tasks import TaskRunner
from mutaprint.io.checkpoints import Arrays
from mutaprint.schema.mutation_types import MutationType

MERGE_COSINE = 0.8
MAX_LATENTS = 2000
MAX_RECIPES = 1000
_ACTIVITY_OBJECTIVE = Objective(nb_size=2000, sparsity=2.1)


def build_recipe_grid(
    mutation_type: MutationType, given: Mapping[str, Sequence[Any]], sweep: bool
) -> list[DeepMSConfig]:
    """Every combination of the given values. `sweep` also varies the main settings that were not given."""
    published = deepms.get_published_recipe(mutation_type)
    grid: dict[str, Sequence[Any]] = {}
    if sweep:
        latents = [-(-published.latents // 2), published.latents, 2 * published.latents]
        grid = {
            "latents": latents,
            "batch_size": [32, 64],
            "learning_rate": [0.001, 0.01],
            "noise": [0.0, 0.01],
        }
    grid |= {name: list(dict.fromkeys(values)) for name, values in given.items() if len(values)}
    for name, values in grid.items():
        may_be_zero = name in ("epochs", "noise", "l1")
        if not all(0 < value < np.inf or (value == 0 and may_be_zero) for value in values):
            raise UsageError(f"`{name}` must be {'0 or more' if may_be_zero else 'above 0'}")
    if (combinations := np.prod([len(values) for values in grid.values()])) > MAX_RECIPES:
        raise UsageError(f"the sweep has {combinations:,} combinations; the limit is {MAX_RECIPES:,}")
    return [replace(published, **dict(zip(grid, values, strict=True))) for values in product(*grid.values())]


def run_deepms(
    problem: DiscoveryProblem, candidates: list[DeepMSConfig], runner: TaskRunner
) -> FactorizationResult:
    rows = deepms.scale_counts(problem.counts)
    losses = _run_sweep(rows, problem.seed, candidates, runner) if len(candidates) > 1 else None
    best = 0 if losses is None else int(losses.mean(axis=1).argmin())
    trained = runner.run_one("Training", partial(_train_and_merge, problem, rows), candidates[best])
    if losses is None:
        losses = trained["losses"][-1:, 1:]
    table = pd.DataFrame(map(asdict, candidates)).assign(
        held_out_loss=losses.mean(axis=1),
        standard_error=pd.DataFrame(losses - losses[best]).sem(axis=1),
        chosen=np.arange(len(candidates)) == best,
    )
    signatures = trained["signatures"]
    parts = (trained[name] for name in ("contributions", "signature_indices", "losses"))
    return FactorizationResult(
        signatures,
        trained["activities"],
        np.full(len(signatures), np.nan),
        table.set_index("latents").rename_axis("rank"),
        {"loss_of_predicting_zero": float(np.square(rows).mean(dtype=float))},
        latent_model=LatentModel(trained["activations"], trained["encoder"], trained["decoder"].T, *parts),
    )


def _run_sweep(rows: np.ndarray, seed: int, candidates: list[DeepMSConfig], runner: TaskRunner) -> np.ndarray:
    """The test loss of each recipe (in rows) on each fold."""
    if len(rows) < FOLDS:
        raise UsageError(f"a sweep splits the channels into {FOLDS} folds, and there are only {len(rows)}")
    tasks = list(product(candidates, range(FOLDS)))
    folds = runner.run_all("Sweep", partial(deepms.evaluate_fold, rows, seed), tasks)
    return np.reshape([fold["loss"] for fold in folds], (len(candidates), FOLDS))


def _train_and_merge(problem: DiscoveryProblem, rows: np.ndarray, recipe: DeepMSConfig) -> Arrays:
    weights = deepms.train_network(rows, problem.seed, recipe)
    activations = deepms.encode_rows(np, weights, rows)
    active = activations.sum(axis=0) > 0
    if not active.any():
        raise InputError("no latent is active after training; try more latents or a lower `learning_rate`")
    spectra = (activations[:, active] / activations[:, active].sum(axis=0)).T
    signature_indices = np.full(recipe.latents, -1)
    signature_indices[active] = groups = cluster_by_cosine(spectra, MERGE_COSINE)
    signatures = np.array([spectra[groups == group].mean(axis=0) for group in range(groups.max() + 1)])
    return {
        **weights,
        "activations": activations,
        "contributions": deepms.compute_ablation_losses(weights, rows),
        "signature_indices": signature_indices,
        "signatures": signatures,
        # The paper has no exposures, so they come from the default method's encoder.
        "activities": encode_counts(problem.counts.astype(np.float32), signatures, _ACTIVITY_OBJECTIVE),
    }
