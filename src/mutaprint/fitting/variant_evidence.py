"""What the individual calls add to their counts: hotspot positions, and allele fractions."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mutaprint.fitting.allele_fractions import (
    MAX_SHALLOW_MUTATIONS,
    AlleleEvidence,
    compute_artefact_posteriors,
)
from mutaprint.fitting.estimators import Estimator
from mutaprint.fitting.interface import MIN_ARTEFACT_FRACTION, Estimate, Observations
from mutaprint.io.genome import normalize_contig_name
from mutaprint.resources.hotspots import load_hotspot_positions
from mutaprint.schema.assay import Preservation
from mutaprint.schema.count_matrix import CountMatrix

GERMLINE = "germline"
_EVIDENCE_COLUMNS = ("vaf", "depth", "population_af", "has_normal")
_MIN_DEEP_FRACTION, _MIN_ARTEFACT_COUNT = 0.1, 2.0


@dataclass(frozen=True)
class IndexedVariants:
    """The mutations of one count matrix, sorted by sample."""

    table: pd.DataFrame
    sample_indices: np.ndarray
    channel_indices: np.ndarray
    is_driver: np.ndarray
    artefact_probabilities: np.ndarray | None = None

    @classmethod
    def select(cls, variants: pd.DataFrame, matrix: CountMatrix) -> IndexedVariants:
        samples = pd.Categorical(variants["sample"]).set_categories(matrix.sample_ids).codes
        channels = (
            pd.Categorical(variants[matrix.mutation_type.name])
            .set_categories(matrix.mutation_type.channels)
            .codes
        )
        rows = np.flatnonzero((samples >= 0) & (channels >= 0))
        rows = rows[np.argsort(samples[rows], kind="stable")]
        table = variants.take(rows).reset_index(drop=True)
        return cls(table, samples[rows].astype(np.int64), channels[rows], np.zeros(len(rows), bool))

    def mark_hotspots(self, genome_build: str | None, is_eligible: np.ndarray) -> IndexedVariants:
        """Mark the mutations at hotspot positions, in the samples that are `is_eligible`."""
        hotspots, positions = load_hotspot_positions(genome_build), self.table["position"].to_numpy()
        rows = np.flatnonzero(np.isin(positions, [position for _, position in hotspots]))
        keys = zip(
            map(normalize_contig_name, self.table["chromosome"].take(rows)),
            positions[rows].tolist(),
            strict=True,
        )
        is_driver = np.zeros(len(positions), bool)
        is_driver[rows] = [key in hotspots for key in keys]
        return replace(self, is_driver=is_driver & is_eligible[self.sample_indices])

    def sum_by_channel(self, weights: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        cells = self.sample_indices * shape[1] + self.channel_indices
        return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)


def add_allele_evidence(
    variants: IndexedVariants, observations: Observations, estimate: Estimate, estimator: Estimator
) -> tuple[IndexedVariants, Estimate]:
    """Give each mutation its probability of being an artefact, and refit where allele fractions inform it."""
    if estimate.artefact_counts is None or estimator.model is None:
        return variants, estimate
    type_names = list(estimate.artefact_fractions)
    type_priors = _compute_type_priors(variants, observations, estimate, estimator.model.artefact_spectra)
    is_germline = np.equal(type_names, GERMLINE)
    priors = np.column_stack(
        [type_priors[:, ~is_germline].sum(axis=1), type_priors[:, is_germline].sum(axis=1)]
    )

    fractions, depths, frequencies, has_normal = (
        variants.table.reindex(columns=_EVIDENCE_COLUMNS).to_numpy(float).T
    )
    sample_count = len(observations)
    is_informative = (fractions > 0) | (frequencies > 0)
    has_evidence = np.bincount(variants.sample_indices, is_informative, sample_count) > 0
    rows = np.flatnonzero(has_evidence[variants.sample_indices])
    posteriors = priors.copy()
    if rows.size:
        evidence = (variants.sample_indices, fractions, depths, frequencies, has_normal, priors)
        posteriors[rows] = compute_artefact_posteriors(AlleleEvidence(*(array[rows] for array in evidence)))
    probabilities = posteriors.sum(axis=1)
    variants = replace(variants, artefact_probabilities=probabilities)

    totals = observations.counts.sum(axis=1)
    is_contaminated = estimate.artefact_counts.sum(axis=1) >= _MIN_DEEP_FRACTION * totals
    samples = np.flatnonzero(has_evidence & ((totals <= MAX_SHALLOW_MUTATIONS) | is_contaminated))
    if not samples.size:
        return variants, estimate
    artefact_counts = variants.sum_by_channel(probabilities, observations.counts.shape)[samples]
    # The damage is now removed, so the estimator must not look for it again.
    cleaned = replace(
        observations[samples],
        counts=np.maximum(observations.counts[samples] - artefact_counts, 0),
        preservation=np.full(len(samples), Preservation.FROZEN),
    )
    kinds = is_germline.astype(int)
    type_posteriors = np.where(is_germline, 1, type_priors / (priors[:, :1] + 1e-12)) * posteriors[:, kinds]
    type_counts = [
        np.bincount(variants.sample_indices, column, sample_count)[samples] for column in type_posteriors.T
    ]
    artefact_totals, totals = artefact_counts.sum(axis=1), np.maximum(totals[samples], 1)
    is_flagged = artefact_totals >= np.maximum(MIN_ARTEFACT_FRACTION * totals, _MIN_ARTEFACT_COUNT)
    refitted = replace(
        estimator.fit(cleaned),
        artefact_counts=artefact_counts,
        artefact_fractions={
            name: counts / totals for name, counts in zip(type_names, type_counts, strict=True)
        },
        p_artefacts=is_flagged.astype(float),
    )
    return variants, estimate.replace_rows(samples, refitted)


def _compute_type_priors(
    variants: IndexedVariants, observations: Observations, estimate: Estimate, spectra: dict[str, np.ndarray]
) -> np.ndarray:
    """(mutation, artefact type): the probabilities that the sample's spectrum alone gives."""
    assert estimate.artefact_counts is not None
    samples, channels = variants.sample_indices, variants.channel_indices
    weights = np.column_stack(
        [
            fractions[samples] * spectra[name][channels] + 1e-12
            for name, fractions in estimate.artefact_fractions.items()
        ]
    )
    totals = estimate.artefact_counts[samples, channels] / np.maximum(
        observations.counts[samples, channels], 1
    )
    totals = np.clip(totals, 1e-5, 0.999) * ~variants.is_driver
    return weights * (totals / weights.sum(axis=1))[:, None]
