"""Design matrices. Covariates are held as an orthonormal basis, which is never singular."""

import numpy as np
import pandas as pd

_RANK_TOLERANCE = 1e-8


def encode_covariates(covariates: pd.DataFrame) -> np.ndarray:
    """A column for each numeric covariate, and an indicator column for each level of the others."""
    if covariates.columns.empty:
        return np.empty((len(covariates), 0))
    return pd.get_dummies(covariates, dtype=float).to_numpy(dtype=float)


def build_basis(columns: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span the intercept and `columns`."""
    intercept = np.ones((len(columns), 1))
    if not columns.shape[1]:
        return intercept / np.sqrt(len(intercept))
    design = np.hstack([intercept, standardize_columns(columns)])
    vectors, singular_values, _ = np.linalg.svd(design, full_matrices=False)
    return vectors[:, singular_values > _RANK_TOLERANCE * singular_values[0]]


def standardize_columns(values: np.ndarray) -> np.ndarray:
    """Columns with mean 0 and standard deviation 1; a constant column becomes zeros."""
    varies = np.ptp(values, axis=0) > 0
    return (values - values.mean(axis=0)) * varies / np.where(varies, values.std(axis=0), 1)


def compute_residuals(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return values - basis @ (basis.T @ values)


def is_collinear(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Whether each column of `values` lies in the span of `basis`."""
    return (compute_residuals(standardize_columns(values), basis) ** 2).mean(axis=0) < _RANK_TOLERANCE


def sum_by_cluster(values: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """The sum of the rows of each cluster. `clusters` are codes from 0, with none unused."""
    order = np.argsort(clusters, kind="stable")
    return np.add.reduceat(values[order], np.flatnonzero(np.diff(clusters[order], prepend=-1)))


def average_by_cluster(values: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """The mean of the rows of each cluster. Equal rows give exactly their value, so that ties stay ties."""
    first_rows = values[np.unique(clusters, return_index=True)[1]]
    return first_rows + (sum_by_cluster(values - first_rows[clusters], clusters).T / np.bincount(clusters)).T
