from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mutaprint import InputError
from mutaprint.counting.copy_number import classify_segments, count_copy_number
from mutaprint.counting.input_kinds import detect_input_kind
from mutaprint.io.segments import is_segment_table, is_total_copy_number_table
from mutaprint.schema.mutation_types import CN48


def count_text(*texts):
    sources = [(Path(f"T{index}.tsv"), text.encode()) for index, text in enumerate(texts)]
    matrix, statuses = count_copy_number(sources, lambda path: path.stem)
    counts = matrix.to_frame().sum(axis=1)
    return counts[counts > 0].to_dict(), {name: int(n.sum()) for name, n in statuses.items() if n.any()}


def classify_segment_naively(length, major, minor):
    total = major + minor
    sizes = {"0-100kb": 1e5, "100kb-1Mb": 1e6, "1Mb-10Mb": 1e7, "10Mb-40Mb": 4e7, ">40Mb": np.inf}
    size = next(name for name, bound in sizes.items() if length <= bound)
    if total == 0:
        return f"0:homdel:{size if length <= 1e6 else '>1Mb'}"
    state = str(total) if total <= 2 else "3-4" if total <= 4 else "5-8" if total <= 8 else "9+"
    return f"{state}:{'het' if minor else 'LOH'}:{size}"


LENGTHS = st.integers(0, 10**8) | st.builds(
    int.__add__, st.sampled_from([10**5, 10**6, 10**7, 4 * 10**7]), st.integers(-1, 1)
)


@given(LENGTHS, st.integers(0, 12), st.integers(0, 12))
def test_classifier_matches_naive_implementation(length, first, second):
    segment = length, max(first, second), min(first, second)
    (index,) = classify_segments(*(np.array([value], float) for value in segment))
    assert CN48.channels[index] == classify_segment_naively(*segment)


@pytest.mark.parametrize(
    "name",
    [
        *("ascat.boundaries", "ascat_ngs.breast", "battenberg.lung", "facets.HCC2218", "titan.HCC2218"),
        *("pcawg_consensus.3samples", "purple.COLO829", "purple.gpgr", "sequenza.Set6_42", "scarhrd.example"),
    ],
)
def test_real_segments_match_expected_matrices(shared_data, name):
    (path,) = (shared_data / "classes/cn/segments").glob(f"{name}.tsv*")
    suffix = ".rounded" if name.startswith("purple") else ""
    expected = pd.read_csv(
        shared_data / f"classes/cn/expected/{name}{suffix}.CN48.tsv", sep="\t", index_col=0
    )
    if name == "scarhrd.example":  # The peer counts the one reversed segment.
        expected.loc["3-4:het:>40Mb"] -= 1
    matrix, statuses = count_copy_number([path], lambda path: name.split(".")[1])
    pd.testing.assert_frame_equal(matrix.to_frame(), expected)
    assert statuses["counted"].tolist() == expected.sum().tolist()


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("chr\tstartpos\tendpos\tnMajor\tnMinor", "2\t1"),
        ("Chromosome\tStart Position\tEnd Position\tTumour TCN\tTumour BCN", "3\t1"),
        ("chr\tstartpos\tendpos\tnMaj1_A\tnMin1_A\tnMaj2_A\tnMin2_A", "2\t1\tNA\tNA"),
        ("chrom\tstart\tend\ttcn.em\tlcn.em", "3\t1"),
        ("chromosome\tstart\tend\tminorAlleleCopyNumber\tmajorAlleleCopyNumber", "0.99\t1.51"),
        ("chromosome\tstart.pos\tend.pos\tCNt\tA\tB", "3\t2\t1"),
        ("Chromosome\tStart_Position(bp)\tEnd_Position(bp)\tMinorCN\tMajorCN", "1\t2"),
        ("Chromosome\tStart\tEnd\tModal_HSCN_1\tModal_HSCN_2", "1\t2"),
        ("chromosome\tchromosome_start\tchromosome_end\tcopy_number\tmutation_type", "3\tgain"),
    ],
)
@pytest.mark.parametrize("delimiter", ["\t", ","])
def test_callers_are_detected_by_columns(header, values, delimiter):
    text = f"{header}\n1\t1e+05\t2100000\t{values}\n".replace("\t", delimiter)
    assert is_segment_table(text.encode())
    assert count_text(text) == ({"3-4:het:1Mb-10Mb": 1}, {"counted": 1})


