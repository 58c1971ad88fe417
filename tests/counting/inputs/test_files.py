"""Variant files as users bring them: formats, directories, samples, malformed input and limits."""

import bz2
import gzip
import hashlib
import lzma

import pandas as pd
import pytest
from counting.builders import (
    COLUMNS,
    MAF_COLUMNS,
    compress_bgzf,
    format_rows,
    format_vcf,
    get_channel_counts,
    get_status_counts,
)

import mutaprint
from mutaprint import InputError, UsageError
from mutaprint.counting import tasks
from mutaprint.io.variants import blocks, is_variant_input, layout, rows

VCF = format_vcf("6 C T", "22 GG AA", "8 GC G")
EXPECTED = {"A[C>T]A": 1, "C[C>T]A": 1, "T[C>T]C": 1, "CC>TT": 1, "1:Del:C:2": 1}
BODY = VCF.partition("INFO\n")[2]
ROWS = ["S 1 6 C T", "S 1 22 GG AA", "S 1 9 C -"]
MAF = format_rows(MAF_COLUMNS, *ROWS)
SIGPROFILER = format_rows(
    *(f"P S . GRCh37 SNP 1 {p} {p} {r} {a} SOMATIC" for _, _, p, r, a in map(str.split, ROWS))
)

FORMS = {
    "vcf": VCF,
    "gzip": gzip.compress(VCF.encode()),
    "bgzip": b"".join(compress_bgzf(VCF.encode())),
    "no ## lines": f"{COLUMNS}\n{BODY}",
    "no #CHROM": f"##fileformat=VCFv4.2\n{BODY}",
    "no hash": f"{COLUMNS[1:]}\n{BODY}",
    "no header": BODY,
    "five columns": BODY.replace("\t.\tPASS\t.", ""),
    "five columns under eight names": VCF.replace("\t.\tPASS\t.", ""),
    "crlf": VCF.replace("\n", "\r\n"),
    "cr": VCF.replace("\n", "\r"),
    "blank lines": "\n" + VCF.replace("\n", "\n\n \n"),
    "no last line break": VCF.rstrip(),
    "lower case": VCF.replace(BODY, BODY.lower()),
    "hash and quote in a row": VCF.replace("\t.\tC", "\tid#1\tC").replace("PASS\t.", 'PASS\t"a'),
    "commented-out row": VCF + "#" + format_rows("1 13 . G A . PASS ."),
    "chr prefix": VCF.replace("\n1\t", "\nchr1\t"),
    "accession": VCF.replace("\n1\t", "\nNC_000001.11\t"),
    "23 for X": VCF.replace("\n1\t", "\n23\t"),
    "bom": "\ufeff" + VCF,
    "maf": "#version 2.4\n" + MAF,
    "mafs joined with cat": format_rows(MAF_COLUMNS, ROWS[0], "#version 2.4", MAF_COLUMNS, *ROWS[1:]),
    "utf-16": MAF.encode("utf-16"),
    "title": "Table S1: calls\n\n" + MAF,
    "semicolons": MAF.replace("\t", ";") + ";;;;\n",
    "quoted": "".join('"' + line.replace("\t", '","') + '"\n' for line in MAF.splitlines()),
    "padded cells": MAF.replace("\t", " \t "),
    "decimal contigs": MAF.replace("\t1\t", "\t1.0\t"),
    "annotations and no header": BODY.replace("\n", "\tTP53\tmissense\tp.R175H\t0.3\n"),
    "decimal positions": MAF.replace("\t22\t", "\t22.0\t"),
    "empty last cells dropped": format_rows(f"{MAF_COLUMNS} Note", f"{ROWS[0]} seen", *ROWS[1:]),
    "any order": format_rows("Alt REF pos Chr sample_id", *(" ".join(row.split()[::-1]) for row in ROWS)),
    "bzip2": bz2.compress(VCF.encode()),
    "xz": lzma.compress(MAF.encode()),
    "vcf saved as csv": VCF.replace("\t", ","),
    "r row names": format_rows(MAF_COLUMNS, *(f'"{number}" {row}' for number, row in enumerate(ROWS, 1))),
    "r row names, spaces": MAF_COLUMNS
    + "".join(f'\n"{n}" "{row[0]}"{row[1:]}' for n, row in enumerate(ROWS)),
    "pandas index": format_rows(f" {MAF_COLUMNS}", *(f"{number} {row}" for number, row in enumerate(ROWS))),
    "unnamed last columns": format_rows(MAF_COLUMNS, *(f"{row} het 40" for row in ROWS)),
    "aligned with spaces": " " + MAF.replace("\t", "   "),
    "exponents": MAF.replace("\t22\t", "\t2.2E+01\t"),
    "footnote": MAF + format_rows(" footnote   "),
    "wt and mt": format_rows("sampleName chroms starts wt mt", *ROWS),
    "sigprofiler": format_rows("Project Sample ID Genome mut_type chrom pos_start pos_end ref alt Type")
    + SIGPROFILER,
    "sigprofiler, no header": SIGPROFILER,
}


