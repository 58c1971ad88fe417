"""Findings, artefacts and drivers, from matrices and from variant calls."""

import numpy as np
import pandas as pd
import pytest
from simulated import read_table, simulate_sample

import mutaprint
from mutaprint.resources.demo_data import DEMO_CALLS, DEMO_GENOME, DEMO_SAMPLES
from mutaprint.schema.mutation_types import ID83

CLOCK_LIKE = {"SBS1": 0.3, "SBS5": 0.7}
KRAS_G12C = {"GRCh37": 25398285, "GRCh38": 25245351}


def build_maf(counts, *, fraction=None, first_position=1000):
    """One call for each count of an SBS96 matrix, with its context."""
    cells = counts.stack()
    channels, samples = map(np.array, zip(*cells.index.repeat(cells), strict=True))
    table = pd.DataFrame(
        {
            "Tumor_Sample_Barcode": samples,
            "Chromosome": "1",
            "Start_Position": first_position + 100 * np.arange(len(samples)),
            "Reference_Allele": [channel[2] for channel in channels],
            "Tumor_Seq_Allele2": [channel[4] for channel in channels],
            "CONTEXT": [channel[0] + channel[2] + channel[6] for channel in channels],
        }
    )
    if fraction is not None:
        table = table.assign(t_alt_count=round(500 * fraction), t_ref_count=round(500 * (1 - fraction)))
    return table


def build_indel_matrix(counts_by_channel):
    return pd.Series(counts_by_channel).reindex(ID83.channels, fill_value=0).to_frame("S")


def get_finding(result, process, sample="S"):
    return result.findings.set_index(["sample", "process"]).loc[(sample, process)]


@pytest.fixture(scope="module")
def demo_result():
    return mutaprint.fit(DEMO_CALLS, samples=DEMO_SAMPLES, genome=DEMO_GENOME)


def test_demo_detects_each_simulated_process_and_nothing_else(demo_result):
    detected = demo_result.findings.query("call == 'detected'")
    assert dict(zip(detected["sample"], detected["process"], strict=True)) == {
        "colon-msi": "mmrd",
        "lung-smoker": "tobacco",
        "melanoma": "uv",
        "uterus-pole": "pole",
        "glioma-treated": "temozolomide",
        "bladder": "apobec",
    }
    assert len(detected) == 6 and (demo_result.findings["evidence"] != "").all()


def test_formalin_is_flagged_and_kept_out_of_burden_and_calls(demo_result):
    samples, mutations = demo_result.samples, demo_result.mutations.query("sample == 'colon-old-block'")
    assert samples.index[samples["flags"].str.contains("artefacts")].tolist() == ["colon-old-block"]
    sample = samples.loc["colon-old-block"]
    assert sample["artefact_type"].startswith("formalin") and sample["p_mmrd"] < 0.05
    assert sample["artefact_fraction"] == pytest.approx(35 / 41, abs=0.05)
    assert sample["tmb"] == pytest.approx(6 / 1.22, abs=1.5)
    assert (mutations["p_artefact"] > 0.5).sum() == 35
    assert samples.loc["melanoma", "tmb"] == pytest.approx(
        samples.loc["melanoma", "mutations"] / 1.22, abs=0.01
    )


def test_variant_calls_give_every_class_and_file(demo_result, tmp_path):
    demo_result.save(tmp_path, report=False)
    assert list(demo_result.classes) == ["SBS96", "DBS78", "ID83"]
    assert read_table(tmp_path / "ID83/samples.tsv").loc["colon-msi", "mutations"] == 18
    assert read_table(tmp_path / "records.tsv")["counted"].sum() == len(pd.read_csv(DEMO_CALLS, sep="\t"))
    assert list(read_table(tmp_path / "findings.tsv")) == [
        "process",
        "call",
        "probability",
        "share",
        "evidence",
    ]


def test_no_mutations_of_a_class_assigns_only_background(demo_result):
    for fit in demo_result.classes.values():
        without_mutations = fit.assignment[fit.samples["mutations"] == 0]
        assert not without_mutations.loc[:, ~fit.catalogue.is_background].any(axis=None)
    assert (demo_result.classes["ID83"].samples["mutations"] == 0).any()


@pytest.mark.parametrize("depth", [0, 1])
def test_tissue_prior_alone_detects_nothing(depth):
    result = mutaprint.fit(simulate_sample(depth, SBS5=1), tissue="skin", assay="downsampled")
    assert (result.findings["call"] == "inconclusive").all()


def test_not_detected_needs_power():
    shallow, deep = (
        mutaprint.fit(simulate_sample(depth, **CLOCK_LIKE), tissue="breast", assay=assay)
        for depth, assay in ((3, "msk-impact"), (3000, "genome"))
    )
    assert get_finding(shallow, "hrd")["call"] == "inconclusive"
    assert (deep.findings["call"] == "not_detected").all()


def test_microhomology_deletions_decide_hrd_and_the_share_follows():
    substitutions = simulate_sample(4000, SBS1=0.05, SBS3=0.2, SBS5=0.75)
    many, few = (
        mutaprint.fit(
            [substitutions, build_indel_matrix({"1:Del:T:5": 200, "5:Del:M:2": count})],
            tissue="breast",
            assay="genome",
        )
        for count in (150, 2)
    )
    assert (
        get_finding(many, "hrd")["call"] == "detected"
        and "microhomology deletions: 150" in get_finding(many, "hrd")["evidence"]
    )
    assert many.exposures.loc["S", "SBS3"] > 0.1 and many.assignment.loc["S", "SBS3"] > 0
    assert few.samples.loc["S", "p_hrd"] < 0.5 and few.assignment.loc["S", "SBS3"] == 0
    assert few.exposures.loc["S", "SBS3"] <= few.samples.loc["S", "p_hrd"] + 0.01


