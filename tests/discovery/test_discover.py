import json

import numpy as np
import pandas as pd
import pytest
from discovery.cohorts import SIGNATURE_NAMES, count_recovered, load_signatures, simulate_cohort

import mutaprint
from mutaprint import InputError, UsageError
from mutaprint.discovery import partitions, problem, search
from mutaprint.resources.assays import get_named_assay, load_assay_tables
from mutaprint.schema.mutation_types import SBS96, SBS1536, trim_outer_flanks

COUNTS, SHARES = simulate_cohort(load_signatures())


def run_discover(counts=COUNTS, **options):
    return mutaprint.discover(counts, **{"restarts": 3, "jobs": 1, **options})


def rename_exposures_by_match(result):
    return result.exposures.rename(columns=result.matches["match"])


@pytest.fixture(scope="module")
def result():
    return run_discover()


def test_finds_the_rank_the_signatures_and_the_shares(result):
    assert result.ranks["chosen"].idxmax() == count_recovered(result.signatures, load_signatures()) == 4
    assert sorted(result.matches["match"]) == sorted(SIGNATURE_NAMES)
    assert (result.matches["stability"] > 0.9).all()
    assert result.matches["contribution"].is_monotonic_decreasing
    assert result.matches["mutations"].sum() == pytest.approx(COUNTS.to_numpy().sum(), abs=4)
    assert (rename_exposures_by_match(result) - SHARES).abs().sum(axis=1).mean() < 0.06
    assert np.allclose(result.exposures.sum(axis=1), 1)
    assert np.allclose(result.signatures.sum(), 1)


def test_nmf_recovers_the_signatures():
    found = run_discover(method="nmf", rank="3-5")
    assert found.ranks.index.tolist() == [3, 4, 5]
    assert found.signatures.shape[1] == count_recovered(found.signatures, load_signatures(), 0.95) == 4


def test_separates_flat_signatures():
    truth = load_signatures(["SBS5", "SBS1", "SBS3", "SBS40"])
    found = run_discover(simulate_cohort(truth, 300)[0], restarts=2).signatures
    assert found.shape[1] == count_recovered(found, truth, 0.93) == 4


def test_a_hypermutated_sample_does_not_dominate():
    rng = np.random.default_rng(0)
    skewed = load_signatures(["SBS2"])["SBS2"] * rng.gamma(50, 1 / 50, 96)
    found = run_discover(COUNTS.assign(huge=rng.poisson(5e7 * skewed)), rank=4)
    assert count_recovered(found.signatures, load_signatures()) == 4


def test_excess_noise_is_measured_and_not_taken_for_signatures():
    found = run_discover(simulate_cohort(load_signatures(), 150, nb_size=30)[0])
    assert found.signatures.shape[1] == count_recovered(found.signatures, load_signatures()) == 4
    assert 20 < found.run.details["negative_binomial_size"] < 45


@pytest.mark.parametrize("method", ["autoencoder", "nmf"])
def test_fixed_signatures_are_unchanged_and_others_are_recovered(method):
    found = run_discover(fixed=["SBS1", load_signatures(["SBS4"])], method=method, rank="0-3")
    assert found.matches["status"].tolist() == ["fixed", "fixed", "known", "known"]
    pd.testing.assert_frame_equal(
        found.signatures[["SBS4", "SBS1"]], load_signatures(["SBS4", "SBS1"]), atol=1e-5
    )
    assert count_recovered(found.signatures, load_signatures(), 0.95) == 4


def test_no_signature_is_added_when_fixed_signatures_suffice(tmp_path):
    found = run_discover(fixed=SIGNATURE_NAMES)
    assert found.signatures.columns.tolist() == SIGNATURE_NAMES
    found.save(tmp_path / "out")


def test_exome_signatures_are_written_as_in_a_genome_and_fit_corrects_them_once():
    truth = load_signatures(["SBS5", "SBS1", "SBS4"])
    counts, shares = simulate_cohort(
        truth, 100, opportunity=load_assay_tables().compute_opportunity(get_named_assay("exome"), SBS96)
    )
    found = run_discover(counts, assay="exome", rank=3)
    assert (
        count_recovered(found.signatures, truth, 0.97)
        == 3
        > count_recovered(run_discover(counts, rank=3).signatures, truth, 0.97)
    )
    assert (rename_exposures_by_match(found) - shares).abs().sum(axis=1).mean() < 0.12
    fitted = mutaprint.fit(counts, signatures=found.signatures, assay="exome", method="nnls")
    assert (fitted.exposures - found.exposures).abs().sum(axis=1).mean() < 0.06


@pytest.mark.parametrize("names", [["DBS2", "DBS4", "DBS5"], ["ID1", "ID3", "ID6"]])
def test_doublets_and_indels(names):
    truth = load_signatures(names, "DBS78" if "DBS2" in names else "ID83")
    assert sorted(run_discover(simulate_cohort(truth)[0]).matches["match"]) == names


