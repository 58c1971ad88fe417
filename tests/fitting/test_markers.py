import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import nbinom

from mutaprint.fitting.markers import compute_marker_log_ratio, compute_nb_log_pmf
from mutaprint.resources.markers import load_marker_components
from mutaprint.schema.assay import AssayType


@given(st.lists(st.integers(0, 10**6), min_size=1, max_size=5), st.floats(0.01, 1e5), st.floats(0.3, 50))
def test_nb_log_pmf_matches_scipy(counts, mean, nb_size):
    actual = compute_nb_log_pmf(np.array(counts, float), np.full(len(counts), mean), nb_size)
    assert actual == pytest.approx(
        nbinom.logpmf(counts, nb_size, nb_size / (nb_size + mean)), rel=1e-6, abs=1e-6
    )


@pytest.mark.parametrize(
    ("process", "assay_type", "reference_count", "low", "high"),
    [
        ("mmrd", AssayType.CLINICAL_REPORT, 40, 0, 12),
        ("mmrd", AssayType.GENOME, 50_000, 1500, 45_000),
        ("mmrd", AssayType.UNKNOWN, 40, 0, 12),
        ("hrd", AssayType.GENOME, 600, 30, 300),
        ("uv", AssayType.EXOME, 600, 0, 9),
        ("tobacco", AssayType.GENOME, 20_000, 8, 150),
    ],
)
def test_marker_counts_point_both_ways_and_missing_is_no_evidence(
    process, assay_type, reference_count, low, high
):
    components = [item for item in load_marker_components() if item.process == process]
    against, supporting, missing = compute_marker_log_ratio(
        components,
        np.array([low, high, np.nan]),
        np.full(3, reference_count),
        np.full(3, assay_type),
    )
    assert against < -1 and supporting > 2 and missing == 0
