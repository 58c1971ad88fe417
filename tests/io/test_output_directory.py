import errno
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from mutaprint import OutputError
from mutaprint.io.output_directory import check_output_directory, stage_output_directory
from mutaprint.io.provenance import describe_run

FORMAT_1 = Path(__file__).parents[1] / "golden/format1"


def save_files(directory, files, command="fit", inputs=(), error=None):
    with stage_output_directory(directory, describe_run(command, {}, inputs)) as staging:
        for name, content in files.items():
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(content)
        if error:
            raise error


def read_contents(directory):
    files = (
        path
        for path in directory.rglob("*")
        if path.is_file() and path.name not in ("run.json", ".mutaprint.lock", ".mutaprint.json")
    )
    return {path.relative_to(directory).as_posix(): path.read_text() for path in files}


@pytest.mark.parametrize(
    ("error", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), OutputError)],
)
def test_failed_run_writes_nothing(tmp_path, error, raised):
    save_files(tmp_path / "old", {"a": "1"})
    for directory in ("old", "new"):
        with pytest.raises(raised):
            save_files(tmp_path / directory, {"a": "2"}, error=error)
    assert read_contents(tmp_path) == {"old/a": "1"}
    assert [path.name for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("step", range(8))
def test_interrupted_replacement_is_rolled_back(tmp_path, monkeypatch, step):
    save_files(tmp_path, {"a": "1", "b": "1"})
    replace, calls = Path.replace, iter(range(100))

    def replace_or_interrupt(source, destination):
        if next(calls) == step:
            raise KeyboardInterrupt
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", replace_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        save_files(tmp_path, {"a": "2", "b": "2"})
    assert read_contents(tmp_path) == {"a": "1", "b": "1"}


def test_a_rerun_replaces_only_what_the_command_wrote(tmp_path):
    save_files(tmp_path, {"matrix": "0"}, command="count")
    save_files(tmp_path, {"a": "1", "ID83/stale": "1", "edited": "1"})
    (tmp_path / "notes").write_text("mine")
    (tmp_path / "edited").write_text("mine")
    save_files(tmp_path, {"a": "2"})
    assert read_contents(tmp_path) == {"matrix": "0", "a": "2", "notes": "mine", "edited": "mine"}
    assert list(json.loads((tmp_path / "run.json").read_text())["other_runs"]) == ["count"]


def test_a_users_file_is_never_replaced(tmp_path):
    (tmp_path / "samples.tsv").write_text("mine")
    with pytest.raises(OutputError, match="did not write"):
        save_files(tmp_path, {"a": "1", "samples.tsv": "ours"})
    assert read_contents(tmp_path) == {"samples.tsv": "mine"}


def test_an_input_is_never_replaced(tmp_path):
    save_files(tmp_path, {"samples.tsv": "1"})
    with pytest.raises(OutputError, match="replace the input"):
        save_files(tmp_path, {"samples.tsv": "2"}, inputs=[tmp_path / "samples.tsv"])
    assert read_contents(tmp_path) == {"samples.tsv": "1"}


def test_concurrent_runs_leave_one_complete_result(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: save_files(tmp_path / "out", dict.fromkeys("abcdef", str(n))), range(12)))
    found = read_contents(tmp_path / "out")
    assert len(found) == 6 and len(set(found.values())) == 1


def test_a_read_only_directory_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # Root may write anywhere.
    with pytest.raises(OutputError, match="read-only"):
        save_files(tmp_path / "out", {"a": "1"})


def test_edited_output_is_never_replaced(tmp_path):
    save_files(tmp_path, {"samples.tsv": "1", "a": "1"})
    (tmp_path / "samples.tsv").write_text("annotated")
    with pytest.raises(OutputError, match=r"'samples\.tsv' was edited"):
        check_output_directory(tmp_path, "fit")
    (tmp_path / "run.json").unlink()
    with pytest.raises(OutputError, match=r"'samples\.tsv' was edited"):
        save_files(tmp_path, {"samples.tsv": "2", "a": "2"})
    assert read_contents(tmp_path) == {"samples.tsv": "annotated", "a": "1"}


