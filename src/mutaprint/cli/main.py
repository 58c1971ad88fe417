"""The entry point. Only this module converts exceptions to a message and an exit code."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from mutaprint.cli.display import show_terminal_output
from mutaprint.cli.parameters import format_flags
from mutaprint.common.errors import MutaprintError, UsageError
from mutaprint.common.version import __version__

_GC_THRESHOLD = 50_000

COMMANDS = {
    "demo": "Fit the simulated panel calls of ten tumours, and write their findings.",
    "count": "Turn variant calls into count matrices.",
    "fit": "Estimate signature exposures from a count matrix or variant calls.",
    "train": "Train a refitting model on a labelled cohort.",
    "evaluate": "Downsample labelled genomes and score methods against the labels.",
    "discover": "Find signatures de novo.",
    "compare": "Match signatures to known ones and split them into parts.",
    "associate": "Test exposures against clinical variables.",
}

app = App(
    name="mutaprint",
    help="Mutational signatures at any depth, from a gene panel to a whole genome.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for _order, (_name, _summary) in enumerate(COMMANDS.items()):
    _target = "mutaprint.cli.demo:run_demo" if _name == "demo" else f"mutaprint.cli.commands:{_name}"
    app.command(_target, name=_name, help=_summary, sort_key=_order)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. MUTAPRINT_TRACEBACK=1 prints an error's traceback."""
    if arguments is None:
        # SIGTERM then runs the same clean-up as SIGINT.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # Collections during imports and at exit free nothing, and take a sixth of a short run.
        gc.set_threshold(_GC_THRESHOLD)
        atexit.register(gc.freeze)
        # Work is parallel by task. OpenBLAS's own threads would only spin, on the cores that the tasks need.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        with show_terminal_output():
            app(arguments, exit_on_error=False, print_error=False)
    except KeyboardInterrupt:
        return _report_error(
            "interrupted; earlier results are untouched, and the same command starts or resumes", 130
        )
    except (CycloptsError, UsageError) as error:
        return _report_error(str(error), 2)
    except MutaprintError as error:
        return _report_error(str(error), 1)
    except MemoryError:
        return _report_error("out of memory; split the input or lower --jobs", 1)
    return 0


def _report_error(message: str, code: int) -> int:
    if os.environ.get("MUTAPRINT_TRACEBACK"):
        raise
    print("mutaprint: error:", format_flags(" ".join(message.splitlines())), file=sys.stderr)
    return code
