"""Calibration of a network's share distribution, by depth, on patients that it was not trained on."""

from dataclasses import replace

import numpy as np

from mutaprint.fitting.interface import INTERVAL, PRESENT_SHARE
from mutaprint.fitting.neural.inference import build_network_inputs
from mutaprint.fitting.neural.registry import get_architecture
from mutaprint.fitting.neural.share_distribution import ShareDistribution
from mutaprint.schema.model import CalibrationPoint, Model
from mutaprint.training.downsampling import (
    ALL_MUTATIONS,
    Depth,
    build_replicate_observations,
    draw_replicates,
)
from mutaprint.training.labelled_cohort import LabelledCohort

MIN_CALIBRATION_PATIENTS = 20
_MAX_SAMPLES = 1000
_DEPTHS = (10, 300, ALL_MUTATIONS)
_LOGIT_FACTORS, _SCALE_FACTORS = np.linspace(0.5, 1.2, 15), np.geomspace(0.7, 2.5, 19)
# Log loss and coverage are measured on the shares that have at least these probabilities of presence.
_MIN_PRESENCE_FOR_LOG_LOSS, _MIN_PRESENCE_FOR_COVERAGE = 0.01, 0.2


def calibrate_model(model: Model, validation: LabelledCohort) -> Model:
    """The model with a new calibration: none if `validation` has under MIN_CALIBRATION_PATIENTS patients."""
    model = replace(model, calibration=())
    predicts_distribution = get_architecture(model.config.architecture).predicts_distribution
    if not predicts_distribution or validation.patient_count < MIN_CALIBRATION_PATIENTS:
        return model
    cohort = validation[np.random.default_rng(model.seed).permutation(len(validation))[:_MAX_SAMPLES]]
    points = sorted(_calibrate_at_depth(model, cohort, depth) for depth in _DEPTHS)
    return replace(model, calibration=tuple(points))


def fit_calibration_factors(distribution: ShareDistribution, true_shares: np.ndarray) -> tuple[float, float]:
    """The logit factor of least log loss for presence, then the scale factor of nominal coverage."""
    is_scored = distribution.compute_presence_probability() >= _MIN_PRESENCE_FOR_LOG_LOSS

    def compute_log_loss(logit_factor: float) -> float:
        presence = distribution.rescale(logit_factor, 1).compute_presence_probability().clip(1e-4, 1 - 1e-4)
        return -np.log(np.where(true_shares >= PRESENT_SHARE, presence, 1 - presence))[is_scored].sum()

    logit_factor = min(_LOGIT_FACTORS, key=compute_log_loss)

    def compute_coverage_error(scale_factor: float) -> float:
        rescaled = distribution.rescale(logit_factor, scale_factor)
        lower, upper = rescaled.compute_interval()
        is_likely = rescaled.compute_presence_probability() >= _MIN_PRESENCE_FOR_COVERAGE
        covered_count = ((lower <= true_shares) & (true_shares <= upper))[is_likely].sum()
        return abs(covered_count / max(int(is_likely.sum()), 1) - (INTERVAL[1] - INTERVAL[0]))

    return float(logit_factor), float(min(_SCALE_FACTORS, key=compute_coverage_error))


def _calibrate_at_depth(model: Model, cohort: LabelledCohort, depth: Depth) -> CalibrationPoint:
    replicates = draw_replicates(cohort.counts, depth, 4, model.seed)
    observations = build_replicate_observations(
        replicates, cohort.tissues, model.mutation_type, model.assay_tables
    )
    architecture = get_architecture(model.config.architecture)
    distribution = architecture.predict(model, build_network_inputs(observations, model)).distribution
    assert distribution
    factors = fit_calibration_factors(distribution, np.tile(cohort.shares, (len(replicates), 1)))
    return CalibrationPoint(float(np.median(observations.counts.sum(axis=1))), *factors)
