"""Comparisons with a control level, and the exact test behind them."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mutaprint import UsageError, associate
from mutaprint.association.exact import run_exact_rank_tests


def enumerate_p_value(values, is_member, strata):
    ranks, sums = stats.rankdata(values), []
    for rows in map(list, combinations(range(len(values)), is_member.sum())):
        if sorted(strata[rows]) == sorted(strata[is_member]):
            sums.append(ranks[rows].sum())
    return np.mean(abs(sums - np.mean(sums)) >= abs(ranks[is_member].sum() - np.mean(sums)) - 1e-9)


@given(st.integers(0, 10**6), st.integers(1, 3), st.integers(1, 8))
def test_exact_test_matches_enumeration(seed, stratum_count, member_count):
    rng = np.random.default_rng(seed)
    values, strata = rng.poisson([0.3, 30], (9, 2)), rng.integers(stratum_count, size=9)
    is_member = rng.permutation(9) < member_count
    expected = [enumerate_p_value(column, is_member, strata) for column in values.T]
    np.testing.assert_allclose(run_exact_rank_tests(values, is_member, strata), expected, atol=1e-10)


@pytest.mark.parametrize(("member_count", "sample_count", "tolerance"), [(15, 30, 1e-5), (4, 600, 0.05)])
def test_exact_test_matches_scipy(member_count, sample_count, tolerance):
    is_member = np.arange(sample_count) < member_count
    values = np.random.default_rng(0).normal(is_member)
    expected = stats.mannwhitneyu(values[is_member], values[~is_member], method="exact").pvalue
    actual = run_exact_rank_tests(values[:, None], is_member, np.zeros(sample_count))
    assert actual == pytest.approx(expected, rel=tolerance)


def simulate_experiment(**group_sizes):
    groups = np.repeat(list(group_sizes), list(group_sizes.values()))
    means = {
        "SBS5": np.full(len(groups), 300),
        "SBS44": 2000 * (groups == "MLH1"),
        "SBS18": 100 + 900 * (groups == "OGG1"),
    }
    counts = pd.DataFrame(means).apply(np.random.default_rng(0).poisson).add_prefix("S", axis=0)
    return counts, pd.DataFrame({"gene": groups}, counts.index)


def test_each_level_is_compared_with_the_control_alone():
    counts, sheet = simulate_experiment(WT=20, MLH1=2, OGG1=16)
    result = associate(counts, samples=sheet, control="wt")
    table = result.associations.set_index(["level", "signature"])
    assert result.control_levels == {"gene": "WT"} and "WT" not in table.index
    assert table.loc[("MLH1", "SBS44"), "p"] == pytest.approx(1 / 231)
    assert table.loc[("MLH1", "SBS44"), ["n", "n_level", "test"]].tolist() == [22, 2, "exact"]
    assert table.loc[("OGG1", "SBS18"), "effect"] == pytest.approx(np.log(10), abs=0.1)
    assert table.loc[("OGG1", "SBS18"), "test"] == "linear"
    assert result.significant[["level", "signature"]].to_numpy().tolist() == [
        ["OGG1", "SBS18"],
        ["MLH1", "SBS44"],
    ]


@pytest.mark.parametrize(("replicate_count", "p"), [(1, 1), (3, 0.1)])
def test_tiny_experiment_is_tested_and_notes_its_limit(replicate_count, p):
    counts, sheet = simulate_experiment(WT=replicate_count, MLH1=replicate_count)
    row = associate(counts, samples=sheet, control="WT").associations.set_index("signature").loc["SBS44"]
    assert row["p"] == pytest.approx(p) and row["effect"] > 7 and row["note"].startswith("few replicates")


def test_labels_are_permuted_within_tissues():
    counts, sheet = simulate_experiment(WT=30, inert=6)
    sheet["tissue"] = ["lung"] * 26 + ["liver"] * 10
    counts["SBS5"] *= np.where(sheet["tissue"] == "liver", 3, 1)
    options = {"variables": ["gene"], "control": "WT"}
    stratified, liver = (
        associate(counts, samples=rows, **options).associations for rows in (sheet, sheet[26:])
    )
    pd.testing.assert_frame_equal(stratified[["effect", "p"]], liver[["effect", "p"]])
    assert stratified.loc[0, "p"] > 1 / 210
    assert associate(counts, samples=sheet, adjust=False, **options).associations.loc[0, "p"] < 1e-4


def test_numeric_dose_can_be_the_control_and_an_unknown_level_is_refused():
    counts, sheet = simulate_experiment(WT=12, OGG1=4)
    sheet = sheet.assign(dose=[0.0] * 12 + [2.5] * 4, passage=range(16))
    assert associate(counts, samples=sheet, control="0").control_levels == {"dose": "0.0"}
    with pytest.raises(UsageError, match="control=vehicle"):
        associate(counts, samples=sheet, control="vehicle")
