"""The files that a catalogue's path or name stands for."""

import re
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from mutaprint.common.errors import InputError, UsageError
from mutaprint.io.grids import TableSource
from mutaprint.io.output_directory import RUN_FILE_NAME
from mutaprint.resources.catalogues import CATALOGUE_DIRECTORY, list_bundled_catalogues
from mutaprint.schema.mutation_types import MUTATION_TYPES

_COSMIC_NAME = re.compile(r"cosmic[-_]?v?(\d+(?:\.\d+)?)", re.IGNORECASE)
# COSMIC publishes structural variant signatures for GRCh38 alone.
_COSMIC_FILES = (("SBS", "GRCh37"), ("DBS", "GRCh37"), ("ID", "GRCh37"), ("CN", "GRCh37"), ("SV", "GRCh38"))
_TABLE_NAME = re.compile(
    r"(?!\.|~\$|readme|licen[cs]e)(?!.*\.(annotations|misfit)\.).*\.(tsv|txt|csv|xlsx?)(\.gz)?", re.IGNORECASE
)


def expand_catalogue_source(source: TableSource) -> list[TableSource]:
    """The tables of a directory or of a named catalogue; any other source as it is. A path hides a name."""
    if not isinstance(source, str | PathLike) or Path(source).is_file():
        return [source]
    if Path(source).is_dir():
        return [*_list_directory(Path(source))]
    if str(source) in list_bundled_catalogues():
        return [*_list_directory(CATALOGUE_DIRECTORY / source)]
    if match := _COSMIC_NAME.fullmatch(str(source)):
        return [*_list_cosmic_files(match[1])]
    return [source]


def _list_directory(directory: Path) -> list[Path]:
    """A result directory's signatures, or else every table."""
    results = [directory / name / "signatures.tsv" for name in ("", *MUTATION_TYPES)]
    paths = [path for path in results if path.is_file()]
    if not paths and (directory / RUN_FILE_NAME).is_file():
        raise InputError(f"{directory}: is a result directory with no signatures.tsv; give one from discover")
    paths = paths or sorted(path for path in directory.iterdir() if _TABLE_NAME.fullmatch(path.name))
    if not paths:
        raise InputError(f"{directory}: has no signatures.tsv, and no other table of signatures")
    return paths


def _list_cosmic_files(version: str) -> list[Path]:
    # find_spec locates the package without importing it, which would take seconds.
    spec = find_spec("SigProfilerAssignment")
    if spec is None or not spec.submodule_search_locations:
        raise UsageError(
            f"cosmic-{version} is read from SigProfilerAssignment, which is not installed: "
            "install mutaprint[cosmic], or give the path of a COSMIC file"
        )
    root = Path(spec.submodule_search_locations[0], "data", "Reference_Signatures")
    paths = [root / build / f"COSMIC_v{version}_{prefix}_{build}.txt" for prefix, build in _COSMIC_FILES]
    if not paths[0].is_file():
        versions = sorted(
            path.name.split("_")[1][1:] for path in root.glob("GRCh37/COSMIC_v*_SBS_GRCh37.txt")
        )
        raise UsageError(
            f"the installed SigProfilerAssignment has no COSMIC {version}; it has {', '.join(versions)}"
        )
    return [path for path in paths if path.is_file()]
