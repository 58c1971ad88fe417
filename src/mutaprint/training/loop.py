"""The training loop of every architecture: epochs, early stopping and resumption."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from threadpoolctl import threadpool_limits

from mutaprint.common.arrays import Array
from mutaprint.common.errors import UsageError
from mutaprint.common.progress import log, show_progress
from mutaprint.fitting.neural.batches import TrainingBatch
from mutaprint.fitting.neural.layers import Backend, Weights
from mutaprint.fitting.neural.registry import get_architecture
from mutaprint.io.checkpoints import Checkpoints
from mutaprint.io.model_files import round_to_stored_precision
from mutaprint.schema.model import Model, ModelConfig
from mutaprint.training.dropout import create_dropout, draw_dropout_bytes
from mutaprint.training.example_sampler import ExampleSampler
from mutaprint.training.labelled_cohort import LabelledCohort

# Examples that are drawn together, and trained on in one compiled call.
_CHUNK_SIZE = 4096
_MAX_VALIDATION_CHUNKS = 6

# Examples, and the random bytes for their dropout.
_Chunk = tuple[TrainingBatch, Array]


class DivergenceError(UsageError):
    """No epoch had a finite validation loss."""


class _TrainingState(NamedTuple):
    weights: Weights
    optimizer_state: Any
    best_weights: Weights
    losses: np.ndarray
    """(epochs, 2) training and validation loss."""


@dataclass(frozen=True)
class TrainingOutcome:
    model: Model
    losses: np.ndarray
    """(epochs, 2) training and validation loss."""


def run_training(
    model: Model,
    training: LabelledCohort,
    validation: LabelledCohort,
    checkpoint_directory: str | PathLike[str] | None,
) -> TrainingOutcome:
    """Train from `model.weights`, or from scratch if it has none, and return the best epoch's model.

    With `checkpoint_directory`, the state is saved after each epoch, and an identical call resumes from it.
    """
    config, architecture = model.config, get_architecture(model.config.architecture)
    arrays = [model.profiles, *vars(training).values(), *vars(validation).values()]
    checkpoints = Checkpoints(checkpoint_directory, config, model.seed, model.fingerprint(), *arrays)
    sampler = ExampleSampler(training, model, augment=True)
    chunk_count = _count_chunks_per_epoch(model, training)
    optimizer = architecture.create_optimizer(config, chunk_count * _CHUNK_SIZE // config.batch_size)
    train_chunk = jax.jit(partial(_train_chunk, model, optimizer))
    compute_validation_loss = _create_validation_function(model, validation)
    dropout_unit_count = architecture.count_dropout_units(model) if config.dropout_rate else 0

    def draw_chunk(rng: np.random.Generator) -> _Chunk:
        batch = architecture.draw_batch(sampler, _CHUNK_SIZE, rng)
        return jax.device_put((batch, draw_dropout_bytes(_CHUNK_SIZE, dropout_unit_count, rng)))

    weights: Weights = model.weights or architecture.initialize_weights(
        model, np.random.default_rng(model.seed)
    )
    state = _resume_state(
        _TrainingState(weights, optimizer.init(weights), weights, np.empty((0, 2))), checkpoints
    )
    with show_progress("Training", config.epochs * chunk_count) as advance:
        advance(len(state.losses) * chunk_count)
        while not _should_stop(state.losses, config):
            weights, optimizer_state, chunk_losses = state.weights, state.optimizer_state, []
            epoch_weights = weights
            chunks = _iterate_chunks(draw_chunk, chunk_count, model, epoch=1 + len(state.losses))
            for chunk_index, (chunk, dropout_bytes) in enumerate(chunks):
                weights, optimizer_state, loss = train_chunk(weights, optimizer_state, chunk, dropout_bytes)
                # JAX runs asynchronously. Waiting for the previous chunk bounds the queue, and keeps it full.
                chunk_losses.append(loss)
                jax.block_until_ready(chunk_losses[-2:-1])
                if architecture.averages_weights:
                    epoch_weights = _update_mean(epoch_weights, weights, chunk_index - chunk_count // 2)
                else:
                    epoch_weights = weights
                advance(1)
            losses = np.vstack(
                [
                    state.losses,
                    [sum(map(float, chunk_losses)) / chunk_count, compute_validation_loss(epoch_weights)],
                ]
            )
            is_best = _find_best_epoch(losses, config) == len(losses) - 1
            state = _TrainingState(
                weights, optimizer_state, epoch_weights if is_best else state.best_weights, losses
            )
            leaves = jax.tree.leaves(state)
            checkpoints.save("state", {str(index): np.asarray(leaf) for index, leaf in enumerate(leaves)})
    best_epoch = _find_best_epoch(state.losses, config)
    if not np.isfinite(best_loss := float(state.losses[best_epoch, 1])):
        raise DivergenceError(f"training diverged with `learning_rate={config.learning_rate:g}`: lower it")
    trained = replace(
        model,
        weights=round_to_stored_precision(state.best_weights),
        validation={"loss": best_loss, "best_epoch": best_epoch + 1},
    )
    return TrainingOutcome(trained, state.losses)


def _iterate_chunks(
    draw_chunk: Callable[[np.random.Generator], _Chunk], chunk_count: int, model: Model, epoch: int
) -> Iterator[_Chunk]:
    """An epoch's chunks, from the streams in turn. Each stream draws its next chunk in the background."""
    # Seeded by epoch, so that a resumed run draws the same examples as an uninterrupted one.
    stream_count = min(model.config.stream_count, chunk_count)
    generators = [np.random.default_rng([model.seed, epoch, stream]) for stream in range(stream_count)]
    with threadpool_limits(1, user_api="blas"), ThreadPoolExecutor(stream_count) as executor:
        futures = [executor.submit(draw_chunk, rng) for rng in generators]
        for chunk_index in range(chunk_count):
            stream = chunk_index % stream_count
            chunk = futures[stream].result()
            if chunk_index + stream_count < chunk_count:
                futures[stream] = executor.submit(draw_chunk, generators[stream])
            yield chunk


