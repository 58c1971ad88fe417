"""Progress and notices. The library reports them here, and the command line shows them."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

from mutaprint.common.calls import get_current_call

Advance = Callable[[float], None]
Display = Callable[[str, float | None], AbstractContextManager[Advance]]


class _RecordingLogger(logging.LoggerAdapter):
    """Also adds each warning to the call in progress, whatever the logger's level."""

    def warning(self, msg: object, *args: object, **kwargs: Any) -> None:
        warnings = get_current_call().warnings
        if str(msg) not in warnings:
            warnings.append(str(msg))
            super().warning(msg, *args, **kwargs)


log = _RecordingLogger(logging.getLogger("mutaprint"))


@contextmanager
def _hide_progress(label: str, total: float | None) -> Iterator[Advance]:
    yield lambda amount: None


display: ContextVar[Display] = ContextVar("display", default=_hide_progress)


def show_progress(label: str, total: float | None) -> AbstractContextManager[Advance]:
    """A progress bar, as a context that gives a function to advance it."""
    return display.get()(label, total)


def track[Item](items: Iterable[Item], label: str, total: int | None) -> Iterator[Item]:
    """Yield the items, advancing a progress bar after each."""
    with show_progress(label, total) as advance:
        for item in items:
            yield item
            advance(1)
