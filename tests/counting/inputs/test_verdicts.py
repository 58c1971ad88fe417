"""Callers' verdicts on records, and call sets that are refused."""

import pytest
from counting.builders import MAF_COLUMNS, format_rows, format_vcf, get_channel_counts, get_status_counts

from mutaprint import InputError

OVERRIDES = {"counted": {}, "filtered": {"include_filtered": True}, "germline": {"allow_germline": True}}


def assert_second_record_status(count_text, text, status, **options):
    expected = {"counted": 2} if status == "counted" else {"counted": 1, status: 1}
    assert get_status_counts(count_text(text, **options)) == expected
    assert get_status_counts(count_text(text, **options, **OVERRIDES[status])) == {"counted": 2}


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ("Tier4 . GT 0/1", "counted"),
        ("Tier5 . GT 0/1", "filtered"),
        ("PASS;weak_evidence . GT 0/1", "filtered"),
        ("PASS . GT:FT 0/1:PASS", "counted"),
        ("PASS . GT:FT 0/1:.", "counted"),
        ("PASS . GT:FT 0/1:PASS;PASS", "counted"),
        ("PASS . GT:FT 0/1:SB;q10", "filtered"),
        ("PASS . GT:SS 0/1:1", "germline"),
        ("PASS DP=9;SS=2 GT 0/1", "counted"),
        ("PASS SS=1;SSC=2 GT 0/1", "germline"),
        ("PASS SS=3 GT 0/1", "germline"),
        ("PASS SS=5 GT 0/1", "filtered"),
        ("PASS QSS=1;SSC=1 GT 0/1", "counted"),
        ("PASS STATUS=LikelySomatic GT 0/1", "counted"),
        ("PASS STATUS=StrongLOH GT 0/1", "germline"),
        ("PASS STATUS=AFDiff GT 0/1", "germline"),
        ("PASS STATUS=SampleSpecific GT 0/1", "filtered"),
        ("PASS STATUS=reviewed GT 0/1", "counted"),
        ("PASS NT=het GT 0/1", "germline"),
        ("PASS GermlineStatus=Somatic_Putative_DB GT 0/1", "counted"),
        ("PASS GermlineStatus=Germline_Proxi GT 0/1", "germline"),
        ("PASS GermlineFilterDatabase=False;GermlineFilterProxi=True GT 0/1", "germline"),
    ],
)
def test_vcf_verdicts(count_text, fields, status):
    assert_second_record_status(
        count_text, format_vcf("6 C T PASS . GT 0/1", f"13 G A {fields}", samples="a"), status
    )


@pytest.mark.parametrize(
    ("header", "info", "status"),
    [
        ("", "DP=9", "germline"),
        ("##octopus=<version=0.7.4>", "NOT_SOMATIC", "germline"),
        ("", "TLOD=30", "counted"),
        ("", "STATUS=StrongSomatic", "counted"),
        ("##source=strelka\n##MutectVersion=2.2", "DP=9", "counted"),
    ],
)
def test_a_record_without_the_somatic_flag(count_text, caplog, header, info, status):
    assert_second_record_status(
        count_text, format_vcf("6 C T PASS SOMATIC", f"13 G A PASS {info}", header=header), status
    )
    assert ("lack the SOMATIC flag" in caplog.text) == (status == "germline")


def test_the_first_somatic_flag_may_follow_many_germline_records(count_text):
    text = format_vcf(*["6 C T PASS DP=9"] * 10_000, "13 G A PASS SOMATIC")
    assert get_status_counts(count_text(text)) == {"counted": 1, "germline": 10_000}


def test_a_normal_column_takes_precedence_over_a_missing_somatic_flag(count_text):
    text = format_vcf("6 C T PASS SOMATIC GT 0/0 0/1", "13 G A PASS . GT 0/0 0/1", samples="NORMAL TUMOR")
    assert get_status_counts(count_text(text)) == {"counted": 2}


