"""The user's cache directory, and checksums that detect damage to the files in it."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

lazy from platformdirs import user_cache_path


def get_cache_directory() -> Path:
    return Path(os.environ.get("MUTAPRINT_CACHE") or user_cache_path("mutaprint"))


def write_checksum(path: Path) -> None:
    """Mark `path` as complete, by storing its checksum beside it."""
    _write_record(path, _compute_checksum(path))


def is_intact(path: Path) -> bool:
    """Whether `path` is as `write_checksum` saw it. It is read again only if its size or times changed."""
    try:
        record = json.loads(_get_record_path(path).read_bytes())
        if record["status"] == _get_status(path):
            return True
        if record["sha256"] != _compute_checksum(path):
            return False
    except OSError, ValueError, LookupError, TypeError:
        return False
    with suppress(OSError):  # A copied cache may be read-only.
        _write_record(path, record["sha256"])
    return True


def _write_record(path: Path, checksum: str) -> None:
    temporary_path = path.with_name(f"{path.name}.{os.urandom(4).hex()}.partial")
    temporary_path.write_text(json.dumps({"sha256": checksum, "status": _get_status(path)}))
    temporary_path.replace(_get_record_path(path))


def _get_record_path(path: Path) -> Path:
    return path.with_name(path.name + ".checksum.json")


def _get_status(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _compute_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
