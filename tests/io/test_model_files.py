import hashlib
import json
from dataclasses import replace

import pandas as pd
import pytest
from golden.golden_cases import GOLDEN
from safetensors import safe_open

import mutaprint
from mutaprint import InputError, OutputError
from mutaprint.io import model_files as models
from mutaprint.resources.catalogues import BUNDLED_CLASSES
from mutaprint.resources.models import get_bundled_model_path, load_format_1_constants


@pytest.fixture
def model():
    return models.load_model(get_bundled_model_path("DBS78"))


def read_description(path):
    with safe_open(path, framework="numpy") as file:
        return json.loads(file.metadata()["mutaprint"])


def fit_panels(model):
    fitted = mutaprint.fit(GOLDEN / "inputs/panels.tsv", tissue="breast", assay="msk-impact468", model=model)
    return fitted.exposures.join(fitted.samples[["p_hrd", "p_mmrd"]])


@pytest.mark.parametrize("recipe", ["default", "sure"])
def test_migrated_model_keeps_its_metadata_and_results(tmp_path, recipe):
    original = GOLDEN / "format1" / f"{recipe}.safetensors"
    models.save_model(models.load_model(original), tmp_path / "copy")
    old, new = read_description(original), read_description(tmp_path / "copy")
    assert (old.pop("format"), new["format"]) == (1, 2)
    assert old.pop("recipe").items() <= new["recipe"].items() and old.items() <= new.items()
    pd.testing.assert_frame_equal(fit_panels(tmp_path / "copy"), fit_panels(original), check_exact=True)


def test_format_1_constants_are_frozen():
    digest = hashlib.sha256(json.dumps(load_format_1_constants(), sort_keys=True).encode()).hexdigest()
    assert digest[:16] == "0d794bd40d3c69e2"


@pytest.mark.parametrize("field", ["panel_megabases", "driver_rates", "silent_omission"])
def test_fit_uses_the_tables_in_the_model_file(tmp_path, field):
    model = models.load_model(get_bundled_model_path("SBS96"))
    values = {
        "panel_megabases": {"msk-impact468": 4.0},
        "driver_rates": model.assay_tables.driver_rates | {"breast": dict.fromkeys(model.channels, 0.5)},
        "silent_omission": {},
    }
    changed = replace(model, assay_tables=replace(model.assay_tables, **{field: values[field]}))
    models.save_model(changed, tmp_path / "changed")
    pd.testing.assert_frame_equal(fit_panels(tmp_path / "changed"), fit_panels(changed), check_exact=True)
    assert (fit_panels(changed) - fit_panels(model)).abs().max(axis=None) > 0.002


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b[:-100],
        lambda b: b[:-100] + bytes(100),
        lambda b: b.replace(b"DBS2", b"DBS9"),
        lambda b: b"",
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage):
    (tmp_path / "model").write_bytes(damage(get_bundled_model_path("DBS78").read_bytes()))
    with pytest.raises(InputError, match="model: is damaged"):
        models.load_model(tmp_path / "model")


def test_newer_model_format_raises_upgrade_error(tmp_path, model, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(models, "MODEL_FORMAT", models.MODEL_FORMAT + 1)
        models.save_model(model, tmp_path / "model")
    with pytest.raises(InputError, match="upgrade"):
        models.load_model(tmp_path / "model")


def test_a_model_never_replaces_another_kind_of_file(tmp_path, model):
    (tmp_path / "counts.tsv").write_text("mine")
    with pytest.raises(OutputError, match="not a mutaprint model"):
        models.save_model(model, tmp_path / "counts.tsv")
    assert (tmp_path / "counts.tsv").read_text() == "mine"


def test_the_bundled_models_are_under_ten_megabytes():
    assert sum(get_bundled_model_path(name).stat().st_size for name in BUNDLED_CLASSES) < 10_000_000
