"""Reading a VCF of structural variants: breakends and symbolic alleles, by sections 3 and 5.4 of VCF 4.3."""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mutaprint.common.errors import InputError, format_truncated_list
from mutaprint.common.names import normalize_name
from mutaprint.common.progress import log
from mutaprint.io.records import SampleNamer, normalize_chromosome
from mutaprint.io.segments import is_copy_number_vcf
from mutaprint.io.structural_variants.junctions import (
    JUNCTION_TYPES,
    PASSING_FILTERS,
    Junction,
    JunctionOptions,
    Junctions,
    JunctionType,
    SampleJunctions,
)
from mutaprint.io.text import decode_text, normalize_id
from mutaprint.io.variants.options import VariantReadOptions
from mutaprint.io.variants.sample_columns import SampleColumns, select_sample_columns

_MIN_STRUCTURAL_LENGTH = 50
_INSPECTED_RECORD_COUNT = 200
_BREAKEND = re.compile(
    r"(?P<before>[A-Za-z.]*)(?P<bracket>[][])(?P<chromosome>.+):(?P<position>\d+)[][][A-Za-z.]*"
)
_STRUCTURAL_ALLELE = re.compile(rb"[][]|^<(?:DEL|DUP|INV|INS|TRA|BND|CNV)|^\.[A-Za-z]|[A-Za-z]\.$")
# FORMAT fields whose last value counts supporting reads: of Lumpy, GRIDSS, Delly, SvABA and Manta.
_SUPPORT_FIELDS = ("SU", "VF", "DV", "RV", "AD", "PR", "SR")
# One stray read is no evidence, nor is a normal's slight contamination by the tumour.
_MIN_SUPPORTING_READS, _MIN_NORMAL_SUPPORT_RATIO = 2, 0.1
_STRUCTURAL_HEADER = re.compile(rb"##INFO=<ID=(?:MATEID|CHR2),")


class Record(NamedTuple):
    line_number: int
    chromosome: str
    position: int
    id: str
    ref: str
    alt: str
    filter: str
    info: dict[str, str]
    genotypes: list[bool | None]
    """For each sample column, whether its genotype has an ALT allele; None if it has no genotype."""
    supporting_reads: list[int]

    def is_in_tumour(self, column: int) -> bool:
        reads = self.supporting_reads[column]
        return (
            self.genotypes[column]
            or reads >= _MIN_SUPPORTING_READS
            or 0 < reads == max(self.supporting_reads)
        )

    def is_in_normal(self, column: int) -> bool:
        if (genotype := self.genotypes[column]) is not None:
            return genotype
        threshold = max(_MIN_SUPPORTING_READS, _MIN_NORMAL_SUPPORT_RATIO * max(self.supporting_reads))
        return self.supporting_reads[column] >= threshold


def is_vcf(head: bytes) -> bool:
    return head[:64].lstrip(b"\xef\xbb\xbf \r\n").startswith((b"##fileformat=VCF", b"#CHROM\tPOS"))


def is_structural_vcf(head: bytes) -> bool:
    """Whether the first records are structural. Pindel gives its small indels an SVTYPE too."""
    if is_copy_number_vcf(head):
        return False
    record_count = structural_count = 0
    lines = BytesIO(head)
    lines.seek(head.find(b"\n#CHROM") + 1)
    for line in islice((line for line in lines if not line.startswith(b"#")), _INSPECTED_RECORD_COUNT):
        cells = line.split(b"\t", 8)
        if len(cells) < 8:
            continue
        ref, alt, has_type = cells[3], cells[4], b"SVTYPE=" in cells[7]
        is_symbolic = _STRUCTURAL_ALLELE.search(alt) is not None
        if not is_symbolic and not has_type:
            return False
        record_count += 1
        structural_count += (
            is_symbolic or alt in (ref, b".") or abs(len(ref) - len(alt)) >= _MIN_STRUCTURAL_LENGTH
        )
    return (
        2 * structural_count > record_count if record_count else _STRUCTURAL_HEADER.search(head) is not None
    )


