from fractions import Fraction
from functools import cache
from itertools import pairwise
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import pysam
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mutaprint import InputError
from mutaprint.counting.structural_variants import count_structural_variants
from mutaprint.io.structural_variants import is_structural_variant_file

BEDPE_HEADER = "chrom1\tstart1\tend1\tchrom2\tstart2\tend2\tstrand1\tstrand2\tsvclass\n"
VCF_HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
DELETION, DUPLICATION, INVERSION = (f"non-clustered_{name}_1-10Kb" for name in ("del", "tds", "inv"))


def count_text(*texts, **options):
    sources = [(Path("T.txt"), text.encode()) for text in texts]
    matrix, statuses = count_structural_variants(sources, lambda path: path.stem, **options)
    counts = matrix.to_frame().sum(axis=1)
    return counts[counts > 0].to_dict(), {name: int(n.sum()) for name, n in statuses.items() if n.any()}


def format_bedpe(*rows):
    return BEDPE_HEADER + "".join(
        f"{c1}\t{p1}\t{p1 + 1}\t{c2}\t{p2}\t{p2 + 1}\t{strands[0]}\t{strands[1]}\t{label}\n"
        for c1, p1, c2, p2, strands, label in rows
    )


def format_vcf(*records):
    return VCF_HEADER + "".join("{}\t{}\t{}\tN\t{}\t.\t{}\t{}\n".format(*row.split()) for row in records)


def split_naively(distances, penalty):
    @cache
    def solve(stop):
        options = []
        for start in [*range(10, stop - 9), 0]:
            run = distances[start:stop]
            cost = sum(value * value for value in run) - Fraction(sum(run) ** 2, len(run))
            previous, bounds = solve(start) if start else (-penalty, [0])
            options.append((previous + penalty + cost, [*bounds, stop]))
        return min(options, key=lambda option: option[0])

    return solve(len(distances))[1]


def count_naively(rows):
    points = [row[:2] for row in rows] + [row[2:4] for row in rows]
    groups = {name: sorted((p, i) for i, (c, p) in enumerate(points) if c == name) for name, _ in points}
    gaps = {
        name: [max(b - a, 1) for a, b in pairwise([0] + [p for p, _ in group])]
        for name, group in groups.items()
    }
    padded = [0] * 12 + [gap for values in gaps.values() for gap in values] + [0] * 12
    residuals = [padded[i + 12] - median(padded[i : i + 25]) for i in range(len(points))]
    centre = median(residuals)
    penalty = Fraction(25 * median(abs(residual - centre) for residual in residuals))
    clustered = set()
    for name, group in groups.items():
        for start, stop in pairwise(split_naively(gaps[name], penalty) if len(group) > 10 else []):
            run = group[start:stop]
            is_close = sum(gaps[name][start:stop]) / len(run) <= 3e9 / len(points) / 10
            if is_close and len(run) * (group[-1][0] - group[0][0]) >= len(group) * (run[-1][0] - run[0][0]):
                clustered |= {index % len(rows) for _, index in run}
    sizes = {"1-10Kb": 1e4, "10-100Kb": 1e5, "100Kb-1Mb": 1e6, "1Mb-10Mb": 1e7, ">10Mb": np.inf}
    labels = []
    for index, (c1, p1, c2, p2, _, label) in enumerate(rows):
        size = next(name for name, bound in sizes.items() if abs(p1 - p2) <= bound)
        if c1 != c2 or abs(p1 - p2) >= 1000:
            labels.append(
                "non-" * (index not in clustered)
                + "clustered_"
                + ("trans" if c1 != c2 else f"{label}_{size}")
            )
    return {label: labels.count(label) for label in labels}


@settings(max_examples=40, deadline=None)
@given(st.integers(0, 2**32), st.integers(1, 90), st.floats(0, 1))
def test_classifier_matches_naive_implementation(seed, junction_count, clustered_share):
    rng, rows = np.random.default_rng(seed), []
    for _ in range(junction_count):
        c1, c2 = rng.choice(3, 2).tolist()
        p1 = int(5e7 + rng.integers(2e6) if rng.random() < clustered_share else rng.integers(2e8))
        size = int(
            10 ** rng.integers(3, 8) + rng.integers(-1, 2) if rng.random() < 0.5 else 10 ** rng.uniform(2, 8)
        )
        rows.append(
            (c1, p1, c1 if rng.random() < 0.7 else c2, p1 + size, "..", rng.choice(["del", "tds", "inv"]))
        )
    assert count_text(format_bedpe(*rows))[0] == count_naively(rows)


