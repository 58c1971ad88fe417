"""Reading allele-specific copy-number segments. The caller is detected from the column names."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import numpy as np

from mutaprint.common.errors import InputError
from mutaprint.common.progress import log
from mutaprint.io.records import (
    RecordSource,
    RecordTable,
    SampleNamer,
    list_first_lines,
    list_header_candidates,
    parse_record_table,
    read_source,
)


class Encoding(Enum):
    """What a layout's two copy-number columns hold."""

    ALLELES = auto()
    ESTIMATED_ALLELES = auto()  # Real numbers, which may be below zero.
    TOTAL_AND_ALLELE = auto()
    TOTAL_AND_OPTIONAL_ALLELE = auto()
    TOTAL_AND_LABEL = auto()


@dataclass(frozen=True)
class SegmentLayout:
    caller: str
    columns: tuple[str, str]
    encoding: Encoding = Encoding.ALLELES
    subclonal_columns: tuple[str, str] | None = None


# Column names are normalised. The first layout that matches is used.
SEGMENT_LAYOUTS = (
    SegmentLayout("ASCAT", ("nmajor", "nminor")),
    SegmentLayout("ascatNgs", ("tumourtcn", "tumourbcn"), Encoding.TOTAL_AND_ALLELE),
    SegmentLayout(
        "signature.tools.lib",
        ("totalcopynumberintumour", "minorcopynumberintumour"),
        Encoding.TOTAL_AND_ALLELE,
    ),
    SegmentLayout("Battenberg", ("nmaj1a", "nmin1a"), subclonal_columns=("nmaj2a", "nmin2a")),
    SegmentLayout("FACETS", ("tcnem", "lcnem"), Encoding.TOTAL_AND_OPTIONAL_ALLELE),
    SegmentLayout("FACETS", ("tcn", "lcn"), Encoding.TOTAL_AND_OPTIONAL_ALLELE),
    SegmentLayout("PURPLE", ("majorallelecopynumber", "minorallelecopynumber"), Encoding.ESTIMATED_ALLELES),
    SegmentLayout("PURPLE", ("majoralleleploidy", "minoralleleploidy"), Encoding.ESTIMATED_ALLELES),
    SegmentLayout("Sequenza", ("cnt", "b"), Encoding.TOTAL_AND_ALLELE),
    SegmentLayout("TITAN, PCAWG", ("majorcn", "minorcn")),
    SegmentLayout("ABSOLUTE", ("modalhscn1", "modalhscn2")),
    SegmentLayout("GDC", ("majorcopynumber", "minorcopynumber")),
    SegmentLayout("scarHRD", ("acn", "bcn")),
    SegmentLayout("CNVkit", ("cn1", "cn2")),
    SegmentLayout("ICGC", ("copynumber", "mutationtype"), Encoding.TOTAL_AND_LABEL),
    SegmentLayout("", ("major", "minor")),
    SegmentLayout("", ("nmaj", "nmin")),
    SegmentLayout("", ("totalcn", "minorcn"), Encoding.TOTAL_AND_ALLELE),
)
_START_COLUMNS = (
    *("startpos", "start", "startposition", "startpositionbp", "startbp"),
    *("chromosomestart", "locstart", "chromstart", "from"),
)
_END_COLUMNS = (
    *("endpos", "end", "endposition", "endpositionbp", "endbp"),
    *("chromosomeend", "locend", "chromend", "to"),
)
_CHROMOSOME_COLUMNS = ("chromosome", "chrom", "chr", "seqnames", "contig")
_TOTAL_ONLY_COLUMNS = frozenset(
    {"segmean", "segmentmean", "log2", "logr", "meanlog2copyratio", "segmedianlogr", "medianlogr", "segval"}
    | {"cn", "copynumber", "totalcn", "totalcopynumber", "tcn", "tcnem", "cnt", "modaltotalcn"}
)
# Columns of other tables: small variants annotated with copy numbers, and PURPLE's unfitted segments.
_FOREIGN_COLUMNS = frozenset(
    {"ref", "alt", "referenceallele", "refallele", "mutatedfromallele", "wt", "reference", "ratiosupport"}
)
# The minor copy number that stands for each of the ICGC portal's labels: only zero or not matters.
_MINOR_BY_LABEL = {"copy neutral loh": 0, "amp loh": 0, "hemizygous del loh": 0, "copy neutral": 1, "gain": 1}
# ascatNgs's copynumber.caveman.csv has no header.
_ASCAT_NGS_COLUMNS = ["row", "chr", "start", "end", "normaltcn", "normalbcn", "tumourtcn", "tumourbcn"]
_ASCAT_NGS_LINE = re.compile(
    r"\d+[,\t](?:chr)?(?:\d\d?|[XY])(?:[,\t][\d.e+]+){2}[,\t][012][,\t][01](?:[,\t]\d+){2}"
)
_INSPECTED_BYTES = 1 << 16
_FACETS_VCF_HEADER = b"##INFO=<ID=TCN_EM,"


