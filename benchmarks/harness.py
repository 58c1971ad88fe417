"""What the benchmarks share: where the data and the peers are, timing, and Markdown tables."""

import compileall
import io
import logging
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("MUTAPRINT_DATA", ROOT.parent / "shared" / "data"))
PEER_PYTHON = Path(os.environ.get("MUTAPRINT_PEERS", ROOT / ".peers")) / "bin" / "python"
WORK = ROOT / "build" / "benchmarks"
RELEASE_COMMIT = "e615bf0"
MUTAPRINT = [sys.executable, "-m", "mutaprint"]


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def read_data(name: str) -> pd.DataFrame:
    """A table of the public data, indexed by its first column."""
    return pd.read_csv(DATA / name, sep="\t", index_col=0)


def write_resource_table(name: str, table: pd.DataFrame, source: str) -> None:
    """Replace a bundled table. `source` becomes its comment lines."""
    comments = "".join(f"# {line}\n" for line in source.splitlines())
    path = ROOT / "src/mutaprint/resources/table_files" / f"{name}.tsv"
    path.write_text(comments + table.to_csv(sep="\t", index=False, lineterminator="\n"), encoding="utf-8")


def time_process(command: list, *, repeats: int = 1, cwd: Path | None = None) -> Timing:
    """Time a whole process; of several repeats, keep the fastest."""
    return min((_time_once(command, cwd) for _ in range(repeats)), key=lambda timing: timing.seconds)


def _time_once(command: list, cwd: Path | None) -> Timing:
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], stdout=log, stderr=log, cwd=cwd)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(f"{command} failed:\n{log.read().decode()[-2000:]}")
    return Timing(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def build_release_command() -> list:
    """The command line of release 0.1.0, from git history, under today's libraries."""
    source = WORK / RELEASE_COMMIT
    if not source.exists():
        archive = subprocess.run(
            ["git", "archive", RELEASE_COMMIT, "src"], cwd=ROOT, check=True, capture_output=True
        )
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(source)
        compileall.compile_dir(source, quiet=1)
    return ["env", f"PYTHONPATH={source / 'src'}", *MUTAPRINT]


def build_peer_command(code: str) -> list:
    """The command that runs Python code in the peers' environment."""
    if not PEER_PYTHON.exists():
        raise SystemExit("The peers are not installed: see docs/benchmarks.md.")
    return [PEER_PYTHON, "-c", code]


def find_cosmic_file(name: str = "v3.6_SBS_GRCh37") -> Path:
    """A catalogue of the installed SigProfilerAssignment."""
    environment = Path(build_peer_command("")[0]).parents[1]
    return next(environment.glob(f"lib/*/site-packages/SigProfilerAssignment/data/*/*/COSMIC_{name}.txt"))


def read_cosmic(name: str = "v3.6_SBS_GRCh37") -> pd.DataFrame:
    return pd.read_csv(find_cosmic_file(name), sep="\t", index_col=0)


def print_table(title: str, table: pd.DataFrame, digits: int = 3) -> None:
    """Print a table, with its index, as Markdown."""

    def format_cell(value: object) -> str:
        if isinstance(value, float):
            return "" if pd.isna(value) else f"{value:,.{digits}f}"
        return str(value)

    rows = [[table.index.name or "", *table.columns], ["---"] * (table.shape[1] + 1), *table.itertuples()]
    print(
        f"\n### {title}\n",
        *("| " + " | ".join(map(format_cell, row)) + " |" for row in rows),
        sep="\n",
        flush=True,
    )


def run_parts(*parts) -> None:
    """Run the functions named on the command line, or all of them."""
    logging.getLogger("mutaprint").setLevel(logging.ERROR)
    by_name = {part.__name__: part for part in parts}
    if not set(sys.argv[1:]) <= set(by_name):
        raise SystemExit(f"The parts are: {', '.join(by_name)}")
    for name in sys.argv[1:] or by_name:
        by_name[name]()