@pytest.mark.parametrize(
    ("pattern", "name", "convention"),
    [
        ("breast50.bedpe.gz", "breast50", "brass"),
        ("pcawg-ovary-liver.bedpe.gz", "pcawg-ovary-liver", None),
        ("vcf/*", "vcf", None),
    ],
)
def test_real_calls_match_expected_matrices(shared_data, pattern, name, convention):
    paths = sorted((shared_data / "classes/sv").glob(pattern))
    matrix, _ = count_structural_variants(
        paths, lambda path: path.name.split(".")[0], strand_convention=convention
    )
    expected = pd.read_csv(shared_data / f"classes/sv/expected/{name}.SV32.tsv", sep="\t", index_col=0)
    pd.testing.assert_frame_equal(matrix.to_frame(), expected, check_like=True)


@pytest.mark.parametrize(
    ("convention", "expected"),
    [
        ("brass", [DELETION, DUPLICATION, INVERSION, INVERSION]),
        ("pcawg", [INVERSION, INVERSION, DELETION, DUPLICATION]),
    ],
)
def test_strand_conventions(convention, expected):
    for strands, channel in zip(["++", "--", "+-", "-+"], expected, strict=True):
        for row in ((1, 100, 1, 5100, strands, ""), (1, 5100, 1, 100, strands[::-1], "")):
            assert count_text(format_bedpe(row), strand_convention=convention)[0] == {channel: 1}


def test_unknown_strand_convention_names_the_option():
    with pytest.raises(InputError, match="strand_convention=brass"):
        count_text(format_bedpe((1, 100, 1, 5100, "++", "")))


def test_labelled_rows_determine_the_strand_convention():
    text = format_bedpe((1, 100, 1, 5100, "+-", "DEL"), (2, 100, 2, 5100, "-+", "BND"))
    assert count_text(text)[0] == {DELETION: 1, DUPLICATION: 1}


def test_bedpe_without_header():
    text = "chr1\t100\t101\tchr1\t5100\t5101\tsv1\t60\t+\t-\tDEL\nchr1\t9\t10\t.\t-1\t-1\tsv2\t9\t+\t.\tBND\n"
    assert is_structural_variant_file(text.encode())
    assert count_text(text) == ({DELETION: 1}, {"counted": 1, "unsupported_allele": 1})


@pytest.mark.parametrize(
    ("lower", "higher", "channel"),
    [
        ("N[1:5100[", "]1:100]N", DELETION),
        ("]1:5100]N", "N[1:100[", DUPLICATION),
        ("N]1:5100]", "N]1:100]", INVERSION),
        ("[1:5100[N", "[1:100[N", INVERSION),
    ],
)
def test_breakend_pair_is_one_junction_in_either_order(lower, higher, channel):
    records = [f"1 100 . {lower} PASS SVTYPE=BND", f"1 5100 . {higher} PASS SVTYPE=BND"]
    for ordered in (records, records[::-1]):
        assert count_text(format_vcf(*ordered)) == ({channel: 1}, {"counted": 1, "mate": 1})


def test_every_vcf_record_is_accounted_for():
    text = format_vcf(
        "1 100 a <DEL> PASS SVTYPE=DEL;END=5100;SOMATIC",
        "2 100 b <DUP:TANDEM> . SVLEN=5000;SOMATIC",
        "3 100 c <TRA> PASS SVTYPE=TRA;CHR2=4;END=7;SOMATIC",
        "4 100 d <DEL> PASS SVTYPE=DEL;END=600;SOMATIC",
        "5 100 e <DEL> LowQual SVTYPE=DEL;END=5100;SOMATIC",
        "6 100 f <DEL> PASS SVTYPE=DEL;END=5100",
        "7 100 g <INS> PASS SVTYPE=INS;END=100;SOMATIC",
        "8 100 h NACGT. PASS SVTYPE=BND;SOMATIC",
    )
    assert is_structural_variant_file(text.encode())
    assert count_text(text) == (
        {DELETION: 1, DUPLICATION: 1, "non-clustered_trans": 1},
        {"counted": 3, "under_1kb": 1, "filtered": 1, "germline": 1, "unsupported_allele": 2},
    )


def test_junction_in_two_files_counts_once():
    text = format_bedpe((1, 100, 1, 5100, "+-", "DEL"))
    assert count_text(text, text) == ({DELETION: 1}, {"counted": 1, "duplicate": 1})


@pytest.mark.parametrize(
    "records", [["1 9 . NT PASS SVTYPE=INS"], ["1 9 . <CNV> PASS END=900", "1 99 . T PASS DP=9"]]
)
def test_small_variant_vcf_is_not_structural(records):
    assert not is_structural_variant_file(format_vcf(*records).encode())


