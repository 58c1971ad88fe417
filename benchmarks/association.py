"""`associate` on the atlas: known associations, shuffled labels, repeated patients and run time.

python benchmarks/association.py [measure_findings] [measure_shuffles] [measure_patients] [measure_timing]
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import DATA, MUTAPRINT, build_release_command, print_table, read_data, run_parts, time_process

import mutaprint

AGE = "donor_age_at_diagnosis"
SMOKING = "tobacco_smoking_history_indicator"
HABITS = [SMOKING, "tobacco_smoking_intensity", "alcohol_history", "alcohol_history_intensity"]
SHUFFLE_COUNT, COHORT_COUNT = 100, 200


def read_atlas() -> tuple[pd.DataFrame, pd.DataFrame]:
    exposures, clinical = read_data("atlas/exposures.SBS.tsv.gz"), read_data("atlas/clinical.tsv")
    samples = exposures.index.intersection(clinical.index)
    return exposures.loc[samples], clinical.loc[samples]


def format_rows(rows: pd.DataFrame) -> pd.DataFrame:
    table = rows.set_index("signature")[["variable", "level", "n", "effect", "lower", "upper"]]
    return table.assign(q=[f"{q:.1e}" for q in rows["q"]])


def measure_findings() -> None:
    exposures, clinical = read_atlas()
    known = {
        ("SBS7a", "Skin-Melanoma"),
        ("SBS4", "Lung-AdenoCA"),
        ("SBS4", "Lung-SCC"),
        ("SBS1", AGE),
        ("SBS5", AGE),
    }
    analyses = {
        "Default": {},
        "Counts, unadjusted": {"adjust": False},
        "Shares, unadjusted": {"adjust": False, "measure": "shares"},
    }
    for title, options in analyses.items():
        rows = mutaprint.associate(exposures, samples=clinical, **options).associations
        keys = zip(rows["signature"], rows["level"].where(rows["level"] != "", rows["variable"]), strict=True)
        print_table(f"{title}: known associations", format_rows(rows[[key in known for key in keys]]), 4)
        habits = rows[rows["variable"].isin(HABITS) & (rows["q"] <= 0.05)].sort_values("p")
        print_table(
            f"{title}: smoking and alcohol, first of {len(habits)} rows with q <= 0.05",
            format_rows(habits[:5]),
        )


def summarize_null_runs(results) -> dict[str, float]:
    """With nothing to find, the false discovery rate is the share of runs with a discovery."""
    tables = [result.associations for result in results]
    p = pd.concat(tables)["p"].dropna()
    return {
        "runs with a discovery": np.mean([(table["q"] <= 0.05).any() for table in tables]),
        "p < 0.05": np.mean(p < 0.05),
        "p < 0.001": np.mean(p < 0.001),
    }


def run_shuffles(exposures, sheet, sample_count, within=None, **options) -> dict[str, float]:
    """Permute each column of a random subset of `sheet`, within the levels of the column `within`."""
    rng = np.random.default_rng(0)

    def run_shuffle():
        subset = sheet.sample(sample_count, random_state=rng)
        strata = subset[within] if within else np.zeros(sample_count)
        shuffled = subset.groupby(strata).transform(lambda column: rng.permutation(column.to_numpy()))
        variables = [name for name in sheet if name != within]
        shuffled = shuffled.assign(**{within: strata}) if within else shuffled
        return mutaprint.associate(
            exposures.loc[subset.index], samples=shuffled, variables=variables, **options
        )

    return summarize_null_runs(run_shuffle() for _ in range(SHUFFLE_COUNT))


def measure_shuffles() -> None:
    exposures, clinical = read_atlas()
    types, basics = clinical[["cancer_type"]], clinical[["cancer_type", "donor_sex", AGE]]
    burden, smokers = exposures.sum(axis=1).to_frame("burden"), clinical[["cancer_type", SMOKING]].dropna()
    groups = pd.DataFrame(
        {"group": np.resize(["control"] * 8 + list("aabbbccccc"), len(clinical))}, clinical.index
    )
    runs = {
        "cancer type, all genomes, counts": lambda: run_shuffles(exposures, types, len(types)),
        "cancer type, 300 genomes, shares": lambda: run_shuffles(exposures, types, 300, measure="shares"),
        "sex and age, 20 genomes, shares": lambda: run_shuffles(
            exposures, basics.iloc[:, 1:], 20, measure="shares"
        ),
        "burden, all genomes, shares": lambda: run_shuffles(exposures, burden, len(burden), measure="shares"),
        "sex and age within cancer types, 300 genomes": lambda: run_shuffles(
            exposures, basics, 300, "cancer_type"
        ),
        "smoking within cancer types, 342 genomes": lambda: run_shuffles(
            exposures, smokers, len(smokers), "cancer_type"
        ),
        "three groups and a control, 40 genomes": lambda: run_shuffles(
            exposures, groups, 40, control="control"
        ),
    }
    table = pd.DataFrame({name: run() for name, run in runs.items()}).T
    print_table(f"{SHUFFLE_COUNT} shuffles each, at q <= 0.05", table.rename_axis("shuffled"), 4)


def simulate_patients(
    exposures, rng, *, is_within: bool, fold_change: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Four noisy samples of each of 60 atlas genomes. Group b has `fold_change` times the SBS1 of a."""
    patients = np.repeat(np.arange(60), 4)
    means = (
        exposures.sample(60, random_state=rng).iloc[patients].reset_index(drop=True).add_prefix("S", axis=0)
    )
    is_in_b = rng.random(len(patients)) < 0.5 if is_within else (rng.random(60) < 0.5)[patients]
    means = means * rng.lognormal(0, 0.2, means.shape)
    means["SBS1"] *= np.where(is_in_b, fold_change, 1)
    sheet = pd.DataFrame({"patient": patients, "group": np.where(is_in_b, "b", "a")}, means.index)
    return means.apply(rng.poisson), sheet


