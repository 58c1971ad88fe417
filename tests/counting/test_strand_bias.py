"""Strand-bias tests by substitution type and by signature."""

import numpy as np
import pandas as pd
from counting.builders import format_rows, format_vcf
from scipy.stats import binomtest

from mutaprint.counting.strand_bias import (
    build_strand_bias_table,
    compute_binomial_p_values,
    compute_signature_strand_bias,
)
from mutaprint.schema.count_matrix import CountMatrix
from mutaprint.schema.mutation_types import SBS96, SBS384


def test_p_values_equal_scipys_exact_test():
    first, second = np.random.default_rng(0).integers(0, [[12] * 30 + [3000] * 10] * 2)
    expected = [
        binomtest(a, a + b).pvalue if a + b else 1
        for a, b in zip(first.tolist(), second.tolist(), strict=True)
    ]
    np.testing.assert_allclose(compute_binomial_p_values(first, second), expected, rtol=1e-8, atol=1e-290)


def test_saved_table_has_both_strand_kinds(count_text, write, tmp_path):
    result = count_text(
        format_vcf("6 C T", "8 G A", "10 C T"),
        transcripts=write("genes.bed", format_rows("1 0 20 a 0 +")),
        replication=write("directions.bed", format_rows("1 0 9 right")),
    )
    result.save(tmp_path / "out")
    saved = pd.read_csv(tmp_path / "out" / "strand_bias.tsv", sep="\t")
    pd.testing.assert_frame_equal(saved, result.strand_bias, check_dtype=False)
    rows = saved[saved["type"] == "C>T"].set_index("strand")
    assert rows.loc["transcription", ["transcribed", "untranscribed", "ratio"]].tolist() == [1, 2, 0.5]
    assert rows.loc["replication", ["left", "right", "ratio"]].tolist() == [1, 1, 1]
    assert saved.groupby("resolution").size().to_dict() == {"SBS6": 12, "SBS96": 192}


def test_bias_is_found_in_its_signature_and_not_in_one_that_shares_its_channels():
    rng, sample_count = np.random.default_rng(0), 400
    peaked = rng.dirichlet(np.full(96, 0.3))
    profiles = np.array([peaked, (peaked + 1 / 96) / 2, np.full(96, 1 / 96)])
    exposures = np.tile([3000.0, 3000.0, 0.0], (sample_count, 1))
    transcribed_shares = np.array([0.7, 0.5, 0.5])
    blocks = [
        rng.poisson(exposures * shares @ profiles) for shares in (transcribed_shares, 1 - transcribed_shares)
    ]
    samples = tuple(map(str, range(sample_count)))
    matrix = CountMatrix(SBS384, samples, np.hstack([*blocks, np.zeros((sample_count, 192), int)]))
    tests = compute_signature_strand_bias(
        {"SBS384": matrix}, SBS96, ["biased", "neutral", "absent"], profiles, samples, exposures
    )
    table = build_strand_bias_table(tests).set_index("type")
    assert set(table.index) == {"biased", "neutral"}
    assert (table.loc["biased", "q"] < 0.01).mean() > 0.95
    assert (table.loc["neutral", "p"] < 0.05).mean() < 0.075
    np.testing.assert_allclose(table.groupby("type")["ratio"].median(), [0.7 / 0.3, 1], rtol=0.05)
