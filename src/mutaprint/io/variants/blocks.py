"""A variant file as blocks of whole lines, within limits that bound memory and time."""

import hashlib
import io
import sys
from collections.abc import Buffer, Generator, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

import numpy as np

from mutaprint.common.errors import InputError
from mutaprint.common.progress import show_progress
from mutaprint.io.compression import decompress, open_input
from mutaprint.io.delimited import MAX_TABLE_BYTES, WORKBOOK_MAGIC, Row, parse_rows
from mutaprint.io.variants.column_roles import ESSENTIAL_ROLES, find_columns
lazy from mutaprint.io.variants.bcf import convert_bcf_file, convert_bcf_stream

MAX_LINE_BYTES = 16 << 20
# Real calls compress 5 to 100 times, and a gzip bomb 400 to 1,000 times.
MAX_COMPRESSION_RATIO, RATIO_GRACE_BYTES = 300, 64 << 20
FIRST_BLOCK_BYTES, BLOCK_BYTES = 128 << 10, 4 << 20

_MIN_PROGRESS_BYTES = 32 << 20
_BGZF_EOF_MARKER = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_BCF_MAGIC = b"BCF\x02"
_UTF8_BOM = b"\xef\xbb\xbf"


class Block(NamedTuple):
    """Whole lines. Only a file's last block may lack the final newline."""

    first_line: int
    text: bytes
    newline_count: int


def read_blocks(
    path: Path, content: bytes | None = None, hashes: dict[Path, str] | None = None
) -> Generator[Block]:
    """Yield the text of `path` (`-` for standard input), or of `content` if that is given.

    A file that is read to its end adds its hash to `hashes`, which spares run.json a second, serial pass.
    """
    line_number, remainder = 1, b""
    for chunk in _read_chunks(path, hashes) if content is None else _split_chunks(content):
        end = chunk.rfind(b"\n") + 1
        if len(remainder) + (chunk.find(b"\n") if end else len(chunk)) > MAX_LINE_BYTES:
            raise InputError(
                f"{path}, line {line_number}: longer than the limit of {MAX_LINE_BYTES >> 20} MB"
            )
        if end:
            text, remainder = b"".join((remainder, memoryview(chunk)[:end])), b""
            newline_count = count_newlines(text)
            yield Block(line_number, text, newline_count)
            line_number += newline_count
        remainder += chunk[end:]
    if remainder:
        yield Block(line_number, remainder, 0)


def count_newlines(text: bytes) -> int:
    """Several times as fast as bytes.count, in slices that stay in the processor's cache."""
    data, step = np.frombuffer(text, np.uint8), 1 << 18
    return sum(
        int(np.count_nonzero(data[start : start + step] == ord("\n"))) for start in range(0, len(data), step)
    )


class _MonitoredFile(io.RawIOBase):
    """Counts and hashes the bytes read from a file or pipe, and keeps the first and last few."""

    def __init__(self, file: io.BufferedIOBase) -> None:
        self._file, self.byte_count, self._head, self._tail = file, 0, b"", b""
        self.digest = hashlib.sha256()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        data = memoryview(buffer)[: self._file.readinto(buffer)]
        self.byte_count += len(data)
        self.digest.update(data)
        self._head = self._head or bytes(data[: len(_BGZF_EOF_MARKER)])
        self._tail = (self._tail + data[-len(_BGZF_EOF_MARKER) :])[-len(_BGZF_EOF_MARKER) :]
        return len(data)

    @property
    def is_truncated_bgzf(self) -> bool:
        """Decompression does not notice a bgzip file that was cut between two of its blocks."""
        is_bgzf = self._head[:4] == _BGZF_EOF_MARKER[:4] and self._head[12:14] == b"BC"
        return is_bgzf and self._tail[10:] != _BGZF_EOF_MARKER[10:]


