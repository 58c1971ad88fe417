"""Detecting a variant file's format and columns from its first lines."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

from mutaprint.common.errors import InputError, format_truncated_list
from mutaprint.common.names import normalize_name
from mutaprint.io.delimited import detect_delimiter
from mutaprint.io.text import decode_text, normalize_id
from mutaprint.io.variants.blocks import Block, count_newlines
from mutaprint.io.variants.column_roles import ESSENTIAL_ROLES, ROLE_NAMES, find_columns

MAX_HEADER_BYTES = 32 << 20
LINE = re.compile(rb"[^\r\n][^\n]*")

_VCF_NAMES = ("chrom", "pos", "id", "ref", "alt", "qual", "filter", "info", "format")
_VCF_ROLES = ("chromosome", "position", "id", "ref", "alt", "qual", "filter", "info", "format")
_FORMAT_INDEX = _VCF_NAMES.index("format")
_SIGPROFILER_COLUMNS = {"sample": 1, "build": 3, "chromosome": 5, "position": 6, "ref": 8, "alt": 9}
_ALLELES = rb"[ACGTN-]+\t([ACGTN,./*-]*|[^\t]*[<\[\]][^\t]*)(\t|\s*$)"
_VCF_ROW = re.compile(rb"[^\t]+\t\d+\t[^\t]*\t" + _ALLELES, re.I)
_SIGPROFILER_ROW = re.compile(rb"([^\t]*\t){6}\d+\t\d+\t" + _ALLELES, re.I)
_ANY_VARIANT_ROW = re.compile(rb'(?:^|[\t,; ])\d+[\t,; ]"?[ACGT-]+"?[\t,; ]"?[ACGT-]+"?(?:[\t,; ]|\s*$)')
_FORMAT_CELL = re.compile(r"GT|[A-Z]\w*(:\w+)+")
_GENOTYPE = re.compile(r"[/|]?[\d.]([/|][\d.]+)*")
_ALLELE_CELL = re.compile(r"[ACGTN-]*", re.I)
_COMMENTS = re.compile(rb'(?:\s++|"?#[^\n]*+)*+')
_HEADER_HINTS = (b"chr", b"pos", b"start", b"contig", b"seq")
_MAX_TITLE_ROWS = 12
_VCF_PROBE_ROWS = 3
_MIN_HEAD_RECORD_BYTES = 32 << 10
_MAX_TABLE_HEADER_BYTES = 1 << 16


class NotVariantsError(InputError):
    """The file is of another kind, as opposed to a malformed variant file."""


class Dialect(NamedTuple):
    """How to split a record into cells."""

    column_count: int
    delimiter: str = "\t"
    is_quoted: bool = False
    is_vcf: bool = False
    # ANNOVAR's last column name stands for any number of cells.
    allows_extra_cells: bool = False


class Head(NamedTuple):
    """A file's leading comments, which end at `comments_end`, and its first records."""

    text: bytes
    comments_end: int


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    # The column index of each role.
    columns: dict[str, int]
    # The offset of the first record in the head.
    body_start: int
    header_line: bytes = b""
    comments: bytes = b""
    column_names: Sequence[str] = ()
    # The names of a VCF's sample columns, by column index.
    samples: dict[int, str] = field(default_factory=dict)


def read_head(path: Path, blocks: Iterator[Block]) -> Head:
    """Consume blocks up to the end of the leading comments and at least _MIN_HEAD_RECORD_BYTES more."""
    text, comments_end = b"", 0
    for block in blocks:
        text += block.text
        comments = _COMMENTS.match(text, comments_end)
        comments_end = comments.end() if comments else comments_end
        if comments_end > MAX_HEADER_BYTES:
            raise InputError(f"{path}: its header is longer than the limit of {MAX_HEADER_BYTES >> 20} MB")
        if len(text) - comments_end > _MIN_HEAD_RECORD_BYTES:
            break
    return Head(text, comments_end)


def read_first_records(head: Head, layout: Layout, blocks: Iterator[Block]) -> list[Block]:
    """Return the records in `head` and in the next of `blocks`, which decide what the header does not.

    A last line with no newline may be truncated, so it is a block of its own.
    """
    body = b"".join([head.text[layout.body_start :], *(block.text for block in islice(blocks, 1))])
    end = body.rfind(b"\n") + 1
    first_line, newline_count = head.text.count(b"\n", 0, layout.body_start) + 1, count_newlines(body)
    parts = [Block(first_line, body[:end], newline_count), Block(first_line + newline_count, body[end:], 0)]
    return [block for block in parts if block.text]


