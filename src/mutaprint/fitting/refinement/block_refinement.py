"""The steps between the network's prediction and its summary."""

from dataclasses import replace

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.interface import Observations
from mutaprint.fitting.neural.prediction import NetworkPrediction
from mutaprint.fitting.neural.share_distribution import ShareDistribution
from mutaprint.fitting.refinement import likelihood_update
from mutaprint.fitting.refinement.entry import add_unmatched_signatures
from mutaprint.fitting.refinement.noise import Spectra, build_noise_model, build_spectra
from mutaprint.fitting.refinement.transfer import (
    build_transfer,
    build_variant_merge,
    find_discovered_signatures,
)
from mutaprint.schema.catalogue import Catalogue

# The network is calibrated on its labels, which are themselves estimates of the true shares.
# By mutation count, the factor on its scales that gives coverage on simulations with known shares.
_WIDENING_DEPTHS, _WIDENINGS = (10, 100, 200), (1.7, 1.4, 1.25)
# A profile that we estimated from a few genomes biases its share. This logistic scale allows for that.
_DISCOVERED_PROFILE_SCALE = 0.19
# The multinomial likelihood ignores misfit, so its mutations times the misfit variance are capped at this.
_MAX_ENTRY_MISFIT = 15.0


class Refinement:
    """Turns the network's prediction for a block of samples into shares of the target catalogue."""

    def __init__(self, source: Catalogue, target: Catalogue, is_same: bool) -> None:
        self.transfer = None if is_same else build_transfer(source, target)
        self.variant_merge = build_variant_merge(target)
        self.noise = build_noise_model(target)
        self.profile_scales = _DISCOVERED_PROFILE_SCALE * find_discovered_signatures(target)
        # What the network predicts of a spectrum, as far as the target catalogue can reconstruct it.
        self.source_profiles = source.profiles
        if self.transfer:
            splits = self.transfer.weights @ target.profiles
            self.source_profiles = np.where(self.transfer.is_reconstructed[:, None], source.profiles, splits)

    def apply(self, prediction: NetworkPrediction, observations: Observations) -> NetworkPrediction:
        means, distribution = prediction.mean_shares, prediction.distribution
        if self.transfer:
            means = means @ self.transfer.weights
            distribution = distribution and self.transfer.apply(distribution)
        if distribution is None:
            return replace(prediction, mean_shares=means)
        spectra = build_spectra(observations, prediction.artefacts.counts if prediction.artefacts else None)
        widenings = np.interp(spectra.totals, _WIDENING_DEPTHS, _WIDENINGS)[:, None]
        distribution = replace(distribution, scale=widenings * distribution.scale)
        shares, is_deep = _Shares(means, distribution), spectra.totals >= likelihood_update.MIN_MUTATIONS

        if self.transfer and self.transfer.is_unmatched.any():
            shares[:] = add_unmatched_signatures(
                means,
                distribution,
                prediction.mean_shares @ self.source_profiles,
                self._compute_entry_counts(spectra, is_deep),
                spectra.opportunity,
                self.noise.profiles,
                self.transfer.is_unmatched,
            )
        if is_deep.any():
            is_direct = self.transfer is None or self.transfer.is_one_to_one
            means, updated = likelihood_update.update_shares(
                *shares[is_deep], spectra[is_deep], self.noise, is_direct=is_direct
            )
            shares[is_deep] = means, replace(updated, scale=np.hypot(updated.scale, self.profile_scales))
        # Few mutations cannot tell a signature from its close variant, so it has the name that users know.
        if self.variant_merge and not is_deep.all():
            means, distribution = shares[~is_deep]
            shares[~is_deep] = means @ self.variant_merge.weights, self.variant_merge.apply(distribution)
        means, distribution = shares[:]
        return replace(prediction, mean_shares=normalize_rows(means), distribution=distribution)

    def _compute_entry_counts(self, spectra: Spectra, is_deep: np.ndarray) -> np.ndarray:
        """The counts, scaled to the mutations that the likelihood update leaves out."""
        unused_fractions = 1 - is_deep * likelihood_update.compute_likelihood_weight(spectra.totals)
        max_total = _MAX_ENTRY_MISFIT / self.noise.misfit.mean_variance
        return spectra.frequencies * np.minimum(spectra.totals * unused_fractions, max_total)[:, None]


class _Shares:
    """Mean shares with their distribution, read and written by rows."""

    def __init__(self, means: np.ndarray, distribution: ShareDistribution) -> None:
        self._arrays = np.array([means, *vars(distribution).values()], float)

    def __getitem__(self, rows: np.ndarray | slice) -> tuple[np.ndarray, ShareDistribution]:
        means, *parameters = self._arrays[:, rows]
        return means, ShareDistribution(*parameters)

    def __setitem__(self, rows: np.ndarray | slice, value: tuple[np.ndarray, ShareDistribution]) -> None:
        self._arrays[:, rows] = [value[0], *vars(value[1]).values()]