def test_sbs1536_is_matched_by_collapsing():
    wide = (
        load_signatures(["SBS2", "SBS4"])
        .loc[list(map(trim_outer_flanks, SBS1536.channels))]
        .set_axis(SBS1536.channels)
        / 16
    )
    found = run_discover(simulate_cohort(wide, 25)[0], restarts=2)
    assert found.signatures.shape == (1536, 2)
    assert sorted(found.matches["match"]) == ["SBS2", "SBS4"]


def test_other_channels_and_a_sample_with_no_mutations(tmp_path):
    rng = np.random.default_rng(0)
    truth = pd.DataFrame(rng.dirichlet(np.full(12, 0.3), 2).T, [f"copy number {n}" for n in range(12)])
    found = run_discover(simulate_cohort(truth)[0].assign(empty=0))
    assert found.signatures.columns.tolist() == ["SignatureA", "SignatureB"]
    assert count_recovered(found.signatures, truth) == 2
    assert found.exposures.loc["empty"].tolist() == pytest.approx(found.matches["contribution"].tolist())
    assert "'empty'" in found.run.warnings[0]
    found.save(tmp_path / "out")


@pytest.mark.parametrize("method", ["autoencoder", "nmf"])
@pytest.mark.parametrize("mutations", [1, 4])
def test_a_few_mutations_give_normalized_tables(method, mutations):
    counts = np.random.default_rng(0).multinomial(mutations, np.full(96, 1 / 96), 3).T
    found = run_discover(pd.DataFrame(counts, COUNTS.index, list("abc")), method=method)
    assert np.allclose(found.signatures.sum(skipna=False), 1)
    assert np.allclose(found.exposures.sum(axis=1, skipna=False), 1)
    assert "imprecise" in found.run.warnings[0]


def test_warns_when_the_range_may_be_too_low():
    assert "may be more" in run_discover(rank="2-3").run.warnings[-1]


def test_two_cores_give_the_same_result(result):
    pd.testing.assert_frame_equal(run_discover(jobs=2).signatures, result.signatures, check_exact=True)


def test_an_interrupted_run_resumes_with_the_same_result(result, tmp_path, monkeypatch):
    run_restart, started = search.run_restart, []

    def interrupt_once(*arguments):
        started.append(arguments[-1])
        if started == [0, 1, 2]:
            raise KeyboardInterrupt
        return run_restart(*arguments)

    monkeypatch.setattr(search, "run_restart", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        run_discover(checkpoints=tmp_path)
    resumed = run_discover(checkpoints=tmp_path)
    assert started == [0, 1, 2, 2]
    pd.testing.assert_frame_equal(resumed.signatures, result.signatures, check_exact=True)
    run_discover(checkpoints=tmp_path, seed=1)
    assert started[4:] == [0, 1, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rank": "many"}, "number or a range"),
        ({"rank": "5-3"}, "MIN <= MAX"),
        ({"rank": 61}, "1 <= MIN <= MAX <= 60"),
        ({"rank": 0}, "1 <= MIN <= MAX <= 60"),
        ({"method": "pca"}, "unknown method"),
        ({"restarts": 1}, "`restarts`"),
        ({"epochs": 5}, "only with `method=deepms`"),
        ({"fixed": "SBS999"}, "neither a file nor"),
        ({"fixed": ["SBS1", load_signatures()]}, "twice"),
        ({"fixed": "SBS1", "method": "deepms"}, "cannot hold"),
        ({"method": "deepms", "batch_size": 0}, "`batch_size` must be above 0"),
    ],
)
def test_invalid_options_are_rejected(options, message):
    with pytest.raises(UsageError, match=message):
        run_discover(**options)


def test_one_sample_is_rejected():
    with pytest.raises(InputError, match="needs a cohort"):
        run_discover(COUNTS.iloc[:, :1])


