"""The fitted distributions of the marker counts."""

from functools import cache

from mutaprint.resources.tables import load_table
from mutaprint.schema.markers import MarkerComponent


@cache
def load_marker_components() -> tuple[MarkerComponent, ...]:
    return tuple(
        MarkerComponent(process, scope, is_present == "True", *map(float, parameters))
        for process, scope, is_present, *parameters in (row.values() for row in load_table("markers"))
    )
