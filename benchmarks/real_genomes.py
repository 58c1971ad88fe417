"""Checks that need no published attribution, beside SigProfilerAssignment with COSMIC v3.6.

python benchmarks/real_genomes.py [measure_test] [measure_peer] [measure_validation]

The last runs on the validation genomes, on which the constants of the refinement were tuned.
"""

import hashlib
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from catalogue_build.annotations import read_aligned_cosmic
from catalogue_build.genomes import read_genomes
from harness import (
    WORK,
    build_peer_command,
    find_cosmic_file,
    print_table,
    read_data,
    run_parts,
    time_process,
)

import mutaprint
from mutaprint.common.arrays import normalize_rows
from mutaprint.schema.mutation_types import SBS96

SPIKED = [f"SBS{number}" for number in ("10c", "10d", "22b", "40b", *range(84, 95), 96, 97, 99)]
SPIKE_SHARE, HOSTS_PER_SIGNATURE = 0.2, 20
# These tissues may have one of the spiked signatures by nature.
EXCLUDED_HOSTS = ["kidney", "bladder", "colorectal", "esophagus", "stomach", "skin"]
EXPOSURES = [f"SBS{number}" for number in (4, "7a", "7b", "7c", "7d", 24, 29, 38, 92, 100, 109)]
UNEXPOSED = ["brain", "breast", "ovary", "prostate", "pancreas", "kidney", "colorectal", "uterus", "myeloid"]
# The peer takes about a second a genome, so it fits this many of each set.
PEER_SAMPLES = 54
PEER_FIT = """
from SigProfilerAssignment.Analyzer import cosmic_fit
cosmic_fit("counts.tsv", "peer", cosmic_version=3.6, make_plots=False, export_probabilities=False, cpu=1)
"""


class Fit(NamedTuple):
    """The peer has no intervals and no flags."""

    assignment: pd.DataFrame
    estimates: pd.DataFrame | None = None
    is_flagged: pd.Series | None = None


def fit_mutaprint(counts, tissues, assay, signatures=None):
    sheet = pd.DataFrame({"sample": counts.columns, "tissue": np.asarray(tissues)})
    result = mutaprint.fit(counts, samples=sheet, assay=assay, signatures=signatures)
    return Fit(
        result.assignment, result.estimates, result.samples["flags"].str.contains("unexplained_signal")
    )


def fit_peer(counts, tissues, assay):
    """An evenly spaced subset of the samples. The answers are cached by the hash of its counts."""
    counts = counts.iloc[:, np.unique(np.linspace(0, counts.shape[1] - 1, PEER_SAMPLES).round().astype(int))]
    text = (
        counts.set_axis([f"S{index}" for index in range(counts.shape[1])], axis=1)
        .rename_axis("MutationType")
        .to_csv(sep="\t")
    )
    path = WORK / "peer" / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.tsv"
    if not path.exists():
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "counts.tsv").write_text(text)
            time_process(build_peer_command(PEER_FIT), cwd=Path(directory))
            path.parent.mkdir(parents=True, exist_ok=True)
            next(Path(directory).rglob("Assignment_Solution_Activities.txt")).copy(path)
    activities = pd.read_csv(path, sep="\t", index_col=0).rename(
        index=lambda name: counts.columns[int(name[1:])]
    )
    return Fit(compute_shares(activities))


def compute_shares(table):
    return table.div(table.sum(axis=1), axis=0)


def merge_families(shares):
    """SBS22a-c and SBS40a-c, each summed."""
    return shares.T.groupby(lambda name: name[:5] if name[:5] in ("SBS22", "SBS40") else name).sum().T


def compute_coverage(estimates, truth):
    """Of the 90% intervals whose `p_present` is at least 0.2. SBS22 and SBS40 differ between releases."""
    rows = estimates[(estimates["p_present"] >= 0.2) & ~estimates["signature"].str.match("SBS(22|40)")]
    shares = truth.stack().reindex(pd.MultiIndex.from_frame(rows[["sample", "signature"]]), fill_value=0)
    return pd.Series(shares.to_numpy().round(6), rows.index).between(rows["lower"], rows["upper"]).mean()


def check_spike_ins(fit, genomes):
    rng, tissues = np.random.default_rng(0), genomes.sheet["tissue"]
    is_host = (
        tissues.notna()
        & ~tissues.isin(EXCLUDED_HOSTS)
        & (genomes.totals >= 2000)
        & (genomes.totals <= 50_000)
    )
    names = np.repeat(SPIKED, HOSTS_PER_SIGNATURE)
    hosts = rng.choice(np.flatnonzero(is_host), len(names))
    added = np.rint(genomes.totals[hosts] * SPIKE_SHARE / (1 - SPIKE_SHARE)).astype(int)
    spikes = rng.multinomial(added, normalize_rows(read_aligned_cosmic(SBS96)[names].T.to_numpy()))
    spiked = pd.Series(names, [f"{name}/{index}" for index, name in enumerate(names)])
    counts = pd.DataFrame((genomes.counts[hosts] + spikes).T, list(SBS96.channels), spiked.index).astype(int)
    result = fit(counts, tissues.iloc[hosts], "genome")
    shares = result.assignment.stack().reindex(list(spiked[result.assignment.index].items()), fill_value=0)
    is_named = shares.to_numpy() >= SPIKE_SHARE / 2
    scores = {"Spike-ins named": is_named.mean()}
    if result.estimates is not None:
        rows = result.estimates.set_index(["sample", "signature"]).reindex(shares.index)
        is_covered = (rows["lower"] <= SPIKE_SHARE) & (rows["upper"] >= SPIKE_SHARE)
        scores["Spike-ins named or flagged"] = (is_named | result.is_flagged.to_numpy()).mean()
        scores["Spike-ins, coverage"] = is_covered[spiked.isin(result.assignment.columns).to_numpy()].mean()
    return scores