def detect_layout(path: Path, head: Head, sample_column: str | None = None) -> Layout:
    text, comments = head.text, head.text[: head.comments_end]
    # The header row may be the last comment, or follow a title. It may also begin with an empty cell.
    last_comment = LINE.finditer(comments, comments.rstrip().rfind(b"\n") + 1)
    body_start = comments.rfind(b"\n") + 1 if head.comments_end < len(text) else head.comments_end
    body = list(islice(LINE.finditer(text, body_start), _MAX_TITLE_ROWS))
    lines = [*islice(last_comment, 1), *body]
    for index, line in enumerate(lines):
        rows = [row[0] for row in lines[index + 1 :]]
        if layout := _parse_header(path, line, rows, comments, sample_column):
            return layout
    first_row = body[0][0] if body else b""
    if _SIGPROFILER_ROW.match(first_row):
        return Layout(Dialect(first_row.count(b"\t") + 1), _SIGPROFILER_COLUMNS, body_start)
    declares_vcf = comments.startswith(b"##fileformat=VCF")
    if _is_vcf_row(first_row) or (declares_vcf and (not body or _VCF_ROW.match(first_row))):
        cells = _split_cells(path, first_row, "\t")
        dialect = Dialect(max(len(cells), 5), is_vcf=True)
        columns, samples = _find_vcf_columns(dialect), _label_sample_columns(cells, 0)
        return Layout(dialect, columns, body_start, comments=comments, samples=samples)
    raise _build_layout_error(path, text, [line[0] for line in lines])


def _is_vcf_row(row: bytes) -> bool:
    """False for sample, chromosome, position, ref and alt, which also has the shape of a VCF record."""
    if not _VCF_ROW.match(row):
        return False
    _, position, identifier, ref, _ = row.split(b"\t", 4)
    if not identifier.isdigit() or len(position) > 2 or len(identifier) > 12:
        return True
    return 0 <= int(identifier) - int(position) < len(ref)  # ANNOVAR's input has the end in this column.


def _parse_header(
    path: Path, line: re.Match[bytes], rows: list[bytes], comments: bytes, sample_column: str | None
) -> Layout | None:
    """Return the layout if `line` is a header row. `rows` are the lines after it."""
    header_line = line[0].rstrip(b"\r")
    delimiter, names = _split_header(header_line)
    if not names or (delimiter == " " and header_line.startswith(b"#CHROM")):
        return None
    first_names = tuple(map(normalize_name, names[: len(_VCF_NAMES)]))
    is_vcf = len(names) >= 5 and first_names[:7] == _VCF_NAMES[: min(len(names), 7)]
    is_vcf &= (
        first_names == _VCF_NAMES or len(names) <= 5 or "sample" not in find_columns(names[5:], sample_column)
    )
    if not is_vcf and not find_columns(names).keys() >= set(ESSENTIAL_ROLES):
        return None
    rows = [row for row in rows if row.strip() and not row.startswith(b"#")]
    records = [_split_cells(path, row, delimiter) for row in rows[: _VCF_PROBE_ROWS if is_vcf else None]]
    dialect = Dialect(len(names), delimiter, not is_vcf or b'"' in header_line or delimiter != "\t", is_vcf)
    layout = Layout(dialect, {}, line.end() + 1, header_line, comments, names)
    return _add_vcf_columns(layout, records) if is_vcf else _add_table_columns(layout, records, sample_column)


def _add_vcf_columns(layout: Layout, records: list[list[str]]) -> Layout:
    names, dialect, samples = layout.column_names, layout.dialect, {}
    if len(names) > _FORMAT_INDEX and names[_FORMAT_INDEX].upper() == "FORMAT":
        # Some pipelines append annotations to the sample columns.
        indices = takewhile(
            lambda index: _is_sample_column(records, index), range(_FORMAT_INDEX + 1, len(names))
        )
        samples = {index: names[index] for index in indices if names[index]}
    elif records and len(records[0]) == 5:  # The standard header, over rows that stop after ALT.
        dialect = dialect._replace(column_count=5)
    return replace(layout, dialect=dialect, columns=_find_vcf_columns(dialect), samples=samples)


def _is_sample_column(records: list[list[str]], index: int) -> bool:
    """False if no cell of the column has the fields that its FORMAT lists, or a genotype."""
    pairs = [(cells[_FORMAT_INDEX], cells[index]) for cells in records if index < len(cells)]
    return (
        not pairs
        or index == _FORMAT_INDEX + 1
        or any(
            (":" in cell and ":" in keys)
            or cell == "."
            or (_GENOTYPE.fullmatch(cell) if keys.startswith("GT") else ":" not in keys)
            for keys, cell in pairs
        )
    )


def _add_table_columns(layout: Layout, records: list[list[str]], sample_column: str | None) -> Layout:
    names = list(layout.column_names)
    if _has_row_names(names, find_columns(names), records):
        names.insert(0, "")
    columns = find_columns(names, sample_column)
    samples = {columns.pop("genotype"): "TUMOUR"} if "genotype" in columns else {}
    allows_extra_cells = normalize_name(names[-1]).startswith("otherinfo")
    widths = {len(cells) for cells in records}
    # Cells past the header's end that every row has are unnamed columns, and not a shifted row.
    has_unnamed_columns = allows_extra_cells or (len(widths) == 1 and _is_record(records[0], columns, 0))
    column_count = max([len(names), *widths]) if has_unnamed_columns else len(names)
    dialect = layout.dialect._replace(column_count=column_count, allows_extra_cells=allows_extra_cells)
    layout = replace(layout, dialect=dialect, columns=columns, column_names=names, samples=samples)
    is_annovar = any(normalize_name(name).startswith(("otherinfo", "funcrefgene")) for name in names)
    return _add_embedded_vcf(layout, records[0]) if is_annovar and records else layout


