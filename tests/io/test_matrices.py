import bz2
import gzip
import lzma
import re
from compression import zstd

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mutaprint import InputError
from mutaprint.io import delimited
from mutaprint.io.matrices import (
    align_counts,
    find_common_strand_type,
    find_common_type,
    read_catalogue,
    read_count_matrix,
    read_exposures,
)
from mutaprint.io.sample_sheets import read_sheet
from mutaprint.io.tsv import write_tsv
from mutaprint.schema.mutation_types import DBS78, ID83, MUTATION_TYPES, SBS96, SBS1536, reverse_complement

IDS = ["007", "NA", "1e5", "<b>", "=1+1", "Zoë"]


def read_counts(source):
    return read_count_matrix(source).to_frame()


def read_signatures(source):
    return read_catalogue(source).to_frame()


def make_matrix(channels=SBS96.channels, samples=IDS, seed=0):
    values = np.random.default_rng(seed).integers(0, 2000, (len(channels), len(samples)))
    return pd.DataFrame(values, pd.Index(channels, name="MutationType"), samples)


def read_content(tmp_path, content, reader=read_counts):
    path = tmp_path / "table.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return reader(path)


def format_tsv(table, **options):
    return table.to_csv(**{"sep": "\t", **options})


def add_totals(table):
    table = table.assign(Total=table.sum(axis=1))
    return pd.concat([table, table.sum().to_frame("Total").T])


def melt_matrix(table, sample_column, value_column):
    return table.reset_index().melt("MutationType", var_name=sample_column, value_name=value_column)


SERIALIZERS = {
    "comma": lambda t: format_tsv(t, sep=","),
    "semicolon and decimal commas": lambda t: format_tsv(t.astype(float), sep=";", decimal=","),
    "3.0 for 3": lambda t: format_tsv(t.astype(float)),
    "three decimals throughout": lambda t: format_tsv(t.astype(float), float_format="%.3f"),
    "transposed": lambda t: format_tsv(t.T),
    "shuffled": lambda t: format_tsv(t.sample(frac=1, random_state=0)),
    "BOM": lambda t: format_tsv(t).encode("utf-8-sig"),
    "UTF-16": lambda t: format_tsv(t).encode("utf-16"),
    "cp1252": lambda t: format_tsv(t).encode("cp1252"),
    "gzip": lambda t: gzip.compress(format_tsv(t).encode()),
    "bzip2": lambda t: bz2.compress(format_tsv(t).encode()),
    "xz": lambda t: lzma.compress(format_tsv(t).encode()),
    "Zstandard": lambda t: zstd.compress(format_tsv(t).encode()),
    "Excel's sep line": lambda t: "sep=;\n" + format_tsv(t, sep=";"),
    "total row and column": lambda t: format_tsv(add_totals(t)),
    "transposed totals": lambda t: format_tsv(add_totals(t).T),
    "long": lambda t: format_tsv(melt_matrix(t, "Sample", "Count"), index=False),
    "long, from reshape2": lambda t: format_tsv(
        melt_matrix(t, "Var2", "value").rename(columns={"MutationType": "Var1"})
    ),
    "long, with a tissue": lambda t: format_tsv(
        melt_matrix(t, "sample", "n").assign(tissue="lung"), index=False
    ),
    "title and empty rows": lambda t: "Counts, May\n\n" + format_tsv(t).replace("\n", "\r\n\t\t\r\n"),
    "R's write.table": lambda t: format_tsv(t, sep=" ", index_label=False, quoting=2),
    "labels last": lambda t: format_tsv(t.assign(MutationType=t.index), index=False),
    "remarks": lambda t: format_tsv(t.assign(Remarks=["checked"] + [""] * 95)),
    "row numbers": lambda t: format_tsv(t.reset_index(), sep=","),
    "thousands": lambda t: format_tsv(t.map(lambda n: f"{n:,}" if n % 1000 else n)),
}


@pytest.mark.parametrize("form", SERIALIZERS)
def test_serialization_does_not_change_matrix(tmp_path, form):
    pd.testing.assert_frame_equal(read_content(tmp_path, SERIALIZERS[form](make_matrix())), make_matrix())


