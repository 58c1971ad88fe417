"""Progress bars and notices, on standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

lazy from rich import get_console, reconfigure
lazy from rich.markup import escape
lazy from rich.progress import Progress

from mutaprint.cli.parameters import format_flags
from mutaprint.common.progress import Advance, display, log


class _FlagFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return format_flags(super().format(record))


@contextmanager
def show_terminal_output() -> Iterator[None]:
    """Show the library's notices, and its progress too if standard error is a terminal."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_FlagFormatter())
    level = log.logger.level
    log.logger.addHandler(handler)
    log.setLevel(logging.INFO)
    token = display.set(_show_progress_bar if sys.stderr.isatty() else display.get())
    try:
        yield
    finally:
        display.reset(token)
        log.setLevel(level)
        log.logger.removeHandler(handler)


@contextmanager
def _show_progress_bar(label: str, total: float | None) -> Iterator[Advance]:
    if not get_console().stderr:
        reconfigure(stderr=True)
    with Progress(transient=True) as bars:
        task = bars.add_task(escape(label), total=total)
        yield lambda amount: bars.advance(task, amount)
