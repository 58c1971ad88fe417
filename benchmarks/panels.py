"""Panels, exomes and the clinical calls: python benchmarks/panels.py [PART...]"""

from dataclasses import replace

import numpy as np
import pandas as pd
from harness import ROOT, print_table, read_data, run_parts
from scoring import load_test_genomes, normalize_exposures
from sklearn.metrics import roc_auc_score, roc_curve

import mutaprint
from mutaprint.api.models import find_bundled_model
from mutaprint.resources.catalogues import load_bundled_signatures
from mutaprint.schema.mutation_types import SBS96
from mutaprint.training.downsampling import subsample_counts

PANEL = {"assay": "panel", "megabases": 2.5}
MEGABASES = {"exome": 40, "msk-impact468": 1.22}
PROCESSES = {
    "APOBEC": ["SBS2", "SBS13"],
    "HRD (SBS3)": ["SBS3"],
    "Tobacco": ["SBS4"],
    "UV": ["SBS7a", "SBS7b"],
    "POLE": ["SBS10a", "SBS10b"],
    "Platinum": ["SBS31", "SBS35"],
    "Mismatch repair": ["SBS6", "SBS14", "SBS15", "SBS20", "SBS21", "SBS26", "SBS44"],
    "SBS17": ["SBS17a", "SBS17b"],
}


def thin_to_coding(counts: pd.DataFrame, megabases: float, rng, repeats: int = 1) -> pd.DataFrame:
    """Thin genomes to coding sequence of this size, by context counts that the model was not given."""
    contexts = read_data("panels/trinucleotides.hg19.tsv").loc[list(SBS96.reference_contexts)]
    probability = (
        contexts["exome"] / contexts["genome"] * megabases * 1e6 / contexts["exome"].sum()
    ).to_numpy()
    drawn = [rng.binomial(counts.loc[list(SBS96.channels)], probability[:, None]) for _ in range(repeats)]
    return pd.concat(
        [pd.DataFrame(part, list(SBS96.channels), counts.columns + f"/{n}") for n, part in enumerate(drawn)],
        axis=1,
    )


def repeat_rows(table: pd.DataFrame, drawn: pd.DataFrame) -> pd.DataFrame:
    """The table's row for each draw."""
    return table.loc[drawn.columns.str.rpartition("/").get_level_values(0)].set_axis(drawn.columns)


def score_detection(truth, score, false_positives: float = 0.1) -> dict[str, float]:
    rate, sensitivity, _ = roc_curve(truth, score)
    return {"AUC": roc_auc_score(truth, score), "Sensitivity": sensitivity[rate <= false_positives].max()}


def load_staaf_cohort() -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The sheet, panel counts and genome counts of the patients with a clear HRDetect class."""
    sheet = read_data("panels/staaf/samples.tsv").query("hrd in ('high', 'low')")
    panel, genome = (
        read_data(f"panels/staaf/SBS96.{name}.tsv.gz")[sheet.index] for name in ("msk-impact", "genome")
    )
    return sheet, panel, genome


def measure_staaf() -> None:
    sheet, panel, genome = load_staaf_cohort()
    scores = {"SigMA (no score counts as 0)": sheet["sigma_score"].fillna(0), "Mutation count": panel.sum()}
    for model in ("default", "pcawg"):
        for name, counts, options in (("panel", panel, PANEL), ("genome", genome, {"assay": "genome"})):
            result = mutaprint.fit(counts, tissue="breast", model=model, **options)
            scores |= {
                f"p_hrd, {name}, {model}": result.samples["p_hrd"],
                f"SBS3, {name}, {model}": result.exposures["SBS3"],
            }
    rows = {name: score_detection(sheet["hrd"] == "high", score) for name, score in scores.items()}
    print_table("HRD; sensitivity at 10% false positives", pd.DataFrame(rows).T)


def measure_hrd() -> None:
    """The SuRe paper's ROC figure, with the pcawg model. It trains two models, so it is slow."""
    from matplotlib.figure import Figure
    from sure_experiments import load_breast_experiment

    sheet, panel, _ = load_staaf_cohort()
    experiment = load_breast_experiment()

    def fit(**options):
        return mutaprint.fit(panel, tissue="breast", **PANEL, **options)

    tuned = {
        "bundled model": experiment.train_model("bundled-sbs3", from_model="pcawg", focus="SBS3"),
        "sure recipe": experiment.train_model(
            "sure-sbs3", from_model=experiment.train_sure_model(), focus="SBS3", epochs=30
        ),
    }
    scores = {
        "p_hrd": fit(model="pcawg").samples["p_hrd"],
        "SBS3, network": fit(model="pcawg").exposures["SBS3"],
        **{f"SBS3, {name} fine-tuned": fit(model=path).exposures["SBS3"] for name, path in tuned.items()},
        **{
            f"SBS3, {name}": fit(method=name, signatures=experiment.signatures).exposures["SBS3"]
            for name in ("bayes", "mix", "nnls")
        },
        "SigMA (no score counts as 0)": sheet["sigma_score"].fillna(0),
        "Mutation count": panel.sum(),
    }
    truth, figure = sheet["hrd"] == "high", Figure(figsize=(6.4, 5.6), layout="constrained")
    axes = figure.subplots()
    for name, score in scores.items():
        axes.plot(
            *roc_curve(truth, score)[:2],
            lw=2.5 if name == "p_hrd" else 1,
            label=f"{name} ({roc_auc_score(truth, score):.2f})",
        )
    axes.set(
        xlabel="False positive rate",
        ylabel="Sensitivity",
        title="HRD from panel counts: Staaf's 224 patients (AUC)",
    )
    axes.legend(fontsize=8)
    figure.savefig(ROOT / "docs/figures/hrd-roc.png", dpi=100)
    print_table(
        "HRD; sensitivity at 10% false positives",
        pd.DataFrame({name: score_detection(truth, s) for name, s in scores.items()}).T,
    )