@pytest.mark.parametrize("sample", ["A", "007"])
@pytest.mark.parametrize("form", ["comma", "title and empty rows", "R's write.table", "transposed"])
def test_single_sample_matrix(tmp_path, form, sample):
    one = make_matrix(samples=[sample])
    pd.testing.assert_frame_equal(read_content(tmp_path, SERIALIZERS[form](one)), one)


def make_r_name(label):
    return re.sub(r"^(?=[^A-Za-z])", "X", re.sub(r"\W", ".", label))


def format_spelled_indel(label, template, homology, suffix):
    size, event, kind, n = label.split(":")
    unit = kind if size == "1" else size + "+" * (size == "5") + suffix
    count = str(int(n) + (event == "Del" and kind != "M")) + "+" * (n == "5")
    return template.format(unit, event.lower(), homology * (kind == "M"), count).replace(
        "insetion", "insertion"
    )


def format_icams_indel(label):
    size, event, kind, n = label.split(":")
    return ":".join([event.upper(), {"R": "repeats", "M": "MH"}.get(kind, kind), size, n]).replace("5", "5+")


@pytest.mark.parametrize(
    ("channels", "format_label"),
    [
        (SBS96.channels, lambda c: f"{c[0]}{c[2]}{c[6]}>{c[4]}"),
        (SBS96.channels, lambda c: f"{c[0]}{c[2]}{c[6]}{c[4]}"),
        (SBS96.channels, lambda c: f"{c[2:5]}:{c[0]}{c[2]}{c[6]}"),
        (SBS96.channels, lambda c: reverse_complement(c[0] + c[2] + c[6]) + ">" + reverse_complement(c[4])),
        (SBS96.channels, str.lower),
        (SBS1536.channels, lambda c: c[:2] + c[3] + c[7:] + c[5]),
        (DBS78.channels, lambda c: c.replace(">", "")),
        (ID83.channels, format_icams_indel),
        (ID83.channels, lambda c: format_icams_indel(c).replace(":", "_")),
    ],
)
def test_other_tools_labels(channels, format_label):
    table = make_matrix(channels)
    pd.testing.assert_frame_equal(read_counts(table.rename(index=format_label).iloc[::-1]), table)


@pytest.mark.parametrize(
    ("channels", "headings", "split"),
    [
        (SBS96.channels, ["Mutation type", "Trinucleotide"], lambda c: (c[2:5], c[0] + c[2] + c[6])),
        (DBS78.channels, ["Ref", "Var"], lambda c: tuple(c.split(">"))),
        (
            ID83.channels,
            ["Type", "Subtype", "Indel_size", "Repeat_MH_size"],
            lambda c: tuple(format_icams_indel(c).split(":")),
        ),
    ],
)
def test_labels_over_several_columns(tmp_path, channels, headings, split):
    table = make_matrix(channels)
    spread = table.set_axis(pd.MultiIndex.from_tuples(map(split, channels), names=headings))
    for actual in (
        read_content(tmp_path, spread.to_csv()),
        read_counts(spread),
        read_counts(spread.reset_index()),
    ):
        pd.testing.assert_frame_equal(actual, table)


@pytest.mark.parametrize(
    ("corrupt", "cause"),
    [
        (lambda t: t.iloc[1:], r"missing SBS96 channels: 'A\[C>A\]A'"),
        (lambda t: pd.concat([t, t.iloc[:1]]), "repeated channel"),
        (lambda t: t.rename(index={"A[C>A]A": "Other"}), "not among the SBS96 channels: .Other."),
        (lambda t: t.rename(columns={"NA": "007"}), "repeated sample id: '007'"),
        (lambda t: -t, "negative"),
        (lambda t: t.mask(t == t.iloc[3, 1]), "empty"),
        (lambda t: t.astype(object).mask(t == t.iloc[3, 1], "n/a"), "not a number"),
        (lambda t: t.assign(Lost="NA"), "Lost.*not a number"),
        (lambda t: t / t.sum(), "proportions"),
        (lambda t: t.astype(object).mask(t == t.iloc[3, 1], "1.000"), "thousands or a decimal"),
        (lambda t: t * 10**9, "limit"),
        (lambda t: t.iloc[:0], "at least one row"),
    ],
)
def test_invalid_matrix_error_names_file_and_cause(tmp_path, corrupt, cause):
    with pytest.raises(InputError, match=rf"table\.txt.*{cause}"):
        read_content(tmp_path, format_tsv(corrupt(make_matrix())))


