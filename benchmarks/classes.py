"""Speed and accuracy of the strand classes and of clustering, on simulated calls.

python benchmarks/classes.py [benchmark_strands] [benchmark_transcripts] [benchmark_clusters]
"""

import hashlib
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from count import CHR20, PEER_CODE, encode_bases, make_vcfs, read_chromosome_20, run_in_subprocess
from harness import DATA, MUTAPRINT, build_peer_command, print_table, run_parts, time_process
from xopen import xopen

from mutaprint.counting.clustering import ClusterClass, classify_clusters
from mutaprint.io.genome import UNKNOWN
from mutaprint.io.transcripts import read_transcripts

STRAND_DIRECTORY = DATA / "classes" / "strand"
STRAND_CLASSES = ("SBS96", "SBS1536", "SBS288", "SBS384", "SBS6144", "DBS78", "DBS186", "ID83", "ID415")
GENOME_BASES, CONTIG_COUNT = 3_000_000_000, 24
# Dispersed mutations; then the number and mean spacing of clusters of 6 to 29, and of 2 to 4.
CLUSTER_SCENARIOS = {
    "Quiet, 1 per Mb": (3_000, 20, 400, 50, 200),
    "10 per Mb": (30_000, 40, 300, 50, 50),
    "Hypermutated, 100 per Mb": (300_000, 100, 100, 50, 10),
    "300 per Mb": (900_000, 100, 50, 50, 5),
    "100 per Mb, diffuse clusters": (300_000, 100, 500, 50, 200),
    "100 per Mb, no clusters": (300_000, 0, 1, 0, 1),
}


def write_peer_genome(path: Path) -> None:
    """The peer's format: a byte for each base, with its transcription strand as N, T, U or B."""
    bases = encode_bases(read_chromosome_20())
    strands = np.zeros(len(bases), np.uint8)
    bed = pd.read_csv(STRAND_DIRECTORY / "GRCh37.chr20.transcripts.bed", sep="\t", header=None)
    for start, end, strand in bed[[1, 2, 5]].itertuples(index=False):
        strands[start:end] |= 2 if strand == "+" else 1
    path.parent.mkdir(parents=True)
    np.where(bases == UNKNOWN, 16 + strands, 4 * strands + bases).tofile(path)


def benchmark_strands() -> None:
    """A million records in 100 VCFs, beside SigProfilerMatrixGenerator."""
    with tempfile.TemporaryDirectory() as name:
        calls, volume, output = (Path(name, part) for part in ("vcf", "volume", "out"))
        chromosome = volume / "tsb" / "chr20" / "20.txt"
        run_in_subprocess(make_vcfs, calls, 100, 1_000_000)
        run_in_subprocess(write_peer_genome, chromosome)
        command = [*MUTAPRINT, "count", calls, "--genome", CHR20, "-o", output]
        command += ["--transcripts", STRAND_DIRECTORY / "GRCh37.chr20.gtf.gz"]
        timings = {
            "mutaprint": time_process(command, repeats=3),
            "mutaprint, with SBS6144": time_process([*command, "--extra-classes", "SBS6144"], repeats=2),
        }
        checksum = hashlib.md5(chromosome.read_bytes()).hexdigest()
        baseline = time_process(
            build_peer_command(PEER_CODE.format(checksum=checksum, directory=calls, volume=volume))
        )
        rows = {}
        for mutation_type in STRAND_CLASSES:
            (peer_path,) = (calls / "output").glob(f"*/peer.{mutation_type}.all")
            actual, expected = (
                pd.read_csv(path, sep="\t", index_col=0)
                for path in (output / f"{mutation_type}.tsv", peer_path)
            )
            rows[mutation_type] = [
                actual.to_numpy().sum(),
                expected.to_numpy().sum(),
                (actual != expected).to_numpy().sum(),
            ]
    print_table(
        "Agreement", pd.DataFrame.from_dict(rows, "index", columns=["mutaprint", "peer", "differing cells"])
    )
    table = pd.DataFrame({label: vars(timing) for label, timing in (timings | {"peer": baseline}).items()}).T
    table["speedup"], table["CPU speedup"] = (
        baseline.seconds / table["seconds"],
        baseline.cpu_seconds / table["cpu_seconds"],
    )
    print_table("Whole process", table, digits=2)


