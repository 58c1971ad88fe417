import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from simulated import BREAST_COUNTS, read_table, simulate_labelled_cohort, simulate_sample, write_tables

import mutaprint
from mutaprint.resources.catalogues import load_bundled_signatures


def test_fit_writes_every_file(tmp_path, run_cli):
    assert (
        run_cli("fit", BREAST_COUNTS, "--tissue", "breast", "--assay", "genome", "-o", tmp_path / "out").code
        == 0
    )
    run = json.loads((tmp_path / "out/run.json").read_text())
    assert set(run["files"]) == {
        "exposures.tsv",
        "assignment.tsv",
        "estimates.tsv",
        "samples.tsv",
        "findings.tsv",
        "report.html",
    }
    assert run["seed"] == 0 and run["models"]["SBS96"].startswith("sha256:")
    for name in ("exposures", "assignment"):
        assert read_table(tmp_path / f"out/{name}.tsv").sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-9)
    assert (read_table(tmp_path / "out/assignment.tsv") == 0).mean().mean() > 0.8
    estimates = read_table(tmp_path / "out/estimates.tsv")
    assert estimates["share"].between(estimates["lower"], estimates["upper"]).all()


def test_fit_imports_no_slow_library(tmp_path):
    code = (
        f"import sys; from mutaprint.cli.main import main;"
        f"assert main(['demo', '-o', {str(tmp_path)!r}]) == 0;"
        "assert not {'jax', 'matplotlib', 'scipy', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("of", "mix"),
    [
        ("SBS96", {"SBS4": 0.6, "SBS5": 0.4}),
        ("DBS78", {"DBS2": 0.6, "DBS4": 0.4}),
        ("ID83", {"ID3": 0.6, "ID1": 0.4}),
    ],
)
def test_the_model_is_chosen_by_the_channels(of, mix):
    actual = mutaprint.fit(simulate_sample(3000, of=of, **mix), tissue="lung").assignment.loc["S"]
    assert actual[list(mix)].to_dict() == pytest.approx(mix, abs=0.1)


@pytest.mark.parametrize("foreign", ["SBS7a", "SBS4", "SBS10a", "SBS31"])
def test_signature_absent_from_the_tissue_prior_is_reported(foreign):
    counts = simulate_sample(1000, SBS1=0.15, SBS5=0.55, **{foreign: 0.3})
    assert mutaprint.fit(counts, tissue="prostate").exposures.loc["S", foreign] > 0.15


def test_a_sample_does_not_depend_on_the_others_or_on_jobs():
    counts, _, sheet = simulate_labelled_cohort(250)
    whole = mutaprint.fit(counts, samples=sheet, jobs=1)
    for part in (counts.iloc[::-1, ::-1], counts.iloc[:, [200]]):
        again = mutaprint.fit(part, samples=sheet, jobs=2)
        for name in ("exposures", "assignment", "samples"):
            pd.testing.assert_frame_equal(
                getattr(again, name), getattr(whole, name).loc[part.columns], check_exact=True
            )


def test_flags():
    spike = simulate_sample(0, name="odd", SBS1=1)
    spike.loc[["A[T>G]A", "G[C>G]G", "C[T>A]C"]] = 300
    parts = [simulate_sample(n, name=f"n{n}", SBS1=0.2, SBS5=0.8) for n in (0, 3, 5000)]
    sheet = pd.DataFrame({"sample": ["n0", "n3", "n5000", "odd"], "tissue": ["breast"] * 3 + ["MESO"]})
    samples = mutaprint.fit(pd.concat([*parts, spike], axis=1), samples=sheet).samples
    assert samples["flags"].tolist() == [
        "no_mutations;mostly_prior",
        "mostly_prior",
        "",
        "poor_fit;tissue_not_in_model;unexplained_signal",
    ]
    assert samples["tissue"].tolist() == ["breast"] * 3 + ["unknown"]
    assert samples["p_hrd"].isna().tolist() == [False, False, False, True]


def test_zero_mutations_on_a_panel_lower_p_mmrd():
    nothing = simulate_sample(0, SBS1=1)
    panel, downsampled = (
        mutaprint.fit(nothing, tissue="colorectal", assay=a).samples for a in ("tso500", "downsampled")
    )
    assert panel.loc["S", "p_mmrd"] < downsampled.loc["S", "p_mmrd"] / 5


