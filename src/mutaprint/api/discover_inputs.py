"""The counts, cancer types and fixed signatures that `discover` is given."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from mutaprint.api.catalogues import list_catalogue_files
from mutaprint.api.options import parse_names
from mutaprint.api.references import read_compatible_catalogue
from mutaprint.common.errors import InputError, UsageError, format_truncated_list
from mutaprint.io.grids import TableSource, describe_source
from mutaprint.io.matrices import align_catalogue, align_counts, read_count_matrix
from mutaprint.io.sample_sheets import find_column, get_text_column
from mutaprint.resources.annotations import load_catalogue
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.channel_labels import reject_duplicates
from mutaprint.schema.count_matrix import CountMatrix
from mutaprint.schema.mutation_types import MutationType

# SigProfiler and PCAWG name samples as in "Skin-Melanoma::SP104330".
_TYPE_SEPARATOR = "::"


def read_pooled_counts(sources: Sequence[TableSource]) -> tuple[CountMatrix, str]:
    """The samples of all `sources` in one matrix, and its description for messages."""
    if not sources:
        raise UsageError("`counts` must name at least one count matrix")
    names = [describe_source(source, "counts") for source in sources]
    first = read_count_matrix(sources[0])
    matrices, mutation_type = [first], first.mutation_type
    for source, name in zip(sources[1:], names[1:], strict=True):
        matrix = read_count_matrix(source, channels=mutation_type.channels)
        if matrix.mutation_type.name != mutation_type.name:
            raise InputError(
                f"{name}: has {matrix.mutation_type.name} channels, but {names[0]} has {mutation_type.name} "
                "channels; run `discover` once for each mutation type"
            )
        matrices.append(align_counts(matrix, mutation_type, name, names[0]))
    sample_ids, description = [name for item in matrices for name in item.sample_ids], " and ".join(names)
    reject_duplicates(sample_ids, description, "sample id")
    counts = np.vstack([item.counts for item in matrices])
    if min(np.count_nonzero(counts.sum(axis=1)), counts.shape[1]) < 2:
        raise InputError(
            f"{description}: discovery needs a cohort: 2 or more channels, and samples with mutations"
        )
    return CountMatrix(mutation_type, tuple(sample_ids), counts), description


def resolve_groups(
    sheet: pd.DataFrame | None, group_by: str | None, sample_ids: Sequence[str]
) -> pd.Series | None:
    """The column `group_by`, or the more complete of cancer_type and tissue; without a sheet, id prefixes."""
    if sheet is None:
        if not all(_TYPE_SEPARATOR in name for name in sample_ids):
            return None
        return pd.Series([name.partition(_TYPE_SEPARATOR)[0] for name in sample_ids], list(sample_ids))
    source, available = sheet.attrs["source"], format_truncated_list(sheet.columns)
    if group_by is not None:
        if group_by not in sheet:
            raise InputError(f"{source}: has no column {group_by!r} for `group_by`; it has {available}")
        return sheet[group_by]
    if find_column(sheet.columns, "group") is None:
        raise InputError(
            f"{source}: has no column named 'cancer_type' or 'tissue'; give `group_by` one of {available}"
        )
    columns = [get_text_column(sheet, role) for role in ("group", "tissue")]
    return max(columns, key=lambda column: int((column != "").sum()))


def read_fixed_signatures(
    items: Sequence[TableSource], mutation_type: MutationType, input_name: str
) -> tuple[Catalogue, list[TableSource]]:
    """The signatures of catalogues and of bundled names, in `mutation_type`, and the files read."""
    sources, names = [], []
    for item in items:
        if isinstance(item, str) and not Path(item).exists() and list_catalogue_files([item]) == [item]:
            names += parse_names(item)
        else:
            sources.append(item)
    catalogues = [
        (read_compatible_catalogue(source, mutation_type, input_name), describe_source(source, "fixed"))
        for source in sources
    ]
    if names:
        catalogues.append(
            (_select_bundled(list(dict.fromkeys(names)), mutation_type), "the bundled catalogue")
        )
    aligned = [align_catalogue(catalogue, mutation_type, name, input_name) for catalogue, name in catalogues]
    all_names = pd.Index([name for catalogue in aligned for name in catalogue.names])
    if all_names.has_duplicates:
        raise UsageError(
            f"`fixed` names a signature twice: {format_truncated_list(all_names[all_names.duplicated()])}"
        )
    profiles = np.vstack([np.empty((0, len(mutation_type.channels))), *(item.profiles for item in aligned)])
    return Catalogue(mutation_type, tuple(all_names), profiles), list_catalogue_files(sources)


def _select_bundled(names: list[str], mutation_type: MutationType) -> Catalogue:
    bundled = load_catalogue(mutation_type.root)
    table = bundled.to_frame() if bundled else pd.DataFrame()
    if unknown := [name for name in names if name not in table]:
        raise UsageError(
            f"`fixed`: neither a file nor a bundled {mutation_type.name} signature: "
            f"{format_truncated_list(unknown)}"
        )
    return Catalogue.from_frame(table[names])
