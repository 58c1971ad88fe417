import json

import numpy as np
import pandas as pd
import pytest
from simulated import simulate_labelled_cohort

from mutaprint import InputError, UsageError, associate, discover
from mutaprint.association import embedding
from mutaprint.association.variables import parse_variables

SAMPLE_COUNT = 90


@pytest.fixture
def sheet():
    rng = np.random.default_rng(0)
    columns = {
        "cancer_type": np.repeat(["skin", "lung", "breast"], SAMPLE_COUNT // 3),
        "age": rng.integers(30, 85, SAMPLE_COUNT),
        "sex": rng.choice(["female", "male"], SAMPLE_COUNT),
    }
    return pd.DataFrame(columns, pd.Index([f"{number:03}" for number in range(SAMPLE_COUNT)], name="sample"))


@pytest.fixture
def counts(sheet):
    means = {
        "SBS1": 5 * sheet["age"],
        "SBS4": 900 * (sheet["cancer_type"] == "lung"),
        "SBS5": 500,
        "SBS7a": 3000 * (sheet["cancer_type"] == "skin"),
    }
    return pd.DataFrame(means).apply(np.random.default_rng(1).poisson)


def get_row(result, signature, variable, level=""):
    return result.associations.set_index(["signature", "variable", "level"]).loc[signature, variable, level]


def test_planted_associations_are_found(counts, sheet):
    result = associate(counts, samples=sheet)
    assert list(result.associations)[:9] == [
        "signature",
        "variable",
        "level",
        "n",
        "effect",
        "lower",
        "upper",
        "p",
        "q",
    ]
    for association in (get_row(result, "SBS7a", "cancer_type", "skin"), get_row(result, "SBS1", "age")):
        assert (
            association["q"] < 1e-10
            and 0 < association["lower"] < association["effect"] < association["upper"] < 20
        )
    assert get_row(result, "SBS7a", "cancer_type", "skin")["note"].startswith("separated")
    assert get_row(result, "SBS7a", "cancer_type", "lung")["upper"] < 0
    assert "sex" not in set(result.significant["variable"])


def test_a_covariate_removes_a_confounded_association(counts, sheet):
    sheet["sun"] = 5 * (sheet["cancer_type"] == "skin") + np.random.default_rng(2).normal(size=SAMPLE_COUNT)
    assert get_row(associate(counts, samples=sheet, adjust=False), "SBS7a", "sun")["p"] < 1e-10
    assert get_row(associate(counts, samples=sheet), "SBS7a", "sun")["p"] > 0.05
    adjusted = associate(counts, samples=sheet, covariates=["cancer_type"])
    assert get_row(adjusted, "SBS7a", "sun")["p"] > 0.05
    assert "cancer_type" not in set(adjusted.associations["variable"])


def test_shuffled_labels_give_false_discoveries_at_the_stated_rate():
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.lognormal(5, 2, (150, 8)).round() * (rng.random((150, 8)) < 0.15))
    variables = {f"number {i}": rng.lognormal(0, 2, 150) for i in range(40)}
    variables |= {f"level {i}": rng.choice(list("abc"), 150, p=[0.05, 0.25, 0.7]) for i in range(40)}
    sheet = pd.DataFrame({"sample": counts.index, **variables})
    p = associate(counts, samples=sheet).associations.dropna(subset="p")
    assert 0.01 < (p["p"] < 0.05).mean() < 0.06
    assert p["q"].min() > 0.05


def test_untestable_rows_have_a_note(counts, sheet):
    counts["SBS9"] = [50, 20] + [0] * (SAMPLE_COUNT - 2)
    sheet = sheet.assign(
        grade=["rare"] * 3 + ["low", "high", "high"] * 29,
        scarce=[1, 2, 3, 4] + [None] * (SAMPLE_COUNT - 4),
        centre="here",
        empty="",
        organ=sheet["cancer_type"],
    )
    result = associate(counts, samples=sheet, covariates=["cancer_type"])
    reasons = {
        ("SBS1", "grade", "rare"): "fewer than 5 samples in this level",
        ("SBS1", "scarce", ""): "fewer than 10 samples have a value",
        ("SBS1", "empty", ""): "fewer than 10 samples have a value",
        ("SBS1", "centre", ""): "every sample has the same value",
        ("SBS1", "organ", "lung"): "the covariates determine this level",
        ("SBS9", "age", ""): "the signature differs in fewer than 3 samples",
    }
    for key, reason in reasons.items():
        assert get_row(result, *key)["note"] == reason
        assert get_row(result, *key)[["effect", "p", "q"]].isna().all()
    assert get_row(result, "SBS1", "grade", "low")["p"] > 0


