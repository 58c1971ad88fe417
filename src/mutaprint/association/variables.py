"""The text columns of a sample sheet, parsed as numeric or categorical variables."""

from collections.abc import Collection
from unicodedata import normalize

import pandas as pd

from mutaprint.common.errors import UsageError, format_truncated_list
from mutaprint.common.progress import log
from mutaprint.io.delimited import MISSING_VALUES
from mutaprint.io.numbers import is_number, parse_numbers

# "None" is a valid answer to a clinical question, such as how much a patient drinks.
_MISSING_VALUES = MISSING_VALUES - {"none"} | {
    *("unknown", "missing", "--", "?", "'--", "[not applicable]", "[discrepancy]")
}
_NOT_RECORDED = "don['\u2019]t know|not (?:documented|reported|recorded|available|known|evaluated)"
# Missing values of a measurement. In a categorical variable they may be levels.
_NOT_MEASURED = r"n\.?/?[det]\.?|not (?:done|detected|determined|tested|measured|evaluable)|pending|failed"
_COMPARISON = "^(?:[<>]=?|[\u2264\u2265~]) ?"
# A column stays numeric with this fraction of other text, if it has more distinct numbers than codes would.
_MAX_TEXT_FRACTION, _MAX_CODE_COUNT = 0.2, 10
# With few distinct numbers, this fraction of words is tolerated, and no code such as "3a".
_MAX_WORD_FRACTION = 0.05


def parse_variables(sheet: pd.DataFrame, categorical: Collection[str] = ()) -> pd.DataFrame:
    """Each column as floats or as text, with NaN for missing values."""
    source = sheet.attrs.get("source", "samples")
    columns = {}
    for name in sheet:
        text = _mask_missing_values(sheet[name])
        numbers = None if name in categorical else _parse_numeric(text, f"{source}, column {name!r}")
        columns[name] = _merge_case_variants(text) if numbers is None else numbers
    return pd.DataFrame(columns, index=sheet.index)


def find_control_levels(
    sheet: pd.DataFrame, control: str, categorical: Collection[str] = ()
) -> dict[str, str]:
    """For each column that has the level `control`, that level as `parse_variables` names it."""
    control_levels, name_to_match = {}, normalize("NFKC", control).strip().lower()
    for name in sheet:
        levels = _merge_case_variants(_mask_missing_values(sheet[name])).dropna().unique()
        # A dose of 0 can be a control; an age of 0 is none.
        if is_number(control) and len(levels) > _MAX_CODE_COUNT and name not in categorical:
            continue
        for level in levels:
            if name_to_match in (level.lower(), level.removesuffix(".0")):
                control_levels[name] = level
    if not control_levels:
        raise UsageError(
            f"`control={control}` is not a level of {format_truncated_list(sheet.columns)}; "
            "if it is a number, name its column in `categorical`"
        )
    return control_levels


def _mask_missing_values(text: pd.Series) -> pd.Series:
    text = text.str.normalize("NFKC")
    lowered = text.str.lower()
    # Beside "+", a "-" is a level: a receptor's status, or no treatment.
    missing_values = _MISSING_VALUES - {"-"} if (text == "+").any() else _MISSING_VALUES
    return text.mask(lowered.isin(missing_values) | lowered.str.contains(_NOT_RECORDED))


def _parse_numeric(text: pd.Series, source: str) -> pd.Series | None:
    """The column as numbers, or None if it is categorical. A censored value (<0.1) becomes its limit."""
    values = text.dropna()
    is_unmeasured = values.str.fullmatch(_NOT_MEASURED, case=False)
    cells = values.str.replace(_COMPARISON, "", regex=True)
    is_numeric = cells.isin(list(filter(is_number, cells.unique())))
    is_censored, other_text = is_numeric & (cells != values), values[~is_numeric & ~is_unmeasured]
    distinct_count = cells[is_numeric & ~is_censored].nunique()
    # "<50" and ">=50" are two levels.
    if len(values) and distinct_count < 2 and (is_censored.any() or not is_numeric.all()):
        return None
    if distinct_count > _MAX_CODE_COUNT:
        max_text_count = _MAX_TEXT_FRACTION * len(values)
    else:
        max_text_count = 0 if other_text.str.contains(r"\d").any() else _MAX_WORD_FRACTION * len(values)
    if len(other_text) > max_text_count:
        return None

    if not is_numeric.all():
        excluded = format_truncated_list(values[~is_numeric].unique())
        log.warning(f"{source}: these values are not numbers, and are treated as missing: {excluded}.")
    if is_censored.any():
        censored = format_truncated_list(values[is_censored].unique())
        log.warning(f"{source}: these censored values are replaced by their limits: {censored}.")
    cells = cells[is_numeric]
    numbers = pd.Series(parse_numbers(cells, source), cells.index)
    is_percent = cells.str.endswith("%")
    # Among percentages, a bare 45 is 45% too.
    if is_percent.any() and numbers[~is_percent].max() > max(1, numbers[is_percent].max()):
        numbers[~is_percent] /= 100
    return numbers.reindex(text.index)


def _merge_case_variants(levels: pd.Series) -> pd.Series:
    """Male and male become one level, named by the more frequent variant."""
    variants = {level.lower(): level for level in reversed(levels.value_counts().index)}
    return levels.str.lower().map(variants).astype("str")
