"""Layer functions shared by the architectures, written over an array namespace."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import ModuleType

import numpy as np

from mutaprint.common.arrays import Array, normalize_rows

Weights = Mapping[str, Array]
LayerShapes = dict[str, tuple[int, ...]]

_MAX_EXPONENT = 40.0


def _apply_identity(values: Array) -> Array:
    return values


@dataclass(frozen=True)
class Backend:
    """An array namespace, and the operations that are the identity outside training."""

    xp: ModuleType
    apply_dropout: Callable[[Array], Array] = _apply_identity
    stop_gradient: Callable[[Array], Array] = _apply_identity


def initialize_linear_layer(
    name: str, shape: tuple[int, ...], rng: np.random.Generator, *, gain: float = 1.0
) -> dict[str, np.ndarray]:
    """Weight and bias drawn uniformly within `gain / sqrt(fan_in)`. Leading axes of `shape` stack layers."""
    bound = gain * shape[-2] ** -0.5
    return {
        f"{name}.weight": rng.uniform(-bound, bound, shape).astype(np.float32),
        f"{name}.bias": rng.uniform(-bound, bound, (*shape[:-2], 1, shape[-1])).astype(np.float32),
    }


def apply_linear(weights: Weights, name: str, values: Array) -> Array:
    return values @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def apply_log_softmax(xp: ModuleType, logits: Array) -> Array:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - xp.log(xp.exp(shifted).sum(axis=-1, keepdims=True))


def apply_softmax(xp: ModuleType, logits: Array) -> Array:
    return normalize_rows(xp.exp(logits - logits.max(axis=-1, keepdims=True)))


def apply_sigmoid(xp: ModuleType, logits: Array) -> Array:
    # exp is twice as fast as tanh in float64. The bound keeps its gradient finite in float32.
    return 1 / (1 + xp.exp(xp.minimum(-logits, _MAX_EXPONENT)))


def apply_rms_norm(xp: ModuleType, state: Array) -> Array:
    return state / xp.sqrt((state**2).mean(axis=1, keepdims=True) + 1e-6)


def encode_one_hot(xp: ModuleType, indices: Array, class_count: int) -> Array:
    return (indices[:, None] == xp.arange(class_count)).astype(xp.float32)