def test_an_identifier_gets_one_row_for_each_signature(counts, sheet):
    counts, sheet = (pd.concat([table, table.rename(index="x{}".format)]) for table in (counts, sheet))
    result = associate(counts, samples=sheet.assign(donor="D" + sheet.index), variables=["donor"])
    assert result.associations["note"].tolist() == ["180 levels have fewer than 5 samples"] * 4


def test_values_are_read_despite_missing_markers_and_case(counts, sheet, caplog):
    typed = sheet.astype(str).assign(drinks=["None", "daily"] * 45, stage=["1", "2", "3"] * 30)
    typed.loc[:"003", "age"] = ["Don't know/Not sure", "[Not Available]", ">89", "61,5"]
    typed.loc[:"001", "sex"] = ["MALE", "not documented"]
    result = associate(counts, samples=typed, categorical=["stage"])
    levels = result.associations.groupby("variable")["level"].unique().map(list)
    assert levels[["sex", "drinks", "stage"]].tolist() == [["female", "male"], ["None", "daily"], list("123")]
    assert (get_row(result, "SBS1", "age")["n"], get_row(result, "SBS1", "sex", "male")["n"]) == (88, 89)
    assert "'>89'" in caplog.text


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234", "987", "12,345.5"], [1234, 987, 12345.5]),
        (["1,234", "0,987", "2"], [1.234, 0.987, 2]),
        (["45%", "7 %", "100%"], [0.45, 0.07, 1]),
        (["45%", "60", "7%"], [0.45, 0.6, 0.07]),
        (["<0.1", "3.2", "> 100", "\u22645", "7"], [0.1, 3.2, 100, 5, 7]),
        (["ND", "1", "2", "n.d.", "not done"], [np.nan, 1, 2, np.nan, np.nan]),
        (["1", "2", "3"] * 10 + ["haemolysed"], [1, 2, 3] * 10 + [np.nan]),
        (["1\u00a0234,5", "\u22123", "\uff17"], [1234.5, -3, 7]),
    ],
)
def test_numeric_column_formats(cells, numbers):
    np.testing.assert_allclose(parse_variables(pd.DataFrame({"dose": cells}))["dose"], numbers)


@pytest.mark.parametrize(
    "cells",
    [
        ["<50", ">=50"],
        ["<1", "1-5", ">5"],
        ["1", "2", "3"] * 10 + ["3a"],
        ["ND", "positive"],
        ["0", "ND"],
        ["+", "-"],
    ],
)
def test_codes_and_ranges_stay_categorical(cells):
    assert parse_variables(pd.DataFrame({"stage": cells}))["stage"].tolist() == cells


def test_ambiguous_number_is_an_error_that_names_the_column():
    with pytest.raises(InputError, match=r"'dose'.*'1,234'"):
        parse_variables(pd.DataFrame({"dose": ["1,234", "2,345"]}))


def test_every_form_of_shares_gives_one_result(counts, sheet):
    shares = counts.div(counts.sum(axis=1), axis=0)
    expected = associate(counts, samples=sheet, measure="shares").associations
    for table in (shares, 100 * shares, shares.T, shares[::-1]):
        pd.testing.assert_frame_equal(associate(table, samples=sheet).associations, expected, rtol=1e-3)


