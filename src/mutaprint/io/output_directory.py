"""Atomic output that never replaces a file that mutaprint did not write, or that was edited since."""

import json
import os
import shutil
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

lazy from filelock import FileLock

from mutaprint.common.errors import MutaprintError, OutputError, format_truncated_list
from mutaprint.common.progress import log
from mutaprint.io.provenance import Run, hash_file
from mutaprint.io.staging import create_staging_directory, remove_abandoned_staging

RUN_FILE_NAME = "run.json"
# A copy of the outputs' hashes, which survives when a workflow engine deletes run.json.
MANIFEST_NAME = ".mutaprint.json"
# The main outputs of each command. Other files are checked when the results are saved.
_MAIN_OUTPUTS = {
    "count": ("summary.tsv", "SBS96.tsv"),
    "fit": ("exposures.tsv", "assignment.tsv", "estimates.tsv", "samples.tsv", "findings.tsv"),
    "discover": ("signatures.tsv", "exposures.tsv"),
    "compare": ("similarity.tsv", "matches.tsv", "parts.tsv"),
    "associate": ("associations.tsv",),
    "evaluate": ("scores.tsv", "bias.tsv"),
}
# A table that only this command writes, and its first columns: they identify results that have no record.
_MARKER_FILES = {
    "count": ("summary.tsv", b"sample\trecords\tcounted\t"),
    "fit": ("estimates.tsv", b"sample\tsignature\tshare\tmutations"),
}
_BACKUP_NAME = "previous-results"
_LOCK_NAME = ".mutaprint.lock"


@dataclass(frozen=True)
class _History:
    """What the last run of each command wrote in a directory, by command."""

    records: dict[str, dict[str, Any]]
    hashes: dict[str, dict[str, str]]
    """By relative path."""


def check_output_directory(
    directory: str | PathLike[str], command: str = "", arguments: Mapping[str, object] | None = None
) -> None:
    """Raise, before any computation, if `command` with these `arguments` could not write to `directory`."""
    existing = next(path for path in (Path(directory), *Path(directory).absolute().parents) if path.exists())
    if not existing.is_dir():
        raise OutputError(f"{existing}: is a file, not a directory; choose another `output`")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise OutputError(f"{existing}: is read-only; choose another `output`")
    if command not in _MAIN_OUTPUTS:
        return
    arguments, target = arguments or {}, Path(directory).resolve()
    values = [
        item
        for value in arguments.values()
        for item in (value if isinstance(value, list | tuple) else [value])
    ]
    input_paths = {Path(os.path.realpath(value)) for value in values if isinstance(value, str | PathLike)}
    with _translate_os_errors(directory):
        history = _read_history(target)
        names = list(_MAIN_OUTPUTS[command])
        if command != "count" and arguments.get("report", True):
            names.append("report.html")
        _check_replaceable(target, dict.fromkeys(names), command, history, input_paths)


def list_recorded_outputs(directory: Path) -> set[str]:
    """Return the names in `directory` of the files and subdirectories that any command wrote there."""
    names = {RUN_FILE_NAME, _BACKUP_NAME}
    with suppress(OutputError, OSError):
        for hashes in _read_history(directory).hashes.values():
            names.update(name.partition("/")[0] for name in hashes)
    return names


@contextmanager
def stage_output_directory(directory: str | PathLike[str], run: Run) -> Iterator[Path]:
    """Yield a temporary directory; on success its files and run.json move to `directory`.

    They replace the unedited files of the same command's last run there, and nothing else.
    """
    target = Path(directory).resolve()
    check_output_directory(directory)
    with _translate_os_errors(directory):
        remove_abandoned_staging(target)
        remove_abandoned_staging(target.parent, target.name)
        with create_staging_directory(target if target.is_dir() else target.parent, target.name) as staging:
            yield staging
            paths = sorted(path for path in staging.rglob("*") if path.is_file())
            hashes = {path.relative_to(staging).as_posix(): hash_file(path) for path in paths}
            if not _publish_new_directory(staging, target, hashes, run):
                with FileLock(target / _LOCK_NAME):
                    _publish_into_directory(staging, target, hashes, run)


