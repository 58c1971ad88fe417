"""Greedy choice of the discovered signatures that are new, reproducible, and needed by some genomes."""

import numpy as np

from catalogue_build import sparse_fit
from mutaprint.common.arrays import compute_cosine_matrix, compute_row_cosines, normalize_rows

# A genome carries a candidate that removes this fraction of its divergence, at this share and significance.
MIN_CARRIER_GAIN, MIN_CARRIER_SHARE, MIN_CARRIER_LOG_RATIO = 0.4, 0.08, 15.0
# Two runs, on different genomes, have found the same signature at this cosine.
REPLICATION_COSINE = 0.9
CONSENSUS_COSINE = 0.95
MIN_STABILITY = 0.8

# A common signature may be close to a known one, if it removes this much divergence from all its carriers.
COMMON_MIN_RUNS, COMMON_MIN_DIVERGENCE, COMMON_MAX_COSINE, COMMON_MIN_SCORE = 3, 1.5, 0.975, 0.06
# One that is this close to a mixture of two must remove twice as much.
NEAR_MIXTURE_COSINE = 0.94
# Two common signatures that are this close are estimates of one, from different tissues.
MERGE_COSINE = 0.86

# A rare signature must differ from each known one, and from each mixture of two.
RARE_MAX_COSINE, RARE_MAX_PAIR_COSINE, MAX_ARTEFACT_COSINE = 0.89, 0.93, 0.85
RARE_MIN_CARRIER_GAIN, RARE_MIN_DIVERGENCE = 0.6, 0.07
MAX_REFITTED_CARRIERS = 20
# It needs two replications and two carriers. Without replication it needs many carriers,
# or one whose misfit is large and all but removed.
UNREPLICATED_MIN_CARRIERS, DECISIVE_GAIN, DECISIVE_DIVERGENCE = 10, 0.9, 0.3
DECISIVE_MUTATIONS = 200


def compute_pair_cosines(candidates, profiles):
    """Each candidate's greatest cosine to a non-negative mixture of two of `profiles`."""
    gram = compute_cosine_matrix(profiles, profiles)
    pair = np.empty(len(candidates))
    for index, cosines in enumerate(compute_cosine_matrix(candidates, profiles)):
        first = cosines[:, None] - gram * cosines
        squares = cosines**2 + first**2 / np.maximum(1 - gram**2, 1e-9)
        pair[index] = np.sqrt(np.where((first > 0) & (first.T > 0), squares, cosines**2).max())
    return pair


def count_replications(profiles, candidates, min_cosine=REPLICATION_COSINE):
    """The number of disjoint groups of genomes in which `discover` found each of `profiles`."""
    counts = []
    for is_same in compute_cosine_matrix(profiles, candidates.profiles) >= min_cosine:
        runs = {candidates.runs[index] for index in np.flatnonzero(is_same)}
        # A cohort's run on its outliers reuses the genomes of its runs by tissue.
        cohorts = {run.cohort for run in runs if run.tissue}
        counts.append(sum(bool(run.tissue) or run.cohort not in cohorts for run in runs))
    return np.array(counts)


def compute_consensus_profiles(candidates):
    """Each stable candidate, averaged with its close matches."""
    stable = candidates.profiles[candidates.stability >= MIN_STABILITY]
    return normalize_rows((compute_cosine_matrix(stable, stable) >= CONSENSUS_COSINE) @ stable)


def find_carriers(spectra, totals, shares, profiles, candidates):
    """Genomes by candidates: the divergence that the candidate removes from a carrier, and 0 elsewhere."""
    gains, sizes = sparse_fit.score_additions(spectra, shares, profiles, candidates)
    removed = gains * sparse_fit.compute_divergence(spectra, shares, profiles)[:, None].astype(np.float32)
    is_carrier = (gains > MIN_CARRIER_GAIN) & (sizes > MIN_CARRIER_SHARE)
    return removed * (is_carrier & (removed * totals[:, None] > MIN_CARRIER_LOG_RATIO))


def merge_similar_profiles(profiles):
    groups = []
    for profile in profiles:
        similar = (group for group in groups if compute_row_cosines(group[0], profile) >= MERGE_COSINE)
        if (group := next(similar, None)) is None:
            groups.append([profile])
        else:
            group.append(profile)
    return [np.mean(group, axis=0) for group in groups]