def test_truncated_gzip(tmp_path):
    with pytest.raises(InputError, match="truncated"):
        read_content(tmp_path, gzip.compress(format_tsv(make_matrix()).encode())[:-20])


@pytest.mark.parametrize("filler", [b"0", b"\n"])
def test_gzip_bomb_is_rejected(tmp_path, filler):
    with pytest.raises(InputError, match="exceeds the limits"):
        read_content(tmp_path, gzip.compress(filler * (1 << 20)) * (2 * delimited.MAX_TABLE_BYTES >> 20))


@given(content=st.binary(max_size=80) | st.text('AC>[]1.,;\t\n"# ', max_size=60).map(str.encode))
def test_any_bytes_give_a_table_or_a_clear_error(tmp_path_factory, content):
    for reader in (read_counts, read_sheet):
        try:
            assert isinstance(read_content(tmp_path_factory.getbasetemp(), content, reader), pd.DataFrame)
        except InputError as error:
            assert "table.txt" in str(error)


@given(
    names=st.lists(
        st.text("ab0é\"\t,;=<+@' -", min_size=1, max_size=6).map(lambda s: f"{s.lstrip()}y"),
        min_size=2,
        max_size=4,
        unique=True,
    )
)
def test_written_matrix_round_trips(tmp_path_factory, names):
    path, table = tmp_path_factory.getbasetemp() / "round.tsv", make_matrix(samples=names)
    write_tsv(table, path)
    pd.testing.assert_frame_equal(read_counts(path), table)


def test_signatures_are_aligned_by_label_and_scaled(tmp_path):
    actual = read_content(
        tmp_path, format_tsv(make_matrix().iloc[::-1].T / 7, sep=";", decimal=","), read_signatures
    )
    pd.testing.assert_frame_equal(actual, make_matrix() / make_matrix().sum())


def test_exposures_may_have_signatures_in_rows():
    table = pd.DataFrame([[1.0, 2.0], [3.0, 4.0]], pd.Index(["a", "b"], name="sample"), ["SBS1", "SBS5"])
    pd.testing.assert_frame_equal(read_exposures(table.T, samples=["a", "b"]), table)


@pytest.mark.parametrize(
    ("name", "format_label"),
    [
        ("SBS96", lambda c: f"{c[2:5]}@{c[0]}_{c[6]}"),
        ("SBS96", lambda c: (c[2] + c[4] + c[0] + c[6]).lower()),
        ("SBS96", lambda c: f"{c[2]}{c[4]} {c[0]}.{c[6]}"),
        ("SBS96", lambda c: f"{c[2]}_{c[4]}.{c[0]}{c[2]}{c[6]}"),
        ("SBS96", lambda c: f"{c[2:5]} in {c[0]}{c[2]}{c[6]}"),
        ("SBS96", lambda c: f"{c[0]}_{c[2:5]}_{c[6]}"),
        ("SBS96", lambda c: f"{c[0]}{c[2]}{c[6]}>{c[0]}{c[4]}{c[6]}"),
        ("SBS192", lambda c: c[2:] + ("-transcribed" if c[0] == "T" else "-untranscribed")),
        ("RNA-SBS192", lambda c: c[0] + c[2] + c[6] + c[4]),
        ("ID83", lambda c: format_spelled_indel(c, "{}_{}etion{}_{}", "_with_microhomology", "bp")),
        ("ID83", lambda c: format_spelled_indel(c, "{}{}{}{}", "m", "")),
        ("ID89", lambda c: re.sub(r"(R\(\d,)\)", r"\g<1>9)", c)),
        ("SV32", lambda c: c.replace("_", ":")),
        *((name, str) for name in MUTATION_TYPES),
        *((name, make_r_name) for name in ("SBS96", "SBS384", "DBS186", "ID415", "ID89", "CN48", "SV32")),
    ],
)
def test_label_notations(name, format_label):
    table = make_matrix(MUTATION_TYPES[name].channels)
    matrix = read_count_matrix(table.rename(index=format_label).iloc[::-1])
    assert matrix.mutation_type.name == name
    pd.testing.assert_frame_equal(matrix.to_frame(), table)


