"""A Python parameter as a command-line option, and its name as a flag."""

import inspect
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from cyclopts import Parameter

_FLAGS = {"from_model": "--from", "draws": "--save-draws"}
_ALIASES = {"tumour": "--tumor"}
# These take one value each time, so that input files may follow them.
_REPEATED_OPTIONS = {"tumour", "normal", "samples"}
_SHARED_HELP = {
    "seed": "Seed of every random step.",
    "jobs": "Cores to use. By default, all that the process may use.",
    "scheduler": "Address of a Dask scheduler. Your data is sent to its workers.",
    "report": "Write report.html.",
    "figures": "Also save the figures in this format: pdf, svg or png.",
}
_QUOTED_PARAMETER = re.compile(r"`([a-z][a-z0-9_]*)(?:=([^`]*))?`")
# Those of the commands that are loaded. Other words in backticks are commands or values.
_parameter_names = {"output"}


def register_parameters(names: Iterable[str]) -> None:
    _parameter_names.update(names)


def format_flags(message: str) -> str:
    """Rewrite `sample_name` as --sample-name, and `method=bayes` as --method bayes."""

    def format_flag(match: re.Match[str]) -> str:
        name, value = match.groups()
        if name not in _parameter_names:
            return match[0]
        if value == "False":
            return _get_flag(f"no_{name}")
        return _get_flag(name) + ("" if value in (None, "True") else f" {value}")

    return _QUOTED_PARAMETER.sub(format_flag, message)


def _get_flag(name: str) -> str:
    return _FLAGS.get(name) or "--" + name.replace("_", "-")


def convert_parameter(parameter: inspect.Parameter, help_text: str | None) -> inspect.Parameter:
    name, is_option = parameter.name, parameter.kind == parameter.KEYWORD_ONLY
    value_type = _convert_type(parameter.annotation)
    if name == "figures":
        value_type = Literal["pdf", "svg", "png"]
    settings = Parameter(
        name=_get_flag(name) if is_option else None,
        alias=_ALIASES.get(name),
        help=format_flags(help_text or _SHARED_HELP[name]),
        negative=_get_flag(f"no_{name}") if parameter.default is True else (),
        consume_multiple=is_option and get_origin(value_type) is list and name not in _REPEATED_OPTIONS,
        show_default=None if parameter.default else False,
    )
    if parameter.default is None:
        value_type = value_type | None
    return parameter.replace(annotation=Annotated[value_type, settings])


def _convert_type(annotation: Any) -> Any:
    """A list if the annotation allows a sequence. Paths, and aliases such as `TableSource`, are text."""
    members = get_args(annotation) if get_origin(annotation) is Union else (annotation,)
    members = tuple(item for item in members if item is not type(None) and get_origin(item) is not Mapping)
    for member in members:
        if get_origin(member) is Sequence:
            return list[_convert_type(get_args(member)[0])]  # type: ignore[misc]
    if len(members) == 1 and (members[0] in (bool, int, float) or get_origin(members[0]) is Literal):
        return members[0]
    return str