def measure_exposures() -> None:
    """Real panel regions against the fit of the same tumours' whole genomes."""
    sheet = read_data("panels/breast560/samples.tsv").query("split == 'test'")
    panel, genome = (
        read_data(f"panels/breast560/SBS96.{name}.tsv.gz")[sheet.index] for name in ("msk-impact", "genome")
    )
    truth, errors = mutaprint.fit(genome, tissue="breast", assay="genome").exposures, {}
    for name, options in {
        "panel, 2.5 Mb": PANEL,
        "downsampled": {"assay": "downsampled"},
        "not given": {},
    }.items():
        errors[name] = (
            (mutaprint.fit(panel, tissue="breast", **options).exposures - truth).abs().sum(axis=1).mean()
        )
    print_table(f"{len(sheet)} breast panels, by assay", pd.Series(errors).to_frame("L1 error"))


def measure_calls() -> None:
    counts, sheet, rows = read_data("tcga-exomes/SBS96.tsv.gz"), read_data("tcga-exomes/samples.tsv"), {}
    for column, positive, negative, call in (
        ("msi", "high", "stable", "p_mmrd"),
        ("pole", "yes", "no", "p_pole"),
    ):
        labelled = sheet[sheet[column].isin([positive, negative])]
        exomes, truth = counts[labelled.index], labelled[column] == positive
        panels = exomes.copy()
        panels[:] = np.random.default_rng(0).binomial(exomes, MEGABASES["msk-impact468"] / MEGABASES["exome"])
        for name, given, options in (
            ("exome", exomes, {"assay": "exome"}),
            ("thinned to 1.22 Mb", panels, PANEL | {"megabases": 1.22}),
        ):
            score = mutaprint.fit(given, samples=labelled, **options).samples[call]
            rows[f"{call}, {name}"] = score_detection(truth, score) | {
                "Mean if positive": score[truth].mean(),
                "Mean if negative": score[~truth].mean(),
            }
    print_table("TCGA's MSI and POLE labels; sensitivity at 10% false positives", pd.DataFrame(rows).T)


