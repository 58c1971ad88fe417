"""Warnings about the input and the result of a discovery."""

import pandas as pd

from mutaprint.common.errors import format_truncated_list
from mutaprint.common.progress import log
from mutaprint.schema.count_matrix import CountMatrix

MIN_STABILITY = 0.5
_MIN_MEDIAN_MUTATIONS = 20


def warn_about_counts(matrix: CountMatrix) -> None:
    totals = pd.Series(matrix.counts.sum(axis=1), list(matrix.sample_ids))
    if len(empty := totals.index[totals == 0]):
        log.warning(
            f"Samples with no mutations were given the cohort's mean shares: {format_truncated_list(empty)}."
        )
    if (median := totals[totals > 0].median()) < _MIN_MEDIAN_MUTATIONS:
        log.warning(f"The median sample has {median:g} mutations, so the samples' shares are imprecise.")


def warn_about_stability(stability: pd.Series) -> None:
    if len(unstable := stability.index[stability < MIN_STABILITY]):
        log.warning(
            f"Restarts disagree on these signatures (stability under {MIN_STABILITY}): "
            f"{format_truncated_list(unstable)}."
        )


def warn_about_rank_limit(ranks: pd.DataFrame) -> None:
    if len(ranks) > 1 and ranks["chosen"].iloc[-1]:
        log.warning(
            f"The highest rank tried, {ranks.index[-1]}, was the best, so there may be more signatures."
        )
