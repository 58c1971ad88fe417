"""Sequence contexts in place of a genome."""

import pytest
from counting.builders import (
    MAF_COLUMNS,
    SEQUENCE,
    format_rows,
    format_vcf,
    get_channel_counts,
    get_status_counts,
)

import mutaprint
from mutaprint import InputError


@pytest.mark.parametrize(
    ("column", "flank"), [("CONTEXT", 5), ("ref_context", 10), ("Reference_context", 10)]
)
def test_a_maf_with_contexts_needs_no_genome(count_text, column, flank):
    calls = [(13, "G", "A"), (22, "GG", "AA"), (25, "T", "C")]
    rows = [
        f"S 1 {p} {r} {a} {SEQUENCE[p - 1 - flank : p - 1 + len(r) + flank].lower()}" for p, r, a in calls
    ]
    text = format_rows(f"{MAF_COLUMNS} {column}", *rows)
    without, reference = count_text(text, genome=None), count_text(text)
    assert without.summary["counted"].tolist() == [3]
    assert all(without.matrices[name].equals(matrix) for name, matrix in reference.matrices.items())


def test_a_matrix_that_would_be_incomplete_without_a_genome_is_left_out(count_text, caplog):
    text = format_vcf(
        "6 C T PASS DP=9;TNC=ACA", "9 CC TT PASS TNC=GCC", "8 GC G PASS TNC=AGC", "13 G A PASS XTNC=TGA"
    )
    result = count_text(text, genome=None)
    assert list(result.matrices) == ["SBS96", "DBS78"]
    assert get_channel_counts(result) == {"A[C>T]A": 1, "G[C>T]C": 1, "CC>TT": 1}
    assert get_status_counts(result) == {"counted": 2, "no_genome": 2}
    assert "No SBS1536 or ID83 matrix" in caplog.text


def test_missing_genome_error_names_the_download(write):
    with pytest.raises(InputError, match=r"`genome`.*GRCh38"):
        mutaprint.count(write("S.vcf", format_vcf("6 C T")))


@pytest.mark.parametrize(
    ("columns", "rows", "expected"),
    [
        # The VCF record was 20 ATG>ATA, which vcf2maf trims to its last base.
        ("flanking_bps vcf_pos", ["22 G A CATGG 20"], {"C[C>T]A": 1}),
        ("flanking_bps vcf_pos", ["22 G A TGGAT 22"], {"C[C>T]A": 1}),
        ("flanking_bps", ["6 C T ACA", "22 G A CATGG"], {"A[C>T]A": 1, "C[C>T]A": 1}),
        ("flanking_bps", ["6 C T ACA", "22 G A TGGAT"], {"A[C>T]A": 1}),
        ("flanking_bps", ["22 G A ATGGA"], {"C[C>T]A": 1}),
        ("CONTEXT GDC_FILTER", ["6 C T GATTACAGCCC .", "22 G A CACATGGATCGAT ."], {"A[C>T]A": 1}),
        ("context judgement", ["22 G A CATxGAT KEEP"], {"C[C>T]A": 1}),
    ],
)
def test_ref_is_located_in_a_padded_or_masked_context(count_text, columns, rows, expected):
    text = format_rows(f"{MAF_COLUMNS} {columns}", *(f"S 1 {row}" for row in rows))
    assert get_channel_counts(count_text(text, genome=None)) == expected


def test_mutect2_reference_bases_are_a_context(count_text):
    text = format_vcf(f"22 G A PASS DP=9;REF_BASES={SEQUENCE[11:32]}")
    assert count_text(text, genome=None).matrices["SBS1536"].equals(count_text(text).matrices["SBS1536"])