class Selection:
    """The state of the greedy search: the fit of each genome, and the profiles chosen so far.

    New profiles must differ from those in `known` and their mixtures, and from each one in `artefacts`.
    """

    def __init__(self, genomes, shares, profiles, candidates, *, known, artefacts):
        self.spectra, self.totals, self.shares, self.profiles = (
            genomes.spectra,
            genomes.totals,
            shares,
            profiles,
        )
        self.known, self.artefacts, self.selected = known, artefacts, []
        self.pool = compute_consensus_profiles(candidates)
        self.replications = count_replications(self.pool, candidates)
        self.close_replications = count_replications(self.pool, candidates, CONSENSUS_COSINE)
        self.is_artefact = np.any(compute_cosine_matrix(self.pool, artefacts) >= MAX_ARTEFACT_COSINE, axis=1)
        self.removed = find_carriers(self.spectra, self.totals, shares, profiles, self.pool)

    def compute_similarities(self, indices):
        """Each candidate's greatest cosine to one profile, and to a mixture of two."""
        known = np.vstack([self.known, *self.selected])
        single = compute_cosine_matrix(self.pool[indices], np.vstack([known, self.artefacts])).max(axis=1)
        return single, compute_pair_cosines(self.pool[indices], known)

    def refit(self, index, rows):
        """The shares of `rows` with candidate `index` added, and the profiles that they refer to."""
        profiles = np.vstack([self.profiles, self.pool[index]])
        padded = np.pad(self.shares[rows], ((0, 0), (0, 1)))
        return sparse_fit.add_signature(self.spectra[rows], padded, profiles, len(self.profiles)), profiles

    def accept(self, index):
        rows = np.flatnonzero(self.removed[:, index])
        refitted, self.profiles = self.refit(index, rows)
        self.shares = np.pad(self.shares, ((0, 0), (0, 1)))
        self.shares[rows] = refitted
        self.removed[rows] = find_carriers(
            self.spectra[rows], self.totals[rows], refitted, self.profiles, self.pool
        )
        self.selected.append(self.pool[index])

    def select_common_signatures(self):
        """Of two estimates of a signature, the one less mixed with known ones has the lower pair cosine."""
        indices = np.flatnonzero((self.replications >= COMMON_MIN_RUNS) & ~self.is_artefact)
        while True:
            single, pair = self.compute_similarities(indices)
            total = self.removed[:, indices].sum(axis=0)
            min_total = COMMON_MIN_DIVERGENCE * np.where(pair < NEAR_MIXTURE_COSINE, 1, 2)
            scores = total * (1 - pair) * (total >= min_total) * (single < COMMON_MAX_COSINE)
            if scores.max() < COMMON_MIN_SCORE:
                break
            self.accept(indices[scores.argmax()])
        self.selected = merge_similar_profiles(self.selected)

    def select_rare_signatures(self, min_replications):
        """In order of support, each candidate that is still new and supported when its turn comes."""
        scores = np.array(
            [self.score_rare_candidate(index, min_replications)[0] for index in range(len(self.pool))]
        )
        for index in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]:
            score, carriers = self.score_rare_candidate(index, min_replications)
            if score:
                self.pool[index] = self.estimate_profile(index, carriers)
                self.accept(index)

    def score_rare_candidate(self, index, min_replications):
        """A score, 0 for a candidate that is not new or lacks support, and its clear carriers."""
        profile = self.pool[[index]]
        single = compute_cosine_matrix(profile, np.vstack([self.known, *self.selected])).max()
        (pair,) = compute_pair_cosines(profile, self.known)
        removed = self.removed[:, index]
        rows = np.argsort(-removed)[: min(np.count_nonzero(removed), MAX_REFITTED_CARRIERS)]
        if (
            single >= RARE_MAX_COSINE
            or pair >= RARE_MAX_PAIR_COSINE
            or self.is_artefact[index]
            or not len(rows)
        ):
            return 0.0, rows
        before = sparse_fit.compute_divergence(self.spectra[rows], self.shares[rows], self.profiles)
        removed = before - sparse_fit.compute_divergence(self.spectra[rows], *self.refit(index, rows))
        gains, replications = removed / before, self.replications[index]
        is_clear = gains >= RARE_MIN_CARRIER_GAIN
        is_supported = is_clear.sum() >= (2 if replications >= 2 else UNREPLICATED_MIN_CARRIERS)
        is_supported &= replications >= min_replications
        is_supported &= np.any(removed[is_clear] >= RARE_MIN_DIVERGENCE)
        is_decisive = np.any(
            (gains >= DECISIVE_GAIN)
            & (removed >= DECISIVE_DIVERGENCE)
            & (self.totals[rows] >= DECISIVE_MUTATIONS)
        )
        score = min(replications, 3) + (self.close_replications[index] >= 2) + np.sort(gains)[-3:].mean()
        return (is_supported or is_decisive) * score, rows[is_clear]

    def estimate_profile(self, index, carriers):
        """The candidate's profile, estimated from its carriers in all cohorts."""
        shares, profiles = self.refit(index, carriers)
        is_free = np.arange(len(profiles)) == len(self.profiles)
        weights = np.ones(len(carriers))
        return sparse_fit.estimate_profiles(self.spectra[carriers], shares, profiles, weights, is_free, 0.2)[
            -1
        ]