def _read_chunks(path: Path, hashes: dict[Path, str] | None) -> Iterator[bytes]:
    is_stdin = str(path) == "-"
    with nullcontext(sys.stdin.buffer) if is_stdin else open_input(path) as raw:
        file = _MonitoredFile(cast("io.BufferedIOBase", raw))
        with decompress(io.BufferedReader(file), path) as stream:
            first = stream.read(FIRST_BLOCK_BYTES)
            file_bytes = path.stat().st_size if not is_stdin and path.is_file() else None
            if first.startswith(_BCF_MAGIC) and file_bytes:
                yield from convert_bcf_file(path)
                return
            later_chunks = _read_later_chunks(path, file, stream, file_bytes or 0)
            if first.startswith(_BCF_MAGIC):
                yield from convert_bcf_stream(path, chain([first], later_chunks))
            elif _needs_transcoding(first):
                yield from _split_chunks(_convert_to_tsv(path, chain([first], later_chunks)))
            else:
                yield first.removeprefix(_UTF8_BOM)
                yield from later_chunks if len(first) == FIRST_BLOCK_BYTES else ()
        if file.is_truncated_bgzf:
            raise InputError(f"{path}: the bgzip file is truncated: its end-of-file marker is missing")
        if hashes is not None and file.byte_count == file_bytes:
            hashes[path] = file.digest.hexdigest()


def _split_chunks(text: bytes) -> Iterator[bytes]:
    return (text[start : start + BLOCK_BYTES] for start in range(0, len(text), BLOCK_BYTES))


def _read_later_chunks(
    path: Path, file: _MonitoredFile, stream: BinaryIO, file_bytes: int
) -> Iterator[bytes]:
    """Yield the rest of `stream`, which decompresses `file`, with a progress bar if `file` is large."""
    offset, text_bytes = 0, FIRST_BLOCK_BYTES
    with (
        show_progress(path.name, file_bytes) if file_bytes > _MIN_PROGRESS_BYTES else nullcontext() as advance
    ):
        while chunk := stream.read(BLOCK_BYTES):
            if advance:
                advance(file.byte_count - offset)
            offset, text_bytes = file.byte_count, text_bytes + len(chunk)
            if text_bytes > max(RATIO_GRACE_BYTES, offset * MAX_COMPRESSION_RATIO):
                raise InputError(
                    f"{path}: exceeds the compression ratio limit of {MAX_COMPRESSION_RATIO}; "
                    "if these are real calls, decompress them first"
                )
            yield chunk


def _needs_transcoding(start: bytes) -> bool:
    """True for a workbook, UTF-16, lines that end in a carriage return alone, and ANNOVAR's CSV."""
    is_utf16 = start.startswith((b"\xff\xfe", b"\xfe\xff")) or (start[1:8:2] == bytes(4) and all(start[:8:2]))
    has_carriage_returns = b"\n" not in start and b"\r" in start
    is_annovar_csv = b",Otherinfo" in start.partition(b"\n")[0] and b"\t" in start
    return is_utf16 or start.startswith(WORKBOOK_MAGIC) or has_carriage_returns or is_annovar_csv


def _convert_to_tsv(path: Path, chunks: Iterator[bytes]) -> bytes:
    content = io.BytesIO()
    for chunk in chunks:
        content.write(chunk)
        if content.tell() > MAX_TABLE_BYTES:
            raise InputError(f"{path}: exceeds {MAX_TABLE_BYTES >> 20} MB; save it as UTF-8 text")
    lines: list[str] = []
    for line_number, cells in parse_rows(content.getvalue(), path, _has_variant_header):
        lines += [""] * (line_number - 1 - len(lines))
        cells[-1:] = cells[-1].split("\t")  # ANNOVAR's last cell is a whole VCF record.
        lines.append("\t".join(" ".join(cell.split()) for cell in cells))
    return "".join(line + "\n" for line in lines).encode()


def _has_variant_header(rows: list[Row]) -> bool:
    return any(find_columns(cells).keys() >= set(ESSENTIAL_ROLES) for _, cells in rows)
