"""Data augmentation: perturbed copies of the labelled genomes."""

from dataclasses import dataclass

import numpy as np

from mutaprint.common.arrays import compute_cosine_matrix, normalize_rows
from mutaprint.fitting.neural.layers import encode_one_hot
from mutaprint.resources.annotations import UNKNOWN_AETIOLOGY, annotate_catalogue
from mutaprint.resources.tissues import get_standard_tissue
from mutaprint.schema.assay import AssayType
from mutaprint.schema.model import Model
from mutaprint.training.assay_simulation import AssayDraws
from mutaprint.training.labelled_cohort import LabelledCohort
from mutaprint.training.process_labels import compute_process_labels

_LOG_BURDEN_JITTER, _LOG_TRANSPLANT_JITTER = 0.15, 0.7
_MAX_BURDEN_FACTOR = 1000
_OVERDISPERSION_PROBABILITY, _NB_SIZE_RANGE = 0.12, (10, 300)
_DUPLICATE_COSINE = 0.95
# Augmentation prevents memorisation of deep genomes, and only blurs the tissue's prior at low depth.
# Its strength is therefore interpolated between these expected mutation counts.
_DEPTH_KNOTS = (10, 100, 300, 800)
_JITTER_STRENGTHS = (0.35, 0.6, 0.8, 1.0)
_FOREIGN_STRENGTHS = (0.04, 0.12, 0.3, 1.0)
# A clinical sample's stated tissue may be wrong, so a process that adds many mutations is plausible in any.
_CLINICAL_TRANSPLANT_STRENGTHS = (3, 10, 30), (0.15, 0.4, 1.0)


@dataclass
class Tumours:
    """Whole genomes before sequencing. The first axis of each array is the example."""

    shares: np.ndarray
    spectra: np.ndarray
    burdens: np.ndarray
    hrd: np.ndarray

    def add_mutations(
        self, rows: np.ndarray, fractions: np.ndarray, shares: np.ndarray, spectra: np.ndarray
    ) -> None:
        """Add mutations with these `shares` and `spectra` to `rows`, as `fractions` of the new totals."""
        column = fractions.astype(np.float32)[:, None]
        self.shares[rows] = (1 - column) * self.shares[rows] + column * shares
        self.spectra[rows] = (1 - column) * self.spectra[rows] + column * spectra
        self.burdens[rows] /= np.maximum(1 - fractions, 1 / _MAX_BURDEN_FACTOR)


@dataclass(frozen=True)
class _ProcessDonors:
    """The genomes that have one process."""

    rows: np.ndarray
    signature_mask: np.ndarray
    process_burdens: np.ndarray
    """For each genome of the cohort, the mutations that the process caused."""
    treatment_probabilities: np.ndarray
    """For each genome of the cohort, the probability that it is given the process as a treatment."""


