"""Point estimates and credible intervals from posterior draws of shares."""

from typing import NamedTuple

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.bayes.convergence import assess_convergence
from mutaprint.fitting.interface import INTERVAL, PRESENT_SHARE

# The shortest interval of a few hundred autocorrelated draws undercovers by about this much.
COVERAGE_CORRECTION = 0.015


class PosteriorSummary(NamedTuple):
    """The fields of `Estimate`, each with one row for each sample."""

    exposures: np.ndarray
    assignment: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    p_present: np.ndarray
    p_active: np.ndarray
    r_hat: np.ndarray
    is_unconverged: np.ndarray

    @classmethod
    def allocate(cls, sample_count: int, signature_count: int) -> PosteriorSummary:
        tables = np.zeros((len(cls._fields) - 2, sample_count, signature_count))
        return cls._make([*tables, np.full(sample_count, np.nan), np.zeros(sample_count, bool)])

    def select_rows(self, rows: np.ndarray) -> PosteriorSummary:
        return PosteriorSummary(*(table[rows] for table in self))

    def set_rows(self, rows: np.ndarray, values: PosteriorSummary) -> None:
        for table, new_rows in zip(self, values, strict=True):
            table[rows] = new_rows


def summarize_chains(draws: np.ndarray) -> PosteriorSummary:
    """Summarise MCMC `draws` (iteration, chain, sample, signature), with their convergence diagnostic."""
    draws = draws.astype(np.float32)
    r_hat, is_unconverged = assess_convergence(draws)
    summary = summarize_draws(draws.reshape(-1, *draws.shape[2:]))
    return summary._replace(r_hat=r_hat, is_unconverged=is_unconverged)


def summarize_draws(draws: np.ndarray) -> PosteriorSummary:
    """Summarise `draws` (draw, sample, signature), with no convergence diagnostic."""
    sorted_draws = np.sort(draws.astype(np.float32), axis=0)
    return PosteriorSummary(
        normalize_rows(sorted_draws.mean(axis=0, dtype=float)),
        compute_l1_bayes_estimate(sorted_draws),
        *compute_hpd_interval(sorted_draws),
        (sorted_draws >= PRESENT_SHARE).mean(axis=0),
        (sorted_draws > 0).mean(axis=0),
        np.full(draws.shape[1], np.nan),
        np.zeros(draws.shape[1], bool),
    )


def compute_l1_bayes_estimate(sorted_draws: np.ndarray) -> np.ndarray:
    """The shares with the least expected L1 error, over signatures with inclusion probability above 0.5.

    Under the constraint that shares sum to 1, that is the same quantile of every signature's draws.
    """
    is_included = (sorted_draws > 0).mean(axis=0) > 0.5
    rows = np.arange(len(is_included))
    is_included[rows, sorted_draws.mean(axis=0).argmax(axis=1)] = True
    totals = np.einsum("dnk,nk->dn", sorted_draws, is_included.astype(sorted_draws.dtype))
    quantile_index = np.minimum((totals < 1 - 1e-3).sum(axis=0), len(sorted_draws) - 1)
    return normalize_rows(sorted_draws[quantile_index, rows].astype(float) * is_included)


def compute_hpd_interval(sorted_draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The highest posterior density (HPD) interval: the shortest with the probability of `INTERVAL`."""
    draw_count = len(sorted_draws)
    span = min(round((INTERVAL[1] - INTERVAL[0] + COVERAGE_CORRECTION) * (draw_count + 1)), draw_count - 1)
    widths = sorted_draws[span:] - sorted_draws[: draw_count - span]
    start = np.argmin(widths, axis=0)[None]
    lower, upper = (np.take_along_axis(sorted_draws, end, axis=0)[0] for end in (start, start + span))
    return lower.astype(float), upper.astype(float)


def concatenate_summaries(parts: list[PosteriorSummary]) -> PosteriorSummary:
    return PosteriorSummary(*(np.concatenate(tables) for tables in zip(*parts, strict=True)))
