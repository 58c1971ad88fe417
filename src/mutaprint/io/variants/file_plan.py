"""Deciding, from a file's header and first records, how to parse it and which samples it holds."""

import re
from pathlib import Path
from typing import NamedTuple

from mutaprint.common.errors import InputError
from mutaprint.common.names import normalize_name
from mutaprint.io.variants.column_selection import get_context_flank, select_columns
from mutaprint.io.variants.contexts import INFO_CONTEXT_KEYS
from mutaprint.io.variants.header import Header
from mutaprint.io.variants.layout import Layout
from mutaprint.io.variants.options import FieldRequest, VariantReadOptions
from mutaprint.io.variants.sample_columns import SampleColumns, select_sample_columns
from mutaprint.io.variants.sample_names import get_sample_name, is_named_by_file
from mutaprint.io.variants.schema import RecordSchema
from mutaprint.io.variants.summary import ReadSummary
from mutaprint.resources.genome_builds import search_build

_ANNOVAR_NAME = re.compile(r"\.(\w+)_multianno\.")
_GENOTYPE_FORMAT = re.compile(rb"GT(?<=\WGT)\W")
_RECORD_LINE = re.compile(rb"^[^#\s]", re.M)
_SOMATIC_FLAG = re.compile(rb'SOMATIC(?<=[\t;"]SOMATIC)[\t;"\r\n]')


class FilePlan(NamedTuple):
    schema: RecordSchema
    # The tumours' ids, unless a column holds them.
    tumours: list[str]
    summary: ReadSummary


def build_file_plan(
    path: Path,
    layout: Layout,
    first_records: bytes,
    options: VariantReadOptions,
    request: FieldRequest,
) -> FilePlan:
    header, summary = Header(path, layout.comments), ReadSummary()
    header.check_call_set(options)
    if request.context:
        _check_contexts(path, layout, first_records)
    annovar_name = _ANNOVAR_NAME.search(path.name)
    if build := header.find_build() or (annovar_name and search_build(annovar_name[1])):
        summary.builds[build] = path
    samples = _select_samples(path, layout, header, options)
    summary.column_names.update(layout.samples.values())
    summary.normal_column_count = len(samples.normals)
    summary.matched_patterns |= samples.matched_patterns
    summary.file_warnings += [(message, path) for message in samples.warnings]
    has_normal = bool(samples.normals or samples.declares_normal or any(c.is_paired for c in header.callers))
    schema = RecordSchema(
        dialect=layout.dialect,
        selection=select_columns(layout, samples, options, request, has_dbsnp_ids=b"\trs" in first_records),
        genotype_policy=header.genotype_policy,
        has_informative_genotypes=_has_alt_genotype(layout, first_records),
        is_multi_tumour=len(layout.samples) - len(samples.normals) > 1,
        requires_somatic_flag=_needs_somatic_flag(header, layout, first_records, bool(samples.normals)),
        has_normal=has_normal if has_normal or (samples.tumours and "format" in layout.columns) else None,
        is_info_per_sample=len(layout.samples) < 2 and not has_normal,
        annotation_formats=tuple(header.find_annotation_formats().items()),
        context_flank=get_context_flank(layout),
    )
    return FilePlan(schema, _get_tumour_ids(path, layout, samples, options, summary), summary)


def _select_samples(path: Path, layout: Layout, header: Header, options: VariantReadOptions) -> SampleColumns:
    is_embedded = not layout.dialect.is_vcf
    if is_embedded and len(layout.samples) > 1 and not (options.tumour or options.normal):
        warning = "ignored the genotypes, whose columns have no names; give `tumour` as a number to use them"
        return SampleColumns(warnings=[warning])
    return select_sample_columns(path, layout.samples, header.metadata, options)


def _get_tumour_ids(
    path: Path, layout: Layout, samples: SampleColumns, options: VariantReadOptions, summary: ReadSummary
) -> list[str]:
    names = [layout.samples[index] for index in samples.tumours]
    if len(set(names)) < len(names):
        raise InputError(f"{path}: two sample columns have the same name")
    if "sample" in layout.columns:
        if len(names) > 1:
            raise InputError(f"{path}: has a sample column, so `tumour` must select one genotype column")
        summary.add_samples((), path)
        return []
    if len(names) > 1:
        summary.add_samples(names, path)
        return names
    first_names = tuple(map(normalize_name, layout.column_names[:2]))
    is_from_vcf = first_names in (("chrom", "pos"), ("chrom", "position")) or "vcf_alt" in layout.columns
    needs_column = options.sample_column or (is_named_by_file(options) and not is_from_vcf)
    if needs_column and not layout.dialect.is_vcf:
        raise InputError(
            f"{path}: has no column {options.sample_column or 'sample or Tumor_Sample_Barcode'}; "
            "name the column with `sample_column`, or the one sample with `sample_name`"
        )
    name = get_sample_name(path, options, names[0] if names else None)
    summary.add_samples([name], path, is_named_by_file(options))
    return [name]


def _has_alt_genotype(layout: Layout, first_records: bytes) -> bool:
    """Return whether the GT of some sample column has an ALT allele."""
    has_format = "format" in layout.columns
    if not layout.samples or (has_format and not _GENOTYPE_FORMAT.search(first_records)):
        return False
    delimiter = re.escape(layout.dialect.delimiter)
    cell = rf'(?:"[^"\n]*+"|[^{delimiter}\n]*+){delimiter} *+'
    leading_cells = f"(?:{cell}){{{min(layout.samples) - has_format}}}" + rf'(?="?GT\b){cell}' * has_format
    pattern = rf'\n{leading_cells}(?:{cell}){{0,{len(layout.samples) - 1}}}?"?[.0/|]*+[1-9]'
    return re.search(pattern.encode(), b"\n" + first_records) is not None


def _check_contexts(path: Path, layout: Layout, first_records: bytes) -> None:
    if "context" in layout.columns or not _RECORD_LINE.search(first_records):
        return
    if "info" not in layout.columns or not any(key + b"=" in first_records for key in INFO_CONTEXT_KEYS):
        raise InputError(
            f"{path}: these calls carry no sequence context; give `genome` the FASTA or 2bit file that "
            "the reads were aligned to, or a build to download, such as `genome=GRCh38`"
        )


def _needs_somatic_flag(
    header: Header, layout: Layout, first_records: bytes, has_normal_column: bool
) -> bool:
    """A flag that only some records have is a verdict, unless a caller omits it or a normal can decide."""
    traits = {caller.requires_somatic_flag for caller in header.callers}
    if False in traits or "info" not in layout.columns or (has_normal_column and True not in traits):
        return False
    is_declared = True in traits and header.has_info_key(b"SOMATIC")
    return is_declared or _SOMATIC_FLAG.search(first_records) is not None
