"""The id of a sample that its file does not name."""

import os
import re
from pathlib import Path

from mutaprint.common.errors import UsageError
from mutaprint.io.text import normalize_id
from mutaprint.io.variants.options import VariantReadOptions

_SUFFIXES = re.compile(
    r"(?<=.)(\.(vcf|bcf|maf|bedpe|seg|cns|tsv|txt|csv|xlsx?))?(\.(b?gz|bz2|xz|zst))?$", re.I
)
_PLACEHOLDER = re.compile(r"_*(tumou?r|normal|sample|unknown)[ _]*\d?|\d", re.I)
_ANONYMOUS_STREAM = re.compile(r"-|/dev/stdin|/(dev|proc/\w+)/fd/\d+")
# What GATK's Funcotator writes where it was given no barcode.
_MISSING_BARCODES = {"__UNKNOWN__"}
_DEFAULT_BARCODES = {
    convert(name)
    for name in ("tumor", "tumour", "sample", "unknown")
    for convert in (str, str.upper, str.title)
}


def is_placeholder(name: str) -> bool:
    """Whether `name` is a tool's default, which different patients' files may share."""
    return _PLACEHOLDER.fullmatch(name) is not None


def is_anonymous_stream(path: Path) -> bool:
    """Whether `path` is standard input or a process substitution."""
    return _ANONYMOUS_STREAM.fullmatch(path.as_posix()) is not None


def is_named_by_file(options: VariantReadOptions) -> bool:
    return options.sample_name is None and options.sample_pattern is None


def find_replaced_names(names: list[str], options: VariantReadOptions) -> set[str]:
    """Return the `names`, from a table's sample column, that `get_sample_name` replaces."""
    return (
        _MISSING_BARCODES if is_named_by_file(options) else _MISSING_BARCODES | _DEFAULT_BARCODES
    ).intersection(names)


def get_sample_name(path: Path, options: VariantReadOptions, column_name: str | None = None) -> str:
    """Return the id of the only tumour in the file `path`. `column_name` is its VCF column's."""
    if options.sample_name is not None:
        return normalize_id(options.sample_name)
    if options.sample_pattern is not None:
        match = re.search(options.sample_pattern, path.as_posix())
        if not (name := match and match[min(1, match.re.groups)]):
            raise UsageError(
                f"{path}: `sample_pattern` {options.sample_pattern!r} finds no name in this path"
            )
    elif is_anonymous_stream(path):
        name = column_name if column_name and not is_placeholder(column_name) else "stdin"
    else:
        name = _SUFFIXES.sub("", path.name, count=1)
    return normalize_id(os.fsencode(name).decode(errors="replace"))
