"""The bundled networks on the atlas's test tumours: python benchmarks/accuracy.py [PART...]"""

import numpy as np
import pandas as pd
from harness import WORK, print_table, read_data, run_parts
from scoring import (
    Draws,
    list_tissue_signatures,
    load_atlas_draws,
    load_or_compute,
    load_test_genomes,
    normalize_exposures,
    run_sigprofiler,
    split_by_tissue,
)
from sklearn.metrics import roc_auc_score

import mutaprint
from mutaprint.fitting.neural.inference import fit_network
from mutaprint.fitting.observations import build_observations
from mutaprint.resources.assays import get_named_assay
from mutaprint.resources.catalogues import load_bundled_signatures
from mutaprint.resources.models import BUNDLED_MODELS, get_bundled_model_path
from mutaprint.training.downsampling import subsample_counts
from mutaprint.training.process_labels import compute_process_labels

PANELS_PER_GENOME, MIN_POSITIVE_GENOMES = 5, 5
FOREIGN = [
    "SBS4",
    "SBS7a",
    "SBS7b",
    "SBS10a",
    "SBS10b",
    "SBS11",
    "SBS22",
    "SBS24",
    "SBS31",
    "SBS35",
    "SBS6",
    "SBS3",
]


def subsample_matrix(counts: pd.DataFrame, depths, rng) -> pd.DataFrame:
    drawn = subsample_counts(counts.to_numpy().T, np.broadcast_to(depths, counts.shape[1]), rng)
    return pd.DataFrame(drawn.T, counts.index, counts.columns)


def measure_pcawg_errors() -> None:
    """Agreement with the atlas's published attributions, which the pcawg model was trained to reproduce."""
    draws = load_atlas_draws()
    fitted = draws.fit(model="pcawg")
    own_results = {
        "assignment.tsv": draws.compute_l1(fitted.assignment),
        "exposures.tsv": draws.compute_l1(fitted.exposures),
        "exposures.tsv, no tissue": draws.compute_l1(draws.fit(model="pcawg", samples=None).exposures),
        "exposures.tsv, no assay": draws.compute_l1(draws.fit(model="pcawg", assay=None).exposures),
        "exposures.tsv of the default model": draws.compute_l1(draws.fit().exposures),
    }
    peers = read_data("sparse-benchmark/peers.tsv").pivot_table("l1", "tool", "mutations", sort=False)
    print_table("Mean L1 error", pd.concat([pd.DataFrame(own_results).T, peers]).rename_axis("Mutations"))

    rows = fitted.estimates.set_index(["sample", "signature"])
    rows["truth"] = draws.truth.stack().reindex(rows.index)
    rows["depth"] = draws.sheet["mutations"][rows.index.get_level_values("sample")].to_numpy()
    likely, possible = rows[rows["p_present"] >= 0.2], rows[rows["p_present"] >= 0.05]
    gaps = possible["p_present"] - (possible["truth"] >= 0.05)
    tenths = (possible["p_present"] * 10).astype(int).clip(upper=9)
    bias = draws.average_by_depth(draws.compute_signed_errors(fitted.exposures))
    checks = {
        "Largest mean signed error": bias.abs().max(axis=1),
        "Coverage of the 90% interval": likely["truth"]
        .between(likely["lower"], likely["upper"])
        .groupby(likely["depth"])
        .mean(),
        "Its mean width": (likely["upper"] - likely["lower"]).groupby(likely["depth"]).mean(),
        "Calibration error of p_present": gaps.groupby([possible["depth"], tenths])
        .sum()
        .abs()
        .groupby("depth")
        .sum()
        / possible.groupby("depth").size(),
        **{
            f"Flagged {flag}": draws.average_by_depth(fitted.samples["flags"].str.contains(flag))
            for flag in ("mostly_prior", "poor_fit")
        },
    }
    print_table("Bias and calibration", pd.DataFrame(checks).T[bias.index].rename_axis("Mutations"))