def test_strands_are_collapsed_only_on_request():
    stranded = read_count_matrix(
        pd.concat([make_matrix().add_prefix(f"{strand}:", axis=0) for strand in "TUN"])
    )
    assert stranded.mutation_type.name == "SBS288"
    assert find_common_type(stranded.mutation_type, SBS1536) == SBS96
    assert find_common_type(stranded.mutation_type, ID83) is None
    pd.testing.assert_frame_equal(align_counts(stranded, SBS96, "a", "b").to_frame(), 3 * make_matrix())
    with pytest.raises(InputError, match="a: has SBS288 channels, but b has DBS78"):
        align_counts(stranded, DBS78, "a", "b")


def test_sigprofiler_id96_collapses_to_id83():
    table = make_matrix([*MUTATION_TYPES["ID94"].channels, "complex", "non_matching"])
    collapsed = align_counts(read_count_matrix(table), ID83, "", "").to_frame()
    assert collapsed.loc["2:Ins:R:0"].tolist() == table.loc[["2:Ins:R:0", "2:Ins:M:1"]].sum().tolist()
    assert read_count_matrix(table, channels=table.index).to_frame().equals(table)


def test_long_table_may_omit_zeros():
    long = pd.DataFrame({"sample": [1, 2], "channel": ["A[C>T]G", "T[T>G]T"], "count": [5, 7]})
    table = read_counts(long)
    assert table.shape == (96, 2) and table.stack()[lambda counts: counts > 0].to_dict() == {
        ("A[C>T]G", "1"): 5,
        ("T[T>G]T", "2"): 7,
    }
    with pytest.raises(InputError, match="more than one row for '1'"):
        read_counts(pd.concat([long, long]))


def test_rounding_error_below_zero_is_zero():
    table = make_matrix() / make_matrix().sum()
    table.iloc[0, 0] = -1e-12
    assert read_signatures(table).iloc[0, 0] == 0


@pytest.mark.parametrize(
    "content",
    [
        "Cancer Types,Sample Names,Accuracy,SBS1,SBS5\nLung,a,0.9,745,2053\nLung,b,0.8,0,515\n",
        "sample\tSBS1\tSBS5\tTotal\na\t745\t2,053\t2,798\nb\t0\t515\t515\nTotal\t745\t2,568\t3,313\n",
        "sample\tsignature\texposure\na\tSBS1\t745\na\tSBS5\t2053\nb\tSBS5\t515\n",
        "a b\nSBS1 745 0\nSBS5 2053 515\n",
    ],
)
def test_exposure_layouts(tmp_path, content):
    actual = read_content(tmp_path, content, read_exposures)
    assert actual.to_dict("index") == {"a": {"SBS1": 745, "SBS5": 2053}, "b": {"SBS1": 0, "SBS5": 515}}


def test_each_reader_selects_its_worksheet(tmp_path):
    counts, path = make_matrix(samples=["a", "b"]), tmp_path / "study.xlsx"
    exposures = pd.DataFrame({"SBS1": [1.5, 2], "SBS5": [3.0, 4]}, pd.Index(["a", "b"], name="sample"))
    with pd.ExcelWriter(path) as workbook:
        pd.DataFrame({"Table": ["S1", "S2"], "Legend": ["Counts", "Patients"]}).to_excel(
            workbook, sheet_name="Index"
        )
        (counts / counts.sum()).set_axis(["SBS1", "SBS5"], axis=1).to_excel(workbook, sheet_name="Signatures")
        counts.to_excel(workbook, sheet_name="Counts", startrow=2)
        exposures.to_excel(workbook, sheet_name="Exposures")
        pd.DataFrame({"age": [50, 60]}, exposures.index).to_excel(workbook, sheet_name="Clinical")
    pd.testing.assert_frame_equal(read_counts(path), counts)
    pd.testing.assert_frame_equal(read_exposures(path), exposures)
    assert read_catalogue(path).names == ("SBS1", "SBS5")
    assert read_sheet(path)["age"].tolist() == ["50", "60"]


