"""Normalisation of user-supplied names."""

import re


def normalize_name(name: str) -> str:
    """A name without case, spaces or punctuation, for matching."""
    return re.sub(r"[\W_]", "", name).casefold()
