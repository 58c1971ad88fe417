"""Dropout from random bytes that numpy generates, which is much faster than JAX's generator on a CPU."""

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np

from mutaprint.common.arrays import Array


def draw_dropout_bytes(example_count: int, unit_count: int, rng: np.random.Generator) -> np.ndarray:
    """uint8, (example_count, at least unit_count)"""
    return rng.bit_generator.random_raw((example_count, -(-unit_count // 8))).view(np.uint8)


def create_dropout(random_bytes: Array, rate: float) -> Callable[[Array], Array]:
    """Inverted dropout. Each call consumes the next bytes of `random_bytes`."""
    threshold, stream, offset = round(256 * rate), random_bytes.reshape(-1), 0

    def apply_dropout(values: Array) -> Array:
        nonlocal offset
        if not threshold:
            return values
        offset += values.size
        is_kept = stream[offset - values.size : offset].reshape(values.shape) >= threshold
        return jnp.where(is_kept, values * (256 / (256 - threshold)), 0)

    return apply_dropout
