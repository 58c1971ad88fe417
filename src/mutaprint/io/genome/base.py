"""The interface that FASTA and 2bit genomes share."""

import hashlib
import mmap
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path

import numpy as np

from mutaprint.io.genome.contigs import NUMBERED_SEX_CHROMOSOMES, can_be_human, normalize_contig_name
from mutaprint.resources.genome_builds import GenomeBuild, find_build_by_lengths, search_build
from mutaprint.schema.channels import BASES

# Bases are coded 0 to 3, in the order of BASES, so that the complement of b is 3 - b.
UNKNOWN = 4
OUTSIDE = 5
BASE_CODES: bytes = bytes(BASES.find(chr(byte).upper()[0]) % (UNKNOWN + 1) for byte in range(256))


class Genome(ABC):
    """Contigs are indexed in the file's order, and positions start at 0."""

    def __init__(self, path: Path, mapped_path: Path, names: list[str], lengths: np.ndarray) -> None:
        self.path, self.names, self.lengths = path, names, lengths
        with mapped_path.open("rb") as file:
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._bytes = np.frombuffer(self._map, np.uint8)

    @abstractmethod
    def _read_bases(self, contigs: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Return the codes at positions that lie inside their contigs."""

    def get_bases(self, contigs: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Return the code of each base, or OUTSIDE beyond the contig. `contigs` broadcasts to `positions`."""
        is_outside = (positions < 0) | (positions >= self.lengths[contigs])
        if not is_outside.any():
            return self._read_bases(contigs, positions)
        codes = self._read_bases(contigs, np.where(is_outside, 0, positions))
        return np.where(is_outside, np.uint8(OUTSIDE), codes)

    def find_contig(self, name: str) -> int:
        """Return the index of the contig with this name or an equivalent one, or -1."""
        key = normalize_contig_name(name)
        aliases = (name, key, NUMBERED_SEX_CHROMOSOMES.get(key, key))
        return next((self._indices[alias] for alias in aliases if alias in self._indices), -1)

    def release_pages(self) -> None:
        """Unmap the pages read so far, or a sweep would leave the whole genome resident."""
        if hasattr(mmap, "MADV_DONTNEED"):
            self._map.madvise(mmap.MADV_DONTNEED)

    def describe(self) -> dict[str, object]:
        """For run.json. Contig names and lengths identify a build without reading its bases."""
        contigs = "".join(
            f"{name}\t{length}\n" for name, length in zip(self.names, self.lengths, strict=True)
        )
        digest = hashlib.sha256(contigs.encode()).hexdigest()
        return {"path": str(self.path), "bases": int(self.lengths.sum()), "contigs": f"sha256:{digest}"}

    @cached_property
    def starts(self) -> np.ndarray:
        """Each contig's offset in the concatenation of all."""
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def build(self) -> GenomeBuild | None:
        """From the chromosomes' lengths, or else from a FASTA's first line or the file's name."""
        lengths = dict(zip(map(normalize_contig_name, self.names), self.lengths.tolist(), strict=True))
        first_line = self._map[:1000].partition(b"\n")[0] if self._map[:1] == b">" else b""
        return (
            find_build_by_lengths(lengths)
            or search_build(first_line.decode(errors="replace"))
            or search_build(self.path.name)
        )

    @property
    def is_human(self) -> bool:
        """False only if the build or the contigs' names are another species'."""
        return (
            self.build.is_human if self.build else can_be_human(set(map(normalize_contig_name, self.names)))
        )

    @cached_property
    def _indices(self) -> dict[str, int]:
        exact = {name: index for index, name in enumerate(self.names)}
        return {normalize_contig_name(name): index for name, index in exact.items()} | exact
