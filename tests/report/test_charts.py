from itertools import product
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from report_inputs import MARKUP_NAMES

from mutaprint.report.charts.association_graph import build_network
from mutaprint.report.charts.distributions import build_burden_chart, build_exposure_by_group
from mutaprint.report.charts.groups import MAX_GROUPS
from mutaprint.report.charts.heatmap import build_heatmap
from mutaprint.report.charts.rainfall import build_rainfall_chart
from mutaprint.report.charts.spectra import build_spectrum, get_spectrum_axis
from mutaprint.report.charts.stacked_bars import MAX_BARS, build_stacked_bars
from mutaprint.report.graphics.chart import Bars, Points, build_linear_axis
from mutaprint.report.graphics.palette import NEGATIVE_COLOUR, POSITIVE_COLOUR
from mutaprint.report.graphics.svg import render_svg
from mutaprint.report.training import render_loss_curve
from mutaprint.schema.mutation_types import MUTATION_TYPES


def get_bar_heights(values):
    """The spectrum's bars, by the label in their tooltips."""
    bars = build_spectrum(values).marks[0]
    return {
        tooltip.rpartition(": ")[0]: height
        for tooltip, height in zip(bars.tooltips, bars.height, strict=True)
    }


def build_unit_counts(type_name):
    return pd.Series(1, index=MUTATION_TYPES[type_name].channels[::-1])


def test_spectra_have_cosmic_order_and_colours():
    order = list(get_bar_heights(build_unit_counts("SBS96")))
    assert [order[index] for index in (0, 1, 4, 16, 95)] == [
        "A[C>A]A",
        "A[C>A]C",
        "C[C>A]A",
        "A[C>G]A",
        "T[T>G]T",
    ]
    assert build_spectrum(build_unit_counts("SBS96")).marks[0].colour[::16][:3] == [
        "#03bdef",
        "#010101",
        "#e42926",
    ]
    assert get_bar_heights(build_unit_counts("SBS1536")) == dict.fromkeys(order, 16)
    for name in ("DBS78", "ID83", "ID89", "CN48", "SV32"):
        assert tuple(get_bar_heights(build_unit_counts(name))) == MUTATION_TYPES[name].channels
    labels = build_spectrum(build_unit_counts("ID83")).x.labels
    assert (labels[:6], labels[12:18]) == ([*"12345", "6+"], [*"01234", "5+"])
    assert list(get_bar_heights(pd.Series({"z": 1, "A[C>A]A": 2})).items()) == [("z", 1), ("A[C>A]A", 2)]


@pytest.mark.parametrize("type_name", MUTATION_TYPES)
def test_every_registered_type_draws_each_count_once_in_bars_that_do_not_overlap(type_name):
    counts = build_unit_counts(type_name).cumsum()
    chart = build_spectrum(counts, counts)
    bars = chart.marks[0]
    assert bars.height.sum() == counts.sum() and (np.diff(bars.x) >= bars.width - 1e-9).all()
    assert ElementTree.fromstring(render_svg(chart)).tag.endswith("svg")


@pytest.mark.parametrize(
    ("stranded", "unstranded"), [("SBS6144", "SBS96"), ("DBS186", "DBS78"), ("ID415", "ID83")]
)
def test_stranded_types_keep_the_positions_of_their_unstranded_type(stranded, unstranded):
    positions = [
        [layout.position for layout in get_spectrum_axis(MUTATION_TYPES[name]).positions]
        for name in (stranded, unstranded)
    ]
    assert positions[0] == positions[1]


def test_strands_are_separate_bars():
    counts = 0 * build_unit_counts("SBS384")
    counts[["T:A[C>T]G", "U:A[C>T]G", "B:A[C>T]G", "N:A[C>T]G"]] = [1, 2, 4, 8]
    heights = {label: height for label, height in get_bar_heights(counts).items() if height}
    assert heights == {"A[C>T]G transcribed": 1, "A[C>T]G untranscribed": 2, "A[C>T]G no strand": 12}


@pytest.mark.parametrize(("type_name", "is_drawn"), [("SBS96", True), ("SBS1536", False)])
def test_channel_intervals_are_not_summed(type_name, is_drawn):
    values = build_unit_counts(type_name)
    chart = build_spectrum(values, interval=(0.5 * values, 30 * values))
    assert any(mark.name == "interval" for mark in chart.marks) == (chart.y.ticks[-1] >= 30) == is_drawn


@given(st.lists(st.floats(-1e9, 1e9).map(lambda value: round(value, 6)), min_size=1, max_size=4))
def test_linear_axis_covers_its_values_with_few_ticks(values):
    axis = build_linear_axis([*values, np.nan])
    tolerance = 1e-5 * (axis.high - axis.low)
    assert axis.low - tolerance <= min(values) and max(values) <= axis.high + tolerance
    assert 2 <= len(axis.ticks) <= 9


@given(st.text(min_size=1, max_size=50) | st.sampled_from(MARKUP_NAMES))
def test_any_name_gives_well_formed_svg(name):
    root = ElementTree.fromstring(render_svg(build_heatmap(pd.DataFrame([[0.5]], [name], [name]))))
    assert {node.tag.partition("}")[2] for node in root.iter()} <= {
        "svg",
        "g",
        "rect",
        "path",
        "text",
        "title",
    }


