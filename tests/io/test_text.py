import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mutaprint.io.delimited import parse_rows, read_rows, split_regular_columns
from mutaprint.io.formulas import escape_formula, unescape_formula
from mutaprint.io.text import decode_text
from mutaprint.io.tsv import write_counts, write_rows, write_tsv


@given(st.text("abT_1βµ±→≥éëÅ患者Ж", min_size=1, max_size=8), st.sampled_from([1, 40]))
def test_valid_utf8_is_decoded_as_utf8(name, line_count):
    text = f"{name}\tlung\n" * line_count
    assert decode_text(text.encode(), "sheet") == text


@pytest.mark.parametrize("name", ["Zoë", "José", "Müller"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_other_encodings(name, encoding):
    text = "S1\tlung\n" * 30_000 + f"S2\t{name}\n"
    assert decode_text(text.encode(encoding), "sheet") == text


def test_decomposed_characters_are_composed():
    assert decode_text("Zoe\u0308\n".encode(), "sheet") == "Zo\u00eb\n"


@pytest.mark.parametrize(("name", "encode"), [("plain.tsv.gz", bytes), ("compressed.tsv", gzip.compress)])
def test_compression_is_detected_from_content(tmp_path, name, encode):
    (tmp_path / name).write_bytes(encode(b"a\tb\n"))
    assert list(read_rows(tmp_path / name)) == [(1, ["a", "b"])]


@given(st.text("'=+-@ a1.", max_size=5))
def test_formula_escaping_is_reversible(text):
    assert unescape_formula(escape_formula(text)) == text


@pytest.mark.parametrize(
    "write",
    [
        lambda ids, path: write_tsv(pd.DataFrame({ids[0]: ids, "n": -1}), path),
        lambda ids, path: write_tsv(pd.DataFrame({ids[0]: pd.Categorical(ids), "n": -1}), path),
        lambda ids, path: write_counts([ids[0], "n"], ids, np.full((len(ids), 1), -1), path),
        lambda ids, path: write_rows([ids[0], "n"], [(name, -1) for name in ids], path),
    ],
)
def test_writers_escape_formulas_only(tmp_path, write):
    formulas, ordinary = (
        ["=1+1", '=HYPERLINK("x")', "+A1", "-2+3", "@SUM(A1)"],
        ["P-1", "007", "-", "-5", "'a"],
    )
    write(formulas + ordinary, tmp_path / "out.tsv")
    with (tmp_path / "out.tsv").open(newline="") as file:
        header, *rows = csv.reader(file, delimiter="\t")
    assert [header, *rows] == [
        ["'=1+1", "n"],
        *([name, "-1"] for name in ["'" + text for text in formulas] + ordinary),
    ]
    assert [cells[0] for _, cells in read_rows(tmp_path / "out.tsv")][1:] == formulas + ordinary


def test_missing_values_are_written_as_empty_cells(tmp_path):
    write_tsv(pd.DataFrame({"a": ["x", None], "b": [np.nan, 0.5], "c": [None, None]}), tmp_path / "out.tsv")
    assert (tmp_path / "out.tsv").read_text() == "a\tb\tc\nx\t\t\n\t0.5\t\n"


@given(
    st.lists(
        st.lists(st.text("ab1", max_size=2) | st.text("a1 '#\"\r", max_size=2), min_size=2, max_size=3),
        max_size=3,
    ),
    st.sampled_from(["\n", "\r\n"]),
)
def test_regular_columns_match_the_row_parser(rows, newline):
    content = "".join("\t".join(cells) + newline for cells in [["x", "y"], *rows]).encode()
    if columns := split_regular_columns(content, 2):
        expected = [[*cells, ""][:2] for _, cells in parse_rows(content, "table")]
        assert list(map(list, zip(*columns, strict=True))) == expected
    else:
        assert not all(len(cells) == 2 and all(map(str.isalnum, cells)) for cells in rows)
