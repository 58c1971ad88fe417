"""The confounders for which a test is adjusted when no covariates are named."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mutaprint.association.analysis_set import MIN_PER_PARAMETER, AnalysisSet

MAX_CONFOUNDER_LEVELS = 60


def select_confounders(data: AnalysisSet, values: pd.Series, *, is_regression: bool = True) -> AnalysisSet:
    """`data` with only those of its categorical covariates that leave the variable `values` testable.

    For a regression, the rarest levels are merged until there are enough patients for each parameter.
    """
    free_count = data.patient_count // MIN_PER_PARAMETER - 2 if is_regression else len(values)
    selected = {}
    for name, confounder in data.covariates.items():
        frequencies = confounder.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        parameter_count = min(len(frequencies) - 1, free_count, MAX_CONFOUNDER_LEVELS)
        if parameter_count > 0 and values.groupby(confounder.to_numpy()).nunique().max() > 1:
            ranks = frequencies.index.get_indexer(confounder)
            selected[name] = pd.Categorical(np.minimum(ranks, parameter_count))
            free_count -= parameter_count
    return replace(data, covariates=pd.DataFrame(selected, data.covariates.index))
