"""Protein-coding transcripts from GTF and GFF3 files, as Ensembl, GENCODE, RefSeq and UCSC write them."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from mutaprint.common.errors import InputError, format_truncated_list
from mutaprint.io.strand_annotation import StrandedInterval

_COLUMN_COUNT = 9
_FEATURE_ROW = re.compile(r"[^\t#][^\t]*\t[^\t]*\t[^\t]*[^\t\d][^\t]*\t\d+\t\d+\t")
_BUILD_COMMENT = re.compile(r"#[!#]genome-build\s+(?:\S+\s+)?(\S+)\s*$|##description:.*genome \((\w+)\)")
_TRANSCRIPT_FEATURES = {"transcript", "mRNA"}
# RefSeq's GTF says mRNA.
_CODING_BIOTYPES = {"protein_coding", "mRNA"}


def _compile_attribute(names: str) -> re.Pattern[str]:
    """Matches `name "value"` (GTF) and `name=value` (GFF3) in attributes that start with a semicolon."""
    return re.compile(rf'; ?(?:{names})[ =]"?([^";\n]*)')


_TRANSCRIPT_BIOTYPE = _compile_attribute("transcript_biotype|transcript_type|biotype")
_GENE_BIOTYPE = _compile_attribute("gene_biotype|gene_type")
_TRANSCRIPT_IDS = _compile_attribute("ID"), _compile_attribute("transcript_id")
_PARENT_IDS = _compile_attribute("Parent"), _compile_attribute("transcript_id")


class _Transcript(NamedTuple):
    interval: StrandedInterval
    is_coding: bool | None
    """None if the row has no biotype."""
    identifier: str


def is_feature_row(line: str) -> bool:
    """Whether `line` is a row of a GTF or GFF3 file."""
    return bool(_FEATURE_ROW.match(line))


def parse_gff(lines: Iterable[str], path: Path) -> tuple[list[StrandedInterval], str]:
    """The protein-coding transcripts, and the genome build if a comment states it.

    A transcript with no biotype is coding if it has a CDS, or if nothing in the file says which are.
    In a file with no transcript rows, a transcript spans its exons.
    """
    transcripts: list[_Transcript] = []
    exon_spans: dict[tuple[str, str, bool], _Transcript] = {}
    ids_with_cds: set[str] = set()
    needs_cds, build_label = True, ""
    for line_number, line in enumerate(lines, 1):
        cells = line.split("\t", _COLUMN_COUNT - 1)
        if len(cells) < _COLUMN_COUNT or line[0] == "#":
            if line.startswith("##FASTA"):
                break
            if match := _BUILD_COMMENT.match(line):
                build_label = match[1] or match[2]
            elif line.strip() and not line.startswith(("#", "track", "browser")):
                raise InputError(
                    f"{path}, line {line_number}: expected {_COLUMN_COUNT} tab-separated columns, "
                    f"not {len(cells)}"
                )
        elif cells[2] in _TRANSCRIPT_FEATURES:
            if transcript := _parse_transcript(cells, _TRANSCRIPT_IDS, path, line_number):
                transcripts.append(transcript)
                needs_cds = transcript.is_coding is None
        elif needs_cds and cells[2] == "CDS":
            ids_with_cds.update(_find_attribute(cells[8], _PARENT_IDS).split(","))
        elif not transcripts and cells[2] == "exon":
            _extend_span(exon_spans, _parse_transcript(cells, _PARENT_IDS, path, line_number))
    return _select_coding(transcripts or list(exon_spans.values()), ids_with_cds), build_label


def _parse_transcript(
    cells: list[str], id_patterns: Iterable[re.Pattern[str]], path: Path, line_number: int
) -> _Transcript | None:
    """None for a feature with no strand."""
    contig, _, feature, start, end, _, strand, _, attributes = cells
    is_number = all(text.isascii() and text.isdigit() and len(text) <= 11 for text in (start, end))
    if not (is_number and 1 <= int(start) <= int(end)) or strand not in {"+", "-", ".", "?"}:
        raise InputError(
            f"{path}, line {line_number}: expected 1 <= start <= end and a strand, "
            f"not {format_truncated_list([start, end, strand])}"
        )
    if strand not in "+-":
        return None
    interval = StrandedInterval(contig, int(start) - 1, int(end), strand == "+")
    biotype = _find_attribute(attributes, (_TRANSCRIPT_BIOTYPE, _GENE_BIOTYPE))
    is_coding = biotype in _CODING_BIOTYPES if biotype else True if feature == "mRNA" else None
    needs_id = is_coding is None or feature == "exon"
    return _Transcript(interval, is_coding, _find_attribute(attributes, id_patterns) if needs_id else "")


def _find_attribute(attributes: str, patterns: Iterable[re.Pattern[str]]) -> str:
    text = ";" + attributes
    return next((match[1].strip() for pattern in patterns if (match := pattern.search(text))), "")


def _extend_span(spans: dict[tuple[str, str, bool], _Transcript], exon: _Transcript | None) -> None:
    if exon is None:
        return
    contig, start, end, is_forward = exon.interval
    key = contig, exon.identifier or f"{start}-{end}", is_forward
    known = spans.get(key, exon).interval
    spans[key] = exon._replace(
        interval=known._replace(start=min(start, known.start), end=max(end, known.end))
    )


def _select_coding(transcripts: list[_Transcript], ids_with_cds: set[str]) -> list[StrandedInterval]:
    if not ids_with_cds and all(transcript.is_coding is None for transcript in transcripts):
        return [transcript.interval for transcript in transcripts]
    return [
        transcript.interval
        for transcript in transcripts
        if (transcript.identifier in ids_with_cds if transcript.is_coding is None else transcript.is_coding)
    ]
