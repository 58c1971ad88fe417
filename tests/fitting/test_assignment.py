import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mutaprint.fitting.assignment import restrict_assignment
from mutaprint.fitting.interface import Estimate

FIRST_IS_BACKGROUND = np.array([True, False, False])


def restrict_row(exposures, assignment, p_active, is_background=FIRST_IS_BACKGROUND, has_mutations=True):
    estimate = Estimate(np.array([exposures]), np.array([assignment]), p_active=np.array([p_active]))
    return restrict_assignment(estimate, is_background, np.array([has_mutations]))[0]


def test_share_of_an_improbable_signature_moves_to_the_background():
    actual = restrict_row([0.5, 0.4, 0.1], [0.4, 0.4, 0.2], [1, 1, 0.4])
    np.testing.assert_allclose(actual, [0.6, 0.4, 0], atol=1e-6)


def test_share_is_capped_at_its_conditional_mean():
    actual = restrict_row([0.7, 0.3, 0], [0.2, 0.8, 0], [1, 0.6, 0])
    np.testing.assert_allclose(actual, [0.5, 0.5, 0], atol=1e-6)


def test_cap_does_not_introduce_an_absent_background_signature():
    actual = restrict_row([0.04, 0.56, 0.4], [0, 0.6, 0.4], [0.1, 1, 1])
    np.testing.assert_allclose(actual, [0, 0.6, 0.4], atol=1e-6)


def test_sample_without_mutations_gets_only_the_background():
    actual = restrict_row([0.3, 0.7, 0], [0.3, 0.7, 0], [1, 0.9, 0], has_mutations=False)
    np.testing.assert_allclose(actual, [1, 0, 0])


@given(seed=st.integers(0, 10_000), signature_count=st.integers(2, 8))
def test_rows_sum_to_one_and_name_only_probable_signatures(seed, signature_count):
    rng = np.random.default_rng(seed)
    exposures, assignment = rng.dirichlet(np.full(signature_count, 0.5), (2, 20))
    p_active = rng.random(exposures.shape)
    is_background = (np.arange(signature_count) == 0) | (rng.random(signature_count) < 0.3)
    estimate = Estimate(exposures, assignment, p_active=p_active)
    actual = restrict_assignment(estimate, is_background, np.ones(20, bool))
    np.testing.assert_allclose(actual.sum(axis=1), 1)
    assert not actual[(p_active <= 0.5) & ~is_background].any()
