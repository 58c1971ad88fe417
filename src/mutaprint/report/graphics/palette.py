"""Colours for groups, heatmaps and signatures that have no colour in their catalogue."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle

import numpy as np
from numpy.typing import ArrayLike

NEUTRAL_COLOUR = "#c5ccd3"
POSITIVE_COLOUR = "#d1413a"
NEGATIVE_COLOUR = "#2f6fb3"
WARNING_COLOUR = "#e0a21b"
TRANSPARENT = "#00000000"
SEQUENTIAL_COLOURS = ("#ffffff", "#e3eef7", "#9cc3e0", "#3a7fba", "#0d3166")
DIVERGING_COLOURS = (NEGATIVE_COLOUR, "#f7f7f7", POSITIVE_COLOUR)

_CATEGORICAL_COLOURS = (
    "#2f6fb3", "#e8832a", "#3f9b54", "#d1413a", "#8461b5", "#8c5a44", "#e07bb5", "#23b0c0",
    "#b5b22e", "#505a66", "#8fbbe8", "#f5bd7e", "#9ad48f", "#f29c96", "#c3addf", "#c9a28e",
    "#0f3d70", "#9c4a00", "#17602b", "#8a1420", "#4b2a80", "#f2cf1d", "#a8246e", "#0b7078",
    "#6e6c12", "#8be0dc", "#f7c3df", "#d8dc85", "#6a7ff0", "#ff5c8a", "#00c27a", "#b04df0",
    "#c98f00", "#7d93a3", "#3b2a20", "#72c400", "#ff6a3d", "#00a2ff", "#d9c7a3", "#111111",
)  # fmt: skip
# Distinct from the colours of the bundled catalogues.
_FALLBACK_COLOURS = (
    "#b5b22e", "#505a66", "#f5bd7e", "#17602b", "#8a1420", "#6a7ff0", "#f7c3df", "#00c27a",
    "#9c4a00", "#d8dc85", "#111111", "#ff5c8a", "#72c400", "#00a2ff", "#6e6c12", "#d9c7a3",
    "#0b5058", "#c98f00", "#7d93a3", "#ff6a3d",
)  # fmt: skip


def assign_colours(names: Iterable[str], fixed_colours: Mapping[str, str] | None = None) -> dict[str, str]:
    """Give each name its fixed colour, or the next of a cycle. List the most prominent names first."""
    colours = {name: (fixed_colours or {}).get(name, "") for name in names}
    palette = cycle(_FALLBACK_COLOURS if any(colours.values()) else _CATEGORICAL_COLOURS)
    return {name: colour or next(palette) for name, colour in colours.items()}


def interpolate_colours(
    values: ArrayLike, low: float, high: float, stops: Sequence[str] = SEQUENTIAL_COLOURS
) -> list[str]:
    """Map values in [low, high] to a gradient through `stops`. NaN maps to grey."""
    numbers = np.ravel(np.asarray(values, dtype=float))
    stop_values = np.linspace(low, high, len(stops))
    components = [
        np.interp(np.nan_to_num(numbers), stop_values, component)
        for component in zip(*map(_parse_rgb, stops), strict=True)
    ]
    colours = ["#" + bytes(rgb).hex() for rgb in np.column_stack(components).round().astype(np.uint8)]
    return [
        NEUTRAL_COLOUR if is_missing else colour
        for colour, is_missing in zip(colours, np.isnan(numbers), strict=True)
    ]


def get_contrast_colour(background: str) -> str:
    """Black or white, whichever contrasts more with `background` by BT.601 luma."""
    return "#000000" if np.dot(_parse_rgb(background), (0.299, 0.587, 0.114)) > 140 else "#ffffff"


def _parse_rgb(colour: str) -> list[int]:
    return list(bytes.fromhex(colour[1:]))
