"""The autoencoder: a linear decoder whose weights are the signatures, and an encoder tied to it.

Each encoder step is a multiplicative update of the activities under a log penalty, so training is sparse
non-negative matrix factorisation. The likelihood is negative binomial: a cell weighs at most `nb_size`
mutations, which bounds the influence of hypermutated samples.
"""

from dataclasses import dataclass, replace

import numpy as np
lazy from scipy.sparse import csr_array

# The penalty is log(1 + activity / scale), with a scale of this many standard deviations of counting noise.
_PENALTY_SCALE = 0.35
_HALF_DEPTH_MUTATIONS = 200
_REWEIGHTING_INTERVAL = 10
_MAX_UPDATE_FACTOR = 4.0
# A multiplicative update cannot leave zero, so parameters have positive lower bounds.
_MIN_SHARE = 1e-6
_MIN_WEIGHT = 1e-7
_REVIVAL_SHARE = 1e-3
# A cancer type's prevalence is shrunk towards the cohort's, as by this many samples.
_PREVALENCE_PRIOR_SAMPLES = 3


@dataclass(frozen=True)
class Factorization:
    signatures: np.ndarray
    """(component, channel). The first `fixed_count` rows are never trained."""
    activities: np.ndarray
    """(sample, component), in mutations."""
    fixed_count: int = 0

    @property
    def rank(self) -> int:
        """The number of trained components."""
        return len(self.signatures) - self.fixed_count

    @property
    def trained_signatures(self) -> np.ndarray:
        return self.signatures[self.fixed_count :]

    def decode(self) -> np.ndarray:
        return self.activities @ self.signatures

    def select(self, is_kept: np.ndarray) -> Factorization:
        """Keep the fixed components, and the trained ones where `is_kept`."""
        mask = np.concatenate([np.ones(self.fixed_count, bool), is_kept])
        return replace(self, signatures=self.signatures[mask], activities=self.activities[:, mask])

    def lift_zeros(self) -> Factorization:
        """Add a small constant to each trained parameter, so that multiplicative updates can raise it."""
        signatures = self.signatures + _MIN_WEIGHT
        signatures[self.fixed_count :] += _REVIVAL_SHARE / signatures.shape[1]
        activities = self.activities + _REVIVAL_SHARE * self.activities.sum(axis=1, keepdims=True)
        return Factorization(signatures.astype(np.float32), activities.astype(np.float32), self.fixed_count)


@dataclass(frozen=True)
class Objective:
    nb_size: float
    """A count's variance is mean + mean² / nb_size."""
    sparsity: float
    """The weight of the log penalty, which is multiplied by 1 - prevalence."""
    type_indices: np.ndarray | None = None
    """(sample,): the cancer types within which prevalence is measured."""


def compute_depth_weights(mutations: np.ndarray) -> np.ndarray:
    """A column that rises from 0 to 1 with the row totals of `mutations`.

    A full penalty would cluster samples that have few mutations, and return the clusters' mean spectra.
    """
    totals = mutations.sum(axis=1, keepdims=True)
    return totals / (totals + _HALF_DEPTH_MUTATIONS)


def compute_penalty_scale(activities: np.ndarray, weighted_means: np.ndarray) -> np.ndarray:
    """For each sample, as a column, the activity below which the log penalty is linear."""
    effective_totals = weighted_means.sum(axis=1, keepdims=True)
    return _PENALTY_SCALE * (activities.sum(axis=1, keepdims=True) + 1) / np.sqrt(effective_totals + 1)


def initialize_factorization(
    counts: np.ndarray, signatures: np.ndarray, fixed_count: int = 0
) -> Factorization:
    """Divide each sample's mutations equally among `signatures`."""
    totals = counts.sum(axis=1, keepdims=True) + 1
    activities = np.repeat(totals / len(signatures), len(signatures), axis=1)
    return Factorization(signatures, activities, fixed_count).lift_zeros()


def train_factorization(
    initial: Factorization,
    counts: np.ndarray,
    objective: Objective,
    steps: int,
    *,
    targets: np.ndarray | None = None,
    momentum: float = 0.9,
) -> Factorization:
    """Alternate updates of the activities, which fit `counts`, and of the signatures, which fit `targets`.

    Both are float32, (sample, channel); `targets` defaults to `counts`.
    """
    encoder = _NesterovParameters(initial.activities, _MIN_SHARE * (counts.sum(axis=1, keepdims=True) + 1))
    decoder = _NesterovParameters(initial.signatures, _MIN_WEIGHT)
    buffer = np.empty_like(counts)
    for step in range(steps):
        if step % _REWEIGHTING_INTERVAL == 0:
            _normalize_signatures(encoder, decoder)
            surrogate = _PoissonSurrogate(counts, targets, encoder.lookahead, decoder.lookahead, objective)
        step_momentum = min(momentum, step / (step + 3))
        signatures, activities = decoder.lookahead, encoder.lookahead
        penalty = surrogate.sparsity / (activities + surrogate.penalty_scale)
        numerator = _compute_ratios(surrogate.inputs, activities, signatures, buffer) @ signatures.T
        denominator = surrogate.weights @ signatures.T + penalty * signatures.sum(axis=1)
        encoder.update(numerator / denominator, step_momentum)
        if initial.rank:
            activities = encoder.values
            numerator = activities.T @ _compute_ratios(surrogate.targets, activities, signatures, buffer)
            total_penalty = np.einsum("ik,ik->k", penalty, activities)[:, None]
            factors = numerator / (activities.T @ surrogate.weights + total_penalty)
            factors[: initial.fixed_count] = 1
            decoder.update(factors, step_momentum)
    _normalize_signatures(encoder, decoder)
    return Factorization(decoder.values, encoder.values, initial.fixed_count)


