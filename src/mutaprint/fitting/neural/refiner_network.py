"""The refiner's forward pass.

Stage one corrects an EM fit that starts from the tissue's prior, which gives a draft. Stage two corrects an
EM fit that starts from the draft, and outputs the posterior. With artefact types, stage one fits them too,
and stage two sees the counts without the draft's artefacts.
"""

from dataclasses import replace
from types import ModuleType
from typing import NamedTuple

from mutaprint.common.arrays import Array, normalize_rows
from mutaprint.fitting.neural.artefact_layers import (
    ArtefactLayers,
    ArtefactOutputs,
    get_artefact_layer_shapes,
)
from mutaprint.fitting.neural.batches import NetworkInputs
from mutaprint.fitting.neural.layers import (
    Backend,
    LayerShapes,
    Weights,
    apply_linear,
    apply_log_softmax,
    apply_rms_norm,
    apply_sigmoid,
    encode_one_hot,
)
from mutaprint.fitting.neural.likelihood_features import MixtureLikelihood
from mutaprint.schema.model import Model

_SHARE_FLOOR = 1e-4
_FIRST_EM_STEPS, _SECOND_EM_STEPS = 20, 12
_LOG_BURDEN_KNOTS = (4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0)
_LOG_DEPTH_KNOTS = (0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.5, 11.0)
_DEPTH_FEATURE_COUNT = len(_LOG_BURDEN_KNOTS) + len(_LOG_DEPTH_KNOTS) + 3
_OUTPUTS_PER_SIGNATURE = 6


class RefinerOutputs(NamedTuple):
    """Arrays are (samples, signatures), up to `log_scale`. See `ShareDistribution`."""

    log_draft: Array
    log_mean: Array
    nonzero_logit: Array
    location: Array
    log_scale: Array
    process_logits: Array
    draft_artefacts: ArtefactOutputs | None = None
    artefacts: ArtefactOutputs | None = None


def get_layer_shapes(model: Model) -> LayerShapes:
    channel_count, signature_count, width = len(model.channels), len(model.signatures), model.config.width
    context_size = len(model.tissues) + 1 + len(model.assay_types) + _DEPTH_FEATURE_COUNT
    blocks = [f"{stage}.{block}" for stage in ("first", "second") for block in range(model.config.blocks)]
    component_count = signature_count + len(model.artefacts)
    return {
        "first.input": (2 * channel_count + 4 * component_count + context_size, width),
        "second.input": (channel_count + 2 * signature_count, width),
        **{f"{block}.{layer}": (width, width) for block in blocks for layer in ("hidden", "output")},
        "draft.output": (width, signature_count),
        "shares.output": (width, _OUTPUTS_PER_SIGNATURE * signature_count),
        "processes.output": (width, len(model.processes)),
        **(get_artefact_layer_shapes(model, _DEPTH_FEATURE_COUNT) if model.artefacts else {}),
    }


class _Draft(NamedTuple):
    """What stage one passes to stage two."""

    state: Array
    log_shares: Array
    likelihood: MixtureLikelihood
    """Of the tumour's own mutations: the counts without expected drivers and artefacts."""
    artefacts: ArtefactOutputs | None = None


def run_forward_pass(
    backend: Backend, model: Model, weights: Weights, inputs: NetworkInputs
) -> RefinerOutputs:
    xp = backend.xp
    artefact_layers = ArtefactLayers.create(xp, model, weights, inputs) if model.artefacts else None
    draft = _run_first_stage(backend, model, weights, inputs, artefact_layers)

    # Shrinking the small shares of the draft makes the second fit sparse.
    shares = xp.exp(backend.stop_gradient(draft.log_shares))
    refitted = draft.likelihood.run_em(normalize_rows(shares**2 / (shares + 0.02)), _SECOND_EM_STEPS)
    features = draft.likelihood.compute_fit_features(refitted)
    state = draft.state + apply_linear(weights, "second.input", xp.concatenate(features, axis=1))
    if artefact_layers and draft.artefacts:
        depth_features = _compute_depth_features(xp, draft.likelihood.totals, inputs.genome_fraction)
        log_fractions = backend.stop_gradient(draft.artefacts.log_source_fractions)
        state = state + artefact_layers.embed_second_inputs(log_fractions, depth_features)
    state = apply_rms_norm(xp, _apply_residual_blocks(backend, model, weights, "second", state))
    outputs = _apply_output_heads(xp, weights, state, draft.log_shares, refitted)
    if not (artefact_layers and draft.artefacts):
        return outputs
    own_spectrum = draft.likelihood.compute_spectrum(xp.exp(backend.stop_gradient(outputs.log_mean)))
    artefacts = artefact_layers.apply_output_layer(
        "final", state, draft.artefacts.log_source_fractions, own_spectrum
    )
    return outputs._replace(draft_artefacts=draft.artefacts, artefacts=artefacts)


