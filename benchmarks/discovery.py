"""`discover` on simulations, on published synthetic sets and on real genomes, and beside its peers.

python benchmarks/discovery.py [benchmark_liu ...]

Defaults are tuned on `benchmark_simulations`. The other parts are for reporting.
"""

import subprocess
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
from discovery_simulations import SIMULATIONS
from harness import (
    DATA,
    MUTAPRINT,
    WORK,
    build_peer_command,
    print_table,
    read_cosmic,
    read_data,
    run_parts,
    time_process,
)

import mutaprint
from mutaprint.discovery.mixtures import fit_mixture
from mutaprint.discovery.similarity import match_one_to_one
from mutaprint.resources.catalogues import PUBLISHED_CATALOGUE, load_profiles
from mutaprint.schema.mutation_types import SBS96

DIRECTORY = WORK / "discovery"
SCENARIOS = ("pancreas", "random30", "pcawg2700")
PAPER_CLASSES = ("DBS78", "ID83", "SBS1536")
MATCH_COSINE = 0.9


def write_input(name: str, table: pd.DataFrame) -> Path:
    DIRECTORY.mkdir(parents=True, exist_ok=True)
    table.to_csv(path := DIRECTORY / f"{name}.tsv", sep="\t")
    return path


def run_discover(name: str, *arguments: object) -> tuple[Path, dict[str, float]]:
    """Run the command on one core, and return its output directory and timing."""
    inputs = [write_input(name, item) if isinstance(item, pd.DataFrame) else item for item in arguments]
    jobs = [] if "--jobs" in inputs else ["--jobs", 1]
    timing = time_process([*MUTAPRINT, "discover", *inputs, *jobs, "--no-report", "-o", DIRECTORY / name])
    return DIRECTORY / name, asdict(timing)


def score_signatures(signatures: object, truth: object = PUBLISHED_CATALOGUE) -> dict[str, object]:
    """One-to-one matches. The score is that of Liu et al. 2023: precision + recall + mean cosine."""
    similarity = mutaprint.compare(signatures, reference=truth, bundled=False).similarity
    rows, columns = match_one_to_one(similarity.to_numpy(), MATCH_COSINE)
    names, mean_cosine = similarity.columns, similarity.to_numpy()[rows, columns].mean()
    scores = {
        "signatures": len(similarity),
        "matched": f"{len(rows)} of {len(names)}",
        "unmatched": len(similarity) - len(rows),
        "mean cosine": f"{mean_cosine:.3f}",
    }
    if isinstance(truth, str):
        known_count = int((similarity.max(axis=1) >= 0.8).sum())
        return scores | {"known at 0.8": known_count, "found": " ".join(names[sorted(columns)])}
    score = len(rows) / len(similarity) + len(rows) / len(names) + mean_cosine
    return scores | {"score": f"{score:.3f}", "missed": " ".join(names.delete(columns))}


def score_against_cosmic(signatures: object) -> dict[str, object]:
    return score_signatures(signatures, str(write_input("cosmic", read_cosmic("v3.6_SBS_GRCh37"))))


def show_rows(title: str, rows: dict[str, dict]) -> None:
    print_table(title, pd.DataFrame(rows).T.rename_axis("run"), 1)


