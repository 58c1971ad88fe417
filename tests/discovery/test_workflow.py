"""References, decomposition, pooled matrices, cancer types and experiments."""

import json

import numpy as np
import pandas as pd
import pytest
from discovery.cohorts import SIGNATURE_NAMES, count_recovered, load_signatures, simulate_cohort

import mutaprint
from mutaprint import InputError, UsageError
from mutaprint.schema.mutation_types import MUTATION_TYPES, SBS96

COUNTS, SHARES = simulate_cohort(load_signatures())
NOVEL = pd.DataFrame({"novel": np.random.default_rng(0).dirichlet(np.full(96, 0.2))}, COUNTS.index)


def run_discover(counts=COUNTS, **options):
    return mutaprint.discover(counts, **{"restarts": 2, "jobs": 1, **options})


def read_table(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def test_decomposed_is_a_fit_directory_in_known_and_new_signatures(tmp_path):
    pair = pd.DataFrame({"pair": load_signatures(["SBS13", "SBS17b"]) @ [0.5, 0.5]})
    counts, shares = simulate_cohort(pd.concat([load_signatures(["SBS1"]), pair, NOVEL], axis=1))
    result = run_discover(counts)
    result.save(tmp_path, report=False)
    (new_name,) = result.matches.index[result.matches["status"] == "new"]
    exposures = read_table(tmp_path / "decomposed" / "exposures.tsv")
    assert list(exposures) == ["SBS1", "SBS13", "SBS17b", new_name]
    assert (exposures["SBS13"] - shares["pair"] / 2).abs().mean() < 0.03
    assert (exposures[new_name] - shares["novel"]).abs().mean() < 0.03
    assert json.loads((tmp_path / "decomposed" / "run.json").read_text())["command"] == "fit"
    result.save(tmp_path, report=False, decomposed=False)
    assert not (tmp_path / "decomposed").exists()
    result.save(tmp_path, report=False)

    sheet = pd.DataFrame({"sample": counts.columns, "dose": (shares["novel"] * counts.sum()).to_numpy()})
    for source in (tmp_path, tmp_path / "decomposed"):
        associations = mutaprint.associate(source, samples=sheet, measure="counts").associations
        assert associations.loc[associations["p"].idxmin(), "signature"] == new_name


def test_a_supplied_reference_takes_precedence_in_the_decomposition():
    reference = load_signatures(["SBS4"]).set_axis(["smoke"], axis=1)
    assert set(run_discover(reference=reference).decomposed.exposures) == {"smoke", "SBS1", "SBS2", "SBS17b"}
    alone = run_discover(reference=reference, bundled=False)
    assert alone.matches["status"].value_counts().to_dict() == {"new": 3, "known": 1}
    assert run_discover(bundled=False).decomposed is None


def test_the_directory_of_compare_is_a_catalogue_for_fit(tmp_path):
    signatures = pd.concat([load_signatures(["SBS4"]).set_axis(["smoke"], axis=1), NOVEL], axis=1)
    mutaprint.compare(signatures).save(tmp_path, report=False)
    counts, shares = simulate_cohort(signatures, 10)
    exposures = mutaprint.fit(counts, signatures=tmp_path, method="nnls").exposures
    assert list(exposures) == ["SBS4", "novel"]
    assert exposures.to_numpy() == pytest.approx(shares.to_numpy(), abs=0.06)


def test_a_new_signature_with_the_name_of_a_reference_is_renamed():
    signatures = pd.DataFrame({"smoke": load_signatures(["SBS4"])["SBS4"], "SBS4": NOVEL["novel"]})
    assert list(mutaprint.compare(signatures).decomposed_signatures) == ["SBS4", "SBS4 (new)"]


def test_a_flat_signature_is_not_called_a_mixture_of_unrelated_ones():
    published = load_signatures(slice(None))
    comparison = mutaprint.compare(
        published[["SBS3"]], reference=published.drop(columns=["SBS3"]), bundled=False
    )
    assert comparison.matches.loc["SBS3", "parts_cosine"] > 0.95
    assert comparison.matches.loc["SBS3", "status"] == "new"


@pytest.mark.parametrize("name", ["SBS288", "DBS186", "ID415", "ID89", "CN48", "SV32"])
def test_each_mutation_type_keeps_its_channels(name, tmp_path):
    channels = list(MUTATION_TYPES[name].channels)
    profiles = np.random.default_rng(0).dirichlet(np.full(len(channels), 0.2), 2)
    truth = pd.DataFrame(profiles.T, channels, ["first", "second"])
    result = run_discover(simulate_cohort(truth, 20)[0], reference=truth)
    result.save(tmp_path, report=False)
    assert result.signatures.index.tolist() == channels
    assert sorted(result.matches["match"]) == ["first", "second"]
    assert result.decomposed.signatures.index.tolist() == channels
    assert mutaprint.compare(tmp_path, reference=truth).decomposed_signatures.index.tolist() == channels


def test_several_matrices_and_sheets_are_pooled():
    parts = [COUNTS.iloc[:, :40], COUNTS.iloc[::-1, 40:]]
    sheets = [
        pd.DataFrame({"sample": parts[0].columns, "tissue": "lung", "cancer_type": "Lung-SCC"}),
        pd.DataFrame({"sample": parts[1].columns, "tissue": "skin"}),
    ]
    result = run_discover(parts, samples=sheets)
    assert result.exposures.index.tolist() == COUNTS.columns.tolist()
    assert count_recovered(result.signatures, load_signatures()) == 4
    assert list(result.prevalence) == ["lung", "skin"]


def test_incompatible_matrices_are_rejected():
    with pytest.raises(InputError, match="S0"):
        run_discover([COUNTS, COUNTS])
    with pytest.raises(InputError, match="once for each mutation type"):
        run_discover([COUNTS, simulate_cohort(load_signatures(["DBS2"], "DBS78"))[0].add_prefix("other")])


def test_carriers_are_counted_by_the_cancer_types_in_sample_ids():
    lung, lung_shares = simulate_cohort(load_signatures(["SBS1", "SBS4"]), 30)
    skin, _ = simulate_cohort(load_signatures(["SBS1", "SBS7a"]), 30, seed=1)
    result = run_discover([lung.add_prefix("Lung::"), skin.add_prefix("Skin::")])
    name = result.matches.index[result.matches["match"] == "SBS4"][0]
    smoker_count = (lung_shares["SBS4"] > 0).sum()
    assert result.matches.loc[name, ["carriers", "types"]].tolist() == [
        smoker_count,
        f"Lung ({smoker_count})",
    ]
    assert result.prevalence.loc[name].to_dict() == {"Lung": smoker_count / 30, "Skin": 0}


def test_an_experiment_gives_one_signature_for_each_group(run_cli, tmp_path):
    background, tobacco = load_signatures(["SBS18", "SBS4"]).to_numpy().T
    doses = np.repeat([0, 0, 2000], [8, 3, 3])
    means = 500 * background + np.outer(doses, tobacco)
    counts = pd.DataFrame(np.random.default_rng(0).poisson(means).T, list(SBS96.channels)).add_prefix("clone")
    counts.to_csv(tmp_path / "counts.tsv", sep="\t")
    sheet = pd.DataFrame(
        {"sample": counts.columns, "agent": np.repeat(["none", "water", "smoke"], [8, 3, 3])}
    )
    sheet.to_csv(tmp_path / "sheet.tsv", sep="\t", index=False)
    options = ["--samples", tmp_path / "sheet.tsv", "--group-by", "agent", "--control", "none"]
    assert run_cli("discover", tmp_path / "counts.tsv", *options, "-o", tmp_path / "out").code == 0
    groups = read_table(tmp_path / "out" / "groups.tsv")
    assert groups.loc["smoke", "q"] < 0.001 and groups.loc["water", "q"] > 0.05
    assert groups.loc["smoke", "excess_mutations"] == pytest.approx(2000, rel=0.1)
    assert list(read_table(tmp_path / "out" / "signatures.tsv")) == ["smoke", "water"]
    assert read_table(tmp_path / "out" / "matches.tsv").loc["smoke", "match"] == "SBS4"


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"control": "a"}, UsageError, "give `group_by`"),
        ({"group_by": "agent", "samples": None}, UsageError, "give `samples`"),
        ({"group_by": "dose"}, InputError, "has no column 'dose'"),
        ({"group_by": "agent", "control": "a", "fixed": SIGNATURE_NAMES}, UsageError, "do not apply"),
        ({}, InputError, "no column named 'cancer_type' or 'tissue'"),
    ],
)
def test_invalid_grouping_is_rejected(options, error, message):
    sheet = pd.DataFrame({"sample": COUNTS.columns, "agent": ["a", "b"] * 30})
    with pytest.raises(error, match=message):
        run_discover(**{"samples": sheet, **options})