def measure_patients() -> None:
    exposures, _ = read_atlas()
    analyses = {
        "with `patient`": lambda sheet: sheet,
        "without `patient`": lambda sheet: sheet.drop(columns="patient"),
        "one sample a patient": lambda sheet: sheet.drop_duplicates("patient"),
    }
    rows = {}
    for design, is_within, fold_change in (("between patients", False, 3.0), ("within patients", True, 1.2)):
        for name, select in analyses.items():
            results, rng = {}, np.random.default_rng(0)
            for effect in (1.0, fold_change):
                cohorts = (
                    simulate_patients(exposures, rng, is_within=is_within, fold_change=effect)
                    for _ in range(COHORT_COUNT)
                )
                results[effect] = [
                    mutaprint.associate(counts, samples=select(sheet)) for counts, sheet in cohorts
                ]
            power = np.mean(
                ["SBS1" in set(result.significant["signature"]) for result in results[fold_change]]
            )
            rows[f"{design}, {name}"] = summarize_null_runs(results[1.0]) | {
                "fold change": fold_change,
                "power": power,
            }
    print_table(
        f"60 patients with four samples each, {COHORT_COUNT} runs",
        pd.DataFrame(rows).T.rename_axis("groups"),
    )


def simulate_cohort(sample_count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """65 skewed shares with no exact zeros, as `fit` gives, that depend on 40 cancer types."""
    rng = np.random.default_rng(0)
    samples = pd.Index([f"S{number}" for number in range(sample_count)], name="sample")
    types = rng.integers(40, size=sample_count)
    shares = rng.gamma(10 * rng.dirichlet(np.full(65, 0.1), 40)[types] + 0.05)
    exposures = pd.DataFrame(shares / shares.sum(axis=1, keepdims=True), samples).add_prefix("SIG")
    columns = {
        "cancer_type": [f"type {number}" for number in types],
        "age": rng.integers(20, 90, sample_count),
        "sex": rng.choice(["female", "male"], sample_count),
    }
    return exposures, pd.DataFrame(columns, samples)


def measure_timing() -> None:
    rows = {}
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        inputs = {"atlas": (DATA / "atlas/exposures.SBS.tsv.gz", DATA / "atlas/clinical.tsv")}
        for sample_count in (5_000, 50_000):
            paths = [directory / f"{table}.{sample_count}.tsv" for table in ("exposures", "samples")]
            for table, path in zip(simulate_cohort(sample_count), paths, strict=True):
                table.round(6).to_csv(path, sep="\t")
            inputs[f"{sample_count:,} simulated samples"] = paths
        for title, (exposures, samples) in inputs.items():
            arguments = ["associate", exposures, "--samples", samples, "-o"]
            rows[f"{title}, release 0.1.0"] = vars(
                time_process([*build_release_command(), *arguments, directory / "release"])
            )
            command = [*MUTAPRINT, *arguments, directory / "output"]
            rows[f"{title}, with report"] = vars(time_process(command))
            rows[f"{title}, --no-report"] = vars(time_process([*command, "--no-report"]))
    print_table("associate, default analysis", pd.DataFrame(rows).T.rename_axis("run"), 1)


if __name__ == "__main__":
    run_parts(measure_findings, measure_shuffles, measure_patients, measure_timing)
