from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from simulated import BREAST_COUNTS, read_table

import mutaprint
from mutaprint.fitting.neural.share_distribution import ShareDistribution
from mutaprint.fitting.refinement import spike_and_slab
from mutaprint.fitting.refinement.linear_model import LinearModel
from mutaprint.fitting.refinement.noise import MisfitScales, Spectra, build_noise_model
from mutaprint.fitting.refinement.spike_and_slab import Marginals
from mutaprint.fitting.refinement.transfer import build_transfer
from mutaprint.resources.annotations import annotate_catalogue, load_catalogue
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.mutation_types import SBS96

DEFAULT = load_catalogue(SBS96)
PROFILES = DEFAULT.to_frame().assign(novel=np.random.default_rng(3).dirichlet(np.full(96, 0.15)))
USER_CATALOGUE = PROFILES[["SBS1", "SBS2", "SBS3", "SBS5", "SBS13", "SBS18", "SBS40", "novel"]]
GRID = np.linspace(0, 2, 40_001)[1:]


def simulate_counts(depth, shares, sample_count=1, seed=0):
    probabilities = PROFILES[list(shares)] @ pd.Series(shares)
    counts = np.random.default_rng(seed).multinomial(depth, probabilities, sample_count)
    return pd.DataFrame(counts.T, PROFILES.index).add_prefix("S")


def fit_breast(counts, **options):
    return mutaprint.fit(counts, **({"tissue": "breast", "assay": "downsampled", "jobs": 1} | options))


