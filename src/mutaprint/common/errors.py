"""Exception types. Each message is one line that names the cause."""

from collections.abc import Iterable


class MutaprintError(Exception):
    """Base class of the errors that the command reports without a traceback."""


class InputError(MutaprintError, ValueError):
    """An input file or table is missing, corrupt or of the wrong format."""


class UsageError(MutaprintError, ValueError):
    """An argument is invalid, or two arguments conflict."""


class OutputError(MutaprintError, OSError):
    """The output path cannot be written."""


def format_truncated_list(names: Iterable[object], max_count: int = 5) -> str:
    """The first `max_count` names, quoted and truncated, for an error message."""
    texts = [str(name) for name in names]
    shown = ", ".join(repr(text if len(text) <= 60 else text[:57] + "...") for text in texts[:max_count])
    return shown if len(texts) <= max_count else f"{shown} and {len(texts) - max_count:,} more"
