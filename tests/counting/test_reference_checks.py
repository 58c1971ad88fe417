"""Calls that do not match the genome."""

import pytest
from counting.builders import MAF_COLUMNS, SEQUENCE, format_rows, format_vcf, get_status_counts

from mutaprint import InputError


def build_deletion_rows(sample, positions, shift=0):
    return [f"{sample} 1 {position + shift} {SEQUENCE[position - 1]} -" for position in positions]


def test_the_wrong_build_in_one_sample_of_many_is_an_error(count_text):
    valid_rows = [row for name in "abcdefgh" for row in build_deletion_rows(name, range(3, 40))]
    with pytest.raises(InputError, match=r"sample 'odd': 80% of REF alleles \(8 of 10\).*build"):
        count_text(format_rows(MAF_COLUMNS, *valid_rows, *build_deletion_rows("odd", range(1, 11), 3)))


def test_the_wrong_build_shows_in_samples_of_one_mutation(count_text):
    with pytest.raises(InputError, match="100% of REF"):
        count_text(format_rows(MAF_COLUMNS, *(f"{name} 1 6 G T" for name in "abcd"), "e 1 6 C T"))


def test_isolated_mismatches_are_skipped(count_text):
    result = count_text(
        format_rows(MAF_COLUMNS, *build_deletion_rows("a", range(3, 9)), "a 1 6 G T", "a 1 7 G T")
    )
    assert get_status_counts(result) == {"counted": 5, "duplicate": 1, "ref_mismatch": 2}


def test_a_position_past_the_end_is_an_error(count_text):
    with pytest.raises(InputError, match=r"sample 'S': 50% of REF.*1:61 is past the end"):
        count_text(format_vcf("6 C T", "61 C T"))


def test_a_genome_with_none_of_the_contigs_is_an_error(count_text):
    with pytest.raises(InputError, match="none of the calls' contigs"):
        count_text(format_vcf("2L:6 C T"))
