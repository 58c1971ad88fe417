"""Finding the variant files among the paths that a user gives."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from mutaprint.common.errors import InputError
from mutaprint.io.output_directory import MANIFEST_NAME, RUN_FILE_NAME
from mutaprint.io.text import decode_text
from mutaprint.io.variants.blocks import read_blocks
from mutaprint.io.variants.layout import NotVariantsError, detect_layout, read_head
from mutaprint.io.variants.sample_names import is_anonymous_stream

_VARIANT_SUFFIX = re.compile(r"\.(vcf|maf|bcf)(\.(b?gz|bz2|xz|zst))?$", re.I)
_STUDY_MUTATION_FILES = ("data_mutations.txt", "data_mutations_extended.txt")


class VariantSource(NamedTuple):
    """A file to read. An optional one was found in a directory, and may be an index or a log."""

    path: Path
    byte_count: int
    is_optional: bool = False
    # The text of a table that is already in memory.
    content: bytes | None = None
    # Standard input or a pipe: only this process can read it, and only once.
    is_stream: bool = False


def is_variant_input(path: Path) -> bool:
    """True for a directory, a stream or a variant file, even a malformed one; false for a matrix."""
    if is_stream(path) or path.is_dir():
        return True
    if not path.is_file():
        return False
    has_variant_suffix = bool(_VARIANT_SUFFIX.search(path.name))
    with closing(read_blocks(path)) as blocks:
        try:
            first = next(blocks, None)
        except InputError:
            return has_variant_suffix
        if first is None:
            return has_variant_suffix
        try:
            detect_layout(
                path, read_head(path, chain([first], blocks if first.text.startswith(b"#") else ()))
            )
        except NotVariantsError:
            return False
        except InputError:
            return True
    return True


def is_stream(path: Path) -> bool:
    return is_anonymous_stream(path) or path.is_fifo()


def find_sources(paths: Iterable[Path]) -> list[VariantSource]:
    """Return the files given and those under the directories given, each once."""
    sources: dict[object, VariantSource] = {}
    for given_path in paths:
        if is_stream(given_path):
            sources[given_path] = VariantSource(given_path, 0, is_stream=True)
            continue
        for path, is_optional in _iterate_files(given_path) if given_path.is_dir() else [(given_path, False)]:
            if path.is_file():
                status = path.stat()
                identity = status.st_dev, status.st_ino, path.name
                sources.setdefault(identity, VariantSource(path, status.st_size, is_optional))
            elif not is_optional:
                raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    return list(sources.values())


def _iterate_files(directory: Path) -> Iterator[tuple[Path, bool]]:
    """Yield each file under `directory`, and whether it is optional."""

    def raise_input_error(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}")

    for parent, directory_names, file_names in os.walk(directory, onerror=raise_input_error):
        if study_files := _find_study_mutation_files(Path(parent), file_names):
            directory_names.clear()
            yield from ((path, False) for path in study_files)
            continue
        directory_names[:] = sorted(name for name in directory_names if not name.startswith("."))
        # The mutations.tsv of an earlier `fit` is a table of calls, and would repeat every sample.
        result_name = "mutations.tsv" if {RUN_FILE_NAME, MANIFEST_NAME} & set(file_names) else None
        for name in sorted(file_names):
            if not name.startswith(".") and name != result_name:
                yield Path(parent, name), not _VARIANT_SUFFIX.search(name)


def _find_study_mutation_files(directory: Path, file_names: list[str]) -> list[Path]:
    """Return a cBioPortal study's mutation files, without those of uncalled variants or other isoforms."""
    declared_names = set()
    for path in (
        directory / name for name in file_names if name.startswith("meta_") and name.endswith(".txt")
    ):
        metadata = dict(re.findall(r"(?m)^(\w+):[ \t]*(.*?)\s*$", decode_text(path.read_bytes(), path)))
        if metadata.get("genetic_alteration_type") == "MUTATION_EXTENDED" and "data_filename" in metadata:
            declared_names.add(metadata["data_filename"])
    if not declared_names and any(name.startswith(("meta_study", "data_clinical")) for name in file_names):
        declared_names.update([name for name in _STUDY_MUTATION_FILES if name in file_names][:1])
    return [directory / name for name in sorted(declared_names)]
