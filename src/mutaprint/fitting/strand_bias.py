"""The strand-bias table of a fit: each mutation type, then each assigned signature."""

from collections.abc import Iterable

import pandas as pd

from mutaprint.fitting.results import ClassFit
from mutaprint.schema.cohort import Cohort
lazy from mutaprint.counting import strand_bias


def tabulate_strand_bias(cohort: Cohort, fits: Iterable[ClassFit]) -> pd.DataFrame | None:
    """None if the cohort has no stranded counts."""
    if not any(matrix.mutation_type.is_stranded for matrix in cohort.matrices.values()):
        return None
    tests = strand_bias.compute_type_strand_bias(cohort.matrices)
    for fit in fits:
        catalogue, assignment = fit.catalogue, fit.assignment
        tests += strand_bias.compute_signature_strand_bias(
            cohort.matrices,
            catalogue.mutation_type,
            catalogue.names,
            catalogue.profiles,
            assignment.index.tolist(),
            assignment.to_numpy(),
        )
    return strand_bias.build_strand_bias_table(tests)
