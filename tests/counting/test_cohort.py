"""Mixed inputs, runs that count nothing, and what `fit` receives."""

import numpy as np
import pytest
from counting.builders import MAF_COLUMNS, format_rows, format_vcf, get_status_counts

import mutaprint
from mutaprint import InputError, UsageError

SEGMENTS = format_rows(
    "sample chr startpos endpos nMajor nMinor", "P1 1 1 500 1 1", "P1 2 1 500 NA NA", "P3 1 1 500 2 0"
)
BEDPE = format_rows(
    "chrom1 start1 end1 chrom2 start2 end2 sample svclass", "1 100 101 1 5000 5001 P1 deletion"
)
TOTAL_COPY_NUMBER = format_rows("ID chrom loc.start loc.end num.mark seg.mean", "P1 1 1 500 20 0.3")


def test_one_directory_gives_every_class_and_accounts_for_every_record(write, genome, tmp_path):
    for name, content in {
        "P1.vcf": format_vcf("6 C T", "8 GC G", "10 C T weak"),
        "P2.vcf": format_vcf("6 C T"),
        "a.txt": SEGMENTS,
        "b.txt": BEDPE,
        "c.seg": TOTAL_COPY_NUMBER,
    }.items():
        write(f"calls/{name}", content)
    result = mutaprint.count(tmp_path / "calls", genome=genome)
    samples = {name: list(result.matrices[name]) for name in ("SBS96", "CN48", "SV32")}
    assert samples == {"SBS96": ["P1", "P2"], "CN48": ["P1", "P3"], "SV32": ["P1"]}
    assert get_status_counts(result, "P1") == {"counted": 4, "filtered": 1, "no_copy_number": 1}
    assert result.summary["records"].to_dict() == {"P1": 6, "P2": 1, "P3": 1}
    assert len(result.inputs) == 4
    assert any("c.seg" in warning for warning in result.run.warnings)
    table = result.cohort.samples
    assert table["substitutions_assessed"].tolist() == [True, True, False]
    assert table["indels_assessed"].tolist() == [True, False, False]


def test_segments_need_no_genome_and_refuse_options_for_small_variants(write):
    path = write("segments.tsv", SEGMENTS)
    assert list(mutaprint.count(path).matrices) == ["CN48"]
    with pytest.raises(UsageError, match="`stratify_by` is for substitutions and indels"):
        mutaprint.count(path, stratify_by="clustering")
    with pytest.raises(InputError, match="allele-specific"):
        mutaprint.count(write("totals.seg", TOTAL_COPY_NUMBER))


@pytest.mark.parametrize(
    ("content", "options", "remedy"),
    [
        (format_vcf("6 C T weak", "8 G A weak"), {}, "2 did not pass .*`include_filtered`"),
        (format_rows(f"{MAF_COLUMNS} Mutation_Status", "a 1 6 C T Germline"), {}, "`allow_germline`"),
        (format_rows(f"{MAF_COLUMNS} CONTEXT", "a 1 8 GC G AGCCC"), {"genome": None}, "pass `genome`"),
        (format_vcf("6 C T PASS . GT:AD 0/1:90,10", samples="T"), {"min_vaf": 0.5}, "`min_vaf`"),
    ],
    ids=["filtered", "germline", "no-genome", "low-vaf"],
)
def test_counting_nothing_is_an_error_that_names_the_remedy(count_text, content, options, remedy):
    with pytest.raises(InputError, match=f"S.vcf.*none of . records was counted.*{remedy}"):
        count_text(content, **options)


def test_counting_nothing_is_no_error_without_a_remedy(count_text):
    assert get_status_counts(count_text(format_vcf())) == {}
    assert get_status_counts(count_text(format_vcf("MT:6 C T"))) == {"mitochondrial": 1}


def test_indel_totals_need_no_genome_and_a_shared_file_shows_that_indels_were_called(count_text):
    rows = [
        "a 1 6 C T ACA",
        "a 1 9 C - ",
        "a 1 9 C - ",
        "a 1 20 ATGGA - ",
        "a 1 30 - TTTTT ",
        "b 1 6 C T ACA",
    ]
    cohort = count_text(format_rows(f"{MAF_COLUMNS} CONTEXT", *rows), genome=None, mutations=True).cohort
    assert list(cohort.matrices) == ["SBS96", "DBS78"]
    assert cohort.samples[["indels", "single_base_indels", "long_deletions"]].to_numpy().tolist() == [
        [3, 1, 1],
        [0, 0, 0],
    ]
    assert cohort.variants["class"].tolist() == ["SBS96", "SBS96"]


def test_variant_table_has_each_class_and_the_read_evidence(count_text):
    records = ["6 C T PASS . GT:AD 0/0:30,0 0/1:30,10", "10 CCT AA PASS . GT:AD 0/0:30,0 0/1:10,10"]
    result = count_text(format_vcf(*records, samples="NORMAL TUMOR"), mutations=True)
    variants = result.cohort.variants
    assert variants["SBS1536"].tolist()[0] == "TA[C>T]AG"
    assert variants["ID89"].tolist()[1] == "Complex"
    np.testing.assert_allclose(variants[["vaf", "depth", "has_normal"]], [[0.25, 40, 1], [0.5, 20, 1]])
    assert result.mutations["channel"].tolist() == ["A[C>T]A"]
