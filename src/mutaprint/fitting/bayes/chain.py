"""Metropolis-Hastings chains over activities, one for each row of a block, vectorised over rows.

Spectra are at the scale of the genome: `scaled_` arrays are divided by the block's size factors.
"""

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.bayes import noise, proposals
from mutaprint.fitting.bayes.block import OUTLIER_SHARE, SampleBlock
from mutaprint.fitting.bayes.prior import UNKNOWN_BURDEN_SCALE_SIGMA, Prior, draw_normal_posterior
from mutaprint.fitting.bayes.proposals import FLOAT
from mutaprint.fitting.bayes.underdispersion import RoundedNoise

SWAPS_PER_LINE_MOVE = 0.4
# A line move is compensated by at most this many signatures: those with the largest mean activities.
MAX_PARTNERS = 16
# The change of a partner that the ridge penalty allows, relative to its mean activity.
COMPENSATION_SCALE = 0.5
# A signature is selected for a move in proportion to the standard deviation of its inclusion indicator in
# the chain, plus these multiples of its inclusion rate and of that standard deviation in the tissue.
INCLUSION_WEIGHT, PREVALENCE_WEIGHT = 0.4, 0.3
# Swaps are screened by a quadratic approximation of the log likelihood ratio, which is first moved this
# far towards zero and then multiplied by the factor, so that few good proposals are lost.
SCREEN_MARGIN, SCREEN_FACTOR = 4, 0.25


