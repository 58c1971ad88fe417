"""Allele fraction, depth, population frequency and the matched normal, and the filters on them."""

import numpy as np
import pytest
from counting.builders import MAF_COLUMNS, format_rows, format_vcf, get_status_counts

from mutaprint import InputError, UsageError
from mutaprint.io.variants import FieldRequest, VariantReader, VariantReadOptions, find_sources

NAN = np.nan
ANNOTATION_HEADER = """\
##INFO=<ID=CSQ,Number=.,Type=String,Description="From VEP. Format: Allele|Gene|AF|gnomADe_AF">
##INFO=<ID=VEP,Number=.,Type=String,Description="From VEP. Format: gnomADg_AF|Allele">
##INFO=<ID=FUNCOTATION,Number=A,Type=String,Description="Funcotation fields are: Gene|gnomAD_exome_AF">"""


@pytest.fixture
def parse_calls(write):
    def parse(text, extra_field=None):
        reader = VariantReader(
            VariantReadOptions(allow_germline=True), FieldRequest(False, True, extra_field)
        )
        (batch,) = reader.read_batches(find_sources([write("S.txt", text)]))
        return batch.parse()[0]

    return parse


@pytest.mark.parametrize(
    ("record", "vaf", "depth"),
    [
        ("G A PASS DP=99 GT:AD:AF:DP 0/1:30,10:0.26:42", 0.25, 42),
        ("G A,C PASS . GT:AD 0/2:25,5,10", 0.25, 40),
        ("G A,C PASS . GT:AF 0/2:0.01,0.25", 0.25, NAN),
        ("G A PASS . GT:DP:RD:AD:FREQ 0/1:41:30:10:25%", 0.25, 41),
        ("G A PASS . GT:FREQ 0/1:25%", 0.25, NAN),
        ("G A PASS . GT:DP:VD:RD 0/1:40:10:15,15", 0.25, 40),
        ("G A PASS . DP:AU:CU:GU:TU 41:10,12:0,0:30,33:0,1", 0.25, 41),
        ("GC G PASS . DP:TAR:TIR 44:30,31:10,11", 0.25, 44),
        ("G A PASS . GT:FAZ:FCZ:FGZ:FTZ:RAZ:RCZ:RGZ:RTZ 0|1:4:0:15:0:6:0:15:0", 0.25, 40),
        ("GC G PASS . GT:PR:NR:PU:NU ./.:20:20:4:6", 0.25, 40),
        ("G A,C PASS . GT:DP:FDP:AO:FAO 0/2:900:400:0,200:0,100", 0.25, 900),
        ("G A,C PASS . GT:LAA:LAD 0/2:2:30,10", 0.25, 40),
        ("G A PASS AC=1;AN=2;AF=0.5;DP=40 GT 0/1", NAN, 40),
        ("G A PASS DP=40;AF=0.25", 0.25, 40),
        ("G A PASS DP=40;AF=0.25 GT 0/1", 0.25, 40),
        ("G A PASS t_alt_count=10;t_ref_count=30", 0.25, 40),
        ("G A PASS . GT:NR:NV 0/1:40:10", 0.25, 40),
    ],
)
def test_vaf_and_depth_of_each_caller(parse_calls, record, vaf, depth):
    calls = parse_calls(format_vcf(f"13 {record}", samples="a" if len(record.split()) > 4 else ""))
    np.testing.assert_allclose([calls.evidence["vaf"], calls.evidence["depth"]], [[vaf], [depth]])


