"""A network's share distribution, carried by profile from its own catalogue to another."""

from dataclasses import dataclass

import numpy as np

from mutaprint.common.arrays import compute_cosine_matrix, compute_row_cosines, normalize_rows
from mutaprint.fitting.em import update_activities
from mutaprint.fitting.neural.share_distribution import ShareDistribution
from mutaprint.resources.annotations import UNKNOWN_AETIOLOGY, annotate_catalogue
from mutaprint.resources.catalogues import DEFAULT_CATALOGUE, PUBLISHED_CATALOGUE, load_profiles
from mutaprint.resources.context_scaling import convert_to_reference_scale
from mutaprint.schema.catalogue import Catalogue

# A source signature has one match if this close to it, and else is split among at most _MAX_PARTS.
_MATCH_COSINE, _NAMESAKE_COSINE = 0.95, 0.88
_MAX_PARTS, _MIN_PART = 3, 0.12
# A split into unmatched signatures alone is preferred if it reaches this cosine, and is nearly the best.
_SPLIT_COSINE, _SPLIT_TOLERANCE = 0.9, 0.04
_VARIANT_COSINE = 0.93
_EM_STEPS = 60
# The probability that a part is active when its source is, and the scale added to its logit.
_PART_PROBABILITY, _POOR_PART_PROBABILITY, _PART_SCALE = 0.85, 0.4, 0.3


@dataclass(frozen=True)
class Transfer:
    """Arrays are (source signature, target signature)."""

    weights: np.ndarray
    """How each source's share is divided; rows sum to 1."""
    probabilities: np.ndarray
    """The probability that the target is active when the source is; 1 for a one-to-one match."""

    @property
    def is_unmatched(self) -> np.ndarray:
        """The targets of which the source catalogue says little or nothing."""
        return self.probabilities.max(axis=0) < 1

    @property
    def is_one_to_one(self) -> bool:
        return bool(self.probabilities.max(axis=1).min() == 1 and not self.is_unmatched.any())

    @property
    def is_reconstructed(self) -> np.ndarray:
        """The sources that have a match, or a split that is close to them."""
        return self.probabilities.max(axis=1) >= _PART_PROBABILITY

    def apply(self, distribution: ShareDistribution) -> ShareDistribution:
        nonzero = np.clip(distribution.nonzero.astype(float), 1e-9, 1 - 1e-9)
        log_inactive = np.zeros((len(nonzero), self.weights.shape[1]))
        for level in np.unique(self.probabilities[self.probabilities > 0]):
            log_inactive += np.log1p(-level * nonzero) @ (self.probabilities == level)
        active = -np.expm1(log_inactive) + 1e-12
        masses = nonzero / (1 + np.exp(-distribution.location))
        target_masses = masses @ self.weights + 1e-14
        sizes = np.minimum(target_masses / active, 1 - 1e-6)
        scale_sums = (masses * distribution.scale) @ self.weights
        scale_sums += masses @ (self.weights * _PART_SCALE * (self.probabilities < 1))
        return ShareDistribution(active, np.log(sizes / (1 - sizes)), (scale_sums + 1e-14) / target_masses)


def build_transfer(source: Catalogue, target: Catalogue) -> Transfer:
    """One-to-one matches first; each other source signature goes to the targets that best reconstruct it."""
    target_profiles = (
        convert_to_reference_scale(target).profiles
        if target.mutation_type == target.mutation_type.root
        else target.profiles
    )
    weights = _match_signatures(source, target, target_profiles).astype(float)
    probabilities, is_free = weights.copy(), ~weights.any(axis=0)
    if not len(rows := np.flatnonzero(~weights.any(axis=1))):
        return Transfer(weights, probabilities)
    parts, cosines = _decompose(source.profiles[rows], target_profiles, np.ones_like(is_free))
    if is_free.any():
        free_parts, free_cosines = _decompose(source.profiles[rows], target_profiles, is_free)
        is_split = free_cosines >= np.maximum(_SPLIT_COSINE, cosines - _SPLIT_TOLERANCE)
        parts[is_split], cosines[is_split] = free_parts[is_split], free_cosines[is_split]
    if (is_background := is_free & target.is_background).any():
        # Flat profiles are so alike that the best fit would hand the background to specific exposures.
        is_split = annotate_catalogue(source).is_background[rows]
        parts[is_split], _ = _decompose(source.profiles[rows[is_split]], target_profiles, is_background)
        cosines[is_split] = 1
    weights[rows] = parts
    part_probabilities = np.where(cosines >= _SPLIT_COSINE, _PART_PROBABILITY, _POOR_PART_PROBABILITY)
    probabilities[rows] = (parts > 0) * part_probabilities[:, None]
    return Transfer(weights, probabilities)


