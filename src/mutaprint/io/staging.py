"""Temporary directories beside an output, which do not outlive a killed process."""

import hashlib
import shutil
import subprocess
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy from filelock import FileLock

_LOCK_NAME = "lock"
# Standard input reaches its end when the parent exits, however it does.
_WATCHDOG_SCRIPT = "import sys; sys.stdin.read(); import shutil; shutil.rmtree(sys.argv[1], True)"


@contextmanager
def create_staging_directory(parent: Path, output_name: str) -> Iterator[Path]:
    """Yield an empty directory under `parent` for the output of this name, and remove it afterwards.

    After SIGKILL a watchdog process removes it; if that is killed too, the next run does.
    """
    directory = parent / f"{_get_prefix(output_name)}{uuid.uuid4().hex[:12]}.partial"
    with subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _WATCHDOG_SCRIPT, directory],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watchdog:
        try:
            directory.mkdir(parents=True)
            with FileLock(directory / _LOCK_NAME):
                (directory / "files").mkdir()
                yield directory / "files"
        finally:
            shutil.rmtree(directory, ignore_errors=True)
            watchdog.kill()


def remove_abandoned_staging(parent: Path, output_name: str | None = None) -> None:
    """Remove the staging directories in `parent` that no process holds: of one output, or of all."""
    prefix = ".mutaprint-" if output_name is None else _get_prefix(output_name)
    for directory in parent.glob(f"{prefix}*.partial"):
        with suppress(OSError):  # Includes the timeout of a lock that is held.
            # A run that has not yet taken its lock has written nothing.
            if not directory.is_symlink() and any(path.name != _LOCK_NAME for path in directory.iterdir()):
                with FileLock(directory / _LOCK_NAME, timeout=0):
                    shutil.rmtree(directory)


def _get_prefix(output_name: str) -> str:
    return f".mutaprint-{hashlib.sha256(output_name.encode(errors='replace')).hexdigest()[:8]}-"