def encode_counts(
    counts: np.ndarray, signatures: np.ndarray, objective: Objective, steps: int = 150
) -> np.ndarray:
    """Fit the activities, (sample, component), with `signatures` fixed."""
    fit = initialize_factorization(counts, signatures, len(signatures))
    # The log penalty is non-convex: the first `steps // 3` iterations use sparsity = 0.
    fit = train_factorization(fit, counts, Objective(objective.nb_size, 0.0), steps // 3)
    return train_factorization(fit, counts, objective, steps - steps // 3).activities


class _NesterovParameters:
    """Non-negative parameters under multiplicative updates with Nesterov momentum.

    Momentum acts on square roots, where the Poisson likelihood has about constant curvature.
    """

    def __init__(self, values: np.ndarray, lower_bound: np.ndarray | float) -> None:
        self._lower_bound = np.sqrt(lower_bound).astype(np.float32)
        self._roots = np.maximum(np.sqrt(values), self._lower_bound)
        self._lookahead_roots = self._roots.copy()

    @property
    def values(self) -> np.ndarray:
        return np.square(self._roots)

    @property
    def lookahead(self) -> np.ndarray:
        """The extrapolated values, at which the next gradient is evaluated."""
        return np.square(self._lookahead_roots)

    def update(self, factors: np.ndarray, momentum: float) -> None:
        """Multiply the lookahead by `factors`, which is overwritten."""
        roots = np.sqrt(factors.clip(1 / _MAX_UPDATE_FACTOR, _MAX_UPDATE_FACTOR, out=factors), out=factors)
        roots *= self._lookahead_roots
        lookahead = np.subtract(roots, self._roots, out=self._lookahead_roots)
        lookahead *= momentum
        lookahead += roots
        np.maximum(np.abs(lookahead, out=lookahead), self._lower_bound, out=lookahead)
        self._roots = roots

    def rescale(self, factors: np.ndarray) -> None:
        self._roots *= np.sqrt(factors)
        self._lookahead_roots *= np.sqrt(factors)


def _normalize_signatures(encoder: _NesterovParameters, decoder: _NesterovParameters) -> None:
    sums = decoder.values.sum(axis=1)
    decoder.rescale(1 / sums[:, None])
    encoder.rescale(sums)


class _PoissonSurrogate:
    """The negative binomial likelihood as a weighted Poisson one, shared by several steps."""

    def __init__(
        self,
        counts: np.ndarray,
        targets: np.ndarray | None,
        activities: np.ndarray,
        signatures: np.ndarray,
        objective: Objective,
    ) -> None:
        means = activities @ signatures
        self.weights = 1 / (1 + means / np.float32(objective.nb_size))
        self.inputs = self.weights * counts
        self.targets = self.inputs if targets is None else self.weights * targets
        self.penalty_scale = compute_penalty_scale(activities, self.weights * means)
        # Penalising a signature that every sample has would only mix it into the other signatures.
        presence = activities / (activities + 3 * self.penalty_scale)
        prevalence = _estimate_prevalence(presence, objective.type_indices)
        self.sparsity = objective.sparsity * (1 - prevalence) * compute_depth_weights(activities)


def _estimate_prevalence(presence: np.ndarray, type_indices: np.ndarray | None) -> np.ndarray:
    """The mean of `presence` over each sample's cancer type, shrunk towards the mean over the cohort."""
    overall = presence.mean(axis=0)
    if type_indices is None:
        return overall
    sample_count = len(presence)
    membership = csr_array((np.ones(sample_count, np.float32), (type_indices, np.arange(sample_count))))
    sizes = membership.sum(axis=1)[:, None] + _PREVALENCE_PRIOR_SAMPLES
    by_type = (membership @ presence + _PREVALENCE_PRIOR_SAMPLES * overall) / sizes
    return by_type[type_indices]


def _compute_ratios(
    counts: np.ndarray, activities: np.ndarray, signatures: np.ndarray, out: np.ndarray
) -> np.ndarray:
    """Observed over expected counts, written to `out`."""
    return np.divide(counts, np.matmul(activities, signatures, out=out), out=out)