def load_scenario(name: str, noisy: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    counts = read_data(f"synthetic/{name}/SBS96.tsv.gz")
    if noisy:
        counts[:] = np.random.default_rng(0).poisson(counts)
    return remove_cancer_types(counts), read_data(f"synthetic/{name}/signatures.tsv")


def remove_cancer_types(counts: pd.DataFrame) -> pd.DataFrame:
    """`discover` reads cancer types from ids such as "Skin::S1"."""
    return counts.set_axis([f"S{index}" for index in range(counts.shape[1])], axis=1)


def load_pcawg(mutation_class: str) -> pd.DataFrame:
    samples = read_data("atlas/samples.tsv")
    return read_data(f"atlas/{mutation_class}.tsv.gz")[samples.index[samples["cohort"] == "PCAWG"]]


def benchmark_simulations() -> None:
    rows = {}
    for name, simulate in SIMULATIONS.items():
        counts, truth = simulate()
        for title, table in ((name, counts), (f"{name}, no types", remove_cancer_types(counts))):
            result = mutaprint.discover(table, bundled=False)
            similarity = mutaprint.compare(result.signatures, reference=truth, bundled=False).similarity
            found, true = match_one_to_one(similarity.to_numpy(), MATCH_COSINE)
            expected = truth.to_numpy()[:, true]
            is_covered = (result.lower.iloc[:, found] <= expected) & (expected <= result.upper.iloc[:, found])
            rows[title] = score_signatures(result.signatures, truth) | {
                "coverage": f"{is_covered.mean(axis=None):.2f}"
            }
    show_rows("Simulations", rows)


def benchmark_liu() -> None:
    rows = {}
    for name in ("SBS_set2", "indel_set1"):
        counts, truth = (
            read_data(f"synthetic/liu2023/{name}/{table}.tsv.gz") for table in ("counts", "signatures")
        )
        for title, table in ((name, counts), (f"{name}.no-types", remove_cancer_types(counts))):
            directory, timing = run_discover(title, table)
            rows[title] = score_signatures(directory, truth) | timing
    show_rows("Liu et al. 2023", rows)


def benchmark_scenarios() -> None:
    rows = {}
    for name in SCENARIOS:
        for title, noisy in ((name, False), (f"{name}.poisson", True)):
            counts, truth = load_scenario(name, noisy)
            directory, timing = run_discover(title, counts)
            rows[title] = score_signatures(directory, truth) | timing
    show_rows("Synthetic scenarios", rows)


def benchmark_pcawg() -> None:
    counts, rows = load_pcawg("SBS96"), {}
    for title, options in (
        ("pcawg.SBS96", ["--samples", DATA / "atlas/samples.tsv"]),
        ("pcawg.no-types", []),
    ):
        directory, timing = run_discover(title, counts, *options)
        rows[title] = score_against_cosmic(directory) | timing
    show_rows("2,780 PCAWG genomes, against COSMIC v3.6", rows)


def benchmark_all_genomes() -> None:
    """On two cores. The peak memory is that of the largest of three processes."""
    cohorts = [DATA / "atlas", DATA / "genomes15k"]
    sheets = [item for cohort in cohorts for item in ("--samples", cohort / "samples.tsv")]
    directory, timing = run_discover(
        "all", *(cohort / "SBS96.tsv.gz" for cohort in cohorts), *sheets, "--jobs", 2
    )
    show_rows("All genomes, against COSMIC v3.6", {"all": score_against_cosmic(directory) | timing})


def benchmark_other_classes() -> None:
    rows = {}
    for name in PAPER_CLASSES:
        directory, timing = run_discover(
            f"pcawg.{name}", load_pcawg(name), "--samples", DATA / "atlas/samples.tsv"
        )
        rows[name] = score_signatures(directory) | timing
    show_rows("2,780 PCAWG genomes, against COSMIC v3", rows)


def benchmark_mixtures() -> None:
    """How often a mixture is called: for true mixtures with noise, and for a signature left out of v3."""
    profiles, rng = load_profiles(SBS96, PUBLISHED_CATALOGUE).profiles, np.random.default_rng(0)
    left_out = [fit_mixture(row, np.delete(profiles, index, axis=0)) for index, row in enumerate(profiles)]
    mixtures = {"left out": left_out}
    for part_count in (2, 3):
        parts = [profiles[rng.choice(len(profiles), part_count, replace=False)] for _ in range(100)]
        noisy = [rng.dirichlet([5] * part_count) @ item * rng.gamma(100, 0.01, 96) for item in parts]
        mixtures[f"{part_count} parts"] = [fit_mixture(spectrum, profiles) for spectrum in noisy]
    rows = {
        title: {
            "cosine 0.95, %": 100 * np.mean([item.cosine >= 0.95 and item.part_count > 1 for item in items]),
            "convincing, %": 100 * np.mean([item.is_convincing for item in items]),
        }
        for title, items in mixtures.items()
    }
    show_rows("Spectra called a mixture", rows)


def benchmark_baseline() -> None:
    rows = {}
    for name, ranks in (("pancreas", "5-15"), ("random30", "20-35")):
        counts, truth = load_scenario(name, noisy=True)
        directory, timing = run_discover(f"{name}.nmf", counts, "--method", "nmf", "--rank", ranks)
        rows[f"{name}.poisson, ranks {ranks}"] = score_signatures(directory, truth) | timing
    show_rows("--method nmf", rows)


def benchmark_paper() -> None:
    rows = {}
    for name in PAPER_CLASSES:
        rows[f"{name}, published"] = score_signatures(
            next((DATA / "signatures").glob(f"deepms2020.{name}.*"))
        )
        counts = load_pcawg(name)
        for title, epochs in (("trained", 50), ("untrained", 0)):
            result = mutaprint.discover(counts, method="deepms", epochs=epochs)
            result.save(directory := DIRECTORY / f"deepms.{name}.{title}", report=False)
            training, test = result.losses.iloc[-1]
            losses = {
                "training": training,
                "test": test,
                "zero": result.run.details["loss_of_predicting_zero"],
            }
            losses = {f"{kind} loss": f"{loss:.4e}" for kind, loss in losses.items()}
            rows[f"{name}, {title}"] = score_signatures(directory) | losses
    show_rows("DeepMS on the PCAWG genomes", rows)


def benchmark_associations() -> None:
    """On the outputs of `benchmark_paper`, `benchmark_pcawg` and `benchmark_other_classes`."""
    clinical, rows = read_data("atlas/clinical.tsv"), {}
    habits = [name for name in clinical if name.startswith(("tobacco", "alcohol"))]
    sources = {
        f"{name}, {title}": DIRECTORY / f"deepms.{name}.{title}" / "encoder_weights.tsv"
        for name in PAPER_CLASSES
        for title in ("trained", "untrained")
    } | {f"{name}, default": DIRECTORY / f"pcawg.{name}" for name in ("DBS78", "ID83", "SBS96")}
    for title, source in sources.items():
        result = mutaprint.associate(source, samples=clinical, variables=["cancer_type", *habits])
        hits = result.significant
        melanoma = hits[(hits["level"] == "Skin-Melanoma") & (hits["effect"] > 0)]
        rows[title] = {
            "tested": result.associations["signature"].nunique(),
            "pairs with a cancer type": int((hits["variable"] == "cancer_type").sum()),
            "raised in melanoma": len(melanoma),
            "least q there": f"{melanoma['q'].min():.0e}" if len(melanoma) else "",
            "with smoking": hits["signature"][hits["variable"].str.startswith("tobacco")].nunique(),
            "with alcohol": hits["signature"][hits["variable"].str.startswith("alcohol")].nunique(),
        }
    show_rows("Latents or signatures with q <= 0.05", rows)


def simulate_small_cohort() -> tuple[pd.DataFrame, pd.DataFrame]:
    """100 genomes of six signatures, two of them flat, each in 60% of the samples."""
    truth = load_profiles(SBS96, PUBLISHED_CATALOGUE).to_frame()[
        ["SBS1", "SBS2", "SBS3", "SBS5", "SBS13", "SBS18"]
    ]
    rng = np.random.default_rng(0)
    exposures = (rng.random((6, 100)) < 0.6) * rng.lognormal(6.5, 0.8, (6, 100))
    counts = pd.DataFrame(rng.poisson(truth.to_numpy() @ exposures), truth.index).add_prefix("S")
    return counts.loc[:, counts.sum() > 0], truth


def benchmark_peer_accuracy() -> None:
    counts, truth = simulate_small_cohort()
    directory, timing = run_discover("small", counts, "--rank", "5-7", "--no-decomposed")
    out = DIRECTORY / "small.extractor"
    code = f"""
from SigProfilerExtractor.sigpro import sigProfilerExtractor
sigProfilerExtractor("matrix", {str(out)!r}, {str(DIRECTORY / "small.tsv")!r}, minimum_signatures=5,
    maximum_signatures=7, nmf_replicates=4, cpu=1, stop_after_extraction=True)
"""
    peer_timing = asdict(time_process(build_peer_command(code)))
    ranks = pd.read_csv(out / "SBS96/All_solutions_stat.csv", dtype=str)["Signatures"]
    rank = next(rank for rank in ranks if rank.endswith("*"))[:-1]
    signatures = next(out.glob(f"SBS96/All_Solutions/SBS96_{rank}_Signatures/Signatures/*_Signatures.txt"))
    rows = {
        "mutaprint": score_signatures(directory, truth) | timing,
        "Extractor, 4 replicates": score_signatures(signatures, truth) | peer_timing,
    }
    show_rows("100 genomes, ranks 5 to 7", rows)


def benchmark_peer_speed() -> None:
    """One of SigProfilerExtractor's replicates at three ranks, scaled to its 100 at each of ranks 3 to 11."""
    _, timing = run_discover(
        "speed", load_scenario("pancreas", noisy=False)[0], "--rank", "3-11", "--no-decomposed"
    )
    timed_ranks = [3, 7, 11]
    code = f"""
import time, numpy as np, pandas as pd, torch
from SigProfilerExtractor.subroutines import get_normalization_cutoff, pnmf
torch.set_num_threads(1)
counts = pd.read_csv({str(DIRECTORY / "speed.tsv")!r}, sep="\\t", index_col=0).to_numpy()
defaults = dict(precision="single", min_NMF_iterations=10_000, max_NMF_iterations=1_000_000,
    NMF_test_conv=10_000, NMF_tolerance=1e-15)
cutoff = get_normalization_cutoff(counts)
for rank in {timed_ranks}:
    start = time.process_time()
    pnmf([1, np.random.SeedSequence(rank).spawn(2)], counts, rank, init="random", norm="gmm",
        normalization_cutoff=cutoff, execution_parameters=defaults)
    print("CPU", time.process_time() - start)
"""
    lines = subprocess.run(
        build_peer_command(code), capture_output=True, text=True, check=True
    ).stdout.splitlines()
    replicate_seconds = [float(line.split()[1]) for line in lines if line.startswith("CPU")]
    scaled = 100 * np.interp(range(3, 12), timed_ranks, replicate_seconds).sum()
    seconds = {
        f"Extractor, one replicate at rank {r}": s
        for r, s in zip(timed_ranks, replicate_seconds, strict=True)
    }
    seconds |= {"Extractor, scaled": scaled, "mutaprint": timing["cpu_seconds"]}
    seconds["ratio"] = scaled / timing["cpu_seconds"]
    show_rows("pancreas, ranks 3 to 11", {name: {"cpu_seconds": value} for name, value in seconds.items()})


def benchmark_timing() -> None:
    pancreas = load_scenario("pancreas", noisy=False)[0]
    tenfold = np.random.default_rng(0).poisson(np.tile(pancreas, 10))
    rows = {
        "pancreas": run_discover("timing", pancreas)[1],
        "pancreas ten times over": run_discover(
            "timing", pd.DataFrame(tenfold, pancreas.index).add_prefix("S")
        )[1],
        "pcawg2700": run_discover("timing", load_scenario("pcawg2700", noisy=False)[0])[1],
    }
    compare = [*MUTAPRINT, "compare", DIRECTORY / "timing", "-o", DIRECTORY / "compared"]
    rows["compare its signatures, with report"] = asdict(time_process(compare))
    show_rows("Time", rows)


if __name__ == "__main__":
    run_parts(*(function for name, function in list(globals().items()) if name.startswith("benchmark_")))
