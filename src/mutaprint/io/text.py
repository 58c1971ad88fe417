"""Decoding bytes to text."""

import unicodedata

lazy import chardet

from mutaprint.common.errors import InputError
from mutaprint.io.formulas import unescape_formula

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")


def decode_text(content: bytes, source: object) -> str:
    """Decode UTF-8, UTF-16 or Windows-1252, and normalise the text."""
    if content.isascii() and b"\0" not in content:  # Loading chardet takes 0.1 s.
        return content.decode("ascii")
    encoding = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content))["encoding"]
    try:
        return normalize_text(content.decode(encoding or "undefined"))
    except UnicodeError:
        raise InputError(f"{source}: not text in UTF-8, UTF-16 or Windows-1252") from None


def normalize_text(text: str) -> str:
    """Compose characters (NFC) and replace no-break spaces, so that ids that look equal are equal."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def normalize_id(text: str) -> str:
    """Return a sample id or other label as every reader stores it."""
    return unescape_formula(normalize_text(text).strip(" \t\r\n\0"))
