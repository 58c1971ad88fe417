"""Update the probability of a process by the likelihood ratio of its marker count."""

import math
from collections.abc import Sequence

import numpy as np

from mutaprint.schema.assay import AssayType
from mutaprint.schema.cohort import Cohort
from mutaprint.schema.markers import Marker, MarkerComponent

# Callers differ in sensitivity to indels and doublets, so no count is conclusive.
MAX_LOG_RATIO = 9.0


def count_marker(cohort: Cohort, marker: Marker, sample_ids: Sequence[str]) -> np.ndarray:
    """The marker's count in each sample, with NaN where its mutation type was not assessed."""
    counts: dict[str, float] = {}
    if cohort.samples is not None and marker.sample_column in cohort.samples:
        counts = cohort.samples[marker.sample_column].astype(float).to_dict()
    elif matrix := cohort.collect_matrix(marker.mutation_type):
        in_marker = np.isin(marker.mutation_type.channels, marker.channels)
        counts = dict(zip(matrix.sample_ids, matrix.counts[:, in_marker].sum(axis=1), strict=True))
    is_assessed = {} if cohort.samples is None else cohort.samples[marker.assessed_column].to_dict()
    return np.array(
        [counts.get(name, np.nan) if is_assessed.get(name, True) else np.nan for name in sample_ids], float
    )


def compute_marker_log_ratio(
    components: Sequence[MarkerComponent],
    marker_counts: np.ndarray,
    reference_counts: np.ndarray,
    assay_types: np.ndarray,
) -> np.ndarray:
    """log P(count | process present) - log P(count | absent); 0 where the count is NaN.

    `components` belong to one process. A sample of unknown assay averages over the scopes.
    """
    is_assessed = ~np.isnan(marker_counts)
    if not is_assessed.any():
        return np.zeros(len(marker_counts))
    counts = np.nan_to_num(marker_counts)
    is_targeted = assay_types >= AssayType.EXOME
    in_scope = {
        "any": True,
        "genome": ~is_targeted,
        "targeted": is_targeted | (assay_types == AssayType.UNKNOWN),
    }
    log_likelihoods = np.full((2, len(counts)), -np.inf)
    for component in components:
        mean = component.intercept + component.per_mutation * reference_counts
        term = np.log(component.weight) + compute_nb_log_pmf(counts, mean + 1e-6, component.nb_size)
        row = int(component.is_present)
        log_likelihoods[row] = np.logaddexp(
            log_likelihoods[row], np.where(in_scope[component.scope], term, -np.inf)
        )
    absent, present = log_likelihoods
    return np.where(is_assessed, np.clip(present - absent, -MAX_LOG_RATIO, MAX_LOG_RATIO), 0)


def compute_nb_log_pmf(counts: np.ndarray, mean: np.ndarray, nb_size: float) -> np.ndarray:
    """Negative binomial, with variance mean + mean² / nb_size. Avoids scipy, which is slow to import."""
    values, inverse = np.unique(counts, return_inverse=True)
    coefficients = np.array([math.lgamma(value + nb_size) - math.lgamma(value + 1) for value in values])
    log_odds = np.log(mean / (mean + nb_size))
    return (
        coefficients[inverse] - math.lgamma(nb_size) + counts * log_odds - nb_size * np.log1p(mean / nb_size)
    )
