"""Reading transcripts and replication directions, as each source writes them."""

import gzip

import pytest
from counting.builders import format_rows, format_vcf
from hypothesis import given
from hypothesis import strategies as st

from mutaprint import InputError, UsageError
from mutaprint.io import transcripts
from mutaprint.io.replication import read_replication
from mutaprint.io.strand_annotation import StrandedInterval, compute_coverage_steps
from mutaprint.io.transcripts import read_transcripts


def build_gff(*rows, header=""):
    """Rows are `feature start end strand attributes`."""
    cells = (row.split(" ", 4) for row in rows)
    return header + "".join(
        f"chr1\tx\t{kind}\t{start}\t{end}\t.\t{strand}\t.\t{rest}\n"
        for kind, start, end, strand, rest in cells
    )


def get_steps(annotation):
    return {contig: steps.tolist() for contig, steps in annotation.steps.items()}


# Each file has a coding transcript on + over 11-30, one on - over 21-40, and a non-coding one over 45-50.
EXPECTED_STEPS = {"1": [[10, 1], [20, 3], [30, 2], [40, 0]]}
FILES = {
    "ensembl-gtf": build_gff(
        'gene 1 55 + gene_id "g"; gene_biotype "protein_coding";',
        'transcript 11 30 + gene_id "g"; gene_biotype "protein_coding"; transcript_biotype "protein_coding";',
        'exon 11 12 + gene_id "g"; transcript_biotype "protein_coding";',
        'transcript 45 50 + gene_biotype "protein_coding"; transcript_biotype "retained_intron";',
        'transcript 21 40 - gene_id "h"; gene_biotype "protein_coding"; transcript_biotype "protein_coding";',
        header="#!genome-build GRCh38.p14\n",
    ),
    "gencode-gff3": build_gff(
        "transcript 11 30 + ID=a;gene_type=protein_coding;transcript_type=protein_coding",
        "transcript 21 40 - ID=b;gene_type=protein_coding;transcript_type=protein_coding",
        "transcript 45 50 + ID=c;gene_type=lncRNA;transcript_type=lncRNA",
        header="##gff-version 3\n",
    ),
    "ensembl-gff3": build_gff(
        "chromosome 1 60 . ID=chromosome:1",
        "mRNA 11 30 + ID=transcript:a;biotype=protein_coding",
        "mRNA 21 40 - ID=transcript:b;biotype=protein_coding",
        "mRNA 45 50 + ID=transcript:c;biotype=nonsense_mediated_decay",
    )
    + "###\n##FASTA\n>1\nACGT\n",
    "refseq-gff3": build_gff(
        "transcript 45 50 + ID=rna-c;gbkey=misc_RNA",
        "mRNA 11 30 + ID=rna-a;gbkey=mRNA",
        "mRNA 21 40 - ID=rna-b",
    ).replace("chr1", "NC_000001.11"),
    "refseq-gtf": build_gff(
        'transcript 11 30 + gene_id "a"; transcript_biotype "mRNA";',
        'transcript 21 40 - gene_id "b"; transcript_biotype "mRNA";',
        'transcript 45 50 + gene_id "a"; transcript_biotype "transcript";',
    ),
    "ucsc-gtf": build_gff(
        'transcript 11 30 + gene_id "g"; transcript_id "a";',
        'CDS 12 20 + gene_id "g"; transcript_id "a";',
        'transcript 45 50 + gene_id "g"; transcript_id "c";',
        'transcript 21 40 - gene_id "h"; transcript_id "b";',
        'CDS 22 30 - gene_id "h"; transcript_id "b";',
    ),
    "exons-only-gtf": build_gff(
        'exon 11 14 + gene_id "g"; transcript_id "a";',
        'CDS 12 14 + gene_id "g"; transcript_id "a";',
        'exon 28 30 + gene_id "g"; transcript_id "a";',
        'exon 38 40 - gene_id "h"; transcript_id "b";',
        'exon 21 25 - gene_id "h"; transcript_id "b";',
        'CDS 22 25 - gene_id "h"; transcript_id "b";',
        'exon 45 50 + gene_id "i"; transcript_id "c";',
    ),
    "gtf-without-biotypes": build_gff(
        'transcript 11 30 + transcript_id "a";', 'transcript 21 40 - transcript_id "b";'
    ),
    "bed6": format_rows("track name=genes", "1 10 30 a 0 +", "chr1 20 40 b 0 -", "1 44 50 c 0 ."),
    "bed4": format_rows("chrom start end strand", "1 10 30 +", "1 20 40 -"),
    "bed12": format_rows("1 10 30 a 0 + 12 28 0", "1 20 40 b 0 - 22 38 0", "1 44 50 c 0 + 50 50 0"),
}


