"""The kernels of bayes, each against a slow reference implementation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import softmax

from mutaprint.fitting.bayes import noise, proposals
from mutaprint.fitting.bayes.block import SampleBlock
from mutaprint.fitting.bayes.chain import Chains
from mutaprint.fitting.bayes.convergence import assess_convergence
from mutaprint.fitting.bayes.importance_sampling import run_importance_sampling
from mutaprint.fitting.bayes.prior import Prior
from mutaprint.fitting.bayes.summary import compute_l1_bayes_estimate
from mutaprint.fitting.bayes.underdispersion import RoundedNoise, estimate_rounded_noise

SIGNATURES = np.array([[0.6, 0.2, 0.1, 0.1], [0.4, 0.4, 0.1, 0.1], [0.1, 0.1, 0.3, 0.5]])
PRIOR = Prior(
    np.array([[0.5, -1, -0.5]]), np.log([[0.6, 0.3, 0.4]]), np.array([[0.5, 0.9, 0.7]]), np.array([[0.4]])
)
OPPORTUNITY, BACKGROUND = np.array([1, 2, 0.5, 1]), np.array([0, 0, 0.3, 0])


def build_block(counts, copies):
    tables = (counts, sum(counts) * OPPORTUNITY, BACKGROUND, np.zeros(4))
    return SampleBlock(
        *(np.tile(table, (copies, 1)).astype(float) for table in tables), np.ones(copies, bool)
    )


def sample_exact_posterior(counts, sizes, rng):
    """Prior draws by rejection, and their weights."""
    shape = (200_000, 3)
    activities = (rng.random(shape) < PRIOR.prevalence) * rng.lognormal(PRIOR.log_median, PRIOR.sigma, shape)
    activities = (activities * rng.lognormal(0, 0.4, (shape[0], 1)))[activities.any(axis=1)]
    means = activities @ SIGNATURES * sum(counts) * OPPORTUNITY + BACKGROUND
    return activities, softmax(stats.nbinom.logpmf(counts, sizes, sizes / (sizes + means)).sum(axis=1))


@pytest.mark.parametrize("partner_count", [1, 3])
@pytest.mark.parametrize("counts", [[2, 0, 1, 0], [40, 45, 6, 12]])
def test_chains_sample_the_posterior(counts, partner_count, monkeypatch):
    monkeypatch.setattr("mutaprint.fitting.bayes.chain.MAX_PARTNERS", partner_count)
    rng = np.random.default_rng(0)
    chains = Chains(build_block(counts, 300), SIGNATURES, np.full((300, 3), 0.3), rng)
    chains.adapt_proposals(np.full(300, 20.0))
    chains.set_misspecification_penalty(0.0, np.zeros(3, bool))
    draws = []
    for _ in range(170):
        chains.advance(PRIOR.select_rows(np.zeros(300, int)), 4, is_burn_in=False)
        draws.append(chains.activities.copy())
    sampled = np.concatenate(draws[20:])
    activities, weights = sample_exact_posterior(counts, chains.counts_plus_nb_sizes[0] - counts, rng)
    np.testing.assert_allclose((sampled > 0).mean(axis=0), weights @ (activities > 0), atol=0.02)
    np.testing.assert_allclose(sampled.mean(axis=0), weights @ activities, atol=0.02)


def test_importance_sampling_gives_the_posterior():
    rng, counts = np.random.default_rng(0), [1, 0, 1, 2]
    summary = run_importance_sampling(build_block(counts, 4), np.zeros(4, int), [PRIOR], SIGNATURES, rng)
    activities, weights = sample_exact_posterior(counts, 1e6, rng)
    shares = activities / activities.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(summary.exposures.mean(axis=0), weights @ shares, atol=0.03)
    np.testing.assert_allclose(summary.p_present.mean(axis=0), weights @ (shares >= 0.05), atol=0.03)


@given(st.integers(0, 10**6))
def test_nb_size_log_likelihoods_match_scipy(seed):
    rng = np.random.default_rng(seed)
    means, multipliers = rng.lognormal(0, 3, (2, 6)), rng.uniform(1, 3, (2, 6))
    counts, sizes = rng.poisson(means), np.exp(noise.LOG_NB_SIZES)[:, None, None] * multipliers
    expected = stats.nbinom.logpmf(counts, sizes, sizes / (sizes + means)).sum(axis=2).T
    table = noise.compute_nb_size_log_likelihoods(counts, means, multipliers)
    np.testing.assert_allclose(table - table[:, :1], expected - expected[:, :1], atol=1e-5)


@pytest.mark.parametrize("size", [3, 10])
def test_dispersion_is_estimated_from_many_low_counts(size):
    rng = np.random.default_rng(0)
    means = 30 * rng.dirichlet(np.full(78, 0.3), 400) + 0.01
    counts = rng.poisson(means * rng.gamma(size, 1 / size, means.shape))
    table = noise.compute_nb_size_log_likelihoods(counts, means, np.ones(means.shape))
    assert np.median(noise.estimate_nb_sizes(table, noise.estimate_nb_size_prior(table))) == pytest.approx(
        size, rel=0.3
    )


@pytest.mark.parametrize("sd", [0, 0.15])
def test_misspecification_sd_is_recovered(sd):
    rng, tissues = np.random.default_rng(0), np.arange(200) % 2
    counts = rng.poisson(20 * rng.lognormal(0, sd, (2, 96))[tissues])
    estimate = noise.estimate_misspecification_sd(counts - 20.0, np.full(counts.shape, 20.0), tissues)
    assert estimate == pytest.approx(sd, abs=0.03)


def test_l1_bayes_estimate_minimizes_expected_error():
    rng = np.random.default_rng(0)
    draws = rng.dirichlet([0.7, 2, 5], 2000)
    answer = compute_l1_bayes_estimate(np.sort(draws, axis=0)[:, None])[0]
    least = min(np.abs(draws - candidate).sum(axis=1).mean() for candidate in rng.dirichlet([1, 2, 5], 1000))
    assert np.abs(draws - answer).sum(axis=1).mean() <= least + 1e-4


@pytest.mark.parametrize("total", [2, 40, 5000])
def test_poisson_counts_are_not_taken_for_underdispersed(total):
    rng = np.random.default_rng(0)
    means = total * rng.dirichlet(np.full(48, 0.3), (50, 3))
    assert {estimate_rounded_noise(rng.poisson(cohort), cohort) for cohort in means} == {None}


@pytest.mark.parametrize(("convert", "offset"), [(np.rint, 0), (np.floor, 0.5)])
def test_rounding_and_relative_error_are_recovered(convert, offset):
    rng = np.random.default_rng(0)
    means = 80 * rng.dirichlet(np.full(48, 0.3), 100)
    estimate = estimate_rounded_noise(convert(means * rng.normal(1, 0.1, means.shape)), means)
    assert (estimate.offset, estimate.dispersion, estimate.relative_sd) == (offset, 0, 0.1)


@given(st.integers(0, 10**6))
def test_rounded_likelihood_matches_scipy(seed):
    rng = np.random.default_rng(seed)
    means = rng.lognormal(0, 2, (3, 8))
    counts = rng.poisson(means)
    errors = stats.logistic(means - 0.25, np.sqrt(3 * (0.03 + 0.3 * means + 0.01 * means**2)) / np.pi)
    probabilities = errors.cdf(counts + 0.5) - (counts > 0) * errors.cdf(counts - 0.5)
    actual = RoundedNoise(0.25, 0.03, 0.3, 0.1).compute_log_likelihood(counts, means)
    np.testing.assert_allclose(actual, np.log(probabilities + 1e-6).sum(axis=1), atol=1e-6)


def test_regression_coefficients_match_separate_ridge_regressions():
    rng = np.random.default_rng(0)
    profiles, weights, penalties = (
        rng.dirichlet(np.ones(9), 5),
        rng.uniform(1, 99, (2, 9)),
        rng.random((2, 3)),
    )
    partners = np.array([[4, 0, 2], [1, 2, 3]])
    coefficients = proposals.compute_regression_coefficients(profiles, partners, weights, penalties)
    for row, target in np.ndindex(2, 5):
        is_other = partners[row] != target
        design, expected = profiles[partners[row, is_other]], np.zeros(3)
        gram = design * weights[row] @ design.T + np.diag(penalties[row, is_other])
        expected[is_other] = np.linalg.solve(gram, design * weights[row] @ profiles[target])
        np.testing.assert_allclose(coefficients[row, target], expected, atol=1e-5)


def test_only_chains_that_disagree_materially_are_unconverged():
    shares = np.random.default_rng(0).normal(0.5, [0.02, 0.02, 0.02, 0.0002], (100, 2, 4))
    shares[:, 0, 1] += 0.3
    shares[:, :, 2] += np.linspace(0, 0.4, 100)[:, None]
    shares[:, 0, 3] += 0.003
    r_hat, is_unconverged = assess_convergence(np.stack([shares, 1 - shares], axis=-1))
    assert r_hat[0] < 1.03 and (r_hat[1:] > 1.5).all()
    assert is_unconverged.tolist() == [False, True, True, False]
