"""Every command reproduces its stored tables, and files in released formats still open."""

import json
import shutil

import pandas as pd
import pytest
from golden.golden_cases import CASES, GOLDEN, build_arguments

FORMAT_1 = GOLDEN / "format1"
# Last digits depend on the processor's BLAS kernels.
TOLERANCE = 2e-4
# Iterative optimisers and samplers amplify those differences.
TOLERANCE_BY_CASE = {"train": 0.01, "discover": 0.01, "fit-bayes": 0.03}


@pytest.fixture(autouse=True)
def inputs_directory(monkeypatch, tmp_path):
    monkeypatch.chdir(GOLDEN / "inputs")
    monkeypatch.setenv("MUTAPRINT_CACHE", str(tmp_path / "cache"))


def assert_table_matches(actual_path, expected_path, tolerance=TOLERANCE):
    """Later versions may add columns, but each stored column keeps its values."""
    actual, expected = (pd.read_csv(path, sep="\t") for path in (actual_path, expected_path))
    pd.testing.assert_frame_equal(
        actual[expected.columns], expected, atol=tolerance, rtol=tolerance, check_dtype=False
    )


@pytest.mark.parametrize("case", CASES)
def test_command_reproduces_stored_tables(case, run_cli, tmp_path):
    assert run_cli(*build_arguments(case, tmp_path / "output")).code == 0
    expected_directory = GOLDEN / "expected" / case
    expected_paths = list(expected_directory.rglob("*.tsv"))
    assert expected_paths
    for path in expected_paths:
        actual_path = tmp_path / "output" / path.relative_to(expected_directory)
        assert_table_matches(actual_path, path, TOLERANCE_BY_CASE.get(case, TOLERANCE))


@pytest.mark.parametrize("recipe", ["default", "sure"])
@pytest.mark.parametrize(
    ("counts", "assay"), [("genomes", "genome"), ("panels", "msk-impact468"), ("panels", "exome")]
)
def test_format_1_model_gives_released_exposures(recipe, counts, assay, run_cli, tmp_path):
    model = FORMAT_1 / f"{recipe}.safetensors"
    arguments = ["--model", model, "--samples", "clinical.tsv", "--assay", assay]
    assert run_cli("fit", f"{counts}.tsv", *arguments, "--no-report", "-o", tmp_path / "fit").code == 0
    assert_table_matches(tmp_path / "fit" / "exposures.tsv", FORMAT_1 / f"{recipe}.{assay}.exposures.tsv")


def test_format_1_result_directory_is_read_and_replaced(run_cli, tmp_path):
    result = shutil.copytree(FORMAT_1 / "result", tmp_path / "result")
    assert json.loads((result / "run.json").read_text())["format"] == 1
    assert run_cli("associate", result, "--samples", "clinical.tsv", "--no-report", "-o", result).code == 0
    assert (pd.read_csv(result / "associations.tsv", sep="\t")["n"] == 24).all()

    assert run_cli("fit", "panels.tsv", "--method", "nnls", "--no-report", "-o", result).code == 0
    assert len(pd.read_csv(result / "exposures.tsv", sep="\t")) == 8
    assert (result / "associations.tsv").exists()
