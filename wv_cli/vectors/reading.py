"""Reading a vector file of any format from a file, a pipe or a compressed stream."""

import mmap
import os
from collections.abc import Iterator
from functools import partial as bind
from io import BufferedReader
from itertools import chain

from wv_cli.base.memory import require_memory
from wv_cli.base.progress import Advance, stage
from wv_cli.base.sources import StrPath, is_plain_file, open_bytes, source_name
from wv_cli.vectors.binary_format import read_binary, scan_binary
from wv_cli.vectors.collector import Collector, CopiedRows, RowsInFile
from wv_cli.vectors.limits import MAX_LINE_BYTES
from wv_cli.vectors.model_format import read_model
from wv_cli.vectors.recognition import Layout, recognise
from wv_cli.vectors.text_format import read_text
from wv_cli.vectors.vectors import Vectors

_BLOCK_BYTES = 1 << 20
_HEAD_BYTES = 1 << 16
_LARGE_FILE_BYTES = 1 << 27  # smaller ones are read too soon for a progress bar or a map to pay


def _mapped(path: StrPath) -> mmap.mmap:
    with open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _gathered(blocks: Iterator[bytes]) -> bytearray:
    data = bytearray()
    for number, block in enumerate(blocks, 1):
        if number % 128 == 0:
            require_memory(256 * _BLOCK_BYTES, "reading more of the model", "use a plain file")
        data += block
    return data


def _head(stream: BufferedReader) -> bytes:
    """The start of the file, with at least two whole lines if they are of a sane length."""
    head = stream.read(_HEAD_BYTES)
    for _ in range(2 - head.count(b"\n")):
        head += stream.readline(MAX_LINE_BYTES + 1)
    return head


def _reporting(blocks: Iterator[bytes], advance: Advance) -> Iterator[bytes]:
    for block in blocks:
        yield block
        advance(len(block) / 1e6)


def _expected_rows(layout: Layout, length: int | None, limit: int | None) -> int:
    """The header's count, as far as the file's length can bear it out."""
    if layout.declared is None:
        return 0
    least_row_bytes = layout.size * (4 if layout.format == "binary" else 2)
    most = None if length is None else length // least_row_bytes
    return min(rows for rows in (layout.declared, most, limit) if rows is not None)


def read_vectors(
    path: StrPath, *, partial: bool = False, limit: int | None = None, for_queries: bool = False
) -> tuple[Vectors, str]:
    """The vectors and their format's name. Text and binary files are read up to `limit` words.

    With `for_queries`, the matrix of a large binary file is `MappedRows`, not an array.
    """
    name = source_name(path)
    plain = is_plain_file(path)
    length = os.path.getsize(path) if plain else None
    with open_bytes(path) as stream:
        head = _head(stream)
        rest: Iterator[bytes] = iter(bind(stream.read, _BLOCK_BYTES), b"")
        if b"\n" not in head and b"\0" not in head and b"\r" in head:  # old Mac line ends
            head, rest = head.replace(b"\r", b"\n"), (b.replace(b"\r", b"\n") for b in rest)
        layout = recognise(head, name)
        blocks = chain([head[layout.start :]], rest)
        if layout.format == "model":
            return read_model(_mapped(path) if plain else _gathered(blocks), name), layout.format
        binary = layout.format == "binary"
        large = length is None or length >= _LARGE_FILE_BYTES
        if for_queries and binary and plain and large:
            body = memoryview(_mapped(path))[layout.start :]
            rows = Collector(
                name, layout.size, layout.declared, None, RowsInFile(body, layout.size)
            )
            return scan_binary(body, rows, partial=partial), layout.format
        what = f"{name} ({layout.declared or 'rows'} x {layout.size})"
        store = CopiedRows(what, layout.size, _expected_rows(layout, length, limit))
        rows = Collector(name, layout.size, layout.declared, limit, store)
        if layout.format == "text":
            rows.first_line = head.count(b"\n", 0, layout.start) + 1
        read = bind(read_binary if binary else read_text, rows=rows, partial=partial)
        if not large:
            return read(blocks), layout.format
        with stage("Reading vectors", length and length / 1e6, "MB") as advance:
            return read(_reporting(blocks, advance)), layout.format