def build_variant_merge(catalogue: Catalogue) -> Transfer | None:
    """A transfer of each later signature to the one of COSMIC v3, if any, that it is a close variant of.

    Both must have the same known aetiology, as SBS100 and SBS4 do.
    """
    published = load_profiles(catalogue.mutation_type, PUBLISHED_CATALOGUE)
    is_published = catalogue.find_counterparts(published.names if published else ())
    aetiologies = np.array([item.aetiology for item in catalogue.annotations])
    is_pair = np.outer(~is_published & ~catalogue.is_artefact, is_published) & (
        aetiologies[:, None] == aetiologies
    )
    is_pair &= ~np.isin(aetiologies, ["", UNKNOWN_AETIOLOGY])
    cosines = compute_cosine_matrix(catalogue.profiles, catalogue.profiles) * is_pair
    if not (is_variant := cosines.max(axis=1) >= _VARIANT_COSINE).any():
        return None
    weights = np.eye(len(cosines))[np.where(is_variant, cosines.argmax(axis=1), np.arange(len(cosines)))]
    return Transfer(weights, weights)


def find_discovered_signatures(catalogue: Catalogue) -> np.ndarray:
    """A mask of the profiles that are the default catalogue's own estimates of signatures after COSMIC v3."""
    default, published = (
        load_profiles(catalogue.mutation_type, name) for name in (DEFAULT_CATALOGUE, PUBLISHED_CATALOGUE)
    )
    if default is None or published is None:
        return np.zeros(len(catalogue.names), bool)
    discovered = default.profiles[~np.isin(default.names, published.names)]
    return compute_cosine_matrix(catalogue.profiles, discovered).max(axis=1, initial=0) > 0.999


def _match_signatures(source: Catalogue, target: Catalogue, target_profiles: np.ndarray) -> np.ndarray:
    """A mask of pairs, chosen greedily by cosine. A re-estimated signature also has its published profile."""
    cosines = np.maximum(
        compute_cosine_matrix(source.profiles, target_profiles),
        compute_cosine_matrix(get_published_profiles(source), target_profiles),
    )
    is_namesake = np.array(source.names)[:, None] == np.array(
        [item.counterpart for item in target.annotations]
    )
    scores = np.where(cosines >= np.where(is_namesake, _NAMESAKE_COSINE, _MATCH_COSINE), cosines, 0)
    is_pair = np.zeros(scores.shape, bool)
    while scores.any():
        row, column = np.unravel_index(scores.argmax(), scores.shape)
        is_pair[row, column], scores[row], scores[:, column] = True, 0, 0
    return is_pair


def get_published_profiles(catalogue: Catalogue) -> np.ndarray:
    """The profiles, with COSMIC v3's in place of those that the default catalogue re-estimates."""
    profiles = catalogue.profiles.copy()
    if published := load_profiles(catalogue.mutation_type, PUBLISHED_CATALOGUE):
        for name, profile in zip(published.names, published.profiles, strict=True):
            if name in catalogue.names:
                index = catalogue.names.index(name)
                if compute_row_cosines(profile, profiles[index]) >= _NAMESAKE_COSINE:
                    profiles[index] = profile
    return profiles


def _decompose(
    spectra: np.ndarray, profiles: np.ndarray, is_allowed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sparse mixture weights of `profiles` for each spectrum, and the cosine of each reconstruction."""
    weights, floored = np.tile(is_allowed / is_allowed.sum(), (len(spectra), 1)), profiles + 1e-5
    for max_parts in (4 * _MAX_PARTS, 2 * _MAX_PARTS, _MAX_PARTS, _MAX_PARTS):
        for _ in range(_EM_STEPS):
            weights = update_activities(spectra, weights, floored)
        ranks = np.argsort(np.argsort(-weights, axis=1), axis=1)
        is_kept = (ranks < max_parts) & (weights >= _MIN_PART * _MAX_PARTS / max_parts) | (ranks == 0)
        weights = normalize_rows(weights * is_kept)
    return weights, compute_row_cosines(spectra, weights @ profiles)
