"""Reading BEDPE, with or without a header, in either strand convention."""

import math
import re
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from mutaprint.common.errors import InputError, UsageError
from mutaprint.common.names import normalize_name
from mutaprint.io.records import (
    RecordTable,
    SampleNamer,
    list_first_lines,
    list_header_candidates,
    normalize_chromosome,
    parse_record_table,
)
from mutaprint.io.structural_variants.junctions import (
    JUNCTION_TYPES,
    PASSING_FILTERS,
    Junction,
    JunctionOptions,
    Junctions,
    JunctionType,
    SampleJunctions,
)

# The type of a junction within one chromosome, by the strands of its lower and higher breakpoint.
_TYPES_BY_STRANDS = {
    "brass": {
        "++": JunctionType.DELETION,
        "--": JunctionType.DUPLICATION,
        "+-": JunctionType.INVERSION,
        "-+": JunctionType.INVERSION,
    },
    "pcawg": {
        "+-": JunctionType.DELETION,
        "-+": JunctionType.DUPLICATION,
        "++": JunctionType.INVERSION,
        "--": JunctionType.INVERSION,
    },
}
_STRAND_PAIRS = frozenset(_TYPES_BY_STRANDS["brass"])
_COLUMNS = {
    "chromosome1": ("chrom1", "chr1", "chromosome1", "chroma", "chra"),
    "position1": ("start1", "pos1", "position1", "starta", "posa"),
    "chromosome2": ("chrom2", "chr2", "chromosome2", "chromb", "chrb"),
    "position2": ("start2", "pos2", "position2", "startb", "posb"),
}
_TYPE_COLUMNS = ("svclass", "svtype", "type", "class", "eventtype")
_INTERVAL_COLUMNS = ("chrom1", "start1", "end1", "chrom2", "start2", "end2")
_NO_JUNCTION_TYPES = frozenset({"ins", "insertion", "cnv", "sgl"})
_INTERVAL = r"(?:\s+-?[\d.]+(?:[eE]\+?\d+)?){2}(?:\s+|$)"
# Two intervals: on numbered chromosomes, or on any contigs if strands follow in the standard columns.
_DATA_LINE = re.compile(
    rf"(?:(?:chr)?(?:\d\d?|[XY]){_INTERVAL}){{2}}|(?:[^#\s]\S*{_INTERVAL}){{2}}(?:\S+\s+){{0,2}}[-+.]\s[-+.](?:\s|$)"
)


def is_bedpe(head: bytes) -> bool:
    candidates = list_header_candidates(head)
    if any(map(_is_header, candidates)):
        return True
    # PURPLE's header starts with "#" too, and its rows are all numbers.
    if any("start" in names for names in candidates):
        return False
    # One row is not enough: a matrix's header may be a row of integers.
    rows = [line for line in list_first_lines(head) if not line.startswith(("#", "track "))][:2]
    return bool(rows) and all(map(_DATA_LINE.match, rows))


def parse_bedpe(path: Path, content: bytes, name_sample: SampleNamer, options: JunctionOptions) -> Junctions:
    table = parse_record_table(path, content, _is_header, _infer_column_names)
    if table is None:
        raise InputError(f"{path}: not BEDPE: expected the columns chrom1, start1, chrom2 and start2")
    names = {role: table.find_column(aliases) or "" for role, aliases in _COLUMNS.items()}
    chromosomes1, chromosomes2 = (
        list(map(normalize_chromosome, table.columns[names[role]])) for role in ("chromosome1", "chromosome2")
    )
    positions1, positions2 = (table.parse_positions(names[role]) for role in ("position1", "position2"))
    labels = _get_type_labels(table)
    is_local = [first == second for first, second in zip(chromosomes1, chromosomes2, strict=True)]
    strands = _get_strands(table, positions1 > positions2)
    types = _resolve_types(path, labels, strands, is_local, content.lstrip()[:4096], options)

    sample_ids, row_sample_ids = table.get_sample_ids(name_sample, options.sample_column)
    samples = {sample_id: SampleJunctions() for sample_id in sample_ids}
    filters = table.columns.get("filter", [""] * len(types))
    rows = zip(
        row_sample_ids,
        filters,
        chromosomes1,
        positions1.tolist(),
        chromosomes2,
        positions2.tolist(),
        types,
        strict=True,
    )
    for sample_id, verdict, chromosome1, position1, chromosome2, position2, junction_type in rows:
        sample = samples[sample_id]
        if verdict.upper() not in PASSING_FILTERS and not options.include_filtered:
            sample.skipped["filtered"] += 1
        elif junction_type is None or math.isnan(position1 + position2) or not (chromosome1 and chromosome2):
            sample.skipped["unsupported_allele"] += 1
        else:
            sample.junctions.append(
                Junction(chromosome1, int(position1), chromosome2, int(position2), junction_type)
            )
    return samples


