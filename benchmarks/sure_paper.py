"""The SuRe paper's experiments and figures: python benchmarks/sure_paper.py [PART...]"""

import tempfile
import time

import numpy as np
import pandas as pd
from harness import ROOT, print_table, read_data, run_parts
from matplotlib.figure import Figure
from panels import measure_hrd
from sure_experiments import (
    SPA,
    Experiment,
    load_breast_experiment,
    load_pan_cancer_experiment,
    load_relabelled_experiment,
    load_synthetic_experiment,
    read_published_exposures,
)

import mutaprint

FIGURES = ROOT / "docs" / "figures"
FLAT, SPIKY = ["SBS3", "SBS5"], ["SBS1", "SBS2", "SBS13", "SBS18", "SBS34"]
# A signature is flat if it is this close to the uniform one, and rare if under this share of samples have it.
FLAT_COSINE, RARE_SHARE = 0.7, 0.1


def compare_methods(
    experiment: Experiment,
    exposures_by_method: dict[str, pd.DataFrame],
    published: pd.DataFrame | None = None,
) -> None:
    errors = pd.concat(
        [
            pd.DataFrame(
                {name: experiment.draws.compute_l1(table) for name, table in exposures_by_method.items()}
            ).T,
            published,
        ]
    )
    correlations = pd.DataFrame(
        {name: experiment.draws.compute_pearson(table) for name, table in exposures_by_method.items()}
    ).T
    print_table(f"{experiment.name}: mean L1 error", errors.rename_axis("Mutations"))
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    for axes, table, label in zip(
        figure.subplots(1, 2), (errors, correlations), ("L1 error", "Pearson correlation"), strict=True
    ):
        for index, (name, row) in enumerate(table.iterrows()):
            style = {"lw": 2.5} if "recipe" in name else {"lw": 1, "ls": "--" if index < 10 else ":"}
            axes.plot(row, marker="o", ms=3, label=name if label == "L1 error" else None, **style)
        axes.set(xlabel="Mutations", ylabel=label, title=experiment.name)
    figure.legend(loc="outside right upper", fontsize=8)
    figure.savefig(FIGURES / f"sure-{experiment.name}.png", dpi=80)


def run_synthetic() -> None:
    experiment = load_synthetic_experiment()
    peers = read_data("synthetic/pcawg2700/sparse/peers.tsv").pivot_table(
        "l1", "tool", "mutations", sort=False
    )
    compare_methods(
        experiment, experiment.run_all_methods(), peers.drop("tissue mean").add_suffix(" (published)", axis=0)
    )


def run_breast() -> None:
    experiment = load_breast_experiment()
    exposures_by_method = experiment.run_all_methods() | read_published_exposures()
    compare_methods(experiment, exposures_by_method)
    draws = experiment.draws
    bias = pd.DataFrame(
        {
            name: draws.average_by_depth(draws.compute_signed_errors(table)).loc["30"]
            for name, table in exposures_by_method.items()
        }
    )
    bias = bias.loc[FLAT + SPIKY, ["default recipe", "sure recipe", "mix", "nnls", SPA, "MuSiCal"]]
    print_table("breast: mean signed error at 30 mutations", bias.T)
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    bias.plot.bar(
        ax=figure.subplots(), rot=0, ylabel="Predicted less true share", title="Bias in breast, 30 mutations"
    )
    figure.savefig(FIGURES / "sure-bias.png", dpi=80)


def run_relabelled() -> None:
    experiment = load_relabelled_experiment()
    compare_methods(experiment, experiment.run_all_methods())


def run_pan_cancer() -> None:
    experiment = load_pan_cancer_experiment()
    exposures_by_method = experiment.run_all_methods()
    blind = experiment.train_sure_model("sure-no-tissue", ignore_tissue=True)
    exposures_by_method["sure recipe, no tissue"] = experiment.draws.fit(model=blind).exposures
    exposures_by_method |= read_published_exposures()
    compare_methods(experiment, exposures_by_method)
    _compare_by_tissue(experiment, exposures_by_method)


def _compare_by_tissue(experiment: Experiment, exposures_by_method: dict[str, pd.DataFrame]) -> None:
    draws = experiment.draws.select(experiment.draws.sheet["mutations"] == "30")
    methods = ["default recipe", "sure recipe", "mix", "nnls", SPA, "MuSiCal"]
    errors = pd.DataFrame(
        {name: draws.compute_signed_errors(exposures_by_method[name]).abs().sum(axis=1) for name in methods}
    )
    errors = errors.groupby(draws.sheet["tissue"]).mean()
    print_table("pan-cancer: mean L1 error at 30 mutations", errors, 2)

    gain = errors[methods[2:]].min(axis=1) - errors["sure recipe"]
    tissues = (experiment.labels > 0).groupby(experiment.sheet["tissue"])
    prevalence, signatures = tissues.mean(), experiment.signatures
    active, is_flat = (
        prevalence > 0,
        signatures.sum() / np.sqrt(len(signatures) * (signatures**2).sum()) >= FLAT_COSINE,
    )
    traits = pd.DataFrame(
        {
            "Samples": tissues.size(),
            "Signatures": active.sum(axis=1),
            "Share of flat signatures": active.loc[:, is_flat].sum(axis=1) / active.sum(axis=1),
            "Share of rare signatures": (active & (prevalence < RARE_SHARE)).sum(axis=1) / active.sum(axis=1),
        }
    ).loc[gain.index]
    print_table(
        "The sure recipe's gain over the best other method",
        traits.corrwith(gain).to_frame("Correlation").T,
        2,
    )
    figure = Figure(figsize=(11, 7), layout="constrained")
    panels = figure.subplot_mosaic([["errors"] * 4, list(traits)])
    errors.plot.bar(ax=panels["errors"], rot=30, xlabel="", ylabel="L1 error at 30 mutations")
    panels["errors"].legend(ncols=6, fontsize=8)
    for trait, values in traits.items():
        panels[trait].scatter(values, gain)
        panels[trait].set(
            xlabel=trait, ylabel="Gain of the sure recipe", title=f"r = {values.corr(gain):.2f}"
        )
    figure.savefig(FIGURES / "sure-tissues.png", dpi=80)


def time_training() -> None:
    """Examples a second, from the extra time that two more epochs take. Pin the process to one core."""
    experiment, seconds = load_pan_cancer_experiment(), []
    for epochs in (1, 1, 3):  # The first run only warms up.
        with tempfile.TemporaryDirectory() as temporary_directory:
            start = time.perf_counter()
            result = mutaprint.train(
                experiment.counts,
                exposures=experiment.labels,
                samples=experiment.sheet,
                split=["train", "validation"],
                recipe="sure",
                experts=8,
                width=100,
                epochs=epochs,
                checkpoints=temporary_directory,
            )
            seconds.append(time.perf_counter() - start)
    examples = 2 * 100 * result.split.query("split == 'train'")["patient"].nunique()
    print(f"\nThe sure recipe trains on {examples / (seconds[2] - seconds[1]):,.0f} examples a second.")


if __name__ == "__main__":
    run_parts(run_synthetic, run_breast, run_relabelled, run_pan_cancer, measure_hrd, time_training)
