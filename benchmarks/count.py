"""Speed and memory of `mutaprint count`, beside SigProfilerMatrixGenerator and 0.1.0. Inputs are simulated.

python benchmarks/count.py [release] [peer] [small] [tiny] [maf] [genome] [tenfold]
With no names, all but tenfold.
"""

import compileall
import gzip
import hashlib
import multiprocessing
import os
import shutil
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from harness import (
    DATA,
    MUTAPRINT,
    ROOT,
    build_peer_command,
    build_release_command,
    print_table,
    time_process,
)

from mutaprint.io.genome import BASE_CODES, UNKNOWN

CHR20 = DATA / "genome" / "GRCh37.chr20.fa.gz"
VCF_HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
INDEL_FRACTION = 0.1
MUTECT2_HEADER = "##source=Mutect2\n##normal_sample=N\n##tumor_sample=T\n"
PEER_CODE = """
from SigProfilerMatrixGenerator.scripts import SigProfilerMatrixGeneratorFunc as generator
from SigProfilerMatrixGenerator.scripts import reference_genome_manager
reference_genome_manager.CHECKSUMS["chr20"] = {{"20": "{checksum}"}}
generator.SigProfilerMatrixGeneratorFunc("peer", "chr20", "{directory}/", plot=False, volume="{volume}")
"""


def read_chromosome_20() -> str:
    with gzip.open(CHR20, "rt") as file:
        return file.read().partition("\n")[2].replace("\n", "").upper()


def encode_bases(sequence: str) -> np.ndarray:
    return np.frombuffer(sequence.encode().translate(BASE_CODES), np.uint8)


def simulate_calls(sequence: str, records: int, seed: int = 0) -> pd.DataFrame:
    """Substitutions and anchored indels of 1 to 20 bases, at random positions away from any N."""
    rng, codes = np.random.default_rng(seed), encode_bases(sequence)
    starts = rng.integers(200, len(codes) - 200, int(records * 1.2) + 100)
    has_no_gap = np.all([codes[starts + offset] < UNKNOWN for offset in (-150, 0, 150)], axis=0)
    starts = starts[has_no_gap][:records]
    letters = np.array(list("ACGT"), object)
    ref, alt = letters[codes[starts]], letters[(codes[starts] + rng.integers(1, 4, records)) % 4]
    indels = np.flatnonzero(rng.random(records) < INDEL_FRACTION)
    sizes, insert_starts = np.minimum(rng.geometric(0.4, len(indels)), 20), rng.choice(starts, len(indels))
    for row, start, size, source in zip(indels, starts[indels], sizes, insert_starts, strict=True):
        if row % 2:
            ref[row], alt[row] = sequence[start : start + size + 1], ref[row]
        else:
            alt[row] = ref[row] + sequence[source : source + size]
        while ref[row][-1] == alt[row][-1]:  # Left-aligned, as callers write them and as the peer expects.
            starts[row] -= 1
            ref[row], alt[row] = (sequence[starts[row]] + allele[:-1] for allele in (ref[row], alt[row]))
    return pd.DataFrame({"chrom": "20", "pos": starts + 1, "ref": ref, "alt": alt})


def write_vcfs(calls: pd.DataFrame, directory: Path, files: int) -> None:
    directory.mkdir()
    calls = calls.assign(file=np.arange(len(calls)) % files).sort_values(["file", "chrom", "pos"])
    fields = (calls[name].tolist() for name in ("chrom", "pos", "ref", "alt"))
    lines = np.array(
        [f"{c}\t{p}\t.\t{r}\t{a}\t.\tPASS\t.\n" for c, p, r, a in zip(*fields, strict=True)], object
    )
    for number, part in enumerate(np.array_split(lines, files)):
        (directory / f"T{number:05}.vcf").write_text(VCF_HEADER + "".join(part))


def make_vcfs(directory: Path, files: int, records: int) -> None:
    write_vcfs(simulate_calls(read_chromosome_20(), records), directory, files)


def make_large_vcfs(directory: Path, record_count: int) -> None:
    """The same calls with no annotation, and as Mutect2 writes them for a pair, plain and compressed."""
    make_vcfs(directory, 1, record_count)
    sites_path = (directory / "T00000.vcf").rename(directory / "sites.vcf")
    rng = np.random.default_rng(3)
    annotations = [
        f"DP={ref + alt + normal};ECNT=1;MBQ=30,30;MMQ=60,60;"
        f"NLOD={normal * 0.3:.2f};POPAF=6.00;TLOD={alt * 2.7:.2f}"
        f"\tGT:AD:AF:DP\t0/0:{normal},0:0.02:{normal}\t0/1:{ref},{alt}:{alt / (ref + alt):.3f}:{ref + alt}\n"
        for ref, alt, normal in rng.integers([20, 3, 20], [90, 50, 60], (10_007, 3)).tolist()
    ]
    with sites_path.open() as sites, (directory / "mutect2.vcf").open("w") as file:
        file.write(next(sites) + MUTECT2_HEADER + next(sites).replace("\n", "\tFORMAT\tN\tT\n"))
        file.writelines(line[:-2] + annotations[index % len(annotations)] for index, line in enumerate(sites))
    with (
        (directory / "mutect2.vcf").open("rb") as file,
        gzip.open(directory / "mutect2.vcf.gz", "wb", 3) as target,
    ):
        shutil.copyfileobj(file, target)


