"""The hyperparameter values that a call of `train` asks for."""

from collections.abc import Mapping, Sequence
from typing import Any

from mutaprint.common.errors import UsageError
from mutaprint.fitting.neural.architecture import Architecture
from mutaprint.fitting.neural.registry import ARCHITECTURES

Grid = dict[str, list[Any]]

_MAX_VALUES = {"experts": 64, "width": 4096, "learning_rate": 1e6, "epochs": 10_000}


def build_hyperparameter_grid(
    architecture: Architecture, options: Mapping[str, Any], *, search: bool, is_fine_tuning: bool
) -> Grid:
    """The values of each option that is not None and, for `search`, the architecture's grid for the rest.

    If an option lists several values, the options are the whole grid.
    """
    grid = {
        name: list(value) if isinstance(value, Sequence) else [value]
        for name, value in options.items()
        if value is not None
    }
    for name, values in grid.items():
        owners = [other.name for other in ARCHITECTURES.values() if name in other.size_parameters]
        if owners and architecture.name not in owners:
            raise UsageError(f"`{name}` applies only to `recipe={owners[0]}`")
        if not values or not all(0 < value <= _MAX_VALUES[name] for value in values):
            raise UsageError(
                f"`{name}` must be above 0 and at most {_MAX_VALUES[name]:g}, got {options[name]}"
            )
        if len(values) > 1 and not search:
            raise UsageError(f"several values of `{name}` need `search`")
    if not search or any(len(values) > 1 for values in grid.values()):
        return grid
    fixed = architecture.size_parameters if is_fine_tuning else ()
    return {name: values for name, values in architecture.search_grid.items() if name not in fixed} | grid