def check_plain_genomes(fit, genomes):
    tissues = genomes.sheet["tissue"]
    result = fit(genomes.to_frame().astype(int), tissues, "genome")
    is_unexposed = tissues[result.assignment.index].isin(UNEXPOSED)
    scores = {
        "False exposure": (result.assignment.filter(EXPOSURES).sum(axis=1)[is_unexposed] >= 0.05).mean()
    }
    return (
        scores if result.is_flagged is None else scores | {"Plain genomes flagged": result.is_flagged.mean()}
    )


def check_halves(fit, genomes):
    counts = genomes.to_frame().astype(int)
    half = pd.DataFrame(np.random.default_rng(0).binomial(counts, 0.5), counts.index, counts.columns)
    first, second = (
        fit(part, genomes.sheet["tissue"], "downsampled").assignment for part in (half, counts - half)
    )
    distances = (first - second).abs().sum(axis=1)
    is_atlas = genomes.sheet["cohort"][distances.index] == "atlas"
    return {
        "Two halves, median L1": distances.median(),
        "Two halves, the atlas alone": distances[is_atlas].median(),
    }


def check_staaf(fit):
    counts, classes = (
        read_data("panels/staaf/SBS96.genome.tsv.gz"),
        read_data("panels/staaf/samples.tsv")["hrd"],
    )
    has_sbs3 = fit(counts, ["breast"] * counts.shape[1], "genome").assignment["SBS3"] >= 0.1
    rates = has_sbs3.groupby(classes).mean()
    return {"SBS3 in HRD-high genomes": rates["high"], "SBS3 in HRD-low genomes": rates["low"]}


def score_truth(fit, counts, truth, assay, label, factor=1.0):
    """The samples' names start with their cancer types."""
    result = fit(counts, counts.columns.str.partition("::").get_level_values(0), assay)
    truth = compute_shares(truth.loc[result.assignment.index])
    errors = merge_families(result.assignment).sub(merge_families(truth), fill_value=0).abs().sum(axis=1)
    scores = {label: factor * errors.mean()}
    if result.estimates is not None:
        scores[f"{label}, coverage"] = compute_coverage(result.estimates, truth)
    return scores


def check_jiang(fit):
    counts = read_data("synthetic/jiang2025/SBS/counts.tsv.gz").iloc[:, ::5]
    truth, rng, scores = read_data("synthetic/jiang2025/SBS/exposures.tsv.gz"), np.random.default_rng(0), {}
    for depth in (10, 100, 1000):
        draws = pd.DataFrame(rng.multinomial(depth, compute_shares(counts.T)).T, counts.index, counts.columns)
        scores |= score_truth(fit, draws, truth, "downsampled", f"Jiang, {depth:,}")
    return scores | score_truth(fit, counts, truth, "genome", "Jiang, all")


def check_medo(fit):
    scores = {}
    for name in ("known", "unknown"):
        counts, truth = (
            read_data(f"synthetic/medo2024/{name}.{kind}.tsv.gz") for kind in ("SBS96", "exposures")
        )
        for depth in (100, 2000, 50_000):
            subset = counts.filter(like=f"::{depth}::")
            scores |= score_truth(fit, subset, truth, "downsampled", f"Medo {name}, {depth:,}", 0.5)
    return scores


def report_checks(split, tools):
    genomes, columns = read_genomes(SBS96, [split]), {}
    checks = [
        partial(check, genomes=genomes) for check in (check_spike_ins, check_plain_genomes, check_halves)
    ]
    checks += [check_staaf, check_jiang, check_medo] if split == "test" else []
    for name, fit in tools.items():
        columns[name] = pd.concat([pd.Series(check(fit)) for check in checks])
    print_table(f"{len(genomes.sheet):,} {split} genomes", pd.DataFrame(columns))


def list_configurations():
    return {
        "Default": fit_mutaprint,
        "COSMIC v3.6": partial(fit_mutaprint, signatures=find_cosmic_file()),
    }


def measure_test():
    report_checks("test", list_configurations())


def measure_peer():
    report_checks("test", {"SigProfilerAssignment": fit_peer})


def measure_validation():
    report_checks("validation", list_configurations())


if __name__ == "__main__":
    run_parts(measure_test, measure_peer, measure_validation)
