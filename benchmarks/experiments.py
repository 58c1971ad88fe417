"""Experiments with a control group: the public knockout and mouse data, and simulations.

python benchmarks/experiments.py [measure_knockouts] [measure_mice] [measure_simulations]
"""

import numpy as np
import pandas as pd
from harness import print_table, read_data, run_parts

from mutaprint.common.arrays import compute_cosine_matrix, compute_row_cosines
from mutaprint.experiments import ExperimentResult, analyze_experiment
from mutaprint.resources.catalogues import load_bundled_signatures
from mutaprint.schema.count_matrix import CountMatrix

CATALOGUE = load_bundled_signatures("SBS96")
# The data has no labelled control, so the knockouts of one gene family serve as controls.
CONTROL_GENES = ["SIRT2", "SIRT5", "SIRT6", "SIRT7"]
RUN_COUNT = 200


def describe_discoveries(result: ExperimentResult) -> pd.DataFrame:
    """The groups with q <= 0.05, each with its nearest COSMIC v3 signature and its largest substitution."""
    table = result.groups[result.groups["q"] <= 0.05].sort_values("p")
    signatures = result.signatures[table.index]
    signatures = signatures.groupby(signatures.index.str[-7:]).sum().loc[CATALOGUE.index]
    cosines = compute_cosine_matrix(signatures.to_numpy().T, CATALOGUE.to_numpy().T)
    substitutions = signatures.groupby(signatures.index.str[2:5]).sum()
    return table[["samples", "excess_mutations", "lower", "upper"]].assign(
        q=table["q"].map("{:.0e}".format),
        nearest=CATALOGUE.columns[cosines.argmax(axis=1)],
        cosine=cosines.max(axis=1),
        substitution=substitutions.idxmax(),
        share=substitutions.max(),
    )


def measure_knockouts() -> None:
    genes = read_data("experiments/knockouts.samples.tsv")["gene"]
    matrix = CountMatrix.from_frame(read_data("experiments/knockouts.SBS96.tsv"))
    result = analyze_experiment(matrix, genes.mask(genes.isin(CONTROL_GENES), "control"), "control")
    print_table(f"Knockouts with q <= 0.05, of {len(result.groups)}", describe_discoveries(result), 2)


def measure_mice() -> None:
    sheet, matrix = (
        read_data("experiments/mouse.samples.tsv"),
        CountMatrix.from_frame(read_data("experiments/mouse.SBS384.tsv.gz")),
    )
    result = analyze_experiment(matrix, sheet["chemical"], "SPONTANEOUS", sheet["tissue"])
    print_table(f"Chemicals with q <= 0.05, of {len(result.groups)}", describe_discoveries(result), 2)


def run_simulations(
    control_count: int, replicate_count: int, burden: float, sigma: float
) -> dict[str, float]:
    """Six groups. In half of the runs, the first has a random signature that doubles its expected burden."""
    rng = np.random.default_rng(0)
    labels = np.repeat(["control", *"abcdef"], [control_count, *[replicate_count] * 6])
    groups = pd.Series(labels).add_prefix("S")
    background = CATALOGUE[["SBS1", "SBS5", "SBS18"]].to_numpy().T * [[0.1], [0.4], [0.5]]

    def run_simulation(excess_spectrum: np.ndarray) -> ExperimentResult:
        scales = rng.lognormal(-(sigma**2) / 2, sigma, (len(groups), 5))
        means = (scales[:, :3] * scales[:, [3]]) @ background + np.outer(
            scales[:, 4] * (labels == "a"), excess_spectrum
        )
        counts = pd.DataFrame(rng.poisson(burden * means).T, CATALOGUE.index, groups.index)
        return analyze_experiment(CountMatrix.from_frame(counts), groups, "control")

    null_tables = [run_simulation(np.zeros(len(CATALOGUE))).groups for _ in range(RUN_COUNT)]
    spectra = CATALOGUE.to_numpy().T[rng.integers(CATALOGUE.shape[1], size=RUN_COUNT)]
    results = [run_simulation(spectrum) for spectrum in spectra]
    treated = pd.DataFrame([result.groups.loc["a"] for result in results])
    signatures = np.array([result.signatures["a"] for result in results])
    return {
        "null runs with a discovery": np.mean([(table["q"] <= 0.05).any() for table in null_tables]),
        "null p < 0.05": np.mean(pd.concat(null_tables)["p"] < 0.05),
        "power": np.mean(treated["q"] <= 0.05),
        "coverage": np.mean((treated["lower"] <= burden) & (burden <= treated["upper"])),
        "median cosine": np.median(compute_row_cosines(signatures, spectra)),
    }


def measure_simulations() -> None:
    designs = [
        (2, 2, 400, 0.3),
        (3, 3, 30, 0.3),
        (3, 3, 400, 0),
        (3, 3, 400, 0.3),
        (3, 3, 20_000, 0.5),
        (12, 2, 400, 0.3),
    ]
    table = pd.DataFrame({", ".join(map(str, design)): run_simulations(*design) for design in designs}).T
    print_table(f"{RUN_COUNT} simulations each", table.rename_axis("controls, replicates, burden, sigma"))


if __name__ == "__main__":
    run_parts(measure_knockouts, measure_mice, measure_simulations)
