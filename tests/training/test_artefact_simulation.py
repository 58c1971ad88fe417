from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from simulated import simulate_labelled_cohort, simulate_sample
from training.untrained_models import build_untrained_model

from mutaprint.common.arrays import compute_row_cosines
from mutaprint.resources.artefacts import load_artefact_definitions
from mutaprint.schema.assay import AssayType, Preservation
from mutaprint.schema.mutation_types import ID83, SBS1536
from mutaprint.training.example_sampler import ExampleSampler


@pytest.fixture(scope="module")
def model_and_batch():
    cohort, model = build_untrained_model(*simulate_labelled_cohort())
    return model, ExampleSampler(cohort, model, augment=True).draw_simulated_batch(
        4000, np.random.default_rng(0)
    )


def test_artefact_targets_are_consistent_with_the_counts(model_and_batch):
    _, batch = model_and_batch
    counts, totals = batch.inputs.counts, batch.inputs.counts.sum(axis=1)
    assert ((batch.artefact_counts >= 0) & (batch.artefact_counts <= counts)).all()
    assert np.allclose(batch.source_fractions.sum(axis=1), totals > 0, atol=1e-4)
    artefact_totals = batch.source_fractions[:, 1:].sum(axis=1) * totals
    assert np.allclose(batch.artefact_counts.sum(axis=1), artefact_totals, rtol=1e-3)


def test_each_artefact_type_occurs_in_every_assay_with_varied_spectra(model_and_batch):
    model, batch = model_and_batch
    for index, artefact in enumerate(model.artefacts, 1):
        fractions = batch.source_fractions[:, index]
        assert set(batch.inputs.assay_types[fractions > 0.2]) == set(AssayType)
        is_only_type = np.isclose(fractions, 1 - batch.source_fractions[:, 0]) & (
            batch.artefact_counts.sum(axis=1) > 2000
        )
        cosines = compute_row_cosines(batch.artefact_counts[is_only_type], np.array(artefact.spectrum))
        assert cosines.max() > 0.98 and np.median(cosines) > 0.85 and cosines.min() < 0.97


def test_frozen_samples_have_no_formalin_artefacts(model_and_batch):
    model, batch = model_and_batch
    has_formalin = batch.source_fractions[:, 1:] @ [item.needs_fixation for item in model.artefacts] > 0
    frozen, unknown, ffpe = (
        has_formalin[batch.inputs.preservation == value].mean()
        for value in (Preservation.FROZEN, Preservation.UNKNOWN, Preservation.FFPE)
    )
    assert frozen == 0 < unknown < ffpe / 2


def test_panels_are_simulated_with_and_without_drivers_and_with_weighted_counts(model_and_batch):
    _, batch = model_and_batch
    is_panel = batch.inputs.assay_types == AssayType.CLINICAL_REPORT
    assert batch.inputs.expected_drivers[is_panel].any(axis=1).mean() == pytest.approx(0.5, abs=0.1)
    assert 0.1 < (batch.inputs.counts[is_panel] % 1 > 0).any(axis=1).mean() < 0.3


def test_treatment_is_added_to_its_tissues():
    counts, labels, sheet = simulate_labelled_cohort(64)
    treated = sheet.index[:8]
    counts[treated] = pd.concat(
        [simulate_sample(50_000, seed=1, name=name, SBS11=1.0) for name in treated], axis=1
    )
    labels = labels.assign(SBS11=0.0)
    labels.loc[treated] = (labels.columns == "SBS11").astype(float)
    sheet = sheet.assign(tissue=8 * ["lung"] + 28 * ["brain", "skin"])
    cohort, model = build_untrained_model(counts, labels, sheet)
    model = replace(model, config=replace(model.config, transplant_probability=0, foreign_probability=0))
    batch = ExampleSampler(cohort, model, augment=True).draw_simulated_batch(4000, np.random.default_rng(0))
    is_positive = batch.process_labels[:, [process.name for process in model.processes].index("temozolomide")]
    brain, skin = (
        is_positive[batch.inputs.tissue_indices == model.tissues.index(name)].mean()
        for name in ("brain", "skin")
    )
    assert skin == 0 and brain == pytest.approx(0.03, abs=0.015)


@pytest.mark.parametrize("mutation_type", [SBS1536, ID83])
def test_other_mutation_types_have_no_artefact_types(mutation_type):
    assert load_artefact_definitions(mutation_type) == ()
