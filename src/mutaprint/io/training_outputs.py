"""The files that `train` writes: a model, and companion files named after it."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import pandas as pd

from mutaprint.common.errors import OutputError
from mutaprint.io.model_files import check_model_destination, save_model
from mutaprint.io.output_directory import stage_output_file
from mutaprint.io.provenance import hash_file
from mutaprint.io.tsv import write_tsv
from mutaprint.schema.model import Model

# By suffix, text in the first two lines of each companion file. Release 0.1.0 wrote no manifest.
_COMPANION_MARKERS = {
    "loss.svg": b"<svg",
    "loss.tsv": b"epoch\ttraining_loss\tvalidation_loss\n",
    "split.tsv": b"sample\ttissue\tpatient\tsplit\n",
    "search.tsv": b"\tloss\tbest_epoch\n",
}


def resolve_model_path(output: Path) -> Path:
    return output / "model.safetensors" if output.is_dir() else output


def check_training_outputs(model_path: Path, input_paths: Iterable[Path], *, has_search: bool) -> None:
    """Raise if writing the model and its companions would replace an input, or a file of the user's."""
    check_model_destination(model_path)
    suffixes = [suffix for suffix in _COMPANION_MARKERS if has_search or suffix != "search.tsv"]
    companions = {suffix: _get_companion_path(model_path, suffix) for suffix in suffixes}
    for input_path in input_paths:
        for path in (model_path, *companions.values()):
            if _is_same_file(path, input_path):
                raise OutputError(f"{path}: is an input of this run; choose another `output`")
    for suffix, path in companions.items():
        if os.path.lexists(path) and not _is_unedited_companion(model_path, suffix):
            raise OutputError(
                f"{path}: was not written by mutaprint train, or was edited since; "
                "move it or choose another `output`"
            )


def save_training_outputs(
    model: Model, model_path: Path, companions: Mapping[str, pd.DataFrame | str], input_paths: Iterable[Path]
) -> None:
    """Write the model and `companions` (contents by suffix), and remove an earlier run's other companions."""
    input_paths = list(input_paths)
    check_training_outputs(model_path, input_paths, has_search="search.tsv" in companions)
    stale_paths = [
        _get_companion_path(model_path, suffix)
        for suffix in _COMPANION_MARKERS
        if suffix not in companions and _is_unedited_companion(model_path, suffix)
    ]
    # The companions are staged first and published last, so a failed write replaces nothing.
    with ExitStack() as stack:
        hashes = {}
        for suffix, content in companions.items():
            temporary_path = stack.enter_context(stage_output_file(_get_companion_path(model_path, suffix)))
            if isinstance(content, str):
                temporary_path.write_text(content, encoding="utf-8")
            else:
                write_tsv(content, temporary_path)
            hashes[suffix] = hash_file(temporary_path)
        manifest_path = stack.enter_context(stage_output_file(_get_manifest_path(model_path)))
        manifest_path.write_text(json.dumps(hashes), encoding="utf-8")
        save_model(model, model_path)
    for path in stale_paths:
        if not any(_is_same_file(path, input_path) for input_path in input_paths):
            path.unlink()


def _get_companion_path(model_path: Path, suffix: str) -> Path:
    return model_path.with_name(f"{model_path.name}.{suffix}")


def _get_manifest_path(model_path: Path) -> Path:
    """The companions' hashes are not in the model file, which a workflow engine deletes before a rerun."""
    return model_path.with_name(f".{model_path.name}.mutaprint.json")


def _is_same_file(first: Path, second: Path) -> bool:
    return first.exists() and second.exists() and first.samefile(second)


def _is_unedited_companion(model_path: Path, suffix: str) -> bool:
    path = _get_companion_path(model_path, suffix)
    if not path.is_file():
        return False
    with suppress(OSError, ValueError, AttributeError):
        return json.loads(_get_manifest_path(model_path).read_bytes()).get(suffix) == hash_file(path)
    with path.open("rb") as file:
        return model_path.exists() and _COMPANION_MARKERS[suffix] in file.readline(1000) + file.readline(1000)
