"""The number parser: decimal commas, thousands separators, percentages and exponents.

`1,234` and `1.234` have two readings each. The other cells of the column or matrix decide between them,
and if they do not, the input is an error.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from mutaprint.common.errors import InputError

_SPACES = " '\u00a0\u202f\u2019"
_SIGN, _PERCENT = "[-+\u2212]?", "(?:[ \u00a0]?%)?"
_FIRST_GROUP = "[1-9][0-9]{0,2}"
_COMMA_GROUPED, _POINT_GROUPED = (rf"{_FIRST_GROUP}[{mark}][0-9]{{3}}" for mark in ",.")
_EXPONENT = "(?:[eE][-+]?[0-9]+)?"
# With this many, the cells of a decimal column would not all have exactly three decimal digits.
_MIN_GROUPED_CELLS = 20


def _build_number_pattern(decimal_mark: str) -> re.Pattern[str]:
    separators = _SPACES + ("." if decimal_mark == "," else ",")
    grouped = rf"{_FIRST_GROUP}(?P<separator>[{separators}])[0-9]{{3}}(?:(?P=separator)[0-9]{{3}})*"
    digits = rf"(?:{grouped}|[0-9]+|(?=[{decimal_mark}][0-9]))(?:[{decimal_mark}][0-9]*)?{_EXPONENT}"
    return re.compile(rf"(?P<sign>{_SIGN})(?P<digits>{digits})(?P<percent>{_PERCENT})")


_NUMBER_PATTERNS = {mark: _build_number_pattern(mark) for mark in ".,"}


@cache
def _compile_cell_pattern(digits: str) -> re.Pattern[str]:
    return re.compile(rf"^{_SIGN}(?:{digits}){_PERCENT}$", re.MULTILINE)


def join_cells(cells: Sequence[str]) -> str:
    """Pack cells into the one-per-line text that `NumberFormat` takes."""
    text = "\n".join(cells)
    return text if text.count("\n") < len(cells) else "\n".join(cell.replace("\n", " ") for cell in cells)


def is_number(cell: str) -> bool:
    """Whether `cell` is a number with either decimal mark."""
    return cell.isdecimal() or any(pattern.fullmatch(cell) for pattern in _NUMBER_PATTERNS.values())


@dataclass(frozen=True)
class NumberFormat:
    """The decimal mark that applies to cells with two readings."""

    decimal_mark: str = "."

    @classmethod
    def infer(cls, text: str, source: object, *, integers: bool = False) -> Self:
        """Infer the format from `text`, one cell per line. `integers` says that the cells are counts."""

        if "," not in text and ("." not in text or _has_decimal_mark(text, ".", ",")):
            return cls(".")
        has_point, has_comma = _has_decimal_mark(text, ".", ","), _has_decimal_mark(text, ",", ".")
        if has_point != has_comma:
            return cls("." if has_point else ",")
        comma_cell, point_cell = _find_cell(text, _COMMA_GROUPED), _find_cell(text, _POINT_GROUPED)
        if comma_cell:
            is_ambiguous = bool(has_point or point_cell) or not _has_comma_grouping(text, integers)
        else:
            is_ambiguous = not has_point and _suggests_point_grouping(text, integers)
        if is_ambiguous and (cell := comma_cell or point_cell):
            raise InputError(
                f"{source}: {cell!r} may be thousands or a decimal; "
                "save the numbers with a decimal point and without thousands separators"
            )
        return cls(".")

    def parse(self, text: str) -> np.ndarray:
        """Parse `text`, one cell per line. A cell that is not a finite number gives NaN."""
        if text and not text.encode().translate(None, b"0123456789\n"):  # Counts take half the time.
            integers = np.fromstring(text, np.int64, sep="\n")
            if len(integers) == text.count("\n") + 1 and integers.max() < 2**53:
                return integers.astype(float)
        cells = text.split("\n")
        if "_" not in text and (self.decimal_mark == "." or "." not in text):
            try:
                numbers = np.array(cells, dtype=float)
                return np.where(np.isfinite(numbers), numbers, np.nan)
            except ValueError:
                pass
        values = {cell: self.parse_cell(cell) for cell in set(cells)}
        return np.array([values[cell] for cell in cells])

    def parse_cell(self, cell: str) -> float:
        """Parse one cell; NaN if it is not a finite number."""
        for mark in (self.decimal_mark, *_NUMBER_PATTERNS):
            if match := _NUMBER_PATTERNS[mark].fullmatch(cell.strip()):
                digits = match["digits"].replace(match["separator"] or " ", "").replace(",", ".")
                value = float(digits) / (100 if match["percent"] else 1)
                value = value if match["sign"] in "+" else -value
                return value if math.isfinite(value) else math.nan
        return math.nan


def _find_cell(text: str, digits: str) -> str | None:
    match = _compile_cell_pattern(digits).search(text)
    return match and match[0]


def _has_decimal_mark(text: str, mark: str, other: str) -> bool:
    """Whether some cell can only be read with `mark` as its decimal mark."""
    decimal = rf"(?!{_FIRST_GROUP}[{mark}][0-9]{{3}}(?![0-9eE]))[0-9]*[{mark}][0-9]+{_EXPONENT}"
    grouped_decimal = rf"{_FIRST_GROUP}(?:[{other}{_SPACES}][0-9]{{3}})+[{mark}][0-9]+"
    millions = rf"{_FIRST_GROUP}(?:[{other}][0-9]{{3}}){{2,}}"
    patterns = [decimal, grouped_decimal] * (mark in text) + [millions] * (other in text)
    return any(_find_cell(text, pattern) for pattern in patterns)


def _has_comma_grouping(text: str, integers: bool) -> bool:
    """Whether the other cells show that those like 1,234 are thousands."""
    if integers and _find_cell(text, rf"{_FIRST_GROUP},(?!000)[0-9]{{3}}"):
        return True
    if _find_cell(text, "[1-9][0-9]{3,}"):
        return False
    # A fixed number of decimals would pad 745 and 0, and a variable number would shorten 1,230.
    has_trailing_zero = _find_cell(text, rf"{_FIRST_GROUP},[0-9]{{2}}0")
    return bool(_find_cell(text, _FIRST_GROUP) or (has_trailing_zero and _find_cell(text, "0")))


def _suggests_point_grouping(text: str, integers: bool) -> bool:
    """Whether there is reason to doubt that cells like 1.234 are decimals."""
    has_trailing_zero = integers and _find_cell(text, rf"{_FIRST_GROUP}\.[0-9]{{2}}0")
    is_frequent = len(_compile_cell_pattern(_POINT_GROUPED).findall(text)) >= _MIN_GROUPED_CELLS
    return bool((has_trailing_zero or is_frequent) and _find_cell(text, "[1-9][0-9]*"))


def parse_numbers(cells: Iterable[str], source: object, *, integers: bool = False) -> np.ndarray:
    """Parse one column to floats, with NaN for cells that are not numbers. `45%` is 0.45."""
    cells = list(cells)
    text = join_cells(cells)
    return NumberFormat.infer(text, source, integers=integers).parse(text) if cells else np.empty(0)


def parse_positions(cells: Sequence[str], source: object) -> np.ndarray:
    """Parse genomic coordinates to floats, with NaN for cells that are not integers from 0 to 2**53."""
    positions = parse_numbers(cells, source, integers=True)
    positions[(np.floor(positions) != positions) | (positions < 0) | (positions > 2**53)] = np.nan
    text = "".join(cells).lower()
    if "%" in text:
        positions[["%" in cell for cell in cells]] = np.nan
    if "e" in text:
        for cell, position in zip(cells, positions.tolist(), strict=True):
            if "e" in cell.lower() and not math.isnan(position) and _is_rounded(cell.strip(), position):
                raise InputError(
                    f"{source}: the position {cell!r} has lost digits to scientific notation; "
                    "export the positions as integers"
                )
    return positions


def _is_rounded(cell: str, position: float) -> bool:
    # R writes 1.5e+07 only where it is exact and shorter; spreadsheets round to 1.23E+08.
    is_from_r = "e" in cell and len(cell) < len(f"{position:.0f}")
    mantissa, _, exponent = cell.lower().partition("e")
    decimal_count = len(re.sub("^[^.,]*[.,]?", "", mantissa))
    return not is_from_r and float(exponent) > decimal_count
