import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from simulated import build_genome_observations, read_table, simulate_labelled_cohort, write_tables

import mutaprint
from mutaprint.fitting.neural.inference import build_network_inputs
from mutaprint.fitting.neural.layers import Backend
from mutaprint.fitting.neural.refiner_network import run_forward_pass
from mutaprint.io.checkpoints import Checkpoints
from mutaprint.io.model_files import load_model
from mutaprint.resources.models import get_bundled_model_path
from mutaprint.schema.mutation_types import SBS96, SBS1536

COUNTS, LABELS, SHEET = simulate_labelled_cohort(80)
TEST = SHEET.index[SHEET["split"] == "test"]
SMALL_SURE = {"recipe": "sure", "experts": 2, "width": 32}


def train(**options):
    return mutaprint.train(COUNTS, **{"exposures": LABELS, "samples": SHEET, "split": "train", **options})


def compute_errors(model):
    return (mutaprint.fit(COUNTS[TEST], samples=SHEET, model=model).exposures - LABELS.loc[TEST]).abs()


def test_default_recipe_learns_and_saving_changes_no_result(tmp_path):
    # Labels that no likelihood fit would give, so that only learning can match them.
    skewed = LABELS.assign(SBS1=LABELS["SBS1"] / 2, SBS5=LABELS["SBS5"] + LABELS["SBS1"] / 2)
    result = train(exposures=skewed, width=32, epochs=8)
    result.save(tmp_path / "model")
    fitted = mutaprint.fit(COUNTS[TEST], samples=SHEET, model=result).exposures
    assert (fitted - skewed).abs().sum(axis=1)[TEST].mean() < 0.2 < compute_errors(result).sum(axis=1).mean()
    assert (result.history.iloc[-1] < result.history.iloc[0])[["training_loss", "validation_loss"]].all()
    pd.testing.assert_frame_equal(
        compute_errors(tmp_path / "model"), compute_errors(result), check_exact=True
    )
    assert b"T004" not in (tmp_path / "model").read_bytes()
    assert result.split.groupby("patient")["split"].nunique().max() == 1


def test_sure_recipe_trains_on_transposed_csv_labels(tmp_path, run_cli):
    COUNTS.rename_axis(None).to_csv(tmp_path / "mutation_counts.csv")
    (LABELS * 3000).round().T.to_csv(tmp_path / "exposures.csv")
    inputs = (tmp_path / "mutation_counts.csv", "--exposures", tmp_path / "exposures.csv")
    assert run_cli("train", *inputs, "--recipe", "sure", "--epochs", 3, "-o", tmp_path / "m").code == 0
    model = load_model(tmp_path / "m")
    assert (model.config.experts, model.config.width, model.tissues) == (4, 100, ())
    assert model.validation["test_l1_all"] < 0.8 * (LABELS - LABELS.mean()).abs().sum(axis=1).mean()
    assert (tmp_path / "m.loss.svg").read_text().count("<svg") == 1
    assert not list(tmp_path.glob(".*resume"))


def test_an_interrupted_run_resumes_to_the_same_model(tmp_path, monkeypatch):
    uninterrupted, save, saves = train(**SMALL_SURE, epochs=3), Checkpoints.save, []

    def save_then_stop(self, *arguments):
        save(self, *arguments)
        saves.append(arguments)
        if len(saves) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoints, "save", save_then_stop)
    with pytest.raises(KeyboardInterrupt):
        train(**SMALL_SURE, epochs=3, checkpoints=tmp_path)
    resumed = train(**SMALL_SURE, epochs=3, checkpoints=tmp_path)
    assert len(saves) == 3 and resumed.model.fingerprint() == uninterrupted.model.fingerprint()


def test_early_stopping_restores_the_best_epoch():
    result = train(**SMALL_SURE)
    best = result.model.validation["best_epoch"]
    assert len(result.history) == best + 5 and result.history["validation_loss"].idxmin() == best - 1
    assert train(**SMALL_SURE, epochs=best).model.fingerprint() == result.model.fingerprint()


def test_search_keeps_the_best_point():
    result = train(
        recipe="sure", experts=2, width=16, learning_rate=[1e-6, 0.1], search=True, epochs=2, jobs=1
    )
    assert result.search["learning_rate"].tolist() == [1e-6, 0.1]
    assert result.model.config.learning_rate == 0.1
    assert result.model.validation["loss"] == result.search["loss"].min()


def test_fine_tuning_reduces_focus_error_and_keeps_training_hashes():
    base = train(**SMALL_SURE, epochs=1)
    tuned = train(from_model=base, focus="SBS3", epochs=10)
    assert compute_errors(tuned)["SBS3"].mean() < compute_errors(base)["SBS3"].mean()
    assert set(base.model.training_hashes) <= set(tuned.model.training_hashes)


def test_numpy_and_jax_agree():
    model = load_model(get_bundled_model_path("SBS96"))
    inputs = build_network_inputs(build_genome_observations(COUNTS.to_numpy().T[:8]), model)
    numpy_outputs, jax_outputs = (
        run_forward_pass(Backend(xp), model, model.weights, inputs) for xp in (np, jnp)
    )
    assert np.allclose(np.exp(numpy_outputs.log_mean), np.exp(jax_outputs.log_mean), atol=1e-3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"focus": "SBS99"}, "SBS99"),
        ({"split": "tset"}, "tset"),
        ({"experts": 2}, "`recipe=sure`"),
        ({"width": [8, 16]}, "need `search`"),
        ({"epochs": 0}, "`epochs`"),
        ({"exposures": LABELS.iloc[4:8]}, "at least 5"),
        ({"exposures": LABELS.rename(index={"T004": "nobody"})}, "nobody"),
    ],
)
def test_invalid_options_are_refused_before_training(options, cause):
    with pytest.raises(mutaprint.MutaprintError, match=cause):
        train(**options)


def test_evaluate_refuses_patients_that_the_model_has_seen(tmp_path, run_cli):
    # Train on one sample of each patient, and evaluate on the other.
    train(**SMALL_SURE, epochs=1, exposures=LABELS.iloc[::2], split=None).save(tmp_path / "m")
    sheet = SHEET.assign(split=["first", "second"] * 40)
    counts, labels, sheet = write_tables(tmp_path, counts=COUNTS, labels=LABELS, sheet=sheet)
    command = (
        "evaluate",
        counts,
        "--exposures",
        labels,
        "--samples",
        sheet,
        "--split",
        "second",
        "--repeats",
        1,
    )
    command += ("--model", tmp_path / "m", "-o", tmp_path / "out")
    assert "--allow-trained" in run_cli(*command).err and not (tmp_path / "out").exists()
    assert run_cli(*command, "--allow-trained").code == 0
    assert set(read_table(tmp_path / "out/scores.tsv").index) == {"m", "nnls", "tissue-mean"}


def test_sbs1536_model_trains_and_fits(monkeypatch):
    monkeypatch.setattr("mutaprint.training.loop._CHUNK_SIZE", 256)
    monkeypatch.setattr("mutaprint.training.loop._count_chunks_per_epoch", lambda *_: 1)
    channel_indices = SBS1536.map_channels_to(SBS96)
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(
        rng.poisson(COUNTS.to_numpy()[channel_indices] / 16), SBS1536.channels, COUNTS.columns
    )
    result = mutaprint.train(counts, exposures=LABELS, samples=SHEET, split="train", width=8, epochs=1)
    exposures = mutaprint.fit(counts[TEST], samples=SHEET, model=result).exposures
    assert result.model.mutation_type == SBS1536
    assert (exposures - LABELS.loc[TEST]).abs().sum(axis=1).mean() < 0.3
