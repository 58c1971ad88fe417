import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mutaprint.fitting.em import attribute_counts, update_activities


def draw_problem(seed):
    rng = np.random.default_rng(seed)
    return rng.poisson(5, (3, 8)), rng.gamma(2, size=(3, 4)), rng.gamma(1, size=(4, 8)), rng.random((3, 8))


@given(st.integers(0, 10**6))
def test_e_step_matches_explicit_responsibilities(seed):
    counts, activities, profiles, baseline = draw_problem(seed)
    rates = activities[:, :, None] * profiles
    responsibilities = rates / (rates.sum(axis=1) + baseline)[:, None]
    expected = (responsibilities * counts[:, None]).sum(axis=2)
    np.testing.assert_allclose(attribute_counts(counts, activities, profiles, baseline), expected)


@given(st.integers(0, 10**6))
def test_update_never_lowers_the_poisson_likelihood(seed):
    counts, activities, profiles, baseline = draw_problem(seed)
    updated = update_activities(counts, activities, profiles, profiles.sum(axis=1), baseline)
    means = np.array([activities, updated]) @ profiles + baseline
    before, after = (counts * np.log(means) - means).sum(axis=2)
    assert (after >= before - 1e-9).all()
