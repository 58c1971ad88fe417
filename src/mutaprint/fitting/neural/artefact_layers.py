"""The refiner's layers for artefacts: calls that are not the tumour's own mutations.

A call's source is the tumour (column 0) or one of `Model.artefacts`.
"""

from dataclasses import dataclass
from types import ModuleType
from typing import NamedTuple, Self

import numpy as np

from mutaprint.common.arrays import Array, normalize_rows
from mutaprint.fitting.neural.batches import NetworkInputs
from mutaprint.fitting.neural.layers import (
    LayerShapes,
    Weights,
    apply_linear,
    apply_log_softmax,
    apply_sigmoid,
    apply_softmax,
    encode_one_hot,
)
from mutaprint.fitting.neural.likelihood_features import MixtureLikelihood, encode_shares
from mutaprint.fitting.neural.prediction import ArtefactPrediction
from mutaprint.schema.assay import Preservation
from mutaprint.schema.model import Model

_INITIAL_FRACTION = 0.01
_FRACTION_FLOOR = 1e-3
_EXCLUDED_LOGIT = -30.0
# The logit by which an untrained network prefers the tumour as a source, over the likelihood fit.
_TUMOUR_LOGIT = 2.0


class ArtefactOutputs(NamedTuple):
    log_source_fractions: Array
    """(samples, 1 + artefact types), of the observed counts."""
    channel_logits: Array
    """(samples, channels): the log-odds that a call in the channel is an artefact."""
    contamination_logit: Array
    """(samples,): the log-odds that artefacts make up at least CONTAMINATED_FRACTION of the counts."""


def get_artefact_layer_shapes(model: Model, depth_feature_count: int) -> LayerShapes:
    width, source_count = model.config.width, 1 + len(model.artefacts)
    output_size = source_count + len(model.channels) + 1
    return {
        "artefacts.first.input": (len(model.signatures) + len(Preservation) + 1, width),
        "artefacts.second.input": (source_count + depth_feature_count, width),
        "artefacts.draft.output": (width, output_size),
        "artefacts.final.output": (width, output_size),
    }


@dataclass(frozen=True)
class ArtefactLayers:
    xp: ModuleType
    weights: Weights
    inputs: NetworkInputs
    spectra: Array
    """(artefact types, channels)"""
    is_excluded: Array
    """(samples, artefact types): the stated preservation rules the type out."""

    @classmethod
    def create(cls, xp: ModuleType, model: Model, weights: Weights, inputs: NetworkInputs) -> Self:
        spectra = xp.asarray(np.array([artefact.spectrum for artefact in model.artefacts], np.float32))
        needs_fixation = np.array([artefact.needs_fixation for artefact in model.artefacts])
        is_frozen = inputs.preservation == Preservation.FROZEN.value
        return cls(xp, weights, inputs, spectra, is_frozen[:, None] & needs_fixation)

    def extend_mixture(self, profiles: Array, prior: Array) -> tuple[Array, Array]:
        """`profiles` and `prior` with one more component for each artefact type."""
        xp = self.xp
        artefact_prior = xp.where(self.is_excluded, 1e-7, _INITIAL_FRACTION)
        extended_prior = normalize_rows(xp.concatenate([prior, artefact_prior], axis=1))
        return xp.concatenate([profiles, self.spectra]), extended_prior

    def split_fit(self, likelihood: MixtureLikelihood, fitted: Array) -> tuple[Array, Array]:
        """From a fit of the extended mixture, the tumour's shares and the log source fractions."""
        xp, artefact_count = self.xp, len(self.spectra)
        observed = normalize_rows(fitted * likelihood.yields)
        own_fraction = observed[:, :-artefact_count].sum(axis=1, keepdims=True)
        fractions = xp.concatenate([own_fraction, observed[:, -artefact_count:]], axis=1)
        offsets = xp.asarray([_TUMOUR_LOGIT] + artefact_count * [0.0])
        return normalize_rows(fitted[:, :-artefact_count]), xp.log(fractions + _FRACTION_FLOOR) + offsets

    def embed_first_inputs(self, own_shares: Array) -> Array:
        xp, inputs = self.xp, self.inputs
        has_drivers = inputs.expected_drivers.sum(axis=1, keepdims=True) > 0
        preservation = encode_one_hot(xp, inputs.preservation, len(Preservation))
        features = [encode_shares(xp, own_shares), 3 * preservation, 3.0 * has_drivers]
        return apply_linear(self.weights, "artefacts.first.input", xp.concatenate(features, axis=1))

    def embed_second_inputs(self, log_source_fractions: Array, depth_features: list[Array]) -> Array:
        features = [encode_shares(self.xp, self.xp.exp(log_source_fractions)), *depth_features]
        return apply_linear(self.weights, "artefacts.second.input", self.xp.concatenate(features, axis=1))

    def apply_output_layer(
        self, stage: str, state: Array, source_logits: Array, own_spectrum: Array
    ) -> ArtefactOutputs:
        """Correct `source_logits`, and the responsibilities of the artefacts that follow from them."""
        xp, source_count = self.xp, 1 + len(self.spectra)
        outputs = apply_linear(self.weights, f"artefacts.{stage}.output", state)
        source_logits = source_logits + outputs[:, :source_count]
        artefact_logits = xp.where(self.is_excluded, _EXCLUDED_LOGIT, source_logits[:, 1:])
        log_fractions = apply_log_softmax(xp, xp.concatenate([source_logits[:, :1], artefact_logits], axis=1))

        opportunity, profiles = self.inputs.opportunity, self.spectra + 1e-4
        genome_wide = xp.exp(log_fractions[:, 1:]) / (opportunity @ profiles.T)
        log_artefact_rates = xp.log((genome_wide @ profiles) * opportunity + 1e-12)
        log_own_rates = log_fractions[:, :1] + xp.log(own_spectrum)
        artefact_fraction = xp.exp(log_fractions[:, 1:]).sum(axis=1)
        return ArtefactOutputs(
            log_source_fractions=log_fractions,
            channel_logits=log_artefact_rates - log_own_rates + outputs[:, source_count:-1],
            contamination_logit=2 * outputs[:, -1] + xp.log(artefact_fraction + 1e-6) - log_fractions[:, 0],
        )


def summarize_artefacts(outputs: ArtefactOutputs, counts: np.ndarray) -> ArtefactPrediction:
    """The expected artefacts among `counts`. The fractions of the types add up to those of all channels."""
    artefact_counts = counts * apply_sigmoid(np, outputs.channel_logits)
    totals = counts.sum(axis=1, keepdims=True)
    total_fraction = artefact_counts.sum(axis=1, keepdims=True) / np.maximum(totals, 1e-12)
    return ArtefactPrediction(
        counts=artefact_counts,
        fractions=total_fraction * apply_softmax(np, outputs.log_source_fractions[:, 1:]),
        probability=apply_sigmoid(np, outputs.contamination_logit) * (totals[:, 0] > 0),
    )
