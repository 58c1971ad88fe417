"""Simulated cohorts with known exposures."""

from pathlib import Path

import numpy as np
import pandas as pd

from mutaprint.fitting.interface import Observations
from mutaprint.resources.catalogues import load_bundled_signatures
from mutaprint.schema.assay import AssayType

# The 21 breast genomes of Nik-Zainal et al. 2012.
BREAST_COUNTS = Path(__file__).parent / "data" / "breast21.SBS96.tsv"
SIGNATURES = {"breast": ["SBS1", "SBS2", "SBS3", "SBS5"], "skin": ["SBS1", "SBS5", "SBS7a"]}


def simulate_sample(mutations, *, seed=0, name="S", of="SBS96", **shares):
    """A matrix of one sample, drawn from a mix of bundled signatures."""
    probabilities = load_bundled_signatures(of)[list(shares)] @ pd.Series(shares)
    return pd.DataFrame(
        {name: np.random.default_rng(seed).multinomial(mutations, probabilities)}, probabilities.index
    )


def simulate_labelled_cohort(size=40, seed=0):
    """Counts, exposures and a sheet. Each patient has two samples, and a quarter are for testing."""
    rng, names = np.random.default_rng(seed), [f"T{number:03}" for number in range(size)]
    patients = np.arange(size) // 2
    sheet = pd.DataFrame(
        {
            "tissue": np.where(patients % 2, "skin", "breast"),
            "patient": [f"P{patient}" for patient in patients],
            "split": np.where(patients % 8 < 2, "test", "train"),
        },
        pd.Index(names, name="sample"),
    )
    shares = [
        dict(zip(SIGNATURES[t], rng.dirichlet(np.ones(len(SIGNATURES[t]))), strict=True))
        for t in sheet["tissue"]
    ]
    counts = [simulate_sample(3000, seed=seed + n, name=names[n], **mix) for n, mix in enumerate(shares)]
    return pd.concat(counts, axis=1), pd.DataFrame(shares, sheet.index).fillna(0), sheet


def build_genome_observations(counts, tissues=None):
    size, shape = len(counts), counts.shape
    tissues = np.full(size, "") if tissues is None else np.asarray(tissues)
    weights, hotspots = np.ones(shape, np.float32), np.zeros(shape, np.float32)
    return Observations(
        counts,
        tissues,
        weights,
        hotspots,
        np.ones(size),
        np.full(size, AssayType.GENOME),
        np.zeros(size, int),
    )


def write_tables(directory, **tables):
    """Save each table as NAME.tsv, and give the paths."""
    for name, table in tables.items():
        table.to_csv(directory / f"{name}.tsv", sep="\t")
    return [directory / f"{name}.tsv" for name in tables]


def read_table(path):
    return pd.read_csv(path, sep="\t", index_col=0, converters={0: str})