@pytest.mark.parametrize("sample_count", [1, 30, 400, 20_000])
def test_stacked_bars_are_bounded_and_preserve_the_mean(sample_count):
    generator = np.random.default_rng(0)
    shares = pd.DataFrame(generator.dirichlet([3, 1, 0.01], sample_count), columns=["SBS5", "SBS1", "rare"])
    chart = build_stacked_bars(shares, pd.Series(generator.integers(500, size=sample_count)))
    bars = {mark.name: mark for mark in chart.marks if isinstance(mark, Bars)}
    np.testing.assert_allclose(sum(mark.height.to_numpy() for mark in bars.values()), 1, atol=1e-3)
    assert len(bars["SBS5"].height) <= MAX_BARS and len(chart.x.ticks) <= MAX_GROUPS
    assert bars["SBS5"].height.mean() == pytest.approx(shares["SBS5"].mean(), abs=0.01)


def test_stacked_bars_mark_flagged_samples_after_sorting():
    shares = pd.DataFrame({"A": [0.6, 0.9, 0.7], "B": [0.4, 0.1, 0.3]}, ["low", "high", "middle"])
    chart = build_stacked_bars(shares, is_flagged=np.array([True, False, False]))
    markers = next(mark for mark in chart.marks if isinstance(mark, Points))
    assert chart.x.labels == ["high", "middle", "low"] and markers.x.tolist() == chart.x.ticks[2:]


def test_burden_sorts_groups_by_median_and_accepts_zero():
    chart = build_burden_chart(pd.Series([500, 700, 900, 0, 4, 30]), pd.Series(["skin"] * 3 + [""] * 3))
    assert chart.x.labels == ["unknown", "skin"] and chart.marks[-1].y0.tolist() == [4, 700]
    assert "nan" not in render_svg(chart) and "inf" not in render_svg(chart)


def test_exposure_by_group_puts_the_control_first():
    groups = pd.Series(["a", "b", "control", "control", None])
    chart = build_exposure_by_group(pd.Series([9.0, 1, 4, 6, 99]), groups, y_title="", control="control")
    assert chart.x.labels == ["control", "b", "a"] and chart.marks[-1].y0.tolist() == [5, 1, 9]


def build_associations(rows):
    table = pd.DataFrame(rows, columns=["signature", "level", "effect", "q"])
    return table.assign(variable="type", p=table["q"])


def test_network_edges_show_sign_and_significance():
    rows = [("SBS7a", "skin", 2, 0), ("SBS7a", "lung", -1, 0.01), ("SBS4", "liver", 1, 0.3)]
    edges = build_network(build_associations(rows)).marks[0]
    assert edges.colour == [POSITIVE_COLOUR, NEGATIVE_COLOUR] and edges.width[0] > edges.width[1]
    assert edges.tooltips[0].endswith("q <1e-300")


def test_network_draws_one_edge_for_a_binary_variable():
    rows = [("SBS4", "smoker", 2.0, 0.001), ("SBS4", "never", -2.0, 0.001)]
    assert build_network(build_associations(rows)).marks[0].colour == [POSITIVE_COLOUR]


def test_no_network_node_lies_between_the_ends_of_an_edge():
    pairs = product([f"SBS{number}" for number in range(9)], "abcdefgh")
    chart = build_network(build_associations([(*pair, 1, 0.01) for pair in pairs]))
    edges, nodes = chart.marks[0], [mark for mark in chart.marks if isinstance(mark, Points)]
    assert [mark.x for mark in nodes] == [edges.x0, edges.x1]
    assert all(np.diff(np.sort(mark.y)).min() > 2 * mark.radius for mark in nodes)


def test_rainfall_thinning_keeps_isolated_points():
    generator = np.random.default_rng(0)
    variants = pd.DataFrame(
        {
            "chromosome": pd.Categorical(np.repeat(["2", "10"], 25_000), ["2", "10"]),
            "position": np.tile(np.arange(25_000) * 4000, 2),
            "channel": "A[C>T]G",
            "distance": generator.uniform(1e3, 1e4, 50_000),
            "stratum": "dispersed",
        }
    )
    variants.loc[40_000, ["channel", "distance", "stratum"]] = ["T[C>G]A", 3, "kataegis"]
    chart = build_rainfall_chart(variants, max_points=1000)
    points = {mark.name: mark for mark in chart.marks if isinstance(mark, Points)}
    assert chart.x.labels == ["2", "10"] and len(points["C>T"].x) < 1000
    assert (points["C>G"].x.tolist(), points["C>G"].y.tolist()) == ([(24_999 + 15_000) * 4000], [3])


@pytest.mark.parametrize("epoch_count", [1, 60])
def test_loss_curve_is_a_complete_svg_file(epoch_count):
    history = pd.DataFrame({"epoch": range(epoch_count), "training_loss": 0.5, "validation_loss": 0.7})
    root = ElementTree.fromstring(render_loss_curve(history))
    assert len(root.findall(".//{http://www.w3.org/2000/svg}circle")) == 2 * epoch_count
