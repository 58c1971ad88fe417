"""The default architecture: a residual network that refines a likelihood fit into a posterior."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
lazy import optax

from mutaprint.common.arrays import Array
from mutaprint.fitting.neural.artefact_layers import summarize_artefacts
from mutaprint.fitting.neural.batches import BatchSource, NetworkInputs, TrainingBatch
from mutaprint.fitting.neural.layers import Backend, Weights, apply_sigmoid, initialize_linear_layer
from mutaprint.fitting.neural.prediction import NetworkPrediction
from mutaprint.fitting.neural.refiner_network import get_layer_shapes, run_forward_pass
from mutaprint.fitting.neural.share_distribution import ShareDistribution
from mutaprint.schema.model import CalibrationPoint, Model, ModelConfig
lazy from mutaprint.fitting.neural.refiner_loss import compute_refiner_loss

_LEARNING_RATE = 1e-3


class Refiner:
    name = "default"
    size_parameters: tuple[str, ...] = ("width",)
    search_grid: Mapping[str, list[Any]] = frozendict(width=[128, 256, 384], learning_rate=[0.001, 0.003])
    predicts_distribution = True
    splits_by_mutations = False
    averages_weights = True
    predicts_artefacts = True

    def create_config(self, tissue_count: int) -> ModelConfig:
        return ModelConfig(
            architecture=self.name,
            width=256,
            blocks=2,
            learning_rate=_LEARNING_RATE,
            weight_decay=0.1,
            batch_size=256,
            epochs=10,
            examples_per_patient=200,
            max_epoch_examples=300_000,
            early_stopping_epochs=10,
            # Later epochs learn rare and foreign signatures, which the validation patients do not contain.
            early_stopping_tolerance=0.01,
            dropout_rate=0.1,
            split_fractions=(0.9, 0.1),
            exposure_jitter=1.0,
            synthetic_probability=0.15,
            foreign_probability=0.25,
            transplant_probability=0.08,
        )

    def create_fine_tuning_config(self, config: ModelConfig) -> ModelConfig:
        defaults = self.create_config(tissue_count=0)
        return replace(
            defaults, width=config.width, blocks=config.blocks, learning_rate=_LEARNING_RATE / 10, epochs=5
        )

    def initialize_weights(self, model: Model, rng: np.random.Generator) -> dict[str, np.ndarray]:
        weights: dict[str, np.ndarray] = {}
        for name, shape in get_layer_shapes(model).items():
            # With zero output layers, the untrained network returns the likelihood fit.
            weights |= initialize_linear_layer(name, shape, rng, gain=0 if name.endswith("output") else 1)
        return weights

    def count_dropout_units(self, model: Model) -> int:
        return 2 * model.config.blocks * model.config.width

    def create_optimizer(self, config: ModelConfig, steps_per_epoch: int) -> optax.GradientTransformation:
        step_count, rate = steps_per_epoch * config.epochs, config.learning_rate
        warm_up_steps = max(1, min(200, step_count // 10))
        warm_up = optax.linear_schedule(0, rate, warm_up_steps)
        decay = optax.linear_schedule(rate, rate / 200, step_count - warm_up_steps)
        schedule = optax.join_schedules([warm_up, decay], [warm_up_steps])
        adam = optax.adamw(schedule, b2=0.99, weight_decay=config.weight_decay)
        return optax.chain(optax.clip_by_global_norm(1.0), adam)

    def draw_batch(self, source: BatchSource, size: int, rng: np.random.Generator) -> TrainingBatch:
        return source.draw_simulated_batch(size, rng)

    def compute_loss(
        self, backend: Backend, model: Model, weights: Weights, batch: TrainingBatch
    ) -> tuple[Array, Array]:
        return compute_refiner_loss(model, run_forward_pass(backend, model, weights, batch.inputs), batch)

    def predict(self, model: Model, inputs: NetworkInputs) -> NetworkPrediction:
        outputs = run_forward_pass(Backend(np), model, model.weights, inputs)
        artefacts = summarize_artefacts(outputs.artefacts, inputs.counts) if outputs.artefacts else None
        own_counts = inputs.counts - artefacts.counts if artefacts else inputs.counts
        logit_factor, scale_factor = _interpolate_calibration(model, own_counts.sum(axis=1, keepdims=True))
        distribution = ShareDistribution(
            nonzero=apply_sigmoid(np, logit_factor * outputs.nonzero_logit),
            location=outputs.location,
            scale=scale_factor * np.exp(outputs.log_scale),
        )
        probabilities = apply_sigmoid(np, outputs.process_logits)
        return NetworkPrediction(
            mean_shares=np.exp(outputs.log_mean),
            distribution=distribution,
            process_probabilities={
                process.name: probabilities[:, index]
                for index, process in enumerate(model.processes)
                if process.tissues
            },
            artefacts=artefacts,
        )


def _interpolate_calibration(model: Model, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The logit and scale factors for samples with `totals` mutations, linear in log depth."""
    depths, logit_factors, scale_factors = np.array(model.calibration or [CalibrationPoint(1, 1, 1)]).T
    log_totals, log_depths = np.log1p(totals), np.log1p(depths)
    return np.interp(log_totals, log_depths, logit_factors), np.interp(log_totals, log_depths, scale_factors)