def test_equally_suitable_worksheets_are_an_error(tmp_path):
    with pd.ExcelWriter(tmp_path / "study.xlsx") as workbook:
        for name in ("Primary", "Relapse"):
            make_matrix(samples=["a", "b"]).to_excel(workbook, sheet_name=name)
    with pytest.raises(InputError, match="'Primary', 'Relapse'"):
        read_counts(tmp_path / "study.xlsx")


@pytest.mark.parametrize(
    "format_table",
    [
        lambda table: "# " + format_tsv(table),
        lambda table: format_tsv(table) + "\nSource: Smith et al. 2020\n",
        lambda table: format_tsv(table.assign(All=table.sum(axis=1))),
        lambda table: format_tsv(table.T.assign(tumor=table.columns), index=False),
        lambda table: format_tsv(table.T.assign(purity=0.5)),
        lambda table: format_tsv(melt_matrix(table, "tumour", "n_muts"), index=False),
    ],
    ids=["commented_header", "footnote", "pivot_margin", "ids_last", "purity", "long_by_tumour"],
)
def test_additions_to_a_matrix_change_no_count(tmp_path, format_table):
    matrix = make_matrix(samples=["A", "B", "C"])
    pd.testing.assert_frame_equal(read_content(tmp_path, format_table(matrix)), matrix)


def test_sample_may_have_the_name_of_a_label_column(tmp_path):
    matrix = make_matrix(samples=["REF", "sample", "B"])
    pd.testing.assert_frame_equal(read_content(tmp_path, format_tsv(matrix)), matrix)
    pd.testing.assert_frame_equal(read_counts(matrix.reset_index()), matrix)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"SBS1": [10, 30], "SBS5": [5, 2], "snvs_fitted": [15, 32]}, ["SBS1", "SBS5"]),
        ({"SBS1": [0.4, 0.3], "SBS5": [0.6, 0.7], "score": [0.9, 0.8]}, ["SBS1", "SBS5"]),
        ({"SBS1": [10, 30], "SBS5": [5, 2], "age": [60, 70], "purity": [0.5, 0.6]}, ["SBS1", "SBS5"]),
        ({"SBS1": [0.4, 0.3], "SBS5": [0.5, 0.7], "novel": [0.1, 0]}, ["SBS1", "SBS5", "novel"]),
        ({"Age": [10, 30], "APOBEC": [5, 2]}, ["Age", "APOBEC"]),
    ],
)
def test_only_signatures_are_read_as_exposures(columns, expected):
    assert read_exposures(pd.DataFrame(columns, ["A", "B"])).columns.tolist() == expected


@pytest.mark.parametrize(
    ("name", "expected"), [("SBS288", {"T": 13, "U": 22, "N": 7}), ("SBS192", {"T": 10, "U": 20})]
)
def test_types_that_differ_in_their_strands_keep_the_common_ones(name, expected):
    fine, coarse = MUTATION_TYPES["SBS384"], MUTATION_TYPES[name]
    counts = {"T": 10, "U": 20, "B": 5, "N": 7}
    matrix = read_count_matrix(
        pd.DataFrame({"A": [counts[label[0]] for label in fine.channels]}, fine.channels)
    )
    assert find_common_strand_type(fine, coarse) == coarse
    assert find_common_strand_type(fine, MUTATION_TYPES["SBS288R"]) is None
    aligned = align_counts(matrix, coarse, "counts", "signatures")
    assert aligned.counts[0].tolist() == [expected[label[0]] for label in coarse.channels]
