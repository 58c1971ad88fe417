"""The measure that a table of exposures holds, and the scale on which it is tested."""

import numpy as np
import pandas as pd

from mutaprint.common.errors import UsageError


def infer_measure(table: pd.DataFrame) -> str:
    """Whether the values are "shares", "counts" of mutations, or "weights", which can be negative."""
    values = table.to_numpy()
    if (values < 0).any():
        return "weights"
    return "counts" if (values > 1 + 1e-6).any() and not _is_percent(values) else "shares"


def transform_exposures(table: pd.DataFrame, mutations: pd.Series | None, measure: str) -> pd.DataFrame:
    """Shares and weights unchanged; counts as log(1 + count), which limits the leverage of hypermutators."""
    input_measure = infer_measure(table)
    if measure not in ("shares", "counts", input_measure):
        raise UsageError(f"`measure` must be shares or counts, not {measure!r}")
    if input_measure == "weights":
        if measure != input_measure:
            raise UsageError("the table has negative values, which are tested unchanged; omit `measure`")
        return table
    if input_measure == "shares" and _is_percent(table.to_numpy()):
        table = table / 100
    if measure == "shares":
        # With no mutations, a share is undefined, or is only a model's prior.
        table = table if mutations is None else table[mutations > 0]
        return table if input_measure == "shares" else table.div(table.sum(axis=1), axis=0)
    if mutations is None:
        raise UsageError(
            "`measure=counts` needs a table of counts or the directory of a fit or discovery, not only shares"
        )
    return np.log1p(table if input_measure == "counts" else table.mul(mutations, axis=0))


def _is_percent(values: np.ndarray) -> bool:
    return bool(np.allclose(values.sum(axis=1), 100, atol=0.5) and (values % 1).any())