@pytest.mark.parametrize(
    ("call", "mix"),
    [
        ("p_mmrd", {"SBS44": 0.3, "SBS15": 0.3, "SBS1": 0.2, "SBS5": 0.2}),
        ("p_pole", {"SBS10a": 0.4, "SBS10b": 0.4, "SBS28": 0.2}),
    ],
)
def test_hypermutated_panels_are_called(call, mix):
    counts = pd.concat(
        [simulate_sample(80, **mix), simulate_sample(5, name="quiet", SBS1=0.4, SBS5=0.6)], axis=1
    )
    actual = mutaprint.fit(counts, tissue="colorectal", assay="msk-impact").samples[call]
    assert actual["S"] > 0.9 and actual["quiet"] < 0.02


@pytest.mark.parametrize("channel", ["A[C>T]C", "A[C>A]C", "C[C>G]A", "C[C>A]A"])
def test_kras_hotspot_does_not_change_exposures(channel):
    counts = pd.concat(
        [simulate_sample(2, seed=n, name=str(n), SBS1=0.4, SBS5=0.6) for n in range(30)], axis=1
    )
    before, after = (
        mutaprint.fit(given, tissue="pancreas", assay="msk-impact").exposures.mean()
        for given in (counts, counts.add(counts.index == channel, axis=0))
    )
    assert (after - before).abs().max() < 0.02


@pytest.mark.parametrize(("tissue", "method"), [("brain", "bayes"), ("bladder", "mix"), (None, "mix")])
def test_tert_promoter_is_not_attributed_to_a_signature(tissue, method):
    counts = pd.concat(
        [simulate_sample(3, seed=n, name=str(n), SBS1=0.3, SBS5=0.7) for n in range(60)], axis=1
    )
    counts.loc["C[C>T]T", counts.columns[::2]] += 1
    actual = mutaprint.fit(counts, tissue=tissue, assay="msk-impact", method=method).exposures
    assert actual[["SBS19", "SBS23", "SBS31"]].sum(axis=1).mean() < 0.06


def test_pik3ca_channel_lowers_p_hrd_only_under_pcawg():
    counts = pd.concat(
        [simulate_sample(4, seed=n, name=str(n), SBS3=0.5, SBS5=0.5) for n in range(30)], axis=1
    )
    with_h1047r = counts.add(counts.index == "A[T>C]G", axis=0)

    def measure_change(tissue, assay, model="pcawg"):
        before, after = (
            mutaprint.fit(given, tissue=tissue, assay=assay, model=model) for given in (counts, with_h1047r)
        )
        odds = [(p := actual.samples["p_hrd"]) / (1 - p) for actual in (before, after)]
        return (odds[1] / odds[0]).median(), (after.exposures - before.exposures).mean().abs().max()

    odds_ratio, largest_move = measure_change("breast", "tso500")
    assert 0.35 < odds_ratio < 0.7 and largest_move < 0.02
    assert measure_change("breast", "downsampled")[0] > 0.8 and measure_change("ovary", "tso500")[0] > 0.8
    assert measure_change("breast", "tso500", "default")[0] > 0.8


def test_sheet_may_mix_assays(tmp_path):
    (tmp_path / "own.bed").write_text("chr1\t0\t1000000\nchr1\t500000\t2000000\n")
    counts = pd.concat([simulate_sample(8, name=name, SBS1=0.5, SBS5=0.5) for name in "abcd"], axis=1)
    sheet = pd.DataFrame(
        {"assay": ["IMPACT341", "panel", "own.bed", ""], "megabases": ["", "2", "", ""]}, list("abcd")
    )
    (path,) = write_tables(tmp_path, sheet=sheet.rename_axis("sample"))
    result = mutaprint.fit(counts, samples=path, tissue="lung", assay="exome")
    assert result.samples["assay"].tolist() == ["msk-impact341", "panel (2 Mb)", "own.bed (2 Mb)", "exome"]
    alone = mutaprint.fit(counts, tissue="lung", assay="panel", megabases=2).exposures.loc["a"]
    assert result.exposures.loc["b"].tolist() == alone.tolist()
    assert result.exposures.loc["c"].tolist() == pytest.approx(alone.tolist(), abs=0.05)


def test_include_missing_adds_the_other_samples_of_the_sheet(tmp_path, run_cli):
    sheet = pd.DataFrame({"tissue": "skin"}, pd.Index(["007", "=1+1"], name="sample"))
    counts, sheet = write_tables(tmp_path, counts=simulate_sample(9, name="007", SBS7a=1), sheet=sheet)
    command = ("fit", counts, "--samples", sheet, "--no-report", "-o", tmp_path / "out")
    assert "Left out 1 sample" in run_cli(*command).err
    assert run_cli(*command, "--include-missing").code == 0
    assert read_table(tmp_path / "out/samples.tsv")["mutations"].to_dict() == {"007": 9, "'=1+1": 0}


