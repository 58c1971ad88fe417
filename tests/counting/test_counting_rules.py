"""Each counting rule, on cases derived from builders.SEQUENCE."""

import pytest
from counting.builders import (
    MAF_COLUMNS,
    format_fasta,
    format_rows,
    format_vcf,
    get_channel_counts,
    get_status_counts,
)

from mutaprint.schema.mutation_types import MUTATION_TYPES


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        (["6 C T"], {"A[C>T]A": 1}),
        (["8 G A"], {"G[C>T]T": 1}),
        (["6 C T,A"], {"A[C>T]A": 1, "A[C>A]A": 1}),
        (["5 ACA ATA"], {"A[C>T]A": 1}),
        (["6 CAG TAA"], {"A[C>T]A": 1, "G[C>T]T": 1}),
        (["9 CC TT"], {"G[C>T]C": 1, "C[C>T]C": 1, "CC>TT": 1}),
        (["10 C T", "9 C T"], {"G[C>T]C": 1, "C[C>T]C": 1, "CC>TT": 1}),
        (["22 GG AA"], {"C[C>T]A": 1, "T[C>T]C": 1, "CC>TT": 1}),
        (["9 CCC TTT"], {"G[C>T]C": 1, "C[C>T]C": 1, "C[C>T]T": 1}),
        (["9 C T", "X:10 C T"], {"G[C>T]C": 1, "C[C>T]C": 1}),
        (["8 GC G"], {"1:Del:C:2": 1}),
        (["10 CCT CT"], {"1:Del:C:2": 1}),
        (["11 C -"], {"1:Del:C:2": 1}),
        (["11 - C"], {"1:Ins:C:3": 1}),
        (["32 C CA"], {"1:Ins:T:5": 1}),
        (["6 C CG"], {"1:Ins:C:0": 1}),
        (["13 GAC G"], {"2:Del:R:2": 1}),
        (["19 C CAC"], {"2:Ins:R:3": 1}),
        (["22 GGATC G"], {"4:Del:M:3": 1}),
        (["1 GATTACAG G"], {"5:Del:M:1": 1}),
        (["6 CAGC C,CAGCAGC"], {"3:Del:M:1": 1, "3:Ins:R:1": 1}),
        (["1 GA A"], {"1:Del:C:0": 1}),
    ],
)
def test_records_are_counted_in_the_expected_channels(count_text, records, expected):
    assert get_channel_counts(count_text(format_vcf(*records))) == expected


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ("10 C T LowQual", "filtered"),
        ("10 C <DEL>", "unsupported_allele"),
        ("10 C C[2:321[", "unsupported_allele"),
        ("10 C *", "unsupported_allele"),
        ("10 C N", "unsupported_allele"),
        ("10 C .", "no_change"),
        ("10 CC CC", "no_change"),
        ("MT:10 C T", "mitochondrial"),
        ("chrM:10 C T", "mitochondrial"),
        ("GL000192.1:10 C T", "unknown_contig"),
        ("10 G T", "ref_mismatch"),
        ("10 CCG C", "ref_mismatch"),
        ("10 CCT AA", "complex"),
        ("41 G A", "n_context"),
        ("40 T A", "n_context"),
        ("42 A T", "n_context"),
        ("40 TG T", "n_context"),
        ("1 G A", "n_context"),
        ("6 C T", "duplicate"),
        ("chr1:5 AC AT", "duplicate"),
    ],
)
def test_a_skipped_record_is_counted_under_its_reason(count_text, record, reason):
    result = count_text(format_vcf("6 C T", record))
    assert get_channel_counts(result) == {"A[C>T]A": 1}
    assert get_status_counts(result) == {"counted": 1, reason: 1}


def test_one_indel_written_at_two_positions_of_a_repeat_counts_once(count_text):
    result = count_text(format_vcf("13 G GAC", "14 A ACA", "20 - CA", "13 G GAG"))
    assert get_status_counts(result) == {"counted": 2, "duplicate": 2}


def test_a_doublet_given_both_whole_and_in_parts_counts_once(count_text):
    result = count_text(format_vcf("9 CC TT", "9 C T", "10 C T"))
    assert get_channel_counts(result) == {"G[C>T]C": 1, "C[C>T]C": 1, "CC>TT": 1}


def test_adjacent_substitutions_of_two_samples_are_no_doublet(count_text):
    result = count_text(format_rows(MAF_COLUMNS, "a 1 9 C T", "b 1 10 C T", "b 1 6 C T", "c 1 6 C T"))
    assert result.matrices["DBS78"].to_numpy().sum() == 0
    assert result.summary["counted"].tolist() == [1, 2, 1]