def make_maf(path: Path, millions: int) -> None:
    """10,000 samples in no order. Each million rows are the same calls, assigned to other samples."""
    calls = simulate_calls(read_chromosome_20(), 1_000_000)
    barcodes = pa.array([f"TCGA-AA-{number:04}-01A-11D-0000-08" for number in range(10_000)])
    columns = {
        "Hugo_Symbol": "Unknown",
        "NCBI_Build": "GRCh37",
        "Chromosome": calls["chrom"],
        "Start_Position": calls["pos"],
        "End_Position": calls["pos"],
        "Variant_Classification": "Missense_Mutation",
        "Reference_Allele": calls["ref"],
        "Tumor_Seq_Allele1": calls["ref"],
        "Tumor_Seq_Allele2": calls["alt"],
    }
    table, rng = pa.table(pd.DataFrame(columns)), np.random.default_rng(1)
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    with path.open("wb") as file:
        file.write("\t".join([*columns, "Tumor_Sample_Barcode\n"]).encode())
        for _ in range(millions):
            samples = barcodes.take(rng.integers(len(barcodes), size=len(table)))
            pyarrow.csv.write_csv(table.append_column("sample", samples), file, options)


def make_large_genome(fasta: Path, directory: Path) -> None:
    """3 Gb in 24 chromosomes and 3,000 scaffolds, each a repeat of one random tile; a million calls on it."""
    rng, tile_bases = np.random.default_rng(2), 6_000_000
    tile = np.frombuffer(b"ACGT", np.uint8)[rng.integers(4, size=tile_bases)].tobytes().decode()
    wrapped = "".join(tile[start : start + 60] + "\n" for start in range(0, tile_bases, 60)).encode()
    with fasta.open("wb") as file:
        for number in range(24):
            file.writelines([f">chr{number + 1}\n".encode(), *[wrapped] * 20])
        for number in range(3_000):
            file.writelines([f">scaffold_{number}\n".encode(), wrapped[: 61 * 700]])
    calls = simulate_calls(tile, 1_000_000)
    on_scaffold = calls["pos"] < 41_000
    calls["chrom"] = [
        f"scaffold_{number}" if short else f"chr{number % 24 + 1}"
        for number, short in zip(rng.integers(3_000, size=len(calls)), on_scaffold, strict=True)
    ]
    calls["pos"] += rng.integers(20, size=len(calls)) * tile_bases * ~on_scaffold
    write_vcfs(calls, directory, 100)


def make_peer_genome(path: Path) -> None:
    codes = encode_bases(read_chromosome_20())
    path.parent.mkdir(parents=True)
    np.where(codes == UNKNOWN, np.uint8(16), codes).tofile(path)


