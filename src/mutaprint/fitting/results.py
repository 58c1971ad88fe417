"""The labelled tables of a fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mutaprint.common.arrays import normalize_rows
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.mutation_types import MutationType


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClassFit:
    """The fit of one mutation class. Tables with one row a sample are indexed by `sample`."""

    method: str
    catalogue: Catalogue
    counts: pd.DataFrame
    """Channels in rows, samples in columns."""
    exposures: pd.DataFrame
    """The posterior mean share of each signature in the tumour's own mutations."""
    assignment: pd.DataFrame
    """A sparse point estimate of the same shares."""
    estimates: pd.DataFrame
    """Long form: sample, signature, share, mutations, lower, upper, p_present (NaN if not estimated)."""
    samples: pd.DataFrame
    """The columns of samples.tsv. `flags` are joined by ";", and NaN means not assessed."""
    findings: pd.DataFrame
    """sample, process, call, probability, share and evidence. Empty if the method calls no process."""
    tissue_means: pd.DataFrame | None
    """The reference genomes' mean shares for each value of `samples.tissue`; None if the method has none."""
    opportunity: pd.DataFrame
    """The weight of each channel (columns) under each value of `samples.assay` (rows)."""
    artefact_counts: pd.DataFrame
    """The expected artefacts in each channel (rows) of each sample (columns) that is flagged `artefacts`."""
    mutations: pd.DataFrame | None = None
    """For variant input: each mutation with its channel, most probable signature and artefact probability."""

    @property
    def mutation_type(self) -> MutationType:
        return self.catalogue.mutation_type

    @property
    def signatures(self) -> pd.DataFrame:
        """Channels in rows, signatures in columns."""
        return self.catalogue.to_frame()

    def reconstruct(self, sample_ids: Sequence[str] | pd.Index) -> pd.DataFrame:
        """The expected counts, artefacts included, laid out as `counts`. The residual is their difference."""
        # Arrays, as pandas pays for each column and a cohort has thousands.
        rows = self.exposures.index.get_indexer(sample_ids)
        if (rows < 0).any():
            raise KeyError(sample_ids[(rows < 0).argmax()])
        artefacts = np.zeros((len(rows), len(self.counts)))
        artefact_rows = self.artefact_counts.columns.get_indexer(sample_ids)
        artefacts[artefact_rows >= 0] = self.artefact_counts.to_numpy().T[artefact_rows[artefact_rows >= 0]]
        samples = self.samples.iloc[rows]
        opportunity = self.opportunity.loc[samples["assay"]].to_numpy()
        spectra = normalize_rows(self.exposures.to_numpy()[rows] @ self.catalogue.profiles * opportunity)
        own_totals = samples["mutations"].to_numpy() - artefacts.sum(axis=1)
        return pd.DataFrame(
            (artefacts + spectra * own_totals[:, None]).T, self.counts.index, samples.index, copy=False
        )
