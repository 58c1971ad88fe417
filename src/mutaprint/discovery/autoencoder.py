"""Training schedules of the default method: the search of one restart, and the refinement of a consensus."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.discovery.factorization import (
    Factorization,
    Objective,
    encode_counts,
    initialize_factorization,
    train_factorization,
)
from mutaprint.discovery.noise import MAX_NB_SIZE, estimate_nb_size, thin_counts
from mutaprint.discovery.problem import DiscoveryProblem
from mutaprint.discovery.rank_updates import (
    add_components,
    remove_unsupported_components,
    remove_weakest_component,
)

# A weaker penalty leaves flat signatures mixed; a stronger one merges signatures that occur together.
_SPARSITY = 3.5
# Training uses a multiple of the estimated size: peak channels, which separate co-occurring signatures, are
# less dispersed than the rest. Evidence is computed at the estimated size.
_TRAINING_SIZE_FACTOR = 4
STEPS = 40
_MAX_COMPONENTS = 150
_MAX_ROUNDS = 40
_STALLED_ROUNDS = 3
_MIN_GROWTH = 1.03
_MAX_PRUNING_ROUNDS = 12
_DENOISING_EPOCHS = 4
_DENOISING_RETENTION = 0.9


@dataclass(frozen=True)
class Trainer:
    """Trains factorisations of one matrix at one estimate of its dispersion."""

    counts: np.ndarray
    """float32, (sample, channel)."""
    fixed_signatures: np.ndarray
    type_indices: np.ndarray | None
    nb_size: float = MAX_NB_SIZE
    max_evidence_nb_size: float | None = None
    """Set if the noise model is misspecified."""

    @classmethod
    def from_problem(cls, problem: DiscoveryProblem, nb_size: float = MAX_NB_SIZE) -> Trainer:
        counts = problem.counts.astype(np.float32)
        return cls(
            counts, problem.fixed_signatures, problem.type_indices, nb_size, problem.max_evidence_nb_size
        )

    @property
    def objective(self) -> Objective:
        # Under misspecification the estimate mostly reflects misfit, and would underweight deep samples.
        nb_size = self.nb_size if self.max_evidence_nb_size is None else MAX_NB_SIZE
        return Objective(_TRAINING_SIZE_FACTOR * nb_size, _SPARSITY, self.type_indices)

    @property
    def evidence_nb_size(self) -> float:
        return min(self.nb_size, self.max_evidence_nb_size or np.inf)

    def encode(self, trained_signatures: np.ndarray, steps: int = 60) -> Factorization:
        """Fit activities to the fixed signatures and `trained_signatures`."""
        signatures = np.vstack([self.fixed_signatures, trained_signatures]).astype(np.float32)
        activities = encode_counts(self.counts, signatures, self.objective, steps)
        return Factorization(signatures, activities, len(self.fixed_signatures))

    def train(self, fit: Factorization, steps: int = STEPS) -> Factorization:
        return train_factorization(fit.lift_zeros(), self.counts, self.objective, steps)

    def grow(self, fit: Factorization, added_count: int, rng: np.random.Generator) -> Factorization:
        return self.train(add_components(fit, self.counts, self.evidence_nb_size, added_count, rng))

    def prune(
        self,
        fit: Factorization,
        steps: int = STEPS,
        compute_factors: Callable[[Factorization], np.ndarray] | None = None,
    ) -> Factorization:
        """Remove unsupported components and retrain, until none is left."""
        for _ in range(_MAX_PRUNING_ROUNDS):
            pruned = remove_unsupported_components(
                fit, self.evidence_nb_size, compute_factors(fit) if compute_factors else 1
            )
            if pruned.rank == fit.rank:
                break
            fit = self.train(pruned, steps)
        return fit

    def resize(self, fit: Factorization, rank: int, rng: np.random.Generator) -> Factorization:
        """Add or remove components, with retraining, until there are `rank`."""
        while fit.rank < rank:
            fit = self.grow(fit, min(1 + fit.rank // 6, rank - fit.rank), rng)
        while fit.rank > rank:
            fit = self.train(remove_weakest_component(fit, self.nb_size), STEPS // 2)
        return fit

    def constrain_rank(self, fit: Factorization, ranks: range, rng: np.random.Generator) -> Factorization:
        """Resize to the nearest of `ranks`."""
        if fit.rank in ranks:
            return fit
        nearest = min(ranks, key=lambda rank: abs(rank - fit.rank))
        return self.train(self.resize(self.train(fit), nearest, rng), 2 * STEPS)

    def denoise(self, fit: Factorization, rng: np.random.Generator) -> Factorization:
        """Train the decoder to reconstruct the counts from thinned ones, and average it over the epochs."""
        integer_counts, decoders = self.counts.astype(np.int64), []
        for _ in range(_DENOISING_EPOCHS):
            inputs = thin_counts(integer_counts, _DENOISING_RETENTION, rng) / _DENOISING_RETENTION
            fit = train_factorization(
                fit.lift_zeros(), inputs, self.objective, STEPS // 2, targets=self.counts
            )
            decoders.append(fit.trained_signatures)
        return self.encode(np.mean(decoders, axis=0), steps=150)

    def update_dispersion(self, fit: Factorization) -> Trainer:
        return replace(self, nb_size=estimate_nb_size(self.counts, fit, self.nb_size))


def search_components(
    trainer: Trainer, rng: np.random.Generator, initial: Factorization | None = None
) -> tuple[Factorization, Trainer]:
    """Alternately add and remove components until the rank stops rising, re-estimating the dispersion."""
    fit = initial or _initialize_search(trainer)
    trainer = trainer.update_dispersion(fit)
    sample_count, channel_count = trainer.counts.shape
    limit = min(sample_count, 3 * channel_count // 2, _MAX_COMPONENTS)
    highest_rank, stalled_rounds = fit.rank, 0
    for _ in range(_MAX_ROUNDS):
        if fit.rank >= limit or stalled_rounds == _STALLED_ROUNDS:
            break
        grown = trainer.grow(fit, min(2 + fit.rank // 6, limit - fit.rank), rng)
        fit = remove_unsupported_components(grown, trainer.evidence_nb_size)
        fit = trainer.train(fit, STEPS // 2) if fit.rank < grown.rank else fit
        trainer = trainer.update_dispersion(fit)
        stalled_rounds = 0 if fit.rank > _MIN_GROWTH * highest_rank else stalled_rounds + 1
        highest_rank = max(highest_rank, fit.rank)
    return trainer.prune(trainer.train(fit)), trainer


def _initialize_search(trainer: Trainer) -> Factorization:
    """The fixed signatures alone, or else the cohort's mean spectrum."""
    if len(trainer.fixed_signatures):
        return trainer.encode(trainer.fixed_signatures[:0])
    spectrum = normalize_rows(trainer.counts).mean(axis=0, keepdims=True)
    return initialize_factorization(trainer.counts, spectrum)
