"""Other tools' matrices and labels for real calls, cell for cell."""

import gzip

import numpy as np
import pandas as pd
import pytest
from counting.builders import format_fasta

import mutaprint


@pytest.mark.parametrize(
    ("cohort", "annotation"), [("chr20-real", "gtf.gz"), ("chr20-simulated", "transcripts.bed")]
)
def test_saved_matrices_equal_the_expected_files(shared_data, tmp_path, cohort, annotation):
    calls, classes = shared_data / "variants" / cohort, shared_data / "classes"
    mutaprint.count(
        calls / "vcf",
        genome=shared_data / "genome" / "GRCh37.chr20.fa.gz",
        transcripts=classes / "strand" / f"GRCh37.chr20.{annotation}",
        extra_classes="SBS6144",
    ).save(tmp_path)
    paths = [*(calls / "expected").iterdir(), *(classes / "strand" / cohort).glob("[SDI]*")]
    expected = {path.name.split(".")[0]: path for path in paths} | {
        "ID89": classes / "id89" / f"{cohort}.ID89.tsv"
    }
    assert len(expected) == 10
    for name, path in expected.items():
        content = gzip.decompress(path.read_bytes()).decode() if path.suffix == ".gz" else path.read_text()
        assert (tmp_path / f"{name}.tsv").read_text() == content, name


def test_strand_bias_equals_sigprofilers(shared_data):
    directory = shared_data / "classes" / "strand"
    tests = mutaprint.count(
        shared_data / "variants" / "chr20-simulated" / "vcf",
        genome=shared_data / "genome" / "GRCh37.chr20.fa.gz",
        transcripts=directory / "GRCh37.chr20.gtf.gz",
    ).strand_bias.set_index(["sample", "type"])
    expected = pd.read_csv(directory / "chr20-simulated" / "strand_bias.SBS6.tsv", sep="\t", index_col=[0, 1])
    np.testing.assert_allclose(tests.loc[expected.index, expected.columns], expected, rtol=1e-10)


def test_id83_equals_icams(shared_data, write):
    directory = shared_data / "variants" / "icams-indels"
    indels = pd.read_csv(directory / "indels.tsv", sep="\t")
    contigs = [f"indel{number}" for number in indels.index]
    genome = write("flanks.fa", format_fasta(dict(zip(contigs, indels["seq.context"], strict=True)), 60))
    result = mutaprint.count(indels.assign(CHROM=contigs, POS=indels["seq.context.width"] + 1), genome=genome)
    expected = pd.read_csv(directory / "expected.ID83.tsv", sep="\t", index_col=0).iloc[:, 0]
    assert result.matrices["ID83"].iloc[:, 0].to_dict() == expected.to_dict()


def test_id89_equals_the_published_labels(shared_data, write):
    indels = pd.read_csv(shared_data / "classes" / "id89" / "indels.tsv", sep="\t")
    deleted, inserted = (indels["event"].where(indels["kind"] == kind, "") for kind in ("Del", "Ins"))
    contigs, anchors = [f"indel{number}" for number in indels.index], indels["left"].str[-1]
    genome = write(
        "flanks.fa",
        format_fasta(dict(zip(contigs, indels["left"] + deleted + indels["right"], strict=True)), 60),
    )
    calls = {"sample": "S", "chrom": contigs, "pos": 5, "ref": anchors + deleted, "alt": anchors + inserted}
    variants = mutaprint.count(pd.DataFrame(calls), genome=genome, mutations=True).cohort.variants
    assert variants["ID89"].tolist() == indels["ID89"].tolist()