def measure_neutrality() -> None:
    """What composition, drivers and a wrong burden do to the answers."""
    (counts, _, sheet), rng, rows = load_test_genomes("SBS96"), np.random.default_rng(0), {}
    labels = mutaprint.fit(counts, samples=sheet, assay="genome").exposures
    for assay, megabases in MEGABASES.items():
        drawn = thin_to_coding(counts, megabases, rng, 5)
        tissues, truth = repeat_rows(sheet, drawn), repeat_rows(labels, drawn)
        variations = {"given": {"assay": assay}, "not given": {}}
        for factor in (0.5, 2):
            variations[f"size off by {factor}x"] = {"assay": assay, "megabases": megabases * factor}
        for name, options in variations.items():
            errors = mutaprint.fit(drawn, samples=tissues, **options).exposures - truth
            rows[f"{assay}, {name}"] = {
                "Signed error of SBS1": errors["SBS1"].mean(),
                "L1 error": errors.abs().sum(axis=1).mean(),
            }
    print_table("Test genomes thinned to coding sequence", pd.DataFrame(rows).T)

    pancreatic = thin_to_coding(
        counts.loc[:, sheet["tissue"] == "pancreas"], MEGABASES["msk-impact468"], rng, 10
    )
    moves = {}
    for name, channel in {"G12D": "A[C>T]C", "G12V": "A[C>A]C", "G12R": "C[C>G]A", "G12C": "C[C>A]A"}.items():
        before, after = (
            mutaprint.fit(given, tissue="pancreas", assay="msk-impact468").exposures.mean()
            for given in (pancreatic, pancreatic.add(pancreatic.index == channel, axis=0))
        )
        moves[name] = (after - before).abs().max()
    print_table(
        "One KRAS mutation added to pancreatic panels",
        pd.Series(moves).to_frame("Largest move of a mean share").T,
    )


def measure_assignment_cost() -> None:
    """Draws from test genomes against the whole genome's fit, with the plain Bayes estimate beside ours."""
    (counts, _, sheet), rng, rows = load_test_genomes("SBS96"), np.random.default_rng(0), {}
    truth = mutaprint.fit(counts, samples=sheet, assay="genome").exposures
    models = {
        "assignment.tsv": find_bundled_model(SBS96),
        "Bayes estimate": replace(find_bundled_model(SBS96), has_quantile_assignment=True),
    }
    for depth in (3, 10, 30, 100, 300):
        drawn = pd.DataFrame(
            subsample_counts(counts.to_numpy().T, np.full(len(sheet), depth), rng).T,
            counts.index,
            counts.columns,
        )
        rows[depth] = {
            name: (mutaprint.fit(drawn, samples=sheet, assay="downsampled", model=model).assignment - truth)
            .abs()
            .sum(axis=1)
            .mean()
            for name, model in models.items()
        }
    print_table("L1 error, by mutations", pd.DataFrame(rows))


def measure_power() -> None:
    """How often a process at 30% is told from its absence, at 5% false positives, with no tissue given."""
    (counts, labels, _), signatures, rng = (
        load_test_genomes("SBS96"),
        load_bundled_signatures("SBS96"),
        np.random.default_rng(0),
    )
    rows = {}
    for name, members in PROCESSES.items():
        hosts = counts.loc[:, (labels[members].sum(axis=1) == 0) & (counts.sum() >= 1000)]
        spectra = normalize_exposures(hosts.T).to_numpy()
        mixed = 0.7 * spectra + 0.3 * signatures[members].mean(axis=1).to_numpy()
        pairs = [
            pd.DataFrame(rng.multinomial(m, np.vstack([spectra, mixed])).T, list(SBS96.channels))
            for m in (3, 10, 30, 100, 300)
        ]
        cases = {f"{int(pair[0].sum())} mutations": (pair, "downsampled") for pair in pairs}
        # In an assay, the process adds its mutations to the tumour's own.
        burdens = hosts.sum().to_numpy()[:, None]
        genomes = pd.DataFrame(
            np.vstack([hosts.T, rng.poisson(mixed * burdens / 0.7)]).T, list(SBS96.channels)
        ).rename(columns=str)
        cases |= {
            assay: (thin_to_coding(genomes, size, rng), assay) for assay, size in reversed(MEGABASES.items())
        }
        cases["genome"] = genomes, "genome"
        truth = np.repeat([False, True], len(spectra))
        rows[name] = {
            case: score_detection(
                truth,
                mutaprint.fit(given, assay=assay, allow_assay_mismatch=True).exposures[members].sum(axis=1),
                0.05,
            )["Sensitivity"]
            for case, (given, assay) in cases.items()
        }
    print_table("Power", pd.DataFrame(rows).T.rename_axis("Process"), 2)


if __name__ == "__main__":
    run_parts(
        measure_hrd,
        measure_exposures,
        measure_calls,
        measure_neutrality,
        measure_staaf,
        measure_power,
        measure_assignment_cost,
    )