def _is_header(names: Collection[str]) -> bool:
    return all(any(alias in names for alias in aliases) for aliases in _COLUMNS.values())


def _infer_column_names(cells: list[str]) -> list[str] | None:
    if not _DATA_LINE.match("\t".join(cells)):
        return None
    # Any number of the caller's own fields may follow the intervals.
    names = [*_INTERVAL_COLUMNS, *(f"extra{index}" for index in range(len(cells) + 2))]
    index = next((index for index in (8, 6, 7) if "".join(cells[index : index + 2]) in _STRAND_PAIRS), 8)
    names[index : index + 2] = ["strand1", "strand2"]
    return names


def _get_type_labels(table: RecordTable) -> list[str]:
    """Return each row's normalised type, from a column of that name or, without a header, of such values."""
    unnamed = [name for name in table.columns if name == "name" or name.startswith("extra")]
    for name in (*_TYPE_COLUMNS, *unnamed):
        # Lumpy writes TYPE:DELETION.
        labels = {
            cell: normalize_name(cell).removeprefix("type") for cell in set(table.columns.get(name, ()))
        }
        if any(label in JUNCTION_TYPES or label in _NO_JUNCTION_TYPES for label in labels.values()):
            return [labels[cell] for cell in table.columns[name]]
    return [""] * len(table.line_numbers)


def _get_strands(table: RecordTable, is_reversed: np.ndarray) -> list[str]:
    """Return each row's two strands, that of the lower position first."""
    first, second = (
        table.columns.get(table.find_column(aliases) or "-", [""] * len(is_reversed))
        for aliases in (("strand1", "stranda", "str1"), ("strand2", "strandb", "str2"))
    )
    return [b + a if swap else a + b for a, b, swap in zip(first, second, is_reversed.tolist(), strict=True)]


def _resolve_types(
    path: Path,
    labels: list[str],
    strands: list[str],
    is_local: list[bool],
    head: bytes,
    options: JunctionOptions,
) -> list[JunctionType | None]:
    """Type each row by its label where that is possible, and otherwise by its strands."""
    rows = list(zip(labels, strands, is_local, strict=True))
    types: dict[tuple[str, str, bool], JunctionType | None] = {}
    labelled, unlabelled = [], []
    for row in set(rows):
        label, pair, local = row
        stated = JUNCTION_TYPES.get(label)
        if label in _NO_JUNCTION_TYPES:
            types[row] = None
        elif not local:
            types[row] = JunctionType.TRANSLOCATION
        elif stated is not None and stated is not JunctionType.TRANSLOCATION:
            types[row] = stated
            labelled.append((pair, stated))
        else:
            unlabelled.append(row)
    by_strands = {}
    if any(pair in _STRAND_PAIRS for _, pair, _ in unlabelled):
        by_strands = _TYPES_BY_STRANDS[_resolve_convention(path, labelled, head, options)]
    elif unlabelled and not any(labels):
        raise InputError(f"{path}: has neither an svclass column nor strands, so its junctions have no type")
    types |= {row: by_strands.get(row[1]) for row in unlabelled}
    return [types[row] for row in rows]


def _resolve_convention(
    path: Path, labelled: Sequence[tuple[str, JunctionType]], head: bytes, options: JunctionOptions
) -> str:
    if options.strand_convention is not None:
        if options.strand_convention not in _TYPES_BY_STRANDS:
            raise UsageError(f"`strand_convention` must be brass or pcawg, not {options.strand_convention!r}")
        return options.strand_convention
    consistent = [
        name
        for name, types in _TYPES_BY_STRANDS.items()
        if all(types.get(pair, stated) is stated for pair, stated in labelled)
    ]
    if len(consistent) == 1:
        return consistent[0]
    if consistent and re.search(rb"(?im)^#.*\bbrass\b", head):
        return "brass"
    raise InputError(
        f"{path}: has no svclass for some junctions, and strands have two conventions; pass "
        "`strand_convention=brass` if ++ is a deletion (BRASS, SigProfiler) or `strand_convention=pcawg` "
        "if +- is (PCAWG and most other tools)"
    )
