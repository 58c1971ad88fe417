"""The inputs of `associate`: exposures and a sample sheet, aligned, and the hypotheses that they define."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from mutaprint.api.options import to_list
from mutaprint.association.measures import infer_measure
from mutaprint.association.variables import parse_variables
from mutaprint.common.errors import InputError, UsageError, format_truncated_list
from mutaprint.common.progress import log
from mutaprint.io.grids import TableSource, describe_source
from mutaprint.io.matrices import read_exposures
from mutaprint.io.numbers import parse_numbers
from mutaprint.io.sample_sheets import (
    SheetSource,
    find_column,
    get_text_column,
    list_sheet_files,
    read_sheet,
    select_sample_rows,
)

_CANCER_TYPE_ROLES = ("group", "cancer_type")


@dataclass(frozen=True)
class AssociationInputs:
    """The tables have the same rows: the samples that have both exposures and a row in the sheet."""

    exposures: pd.DataFrame
    sheet: pd.DataFrame
    result_samples: pd.DataFrame
    """The samples.tsv of a result directory, as text; without columns for any other input."""
    sources: list[TableSource]

    def select_columns(self, names: str | Sequence[str] | None) -> list[str]:
        """The distinct `names`, which must be columns of the sheet."""
        selected = list(dict.fromkeys(to_list(names)))
        if absent := [name for name in selected if name not in self.sheet]:
            raise UsageError(
                f"{self.sheet.attrs['source']}: has no column {format_truncated_list(absent)}; "
                f"its columns are {format_truncated_list(self.sheet.columns, 20)}"
            )
        return selected

    def count_mutations(self) -> pd.Series | None:
        """The mutations that each sample's exposures account for, if the input says."""
        if "mutations" not in self.result_samples:
            return self.exposures.sum(axis=1) if infer_measure(self.exposures) == "counts" else None
        source = self.result_samples.attrs["source"]
        counts = parse_numbers(self.result_samples["mutations"], source)
        if not (counts >= 0).all():
            raise InputError(f"{source}: the column 'mutations' must hold counts")
        artefact_fractions = parse_numbers(self.result_samples.get("artefact_fraction", ["0"]), source)
        return pd.Series(counts * (1 - np.nan_to_num(artefact_fractions)), self.exposures.index)

    def find_levels(self, *roles: str) -> pd.Series | None:
        """The first column with one of `roles`, in the sheet or else in the result directory, as levels."""
        for table in (self.sheet, self.result_samples):
            for name in filter(None, (find_column(table.columns, role) for role in roles)):
                if (levels := parse_variables(table[[name]], [name])[name]).notna().any():
                    return levels
        return None

    def find_cancer_types(self) -> pd.Series | None:
        return self.find_levels(*_CANCER_TYPE_ROLES)

    def encode_patients(self) -> np.ndarray:
        """An integer for each patient. A sample without a patient id gets its own."""
        table = self.sheet if find_column(self.sheet.columns, "patient") else self.result_samples
        ids = get_text_column(table, "patient")
        codes = pd.factorize(ids.mask(ids.str.lower().isin(["", "unknown"])))[0]
        return np.where(codes < 0, -1 - np.arange(len(codes)), codes)


def describes_cancer_type(column: str) -> bool:
    return any(find_column([column], role) for role in _CANCER_TYPE_ROLES)


def read_association_inputs(exposures: TableSource, samples: SheetSource) -> AssociationInputs:
    """Clinical records are often incomplete, so a sample that the sheet lacks is excluded, not an error."""
    exposure_source, result_samples = _resolve_exposures(exposures)
    table, sheet = _read_exposures_and_sheet(exposure_source, samples)
    sheet_name, is_in_sheet = sheet.attrs["source"], table.index.isin(sheet.index)
    absent = format_truncated_list(table.index[~is_in_sheet])
    if not is_in_sheet.any():
        exposures_name = describe_source(exposure_source, "exposures")
        raise InputError(f"{sheet_name}: has none of the samples of {exposures_name}, such as {absent}")
    if absent:
        log.warning(f"Excluded samples that have no row in {sheet_name}: {absent}.")
    if unused_count := len(sheet) - is_in_sheet.sum():
        log.warning(
            f"Excluded {unused_count:,} of {len(sheet):,} rows of {sheet_name}: "
            "sample id not in the exposures."
        )

    table, sources = table[is_in_sheet], [exposure_source, *list_sheet_files(samples)]
    if result_samples is None:
        result_samples = pd.DataFrame(index=table.index)
    else:
        sources.append(Path(exposure_source).with_name("samples.tsv"))
    return AssociationInputs(
        table,
        select_sample_rows(sheet, table.index),
        select_sample_rows(result_samples, table.index),
        sources,
    )


def _resolve_exposures(source: TableSource) -> tuple[TableSource, pd.DataFrame | None]:
    """The table of exposures, and the table of samples if `source` is a result directory."""
    if isinstance(source, pd.DataFrame) or not Path(source).is_dir():
        return source, None
    exposures_path, samples_path = Path(source, "exposures.tsv"), Path(source, "samples.tsv")
    if not exposures_path.is_file():
        raise InputError(
            f"{source}: has no exposures.tsv; give a table, or the directory of `fit` or `discover`"
        )
    if Path(source, "groups.tsv").is_file():
        log.warning(
            f"{source} is an experiment, in which only a group's own samples can have its signature. "
            "Associations with those groups are therefore circular: their valid tests are in groups.tsv."
        )
    # A user's own sheet may be in the directory under the same name.
    result_samples = read_sheet(samples_path) if samples_path.is_file() else pd.DataFrame()
    return exposures_path, result_samples if "mutations" in result_samples else None


def _read_exposures_and_sheet(
    exposures: TableSource, samples: SheetSource
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The sheet's ids orient the exposures, but a sheet of patients needs the exposures' ids first."""
    try:
        sheet = read_sheet(samples)
    except InputError:
        table = read_exposures(exposures, signed=True)
        return table, read_sheet(samples, table.index)
    return read_exposures(exposures, samples=sheet.index, signed=True), sheet