def _add_embedded_vcf(layout: Layout, cells: list[str]) -> Layout:
    """Add the columns of the copy of the VCF record that ANNOVAR appends to a row, if `cells` has one."""
    for start in range(layout.columns["alt"] + 1, len(cells) - _VCF_NAMES.index("info")):
        if _VCF_ROW.match("\t".join(cells[start : start + 5]).encode()) and cells[start + 4]:
            # A named column, such as the sample's id, may follow the record.
            end = min(
                (index for index in layout.columns.values() if index > start + _FORMAT_INDEX), default=None
            )
            samples = _label_sample_columns(cells[:end], start)
            columns = layout.columns | {"vcf_alt": start + 4, "filter": start + 6, "info": start + 7}
            columns |= {"format": start + _FORMAT_INDEX} if samples else {}
            return replace(layout, columns=columns, samples=samples)
    return layout


def _find_vcf_columns(dialect: Dialect) -> dict[str, int]:
    return {role: index for index, role in enumerate(_VCF_ROLES[: dialect.column_count])}


def _label_sample_columns(cells: list[str], start: int) -> dict[int, str]:
    """Name the sample columns 1, 2, ... of a VCF record that has no header and begins at `cells[start]`."""
    first = start + len(_VCF_NAMES)
    if first >= len(cells) or not _FORMAT_CELL.fullmatch(cells[first - 1]):
        return {}
    return {index: str(index - first + 1) for index in range(first, len(cells))}


def _is_record(cells: list[str], columns: dict[str, int], shift: int) -> bool:
    position, ref, alt = (columns[role] + shift for role in ("position", "ref", "alt"))
    if max(position, ref, alt) >= len(cells):
        return False
    return cells[position][:1].isdigit() and all(_ALLELE_CELL.fullmatch(cells[index]) for index in (ref, alt))


def _has_row_names(names: list[str], columns: dict[str, int], records: list[list[str]]) -> bool:
    """R's write.table gives each row a first cell that the header does not name."""
    if not records or any(len(cells) != len(names) + 1 for cells in records):
        return False
    shifted_count, plain_count = (sum(_is_record(cells, columns, n) for cells in records) for n in (1, 0))
    return shifted_count > plain_count


@lru_cache(maxsize=8)
def _split_header(line: bytes) -> tuple[str, list[str]]:
    """Return the delimiter and the names; no names if `line` cannot be a header, as in a wide matrix."""
    is_too_long = len(line) > _MAX_TABLE_HEADER_BYTES and b"CHROM" not in line[:8]
    if is_too_long or not any(map(line.lower().__contains__, _HEADER_HINTS)):
        return "\t", []
    try:
        text = decode_text(line, "the header")
    except InputError:
        return "\t", []
    delimiter = detect_delimiter([text.lstrip("#")])
    return delimiter, list(map(normalize_id, _split_text(text, delimiter)))


def _split_cells(path: Path, line: bytes, delimiter: str) -> list[str]:
    return [cell.strip() for cell in _split_text(decode_text(line, path), delimiter)]


def _split_text(line: str, delimiter: str) -> list[str]:
    line = line.replace("\r", "")
    if ('"' in line or delimiter == " ") and len(line) < csv.field_size_limit():
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return line.split(delimiter)


def _build_layout_error(path: Path, head: bytes, lines: list[bytes]) -> InputError:
    if not head.strip():
        return NotVariantsError(f"{path}: the file is empty")
    if head.startswith((b"##fileformat=VCF", b"#CHROM")):
        line_number = head.count(b"\n", 0, head.find(lines[min(1, len(lines) - 1)])) + 1
        return InputError(
            f"{path}, line {line_number}: expected CHROM, POS, ID, REF and ALT, separated by tabs"
        )
    for line in lines:
        columns = find_columns(_split_header(line)[1])
        missing_roles = [role for role in ESSENTIAL_ROLES if role not in columns]
        if len(missing_roles) == 1 or (len(missing_roles) == 2 and _ANY_VARIANT_ROW.search(lines[-1])):
            known_names = format_truncated_list(ROLE_NAMES[missing_roles[0]], 4)
            return InputError(f"{path}: has no column for {missing_roles[0]}; known names: {known_names}")
    if lines and _ANY_VARIANT_ROW.search(lines[-1][:_MAX_TABLE_HEADER_BYTES]):
        return InputError(
            f"{path}: these calls need a header row that names the columns sample, chromosome, position, "
            "ref and alt"
        )
    return NotVariantsError(
        f"{path}: not a VCF, a MAF, or a table whose header row names sample, chromosome, position, "
        "ref and alt"
    )
