"""What the inputs themselves say about each sample: the table `Cohort.samples`."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from mutaprint.counting.counter import INDEL_TOTALS
from mutaprint.counting.small_variants import SmallVariantCounts
from mutaprint.io.variants import SampleOrigin
from mutaprint.schema.count_matrix import CountMatrix
from mutaprint.schema.mutation_types import SBS96


def build_sample_table(
    matrices: Mapping[str, CountMatrix], counts: SmallVariantCounts | None, origins: Collection[SampleOrigin]
) -> pd.DataFrame:
    """One row for each sample of any matrix.

    The columns are `source_sample` and `stratum`; `substitutions_assessed` and `indels_assessed`; and
    `indels`, `single_base_indels` and `long_deletions`, which are NaN where indels were not assessed.
    """
    sample_ids = pd.Index(
        dict.fromkeys(name for matrix in matrices.values() for name in matrix.sample_ids), name="sample"
    )
    table = pd.DataFrame(
        {
            "source_sample": sample_ids,
            "stratum": "",
            "substitutions_assessed": False,
            "indels_assessed": False,
        },
        sample_ids,
    )
    table[list(INDEL_TOTALS)] = np.nan
    if counts is None:
        return table
    rows, samples = list(counts.strata.names), counts.summary.sample_ids
    source_samples = counts.strata.source_samples
    table.loc[rows, "source_sample"] = np.array(samples, object)[source_samples]
    table.loc[rows, "stratum"] = counts.strata.labels
    totals = {
        "substitutions": counts.matrices[SBS96.name].counts.sum(axis=1),
        "indels": counts.indel_totals["indels"],
    }
    for name, part_totals in totals.items():
        has_any = np.bincount(source_samples, part_totals, len(samples)) > 0
        table.loc[rows, f"{name}_assessed"] = _find_assessed(samples, has_any, origins)[source_samples]
    for name, part_totals in counts.indel_totals.items():
        table.loc[rows, name] = np.where(table.loc[rows, "indels_assessed"], part_totals, np.nan)
    return table


def _find_assessed(
    samples: Sequence[str], has_any: np.ndarray, origins: Collection[SampleOrigin]
) -> np.ndarray:
    """Whether a class was called in each sample: it has such mutations, or shares a file that has some.

    Only a sample with a single file shows that the file has the class.
    """
    indices = {name: index for index, name in enumerate(samples)}
    file_counts = Counter(origin.sample for origin in origins)
    paths = {
        origin.path
        for origin in origins
        if has_any[indices[origin.sample]] and file_counts[origin.sample] == 1
    }
    is_assessed = has_any.copy()
    is_assessed[[indices[origin.sample] for origin in origins if origin.path in paths]] = True
    return is_assessed
