"""The input and the result of a search for signatures."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mutaprint.common.arrays import normalize_rows
from mutaprint.schema.count_matrix import CountMatrix
from mutaprint.schema.mutation_types import MutationType

MAX_RANK = 120
# In more samples than this, the misfit of single channels is significant, and a joint search spends its
# components on it and loses rare signatures.
_MAX_JOINT_SAMPLES = 4000


@dataclass(frozen=True)
class DiscoveryProblem:
    mutation_type: MutationType
    counts: np.ndarray
    """integer, (sample, channel); every sample has mutations."""
    fixed_signatures: np.ndarray
    """(signature, channel), as the assay observes them; may have no rows."""
    seed: int
    type_indices: np.ndarray | None = None
    """(sample,): each sample's cancer type, numbered from 0."""
    max_evidence_nb_size: float | None = None
    """An upper bound on the size at which evidence is computed, if a pilot search found correlated noise."""

    @classmethod
    def from_matrix(
        cls, matrix: CountMatrix, fixed_profiles: np.ndarray, cancer_types: pd.Series | None, seed: int
    ) -> DiscoveryProblem:
        has_mutations = matrix.counts.sum(axis=1) > 0
        type_indices = None
        if cancer_types is not None and cancer_types[has_mutations].nunique() > 1:
            type_indices = pd.factorize(cancer_types[has_mutations])[0]
        counts = np.ascontiguousarray(matrix.counts[has_mutations])
        return cls(matrix.mutation_type, counts, normalize_rows(fixed_profiles), seed, type_indices)

    @property
    def identity(self) -> tuple[object, ...]:
        """The values that identify this problem's checkpoints."""
        return self.counts.shape, self.counts, self.fixed_signatures, self.seed, self.type_indices

    @property
    def is_partitioned(self) -> bool:
        """Whether signatures come from pooling the searches of parts of the cohort."""
        return len(self.counts) > _MAX_JOINT_SAMPLES

    @property
    def is_misspecified(self) -> bool:
        return self.max_evidence_nb_size is not None

    @property
    def possible_ranks(self) -> range:
        """The numbers of new signatures that counts of this shape can identify."""
        sample_count, channel_count = self.counts.shape
        # With sparse activities, a large cohort can identify more signatures than there are channels.
        limit = 5 * channel_count // 4 if self.is_partitioned else min(sample_count, channel_count)
        return range(0 if len(self.fixed_signatures) else 1, min(limit, MAX_RANK) + 1)

    def create_rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *stream])


@dataclass(frozen=True)
class LatentModel:
    """DeepMS's trained network, with channels or samples in rows and latents in columns."""

    activations: np.ndarray
    encoder: np.ndarray
    decoder: np.ndarray
    contributions: np.ndarray
    signature_indices: np.ndarray
    """The signature that each latent was merged into; -1 for one that is never active."""
    losses: np.ndarray


@dataclass(frozen=True)
class FactorizationResult:
    signatures: np.ndarray
    """(new signature, channel), as the assay observes them."""
    activities: np.ndarray
    """(sample, signature): the fixed signatures, then the new ones."""
    stability: np.ndarray
    """(new signature,)."""
    ranks: pd.DataFrame
    details: dict[str, float] = field(default_factory=dict)
    is_carrier: np.ndarray | None = None
    """Shaped like `activities`."""
    interval: np.ndarray | None = None
    """(2, new signature, channel): lower and upper bounds."""
    dropped_signatures: np.ndarray | None = None
    """(candidate, channel)."""
    dropped: pd.DataFrame | None = None
    """One row for each of `dropped_signatures`: reason, carriers and support."""
    latent_model: LatentModel | None = None