class Chains:
    """Call `adapt_proposals`, then `set_misspecification_penalty`, before the first `advance`."""

    def __init__(
        self, block: SampleBlock, profiles: np.ndarray, initial: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.observed_block, self.rng = block, rng
        self.profiles = profiles.astype(FLOAT)
        self.row_offsets = np.arange(len(initial)) * len(profiles)
        self.outlier_rate = OUTLIER_SHARE * initial.sum(axis=1, keepdims=True) / profiles.shape[1]
        self.activities = initial.astype(FLOAT, order="C")
        self.log_scales = np.log(initial.sum(axis=1))
        # Exponential moving averages over the burn-in.
        self.mean_activities = self.activities.copy()
        self.inclusion_rates = (initial > 0).astype(FLOAT)
        self.swap_table = proposals.build_swap_table(profiles)
        self.set_rounded_noise(None)

    def set_rounded_noise(self, rounded_noise: RoundedNoise | None) -> None:
        """Select the likelihood: None for the negative binomial. Call `adapt_proposals` afterwards."""
        block = self.observed_block
        self.rounded_noise, self.observed_counts = rounded_noise, block.counts.astype(FLOAT)
        if rounded_noise:
            block = rounded_noise.build_surrogate_block(block, self.compute_expected_counts())
        self.block = block
        self.counts = block.counts.astype(FLOAT)
        self.scaled_counts = (block.counts / block.size_factors).astype(FLOAT)
        self.baseline = (block.background / block.size_factors + self.outlier_rate).astype(FLOAT)

    def compute_expected_counts(self) -> np.ndarray:
        block = self.observed_block
        return (self.activities @ self.profiles + self.outlier_rate) * block.size_factors + block.background

    def compute_nb_size_log_likelihoods(self) -> np.ndarray:
        means = self._compute_spectra(self.activities) * self.block.size_factors
        return noise.compute_nb_size_log_likelihoods(self.counts, means, self._compute_nb_size_multipliers())

    def compute_score_and_information(self) -> tuple[np.ndarray, np.ndarray]:
        """The score and the Fisher information of each channel's log mean."""
        spectra = self._compute_spectra(self.activities)
        weights = self.block.size_factors * self.scaled_nb_sizes / (self.scaled_nb_sizes + spectra)
        return weights * (self.scaled_counts - spectra), weights * spectra

    def set_misspecification_penalty(self, misspecification_sd: float, is_clock_like: np.ndarray) -> None:
        _, information = self.compute_score_and_information()
        penalty = noise.compute_misspecification_penalty(misspecification_sd, information, len(self.profiles))
        self.misspecification_penalty = (penalty[:, None] * ~is_clock_like).astype(FLOAT)

    def adapt_proposals(self, nb_sizes: np.ndarray) -> None:
        """Set each sample's negative binomial size, and fit the proposals to the chain's recent states."""
        channel_nb_sizes = nb_sizes[:, None] * self._compute_nb_size_multipliers()
        self.scaled_nb_sizes = (channel_nb_sizes / self.block.size_factors).astype(FLOAT)
        self.counts_plus_nb_sizes = (self.counts + channel_nb_sizes).astype(FLOAT)
        spectra = self._compute_spectra(self.mean_activities)
        # The floor keeps channels with a mean near zero from dominating the weights.
        variances = (spectra + 0.02 * spectra.mean(axis=1, keepdims=True)) / self.block.size_factors
        self.channel_weights = (1 / (variances + spectra**2 / channel_nb_sizes)).astype(FLOAT)

        partners = np.argsort(-self.mean_activities, axis=1, kind="stable")[:, :MAX_PARTNERS]
        self.partner_cells = self.row_offsets[:, None] + partners
        floor = 1e-3 * self.mean_activities.sum(axis=1, keepdims=True)
        allowed_changes = COMPENSATION_SCALE * self.mean_activities + floor
        self.ridge_penalties = ((self.inclusion_rates + 0.05) / allowed_changes**2).take(self.partner_cells)
        self.regression_coefficients = proposals.compute_regression_coefficients(
            self.profiles, partners, self.channel_weights, self.ridge_penalties
        ).reshape(-1, partners.shape[1])
        # One row of coefficients for each chain, with a column for every signature.
        self.coefficient_buffer = np.zeros(self.activities.shape, FLOAT)
        rates = self.inclusion_rates
        self.selection_weights = np.sqrt(rates * (1 - rates) + 1e-4) + INCLUSION_WEIGHT * rates

    def advance(self, prior: Prior, move_count: int, *, is_burn_in: bool) -> None:
        """One iteration of `move_count` line moves, and some swaps. `prior` has a row for each chain."""
        self._set_prior(prior)
        self.spectra = self._compute_spectra(self.activities)
        weights = self.selection_weights + PREVALENCE_WEIGHT / (2 * np.cosh(prior.log_odds / 2))
        swap_count = round(SWAPS_PER_LINE_MOVE * move_count)
        selections = proposals.select_signatures(weights, move_count + swap_count, self.rng)
        # A proposal with a negative activity has a NaN density and is rejected.
        with np.errstate(all="ignore"):
            self.active_counts = np.count_nonzero(self.activities, axis=1)
            for selected in selections[:move_count]:
                self._run_line_move(selected)
            for selected in selections[move_count:]:
                columns = self.rng.integers(proposals.SWAP_TABLE_WIDTH, size=len(selected))
                self._run_swap_move(selected, self.swap_table[selected, columns])
        self._update_scales(prior)
        if is_burn_in:
            self.mean_activities += 0.1 * (self.activities - self.mean_activities)
            self.inclusion_rates += 0.1 * ((self.activities > 0) - self.inclusion_rates)

    def draw_shares(self) -> np.ndarray:
        """Each signature's share of the genome's mutations, observed and unobserved."""
        if self.rounded_noise:
            # Such counts are not independent mutations, to be attributed one by one.
            return normalize_rows(self.activities)
        activities, coverage = self.activities, self.block.coverage.astype(FLOAT)
        mutation_sizes = coverage / self.block.size_factors.astype(FLOAT)
        spectra = self._compute_spectra(activities)
        channel_effects = (self.scaled_counts + self.scaled_nb_sizes) / (spectra + self.scaled_nb_sizes)
        observed = coverage * self.scaled_counts / spectra
        means = activities * ((observed + (1 - coverage) * channel_effects) @ self.profiles.T)
        # The attribution of observed mutations is a sum of binomials, approximated by a gamma distribution.
        variance_terms = observed * mutation_sizes
        variances = activities * (variance_terms @ self.profiles.T)
        variances -= activities**2 * ((variance_terms / spectra) @ (self.profiles**2).T)
        cells = np.flatnonzero(activities)
        mean = means.take(cells).astype(float) + 1e-30
        share = mean / (means.sum(axis=1)[cells // means.shape[1]] + 1e-30)
        shape = mean**2 * np.maximum(1 - share, 0.01) / np.maximum(variances.take(cells), 1e-8 * mean**2)
        attributed = np.zeros(activities.shape, FLOAT)
        attributed.put(cells, mean * self.rng.standard_gamma(shape) / shape + 1e-30)
        # Less than half a mutation in the whole genome is rounded to zero.
        half_mutation = 0.5 * mutation_sizes.max(axis=1, keepdims=True)
        attributed *= attributed >= np.minimum(half_mutation, attributed.max(axis=1, keepdims=True))
        return normalize_rows(attributed)

    def _compute_spectra(self, activities: np.ndarray) -> np.ndarray:
        return activities @ self.profiles + self.baseline

    def _compute_nb_size_multipliers(self) -> np.ndarray:
        return noise.compute_nb_size_multipliers(self.mean_activities.astype(float), self.profiles)

    def _set_prior(self, prior: Prior) -> None:
        self.log_odds = (prior.log_odds - self.misspecification_penalty).astype(FLOAT)
        self.log_medians = (prior.log_median + self.log_scales[:, None]).astype(FLOAT)
        self.sigmas = prior.sigma.astype(FLOAT)
        self.partner_log_medians = self.log_medians.take(self.partner_cells)
        self.partner_precisions = 1 / self.sigmas.take(self.partner_cells) ** 2

    def _get_prior_at(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.log_odds.take(cells), self.log_medians.take(cells), self.sigmas.take(cells)

    def _run_line_move(self, selected: np.ndarray) -> None:
        """A birth, death or resizing of one signature, which its active partners compensate.

        The direction does not depend on the selected signature's own activity, so the move is reversible.
        """
        cells = self.row_offsets + selected
        current, partner_activities = self.activities.take(cells), self.activities.take(self.partner_cells)
        coefficients = self.regression_coefficients.take(cells, axis=0) * (partner_activities > 0)
        self.coefficient_buffer.reshape(-1)[self.partner_cells] = coefficients
        direction, replacement = self.profiles.take(selected, axis=0), self.coefficient_buffer @ self.profiles
        weighted = self.channel_weights * replacement
        norm = np.vecdot(weighted, replacement) + np.vecdot(coefficients * coefficients, self.ridge_penalties)
        gain = np.vecdot(weighted, direction) / (norm + 1e-20)
        direction -= gain[:, None] * replacement

        weighted = self.channel_weights * direction
        variance = 1 / (np.vecdot(weighted, direction) + 1e-20)
        mode = current + np.vecdot(weighted, self.scaled_counts - self.spectra) * variance
        proposed, log_ratio = proposals.propose_activity(
            current, (mode, np.sqrt(variance)), self._get_prior_at(cells), self.rng
        )
        step = proposed - current
        new_partner_activities = partner_activities - (step * gain)[:, None] * coefficients
        log_ratio += self._compute_partner_log_prior_ratio(partner_activities, new_partner_activities)
        active_counts = self.active_counts + (proposed > 0) - (current > 0)
        log_ratio[active_counts == 0] = -np.inf

        direction *= step[:, None]
        accepted = self._accept_or_reject_proposal(slice(None), direction, log_ratio)
        self.activities.put(self.partner_cells[accepted], new_partner_activities[accepted])
        self.activities.put(cells[accepted], proposed[accepted])
        self.active_counts[accepted] = active_counts[accepted]

    def _compute_partner_log_prior_ratio(self, current: np.ndarray, proposed: np.ndarray) -> np.ndarray:
        is_inactive = current == 0
        logs, new_logs = np.log(current + is_inactive), np.log(proposed + is_inactive)
        midpoints = 0.5 * (logs + new_logs) - self.partner_log_medians
        return np.vecdot(logs - new_logs, 1 + self.partner_precisions * midpoints)

    def _run_swap_move(self, first: np.ndarray, second: np.ndarray) -> None:
        """Exchange the activities of two similar signatures, either of which may be inactive.

        Most swaps fit far worse, so delayed acceptance (Christen and Fox 2005) rejects those cheaply.
        """
        cells = self.row_offsets + np.array([first, second])
        current = self.activities.take(cells)
        step = current[1] - current[0]
        direction = self.profiles.take(first, axis=0) - self.profiles.take(second, axis=0)
        weighted = self.channel_weights * direction
        slope, curvature = (
            np.vecdot(weighted, self.scaled_counts - self.spectra),
            np.vecdot(weighted, direction),
        )
        approximation = step * (slope - 0.5 * step * curvature)
        log_screen = SCREEN_FACTOR * (approximation - approximation.clip(-SCREEN_MARGIN, SCREEN_MARGIN))
        rows = np.flatnonzero(
            (step != 0) & (log_screen > -self.rng.standard_exponential(len(step), dtype=FLOAT))
        )

        cells, current = cells[:, rows], current[:, rows]
        log_odds, log_medians, sigmas = self._get_prior_at(cells)
        states = np.array([current, current[::-1]])
        log_slabs = proposals.compute_log_slab_density(states, log_medians, sigmas)
        log_priors = np.where(states > 0, log_odds + log_slabs, 0).sum(axis=1)
        log_ratio = log_priors[1] - log_priors[0] - log_screen[rows]
        accepted = self._accept_or_reject_proposal(rows, step[rows, None] * direction[rows], log_ratio)
        self.activities.put(cells[:, accepted], current[::-1, accepted])

    def _accept_or_reject_proposal(
        self, rows: slice | np.ndarray, spectrum_change: np.ndarray, log_ratio: np.ndarray
    ) -> np.ndarray:
        """The Metropolis-Hastings step for `rows`: update the spectra, and return the accepted indices.

        `log_ratio` is the log acceptance ratio without the likelihood.
        """
        log_ratio += self._compute_log_likelihood_ratio(rows, spectrum_change)
        accepted = np.flatnonzero(log_ratio > -self.rng.standard_exponential(len(log_ratio), dtype=FLOAT))
        accepted_rows = np.arange(len(self.spectra))[rows].take(accepted)
        self.spectra[accepted_rows] += spectrum_change[accepted]
        return accepted

    def _compute_log_likelihood_ratio(
        self, rows: slice | np.ndarray, spectrum_change: np.ndarray
    ) -> np.ndarray:
        spectra = self.spectra[rows]
        if self.rounded_noise:
            block, counts = self.observed_block, self.observed_counts[rows]
            size_factors = block.size_factors[rows].astype(FLOAT)
            means = (spectra - self.baseline[rows]) * size_factors + block.background[rows].astype(FLOAT)
            current, proposed = (
                self.rounded_noise.compute_log_likelihood(counts, table.clip(min=0))
                for table in (means, means + spectrum_change * size_factors)
            )
            return proposed - current
        # Logarithms of ratios keep their precision in float32, even at millions of mutations.
        log_ratios = np.log(1 + spectrum_change / spectra)
        shifted_log_ratios = np.log(1 + spectrum_change / (spectra + self.scaled_nb_sizes[rows]))
        return np.vecdot(self.counts[rows], log_ratios) - np.vecdot(
            self.counts_plus_nb_sizes[rows], shifted_log_ratios
        )

    def _update_scales(self, prior: Prior) -> None:
        """A Gibbs step for each sample's log scale, a random effect that all its activities share."""
        is_active = self.activities > 0
        precisions = is_active / self.sigmas**2
        precision = precisions.sum(axis=1)
        mean = np.vecdot(precisions, np.log(self.activities + ~is_active) - prior.log_median) / precision
        sigma = np.where(self.block.has_known_burden, prior.scale_sigma[:, 0], UNKNOWN_BURDEN_SCALE_SIGMA)
        self.log_scales = draw_normal_posterior((0.0, sigma**2), (mean, 1 / precision), self.rng)
