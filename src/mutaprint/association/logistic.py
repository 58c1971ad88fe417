"""Logistic regression of many levels on one signature, with Firth's penalty.

The levels share a design matrix and are fitted together. Arrays have one row for each level.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, ndtri

_Z_95 = ndtri(0.975)
_MAX_ITERATIONS = 200
_MAX_STEP_HALVINGS = 30
_TOLERANCE = 1e-6
_MAX_LOGIT = 60
_MAX_UNBINNED_VALUES = 400
_BIN_QUANTILES = np.linspace(0, 1, 129)
_MAX_BIN_WIDTH = 0.02
# Up to this many parameters, one product with the rows' outer products is the faster way to a Gram matrix.
_MAX_OUTER_PRODUCT_WIDTH = 6
# Keeps the information matrix invertible when the fitted probabilities of some group reach 0 or 1.
_RIDGE_PENALTY = 1e-10


@dataclass(frozen=True)
class _BinomialModel:
    """Samples with equal rows of `design` are pooled: `cases` of the `trials` samples are in the level."""

    design: np.ndarray
    outer_products: np.ndarray | None
    trials: np.ndarray
    cases: np.ndarray
    is_penalized: bool = False

    def select_levels(self, levels: np.ndarray) -> _BinomialModel:
        return _BinomialModel(
            self.design, self.outer_products, self.trials, self.cases[levels], self.is_penalized
        )

    def evaluate(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The log likelihood, its gradient, and the information matrix for a Newton step."""
        logits = coefficients @ self.design.T
        odds = np.exp(logits.clip(-_MAX_LOGIT, _MAX_LOGIT))
        normalizers = 1 + odds
        probabilities = odds / normalizers
        variances = probabilities / normalizers
        log_likelihood = np.vecdot(self.cases, logits) - np.maximum(np.log(normalizers), logits) @ self.trials
        residuals = self.cases - self.trials * probabilities
        weights = self.trials * variances
        information = self._compute_gram(weights)
        if self.is_penalized:
            # Firth's penalty adds half a case and half a control to each row, times its leverage.
            leverage = weights * self._compute_quadratic_forms(np.linalg.inv(information))
            log_likelihood += np.linalg.slogdet(information)[1] / 2
            residuals += leverage * (0.5 - probabilities)
            information += self._compute_gram(leverage * variances)
        return log_likelihood, residuals @ self.design, information

    def _compute_gram(self, weights: np.ndarray) -> np.ndarray:
        width = self.design.shape[1]
        if self.outer_products is None:
            gram = (self.design.T * weights[:, None]) @ self.design
        else:
            gram = (weights @ self.outer_products).reshape(-1, width, width)
        gram.reshape(len(gram), -1)[:, :: width + 1] += _RIDGE_PENALTY
        return gram

    def _compute_quadratic_forms(self, matrices: np.ndarray) -> np.ndarray:
        if self.outer_products is None:
            return np.einsum("lpn,np->ln", matrices @ self.design.T, self.design)
        return matrices.reshape(len(matrices), -1) @ self.outer_products.T


@dataclass(frozen=True)
class _NewtonState:
    coefficients: np.ndarray
    log_likelihood: np.ndarray
    gradient: np.ndarray
    information: np.ndarray


