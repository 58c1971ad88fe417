"""The public genomes outside the test splits, and their attributions in COSMIC v3."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from harness import DATA, read_data

import mutaprint
from mutaprint.common.arrays import normalize_rows
from mutaprint.schema.mutation_types import MutationType

# genomes15k has no validation split of its own.
VALIDATION_GENOMES = 600


@dataclass(frozen=True)
class Genomes:
    mutation_type: MutationType
    sheet: pd.DataFrame
    counts: np.ndarray

    @cached_property
    def totals(self):
        return self.counts.sum(axis=1)

    @cached_property
    def spectra(self):
        return normalize_rows(self.counts)

    def select(self, is_kept):
        return Genomes(self.mutation_type, self.sheet[is_kept], self.counts[is_kept])

    def to_frame(self):
        return pd.DataFrame(self.counts.T, list(self.mutation_type.channels), self.sheet.index)


def read_genomes(mutation_type, splits=("train", "validation", "unlabelled")):
    """The genomes of the atlas and genomes15k in `splits` that have mutations of this type."""
    atlas, more = read_data("atlas/samples.tsv").assign(cohort="atlas"), read_data("genomes15k/samples.tsv")
    held_out = more.query("split == 'train'").sample(VALIDATION_GENOMES, random_state=0).index
    more = more.assign(patient=more.index, split=more["split"].mask(more.index.isin(held_out), "validation"))
    sheet = pd.concat([atlas, more]).rename_axis("sample")
    sheet["group"] = sheet["tissue"].fillna(sheet["organ"].str.lower().str.replace("_", "/"))
    files = [f"{source}/{mutation_type.name}.tsv.gz" for source in ("atlas", "genomes15k")]
    counts = pd.concat([read_data(name) for name in files if (DATA / name).exists()], axis=1)
    sheet = sheet.loc[counts.columns[counts.sum() > 0], ["tissue", "group", "cohort", "patient", "split"]]
    sheet = sheet[sheet["split"].isin(splits)].rename_axis("sample")
    return Genomes(
        mutation_type, sheet, counts.loc[list(mutation_type.channels), sheet.index].T.to_numpy(float)
    )


def compute_initial_shares(genomes, names):
    """The atlas's published attributions and, for the other genomes, the `pcawg` model's."""
    sheet = genomes.sheet[["tissue"]].reset_index()
    fitted = mutaprint.fit(genomes.to_frame().astype(int), samples=sheet, assay="genome", model="pcawg")
    published = read_data(f"atlas/exposures.{genomes.mutation_type.name.rstrip('0123456789')}.tsv.gz")
    published = published[published.index.isin(genomes.sheet.index) & (published.sum(axis=1) > 0)]
    shares = pd.concat([published, fitted.assignment.drop(published.index)])
    return normalize_rows(shares.reindex(index=genomes.sheet.index, columns=list(names)).fillna(0).to_numpy())
