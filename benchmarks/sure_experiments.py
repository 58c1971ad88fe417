"""The SuRe paper's data sets, each with the models and the peers' exposures that it needs.

Models and slow results are cached in build/benchmarks, so an interrupted run resumes.
"""

from dataclasses import dataclass, replace

import pandas as pd
from harness import DATA, WORK, read_data
from scoring import (
    Draws,
    list_tissue_signatures,
    load_atlas_draws,
    load_or_compute,
    normalize_exposures,
    run_sigprofiler,
    split_by_tissue,
)

import mutaprint
from mutaprint.resources.catalogues import load_bundled_signatures

SPA = "SigProfilerAssignment"


@dataclass(frozen=True)
class Experiment:
    name: str
    counts: pd.DataFrame
    labels: pd.DataFrame
    sheet: pd.DataFrame
    signatures: pd.DataFrame
    draws: Draws

    @property
    def candidates(self) -> dict[str, list[str]]:
        return list_tissue_signatures(self.labels, self.sheet)

    def train_model(self, name: str, **options):
        """A model trained on the train split, and stopped on the validation split."""
        path = WORK / f"{self.name}.{name}.safetensors"
        if not path.exists():
            if "from_model" not in options:
                options["signatures"] = self.signatures
            mutaprint.train(
                self.counts,
                exposures=self.labels,
                samples=self.sheet,
                split=["train", "validation"],
                checkpoints=WORK / "resume",
                **options,
            ).save(path)
        return path

    def train_sure_model(self, name: str = "sure", **options):
        """At the size of the released models, for at most two periods of the learning rate."""
        experts = 8 if len(self.candidates) > 1 else 4
        return self.train_model(name, recipe="sure", experts=experts, width=100, epochs=30, **options)

    def fit_catalogue(self, method: str, draws: Draws, *, by_tissue_list: bool = True) -> pd.DataFrame:
        """One of our unsupervised methods. Each depth and repetition of a tissue is a cohort."""
        sheet = draws.sheet
        repetition = sheet.groupby(["tumour", "mutations"]).cumcount()
        cohorts = [sheet["tissue"]] if method == "nnls" else [sheet["tissue"], sheet["mutations"], repetition]
        exposures_by_method = []
        for key, members in sheet.groupby(cohorts):
            catalogue = self.signatures[self.candidates[key[0]]] if by_tissue_list else self.signatures
            cohort = draws.select(sheet.index.isin(members.index))
            exposures_by_method.append(cohort.fit(method=method, signatures=catalogue).exposures)
        return pd.concat(exposures_by_method).fillna(0)

    def run_unsupervised_methods(self) -> dict[str, pd.DataFrame]:
        draws = self.draws
        first = draws.select(~draws.sheet.duplicated(["tumour", "mutations"]))
        means = (
            normalize_exposures(self.labels)[self.sheet["split"][self.labels.index] == "train"]
            .groupby(self.sheet["tissue"])
            .mean()
        )
        slow = {
            "mix": lambda: self.fit_catalogue("mix", draws),
            "nnls": lambda: self.fit_catalogue("nnls", draws),
            "nnls, all signatures": lambda: self.fit_catalogue("nnls", draws, by_tissue_list=False),
            SPA: lambda: run_sigprofiler(
                split_by_tissue(first.counts, first.sheet["tissue"], self.signatures, self.candidates)
            ),
        }
        exposures_by_method = {
            name: load_or_compute(WORK / f"{self.name}.{name}.tsv", compute) for name, compute in slow.items()
        }
        return {
            "tissue mean": means.loc[draws.sheet["tissue"]].set_axis(draws.sheet.index),
            **exposures_by_method,
        }

    def run_all_methods(self) -> dict[str, pd.DataFrame]:
        default = self.draws.fit(model=self.train_model("default"))
        own_results = {
            "default recipe, assignment": default.assignment,
            "default recipe": default.exposures,
            "sure recipe": self.draws.fit(model=self.train_sure_model()).exposures,
        }
        return own_results | self.run_unsupervised_methods()


def read_published_exposures() -> dict[str, pd.DataFrame]:
    """The exposures, on the atlas's draws, of the tools that do not install from PyPI."""
    table = pd.read_csv(DATA / "sparse-benchmark/peer_exposures.tsv.gz", sep="\t")
    return {
        tool: rows.pivot(index="sample", columns="signature", values="share").fillna(0)
        for tool, rows in table.groupby("tool")
    }


def load_synthetic_experiment() -> Experiment:
    directory = "synthetic/pcawg2700"
    tables = (
        read_data(f"{directory}/{name}")
        for name in ("SBS96.tsv.gz", "exposures.tsv.gz", "samples.tsv", "signatures.tsv")
    )
    return Experiment(
        "synthetic", *tables, Draws.load(f"{directory}/sparse", f"{directory}/exposures.tsv.gz")
    )


def load_pan_cancer_experiment() -> Experiment:
    return _load_atlas_experiment("pan-cancer", None)


def load_breast_experiment() -> Experiment:
    return _load_atlas_experiment("breast", "breast")


def load_relabelled_experiment() -> Experiment:
    """The same tumours, labelled by SigProfilerAssignment from the whole catalogue."""
    old, signatures = load_breast_experiment(), load_bundled_signatures("SBS96")
    labels = load_or_compute(
        WORK / "breast.labels.tsv", lambda: run_sigprofiler([(old.counts[old.labels.index], signatures)])
    )
    labels = labels.loc[:, (labels > 0).any()]
    draws = replace(old.draws, labels=labels)
    return replace(
        old, name="breast-relabelled", labels=labels, signatures=signatures[labels.columns], draws=draws
    )


def _load_atlas_experiment(name: str, tissue: str | None) -> Experiment:
    sheet, labels, draws = (
        read_data("atlas/samples.tsv"),
        read_data("atlas/exposures.SBS.tsv.gz"),
        load_atlas_draws(),
    )
    labels = labels[sheet["sure_site"][labels.index]]
    if tissue:
        labels = labels[sheet["tissue"][labels.index] == tissue]
        draws = draws.select(draws.sheet["tissue"] == tissue)
    labels = labels.loc[:, (labels > 0).any()]
    signatures = load_bundled_signatures("SBS96")[labels.columns]
    return Experiment(name, read_data("atlas/SBS96.tsv.gz"), labels, sheet, signatures, draws)