def run_logistic_tests(exposures: np.ndarray, is_member: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """For each signature and level: log odds ratio, 95% interval, p-value, and whether it is separated.

    `exposures` are standardised, (sample, signature); `is_member` is boolean, (level, sample).
    """
    if len(is_member) == 2 and (is_member[0] != is_member[1]).all():
        first = run_logistic_tests(exposures, is_member[:1], basis)
        return np.concatenate([first, first[..., [0, 2, 1, 3, 4]] * [-1, -1, -1, 1, 1]], axis=1)
    basis = basis * np.sqrt(len(basis))
    strata = np.unique(basis.round(9), axis=0, return_inverse=True)[1]
    null_model = _pool_samples(basis, is_member, strata)
    prevalence = is_member.mean(axis=1, keepdims=True)
    intercept_only = np.log(prevalence / (1 - prevalence)) * basis.mean(axis=0)
    null_fit = _maximize_likelihood(null_model, intercept_only)
    penalized_null_fit = _maximize_likelihood(replace(null_model, is_penalized=True), intercept_only)

    results = []
    for exposure in exposures.T:
        patterns = strata * len(basis) + _bin_exposure(exposure)
        model = _pool_samples(np.column_stack([basis, exposure]), is_member, patterns)
        results.append(_test_effect(model, null_fit, penalized_null_fit))
    return np.stack(results)


def _bin_exposure(exposure: np.ndarray) -> np.ndarray:
    """Equal values share a bin. In a large cohort so do close ones, which is ten times faster.

    Such a bin spans under 1% of the samples and `_MAX_BIN_WIDTH` standard deviations.
    """
    values, bins = np.unique(exposure, return_inverse=True)
    if len(values) <= _MAX_UNBINNED_VALUES:
        return bins
    edges = np.union1d(
        np.quantile(exposure, _BIN_QUANTILES), np.arange(values[0], values[-1], _MAX_BIN_WIDTH)
    )
    return np.unique(np.searchsorted(edges, values), return_inverse=True)[1][bins]


def _pool_samples(design: np.ndarray, is_member: np.ndarray, patterns: np.ndarray) -> _BinomialModel:
    _, rows, trials = np.unique(patterns, return_inverse=True, return_counts=True)
    columns = np.stack([np.bincount(rows, column) / trials for column in design.T])
    is_narrow = len(columns) <= _MAX_OUTER_PRODUCT_WIDTH
    outer_products = (columns[:, None] * columns).reshape(-1, len(trials)).T if is_narrow else None
    cases = np.stack([np.bincount(rows[in_level], minlength=len(trials)) for in_level in is_member])
    return _BinomialModel(columns.T, outer_products, trials.astype(float), cases.astype(float))


def _test_effect(
    model: _BinomialModel, null_fit: _NewtonState, penalized_null_fit: _NewtonState
) -> np.ndarray:
    """The p-value is the larger of the likelihood-ratio test's and the score test's.

    Each is anti-conservative somewhere: the first in small cohorts, the second for a rare level with a rare
    signature. Tests on the penalised likelihood are anti-conservative there too.
    """
    null_start, penalized_start = (
        np.column_stack([fit.coefficients, np.zeros(len(model.cases))])
        for fit in (null_fit, penalized_null_fit)
    )
    penalized_model = replace(model, is_penalized=True)
    firth = _maximize_likelihood(penalized_model, penalized_start)
    effect = firth.coefficients[:, -1]
    standard_error = np.sqrt(np.linalg.inv(firth.information)[:, -1, -1])
    _, gradient, information = model.evaluate(null_start)
    score_statistic = np.vecdot(gradient, _solve(information, gradient))

    def compute_statistics(state: _NewtonState) -> tuple[np.ndarray, np.ndarray]:
        # Near separation the unpenalised estimate diverges, and the log likelihood is far from quadratic.
        is_separated = abs(state.coefficients[:, -1] - effect) > standard_error
        return 2 * (state.log_likelihood - null_fit.log_likelihood), is_separated

    def is_decided(state: _NewtonState) -> np.ndarray:
        likelihood_ratio_statistic, is_separated = compute_statistics(state)
        return is_separated & (likelihood_ratio_statistic >= score_statistic)

    initial = null_start + firth.coefficients - penalized_start
    likelihood_ratio_statistic, is_separated = compute_statistics(
        _maximize_likelihood(model, initial, is_decided=is_decided)
    )
    p = chdtrc(1, np.clip(likelihood_ratio_statistic, 0, score_statistic))
    margin = _Z_95 * standard_error
    lower, upper = effect - margin, effect + margin
    if (rows := np.flatnonzero(is_separated & (p < 0.05))).size:
        both = np.tile(rows, 2)
        lower[rows], upper[rows] = _find_profile_limit(
            penalized_model.select_levels(both),
            firth.coefficients[both],
            firth.log_likelihood[both],
            np.concatenate([-margin[rows], margin[rows]]),
        ).reshape(2, -1)
    return np.column_stack([effect, lower, upper, p, is_separated])


def _find_profile_limit(
    model: _BinomialModel, estimate: np.ndarray, max_log_likelihood: np.ndarray, wald_offset: np.ndarray
) -> np.ndarray:
    """The limit of the 95% profile-likelihood interval on the side of `wald_offset`, the initial guess."""
    inside, outside = np.zeros(len(estimate)), np.full(len(estimate), np.inf)
    side, distance, coefficients = np.sign(wald_offset), abs(wald_offset) / 2, estimate.copy()
    active = np.arange(len(estimate))
    for _ in range(_MAX_ITERATIONS):
        current = distance[active]
        coefficients[active, -1] = estimate[active, -1] + side[active] * current
        fit = _maximize_likelihood(model.select_levels(active), coefficients[active], fix_effect=True)
        coefficients[active] = fit.coefficients
        # The root of the deviance is nearly linear in the distance, which suits Newton's method.
        root = np.sqrt(2 * np.maximum(max_log_likelihood[active] - fit.log_likelihood, 1e-12))
        inside[active] = np.where(root < _Z_95, current, inside[active])
        outside[active] = np.where(root < _Z_95, outside[active], current)
        slope = np.maximum(-side[active] * fit.gradient[:, -1] / root, 1e-12)
        guess = np.minimum(current + (_Z_95 - root) / slope, 2 * current)
        is_bracketed = (inside[active] <= guess) & (guess <= outside[active])
        distance[active] = np.where(is_bracketed, guess, (inside[active] + outside[active]) / 2)
        active = active[abs(distance[active] - current) > 1e-3 * current]
        if not active.size:
            break
    return estimate[:, -1] + side * distance


def _maximize_likelihood(
    model: _BinomialModel,
    initial: np.ndarray,
    *,
    fix_effect: bool = False,
    is_decided: Callable[[_NewtonState], np.ndarray] | None = None,
) -> _NewtonState:
    """Newton's method with step halving. Under separation only the likelihood converges, which suffices.

    A level for which `is_decided` holds stops early.
    """
    state = _NewtonState(initial.copy(), *model.evaluate(initial))
    free = slice(-1 if fix_effect else None)
    active = np.arange(len(initial))
    for _ in range(_MAX_ITERATIONS):
        steps = np.zeros((len(active), initial.shape[1]))
        steps[:, free] = _solve(state.information[active, free, free], state.gradient[active, free])
        is_moving = np.vecdot(steps, state.gradient[active]) > _TOLERANCE
        if not is_moving.any():
            break
        active = _run_line_search(model, state, active[is_moving], steps[is_moving])
        if is_decided:
            active = active[~is_decided(state)[active]]
        if not active.size:
            break
    return state


def _run_line_search(
    model: _BinomialModel, state: _NewtonState, levels: np.ndarray, steps: np.ndarray
) -> np.ndarray:
    """Update `state` in place by backtracking along `steps`; return the levels whose likelihood rose."""
    # From a rare level's null model, a full Newton step would overshoot by far.
    max_step = 1 + abs(state.coefficients[levels, -1:])
    steps = steps / np.maximum(1, abs(steps).max(axis=1, keepdims=True) / max_step)
    pending = np.arange(len(levels))
    for halving_count in range(_MAX_STEP_HALVINGS):
        if not pending.size:
            return levels
        rows = levels[pending]
        trial = state.coefficients[rows] + steps[pending] / 2**halving_count
        log_likelihood, gradient, information = model.select_levels(rows).evaluate(trial)
        is_better = log_likelihood > state.log_likelihood[rows]
        moved = rows[is_better]
        state.coefficients[moved], state.log_likelihood[moved] = trial[is_better], log_likelihood[is_better]
        state.gradient[moved], state.information[moved] = gradient[is_better], information[is_better]
        pending = pending[~is_better]
    return np.delete(levels, pending)


def _solve(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.linalg.solve(matrices, vectors[..., None])[..., 0]
