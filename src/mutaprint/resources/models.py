"""The bundled model files, and the constants that model format 1 left out of the file."""

import json
from pathlib import Path
from typing import Any

from mutaprint.resources.tables import RESOURCE_DIRECTORY

DEFAULT_MODEL, PCAWG_MODEL = BUNDLED_MODELS = ("default", "pcawg")
_MODEL_DIRECTORY = RESOURCE_DIRECTORY / "model_files"


def get_bundled_model_path(mutation_class: str, name: str = DEFAULT_MODEL) -> Path:
    """The file of one of BUNDLED_MODELS. A mutation class that `name` does not retrain has PCAWG_MODEL's."""
    path = _MODEL_DIRECTORY / name / f"{mutation_class}.safetensors"
    return path if path.exists() else _MODEL_DIRECTORY / PCAWG_MODEL / path.name


def load_format_1_constants() -> dict[str, Any]:
    """The metadata of format 2 that release 0.1.0 kept in its code. The file is frozen."""
    return json.loads((_MODEL_DIRECTORY / "format_1_constants.json").read_bytes())
