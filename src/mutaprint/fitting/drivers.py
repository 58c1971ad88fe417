"""The driver mutations to expect in each channel, which no signature should explain."""

from collections.abc import Sequence
from types import ModuleType

import numpy as np

from mutaprint.common.arrays import Array, normalize_rows
from mutaprint.resources.tissues import get_standard_tissue
from mutaprint.schema.assay import Assay, AssayTables, AssayType, expand_driver_rates
from mutaprint.schema.mutation_types import MutationType

# With more mutations, the tumour's own processes would dominate the likelihood of each tissue's hotspots.
_MAX_INFORMATIVE_MUTATIONS = 15
_PRIOR_SAMPLE_COUNT, _EM_ITERATIONS = 5, 50


def compute_expected_drivers(
    counts: np.ndarray,
    mutation_type: MutationType,
    tissues: np.ndarray,
    assays: Sequence[Assay],
    assay_indices: np.ndarray,
    tables: AssayTables,
    passenger_spectrum: np.ndarray | None,
) -> np.ndarray:
    """Expected drivers by channel, in the samples whose assay targets cancer genes.

    A tissue without rates gets the mean over tissues or, given `passenger_spectrum`, an estimated mixture.
    """
    is_targeted = np.array([assay.kind >= AssayType.EXOME for assay in assays])[assay_indices]
    if not is_targeted.any():
        return np.broadcast_to(np.float32(0), counts.shape)
    known_tissues = list(tables.driver_rates)
    rates, exclusive_rates = (
        np.array([expand_driver_rates(table, tissue, mutation_type) for tissue in known_tissues])
        for table in (tables.driver_rates, tables.exclusive_driver_rates)
    )
    uncovered_rates = [tables.compute_uncovered_driver_rates(assay, mutation_type) for assay in assays]
    expected = np.zeros(counts.shape, np.float32)
    for name in np.unique(tissues[is_targeted]):
        rows = np.flatnonzero(is_targeted & (tissues == name))
        if (tissue := get_standard_tissue(name)) in known_tissues:
            weights = np.equal(known_tissues, tissue)
        elif passenger_spectrum is not None and rates.any():
            weights = _estimate_tissue_mixture(counts[rows], passenger_spectrum, rates, tables)
        else:
            weights = np.full(len(rates), 1 / len(rates))
        for assay_index in np.unique(assay_indices[rows]):
            members = rows[assay_indices[rows] == assay_index]
            covered = np.maximum(weights @ (rates - uncovered_rates[assay_index]), 0)
            exclusive = np.minimum(weights @ exclusive_rates, covered)
            expected[members] = covered + _adjust_for_mutual_exclusivity(counts[members], exclusive, tables)
    return expected


def subtract_drivers(
    xp: ModuleType, counts: Array, drivers: Array, passengers: Array, *, max_per_channel: float = np.inf
) -> Array:
    """The counts minus their posterior mean number of drivers, given both kinds' expected counts."""
    return counts - xp.minimum(counts, max_per_channel) * drivers / (drivers + passengers)


def compute_driver_likelihood_ratio(
    counts: np.ndarray, passengers: np.ndarray, rates: np.ndarray, tables: AssayTables
) -> np.ndarray:
    """For each row, the likelihood with at most one driver a channel at `rates`, over that with none."""
    has_rate = rates > 0
    ratio = (1 + rates[has_rate] * (counts[:, has_rate] / passengers[:, has_rate] - 1)).prod(axis=1)
    return tables.drivers_unreported + (1 - tables.drivers_unreported) * ratio


def _adjust_for_mutual_exclusivity(counts: np.ndarray, rates: np.ndarray, tables: AssayTables) -> np.ndarray:
    """A tumour has at most one exclusive hotspot, so the only candidate mutation is more probably one."""
    is_candidate = (counts > 0) & (rates > 0)
    is_only_candidate = is_candidate & (is_candidate.sum(axis=1, keepdims=True) == 1)
    other_probability = (1 - tables.drivers_unreported) * (rates.sum() - rates)
    return is_only_candidate * rates * other_probability / (1 - other_probability)


def _estimate_tissue_mixture(
    counts: np.ndarray, passenger_spectrum: np.ndarray, rates: np.ndarray, tables: AssayTables
) -> np.ndarray:
    """EM for the mixture weights of the tissues whose driver rates best explain these samples."""
    # Sorted, so that rounding does not depend on the sample order.
    distinct_counts, multiplicities = np.unique(
        counts[counts.sum(axis=1) <= _MAX_INFORMATIVE_MUTATIONS], axis=0, return_counts=True
    )
    passengers = distinct_counts.sum(axis=1, keepdims=True).clip(1) * passenger_spectrum
    likelihoods = np.column_stack(
        [compute_driver_likelihood_ratio(distinct_counts, passengers, row, tables) for row in rates]
    )
    weights = np.ones(len(rates))
    for _ in range(_EM_ITERATIONS):
        responsibilities = normalize_rows(likelihoods * weights)
        weights = normalize_rows(multiplicities @ responsibilities + _PRIOR_SAMPLE_COUNT / len(rates))
    return weights
