"""The convergence diagnostic of the Markov chains."""

import numpy as np

# A sample has not converged if it exceeds both limits: the second exempts differences too small to matter.
MAX_R_HAT = 1.1
MAX_MONTE_CARLO_ERROR = 0.05


def assess_convergence(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's split R-hat, and whether it is unconverged, from (iteration, chain, sample, signature).

    The variances within and between half chains are each summed over signatures. The Monte Carlo error is
    the sum of the standard errors of the posterior mean shares.
    """
    half_length = len(draws) // 2
    halves = np.concatenate([draws[:half_length], draws[-half_length:]], axis=1)
    within, between = halves.var(axis=0, ddof=1).mean(axis=0), halves.mean(axis=0).var(axis=0, ddof=1)
    variance_ratio = between.sum(axis=1) / np.maximum(within.sum(axis=1), 1e-8)
    r_hat = np.sqrt(1 - 1 / half_length + variance_ratio).clip(min=1)
    monte_carlo_error = np.sqrt(between / halves.shape[1]).sum(axis=1)
    return r_hat, (r_hat > MAX_R_HAT) & (monte_carlo_error > MAX_MONTE_CARLO_ERROR)
