"""The inputs that are not small variants: how each kind is recognised, and what counts it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mutaprint.common.errors import format_truncated_list
from mutaprint.common.progress import log
from mutaprint.counting.options import CountOptions
from mutaprint.counting.summary import RecordSummary
from mutaprint.io.records import RecordSource
from mutaprint.io.segments import is_segment_table, is_total_copy_number_table
from mutaprint.io.structural_variants import is_structural_variant_file
from mutaprint.io.variants.options import VariantReadOptions
from mutaprint.io.variants.sample_names import get_sample_name
from mutaprint.io.variants.sources import VariantSource
from mutaprint.schema.count_matrix import CountMatrix
lazy from mutaprint.counting.copy_number import count_copy_number
lazy from mutaprint.counting.structural_variants import count_structural_variants

type _Counts = tuple[CountMatrix, dict[str, np.ndarray]]


class InputKind(NamedTuple):
    matches: Callable[[bytes], bool]
    """Tests the first block of a file."""
    count_records: Callable[[list[RecordSource], VariantReadOptions, CountOptions], _Counts]
    is_countable: bool = True
    """If False, `count_records` raises the error that says why."""


def _count_segments(
    sources: list[RecordSource], read_options: VariantReadOptions, options: CountOptions
) -> _Counts:
    return count_copy_number(
        sources, partial(get_sample_name, options=read_options), sample_column=read_options.sample_column
    )


def _count_junctions(
    sources: list[RecordSource], read_options: VariantReadOptions, options: CountOptions
) -> _Counts:
    return count_structural_variants(
        sources,
        partial(get_sample_name, options=read_options),
        strand_convention=options.strand_convention,
        sample_column=read_options.sample_column,
        include_filtered=read_options.include_filtered,
        allow_germline=read_options.allow_germline,
        tumour=read_options.tumour,
        normal=read_options.normal,
    )


# In the order of testing.
INPUT_KINDS = {
    "structural variants": InputKind(is_structural_variant_file, _count_junctions),
    "allele-specific copy number": InputKind(is_segment_table, _count_segments),
    "total copy number only": InputKind(is_total_copy_number_table, _count_segments, is_countable=False),
}


def detect_input_kind(head: bytes) -> str | None:
    """The key of INPUT_KINDS for a file that starts with `head`, or None if it may hold small variants."""
    return next((name for name, kind in INPUT_KINDS.items() if kind.matches(head)), None)


def count_other_inputs(
    sources: Sequence[VariantSource],
    kinds: Mapping[Path, str],
    read_options: VariantReadOptions,
    options: CountOptions,
    has_small_variants: bool,
) -> tuple[list[CountMatrix], list[RecordSummary], list[Path]]:
    """A matrix and a summary for each kind of input in `sources`, and the files that were read.

    A file that cannot be counted is an error, unless it was found in a directory beside countable inputs.
    """
    has_countable = has_small_variants or any(INPUT_KINDS[name].is_countable for name in kinds.values())
    matrices, summaries, files = [], [], []
    for name, kind in INPUT_KINDS.items():
        selected = [source for source in sources if kinds[source.path] == name]
        if (
            selected
            and not kind.is_countable
            and has_countable
            and all(source.is_optional for source in selected)
        ):
            file_names = format_truncated_list(source.path.name for source in selected)
            log.warning(f"Not counted, as they have {name}: {file_names}")
        elif selected:
            records = [
                source.path if source.content is None else (source.path, source.content)
                for source in selected
            ]
            matrix, status_counts = kind.count_records(records, read_options, options)
            matrices.append(matrix)
            summaries.append(RecordSummary(matrix.sample_ids, status_counts))
            files += [source.path for source in selected if source.content is None]
    return matrices, summaries, files
