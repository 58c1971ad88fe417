"""The public functions, and the commands that are generated from them."""

import inspect
import json
import logging

import pandas as pd
import pytest
from simulated import BREAST_COUNTS

import mutaprint
from mutaprint.cli.main import COMMANDS
from mutaprint.cli.parameters import format_flags, register_parameters

FUNCTIONS = [getattr(mutaprint, name) for name in COMMANDS if name != "demo"]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_every_option_is_a_keyword_and_the_result_type_is_exported(function):
    signature = inspect.signature(function)
    assert all(item.kind != item.VAR_KEYWORD for item in signature.parameters.values())
    assert getattr(mutaprint, signature.return_annotation.__name__) is signature.return_annotation
    required = [name for name, item in signature.parameters.items() if item.default is item.empty]
    with pytest.raises(TypeError, match=rf"{function.__name__}\(\).*'sead'"):
        function(**dict.fromkeys(required, "unread.tsv"), sead=0)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_flags_and_no_python_parameter(command, run_cli):
    result = run_cli(command, "--help")
    assert result.code == 0 and "--output" in result.out
    assert format_flags(result.out) == result.out


def test_message_names_the_parameter_in_python_and_the_flag_on_the_command_line(run_cli, tmp_path):
    with pytest.raises(mutaprint.UsageError, match=r"`include_missing`.*`samples`"):
        mutaprint.fit(BREAST_COUNTS, include_missing=True)
    message = run_cli("fit", BREAST_COUNTS, "--include-missing", "-o", tmp_path / "out").err
    assert "--include-missing" in message and "--samples" in message and "`" not in message


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("use `method=bayes` or `from_model`", "use --method bayes or --from"),
        ("`bundled=False`, `search=True`", "--no-bundled, --search"),
        ("a model from `train`; `left` or `right`", "a model from `train`; `left` or `right`"),
    ],
)
def test_format_flags(message, expected):
    register_parameters(["method", "from_model", "bundled", "search"])
    assert format_flags(message) == expected


def test_warnings_reach_run_json_with_the_logger_silenced_and_stay_in_their_run(tmp_path, caplog):
    caplog.set_level(logging.ERROR, "mutaprint")
    counts = pd.read_csv(BREAST_COUNTS, sep="\t", index_col=0)
    sheet = pd.DataFrame({"sample": counts.columns, "tissue": "breast"})
    mutaprint.fit(counts.iloc[:, :2], samples=sheet).save(tmp_path, report=False)
    (warning,) = json.loads((tmp_path / "run.json").read_text())["warnings"]
    assert "19 sample" in warning
    assert mutaprint.fit(counts, samples=sheet).run.warnings == []
