"""Checks, with the real tools, that mutaprint's files are drop-in replacements for SigProfiler's.

python benchmarks/drop_in.py; it exits with an error if a check fails.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import DATA, MUTAPRINT, build_peer_command, print_table, read_data, time_process

VARIANTS = DATA / "variants" / "chr20-real"
CONTEXTS = {"SBS96": "96", "DBS78": "DINUC", "ID83": "ID"}
ACTIVITIES = "Assignment_Solution/Activities/Assignment_Solution_Activities.txt"
SIGNATURES = "Assignment_Solution/Signatures/Assignment_Solution_Signatures.txt"
STATISTICS = "Assignment_Solution/Solution_Stats/Assignment_Solution_Samples_Stats.txt"
PROBABILITIES = "Assignment_Solution/Activities/Decomposed_MutationType_Probabilities.txt"

FIT = """
from SigProfilerAssignment import Analyzer
for matrix, directory, context, signatures in {jobs!r}:
    Analyzer.cosmic_fit(matrix, directory, context_type=context, collapse_to_SBS96=context == "96",
                        signature_database=signatures, make_plots=False, cpu=1)
"""
PLOT_AND_SCORE = f"""
import pandas as pd
from SigProfilerAssignment.decompose_subroutines import calculate_similarities, probabilities
from sigProfilerPlotting import plotActivity
plotActivity.plotActivity("mutaprint/{ACTIVITIES}", output_file="activities.pdf")

read = lambda path: pd.read_csv(path, sep="\\t", index_col=0)
counts = read("counts.tsv")
signatures, activities = read("mutaprint/{SIGNATURES}"), read("mutaprint/{ACTIVITIES}")
fitted = (signatures @ activities.T).to_numpy()
calculate_similarities(counts.to_numpy(), fitted, counts.columns)[0].to_csv("statistics.tsv", sep="\\t")
table = probabilities(signatures, activities.T, signatures.index, signatures.columns, counts.columns)
table.to_csv("probabilities.tsv", sep="\\t", index=False)
"""


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", index_col=0)


def is_close(actual: pd.DataFrame, expected: pd.DataFrame, tolerance: float) -> bool:
    numbers = [
        t.drop(columns="MutationType", errors="ignore").replace("%", "", regex=True)
        for t in (actual, expected)
    ]
    same_labels = actual.index.equals(expected.index) and actual.columns.equals(expected.columns)
    return same_labels and np.allclose(*(t.astype(float) for t in numbers), rtol=0, atol=tolerance)


def check_activities(directory: Path) -> dict[str, bool]:
    counts = read_data("atlas/SBS96.tsv.gz")[
        read_data("atlas/samples.tsv").query("tissue == 'breast'").index[:20]
    ]
    counts.to_csv(directory / "counts.tsv", sep="\t")
    options = ["--tissue", "breast", "--assay", "genome", "--sigprofiler", "--no-report"]
    time_process([*MUTAPRINT, "fit", "counts.tsv", *options, "-o", "mutaprint"], cwd=directory)
    time_process(build_peer_command(PLOT_AND_SCORE), cwd=directory)
    counts.iloc[:, :2].to_csv(directory / "two.tsv", sep="\t")
    time_process(
        build_peer_command(FIT.format(jobs=[("two.tsv", "peer", "96", f"mutaprint/{SIGNATURES}")])),
        cwd=directory,
    )

    def read_header(path: Path) -> str:
        return path.read_text().partition("\n")[0]

    names = (ACTIVITIES, SIGNATURES, STATISTICS, PROBABILITIES)
    actual = {name: read_table(directory / "mutaprint" / name) for name in names}
    return {
        "SigProfilerPlotting draws our activities": (directory / "activities.pdf").stat().st_size > 10_000,
        "Given our signatures file, SigProfilerAssignment writes the same four headers": all(
            read_header(directory / "mutaprint" / name) == read_header(directory / "peer" / name)
            for name in names
        ),
        "Our activities add up to each sample's count": actual[ACTIVITIES].sum(axis=1).equals(counts.sum()),
        "Its code gets our statistics from our activities": is_close(
            actual[STATISTICS], read_table(directory / "statistics.tsv"), 0.002
        ),
        "Its code gets our probabilities from our activities": is_close(
            actual[PROBABILITIES], read_table(directory / "probabilities.tsv"), 1e-9
        ),
    }


def check_matrices(directory: Path) -> dict[str, bool]:
    """The peer fits what `count` wrote, and what SigProfilerMatrixGenerator wrote of the same calls."""
    genome = DATA / "genome" / "GRCh37.chr20.fa.gz"
    time_process([*MUTAPRINT, "count", VARIANTS / "vcf", "--genome", genome, "-o", "counted"], cwd=directory)
    sources = {"from_mutaprint": directory / "counted", "from_peer": VARIANTS / "expected"}
    jobs = [
        (str(source / f"{name}.tsv"), f"{label}_{name}", context, None)
        for label, source in sources.items()
        for name, context in CONTEXTS.items()
    ]
    time_process(build_peer_command(FIT.format(jobs=jobs)), cwd=directory)
    checks = {}
    for name in CONTEXTS:
        actual, expected = (
            read_table(directory / f"{label}_{name}" / ACTIVITIES).sort_index() for label in sources
        )
        is_equal = actual.to_numpy().sum() > 0 and actual.loc[expected.index].equals(expected)
        checks[f"SigProfilerAssignment fits our {name} matrix, with the result that it gets from its own"] = (
            is_equal
        )
    return checks


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        results = pd.Series(
            check_activities(Path(temporary_directory)) | check_matrices(Path(temporary_directory)),
            dtype=bool,
        )
    print_table(
        "Drop-in checks", results.map({True: "yes", False: "NO"}).rename_axis("check").to_frame("holds")
    )
    raise SystemExit(0 if results.all() else "A check failed.")