def test_every_segment_is_accounted_for():
    text = (
        "chr startpos endpos nMaj1_A nMin1_A nMaj2_A nMin2_A\n"
        '"1" 1 1 50 1 0 2 0\n"2" 1 60 70 NA NA NA NA\n"3" 2 90 10 1 1 NA NA\n'
    )
    assert count_text(text) == (
        {"1:LOH:0-100kb": 1, "2:LOH:0-100kb": 1},
        {"counted": 2, "no_copy_number": 1, "invalid_interval": 1},
    )


@pytest.mark.parametrize(
    "text",
    [
        "ID\tchrom\tloc.start\tloc.end\tnum.mark\tseg.mean\nA\t1\t1\t900\t10\t0.3\n",
        "chromosome\tstart\tend\tgene\tlog2\tcn\n1\t1\t900\t-\t0.3\t3\n",
    ],
)
def test_total_copy_number_is_rejected(text):
    assert is_total_copy_number_table(text.encode()) and not is_segment_table(text.encode())
    with pytest.raises(InputError, match=r"T0\.tsv: has no allele-specific copy number"):
        count_text(text)


def test_variants_annotated_with_copy_number_are_not_segments():
    assert not is_segment_table(b"Chromosome\tStart_Position\tEnd_Position\tReference_Allele\ttcn\tlcn\n")


def test_two_segmentations_of_one_sample_are_rejected():
    text = "sample\tchr\tstartpos\tendpos\tnMajor\tnMinor\nA\t1\t1\t900\t1\t1\n"
    with pytest.raises(InputError, match=r"T0\.tsv and T1\.tsv both have segments of sample 'A'"):
        count_text(text, text)


def test_text_in_a_numeric_column_is_rejected():
    with pytest.raises(InputError, match=r"line 3.*'two' is not a number"):
        count_text("chr\tstart\tend\tnMajor\tnMinor\n1\t1\t9\t1\t1\n2\t1\t9\ttwo\t1\n")


VCF_COLUMNS = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"


@pytest.mark.parametrize(
    "text",
    [
        "1,1,1e+05,60000000,2,1,2,1\n2,X,1000,5000000,1,0,1,0\n",
        "Chromosome,chromStart,chromEnd,total.copy.number.inTumour,minor.copy.number.inTumour\n"
        "1,1,60000000,2,1\nX,1000,5000000,1,0\n",
        f"##fileformat=VCFv4.2\n##INFO=<ID=TCN_EM,Number=1>\n{VCF_COLUMNS}"
        "1\t1\t1\tN\t<CNV>\t.\tneutral\tSVTYPE=NEUTR;END=60000000;TCN_EM=2;LCN_EM=1\n"
        "X\t1000\t2\tN\t<CNV>\t.\tPASS\tSVTYPE=HEMIZYG;END=5000000;TCN_EM=1;LCN_EM=.\n",
        "#chromosome\tstart\tend\tcopyNumber\tbafCount\tbaf\tminorAllelePloidy\tmajorAllelePloidy\n"
        "1\t1\t60000000\t2\t9\t0.5\t0.99\t1.02\nX\t1000\t5000000\t1\t9\t1\t-0.01\t0.98\n",
    ],
    ids=["ascat_ngs_without_header", "signature_tools_lib", "cnv_facets", "purple_2"],
)
def test_native_layouts_are_detected_and_counted(text):
    assert detect_input_kind(text.encode()) == "allele-specific copy number"
    assert count_text(text)[0] == {"1:LOH:1Mb-10Mb": 1, "2:het:>40Mb": 1}


def test_vcf_of_copy_number_calls_is_not_counted_as_junctions():
    text = f"##fileformat=VCFv4.2\n{VCF_COLUMNS}1\t1\t.\tN\t<DUP>\t.\tPASS\tSVTYPE=CNV;END=900000\n"
    assert detect_input_kind(text.encode()) == "total copy number only"
    with pytest.raises(InputError, match="allele-specific"):
        count_text(text)


@pytest.mark.parametrize(
    "text",
    [
        f"##fileformat=VCFv4.2\n##INFO=<ID=TCN_EM,Number=1>\n{VCF_COLUMNS}"
        "1\t1\t.\tN\t<CNV>\t.\tPASS\tSVTYPE=CNV;END=900000\n1\t9\t.\tC\tT\t.\tPASS\tTCN_EM=2\n",
        "\t1\t2\t3\t4\t5\t6\nA[C>A]A\t1\t2\t3\t4\t5\t6\n",
    ],
    ids=["small_variants_with_copy_numbers", "matrix_with_integer_ids"],
)
def test_similar_inputs_are_not_taken_for_segments_or_junctions(text):
    assert detect_input_kind(text.encode()) is None
