"""Time and peak memory of every command and function: python benchmarks/speed.py [PART...]

Inputs are atlas genomes with fresh Poisson noise, or simulated calls. Other scripts time their own peers.
"""

import tempfile
import time
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from count import CHR20, make_vcfs, run_in_subprocess
from harness import (
    DATA,
    MUTAPRINT,
    build_peer_command,
    build_release_command,
    find_cosmic_file,
    print_table,
    read_data,
    run_parts,
    time_process,
)

import mutaprint
from mutaprint.io.tsv import write_tsv


class Job(NamedTuple):
    command: str
    source: str
    options: dict
    sample_counts: tuple[int, int]
    """A usual size, and ten times it."""
    save_flags: tuple[str, ...] = ()


SHEET = {"samples": "sheet.tsv"}
GENOMES = SHEET | {"assay": "genome"}
LABELLED = SHEET | {"exposures": "labels.tsv"}
TRANSCRIPTS = DATA / "classes/strand/GRCh37.chr20.gtf.gz"
JOBS = {
    "count": Job("count", "vcf", {"genome": CHR20}, (20, 200)),
    "count --transcripts": Job("count", "vcf", {"genome": CHR20, "transcripts": TRANSCRIPTS}, (20, 200)),
    "count --stratify-by clustering": Job(
        "count", "vcf", {"genome": CHR20, "stratify_by": "clustering"}, (20, 200)
    ),
    "fit, from VCFs": Job("fit", "vcf", {"genome": CHR20}, (20, 200)),
    "fit, from a panel MAF": Job("fit", "calls.maf", {"tissue": "lung", "assay": "msk-impact"}, (590, 5900)),
    "fit": Job("fit", "counts.tsv", GENOMES, (1000, 10_000)),
    "fit --signatures cosmic-3.6": Job(
        "fit", "counts.tsv", GENOMES | {"signatures": "cosmic.tsv"}, (1000, 10_000)
    ),
    "fit --sample-reports": Job("fit", "counts.tsv", GENOMES, (50, 500), ("--sample-reports",)),
    "fit --method bayes": Job("fit", "counts.tsv", {"method": "bayes"}, (50, 500)),
    "fit --method nnls": Job("fit", "counts.tsv", {"method": "nnls"}, (200, 2000)),
    "fit --method mix": Job("fit", "counts.tsv", {"method": "mix"}, (50, 500)),
    "train, one epoch": Job("train", "counts.tsv", LABELLED | {"epochs": 1}, (50, 500)),
    "evaluate, the network": Job("evaluate", "counts.tsv", LABELLED | {"method": "network"}, (20, 200)),
    "discover": Job("discover", "counts.tsv", SHEET, (50, 500)),
    "compare": Job("compare", "signatures.tsv", {}, (20, 200)),
    "associate": Job("associate", "labels.tsv", SHEET, (500, 5000)),
}


def make_inputs(directory: Path, source: str, sample_count: int) -> None:
    if source == "vcf":
        return make_vcfs(directory / "vcf", sample_count, 5000 * sample_count)
    if source == "calls.maf":
        calls = pd.read_csv(DATA / "panels/msk-impact/calls.maf.gz", sep="\t", dtype=str)
        is_kept = calls["Tumor_Sample_Barcode"].factorize()[0] < sample_count
        return calls[is_kept].to_csv(directory / source, sep="\t", index=False)
    rng, labels = np.random.default_rng(sample_count), read_data("atlas/exposures.SBS.tsv.gz")
    source_ids = rng.choice(labels.index, sample_count)
    sample_ids = pd.Index([f"S{index}" for index in range(sample_count)], name="sample")
    counts = read_data("atlas/SBS96.tsv.gz")[source_ids]
    counts = pd.DataFrame(rng.poisson(counts), counts.index, sample_ids)
    write_tsv(counts, directory / "counts.tsv")
    write_tsv(labels.loc[source_ids].set_axis(sample_ids), directory / "labels.tsv")
    write_tsv(
        read_data("atlas/samples.tsv").loc[source_ids, ["tissue"]].set_axis(sample_ids),
        directory / "sheet.tsv",
    )
    write_tsv(counts.iloc[:, :1000] + 1, directory / "signatures.tsv")
    (directory / "cosmic.tsv").write_bytes(find_cosmic_file().read_bytes())


def time_command(job: Job, sample_count: int):
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        run_in_subprocess(make_inputs, Path(directory), job.source, sample_count)
        flags = [
            part for name, value in job.options.items() for part in (f"--{name.replace('_', '-')}", value)
        ]
        return time_process([*MUTAPRINT, job.command, job.source, *flags, *job.save_flags, "-o", "out"])


