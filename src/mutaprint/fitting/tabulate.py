"""An estimate's arrays as the labelled tables of a fit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mutaprint.fitting.attribution import attribute_mutations
from mutaprint.fitting.calls import ProcessCall
from mutaprint.fitting.estimators import Estimator
from mutaprint.fitting.findings import build_findings, round_probabilities
from mutaprint.fitting.flags import compute_reconstruction_cosines, flag_samples
from mutaprint.fitting.interface import Estimate, Observations
from mutaprint.fitting.results import ClassFit
from mutaprint.fitting.sample_metadata import SampleMetadata
from mutaprint.fitting.variant_evidence import IndexedVariants
from mutaprint.schema.count_matrix import CountMatrix
from mutaprint.schema.mutation_types import DBS78, ID83, SBS96

DECIMALS = 6
# The processes that have a column in samples.tsv; findings.tsv has them all.
_PROBABILITY_COLUMNS = ("hrd", "mmrd", "pole")
_NEGLIGIBLE_SHARE, _NEGLIGIBLE_PRESENCE = 0.005, 0.02


def tabulate_fit(
    matrix: CountMatrix,
    metadata: SampleMetadata,
    estimator: Estimator,
    observations: Observations,
    estimate: Estimate,
    *,
    calls: Mapping[str, ProcessCall],
    variants: IndexedVariants | None,
    own_counts: np.ndarray,
    input_flags: Mapping[str, np.ndarray],
) -> ClassFit:
    """`own_counts` are each sample's mutations without drivers and flagged artefacts."""
    catalogue, counts = estimator.catalogue, matrix.to_frame()
    sample_ids, signature_names = counts.columns.rename("sample"), pd.Index(catalogue.names)
    exposures, assignment = (
        pd.DataFrame(round_shares(shares), sample_ids, signature_names, copy=False)
        for shares in (estimate.exposures, estimate.assignment)
    )
    totals, missing = matrix.counts.sum(axis=1), np.full(len(sample_ids), np.nan)
    somatic_counts = totals - estimate.count_flagged_artefacts()
    tissues, assay_names = (
        np.where(observations.tissues == "", "unknown", observations.tissues),
        metadata.get_assay_values("name"),
    )
    cosines, denoised_cosines = compute_reconstruction_cosines(observations, estimate, catalogue.profiles)
    megabases = metadata.get_assay_values("megabases").astype(float)
    unexplained = missing if estimate.unexplained_fraction is None else estimate.unexplained_fraction
    columns = {
        "tissue": tissues,
        "assay": assay_names,
        "mutations": totals,
        "cosine": cosines.round(4),
        "flags": flag_samples(
            totals, own_counts, estimate, denoised_cosines, input_flags, uses_prior=estimator.uses_prior
        ),
        **{
            f"p_{name}": round_probabilities(calls[name].probabilities) if name in calls else missing
            for name in _PROBABILITY_COLUMNS
        },
        "tmb": (somatic_counts / megabases).round(3)
        if matrix.mutation_type.root in (SBS96, DBS78, ID83)
        else missing,
        **_describe_artefacts(estimate, totals),
        "unexplained_fraction": unexplained.astype(float).round(4),
    }
    if estimate.r_hat is not None:
        columns["r_hat"] = estimate.r_hat.round(3)
    has_artefacts = estimate.has_artefacts
    artefact_counts = (
        np.zeros(matrix.counts.shape, np.float32)
        if estimate.artefact_counts is None
        else estimate.artefact_counts
    )
    has_reference = estimator.model is not None and estimate.prior is not None
    has_known_size = ~np.isnan(observations.genome_fraction)
    return ClassFit(
        method=estimator.name,
        catalogue=catalogue,
        counts=counts,
        exposures=exposures,
        assignment=assignment,
        estimates=_build_long_table(exposures, assignment, somatic_counts, estimate),
        samples=pd.DataFrame(columns, sample_ids),
        findings=build_findings(calls, sample_ids, estimate.exposures, catalogue, own_counts, has_known_size),
        tissue_means=_take_first_rows(estimate.prior, tissues, signature_names) if has_reference else None,
        opportunity=_take_first_rows(observations.opportunity, assay_names, counts.index),
        artefact_counts=pd.DataFrame(
            artefact_counts[has_artefacts].T.astype(float), counts.index, sample_ids[has_artefacts]
        ),
        mutations=None
        if variants is None
        else attribute_mutations(variants, exposures.to_numpy(), catalogue),
    )


def round_shares(shares: np.ndarray) -> np.ndarray:
    """Shares rounded so that each row still sums to 1. A row of zeros is unchanged."""
    units = np.rint(shares.astype(float) * 10**DECIMALS)
    sums = units.sum(axis=1)
    units[np.arange(len(units)), units.argmax(axis=1)] += (10**DECIMALS - sums) * (sums > 0)
    units /= 10**DECIMALS
    return units


def _describe_artefacts(estimate: Estimate, totals: np.ndarray) -> dict[str, np.ndarray]:
    """The fraction of all calls that are artefacts and, in flagged samples, their most frequent type."""
    fractions, types = np.full(len(totals), np.nan), np.full(len(totals), "", object)
    if estimate.artefact_counts is not None:
        fractions = (estimate.artefact_counts.sum(axis=1, dtype=float) / np.maximum(totals, 1)).round(4)
        largest = np.argmax(list(estimate.artefact_fractions.values()), axis=0)
        types = np.where(
            estimate.has_artefacts, np.array(list(estimate.artefact_fractions), object)[largest], ""
        )
    return {"artefact_fraction": fractions, "artefact_type": types}


def _take_first_rows(values: np.ndarray | None, groups: np.ndarray, columns: pd.Index) -> pd.DataFrame:
    assert values is not None
    names, first_rows = np.unique(groups, return_index=True)
    return pd.DataFrame(values[first_rows].astype(float), names, columns)


def _build_long_table(
    exposures: pd.DataFrame, assignment: pd.DataFrame, totals: np.ndarray, estimate: Estimate
) -> pd.DataFrame:
    shares = exposures.to_numpy()
    is_reported = (shares >= _NEGLIGIBLE_SHARE) | (assignment.to_numpy() > 0)
    if estimate.p_present is not None:
        is_reported |= estimate.p_present >= _NEGLIGIBLE_PRESENCE
    rows, columns = np.nonzero(is_reported)

    def select_reported(values: np.ndarray | None) -> np.ndarray:
        return (
            np.full(len(rows), np.nan)
            if values is None
            else values[is_reported].astype(float).round(DECIMALS)
        )

    share = shares[is_reported]
    table = {
        "sample": exposures.index[rows],
        "signature": exposures.columns[columns],
        "share": share,
        "mutations": (share * totals[rows]).round(2),
        # A posterior mean can lie outside an equal-tailed interval, so the interval is extended to it.
        "lower": np.minimum(select_reported(estimate.lower), share),
        "upper": np.maximum(select_reported(estimate.upper), share),
        "p_present": select_reported(estimate.p_present),
    }
    return pd.DataFrame(table, copy=False)
