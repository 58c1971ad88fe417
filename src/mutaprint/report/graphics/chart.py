"""A chart as plain data: two axes and some marks, in data coordinates.

Sizes are in pixels. Each field of a mark is a scalar, or has one value per shape.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

TEXT_COLOUR = "#1f2933"
MUTED_COLOUR = "#616e7c"
GRID_COLOUR = "#e4e7eb"

FONT_SIZE = 12
LEGEND_ROW_HEIGHT = 17
MAX_LABEL_LENGTH = 34

Strings = str | Sequence[str]


@dataclass(frozen=True)
class Axis:
    """A range with its ticks; `low > high` reverses it. `label_rotation` is in degrees."""

    low: float
    high: float
    ticks: Sequence[float] = ()
    labels: Sequence[str] = ()
    title: str = ""
    log: bool = False
    grid: bool = False
    label_rotation: int = 0
    font_size: float = 11
    monospace: bool = False

    @property
    def label_width(self) -> float:
        return max((estimate_text_width(label, self.font_size) for label in self.labels), default=0)


@dataclass(frozen=True)
class Bars:
    """Rectangles, from the corner (x, y). `name` is the legend key; `links` are URLs, used only in SVG."""

    x: ArrayLike
    y: ArrayLike
    width: ArrayLike
    height: ArrayLike
    colour: Strings
    tooltips: Strings = ""
    name: str = ""
    links: Strings = ""


@dataclass(frozen=True)
class Points:
    x: ArrayLike
    y: ArrayLike
    colour: Strings
    radius: ArrayLike = 3
    outline: str = "none"
    opacity: float = 1
    tooltips: Strings = ""
    name: str = ""
    links: Strings = ""


@dataclass(frozen=True)
class Segments:
    x0: ArrayLike
    y0: ArrayLike
    x1: ArrayLike
    y1: ArrayLike
    colour: Strings = TEXT_COLOUR
    width: ArrayLike = 1
    opacity: float = 1
    tooltips: Strings = ""
    name: str = ""


@dataclass(frozen=True)
class Texts:
    """Vertically centred labels. `halo` adds a white outline, for labels over other marks."""

    x: ArrayLike
    y: ArrayLike
    labels: Strings
    colour: Strings = TEXT_COLOUR
    size: float = 11
    anchor: Literal["start", "middle", "end"] = "middle"
    bold: bool = False
    halo: bool = False
    name: str = ""


Mark = Bars | Points | Segments | Texts


@dataclass(frozen=True)
class Chart:
    """Marks on a plot area of `width` by `height`. Labels and the legend go in margins around it."""

    x: Axis
    y: Axis
    marks: Sequence[Mark]
    width: float = 860
    height: float = 300
    title: str = ""
    legend: dict[str, str] = field(default_factory=dict)

    @property
    def left_margin(self) -> float:
        overhang = self.x.label_width * 0.6 if 0 < self.x.label_rotation < 90 else 0
        return max(14 + max(self.y.label_width, 34) + (20 if self.y.title else 0), overhang)

    @property
    def top_margin(self) -> float:
        return 30 if self.title else 10

    @property
    def bottom_margin(self) -> float:
        rotated_height = self.x.label_width * math.sin(math.radians(self.x.label_rotation))
        return 10 + (rotated_height + 14 if self.x.labels else 0) + (20 if self.x.title else 0)

    @property
    def legend_row_count(self) -> int:
        columns = math.ceil(len(self.legend) / ((self.height + self.bottom_margin) // LEGEND_ROW_HEIGHT))
        return math.ceil(len(self.legend) / max(columns, 1))

    @property
    def legend_column_width(self) -> float:
        return 26 + max((estimate_text_width(truncate_label(name), 11) for name in self.legend), default=0)

    @property
    def size(self) -> tuple[float, float]:
        """Width and height, margins included."""
        columns = math.ceil(len(self.legend) / max(self.legend_row_count, 1))
        right = 18 + columns * self.legend_column_width
        return self.left_margin + self.width + right, self.top_margin + self.height + self.bottom_margin

    def convert_to_panel(self, width: float, height: float) -> Chart:
        """A resized copy with no legend, for a grid of charts that share one."""
        return replace(self, width=width, height=height, legend={})


def broadcast_fields(*fields: ArrayLike | Strings) -> tuple[np.ndarray, ...]:
    """Broadcast a mark's fields to one value per shape."""
    return tuple(np.broadcast_arrays(*(np.atleast_1d(values) for values in fields)))


def estimate_text_width(text: str, font_size: float) -> float:
    """Approximate width in pixels; the viewer's font is unknown."""
    return len(text) * font_size * 0.6


def truncate_label(text: object, max_length: int = MAX_LABEL_LENGTH) -> str:
    """Convert a value to one printable line of at most `max_length` characters."""
    line = str(text)
    if len(line) > max_length:
        line = line[: max_length - 1] + "…"
    return line if line.isprintable() else "".join(c if c.isprintable() else " " for c in line)


def build_linear_axis(
    values: ArrayLike, title: str = "", *, percent: bool = False, integer: bool = False, grid: bool = True
) -> Axis:
    """An axis that covers the finite values and ends on round ticks. Include 0 in `values` to start at 0."""
    numbers = np.asarray(values, dtype=float)
    finite = numbers[np.isfinite(numbers)]
    low, high = (finite.min(), finite.max()) if finite.size else (0.0, 1.0)
    if math.isclose(low, high):
        high = low + 1
    magnitude = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(magnitude * factor for factor in (1, 2, 5, 10) if (high - low) / (magnitude * factor) <= 6.01)
    step = max(step, 1) if integer else step
    ticks = (np.arange(math.floor(low / step + 1e-6), math.ceil(high / step - 1e-6) + 1) * step).tolist()
    labels = [f"{100 * tick:.6g}%" if percent else f"{tick:,.10g}" for tick in ticks]
    return Axis(ticks[0], ticks[-1], ticks, labels, title, grid=grid)


def build_log_axis(values: ArrayLike, title: str = "") -> Axis:
    """An axis in powers of ten that covers the positive values."""
    numbers = np.asarray(values, dtype=float)
    exponents = np.log10(numbers[numbers > 0]) if (numbers > 0).any() else np.zeros(1)
    first = math.floor(exponents.min())
    ticks = [10.0**power for power in range(first, max(math.ceil(exponents.max()), first + 1) + 1)]
    labels = [f"{tick:,.10g}" for tick in ticks]
    return Axis(ticks[0], ticks[-1], ticks, labels, title, log=True, grid=True)


def build_category_axis(
    names: Iterable[object], title: str = "", *, label_rotation: int = 0, reverse: bool = False
) -> Axis:
    """An axis with the names at 0, 1, 2, ...; `reverse` puts the first at the top."""
    labels = [truncate_label(name) for name in names]
    low, high = -0.5, max(len(labels), 1) - 0.5
    if reverse:
        low, high = high, low
    return Axis(low, high, range(len(labels)), labels, title, label_rotation=label_rotation)
