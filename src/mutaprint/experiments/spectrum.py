"""The spectrum of a group against its controls': a quasi-F test, and the signature of the excess."""

import numpy as np
from scipy.special import fdtrc

from mutaprint.experiments.design import ExperimentDesign

# Added to each channel's pooled count, so that a channel with one mutation gets no large weight.
PSEUDOCOUNT = 2.0
# A few replicates can miss a direction of variation, so the effective rank is limited by their number.
RANK_PER_DF = 2
BACKGROUND_SCALES = np.linspace(1, 0, 101)


def compare_spectra(
    counts: np.ndarray, design: ExperimentDesign, is_member: np.ndarray, is_pooled: np.ndarray
) -> float:
    """The p-value for equal spectra: Pearson distance between groups over that between replicates.

    Channels vary together, so the F distribution has the effective rank of the replicates' residuals as
    its numerator degrees of freedom (trace over largest eigenvalue), which errs on the conservative side.
    """
    totals = counts.sum(axis=1)
    rows = np.flatnonzero((is_pooled | is_member) & (totals > 0))
    design = ExperimentDesign(design.groups[rows], design.strata[rows], design.is_control[rows])
    counts, totals, is_member = counts[rows], totals[rows], is_member[rows]
    residual_df = design.count_residual_df(np.ones(len(rows), bool))
    if residual_df == 0 or not is_member.any() or not design.is_control.any():
        return np.nan

    pooled_counts = counts.sum(axis=0)
    frequencies = (pooled_counts + PSEUDOCOUNT) / pooled_counts.sum()
    spectra = counts / totals[:, None] / np.sqrt(frequencies)
    # The squared distance of a multinomial sample of n mutations from its mean is `sampling_variance` / n.
    sampling_variance = np.sum(pooled_counts / (pooled_counts + PSEUDOCOUNT))
    squares = totals @ np.sum(design.compute_residuals(spectra, totals) ** 2, axis=1)
    overdispersion = max(squares / residual_df - sampling_variance, 0) / totals.mean()
    weights = 1 / (sampling_variance / totals + overdispersion)

    residuals = design.compute_residuals(spectra, weights) * np.sqrt(weights)[:, None]
    eigenvalues = np.linalg.svdvals(residuals) ** 2
    largest_variance = eigenvalues[0] - np.mean(weights * sampling_variance / totals)
    max_rank = min(RANK_PER_DF * residual_df, max(sampling_variance / 2, 1))
    effective_rank = min(eigenvalues.sum() / largest_variance, max_rank) if largest_variance > 0 else max_rank
    contrast = design.build_contrast(is_member, weights)
    between = np.sum((contrast @ spectra) ** 2) / np.sum(contrast**2 / weights)
    within = max(eigenvalues.sum() / residual_df, 1)
    return float(fdtrc(effective_rank, effective_rank * residual_df, between / within))


def estimate_signature(counts: np.ndarray, design: ExperimentDesign, is_member: np.ndarray) -> np.ndarray:
    """The group's mean counts minus its controls', clipped at zero and normalised.

    A group may have less background than the controls. The background is therefore scaled down until the
    negative differences are no larger than Poisson noise would make them.
    """
    contrast = design.build_contrast(is_member, np.ones(len(counts)))
    group_mean, background = counts[is_member].mean(axis=0), -contrast[~is_member] @ counts[~is_member]
    scaled_backgrounds = BACKGROUND_SCALES[:, None] * background
    control_factor = np.sum(contrast[~is_member] ** 2)
    variances = scaled_backgrounds * (1 / is_member.sum() + BACKGROUND_SCALES[:, None] * control_factor)
    differences = group_mean - scaled_backgrounds
    deficits = np.sum(np.minimum(differences, 0) ** 2 / np.maximum(variances, 1e-12), axis=1)
    excess = np.maximum(differences[np.argmax(deficits <= np.count_nonzero(background) / 2)], 0)
    profile = next(row for row in (excess, group_mean, np.ones(len(excess))) if row.any())
    return profile / profile.sum()
