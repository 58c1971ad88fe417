from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from simulated import simulate_labelled_cohort
from training.untrained_models import build_untrained_model

from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.neural.mixture_of_experts import compute_warm_restart_rate
from mutaprint.resources.processes import load_process_definitions
from mutaprint.schema.assay import AssayType
from mutaprint.training.downsampling import draw_power_law_depths, subsample_counts
from mutaprint.training.example_sampler import ExampleSampler
from mutaprint.training.labelled_cohort import split_patients
from mutaprint.training.model_initialization import create_untrained_model
from mutaprint.training.process_labels import compute_process_labels


@given(arrays(np.int64, (5, 7), elements=st.integers(0, 50)), st.integers(0, 400))
def test_subsample_is_a_subset_of_the_counts(counts, depth):
    drawn = subsample_counts(counts, np.full(5, depth), np.random.default_rng(0))
    assert ((drawn >= 0) & (drawn <= counts)).all()
    assert (drawn.sum(axis=1) == np.minimum(depth, counts.sum(axis=1))).all()


def test_subsampling_agrees_with_shuffling_the_mutations():
    rng, counts = np.random.default_rng(0), np.array([6, 1, 0, 3])
    fast = subsample_counts(np.tile(counts, (4000, 1)), np.full(4000, 5), rng)
    slow = np.array(
        [np.bincount(rng.permutation(np.repeat(range(4), counts))[:5], minlength=4) for _ in range(4000)]
    )
    assert np.allclose(fast.mean(axis=0), slow.mean(axis=0), atol=0.06)
    assert np.allclose(fast.var(axis=0), slow.var(axis=0), atol=0.06)


def test_sure_depths_follow_the_power_law():
    depths = draw_power_law_depths(50_000, np.random.default_rng(0))
    assert np.isinf(depths).mean() == pytest.approx(0.2, abs=0.01)
    assert np.median(depths[np.isfinite(depths)]) == pytest.approx(100, rel=0.1)


def test_sure_learning_rate_has_warm_restarts():
    rates = [float(compute_warm_restart_rate(epoch, 0.1)) for epoch in (0, 5, 9.999, 10, 20, 30.001)]
    assert rates == pytest.approx([0.1, 0.051, 0.002, 0.1, 0.051, 0.1], abs=1e-4)


def test_split_groups_patients_and_stratifies_tissues():
    cohort, _ = build_untrained_model(*simulate_labelled_cohort(160))
    parts = split_patients(cohort, (0.7, 0.15, 0.15), by_mutations=True, seed=0)
    assert all(len(set(parts[cohort.patients == patient])) == 1 for patient in cohort.patients)
    for tissue in ("breast", "skin"):
        assert np.bincount(parts[cohort.tissues == tissue]) / 80 == pytest.approx([0.7, 0.15, 0.15], abs=0.03)


def test_examples_cover_every_assay_type_and_match_their_labels():
    cohort, model = build_untrained_model(*simulate_labelled_cohort())
    batch = ExampleSampler(cohort, model, augment=True).draw_simulated_batch(2000, np.random.default_rng(0))
    assert set(batch.inputs.assay_types) == set(AssayType)
    assert np.allclose(batch.shares.sum(axis=1), 1, atol=1e-5)
    is_genome = (batch.inputs.assay_types == AssayType.GENOME) & (batch.source_fractions[:, 0] == 1)
    spectra = normalize_rows(batch.inputs.counts[is_genome])
    assert np.abs(spectra - batch.shares[is_genome] @ model.profiles).sum(axis=1).mean() < 0.25


def test_genome_is_not_used_beyond_its_max_depth():
    cohort, model = build_untrained_model(*simulate_labelled_cohort(), artefacts=False)
    cohort = replace(cohort, max_depths=np.where(cohort.tissues == "skin", 100, np.inf))
    inputs = (
        ExampleSampler(cohort, model, augment=False)
        .draw_simulated_batch(2000, np.random.default_rng(0))
        .inputs
    )
    is_draw, is_skin = (
        inputs.assay_types == AssayType.DOWNSAMPLED,
        inputs.tissue_indices == model.tissues.index("skin"),
    )
    totals = inputs.counts.sum(axis=1)
    assert 50 < totals[is_draw & is_skin].max() <= 100 < totals[is_draw & ~is_skin].max()


def test_missing_profiles_are_estimated_from_the_labels():
    cohort, model = build_untrained_model(*simulate_labelled_cohort())
    catalogue = replace(model.catalogue, profiles=np.full(model.profiles.shape, np.nan))
    estimated = create_untrained_model(cohort, catalogue, model.config, 0)
    assert np.abs(estimated.profiles - model.profiles).sum(axis=1).max() < 0.25


@pytest.mark.parametrize(
    ("shares", "burden", "expected"),
    [
        ([0.12, 0.6, 0.28], 500_000, {"mmrd": True, "pole": True}),
        ([0.05, 0.6, 0.35], 500_000, {"mmrd": True, "pole": False}),
        ([0.5, 0.1, 0.4], 15_000, {"mmrd": False, "pole": False}),
        ([0.0, 0.3, 0.7], 3000, {"mmrd": False, "pole": False}),
    ],
)
def test_process_label_needs_both_thresholds(shares, burden, expected):
    processes = [process for process in load_process_definitions() if process.name in expected]
    signatures, hrd = ("SBS10b", "SBS15", "SBS5"), np.array([np.nan])
    [labels] = compute_process_labels(processes, signatures, np.array([shares]), np.array([burden]), hrd)
    assert {process.name: label for process, label in zip(processes, labels, strict=True)} == expected
