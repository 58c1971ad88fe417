"""Escaping of text that a spreadsheet would evaluate as a formula: a leading apostrophe."""

import re

# Apostrophes are part of the prefix, so that escaping is reversible. The pattern is also valid RE2.
FORMULA_PATTERN = r"^['\s]*[=+@-]"
# Numbers, and the lone signs that stand for an empty allele or a strand, are not evaluated.
_LITERAL_PATTERN = r"^[+-]([0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?%?)?$"

_FORMULA, _LITERAL = re.compile(FORMULA_PATTERN, re.ASCII), re.compile(_LITERAL_PATTERN)


def _is_formula(text: str) -> bool:
    return _FORMULA.match(text) is not None and _LITERAL.fullmatch(text) is None


def escape_formula(text: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate `text`."""
    return "'" + text if _is_formula(text) else text


def unescape_formula(text: str) -> str:
    """Invert `escape_formula`."""
    return text[1:] if text.startswith("'") and _is_formula(text[1:]) else text
