"""Errors of predicted shares, with bootstrap confidence intervals over patients."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mutaprint.training.labelled_cohort import LabelledCohort

ALL_TISSUES = "all"
_RESAMPLE_COUNT, _RESAMPLE_BLOCK_SIZE = 1000, 100
_CONFIDENCE_LEVELS = (0.025, 0.975)


@dataclass(frozen=True)
class SampleErrors:
    """Each sample's means over its replicates; NaN for a sample with no prediction."""

    l1: np.ndarray
    pearson: np.ndarray
    signed: np.ndarray
    """(samples, signatures)"""


def compute_sample_errors(predicted: np.ndarray, true_shares: np.ndarray) -> SampleErrors:
    """`predicted` is (repeats, samples, signatures), with NaN for a replicate that has no prediction."""
    has_prediction = ~np.isnan(predicted[..., 0])
    replicate_counts = np.where(has_prediction.any(axis=0), has_prediction.sum(axis=0), np.nan)
    differences = np.nan_to_num(predicted - true_shares)
    centred_predicted, centred_true = (
        shares - shares.mean(axis=-1, keepdims=True) for shares in (np.nan_to_num(predicted), true_shares)
    )
    norms = np.linalg.norm(centred_predicted, axis=-1) * np.linalg.norm(centred_true, axis=-1)
    correlations = np.vecdot(centred_predicted, centred_true) / np.where(norms > 1e-12, norms, np.inf)
    return SampleErrors(
        l1=np.abs(differences).sum(axis=(0, 2)) / replicate_counts,
        pearson=correlations.sum(axis=0) / replicate_counts,
        signed=differences.sum(axis=0) / replicate_counts[:, None],
    )


def bootstrap_means(values: np.ndarray, patients: np.ndarray, seed: int) -> np.ndarray:
    """(3, columns): each column's mean, and its 95% percentile interval from a cluster bootstrap."""
    _, patient_indices = np.unique(patients, return_inverse=True)
    patient_count = patient_indices.max() + 1
    rng, means = np.random.default_rng(seed), []
    for _ in range(_RESAMPLE_COUNT // _RESAMPLE_BLOCK_SIZE):
        resamples = rng.integers(patient_count, size=(_RESAMPLE_BLOCK_SIZE, patient_count))
        multiplicities = np.array([np.bincount(row, minlength=patient_count) for row in resamples])
        weights = multiplicities[:, patient_indices].astype(float)
        means.append(weights @ values / weights.sum(axis=1, keepdims=True))
    return np.vstack([values.mean(axis=0), np.quantile(np.vstack(means), _CONFIDENCE_LEVELS, axis=0)])


def tabulate_scores(errors: SampleErrors, cohort: LabelledCohort, seed: int) -> pd.DataFrame:
    """L1 error and Pearson correlation, over all samples and by tissue."""
    is_scored, values, rows = ~np.isnan(errors.l1), np.column_stack([errors.l1, errors.pearson]), []
    groups = {ALL_TISSUES: is_scored} | {
        name: is_scored & (cohort.tissues == name) for name in np.unique(cohort.tissues[is_scored]) if name
    }
    for tissue, is_member in groups.items():
        l1, pearson = bootstrap_means(values[is_member], cohort.patients[is_member], seed).T
        rows.append([str(tissue), is_member.sum(), *l1, *pearson])
    columns = [f"{metric}{suffix}" for metric in ("l1", "pearson") for suffix in ("", "_lower", "_upper")]
    return pd.DataFrame(rows, columns=["tissue", "samples", *columns])


def tabulate_bias(
    errors: SampleErrors, cohort: LabelledCohort, signatures: list[str], seed: int
) -> pd.DataFrame:
    """Each signature's mean signed error."""
    is_scored = ~np.isnan(errors.l1)
    bias, lower, upper = bootstrap_means(errors.signed[is_scored], cohort.patients[is_scored], seed)
    return pd.DataFrame({"signature": signatures, "bias": bias, "lower": lower, "upper": upper})
