"""Which components of a factorisation are reported as signatures, and the evidence for each."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.discovery.evidence import ReplacementModel
from mutaprint.discovery.factorization import Factorization

CARRIER_SHARE = 0.05
_MIN_CARRIERS = 2
# Of the evidence threshold, the part that the samples other than the strongest carrier must reach.
_LEAVE_ONE_OUT_FRACTION = 0.25


class DropReason(StrEnum):
    UNSTABLE = "found by fewer than half of the restarts"
    REDUNDANT = "a variant or mixture of others, or too little evidence"
    ONE_SAMPLE = "supported by one sample"
    MINOR = "a small share of every sample"
    RANK = "over the requested rank"


@dataclass(frozen=True)
class ComponentEvidence:
    """Arrays over all components, the fixed ones included."""

    evidence: np.ndarray
    """In nats."""
    is_carrier: np.ndarray
    """(sample, component): the share is at least CARRIER_SHARE, and other components cannot replace it."""
    drop_reasons: np.ndarray
    """A DropReason, or "" for a component that is reported."""
    information: np.ndarray
    threshold: float

    @classmethod
    def from_fit(
        cls, fit: Factorization, nb_size: float, checks_typical_share: bool = True
    ) -> ComponentEvidence:
        model, shares = ReplacementModel(fit, nb_size), normalize_rows(fit.activities)
        indices = range(len(fit.signatures))
        sample_evidence = np.column_stack([model.find_replacement(i).sample_evidence for i in indices])
        evidence, is_carrier = sample_evidence.sum(axis=0), (shares >= CARRIER_SHARE) & (sample_evidence > 0)
        carrier_counts = is_carrier.sum(axis=0)
        is_minor = (carrier_counts == 0) | (checks_typical_share & model.is_diffuse)
        is_private = evidence - sample_evidence.max(axis=0) < _LEAVE_ONE_OUT_FRACTION * model.threshold
        reasons = np.select(
            [is_minor, is_private | (carrier_counts < _MIN_CARRIERS)],
            [DropReason.MINOR.value, DropReason.ONE_SAMPLE.value],
            "",
        )
        reasons[: fit.fixed_count] = ""
        if (reasons != "").all():
            reasons[shares.sum(axis=0).argmax()] = ""
        return cls(evidence, is_carrier, reasons, model.information, model.threshold)
