"""The network of DeepMS (Pei et al. 2020), as published.

Its examples are channels, not samples: a row holds one channel's count in every sample, over the largest
count. A ReLU layer encodes it, a softmax over samples decodes it, and the loss is the mean squared error.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
lazy import jax
lazy import jax.numpy as jnp
lazy import optax

from mutaprint.common.arrays import normalize_rows
from mutaprint.io.checkpoints import Arrays
from mutaprint.schema.mutation_types import DBS78, ID83, SBS96, MutationType

TEST_SHARE = 0.2
FOLDS = 10


@dataclass(frozen=True)
class DeepMSConfig:
    latents: int
    epochs: int = 50
    batch_size: int = 32
    learning_rate: float = 0.001
    noise: float = 0.0
    l1: float = 1e-12


_PUBLISHED_RECIPES = {SBS96: DeepMSConfig(200), DBS78: DeepMSConfig(35, noise=0.01), ID83: DeepMSConfig(42)}


def get_published_recipe(mutation_type: MutationType) -> DeepMSConfig:
    """The paper's hyperparameters. Other types get half as many latents as channels, as its indels did."""
    return _PUBLISHED_RECIPES.get(mutation_type.root, DeepMSConfig(-(-len(mutation_type.channels) // 2)))


def scale_counts(counts: np.ndarray) -> np.ndarray:
    """The network's input, from counts with samples in rows."""
    return np.ascontiguousarray(counts.T / counts.max(), dtype=np.float32)


def encode_rows(xp: ModuleType, weights: Arrays, rows: np.ndarray) -> np.ndarray:
    return xp.maximum(rows @ weights["encoder"] + weights["encoder_bias"], 0)


def compute_squared_errors(xp: ModuleType, logits: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each row's mean squared error, after the softmax."""
    exponentials = xp.exp(logits - logits.max(axis=1, keepdims=True))
    return xp.square(normalize_rows(exponentials) - targets).mean(axis=1)


def compute_row_losses(
    xp: ModuleType, weights: Arrays, noisy: np.ndarray, clean: np.ndarray, l1: float
) -> np.ndarray:
    latents = encode_rows(xp, weights, noisy)
    logits = latents @ weights["decoder"] + weights["decoder_bias"]
    return compute_squared_errors(xp, logits, clean) + l1 * latents.mean(axis=1)


def train_network(rows: np.ndarray, seed: int, recipe: DeepMSConfig) -> Arrays:
    """Train on 80% of the rows: the weights, and both losses before the first epoch and after each."""
    rng = np.random.default_rng(seed)
    test = rng.permutation(len(rows))[: max(1, round(TEST_SHARE * len(rows)))]
    return _fit_network(rows, test, recipe, rng, every_epoch=True)


def evaluate_fold(rows: np.ndarray, seed: int, task: tuple[DeepMSConfig, int]) -> Arrays:
    """The last test loss of one recipe on one fold of the rows."""
    recipe, fold = task
    rng = np.random.default_rng(seed)
    test = rng.permutation(len(rows))[fold::FOLDS]
    return {"loss": _fit_network(rows, test, recipe, rng, every_epoch=False)["losses"][-1, 1:]}


def compute_ablation_losses(weights: Arrays, rows: np.ndarray) -> np.ndarray:
    """How much the reconstruction error increases when each latent's output is set to zero."""
    latents, decoder = encode_rows(np, weights, rows).astype(float), weights["decoder"].astype(float)
    logits = latents @ decoder + weights["decoder_bias"]
    errors = compute_squared_errors(np, logits, rows)
    increases = []
    for latent, outgoing in zip(latents.T, decoder, strict=True):
        is_active = latent > 0
        ablated = compute_squared_errors(
            np, logits[is_active] - np.outer(latent[is_active], outgoing), rows[is_active]
        )
        increases.append((ablated - errors[is_active]).sum() / len(rows))
    return np.array(increases)


def _fit_network(
    rows: np.ndarray, test: np.ndarray, recipe: DeepMSConfig, rng: np.random.Generator, every_epoch: bool
) -> Arrays:
    training = np.setdiff1d(np.arange(len(rows)), test)
    # As published, the noise is drawn once and not again in each epoch.
    noisy = np.clip(rows + recipe.noise * rng.standard_normal(rows.shape, np.float32), 0, 1)
    weights = _draw_glorot_weights(rows.shape[1], recipe.latents, rng)

    def compute_losses() -> list[float]:
        losses = compute_row_losses(
            np, {name: np.asarray(w) for name, w in weights.items()}, noisy, rows, recipe.l1
        )
        return [losses[training].mean(dtype=float), losses[test].mean(dtype=float)]

    history = [compute_losses()]
    initialize_state, update_weights = _compile_adam()
    state = initialize_state(weights)
    for epoch in range(1, recipe.epochs + 1):
        order = rng.permutation(training)
        for batch in np.split(order, range(recipe.batch_size, len(order), recipe.batch_size)):
            weights, state = update_weights(
                weights, state, noisy[batch], rows[batch], recipe.learning_rate, recipe.l1
            )
        if every_epoch or epoch == recipe.epochs:
            history.append(compute_losses())
    return {**{name: np.asarray(w) for name, w in weights.items()}, "losses": np.array(history)}


def _draw_glorot_weights(samples: int, latents: int, rng: np.random.Generator) -> Arrays:
    limit = np.sqrt(6 / (samples + latents))
    weights = {
        "encoder": rng.uniform(-limit, limit, (samples, latents)),
        "encoder_bias": np.zeros(latents),
        "decoder": rng.uniform(-limit, limit, (latents, samples)),
        "decoder_bias": np.zeros(samples),
    }
    return {name: values.astype(np.float32) for name, values in weights.items()}


@cache
def _compile_adam() -> tuple[Callable[..., Any], Callable[..., Any]]:
    """Adam's initialisation and update functions, JIT-compiled once per sweep."""
    adam = optax.scale_by_adam()

    def update_weights(
        weights: Arrays, state: Any, noisy: np.ndarray, clean: np.ndarray, rate: float, l1: float
    ) -> Any:
        gradients = jax.grad(lambda w: compute_row_losses(jnp, w, noisy, clean, l1).mean())(weights)
        updates, state = adam.update(gradients, state)
        return jax.tree.map(lambda weight, update: weight - rate * update, weights, updates), state

    return adam.init, jax.jit(update_weights, donate_argnums=1)
