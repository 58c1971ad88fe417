"""The interface between a network and the code that trains and runs it."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
lazy import optax

from mutaprint.common.arrays import Array
from mutaprint.fitting.neural.batches import BatchSource, NetworkInputs, TrainingBatch
from mutaprint.fitting.neural.layers import Backend, Weights
from mutaprint.fitting.neural.prediction import NetworkPrediction
from mutaprint.schema.model import Model, ModelConfig


class Architecture(Protocol):
    name: str
    """The value of `recipe` that selects it, and of `ModelConfig.architecture`."""
    size_parameters: tuple[str, ...]
    """The options of `train` that set the network's size."""
    search_grid: Mapping[str, list[Any]]
    """The default values that `search` tries for each hyperparameter."""
    predicts_distribution: bool
    """Whether predictions have a share distribution and process probabilities."""
    splits_by_mutations: bool
    """Whether `ModelConfig.split_fractions` are fractions of mutations, not of patients."""
    averages_weights: bool
    """Whether an epoch's result is the Polyak average over its second half."""
    predicts_artefacts: bool
    """Whether it separates `Model.artefacts` from the tumour's own mutations."""

    def create_config(self, tissue_count: int) -> ModelConfig:
        """The default configuration for training from scratch."""
        ...

    def create_fine_tuning_config(self, config: ModelConfig) -> ModelConfig:
        """The configuration for continuing from a model that was trained with `config`."""
        ...

    def initialize_weights(self, model: Model, rng: np.random.Generator) -> dict[str, np.ndarray]: ...

    def count_dropout_units(self, model: Model) -> int:
        """An upper bound on the activations of one example that pass through dropout."""
        ...

    def create_optimizer(self, config: ModelConfig, steps_per_epoch: int) -> optax.GradientTransformation: ...

    def draw_batch(self, source: BatchSource, size: int, rng: np.random.Generator) -> TrainingBatch: ...

    def compute_loss(
        self, backend: Backend, model: Model, weights: Weights, batch: TrainingBatch
    ) -> tuple[Array, Array]:
        """The objective to minimise, and the share error by which epochs and hyperparameters are selected."""
        ...

    def predict(self, model: Model, inputs: NetworkInputs) -> NetworkPrediction:
        """Run the forward pass in numpy, and apply the model's calibration."""
        ...
