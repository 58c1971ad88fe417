import numpy as np
import pandas as pd
import pytest
from discovery.cohorts import load_signatures, simulate_cohort
from scipy.special import softmax

import mutaprint
from mutaprint.common.arrays import compute_cosine_matrix
from mutaprint.discovery import deepms
from mutaprint.discovery.deepms import DeepMSConfig, get_published_recipe
from mutaprint.discovery.deepms_search import build_recipe_grid
from mutaprint.schema.mutation_types import DBS78, ID83, SBS1536

COUNTS = simulate_cohort(load_signatures(["DBS2", "DBS4", "DBS5"], "DBS78"), 20)[0]
ROWS = deepms.scale_counts(COUNTS.to_numpy().T)


def compute_reference_error(weights, ablated=None):
    latents = np.maximum(ROWS.astype(float) @ weights["encoder"] + weights["encoder_bias"], 0)
    if ablated is not None:
        latents[:, ablated] = 0
    return np.mean((softmax(latents @ weights["decoder"] + weights["decoder_bias"], axis=1) - ROWS) ** 2)


def test_default_hyperparameters_match_the_paper():
    assert get_published_recipe(SBS1536) == DeepMSConfig(200, 50, 32, 0.001, 0, 1e-12)
    assert get_published_recipe(DBS78) == DeepMSConfig(35, 50, 32, 0.001, 0.01, 1e-12)
    assert get_published_recipe(ID83) == DeepMSConfig(42, 50, 32, 0.001, 0, 1e-12)


def test_training_lowers_the_loss_and_ablation_matches_reference_implementation():
    weights = deepms.train_network(ROWS, 0, DeepMSConfig(35, epochs=30, learning_rate=0.02))
    assert weights["losses"][-1, 0] < 0.98 * weights["losses"][0, 0]
    assert weights["losses"][-1] @ [62 / 78, 16 / 78] == pytest.approx(
        compute_reference_error(weights), rel=1e-4
    )
    slow = [
        compute_reference_error(weights, latent) - compute_reference_error(weights) for latent in range(35)
    ]
    assert deepms.compute_ablation_losses(weights, ROWS) == pytest.approx(slow, rel=1e-3, abs=1e-9)


def test_writes_latents_and_weights_that_associate_reads(tmp_path):
    result = mutaprint.discover(COUNTS, method="deepms", jobs=1)
    result.save(tmp_path)
    assert (result.latents.shape, result.encoder_weights.shape, len(result.losses)) == (
        (78, 35),
        (20, 35),
        51,
    )
    merged = result.latent_contributions["signature"]
    assert set(merged) - {""} == set(result.signatures)
    for latent, signature in merged[merged != ""].items():
        assert (
            compute_cosine_matrix(
                result.latents[[latent]].to_numpy().T, result.signatures[[signature]].to_numpy().T
            )
            > 0.8
        )
    sheet = pd.DataFrame({"sample": COUNTS.columns, "age": np.arange(20) + 40})
    tested = mutaprint.associate(tmp_path / "encoder_weights.tsv", samples=sheet).associations
    assert tested["signature"].tolist() == result.latents.columns.tolist()


def test_the_untrained_control_has_glorot_weights():
    result = mutaprint.discover(COUNTS, method="deepms", epochs=0, jobs=1)
    assert result.encoder_weights.abs().max().max() == pytest.approx(np.sqrt(6 / (20 + 35)), rel=0.02)
    assert len(result.losses) == 1


def test_sweep_selects_the_lowest_cross_validated_loss():
    result = mutaprint.discover(COUNTS, method="deepms", epochs=[0, 10], learning_rate=0.05, jobs=1)
    assert result.ranks["epochs"].tolist() == [0, 10]
    assert result.ranks["chosen"].tolist() == [False, True]
    assert len(result.losses) == 11
    # Over ten folds, every row is tested once.
    untrained = mutaprint.discover(COUNTS, method="deepms", epochs=0, jobs=1).losses.iloc[0] @ [0.8, 0.2]
    assert result.ranks["held_out_loss"].iloc[0] == pytest.approx(untrained, rel=0.05)


def test_given_values_replace_those_of_the_default_sweep():
    grid = build_recipe_grid(ID83, {"noise": [0.1]}, sweep=True)
    assert len(set(grid)) == 12
    assert {(recipe.latents, recipe.noise) for recipe in grid} == {(21, 0.1), (42, 0.1), (84, 0.1)}
