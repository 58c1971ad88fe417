"""The marginal posterior of each share, and its summaries."""

from dataclasses import dataclass

import numpy as np

from mutaprint.fitting.interface import INTERVAL, PRESENT_SHARE
from mutaprint.fitting.neural.layers import apply_sigmoid

_BISECTION_STEPS = 10


@dataclass(frozen=True)
class ShareDistribution:
    """A hurdle model: a share is zero, or else its logit is logistic. Arrays are (samples, signatures)."""

    nonzero: np.ndarray
    """The probability that the share is above zero."""
    location: np.ndarray
    scale: np.ndarray

    def rescale(
        self, logit_factor: float | np.ndarray, scale_factor: float | np.ndarray
    ) -> ShareDistribution:
        """The distribution with the log-odds of `nonzero`, and `scale`, multiplied by these factors."""
        logits = _compute_logit(self.nonzero.clip(1e-15, 1 - 1e-15))
        return ShareDistribution(
            apply_sigmoid(np, logit_factor * logits), self.location, scale_factor * self.scale
        )

    def compute_presence_probability(self) -> np.ndarray:
        """The probability that the share is at least PRESENT_SHARE."""
        threshold = _compute_logit(np.float32(PRESENT_SHARE))
        return self.nonzero * apply_sigmoid(np, (self.location - threshold) / self.scale)

    def compute_interval(self) -> tuple[np.ndarray, np.ndarray]:
        """The credible interval of mass INTERVAL: equal-tailed, or one-sided where it starts at zero."""
        low, high = np.array(INTERVAL, np.float32)
        upper_level = np.where(1 - self.nonzero >= low, high - low, high)
        return self.compute_quantile(low), self.compute_quantile(upper_level)

    def compute_l1_bayes_estimate(self) -> np.ndarray:
        """The shares of least expected L1 error: the common quantile at which a sample's shares sum to 1."""
        level = np.full((len(self.nonzero), 1), 0.5, np.float32)
        for step in range(_BISECTION_STEPS):
            level -= np.sign(self.compute_quantile(level).sum(axis=1, keepdims=True) - 1) * 0.25 / 2**step
        return self.compute_quantile(level)

    def compute_quantile(self, level: np.ndarray | np.float32) -> np.ndarray:
        conditional_level = (level - (1 - self.nonzero)) / np.maximum(self.nonzero, 1e-6)
        # Most quantiles are zero, so the logit and the sigmoid are evaluated for the others only.
        is_positive, shares = conditional_level > 0, np.zeros_like(conditional_level)
        standard_quantile = _compute_logit(np.clip(conditional_level[is_positive], 1e-6, 1 - 1e-6))
        logits = self.location[is_positive] + self.scale[is_positive] * standard_quantile
        shares[is_positive] = apply_sigmoid(np, logits)
        return shares


def _compute_logit(probability: np.ndarray | np.float32) -> np.ndarray:
    return np.log(probability / (1 - probability))
