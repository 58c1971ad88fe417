"""Artefact calls that a signature unknown to the network accounts for."""

from dataclasses import replace
from typing import Any

import numpy as np

from mutaprint.fitting.interface import Estimate, Observations
from mutaprint.fitting.neural.inference import fit_network
from mutaprint.fitting.refinement.block_refinement import Refinement
from mutaprint.schema.model import Model

_MIN_UNKNOWN_SHARE, _MIN_ARTEFACT_FRACTION = 0.1, 0.05
_CALL_FIELDS = ("processes", "artefact_fractions", "artefact_counts", "p_artefacts")


def remove_false_artefacts(
    estimate: Estimate,
    observations: Observations,
    model: Model,
    refinement: Refinement,
    is_unknown: np.ndarray,
) -> Estimate:
    """A network may take a signature that it does not know for artefacts.

    A sample with both is refitted as free of artefacts, if it has none once that signature is subtracted.
    """
    unknown_shares = estimate.exposures[:, is_unknown].sum(axis=1)
    is_suspect = _has_artefacts(estimate) & (unknown_shares > _MIN_UNKNOWN_SHARE)
    if not is_suspect.any():
        return estimate
    suspects, profiles = observations[is_suspect], refinement.noise.profiles
    refitted = fit_network(
        suspects,
        model,
        refine=lambda prediction, block: refinement.apply(replace(prediction, artefacts=None), block),
    )
    known_fractions = (refitted.exposures * ~is_unknown) @ profiles / (refitted.exposures @ profiles + 1e-12)
    remainder = fit_network(replace(suspects, counts=np.rint(suspects.counts * known_fractions)), model)
    refitted = replace(refitted, **{name: getattr(remainder, name) for name in _CALL_FIELDS})
    rows, is_false = np.flatnonzero(is_suspect), ~_has_artefacts(remainder)
    return estimate.replace_rows(rows[is_false], _select_rows(refitted, is_false))


def _has_artefacts(estimate: Estimate) -> np.ndarray:
    fractions = sum(estimate.artefact_fractions.values(), np.zeros(len(estimate.exposures)))
    return fractions > _MIN_ARTEFACT_FRACTION


def _select_rows(estimate: Estimate, rows: np.ndarray) -> Estimate:
    def select(values: Any) -> Any:
        if isinstance(values, dict):
            return {name: array[rows] for name, array in values.items()}
        return None if values is None else values[rows]

    return Estimate(**{name: select(values) for name, values in vars(estimate).items()})