@dataclass(frozen=True)
class Segments:
    """One file's segments. All arrays are float, with NaN for what is missing."""

    path: Path
    sample_ids: list[str]
    row_sample_ids: list[str]
    chromosomes: list[str]
    starts: np.ndarray
    ends: np.ndarray
    major: np.ndarray
    minor: np.ndarray


def is_segment_table(head: bytes) -> bool:
    """Whether a file that starts with `head` holds allele-specific segments."""
    return (
        any(_is_segment_header(names) and _find_layout(names) for names in list_header_candidates(head))
        or any(map(_ASCAT_NGS_LINE.fullmatch, list_first_lines(head)[:1]))
        or (is_copy_number_vcf(head) and _FACETS_VCF_HEADER in head)
    )


def is_total_copy_number_table(head: bytes) -> bool:
    """Whether it holds segments with only a total copy number or a log ratio."""
    return is_copy_number_vcf(head) or any(
        _is_segment_header(names) and not _find_layout(names) for names in list_header_candidates(head)
    )


def is_copy_number_vcf(head: bytes) -> bool:
    """Whether it is a VCF of segments, as cnv_facets, Canvas and DRAGEN write, and not of junctions."""
    start = head.find(b"\n#CHROM")
    if start < 0 or head.find(b"CNV", start, start + _INSPECTED_BYTES) < 0:
        return False
    # Ion Torrent has such records among its small variants. DRAGEN's other records are reference blocks.
    records = [line.split(b"\t", 8) for line in head[start : start + _INSPECTED_BYTES].split(b"\n")[2:-1]]
    calls = [cells for cells in records if len(cells) > 7 and cells[4] != b"."]
    return bool(calls) and all(cells[4] == b"<CNV>" or b"SVTYPE=CNV" in cells[7] for cells in calls)


def read_segments(
    source: RecordSource, name_sample: SampleNamer, sample_column: str | None = None
) -> Segments:
    """Read one file. A Battenberg row with a subclonal state gives two segments."""
    path, content = read_source(source)
    if is_copy_number_vcf(content):
        content = _convert_facets_vcf(path, content)
    table = parse_record_table(path, content, _is_segment_header, _infer_column_names)
    if table is None:
        raise InputError(f"{path}: has no header with the start, end and copy numbers of segments")
    layout = _find_layout(table.columns)
    if layout is not None:
        major, minor = _parse_alleles(table, layout.columns, layout.encoding)
    if layout is None or (len(minor) and np.isnan(minor).all()):
        raise InputError(
            f"{path}: has no allele-specific copy number, which CN48 needs to tell loss of heterozygosity; "
            "call segments with ASCAT, Battenberg, FACETS, PURPLE, Sequenza or TITAN"
        )
    subclonal: list[int] = []
    if layout.subclonal_columns and set(layout.subclonal_columns) <= table.columns.keys():
        second_major, second_minor = _parse_alleles(table, layout.subclonal_columns, layout.encoding)
        subclonal = np.flatnonzero(~np.isnan(second_major + second_minor)).tolist()
        major, minor = np.append(major, second_major[subclonal]), np.append(minor, second_minor[subclonal])

    # DNAcopy's ID column names the sample, but another table's may number the segments.
    ids = table.columns.get("id", ())
    fallbacks = ["id"] if 2 * len(set(ids)) <= len(ids) else []
    sample_ids, row_sample_ids = table.get_sample_ids(name_sample, sample_column, fallbacks)
    chromosomes = table.columns.get(table.find_column(_CHROMOSOME_COLUMNS) or "-", [""] * len(row_sample_ids))
    starts, ends = (
        table.parse_positions(table.find_column(names) or "") for names in (_START_COLUMNS, _END_COLUMNS)
    )
    return Segments(
        path,
        sample_ids,
        [*row_sample_ids, *(row_sample_ids[row] for row in subclonal)],
        [*chromosomes, *(chromosomes[row] for row in subclonal)],
        np.append(starts, starts[subclonal]),
        np.append(ends, ends[subclonal]),
        major,
        minor,
    )


