"""Save charts as image files."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from mutaprint.common.errors import UsageError
from mutaprint.common.progress import log, track
from mutaprint.report.graphics.chart import Chart
lazy from mutaprint.report.graphics.canvas import draw_figure, save_figure

FIGURE_FORMATS = ("pdf", "svg", "png")
MAX_SAMPLE_FIGURES = 50


def save_charts(charts: Mapping[str, Chart | list[Chart]], directory: Path, file_format: str) -> None:
    """Write each chart, or vertical stack of charts, to `directory`/figures. Keys are file stems."""
    if file_format not in FIGURE_FORMATS:
        raise UsageError(f"`figures={file_format}` is invalid: expected one of {', '.join(FIGURE_FORMATS)}")
    directory /= "figures"
    directory.mkdir(parents=True, exist_ok=True)
    for name, content in track(charts.items(), "Drawing figures", len(charts)):
        if stack := content if isinstance(content, list) else [content]:
            save_figure(draw_figure(*stack), directory / f"{name}.{file_format}")


def make_figure_stems(samples: Sequence[str], prefix: str = "sample") -> dict[str, str]:
    """The file stem of each of the first `MAX_SAMPLE_FIGURES` samples' figures."""
    if len(samples) > MAX_SAMPLE_FIGURES:
        log.warning(
            f"Only the first {MAX_SAMPLE_FIGURES} of {len(samples):,} samples get a figure of their own. "
            "mutaprint.report.figures draws any other."
        )
    # The number separates names that differ only in case, or in the characters that are replaced.
    return {
        sample: f"{prefix}.{number:02}.{re.sub(r'[^A-Za-z0-9_-]+', '_', sample)[:60]}"
        for number, sample in enumerate(samples[:MAX_SAMPLE_FIGURES], start=1)
    }
