"""The steps around the training loop: the split before it, and calibration and scoring after it."""

from dataclasses import replace

import numpy as np

from mutaprint.common.errors import InputError
from mutaprint.fitting.neural.registry import get_architecture
from mutaprint.schema.model import Model, ModelConfig, hash_spectra
from mutaprint.training.calibration import calibrate_model
from mutaprint.training.labelled_cohort import LabelledCohort, Partition, split_patients
from mutaprint.training.validation_errors import compute_errors_by_depth

MIN_PATIENTS = 5


def partition_cohort(
    cohort: LabelledCohort, config: ModelConfig, *, use_sheet_validation: bool, seed: int
) -> np.ndarray:
    """Each sample's `Partition`. `use_sheet_validation` holds out the sheet's validation patients."""
    if cohort.patient_count < MIN_PATIENTS:
        raise InputError(
            f"training needs at least {MIN_PATIENTS} labelled patients, got {cohort.patient_count}"
        )
    is_held_out = np.isin(cohort.patients, cohort.patients[cohort.splits == "validation"])
    if use_sheet_validation and not is_held_out.all():
        return np.where(is_held_out, Partition.VALIDATION, Partition.TRAIN)
    by_mutations = get_architecture(config.architecture).splits_by_mutations
    return split_patients(cohort, config.split_fractions, by_mutations=by_mutations, seed=seed)


def finalize_model(model: Model, cohort: LabelledCohort, partitions: np.ndarray) -> Model:
    """Calibrate a trained model, and record its held-out errors and the genomes that it has seen."""
    model = calibrate_model(model, cohort[partitions == Partition.VALIDATION])
    errors = dict(model.validation)
    for partition in (Partition.VALIDATION, Partition.TEST):
        if (is_member := partitions == partition).any():
            errors |= compute_errors_by_depth(model, cohort[is_member], partition.name.lower())
    hashes = {*model.training_hashes, *hash_spectra(cohort.counts[partitions != Partition.TEST])}
    return replace(model, validation=errors, training_hashes=tuple(sorted(hashes)))
