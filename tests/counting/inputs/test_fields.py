"""The vectorised field parsers, against plain splitting."""

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from mutaprint.io.variants.fields import InfoFields, NumberLists, SplitColumn

KEYS = ["S", "SS", "SSC", "QSS", "gnomAD_AF", "GN"]
INFO_ROWS = st.lists(
    st.dictionaries(st.sampled_from(KEYS), st.none() | st.text("SQ=1,", max_size=4)), min_size=1, max_size=8
)


def build_column(cells):
    """Return a slice, so that the column's offset is not zero."""
    return pa.array([b"pad:;", *(cell.encode() for cell in cells)], pa.binary())[1:]


@given(st.lists(st.tuples(st.text("ab:", max_size=6), st.integers(-1, 4)), min_size=1, max_size=8))
def test_items_equal_those_of_split(rows):
    cells, indices = zip(*rows, strict=True)
    expected = [dict(enumerate(cell.split(":"))).get(index, "").encode() for cell, index in rows]
    assert SplitColumn(build_column(cells), ":").get_items(np.array(indices)).to_pylist() == expected


@given(INFO_ROWS)
def test_info_fields_equal_those_written(rows):
    cells = [
        ";".join(key if value is None else f"{key}={value}" for key, value in row.items()) for row in rows
    ]
    info = InfoFields(build_column(cells))
    for key in KEYS:
        assert info.has_key(key.encode()).tolist() == [key in row for row in rows]
        values = info.get_values(key.encode())
        expected = (
            [(row.get(key) or "").encode() for row in rows] if any(key in row for row in rows) else None
        )
        assert (values and values.to_pylist()) == expected
    expected_keys = {key.encode() for row in rows for key in row if key.lower().startswith("gn")}
    assert sorted(info.iterate_keys((b"gn",))) == sorted(expected_keys)


@given(
    st.lists(st.lists(st.none() | st.integers(0, 99), max_size=3), min_size=1, max_size=8), st.integers(0, 3)
)
def test_number_lists_equal_those_written(rows, index):
    lists = NumberLists(build_column(",".join("." if n is None else str(n) for n in row) for row in rows))
    cells = np.arange(len(rows))
    expected = [dict(enumerate(row)).get(index) for row in rows]
    np.testing.assert_array_equal(lists.get_numbers(cells, index), np.array(expected, float))
    numbers = [[n for n in row if n is not None] for row in rows]
    np.testing.assert_array_equal(lists.get_sums(cells), [sum(row) if row else np.nan for row in numbers])
