"""Model files: one safetensors file, with the rest of the `Model` as JSON metadata. Nothing is unpickled."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from mutaprint.common.errors import InputError, OutputError
from mutaprint.io.output_directory import check_output_directory, stage_output_file
from mutaprint.resources.models import load_format_1_constants
from mutaprint.schema.assay import AssayTables
from mutaprint.schema.model import ArtefactDefinition, CalibrationPoint, Model, ModelConfig, ProcessDefinition

MODEL_FORMAT = 2
_METADATA_KEY = "mutaprint"
# The fields of `ModelConfig` whose keys in a file's "recipe" differ from their names.
_RECIPE_KEYS = {
    "architecture": "name",
    "dropout_rate": "dropout",
    "batch_size": "batch",
    "examples_per_patient": "draws",
    "early_stopping_epochs": "patience",
    "early_stopping_tolerance": "tolerance",
    "split_fractions": "split",
    "exposure_jitter": "jitter",
    "synthetic_probability": "clean",
    "foreign_probability": "foreign",
}

Description = dict[str, Any]


def round_to_stored_precision(weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The weights rounded to float16, as in a file, so that saving a model changes no result."""
    return {name: np.asarray(array, np.float16).astype(np.float32) for name, array in weights.items()}


def check_model_destination(path: Path) -> None:
    """Refuse a path that cannot be written, or that holds any file but a model."""
    check_output_directory(path.parent)
    if path.exists():
        try:
            load_model(path)
        except InputError:
            raise OutputError(
                f"{path}: exists and is not a mutaprint model; choose another `output`"
            ) from None


def save_model(model: Model, path: str | PathLike[str]) -> None:
    """Write `model` to `path`, atomically. An existing file is replaced only if it is a model."""
    check_model_destination(Path(path))
    tensors = {name: np.ascontiguousarray(array, np.float16) for name, array in model.weights.items()}
    text = json.dumps(_describe_model(model))
    with stage_output_file(path) as temporary_path:
        temporary_path.write_bytes(
            save(tensors, {_METADATA_KEY: text, "sha256": _hash_contents(text, tensors)})
        )


def load_model(path: str | PathLike[str]) -> Model:
    """Read a model file of any format up to MODEL_FORMAT."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such model file")
    damage_error = InputError(f"{path}: is damaged or not a mutaprint model; copy it again, or retrain it")
    try:
        with safe_open(path, framework="numpy") as file:
            metadata, names = file.metadata(), file.keys()
            description = json.loads(metadata[_METADATA_KEY])
            if (version := description["format"]) > MODEL_FORMAT:
                raise InputError(f"{path}: is in model format {version}; upgrade mutaprint to read it")
            tensors = {name: file.get_tensor(name) for name in names}
        if metadata["sha256"] != _hash_contents(metadata[_METADATA_KEY], tensors):
            raise damage_error
        return _build_model(_migrate_format_1(description) if version == 1 else description, tensors)
    except SafetensorError, OSError, KeyError, TypeError, json.JSONDecodeError:
        raise damage_error from None


def _migrate_format_1(description: Description) -> Description:
    """Add the constants that format 1 left in the code: assay tables, assay types and process definitions."""
    return description | load_format_1_constants()


def _describe_model(model: Model) -> Description:
    return {
        "format": MODEL_FORMAT,
        "channels": model.channels,
        "signatures": model.signatures,
        "profiles": model.profiles.tolist(),
        "tissues": model.tissues,
        "priors": model.priors.tolist(),
        "assay_tables": asdict(model.assay_tables),
        "assay_types": model.assay_types,
        "process_definitions": [
            {key: value for key, value in asdict(process).items() if key != "tissues"}
            for process in model.processes
        ],
        "processes": {process.name: process.tissues for process in model.processes if process.tissues},
        "artefacts": [asdict(artefact) for artefact in model.artefacts],
        "has_quantile_assignment": model.has_quantile_assignment,
        "recipe": {_RECIPE_KEYS.get(name, name): value for name, value in asdict(model.config).items()},
        "seed": model.seed,
        "calibration": model.calibration,
        "validation": model.validation,
        "training_hashes": model.training_hashes,
    }


def _build_model(description: Description, tensors: Mapping[str, np.ndarray]) -> Model:
    field_names = {key: name for name, key in _RECIPE_KEYS.items()}
    config = {field_names.get(key, key): value for key, value in description["recipe"].items()}
    processes = [
        definition | {"tissues": description["processes"].get(definition["name"], [])}
        for definition in description["process_definitions"]
    ]
    return Model(
        channels=tuple(description["channels"]),
        signatures=tuple(description["signatures"]),
        profiles=np.array(description["profiles"], np.float32),
        tissues=tuple(description["tissues"]),
        priors=np.array(description["priors"], np.float32),
        assay_tables=AssayTables(**description["assay_tables"]),
        assay_types=tuple(description["assay_types"]),
        processes=tuple(ProcessDefinition(**_convert_lists(process)) for process in processes),
        artefacts=tuple(ArtefactDefinition(**_convert_lists(item)) for item in description["artefacts"]),
        has_quantile_assignment=description["has_quantile_assignment"],
        config=ModelConfig(**_convert_lists(config)),
        seed=description["seed"],
        weights={name: array.astype(np.float32) for name, array in tensors.items()},
        calibration=tuple(CalibrationPoint(*point) for point in description["calibration"]),
        validation=description["validation"],
        training_hashes=tuple(description["training_hashes"]),
    )


def _convert_lists(fields: Description) -> Description:
    """JSON has no tuples: restore them."""
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}


def _hash_contents(text: str, tensors: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256(text.encode())
    for name in sorted(tensors):
        digest.update(name.encode() + tensors[name].tobytes())
    return digest.hexdigest()
