import numpy as np
from scipy.stats import false_discovery_control

from mutaprint.common.multiple_testing import adjust_benjamini_hochberg


def test_q_values_equal_scipys_in_each_row_and_nan_is_not_a_test():
    rng = np.random.default_rng(0)
    p_values = np.where(rng.random((20, 30)) < 0.2, np.nan, rng.random((20, 30)).round(2) ** 3)
    for p_row, q_row in zip(p_values, adjust_benjamini_hochberg(p_values), strict=True):
        is_test = ~np.isnan(p_row)
        np.testing.assert_allclose(q_row[is_test], false_discovery_control(p_row[is_test]))
        assert np.isnan(q_row[~is_test]).all()