def _convert_facets_vcf(path: Path, content: bytes) -> bytes:
    """Return the records as a FACETS table, each on its own line number."""
    if _FACETS_VCF_HEADER not in content:
        raise InputError(
            f"{path}: is a VCF of copy-number calls; CN48 needs a table of allele-specific segments, "
            "with the columns chromosome, start, end, major_cn and minor_cn"
        )
    lines = []
    for line in content.splitlines():
        if line.startswith(b"#"):
            lines.append(b"chrom\tstart\tend\ttcn.em\tlcn.em" if line.startswith(b"#CHROM") else line)
        else:
            info = dict(re.findall(rb"[\t;](END|TCN_EM|LCN_EM)=([^\t;]*)", line))
            values = (info.get(key, b"") for key in (b"END", b"TCN_EM", b"LCN_EM"))
            lines.append(b"\t".join([*line.split(b"\t")[:2], *values]))
    return b"\n".join(lines)


def _infer_column_names(cells: list[str]) -> list[str] | None:
    return _ASCAT_NGS_COLUMNS if _ASCAT_NGS_LINE.fullmatch(",".join(cells)) else None


def _find_layout(names: Collection[str]) -> SegmentLayout | None:
    return next((layout for layout in SEGMENT_LAYOUTS if all(name in names for name in layout.columns)), None)


def _is_segment_header(names: Collection[str]) -> bool:
    has_interval = any(name in names for name in _START_COLUMNS) and any(
        name in names for name in _END_COLUMNS
    )
    has_copy_number = _find_layout(names) is not None or not _TOTAL_ONLY_COLUMNS.isdisjoint(names)
    return has_interval and has_copy_number and _FOREIGN_COLUMNS.isdisjoint(names)


def _parse_alleles(
    table: RecordTable, columns: tuple[str, str], encoding: Encoding
) -> tuple[np.ndarray, np.ndarray]:
    """Return the major and minor copy numbers, each rounded half up."""
    first = np.floor(table.parse_numbers(columns[0]) + 0.5)
    if encoding is Encoding.TOTAL_AND_LABEL:
        second = np.array([_MINOR_BY_LABEL.get(cell.lower(), np.nan) for cell in table.columns[columns[1]]])
        second = np.where(first <= 1, 0.0, second)
    else:
        second = np.floor(table.parse_numbers(columns[1]) + 0.5)
    if encoding is Encoding.TOTAL_AND_OPTIONAL_ALLELE and not np.isnan(second).all():
        if unknown_count := np.count_nonzero(np.isnan(second) & (first > 1)):
            log.warning(
                f"{table.path}: {unknown_count:,} segment(s) have no minor copy number and count as LOH, "
                "as in SigProfilerMatrixGenerator"
            )
        second = np.where(np.isnan(second) | (first <= 1), 0.0, second)
    if encoding is Encoding.ESTIMATED_ALLELES:
        first, second = np.maximum(first, 0), np.maximum(second, 0)
    elif encoding is not Encoding.ALLELES:
        first = first - second
    is_negative = (first < 0) | (second < 0)
    return np.where(is_negative, np.nan, np.maximum(first, second)), np.where(
        is_negative, np.nan, np.minimum(first, second)
    )
