"""Tables of genomic records with named columns: what the segment and BEDPE readers share."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np

from mutaprint.common.errors import InputError, format_truncated_list
from mutaprint.common.names import normalize_name
from mutaprint.io.delimited import (
    HEAD_ROW_COUNT,
    MISSING_VALUES,
    Row,
    join_table_chunks,
    parse_rows,
    split_regular_columns,
)
from mutaprint.io.genome.contigs import normalize_contig_name
from mutaprint.io.numbers import parse_numbers, parse_positions
from mutaprint.io.variants.blocks import read_blocks

# A file, or a name for messages with the content itself.
type RecordSource = Path | tuple[Path, bytes]
type SampleNamer = Callable[[Path], str]

_SAMPLE_COLUMNS = (
    *("sample", "sampleid", "samplename", "tumorsamplebarcode", "samples", "icgcsampleid", "gdcaliquot"),
    *("aliquotid", "tumor", "tumour", "patient", "patientid", "icgcdonorid"),
)
_MAX_HEADER_BYTES = 4096
# Any number of these lines may precede the header: svtools keeps the VCF's, and GATK the BAM's.
_METADATA_PREFIXES = ("##", "@HD", "@SQ", "@RG")


def read_source(source: RecordSource) -> tuple[Path, bytes]:
    """Return the name and the text of `source`, which may be compressed, a workbook or BCF."""
    if isinstance(source, tuple):
        return source
    return source, join_table_chunks((block.text for block in read_blocks(source)), source)


@lru_cache(maxsize=1024)
def normalize_chromosome(name: str) -> str:
    """Return one name for `chr1` and `1`, and "" for a missing value."""
    return "" if name.lower() in MISSING_VALUES else normalize_contig_name(name)


def list_first_lines(head: bytes) -> list[str]:
    """Return the first lines of a table, after any metadata; none of a VCF."""
    if head.startswith(b"##fileformat=VCF"):
        return []
    lines = (line[:_MAX_HEADER_BYTES].decode("ascii", "ignore").strip() for line in BytesIO(head))
    return list(islice((line for line in lines if line and not line.startswith(_METADATA_PREFIXES)), 12))


def list_header_candidates(head: bytes) -> list[set[str]]:
    """Return the normalised cells of each line in `head` that could be a header, under any delimiter."""
    return [
        set(map(normalize_name, re.split("[\t,;|]" if re.search("[\t,;|]", text) else " ", text)))
        for text in list_first_lines(head)
        if "start" in text.lower() or "pos" in text.lower()
    ]


@dataclass(frozen=True)
class RecordTable:
    path: Path
    columns: Mapping[str, Sequence[str]]
    """By normalised name."""
    line_numbers: Sequence[int]

    def find_column(self, names: Iterable[str]) -> str | None:
        return next((name for name in names if name in self.columns), None)

    def parse_numbers(self, name: str) -> np.ndarray:
        """Return the column as floats, with NaN for missing values; other text is an error."""
        return self._check_parsed(name, parse_numbers(self.columns[name], self.path), "a number")

    def parse_positions(self, name: str) -> np.ndarray:
        """Return the column as floats, with NaN for missing values and for BEDPE's -1."""
        return self._check_parsed(name, parse_positions(self.columns[name], self.path), "a position", {"-1"})

    def get_sample_ids(
        self, name_sample: SampleNamer, sample_column: str | None, fallbacks: Sequence[str] = ()
    ) -> tuple[list[str], Sequence[str]]:
        """Return the file's samples and each row's: from a sample column, or else from the file name."""
        preferred = [normalize_name(sample_column)] if sample_column else []
        column = self.find_column([*preferred, *_SAMPLE_COLUMNS, *fallbacks])
        if column is None or not self.line_numbers:
            sample_id = name_sample(self.path)
            return [sample_id], [sample_id] * len(self.line_numbers)
        cells = self.columns[column]
        if "" in cells:
            raise InputError(
                f"{self.path}, line {self.line_numbers[cells.index('')]}: the sample id is empty"
            )
        return list(dict.fromkeys(cells)), cells

    def _check_parsed(
        self, name: str, values: np.ndarray, expected: str, placeholders: Collection[str] = ()
    ) -> np.ndarray:
        for index in np.flatnonzero(np.isnan(values)).tolist():
            cell = self.columns[name][index]
            if cell.lower() not in MISSING_VALUES and cell not in placeholders:
                raise InputError(
                    f"{self.path}, line {self.line_numbers[index]}, column {name!r}: "
                    f"{format_truncated_list([cell])} is not {expected}"
                )
        return values


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and cells[0].lower() not in MISSING_VALUES


def parse_record_table(
    path: Path,
    content: bytes,
    is_header: Callable[[Collection[str]], bool],
    name_columns: Callable[[list[str]], list[str] | None] = lambda cells: None,
) -> RecordTable | None:
    """Parse the table under the first row whose normalised cells pass `is_header`; None if there is none.

    For a format whose header is optional, `name_columns` returns the column names for a data row.
    """

    def find_header(head: list[Row]) -> tuple[list[str], int] | None:
        for index, (_, cells) in enumerate(head):
            if is_header(names := [normalize_name(cell) for cell in cells]):
                return names, index + 1
            if implied_names := name_columns(cells):
                return implied_names, index
        return None

    rows = parse_rows(content, path, lambda head: find_header(head) is not None)
    rows = (row for row in rows if not row[1][0].startswith(_METADATA_PREFIXES))
    head = list(islice(rows, 2 * HEAD_ROW_COUNT))
    if (found := find_header(head)) is None:
        return None
    header, start = found
    regular = split_regular_columns(content, len(header)) if start == head[0][0] == 1 else None
    if regular and regular[0].count(regular[0][0]) == 1:
        by_name = {name: cells[1:] for name, cells in zip(header[::-1], regular[::-1], strict=True)}
        return RecordTable(path, by_name, range(2, len(regular[0]) + 1))
    # Concatenated files repeat their header.
    header_cells = head[start - 1][1] if start else None
    body = [row for row in chain(head[start:], rows) if row[1] != header_cells and not _is_comment(row[1])]
    if body and max(len(cells) for _, cells in body[:HEAD_ROW_COUNT]) == len(body[0][1]) == len(header) + 1:
        header = ["", *header]  # R writes no name for its column of row names.
    for line_number, cells in body:
        if len(cells) > len(header):
            raise InputError(f"{path}, line {line_number}: {len(cells)} cells under {len(header)} headings")
    columns = zip_longest(header, *(cells for _, cells in body), fillvalue="")
    return RecordTable(
        path, {column[0]: column[1:] for column in reversed(list(columns))}, [number for number, _ in body]
    )
