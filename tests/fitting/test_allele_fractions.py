import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mutaprint.fitting import allele_fractions
from mutaprint.fitting.allele_fractions import AlleleEvidence, compute_artefact_posteriors


def build_evidence(fractions, priors, *, samples=0, depth=500, frequency=np.nan, has_normal=np.nan):
    fractions = np.array(fractions, float)
    samples, depths, frequencies, has_normal = (
        np.broadcast_to(value, fractions.shape) for value in (samples, depth, frequency, has_normal)
    )
    priors = np.broadcast_to(priors, (len(fractions), 2)).astype(float)
    return AlleleEvidence(samples, fractions, depths, frequencies, has_normal, priors)


def test_low_fractions_beside_clonal_mutations_are_damage():
    evidence = build_evidence([0.04] * 20 + [0.35] * 8, [[0.3, 0.01]] * 23 + [[0.01, 0.01]] * 5)
    damage = compute_artefact_posteriors(evidence)[:, 0]
    assert damage[:20].min() > 0.85 and damage[20:].max() < 0.05


def test_low_purity_tumour_is_not_damage():
    evidence = build_evidence([0.06] * 20, [[0.15, 0.01]] * 10 + [[0.005, 0.01]] * 10)
    assert compute_artefact_posteriors(evidence)[:, 0].mean() < 0.15


@pytest.mark.parametrize(("has_normal", "bounds"), [(0, (0.8, 1)), (1, (0, 0.01))])
def test_heterozygous_calls_are_germline_only_without_a_normal(has_normal, bounds):
    evidence = build_evidence([0.5] * 4 + [0.15] * 6, [0.01, 0.02], has_normal=has_normal)
    germline = compute_artefact_posteriors(evidence)[:, 1]
    assert bounds[0] <= germline[:4].mean() < bounds[1] and germline[4:].max() < 0.05


def test_population_frequency_is_evidence_without_allele_fractions():
    evidence = build_evidence([np.nan] * 6, [0.01, 0.1], frequency=[0.003] * 2 + [0] * 4)
    germline = compute_artefact_posteriors(evidence)[:, 1]
    assert germline[:2].min() > 0.7 and germline[2:].max() < 0.3


def test_subclone_of_a_clean_genome_is_not_damage():
    evidence = build_evidence([0.06] * 2000 + [0.4] * 2000, [0.005, 0.001], depth=100)
    assert compute_artefact_posteriors(evidence).sum(axis=1).mean() < 0.05


@given(st.lists(st.sampled_from([1, 2, 7, 40, 320]), min_size=1, max_size=6), st.integers(0, 2**16))
def test_posteriors_are_probabilities_and_independent_of_other_samples(sizes, seed):
    rng, samples = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    fractions = np.where(rng.random(len(samples)) < 0.1, np.nan, rng.random(len(samples)))
    evidence = build_evidence(fractions, rng.dirichlet([0.5, 0.5, 2], len(samples))[:, :2], samples=samples)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(allele_fractions, "_CHUNK_ROWS", 30)
        posteriors = compute_artefact_posteriors(evidence)
    assert (posteriors >= 0).all() and (posteriors.sum(axis=1) <= 1 + 1e-9).all()
    for sample in range(len(sizes)):
        alone = AlleleEvidence(*(array[samples == sample] for array in evidence))
        assert posteriors[samples == sample] == pytest.approx(compute_artefact_posteriors(alone))


@pytest.mark.parametrize("call_count", [12, 150])
def test_pure_clone_without_a_normal_is_not_germline(call_count):
    fractions = np.random.default_rng(0).binomial(40, 0.5, call_count) / 40
    evidence = build_evidence(fractions, [0.01, 0.01], depth=40, has_normal=0)
    assert compute_artefact_posteriors(evidence)[:, 1].mean() < (0.4 if call_count < 20 else 0.1)


def test_dispersed_fractions_do_not_overrule_a_formalin_spectrum():
    fractions = np.minimum(np.random.default_rng(0).lognormal(np.log(0.18), 0.8, 150), 0.9)
    evidence = build_evidence(fractions, [[0.9, 0.01]] * 120 + [[0.05, 0.01]] * 30, depth=80)
    assert compute_artefact_posteriors(evidence)[:120, 0].mean() > 0.75
