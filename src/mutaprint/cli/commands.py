"""Each command, generated from the signature and docstring of its public function and of `save`."""

import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import mutaprint
from mutaprint.cli.parameters import convert_parameter, register_parameters
from mutaprint.common.progress import log
lazy from mutaprint.io.checkpoints import get_checkpoint_directory, remove_checkpoints
lazy from mutaprint.io.output_directory import check_output_directory

# Keywords that only make sense in Python, or that the command supplies itself.
_HIDDEN_PARAMETERS = {"checkpoints", "mutations"}
_ARGUMENT_ENTRY = re.compile(r"^    (\w+(?:, \w+)*): (.*(?:\n        .*)*)", re.MULTILINE)


def __getattr__(name: str) -> Callable[..., None]:
    """Cyclopts imports a command by name when it is run, so only that command's modules are loaded."""
    if name not in mutaprint.__all__:
        raise AttributeError(name)
    return _build_command(getattr(mutaprint, name))


def _build_command(function: Callable[..., Any]) -> Callable[..., None]:
    signature = inspect.signature(function)
    result_type = signature.return_annotation
    _, output_parameter, *save_parameters = inspect.signature(result_type.save).parameters.values()
    help_texts = _parse_help_texts(function) | _parse_help_texts(result_type.save)
    register_parameters([*signature.parameters, *(item.name for item in save_parameters)])

    def run_command(inputs: Any, /, *, output: Path, **options: Any) -> None:
        arguments = {"inputs": inputs, **options}
        # A result that is not a directory of tables checks and resolves its own output path.
        if hasattr(result_type, "check_output"):
            output = result_type.check_output(output, arguments)
        else:
            check_output_directory(output, function.__name__, arguments)
        save_options = {item.name: options.pop(item.name) for item in save_parameters if item.name in options}
        if "checkpoints" in signature.parameters:
            options["checkpoints"] = get_checkpoint_directory(output)
        result = function(inputs, **options)
        result.save(output, **save_options)
        if "checkpoints" in options:
            remove_checkpoints(options["checkpoints"])
        summary = str(result)
        log.info(f"{summary}{'\n' if '\n' in summary else ' '}Results are in {output}")

    inputs, *options = (
        convert_parameter(item, help_texts.get(item.name))
        for item in (*signature.parameters.values(), *save_parameters)
        if item.name not in _HIDDEN_PARAMETERS
    )
    output_help = help_texts.get(output_parameter.name, "Directory for the results.")
    output_type = Annotated[Path, Parameter(name=["--output", "-o"], help=output_help)]
    output = inspect.Parameter("output", inspect.Parameter.KEYWORD_ONLY, annotation=output_type)
    parameters = [inputs.replace(kind=inputs.POSITIONAL_ONLY), output, *options]
    run_command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run_command.__annotations__ = {item.name: item.annotation for item in parameters}
    return run_command


def _parse_help_texts(function: Callable[..., Any]) -> dict[str, str]:
    """The entries of the docstring's `Args:` section, by parameter name."""
    section = (inspect.getdoc(function) or "").partition("Args:")[2]
    return {
        name: " ".join(text.split())
        for names, text in _ARGUMENT_ENTRY.findall(section)
        for name in names.split(", ")
    }