def test_encoder_weights_are_tested_as_they_are(counts, sheet):
    weights = (counts - counts.mean()) / 1e4
    result = associate(weights, samples=sheet, adjust=False)
    assert result.measure == "weights" and result.mutations is None
    assert get_row(result, "SBS1", "age")["effect"] == pytest.approx(
        np.polyfit(sheet["age"], weights["SBS1"], 1)[0]
    )
    with pytest.raises(UsageError, match="negative"):
        associate(weights, samples=sheet, measure="counts")


def test_a_fit_directory_gives_shares_or_counts(counts, sheet, tmp_path):
    totals = counts.sum(axis=1)
    counts.div(totals, axis=0).to_csv(tmp_path / "exposures.tsv", sep="\t")
    counts.iloc[0], totals.iloc[0] = 0, 0
    pd.DataFrame({"tissue": sheet["cancer_type"], "mutations": totals}).to_csv(
        tmp_path / "samples.tsv", sep="\t"
    )
    for measure, size in (("shares", SAMPLE_COUNT - 1), ("counts", SAMPLE_COUNT)):
        result = associate(tmp_path, samples=sheet, measure=measure)
        expected = associate(counts, samples=sheet, measure=measure).associations
        pd.testing.assert_frame_equal(result.associations, expected, rtol=1e-3)
        assert set(expected["n"]) == {size} and "prior" in result.run.warnings[0]


def test_samples_without_a_row_are_named_and_left_out(counts, sheet, caplog):
    assert get_row(associate(counts, samples=sheet.drop("007")), "SBS1", "age")["n"] == SAMPLE_COUNT - 1
    assert "'007'" in caplog.text
    with pytest.raises(InputError, match="has none of the samples"):
        associate(counts, samples=sheet.rename(index="x{}".format))


def test_embedding_preserves_clusters_and_subsamples(counts, sheet, monkeypatch):
    monkeypatch.setattr(embedding, "MAX_SAMPLES", 45)
    points = embedding.compute_tsne_embedding(counts)
    distances = np.linalg.norm(points.to_numpy()[:, None] - points.to_numpy(), axis=2)
    types = sheet.loc[points.index, "cancer_type"].to_numpy()
    assert len(points) == 45 and (types[distances.argsort(axis=1)[:, 1]] == types).all()
    assert embedding.compute_tsne_embedding(counts[:4]) is None


def test_the_command_writes_its_table_page_and_figures(counts, sheet, tmp_path, run_cli):
    counts.to_csv(tmp_path / "counts.csv")
    sheet.to_csv(tmp_path / "sheet.csv")
    command = [
        "associate",
        tmp_path / "counts.csv",
        "--samples",
        tmp_path / "sheet.csv",
        "-o",
        tmp_path / "out",
    ]
    refused = run_cli(*command, "--variables", "agee")
    assert refused.code == 2 and "'agee'" in refused.err and not (tmp_path / "out").exists()

    assert run_cli(*command, "--variables", "age", "cancer_type", "--figures", "svg").code == 0
    assert set(json.loads((tmp_path / "out/run.json").read_text())["files"]) == {
        "associations.tsv",
        "report.html",
        "figures/network.1.svg",
        "figures/tsne.svg",
        "figures/burden.svg",
        "figures/groups.1.svg",
        "figures/groups.2.svg",
    }
    assert len(pd.read_csv(tmp_path / "out/associations.tsv", sep="\t")) == 4 * 4


def test_report_is_written_when_no_test_is_possible(counts, sheet, tmp_path):
    associate(counts[:3], samples=sheet).save(tmp_path / "out")
    assert "12 tests could not be made" in (tmp_path / "out/report.html").read_text()


def test_atlas_reproduces_known_associations(shared_data):
    result = associate(shared_data / "atlas/exposures.SBS.tsv.gz", samples=shared_data / "atlas/clinical.tsv")
    for key in [
        ("SBS7a", "cancer_type", "Skin-Melanoma"),
        ("SBS4", "cancer_type", "Lung-SCC"),
        ("SBS1", "donor_age_at_diagnosis", ""),
    ]:
        assert get_row(result, *key)["q"] < 0.001 and get_row(result, *key)["lower"] > 0