class TumourAugmenter:
    def __init__(self, cohort: LabelledCohort, model: Model) -> None:
        self._cohort, self._config, self._burdens = cohort, model.config, cohort.burdens.astype(float)
        self._profiles = normalize_rows(model.profiles.astype(np.float32) + 1e-7)
        self._shares = cohort.shares.astype(np.float32)
        # The ratio of each real spectrum to its reconstruction, which the perturbed copies keep.
        reconstructions = self._shares @ self._profiles + 1e-5
        self._misfit_ratios = (normalize_rows(cohort.counts) / reconstructions).astype(np.float32)
        self._foreign_probabilities = _compute_foreign_probabilities(model)
        self._donors = _find_donors(cohort, model)

    def perturb_tumours(self, rows: np.ndarray, assays: AssayDraws, rng: np.random.Generator) -> Tumours:
        depths = assays.compute_expected_depths(self._burdens[rows])
        tumours = self._perturb_exposures(rows, depths, rng)
        self._transplant_processes(tumours, rows, assays, rng)
        self._add_foreign_signatures(tumours, depths, rng)
        _add_overdispersion(tumours, rng)
        return tumours

    def _perturb_exposures(self, rows: np.ndarray, depths: np.ndarray, rng: np.random.Generator) -> Tumours:
        """Multiply each exposure by log-normal noise, and rescale the real spectrum to match."""
        size, shares = len(rows), self._shares[rows]
        strength = np.interp(depths, _DEPTH_KNOTS, _JITTER_STRENGTHS).astype(np.float32)[:, None]
        standard_deviations = self._config.exposure_jitter * strength[:, 0] * rng.random(size, np.float32)
        examples, signatures = np.nonzero(shares)
        shares[examples, signatures] *= np.exp(
            standard_deviations[examples] * rng.standard_normal(len(examples), np.float32)
        )
        shares = normalize_rows(shares)
        is_synthetic = rng.random((size, 1)) < self._config.synthetic_probability * strength
        misfit_ratios = np.where(is_synthetic, 1, self._misfit_ratios[rows])
        spectra = normalize_rows((shares @ self._profiles + 1e-5) * misfit_ratios)
        burdens = self._burdens[rows] * np.exp(_LOG_BURDEN_JITTER * rng.standard_normal(size))
        return Tumours(shares, spectra, burdens, self._cohort.hrd[rows])

    def _transplant_processes(
        self, tumours: Tumours, cohort_rows: np.ndarray, assays: AssayDraws, rng: np.random.Generator
    ) -> None:
        """Add to some tumours about as many mutations as one process caused in a genome that has it."""
        size, is_clinical = len(cohort_rows), assays.assay_types != AssayType.DOWNSAMPLED
        for donors in self._donors:
            donor_rows = rng.choice(donors.rows, size)
            added = donors.process_burdens[donor_rows] * np.exp(
                rng.normal(-0.1, _LOG_TRANSPLANT_JITTER, size)
            )
            depths = assays.compute_expected_depths(tumours.burdens + added)
            strength = np.interp(depths, _DEPTH_KNOTS, _FOREIGN_STRENGTHS)
            strength = np.where(is_clinical, np.interp(depths, *_CLINICAL_TRANSPLANT_STRENGTHS), strength)
            probability = self._config.transplant_probability / len(self._donors) * strength
            probability += is_clinical * donors.treatment_probabilities[cohort_rows]
            rows = np.flatnonzero(rng.random(size) < probability)
            shares = normalize_rows(self._shares[donor_rows[rows]] * donors.signature_mask)
            spectra = normalize_rows((shares @ self._profiles + 1e-5) * self._misfit_ratios[donor_rows[rows]])
            tumours.add_mutations(rows, added[rows] / (added[rows] + tumours.burdens[rows]), shares, spectra)

    def _add_foreign_signatures(self, tumours: Tumours, depths: np.ndarray, rng: np.random.Generator) -> None:
        """Add one or two random signatures of the catalogue to some tumours, whatever their tissue."""
        probability = self._config.foreign_probability * np.interp(depths, _DEPTH_KNOTS, _FOREIGN_STRENGTHS)
        has_one = rng.random(len(depths)) < probability
        has_two = has_one & (rng.random(len(depths)) < 0.25)
        for rows in (np.flatnonzero(has_one), np.flatnonzero(has_two)):
            signatures = rng.choice(len(self._profiles), len(rows), p=self._foreign_probabilities)
            fractions = np.minimum(rng.beta(1.5, 3, len(rows)) + 0.8 * (rng.random(len(rows)) < 0.08), 1)
            max_burdens = 10 * tumours.burdens[rows]
            tumours.add_mutations(
                rows,
                fractions,
                encode_one_hot(np, signatures, len(self._profiles)),
                self._profiles[signatures],
            )
            capped_burdens = np.minimum(tumours.burdens[rows], max_burdens)
            tumours.burdens[rows] = capped_burdens
        tumours.hrd[has_one] = np.nan


def _add_overdispersion(tumours: Tumours, rng: np.random.Generator) -> None:
    """Multiply some spectra by gamma noise in each channel, which makes their counts negative binomial."""
    rows = np.flatnonzero(rng.random(len(tumours.burdens)) < _OVERDISPERSION_PROBABILITY)
    log_low, log_high = np.log(_NB_SIZE_RANGE)
    nb_sizes = np.exp(rng.uniform(log_low, log_high, (len(rows), 1)))
    noise = rng.standard_gamma(nb_sizes, (len(rows), tumours.spectra.shape[1]))
    tumours.spectra[rows] = normalize_rows(tumours.spectra[rows] * noise)


def _compute_foreign_probabilities(model: Model) -> np.ndarray:
    """Signatures with a known cause are added most often, and suspected artefacts least.

    A suspected artefact that duplicates another signature or an artefact type is never added.
    """
    catalogue = annotate_catalogue(model.catalogue)
    is_suspect, aetiologies = catalogue.is_artefact, list(catalogue.aetiologies.values())
    others = np.vstack([model.profiles[~is_suspect], *model.artefact_spectra.values()])
    is_duplicate = compute_cosine_matrix(model.profiles, others).max(axis=1, initial=0) > _DUPLICATE_COSINE
    conditions = [is_suspect & is_duplicate, is_suspect, np.isin(aetiologies, ["", UNKNOWN_AETIOLOGY])]
    return normalize_rows(np.select(conditions, [1e-9, 0.4, 1.5], 2.5))


def _find_donors(cohort: LabelledCohort, model: Model) -> list[_ProcessDonors]:
    """The donors of each process that the model reports and that its signatures define."""
    labels = compute_process_labels(
        model.processes, model.signatures, cohort.shares, cohort.burdens, cohort.hrd
    )
    tissues, tissue_indices = np.unique(cohort.tissues, return_inverse=True)
    standard_tissues = np.array([get_standard_tissue(name) or "" for name in tissues])[tissue_indices]
    return [
        _ProcessDonors(
            rows=np.flatnonzero(process_labels),
            signature_mask=(mask := np.isin(model.signatures, process.signatures)),
            process_burdens=cohort.burdens * (cohort.shares @ mask),
            treatment_probabilities=process.treatment_probability
            * np.isin(standard_tissues, process.treated_tissues),
        )
        for process, process_labels in zip(model.processes, labels.T, strict=True)
        if process.tissues and process.min_share is not None and process_labels.any()
    ]