def write_gtf(path: Path) -> None:
    """The size of a GENCODE release: 250,000 transcripts in 3.5 million rows and 1.5 GB."""
    rng = np.random.default_rng(0)
    tags = "; ".join(f'tag "annotation_tag_{number}"' for number in range(10))
    with xopen(path, "wt", compresslevel=1, threads=0) as file:
        for index, start in enumerate(rng.integers(1, 100_000_000, 250_000).tolist()):
            biotype = "protein_coding" if index % 3 == 0 else "lncRNA"
            attributes = f'gene_id "G{index // 4:011}"; transcript_id "T{index:011}"; gene_type "{biotype}"; '
            attributes += f'transcript_type "{biotype}"; {tags};'
            for offset, feature in enumerate(["transcript", *["exon"] * 8, *["CDS"] * 5]):
                span = f"{start + offset * 1_000}\t{start + 20_000}"
                file.write(
                    f"chr{index % 22 + 1}\tx\t{feature}\t{span}\t.\t{'+-'[index % 4 // 2]}\t.\t{attributes}\n"
                )


def benchmark_transcripts() -> None:
    """Loading a gzipped whole-genome GTF, and loading it again."""
    rows = {}
    with tempfile.TemporaryDirectory() as name:
        os.environ["MUTAPRINT_CACHE"] = name
        write_gtf(path := Path(name, "genes.gtf.gz"))
        for label in ("First use", "Cached"):
            start, cpu_start = time.perf_counter(), time.process_time()
            read_transcripts(path)
            rows[label] = {
                "seconds": time.perf_counter() - start,
                "cpu_seconds": time.process_time() - cpu_start,
            }
        del os.environ["MUTAPRINT_CACHE"]
    print_table("Whole-genome GTF", pd.DataFrame(rows).T)


def simulate_clusters(rng: np.random.Generator, scenario: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Sorted genome coordinates, and whether each is in a planted cluster.

    The density of dispersed mutations is log-normal over 1 Mb windows, with a standard deviation of 0.5.
    """
    dispersed_count, large_count, large_spacing, small_count, small_spacing = scenario
    weights = rng.lognormal(0, 0.5, GENOME_BASES // 1_000_000)
    windows = rng.choice(len(weights), dispersed_count, p=weights / weights.sum())
    parts = [windows * 1_000_000 + rng.integers(1_000_000, size=dispersed_count)]
    for sizes, spacing in (
        (rng.integers(6, 30, large_count), large_spacing),
        (rng.integers(2, 5, small_count), small_spacing),
    ):
        parts += [rng.integers(GENOME_BASES) + rng.geometric(1 / spacing, size).cumsum() for size in sizes]
    coordinates, first_indices = np.unique(np.concatenate(parts), return_index=True)
    return coordinates, first_indices >= dispersed_count


def benchmark_clusters() -> None:
    """Precision and recall by mutation, over five genomes for each scenario."""
    rng, rows = np.random.default_rng(2027), {}
    for label, scenario in CLUSTER_SCENARIOS.items():
        correct = called = planted = 0
        for _ in range(5):
            coordinates, is_planted = simulate_clusters(rng, scenario)
            contig, position = np.divmod(coordinates, GENOME_BASES // CONTIG_COUNT)
            is_called = classify_clusters(np.zeros_like(contig), contig, position) != ClusterClass.DISPERSED
            correct, called, planted = (
                correct + (is_called & is_planted).sum(),
                called + is_called.sum(),
                planted + is_planted.sum(),
            )
        rates = {"precision": correct / called, "recall": correct / planted} if planted else {}
        rows[label] = {"planted": planted, "called": called, **rates}
    print_table("Planted clusters", pd.DataFrame.from_dict(rows, "index"))


if __name__ == "__main__":
    run_parts(benchmark_strands, benchmark_transcripts, benchmark_clusters)
