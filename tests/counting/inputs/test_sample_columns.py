"""Which of a VCF's columns are tumours and which are normals."""

import pytest
from counting.builders import MAF_COLUMNS, format_rows, format_vcf, get_channel_counts, get_status_counts

import mutaprint
from mutaprint import InputError, UsageError

PAIR = [
    "6 C T PASS . GT 0/0 0/1",
    "8 G A PASS . GT 0/1 0/0",
    "13 G A,C PASS . GT 0/0 0|2",
    "22 G A PASS . GT 0/1 1/1",
]
# The first column's variant is in all three, and the others have one and two more.
TRIO = ["6 C T PASS . GT 0/1 0/1 0/1", "8 G A PASS . GT 0/0 0/1 0/1", "13 G A PASS . GT 0/0 0/0 0/1"]


@pytest.mark.parametrize(
    ("samples", "header", "options", "is_assumed"),
    [
        ("NORMAL TUMOR", "", {}, False),
        ("NORMAL TUMOR", "", {"tumour": "TUMOR"}, False),
        ("normal b", "", {}, False),
        ("a b", "##normal_sample=a\n##tumor_sample=b", {}, False),
        ("a b", "##normal_sample=a", {"tumour": "b"}, False),
        ("a b", "##PEDIGREE=<Derived=b,Original=a>", {}, False),
        ("a b", "##SAMPLE=<ID=a,Genomes=Germline>", {}, False),
        ("a b", '##octopus=<version=0.7.4,command="octopus -I a.bam b.bam -N a">', {}, False),
        ("a b", "", {"normal": "a"}, False),
        ("a_N a_T", "", {"tumour": "*_T", "normal": "1"}, False),
        ("TUMOR NORMAL", "", {"tumour": ["NORMAL"], "normal": ["TUMOR"]}, False),
        ("a b", "", {"tumour": "b"}, True),
        ("a b", "##tumor_sample=b", {}, True),
        ("a b", "##SAMPLE=<ID=NORMAL,Description=x,SampleName=a>", {}, False),
        (
            "a b",
            '##GATKCommandLine=<ID=MuTect,Options="tumor_sample_name=b normal_sample_name=a">',
            {},
            False,
        ),
        ("P1N P1T", "", {}, True),
        ("PtNormal PtTumor", "", {}, True),
        ("P1_non-tumour P1_tumour", "", {}, True),
        ("P1_control P1_biopsy", "", {}, True),
        ("P1_blood P1_biopsy", "", {}, True),
        ("TCGA-AB-1234-10A TCGA-AB-1234-01A", "", {}, True),
    ],
)
def test_the_normal_is_subtracted_from_the_tumour(count_text, caplog, samples, header, options, is_assumed):
    result = count_text(format_vcf(*PAIR, samples=samples, header=header), **options)
    assert get_channel_counts(result, "S") == {"A[C>T]A": 1, "T[C>G]A": 1}
    assert get_status_counts(result) == {"counted": 2, "not_carried": 2, "germline": 1}
    assert (f"took {samples.split()[0]!r} as the normal" in caplog.text) == is_assumed


@pytest.mark.parametrize(
    ("samples", "header", "options", "expected", "warning"),
    [
        ("a b c", "", {"normal": "a"}, {"b": 1, "c": 2}, ""),
        ("a b c", '##octopus=<command="octopus --normal-samples a b -o out.vcf">', {}, {"S": 1}, ""),
        ("a b c", "##PEDIGREE=<ID=b,Original=a>\n##PEDIGREE=<ID=c,Original=b>", {}, {"b": 1, "c": 2}, ""),
        ("a b c", "##normal_sample=a\n##tumor_sample=b", {}, {"b": 1, "c": 2}, "counted 'c' as tumours"),
        ("x_normal x_1 x_2", "", {}, {"x_1": 1, "x_2": 2}, "took 'x_normal' as the normal"),
        ("a b c", "", {}, {"a": 1, "b": 2, "c": 3}, "counted 'a', 'b', 'c' as tumours"),
        ("N1 N2 N3", "", {}, {"N1": 1, "N2": 2, "N3": 3}, "as tumours"),
        ("a b c", "", {"tumour": "c"}, {"S": 3}, "ignored the sample columns 'a', 'b'"),
        ("NORMAL b c", "", {"tumour": "c"}, {"S": 2}, "ignored the sample columns 'b'"),
        ("NORMAL b c", "", {"normal": "b"}, {"S": 1}, ""),
    ],
)
def test_each_column_has_a_stated_role_or_a_warning(
    count_text, caplog, samples, header, options, expected, warning
):
    result = count_text(format_vcf(*TRIO, samples=samples, header=header), **options)
    assert result.summary["counted"].to_dict() == expected
    assert warning in caplog.text if warning else "WARNING" not in caplog.text