def test_vcf_of_several_tumours_is_split_by_genotype():
    genotypes = ["0/0\t0/1\t0/1", "0/0\t./.\t1/1", "0/1\t0/1\t0/1"]
    text = VCF_HEADER.replace("INFO\n", "INFO\tFORMAT\tblood\tprimary\trelapse\n") + "".join(
        f"{index + 1}\t100\t.\tN\t<DEL>\t.\tPASS\tEND=5100\tGT\t{cells}\n"
        for index, cells in enumerate(genotypes)
    )
    matrix, statuses = count_structural_variants([(Path("T.vcf"), text.encode())], lambda path: path.stem)
    assert matrix.to_frame().loc[DELETION].to_dict() == {"primary": 1, "relapse": 2}
    assert statuses["germline"].tolist() == [1, 1] and statuses["not_carried"].tolist() == [1, 0]


def test_chromosome_names_are_normalised():
    text = format_bedpe(("1.0", 100, "chr1", 5100, "..", "DEL"), ("NA", 100, 1, 5100, "..", "DEL"))
    assert count_text(text) == ({DELETION: 1}, {"counted": 1, "unsupported_allele": 1})


@pytest.mark.parametrize(
    "text",
    [
        "1\t100000\t100001\t1\t105000\t105001\tdeletion\n",
        "1\t100000\t100001\t1\t105000\t105001\t+\t-\n",
        "1 100000 100001 1 105000 105001 a . + -\n",
        "1\t1e+05\t100001\t1\t105000\t105001\ta\t.\t+\t-\n",
        "1\t100000\t100001\t1\t105000\t105001\t1\t0.0\t.\t.\tTYPE:DELETION\n",
        "##contig=<ID=decoy>\n" * 5000 + format_bedpe(("1", 100000, "1", 105000, "+-", "DEL")),
    ],
    ids=["type_only", "strands_only", "spaces", "exponent", "lumpy", "long_metadata"],
)
def test_bedpe_variants_are_detected_and_counted(text):
    assert is_structural_variant_file(text.encode())
    assert count_text(text, strand_convention="pcawg")[0] == {DELETION: 1}


def format_sample_vcf(names, deletion, duplication):
    header = VCF_HEADER.rstrip() + "\tFORMAT\t" + "\t".join(names.split()) + "\n"
    return header + "".join(
        "\t".join([*f"1 1000 . N <{label}> . PASS SVTYPE={label};END=6000".split(), *cells.split()]) + "\n"
        for label, cells in (("DEL", deletion), ("DUP", duplication))
    )


@pytest.mark.parametrize(
    ("names", "somatic", "other"),
    [
        ("P_tumor P_normal", "GT:SU ./.:9 ./.:0", "GT:SU ./.:9 ./.:12"),
        ("P_normal P_tumor", "GT:VF .:2 .:80", "GT:VF .:15 .:20"),
        ("tumor.bam normal.bam", "GT:AD 12 1 0/0:12 0/0:1", "GT:AD 12 9 0/1:12 0/1:9"),
        ("S1", "GT 0/1", "GT 0/0"),
    ],
    ids=["lumpy", "gridss", "svaba_unnamed_columns", "reference_genotype"],
)
def test_only_junctions_of_the_tumour_alone_are_counted(names, somatic, other):
    assert count_text(format_sample_vcf(names, somatic, other))[0] == {DELETION: 1}


def test_tumours_without_genotypes_are_split_by_read_support():
    text = format_sample_vcf("P_normal P_T1 P_T2", "GT:VF .:0 .:20 .:1", "GT:VF .:0 .:20 .:9")
    assert count_text(text)[0] == {DELETION: 1, DUPLICATION: 2}


def test_pair_with_a_shared_junction_needs_its_roles():
    text = format_sample_vcf("S1 S2", "GT 0/1 0/0", "GT 0/1 0/1")
    with pytest.raises(InputError, match="tumour"):
        count_text(text)
    assert count_text(text, tumour=["S1"])[0] == {DELETION: 1}


def test_bcf_is_read(tmp_path):
    definitions = '##contig=<ID=1>\n##INFO=<ID=END,Number=1,Type=Integer,Description="">\n'
    text = format_vcf("1 1000 a <DEL> PASS END=6000").replace("#CHROM", definitions + "#CHROM")
    (tmp_path / "T.vcf").write_text(text)
    with (
        pysam.VariantFile(tmp_path / "T.vcf") as records,
        pysam.VariantFile(tmp_path / "T.bcf", "wb", header=records.header) as output,
    ):
        output.write(next(records))
    matrix, _ = count_structural_variants([tmp_path / "T.bcf"], lambda path: path.stem)
    assert matrix.to_frame().loc[DELETION, "T"] == 1
