"""Checkpoints of a long run, from which the same command resumes."""

import hashlib
import shutil
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from mutaprint.common.version import __version__
from mutaprint.io.output_directory import stage_output_file

type Arrays = dict[str, np.ndarray]


class Checkpoints:
    """Named sets of arrays in `directory`, visible only to a run with the same `identity`.

    The identity is everything that determines the result: arrays, and values with a stable repr.
    With no directory, nothing is kept.
    """

    def __init__(self, directory: str | PathLike[str] | None, *identity: object) -> None:
        digest = hashlib.sha256(__version__.encode())
        for part in identity:
            digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
        self._directory = None if directory is None else Path(directory) / digest.hexdigest()[:16]

    def load(self, name: str) -> Arrays | None:
        if self._directory is None:
            return None
        try:
            return load_file(self._directory / f"{name}.safetensors")
        except FileNotFoundError, SafetensorError:
            return None

    def save(self, name: str, arrays: Mapping[str, np.ndarray]) -> None:
        if self._directory is not None:
            with stage_output_file(self._directory / f"{name}.safetensors") as temporary_path:
                temporary_path.write_bytes(
                    save({key: np.array(value, order="C") for key, value in arrays.items()})
                )


def get_checkpoint_directory(output: Path) -> Path:
    """Return the directory of the checkpoints for `output`."""
    output = output.resolve()
    return (output if output.is_dir() else output.parent) / f".{output.name}.mutaprint-resume"


def remove_checkpoints(directory: Path) -> None:
    """Remove a checkpoint directory, once the results are saved."""
    with suppress(FileNotFoundError):
        shutil.rmtree(directory)
