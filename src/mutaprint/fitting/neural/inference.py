"""Run a trained network in numpy, and summarise its predictions as an `Estimate`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.common.parallel import run_tasks
from mutaprint.fitting.interface import Estimate, Observations
from mutaprint.fitting.neural.batches import NetworkInputs
from mutaprint.fitting.neural.driver_evidence import add_driver_evidence
from mutaprint.fitting.neural.prediction import NetworkPrediction
from mutaprint.fitting.neural.registry import get_architecture
from mutaprint.schema.assay import AssayType, Preservation
from mutaprint.schema.model import Model

Refinement = Callable[[NetworkPrediction, Observations], NetworkPrediction]

_BLOCK_SIZE = 192
# A softmax is never zero, and the small shares of dozens of absent signatures would add up.
_MIN_EXPOSURE, _MIN_ASSIGNED_SHARE = 0.001, 0.01


def build_network_inputs(observations: Observations, model: Model) -> NetworkInputs:
    # In float32, BLAS rounding would make the sixth decimal of a result depend on the sample's row index.
    to_float64 = partial(np.ascontiguousarray, dtype=np.float64)
    return NetworkInputs(
        counts=to_float64(observations.counts),
        tissue_indices=model.get_tissue_indices(observations.tissues),
        opportunity=to_float64(observations.opportunity),
        expected_drivers=to_float64(observations.background),
        genome_fraction=to_float64(observations.genome_fraction),
        assay_types=model.get_assay_type_indices(observations.assay_kinds),
        preservation=observations.preservation,
    )


def fit_network(
    observations: Observations, model: Model, *, jobs: int | None = None, refine: Refinement | None = None
) -> Estimate:
    """`refine` replaces the prediction for each block of samples before it is summarised."""
    architecture = get_architecture(model.config.architecture)
    model = replace(
        model,
        weights={name: array.astype(np.float64) for name, array in model.weights.items()},
        profiles=model.profiles.astype(np.float64),
    )

    def fit_block(start: int) -> Estimate:
        block = observations[start : start + _BLOCK_SIZE]
        prediction = architecture.predict(model, build_network_inputs(block, model))
        processes = _report_processes(prediction, block, model)
        estimate = _summarize_shares(refine(prediction, block) if refine else prediction)
        return replace(estimate, processes=processes, **_report_artefacts(prediction, model))

    starts = range(0, len(observations), _BLOCK_SIZE)
    arrays: dict[str, Any] = {}
    blocks = run_tasks(fit_block, starts, label="Fitting", jobs=jobs, threads=True)
    for start, estimate in zip(starts, blocks, strict=True):
        _store_block(arrays, vars(estimate), start, len(observations))
    tissue_indices = model.get_tissue_indices(observations.tissues)
    process_priors = {name: priors[tissue_indices] for name, priors in _compute_process_priors(model).items()}
    return Estimate(**arrays, prior=model.priors[tissue_indices], process_priors=process_priors)


def _compute_process_priors(model: Model) -> dict[str, np.ndarray]:
    """By row of `model.priors`, each process's predicted probability in a draw of no mutations."""
    if not any(process.tissues for process in model.processes):
        return {}
    row_count = len(model.priors)
    zeros = np.zeros((row_count, len(model.channels)))
    inputs = NetworkInputs(
        counts=zeros,
        tissue_indices=np.arange(row_count),
        opportunity=zeros + 1,
        expected_drivers=zeros,
        genome_fraction=np.full(row_count, np.nan),
        assay_types=model.get_assay_type_indices(np.full(row_count, AssayType.DOWNSAMPLED)),
        preservation=np.full(row_count, Preservation.UNKNOWN),
    )
    return get_architecture(model.config.architecture).predict(model, inputs).process_probabilities


def _report_artefacts(prediction: NetworkPrediction, model: Model) -> dict[str, Any]:
    """The artefact fields of an `Estimate`."""
    if (artefacts := prediction.artefacts) is None:
        return {}
    return {
        "artefact_fractions": dict(zip(model.artefact_spectra, artefacts.fractions.T, strict=True)),
        "artefact_counts": artefacts.counts,
        "p_artefacts": artefacts.probability,
    }


def _store_block(arrays: dict, block: dict, start: int, sample_count: int) -> None:
    """Copy the nested arrays of `block` into rows of `arrays` from `start` on, with floats as float32."""
    for name, values in block.items():
        if isinstance(values, dict):
            if values:
                _store_block(arrays.setdefault(name, {}), values, start, sample_count)
        elif values is not None:
            if name not in arrays:
                dtype = np.float32 if values.dtype.kind == "f" else values.dtype
                arrays[name] = np.empty((sample_count, *values.shape[1:]), dtype)
            arrays[name][start : start + len(values)] = values


def _report_processes(
    prediction: NetworkPrediction, observations: Observations, model: Model
) -> dict[str, np.ndarray]:
    """The probability of each process, with NaN in the tissues for which the model does not report it."""
    probabilities = dict(prediction.process_probabilities)
    if "hrd" in probabilities:
        exposures = _remove_small_shares(prediction.mean_shares, _MIN_EXPOSURE)
        probabilities["hrd"] = add_driver_evidence(probabilities["hrd"], observations, exposures, model)
    tissues = np.array([*model.tissues, ""])[model.get_tissue_indices(observations.tissues)]
    return {
        process.name: np.where(np.isin(tissues, process.tissues), probabilities[process.name], np.nan)
        for process in model.processes
        if process.tissues
    }


def _summarize_shares(prediction: NetworkPrediction) -> Estimate:
    mean_shares, distribution = prediction.mean_shares, prediction.distribution
    if distribution is None:
        return Estimate(mean_shares, _remove_small_shares(mean_shares, _MIN_ASSIGNED_SHARE))
    lower, upper = distribution.compute_interval()
    bayes_estimate = distribution.compute_l1_bayes_estimate()
    assignment = np.where(bayes_estimate.any(axis=1, keepdims=True), bayes_estimate, mean_shares)
    return Estimate(
        exposures=_remove_small_shares(mean_shares, _MIN_EXPOSURE),
        assignment=_remove_small_shares(assignment, _MIN_ASSIGNED_SHARE),
        lower=lower,
        upper=upper,
        p_present=distribution.compute_presence_probability(),
        p_active=distribution.nonzero,
    )


def _remove_small_shares(shares: np.ndarray, min_share: float) -> np.ndarray:
    threshold = np.minimum(min_share, shares.max(axis=1, keepdims=True))
    return normalize_rows(np.where(shares >= threshold, shares, 0))
