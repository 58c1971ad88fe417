"""The model that a user names, or else a bundled one."""

from functools import cache
from os import PathLike

from mutaprint.common.errors import InputError
from mutaprint.io.model_files import load_model
from mutaprint.resources.models import BUNDLED_MODELS, DEFAULT_MODEL, get_bundled_model_path
from mutaprint.schema.model import Model
from mutaprint.schema.mutation_types import MutationType

type ModelSource = str | PathLike[str] | Model


def is_bundled_model_name(source: ModelSource | None) -> bool:
    return isinstance(source, str) and source in BUNDLED_MODELS


def resolve_model(source: ModelSource) -> Model:
    """A `Model` from a path, a `TrainResult` or a `Model`."""
    model = getattr(source, "model", source)
    return model if isinstance(model, Model) else load_model(source)  # type: ignore[arg-type]


@cache
def find_bundled_model(mutation_type: MutationType, name: str = DEFAULT_MODEL) -> Model | None:
    """The bundled model of the type that `mutation_type` collapses to, if there is one."""
    path = get_bundled_model_path(mutation_type.root.name, name)
    return load_model(path) if path.exists() else None


def load_bundled_model(mutation_type: MutationType, source: str, name: str = DEFAULT_MODEL) -> Model:
    """`source` is the input that has `mutation_type`, for the error if no model is bundled."""
    if model := find_bundled_model(mutation_type, name):
        return model
    raise InputError(f"{source}: no model is bundled for {mutation_type.name} channels; give a model's file")