def _count_chunks_per_epoch(model: Model, cohort: LabelledCohort) -> int:
    example_count = model.config.examples_per_patient * cohort.patient_count
    max_examples = model.config.max_epoch_examples or example_count
    return max(1, round(min(example_count, max_examples) / _CHUNK_SIZE))


@jax.jit
def _update_mean(mean: Weights, weights: Weights, averaged_count: int) -> Weights:
    """Polyak averaging: add `weights` to a mean of `averaged_count` iterates. A negative count is zero."""
    return optax.incremental_update(weights, mean, 1 / (1 + jnp.maximum(averaged_count, 0)))


def _find_best_epoch(losses: np.ndarray, config: ModelConfig) -> int:
    validation = np.nan_to_num(losses[:, 1], nan=np.inf, posinf=np.inf)
    is_near_minimum = validation < validation.min() * (1 + config.early_stopping_tolerance)
    return int(np.flatnonzero(is_near_minimum).max(initial=validation.argmin()))


def _should_stop(losses: np.ndarray, config: ModelConfig) -> bool:
    if not len(losses):
        return False
    has_plateaued = len(losses) - 1 - _find_best_epoch(losses, config) >= config.early_stopping_epochs
    return has_plateaued or len(losses) >= config.epochs or not np.isfinite(losses[-1]).all()


def _resume_state(initial: _TrainingState, checkpoints: Checkpoints) -> _TrainingState:
    saved = checkpoints.load("state")
    if saved is None:
        return initial
    state = jax.tree.unflatten(
        jax.tree.structure(initial), [saved[str(index)] for index in range(len(saved))]
    )
    log.info(f"Resuming after epoch {len(state.losses)}.")
    return state


def _train_chunk(
    model: Model,
    optimizer: optax.GradientTransformation,
    weights: Weights,
    optimizer_state: Any,
    chunk: TrainingBatch,
    dropout_bytes: Array,
) -> tuple[Weights, Any, Array]:
    """One optimiser step for each mini-batch of `chunk`, and the mean share error."""
    config, architecture = model.config, get_architecture(model.config.architecture)

    def run_step(carry: tuple[Weights, Any], data: tuple[TrainingBatch, Array]) -> tuple[Any, Array]:
        (weights, optimizer_state), (batch, random_bytes) = carry, data

        def compute_loss(weights: Weights) -> tuple[Array, Array]:
            backend = Backend(jnp, create_dropout(random_bytes, config.dropout_rate), jax.lax.stop_gradient)
            return architecture.compute_loss(backend, model, weights, batch)

        gradients, error = jax.grad(compute_loss, has_aux=True)(weights)
        updates, optimizer_state = optimizer.update(gradients, optimizer_state, weights)
        return (optax.apply_updates(weights, updates), optimizer_state), error

    batch_shape = (_CHUNK_SIZE // config.batch_size, config.batch_size)
    batches = jax.tree.map(
        lambda array: array.reshape(*batch_shape, *array.shape[1:]), (chunk, dropout_bytes)
    )
    (weights, optimizer_state), errors = jax.lax.scan(run_step, (weights, optimizer_state), batches)
    return weights, optimizer_state, errors.mean()


def _create_validation_function(model: Model, validation: LabelledCohort) -> Callable[[Weights], float]:
    """A function from weights to the share error on one fixed set of unaugmented validation examples."""
    architecture = get_architecture(model.config.architecture)
    sampler, rng = ExampleSampler(validation, model, augment=False), np.random.default_rng([model.seed, 0])
    chunk_count = min(_count_chunks_per_epoch(model, validation), _MAX_VALIDATION_CHUNKS)
    chunks = [architecture.draw_batch(sampler, _CHUNK_SIZE, rng) for _ in range(chunk_count)]
    compute_loss = jax.jit(partial(architecture.compute_loss, Backend(jnp), model))
    return lambda weights: float(np.mean([compute_loss(weights, chunk)[1] for chunk in chunks]))
