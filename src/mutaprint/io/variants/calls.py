"""Calls as arrays: what the reader gives to the classifiers."""

from dataclasses import dataclass, field, replace

import numpy as np

from mutaprint.io.variants.arrays import Sequences

MAX_POSITION = 1 << 36
EVIDENCE_FIELDS = ("vaf", "depth", "population_af", "has_normal")


@dataclass(frozen=True)
class Calls:
    """One call for each allele that each tumour carries.

    `sample`, `contig` and `extra` index `samples`, `contigs` and `extra_labels`; `ref` and `alt` index
    `allele_texts` and `alleles`. `position` is the file's, and `start` is REF's first base, from 0.
    `evidence` has a float32 array for each of EVIDENCE_FIELDS if that was requested, with NaN for unknown.
    """

    sample: np.ndarray
    contig: np.ndarray
    position: np.ndarray
    start: np.ndarray
    ref: np.ndarray
    alt: np.ndarray
    context: Sequences | None
    samples: list[str]
    contigs: list[str]
    allele_texts: list[bytes]
    alleles: Sequences
    evidence: dict[str, np.ndarray] = field(default_factory=dict)
    extra: np.ndarray | None = None
    extra_labels: list[str] = field(default_factory=list)

    def take(self, rows: np.ndarray) -> Calls:
        arrays = {name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        evidence = {name: values[rows] for name, values in self.evidence.items()}
        return replace(self, context=self.context and self.context.take(rows), evidence=evidence, **arrays)