def run_in_subprocess(function, *arguments) -> None:
    """Make inputs in another process, as a child's peak memory starts from its parent's."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply(function, arguments)


def time_count(work_directory: Path, variants: Path, genome: Path = CHR20, repeats: int = 1) -> dict:
    command = [*MUTAPRINT, "count", variants, "--genome", genome, "-o", work_directory / "out"]
    return asdict(time_process(command, repeats=repeats))


def time_small_file(work_directory: Path) -> dict:
    run_in_subprocess(make_vcfs, work_directory / "vcf", 1, 50)
    return {"One VCF of 50 records": time_count(work_directory, work_directory / "vcf", repeats=3)}


def compare_with_peer(work_directory: Path) -> dict:
    directory, chromosome = work_directory / "vcf", work_directory / "volume" / "tsb" / "chr20" / "20.txt"
    run_in_subprocess(make_vcfs, directory, 100, 1_000_000)
    run_in_subprocess(make_peer_genome, chromosome)
    own_timing = time_count(work_directory, directory, repeats=3)
    with chromosome.open("rb") as file:
        checksum = hashlib.file_digest(file, "md5").hexdigest()
    peer_timing = asdict(
        time_process(
            build_peer_command(
                PEER_CODE.format(checksum=checksum, directory=directory, volume=work_directory / "volume")
            )
        )
    )
    show_agreement(work_directory / "out", directory / "output")
    print(f"\nmutaprint is {peer_timing['seconds'] / own_timing['seconds']:.0f} times as fast", end=" ")
    print(f"({peer_timing['cpu_seconds'] / own_timing['cpu_seconds']:.0f} times in CPU seconds).")
    return {"100 VCFs, a million records": own_timing, "The same, SigProfilerMatrixGenerator": peer_timing}


def compare_with_release(work_directory: Path) -> dict:
    """One VCF of two million records, by this version and by the release, and a quarter of it for memory."""
    compileall.compile_dir(ROOT / "src", quiet=1)
    commands = {"this version": MUTAPRINT, "0.1.0": build_release_command()}
    run_in_subprocess(make_large_vcfs, work_directory / "vcf", 2_000_000)
    run_in_subprocess(make_vcfs, work_directory / "quarter", 1, 500_000)
    rows = {}
    for path in (work_directory / "quarter", *sorted((work_directory / "vcf").iterdir())):
        timings = {
            version: time_process(
                [*command, "count", path, "--genome", CHR20, "-o", work_directory / version], repeats=3
            )
            for version, command in commands.items()
        }
        matrices = {(work_directory / version / "SBS1536.tsv").read_bytes() for version in commands}
        speedup = timings["0.1.0"].seconds / timings["this version"].seconds
        print(f"{path.name}: {speedup:.2f} times as fast as 0.1.0; equal SBS1536: {len(matrices) == 1}")
        rows |= {f"{path.name}, {version}": asdict(timing) for version, timing in timings.items()}
    return rows


def show_agreement(own_directory: Path, peer_directory: Path) -> None:
    rows = {}
    for kind, name in (("SBS", "SBS96"), ("SBS", "SBS1536"), ("DBS", "DBS78"), ("ID", "ID83")):
        own_matrix, peer_matrix = (
            pd.read_csv(path, sep="\t", index_col=0)
            for path in (own_directory / f"{name}.tsv", peer_directory / kind / f"peer.{name}.all")
        )
        rows[name] = [
            table.to_numpy().sum()
            for table in (own_matrix, peer_matrix, own_matrix.sub(peer_matrix, fill_value=0).abs())
        ]
    columns = ["mutaprint", "SigProfilerMatrixGenerator", "sum of differences"]
    print_table("Mutations counted", pd.DataFrame.from_dict(rows, "index", columns=columns), digits=0)


def time_many_files(work_directory: Path) -> dict:
    run_in_subprocess(make_vcfs, work_directory / "vcf", 10_000, 100_000)
    return {"10,000 VCFs of 10 records": time_count(work_directory, work_directory / "vcf")}


def time_large_maf(work_directory: Path) -> dict:
    run_in_subprocess(make_maf, work_directory / "calls.maf", 10)
    return {"One MAF of 10 million rows": time_count(work_directory, work_directory / "calls.maf")}


def time_large_genome(work_directory: Path) -> dict:
    fasta, directory = work_directory / "genome.fa", work_directory / "vcf"
    run_in_subprocess(make_large_genome, fasta, directory)
    return {
        "3 Gb genome, first use (indexing it)": time_count(work_directory, directory / "T00000.vcf", fasta),
        "3 Gb genome, a million records": time_count(work_directory, directory, fasta),
    }


def time_tenfold(work_directory: Path) -> dict:
    run_in_subprocess(make_vcfs, work_directory / "vcf", 1_000, 10_000_000)
    return {"1,000 VCFs, 10 million records": time_count(work_directory, work_directory / "vcf")}


CASES = {
    "release": compare_with_release,
    "peer": compare_with_peer,
    "small": time_small_file,
    "tiny": time_many_files,
    "maf": time_large_maf,
    "genome": time_large_genome,
}


def main(names: list[str]) -> None:
    rows = {}
    with tempfile.TemporaryDirectory() as cache_directory:
        os.environ["MUTAPRINT_CACHE"] = cache_directory
        (empty := Path(cache_directory, "empty.vcf")).write_text(VCF_HEADER)
        rows["Chromosome 20, first use (decompressing it)"] = time_count(Path(cache_directory), empty)
        for name in names or CASES:
            with tempfile.TemporaryDirectory() as work_directory:
                rows |= {**CASES, "tenfold": time_tenfold}[name](Path(work_directory))
    table = pd.DataFrame.from_dict(rows, "index").set_axis(["seconds", "CPU seconds", "peak MB"], axis=1)
    print_table("Whole process", table.round({"peak MB": 0}).astype({"peak MB": int}), digits=2)


if __name__ == "__main__":
    main(sys.argv[1:])
