"""Reading and validating count matrices, catalogues and exposures."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd

from mutaprint.common.errors import InputError, format_truncated_list
from mutaprint.common.names import normalize_name
from mutaprint.common.progress import log
from mutaprint.io.delimited import Row
from mutaprint.io.grids import Grid, TableSource, read_grid
from mutaprint.io.numbers import is_number
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.channel_labels import is_channel, reject_duplicates, standardize_channel_labels
from mutaprint.schema.count_matrix import CountMatrix
from mutaprint.schema.mutation_types import MutationType, find_mutation_type

MAX_SAMPLES = 1_000_000
MAX_COUNT = 1_000_000_000

# Deviations below this come from floating-point arithmetic.
_TOLERANCE = 1e-6
# A sum of exposures that were rounded for display is within this fraction of their total.
_ROUNDING_TOLERANCE = 0.01
# The patterns match normalised names.
_TOTAL = re.compile(r"(grand|row|col|column)?(totals?|sums?)(of)?(mutations?|muts|snvs?|counts?|all)?")
_SAMPLE_SUMMARY = re.compile(f"{_TOTAL.pattern}|mean|average|median")
_STATISTIC = re.compile(
    rf"{_SAMPLE_SUMMARY.pattern}|(reconstruction|fit)?(accuracy|error|similarity|correlation)"
    r"|cos(ine)?(sim|similarity|distance)?|rmse|rss|sse|r2|kl(divergence)?|l[12](norm)?|loglik(elihood)?"
    r"|pvalue|tmb|(n|num|numberof)?(mutations|muts|snvs)|mutationcount|n"
    r"|residuals?|(mutation|mutational)?(burden|load)|(tumou?r)?(purity|ploidy)"
)
_SIGNATURE_NAME = re.compile(r"(rna)?(sbs|dbs|id|ind|cn|sv|sig|signature|refsig)\d+[a-z]?")
# The last two rows of SigProfilerMatrixGenerator's ID96, which are in no channel of ID83.
_UNCLASSIFIED_INDELS = ("complex", "non_matching")


def read_count_matrix(source: TableSource, *, channels: Collection[str] = ()) -> CountMatrix:
    """Read integer counts. `channels` tells the orientation of a table of custom channels."""
    grid = read_grid(source, "counts", partial(_score_channel_worksheet, channels, True), integers=True)
    grid = _drop_summaries(_transpose_to_channel_rows(grid, channels), channels)
    mutation_type, row_channels = _resolve_channels(grid, channels)
    if len(grid.columns) > MAX_SAMPLES:
        raise InputError(f"{grid.source}: {len(grid.columns):,} samples; the limit is {MAX_SAMPLES:,}")
    _check_names(grid.columns, grid.source, "sample id")
    grid.reject_cells(grid.values < -_TOLERANCE, "a count is negative")
    grid.reject_cells(grid.values > MAX_COUNT, f"a count exceeds the limit of {MAX_COUNT:,}")
    counts = np.rint(grid.values)
    grid.reject_cells(
        abs(grid.values - counts) > _TOLERANCE,
        "not a whole number; give mutation counts, not proportions, and round counts that are estimates",
    )
    ordered = _sort_channels(counts.astype(np.int64), row_channels, mutation_type)
    return CountMatrix(mutation_type, tuple(grid.columns), ordered)


def read_catalogue(source: TableSource, *, channels: Collection[str] = ()) -> Catalogue:
    """Read signatures, and scale each to sum to 1. `channels` is as in `read_count_matrix`."""
    grid = read_grid(source, "signatures", partial(_score_channel_worksheet, channels, False))
    grid = _drop_summaries(_transpose_to_channel_rows(grid, channels), channels)
    _check_names(grid.columns, grid.source, "signature name")
    grid.reject_cells(
        grid.values < -_TOLERANCE * abs(grid.values).sum(axis=0), "a signature's weight is negative"
    )
    mutation_type, row_channels = _resolve_channels(grid, channels)
    weights = _sort_channels(np.maximum(grid.values, 0), row_channels, mutation_type)
    totals = weights.sum(axis=1, keepdims=True)
    if empty := [name for name, total in zip(grid.columns, totals.ravel(), strict=True) if not total]:
        raise InputError(f"{grid.source}: signatures that are all zero: {format_truncated_list(empty)}")
    return Catalogue(mutation_type, tuple(grid.columns), weights / totals)


def read_exposures(
    source: TableSource, *, samples: Collection[str] = (), signed: bool = False
) -> pd.DataFrame:
    """Read shares or counts, unscaled, with samples in rows and signatures in columns.

    `samples` tells the orientation of a table. `signed` allows negative values.
    """
    grid = read_grid(source, "exposures", _score_exposure_worksheet)
    known = set(samples)

    def score_as_samples(names: list[str]) -> tuple[int, bool]:
        return len(known.intersection(names)), _compute_signature_share(names) < 0.5

    if grid.is_long or score_as_samples(grid.columns) > score_as_samples(grid.rows):
        grid = grid.transpose()
    rows = [name for name in grid.rows if name not in known and _matches(_SAMPLE_SUMMARY, name)]
    grid = _drop_labels(grid, rows, _find_other_columns(grid))
    _check_names(grid.rows, grid.source, "sample id")
    _check_names(grid.columns, grid.source, "signature name")
    values = grid.values
    if not signed:
        grid.reject_cells(
            values < -_TOLERANCE * abs(values).sum(axis=1, keepdims=True), "an exposure is negative"
        )
        values = np.maximum(values, 0)
    return pd.DataFrame(values, index=pd.Index(grid.rows, name="sample"), columns=grid.columns)


def find_common_type(first: MutationType, second: MutationType) -> MutationType | None:
    """Return the finest type that both collapse to. Custom channels may differ in order."""
    if set(first.channels) == set(second.channels) or second.can_collapse_to(first):
        return first
    return first.parent and find_common_type(first.parent, second)


def find_common_strand_type(first: MutationType, second: MutationType) -> MutationType | None:
    """Return the type with fewer strands if they differ only in that, as SBS384, SBS288 and SBS192 do."""
    coarse, fine = sorted((first, second), key=lambda mutation_type: len(mutation_type.channels))
    return coarse if coarse.is_stranded and set(coarse.channels) < set(fine.channels) else None


def align_counts(matrix: CountMatrix, mutation_type: MutationType, source: str, other: str) -> CountMatrix:
    """Return `matrix`, read from `source`, in the channels of `mutation_type`, which `other` has."""
    counts = _align_values(matrix.counts, matrix.mutation_type, mutation_type, source, other)
    return replace(matrix, mutation_type=mutation_type, counts=counts)


def align_catalogue(catalogue: Catalogue, mutation_type: MutationType, source: str, other: str) -> Catalogue:
    """Return `catalogue`, read from `source`, in the channels of `mutation_type`, which `other` has."""
    profiles = _align_values(catalogue.profiles, catalogue.mutation_type, mutation_type, source, other)
    if find_common_strand_type(catalogue.mutation_type, mutation_type):
        profiles = profiles / np.maximum(profiles.sum(axis=1, keepdims=True), _TOLERANCE)
    return replace(catalogue, mutation_type=mutation_type, profiles=profiles)


def _align_values(
    values: np.ndarray, actual: MutationType, expected: MutationType, source: str, other: str
) -> np.ndarray:
    if actual.can_collapse_to(expected):
        return actual.collapse(values, expected)
    if set(actual.channels) == set(expected.channels):
        return values[:, pd.Index(actual.channels).get_indexer(expected.channels)]
    if find_common_strand_type(actual, expected) == expected:
        return _reduce_strands(values, actual, expected, source)
    if actual.name != expected.name:
        raise InputError(f"{source}: has {actual.name} channels, but {other} has {expected.name} channels")
    differences = sorted(set(actual.channels).symmetric_difference(expected.channels))
    raise InputError(
        f"{source}: its channels differ from those of {other} in {format_truncated_list(differences)}"
    )


def _reduce_strands(
    values: np.ndarray, actual: MutationType, expected: MutationType, source: str
) -> np.ndarray:
    """Divide strand B between T and U, as SigProfiler does; without a strand N, keep only T and U."""
    channels = pd.Index(actual.channels)
    reduced = values[:, channels.get_indexer(expected.channels)]
    strands = np.array([channel[0] for channel in expected.channels])
    if "N" not in strands:
        log.warning(
            f"{source}: only the strands T and U of {actual.name} are used, as {expected.name} has no others"
        )
        return reduced
    both = values[:, channels.str.startswith("B:")]
    half = both // 2 if values.dtype.kind in "iu" else both / 2
    reduced[:, strands == "T"] += both - half
    reduced[:, strands == "U"] += half
    return reduced


def _matches(pattern: re.Pattern[str], name: str) -> bool:
    return pattern.fullmatch(normalize_name(name)) is not None


def _compute_channel_share(labels: list[str], expected: Collection[str]) -> float:
    return float(np.mean([label in expected or is_channel(label) for label in labels[:20]]))


def _compute_signature_share(names: list[str]) -> float:
    return float(np.mean([_matches(_SIGNATURE_NAME, name) for name in names[:50]]))


def _score_channel_worksheet(expected: Collection[str], integers: bool, head: list[Row]) -> float:
    """Prefer the expected channels, then any channels, then the right kind of numbers."""
    cells = [cell for _, row in head for cell in row[:20]]
    labels = {cell for cell in cells if not is_number(cell)} | {":".join(row[:2]) for _, row in head}
    has_fractions = any("." in cell and is_number(cell) for cell in cells)
    has_expected, has_channels = len(labels.intersection(expected)) > 5, sum(map(is_channel, labels)) > 5
    return 4 * has_expected + 2 * has_channels + (has_fractions != integers)


def _score_exposure_worksheet(head: list[Row]) -> float:
    """Prefer signature names without channels, which a catalogue has too."""
    labels = {cell for _, row in head for cell in row[:20] if not is_number(cell)}
    return any(_matches(_SIGNATURE_NAME, label) for label in labels) - 2 * (sum(map(is_channel, labels)) > 5)


def _transpose_to_channel_rows(grid: Grid, expected: Collection[str]) -> Grid:
    """Return the grid with channels in rows."""
    row_share, column_share = (
        _compute_channel_share(labels, set(expected)) for labels in (grid.rows, grid.columns)
    )
    return grid.transpose() if column_share > max(row_share, 0.5) else grid


def _find_other_columns(grid: Grid) -> list[str]:
    """Return the columns of a table of exposures that are no signatures, by their names or their values."""
    is_signature = np.array([_matches(_SIGNATURE_NAME, name) for name in grid.columns])
    is_other = np.array([_matches(_STATISTIC, name) for name in grid.columns])
    if is_signature.sum() > 1:
        totals = grid.values[:, is_signature].sum(axis=1, keepdims=True)
        is_total = np.isclose(grid.values, totals, rtol=_ROUNDING_TOLERANCE).all(axis=0)
        # Shares that already sum to 1 leave no room for another signature.
        is_excess = np.allclose(totals, 1, _ROUNDING_TOLERANCE) & (grid.values > 5 * _ROUNDING_TOLERANCE).any(
            axis=0
        )
        # Among signatures named by their causes, "Age" would be one.
        is_age = np.array([normalize_name(name) == "age" for name in grid.columns])
        is_other |= ~is_signature & (is_total | is_excess | is_age)
    return list(compress(grid.columns, is_other))


def _drop_summaries(grid: Grid, expected: Collection[str]) -> Grid:
    """Drop totals and statistics from a grid with channels in rows."""
    has_channels, expected = _compute_channel_share(grid.rows, ()) > 0.5, set(expected)
    rows = [
        name
        for name in grid.rows
        if name not in expected and _matches(_STATISTIC if has_channels else _TOTAL, name)
    ]
    if has_channels and tuple(grid.rows[-2:]) == _UNCLASSIFIED_INDELS and grid.rows[-1] not in expected:
        rows += _UNCLASSIFIED_INDELS
    # A table may hold nothing but a cohort's total, which is then its one sample.
    ends = {grid.columns[0], *grid.columns[-3:]} if len(grid.columns) > 1 else set()
    columns = sorted(name for name in ends if _matches(_SAMPLE_SUMMARY, name))
    # The margin of a pivot table; ALL is also a leukaemia.
    if grid.columns[-1] == "All" and np.array_equal(grid.values[:, :-1].sum(axis=1), grid.values[:, -1]):
        rows, columns = rows + [name for name in grid.rows[-1:] if name == "All"], [*columns, "All"]
    return _drop_labels(grid, rows, columns)


def _drop_labels(grid: Grid, rows: list[str], columns: list[str]) -> Grid:
    """Drop these rows and columns, and check that the other cells are numbers."""
    if rows or columns:
        log.warning(
            f"{grid.source}: ignored {format_truncated_list([*columns, *rows])}: not a sample, "
            "channel or signature"
        )
        grid = grid.drop_columns(columns).transpose().drop_columns(rows).transpose()
    if not grid.values.size:
        raise InputError(f"{grid.source}: holds only totals and statistics")
    grid.reject_cells(~np.isfinite(grid.values), "the cell is empty or not a number")
    return grid


def _check_names(names: list[str], source: str, description: str) -> None:
    if not all(names):
        raise InputError(f"{source}: a {description} is empty")
    reject_duplicates(names, source, description)


def _resolve_channels(grid: Grid, expected: Collection[str]) -> tuple[MutationType, list[str]]:
    """Return the type of the grid's rows, and each row's channel."""
    if len(grid.rows) == len(expected) and set(grid.rows) == set(expected):
        return find_mutation_type(grid.rows), grid.rows
    return standardize_channel_labels(grid.rows, grid.source, allow_missing=grid.is_long)


def _sort_channels(values: np.ndarray, channels: list[str], mutation_type: MutationType) -> np.ndarray:
    """Return `values` (channel, column) as (column, channel), in the order of `mutation_type`."""
    ordered = np.zeros((len(mutation_type.channels), values.shape[1]), values.dtype)
    ordered[pd.Index(mutation_type.channels).get_indexer(channels)] = values
    return ordered.T
