import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats
from statsmodels.stats.multitest import multipletests

from mutaprint.association.design import build_basis, encode_covariates, standardize_columns
from mutaprint.association.linear import run_linear_tests
from mutaprint.association.logistic import run_logistic_tests
from mutaprint.common.multiple_testing import adjust_benjamini_hochberg


def build_covariate_basis(covariates):
    return build_basis(encode_covariates(covariates))


def simulate_cohort(size, seed, adjusted):
    """An exposure, the covariates as a basis, and the same covariates as statsmodels takes them."""
    rng = np.random.default_rng(seed)
    covariates = pd.DataFrame({"age": rng.normal(60, 10, size), "site": rng.choice(list("abc"), size)})
    exposure = standardize_columns(rng.gamma(2, size=size) + 0.03 * covariates["age"].to_numpy())
    design = np.ones((size, 1))
    if not adjusted:
        return rng, exposure, build_covariate_basis(covariates[[]]), design
    dummies = pd.get_dummies(covariates, drop_first=True, dtype=float).to_numpy()
    return rng, exposure, build_covariate_basis(covariates), np.hstack([design, standardize_columns(dummies)])


def fit_firth_slowly(design, outcome, effect=None):
    """Maximise the penalised likelihood with a general optimiser; `effect` holds the last coefficient."""

    def compute_loss(free):
        logits = design @ (free if effect is None else np.append(free, effect))
        weights = special.expit(logits) * special.expit(-logits)
        likelihood = outcome @ logits - np.logaddexp(0, logits).sum()
        return -likelihood - np.linalg.slogdet(design.T * weights @ design)[1] / 2

    return optimize.minimize(compute_loss, np.zeros(design.shape[1] - (effect is not None)))


@pytest.mark.parametrize("adjusted", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_linear_tests_agree_with_statsmodels(seed, adjusted):
    rng, exposure, basis, design = simulate_cohort(80, seed, adjusted)
    variable = exposure + rng.normal(size=80) * 3
    model = sm.OLS(exposure, np.column_stack([design, variable]))
    conservative = max(model.fit(), model.fit(cov_type="HC3", use_t=True), key=lambda fit: fit.bse[-1])
    expected = [conservative.params[-1], *conservative.conf_int()[-1], conservative.pvalues[-1]]
    np.testing.assert_allclose(run_linear_tests(exposure[:, None], variable, basis)[0], expected, rtol=1e-8)


@pytest.mark.parametrize("adjusted", [False, True])
@pytest.mark.parametrize(("size", "tolerance"), [(60, 1e-3), (300, 1e-3), (4000, 0.01)])
def test_logistic_tests_agree_with_statsmodels(size, tolerance, adjusted):
    rng, exposure, basis, design = simulate_cohort(size, size, adjusted)
    member = rng.random(size) < special.expit(-1 + 7 * exposure / np.sqrt(size))
    effect, lower, upper, p, separated = run_logistic_tests(exposure[:, None], member[None], basis)[0, 0]

    null = sm.GLM(member, design, family=sm.families.Binomial()).fit()
    full = sm.GLM(member, np.column_stack([design, exposure]), family=sm.families.Binomial()).fit()
    score = null.score_test(exog_extra=exposure[:, None])[0].item()
    assert stats.chi2.isf(p, 1) == pytest.approx(min(2 * (full.llf - null.llf), score), rel=tolerance)
    assert effect == pytest.approx(fit_firth_slowly(full.model.exog, member).x[-1], rel=2 * tolerance)
    np.testing.assert_allclose([lower, upper], full.conf_int()[-1], rtol=0, atol=20 / size)
    assert not separated


def test_perfect_separation_has_a_finite_estimate_and_a_profile_interval():
    rng = np.random.default_rng(1)
    member = np.arange(200) < 20
    exposure = standardize_columns(np.where(member, rng.uniform(0.4, 0.9, 200), 0))
    design = np.column_stack([np.ones(200), exposure])
    basis = build_covariate_basis(pd.DataFrame(index=range(200)))
    effect, lower, upper, p, separated = run_logistic_tests(exposure[:, None], member[None], basis)[0, 0]

    best = fit_firth_slowly(design, member)
    assert separated and 0 < p < 1e-20 and 0 < lower < effect < upper
    assert effect == pytest.approx(best.x[-1], rel=0.01)
    for end in (lower, upper):
        fall = fit_firth_slowly(design, member, end).fun - best.fun
        assert 2 * fall == pytest.approx(stats.chi2.isf(0.05, 1), abs=0.02)


@given(st.integers(0, 10_000), st.integers(12, 150), st.floats(0.01, 3))
def test_batched_levels_match_separate_fits(seed, size, skew):
    rng = np.random.default_rng(seed)
    exposure = standardize_columns(rng.gamma(skew, size=(size, 1)) + (np.arange(size)[:, None] < 3))
    members = np.array([rng.permutation(size) < rng.integers(5, size - 5) for _ in range(3)])
    basis = build_covariate_basis(pd.DataFrame({"site": rng.choice(list("ab"), size)}))
    together = run_logistic_tests(exposure, members, basis)[0]
    assert np.isfinite(together).all()
    assert ((together[:, 1] < together[:, 0]) & (together[:, 0] < together[:, 2])).all()
    np.testing.assert_allclose(together[2], run_logistic_tests(exposure, members[2:], basis)[0, 0], rtol=0.01)


def test_single_outlier_is_not_significant():
    rng = np.random.default_rng(0)
    exposure, variable = rng.random((500, 1)) * 0.01, rng.normal(size=500)
    exposure[0], variable[0] = 1, 40
    assert stats.linregress(variable, exposure[:, 0]).pvalue < 1e-100
    assert (
        run_linear_tests(exposure, variable, build_covariate_basis(pd.DataFrame(index=range(500))))[0, 3]
        > 0.05
    )


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_benjamini_hochberg_agrees_with_statsmodels_and_ignores_nan(p):
    q = adjust_benjamini_hochberg(np.array([np.nan, *p]))
    assert np.isnan(q[0])
    np.testing.assert_allclose(q[1:], multipletests(p, method="fdr_bh")[1])
