"""The sample sheet's `weight`, `hrd` and `split` columns in training."""

import numpy as np
import pytest
from simulated import simulate_labelled_cohort
from training.untrained_models import build_untrained_model

from mutaprint import InputError
from mutaprint.training.example_sampler import ExampleSampler
from mutaprint.training.labelled_cohort import Partition
from mutaprint.training.pipeline import partition_cohort

COUNTS, LABELS, SHEET = simulate_labelled_cohort(64)
IS_BREAST = SHEET["tissue"] == "breast"


def draw_batch(sheet):
    cohort, model = build_untrained_model(COUNTS, LABELS, sheet)
    return model, ExampleSampler(cohort, model, augment=False).draw_subsampled_batch(
        4000, np.random.default_rng(0)
    )


def get_hrd_index(model):
    return [process.name for process in model.processes].index("hrd")


def test_weight_sets_sampling_probability_and_prior():
    model, batch = draw_batch(SHEET.assign(weight=np.where(IS_BREAST, 3, np.nan)))
    assert (batch.inputs.tissue_indices == model.tissues.index("breast")).mean() == pytest.approx(
        0.75, abs=0.03
    )
    expected_prior = np.average(LABELS[list(model.signatures)], axis=0, weights=np.where(IS_BREAST, 3, 1))
    assert model.priors[-1] == pytest.approx(expected_prior, abs=1e-6)


def test_samples_of_one_patient_share_its_sampling_probability():
    model, batch = draw_batch(SHEET.assign(patient=np.where(IS_BREAST, "one patient", SHEET.index)))
    is_breast = batch.inputs.tissue_indices == model.tissues.index("breast")
    assert is_breast.mean() == pytest.approx(1 / 33, abs=0.01)


@pytest.mark.parametrize(("positive", "negative"), [("true", "false"), ("Yes", "no"), (1, 0)])
def test_hrd_is_reported_only_in_tissues_with_both_classes(positive, negative):
    is_positive = LABELS["SBS3"] > LABELS["SBS3"][IS_BREAST].median()
    model, batch = draw_batch(SHEET.assign(hrd=np.where(is_positive, positive, negative)))
    index = get_hrd_index(model)
    assert model.processes[index].tissues == ("breast",)
    sbs3 = batch.shares[:, model.signatures.index("SBS3")]
    assert (batch.process_labels[:, index] == (sbs3 > LABELS["SBS3"][IS_BREAST].median())).all()


def test_hrd_probabilities_are_targets_but_do_not_enable_the_call():
    model, batch = draw_batch(SHEET.assign(hrd=np.where(IS_BREAST, 0.25, np.nan)))
    labels = batch.process_labels[:, get_hrd_index(model)]
    is_breast = batch.inputs.tissue_indices == model.tissues.index("breast")
    assert (labels[is_breast] == 0.25).all() and np.isnan(labels[~is_breast]).all()
    assert not model.processes[get_hrd_index(model)].tissues


@pytest.mark.parametrize(("column", "value"), [("hrd", "maybe"), ("hrd", 2), ("weight", -1)])
def test_invalid_value_names_its_column(column, value):
    with pytest.raises(InputError, match=column):
        build_untrained_model(COUNTS, LABELS, SHEET.assign(**{column: value}))


def test_sheet_validation_holds_out_every_sample_of_its_patients():
    sheet = SHEET.assign(split=np.where(SHEET.index.isin(["T000", "T002"]), "validation", "train"))
    cohort, model = build_untrained_model(COUNTS, LABELS, sheet)
    partitions = partition_cohort(cohort, model.config, use_sheet_validation=True, seed=0)
    assert cohort.sample_ids[partitions == Partition.VALIDATION].tolist() == ["T000", "T001", "T002", "T003"]


@pytest.mark.parametrize(("split", "use_sheet_validation"), [("train", False), ("validation", True)])
def test_validation_patients_are_drawn_if_the_sheet_does_not_separate_them(split, use_sheet_validation):
    cohort, model = build_untrained_model(COUNTS, LABELS, SHEET.assign(split=split))
    partitions = partition_cohort(cohort, model.config, use_sheet_validation=use_sheet_validation, seed=0)
    training, validation = cohort[partitions == Partition.TRAIN], cohort[partitions == Partition.VALIDATION]
    assert (training.patient_count, validation.patient_count) == (28, 4)
    assert set(validation.tissues) == {"breast", "skin"}
