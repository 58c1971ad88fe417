"""Downloading a named build, as UCSC's 2bit file, into the user's cache."""

import hashlib
import io
import os
import re
from contextlib import ExitStack
from pathlib import Path

lazy import gdown
lazy import requests
lazy from filelock import FileLock

from mutaprint.common.errors import InputError, OutputError
from mutaprint.common.progress import Advance, show_progress
from mutaprint.io.cache import get_cache_directory, is_intact, write_checksum
from mutaprint.resources.genome_builds import GenomeBuild

DEFAULT_BASE_URL = "https://hgdownload.soe.ucsc.edu/goldenPath"
TIMEOUT_SECONDS, RETRY_COUNT = 60, 3


def download_genome(build: GenomeBuild) -> Path:
    """Return the cached 2bit file of `build`. An interrupted download resumes; a damaged file is replaced."""
    path = get_cache_directory() / "genomes" / f"{build.ucsc_name}.2bit"
    if is_intact(path):
        return path
    base_url = (os.environ.get("MUTAPRINT_GENOME_URL") or DEFAULT_BASE_URL).rstrip("/")
    directory_url = f"{base_url}/{build.ucsc_name}/bigZips"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not is_intact(path):  # Another process may have held the lock first.
                _download_verified(directory_url, path, f"Downloading {build.name}, once")
    except (requests.RequestException, gdown.exceptions.DownloadError) as error:
        raise InputError(
            f"{directory_url}/{path.name}: the download failed ({str(error).partition('\n')[0][:200]}); "
            "run the command again to resume it, or give `genome` a FASTA or 2bit file"
        ) from None
    except OSError as error:
        raise OutputError(
            f"{path.parent}: the genome cannot be written here ({error.strerror}); "
            "set MUTAPRINT_CACHE to a directory with free space"
        ) from None
    return path


def _download_verified(directory_url: str, path: Path, label: str) -> None:
    url = f"{directory_url}/{path.name}"
    expected_checksum = _fetch_checksum(f"{directory_url}/md5sum.txt", path.name)
    path.unlink(missing_ok=True)
    try:
        checksum = _download_file(url, path, label)
    except gdown.exceptions.DownloadError as error:
        if "byte range" not in str(error):
            raise
        # A server that cannot resume would otherwise fail every later run.
        for partial_path in path.parent.glob(f"{path.name}*.part"):
            partial_path.unlink()
        checksum = _download_file(url, path, label)
    if checksum != expected_checksum:
        path.unlink()
        raise InputError(
            f"{url}: the download's MD5 checksum is {checksum}, "
            f"not the published {expected_checksum}; it was deleted, so run the command again"
        )
    write_checksum(path)


def _download_file(url: str, path: Path, label: str) -> str:
    """Download `url`, resuming from any partial file beside `path`, and return its MD5 checksum."""
    digest, byte_count = hashlib.md5(usedforsecurity=False), 0
    advance: Advance | None = None
    with ExitStack() as stack:

        def update_progress(downloaded_bytes: int, total_bytes: int | None) -> None:
            nonlocal advance, byte_count
            advance = advance or stack.enter_context(show_progress(label, total_bytes))
            advance(downloaded_bytes - byte_count)
            byte_count = downloaded_bytes

        gdown.download(
            url,
            str(path),
            resume=True,
            retries=RETRY_COUNT,
            hasher=digest,
            progress=update_progress,
            quiet=True,
            use_cookies=False,
            timeout=TIMEOUT_SECONDS,
        )
    return digest.hexdigest()


def _fetch_checksum(url: str, file_name: str) -> str:
    listing = io.BytesIO()
    gdown.download(url, listing, quiet=True, use_cookies=False, timeout=TIMEOUT_SECONDS)
    pattern = rf"(?m)^([0-9a-f]{{32}}) +\*?(?:\./)?{re.escape(file_name)}\s*$"
    if not (match := re.search(pattern.encode(), listing.getvalue())):
        raise InputError(f"{url}: lists no checksum for {file_name}; give `genome` a FASTA or 2bit file")
    return match[1].decode()
