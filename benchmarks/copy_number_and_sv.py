"""Time CN48 and SV32 beside SigProfilerMatrixGenerator, on real cohorts repeated ten times.

Both tools run as whole processes on the same files, and their matrices are compared. The peer draws no plots.
"""

import shutil
from pathlib import Path

import pandas as pd
from harness import DATA, MUTAPRINT, WORK, build_peer_command, print_table, run_parts, time_process

COPY_COUNT = 10
PEER_CN = """
from SigProfilerMatrixGenerator.scripts.CNVMatrixGenerator import generateCNVMatrix
generateCNVMatrix({caller!r}, {inputs!r}, "peer", {output!r})
"""
PEER_SV = """
from SigProfilerMatrixGenerator.scripts import SVMatrixGenerator as generator
generator.sigPlt.plotSV = lambda *arguments, **options: None
generator.generateSVMatrix({inputs!r}, "peer", {output!r})
"""


def read_repeated_cohort(name: str) -> pd.DataFrame:
    table = pd.read_csv(DATA / "classes" / name, sep="\t", dtype=str, keep_default_na=False)
    table = table.rename(columns={"Sample": "sample"})
    return pd.concat(table.assign(sample=table["sample"] + f"_{copy}") for copy in range(COPY_COUNT))


def create_work_directory(name: str) -> Path:
    directory = WORK / "copy_number_and_sv" / name
    shutil.rmtree(directory, ignore_errors=True)
    (directory / "inputs").mkdir(parents=True)
    return directory


def compare_tools(
    directory: Path, mutation_type: str, options: list[str], peer_code: str
) -> dict[str, object]:
    own = time_process(
        [*MUTAPRINT, "count", directory / "inputs", *options, "-o", directory / "own"], repeats=3
    )
    time_process(
        build_peer_command(peer_code.strip().splitlines()[0])
    )  # The import alone, which compiles the peer's bytecode.
    other = time_process(build_peer_command(peer_code))
    actual = pd.read_csv(directory / "own" / f"{mutation_type}.tsv", sep="\t", index_col=0)
    (peer_path,) = (directory / "peer").rglob("peer.*.matrix.tsv")
    expected = pd.read_csv(peer_path, sep="\t", index_col=0).reindex_like(actual)
    return {
        "samples": actual.shape[1],
        "counted": int(actual.sum().sum()),
        "differing cells": int((actual != expected).sum().sum()),
        "mutaprint, s": own.seconds,
        "peer, s": other.seconds,
        "ratio": other.seconds / own.seconds,
        "CPU ratio": other.cpu_seconds / own.cpu_seconds,
    }


def benchmark_copy_number() -> None:
    rows = {}
    for caller, name in {"ASCAT_NGS": "ascat_ngs.breast", "BATTENBERG": "battenberg.lung"}.items():
        directory = create_work_directory(name)
        path = directory / "inputs" / "segments.tsv"
        read_repeated_cohort(f"cn/segments/{name}.tsv.gz").to_csv(path, sep="\t", index=False)
        code = PEER_CN.format(caller=caller, inputs=str(path), output=f"{directory}/peer/")
        rows[name] = compare_tools(directory, "CN48", [], code)
    print_table("CN48", pd.DataFrame.from_dict(rows, orient="index"), digits=1)


def benchmark_structural_variants() -> None:
    directory = create_work_directory("breast50")
    # The peer clusters each file as one sample.
    for sample_id, junctions in read_repeated_cohort("sv/breast50.bedpe.gz").groupby("sample"):
        junctions.to_csv(directory / "inputs" / f"{sample_id}.bedpe", sep="\t", index=False)
    code = PEER_SV.format(inputs=str(directory / "inputs"), output=str(directory / "peer"))
    row = compare_tools(directory, "SV32", ["--strand-convention", "brass"], code)
    print_table("SV32", pd.DataFrame([row], ["breast50"]), digits=1)


if __name__ == "__main__":
    run_parts(benchmark_copy_number, benchmark_structural_variants)
