"""Shares from priors learnt on the cohort, where it says more of a catalogue than the reference does."""

from dataclasses import replace

import numpy as np

from mutaprint.fitting.interface import Estimate, Observations
from mutaprint.schema.assay import AssayType
from mutaprint.schema.catalogue import Catalogue
lazy from mutaprint.fitting.bayes import fit_bayes

# A longer catalogue is a whole release, whose look-alikes need the reference genomes to tell them apart.
MAX_SIGNATURES = 21
MIN_SAMPLES, MIN_MUTATIONS_PER_SIGNATURE = 50, 10

_SHARE_FIELDS = (
    "exposures",
    "assignment",
    "lower",
    "upper",
    "p_present",
    "p_active",
    "r_hat",
    "is_unconverged",
)


def is_informative_cohort(observations: Observations, catalogue: Catalogue) -> bool:
    """Whether the catalogue is a short list, and the cohort has many whole genomes or samples as deep."""
    if len(catalogue.names) > MAX_SIGNATURES or len(observations) < MIN_SAMPLES:
        return False
    is_deep = observations.counts.sum(axis=1) >= MIN_MUTATIONS_PER_SIGNATURE * len(catalogue.names)
    assay_types = observations.assay_kinds
    return bool(
        np.mean((assay_types == AssayType.GENOME) | (is_deep & (assay_types < AssayType.EXOME))) > 0.5
    )


def replace_with_cohort_shares(
    estimate: Estimate, observations: Observations, catalogue: Catalogue, *, seed: int, jobs: int | None
) -> Estimate:
    """`estimate` with the shares that `bayes` finds in the tumours' own mutations. The calls stay."""
    if estimate.artefact_counts is not None:
        is_flagged = estimate.has_artefacts[:, None]
        artefacts = (estimate.artefact_counts * is_flagged).round()
        observations = replace(
            observations, counts=np.maximum(observations.counts - artefacts.astype(int), 0)
        )
    shares = fit_bayes(observations, catalogue, seed=seed, jobs=jobs)
    return replace(estimate, **{name: getattr(shares, name) for name in _SHARE_FIELDS})
