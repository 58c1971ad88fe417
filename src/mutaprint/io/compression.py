"""Opening input files, compressed or not."""

import lzma
import zlib
from collections.abc import Iterator
from compression.zstd import ZstdError
from contextlib import contextmanager
from io import BufferedReader, FileIO
from pathlib import Path
from typing import BinaryIO

lazy from isal import igzip_lib
lazy from xopen import xopen

from mutaprint.common.errors import InputError, MutaprintError


@contextmanager
def open_input(path: Path) -> Iterator[BinaryIO]:
    """Open `path` for reading bytes. An OSError in the block becomes an InputError that names `path`."""
    try:
        raw = FileIO(path)
        raw.name = ""  # Without a name, xopen goes by the content and not by a misleading suffix.
        with BufferedReader(raw) as file:
            yield file
    except MutaprintError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from None


@contextmanager
def decompress(file: BinaryIO, source: object) -> Iterator[BinaryIO]:
    """Yield the content of `file`: plain, gzip, bzip2, xz or Zstandard. Errors name `source`."""
    try:
        yield xopen(file, "rb", threads=0)
    # The stubs of isal declare IsalError as an instance.
    except (EOFError, OSError, zlib.error, lzma.LZMAError, ZstdError, igzip_lib.IsalError) as error:  # type: ignore[misc]
        if isinstance(error, MutaprintError) or getattr(error, "errno", None):
            raise
        raise InputError(f"{source}: the compressed file is truncated or damaged ({error})") from None


@contextmanager
def open_decompressed(path: Path) -> Iterator[BinaryIO]:
    """Open `path` for reading its decompressed bytes."""
    with open_input(path) as file, decompress(file, path) as stream:
        yield stream
