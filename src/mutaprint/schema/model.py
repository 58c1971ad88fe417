"""A trained network, with everything that defines its inputs and outputs."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mutaprint.schema.assay import AssayTables, AssayType
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.mutation_types import MutationType, find_mutation_type

PROCESSES = ("hrd", "mmrd", "pole")


@dataclass(frozen=True, kw_only=True)
class ModelConfig:
    """The hyperparameters of a network and of its training."""

    architecture: str
    """A key of `fitting.neural.registry.ARCHITECTURES`."""
    width: int
    experts: int = 0
    blocks: int = 0
    """Residual blocks in each stage."""
    learning_rate: float
    weight_decay: float = 0.0
    dropout_rate: float
    batch_size: int
    epochs: int
    """The maximum number of epochs."""
    examples_per_patient: int = 100
    """The length of an epoch, up to `max_epoch_examples`."""
    max_epoch_examples: int | None = None
    stream_count: int = 1
    """Independent random streams that draw the examples, each in its own thread."""
    early_stopping_epochs: int
    """Training stops after this many epochs without a lower validation loss."""
    early_stopping_tolerance: float = 0.0
    """The last epoch whose validation loss is within this fraction of the minimum counts as the best."""
    split_fractions: tuple[float, ...]
    """For training, validation and, optionally, testing."""
    exposure_jitter: float = 0.0
    """The maximum standard deviation of the log-normal noise on a training genome's exposures."""
    synthetic_probability: float = 0.0
    """The probability that a deep example's spectrum is an exact mixture of the profiles."""
    foreign_probability: float = 0.0
    """The probability that a deep example gains a random signature of the catalogue."""
    transplant_probability: float = 0.0
    """The probability that a deep example gains the mutations that one process caused in another genome."""
    focus: tuple[str, ...] = ()
    """Signatures whose errors dominate the loss."""


@dataclass(frozen=True)
class ProcessDefinition:
    """A mutational process whose presence a network predicts."""

    name: str
    signatures: tuple[str, ...]
    """The signatures that the process causes."""
    min_share: float | None
    """Positive if `signatures` total this share and `min_mutations`. None: the sheet has the labels."""
    min_mutations: float | None
    treatment_probability: float = 0.0
    """The probability that training adds the process to a tumour of one of `treated_tissues`."""
    treated_tissues: tuple[str, ...] = ()
    tissues: tuple[str, ...] = ()
    """The tissues in which a model reports the probability; "" is unknown tissue."""


@dataclass(frozen=True)
class ArtefactDefinition:
    """A type of calls that are not the tumour's own mutations."""

    name: str
    spectrum: tuple[float, ...]
    """The typical genome-wide probability of each channel."""
    needs_fixation: bool
    """Whether frozen samples are free of it."""
    prevalence: float
    """The fraction of simulated samples that have it."""
    spectrum_noise: float
    """The maximum scale of the log-normal noise on a simulated sample's spectrum."""


class CalibrationPoint(NamedTuple):
    """Corrections to the share distribution of samples with `mutation_count` mutations."""

    mutation_count: float
    logit_factor: float
    """Multiplies the log-odds that a share is nonzero."""
    scale_factor: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model:
    """A network that estimates signature shares. `train` creates one, and `load_model` reads one."""

    channels: tuple[str, ...]
    signatures: tuple[str, ...]
    profiles: np.ndarray
    """float32, (signatures, channels)"""
    tissues: tuple[str, ...]
    priors: np.ndarray
    """float32, (tissues + 1, signatures) mean shares; the last row is for unknown tissue."""
    assay_tables: AssayTables
    assay_types: tuple[str, ...] = tuple(assay_type.name for assay_type in AssayType)
    """The names of the assay types, in the order of the one-hot input."""
    processes: tuple[ProcessDefinition, ...] = ()
    """One for each process output, in order."""
    artefacts: tuple[ArtefactDefinition, ...] = ()
    """The artefact types that it separates from the tumour's own mutations."""
    has_quantile_assignment: bool = False
    """Whether `assignment` is the plain L1 Bayes estimate, as in format 1."""
    config: ModelConfig
    seed: int
    weights: dict[str, np.ndarray] = field(default_factory=dict)
    calibration: tuple[CalibrationPoint, ...] = ()
    validation: dict[str, float] = field(default_factory=dict)
    """The errors that training measured on held-out patients."""
    training_hashes: tuple[str, ...] = ()
    """`hash_spectra` of the genomes that it was trained or validated on."""

    def __repr__(self) -> str:
        return (
            f"Model({self.mutation_type.name}, {len(self.signatures)} signatures, "
            f"{len(self.tissues)} tissues, recipe={self.config.architecture!r})"
        )

    @cached_property
    def mutation_type(self) -> MutationType:
        return find_mutation_type(self.channels)

    @property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.mutation_type, self.signatures, self.profiles.astype(float))

    @cached_property
    def artefact_spectra(self) -> dict[str, np.ndarray]:
        return {artefact.name: np.array(artefact.spectrum) for artefact in self.artefacts}

    def fingerprint(self) -> str:
        """The SHA-256 of the weights, which saving and loading preserve."""
        digest = hashlib.sha256()
        for name in sorted(self.weights):
            digest.update(np.ascontiguousarray(self.weights[name], "<f4").data)
        return "sha256:" + digest.hexdigest()

    def get_tissue_indices(self, tissues: np.ndarray) -> np.ndarray:
        """Each tissue's row in `priors`."""
        names, inverse = np.unique(tissues, return_inverse=True)
        index_by_name = {name: index for index, name in enumerate(self.tissues)}
        return np.array([index_by_name.get(name, len(self.tissues)) for name in names], np.int32)[inverse]

    def get_assay_type_indices(self, assay_types: np.ndarray) -> np.ndarray:
        """Each `AssayType`'s index in `assay_types`. A type that the model lacks counts as UNKNOWN."""
        names = [item.name if item.name in self.assay_types else AssayType.UNKNOWN.name for item in AssayType]
        return np.array([self.assay_types.index(name) for name in names], np.int32)[assay_types]

    def get_signature_indices(self, names: Iterable[str]) -> np.ndarray:
        return np.array([self.signatures.index(name) for name in names], dtype=int)


def hash_spectra(counts: np.ndarray) -> list[str]:
    """A truncated SHA-256 of each row, which identifies a training genome without its sample id."""
    return [hashlib.sha256(row.tobytes()).hexdigest()[:12] for row in np.ascontiguousarray(counts, "<i8")]