@pytest.mark.parametrize(("method", "expected_method"), [(None, "network"), ("bayes", "bayes")])
def test_user_catalogue_can_be_restricted_and_keeps_the_calls(method, expected_method):
    catalogue = load_bundled_signatures("SBS96")[["SBS1", "SBS4", "SBS5", "SBS13"]].iloc[::-1]
    result = mutaprint.fit(
        simulate_sample(2000, SBS4=0.7, SBS1=0.3), signatures=catalogue, exclude="SBS13", method=method
    )
    assert result.method == expected_method
    assert result.samples["p_mmrd"].notna().all() == (expected_method == "network")
    assert result.assignment.loc["S"].to_dict() == pytest.approx(
        {"SBS1": 0.3, "SBS4": 0.7, "SBS5": 0}, abs=0.05
    )


def test_custom_channels_fit_with_a_custom_catalogue():
    catalogue = pd.DataFrame({"A": [0.8, 0.1, 0.1], "B": [0.1, 0.1, 0.8]}, ["gain", "loss", "swap"])
    result = mutaprint.fit(
        pd.DataFrame({"S": [170, 100, 730]}, catalogue.index).T, signatures=catalogue, method="nnls"
    )
    assert result.exposures.loc["S"].tolist() == pytest.approx([0.1, 0.9], abs=1e-3)
    assert result.estimates["lower"].isna().all()


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        (["--tissue", "brest"], 1, "nearest are 'breast'"),
        (["--assay", "panel"], 2, "--megabases"),
        (["--assay", "none.bed"], 1, "none.bed"),
        (["--model", "none"], 1, "no such model"),
        (["--only", "SBS999"], 2, "not in the catalogue"),
        (["--method", "network", "--genome-build", "mm10"], 2, "no reference genomes"),
        (["--method", "nlls"], 2, "--method nlls is unknown"),
        (["--tumour", "T"], 2, "is a count matrix"),
        (["--seed", "-1"], 2, "--seed"),
        (["--no-such-option"], 2, "no-such-option"),
    ],
)
def test_invalid_option_gives_one_line_and_no_output(tmp_path, run_cli, options, code, cause):
    result = run_cli("fit", BREAST_COUNTS, "-o", tmp_path / "out", *options)
    assert (result.code, result.err.count("\n")) == (code, 1) and cause in result.err
    assert not list(tmp_path.iterdir())


def test_a_sample_missing_from_the_sheet_is_named():
    with pytest.raises(mutaprint.InputError, match="no row for sample 'S'"):
        mutaprint.fit(simulate_sample(5, SBS1=1), samples=pd.DataFrame({"sample": ["T"], "tissue": ["lung"]}))


def test_variant_calls_give_all_three_classes(tmp_path, shared_data, run_cli):
    directory, genome = shared_data / "variants/chr20-real", shared_data / "genome/GRCh37.chr20.fa.gz"
    assert (
        run_cli("fit", directory / "vcf", "--genome", genome, "--model", "pcawg", "-o", tmp_path / "out").code
        == 0
    )
    for name, subdirectory in (("SBS96", ""), ("DBS78", "DBS78"), ("ID83", "ID83")):
        expected = mutaprint.fit(directory / f"expected/{name}.tsv", model="pcawg")
        actual, mutations = (
            read_table(tmp_path / "out" / subdirectory / table)
            for table in ("exposures.tsv", "mutations.tsv")
        )
        assert np.allclose(actual.loc[expected.exposures.index], expected.exposures)
        assert len(mutations) == expected.samples["mutations"].sum()
        for sample, row in mutations.iloc[::50].iterrows():
            weights = expected.exposures.loc[sample] * expected.signatures.loc[row["channel"]]
            assert row["signature"] == weights.idxmax()
            assert row["probability"] == pytest.approx(weights.max() / weights.sum(), abs=1e-3)


@pytest.mark.parametrize("with_sheet", [True, False])
def test_clinical_panels_show_the_known_exposures(shared_data, with_sheet):
    directory = shared_data / "panels/msk-impact"
    actual = mutaprint.fit(
        directory / "SBS96.tsv.gz", samples=directory / "samples.tsv" if with_sheet else None
    ).exposures
    means = actual.groupby(read_table(directory / "samples.tsv")["tissue"]).mean()
    assert means.loc["skin"].groupby(lambda name: name.rstrip("abcd")).sum().idxmax() == "SBS7"
    assert means["SBS4"].idxmax() == "lung"
    assert (means["SBS2"] + means["SBS13"]).idxmax() == "bladder"