def test_doublets_can_be_left_out_of_substitutions(count_text):
    result = count_text(format_vcf("9 CC TT", "6 C T"), exclude_doublets=True)
    assert get_channel_counts(result, classes=MUTATION_TYPES) == {"A[C>T]A": 1, "TA[C>T]AG": 1, "CC>TT": 1}


def test_only_passing_records_count_unless_asked(count_text):
    text = format_vcf("6 C T PASS", "8 G A .", "10 C T weak;strand")
    assert get_status_counts(count_text(text)) == {"counted": 2, "filtered": 1}
    assert get_status_counts(count_text(text, include_filtered=True)) == {"counted": 3}


def test_maf_rows_marked_germline_or_failed_are_skipped(count_text):
    rows = ["a 1 6 C T Somatic PASS", "a 1 8 G A GERMLINE PASS", "a 1 10 C T  ", "a 1 13 G A Somatic pon"]
    text = format_rows(f"{MAF_COLUMNS} Mutation_Status FILTER", *rows)
    assert get_status_counts(count_text(text)) == {"counted": 2, "germline": 1, "filtered": 1}
    assert get_status_counts(count_text(text, allow_germline=True)) == {"counted": 3, "filtered": 1}


@pytest.mark.parametrize("nothing", ["-", ""])
def test_maf_insertion_and_deletion_coordinates(count_text, nothing):
    result = count_text(
        format_rows(MAF_COLUMNS, f"a 1 8 {nothing} C", f"b 1 7 {nothing} C", f"c 1 9 C {nothing}")
    )
    assert [get_channel_counts(result, name) for name in "abc"] == [
        {"1:Ins:C:3": 1},
        {"1:Ins:C:0": 1},
        {"1:Del:C:2": 1},
    ]


def test_an_icgc_insertion_precedes_a_start_that_is_also_its_end(count_text):
    names = (
        "icgc_sample_id chromosome chromosome_start chromosome_end reference_genome_allele mutated_to_allele"
    )
    result = count_text(format_rows(names, "a 1 8 8 - C", "b 1 8 9 - C"))
    assert [get_channel_counts(result, name) for name in "ab"] == [{"1:Ins:C:0": 1}, {"1:Ins:C:3": 1}]


def test_the_first_tumour_allele_is_used_when_the_second_is_the_reference(count_text):
    result = count_text(format_rows(f"{MAF_COLUMNS} Tumor_Seq_Allele1", "a 1 6 C C T", "a 1 8 G A G"))
    assert get_channel_counts(result) == {"A[C>T]A": 1, "G[C>T]T": 1}


def test_regions_are_half_open_and_zero_based(count_text, write):
    bed = write("panel.bed", "chr1\t5\t8\n")
    result = count_text(format_vcf("5 A G", "6 C T", "8 GC AT", "X:6 C T", "13 GAC G", "6 C CT"), regions=bed)
    assert get_channel_counts(result) == {"A[C>T]A": 1, "G[C>T]T": 1, "1:Ins:T:0": 1}
    assert get_status_counts(result) == {"counted": 3, "outside_regions": 3}


def test_mutations_list_what_the_matrices_count(count_text):
    text = format_rows(MAF_COLUMNS, "b chr1 22 GG AA", "a X 6 C T", "a chr1 11 C -", "a chr1 41 G A")
    assert count_text(text).mutations is None
    table = count_text(text, mutations=True).mutations
    assert list(table) == ["sample", "chromosome", "position", "ref", "alt", "class", "channel"]
    assert table.to_numpy().tolist() == [
        ["a", "chr1", 11, "C", "-", "ID83", "1:Del:C:2"],
        ["a", "X", 6, "C", "T", "SBS96", "A[C>T]A"],
        ["b", "chr1", 22, "G", "A", "SBS96", "C[C>T]A"],
        ["b", "chr1", 22, "GG", "AA", "DBS78", "CC>TT"],
        ["b", "chr1", 23, "G", "A", "SBS96", "T[C>T]C"],
    ]


@pytest.mark.parametrize(
    ("unit", "expected"),
    [("A", "Del(2,):U(1,2):R(5,)"), ("AC", "Del(2,):U(1,2):R(5,)"), ("AAC", "Del(3,):U(3,):R(3,)")],
)
def test_a_deletion_of_many_thousand_repeat_units_is_classified(count_text, write, unit, expected):
    repeat = unit * (30_000 // len(unit))
    genome = write("repeat.fa", format_fasta({"1": f"GG{repeat * 2}TT"}, 60))
    result = count_text(format_vcf(f"2 G{repeat} G"), genome=genome)
    assert get_channel_counts(result, classes=["ID89"]) == {expected: 1}
