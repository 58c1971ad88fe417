"""BCF, converted to VCF text by htslib."""

from collections.abc import Iterable, Iterator
from itertools import batched
from pathlib import Path
from tempfile import TemporaryFile

lazy import pysam

from mutaprint.common.errors import InputError

_CHUNK_RECORDS = 10_000


def convert_bcf_file(path: Path) -> Iterator[bytes]:
    return _format_records(path, str(path.absolute()))


def convert_bcf_stream(path: Path, chunks: Iterable[bytes]) -> Iterator[bytes]:
    # htslib reads from a file descriptor. This file has no name, so it does not outlive the process.
    with TemporaryFile() as copy:
        copy.writelines(chunks)
        copy.seek(0)
        yield from _format_records(path, copy.fileno())


def _format_records(path: Path, file: str | int) -> Iterator[bytes]:
    try:
        pysam.set_verbosity(0)
        with pysam.VariantFile(file) as records:
            yield str(records.header).encode()
            for chunk in batched(map(str, records), _CHUNK_RECORDS, strict=False):
                yield "".join(chunk).encode()
    except ImportError:
        raise InputError(
            f"{path}: BCF needs pysam, which is not installed; pipe in `bcftools view`"
        ) from None
    except (OSError, ValueError, NotImplementedError) as error:
        raise InputError(f"{path}: the BCF file is truncated or damaged ({error})") from None