@pytest.mark.parametrize(
    ("columns", "values", "expected"),
    [
        ("t_ref_count t_alt_count", "30 10", {"vaf": 0.25, "depth": 40, "has_normal": NAN}),
        ("t_depth t_alt_count", "40.0 10.0", {"vaf": 0.25, "depth": 40}),
        ("t_depth t_alt_count tumor_f", "NA . 0,25", {"vaf": 0.25, "depth": NAN}),
        ("VAF", "25", {"vaf": 0.25}),
        ("VAF", "0.5%", {"vaf": 0.005}),
        ("AF", "0.25", {"vaf": 0.25, "population_af": NAN}),
        ("AF AFR_AF", "0.25 0.9", {"vaf": NAN, "population_af": 0.25}),
        ("gnomAD_AF ExAC_AF gnomAD_AFR_AF", "1e-5 2e-5 0.9", {"population_af": 2e-5}),
        ("gnomad41_exome_AF 1000g2015aug_all", ". 0.25", {"population_af": 0.25}),
        ("gnomAD_non_cancer_AF gnomAD_non_cancer_AFR_AF", "0.25 0.9", {"population_af": 0.25}),
        ("AF AF_raw AF", "0.25 0.9 .", {"population_af": 0.25}),
        ("ExAC_AF", "0.1,0.25", {"population_af": 0.25}),
        ("ExAC_AF", "0,25", {"population_af": 0.25}),
        ("gnomAD_exome_AF", "0.25|0.1", {"population_af": 0.25}),
        ("Matched_Norm_Sample_Barcode", "S-N", {"has_normal": 1}),
        ("Matched_Norm_Sample_Barcode n_depth", "NORMAL 30", {"has_normal": 1}),
        ("Matched_Norm_Sample_Barcode n_depth", "NORMAL ", {"has_normal": NAN}),
        ("Matched_Norm_Sample_Barcode n_depth", "FFPEPOOLEDNORMAL 30", {"has_normal": 0}),
    ],
)
def test_evidence_of_a_table(parse_calls, columns, values, expected):
    calls = parse_calls(format_rows(f"{MAF_COLUMNS} {columns}", f"S 1 6 C T {values}"))
    assert {name: calls.evidence[name].item() for name in expected} == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ("G A PASS POPAF=2", [0.01]),
        ("G A PASS POP_AF=0.25", [0.25]),
        ("G A,C PASS AF=0.9;gnomAD_AF=.,0.25;gnomAD_AF_afr=0.9", [NAN, 0.25]),
        ("G A PASS GND_FREQ=0.1;ExAC_AF=0.25", [0.25]),
        ("G A PASS dbNSFP_gnomAD_exomes_AF=0.25;gnomAD_AN=1;gnomAD_EAS_AF=0.9", [0.25]),
        ("G A PASS AF_EXAC=0.25", [0.25]),
        ("G A,C PASS FUNCOTATION=[X|],[X|0.25]", [NAN, 0.25]),
        ("G A,C PASS VEP=0.25|C,0.5|A", [0.5, 0.25]),
        ("G A PASS CSQ=A|X||0.1&0.25,A|Y||0.1&0.25", [0.25]),
        ("G A,C PASS CSQ=C|X|0.25|,A|X||", [NAN, 0.25]),
        ("GC G,GCC PASS CSQ=-|X|0.25|,CC|X|0.5|", [0.25, 0.5]),
    ],
)
def test_population_af_of_a_vcf(parse_calls, record, expected):
    calls = parse_calls(format_vcf(f"8 {record}", header=ANNOTATION_HEADER))
    np.testing.assert_allclose(calls.evidence["population_af"], expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("samples", "header", "options", "expected"),
    [
        ("a", "", {}, {"counted": 2, "germline": 1}),
        ("", "", {}, {"counted": 2, "germline": 1}),
        ("a", "", {"allow_germline": True}, {"counted": 3}),
        ("a", "", {"max_population_af": 0.5}, {"counted": 3}),
        ("a", "", {"max_population_af": 0.001}, {"counted": 1, "population_af": 2}),
        ("a", "##normal_sample=b", {}, {"counted": 3}),
        ("TUMOR NORMAL", "", {}, {"counted": 3}),
        ("TUMOR NORMAL", "", {"max_population_af": 0.005}, {"counted": 2, "population_af": 1}),
    ],
)
def test_common_variants_are_germline_only_without_a_normal(count_text, samples, header, options, expected):
    cells = ["", " GT 0/1", " GT 0/1 0/0"][len(samples.split())]
    records = ["6 C T PASS gnomAD_AF=0.2", "8 G A PASS gnomAD_AF=0.005", "13 G A PASS ."]
    text = format_vcf(*(record + cells for record in records), samples=samples, header=header)
    assert get_status_counts(count_text(text, **options)) == expected


def test_filters_apply_to_each_tumour_and_keep_their_thresholds(count_text, caplog):
    text = format_vcf(
        "6 C T PASS . GT:AD 0/1:90,10 0/1:91,9",
        "8 G A PASS . GT:AD 0/1:10,10 0/1:10,9",
        "13 G A PASS . GT 0/1 0/0",
        samples="T1 T2",
    )
    result = count_text(text, min_vaf=0.1, min_depth=20)
    assert get_status_counts(result, "T1") == {"counted": 3}
    assert get_status_counts(result, "T2") == {"low_vaf": 1, "low_depth": 1, "not_carried": 1}
    assert "`min_vaf` kept 1 calls whose allele fraction is unknown" in caplog.text


def test_a_filter_on_an_absent_field_is_reported(count_text, caplog):
    with pytest.raises(InputError, match="`min_depth` cannot be applied"):
        count_text(format_vcf("6 C T"), min_depth=10)
    count_text(format_vcf("6 C T"), max_population_af=0.01)
    assert "`max_population_af` skipped nothing" in caplog.text


@pytest.mark.parametrize("options", [{"min_vaf": 5}, {"max_population_af": NAN}, {"min_depth": -1}])
def test_a_threshold_out_of_range_is_an_error(count_text, options):
    with pytest.raises(UsageError, match=next(iter(options))):
        count_text(format_vcf("6 C T"), **options)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("CLONE", ["a", ""]),
        ("KATAEGIS", ["", "KATAEGIS"]),
        ("DP", ["7", ""]),
        ("INFO/DP", ["9", "8"]),
        ("FILTER", ["PASS", ""]),
    ],
)
def test_an_extra_field_is_read_for_each_call(parse_calls, name, expected):
    text = format_vcf("6 C T PASS CLONE=a;DP=9 GT:DP 0/1:7", "8 G A . DP=8;KATAEGIS GT 0/1", samples="a")
    calls = parse_calls(text, name)
    assert [calls.extra_labels[code] for code in calls.extra] == expected
