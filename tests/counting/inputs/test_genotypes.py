"""Whether a sample carries an allele."""

import pytest
from counting.builders import format_rows, format_vcf, get_channel_counts, get_status_counts

CALLED = "6 C T PASS . GT 0/1"


@pytest.mark.parametrize(
    ("fields", "expected_alts"),
    [
        ("GT 0/0", ""),
        ("GT ./.", ""),
        ("GT .", ""),
        ("GT 0/.", ""),
        ("GT ./1", "A"),
        ("GT 2", "C"),
        ("GT 0|1|2", "AC"),
        ("GT:AD 0/1/2:20,0,9", "C"),
        ("GT:AD 0/1:20,9,9", "A"),
        ("GT:AD 0/1:.", "A"),
        ("GT:AD 0/1", "A"),
        ("GT:AD 0/0:900,4,0", ""),
        ("GT:AD 0/0:30,0,8", "C"),
        ("GT:AD ./.:30,8,.", "A"),
        ("GT:AD ./.:.", ""),
        ("AD 30,1,0", "A"),
        ("DP 30", "AC"),
        ("GT:LAA:LAD ./.:2:30,8", "C"),
        ("GT:LAA:LAD 1/2:1,2:30,8,0", "A"),
        ("GT:LAA:LAD 0/1:.:30", ""),
        ("DP:AU:CU:GU:TU 30:0,2:9,9:21,21:0,0", "C"),
        ("GT:RD:AD 0/1:30:0", ""),
        ("GT:DP:AO 1/2:30:0,5", "C"),
    ],
)
def test_genotype_and_reads_select_the_alleles(count_text, fields, expected_alts):
    result = count_text(format_vcf(CALLED, f"13 G A,C PASS . {fields}", samples="a"), mutations=True)
    assert "".join(sorted(result.mutations["alt"][1:])) == expected_alts


@pytest.mark.parametrize("samples", ["a", "NORMAL TUMOR"])
@pytest.mark.parametrize(
    ("info", "fields", "is_counted"),
    [
        (".", "GT 0/0", True),
        (".", "GT ./.", True),
        (".", "GT:DP ./.:30", True),
        (".", "GT:AD ./.:300,2", True),
        (".", "GT:AD 0/0:300,0", False),
        (".", "GT:AD 0/0:900,2", False),
        (".", "GT:AD 0/0:60,2", True),
        ("SOMATIC", "GT:AD 0/0:900,2", True),
        (".", "GT:AD ./.:.", False),
        ("AC=0", "GT ./.", False),
    ],
)
def test_a_file_with_no_alt_genotype_goes_by_its_records(count_text, samples, info, fields, is_counted):
    keys, cell = fields.split()
    cells = f"0/0 {cell}" if " " in samples else cell
    text = format_vcf(
        f"6 C T PASS {info if info == 'SOMATIC' else '.'} DP " + " ".join(["9"] * len(samples.split())),
        f"13 G A PASS {info} {keys} {cells}",
        samples=samples,
    )
    assert get_status_counts(count_text(text))["counted"] == 1 + is_counted


def test_reference_genotypes_that_are_counted_give_a_warning(count_text, caplog):
    count_text(format_vcf("6 C T PASS . GT 0/0", "8 G A PASS . GT 0/0", samples="a"))
    assert "Counted 2 records with genotype 0/0" in caplog.text


def test_an_alt_genotype_in_the_second_block_makes_the_file_informative(count_text):
    text = format_vcf(*["8 G A PASS . GT 0/0"] * 10_000, CALLED, samples="a")
    assert get_status_counts(count_text(text)) == {"counted": 1, "not_carried": 10_000}


@pytest.mark.parametrize("record", ["13 G GT PASS DP=9", "13 G A PASS TNC=AGT;CSQ=A|1"])
def test_the_letters_gt_outside_format_are_no_genotype(count_text, record):
    text = format_vcf("6 C T PASS . GT:AD ./.:99,2", f"{record} GT ./.", samples="a")
    text = text.replace("\t.\tPASS", "\t50\tPASS")
    assert "not_carried" not in get_status_counts(count_text(text))


@pytest.mark.parametrize(("genotypes", "count"), [("0/1 0/0 ./.", 1), (". . .", 3), ("C/T G/A G/A", 3)])
def test_a_table_may_have_a_genotype_column(count_text, genotypes, count):
    rows = map("S 1 {} {}".format, ["6 C T", "8 G A", "13 G A"], genotypes.split(), strict=True)
    assert get_status_counts(count_text(format_rows("sample chr pos ref alt GT", *rows)))["counted"] == count


def test_each_sample_of_a_merged_vcf_gets_its_own_records(count_text):
    text = format_vcf(
        "6 C T,A PASS . GT 0/1 0/2 ./.",
        "8 G A PASS . GT:AD 0/1:9,0 0/1:5,4 0/0:99,1",
        "13 G A PASS . DP 30 . .",
        samples="a b c",
    )
    result = count_text(text)
    assert {name: get_channel_counts(result, name) for name in result.samples} == {
        "a": {"A[C>T]A": 1, "T[C>T]A": 1},
        "b": {"A[C>A]A": 1, "G[C>T]T": 1},
        "c": {},
    }
    assert get_status_counts(count_text(text, tumour="b")) == {"counted": 2, "not_carried": 2}


@pytest.mark.parametrize(
    ("header", "record", "is_counted"),
    [
        ("", "PASS . GT:AD 0/0:98,2", False),
        ("", "PASS . GT:SS:AD 0/0:2:98,2", True),
        ("##source=pindel", "PASS . GT:AD 0/0:98,2", True),
        ('##source="tvc 5.12-11 - Torrent Variant Caller"', "PASS HS GT:FDP:FAO 0/0:100:8", False),
        ("##source=SelectVariants", "PASS . GT:AD 0/0:30,0", True),
        ("##source=SelectVariants", "PASS AC=0 GT:AD 0/0:30,0", False),
    ],
)
def test_the_caller_decides_what_a_reference_genotype_means(count_text, header, record, is_counted):
    result = count_text(format_vcf(CALLED, f"13 G A {record}", samples="a", header=header))
    assert get_status_counts(result)["counted"] == 1 + is_counted


@pytest.mark.parametrize(
    ("header", "fields", "status"),
    [
        ("", ". GT:AD ./.:40,2 ./.:30,9", "counted"),
        ("", ". GT:AD ./.:20,20 ./.:30,9", "germline"),
        ("", ". AD 20,20 30,9", "germline"),
        ("", "SOMATIC AD 9,3 30,9", "counted"),
        ("##source=pindel", ". GT:AD 0/0:42,8 0/0:44,7", "germline"),
        ("##source=pindel", ". GT:AD 0/0:49,1 0/0:44,7", "counted"),
    ],
)
def test_a_normal_with_no_informative_genotype_goes_by_its_reads(count_text, header, fields, status):
    text = format_vcf(f"8 G A PASS {fields}", "6 C T PASS . DP 9 9", samples="NORMAL TUMOR", header=header)
    assert get_status_counts(count_text(text)).get("germline", 0) == (status == "germline")
