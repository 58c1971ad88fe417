from dataclasses import replace

import numpy as np
import pytest
from simulated import simulate_labelled_cohort
from training.untrained_models import build_untrained_model

import mutaprint
from mutaprint.fitting.neural.registry import DEFAULT_ARCHITECTURE
from mutaprint.fitting.neural.share_distribution import ShareDistribution
from mutaprint.schema.model import CalibrationPoint
from mutaprint.training.calibration import MIN_CALIBRATION_PATIENTS, calibrate_model, fit_calibration_factors

COUNTS, LABELS, SHEET = simulate_labelled_cohort(2 * MIN_CALIBRATION_PATIENTS)


@pytest.fixture(scope="module")
def cohort_and_model():
    cohort, model = build_untrained_model(COUNTS, LABELS, SHEET)
    return cohort, replace(
        model, weights=DEFAULT_ARCHITECTURE.initialize_weights(model, np.random.default_rng(0))
    )


def draw_shares(distribution, rng, shape):
    is_nonzero = rng.random(shape) < distribution.nonzero
    return is_nonzero / (1 + np.exp(-rng.logistic(distribution.location, distribution.scale, shape)))


@pytest.mark.parametrize(("logit_factor", "scale_factor"), [(1, 1), (0.7, 1.7)])
def test_calibration_recovers_the_factors_that_generated_the_shares(logit_factor, scale_factor):
    rng, shape = np.random.default_rng(0), (4000, 5)
    reported = ShareDistribution(
        1 / (1 + np.exp(-rng.normal(0, 3, shape))), rng.normal(0, 0.5, shape), np.full(shape, 0.2)
    )
    shares = draw_shares(reported.rescale(logit_factor, scale_factor), rng, shape)
    assert fit_calibration_factors(reported, shares) == pytest.approx((logit_factor, scale_factor), rel=0.1)


def test_calibration_needs_enough_validation_patients(cohort_and_model):
    cohort, model = cohort_and_model
    calibrated = calibrate_model(model, cohort)
    assert [point.mutation_count for point in calibrated.calibration] == [10, 300, 3000]
    assert calibrate_model(calibrated, cohort[np.arange(len(cohort) - 2)]).calibration == ()


def test_calibration_applies_by_depth(cohort_and_model):
    _, model = cohort_and_model
    calibrated = replace(model, calibration=(CalibrationPoint(500, 1, 1), CalibrationPoint(2000, 1, 2)))

    def compute_widths(counts):
        tables = (mutaprint.fit(counts, model=item).estimates for item in (model, calibrated))
        return [(table["upper"] - table["lower"]).sum() for table in tables]

    shallow, deep = compute_widths(COUNTS.iloc[:, :4] // 20), compute_widths(COUNTS.iloc[:, :4])
    assert shallow[1] == shallow[0] and deep[1] > 1.3 * deep[0]


def test_bayes_estimate_minimises_expected_l1_error():
    rng = np.random.default_rng(0)
    distribution = ShareDistribution(
        np.array([[1, 0.9, 0.6, 0.2]]), np.array([[0.0, -1, -2, -1]]), np.full((1, 4), 0.4)
    )
    [estimate], shares = distribution.compute_l1_bayes_estimate(), draw_shares(distribution, rng, (50_000, 4))
    assert estimate.sum() == pytest.approx(1, abs=0.01) and estimate[3] == 0
    alternatives = rng.dirichlet(200 * estimate + 1, 50)
    errors = [np.abs(shares - candidate).sum(axis=1).mean() for candidate in (estimate, *alternatives)]
    assert errors[0] <= min(errors) + 0.001
