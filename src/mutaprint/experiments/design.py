"""The layout of an experiment: which samples are replicates, and which controls each is compared with."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class ExperimentDesign:
    """Integer codes, one for each sample. A cell holds the replicates of one group in one stratum."""

    groups: np.ndarray
    strata: np.ndarray
    is_control: np.ndarray

    @cached_property
    def cells(self) -> np.ndarray:
        return np.unique(self.groups * (self.strata.max() + 1) + self.strata, return_inverse=True)[1]

    def build_contrast(self, is_member: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Coefficients of the members' weighted mean minus that of the controls of the same strata.

        Members whose stratum has no control are compared with all controls.
        """
        contrast = weights * is_member / weights[is_member].sum()
        for stratum in np.unique(self.strata[is_member]):
            in_stratum = self.strata == stratum
            matched = self.is_control & in_stratum
            control_weights = weights * (matched if matched.any() else self.is_control)
            contrast -= contrast[is_member & in_stratum].sum() * control_weights / control_weights.sum()
        return contrast

    def compute_residuals(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each row of `values` minus the weighted mean of its cell."""
        sums = np.zeros((self.cells.max() + 1, values.shape[1]))
        np.add.at(sums, self.cells, values * weights[:, None])
        means = sums / np.bincount(self.cells, weights)[:, None]
        return values - means[self.cells]

    def count_residual_df(self, is_included: np.ndarray) -> int:
        """The degrees of freedom within the cells of the included samples."""
        return int(is_included.sum()) - len(np.unique(self.cells[is_included]))