@pytest.mark.parametrize("name", FILES)
def test_each_dialect_gives_its_coding_transcripts(write, name):
    windows_text = "\ufeff" + FILES[name].replace("\n", "\r\n")
    for content in (FILES[name], gzip.compress(FILES[name].encode()), windows_text):
        assert get_steps(read_transcripts(write("annotation", content))) == EXPECTED_STEPS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no protein-coding transcript"),
        (build_gff('gene 1 9 + gene_biotype "protein_coding";'), "no protein-coding transcript"),
        (build_gff("mRNA 1 9 + ID=a", "mRNA 9 1 + ID=b"), "line 2: expected 1 <= start <= end"),
        (build_gff("mRNA 1 9 + ID=a") + "chr1\tx\tmRNA\t4", "line 2: expected 9 tab-separated columns"),
        (format_rows("1 10 30 a"), "line 1: .*strand"),
        (gzip.compress(FILES["ensembl-gtf"].encode())[:-20], "truncated"),
    ],
    ids=["empty", "genes-only", "reversed", "cut-row", "no-strand", "cut-gzip"],
)
def test_malformed_transcripts_raise_an_error_that_names_the_file(write, content, message):
    with pytest.raises(InputError, match=f"genes.gtf.*{message}"):
        read_transcripts(write("genes.gtf", content))


def test_cache_is_used_until_the_file_changes_or_the_entry_is_damaged(write, tmp_path, monkeypatch):
    monkeypatch.setenv("MUTAPRINT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(transcripts, "MIN_CACHED_BYTES", 0)
    parsed_paths, parse = [], transcripts._parse_transcripts
    monkeypatch.setattr(
        transcripts, "_parse_transcripts", lambda path: parsed_paths.append(path) or parse(path)
    )
    path = write("genes.gtf", FILES["ensembl-gtf"])
    first, second = read_transcripts(path), read_transcripts(path)
    assert (get_steps(second), second.build_label, len(parsed_paths)) == (EXPECTED_STEPS, "GRCh38.p14", 1)
    assert first.describe() == second.describe()
    (entry,) = (tmp_path / "cache" / "transcripts").iterdir()
    entry.write_bytes(entry.read_bytes().replace((30).to_bytes(8, "little"), (31).to_bytes(8, "little")))
    assert get_steps(read_transcripts(path)) == EXPECTED_STEPS
    path.write_text(format_rows("2 0 5 a 0 +"))
    assert get_steps(read_transcripts(path)) == {"2": [[0, 1], [5, 0]]}


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 8), st.booleans()), min_size=1), st.booleans())
def test_steps_give_the_coverage_of_each_base(rows, allow_overlaps):
    intervals = [
        StrandedInterval("1", start, start + length, is_forward) for start, length, is_forward in rows
    ]
    steps = compute_coverage_steps(intervals, allow_overlaps=allow_overlaps)["1"].tolist()
    for position in range(30):
        codes = [1 if item.is_forward else 2 for item in intervals if item.start <= position < item.end]
        expected = sum(set(codes)) if allow_overlaps or len(codes) == 1 else 0
        assert [0, *(coverage for start, coverage in steps if start <= position)][-1] == expected


def test_replication_file_may_have_a_header_and_further_columns(write):
    path = write(
        "directions.bed", format_rows("Chr Start Stop Class Ratio", "1 0 10 left 0.3", "1 5 20 RIGHT 0.1")
    )
    assert get_steps(read_replication(path)) == {"1": [[0, 1], [5, 0], [10, 2], [20, 0]]}
    with pytest.raises(InputError, match=r"timing.bed, line 1: .*left or right.*'early'"):
        read_replication(write("timing.bed", format_rows("1 0 10 early")))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("7 0 10 a 0 +", "none of its contigs"),
        ("X 0 10 a 0 +", "none of the calls' contigs"),
        ("1 0 61 a 0 +", "same build"),
    ],
)
def test_annotation_of_another_genome_is_an_error(count_text, write, row, message):
    with pytest.raises(InputError, match=f"genes.bed.*{message}"):
        count_text(format_vcf("6 C T"), transcripts=write("genes.bed", format_rows(row)))


def test_extra_class_needs_its_annotation_and_a_known_name(count_text):
    with pytest.raises(UsageError, match="SBS6144 needs `transcripts`"):
        count_text(format_vcf("6 C T"), extra_classes="sbs6144")
    with pytest.raises(UsageError, match=r"unknown class 'SBS7'.*SBS6144"):
        count_text(format_vcf("6 C T"), extra_classes="SBS7")


def test_calls_on_chromosome_23_get_the_strands_of_x(count_text, write):
    result = count_text(
        format_vcf("23:6 C T"), transcripts=write("genes.bed", format_rows("chrX 0 10 a 0 +"))
    )
    assert result.matrices["SBS384"].loc["U:A[C>T]A", "S"] == 1


def test_annotation_that_states_another_build_is_an_error(count_text, write):
    calls = format_vcf("6 C T", header="##reference=file:///references/hg19.fa")
    with pytest.raises(InputError, match=r"genes.gtf: is for the build GRCh38, and the calls are on hg19"):
        count_text(calls, transcripts=write("genes.gtf", FILES["ensembl-gtf"]))
