import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mutaprint import InputError, UsageError
from mutaprint.common.arrays import compute_cosine_matrix, compute_row_cosines
from mutaprint.experiments import analyze_experiment
from mutaprint.resources.catalogues import load_bundled_signatures
from mutaprint.schema.count_matrix import CountMatrix

CATALOGUE = load_bundled_signatures("SBS96")
BACKGROUND_PROFILES = CATALOGUE[["SBS1", "SBS5", "SBS18"]].to_numpy().T


def draw_background_means(sample_count, rng, burden=1000, sigma=0.3):
    """Clones whose burden and mixture of signatures both vary."""
    activities = burden * np.array([0.1, 0.4, 0.5]) * rng.lognormal(0, sigma, (sample_count, 3))
    return activities * rng.lognormal(0, sigma, (sample_count, 1)) @ BACKGROUND_PROFILES


def run_analysis(counts, groups, tissues=None):
    table = pd.DataFrame(counts.T, CATALOGUE.index).add_prefix("S")
    tissues = None if tissues is None else pd.Series(tissues, table.columns)
    return analyze_experiment(
        CountMatrix.from_frame(table), pd.Series(groups, table.columns), "control", tissues
    )


def test_planted_signature_and_excess_are_recovered():
    rng, groups = np.random.default_rng(0), np.repeat(["control", "treated", "inert"], [6, 3, 3])
    excess = np.outer(3000 * (groups == "treated"), CATALOGUE["SBS4"])
    counts = rng.poisson(draw_background_means(12, rng) + excess)
    result = run_analysis(counts, groups)
    treated, inert = result.groups.loc["treated"], result.groups.loc["inert"]
    assert treated["q"] < 0.001 and 0 < treated["lower"] < 3000 < treated["upper"]
    assert inert["q"] > 0.05 and inert["lower"] < 0 < inert["upper"]
    assert list(result.signatures) == ["inert", "treated"]
    assert compute_row_cosines(result.signatures["treated"].to_numpy(), CATALOGUE["SBS4"].to_numpy()) > 0.98
    np.testing.assert_allclose(result.mutations["treated"][groups == "treated"], 3000, rtol=0.2)
    np.testing.assert_allclose(result.mutations.sum(axis=1), counts.sum(axis=1))


def test_changed_spectrum_is_detected_without_excess_burden():
    rng, groups = np.random.default_rng(0), np.repeat(["control", "treated"], [6, 2])
    means = draw_background_means(8, rng)
    means[6:] = 0.5 * means[6:] + 400 * CATALOGUE["SBS22"].to_numpy()
    result = run_analysis(rng.poisson(means), groups)
    assert result.groups.loc["treated", "q"] < 0.001 < result.groups.loc["treated", "p_burden"]
    assert compute_row_cosines(result.signatures["treated"].to_numpy(), CATALOGUE["SBS22"].to_numpy()) > 0.98


@pytest.mark.parametrize(("replicate_count", "burden", "sigma"), [(2, 20, 0.3), (2, 5000, 0.5), (3, 500, 0)])
def test_null_groups_are_rejected_at_the_nominal_rate(replicate_count, burden, sigma):
    rng, groups = np.random.default_rng(0), np.repeat(["control", "a", "b"], replicate_count)
    cohorts = (rng.poisson(draw_background_means(len(groups), rng, burden, sigma)) for _ in range(80))
    table = pd.concat(run_analysis(counts, groups).groups for counts in cohorts)
    assert (table["p"] < 0.05).mean() <= 0.07
    assert ((table["lower"] < 0) & (table["upper"] > 0)).mean() >= 0.9


def test_burden_test_is_the_t_test_when_the_group_varies_less_than_the_controls():
    counts = np.outer([3, 9, 5, 4, 14, 15], np.ones(96, int))
    log_totals = np.log1p(counts.sum(axis=1))
    table = run_analysis(counts, ["control"] * 4 + ["treated"] * 2).groups
    expected = stats.ttest_ind(log_totals[4:], log_totals[:4], alternative="greater").pvalue
    assert table.loc["treated", "p_burden"] == pytest.approx(expected)
    assert table.loc["treated", "excess_mutations"] == pytest.approx(96 * (14.5 - 5.25))


def test_samples_are_compared_with_controls_of_their_tissue(caplog):
    rng = np.random.default_rng(0)
    groups = np.repeat(["control", "control", "inert", "unmatched"], [8, 3, 3, 2])
    tissues = np.repeat(["lung", "liver", "liver", "kidney"], [8, 3, 3, 2])
    liver_means = np.outer(3000 * (tissues == "liver"), CATALOGUE["SBS12"])
    counts = rng.poisson(draw_background_means(16, rng, sigma=0.1) + liver_means)
    row = run_analysis(counts, groups, tissues).groups.loc["inert"]
    assert row["p"] > 0.05 and abs(row["excess_mutations"]) < 300
    assert "'kidney'" in caplog.text


def test_unreplicated_experiment_has_estimates_and_no_test(caplog):
    result = run_analysis(np.outer([2, 5, 1], np.ones(96, int)), ["control", "treated", ""])
    assert result.groups.loc["treated", "excess_mutations"] == 3 * 96 and result.groups["p"].isna().all()
    assert "needs replicates" in caplog.text and "'S2'" in caplog.text


def test_group_without_mutations_has_a_negative_excess():
    result = run_analysis(np.outer([2, 3, 0, 0], np.ones(96, int)), ["control", "control", "empty", "empty"])
    assert result.groups.loc["empty", "excess_mutations"] == -240 and result.groups.loc["empty", "p"] > 0.5
    assert result.signatures["empty"].sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("groups", "error", "message"),
    [
        (["a", "b"], UsageError, "the groups are 'a', 'b'"),
        (["control", "control"], InputError, "no group to compare"),
        (["control", "background"], InputError, "reserved"),
        (["a", "control"], InputError, "no mutations"),
    ],
)
def test_invalid_groups_are_refused(groups, error, message):
    with pytest.raises(error, match=message):
        run_analysis(np.outer([1, 0], np.ones(96, int)), groups)


def test_repair_gene_knockouts_stand_out(shared_data):
    counts, sheet = (
        pd.read_csv(shared_data / f"experiments/knockouts.{name}.tsv", sep="\t", index_col=0)
        for name in ("SBS96", "samples")
    )
    groups = sheet["gene"].mask(sheet["gene"].str.startswith("SIRT"), "control")
    result = analyze_experiment(CountMatrix.from_frame(counts), groups, "control")
    repair_genes = result.groups.loc[["MLH1", "PMS2", "OGG1"]]
    assert (repair_genes["q"] < 1e-6).all() and (repair_genes["lower"] > 0).all()
    assert (result.groups["q"] <= 0.05).sum() <= 12
    cosines = compute_cosine_matrix(result.signatures[["MLH1"]].to_numpy().T, CATALOGUE.to_numpy().T)
    assert CATALOGUE.columns[cosines.argmax()] == "SBS44"
    assert result.signatures["OGG1"].filter(like="C>A").sum() > 0.8
