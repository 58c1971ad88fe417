"""The multinomial likelihood fit inside the refiner, and the features that it derives from the counts."""

from dataclasses import dataclass, replace
from types import ModuleType
from typing import Self

from mutaprint.common.arrays import Array, normalize_rows
from mutaprint.fitting.drivers import subtract_drivers
from mutaprint.fitting.em import attribute_counts

_PRIOR_MUTATIONS = 8.0


@dataclass(frozen=True)
class MixtureLikelihood:
    """Counts as a mixture of `profiles`, each weighted by the assay's opportunity."""

    xp: ModuleType
    counts: Array
    """(samples, channels)"""
    opportunity: Array
    """(samples, channels)"""
    profiles: Array
    """(components, channels), strictly positive."""
    yields: Array
    """(samples, components) observed mutations per genome-wide mutation, up to a factor for each sample."""

    @classmethod
    def create(cls, xp: ModuleType, counts: Array, opportunity: Array, profiles: Array) -> Self:
        profiles = profiles + 1e-7
        return cls(xp, counts, opportunity, profiles, opportunity @ profiles.T)

    @property
    def totals(self) -> Array:
        return self.counts.sum(axis=1, keepdims=True)

    def subtract_drivers(self, expected_drivers: Array, prior: Array) -> Self:
        """Subtract from each channel the probability that one of its mutations is a driver."""
        passengers = (self.totals + 1) * self.compute_spectrum(prior)
        counts = subtract_drivers(self.xp, self.counts, expected_drivers, passengers, max_per_channel=1)
        return replace(self, counts=counts)

    def compute_spectrum(self, shares: Array) -> Array:
        return normalize_rows((shares @ self.profiles) * self.opportunity)

    def run_em(self, initial_shares: Array, step_count: int) -> Array:
        """Over-relaxed EM for genome-wide shares, with _PRIOR_MUTATIONS pseudocounts at `initial_shares`."""
        pseudocounts = _PRIOR_MUTATIONS * normalize_rows(initial_shares * self.yields) + 1e-8
        shares = initial_shares + 1e-8
        for step in range(step_count):
            attributed = attribute_counts(self.counts, shares, self.profiles)
            updated = normalize_rows((attributed + pseudocounts) / self.yields)
            is_over_relaxed = 0 < step < step_count - 1
            shares = updated * self.xp.minimum(updated / shares, 2) ** 0.5 if is_over_relaxed else updated
        return shares

    def compute_count_features(self, prior: Array) -> list[Array]:
        """The smoothed spectrum, the score statistics at `prior`, and the log yields."""
        xp, prior_counts = self.xp, _PRIOR_MUTATIONS * self.compute_spectrum(prior)
        smoothed = (self.counts + prior_counts) / (self.totals + _PRIOR_MUTATIONS)
        frequencies = xp.sqrt(normalize_rows(smoothed / self.opportunity) * self.counts.shape[1]) - 0.8
        expected = self.totals * self.compute_spectrum(prior)
        return [2 * frequencies, self._compute_score_statistics(expected), 2 * xp.log(self.yields)]

    def compute_fit_features(self, shares: Array) -> list[Array]:
        """The standardised residuals, the shares and the score statistics of a fit."""
        xp, expected = self.xp, self.totals * self.compute_spectrum(shares)
        residuals = (self.counts - expected) / xp.sqrt(expected + 0.5 + 0.02 * expected**2)
        scores = self._compute_score_statistics(expected)
        return [0.5 * xp.arcsinh(residuals), encode_shares(xp, shares), scores]

    def _compute_score_statistics(self, expected: Array) -> Array:
        """The arcsinh of the quasi-likelihood score statistic for adding more of each component."""
        precision = self.opportunity / (expected + 0.3 + 0.01 * expected**2)
        score = ((self.counts - expected) * precision) @ self.profiles.T
        information = (precision * self.opportunity) @ (self.profiles**2).T
        return 0.7 * self.xp.arcsinh(score / self.xp.sqrt(information))


def encode_shares(xp: ModuleType, shares: Array) -> Array:
    return 6 * xp.sqrt(shares) - 0.3