def _run_first_stage(
    backend: Backend,
    model: Model,
    weights: Weights,
    inputs: NetworkInputs,
    artefact_layers: ArtefactLayers | None,
) -> _Draft:
    xp = backend.xp
    own_profiles = xp.asarray(model.profiles)
    own_prior = normalize_rows(xp.asarray(model.priors)[inputs.tissue_indices] + 10 * _SHARE_FLOOR)
    profiles, prior = (
        artefact_layers.extend_mixture(own_profiles, own_prior)
        if artefact_layers
        else (own_profiles, own_prior)
    )
    likelihood = MixtureLikelihood.create(xp, inputs.counts, inputs.opportunity, profiles)
    likelihood = likelihood.subtract_drivers(inputs.expected_drivers, prior)

    fitted = likelihood.run_em(prior, _FIRST_EM_STEPS)
    features = [
        *likelihood.compute_count_features(prior),
        *likelihood.compute_fit_features(fitted),
        3 * encode_one_hot(xp, inputs.tissue_indices, len(model.tissues) + 1),
        2 * encode_one_hot(xp, inputs.assay_types, len(model.assay_types)),
        *_compute_depth_features(xp, likelihood.totals, inputs.genome_fraction),
    ]
    state = apply_linear(weights, "first.input", xp.concatenate(features, axis=1))
    if artefact_layers:
        fitted, source_logits = artefact_layers.split_fit(likelihood, fitted)
        state = state + artefact_layers.embed_first_inputs(fitted)
    state = _apply_residual_blocks(backend, model, weights, "first", state)
    normalized_state = apply_rms_norm(xp, state)
    correction = apply_linear(weights, "draft.output", normalized_state)
    log_shares = apply_log_softmax(xp, xp.log(fitted + _SHARE_FLOOR) + correction)
    if not artefact_layers:
        return _Draft(state, log_shares, likelihood)

    own_likelihood = MixtureLikelihood.create(xp, likelihood.counts, inputs.opportunity, own_profiles)
    own_spectrum = own_likelihood.compute_spectrum(xp.exp(backend.stop_gradient(log_shares)))
    artefacts = artefact_layers.apply_output_layer("draft", normalized_state, source_logits, own_spectrum)
    own_counts = likelihood.counts * apply_sigmoid(xp, -backend.stop_gradient(artefacts.channel_logits))
    return _Draft(state, log_shares, replace(own_likelihood, counts=own_counts), artefacts)


def _apply_output_heads(
    xp: ModuleType, weights: Weights, state: Array, log_draft: Array, refitted: Array
) -> RefinerOutputs:
    mean_offset, nonzero_offset, location_offset, log_scale, refit_gate, location_gate = xp.split(
        apply_linear(weights, "shares.output", state), _OUTPUTS_PER_SIGNATURE, axis=1
    )
    log_refitted = xp.log(refitted + _SHARE_FLOOR)
    log_blend = log_draft + apply_sigmoid(xp, refit_gate) * (log_refitted - log_draft)
    log_mean = apply_log_softmax(xp, log_blend + mean_offset)
    mean_logit = log_mean - xp.log(1 + _SHARE_FLOOR - xp.exp(log_mean))
    return RefinerOutputs(
        log_draft=log_draft,
        log_mean=log_mean,
        nonzero_logit=2 * nonzero_offset + log_mean + 3,
        location=location_offset + apply_sigmoid(xp, location_gate) * (mean_logit + 2) - 2,
        log_scale=xp.clip(log_scale - 0.7, -5, 2),
        process_logits=2 * apply_linear(weights, "processes.output", state) - 3,
    )


def _compute_depth_features(xp: ModuleType, totals: Array, genome_fraction: Array) -> list[Array]:
    """Basis expansions of the log mutation count and, where the assay's size is known, the log burden."""
    has_size = ~xp.isnan(genome_fraction)[:, None]
    log_fraction = xp.log(xp.where(has_size, genome_fraction[:, None], 1))
    log_depth = xp.log(totals + 0.5)
    log_burden = log_depth - log_fraction
    return [
        xp.tanh(log_depth - xp.asarray(_LOG_DEPTH_KNOTS, dtype=xp.float32)),
        has_size * xp.tanh(log_burden - xp.asarray(_LOG_BURDEN_KNOTS, dtype=xp.float32)),
        has_size * (log_burden - 8) / 2,
        log_fraction / 3,
        (log_depth - 4) / 2,
    ]


def _apply_residual_blocks(
    backend: Backend, model: Model, weights: Weights, stage: str, state: Array
) -> Array:
    """Pre-norm residual blocks with SiLU activations."""
    xp = backend.xp
    for block in range(model.config.blocks):
        hidden = apply_linear(weights, f"{stage}.{block}.hidden", apply_rms_norm(xp, state))
        activations = backend.apply_dropout(hidden * apply_sigmoid(xp, hidden))
        state = state + apply_linear(weights, f"{stage}.{block}.output", activations)
    return state
