"""FASTA and 2bit genomes, their indexes, and the cache."""

import gzip
import os
import time

import numpy as np
import pyfaidx
import pytest
from counting.builders import (
    SEQUENCE,
    compress_bgzf,
    encode_two_bit,
    format_fasta,
    format_vcf,
    get_channel_counts,
)

from mutaprint import InputError, OutputError
from mutaprint.io.genome import fasta as genome_fasta
from mutaprint.io.genome import open_genome

CONTIGS = {"chr1": SEQUENCE, "short": "NNacG", "chr2": SEQUENCE[:30].lower() + "NNN"}
FASTA = format_fasta(CONTIGS).encode()
GENOMES = {
    "plain": FASTA,
    "crlf": format_fasta(CONTIGS, newline="\r\n").encode(),
    "unwrapped": format_fasta(CONTIGS, width=99).rstrip().encode(),
    "two widths": "".join(
        format_fasta({name: CONTIGS[name]}, len(name)) for name in ("chr1", "short")
    ).encode()
    + format_fasta({"chr2": CONTIGS["chr2"]}, 11).encode(),
    "gzip": gzip.compress(FASTA),
    "bgzip": b"".join(compress_bgzf(FASTA)),
    "2bit": encode_two_bit(CONTIGS),
    "big-endian 2bit": encode_two_bit(CONTIGS, ">"),
    "long 2bit": encode_two_bit(CONTIGS, version=1),
}


def get_sequence(genome, name):
    contig = genome.find_contig(name)
    codes = genome.get_bases(np.array([contig]), np.arange(-1, genome.lengths[contig] + 1))
    return "".join("ACGTN|"[code] for code in codes)


@pytest.mark.parametrize("form", GENOMES)
def test_a_genome_is_read_with_nothing_written_beside_it(write, form):
    path = write("read-only/genome", GENOMES[form])
    path.parent.chmod(0o555)
    genome = open_genome(path)
    assert {name: get_sequence(genome, name) for name in CONTIGS} == {
        n: f"|{s.upper()}|" for n, s in CONTIGS.items()
    }
    assert (genome.find_contig("2"), genome.find_contig("3")) == (2, -1)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "replacement",
    [
        format_fasta(CONTIGS, width=9),
        format_fasta(CONTIGS).replace("a description", "other text"),
        format_fasta(CONTIGS).replace("chr1", "chr3"),
        format_fasta(CONTIGS, newline="\r\n"),
        format_fasta(CONTIGS | {"chr3": "ACGT"}),
        format_fasta(CONTIGS | {"chr2": CONTIGS["chr2"] + "A"}),
        format_fasta({"chr1": SEQUENCE}),
    ],
    ids=["line width", "header length", "name", "newlines", "added contig", "longer", "shorter"],
)
def test_a_stale_index_is_ignored_even_if_it_is_newer(write, replacement):
    path = write("genome.fa", FASTA)
    pyfaidx.Faidx(str(path)).close()
    write("genome.fa", replacement)
    os.utime(path, (0, 0))
    genome, expected = open_genome(path), open_genome(write("copy.fa", replacement))
    assert genome.names == expected.names
    assert [get_sequence(genome, name) for name in genome.names] == [
        get_sequence(expected, name) for name in genome.names
    ]


@pytest.mark.parametrize("index", ["", "chr1\t60", "<html>", "chr1\t60\t20\t0\t0\n"])
def test_a_malformed_index_is_ignored(write, index):
    write("genome.fa.fai", index)
    assert get_sequence(open_genome(write("genome.fa", FASTA)), "1") == f"|{SEQUENCE}|"


@pytest.mark.parametrize("form", ["plain", "crlf", "unwrapped", "two widths"])
def test_a_matching_index_is_used_without_the_cache(write, monkeypatch, tmp_path, form):
    monkeypatch.setenv("MUTAPRINT_CACHE", str(tmp_path / "cache"))
    path = write("genome.fa", GENOMES[form])
    pyfaidx.Faidx(str(path)).close()
    os.utime(tmp_path / "genome.fa.fai", (0, 0))
    assert get_sequence(open_genome(path), "1") == f"|{SEQUENCE}|"
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("name", ["genome.fa", "genome.fai", "genome.fa.checksum.json"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[:25],
        lambda content: content.replace(b"GATT", b"CCCC").replace(b"\t7\t", b"\t6\t"),
    ],
    ids=["truncated", "same size"],
)
def test_a_damaged_cache_is_rebuilt(write, monkeypatch, tmp_path, name, damage):
    monkeypatch.setenv("MUTAPRINT_CACHE", str(tmp_path / "cache"))
    path = write("genome.fa.gz", GENOMES["gzip"])
    open_genome(path)
    (cached_path,) = (tmp_path / "cache").rglob(name)
    status = cached_path.stat()
    time.sleep(0.02)  # File times advance by clock ticks.
    cached_path.write_bytes(damage(cached_path.read_bytes()))
    os.utime(cached_path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert get_sequence(open_genome(path), "1") == f"|{SEQUENCE}|"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a genome"),
        (format_vcf().encode(), "not a genome"),
        (b">1\nACG\nA\nACG\nACG\n", "cannot be indexed"),
        (gzip.compress(FASTA)[:-9], "truncated"),
        (encode_two_bit(CONTIGS)[:-3], "truncated"),
        (gzip.compress(b">1\n" + b"N" * 999_999), "decompresses to more"),
    ],
    ids=["empty", "vcf", "ragged", "truncated gzip", "truncated 2bit", "bomb"],
)
def test_a_damaged_genome_is_refused_every_time(write, monkeypatch, content, message):
    monkeypatch.setattr(genome_fasta, "RATIO_GRACE_BYTES", 1000)
    path = write("genome", content)
    for _ in range(2):
        with pytest.raises(InputError, match=message):
            open_genome(path)


def test_unwritable_cache_error_names_the_remedy(write, monkeypatch):
    monkeypatch.setenv("MUTAPRINT_CACHE", str(write("a file", "")))
    with pytest.raises(OutputError, match="MUTAPRINT_CACHE"):
        open_genome(write("genome.fa", FASTA))


@pytest.mark.parametrize(
    ("names", "is_human"),
    [
        (["20"], True),
        ([*(f"chr{n}" for n in range(1, 23)), "chrX", "chrUn_gl000220"], True),
        (["NC_000020.10"], True),
        ([*(f"chr{n}" for n in range(1, 20)), "chrX", "chrY"], False),
        (["I", "II", "III", "X"], False),
        (["scaffold_1"], False),
    ],
)
def test_species_is_inferred_from_contig_names(count_text, write, names, is_human):
    genome = write("genome.2bit", encode_two_bit(dict.fromkeys(names, SEQUENCE)))
    result = count_text(format_vcf(f"{names[0]}:6 C T"), genome=genome)
    assert (get_channel_counts(result), result.human) == ({"A[C>T]A": 1}, is_human)