def measure_foreign_signatures() -> None:
    """Mix a signature into test tumours of the tissues that never showed it: 300 of 1,000 mutations."""
    counts, _, sheet = load_test_genomes("SBS96")
    shown = list_tissue_signatures(read_data("atlas/exposures.SBS.tsv.gz"), read_data("atlas/samples.tsv"))
    rng, signatures, rows = np.random.default_rng(0), load_bundled_signatures("SBS96"), {}
    for name in FOREIGN:
        host_ids = sheet.index[
            (counts.sum() >= 700) & sheet["tissue"].map(lambda tissue, name=name: name not in shown[tissue])
        ]
        mixed = (
            subsample_matrix(counts[host_ids], 700, rng)
            + rng.multinomial(300, signatures[name], len(host_ids)).T
        )
        found = mutaprint.fit(mixed, samples=sheet, assay="downsampled").exposures[name]
        rows[name] = {
            "Tumours": f"{len(host_ids)}",
            "Given at least 15%": (found >= 0.15).mean(),
            "Median share": found.median(),
        }
    print_table(
        "A signature that the tissue never showed, at 30%", pd.DataFrame(rows).T.rename_axis("Signature")
    )


def measure_spectrum_error() -> None:
    """How well 10 mutations predict the spectrum of a test genome of Degasperi et al."""
    sparse, sheet = read_data("genomes15k/sparse/SBS96.tsv.gz"), read_data("genomes15k/sparse/samples.tsv")
    spectra, errors = normalize_exposures(read_data("genomes15k/SBS96.tsv.gz")[sparse.columns].T), {}
    for model in BUNDLED_MODELS:
        fitted = mutaprint.fit(sparse, samples=sheet, assay="downsampled", model=model)
        errors[model] = (fitted.exposures @ fitted.signatures.T - spectra).abs().sum(axis=1).mean()
    print_table(
        "L1 distance between the predicted spectrum and the genome's", pd.Series(errors).to_frame("Mean")
    )


