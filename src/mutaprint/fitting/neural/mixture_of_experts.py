"""SuRe's mixture of experts (Gilad, Przytycka and Sharan 2025), with the paper's training settings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
lazy import jax.numpy as jnp
lazy import optax

from mutaprint.common.arrays import Array
from mutaprint.fitting.neural.batches import BatchSource, NetworkInputs, TrainingBatch
from mutaprint.fitting.neural.layers import (
    Backend,
    LayerShapes,
    Weights,
    apply_linear,
    apply_softmax,
    encode_one_hot,
    initialize_linear_layer,
)
from mutaprint.fitting.neural.prediction import NetworkPrediction
from mutaprint.schema.model import Model, ModelConfig

_HIDDEN_LAYER_COUNT = 3
_FIRST_PERIOD_EPOCHS = 10
_MAX_EPOCHS = 150


class MixtureOfExperts:
    """A softmax gate over multilayer perceptrons, from raw counts and tissue to shares."""

    name = "sure"
    size_parameters: tuple[str, ...] = ("experts", "width")
    search_grid: Mapping[str, list[Any]] = frozendict(
        experts=[1, 4, 8, 16], width=[10, 100, 500], learning_rate=[0.1, 0.01, 0.001]
    )
    predicts_distribution = False
    splits_by_mutations = True
    averages_weights = False
    predicts_artefacts = False

    def create_config(self, tissue_count: int) -> ModelConfig:
        is_pan_cancer = tissue_count > 1
        return ModelConfig(
            architecture=self.name,
            width=500 if is_pan_cancer else 100,
            experts=8 if is_pan_cancer else 4,
            learning_rate=0.1,
            batch_size=32,
            epochs=_MAX_EPOCHS,
            early_stopping_epochs=5,
            dropout_rate=0.2,
            split_fractions=(0.7, 0.15, 0.15),
        )

    def create_fine_tuning_config(self, config: ModelConfig) -> ModelConfig:
        return replace(config, epochs=_MAX_EPOCHS)

    def initialize_weights(self, model: Model, rng: np.random.Generator) -> dict[str, np.ndarray]:
        weights: dict[str, np.ndarray] = {}
        for name, shape in _get_layer_shapes(model).items():
            weights |= initialize_linear_layer(name, shape, rng)
        return weights

    def count_dropout_units(self, model: Model) -> int:
        hidden_layer_count = _HIDDEN_LAYER_COUNT * model.config.experts + 1
        return hidden_layer_count * model.config.width + len(model.channels) + len(model.tissues)

    def create_optimizer(self, config: ModelConfig, steps_per_epoch: int) -> optax.GradientTransformation:
        sgd = optax.sgd(
            lambda step: compute_warm_restart_rate(step / steps_per_epoch, config.learning_rate), momentum=0.9
        )
        # Clipping is not in the paper. Without it, the raw counts of hypermutated genomes destabilise SGD.
        return optax.chain(optax.clip_by_global_norm(0.1), sgd)

    def draw_batch(self, source: BatchSource, size: int, rng: np.random.Generator) -> TrainingBatch:
        return source.draw_subsampled_batch(size, rng)

    def compute_loss(
        self, backend: Backend, model: Model, weights: Weights, batch: TrainingBatch
    ) -> tuple[Array, Array]:
        squared_errors = (_run_forward_pass(backend, model, weights, batch.inputs) - batch.shares) ** 2
        if model.config.focus:
            squared_errors = squared_errors[:, model.get_signature_indices(model.config.focus)]
        mean_error = squared_errors.mean()
        return mean_error * len(squared_errors), mean_error  # The paper sums over the batch.

    def predict(self, model: Model, inputs: NetworkInputs) -> NetworkPrediction:
        def predict_shares(tissue_indices: np.ndarray) -> np.ndarray:
            relabelled = inputs._replace(tissue_indices=tissue_indices)
            return _run_forward_pass(Backend(np), model, model.weights, relabelled)

        shares = predict_shares(inputs.tissue_indices)
        is_unknown = inputs.tissue_indices == len(model.tissues)
        if model.tissues and is_unknown.any():
            # The network has no input for unknown tissue: average its predictions over the known tissues.
            by_tissue = [predict_shares(np.full(len(shares), index)) for index in range(len(model.tissues))]
            shares = np.where(is_unknown[:, None], np.mean(by_tissue, axis=0), shares)
        return NetworkPrediction(shares)


def compute_warm_restart_rate(epoch: Array, peak_rate: float) -> Array:
    """Cosine annealing from `peak_rate` to `peak_rate / 50`, with warm restarts whose period doubles."""
    period = _FIRST_PERIOD_EPOCHS * 2 ** jnp.floor(jnp.log2(epoch / _FIRST_PERIOD_EPOCHS + 1))
    phase = (epoch - (period - _FIRST_PERIOD_EPOCHS)) / period
    return peak_rate / 50 + (peak_rate - peak_rate / 50) * (1 + jnp.cos(jnp.pi * phase)) / 2


def _get_layer_shapes(model: Model) -> LayerShapes:
    """The experts' weights are stacked along a leading axis."""
    input_size = len(model.channels) + len(model.tissues)
    width, expert_count = model.config.width, model.config.experts
    return {
        "input": (input_size, input_size),
        "gate.hidden": (input_size, width),
        "gate.output": (width, expert_count),
        **{
            f"experts.{layer}": (expert_count, width if layer else input_size, width)
            for layer in range(_HIDDEN_LAYER_COUNT)
        },
        "experts.output": (expert_count, width, len(model.signatures)),
    }


def _run_forward_pass(backend: Backend, model: Model, weights: Weights, inputs: NetworkInputs) -> Array:
    xp = backend.xp

    def apply_hidden_layer(name: str, values: Array) -> Array:
        return backend.apply_dropout(xp.maximum(apply_linear(weights, name, values), 0))

    tissues = encode_one_hot(xp, inputs.tissue_indices, len(model.tissues))
    state = apply_hidden_layer("input", xp.concatenate([inputs.counts, tissues], axis=1))
    gate = apply_softmax(xp, apply_linear(weights, "gate.output", apply_hidden_layer("gate.hidden", state)))
    for layer in range(_HIDDEN_LAYER_COUNT):
        state = apply_hidden_layer(f"experts.{layer}", state)
    expert_shares = apply_softmax(xp, apply_linear(weights, "experts.output", state))
    return (expert_shares * gate.T[:, :, None]).sum(axis=0)