def test_a_structural_variant_caller_gives_no_small_variants(count_text):
    with pytest.raises(InputError, match="structural variants"):
        count_text(format_vcf("8 GC G", header="##source=GenerateSVCandidates 1.6.0"))


def test_vardict_somatic_status_overrides_the_normal_genotype(count_text):
    text = format_vcf("6 C T PASS STATUS=LikelySomatic GT:AD 0/1:60,40 0/1:97,3", samples="TUMOR NORMAL")
    assert get_status_counts(count_text(text)) == {"counted": 1}


def test_mutect2_filters_each_allele_of_a_record(count_text):
    result = count_text(format_vcf("13 G A,C PASS AS_FilterStatus=weak_evidence,base_qual|SITE"))
    assert (get_channel_counts(result), get_status_counts(result)["filtered"]) == ({"T[C>G]A": 1}, 1)


def test_a_sample_filter_applies_to_its_own_sample(count_text):
    text = format_vcf(
        "6 C T PASS . GT:FT 0/1:PASS 0/1:PASS", "8 G A PASS . GT:FT 0/1:DP 0/1:PASS", samples="T1 T2"
    )
    assert count_text(text).summary["skipped_filtered"].to_dict() == {"T1": 1, "T2": 0}


@pytest.mark.parametrize(
    ("columns", "values", "status"),
    [
        ("Mutation_Status", "UNKNOWN", "counted"),
        ("Mutation_Status", "Germline", "germline"),
        ("Mutation_Status", "LOH", "germline"),
        ("Mutation_Status", "Wildtype", "filtered"),
        ("Mutation_Status", "None", "filtered"),
        ("Validation_Status", "Invalid", "filtered"),
        ("FILTER", "common_variant", "filtered"),
        ("FILTER", "NA", "counted"),
        ("STATUS", "Germline", "germline"),
        ("GermlineStatus", "Germline_DB", "germline"),
        ("GDC_FILTER", "native_wga_mix;wga_pair", "counted"),
        ("GDC_FILTER", "gdc_pon;wga_pair", "filtered"),
        ("GDC_FILTER MC3_Overlap", "NonExonic False", "filtered"),
        ("GDC_FILTER MC3_Overlap", "NonExonic True", "counted"),
        ("GDC_FILTER MC3_Overlap", "ContEst;ndp True", "filtered"),
        ("GDC_FILTER GDC_Valid_Somatic", "ndp True", "counted"),
        ("judgement", "KEEP", "counted"),
        ("judgement", "REJECT", "filtered"),
        ("somatic_status", "Germline", "germline"),
        ("INFO", "SS=1", "germline"),
    ],
)
def test_table_verdicts(count_text, columns, values, status):
    empty_cells = " " * len(columns.split())
    text = format_rows(f"{MAF_COLUMNS} {columns}", f"S 1 6 C T{empty_cells}", f"S 1 13 G A {values}")
    assert_second_record_status(count_text, text, status)


@pytest.mark.parametrize("last_names", ["Otherinfo", " ".join(f"Otherinfo{n}" for n in range(1, 15))])
@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ("PASS . GT 0/0 0/1", "counted"),
        ("slippage . GT 0/0 0/1", "filtered"),
        ("PASS SS=1 GT 0/0 0/1", "germline"),
        ("PASS . GT 0/1 0/1", "germline"),
    ],
)
def test_annovar_verdicts_come_from_its_unnamed_columns(count_text, last_names, fields, status):
    text = format_rows(
        f"Chr Start End Ref Alt {last_names}",
        "1 9 9 C - 0.5 . 40 1 8 . GC G . PASS . GT 0/0 0/1",
        f"1 13 13 G C 0.5 . 40 1 13 . G C . {fields}",
    )
    assert_second_record_status(count_text, text, status, name="S.hg19_multianno.txt", tumour="2", normal="1")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (
            "Chr Start End Ref Alt " + " ".join(f"Otherinfo{n}" for n in range(1, 11)) + " Sample",
            "1 {0} {0} G A 1 {0} . G A . {1} . GT 0/1 S",
        ),
        (
            "Chr Start End Ref Alt Func.refGene V1 V2 V3 V4 V5 V6 V7 V8",
            "1 {0} {0} G A exonic 1 {0} . G A . {1} .",
        ),
        ("Chr,Start,End,Ref,Alt,Otherinfo1", '1,{0},{0},G,A,"1 {0} . G A . {1} . GT 0/1"'),
    ],
    ids=["sample appended", "columns renamed", "csv"],
)
def test_annovar_records_are_found_in_any_layout(count_text, header, row):
    text = format_rows(header, row.format(8, "PASS"), row.format(13, "slippage"))
    assert_second_record_status(count_text, text, "filtered", name="S.txt")


