"""How well a fit explains each sample, and the flags that follow."""

from collections.abc import Mapping

import numpy as np

from mutaprint.common.arrays import compute_row_cosines, normalize_rows
from mutaprint.fitting.interface import Estimate, Observations

FLAG_DESCRIPTIONS = {
    "no_mutations": "No mutations were seen: the answer is only what the tissue and the assay imply.",
    "mostly_prior": "The answer is mostly the prior: the mutations say little about this tumour.",
    "poor_fit": "The signatures explain this sample poorly: it may hold artefacts or an unknown process.",
    "tissue_not_in_model": "The model has not seen this cancer type, so the tissue was treated as unknown.",
    "artefacts": "Many calls look like DNA damage or germline variants, and were left out of the results.",
    "unexplained_signal": "Part of the spectrum fits no signature, so the shares may name the wrong causes.",
    "assay_mismatch": "No tumour has so many mutations for this assay's size: check the assay.",
    "not_converged": "The Markov chains disagree on this sample, so its shares may change with the seed.",
}

_BLOCK_ROWS = 8192
# The minimum cosine, net of sampling noise, by mutation count.
_MUTATION_COUNTS, _MIN_COSINES = (10, 30, 100), (0.4, 0.65, 0.85)
_ALWAYS_PRIOR_BELOW, _NEVER_PRIOR_FROM = 4, 100
# The approximate ratio of a sample's summed 90% interval widths to its expected L1 error.
_WIDTH_PER_ERROR = 3.5


def compute_reconstruction_cosines(
    observations: Observations, estimate: Estimate, profiles: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The cosine of the counts and their reconstruction, with and without sampling noise."""
    cosines, denoised = np.empty((2, len(observations)))
    for start in range(0, len(observations), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        counts = observations.counts[rows].astype(float)
        spectra = (estimate.exposures[rows].astype(float) @ profiles) * observations.opportunity[rows]
        if estimate.artefact_counts is not None:
            artefacts = estimate.artefact_counts[rows] * estimate.has_artefacts[rows, None]
            spectra = normalize_rows(spectra) * (counts - artefacts).sum(axis=1, keepdims=True) + artefacts
        cosines[rows] = compute_row_cosines(counts, spectra)
        totals, squares = counts.sum(axis=1), np.vecdot(counts, counts)
        with np.errstate(divide="ignore", invalid="ignore"):
            denoised[rows] = cosines[rows] * np.sqrt(squares * (totals - 1) / (squares - totals) / totals)
    return cosines, denoised


def flag_samples(
    totals: np.ndarray,
    own_counts: np.ndarray,
    estimate: Estimate,
    denoised_cosines: np.ndarray,
    input_flags: Mapping[str, np.ndarray],
    *,
    uses_prior: bool,
) -> np.ndarray:
    """Each sample's flags, joined by semicolons. `own_counts` are `totals` without drivers and artefacts."""
    min_cosines = np.interp(np.log(own_counts + 1), np.log(_MUTATION_COUNTS), _MIN_COSINES)
    flags = {
        "no_mutations": totals == 0,
        "mostly_prior": _is_mostly_prior(own_counts, estimate) if uses_prior else own_counts == 0,
        "poor_fit": (own_counts >= _MUTATION_COUNTS[0]) & (denoised_cosines < min_cosines),
        "artefacts": estimate.has_artefacts,
        **input_flags,
    }
    optional_flags = {
        "unexplained_signal": estimate.has_unexplained_signal,
        "not_converged": estimate.is_unconverged,
    }
    flags |= {name: is_raised for name, is_raised in optional_flags.items() if is_raised is not None}
    names = [name for name in FLAG_DESCRIPTIONS if name in flags]
    bit_masks = sum(flags[name].astype(int) << bit for bit, name in enumerate(names))
    texts = [
        ";".join(name for bit, name in enumerate(names) if mask >> bit & 1) for mask in range(1 << len(names))
    ]
    return np.array(texts, dtype=object)[bit_masks]


def _is_mostly_prior(totals: np.ndarray, estimate: Estimate) -> np.ndarray:
    """The L1 distance from the prior is less than the expected error."""
    if estimate.lower is None or estimate.upper is None or estimate.prior is None:
        return totals < _MUTATION_COUNTS[0]
    distance = np.abs(estimate.exposures - estimate.prior).sum(axis=1)
    expected_error = (estimate.upper - estimate.lower).sum(axis=1) / _WIDTH_PER_ERROR
    return (totals < _ALWAYS_PRIOR_BELOW) | ((totals < _NEVER_PRIOR_FROM) & (distance < expected_error))
