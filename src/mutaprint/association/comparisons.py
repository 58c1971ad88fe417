"""The tests of a numeric variable, of levels against the rest, and of a level against a control."""

from itertools import batched
from math import comb

import numpy as np
import pandas as pd

from mutaprint.association.analysis_set import MIN_IN_LEVEL, AnalysisSet, Comparison
from mutaprint.association.design import (
    average_by_cluster,
    build_basis,
    compute_residuals,
    encode_covariates,
    is_collinear,
    standardize_columns,
)
from mutaprint.association.exact import run_exact_rank_tests
from mutaprint.association.linear import run_linear_tests, run_mixed_model_tests
from mutaprint.association.logistic import run_logistic_tests

# A comparison with a control is exact if either group has at most this many patients.
MAX_EXACT_GROUP_SIZE = 15
# A level is tested within patients if more than this fraction of its smaller side is also on the other.
MAX_DISCORDANT_FRACTION = 0.1
_SEPARATED = "separated: the size of the effect rests on the penalty"
_DETERMINED = "the covariates determine this level"
_LEVEL_BATCH_SIZE = 64


def compare_numeric(data: AnalysisSet, variable: np.ndarray) -> Comparison:
    """Least squares on the patients' means, or a mixed model if `variable` varies within a patient."""
    patient_variable = data.average_by_patient(variable)
    is_within = bool((variable != patient_variable[data.patients]).any())
    obstacle = data.find_size_obstacle(within_patients=is_within)
    obstacle = (
        obstacle or data.find_column_obstacles(variable[:, None], "variable", within_patients=is_within)[0]
    )
    if obstacle:
        return Comparison.create_empty(data, obstacle)
    obstacles = data.find_column_obstacles(data.exposures, "signature", within_patients=is_within)
    result = Comparison.create_empty(data, obstacles, "mixed" if is_within else "linear")
    is_testable = obstacles == ""
    result.estimates[is_testable] = (
        run_mixed_model_tests(data.exposures[:, is_testable], variable, data.basis, data.patients)
        if is_within
        else run_linear_tests(data.patient_exposures[:, is_testable], patient_variable, data.patient_basis)
    )
    return result


def compare_with_rest(data: AnalysisSet, codes: np.ndarray, levels: np.ndarray) -> list[Comparison]:
    """Logistic regression on the patients' means, or a mixed model if a level varies within patients."""
    results, memberships = {}, {}
    for level in levels:
        fractions = data.average_by_patient((codes == level).astype(float))
        inside_count, outside_count = np.sum(fractions > 0), np.sum(fractions < 1)
        smaller_count, discordant_count = (
            min(inside_count, outside_count),
            inside_count + outside_count - len(fractions),
        )
        if smaller_count < MIN_IN_LEVEL:
            side = "in" if inside_count < MIN_IN_LEVEL else "outside"
            results[level] = Comparison.create_empty(
                data, f"fewer than {MIN_IN_LEVEL} {data.unit_name} {side} this level"
            )
        elif discordant_count > MAX_DISCORDANT_FRACTION * smaller_count:
            results[level] = compare_numeric(data, (codes == level).astype(float))
        elif obstacle := data.find_size_obstacle(within_patients=False):
            results[level] = Comparison.create_empty(data, obstacle)
        elif is_collinear(fractions, data.patient_basis):
            results[level] = Comparison.create_empty(data, _DETERMINED)
        else:
            memberships[level] = fractions >= 0.5

    obstacles = data.find_column_obstacles(data.exposures, "signature", within_patients=False)
    testable = np.flatnonzero(obstacles == "")
    exposures = standardize_columns(data.patient_exposures[:, testable])
    results |= {level: Comparison.create_empty(data, obstacles, "logistic") for level in memberships}
    for batch in batched(memberships if testable.size else (), _LEVEL_BATCH_SIZE, strict=False):
        tests = run_logistic_tests(
            exposures, np.array([memberships[level] for level in batch]), data.patient_basis
        )
        for level, table in zip(batch, tests.swapaxes(0, 1), strict=True):
            results[level].estimates[testable] = table[:, :4]
            results[level].notes[testable[table[:, 4] == 1]] = _SEPARATED
    return [results[level] for level in levels]


def needs_exact_test(data: AnalysisSet, is_member: np.ndarray) -> bool:
    return (
        min(len(np.unique(data.patients[side])) for side in (is_member, ~is_member)) <= MAX_EXACT_GROUP_SIZE
    )


def compare_exactly(data: AnalysisSet, is_member: np.ndarray) -> Comparison:
    """An exact rank-sum test of the members against the other samples, with a least-squares effect.

    The unit is a patient's mean on one side. Labels are permuted within each patient who is on both sides,
    and otherwise within the levels of the categorical covariates.
    """
    _, first_rows, units = np.unique(2 * data.patients + is_member, return_index=True, return_inverse=True)
    patients, is_member = data.patients[first_rows], is_member[first_rows]
    categorical = data.covariates.select_dtypes(exclude="number")
    levels = np.unique(encode_covariates(categorical)[first_rows], axis=0, return_inverse=True)[1]
    strata = np.where(np.bincount(patients)[patients] == 2, -1 - patients, levels)
    is_informative = np.isin(strata, np.intersect1d(strata[is_member], strata[~is_member]))
    if not is_informative.any():
        return Comparison.create_empty(data, _DETERMINED)

    numeric = encode_covariates(data.covariates.select_dtypes("number"))
    exposures, numeric = (
        average_by_cluster(table, units)[is_informative] for table in (data.exposures, numeric)
    )
    strata, is_member = strata[is_informative], is_member[is_informative]
    basis = build_basis(np.column_stack([pd.get_dummies(strata, dtype=float), numeric]))
    if is_collinear(is_member.astype(float), basis):
        return Comparison.create_empty(data, _DETERMINED)

    is_testable = ~is_collinear(exposures, basis)
    permutation_count = 1
    for stratum in np.unique(strata):
        permutation_count *= comb(np.sum(strata == stratum), np.sum(is_member[strata == stratum]))
    note = (
        f"few replicates: the test has only {permutation_count} permutations"
        if permutation_count < 40
        else ""
    )
    result = Comparison.create_empty(
        data, np.where(is_testable, note, "the signature does not vary"), "exact"
    )
    if is_testable.any():
        exposures = exposures[:, is_testable]
        with np.errstate(divide="ignore", invalid="ignore"):
            result.estimates[is_testable] = run_linear_tests(exposures, is_member.astype(float), basis)
        # Rounding keeps equal exposures tied.
        residuals = compute_residuals(standardize_columns(exposures), basis).round(9)
        result.estimates[is_testable, 3] = run_exact_rank_tests(residuals, is_member, strata)
    return result