def test_annovar_rows_of_one_record_take_their_own_genotypes(count_text):
    rows = (f"1 13 13 G {alt} 1 13 . G A,C . PASS . GT 0/2" for alt in "AC")
    assert get_channel_counts(count_text(format_rows("Chr Start End Ref Alt Otherinfo", *rows))) == {
        "T[C>G]A": 1
    }


def test_varscan_lists_alleles_with_a_slash(count_text):
    assert get_channel_counts(count_text(format_vcf("13 G A/C"))) == {"T[C>T]A": 1, "T[C>G]A": 1}


def test_varscan_double_indels_are_skipped(count_text):
    text = format_vcf("6 C T", "8 GC/+A G PASS SS=1", "13 G GA/-A")
    assert get_status_counts(count_text(text)) == {"counted": 1, "germline": 1, "unsupported_allele": 1}


def test_a_structural_variant_with_explicit_alleles_is_no_indel(count_text):
    text = format_vcf("8 GC G PASS SVTYPE=DEL", f"6 C C{'AT' * 30} PASS SVTYPE=INS", "13 G A", "22 G A")
    assert get_status_counts(count_text(text)) == {"counted": 3, "unsupported_allele": 1}


@pytest.mark.parametrize(
    ("text", "option"),
    [
        (
            format_vcf("6 C T", header="##filtering_status=Warning: unfiltered Mutect 2 calls."),
            "allow_unfiltered",
        ),
        (
            format_vcf("6 C T", header='##GATKCommandLine=<ID=HaplotypeCaller,CommandLine="">'),
            "allow_germline",
        ),
        (format_vcf("6 C T", header="##DeepVariant_version=1.6.0"), "allow_germline"),
        (format_vcf(*["6 C T"] * 300).replace("\t.\tC", "\trs1\tC"), "allow_germline"),
        (
            format_vcf(
                *[f"6 C T PASS X={'x' * 200} GT {gt}" for gt in ("0/1", "0/1", "1/1")] * 400, samples="a"
            ),
            "allow_germline",
        ),
    ],
    ids=["mutect2", "gatk", "deepvariant", "dbsnp", "homozygous"],
)
def test_unfiltered_or_germline_call_sets_need_their_option(count_text, text, option):
    with pytest.raises(InputError, match=f"`{option}`"):
        count_text(text)
    assert get_channel_counts(count_text(text, **{option: True})) == {"A[C>T]A": 1}


def test_deepsomatic_is_not_taken_for_deepvariant(count_text):
    header = '##FILTER=<ID=GERMLINE,Description="">\n##DeepVariant_version=1.6.0'
    assert get_status_counts(count_text(format_vcf("6 C T", header=header))) == {"counted": 1}


@pytest.mark.parametrize("fields", ["germline .", "PASS GermlineStatus=Germline_DB", "PASS gnomAD_AF=0.3"])
def test_skipped_records_are_no_evidence_of_a_germline_call_set(count_text, fields):
    text = format_vcf(*[f"6 C T {fields}"] * 300, "8 G A").replace("\t.\tC", "\trs1\tC")
    assert get_status_counts(count_text(text))["counted"] == 1
