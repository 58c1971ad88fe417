"""The refiner's training objective. It runs in JAX only."""

import jax
import jax.numpy as jnp
import optax

from mutaprint.common.arrays import Array
from mutaprint.fitting.neural.artefact_layers import ArtefactOutputs
from mutaprint.fitting.neural.batches import TrainingBatch
from mutaprint.fitting.neural.prediction import CONTAMINATED_FRACTION
from mutaprint.fitting.neural.refiner_network import RefinerOutputs
from mutaprint.schema.model import Model

_MIN_NONZERO_SHARE = 1e-3


def compute_refiner_loss(model: Model, outputs: RefinerOutputs, batch: TrainingBatch) -> tuple[Array, Array]:
    """The objective, and the share error.

    Epochs are selected by the share error: the likelihood overfits first, and calibration corrects that.
    """
    errors = jnp.exp(outputs.log_mean) - batch.shares
    l1_error = jnp.abs(errors).sum(axis=1).mean()
    # The L1 term offsets the variance that augmentation adds to the training distribution.
    objective = _compute_negative_log_likelihood(outputs, batch) + 0.15 * l1_error
    if outputs.artefacts and outputs.draft_artefacts:
        objective += _compute_artefact_loss(outputs.artefacts, batch)
        objective += 0.3 * _compute_artefact_loss(outputs.draft_artefacts, batch)
    if not model.config.focus:
        return objective, l1_error
    focus_errors = errors[:, model.get_signature_indices(model.config.focus)]
    focus_error = (focus_errors**2).sum(axis=1).mean()
    # The other signatures keep a small weight, as `fit` still reports them.
    return 20 * focus_error + 0.2 * objective, focus_error


def _compute_negative_log_likelihood(outputs: RefinerOutputs, batch: TrainingBatch) -> Array:
    cross_entropy = -(batch.shares * (outputs.log_mean + 0.3 * outputs.log_draft)).sum(axis=1)
    hurdle_loss = _compute_hurdle_loss(outputs, batch.shares)
    labels = batch.process_labels
    process_loss = optax.sigmoid_binary_cross_entropy(outputs.process_logits, jnp.nan_to_num(labels))
    process_loss = jnp.where(jnp.isnan(labels), 0, process_loss)
    return (cross_entropy + 0.1 * hurdle_loss.sum(axis=1) + 0.4 * process_loss.sum(axis=1)).mean()


def _compute_hurdle_loss(outputs: RefinerOutputs, shares: Array) -> Array:
    """The negative log density of each share under its `ShareDistribution`."""
    is_nonzero = shares > _MIN_NONZERO_SHARE
    logits = jax.scipy.special.logit(jnp.clip(shares, _MIN_NONZERO_SHARE, 1 - 10 * _MIN_NONZERO_SHARE))
    deviation = jnp.abs(logits - outputs.location) * jnp.exp(-outputs.log_scale)
    logistic_loss = deviation + 2 * jnp.log1p(jnp.exp(-deviation)) + outputs.log_scale
    return optax.sigmoid_binary_cross_entropy(outputs.nonzero_logit, is_nonzero) + is_nonzero * logistic_loss


def _compute_artefact_loss(outputs: ArtefactOutputs, batch: TrainingBatch) -> Array:
    """The cross-entropy of a call's source, alone and given its channel, and of contamination."""
    source_loss = -(batch.source_fractions * outputs.log_source_fractions).sum(axis=1)
    counts, logits = batch.inputs.counts, outputs.channel_logits
    channel_losses = counts * jax.nn.softplus(logits) - batch.artefact_counts * logits
    channel_loss = channel_losses.sum(axis=1) / jnp.maximum(counts.sum(axis=1), 1)
    is_contaminated = batch.source_fractions[:, 1:].sum(axis=1) >= CONTAMINATED_FRACTION
    contamination_loss = optax.sigmoid_binary_cross_entropy(outputs.contamination_logit, is_contaminated)
    return (source_loss + 2 * channel_loss + 0.5 * contamination_loss).mean()
