"""Sample sheets: one row for each sample, every cell as text."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from mutaprint.common.errors import InputError, UsageError, format_truncated_list
from mutaprint.common.names import normalize_name
from mutaprint.io.column_roles import SAMPLE_COLUMNS
from mutaprint.io.delimited import HEAD_ROW_COUNT, MISSING_VALUES, Row, read_rows
from mutaprint.io.grids import TableSource, describe_source
from mutaprint.io.numbers import is_number, parse_numbers
from mutaprint.io.text import normalize_id
from mutaprint.schema.channel_labels import reject_duplicates

type SheetSource = TableSource | Sequence[TableSource]

_TISSUE_COLUMNS = ("tissue", "oncotreecode", "oncotree")
# The normalised names of the column for each role, best first.
_COLUMN_NAMES = {
    "sample": (
        *(*SAMPLE_COLUMNS, "tumoursamplebarcode", "samplebarcode", "sampleidentifier"),
        *("tumorid", "tumourid", "tumorsampleid", "tumoursampleid"),
    ),
    "tissue": _TISSUE_COLUMNS,
    # Gives the tissue where nothing else does.
    "cancer_type": (
        *("cancertypedetailed", "cancertype", "cancertypes", "tumortype", "tumourtype", "cancertypeacronym"),
        *("histologyabbreviation", "primarysite", "primarytumorsite", "organ"),
    ),
    "group": ("cancertype", *_TISSUE_COLUMNS),
    "assay": ("assay", "genepanel", "seqassayid", "genepanelid", "panelid"),
    "megabases": ("megabases",),
    "preservation": ("preservation",),
    "patient": ("patient", "patientid", "patientidentifier", "bcrpatientbarcode"),
    "split": ("split",),
    "weight": ("weight",),
    "hrd": ("hrd",),
}
# The tables of a cBioPortal or GENIE study that describe samples and patients.
_STUDY_FILE = re.compile(r"data_(clinical(_samples?|_patients?)?|gene_(panel_)?matrix)\.(txt|tsv)(\.gz)?")
# A gene panel matrix has a column for each data type, with the panel that produced it.
_MUTATION_DATA_TYPES = ("mutations", "mutationsextended")
_OTHER_DATA_TYPES = ("cna", "gistic", "log2cna", "sv", "structuralvariants", "fusion", "fusions")


def read_sheet(source: SheetSource, sample_ids: Collection[str] = ()) -> pd.DataFrame:
    """Read one sheet, several, or a cBioPortal study's, as text indexed by sample, with "" in empty cells.

    Sheets are joined by sample id, and a table of patients by patient id. If no sheet has both ids, each of
    `sample_ids` belongs to the patient whose id it starts with.
    """
    tables = [_read_table(item) for item in list_sheet_files(source)]
    name = ", ".join(table.attrs["source"] for table in tables)
    by_sample = [table for table in tables if table.index.name == "sample"]
    by_patient = [table for table in tables if table.index.name != "sample"]
    sheet = reduce(_merge_sheets, by_sample) if by_sample else _match_patients(sample_ids, by_patient[0])
    sheet = reduce(_join_patients, by_patient, sheet)
    sheet.attrs["source"] = name
    return sheet


def list_sheet_files(source: SheetSource | None) -> list[TableSource]:
    """List the tables of `source`, with each study directory replaced by its files."""
    if source is None:
        return []
    items = source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    if not items:
        raise UsageError("`samples` must name at least one sheet")
    sources: list[TableSource] = []
    for item in items:
        if isinstance(item, pd.DataFrame) or not Path(item).is_dir():
            sources.append(item)
        elif files := sorted(path for path in Path(item).iterdir() if _STUDY_FILE.fullmatch(path.name)):
            sources.extend(files)
        else:
            raise InputError(f"{item}: is a directory without data_clinical_sample.txt; give a sample sheet")
    return sources


def find_column(columns: Iterable[str], role: str) -> str | None:
    """Return the column that has this role ("tissue", "assay", ...), under any of its names."""
    return next(iter(_list_columns(columns, role)), None)


def select_sample_rows(sheet: pd.DataFrame, samples: Sequence[str] | pd.Index) -> pd.DataFrame:
    """Return the rows of `samples`, in their order. A sample without a row is an error."""
    requested = pd.Index(samples)
    indices = sheet.index.get_indexer(requested)
    if (indices < 0).any():
        raise InputError(
            f"{sheet.attrs['source']}: has no row for sample {format_truncated_list(requested[indices < 0])}"
        )
    return sheet.iloc[indices]


def get_text_column(sheet: pd.DataFrame, role: str) -> pd.Series:
    """Return the column for `role`, with "" for missing values; all "" if the sheet has none."""
    columns = _list_columns(sheet.columns, role)
    text = pd.Series("", index=sheet.index, name=columns[0] if columns else role, dtype=str)
    # A study's gene panel matrix and its sample table may each know the assay of only some samples.
    for column in columns if role == "assay" else columns[:1]:
        text = text.mask((text == "") & ~_is_missing(sheet[column]), sheet[column])
    return text


def parse_positive_column(sheet: pd.DataFrame, role: str) -> np.ndarray:
    """Return the column for `role` as positive numbers, with NaN for missing values."""
    text, source = get_text_column(sheet, role), sheet.attrs.get("source", "")
    numbers = parse_numbers(text.tolist(), f"{source}, column {text.name!r}")
    invalid = text[(text != "").to_numpy() & ~(numbers > 0)]
    if len(invalid):
        raise InputError(
            f"{source}: sample {invalid.index[0]!r}: {role} must be a positive number, "
            f"not {invalid.iloc[0]!r}"
        )
    return numbers


def _list_columns(columns: Iterable[str], role: str) -> list[str]:
    by_name = {normalize_name(column): column for column in reversed(list(columns))}
    return [by_name[name] for name in _COLUMN_NAMES[role] if name in by_name]


def _is_missing(text: pd.Series) -> pd.Series:
    return text.str.lower().isin(MISSING_VALUES)


def _read_table(source: TableSource) -> pd.DataFrame:
    """Read one table, indexed by "sample", or else by its own patient column."""
    name = describe_source(source, "samples")
    table = _convert_frame(source) if isinstance(source, pd.DataFrame) else _read_file(Path(source))
    sample_column = find_column(table.columns, "sample")
    key = sample_column or find_column(table.columns, "patient")
    if key is None:
        raise InputError(
            f"{name}: has no column named 'sample'; its columns are {format_truncated_list(table.columns)}"
        )
    reject_duplicates(list(table.columns), name, "column")
    description = "sample id" if sample_column else "patient id"
    table = table.set_index(key).rename_axis("sample" if sample_column else key)
    if isinstance(source, pd.DataFrame):
        table = table.rename(index=normalize_id)
    if "" in table.index:
        raise InputError(f"{name}: a row has no {description}")
    reject_duplicates(table.index.tolist(), name, description)
    if panel_column := _find_panel_matrix_column(table):
        table = table[[panel_column]].set_axis(["assay"], axis=1)
    table.attrs["source"] = name
    return table


def _find_panel_matrix_column(table: pd.DataFrame) -> str | None:
    """Return the column of the mutation calls' panels, if `table` is a gene panel matrix."""
    column = next((name for name in table.columns if normalize_name(name) in _MUTATION_DATA_TYPES), None)
    data_types = [
        name for name in table.columns if normalize_name(name) in _MUTATION_DATA_TYPES + _OTHER_DATA_TYPES
    ]
    if column is None or 2 * len(data_types) <= table.shape[1] or any(map(is_number, table[column].unique())):
        return None
    return column