def measure_process_calibration() -> None:
    """The process probabilities of simulated panels, against the default model's fit of the whole genomes."""
    sheet = read_data("genomes15k/samples.tsv").query("split == 'test'")[["tissue"]]
    counts, model = (
        read_data("genomes15k/SBS96.tsv.gz")[sheet.index],
        mutaprint.load_model(get_bundled_model_path("SBS96")),
    )
    genomes, tables, assay = (
        mutaprint.fit(counts, samples=sheet, assay="genome"),
        model.assay_tables,
        get_named_assay("msk-impact468"),
    )
    counts, is_deficient = genomes.counts.to_numpy().T, genomes.samples["p_hrd"].round().to_numpy()
    shares = genomes.exposures[list(model.signatures)].to_numpy()
    labels = compute_process_labels(
        model.processes, model.signatures, shares, counts.sum(axis=1), is_deficient
    )
    rows = np.tile(np.arange(len(sheet)), PANELS_PER_GENOME)
    rates = tables.compute_opportunity(assay, model.mutation_type) * tables.compute_genome_fraction(assay)
    panels = np.random.default_rng(0).binomial(counts[rows], rates)
    tissues = sheet["tissue"].fillna("").to_numpy(str)[rows]
    observations = build_observations(
        panels, model.mutation_type, tissues, [assay], tables=tables, expects_drivers=False
    )
    probabilities, scores = fit_network(observations, model).processes, {}
    for process, process_labels in zip(model.processes, labels[rows].T, strict=True):
        frame = pd.DataFrame(
            {"label": process_labels, "probability": probabilities[process.name]}, dtype=float
        ).dropna()
        if (positive_count := int(frame["label"].sum()) // PANELS_PER_GENOME) >= MIN_POSITIVE_GENOMES:
            called = frame[frame["probability"] > 0.5]
            scores[process.name] = {
                "Positive genomes": f"{positive_count}",
                "AUC": roc_auc_score(frame["label"], frame["probability"]),
                "Prevalence": frame["label"].mean(),
                "Mean probability": frame["probability"].mean(),
                "Above 0.5: mean probability": called["probability"].mean(),
                "Above 0.5: positive": called["label"].mean(),
            }
    print_table("Process probabilities on simulated panels", pd.DataFrame(scores).T.rename_axis("Process"))


def draw_halves() -> tuple[pd.DataFrame, pd.Series]:
    """Each test genome's mutations split at random into the samples ID/1 and ID/2, and their tissues."""
    counts, _, sheet = load_test_genomes("SBS96")
    first = subsample_matrix(counts, counts.sum().to_numpy() // 2, np.random.default_rng(0))
    halves = pd.concat([first.add_suffix("/1"), (counts - first).add_suffix("/2")], axis=1)
    return halves, pd.concat([sheet["tissue"].add_suffix(half) for half in ("/1", "/2")])


def show_half_distances(exposures_by_method: dict[str, pd.DataFrame], halves: pd.DataFrame) -> None:
    rows = {}
    for name, table in exposures_by_method.items():
        first, second = np.split(table.loc[halves.columns].to_numpy(), 2)
        distances = np.abs(first - second).sum(axis=1)
        rows[name] = {"Median": np.median(distances), "Mean": distances.mean()}
    print_table("L1 distance between two halves of a genome", pd.DataFrame(rows).T)


def measure_stability() -> None:
    halves, tissues = draw_halves()
    options = {"samples": tissues.to_frame(), "assay": "downsampled"}
    show_half_distances(
        {model: mutaprint.fit(halves, model=model, **options).exposures for model in BUNDLED_MODELS}, halves
    )


def measure_peer_stability() -> None:
    (halves, tissues), signatures = draw_halves(), load_bundled_signatures("SBS96")
    candidates = list_tissue_signatures(
        read_data("atlas/exposures.SBS.tsv.gz"), read_data("atlas/samples.tsv")
    )
    exposures_by_method = {
        "SigProfilerAssignment, all signatures": load_or_compute(
            WORK / "halves.all.tsv", lambda: run_sigprofiler([(halves, signatures)])
        ),
        "SigProfilerAssignment, the tissue's signatures": load_or_compute(
            WORK / "halves.tissue.tsv",
            lambda: run_sigprofiler(split_by_tissue(halves, tissues, signatures, candidates)),
        ),
    }
    show_half_distances(exposures_by_method, halves)


def measure_other_types() -> None:
    for name in ("DBS78", "ID83"):
        print_table(f"{name}: mean L1 error", _measure_other_type(name).rename_axis("Mutations"))


def _measure_other_type(name: str) -> pd.DataFrame:
    counts, labels, sheet = load_test_genomes(name)
    rng, depths = np.random.default_rng(0), ("3", "10", "30")
    drawn = pd.concat(
        [subsample_matrix(counts, int(depth), rng).add_suffix(f"/{depth}") for depth in depths], axis=1
    )
    rows = pd.concat(
        [
            sheet.assign(tumour=sheet.index, mutations=depth).add_suffix(f"/{depth}", axis=0)
            for depth in depths
        ]
    )
    draws, signatures = Draws(drawn, rows, labels), load_bundled_signatures(name)
    every_label = read_data(f"atlas/exposures.{name[:-2]}.tsv.gz")
    jobs = split_by_tissue(
        drawn, rows["tissue"], signatures, list_tissue_signatures(every_label, read_data("atlas/samples.tsv"))
    )
    fitted = draws.fit(model="pcawg")
    exposures_by_method = {
        "assignment.tsv": fitted.assignment,
        "exposures.tsv": fitted.exposures,
        "nnls, the tissue's signatures": pd.concat(
            mutaprint.fit(part, signatures=own, method="nnls").assignment for part, own in jobs
        ).fillna(0),
        "SigProfilerAssignment, the tissue's signatures": load_or_compute(
            WORK / f"{name}.spa.tsv", lambda: run_sigprofiler(jobs)
        ),
    }
    return pd.DataFrame(
        {
            method: draws.compute_l1(normalize_exposures(table))
            for method, table in exposures_by_method.items()
        }
    ).T


if __name__ == "__main__":
    run_parts(
        measure_pcawg_errors,
        measure_spectrum_error,
        measure_foreign_signatures,
        measure_process_calibration,
        measure_stability,
        measure_peer_stability,
        measure_other_types,
    )
