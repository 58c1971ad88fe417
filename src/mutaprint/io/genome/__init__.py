"""Reference genomes, memory-mapped: bases by contig and position, a whole array at a time."""

from os import PathLike
from pathlib import Path

from mutaprint.common.errors import InputError, format_truncated_list
from mutaprint.io.compression import open_input
from mutaprint.io.genome.base import BASE_CODES, OUTSIDE, UNKNOWN, Genome
from mutaprint.io.genome.contigs import normalize_contig_name
from mutaprint.resources.genome_builds import find_build, list_downloadable_builds
lazy from mutaprint.io.genome.download import download_genome
lazy from mutaprint.io.genome.fasta import open_fasta
lazy from mutaprint.io.genome.two_bit import BYTE_ORDERS, TwoBitGenome

__all__ = ["BASE_CODES", "OUTSIDE", "UNKNOWN", "Genome", "normalize_contig_name", "open_genome"]


def open_genome(genome: str | PathLike[str]) -> Genome:
    """Open a FASTA (plain or compressed) or 2bit file, or else the build of that name, downloaded once."""
    path = Path(genome)
    if not path.is_file():
        build = find_build(str(genome))
        if not (build and build.ucsc_name):
            builds = format_truncated_list(list_downloadable_builds(), 10)
            raise InputError(f"{path}: `genome` is neither a file nor one of the builds {builds}")
        path = download_genome(build)
    with open_input(path) as file:
        magic = file.read(4)
    return TwoBitGenome(path) if magic in BYTE_ORDERS else open_fasta(path, not magic.startswith(b">"))
