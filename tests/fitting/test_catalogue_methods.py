"""The properties that bayes, nnls and mix share, and the accuracy of each."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from simulated import build_genome_observations

from mutaprint.fitting import bayes
from mutaprint.fitting.bayes import fit_bayes, sampler, underdispersion
from mutaprint.fitting.mix import fit_mix, select_mixture
from mutaprint.fitting.nnls import fit_nnls
from mutaprint.fitting.ordering import select_balanced_subset
from mutaprint.resources.annotations import annotate_catalogue
from mutaprint.resources.catalogues import load_bundled_signatures
from mutaprint.schema.catalogue import Catalogue

CATALOGUE = load_bundled_signatures("SBS96")
SIGNATURES = CATALOGUE[["SBS1", "SBS2", "SBS4", "SBS17b", "SBS18"]].to_numpy().T
TABLES = ("exposures", "assignment", "lower", "upper", "p_present", "p_active", "prior", "r_hat")
every_method = pytest.mark.parametrize("method", [fit_bayes, fit_nnls, fit_mix])


def run_method(method, observations, signatures=SIGNATURES, jobs=1):
    channels = (
        CATALOGUE.index
        if signatures.shape[1] == 96
        else [f"C{index}" for index in range(signatures.shape[1])]
    )
    catalogue = annotate_catalogue(Catalogue.from_frame(pd.DataFrame(signatures.T, channels).add_prefix("S")))
    return method(observations, catalogue, seed=0, jobs=jobs)


def draw_counts(activities, signatures=SIGNATURES):
    return np.random.default_rng(0).poisson(np.asarray(activities) @ signatures)


def build_panels(counts, tissues=None, **changes):
    return replace(
        build_genome_observations(counts, tissues), genome_fraction=np.full(len(counts), 1e-3), **changes
    )


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a small cohort exercise every code path of bayes."""
    monkeypatch.setattr(bayes, "MAX_TRAINING_SAMPLES", 12)
    monkeypatch.setattr(bayes, "BLOCK_SIZE", 8)


@every_method
def test_results_ignore_row_order_and_jobs(method, small_blocks):
    rng = np.random.default_rng(1)
    counts = draw_counts(rng.dirichlet(np.ones(5), 30) * rng.choice([0, 2, 50], (30, 1)))
    observations = build_panels(np.r_[counts, counts[:6]], np.tile(["lung", "", "mouse liver"], 12))
    order = rng.permutation(36)
    first, second = run_method(method, observations), run_method(method, observations[order], jobs=2)
    for name in TABLES:
        if (table := getattr(first, name)) is not None:
            np.testing.assert_array_equal(table[order], getattr(second, name))
            np.testing.assert_array_equal(table[:6], table[30:])
    np.testing.assert_allclose([first.exposures.sum(axis=1), first.assignment.sum(axis=1)], 1)


@every_method
def test_a_sample_with_no_mutations_gets_its_tissues_prior(method):
    counts = draw_counts([[0, 500, 0, 0, 0]] * 15 + [[0, 0, 500, 0, 0]] * 15 + [[0] * 5] * 3)
    estimate = run_method(
        method, build_genome_observations(counts, ["a"] * 15 + ["b"] * 15 + ["a", "b", "new"])
    )
    np.testing.assert_array_equal(estimate.exposures[-3:], estimate.prior[-3:])
    assert estimate.exposures[-3, 1] > 0.7 and estimate.exposures[-2, 2] > 0.7
    assert estimate.exposures[-1, 1:3].min() > 0.1


@every_method
@pytest.mark.parametrize(("total", "signatures"), [(0, SIGNATURES), (100, SIGNATURES[:1])])
def test_no_mutations_at_all_or_a_single_signature(method, total, signatures):
    estimate = run_method(method, build_genome_observations(draw_counts([[0, total, 0, 0, 0]])), signatures)
    np.testing.assert_allclose([estimate.exposures.sum(), estimate.assignment.sum()], 1)


@every_method
def test_shares_are_corrected_for_assay_opportunity(method):
    opportunity = 1 + 4 * (SIGNATURES[:1] > 0.05)
    counts = draw_counts([[4000, 0, 4000, 0, 0]], SIGNATURES * opportunity)
    estimate = run_method(method, build_panels(counts, opportunity=opportunity))
    np.testing.assert_allclose(estimate.exposures[0], [0.5, 0, 0.5, 0, 0], atol=0.04)


@every_method
def test_driver_hotspot_does_not_change_exposures(method):
    counts = draw_counts([[4, 0, 0, 0, 0]] * 40)
    background = np.zeros(counts.shape)
    background[:, SIGNATURES[3].argmax()] = 1
    counts += background.astype(int)
    assert run_method(method, build_panels(counts)).exposures[:, 3].mean() > 0.12
    assert run_method(method, build_panels(counts, background=background)).exposures[:, 3].mean() < 0.04


def test_bayes_finds_one_tumours_signatures_in_a_whole_catalogue():
    truth = CATALOGUE.columns.map({"SBS1": 0.1, "SBS5": 0.3, "SBS4": 0.4, "SBS13": 0.2}).fillna(0).to_numpy()
    signatures = CATALOGUE.to_numpy().T
    estimate = run_method(
        fit_bayes, build_genome_observations(draw_counts([truth * 1e6], signatures)), signatures
    )
    np.testing.assert_array_equal(estimate.assignment[0] > 0, truth > 0)
    np.testing.assert_allclose(estimate.assignment[0], truth, atol=0.02)