@pytest.mark.parametrize("form", FORMS)
def test_each_format_is_detected_and_gives_the_same_counts(write, genome, form):
    path = write("S", FORMS[form])
    assert is_variant_input(path)
    result = mutaprint.count(path, genome=genome)
    assert get_channel_counts(result, "S") == EXPECTED
    assert get_status_counts(result) == {"counted": 3}


def test_a_dataframe_is_read_as_a_table(genome):
    table = pd.DataFrame([row.split() for row in ROWS], columns=["sample", "chrom", "pos", "ref", "alt"])
    assert get_channel_counts(mutaprint.count(table, genome=genome)) == EXPECTED


@pytest.mark.parametrize(
    "content",
    [
        "MutationType\tchr\tS2\nA[C>A]A\t1\t2\n",
        "sample,A[C>A]A\n1,2\n",
        "",
        b"\x00\xff" * 9,
        b"\x1f\x8b\x08 cut",
    ],
)
def test_a_matrix_or_anything_else_is_not_variant_input(write, tmp_path, content):
    assert not is_variant_input(write("counts.tsv", content))
    assert not is_variant_input(tmp_path / "absent")
    assert is_variant_input(tmp_path)


def test_a_directory_is_read_without_its_indexes_logs_and_earlier_results(write, genome, tmp_path):
    expected = [write("a.vcf", VCF), write("b.vcf.gz", FORMS["bgzip"]), write("deeper/c.txt", MAF)]
    write("b.vcf.gz.tbi", b"".join(compress_bgzf(b"TBI\x01" + bytes(range(256)))))
    write("a.vcf.idx", b"\x1f\x8b\x00")
    write("caller.log", "1\t2\tstarted\n")
    write("empty.err", "")
    write("._a.vcf", b"\x00\x05")
    write("out/run.json", "{}")
    write("out/mutations.tsv", MAF.replace("S\t", "old\t"))
    result = mutaprint.count([tmp_path, expected[0]], genome=genome)
    assert (result.samples, result.inputs) == (["S", "a", "b"], expected)


def test_a_damaged_vcf_in_a_directory_is_an_error(write, genome, tmp_path):
    write("a.vcf", VCF)
    write("b.vcf", "<html>Not found</html>")
    with pytest.raises(InputError, match=r"b\.vcf: not a VCF"):
        mutaprint.count(tmp_path, genome=genome)


def test_a_sample_is_named_by_its_whole_file_name(write, genome):
    paths = [write(name, VCF) for name in ("P1.a.vcf", "P1.b.vcf.gz", "007.vcf")]
    assert mutaprint.count(paths, genome=genome).samples == ["007", "P1.a", "P1.b"]


def test_samples_merge_only_if_an_option_names_them(write, genome, tmp_path):
    for patient in ("P1", "P2"):
        write(f"{patient}/somatic.snvs.vcf", format_vcf("6 C T", "22 GG AA"))
        write(f"{patient}/somatic.indels.vcf", format_vcf("8 GC G"))
    with pytest.raises(InputError, match=r"would both be the sample 'somatic\.indels'.*`sample_pattern`"):
        mutaprint.count(tmp_path, genome=genome)
    assert (
        get_channel_counts(mutaprint.count(tmp_path / "P1", genome=genome, sample_name="one"), "one")
        == EXPECTED
    )
    result = mutaprint.count(tmp_path, genome=genome, sample_pattern=r"(P\d)/somatic")
    assert {name: get_channel_counts(result, name) for name in result.samples} == {
        "P1": EXPECTED,
        "P2": EXPECTED,
    }
    with pytest.raises(UsageError, match="finds no name"):
        mutaprint.count(tmp_path, genome=genome, sample_pattern="absent")


def test_tables_merge_on_a_real_name_and_not_on_a_placeholder(write, genome):
    def write_tables(name):
        return [write(f"{n}.maf", format_rows(MAF_COLUMNS, name + row[1:])) for n, row in enumerate(ROWS)]

    assert get_channel_counts(mutaprint.count(write_tables("P7"), genome=genome)) == EXPECTED
    with pytest.raises(InputError, match="placeholder 'TUMOR'"):
        mutaprint.count(write_tables("TUMOR"), genome=genome)


