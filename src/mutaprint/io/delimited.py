"""Reading a delimited text file or a worksheet as rows of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

lazy from python_calamine import CalamineError, CalamineWorkbook

from mutaprint.common.errors import InputError, format_truncated_list
from mutaprint.common.progress import log
from mutaprint.io.compression import open_decompressed
from mutaprint.io.formulas import unescape_formula
from mutaprint.io.text import decode_text, normalize_text

MAX_TABLE_BYTES = 512 << 20
MAX_LINE_BYTES = 64 << 20
MAX_LINES = 5_000_000
# The header must be among this many first rows.
HEAD_ROW_COUNT = 50

MISSING_VALUES = frozenset(
    {"", "na", "n/a", "nan", "null", "none", "#n/a", "-", ".", "<na>", "[not available]", "[unknown]"}
)
WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_CHUNK_BYTES = 4 << 20
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\r?\n')

# A line number, and that line's cells.
type Row = tuple[int, list[str]]
# Rates a worksheet by its first rows: the highest score is read.
type WorksheetScorer = Callable[[list[Row]], float]


def read_rows(path: Path, score_worksheet: WorksheetScorer | None = None) -> Iterator[Row]:
    """Yield the non-empty rows, with cells stripped and unescaped, and trailing empty cells dropped."""
    return parse_rows(read_table_bytes(path), path, score_worksheet)


def parse_rows(
    content: bytes, source: object, score_worksheet: WorksheetScorer | None = None
) -> Iterator[Row]:
    """Yield the rows of decompressed `content`, as `read_rows` does. Errors name `source`."""
    if content.startswith(WORKBOOK_MAGIC):
        return _read_worksheet(content, source, score_worksheet or (lambda head: 0))
    return _split_rows(decode_text(content, source), source)


def read_table_bytes(path: Path) -> bytes:
    """Read the decompressed content of `path`, within the limits for a table."""
    with open_decompressed(path) as stream:
        return join_table_chunks(iter(lambda: stream.read(_CHUNK_BYTES), b""), path)


def join_table_chunks(chunks: Iterable[bytes], path: Path) -> bytes:
    """Concatenate `chunks`, and stop with an error as soon as they exceed the limits for a table."""
    content, line_count, line_bytes = io.BytesIO(), 0, 0
    for chunk in chunks:
        break_count = chunk.count(b"\n") or chunk.count(b"\r")
        line_count, line_bytes = line_count + break_count, 0 if break_count else line_bytes + len(chunk)
        content.write(chunk)
        if content.tell() > MAX_TABLE_BYTES or line_count > MAX_LINES or line_bytes > MAX_LINE_BYTES:
            raise InputError(
                f"{path}: exceeds the limits for a table ({MAX_TABLE_BYTES >> 20} MB decompressed, "
                f"{MAX_LINES:,} lines, {MAX_LINE_BYTES >> 20} MB a line); split it"
            )
    return content.getvalue()


def _split_rows(text: str, source: object) -> Iterator[Row]:
    if declaration := _SEPARATOR_LINE.match(text):  # Excel's own first line.
        text = "\n" + text[declaration.end() :]
    # StringIO would take four bytes a character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    delimiter = declaration[1] if declaration else detect_delimiter(lines)
    lines.seek(0)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    # Most files have no cell to strip or unescape.
    is_clean = text.isascii() and not any(character in text for character in "\t '\"".replace(delimiter, ""))
    try:
        yield from _normalize_rows(((reader.line_num, cells) for cells in reader), is_clean)
    except csv.Error as error:
        raise InputError(f"{source}, line {reader.line_num}: not a table ({error})") from None


def split_regular_columns(content: bytes, column_count: int) -> list[list[str]] | None:
    """Return the columns of a plain, rectangular, tab-separated table, header included; else None.

    This is several times faster than `parse_rows`, and gives the same cells for the tables that it accepts.
    """
    content = content.replace(b"\r\n", b"\n").rstrip(b"\n")
    irregularities = (b'"', b"'", b"#", b"\r", b"\0", b" \t", b"\t ", b" \n", b"\n ", b"\n\t")
    if (
        not content.isascii()
        or content != content.strip(b" ")
        or any(mark in content for mark in irregularities)
    ):
        return None
    cells, stride = content.decode().replace("\n", "\t\n\t").split("\t"), column_count + 1
    line_count = content.count(b"\n") + 1
    if len(cells) != stride * line_count - 1 or cells[column_count::stride].count("\n") != line_count - 1:
        return None
    return [cells[index::stride] for index in range(column_count)]


def detect_delimiter(lines: Iterable[str]) -> str:
    """Return the delimiter that gives most of the first lines the same number of cells; else a space.

    csv.Sniffer takes seconds on lines of 100,000 cells, and takes decimal commas for delimiters.
    """
    head = list(islice((line for line in lines if line.strip() and not line.startswith("#")), 30))
    head = [re.sub(r'"[^"]*"', "", line) for line in head]

    def count_consistent_lines(delimiter: str) -> int:
        return max(Counter(n for line in head if (n := line.count(delimiter))).values(), default=0)

    if sum("\t" in line for line in head) > len(head) / 2:
        return "\t"
    best = max("\t;,|", key=count_consistent_lines)
    is_spaced = count_consistent_lines(best) <= len(head) / 2 < count_consistent_lines(" ")
    return best if count_consistent_lines(best) and not is_spaced else " "


def _normalize_rows(rows: Iterable[Row], is_clean: bool = False) -> Iterator[Row]:
    for line_number, cells in rows:
        if not is_clean:
            cells = [unescape_formula(cell) if cell[:1] == "'" else cell for cell in map(str.strip, cells)]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line_number, cells


def _read_worksheet(content: bytes, source: object, score_worksheet: WorksheetScorer) -> Iterator[Row]:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        worksheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names
        }
    except CalamineError as error:
        raise InputError(f"{source}: not a readable workbook ({error})") from None

    def iterate_rows(name: str) -> Iterator[Row]:
        worksheet = worksheets[name]
        first_row = (worksheet.start or (0, 0))[0] + 1
        rows = ([_format_cell(cell) for cell in cells] for cells in worksheet.to_python())
        return _normalize_rows(enumerate(rows, first_row))

    names = [name for name, sheet in worksheets.items() if sheet.width > 1 and sheet.height > 1]
    if len(names) <= 1:
        names = names or [name for name, sheet in worksheets.items() if sheet.height]
        return iterate_rows(names[0]) if names else iter(())
    scores = {name: score_worksheet(list(islice(iterate_rows(name), HEAD_ROW_COUNT))) for name in names}
    best = [name for name in names if scores[name] == max(scores.values())]
    if len(best) > 1:
        raise InputError(
            f"{source}: the worksheets {format_truncated_list(best)} fit this input equally well; "
            "save the one to read as its own file"
        )
    log.warning(f"{source}: read the worksheet {best[0]!r}, and none of the other {len(names) - 1}")
    return iterate_rows(best[0])


def _format_cell(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return normalize_text(str(cell))
