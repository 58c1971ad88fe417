"""Decide which of a run's warnings may appear on a page that is handed to one patient.

Warnings put users' text in quotes or give it as a path. A warning is shown only if it has neither, apart
from the id of the page's own sample.
"""

import re
from collections.abc import Sequence
from pathlib import PurePath

from mutaprint.io.provenance import Run
from mutaprint.report.formatting import format_count

# A quotation mark that is not an apostrophe, a path separator that is not in a genotype, or a file suffix.
_USER_TEXT = re.compile(r"""(?<!\w)'|"|\\|(?<![\d.])/|/(?![\d.])|\w\.[A-Za-z]""")


def select_sample_warnings(run: Run, samples: Sequence[str]) -> dict[str, list[str]]:
    """For each of the run's `samples`, the warnings to show, and a sentence that counts the others."""
    input_names = [PurePath(path).name for path in run.inputs]
    # Each warning that is safe to show, with the only sample that it names, if any.
    safe_warnings: dict[str, str | None] = {}
    for warning in run.warnings:
        named_samples = _find_names(warning, samples)
        remainder = warning.replace(repr(named_samples[0]), "") if named_samples else warning
        if (
            len(named_samples) <= 1
            and not _USER_TEXT.search(remainder)
            and not _find_names(remainder, input_names)
        ):
            safe_warnings[warning] = named_samples[0] if named_samples else None
    warnings_by_sample = {}
    for sample in samples:
        warnings = [warning for warning, name in safe_warnings.items() if name in (None, sample)]
        if omitted_count := len(run.warnings) - len(warnings):
            omitted = format_count(omitted_count, "warning")
            warnings.append(
                f"Omitted here: {omitted} of this run that may name other samples (see run.json)."
            )
        warnings_by_sample[sample] = warnings
    return warnings_by_sample


def _find_names(text: str, names: Sequence[str]) -> list[str]:
    return [name for name in names if name in text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)]