@given(
    st.floats(0.01, 0.99),
    st.floats(0.01, 0.8),
    st.floats(0.02, 0.3),
    st.floats(-0.1, 0.6),
    st.floats(0.02, 0.5),
)
def test_tilted_marginals_equal_numerical_integration(nonzero, mean, deviation, observed, error):
    slab = norm.pdf(GRID, mean, deviation) / norm.sf(0, mean, deviation) * norm.pdf(observed, GRID, error)
    evidence = nonzero * slab.sum() * GRID[0]
    prior = spike_and_slab.build_prior(Marginals(*np.array([[nonzero], [mean], [deviation**2]])))
    actual = spike_and_slab.compute_tilted_marginals(
        prior, np.array([error**-2]), np.array([observed / error**2])
    )
    expected_mean = np.average(GRID, weights=slab)
    assert actual.nonzero == pytest.approx(
        evidence / (evidence + (1 - nonzero) * norm.pdf(observed, 0, error)), abs=0.01
    )
    assert actual.mean == pytest.approx(expected_mean, abs=0.002)
    assert actual.variance == pytest.approx(np.average((GRID - expected_mean) ** 2, weights=slab), rel=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_expectation_propagation_is_close_to_importance_sampling(seed):
    rng = np.random.default_rng(seed)
    design = 8 * (rng.standard_normal((3, 6)) + 0.5)
    response = [0.4, 0, 0.1] @ design + rng.standard_normal(6)
    slab = rng.normal(0.2, 0.2, (600_000, 3))
    draws = slab[(slab > 0).all(axis=1)]
    draws *= rng.random(draws.shape) < 0.5
    weights = np.exp(-((draws @ design - response) ** 2).sum(axis=1) / 2)
    parameters = Marginals(*(np.full((1, 3), value) for value in (0.5, 0.2, 0.04)))
    marginals, *_ = spike_and_slab.run_expectation_propagation(
        (design @ design.T)[None],
        (design @ response)[None],
        spike_and_slab.build_prior(parameters),
        spike_and_slab.match_sites(parameters),
        12,
    )
    assert marginals.nonzero[0] == pytest.approx(np.average(draws > 0, axis=0, weights=weights), abs=0.08)
    assert (marginals.nonzero * marginals.mean)[0] == pytest.approx(
        np.average(draws, axis=0, weights=weights), abs=0.015
    )


def test_linear_model_equals_generalised_least_squares_with_the_full_covariance():
    noise, rng = build_noise_model(DEFAULT), np.random.default_rng(0)
    columns, shares = np.array([[0, 2, 4, 7]]), np.zeros((1, len(DEFAULT.names)))
    shares[0, columns] = [0.1, 0.3, 0.5, 0.1]
    expected = shares @ DEFAULT.profiles
    spectra = Spectra(
        rng.multinomial(3000, expected) / 3000,
        np.array([3000.0]),
        np.ones((1, 96)),
        np.zeros((1, 96)),
        np.array([0.5]),
    )
    model = LinearModel(spectra, noise, columns, shares, expected, MisfitScales(*np.ones((2, 1, 1))))
    basis = noise.build_nuisance_basis(expected, shares, spectra, 1.0, np.ones((1, 96)))[0].astype(float)
    precision = model.power.item() * np.linalg.inv(np.diag(model.variance[0]) + basis.T @ basis)
    design, difference = DEFAULT.profiles[columns[0]], spectra.frequencies - expected
    # The pseudo-observation on the sum adds one constant to both.
    gram, projection = design @ precision @ design.T, design @ precision @ spectra.frequencies[0]
    constant = model.gram[0, 0, 0] - gram[0, 0]
    assert model.gram[0] - constant == pytest.approx(gram, abs=0.1)
    assert model.projection[0] - constant == pytest.approx(projection, abs=0.1)
    assert model.compute_distance(difference) == pytest.approx(
        (difference @ precision @ difference.T).item(), rel=1e-4
    )


def test_transfer_matches_by_profile_and_merges_signatures():
    table = PROFILES[["SBS5", "SBS1", "novel"]].assign(merged=PROFILES[["SBS2", "SBS13"]].mean(axis=1))
    target = annotate_catalogue(Catalogue.from_frame(table.set_axis(list("ABCD"), axis=1)))
    transfer = build_transfer(DEFAULT, target)
    weights = pd.DataFrame(transfer.weights, DEFAULT.names, target.names)
    assert weights.sum(axis=1).to_numpy() == pytest.approx(1)
    assert weights.loc[["SBS5", "SBS1", "SBS2", "SBS13"]].idxmax(axis=1).tolist() == list("ABDD")
    assert transfer.is_unmatched.tolist() == [False, False, True, True]


def test_transfer_to_a_permutation_permutes_the_distribution():
    order = np.random.default_rng(0).permutation(len(DEFAULT.names))
    permuted = annotate_catalogue(replace(DEFAULT, profiles=DEFAULT.profiles[order], annotations=()))
    parameters = np.random.default_rng(1).uniform(0.05, 0.95, (3, 2, len(order)))
    transfer = build_transfer(DEFAULT, permuted)
    assert transfer.is_one_to_one
    assert np.array(list(vars(transfer.apply(ShareDistribution(*parameters))).values())) == pytest.approx(
        parameters[..., order]
    )


@pytest.mark.parametrize(("depth", "tolerance"), [(60, 0.2), (1000, 0.05), (50_000, 0.01)])
def test_an_unmatched_signature_is_found_in_a_cohort_of_one(depth, tolerance):
    counts = simulate_counts(depth, {"SBS1": 0.1, "SBS5": 0.5, "novel": 0.4})
    result = fit_breast(counts, signatures=USER_CATALOGUE)
    assert result.method == "network" and result.samples["p_hrd"].notna().all()
    assert result.assignment["novel"].item() == pytest.approx(0.4, abs=tolerance)


@pytest.mark.parametrize("depth", [0, 5, 300, 20_000])
def test_an_absent_unmatched_signature_is_not_assigned(depth):
    counts = simulate_counts(depth, {"SBS1": 0.2, "SBS5": 0.8}, 10)
    assert not fit_breast(counts, signatures=USER_CATALOGUE).assignment["novel"].any()


def test_deep_samples_follow_the_counts_and_their_intervals_cover():
    shares = {"SBS1": 0.1, "SBS5": 0.45, "SBS18": 0.15, "SBS31": 0.3}
    result = fit_breast(simulate_counts(50_000, shares, 30))
    assert (
        result.assignment.sub(pd.Series(shares).reindex(DEFAULT.names, fill_value=0)).abs().sum(axis=1).mean()
        < 0.03
    )
    rows = result.estimates[result.estimates["signature"].isin(shares)]
    assert rows["signature"].map(shares).between(rows["lower"], rows["upper"]).mean() > 0.8
    assert (rows["upper"] - rows["lower"]).max() < 0.08


@pytest.mark.parametrize("names", [["SBS5"], ["SBS1", "SBS5"], ["SBS2", "SBS13", "SBS7a"]])
def test_only_keeps_the_method_for_any_subset(names):
    counts = pd.concat(
        [simulate_counts(depth, {"SBS1": 0.2, "SBS2": 0.3, "SBS5": 0.5}) for depth in (3, 5000)],
        axis=1,
        ignore_index=True,
    )
    result = fit_breast(counts.add_prefix("S"), only=names)
    assert result.method == "network" and set(result.exposures) == set(names)
    assert result.exposures.sum(axis=1).to_numpy() == pytest.approx(1)


@pytest.mark.parametrize(("signatures", "assay"), list(product([None, USER_CATALOGUE], ["genome", None])))
def test_a_real_genome_does_not_depend_on_the_other_samples(signatures, assay):
    counts = read_table(BREAST_COUNTS)
    together, alone = (
        fit_breast(table, signatures=signatures, assay=assay) for table in (counts, counts.iloc[:, [7]])
    )
    assert alone.exposures.iloc[0].to_numpy() == pytest.approx(
        together.exposures.iloc[7].to_numpy(), abs=1e-4
    )


def test_a_missing_signature_is_flagged_and_real_genomes_are_not():
    real = read_table(BREAST_COUNTS)
    added = np.random.default_rng(0).multinomial(real.sum() // 4, PROFILES["novel"]).T
    plain, spiked = (fit_breast(counts, assay="genome").samples for counts in (real, real + added))
    assert plain["flags"].str.contains("unexplained_signal").mean() <= 0.1
    assert spiked["flags"].str.contains("unexplained_signal").mean() >= 0.9
    assert spiked["unexplained_fraction"].median() > plain["unexplained_fraction"].median() + 0.05


def test_sampling_noise_is_not_unexplained():
    samples = fit_breast(simulate_counts(500, {"SBS1": 0.2, "SBS5": 0.8}, 20)).samples
    assert samples["unexplained_fraction"].median() < 0.03
    assert not samples["flags"].str.contains("unexplained_signal").any()


def test_few_mutations_report_a_close_variant_under_the_published_name():
    shares = {"SBS100": 0.7, "SBS5": 0.3}
    shallow, deep = (
        fit_breast(simulate_counts(depth, shares), tissue="lung").exposures.iloc[0] for depth in (50, 20_000)
    )
    assert shallow["SBS100"] == 0 and shallow["SBS4"] > 0.3
    assert deep["SBS100"] == pytest.approx(0.7, abs=0.05)


def test_a_signature_that_the_network_does_not_know_is_no_artefact():
    counts = simulate_counts(50_000, {"SBS1": 0.1, "SBS5": 0.5, "novel": 0.4})
    assert fit_breast(counts, signatures=USER_CATALOGUE).samples["artefact_fraction"].item() < 0.05


def test_a_large_cohort_sets_the_priors_of_a_short_catalogue_and_keeps_the_calls():
    counts = simulate_counts(2000, {"SBS1": 0.2, "SBS5": 0.8}, 50)
    default, bayes = (fit_breast(counts, signatures=USER_CATALOGUE, method=name) for name in (None, "bayes"))
    assert default.exposures.to_numpy() == pytest.approx(bayes.exposures.to_numpy(), abs=0.01)
    assert default.method == "network" and default.samples["p_hrd"].notna().all()
