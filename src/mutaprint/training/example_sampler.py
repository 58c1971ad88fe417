"""Training batches, drawn from labelled whole genomes."""

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.neural.batches import NetworkInputs, TrainingBatch
from mutaprint.schema.assay import AssayType, Preservation
from mutaprint.schema.model import Model
from mutaprint.training.artefact_simulation import ArtefactSimulator
from mutaprint.training.assay_simulation import AssaySimulator
from mutaprint.training.augmentation import TumourAugmenter, Tumours
from mutaprint.training.downsampling import draw_power_law_depths, subsample_counts
from mutaprint.training.labelled_cohort import LabelledCohort
from mutaprint.training.process_labels import compute_process_labels

_TISSUE_MASKING_PROBABILITY = 0.12


class ExampleSampler:
    """A `BatchSource`. With `augment`, simulated assays see perturbed copies of the genomes."""

    def __init__(self, cohort: LabelledCohort, model: Model, *, augment: bool) -> None:
        self._cohort, self._model, self._burdens = cohort, model, cohort.burdens
        self._tissue_indices = model.get_tissue_indices(cohort.tissues)
        self._assay_simulator = AssaySimulator(model)
        self._artefact_simulator = (
            ArtefactSimulator(model, self._assay_simulator.log_coding_enrichment) if model.artefacts else None
        )
        self._augmenter = TumourAugmenter(cohort, model) if augment else None
        # A patient's samples divide one patient's probability between them.
        _, patient_indices, sample_counts = np.unique(
            cohort.patients, return_inverse=True, return_counts=True
        )
        self._probabilities = normalize_rows(cohort.weights / sample_counts[patient_indices])

    def draw_subsampled_batch(self, size: int, rng: np.random.Generator) -> TrainingBatch:
        rows = self._draw_rows(size, rng)
        counts = subsample_counts(self._cohort.counts[rows], draw_power_law_depths(size, rng), rng)
        inputs = NetworkInputs(
            counts=counts.astype(np.float32),
            tissue_indices=self._tissue_indices[rows],
            opportunity=np.ones((size, 1), np.float32),
            expected_drivers=np.zeros((size, 1), np.float32),
            genome_fraction=np.full(size, np.nan, np.float32),
            assay_types=self._model.get_assay_type_indices(np.full(size, AssayType.DOWNSAMPLED)),
            preservation=np.full(size, Preservation.UNKNOWN, np.int32),
        )
        return self._build_batch(inputs, self._get_tumours(rows))

    def draw_simulated_batch(self, size: int, rng: np.random.Generator) -> TrainingBatch:
        rows = self._draw_rows(size, rng)
        assays = self._assay_simulator.draw_assays(size, rng)
        is_too_deep = assays.compute_expected_depths(self._burdens[rows]) > self._cohort.max_depths[rows]
        if is_too_deep.any():
            probabilities = normalize_rows(self._probabilities * np.isinf(self._cohort.max_depths))
            rows[is_too_deep] = rng.choice(len(self._cohort), is_too_deep.sum(), p=probabilities)
        tumours = (
            self._augmenter.perturb_tumours(rows, assays, rng) if self._augmenter else self._get_tumours(rows)
        )
        tissue_indices = self._tissue_indices[rows]
        is_masked = rng.random(size) < _TISSUE_MASKING_PROBABILITY
        stated_indices = np.where(is_masked, len(self._model.tissues), tissue_indices).astype(np.int32)
        inputs = self._assay_simulator.simulate_inputs(
            assays, tumours.spectra, tumours.burdens, tissue_indices, stated_indices, rng
        )
        if self._artefact_simulator is None:
            return self._build_batch(inputs, tumours)
        contaminated = self._artefact_simulator.add_artefacts(inputs.counts, assays, rng)
        inputs = inputs._replace(counts=contaminated.counts, preservation=contaminated.stated_preservation)
        return self._build_batch(inputs, tumours)._replace(
            artefact_counts=contaminated.artefact_counts, source_fractions=contaminated.source_fractions
        )

    def _draw_rows(self, size: int, rng: np.random.Generator) -> np.ndarray:
        return rng.choice(len(self._cohort), size, p=self._probabilities)

    def _get_tumours(self, rows: np.ndarray) -> Tumours:
        counts = self._cohort.counts[rows]
        return Tumours(
            shares=self._cohort.shares[rows].astype(np.float32),
            spectra=normalize_rows(counts),
            burdens=counts.sum(axis=1).astype(float),
            hrd=self._cohort.hrd[rows],
        )

    def _build_batch(self, inputs: NetworkInputs, tumours: Tumours) -> TrainingBatch:
        labels = compute_process_labels(
            self._model.processes, self._model.signatures, tumours.shares, tumours.burdens, tumours.hrd
        )
        return TrainingBatch(inputs, tumours.shares, labels)
