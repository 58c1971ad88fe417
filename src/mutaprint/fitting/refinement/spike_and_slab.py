"""Expectation propagation (EP) for a linear model with non-negative spike-and-slab coefficients."""

from functools import cache
from math import erfc
from typing import NamedTuple

import numpy as np

# The weight of the tilted moments in each parallel update.
_DAMPING = 0.7
_MIN_SITE_PRECISION, _MAX_SITE_PRECISION = 4.0, 1e9
_TABLE_LIMIT, _TABLE_SIZE = 16.0, 4096


class SpikeAndSlab(NamedTuple):
    """A coefficient is zero, or else normal and truncated to positive values."""

    log_odds: np.ndarray
    """Of being nonzero, less the log of the normal's mass above zero."""
    mean: np.ndarray
    variance: np.ndarray


class Marginals(NamedTuple):
    """The probability that a coefficient is nonzero, and its moments if it is."""

    nonzero: np.ndarray
    mean: np.ndarray
    variance: np.ndarray


class Sites(NamedTuple):
    """The natural parameters of the normal factors that stand in for the prior."""

    precision: np.ndarray
    shift: np.ndarray


@cache
def _build_truncation_table() -> np.ndarray:
    """For a unit normal of mean t, on a grid of t: log P(x > 0), and the moments of x given x > 0."""
    grid = np.linspace(-_TABLE_LIMIT, _TABLE_LIMIT, _TABLE_SIZE)
    masses = np.array([erfc(-value / 2**0.5) / 2 for value in grid])
    hazards = np.exp(-(grid**2) / 2) / np.sqrt(2 * np.pi) / masses
    return np.array([np.log(masses), grid + hazards, 1 - hazards * (grid + hazards)])


def get_truncated_moments(standardized: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The log mass, mean and variance of a unit normal of mean `standardized`, truncated at zero."""
    step = 2 * _TABLE_LIMIT / (_TABLE_SIZE - 1)
    indices = (np.clip(standardized, -_TABLE_LIMIT, _TABLE_LIMIT) / step + _TABLE_SIZE / 2).astype(np.intp)
    log_mass, mean, variance = (row.take(indices) for row in _build_truncation_table())
    # Below the table, the log mass goes on falling with the square.
    return (
        log_mass - (np.minimum(standardized, -_TABLE_LIMIT) ** 2 - _TABLE_LIMIT**2) / 2,
        np.maximum(mean, standardized),
        variance,
    )


def compute_tilted_marginals(prior: SpikeAndSlab, precision: np.ndarray, shift: np.ndarray) -> Marginals:
    """The posterior under the likelihood exp(shift * x - precision * x**2 / 2)."""
    variance = 1 / (precision + 1 / prior.variance)
    deviation = np.sqrt(variance)
    standardized = deviation * (shift + prior.mean / prior.variance)
    log_mass, mean, variance_factor = get_truncated_moments(standardized)
    log_odds = prior.log_odds + log_mass
    log_odds += (standardized**2 - prior.mean**2 / prior.variance + np.log(variance / prior.variance)) / 2
    return Marginals(
        1 / (1 + np.exp(-np.clip(log_odds, -30, 30))), deviation * mean, variance * variance_factor
    )


def build_prior(parameters: Marginals) -> SpikeAndSlab:
    """The prior with this probability of being nonzero, and this mean and variance before truncation."""
    nonzero, mean, variance = parameters
    log_mass, _, _ = get_truncated_moments(mean / np.sqrt(variance))
    return SpikeAndSlab(np.log(nonzero / (1 - nonzero)) - log_mass, mean, variance)


def match_sites(marginals: Marginals) -> Sites:
    """Sites with the moments of `marginals`, for a start that has no likelihood."""
    mean, variance = compute_moments(marginals)
    precision = np.clip(1 / variance, _MIN_SITE_PRECISION, _MAX_SITE_PRECISION)
    return Sites(precision, precision * mean)


def compute_moments(marginals: Marginals) -> tuple[np.ndarray, np.ndarray]:
    mean = marginals.nonzero * marginals.mean
    return mean, marginals.nonzero * marginals.variance + mean * (marginals.mean - mean) + 1e-12


def invert_with_sites(gram: np.ndarray, sites: Sites) -> np.ndarray:
    precision = gram.copy()
    np.einsum("nii->ni", precision)[:] += sites.precision
    return np.linalg.inv(precision)


def run_expectation_propagation(
    gram: np.ndarray, projection: np.ndarray, prior: SpikeAndSlab, sites: Sites, iterations: int
) -> tuple[Marginals, Sites, np.ndarray, np.ndarray]:
    """Parallel EP for the likelihood exp(projection @ x - x @ gram @ x / 2), with one row for each sample.

    Returns the marginals, and the sites, mean and covariance of the normal approximation that gave them.
    """
    for remaining in reversed(range(iterations)):
        covariance = invert_with_sites(gram, sites)
        mean, variance = np.matvec(covariance, projection + sites.shift), np.einsum("nii->ni", covariance)
        cavity_precision = np.maximum(1 / variance - sites.precision, 1e-3)
        cavity_shift = mean / variance - sites.shift
        marginals = compute_tilted_marginals(prior, cavity_precision, cavity_shift)
        if remaining:
            tilted_mean, tilted_variance = compute_moments(marginals)
            new_mean = mean + _DAMPING * (tilted_mean - mean)
            new_variance = variance + _DAMPING * (tilted_variance - variance)
            precision = np.clip(1 / new_variance - cavity_precision, _MIN_SITE_PRECISION, _MAX_SITE_PRECISION)
            sites = Sites(precision, new_mean * (precision + cavity_precision) - cavity_shift)
    return marginals, sites, mean, covariance
