import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mutaprint import InputError
from mutaprint.io.numbers import parse_numbers, parse_positions


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("745|2,053", [745, 2053]),
        ("0|1,230|4,567", [0, 1230, 4567]),
        ("0.5|1,234", [0.5, 1234]),
        ("1,234,567|1,234", [1234567, 1234]),
        ("0,5|1,234", [0.5, 1.234]),
        ("0,5|1.234|1.234,5", [0.5, 1234, 1234.5]),
        ("0,125|1,125", [0.125, 1.125]),
        ("1.234|2", [1.234, 2]),
        ("0,5|0.25", [0.5, 0.25]),
        ("1 234,5|1'234|\u22122|1,5E-02", [1234.5, 1234, -2, 0.015]),
        ("45%|4,5 %", [0.45, 0.045]),
        ("ND||inf|1_2|1,2,3|1e999|7", [*[np.nan] * 6, 7]),
    ],
)
def test_column_determines_number_format(cells, expected):
    np.testing.assert_allclose(parse_numbers(cells.split("|"), "sheet"), expected)


@pytest.mark.parametrize(
    "cells", ["1,234|2,345", "1,234|5678", "1,234|2.345", "0.5|0,5|1,234", "745" + "|1.234" * 20]
)
def test_ambiguous_column_is_rejected(cells):
    with pytest.raises(InputError, match=r"sheet: '1[.,]234' may be thousands or a decimal"):
        parse_numbers(cells.split("|"), "sheet")


@given(
    st.lists(st.integers(-(10**7), 10**7), min_size=1),
    st.sampled_from([1, 10, 100, 1000]),
    st.booleans(),
    st.booleans(),
)
def test_fixed_format_is_parsed_exactly_or_rejected(integers, scale, is_grouped, has_decimal_comma):
    values = [integer / scale for integer in integers]
    cells = [f"{value:{',' * is_grouped}.{len(str(scale)) - 1}f}" for value in values]
    if has_decimal_comma:
        cells = [cell.replace(",", " ").replace(".", ",") for cell in cells]
    try:
        assert parse_numbers(cells, "sheet").tolist() == values
    except InputError:
        assert any(len(cell.partition(",")[2]) == 3 for cell in cells)


def test_positions_in_scientific_notation():
    actual = parse_positions(["1e+05", "1.5e+07", "2.156152E+06", "1200.0", "1.5", "-3"], "calls")
    np.testing.assert_array_equal(actual, [1e5, 1.5e7, 2156152, 1200, np.nan, np.nan])
    for cell in ("1.23E+08", "1.23457e+08"):
        with pytest.raises(InputError, match="has lost digits"):
            parse_positions([cell], "calls")