def test_rerun_after_outputs_and_run_record_were_deleted(tmp_path):
    save_files(tmp_path, {"exposures.tsv": "1", "samples.tsv": "1", "ID83/stale": "1"})
    for name in ("run.json", "exposures.tsv"):
        (tmp_path / name).unlink()
    check_output_directory(tmp_path, "fit")
    save_files(tmp_path, {"exposures.tsv": "2", "samples.tsv": "2"})
    assert read_contents(tmp_path) == {"exposures.tsv": "2", "samples.tsv": "2"}
    assert not (tmp_path / "ID83").exists()


def test_rerun_into_format_1_directory(tmp_path):
    (record,) = (
        path for path in FORMAT_1.rglob("run.json") if json.loads(path.read_text())["command"] == "fit"
    )
    directory = shutil.copytree(record.parent, tmp_path / "out")
    check_output_directory(directory, "fit")
    save_files(directory, {"exposures.tsv": "2"})
    assert read_contents(directory) == {"exposures.tsv": "2"}


def test_staged_input_is_detected_before_computing(tmp_path):
    (tmp_path / "sheet.tsv").write_text("mine")
    (tmp_path / "task").mkdir()
    (tmp_path / "task/samples.tsv").symlink_to(tmp_path / "sheet.tsv")
    with pytest.raises(OutputError, match=r"replace the input 'samples\.tsv'"):
        check_output_directory(tmp_path / "task", "fit", {"samples": [tmp_path / "task/samples.tsv"]})


def test_staged_links_to_an_earlier_result_are_not_written_through(tmp_path):
    save_files(tmp_path / "upstream", {"a": "1", "b": "1"})
    (tmp_path / "task").mkdir()
    for name in ("a", "b", "run.json"):
        (tmp_path / "task" / name).symlink_to(tmp_path / "upstream" / name)
    record = (tmp_path / "upstream/run.json").read_text()
    save_files(tmp_path / "task", {"a": "2"})
    assert read_contents(tmp_path) == {"upstream/a": "1", "upstream/b": "1", "task/a": "2", "task/b": "1"}
    assert (tmp_path / "upstream/run.json").read_text() == record


def test_abandoned_staging_directory_is_removed(tmp_path):
    (tmp_path / ".mutaprint-0123.partial").mkdir()
    (tmp_path / ".mutaprint-0123.partial/samples.tsv").write_text("patient")
    save_files(tmp_path, {"a": "1"})
    assert read_contents(tmp_path) == {"a": "1"}


KILLED_RUN = """
import os, sys, time
from mutaprint.common.parallel import run_tasks
from mutaprint.io.output_directory import stage_output_directory
from mutaprint.io.provenance import describe_run

def report_and_sleep(task):
    print(os.getpid(), flush=True)
    time.sleep(60)

with stage_output_directory(sys.argv[1], describe_run("fit", {}, [])) as staging:
    (staging / "samples.tsv").write_text("patient")
    list(run_tasks(report_and_sleep, [1, 2], label="", jobs=2))
"""


def wait_until(condition, timeout=20):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_killed_run_leaves_no_processes_or_files(tmp_path):
    command = [sys.executable, "-c", KILLED_RUN, tmp_path / "out"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout.readline() and list(tmp_path.rglob("samples.tsv"))
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    wait_until(lambda: not any(map(is_running, children)) and not list(tmp_path.iterdir()))


def test_released_results_without_run_file_are_backed_up_and_replaced(tmp_path):
    directory = shutil.copytree(FORMAT_1 / "result", tmp_path / "result")
    (directory / "run.json").unlink()
    (directory / "samples.tsv").write_text("edited")
    check_output_directory(directory, "fit")
    save_files(directory, {"samples.tsv": "new"})
    assert (directory / "samples.tsv").read_text() == "new"
    assert read_contents(directory / "previous-results") == {"samples.tsv": "edited"}
    assert "previous-results" in json.loads((directory / "run.json").read_text())["warnings"][0]
