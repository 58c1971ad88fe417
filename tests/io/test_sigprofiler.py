import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import spatial, stats

import mutaprint
from mutaprint.io import sigprofiler
from mutaprint.schema.mutation_types import SBS96

FILES = {
    "activities": "Activities/Assignment_Solution_Activities.txt",
    "signatures": "Signatures/Assignment_Solution_Signatures.txt",
    "statistics": "Solution_Stats/Assignment_Solution_Samples_Stats.txt",
    "probabilities": "Activities/Decomposed_MutationType_Probabilities.txt",
}


@pytest.fixture
def fit():
    rng = np.random.default_rng(0)
    signatures = pd.DataFrame(rng.dirichlet(np.ones(96), 3).T, SBS96.channels, ["first", "second", "third"])
    counts = rng.poisson(signatures @ rng.uniform(100, 1000, (3, 4)))
    table = pd.DataFrame(counts, signatures.index, ["a", "b", 'c "quoted"', "d"]).assign(empty=0)
    return mutaprint.fit(table, signatures=signatures, assay="genome", method="nnls")


def write_and_read(fit, directory, *weights):
    sigprofiler.write_assignment_solution(directory, fit.counts, fit.signatures, fit.assignment, *weights)
    root = directory / "Assignment_Solution"
    return {name: pd.read_csv(root / path, sep="\t", index_col=0) for name, path in FILES.items()}


@given(st.lists(st.integers(0, 50), min_size=1, max_size=8).filter(any), st.integers(0, 10**9))
def test_rounded_counts_sum_to_total(weights, total):
    shares = np.array(weights) / sum(weights)
    whole = sigprofiler.round_to_mutation_counts(pd.DataFrame([shares]), pd.Series([total])).to_numpy()[0]
    assert whole.sum() == total
    assert (abs(whole - shares * total) <= 1).all() and not whole[shares == 0].any()


def test_files_have_sigprofiler_layout(fit, tmp_path):
    tables = write_and_read(fit, tmp_path)
    corners = [table.index.name for table in tables.values()]
    assert corners == ["Samples", "MutationType", "Sample Names", "Sample Names"]
    assert tables["activities"].sum(axis=1).tolist() == fit.counts.sum().tolist()
    assert set(tables["activities"].dtypes) == {np.dtype("int64")}
    np.testing.assert_allclose(tables["signatures"], fit.signatures)
    assert list(tables["probabilities"]) == ["MutationType", *fit.signatures.columns]
    assert tables["statistics"].loc["empty"].dropna().to_dict() == {
        "Total Mutations": 0,
        "L1 Norm": 0,
        "L2 Norm": 0,
    }


def test_statistics_and_probabilities_follow_from_the_activities_and_the_assay(fit, tmp_path):
    weights = pd.DataFrame([np.linspace(0.5, 2, 96)], ["genome"], fit.signatures.index)
    tables = write_and_read(fit, tmp_path, weights, fit.samples["assay"])
    parts = (fit.signatures * tables["activities"].loc["b"]).mul(weights.iloc[0], axis=0)
    observed = fit.counts["b"]
    fitted = parts.sum(axis=1) * observed.sum() / parts.sum(axis=None)
    expected = {
        "Total Mutations": observed.sum(),
        "Cosine Similarity": 1 - spatial.distance.cosine(observed, fitted),
        "L1 Norm": spatial.distance.cityblock(observed, fitted),
        "L1_Norm_%": 100 * spatial.distance.cityblock(observed, fitted) / observed.sum(),
        "L2 Norm": spatial.distance.euclidean(observed, fitted),
        "L2_Norm_%": 100 * spatial.distance.euclidean(observed, fitted) / np.linalg.norm(observed),
        "KL Divergence": stats.entropy(observed, fitted),
        "Correlation": stats.pearsonr(observed, fitted).statistic,
    }
    found = tables["statistics"].loc["b"]
    assert list(found.index) == list(expected) and found["L1_Norm_%"].endswith("%")
    np.testing.assert_allclose(
        [float(str(cell).rstrip("%")) for cell in found], list(expected.values()), atol=6e-4
    )
    probabilities = tables["probabilities"].loc["b"].set_index("MutationType")
    np.testing.assert_allclose(probabilities, parts.div(parts.sum(axis=1), axis=0), atol=1e-9)


def test_batch_size_does_not_change_files(fit, tmp_path, monkeypatch):
    whole = write_and_read(fit, tmp_path / "whole")
    monkeypatch.setattr(sigprofiler, "_BATCH_CELLS", 2 * fit.signatures.size)
    for name, table in write_and_read(fit, tmp_path / "parts").items():
        pd.testing.assert_frame_equal(table, whole[name])
    assert whole["probabilities"].index.unique().tolist() == fit.counts.columns.tolist()
