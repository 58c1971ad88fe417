"""Splitting samples by clustering or by a column."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from counting.builders import MAF_COLUMNS, format_rows, format_vcf, get_channel_counts
from hypothesis import given
from hypothesis import strategies as st

import mutaprint
from mutaprint import MutaprintError
from mutaprint.counting import clustering
from mutaprint.counting.clustering import ClusterClass, classify_clusters

LENGTH = 60_000_000


def simulate_positions(rng, dispersed_count, mean_distance, cluster_sizes):
    """Sorted positions, and whether each was planted in a cluster."""
    clusters = [
        rng.integers(LENGTH) + rng.integers(2, 2 * mean_distance, size).cumsum() for size in cluster_sizes
    ]
    positions = np.concatenate([rng.integers(LENGTH, size=dispersed_count), *clusters])
    order = np.argsort(positions)
    return positions[order], order >= dispersed_count


def classify_positions(positions):
    zeros = np.zeros(len(positions), int)
    return classify_clusters(zeros, zeros, positions)


def build_calls(positions, sample="S"):
    columns = {
        "sample": sample,
        "chrom": "1",
        "pos": positions + 1,
        "ref": "C",
        "alt": "T",
        "context": "AACAA",
    }
    return pd.DataFrame(columns).drop_duplicates()


@pytest.mark.parametrize(("dispersed_count", "mean_distance"), [(60, 400), (2_000, 200), (20_000, 40)])
def test_planted_clusters_are_recovered_from_quiet_to_hypermutated(dispersed_count, mean_distance):
    rng = np.random.default_rng(dispersed_count)
    positions, is_planted = simulate_positions(rng, dispersed_count, mean_distance, rng.integers(4, 25, 40))
    is_called = classify_positions(positions) != ClusterClass.DISPERSED
    assert is_planted[is_called].mean() >= 0.95
    assert is_called[is_planted].mean() >= 0.95


def test_a_dense_region_of_a_hypermutated_genome_is_not_a_cluster():
    rng = np.random.default_rng(0)
    positions = np.sort(np.r_[rng.integers(LENGTH, size=10_000), rng.integers(20_000_000, 25_000_000, 5_000)])
    assert (classify_positions(positions) != ClusterClass.DISPERSED).mean() < 0.002


@given(st.lists(st.integers(1, 2), min_size=1, max_size=6), st.integers(0, 100))
def test_forward_backward_equals_enumeration_of_all_paths(steps, seed):
    rng, gaps = np.random.default_rng(seed), np.cumsum(steps)
    ratios, entry, stay = (
        rng.lognormal(0, 2, (2, len(gaps))),
        rng.uniform(0.01, 0.3, 2),
        rng.uniform(0.1, 0.9, 2),
    )
    transitions = np.array([[1 - entry.sum(), *entry], [1 - stay[0], stay[0], 0], [1 - stay[1], 0, stay[1]]])
    expected = np.zeros((3, len(gaps)))
    for states in product(range(3), repeat=len(gaps)):
        path = np.zeros(gaps[-1] + 2, int)
        path[gaps] = states
        emissions = [ratios[state - 1, index] for index, state in enumerate(states) if state]
        expected[states, range(len(gaps))] += transitions[path[:-1], path[1:]].prod() * np.prod(emissions)
    chains = clustering._find_chains(gaps)
    parameters = (np.tile(values[:, None], len(gaps)) for values in (entry, stay))
    posterior, _ = clustering._run_forward_backward(ratios[:, chains.order], *parameters, chains.steps)
    np.testing.assert_allclose(posterior, (expected / expected.sum(axis=0))[1:, chains.order])


def test_parts_sum_to_their_sample_and_are_saved_with_a_rainfall_plot(tmp_path):
    rng = np.random.default_rng(1)
    positions = np.sort(
        np.r_[np.arange(1, 60) * 1_000_000, 500_000 + np.arange(8) * 300, 1_500_000, 1_500_001]
    )
    calls = pd.concat([build_calls(positions), build_calls(rng.integers(LENGTH, size=3_000), "T")])
    result = mutaprint.count(calls, stratify_by="clustering")
    totals = result.matrices["SBS96"].sum()
    assert totals[:3].to_dict() == {"S.dispersed": 59, "S.kataegis": 8, "S.small_cluster": 2}
    assert totals.sum() == result.summary["counted"].sum() == len(calls)
    assert get_channel_counts(result, "S.small_cluster")["CC>TT"] == 1
    assert result.cohort.samples.loc["S.kataegis", ["source_sample", "stratum"]].tolist() == ["S", "kataegis"]
    result.save(tmp_path)
    assert "Rainfall plot of S" in (tmp_path / "count.html").read_text()
    saved = pd.read_csv(tmp_path / "mutations.tsv", sep="\t")
    np.testing.assert_array_equal(
        saved.loc[saved["sample"] == "S.kataegis", "distance"], [np.nan, *[300] * 7]
    )


def test_mutations_that_share_a_target_region_are_not_clusters(write):
    rng, starts = np.random.default_rng(2), np.arange(1, 2_000) * 30_000
    regions = write("exons.bed", format_rows(*(f"1 {start} {start + 200}" for start in starts)))
    calls = build_calls(rng.choice(starts, 600) + rng.integers(200, size=600))
    totals = mutaprint.count(calls, stratify_by="clustering", regions=regions).matrices["SBS96"].sum()
    assert totals["S.dispersed"] > 0.98 * totals.sum()


def test_a_tables_column_splits_each_sample(count_text):
    rows = [
        "a 1 6 C T clonal",
        "a 1 8 G A subclonal",
        "a 1 10 C T ",
        "b 1 13 GAC G clonal",
        "c 1 6 C C clonal",
    ]
    result = count_text(format_rows(f"{MAF_COLUMNS} clonality", *rows), stratify_by="clonality")
    assert {name: get_channel_counts(result, name) for name in result.samples} == {
        "a.clonal": {"A[C>T]A": 1},
        "a.missing": {"C[C>T]C": 1},
        "a.subclonal": {"G[C>T]T": 1},
        "b.clonal": {"2:Del:R:2": 1},
        "c": {},
    }
    assert list(result.summary.index) == ["a", "b", "c"]


def test_a_vcfs_info_key_splits_its_sample_and_an_absent_key_is_an_error(count_text):
    text = format_vcf("6 C T PASS CLS=early", "8 G A PASS DP=3;CLS=late")
    assert count_text(text, stratify_by="CLS").samples == ["S.early", "S.late"]
    with pytest.raises(MutaprintError, match="clonality"):
        count_text(text, stratify_by="clonality")