def test_bayes_is_calibrated_on_overdispersed_counts():
    rng = np.random.default_rng(2)
    activities = rng.lognormal(4, 0.8, (200, 5)) * (rng.random((200, 5)) < [1, 0.6, 0.5, 0.1, 0.5])
    attributed = rng.poisson(activities[:, :, None] * SIGNATURES * rng.gamma(5, 1 / 5, (200, 5, 96)))
    truth = attributed.sum(axis=2) / attributed.sum(axis=(1, 2))[:, None]
    estimate = run_method(fit_bayes, build_genome_observations(attributed.sum(axis=1)))
    covered = (estimate.lower <= truth) & (truth <= estimate.upper)
    assert 0.85 <= covered[estimate.p_present >= 0.2].mean() <= 0.96
    assert not estimate.is_unconverged.any() and np.median(estimate.r_hat) < 1.02
    assert estimate.p_present.mean() == pytest.approx((truth >= 0.05).mean(), abs=0.02)
    assert ((estimate.assignment > 0) == (truth > 0)).mean() > 0.93


def test_bayes_gains_accuracy_from_underdispersed_counts(monkeypatch):
    rng = np.random.default_rng(0)
    signatures = rng.dirichlet(np.full(48, 0.3), 8)
    activities = rng.lognormal(3.3, 0.5, (40, 8)) * (rng.random((40, 8)) < [1] + [0.2] * 7)
    observations = build_genome_observations(
        np.floor(activities @ signatures * rng.normal(1, 0.1, (40, 48))).astype(int)
    )
    truth = activities / activities.sum(axis=1, keepdims=True)
    error = abs(run_method(fit_bayes, observations, signatures).assignment - truth).sum()
    monkeypatch.setattr(underdispersion, "MAX_DISPERSION", 0)
    assert error < 0.6 * abs(run_method(fit_bayes, observations, signatures).assignment - truth).sum()


def test_bayes_reports_chains_that_were_too_short(monkeypatch):
    rng, signatures = np.random.default_rng(0), CATALOGUE.to_numpy().T
    observations = build_genome_observations(
        draw_counts(rng.dirichlet(np.full(len(signatures), 0.2), 6) * 3000, signatures)
    )
    monkeypatch.setattr(sampler, "LONG_SCHEDULE", sampler.Schedule(1, 40, 1, (-1,)))
    assert run_method(fit_bayes, observations, signatures).is_unconverged.mean() > 0.5


def test_bayes_applies_the_tissue_prior_to_a_sparse_sample(monkeypatch):
    monkeypatch.setattr(sampler, "MAX_CHAINS", 1)
    counts = draw_counts([[0, 0, 3, 0, 0]] * 150 + [[0, 0, 0, 0, 3]] * 150)
    counts[[0, -1]] = np.eye(96, dtype=int)[np.minimum(SIGNATURES[2], SIGNATURES[4]).argmax()]
    estimate = run_method(fit_bayes, build_panels(counts, ["lung"] * 150 + ["nerve"] * 150))
    assert estimate.exposures[0, 2] > 0.8 and estimate.exposures[-1, 4] > 0.8


@given(st.integers(0, 10**6), st.sampled_from([3, 100, 100_000]))
def test_nnls_matches_a_general_optimizer(seed, total):
    rng = np.random.default_rng(seed)
    signatures = rng.dirichlet(np.full(12, 0.5), 4)
    counts = rng.multinomial(total, rng.dirichlet(np.ones(12)), 1)

    def compute_loss(shares):
        return shares.sum() - counts[0] / total @ np.log(shares @ signatures + 1e-12)

    best = minimize(compute_loss, np.full(4, 0.25), bounds=[(0, None)] * 4)
    estimate = run_method(fit_nnls, build_genome_observations(counts), signatures)
    assert compute_loss(estimate.exposures[0]) <= best.fun + 1e-4
    assert estimate.lower is None and estimate.p_present is None


def test_mix_finds_the_clusters_and_their_number():
    clusters = np.array([[0.8, 0.2, 0, 0, 0], [0.1, 0, 0.9, 0, 0], [0.2, 0, 0, 0.8, 0]])
    counts = draw_counts(np.repeat(clusters, 60, axis=0) * 12)
    mixture = select_mixture(counts, np.ones(counts.shape), SIGNATURES, np.random.default_rng(0))
    assert len(mixture.weights) == 3
    estimate = run_method(fit_mix, build_genome_observations(counts))
    np.testing.assert_allclose(np.median(estimate.assignment.reshape(3, 60, 5), axis=1), clusters, atol=0.08)


def test_balanced_subset_includes_all_of_a_rare_tissue():
    tissues = np.array(["common"] * 100 + ["rare"] * 3)
    chosen = select_balanced_subset(tissues, 10, np.random.default_rng(0))
    assert len(set(chosen)) == 10 and (tissues[chosen] == "rare").sum() == 3
