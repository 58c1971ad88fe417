"""The methods that need no reference genomes: bayes, nnls and mix.

python benchmarks/bayes.py [PART...], where a part is one of the measure_ functions.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import (
    MUTAPRINT,
    build_peer_command,
    build_release_command,
    print_table,
    read_cosmic,
    read_data,
    run_parts,
    time_process,
)

import mutaprint

PEER_FIT = """
from SigProfilerAssignment import Analyzer
Analyzer.cosmic_fit("counts.tsv", "peer", signature_database="signatures.tsv", context_type="48",
                    collapse_to_SBS96=False, make_plots=False, export_probabilities=False, cpu=1)
"""


def compute_shares(exposures: pd.DataFrame) -> pd.DataFrame:
    return exposures.div(exposures.sum(axis=1), axis=0)


def score_assignment(assignment: pd.DataFrame, truth: pd.DataFrame) -> dict[str, float]:
    """The measures of Jiang et al. 2025."""
    assignment, truth = assignment.fillna(0).align(truth.loc[assignment.index], fill_value=0)
    true_positives = ((assignment > 0) & (truth > 0)).sum(axis=1)
    l1 = (assignment - truth).abs().sum(axis=1).mean()
    precision, recall = ((true_positives / (table > 0).sum(axis=1)).mean() for table in (assignment, truth))
    return {"score": 1 - l1 + precision + recall, "L1": l1, "precision": precision, "recall": recall}


def score_fits(fits: list, truth: pd.DataFrame) -> dict[str, float]:
    """Also the calibration and the share of unconverged samples, for a method that has intervals."""
    scores = score_assignment(pd.concat([fit.assignment for fit in fits]), truth)
    estimates = pd.concat([fit.estimates for fit in fits])
    if estimates["p_present"].isna().all():
        return scores
    shares = truth.stack().reindex(pd.MultiIndex.from_frame(estimates[["sample", "signature"]]), fill_value=0)
    rows = estimates.assign(truth=shares.to_numpy().round(6))
    probable, possible = rows[rows.p_present >= 0.2], rows[rows.p_present >= 0.05]
    bins = (possible.p_present * 10).clip(upper=9) // 1
    errors = (possible.p_present - (possible.truth >= 0.05)).groupby(bins).sum()
    return scores | {
        "coverage": probable.truth.between(probable.lower, probable.upper).mean(),
        "width": (probable.upper - probable.lower).mean(),
        "calibration error": errors.abs().sum() / len(possible),
        "not converged": pd.concat([fit.samples["flags"] for fit in fits])
        .str.contains("not_converged")
        .mean(),
    }


def measure_jiang() -> None:
    """One fit for each cancer type, given only the names of its candidates."""
    for mutation_class in ("SBS", "DBS", "ID"):
        counts, signatures, candidates, exposures, published = (
            read_data(f"synthetic/jiang2025/{mutation_class}/{name}")
            for name in (
                "counts.tsv.gz",
                "signatures.tsv",
                "candidates.tsv",
                "exposures.tsv.gz",
                "published_scores.tsv",
            )
        )
        rows = {}
        for method in ("bayes", "nnls", "mix", None):
            fits = [
                mutaprint.fit(
                    counts.loc[:, counts.columns.str.startswith(f"{cancer_type}::")],
                    signatures=signatures[list(names)],
                    assay="genome",
                    method=method,
                )
                for cancer_type, names in candidates["signature"].groupby(level=0)
            ]
            rows[method or "default"] = score_fits(fits, compute_shares(exposures))
        published.columns = ["score", "L1", "precision", "recall"]
        best = published.nlargest(1, "score").rename(index="{} (best published)".format)
        print_table(f"jiang2025, {mutation_class}", pd.concat([pd.DataFrame(rows).T, best]))


def measure_copy_number() -> None:
    """Diaz-Gay et al. 2023's profiles, against all the signatures of COSMIC v3.3."""
    counts, signatures = read_data("synthetic/cn48/CN48.tsv.gz"), read_cosmic("v3.3_CN_GRCh37")
    truth, subset = compute_shares(read_data("synthetic/cn48/exposures.tsv.gz")), counts.iloc[:, ::32]
    rows = {
        f"{method}, {table.shape[1]:,} profiles": score_fits(
            [mutaprint.fit(table, signatures=signatures, method=method)], truth
        )
        for method, table in (("bayes", counts), ("bayes", subset), ("nnls", subset))
    }
    with tempfile.TemporaryDirectory() as name:
        subset.to_csv(Path(name, "counts.tsv"), sep="\t")
        signatures.loc[subset.index].to_csv(Path(name, "signatures.tsv"), sep="\t")
        time_process(build_peer_command(PEER_FIT), cwd=Path(name))
        activities = pd.read_csv(next(Path(name).rglob("*Solution_Activities.txt")), sep="\t", index_col=0)
    rows[f"SigProfilerAssignment, {subset.shape[1]} profiles"] = score_assignment(
        compute_shares(activities), truth
    )
    print_table("synthetic/cn48", pd.DataFrame(rows).T.rename_axis("method"), 4)


