from itertools import permutations

import numpy as np
import pytest
from discovery.cohorts import load_signatures, simulate_cohort
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from sklearn.metrics import silhouette_samples

from mutaprint.common.arrays import compute_row_cosines, normalize_rows
from mutaprint.discovery import noise
from mutaprint.discovery.consensus import Replicates, compute_median_consensus
from mutaprint.discovery.coupling import absorb_coupled_activities, restore_flat_background
from mutaprint.discovery.evidence import ReplacementModel
from mutaprint.discovery.factorization import Factorization, Objective, encode_counts
from mutaprint.discovery.rank_updates import remove_unsupported_components
from mutaprint.discovery.similarity import cluster_by_cosine, match_one_to_one

SEEDS = st.integers(0, 10_000)


def compute_nb_log_pmf(counts, mean, size):
    return stats.nbinom.logpmf(counts, size, size / (size + mean))


@given(SEEDS, st.floats(1, 1000))
def test_deviance_is_the_log_likelihood_ratio_to_the_saturated_model(seed, size):
    rng = np.random.default_rng(seed)
    counts, mean = rng.poisson(3, (4, 9)), rng.uniform(0.5, 20, (4, 9))
    slow = (compute_nb_log_pmf(counts, counts + 1e-12, size) - compute_nb_log_pmf(counts, mean, size)).sum(
        axis=1
    )
    assert noise.compute_deviance(counts, mean, size) == pytest.approx(slow, abs=1e-3)


def test_the_unpenalised_encoder_finds_the_maximum_likelihood():
    signatures = load_signatures(["SBS1", "SBS3", "SBS5", "SBS13"])
    counts, profiles = simulate_cohort(signatures, 5)[0].to_numpy().T, signatures.to_numpy().T
    fast = encode_counts(counts.astype(np.float32), profiles, Objective(50, 0), steps=300)
    for row, exposures in zip(counts, fast, strict=True):

        def compute_loss(thousands, row=row):
            return -compute_nb_log_pmf(row, 1000 * thousands @ profiles, 50).sum()

        slow = optimize.minimize(compute_loss, np.full(4, 0.5), bounds=[(1e-9, None)] * 4)
        assert compute_loss(exposures / 1000) < slow.fun + 0.05


def test_the_penalty_suppresses_absent_signatures():
    signatures = load_signatures(["SBS1", "SBS3", "SBS5", "SBS8", "SBS40"])
    counts, truth = simulate_cohort(signatures[["SBS1", "SBS5"]])
    absent = ~signatures.columns.isin(truth.columns)
    counts, profiles = counts.to_numpy(np.float32).T, signatures.to_numpy().T
    plain, sparse = (
        encode_counts(counts, profiles, Objective(2000, weight))[:, absent].sum() for weight in (0, 2)
    )
    assert sparse < plain / 3


@pytest.mark.parametrize("size", [10, noise.POISSON_NB_SIZE])
def test_count_split_sums_to_input_and_parts_are_independent(size):
    rng = np.random.default_rng(0)
    counts = rng.negative_binomial(size, size / (size + 200), (200, 100))
    split = noise.CountSplit.draw(counts, size, rng)
    assert (split.training + split.held_out == counts).all()
    assert split.held_out.mean() == pytest.approx(40, rel=0.02)
    assert abs(np.corrcoef(split.training.ravel(), split.held_out.ravel())[0, 1]) < 0.03


def test_pruning_removes_a_mix_of_the_others_and_keeps_the_reconstruction():
    profiles = load_signatures().to_numpy().T
    signatures = np.vstack([profiles[:2], profiles[1:3].mean(axis=0), profiles[2:]])
    fit = Factorization(signatures, np.random.default_rng(0).uniform(100, 900, (30, 5)))
    pruned = remove_unsupported_components(fit, 300)
    assert pruned.signatures == pytest.approx(profiles, abs=1e-4)
    assert pruned.decode() == pytest.approx(fit.decode(), rel=0.05, abs=0.2)


@given(SEEDS)
def test_stability_is_near_the_silhouette_of_the_matched_copies(seed):
    rng = np.random.default_rng(seed)
    copies = rng.dirichlet(np.full(40, 0.5), 4) * rng.gamma(30, 1 / 30, (6, 4, 40))
    shuffled = np.array([copies[0], *(rng.permutation(restart) for restart in copies[1:])])
    slow = silhouette_samples(copies.reshape(24, 40), np.tile(range(4), 6), metric="cosine")
    assert compute_median_consensus(shuffled, np.arange(6))[1] == pytest.approx(
        slow.reshape(6, 4).mean(axis=0), abs=0.01
    )