def test_the_command_writes_a_directory_that_compare_reads(run_cli, tmp_path):
    counts = COUNTS.rename(columns={"S0": "<script>alert(1)</script>", "S1": "007"})
    counts.to_csv(tmp_path / "counts.tsv", sep="\t")
    sheet = pd.DataFrame({"sample": counts.columns, "tissue": ["<b>lung", "skin"] * 30})
    sheet.to_csv(tmp_path / "sheet.tsv", sep="\t", index=False)
    out = tmp_path / "out"
    options = ["--samples", tmp_path / "sheet.tsv", "--restarts", 2, "--jobs", 1, "-o", out]
    outcome = run_cli("discover", tmp_path / "counts.tsv", *options)
    assert (outcome.code, "Found 4 signatures: 4 known" in outcome.err) == (0, True)
    written = {"signatures.tsv", "exposures.tsv", "ranks.tsv", "matches.tsv", "report.html", "run.json"}
    written |= {"samples.tsv", "intervals.tsv", "prevalence.tsv", "dropped.tsv", "decomposed"}
    assert {path.name for path in out.glob("[!.]*")} >= written
    assert {path.name for path in tmp_path.iterdir()} == {"counts.tsv", "sheet.tsv", "out"}
    assert json.loads((out / "run.json").read_text())["seed"] == 0
    assert pd.read_csv(out / "exposures.tsv", sep="\t", dtype=str)["sample"].tolist() == list(counts)
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "Map of the cohort" in page and "&lt;b&gt;lung" in page
    assert "<script>alert" not in page and "<b>lung" not in page
    assert "4 known" in run_cli("compare", out, "-o", tmp_path / "compared", "--no-report").err


def test_the_artefact_of_one_sample_is_dropped_and_listed():
    rng = np.random.default_rng(0)
    artefact = pd.DataFrame({"artefact": rng.dirichlet(np.full(96, 0.2))}, COUNTS.index)
    found = run_discover(COUNTS.assign(S0=COUNTS["S0"] + rng.poisson(20_000 * artefact["artefact"])))
    assert found.signatures.shape[1] == count_recovered(found.signatures, load_signatures()) == 4
    assert found.dropped["reason"].tolist() == ["supported by one sample"]
    assert count_recovered(found.dropped_signatures, artefact, 0.95) == 1


def test_a_signature_of_three_samples_is_found():
    rare = load_signatures(["SBS22"])
    counts = COUNTS.copy()
    counts.iloc[:, :3] += np.random.default_rng(0).poisson(rare.to_numpy() * [1000, 2000, 3000])
    found = run_discover(counts)
    assert found.matches.set_index("match").loc["SBS22", "carriers"] == 3


def test_tissue_variants_of_one_process_are_merged():
    rng, parts = np.random.default_rng(0), []
    for seed in range(3):
        variant = load_signatures()
        variant["SBS4"] *= rng.gamma(40, 1 / 40, 96)
        parts.append(simulate_cohort(variant, 40, seed=seed)[0].add_prefix(f"type{seed}::"))
    found = run_discover(parts)
    assert found.signatures.shape[1] == count_recovered(found.signatures, load_signatures()) == 4


def test_intervals_cover_the_true_weights_and_narrow_with_more_samples(result):
    widths = []
    for sample_count in (30, 300):
        found = run_discover(simulate_cohort(load_signatures(), sample_count, nb_size=50)[0], restarts=2)
        truth = load_signatures(found.matches["match"].tolist()).to_numpy()
        assert ((found.lower <= truth) & (truth <= found.upper)).mean(axis=None) > 0.85
        widths.append((found.upper - found.lower).mean(axis=None))
    assert widths[1] < widths[0] / 2
    assert result.intervals.loc["SBS96B", "upper"].tolist() == result.upper["SBS96B"].tolist()


@pytest.mark.parametrize("rank", [2, 7])
def test_a_given_rank_is_the_number_of_signatures(rank):
    found = run_discover(rank=rank, restarts=2)
    assert found.signatures.shape[1] == found.run.details["rank"] == found.ranks["chosen"].idxmax() == rank


@pytest.mark.parametrize("fixed", [None, "SBS1", SIGNATURE_NAMES])
def test_a_large_cohort_is_pooled_from_partitions(fixed, monkeypatch):
    monkeypatch.setattr(problem, "_MAX_JOINT_SAMPLES", 100)
    monkeypatch.setattr(partitions, "_MAX_PARTITION_SAMPLES", 50)
    counts = simulate_cohort(load_signatures(), 150, nb_size=50)[0]
    found = run_discover(counts, restarts=2, fixed=fixed)
    assert found.signatures.shape[1] == count_recovered(found.signatures, load_signatures()) == 4
    assert (found.matches["stability"].dropna() > 0.9).all()


def test_a_variant_of_a_fixed_signature_is_not_reported():
    truth = load_signatures(["SBS1", "SBS4", "SBS5"])
    perturbed = truth.assign(SBS5=truth["SBS5"] * np.random.default_rng(0).gamma(20, 1 / 20, 96))
    assert list(run_discover(simulate_cohort(truth)[0], fixed=perturbed).signatures) == list(truth)


def test_signatures_are_found_from_fifteen_mutations_a_sample():
    rng, genomes = np.random.default_rng(0), simulate_cohort(load_signatures(), 400)[0]
    draws = genomes.apply(lambda counts: rng.multinomial(15, counts / counts.sum()))
    assert count_recovered(run_discover(draws, restarts=2).signatures, load_signatures(), 0.9) == 4
