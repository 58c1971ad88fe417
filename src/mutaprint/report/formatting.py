"""Numbers, lists, links and file names as they appear in reports."""

import hashlib
import ntpath
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from markupsafe import Markup, escape

MIN_P_VALUE = 1e-300
MAX_FILE_STEM_LENGTH = 80


def format_count(count: float, noun: str) -> str:
    """As in "1 sample" and "4,645 samples"."""
    return f"{count:,.0f} {noun}" + ("" if count == 1 else "s")


def format_number(value: float) -> str:
    """Three significant digits, or an integer from 100."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def format_probability(probability: float) -> str:
    return "<0.01" if probability < 0.01 else ">0.99" if probability > 0.99 else f"{probability:.2f}"


def format_p_value(p_value: float) -> str:
    """Two significant digits. A value that underflowed is shown as a bound, never as 0."""
    return f"<{MIN_P_VALUE:g}" if p_value < MIN_P_VALUE else f"{p_value:.2g}"


def format_list(items: Sequence[str], max_count: int | None = None) -> str:
    """As in "a, b and c", or "a, b and 4 more" past `max_count` items."""
    if max_count is not None and len(items) > max_count + 1:
        items = [*items[:max_count], f"{len(items) - max_count} more"]
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


@dataclass(frozen=True, eq=False)
class TextColumn:
    """A dictionary-encoded array of text: item i is `texts[codes[i]]`."""

    codes: np.ndarray
    texts: list[str]

    @classmethod
    def from_values(
        cls, values: pd.Series | np.ndarray, formatter: Callable[..., str] = str, missing_text: str = ""
    ) -> TextColumn:
        """Apply `formatter` once per distinct value."""
        codes, distinct_values = pd.factorize(values)
        return cls(codes + 1, [missing_text, *map(formatter, distinct_values.tolist())])

    def to_array(self) -> np.ndarray:
        return np.array(self.texts, dtype=object)[self.codes]


def format_array(values: pd.Series | np.ndarray, formatter: Callable[..., str]) -> np.ndarray:
    return TextColumn.from_values(values, formatter).to_array()


def make_file_stems(names: Sequence[str]) -> list[str]:
    """File names, without suffix, that are valid and distinct on Linux, macOS and Windows.

    An ordinary id is unchanged. Any other is sanitised, and gets a hash of the id appended.
    """
    case_counts = Counter(name.lower() for name in names)
    stems = []
    for name in names:
        stem = re.sub(r"^[.-]|[^A-Za-z0-9._-]+", "_", name)[:MAX_FILE_STEM_LENGTH]
        if stem != name or not stem or case_counts[name.lower()] > 1 or ntpath.isreserved(f"{stem}.html"):
            stem = f"{stem.replace('.', '_')}+{hashlib.sha256(name.encode()).hexdigest()[:10]}"
        stems.append(stem)
    return stems


def format_code_spans(message: str) -> Markup:
    """Escape a message, and set its backticked parameter names as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))


def build_fragment(state: Mapping[str, object]) -> str:
    """A link to a view of the current page. `templates/state.js` reads it."""
    return f"#{urlencode(state)}"
