"""Sentences as a chart, so that a figure can carry its findings and flags."""

import textwrap
from collections.abc import Sequence

from mutaprint.report.graphics.chart import TEXT_COLOUR, Axis, Chart, Texts

_LINE_LENGTH = 150
_LINE_HEIGHT = 16
_WARNING_TEXT_COLOUR = "#9c4a00"


def build_text_chart(sentences: Sequence[str], warnings: Sequence[str], *, title: str = "") -> Chart:
    paragraphs = [(text, TEXT_COLOUR) for text in sentences]
    paragraphs += [(f"Warning: {text}", _WARNING_TEXT_COLOUR) for text in warnings]
    lines = [(line, colour) for text, colour in paragraphs for line in textwrap.wrap(text, _LINE_LENGTH)]
    marks = [
        Texts(0, index + 0.5, line, colour, size=12, anchor="start")
        for index, (line, colour) in enumerate(lines)
    ]
    line_count = max(len(lines), 1)
    return Chart(Axis(0, 1), Axis(line_count, 0), marks, 1040, _LINE_HEIGHT * line_count, title)


def build_message_chart(message: str) -> Chart:
    """A placeholder for a chart that has no data."""
    return Chart(Axis(0, 1), Axis(0, 1), [Texts(0.5, 0.5, message)], 400, 40)
