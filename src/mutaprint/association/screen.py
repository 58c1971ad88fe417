"""Every signature against every variable, with control of the false discovery rate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from mutaprint.association.analysis_set import MIN_IN_LEVEL, MIN_SAMPLES, AnalysisSet, Comparison
from mutaprint.association.comparisons import (
    compare_exactly,
    compare_numeric,
    compare_with_rest,
    needs_exact_test,
)
from mutaprint.association.covariates import select_confounders
from mutaprint.common.multiple_testing import adjust_benjamini_hochberg
from mutaprint.common.progress import track

# A variable with more levels is probably an identifier, so its rare levels get no rows.
MAX_REPORTED_LEVELS = 100
COLUMNS = [
    *("signature", "variable", "level", "n", "effect", "lower", "upper", "p", "q"),
    *("n_level", "note", "test", "covariates"),
]

# Each comparison with its level and that level's sample count; "" and None for a numeric variable.
type LevelComparisons = list[tuple[str, int | None, Comparison]]


@dataclass(frozen=True)
class Hypothesis:
    """One variable to test. `values`, `covariates` and `patient_ids` have the rows of the exposures."""

    values: pd.Series
    covariates: pd.DataFrame
    patient_ids: np.ndarray
    has_default_covariates: bool = False
    """Whether a covariate may be coarsened or omitted where it would prevent the test."""
    control: str | None = None


def screen_associations(exposures: pd.DataFrame, hypotheses: Mapping[str, Hypothesis]) -> pd.DataFrame:
    """A table with COLUMNS: one row for each signature and numeric variable or level."""
    matrix, tables = exposures.to_numpy(dtype=float), []
    with threadpool_limits(1, user_api="blas"):
        for name, hypothesis in track(hypotheses.items(), "Testing", len(hypotheses)):
            is_complete = (hypothesis.values.notna() & hypothesis.covariates.notna().all(axis=1)).to_numpy()
            data = AnalysisSet(matrix, hypothesis.covariates, hypothesis.patient_ids).select_rows(is_complete)
            comparisons = _test_variable(data, hypothesis.values[is_complete], hypothesis)
            tables.append(_tabulate_comparisons(comparisons, exposures.columns).assign(variable=name))
    table = pd.concat(tables, ignore_index=True)
    table["p"] = table["p"].clip(lower=np.finfo(float).tiny)
    return table.assign(q=adjust_benjamini_hochberg(table["p"].to_numpy()))[COLUMNS]


def _test_variable(data: AnalysisSet, values: pd.Series, hypothesis: Hypothesis) -> LevelComparisons:
    if hypothesis.control is None and len(values) < MIN_SAMPLES:
        return [("", None, Comparison.create_empty(data, f"fewer than {MIN_SAMPLES} samples have a value"))]
    if values.nunique() <= 1:
        return [("", None, Comparison.create_empty(data, "every sample has the same value"))]
    if hypothesis.control is not None:
        return _test_against_control(data, values, hypothesis)
    data = select_confounders(data, values) if hypothesis.has_default_covariates else data
    if pd.api.types.is_numeric_dtype(values):
        return [("", None, compare_numeric(data, values.to_numpy(dtype=float)))]

    codes, levels = pd.factorize(values, sort=True)
    sample_counts = np.bincount(codes)
    reported = np.flatnonzero((sample_counts >= MIN_IN_LEVEL) | (len(levels) <= MAX_REPORTED_LEVELS))
    comparisons = compare_with_rest(data, codes, reported)
    results: LevelComparisons = list(zip(levels[reported], sample_counts[reported], comparisons, strict=True))
    if omitted_count := len(levels) - len(reported):
        note = f"{omitted_count:,} levels have fewer than {MIN_IN_LEVEL} samples"
        results.append(("", None, Comparison.create_empty(data, note)))
    return results


def _test_against_control(data: AnalysisSet, values: pd.Series, hypothesis: Hypothesis) -> LevelComparisons:
    codes, levels = pd.factorize(values, sort=True)
    if hypothesis.control not in levels:
        return [("", None, Comparison.create_empty(data, "no control has a value for every covariate"))]
    is_control = codes == levels.get_loc(hypothesis.control)
    results: LevelComparisons = []
    for code in np.unique(codes[~is_control]):
        rows = is_control | (codes == code)
        subset, is_member = data.select_rows(rows), ~is_control[rows]
        is_exact = needs_exact_test(subset, is_member)
        if hypothesis.has_default_covariates:
            subset = select_confounders(subset, values[rows], is_regression=not is_exact)
        comparison = (
            compare_exactly(subset, is_member)
            if is_exact
            else compare_numeric(subset, is_member.astype(float))
        )
        results.append((levels[code], is_member.sum(), comparison))
    return results


def _tabulate_comparisons(results: LevelComparisons, signatures: Sequence[str]) -> pd.DataFrame:
    """Rows by signature, and by level within each."""
    levels, level_counts, comparisons = zip(*results, strict=True)
    by_level = pd.DataFrame(
        {
            "level": levels,
            "n": [comparison.sample_count for comparison in comparisons],
            "n_level": pd.array(level_counts, dtype="Int64"),
            "test": [comparison.test for comparison in comparisons],
            "covariates": [";".join(comparison.covariates) for comparison in comparisons],
        }
    )
    table = pd.DataFrame({"signature": signatures}).merge(by_level, how="cross")
    estimates = np.stack([comparison.estimates for comparison in comparisons], axis=1)
    table[["effect", "lower", "upper", "p"]] = estimates.reshape(-1, 4)
    table["note"] = np.stack([comparison.notes for comparison in comparisons], axis=1).ravel()
    table.loc[table["p"].isna(), ["test", "covariates"]] = ""
    return table