def parse_structural_vcf(
    path: Path, content: bytes, name_sample: SampleNamer, options: JunctionOptions
) -> Junctions:
    lines = decode_text(content, path).split("\n")
    header = next((line.rstrip().split("\t") for line in lines if line.startswith("#CHROM")), None)
    if header is None:
        raise InputError(f"{path}: has no #CHROM line")
    records = list(_parse_records(path, lines, len(header)))
    names = {index: normalize_id(name) for index, name in enumerate(header[9:])}
    columns = _select_columns(path, names, content, records, options)
    germline_lines = set() if options.allow_germline else _find_germline_lines(records, columns.normals)
    has_evidence = any(record.is_in_tumour(index) for record in records for index in names)
    if records and not has_evidence and (len(names) > 2 or len(columns.tumours) > 1):
        raise InputError(
            f"{path}: has the samples {format_truncated_list(names.values())} but no genotypes or read "
            "counts that say which of them carries each junction; split it into one file for each tumour"
        )
    if len(columns.tumours) > 1:
        carriers: dict[str, int | None] = {names[index]: index for index in columns.tumours}
    else:
        carriers = {name_sample(path): columns.tumours[0] if columns.tumours and has_evidence else None}
    return {
        name: _collect_junctions(path, records, index, germline_lines, options)
        for name, index in carriers.items()
    }


def _select_columns(
    path: Path, names: dict[int, str], content: bytes, records: list[Record], options: JunctionOptions
) -> SampleColumns:
    metadata = b"\n" + content.partition(b"\n#CHROM")[0].replace(b"\r", b"")
    try:
        columns = select_sample_columns(
            path, names, metadata, VariantReadOptions(tumour=options.tumour, normal=options.normal)
        )
    except InputError:
        if len(names) > 2 or options.tumour or options.normal or _has_shared_junctions(records, options):
            raise
        # The somatic calls of a pair are the same whichever column is the tumour.
        return SampleColumns()
    if len(names) > 2:
        for warning in columns.warnings:
            log.warning(f"{path}: {warning}")
    return columns


def _has_shared_junctions(records: list[Record], options: JunctionOptions) -> bool:
    """Whether both columns of a pair carry a junction, which is germline only if one is a normal."""
    if options.allow_germline or any("SOMATIC" in record.info for record in records):
        return False
    passing = (record for record in records if record.filter.upper() in PASSING_FILTERS)
    return any(len(record.genotypes) == 2 and all(map(record.is_in_normal, (0, 1))) for record in passing)


def _find_germline_lines(records: list[Record], normals: list[int]) -> set[int]:
    # Callers that mark somatic records also write the germline ones, unmarked.
    if any("SOMATIC" in record.info for record in records):
        return {record.line_number for record in records if "SOMATIC" not in record.info}
    return {
        record.line_number
        for record in records
        if "GERMLINE" in record.info or any(map(record.is_in_normal, normals))
    }


def _parse_records(path: Path, lines: list[str], column_count: int) -> Iterator[Record]:
    for line_number, line in enumerate(lines, 1):
        if line.startswith("#") or not line.strip():
            continue
        cells = line.rstrip().split("\t")
        if len(cells) < max(column_count, 8):
            raise InputError(
                f"{path}, line {line_number}: {len(cells)} cells under {column_count} headings; "
                "the file may be truncated"
            )
        info = dict(item.partition("=")[::2] for item in cells[7].split(";"))
        # SvABA writes unnamed columns before those of the samples.
        sample_cells = cells[len(cells) - (column_count - 9) :] if column_count > 9 else []
        samples = [dict(zip(cells[8].split(":"), cell.split(":"), strict=False)) for cell in sample_cells]
        position = _parse_integer(cells[1], path, line_number)
        genotypes, reads = list(map(_parse_genotype, samples)), list(map(_count_supporting_reads, samples))
        yield Record(
            line_number, cells[0], position, cells[2], cells[3], cells[4], cells[6], info, genotypes, reads
        )