def test_missing_indels_are_no_evidence_but_zero_indels_are():
    counts = simulate_sample(22, SBS1=0.4, SBS5=0.3, SBS44=0.3)
    options = {"tissue": "colorectal", "assay": "msk-impact"}
    deletions = build_maf(counts.head(1) * 0 + 9, first_position=10**6).assign(Tumor_Seq_Allele2="-")
    absent, zero, many = (
        mutaprint.fit(calls, **options).samples.loc["S", "p_mmrd"]
        for calls in (
            build_maf(counts),
            pd.concat([build_maf(counts), deletions.assign(Tumor_Sample_Barcode="other")]),
            pd.concat([build_maf(counts), deletions]),
        )
    )
    odds = [probability / (1 - probability) for probability in (zero, absent, many)]
    assert 5 * odds[0] < odds[1] < odds[2] / 5


@pytest.mark.parametrize("build", KRAS_G12C)
def test_hotspot_is_removed_by_position_and_not_by_channel(build):
    calls = build_maf(simulate_sample(4, **CLOCK_LIKE)).assign(NCBI_Build=build)
    hotspot = calls.head(1).assign(
        Chromosome="chr12", Reference_Allele="C", Tumor_Seq_Allele2="A", CONTEXT="CCA"
    )
    before, at_hotspot, elsewhere = (
        mutaprint.fit(pd.concat([calls, *extra]), tissue="lung", assay="msk-impact")
        for extra in (
            [],
            [hotspot.assign(Start_Position=KRAS_G12C[build])],
            [hotspot.assign(Start_Position=KRAS_G12C[build] + 500)],
        )
    )
    pd.testing.assert_frame_equal(at_hotspot.exposures, before.exposures)
    assert at_hotspot.mutations["hotspot"].sum() == 1 and at_hotspot.samples.loc["S", "mutations"] == 5
    assert elsewhere.exposures.loc["S", "SBS4"] > 1.2 * before.exposures.loc["S", "SBS4"]


def test_high_allele_fractions_clear_a_sample_that_resembles_formalin():
    counts = simulate_sample(40, SBS30=0.85, SBS5=0.15)
    is_transition = counts.index.str.contains("C>T")
    transitions, others = counts.mul(is_transition, axis=0), counts.mul(~is_transition, axis=0)
    clonal, damaged = (
        mutaprint.fit(
            pd.concat(
                [
                    build_maf(transitions, fraction=fraction),
                    build_maf(others, fraction=0.3, first_position=10**6),
                ]
            ),
            tissue="colorectal",
            assay="msk-impact",
        ).samples.loc["S"]
        for fraction in (0.3, 0.04)
    )
    assert clonal["artefact_fraction"] < 0.2 and damaged["artefact_fraction"] > 0.7


def test_preservation_option_fills_the_gaps_of_the_sheet_column():
    counts = pd.concat([simulate_sample(30, name=name, SBS1=0.5, SBS30=0.5) for name in "abc"], axis=1)
    sheet = pd.DataFrame({"sample": list("abc"), "preservation": ["FFPE", "Fresh frozen", "DNA"]})
    fractions = mutaprint.fit(counts, samples=sheet, tissue="breast", preservation="ffpe").samples[
        "artefact_fraction"
    ]
    assert fractions["a"] == fractions["c"] > 2 * fractions["b"]


def test_cbioportal_study_directory_is_its_own_sheet(tmp_path):
    build_maf(simulate_sample(30, SBS7a=0.7, SBS7b=0.3)).to_csv(
        tmp_path / "data_mutations.txt", sep="\t", index=False
    )
    (tmp_path / "data_clinical_sample.txt").write_text(
        "#Sample\tPatient\tCode\nSAMPLE_ID\tPATIENT_ID\tONCOTREE_CODE\nS\tP\tSKCM\n"
    )
    (tmp_path / "data_gene_panel_matrix.txt").write_text("SAMPLE_ID\tmutations\nS\tIMPACT410\n")
    (tmp_path / "meta_study.txt").write_text("cancer_study_identifier: example\n")
    result = mutaprint.fit(tmp_path)
    assert result.samples.loc["S", ["tissue", "assay"]].tolist() == ["skin", "msk-impact410"]
    assert get_finding(result, "uv")["call"] == "detected"


def test_indels_alone_detect_nothing():
    result = mutaprint.fit(
        [simulate_sample(0, SBS5=1), build_indel_matrix({"1:Del:T:5": 400})], tissue="breast"
    )
    assert (result.findings["call"] == "inconclusive").all() and result.samples.loc["S", "p_mmrd"] < 0.1


def test_sigprofiler_activities_exclude_flagged_artefacts(demo_result, tmp_path):
    demo_result.save(tmp_path, report=False, sigprofiler=True)
    path = tmp_path / "Assignment_Solution/Activities/Assignment_Solution_Activities.txt"
    totals = pd.read_csv(path, sep="\t", index_col=0).sum(axis=1)
    assert totals["colon-old-block"] == pytest.approx(6, abs=1)
    assert totals["colon-msi"] == 54


def test_cosine_is_that_of_the_reconstruction_with_artefacts(demo_result):
    name = "colon-old-block"
    counts, expected = demo_result.counts[name], demo_result.reconstruct([name])[name]
    cosine = counts @ expected / np.linalg.norm(counts) / np.linalg.norm(expected)
    assert demo_result.samples.loc[name, "cosine"] == pytest.approx(cosine, abs=1e-3)
