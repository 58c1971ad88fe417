"""The evidence for a component: the log-likelihood lost if a mixture of the other components replaces it."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import nnls

from mutaprint.common.arrays import Array, compute_cosine_matrix, normalize_l2, normalize_rows
from mutaprint.discovery.factorization import Factorization
from mutaprint.discovery.noise import compute_precision

# Noise alone gives some samples a likelihood ratio, so only the excess over this many nats counts.
_SAMPLE_THRESHOLD = 2.0
# A sample with fewer mutations cannot reach that loss, and has a proportionally lower threshold.
_FULL_THRESHOLD_MUTATIONS = 32
_MIN_SAMPLE_THRESHOLD = 0.4
_THRESHOLD_PER_CHANNEL = 0.6
_THRESHOLD_PER_SAMPLE = 0.03
_MAX_SUBSTITUTES = 30
# The least mean share of a signature in the samples, weighted by that share.
_MIN_TYPICAL_SHARE = 0.02
# However significant, a component this similar to another, or to a mixture of a few, is a variant of them.
VARIANT_COSINE = 0.95
_MIXTURE_COSINE = 0.975
_MIXTURE_PARTS = 3


@dataclass(frozen=True)
class Replacement:
    weights: np.ndarray
    """(component,): the non-negative mixture of the other components that is closest."""
    sample_losses: np.ndarray
    """(sample,): the log-likelihood lost, in nats."""
    sample_evidence: np.ndarray
    """(sample,): the excess of each loss over the sample's threshold."""
    is_variant: bool

    @property
    def evidence(self) -> float:
        return float(self.sample_evidence.sum())


class ReplacementModel:
    """A quadratic approximation of the log-likelihood around `fit`."""

    def __init__(self, fit: Factorization, nb_size: float) -> None:
        self._activities, self._signatures = fit.activities, fit.signatures.astype(float)
        self._precision = compute_precision(fit.decode(), nb_size)
        depths = np.minimum(fit.activities.sum(axis=1) / _FULL_THRESHOLD_MUTATIONS, 1)
        self._sample_thresholds = np.maximum(_SAMPLE_THRESHOLD * depths, _MIN_SAMPLE_THRESHOLD)
        self.information = np.square(fit.activities).T @ self._precision
        """(component, channel): the Fisher information about each weight of each signature."""
        shares = normalize_rows(fit.activities)
        self.is_diffuse = np.square(shares).sum(axis=0) < _MIN_TYPICAL_SHARE * shares.sum(axis=0)
        """(component,): whether it is a small share everywhere, as is one that fits a channel's misfit."""
        self.is_diffuse[: fit.fixed_count] = False
        self.threshold = compute_evidence_threshold(*self._precision.shape)

    def find_replacement(self, index: int, is_available: np.ndarray | None = None) -> Replacement:
        """Replace component `index` by those where `is_available`; by default, by any others."""
        is_other = np.arange(len(self._signatures)) != index
        if not self.is_diffuse[index]:
            # Together, single-channel components could replace any rare signature that has a few peaks.
            is_other &= ~self.is_diffuse
        others = np.flatnonzero(is_other if is_available is None else is_other & is_available)
        weights, signature = np.zeros(len(self._signatures)), self._signatures[index]
        if len(others):
            scale = np.sqrt(self.information[index] + 1e-9)
            scaled, target = self._signatures[others] * scale, signature * scale
            nearest = np.argsort(-normalize_l2(scaled) @ target)[:_MAX_SUBSTITUTES]
            weights[others[nearest]] = nnls(scaled[nearest].T, target, maxiter=3000)[0]
        residual = (signature - weights @ self._signatures).astype(np.float32)
        losses = np.square(self._activities[:, index]) * (self._precision @ np.square(residual)) / 2
        sample_evidence = np.maximum(losses - self._sample_thresholds, 0)
        return Replacement(weights, losses, sample_evidence, self._is_variant(signature, weights))

    def _is_variant(self, signature: np.ndarray, weights: np.ndarray) -> bool:
        largest = np.argsort(-weights)[: min(_MIXTURE_PARTS, np.count_nonzero(weights))]
        if not len(largest):
            return False
        parts = self._signatures[largest]
        mixture = nnls(parts.T, signature)[0] @ parts
        cosines = compute_cosine_matrix(np.vstack([mixture, parts]), signature[None])[:, 0]
        return bool(cosines[0] > _MIXTURE_COSINE or cosines[1:].max() > VARIANT_COSINE)


def compute_evidence_threshold(sample_count: Array, channel_count: int) -> Array:
    """The evidence that a component must exceed: about what one fitted to noise reaches."""
    return _THRESHOLD_PER_CHANNEL * channel_count + _THRESHOLD_PER_SAMPLE * sample_count
