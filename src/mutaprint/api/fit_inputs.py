"""The inputs of `fit`: count matrices, or calls that it counts first; and the sample sheet."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from mutaprint.api.options import to_list
from mutaprint.common.errors import InputError, UsageError
from mutaprint.common.names import normalize_name
from mutaprint.common.progress import log
from mutaprint.counting.input_kinds import detect_input_kind
from mutaprint.io.grids import TableSource, describe_source
from mutaprint.io.matrices import align_counts, read_count_matrix
from mutaprint.io.output_directory import list_recorded_outputs
from mutaprint.io.sample_sheets import SheetSource, list_sheet_files, read_sheet, select_sample_rows
from mutaprint.io.variants import is_variant_input
from mutaprint.io.variants.blocks import read_blocks
from mutaprint.io.variants.layout import read_head
from mutaprint.resources.genome_builds import find_build
from mutaprint.schema.channel_labels import reject_duplicates
from mutaprint.schema.cohort import Cohort, join_matrices
from mutaprint.schema.count_matrix import CountMatrix
from mutaprint.schema.mutation_types import MUTATION_TYPES, MutationType
lazy from mutaprint.api.count import count
lazy from mutaprint.counting.classifiers import CLASSIFIERS

_CHROMOSOME_COLUMNS = {"chromosome", "chrom", "chr", "contig", "seqnames", "chrom1", "chr1"}
_STUDY_SAMPLE_TABLE = "data_clinical_sample.txt"


@dataclass(frozen=True)
class FitInputs:
    source: str
    """The first input, for error messages."""
    cohort: Cohort
    files: list[Any]
    summary: pd.DataFrame | None = None
    study_directories: Sequence[Path] = ()
    run_details: dict[str, Any] = field(default_factory=dict)
    requested_build: str | None = None
    """The `genome_build` option, by its canonical name."""


class SheetRows(NamedTuple):
    rows: pd.DataFrame
    """One for each sample of the cohort; no columns if there is no sheet."""
    files: list[Any]
    directory: Path
    """Where the BED files that the sheet names may be."""
    excluded_count: int


def read_fit_inputs(
    inputs: list[TableSource],
    catalogue_types: Sequence[MutationType],
    genome: Any,
    genome_build: str | None,
    jobs: int | None,
    variant_options: dict[str, Any],
) -> FitInputs:
    """`catalogue_types` are those of the user's catalogues or model."""
    if not inputs:
        raise UsageError("give a count matrix, or variant calls")
    build = None if genome_build is None else find_build(genome_build)
    source = describe_source(inputs[0], "counts")
    inputs = [path for item in inputs for path in _list_matrix_files(item) or [item]]
    # A shell pattern also matches indexes and logs, so one variant file decides.
    if any(_has_variants(item) for item in inputs):
        data = _count_variants(source, inputs, catalogue_types, genome, jobs, variant_options)
    elif used := [name for name, value in variant_options.items() if value]:
        raise UsageError(f"`{used[0]}` is for variant calls, and {source} is a count matrix")
    else:
        channels = [channel for item in catalogue_types for channel in item.channels]
        data = FitInputs(source, Cohort(_read_matrices(inputs, channels)), inputs)
    cohort = replace(data.cohort, is_human=False) if build and not build.is_human else data.cohort
    return replace(data, cohort=cohort, requested_build=build.name if build else genome_build)


def _count_variants(
    source: str,
    inputs: list[TableSource],
    catalogue_types: Sequence[MutationType],
    genome: Any,
    jobs: int | None,
    variant_options: dict[str, Any],
) -> FitInputs:
    if variant_options.get("transcripts"):
        names = [item.name for item in catalogue_types if item.name in CLASSIFIERS and item.is_stranded]
        variant_options = variant_options | {
            "extra_classes": [*to_list(variant_options.get("extra_classes")), *names]
        }
    counted = count(inputs, genome=genome, mutations=True, jobs=jobs, **variant_options)
    files = [
        *(item for item in inputs if isinstance(item, pd.DataFrame)),
        *counted.inputs,
        variant_options.get("regions"),
    ]
    paths = [Path(item) for item in inputs if isinstance(item, str | PathLike)]
    studies = [path for path in paths if (path / _STUDY_SAMPLE_TABLE).is_file()]
    return FitInputs(source, counted.cohort, files, counted.summary, studies, counted.run.details)


