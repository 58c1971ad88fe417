"""The provenance of a result, as recorded in run.json."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, cast

lazy import pandas as pd

from mutaprint.common.calls import get_current_call
from mutaprint.common.version import __version__

RESULT_FORMAT = 1


@dataclass(frozen=True)
class Run:
    """A command's options, and the hash of each input as it was when read."""

    command: str
    options: dict[str, Any]
    inputs: dict[str, str]
    input_paths: tuple[Path, ...]
    details: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    """Shared with the call in progress, so later warnings are included."""

    def to_json(self) -> dict[str, Any]:
        return {
            "format": RESULT_FORMAT,
            "version": __version__,
            "command": self.command,
            "seed": self.options.get("seed"),
            "options": self.options,
            "inputs": self.inputs,
            "warnings": self.warnings,
            **self.details,
        }


def describe_run(
    command: str,
    options: Mapping[str, Any],
    inputs: Iterable[object],
    known_hashes: Mapping[Path, str] | None = None,
    **details: Any,
) -> Run:
    """Record the call in progress. `options` adds resolved values to its arguments.

    Inputs are paths or DataFrames; anything else, such as None, is ignored. `known_hashes` has the
    SHA-256 of the files that need not be read again.
    """
    hashes, paths = {}, []
    for index, source in enumerate(inputs):
        if hasattr(source, "columns"):
            hashes[f"table {index + 1}"] = _hash_table(cast("pd.DataFrame", source))
        elif isinstance(source, str | PathLike) and Path(source).is_file():
            known_hash = (known_hashes or {}).get(Path(source))
            hashes[str(source)] = f"sha256:{known_hash}" if known_hash else hash_file(Path(source))
            paths.append(Path(source).resolve())
    call = get_current_call()
    serialized = {name: _convert_to_json(value) for name, value in {**call.options, **options}.items()}
    return Run(command, serialized, hashes, tuple(paths), details, call.warnings)


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()


def _hash_table(table: pd.DataFrame) -> str:
    digest = hashlib.sha256(repr((table.index.tolist(), table.columns.tolist())).encode())
    values = table.to_numpy()
    digest.update(repr(values.tolist()).encode() if values.dtype == object else values.tobytes())
    return "sha256:" + digest.hexdigest()


def _convert_to_json(value: object) -> object:
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        return [_convert_to_json(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): _convert_to_json(item) for key, item in value.items()}
    return str(value) if isinstance(value, PathLike | range) else f"<{type(value).__name__}>"
