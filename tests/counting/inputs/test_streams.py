"""Standard input, pipes and BCF."""

import gzip
import os
import subprocess
import sys
from contextlib import contextmanager

import pysam
import pytest
from counting.builders import compress_bgzf, format_vcf, get_channel_counts, get_status_counts

import mutaprint
from mutaprint import InputError

HEADER = """##contig=<ID=1,length=60>
##FILTER=<ID=weak,Description="">
##FORMAT=<ID=GT,Number=1,Type=String,Description="">"""
VCF = format_vcf(
    "6 C T PASS . GT 0/0 0/1",
    "8 GC G PASS . GT 0/0 0/1",
    "13 G A weak . GT 0/0 0/1",
    samples="NORMAL P1",
    header=HEADER,
)


@pytest.fixture
def contents(write, tmp_path):
    with (
        pysam.VariantFile(write("source.vcf", VCF)) as source,
        pysam.VariantFile(tmp_path / "source.bcf", "wb", header=source.header) as target,
    ):
        for record in source:
            target.write(record)
    bcf = (tmp_path / "source.bcf").read_bytes()
    return {
        "vcf": VCF.encode(),
        "gzip": gzip.compress(VCF.encode()),
        "bcf": bcf,
        "raw bcf": gzip.decompress(bcf),
    }


@contextmanager
def open_pipe(content):
    """Yield the path that a shell's process substitution would give."""
    read_descriptor, write_descriptor = os.pipe()
    with os.fdopen(read_descriptor, "rb"):
        with os.fdopen(write_descriptor, "wb") as file:
            file.write(content)
        yield f"/dev/fd/{read_descriptor}"


@pytest.mark.parametrize("form", ["vcf", "gzip", "bcf", "raw bcf"])
def test_a_pipe_gives_the_counts_of_a_file(write, genome, contents, form):
    expected = mutaprint.count(write("P1.bcf", contents[form]), genome=genome)
    with open_pipe(contents[form]) as path:
        result = mutaprint.count(path, genome=genome)
    assert (
        get_status_counts(result, "P1") == get_status_counts(expected, "P1") == {"counted": 2, "filtered": 1}
    )
    assert get_channel_counts(result) == get_channel_counts(expected)


def test_standard_input_is_read_by_the_command(genome, contents, tmp_path):
    command = [sys.executable, "-m", "mutaprint", "count", "-", "--genome", genome, "-o", tmp_path / "out"]
    subprocess.run(command, input=contents["bcf"], check=True, timeout=120)
    assert (tmp_path / "out" / "summary.tsv").read_text().splitlines()[1].startswith("P1\t3\t2\t")


def test_two_unnamed_pipes_need_a_sample_name(genome):
    texts = [format_vcf("6 C T").encode(), format_vcf("8 GC G").encode()]
    with open_pipe(texts[0]) as first, open_pipe(texts[1]) as second:
        assert get_status_counts(mutaprint.count([first, second], genome=genome, sample_name="P1"), "P1") == {
            "counted": 2
        }
    with (
        open_pipe(texts[0]) as first,
        open_pipe(texts[1]) as second,
        pytest.raises(InputError, match="sample_name"),
    ):
        mutaprint.count([first, second], genome=genome)


def test_a_truncated_or_empty_stream_is_an_error(genome, contents):
    for content in (
        b"",
        contents["gzip"][:-9],
        contents["raw bcf"][:-9],
        b"".join(compress_bgzf(VCF.encode())[:-1]),
    ):
        with open_pipe(content) as path, pytest.raises(InputError, match=r"empty|truncated"):
            mutaprint.count(path, genome=genome)
