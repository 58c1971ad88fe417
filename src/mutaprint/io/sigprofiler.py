"""A fit in SigProfilerAssignment's files, for the pipelines and plots that read those."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from mutaprint.common.arrays import compute_row_cosines
from mutaprint.io.tsv import write_tsv, write_tsv_parts

# Samples are handled in batches of about this many numbers, so memory does not grow with the cohort.
_BATCH_CELLS = 4_000_000
# What SigProfilerAssignment writes for an infinite divergence.
_INFINITE_KL = 1000


def write_assignment_solution(
    directory: Path,
    counts: pd.DataFrame,
    signatures: pd.DataFrame,
    assignment: pd.DataFrame,
    opportunity: pd.DataFrame | None = None,
    assays: pd.Series | None = None,
) -> None:
    """Write `directory`/Assignment_Solution from the shares in `assignment`, which has samples in rows.

    `opportunity` weights each channel (columns) in the reconstruction. Its rows are the samples or, if
    `assays` gives each sample's assay, the assays.
    """
    counts, signatures = counts.loc[signatures.index, assignment.index], signatures[assignment.columns]
    activities = round_to_mutation_counts(assignment, counts.sum())
    batches = list(_list_batches(len(activities), signatures.size))

    def compute_batch_statistics(batch: slice) -> pd.DataFrame:
        spectra = activities.iloc[batch].to_numpy() @ signatures.to_numpy().T
        if opportunity is not None:
            samples = activities.index[batch]
            spectra *= opportunity.loc[
                samples if assays is None else assays.loc[samples], counts.index
            ].to_numpy()
        return _compute_statistics(counts.iloc[:, batch], spectra)

    root = directory / "Assignment_Solution"
    for name in ("Activities", "Signatures", "Solution_Stats"):
        (root / name).mkdir(parents=True, exist_ok=True)
    write_tsv(signatures.rename_axis("MutationType"), root / "Signatures/Assignment_Solution_Signatures.txt")
    write_tsv(activities.rename_axis("Samples"), root / "Activities/Assignment_Solution_Activities.txt")
    write_tsv_parts(
        map(compute_batch_statistics, batches), root / "Solution_Stats/Assignment_Solution_Samples_Stats.txt"
    )
    write_tsv_parts(
        (_compute_probabilities(signatures, activities.iloc[batch]) for batch in batches),
        root / "Activities/Decomposed_MutationType_Probabilities.txt",
    )


def subtract_artefacts(counts: pd.DataFrame, artefact_counts: pd.DataFrame) -> pd.DataFrame:
    """Whole counts of the tumours' own mutations, so that no artefact enters an activity."""
    own_counts = (counts[artefact_counts.columns] - artefact_counts).clip(lower=0)
    values = counts.to_numpy(copy=True)
    rounded = round_to_mutation_counts(own_counts.T, own_counts.sum().round())
    values[:, counts.columns.get_indexer(own_counts.columns)] = rounded.to_numpy().T
    return pd.DataFrame(values, counts.index, counts.columns)


def round_to_mutation_counts(shares: pd.DataFrame, totals: pd.Series) -> pd.DataFrame:
    """Round each row to integers that sum to its total, by largest remainder. Zeros stay zero."""
    values, row_totals = shares.to_numpy(dtype=float), totals.to_numpy()[:, None]
    exact = _compute_ratio(values, values.sum(axis=1, keepdims=True)) * row_totals
    counts = np.floor(exact)
    ranks = np.argsort(np.argsort(np.where(values > 0, counts - exact, 1), axis=1, kind="stable"), axis=1)
    counts += ranks < row_totals - counts.sum(axis=1, keepdims=True)
    return pd.DataFrame(counts.astype(np.int64), index=shares.index, columns=shares.columns)


def _list_batches(sample_count: int, cells_per_sample: int) -> Iterator[slice]:
    step = max(1, _BATCH_CELLS // cells_per_sample)
    return (slice(start, start + step) for start in range(0, sample_count, step))


def _compute_probabilities(signatures: pd.DataFrame, activities: pd.DataFrame) -> pd.DataFrame:
    """P(signature | channel) for each sample. The opportunity is the same for every signature and cancels."""
    expected = (activities.to_numpy()[:, None, :] * signatures.to_numpy()).reshape(-1, signatures.shape[1])
    labels = {
        "Sample Names": activities.index.repeat(len(signatures)),
        "MutationType": np.tile(signatures.index, len(activities)),
    }
    probabilities = _compute_ratio(expected, expected.sum(axis=1, keepdims=True)).round(10)
    return pd.concat([pd.DataFrame(labels), pd.DataFrame(probabilities, columns=signatures.columns)], axis=1)


def _compute_statistics(counts: pd.DataFrame, spectra: np.ndarray) -> pd.DataFrame:
    """Goodness of fit of each spectrum, scaled to its sample's total; NaN for a sample with no mutations."""
    observed = counts.to_numpy(dtype=float).T
    totals = observed.sum(axis=1)
    fitted = _compute_ratio(spectra, spectra.sum(axis=1, keepdims=True)) * totals[:, None]
    l1, l2 = (np.linalg.norm(observed - fitted, order, axis=1) for order in (1, 2))
    with np.errstate(divide="ignore", invalid="ignore"):
        divergence = np.where(observed > 0, observed * np.log(observed / fitted), 0).sum(axis=1) / totals
        centred = (spectrum - spectrum.mean(axis=1, keepdims=True) for spectrum in (observed, fitted))
        columns = {
            "Sample Names": counts.columns,
            "Total Mutations": totals.astype(np.int64),
            "Cosine Similarity": compute_row_cosines(observed, fitted).round(3),
            "L1 Norm": l1.round(3),
            "L1_Norm_%": _format_percentages(l1 / totals),
            "L2 Norm": l2.round(3),
            "L2_Norm_%": _format_percentages(l2 / np.linalg.norm(observed, axis=1)),
            "KL Divergence": np.minimum(divergence, _INFINITE_KL).round(5),
            "Correlation": compute_row_cosines(*centred).round(3),
        }
    return pd.DataFrame(columns)


def _compute_ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator > 0, denominator, 1)


def _format_percentages(fractions: np.ndarray) -> list[str]:
    return ["" if np.isnan(fraction) else f"{round(100 * fraction, 3)}%" for fraction in fractions.tolist()]