@pytest.mark.parametrize(
    ("barcode", "options"), [("__UNKNOWN__", {}), ("TUMOR", {"sample_pattern": r"(P\d)\.maf"})]
)
def test_a_placeholder_barcode_is_replaced_from_the_path(write, genome, barcode, options):
    paths = [
        write(f"P{n}.maf", format_rows(MAF_COLUMNS, *(barcode + row[1:] for row in ROWS[:n]))) for n in (1, 2)
    ]
    assert mutaprint.count(paths, genome=genome, **options).summary["counted"].to_dict() == {"P1": 1, "P2": 2}


@pytest.mark.parametrize("row", ["S 1 NA - NA", "S NA -1 NA NA", "S   TRUE ?", "S  13 G A", "S 1 . G A"])
def test_a_row_without_a_position_is_skipped(count_text, row):
    assert get_status_counts(count_text(MAF + format_rows(row))) == {"counted": 3, "no_position": 1}


def test_only_the_called_mutations_of_a_cbioportal_study_are_read(write, genome, tmp_path):
    write("study/meta_study.txt", "type_of_cancer: mixed\n")
    expected = write("study/data_mutations.txt", "#sequenced_samples: S\n" + MAF)
    for name in ("data_mutations_uncalled.txt", "data_mutations_mskcc.txt", "archive/old.maf"):
        write(f"study/{name}", MAF.replace("S\t", "T\t"))
    write(
        "study/data_cna_hg19.seg",
        format_rows("ID chrom loc.start loc.end num.mark seg.mean", "S 1 1 50 9 0.1"),
    )
    assert mutaprint.count(tmp_path / "study", genome=genome).inputs == [expected]
    for name, kind in (("mskcc", "EXTENDED"), ("uncalled", "UNCALLED")):
        metadata = f"genetic_alteration_type: MUTATION_{kind}\r\ndata_filename: data_mutations_{name}.txt\r\n"
        write(f"study/meta_mutations_{name}.txt", metadata)
    assert mutaprint.count(tmp_path / "study", genome=genome).samples == ["T"]


def test_a_table_with_no_known_sample_column_is_not_pooled(count_text):
    text = MAF.replace("Tumor_Sample_Barcode", "Biopsy")
    with pytest.raises(InputError, match="`sample_column`"):
        count_text(text)
    assert count_text(text, sample_column="Biopsy", name="x.maf").samples == ["S"]
    assert count_text(text, sample_name="all").samples == ["all"]


def test_sample_names_stay_text(count_text, tmp_path):
    names = ["007", "1e5", "<b>", "=1+1", "NA", "Müller"]
    text = format_rows(MAF_COLUMNS, *(f"{name} 1 6 C T" for name in names))
    assert count_text(text.encode("cp1252")).samples == sorted(names)
    count_text(text).save(tmp_path / "out")
    header = (tmp_path / "out" / "SBS96.tsv").read_text(encoding="utf-8").partition("\n")[0]
    assert header.split("\t") == ["MutationType", *(name.replace("=", "'=") for name in sorted(names))]


def test_unicode_equivalent_names_are_one_sample(count_text):
    text = MAF_COLUMNS.replace(" ", "\t") + "\n" + "M\u00fc 2\t1\t6\tC\tT\n" + "Mu\u0308\u00a02\t1\t8\tG\tA\n"
    assert count_text(text).summary["counted"].to_dict() == {"M\u00fc 2": 2}


def test_a_header_only_vcf_keeps_its_sample(write, genome):
    result = mutaprint.count(
        [write("a.vcf", format_vcf()), write("b.vcf", format_vcf("6 C T"))], genome=genome
    )
    assert {name: matrix.sum().tolist() for name, matrix in result.matrices.items()} == {
        "SBS96": [0, 1],
        "SBS1536": [0, 1],
        "DBS78": [0, 0],
        "ID83": [0, 0],
        "ID89": [0, 0],
    }
    assert get_channel_counts(mutaprint.count(write("a.vcf", format_vcf()), mutations=True)) == {}


