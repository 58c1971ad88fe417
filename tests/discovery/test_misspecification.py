"""Indel counts whose excess noise is shared by neighbouring channels."""

import numpy as np
import pandas as pd
import pytest
from discovery.cohorts import count_recovered, load_signatures, simulate_cohort

import mutaprint
from mutaprint.discovery import search
from mutaprint.discovery.misspecification import estimate_residual_correlation, run_pilot_search
from mutaprint.discovery.problem import DiscoveryProblem
from mutaprint.schema.mutation_types import ID83

TRUTH = load_signatures(["ID1", "ID3", "ID6", "ID10"], "ID83")
SAMPLE_COUNT = 300


def simulate_correlated_counts():
    """In each sample, each run of three channels has a log-normal factor."""
    factors = np.random.default_rng(1).lognormal(0, 0.2, (SAMPLE_COUNT, 28)).repeat(3, axis=1)[:, :83]
    return simulate_cohort(TRUTH, SAMPLE_COUNT, opportunity=10 * factors)[0]


def discover_signatures(counts: pd.DataFrame):
    return mutaprint.discover(counts, restarts=2, jobs=1, bundled=False).signatures


def test_correlated_noise_does_not_split_signatures_into_fragments():
    signatures = discover_signatures(simulate_correlated_counts())
    assert signatures.shape[1] == count_recovered(signatures, TRUTH) == TRUTH.shape[1]


def test_correlated_noise_gives_fragments_without_the_pilot_search(monkeypatch):
    monkeypatch.setattr(search, "bound_evidence_if_misspecified", lambda problem, runner: problem)
    assert discover_signatures(simulate_correlated_counts()).shape[1] > TRUTH.shape[1] + 2


@pytest.mark.parametrize("nb_size", [None, 10])
def test_pilot_search_accepts_independent_noise(nb_size):
    counts = simulate_cohort(TRUTH, SAMPLE_COUNT, nb_size=nb_size)[0].to_numpy().T
    problem = DiscoveryProblem(ID83, counts, np.empty((0, 83)), seed=0)
    assert not run_pilot_search(problem, 12)["is_misspecified"][0]


def test_residual_correlation_recovers_a_factor_shared_by_all_channels():
    rng, means = np.random.default_rng(0), np.full((4000, 20), 400.0)
    residuals = np.sqrt(0.2) * rng.normal(size=(4000, 1)) + np.sqrt(0.8) * rng.normal(size=means.shape)
    correlation = estimate_residual_correlation(means + 20 * residuals, means, nb_size=1e9)
    assert correlation == pytest.approx(0.2, abs=0.02)
