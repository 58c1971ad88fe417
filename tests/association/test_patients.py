"""Several samples of one patient."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from mutaprint import associate
from mutaprint.association.design import build_basis
from mutaprint.association.linear import run_linear_tests, run_mixed_model_tests

PATIENT_COUNT = 60


@pytest.fixture
def patients():
    return np.repeat(np.arange(PATIENT_COUNT), np.arange(PATIENT_COUNT) % 6 + 1)


def draw_counts(patients, rng, log_effect=0.0):
    log_means = rng.normal(6, 1, (patients.max() + 1, 10))[patients] + rng.normal(0, 0.2, (len(patients), 10))
    log_means[:, 0] += log_effect
    return pd.DataFrame(rng.poisson(np.exp(log_means))).add_prefix("SBS").add_prefix("S", axis=0)


def test_patient_level_variables_give_the_result_of_one_sample_for_each_patient(patients):
    rng = np.random.default_rng(0)
    counts = draw_counts(np.arange(PATIENT_COUNT), rng)
    columns = {"age": rng.normal(60, 9, PATIENT_COUNT), "sex": rng.choice(["f", "m"], PATIENT_COUNT)}
    sheet = pd.DataFrame(columns, counts.index)
    expected = associate(counts, samples=sheet).associations
    counts, sheet = (
        table.iloc[patients].reset_index(drop=True).rename(index=str) for table in (counts, sheet)
    )
    result = associate(counts, samples=sheet.assign(PATIENT_ID=patients))
    assert result.patient_count == PATIENT_COUNT and (result.associations["n"] == len(patients)).all()
    pd.testing.assert_frame_equal(result.associations[["effect", "p"]], expected[["effect", "p"]])


@pytest.mark.parametrize("design", ["between", "nearly between", "within"])
def test_shuffled_labels_are_rejected_at_the_nominal_rate(patients, design):
    rng = np.random.default_rng(0)
    counts, columns = draw_counts(patients, rng), {"patient": patients}
    noise_sd = {"between": 0, "nearly between": 0.2, "within": 5}[design]
    for index in range(25):
        values = rng.normal(size=PATIENT_COUNT)[patients] + rng.normal(0, noise_sd, len(patients))
        columns |= {f"number {index}": values, f"level {index}": np.where(values > 0, "high", "low")}
    sheet = pd.DataFrame(columns, counts.index)
    assert 0.02 < (associate(counts, samples=sheet).associations["p"] < 0.05).mean() < 0.07
    if design == "between":
        assert (
            associate(counts, samples=sheet.drop(columns="patient")).associations["p"] < 0.05
        ).mean() > 0.2


@pytest.mark.parametrize(
    ("pair_count", "control", "test"),
    [(20, None, "mixed"), (20, "primary", "mixed"), (12, "primary", "exact")],
)
def test_paired_samples_gain_power(pair_count, control, test):
    patients, is_relapse = np.divmod(np.arange(2 * pair_count), 2)
    counts = draw_counts(patients, np.random.default_rng(0), 0.5 * is_relapse)
    sheet = pd.DataFrame({"stage": np.where(is_relapse, "relapse", "primary")}, counts.index)
    assert associate(counts, samples=sheet, control=control).significant.empty
    result = associate(counts, samples=sheet.assign(patient=patients), control=control)
    row = result.significant.query("level == 'relapse'").iloc[0]
    assert row["signature"] == "SBS0" and row["test"] == test and row["lower"] < 0.5 < row["upper"]


def test_sample_without_a_patient_id_is_its_own_patient():
    counts = draw_counts(np.arange(20), np.random.default_rng(0))
    sheet = pd.DataFrame(
        {"age": np.arange(20), "patient": ["P", "P"] + ["", "NA", "unknown"] * 6}, counts.index
    )
    assert associate(counts, samples=sheet).patient_count == 19


def test_mixed_model_agrees_with_statsmodels(patients):
    rng = np.random.default_rng(0)
    covariate, variable = rng.normal(size=(2, len(patients)))
    exposure = rng.normal(0, 2, PATIENT_COUNT)[patients] + rng.normal(size=len(patients)) + 0.3 * variable
    fit = sm.MixedLM(exposure, sm.add_constant(np.c_[covariate, variable]), patients).fit()
    basis = build_basis(covariate[:, None])
    effect, lower, upper, _ = run_mixed_model_tests(exposure[:, None], variable, basis, patients)[0]
    assert effect == pytest.approx(fit.params[2], abs=0.2 * fit.bse[2])
    assert upper - lower == pytest.approx(4 * fit.bse[2], rel=0.2)


def test_cluster_robust_error_is_the_jackknife_for_a_cluster_level_variable(patients):
    rng = np.random.default_rng(0)
    variable, exposure = rng.normal(size=(2, PATIENT_COUNT))[:, patients]
    basis = build_basis(np.empty((len(patients), 0)))
    slope, lower, _, _ = run_linear_tests(exposure[:, None], variable, basis, patients)[0]
    slopes = [
        np.polyfit(variable[patients != code], exposure[patients != code], 1)[0] for code in set(patients)
    ]
    assert slope - lower == pytest.approx(2.001 * np.linalg.norm(slopes - slope), rel=1e-3)


def test_patient_as_a_covariate_is_a_fixed_effect():
    patients, weeks = np.divmod(np.arange(30), 10)
    counts = draw_counts(patients, np.random.default_rng(0), 0.1 * weeks)
    sheet = pd.DataFrame({"patient": np.array(list("ABC"))[patients], "week": weeks}, counts.index)
    row = associate(counts, samples=sheet, covariates=["patient"]).significant.iloc[0]
    assert row["signature"] == "SBS0" and row["test"] == "linear" and row["lower"] < 0.1 < row["upper"]
