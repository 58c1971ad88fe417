"""The build that an input states, and downloading a named one."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from counting.builders import (
    MAF_COLUMNS,
    SEQUENCE,
    encode_two_bit,
    format_fasta,
    format_rows,
    format_vcf,
    get_channel_counts,
)

import mutaprint
from mutaprint import InputError
from mutaprint.common import progress
from mutaprint.io.genome import download, open_genome
from mutaprint.io.variants import VariantReader, VariantReadOptions, find_sources, resolve_build

GENOME = encode_two_bit({"chr1": SEQUENCE, "chr2": "ACGT" * 1_500_000})
GENOME_PATH, CHECKSUM_PATH = "/hg19/bigZips/hg19.2bit", "/hg19/bigZips/md5sum.txt"


def read_build(path):
    reader = VariantReader(VariantReadOptions())
    for batch in reader.read_batches(find_sources([path])):
        reader.summary.update(batch.parse()[2])
    return resolve_build(reader.summary, None)


@pytest.mark.parametrize(
    ("header", "name", "is_human"),
    [
        ("##reference=file:///data/Homo_sapiens_assembly38.fasta", "GRCh38", True),
        ("##reference=/mm10_project/human_g1k_v37.fasta", "GRCh37", True),
        ("##reference=/genomes/GRCm39/genome.fa", "mm39", False),
        ("##reference=hg38_and_mm10.fa", "GRCh38", True),
        ("##reference=hg19.fa\n##contig=<ID=chr1,length=248956422>", "GRCh38", True),
        ("##contig=<ID=chr19,length=61431566>", "mm10", False),
        ("##contig=<ID=1,length=60,assembly=mRatBN7.2>", "rn7", False),
        ('##contig=<ID=1,length=60,species="Canis familiaris">', "Canis familiaris", False),
        ('##VEP="v110" cache="/x" assembly="GRCz11"', "GRCz11", False),
        ("##reference=/data/comm10/ref.fa", None, None),
    ],
)
def test_the_build_of_a_vcf(write, header, name, is_human):
    build = read_build(write("S.vcf", format_vcf("6 C T", header=header)))
    assert (build and build.name, build and build.is_human) == (name, is_human)


@pytest.mark.parametrize(
    ("values", "name"),
    [
        (["37", "hg19"], "GRCh37"),
        (["", "GRCm38"], "mm10"),
        (["GRCh37", "GRCh38"], None),
        (["GRCh38", "canFam3"], "canFam3"),
    ],
)
def test_the_build_of_a_table_comes_from_all_its_rows(write, values, name):
    text = format_rows(f"NCBI_Build {MAF_COLUMNS} CONTEXT", *(f"{value} S 1 6 C T ACA" for value in values))
    build = read_build(write("S.maf", text))
    assert (build and build.name) == name


def test_the_build_of_a_genome_comes_from_its_description_or_name(write):
    assert (
        open_genome(write("a.fa", ">1 dna:chromosome chromosome:GRCm39:1:1:4:1\nACGT\n")).build.name == "mm39"
    )
    assert open_genome(write("hg38.fa", format_fasta({"1": SEQUENCE}))).build.name == "GRCh38"


class GenomeHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
        start *= self.server.supports_ranges
        self.server.requests.append((self.path, start))
        if (content := self.server.files.get(self.path)) is None:
            self.send_error(404)
            return
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(content) - start))
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        self.end_headers()
        self.wfile.write(content[start : self.server.disconnect_offset])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), GenomeHandler) as server:
        listing = f"{'0' * 32}  hg19.2bit.bpt\n{hashlib.md5(GENOME).hexdigest()}  hg19.2bit\n"
        server.files = {GENOME_PATH: GENOME, CHECKSUM_PATH: listing.encode()}
        server.requests, server.disconnect_offset, server.supports_ranges = [], None, True
        monkeypatch.setenv("MUTAPRINT_GENOME_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("MUTAPRINT_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "RETRY_COUNT", 0)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_named_build_is_downloaded_once_with_progress(server, count_text):
    advances = []

    @contextmanager
    def record_progress(label, total):
        yield lambda amount: advances.append(amount / total if "Downloading" in label else 0)

    with progress.display.set(record_progress):
        assert get_channel_counts(count_text(format_vcf("6 C T"), genome="GRCh37")) == {"A[C>T]A": 1}
    assert sum(advances) == pytest.approx(1)
    assert open_genome("hg19").build.name == "GRCh37"
    assert server.requests == [(CHECKSUM_PATH, 0), (GENOME_PATH, 0)]


@pytest.mark.parametrize("supports_ranges", [True, False])
def test_an_interrupted_download_resumes_or_restarts(server, supports_ranges):
    server.disconnect_offset, server.supports_ranges = len(GENOME) - 1000, supports_ranges
    with pytest.raises(InputError, match="again to resume"):
        open_genome("GRCh37")
    server.disconnect_offset = None
    assert open_genome("GRCh37").path.read_bytes() == GENOME
    assert (server.requests[-1][1] > len(GENOME) / 2) == supports_ranges


def test_a_download_with_the_wrong_checksum_is_deleted(server, tmp_path):
    server.files[GENOME_PATH] = GENOME[:-1] + b"\0"
    with pytest.raises(InputError, match="MD5 checksum"):
        open_genome("GRCh37")
    assert not list(tmp_path.rglob("*.2bit*"))


def test_a_damaged_download_is_replaced(server):
    open_genome("GRCh37").path.write_bytes(GENOME[:1000])
    assert open_genome("GRCh37").path.read_bytes() == GENOME


def test_a_build_with_no_published_checksum_is_not_downloaded(server):
    with pytest.raises(InputError, match="404"):
        open_genome("GRCh38")
    server.files[CHECKSUM_PATH] = b"<html>"
    with pytest.raises(InputError, match="lists no checksum"):
        open_genome("GRCh37")
    assert (GENOME_PATH, 0) not in server.requests


def test_nothing_is_downloaded_unless_a_build_is_named(server, write, monkeypatch, tmp_path):
    calls = write("S.vcf", format_vcf("6 C T", header="##reference=GRCh37"))
    for genome in (None, "hg19.fa", "GRCh36"):
        with pytest.raises(InputError, match="`genome`"):
            mutaprint.count(calls, genome=genome)
    monkeypatch.chdir(tmp_path)
    write("GRCh37", format_fasta({"1": SEQUENCE}))
    assert get_channel_counts(mutaprint.count(calls, genome="GRCh37")) == {"A[C>T]A": 1}
    assert server.requests == []


@pytest.mark.parametrize(
    "text",
    [
        format_vcf("6 C T", header="##contig=<length=195471971,ID=1>"),
        format_vcf("6 C T", header='##GATKCommandLine=<ID=Mutect2,CommandLine="--reference /a/GRCm39.fa">'),
        format_rows("sample chr pos ref alt Organism", "S 1 6 C T mouse"),
    ],
)
def test_a_species_may_be_stated_in_a_command_line_or_a_column(count_text, text):
    assert not count_text(text).human
