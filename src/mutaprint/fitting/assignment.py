"""The assignment: only signatures that are more probably present than not, and a background for the rest."""

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.interface import Estimate


def restrict_assignment(
    estimate: Estimate, is_background: np.ndarray, has_mutations: np.ndarray
) -> np.ndarray:
    """Each improbable signature's share moves to the background signatures, in proportion to their means.

    A catalogue with no background keeps each sample's largest signature, and gives zeros for no mutations.
    """
    assignment = estimate.assignment.astype(float)
    is_kept = (assignment > 0) & has_mutations[:, None]
    if estimate.p_active is not None:
        is_kept &= estimate.p_active > 0.5
        # Making the quantiles sum to 1 can lift a share far above its mean given that it is active.
        # Without a probable background signature, there is none to take the excess.
        has_background = (is_kept & is_background).any(axis=1, keepdims=True)
        is_capped = ~is_background & (has_background | (assignment * ~is_kept).any(axis=1, keepdims=True))
        assignment = np.minimum(
            assignment, np.where(is_capped, estimate.exposures / (estimate.p_active + 1e-9), 1)
        )
    if not is_background.any():
        is_kept[np.arange(len(is_kept)), assignment.argmax(axis=1)] = has_mutations
        return np.where(has_mutations[:, None], normalize_rows(assignment * is_kept + 1e-300), 0)
    assignment *= is_kept
    remainder = np.maximum(1 - assignment.sum(axis=1, keepdims=True), 0)
    return normalize_rows(assignment + remainder * get_background_shares(estimate, assignment, is_background))


def get_background_shares(
    estimate: Estimate, assignment: np.ndarray, is_background: np.ndarray
) -> np.ndarray:
    """Rows that sum to 1 over the assigned background signatures, or over all of them if none is assigned."""
    means = (estimate.exposures + 1e-9) * is_background
    is_assigned = (assignment > 0) & is_background
    is_largest = means == means.max(axis=1, keepdims=True)
    return normalize_rows(means * (is_assigned | is_largest | ~is_assigned.any(axis=1, keepdims=True)))
