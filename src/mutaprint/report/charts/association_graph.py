"""Significant associations as a bipartite network.

Signatures form the left column and variables the right, so no edge passes behind a node.
"""

import numpy as np
import pandas as pd

from mutaprint.report.charts.text import build_message_chart
from mutaprint.report.formatting import format_p_value
from mutaprint.report.graphics.chart import (
    TEXT_COLOUR,
    Axis,
    Chart,
    Mark,
    Points,
    Segments,
    Texts,
    estimate_text_width,
    truncate_label,
)
from mutaprint.report.graphics.palette import NEGATIVE_COLOUR, POSITIVE_COLOUR

MAX_EDGES = 90

_EDGE_SPAN = 520
_ROW_HEIGHT = 18
_LABEL_PADDING = 10
_MAX_NEGATIVE_LOG_Q = 60
_LAYOUT_RESTARTS = 10
_LAYOUT_SWEEPS = 12


def select_edges(associations: pd.DataFrame, fdr: float) -> pd.DataFrame:
    """At most `MAX_EDGES` significant rows: each level's smallest p first, then its second, and so on."""
    edges = associations[associations["q"] <= fdr].sort_values("p", kind="stable")
    # The two levels of a binary variable have opposite effects, so only the positive one is drawn.
    effect_sums = edges.groupby(["signature", "variable"])["effect"].transform("sum")
    edges = edges[(edges["effect"] > 0) | (effect_sums.abs() > 1e-3 * edges["effect"].abs())]
    rank = edges.groupby(["variable", "level"], dropna=False).cumcount()
    return edges.loc[rank.sort_values(kind="stable").index[:MAX_EDGES]]


def build_network(associations: pd.DataFrame, *, fdr: float = 0.05, seed: int = 0) -> Chart:
    """An edge's colour is the sign of the effect, and its width grows with -log10(q)."""
    edges = select_edges(associations, fdr)
    if edges.empty:
        return build_message_chart(f"No association has q ≤ {fdr:g}")
    is_single_variable = associations["variable"].nunique() == 1
    sources, signatures = pd.factorize(edges["signature"])
    targets, levels = pd.factorize(pd.Series(zip(edges["variable"], edges["level"].fillna(""), strict=True)))
    source_labels = [truncate_label(name, 20) for name in signatures]
    target_labels = [_format_level(variable, level, is_single_variable) for variable, level in levels]

    height = _ROW_HEIGHT * max(len(signatures), len(levels), 3)
    source_y, target_y = (height * y for y in _sort_nodes(sources, targets, seed))
    tooltips = [
        f"{source_labels[source]} and {target_labels[target]}: effect {effect:.3g}, q {format_p_value(q)}"
        for source, target, effect, q in zip(sources, targets, edges["effect"], edges["q"], strict=True)
    ]
    colours = np.where(edges["effect"] > 0, POSITIVE_COLOUR, NEGATIVE_COLOUR).tolist()
    negative_log_q = -np.log10(edges["q"].to_numpy().clip(min=10.0**-_MAX_NEGATIVE_LOG_Q))
    widths = 0.8 + 5 * np.sqrt(negative_log_q / _MAX_NEGATIVE_LOG_Q)
    marks: list[Mark] = [
        Segments(0, source_y[sources], _EDGE_SPAN, target_y[targets], colours, widths, 0.6, tooltips),
        Points(0, source_y, "#ffffff", 4.5, TEXT_COLOUR),
        Points(_EDGE_SPAN, target_y, TEXT_COLOUR, 4.5),
        Texts(-_LABEL_PADDING, source_y, source_labels, anchor="end", bold=True),
        Texts(_EDGE_SPAN + _LABEL_PADDING, target_y, target_labels, anchor="start"),
    ]
    left, right = (
        _LABEL_PADDING + max(estimate_text_width(label, 11) for label in labels)
        for labels in (source_labels, target_labels)
    )
    title = truncate_label(levels[0][0]) if is_single_variable else ""
    legend = {"raised": POSITIVE_COLOUR, "lowered": NEGATIVE_COLOUR}
    x = Axis(-left, _EDGE_SPAN + right)
    return Chart(x, Axis(height, 0), marks, x.high - x.low, height, title, legend)


def _format_level(variable: str, level: str, is_single_variable: bool) -> str:
    names = (level or variable,) if is_single_variable else (variable, level)
    return ": ".join(truncate_label(name) for name in names if name)


def _sort_nodes(sources: np.ndarray, targets: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Node positions in (0, 1) for both columns: the barycentre heuristic's best of several random starts."""
    generator = np.random.default_rng(seed)
    layouts = []
    for _ in range(_LAYOUT_RESTARTS):
        source_y = generator.random(sources.max() + 1)
        for _ in range(_LAYOUT_SWEEPS):
            target_y = _rank_by_barycentre(targets, source_y[sources])
            source_y = _rank_by_barycentre(sources, target_y[targets])
        layouts.append((source_y, target_y))
    return min(layouts, key=lambda layout: _count_crossings(layout[0][sources], layout[1][targets]))


def _rank_by_barycentre(nodes: np.ndarray, neighbour_y: np.ndarray) -> np.ndarray:
    barycentres = np.bincount(nodes, neighbour_y) / np.bincount(nodes)
    return (barycentres.argsort().argsort() + 0.5) / len(barycentres)


def _count_crossings(start_y: np.ndarray, end_y: np.ndarray) -> int:
    return int((np.less.outer(start_y, start_y) & np.greater.outer(end_y, end_y)).sum())