@given(SEEDS, st.floats(0.3, 0.95))
def test_matching_is_as_large_as_by_brute_force(seed, threshold):
    similarity = np.random.default_rng(seed).random((4, 5))
    slow = max((similarity[range(4), order] >= threshold).sum() for order in permutations(range(5), 4))
    assert len(match_one_to_one(similarity, threshold)[0]) == slow


def test_latents_merge_from_a_cosine_of_the_threshold():
    angles = np.arccos([1, 0.81, 0.79])
    rows = np.column_stack([np.cos(angles), np.sin(angles)])
    assert cluster_by_cosine(rows[[0, 1]], 0.8).tolist() == [0, 0]
    assert sorted(cluster_by_cosine(rows[[0, 2]], 0.8)) == [0, 1]


def test_support_is_the_share_of_restarts_that_have_a_component():
    spectra = np.eye(8) + 0.01
    replicates = Replicates.from_clusters([spectra[[0, 1]], spectra[[1, 0, 2]], spectra[[0]]])
    support = dict(zip(replicates.compute_means().argmax(axis=1), replicates.support, strict=True))
    assert support == pytest.approx({0: 1, 1: 2 / 3, 2: 1 / 3})


@given(SEEDS)
def test_replacement_loss_is_the_second_order_term_of_the_deviance(seed):
    rng, profiles = np.random.default_rng(seed), load_signatures(["SBS5", "SBS3", "SBS40"]).to_numpy().T
    fit = Factorization(profiles, rng.uniform(500, 3000, (5, 3)))
    replacement = ReplacementModel(fit, 100).find_replacement(2)
    step = 0.01 * np.outer(fit.activities[:, 2], replacement.weights @ profiles - profiles[2])
    exact = noise.compute_deviance(fit.decode(), fit.decode() + step, 100)
    assert replacement.sample_losses == pytest.approx(exact / 0.01**2, rel=0.05)


@pytest.mark.parametrize("nb_size", [10, 60])
def test_dispersion_is_estimated_from_the_residuals(nb_size):
    signatures = load_signatures()
    counts = simulate_cohort(signatures, 200, nb_size=nb_size)[0].to_numpy(np.float32).T
    profiles = signatures.to_numpy().T
    fit = Factorization(profiles, encode_counts(counts, profiles, Objective(nb_size, 2)), fixed_count=4)
    assert noise.estimate_nb_size(counts, fit, nb_size) == pytest.approx(nb_size, rel=0.25)


def test_a_subtracted_signature_is_added_back_only_if_the_activities_are_coupled():
    profiles = load_signatures(["SBS5", "SBS2", "SBS7a"]).to_numpy().T
    rng = np.random.default_rng(0)
    activities = rng.lognormal(7, 0.5, (90, 3)) * np.repeat([[1, 0, 0], [1, 1, 0], [1, 0, 1]], 30, axis=0)
    rotation = np.array([[1, 0, 0], [0, 1, 0], [0, 0.3, 0.7]])
    rotated = Factorization(np.linalg.solve(rotation, profiles).clip(0), activities @ rotation)
    assert compute_row_cosines(rotated.signatures, profiles)[2] < 0.92
    assert compute_row_cosines(absorb_coupled_activities(rotated).signatures, profiles).min() > 0.995
    assert absorb_coupled_activities(Factorization(profiles, activities)).signatures == pytest.approx(
        profiles
    )


def test_flat_background_is_restored_only_if_no_carrier_lacks_it():
    background, truth = load_signatures(["SBS5", "SBS3"]).to_numpy().T
    signatures = np.array([background, normalize_rows(np.maximum(truth - 0.6 * background, 0))])
    activities = np.repeat([[1000.0, 0], [1000, 1000]], 10, axis=0)
    restored = restore_flat_background(Factorization(signatures, activities))
    assert compute_row_cosines(restored[1], truth) > compute_row_cosines(signatures[1], truth) + 0.03
    activities[-5:, 0] = 0
    assert restore_flat_background(Factorization(signatures, activities)) == pytest.approx(signatures)