def simulate_cohort(signatures: pd.DataFrame, median_activity: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Counts and true shares of 200 samples, with SBS1, SBS5 and about three others, and gamma noise."""
    rng, shape = np.random.default_rng(0), (200, signatures.shape[1])
    is_active = rng.random(shape) < 3 * rng.dirichlet(np.full(shape[1], 0.5))
    is_active[:, signatures.columns.isin(["SBS1", "SBS5"])] = True
    is_active[~is_active.any(axis=1), 0] = True
    activities = is_active * rng.lognormal(np.log(median_activity), 0.7, shape)
    means = activities[:, :, None] * signatures.to_numpy().T
    counts = rng.poisson(means * rng.gamma(30, 1 / 30, means.shape))
    samples = [f"S{index}" for index in range(len(counts))]
    truth = compute_shares(pd.DataFrame(counts.sum(axis=2), samples, signatures.columns))
    return pd.DataFrame(counts.sum(axis=1).T, signatures.index, samples), truth


def measure_other_types() -> None:
    catalogues = {
        "CN48": (read_cosmic("v3.6_CN_GRCh37"), 30),
        "SV32": (read_cosmic("v3.6_SV_GRCh38"), 40),
        "ID89": (read_data("classes/id89/koh2025.signatures.tsv"), 200),
        "SBS288": (read_cosmic("v3.2_SBS288_GRCh37"), 1500),
        "SBS96, mouse": (read_cosmic("v3.6_SBS_mm10"), 600),
    }
    rows = {}
    for name, (signatures, median_activity) in catalogues.items():
        counts, truth = simulate_cohort(signatures, median_activity)
        bayes, nnls = (
            mutaprint.fit(counts, signatures=signatures, assay="genome", method=method)
            for method in ("bayes", "nnls")
        )
        rows[name] = score_fits([bayes], truth) | {"L1, nnls": score_fits([nnls], truth)["L1"]}
    print_table("bayes on simulated cohorts", pd.DataFrame(rows).T.rename_axis("catalogue"))


def measure_real_genomes() -> None:
    """Draws from test tumours, fitted to all of COSMIC v3 and scored against the atlas's labels."""
    counts, sheet = read_data("sparse-benchmark/SBS96.tsv.gz"), read_data("sparse-benchmark/samples.tsv")
    labels, signatures = compute_shares(read_data("atlas/exposures.SBS.tsv.gz")), read_cosmic("v3_SBS_GRCh37")
    rows = {}
    for depth, draws in sheet.drop_duplicates(["tumour", "mutations"]).groupby("mutations", sort=False):
        truth = labels.loc[draws["tumour"]].set_axis(draws.index)
        options = {"samples": draws[["tissue"]], "assay": "genome" if depth == "all" else "downsampled"}
        bayes, nnls = (
            mutaprint.fit(counts[draws.index], signatures=signatures, method=method, **options)
            for method in ("bayes", "nnls")
        )
        rows[depth] = score_fits([bayes], truth) | {"L1, nnls": score_fits([nnls], truth)["L1"]}
    print_table("bayes on the atlas's test tumours", pd.DataFrame(rows).T.rename_axis("mutations"))


def measure_timing() -> None:
    rng, genomes, sheet = (
        np.random.default_rng(0),
        read_data("atlas/SBS96.tsv.gz").T,
        read_data("atlas/samples.tsv"),
    )
    rows = {}
    for kind, sample_count in (("genomes", 500), ("genomes", 4_000), ("panels", 10_000)):
        sources = rng.choice(sheet.index, sample_count, replace=kind == "panels")
        counts, assay = genomes.loc[sources].to_numpy(), ["--assay", "genome"]
        if kind == "panels":
            counts = rng.multinomial(
                rng.integers(0, 6, sample_count), counts / counts.sum(axis=1, keepdims=True)
            )
            assay = ["--assay", "panel", "--megabases", "1"]
        samples = pd.Index([f"S{index}" for index in range(sample_count)], name="sample")
        with tempfile.TemporaryDirectory() as name:
            pd.DataFrame(counts.T, genomes.columns, samples).to_csv(Path(name, "counts.tsv"), sep="\t")
            sheet.loc[sources, ["tissue"]].set_axis(samples).to_csv(Path(name, "sheet.tsv"), sep="\t")
            arguments = ["fit", "counts.tsv", "--samples", "sheet.tsv", "--method", "bayes", *assay]
            for version, command in (("current", MUTAPRINT), ("0.1.0", build_release_command())):
                timing = time_process([*command, *arguments, "-o", version], cwd=Path(name))
                rows[f"{sample_count:,} {kind}, {version}"] = vars(timing)
    print_table("fit --method bayes, with its report", pd.DataFrame(rows).T.rename_axis("samples"), 1)


if __name__ == "__main__":
    run_parts(measure_jiang, measure_copy_number, measure_other_types, measure_real_genomes, measure_timing)