def test_an_edited_input_is_read_again(count_text, tmp_path):
    count_text(format_vcf("6 C T")).save(tmp_path / "out")
    count_text(format_vcf("6 C A")).save(tmp_path / "out")
    saved = pd.read_csv(tmp_path / "out" / "SBS96.tsv", sep="\t", index_col=0)["S"]
    assert saved[saved > 0].to_dict() == {"A[C>A]A": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (VCF + format_rows("1 13 . G"), "line 6: has 4 columns where 8"),
        (VCF + "1\t13\t.\tG\tA\t.\tPA", "line 6: has 7 columns"),
        (VCF + format_rows("1 13 . G A . PASS . extra"), "line 6: has 9 columns"),
        (VCF + "\n\n" + format_rows("1 thirteen . G A . PASS ."), "line 8: the position 'thirteen'"),
        (VCF + format_rows("1 -13 . G A . PASS ."), "line 6: -13 cannot be a position"),
        (VCF + "\n" + format_rows("1 13 . G 0.5 . PASS ."), "line 7: ALT '0.5' is not an allele"),
        (VCF + format_vcf(samples="other"), "line 7: a second VCF"),
        (VCF.replace("\t", " "), "line 3: expected CHROM"),
        (MAF + format_rows("S 1 1.2E+08 G A"), "has lost digits"),
        (MAF + format_rows("S 1 12 TRUE A"), "line 5: REF 'TRUE'"),
        (MAF + format_rows(" 1 13 G A"), "line 5: the sample is missing"),
        (format_rows(*ROWS), "need a header row"),
        (format_rows("7 1 13 G A", "7 1 6 C T"), "need a header row"),
        (MAF + format_rows("S 1 12 G A extra"), "line 5: has 6 columns where 5"),
        (VCF + format_rows("1 . . G A . PASS ."), "line 6: the position '.'"),
        (MAF.replace("Reference_Allele", "Base"), "has no column for ref"),
        (FORMS["gzip"][:-12], "compressed file is truncated"),
        (b"".join(compress_bgzf(VCF.encode())[:-1]), "end-of-file marker is missing"),
        (gzip.compress(b"BCF\x02\x02"), "BCF file is truncated"),
        (VCF.replace("#CHROM", '"CHROM'), "line 2: expected CHROM"),
        ("", "empty"),
    ],
)
def test_malformed_input_gives_a_one_line_error_and_no_output(
    write, genome, run_cli, tmp_path, content, message
):
    path = write("bad.vcf", content)
    with pytest.raises(InputError, match=rf"bad\.vcf.*{message}"):
        mutaprint.count([write("good.vcf", VCF), path], genome=genome)
    outcome = run_cli("count", path, "--genome", genome, "-o", tmp_path / "out")
    assert (outcome.code, outcome.err.count("\n"), (tmp_path / "out").exists()) == (1, 1, False)


def test_a_missing_file_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        mutaprint.count(tmp_path / "absent.vcf")


@pytest.mark.parametrize(
    ("filler", "message"),
    [
        (b"A", "line 6: longer than the limit"),
        (b"\n", "compression ratio limit"),
        (format_rows("1 6 . C T . PASS .").encode(), "compression ratio limit"),
    ],
)
def test_a_gzip_bomb_or_an_endless_line_is_refused(count_text, monkeypatch, filler, message):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1 << 18)
    monkeypatch.setattr(blocks, "MAX_LINE_BYTES", 1 << 18)
    monkeypatch.setattr(blocks, "RATIO_GRACE_BYTES", 1 << 20)
    with pytest.raises(InputError, match=message):
        count_text(gzip.compress(VCF.encode() + filler * ((4 << 20) // len(filler))))


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (rows, "MAX_SKIPPED_LINES", "comment lines"),
        (layout, "MAX_HEADER_BYTES", "header is longer"),
        (tasks, "MAX_RECORDS", "past"),
        (tasks, "MAX_SAMPLES", "past"),
    ],
)
def test_input_past_a_limit_is_refused(count_text, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(InputError, match=message):
        count_text("#version 2.4\n" + MAF + format_rows("#", "#", "T 1 6 C T"))


@pytest.mark.parametrize(
    "header", ["Specimen Chr Position_(hg19) From To", "ModelID Chrom Start_GRCh38 Reference Variant"]
)
def test_column_names_may_end_in_a_build(count_text, header):
    assert get_channel_counts(count_text(format_rows(header, "S 1 6 C T"))) == {"A[C>T]A": 1}


def test_placeholders_for_a_missing_allele_position_or_stratum(count_text):
    header = "sample chr pos ref Tumor_Seq_Allele1 Tumor_Seq_Allele2 clone"
    text = format_rows(header, "S 1 6 C T NA NA", "S 1 8 G A . .", "S 1 0 G G A a")
    result = count_text(text, stratify_by="clone")
    assert (result.samples, get_status_counts(result)) == (["S.missing"], {"counted": 2, "no_position": 1})


@pytest.mark.parametrize("encode", [bytes, gzip.compress])
@pytest.mark.parametrize("record_count", [1, 20_000])
def test_the_run_records_the_hash_of_the_file_as_stored(count_text, encode, record_count):
    content = encode(format_vcf(*["6 C T"] * record_count).encode())
    assert list(count_text(content).run.inputs.values()) == [f"sha256:{hashlib.sha256(content).hexdigest()}"]