def time_function(job: Job, sample_count: int) -> float:
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        make_inputs(Path(directory), job.source, sample_count)
        function, start = getattr(mutaprint, job.command), time.perf_counter()
        function(job.source, **job.options)
        return time.perf_counter() - start


def time_jobs() -> None:
    print(f"\n--help takes {time_process([*MUTAPRINT, '--help'], repeats=5).seconds:.2f} s.")
    # Commands go first, as a child's peak memory starts from this process's.
    timings = {name: [time_command(job, size) for size in job.sample_counts] for name, job in JOBS.items()}
    rows = {
        name: {
            "Samples": "; ".join(f"{size:,}" for size in job.sample_counts),
            "Command, s": "; ".join(f"{timing.seconds:.1f}" for timing in timings[name]),
            "Function, s": "; ".join(f"{time_function(job, size):.2f}" for size in job.sample_counts),
            "Peak MB": "; ".join(f"{timing.peak_megabytes:,.0f}" for timing in timings[name]),
        }
        for name, job in JOBS.items()
    }
    print_table("Every job", pd.DataFrame(rows).T.rename_axis("Job"))


def compare_with_release() -> None:
    """Whole processes. Each is the fastest of its repeats."""
    atlas, cohort = DATA / "atlas", DATA / "genomes15k"
    cases = {
        "fit, one genome": (["fit", "1.tsv", "--assay", "genome"], 5),
        "fit, 14,076 genomes": (
            ["fit", cohort / "SBS96.tsv.gz", "--samples", cohort / "samples.tsv", "--assay", "genome"],
            3,
        ),
        "fit --method bayes, 500 genomes": (["fit", "500.tsv", "--method", "bayes", "--assay", "genome"], 3),
        "associate, the atlas": (
            ["associate", atlas / "exposures.SBS.tsv.gz", "--samples", atlas / "clinical.tsv"],
            2,
        ),
    }
    rows = {}
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        for size in (1, 500):
            read_data("atlas/SBS96.tsv.gz").sample(size, axis=1, random_state=0).to_csv(
                f"{size}.tsv", sep="\t"
            )
        commands = {"Now, s": MUTAPRINT, "0.1.0, s": build_release_command()}
        for index, (name, (arguments, repeats)) in enumerate(cases.items()):
            # The versions alternate, so that a drift in the machine's speed affects both.
            seconds = [
                {
                    version: time_process([*command, *arguments, "-o", f"{index} {version}"]).seconds
                    for version, command in commands.items()
                }
                for _ in range(repeats)
            ]
            rows[name] = pd.DataFrame(seconds).min()
    table = pd.DataFrame(rows).T
    print_table("Beside release 0.1.0", table.assign(Ratio=table["0.1.0, s"] / table["Now, s"]), 2)


def compare_with_peer() -> None:
    """Whole processes on the same cores. The peer fits COSMIC v3.6 without plots."""
    atlas, peer_sample_count = read_data("atlas/SBS96.tsv.gz"), 100

    def time_fit(path, *options) -> float:
        return time_process(
            [*MUTAPRINT, "fit", path, "--assay", "genome", "--no-report", "-o", "own", *options], repeats=3
        ).seconds

    def time_peer(size: int) -> float:
        options = "cosmic_version=3.6, make_plots=False, export_probabilities=False"
        call = f"cosmic_fit('{size}.tsv', 'peer', {options})"
        return time_process(
            build_peer_command(f"from SigProfilerAssignment.Analyzer import cosmic_fit; {call}")
        ).seconds

    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        for size in (1, peer_sample_count):
            atlas.sample(size, axis=1, random_state=0).to_csv(f"{size}.tsv", sep="\t")
        time_peer(1)  # Compiles the peer's bytecode.
        single, batch = time_peer(1), time_peer(peer_sample_count)
        scaled = single + (batch - single) * (atlas.shape[1] - 1) / (peer_sample_count - 1)
        rows = {
            "One genome": (time_fit("1.tsv"), single),
            "The atlas; the peer's 100, scaled": (time_fit(DATA / "atlas/SBS96.tsv.gz"), scaled),
            "The same, with v3.6": (
                time_fit(DATA / "atlas/SBS96.tsv.gz", "--signatures", find_cosmic_file()),
                scaled,
            ),
        }
    table = pd.DataFrame(rows, ["mutaprint, s", "SigProfilerAssignment, s"]).T
    print_table("fit", table.assign(Ratio=table.iloc[:, 1] / table.iloc[:, 0]), 2)


if __name__ == "__main__":
    run_parts(time_jobs, compare_with_release, compare_with_peer)