def test_negative_seed_is_rejected_and_large_seed_is_accepted(counts, sheet):
    with pytest.raises(UsageError, match="`seed`"):
        associate(counts, samples=sheet, seed=-1)
    assert associate(counts, samples=sheet, seed=2**40).embedding.shape == (SAMPLE_COUNT, 2)


def write_fit_directory(directory, counts, **columns):
    totals = counts.sum(axis=1)
    counts.div(totals, axis=0).to_csv(directory / "exposures.tsv", sep="\t")
    pd.DataFrame({"mutations": totals, **columns}).to_csv(directory / "samples.tsv", sep="\t")
    return directory


def test_default_analysis_is_not_misled_by_shares_or_cancer_type(counts, sheet, tmp_path):
    """SBS1 rises with age in every type, but the oldest patients have the type with the least of it."""
    is_skin = sheet["cancer_type"] == "skin"
    sheet["age"] = sheet["age"] // 3 + 40 * is_skin + 20
    counts["SBS1"] = np.random.default_rng(0).poisson(sheet["age"] * np.where(is_skin, 2, 10))
    directory = write_fit_directory(tmp_path, counts, tissue=sheet["cancer_type"])
    naive = associate(directory, samples=sheet, measure="shares", adjust=False)
    assert get_row(naive, "SBS1", "age")["upper"] < 0
    for columns, covariate in ((["age", "cancer_type"], "cancer_type"), (["age"], "tissue")):
        result = associate(directory, samples=sheet[columns])
        assert result.measure == "counts" and result.run.options["covariates"] == [covariate]
        assert get_row(result, "SBS1", "age")["lower"] > 0


def test_counts_are_adjusted_for_the_assay_and_exclude_artefacts(counts, sheet, tmp_path):
    is_exome = np.arange(SAMPLE_COUNT) % 2 == 0
    counts = counts.mul(np.where(is_exome, 0.02, 1), axis=0)
    sheet["centre"] = np.where(is_exome | (np.arange(SAMPLE_COUNT) % 9 == 0), "north", "south")
    assays = np.where(is_exome, "exome", "genome")
    directory = write_fit_directory(tmp_path, counts, assay=assays, artefact_fraction=0.25)
    result = associate(directory, samples=sheet)
    row = get_row(result, "SBS5", "centre", "north")
    assert row["covariates"] == "assay;cancer_type" and row["p"] > 0.05
    np.testing.assert_allclose(result.mutations, 0.75 * counts.sum(axis=1))


def test_default_covariates_never_prevent_a_test(counts, sheet):
    sheet["site"] = sheet["cancer_type"].map({"skin": "outer", "lung": "inner", "breast": "inner"})
    row = get_row(associate(counts, samples=sheet), "SBS7a", "site", "outer")
    assert row["q"] < 1e-10 and row["covariates"] == ""
    sheet["cancer_type"] = [None] * 10 + [f"type {index // 2}" for index in range(80)]
    row = get_row(associate(counts, samples=sheet), "SBS1", "age")
    assert row["q"] < 1e-10 and row["n"] == SAMPLE_COUNT and row["covariates"] == "cancer_type"


def test_extreme_p_value_is_positive():
    ages = np.arange(5000.0)
    result = associate(
        pd.DataFrame({"A": ages - 9, "B": -ages}), samples=pd.DataFrame({"sample": range(5000), "age": ages})
    )
    assert (result.associations[["p", "q"]] > 0).all(axis=None)


def test_discovery_directory_is_tested_as_counts(tmp_path):
    counts, _, sheet = simulate_labelled_cohort()
    discover(counts, rank=2, restarts=2, jobs=1).save(tmp_path / "discovered", report=False)
    result = associate(tmp_path / "discovered", samples=sheet[["tissue"]], measure="counts")
    np.testing.assert_allclose(np.expm1(result.tested_exposures).sum(axis=1), counts.sum(), rtol=1e-4)
    assert result.associations["p"].count() == 4


def test_experiment_directory_warns_of_circularity(counts, sheet, tmp_path):
    (write_fit_directory(tmp_path, counts) / "groups.tsv").touch()
    assert "circular" in associate(tmp_path, samples=sheet).run.warnings[0]
