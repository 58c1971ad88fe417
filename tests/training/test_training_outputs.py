"""`train` replaces only its own earlier outputs."""

import shutil
from dataclasses import replace

import pandas as pd
import pytest
from golden.golden_cases import GOLDEN

import mutaprint
from mutaprint.api import train as train_module
from mutaprint.api.train import TrainResult
from mutaprint.io.provenance import describe_run

RELEASED_MODEL = GOLDEN / "format1" / "default.safetensors"
INPUTS = (GOLDEN / "inputs/genomes.tsv", "--exposures", GOLDEN / "inputs/labels.tsv")


@pytest.fixture
def result():
    history = pd.DataFrame({"epoch": [1, 2], "training_loss": [0.5, 0.4], "validation_loss": [0.6, 0.5]})
    split = pd.DataFrame(
        {"tissue": ["skin"], "patient": ["P"], "split": ["train"]}, pd.Index(["S"], name="sample")
    )
    return TrainResult(
        mutaprint.load_model(RELEASED_MODEL), history, split, None, describe_run("train", {}, [])
    )


@pytest.fixture
def forbid_training(monkeypatch):
    monkeypatch.setattr(
        train_module, "read_count_matrix", lambda *_, **__: pytest.fail("the output was not checked first")
    )


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.parametrize("output", ["model.safetensors", ".", "link"])
def test_from_model_is_never_replaced(tmp_path, run_cli, forbid_training, output):
    model_path = shutil.copy(RELEASED_MODEL, tmp_path / "model.safetensors")
    (tmp_path / "link").symlink_to(model_path)
    before = read_files(tmp_path)
    outcome = run_cli("train", *INPUTS, "--from", model_path, "-o", tmp_path / output)
    assert outcome.code and "is an input" in outcome.err and read_files(tmp_path) == before


@pytest.mark.parametrize("suffix", ["split.tsv", "loss.tsv", "loss.svg"])
def test_file_beside_the_output_is_refused_before_training(tmp_path, run_cli, forbid_training, suffix):
    (tmp_path / f"model.{suffix}").write_text("sample\ttissue\tpatient\tsplit\n")
    outcome = run_cli("train", *INPUTS, "-o", tmp_path / "model")
    assert (
        outcome.code
        and f"model.{suffix}" in outcome.err
        and list(read_files(tmp_path)) == [f"model.{suffix}"]
    )


def test_save_refuses_an_edited_companion_and_an_input(tmp_path, result):
    result.save(tmp_path / "model")
    with pytest.raises(mutaprint.OutputError, match="is an input"):
        replace(result, run=describe_run("train", {}, [tmp_path / "model.split.tsv"])).save(
            tmp_path / "model"
        )
    with (tmp_path / "model.split.tsv").open("a") as file:
        file.write("added\tskin\tQ\ttest\n")
    before = read_files(tmp_path)
    with pytest.raises(mutaprint.OutputError, match="edited"):
        result.save(tmp_path / "model")
    assert read_files(tmp_path) == before


@pytest.mark.parametrize("deleted", ["model", ".model.mutaprint.json"])
def test_rerun_replaces_earlier_outputs_and_leaves_none_stale(tmp_path, result, deleted):
    search = pd.DataFrame({"width": [8], "loss": [0.5], "best_epoch": [1]})
    replace(result, search=search, history=result.history * 2).save(tmp_path / "earlier" / "model")
    (tmp_path / "earlier" / deleted).unlink()
    for name in ("earlier", "fresh"):
        result.save(tmp_path / name / "model")
    earlier, fresh = read_files(tmp_path / "earlier"), read_files(tmp_path / "fresh")
    assert earlier.keys() == fresh.keys() and earlier["model.loss.tsv"] == fresh["model.loss.tsv"]
