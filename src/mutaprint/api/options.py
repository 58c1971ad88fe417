"""The decorator of the public functions, and conversions of the options that several share."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import wraps
from typing import Any

from mutaprint.common.calls import record_call
from mutaprint.common.errors import UsageError

# These affect how a result is computed, and never the result.
_UNRECORDED_OPTIONS = {"jobs", "scheduler", "checkpoints"}


def define_command[**Parameters, Result](
    *option_classes: type,
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Record each call's options and warnings for run.json, and check `seed`.

    The fields of `option_classes`, which are dataclasses with an `Args:` section, replace the function's
    `**keywords` in its signature and docstring, so any other keyword is a TypeError.
    """

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        signature = _expand_signature(function, option_classes)

        @wraps(function)
        def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
            try:
                bound = signature.bind(*arguments, **keywords)
            except TypeError as error:
                raise TypeError(f"{function.__name__}() {error}") from None
            bound.apply_defaults()
            if (seed := bound.kwargs.get("seed", 0)) < 0:
                raise UsageError(f"`seed` must be 0 or more, not {seed}")
            options = {name: value for name, value in bound.kwargs.items() if name not in _UNRECORDED_OPTIONS}
            with record_call(options):
                return function(*arguments, **keywords)

        sections = [(inspect.getdoc(item) or "").partition("Args:")[2] for item in option_classes]
        call.__doc__ = "".join([inspect.getdoc(function) or "", *sections])
        call.__signature__ = signature  # type: ignore[attr-defined]
        return call

    return decorate


def _expand_signature(function: Callable[..., Any], option_classes: Sequence[type]) -> inspect.Signature:
    signature = inspect.signature(function)
    parameters = [item for item in signature.parameters.values() if item.kind != item.VAR_KEYWORD]
    for option_class in option_classes:
        parameters += [
            inspect.Parameter(
                item.name, inspect.Parameter.KEYWORD_ONLY, default=item.default, annotation=item.type
            )
            for item in fields(option_class)
        ]
    return signature.replace(parameters=parameters)


def build_options[Options](option_class: type[Options], keywords: Mapping[str, Any]) -> Options:
    """An instance of the dataclass, from those keywords that are its fields."""
    names = {item.name for item in fields(option_class)}  # type: ignore[arg-type]
    return option_class(**{name: value for name, value in keywords.items() if name in names})


def parse_names(names: str | Sequence[str] | None) -> list[str]:
    """A flat list of names from a sequence or from comma-separated text."""
    return [name.strip() for joined in to_list(names) for name in joined.split(",") if name.strip()]


def to_list(value: Any) -> list[Any]:
    """The values of an option that accepts none, one or several."""
    is_collection = (
        isinstance(value, Iterable) and not isinstance(value, str) and not hasattr(value, "columns")
    )
    return [] if value is None else list(value) if is_collection else [value]