def _parse_genotype(sample: dict[str, str]) -> bool | None:
    alleles = re.findall("[0-9]", sample.get("GT", ""))
    return any(allele != "0" for allele in alleles) if alleles else None


def _count_supporting_reads(sample: dict[str, str]) -> int:
    values = (sample[key].rpartition(",")[2] for key in _SUPPORT_FIELDS if key in sample)
    return max((int(value) for value in values if value.isdecimal() and len(value) < 10), default=0)


def _parse_integer(text: str, path: Path, line_number: int) -> int:
    if not re.fullmatch("-?[0-9]{1,15}", text):
        raise InputError(
            f"{path}, line {line_number}: {format_truncated_list([text])} is not a position or length"
        )
    return abs(int(text))


def _collect_junctions(
    path: Path, records: list[Record], column: int | None, germline_lines: set[int], options: JunctionOptions
) -> SampleJunctions:
    sample = SampleJunctions()
    counted_ids: set[str] = set()
    breakends: set[tuple[str, int, str, int, JunctionType]] = set()
    for record in records:
        if column is not None and not record.is_in_tumour(column):
            sample.skipped["not_carried"] += 1
        elif record.filter.upper() not in PASSING_FILTERS and not options.include_filtered:
            sample.skipped["filtered"] += 1
        elif record.line_number in germline_lines:
            sample.skipped["germline"] += 1
        elif (junction := _parse_junction(path, record)) is None:
            sample.skipped["unsupported_allele"] += 1
        else:
            mate_ids = record.info.get("MATEID", record.info.get("PARID", ".")).split(",")
            # Without ids, a mate is the record with the same two breakpoints in the other order.
            is_mirrored = mate_ids == ["."] and (*junction[2:4], *junction[:2], junction.type) in breakends
            if is_mirrored or not counted_ids.isdisjoint(mate_ids):
                sample.skipped["mate"] += 1
            else:
                sample.junctions.append(junction)
                counted_ids.update({record.id} - {"."})
                breakends.add(junction)
    return sample


def _parse_junction(path: Path, record: Record) -> Junction | None:
    """Return None for an insertion, a single breakend or a copy-number call."""
    info = {
        key: value
        for key in ("SVTYPE", "CHR2", "POS2", "END", "SVLEN")
        if (value := record.info.get(key, ".")) != "."
    }
    chromosome = normalize_chromosome(record.chromosome)
    label = normalize_name(info.get("SVTYPE", record.alt).partition(":")[0])
    if label == "ins" or record.alt.startswith("<CN"):
        return None
    if breakend := _BREAKEND.fullmatch(record.alt):
        mate_chromosome = normalize_chromosome(breakend["chromosome"])
        mate_position = _parse_integer(breakend["position"], path, record.line_number)
        keeps_left, mate_keeps_left = bool(breakend["before"]), breakend["bracket"] == "]"
        if keeps_left == mate_keeps_left:
            junction_type = JunctionType.INVERSION
        elif keeps_left == (record.position < mate_position):
            junction_type = JunctionType.DELETION
        else:
            junction_type = JunctionType.DUPLICATION
    else:
        mate_chromosome = normalize_chromosome(info.get("CHR2", record.chromosome))
        stated = JUNCTION_TYPES.get(label, JunctionType.TRANSLOCATION if label == "bnd" else None)
        if stated is None or (stated is JunctionType.TRANSLOCATION and mate_chromosome == chromosome):
            return None
        junction_type = stated
        if end := info.get("POS2", info.get("END")):
            mate_position = _parse_integer(end, path, record.line_number)
        elif mate_chromosome != chromosome or (record.alt.startswith("<") and "SVLEN" not in info):
            return None
        elif length := info.get("SVLEN"):
            mate_position = record.position + _parse_integer(
                length.partition(",")[0], path, record.line_number
            )
        else:
            mate_position = record.position + len(record.ref) - 1
    if mate_chromosome != chromosome:
        junction_type = JunctionType.TRANSLOCATION
    return Junction(chromosome, record.position, mate_chromosome, mate_position, junction_type)