def _list_matrix_files(item: TableSource) -> list[TableSource]:
    """The matrices of a directory that holds the results of `count`, and no file that is not a result."""
    if isinstance(item, pd.DataFrame) or not Path(item).is_dir():
        return []
    names = {path.name for path in Path(item).iterdir() if not path.name.startswith(".")}
    matrix_names = [f"{name}.tsv" for name in MUTATION_TYPES if f"{name}.tsv" in names]
    other_names = names - {*matrix_names, *list_recorded_outputs(Path(item)), "summary.tsv"}
    return [] if other_names else [Path(item, name) for name in matrix_names]


def _has_variants(item: TableSource) -> bool:
    if isinstance(item, pd.DataFrame):
        return not _CHROMOSOME_COLUMNS.isdisjoint(normalize_name(str(column)) for column in item.columns[:50])
    if str(item) != "-" and not Path(item).exists():
        raise InputError(f"{item}: no such file or directory")
    return is_variant_input(Path(item)) or _has_segments_or_junctions(Path(item))


def _has_segments_or_junctions(path: Path) -> bool:
    # A matrix may exceed the limits for calls, and its own reader reports any other fault.
    with suppress(InputError), closing(read_blocks(path)) as blocks:
        return detect_input_kind(read_head(path, blocks).text) is not None
    return False


def _read_matrices(inputs: list[TableSource], channels: Sequence[str]) -> dict[str, CountMatrix]:
    """One matrix for each mutation type: those of the same type are joined."""
    groups: dict[str, list[tuple[str, CountMatrix]]] = {}
    for item in inputs:
        matrix = read_count_matrix(item, channels=channels)
        groups.setdefault(matrix.mutation_type.name, []).append((describe_source(item, "counts"), matrix))
    matrices = {}
    for type_name, group in groups.items():
        first_source, first = group[0]
        aligned = [
            align_counts(matrix, first.mutation_type, source, first_source) for source, matrix in group
        ]
        sample_ids = [name for matrix in aligned for name in matrix.sample_ids]
        reject_duplicates(sample_ids, ", ".join(source for source, _ in group), "sample id")
        matrices[type_name] = join_matrices(aligned)
    return matrices


def read_sample_rows(
    data: FitInputs, samples: SheetSource | None, include_missing: bool
) -> tuple[FitInputs, SheetRows]:
    """The sheet's rows for the cohort. With `include_missing`, the cohort gains the sheet's other samples."""
    source_ids = data.cohort.source_sample_ids
    files = list_sheet_files((data.study_directories or None) if samples is None else samples)
    if not files:
        if include_missing:
            raise UsageError("`include_missing` takes its samples from a sheet: give `samples`")
        return data, SheetRows(pd.DataFrame(index=list(data.cohort.sample_ids)), [], Path(), 0)

    sheet = read_sheet(files, source_ids)
    missing_ids = sheet.index.difference(source_ids, sort=False).tolist()
    if include_missing:
        data, missing_ids = replace(data, cohort=data.cohort.add_empty_samples(missing_ids)), []
    elif missing_ids:
        log.warning(
            f"Left out {len(missing_ids):,} sample(s) that are in the sheet and not in the input. "
            "If they have no mutations, bring them in with `include_missing`."
        )
    rows = select_sample_rows(sheet, data.cohort.source_sample_ids).set_axis(list(data.cohort.sample_ids))
    directory = Path() if isinstance(files[0], pd.DataFrame) else Path(files[0]).parent
    return data, SheetRows(rows, files, directory, len(missing_ids))
