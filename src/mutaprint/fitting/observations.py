"""Counts combined with what their assays imply: opportunity, expected drivers and genome fraction."""

from collections.abc import Sequence

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.drivers import compute_expected_drivers
from mutaprint.fitting.interface import Observations
from mutaprint.resources.assays import ASSAYS
from mutaprint.resources.catalogues import load_bundled_signatures
from mutaprint.schema.assay import Assay, AssayTables, Preservation, expand_sbs96_values
from mutaprint.schema.mutation_types import MutationType


def build_observations(
    counts: np.ndarray,
    mutation_type: MutationType,
    tissues: np.ndarray,
    assays: Sequence[Assay],
    assay_indices: np.ndarray | None = None,
    *,
    tables: AssayTables,
    expects_drivers: bool = True,
    passenger_spectrum: np.ndarray | None = None,
) -> Observations:
    """`assay_indices` gives each sample's element of `assays`; without it, all samples have the first.

    With `passenger_spectrum`, the drivers of an unknown tissue are estimated from its samples together.
    """
    assay_indices = np.zeros(len(counts), int) if assay_indices is None else assay_indices
    assay_types = np.array([assay.kind for assay in assays])[assay_indices]
    opportunities = np.array(
        [tables.compute_opportunity(assay, mutation_type) for assay in assays], np.float32
    )
    return Observations(
        counts=counts,
        tissues=tissues,
        opportunity=np.broadcast_to(opportunities, counts.shape)
        if len(assays) == 1
        else opportunities[assay_indices],
        background=compute_expected_drivers(
            counts, mutation_type, tissues, assays, assay_indices, tables, passenger_spectrum
        )
        if expects_drivers
        else np.broadcast_to(np.float32(0), counts.shape),
        genome_fraction=np.array([tables.compute_genome_fraction(assay) for assay in assays])[assay_indices],
        assay_kinds=assay_types,
        preservation=np.full(len(counts), Preservation.UNKNOWN, np.int32),
    )


def compute_passenger_spectrum(mutation_type: MutationType, tables: AssayTables) -> np.ndarray:
    """The spectrum of clock-like mutations in coding sequence."""
    clock_like = load_bundled_signatures("SBS96")[["SBS1", "SBS5"]] @ [0.15, 0.85]
    enrichment = tables.compute_context_enrichment(ASSAYS["exome"], mutation_type)
    return normalize_rows(expand_sbs96_values(clock_like.to_dict(), mutation_type) * enrichment)
