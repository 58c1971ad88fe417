"""The options and warnings of the public call in progress."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class CallRecord:
    options: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


_current_call: ContextVar[CallRecord | None] = ContextVar("current_call", default=None)


@contextmanager
def record_call(options: dict[str, Any]) -> Iterator[None]:
    """A nested call shares the warnings of the outer one."""
    token = _current_call.set(CallRecord(options, get_current_call().warnings))
    try:
        yield
    finally:
        _current_call.reset(token)


def get_current_call() -> CallRecord:
    return _current_call.get() or CallRecord()
