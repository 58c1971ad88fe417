import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from mutaprint.cli.main import main

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# Most of a small training run is compilation, which these tests repeat for the same networks.
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(Path(__file__).parents[1] / "build" / "jax-cache"))
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
# The test processes already use every core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))


def fail_if_skipped(report):
    """.ci/run sets MUTAPRINT_FORBID_SKIPS where the public data exists, as nothing then has cause to skip."""
    if report.skipped and os.environ.get("MUTAPRINT_FORBID_SKIPS"):
        report.outcome, report.longrepr = (
            "failed",
            f"skipped, with MUTAPRINT_FORBID_SKIPS set: {report.longrepr}",
        )
    return report


@pytest.fixture(scope="session", autouse=True)
def isolate_cache(tmp_path_factory):
    """Keep genome indexes out of the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MUTAPRINT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The public data beside the checkout; tests that need it skip without it."""
    directory = Path(__file__).parents[2] / "shared" / "data"
    if not directory.is_dir():
        pytest.skip("needs ../shared/data")
    return directory


@dataclass
class CommandResult:
    code: int
    out: str
    err: str


@pytest.fixture
def run_cli(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return CommandResult(code, *capsys.readouterr())

    return run
