"""Fixed draws with known shares, and SigProfilerAssignment run on them."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from harness import build_peer_command, read_data, time_process

import mutaprint

DEPTHS = ["3", "6", "10", "30", "100", "300", "all"]


def normalize_exposures(exposures: pd.DataFrame) -> pd.DataFrame:
    return exposures.div(exposures.sum(axis=1), axis=0)


@dataclass(frozen=True)
class Draws:
    counts: pd.DataFrame
    sheet: pd.DataFrame
    """tumour, mutations and tissue of each draw."""
    labels: pd.DataFrame
    """The shares of each tumour."""

    @classmethod
    def load(cls, directory: str, labels: str) -> Draws:
        sheet = read_data(f"{directory}/samples.tsv").astype({"mutations": str})
        return cls(read_data(f"{directory}/SBS96.tsv.gz"), sheet, normalize_exposures(read_data(labels)))

    @property
    def truth(self) -> pd.DataFrame:
        return self.labels.loc[self.sheet["tumour"]].set_axis(self.sheet.index)

    def select(self, is_selected) -> Draws:
        return Draws(self.counts[self.sheet.index[is_selected]], self.sheet[is_selected], self.labels)

    def fit(self, **options):
        return mutaprint.fit(self.counts, **{"samples": self.sheet, "assay": "downsampled", **options})

    def compute_signed_errors(self, predicted: pd.DataFrame) -> pd.DataFrame:
        """For the draws that have a prediction."""
        predicted_ids = self.sheet.index.intersection(predicted.index)
        return predicted.loc[predicted_ids].sub(self.truth.loc[predicted_ids], fill_value=0)

    def average_by_depth(self, values):
        return values.groupby(self.sheet["mutations"]).mean().reindex(DEPTHS).dropna(how="all")

    def compute_l1(self, predicted: pd.DataFrame) -> pd.Series:
        return self.average_by_depth(self.compute_signed_errors(predicted).abs().sum(axis=1))

    def compute_pearson(self, predicted: pd.DataFrame) -> pd.Series:
        errors = self.compute_signed_errors(predicted)
        truth = self.truth.reindex(index=errors.index, columns=errors.columns, fill_value=0)
        return self.average_by_depth((truth + errors).corrwith(truth, axis=1))


def load_atlas_draws() -> Draws:
    """The draws from the test tumours of SuRe's 14 sites."""
    draws = Draws.load("sparse-benchmark", "atlas/exposures.SBS.tsv.gz")
    return draws.select(draws.sheet["sure_site"])


def list_tissue_signatures(labels: pd.DataFrame, sheet: pd.DataFrame) -> dict[str, list[str]]:
    """The signatures in each tissue's labels, which the paper gives to the unsupervised tools."""
    active = (labels > 0).groupby(sheet["tissue"]).any()
    return {tissue: list(row.index[row]) for tissue, row in active.iterrows()}


def run_sigprofiler(jobs: list[tuple[pd.DataFrame, pd.DataFrame]]) -> pd.DataFrame:
    """SigProfilerAssignment's shares, for pairs of counts and signatures."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        code = ["from SigProfilerAssignment.Analyzer import cosmic_fit"]
        for number, (counts, signatures) in enumerate(jobs):
            # It matches signatures to counts by position.
            counts.sort_index().to_csv(f"{temporary_directory}/{number}.counts", sep="\t")
            signatures.sort_index().to_csv(f"{temporary_directory}/{number}.signatures", sep="\t")
            code.append(
                f"cosmic_fit('{number}.counts', '{number}', signature_database='{number}.signatures', cpu=1, "
                f"make_plots=False, export_probabilities=False, collapse_to_SBS96={len(counts) == 96})"
            )
        time_process(build_peer_command("\n".join(code)), cwd=Path(temporary_directory))
        found = Path(temporary_directory).glob(
            "*/Assignment_Solution/Activities/Assignment_Solution_Activities.txt"
        )
        return normalize_exposures(
            pd.concat(pd.read_csv(path, sep="\t", index_col=0) for path in found).fillna(0)
        )


def split_by_tissue(
    counts: pd.DataFrame, tissues: pd.Series, signatures: pd.DataFrame, candidates: dict
) -> list:
    """A pair of counts and signatures for each tissue."""
    groups = tissues[counts.columns].groupby(tissues).groups
    return [(counts[samples], signatures[candidates[tissue]]) for tissue, samples in groups.items()]


def load_or_compute(path: Path, compute) -> pd.DataFrame:
    """A table that is cached at `path`."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        compute().to_csv(path, sep="\t")
    return pd.read_csv(path, sep="\t", index_col=0)


def load_test_genomes(mutation_class: str) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Counts, shares and sheet of the atlas's labelled test tumours."""
    counts = read_data(f"atlas/{mutation_class}.tsv.gz")
    labels, sheet = read_data(f"atlas/exposures.{mutation_class[:-2]}.tsv.gz"), read_data("atlas/samples.tsv")
    usable = (
        (sheet["split"][labels.index] == "test") & (labels.sum(axis=1) > 0) & (counts[labels.index].sum() > 0)
    )
    return counts[labels.index[usable]], normalize_exposures(labels[usable]), sheet.loc[labels.index[usable]]