@contextmanager
def stage_output_file(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path; on success the file there replaces `path`."""
    temporary_path = Path(path).parent / f".mutaprint-{uuid.uuid4().hex[:12]}.partial"
    with _translate_os_errors(path):
        try:
            temporary_path.parent.mkdir(parents=True, exist_ok=True)
            yield temporary_path
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)


@contextmanager
def _translate_os_errors(path: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except MutaprintError:
        raise
    except OSError as error:
        raise OutputError(
            f"{path}: cannot be written ({error.strerror or error}); "
            "free some space or choose another `output`"
        ) from None


def _read_history(target: Path) -> _History:
    records, hashes = {}, {}
    if (target / RUN_FILE_NAME).exists():
        try:
            record = json.loads((target / RUN_FILE_NAME).read_bytes())
            records = {**record.pop("other_runs", {}), record["command"]: record}
            hashes = {command: dict(record["files"]) for command, record in records.items()}
        except ValueError, KeyError, TypeError, AttributeError:
            raise OutputError(
                f"{target}: holds a {RUN_FILE_NAME} that is not mutaprint's; choose another `output`"
            ) from None
    with suppress(OSError, ValueError, TypeError, AttributeError):
        manifest = json.loads((target / MANIFEST_NAME).read_bytes())
        hashes = {command: dict(files) for command, files in manifest.items()} | hashes
    return _History(records, hashes)


def _check_replaceable(
    target: Path,
    incoming: Mapping[str, str | None],
    command: str,
    history: _History,
    input_paths: Collection[Path],
) -> None:
    """Raise if writing `incoming` (hashes by name, where known) would destroy a user's file."""
    recorded = history.hashes.get(command, {})
    present = [name for name in incoming if os.path.lexists(target / name)]
    if inputs := [name for name in present if (target / name).resolve() in input_paths]:
        raise OutputError(
            f"{target}: the results would replace the input {format_truncated_list(inputs)}; "
            "rename it or choose another `output`"
        )
    if _has_unrecorded_results(target, command, history):
        return
    different = [name for name in present if not _has_hash(target / name, recorded.get(name), incoming[name])]
    if foreign := [name for name in different if name not in recorded]:
        raise OutputError(
            f"{target}: holds {format_truncated_list(foreign)}, which mutaprint {command} did not write; "
            "move that away or choose another `output`"
        )
    if different:
        raise OutputError(
            f"{target}: {format_truncated_list(different)} was edited after mutaprint {command} wrote it; "
            "move or delete that, or choose another `output`"
        )


def _has_unrecorded_results(target: Path, command: str, history: _History) -> bool:
    """Whether `command` wrote here and its hashes are gone: release 0.1.0 had them only in run.json."""
    if command in history.hashes or command not in _MARKER_FILES or os.path.lexists(target / _BACKUP_NAME):
        return False
    name, header = _MARKER_FILES[command]
    with suppress(OSError), (target / name).open("rb") as file:
        return file.read(len(header)) == header
    return False


def _copy_to_backup(target: Path, names: Collection[str], run: Run) -> None:
    """Copy the files that are about to be replaced, as nothing shows whether they were edited."""
    (target / _BACKUP_NAME).mkdir()
    (target / _BACKUP_NAME / MANIFEST_NAME).write_text("{}\n")  # Marks its mutations.tsv as no input.
    for name in names:
        if (target / name).is_file():
            (target / _BACKUP_NAME / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(target / name, target / _BACKUP_NAME / name)
    _add_warning(
        run,
        f"{target}: held results of {run.command} without a {RUN_FILE_NAME}. Those that this run replaces "
        f"are now in {_BACKUP_NAME}/; any others were left as they are",
    )


def _add_warning(run: Run, message: str) -> None:
    log.warning(message)
    if message not in run.warnings:
        run.warnings.append(message)


def _has_hash(path: Path, *hashes: str | None) -> bool:
    return any(hashes) and path.is_file() and hash_file(path) in hashes


def _write_records(staging: Path, hashes: dict[str, str], run: Run, history: _History) -> None:
    record = {**run.to_json(), "files": hashes}
    if others := {command: other for command, other in history.records.items() if command != run.command}:
        record["other_runs"] = others
    for name, content in ((RUN_FILE_NAME, record), (MANIFEST_NAME, history.hashes | {run.command: hashes})):
        text = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
        (staging / name).write_text(text, encoding="utf-8", errors="replace")


def _publish_new_directory(staging: Path, target: Path, hashes: dict[str, str], run: Run) -> bool:
    if target.exists():
        return False
    _write_records(staging, hashes, run, _History({}, {}))
    try:
        staging.rename(target)
    except OSError:
        if not target.is_dir():  # Otherwise a concurrent run has just created it.
            raise
        return False
    return True


def _publish_into_directory(staging: Path, target: Path, hashes: dict[str, str], run: Run) -> None:
    history = _read_history(target)
    _check_replaceable(target, hashes, run.command, history, run.input_paths)
    earlier = history.hashes.get(run.command, {})
    # A link, or a name that leaves the directory, is not this directory's to delete.
    paths = {name: target / name for name in earlier if name not in hashes and not Path(name).is_absolute()}
    leftovers = {name: path for name, path in paths.items() if path.is_file() and path.resolve() == path}
    stale = [
        name
        for name, path in leftovers.items()
        if path not in run.input_paths and _has_hash(path, earlier[name])
    ]
    if kept := [name for name in leftovers if name not in stale]:
        names = format_truncated_list(kept)
        _add_warning(run, f"{target}: kept {names} of an earlier run, as it was edited or is an input")
    if _has_unrecorded_results(target, run.command, history):
        _copy_to_backup(target, hashes, run)
    _write_records(staging, hashes, run, history)
    # In this order the manifest describes the files that are present, wherever the process is killed.
    outgoing = [*stale, *hashes, RUN_FILE_NAME, MANIFEST_NAME]
    _swap_files(staging, target, [MANIFEST_NAME, *hashes, RUN_FILE_NAME], outgoing)


def _swap_files(staging: Path, target: Path, incoming: list[str], outgoing: list[str]) -> None:
    """Move the old files out and the new ones in, and roll back if interrupted."""
    backup = staging.with_name("replaced")
    moves = [(target / name, backup / name) for name in outgoing if os.path.lexists(target / name)]
    moves += [(staging / name, target / name) for name in incoming]
    started = []
    try:
        for source, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            started.append((source, destination))
            source.replace(destination)
    except BaseException:
        for source, destination in reversed(started):
            if not os.path.lexists(source):
                destination.replace(source)
        raise
    for directory in sorted(
        {parent for name in outgoing for parent in Path(name).parents[:-1]}, reverse=True
    ):
        with suppress(OSError):  # Only an empty directory is removed.
            (target / directory).rmdir()