def _merge_sheets(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Outer join by sample. Columns of one name fill each other's gaps, and must not disagree."""
    sources = f"{first.attrs['source']} and {second.attrs['source']}"
    index = first.index.union(second.index, sort=False)
    columns = dict(first.reindex(index, fill_value="").items())
    existing = {normalize_name(name): name for name in columns}
    for column, values in second.reindex(index, fill_value="").items():
        name = existing.get(normalize_name(column), column)
        if name in columns:
            is_stated = ~_is_missing(columns[name])
            differs = is_stated & ~_is_missing(values) & (columns[name].str.lower() != values.str.lower())
            if differs.any():
                raise InputError(
                    f"{sources} disagree on {name!r} for sample {format_truncated_list(index[differs])}"
                )
            values = values.mask(is_stated, columns[name])
        columns[name] = values
    merged = pd.DataFrame(columns, index)
    merged.attrs["source"] = sources
    return merged


def _join_patients(sheet: pd.DataFrame, patients: pd.DataFrame) -> pd.DataFrame:
    """Add the columns of each sample's patient, except those that the sheet has itself."""
    column = find_column(sheet.columns, "patient")
    if column is None:
        sheet, column = (
            sheet.join(_match_patients(sheet.index, patients)).fillna(""),
            str(patients.index.name),
        )
    own = set(map(normalize_name, sheet.columns))
    added = patients.loc[:, [normalize_name(name) not in own for name in patients.columns]]
    return pd.concat([sheet, added.reindex(sheet[column], fill_value="").set_axis(sheet.index)], axis=1)


def _match_patients(sample_ids: Collection[str], patients: pd.DataFrame) -> pd.DataFrame:
    """Return a sheet of each sample's patient: the longest id that is a whole-field prefix of its own."""
    known, matches = set(patients.index), {}
    for sample_id in sample_ids:
        prefixes = (sample_id[: match.start()] for match in re.finditer(r"[-_. ]|$", sample_id))
        if candidates := [prefix for prefix in prefixes if prefix in known]:
            matches[sample_id] = candidates[-1]
    if not matches:
        raise InputError(
            f"{patients.attrs['source']}: lists patients, and has no column named 'sample'; "
            "also give a sheet "
            "with each sample's patient, such as data_clinical_sample.txt, or the study's directory"
        )
    return pd.Series(matches, name=patients.index.name, dtype=str).rename_axis("sample").to_frame()


def _convert_frame(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.rename(columns=str)
    if find_column(frame.columns, "sample") is None and not isinstance(frame.index, pd.RangeIndex):
        is_by_patient = find_column([str(frame.index.name)], "patient")
        frame = (frame if is_by_patient else frame.rename_axis("sample")).reset_index()
    return frame.astype(str).fillna("").apply(lambda column: column.str.strip())


def _find_header(head: list[Row]) -> int:
    """Titles and cBioPortal's "#" lines are above the header; a title may itself be "Samples"."""

    def rank_row(index: int) -> tuple[bool, ...]:
        cells = head[index][1]
        has_id = find_column(cells, "sample") or find_column(cells, "patient")
        has_role = has_id or find_column(cells, "tissue") or find_column(cells, "assay")
        is_data = not has_role and any(map(is_number, cells))
        return not has_role, is_data, len(cells) == 1, cells[0].startswith("#"), not has_id

    return min(range(len(head)), key=rank_row)


def _score_worksheet(head: list[Row]) -> float:
    """Prefer sample ids, then other columns with a role, then anything to a table of exposures."""
    header = head[_find_header(head)][1] if head else []
    roles = {role for role in _COLUMN_NAMES if find_column(header, role)}
    has_signatures = any(re.fullmatch(r"(SBS|DBS|ID)\d+[a-z]?", cell) for cell in header)
    return 4 * ("sample" in roles) + 2 * bool(roles - {"sample"}) + (not has_signatures)


def _read_file(path: Path) -> pd.DataFrame:
    rows = read_rows(path, _score_worksheet)
    head = list(islice(rows, HEAD_ROW_COUNT))
    if not head:
        raise InputError(f"{path}: is empty")
    start = _find_header(head)
    header, widths = head[start][1], [len(cells) for _, cells in head[start + 1 :]]
    if 2 * widths.count(len(header) + 1) > len(widths):
        header = ["", *header]  # R writes no name for its column of row names.
    body = []
    for line_number, cells in chain(head[start + 1 :], rows):
        if len(cells) > len(header):
            raise InputError(f"{path}, line {line_number}: {len(cells)} cells under {len(header)} headings")
        if len(cells) > 1 or not cells[0].startswith("# "):
            body.append(cells + [""] * (len(header) - len(cells)))
    is_numbered = [cells[0] for cells in body[:2]] in (["0", "1"], ["1", "2"])
    has_row_names = not header[0] and not is_numbered
    if find_column(header, "sample") is None and (has_row_names or normalize_name(header[0]) == "id"):
        header = ["sample", *header[1:]]
    table = pd.DataFrame(body, columns=header, dtype=str)
    return table.loc[:, table.columns != ""]
