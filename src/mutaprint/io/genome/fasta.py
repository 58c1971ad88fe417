"""FASTA genomes. Indexes and decompressed copies go in the user's cache, never beside the genome."""

import hashlib
import os
import shutil
from pathlib import Path

import numpy as np
lazy import pyfaidx
lazy from filelock import FileLock

from mutaprint.common.errors import InputError, OutputError
from mutaprint.common.progress import log, show_progress
from mutaprint.io.cache import get_cache_directory, is_intact, write_checksum
from mutaprint.io.compression import decompress, open_decompressed
from mutaprint.io.genome.base import BASE_CODES, Genome
from mutaprint.io.genome.fasta_index import FastaIndex, read_index

MAX_GENOME_BYTES = 32 << 30
# DNA compresses about fourfold, and the longest runs of N in real assemblies are well under this size.
MAX_COMPRESSION_RATIO, RATIO_GRACE_BYTES = 300, 4 << 30

_CHUNK_BYTES = 8 << 20
_CODES = np.frombuffer(BASE_CODES, np.uint8)


class FastaGenome(Genome):
    def __init__(self, path: Path, fasta_path: Path, index: FastaIndex) -> None:
        super().__init__(path, fasta_path, index.names, index.lengths)
        self._offsets, self._line_bases = index.offsets, index.line_bases
        self._newline_bytes = index.line_bytes - index.line_bases
        # Nearly always one width serves all contigs, and dividing by a scalar is several times faster.
        width = int(index.line_bases.max())
        has_one_width = ((index.line_bases == width) | (index.line_bases >= index.lengths)).all()
        self._common_width = width if has_one_width else None

    def _read_bases(self, contigs: np.ndarray, positions: np.ndarray) -> np.ndarray:
        offsets = positions // (self._common_width or self._line_bases[contigs])
        offsets *= self._newline_bytes[contigs]
        offsets += positions
        offsets += self._offsets[contigs]
        return _CODES.take(self._bytes.take(offsets))


def open_fasta(path: Path, is_compressed: bool) -> FastaGenome:
    """Use the index beside a plain file if it describes that file, or else the one in the cache."""
    if not is_compressed and (index := read_index(path.with_name(path.name + ".fai"), path)):
        return FastaGenome(path, path, index)
    directory = _get_cache_entry(path)
    fasta_path, index_path = directory / "genome.fa" if is_compressed else path, directory / "genome.fai"
    if not _is_cached(path, fasta_path, index_path):
        _fill_cache(path, fasta_path, index_path)
    if not (index := read_index(index_path, fasta_path)):
        raise InputError(f"{path}: this FASTA holds no sequence, or its lines are irregular")
    return FastaGenome(path, fasta_path, index)


def _get_cache_entry(path: Path) -> Path:
    """Return a directory for this version of the file, inside one for its path."""
    status, path_hash = path.stat(), hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]
    version = f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
    return get_cache_directory() / "genomes" / path_hash / version


def _is_cached(path: Path, fasta_path: Path, index_path: Path) -> bool:
    return is_intact(index_path) and (fasta_path == path or is_intact(fasta_path))


def _fill_cache(path: Path, fasta_path: Path, index_path: Path) -> None:
    with open_decompressed(path) as stream:
        if stream.read(1) != b">":
            raise InputError(f"{path}: not a genome in FASTA or 2bit format")
    versions_directory = index_path.parent.parent
    try:
        versions_directory.mkdir(parents=True, exist_ok=True)
        with FileLock(versions_directory / "lock"):
            if _is_cached(path, fasta_path, index_path):  # Another process held the lock first.
                return
            if index_path.exists():
                log.info(f"The cache of {path} is damaged or outdated, and is being rebuilt")
            for directory in filter(Path.is_dir, list(versions_directory.iterdir())):
                shutil.rmtree(directory)
            _write_entry(path, fasta_path, index_path)
    except OSError as error:
        raise OutputError(
            f"{versions_directory}: the genome's index cannot be written here ({error.strerror}); "
            "set MUTAPRINT_CACHE to a directory with free space"
        ) from None


def _write_entry(path: Path, fasta_path: Path, index_path: Path) -> None:
    index_path.parent.mkdir()
    try:
        if fasta_path != path:
            _decompress_genome(path, fasta_path)
            write_checksum(fasta_path)
        with show_progress("Indexing the genome, once", None):
            pyfaidx.Faidx(str(fasta_path), indexname=str(index_path)).close()
        write_checksum(index_path)
    except InputError:
        raise
    except (pyfaidx.FastaIndexingError, ValueError, IndexError) as error:
        raise InputError(f"{path}: this FASTA cannot be indexed: {str(error)[:200]}") from None
    finally:
        if not is_intact(index_path):
            shutil.rmtree(index_path.parent, ignore_errors=True)


def _decompress_genome(path: Path, fasta_path: Path) -> None:
    progress_bar = show_progress("Decompressing the genome, once", path.stat().st_size)
    with (
        path.open("rb") as file,
        decompress(file, path) as stream,
        fasta_path.open("wb") as target,
        progress_bar as advance,
    ):
        offset = 0
        while chunk := stream.read(_CHUNK_BYTES):
            target.write(chunk)
            advance(file.tell() - offset)
            offset = file.tell()
            if target.tell() > min(MAX_GENOME_BYTES, max(RATIO_GRACE_BYTES, offset * MAX_COMPRESSION_RATIO)):
                raise InputError(f"{path}: decompresses to more than a genome should; give it decompressed")