@pytest.mark.parametrize("options", [{}, {"tumour": "b"}])
def test_mutect_placeholder_column_is_not_a_matched_normal(count_text, options):
    records = ["6 C T PASS gnomAD_AF=0.2 GT 0 0/1", "8 G A PASS . GT 0 0/1"]
    result = count_text(format_vcf(*records, samples="none b"), **options)
    assert get_status_counts(result) == {"counted": 1, "germline": 1}


def test_a_declared_tumour_is_never_taken_as_the_normal(count_text):
    text = format_vcf(*PAIR, samples="a b", header="##tumor_sample=a\n##tumor_sample=b")
    assert count_text(text, tumour="b").summary["counted"].tolist() == [3]


@pytest.mark.parametrize("samples", ["a b", "P1_T1 P1_relapse"])
def test_two_undeclared_columns_are_an_error(count_text, samples):
    text = format_vcf(*PAIR, samples=samples)
    with pytest.raises(InputError, match=r"is the tumour.*`tumour`"):
        count_text(text)
    assert count_text(text, tumour=samples.split()).samples == samples.split()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (format_vcf(*PAIR, samples="a b"), {"tumour": "typo"}),
        (format_vcf(*PAIR, samples="NORMAL TUMOR"), {"tumour": "typo"}),
        (format_vcf(*PAIR, samples="NORMAL TUMOR"), {"normal": "typo"}),
        (format_vcf(*PAIR, samples="a b"), {"tumour": "b", "normal": "typo"}),
        (format_vcf(*TRIO, samples="a b c"), {"tumour": ["b", "typo"]}),
        (format_vcf("6 C T PASS . GT 0/1", samples="a"), {"tumour": "typo"}),
        (format_rows(MAF_COLUMNS, "S 1 6 C T"), {"tumour": "typo"}),
    ],
)
def test_a_name_that_matches_no_column_is_an_error(count_text, text, options):
    with pytest.raises(InputError, match="no sample column is 'typo'"):
        count_text(text, **options)


def test_a_name_need_only_match_in_one_file(write, genome):
    paths = [write(f"{n}.vcf", format_vcf(*PAIR, samples=f"a{n} b{n}")) for n in "xy"]
    assert mutaprint.count(paths, genome=genome, tumour=["bx", "by"]).summary["counted"].tolist() == [2, 2]


def test_annotations_after_the_sample_columns_are_not_samples(count_text):
    text = format_vcf("6 C T PASS . GT:DP 0/0:9 0/1:9 10 TP53", samples="NORMAL TUMOR Exon Gene")
    assert count_text(text).samples == ["S"]


def test_a_normal_alone_is_an_error(count_text):
    with pytest.raises(InputError, match="only the normal"):
        count_text(format_vcf("6 C T PASS . GT 0/1", samples="NORMAL"))


def test_a_swapped_pair_that_counts_nothing_is_an_error(count_text):
    with pytest.raises(InputError, match="not carried by the tumour's column"):
        count_text(format_vcf(PAIR[0], samples="a b"), tumour="a")
    result = count_text(format_vcf(TRIO[2], samples="a b c"), tumour="a")
    assert get_status_counts(result) == {"not_carried": 1}


def test_one_column_cannot_have_both_roles(count_text):
    with pytest.raises(UsageError, match="both name 'a'"):
        count_text(format_vcf(*TRIO, samples="a b c"), tumour="a", normal="a")
