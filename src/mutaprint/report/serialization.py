"""Encode data for the pages' scripts. `templates/serialization.js` has the decoders."""

import base64
import json
import zlib

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

_COMPRESSION_LEVEL = 1


def embed_json(data: object) -> Markup:
    """A JSON script element. Every `<` is escaped, so no text can close the element or open another."""
    text = _serialize_json(data).replace("<", "\\u003c")
    return Markup('<script type="application/json">{}</script>').format(Markup(text))


def encode_json(data: object) -> str:
    """Compressed JSON, as base64."""
    return _compress(_serialize_json(data).encode())


def encode_integers(values: ArrayLike) -> dict[str, str | int]:
    """Non-negative integers as compressed byte planes, least significant first."""
    integers = np.ascontiguousarray(values, dtype="<u4").ravel()
    plane_count = max(1, (int(integers.max(initial=0)).bit_length() + 7) // 8)
    planes = integers.view(np.uint8).reshape(-1, 4).T[:plane_count]
    # Noisy numbers have few long repeats, so run-length matching is both faster and smaller.
    return {"length": len(integers), "planes": _compress(planes.tobytes(), zlib.Z_RLE)}


def encode_mask(mask: ArrayLike) -> str:
    """A boolean array as a bit set, in base64."""
    return base64.b64encode(np.packbits(np.asarray(mask, dtype=bool), bitorder="little").tobytes()).decode()


def _serialize_json(data: object) -> str:
    return json.dumps(data, separators=(",", ":"), allow_nan=False, ensure_ascii=False)


def _compress(data: bytes, strategy: int = zlib.Z_DEFAULT_STRATEGY) -> str:
    compressor = zlib.compressobj(_COMPRESSION_LEVEL, strategy=strategy)
    return base64.b64encode(compressor.compress(data) + compressor.flush()).decode()
