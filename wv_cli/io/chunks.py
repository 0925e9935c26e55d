"""A file as chunks of whole lines. They stay bytes, so that threads can decode and parse them."""

import codecs
from collections.abc import Iterator
from functools import partial
from io import BufferedReader, BytesIO
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.decoding import BOM, not_text, refuse_known_kind
from wv_cli.io.dialect import LONGEST_RECORD
from wv_cli.io.opening import BLOCK_CHARACTERS
from wv_cli.runtime.errors import DataError
from wv_cli.settings.reading import TextOptions

_HEAD_BYTES = 1 << 14  # that show how a file ends its lines, and hold a table's header


class LineChunk(NamedTuple):
    raw: bytes  # as stored, except that UTF-16 and UTF-32 have become UTF-8
    encoding: str  # of `raw`
    # LF ends a line, as `wc` and `paste` count them. So does CR in a file that begins with those.
    cr_ends_lines: bool
    lines: range  # their numbers, from 1
    file_name: str

    def stored_lines(self) -> list[bytes]:
        """Return each line as it is stored, with its end."""
        return self.raw.splitlines(True) if self.cr_ends_lines else BytesIO(self.raw).readlines()

    def with_line_feeds(self, text: bytes) -> bytes:
        if self.cr_ends_lines:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return text if text.endswith(b"\n") else text + b"\n"

    def utf8(self, errors: str, *, allows_nul: bool = False) -> bytes:
        """Return the lines as valid UTF-8, without byte order marks and with LF after each."""
        text = self.raw
        try:
            if self.encoding != "utf-8" or not text.isascii():
                decoded = text.decode(self.encoding, errors)
                if (self.encoding, errors) != ("utf-8", "strict") or BOM in decoded:
                    text = decoded.replace(BOM, "").encode()
            if not allows_nul and b"\0" in text:
                raise UnicodeError("it holds NUL characters, as UTF-16 and binary files do")
        except UnicodeError as error:
            raise not_text(self.file_name, self.encoding, error) from error
        return self.with_line_feeds(text)


def count_bytes(text: bytes, byte: bytes) -> int:
    if len(text) < 1 << 12:
        return text.count(byte)
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(byte)))  # without the GIL


def byte_table(chosen: bytes) -> NDArray[np.bool_]:
    """Return, for each of the 256 bytes, whether it is among these."""
    table = np.zeros(256, np.bool_)
    table[list(chosen)] = True
    return table


def _check_is_narrow(head: bytes, name: str, encoding: str) -> None:
    is_marked = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if is_marked or b"\0\n\0" in head or head.endswith((b"\0\n", b"\n\0")):
        raise not_text(name, encoding, UnicodeError("it is UTF-16 or binary"))


def _as_utf8(blocks: Iterator[bytes], name: str, options: TextOptions) -> Iterator[bytes]:
    try:
        yield from map(str.encode, codecs.iterdecode(blocks, options.encoding, options.errors))
    except UnicodeError as error:
        raise not_text(name, options.encoding, error) from error


def line_chunks(
    stream: BufferedReader, name: str, options: TextOptions, size: int = 0
) -> Iterator[LineChunk]:
    """Yield about `size` bytes at a time, or a longer line."""
    refuse_known_kind(stream, name)
    size, encoding = size or BLOCK_CHARACTERS, codecs.lookup(options.encoding).name
    head, blocks = stream.read(max(size, _HEAD_BYTES)), iter(partial(stream.read, size), b"")
    if "\n".encode(encoding := encoding.removesuffix("-sig")) == b"\n":
        _check_is_narrow(head[:_HEAD_BYTES], name, encoding)
    else:
        blocks = _as_utf8(chain([head], blocks), name, options)
        head, encoding = next(blocks, b""), "utf-8"
    cr_ends_lines = b"\n" not in head[:_HEAD_BYTES] and head.count(b"\r", 0, _HEAD_BYTES) > 1
    unfinished: list[bytes | memoryview] = []
    first = 1

    def chunk(raw: bytes) -> LineChunk:
        nonlocal first
        count = len(raw.splitlines()) if cr_ends_lines else count_bytes(raw, b"\n")
        count += not (cr_ends_lines or raw.endswith(b"\n"))
        return LineChunk(raw, encoding, cr_ends_lines, range(first, first := first + count), name)

    for block in chain([head], blocks):
        # A CR at the very end may be the first half of CRLF.
        if cut := max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1) if cr_ends_lines else -1) + 1:
            raw, unfinished = b"".join([*unfinished, memoryview(block)[:cut]]), []
            yield chunk(raw)
        unfinished.append(block[cut:])
        if sum(map(len, unfinished)) > LONGEST_RECORD:
            raise DataError(
                f"{name} has a very long line, of over {LONGEST_RECORD:,} bytes; expected a text "
                "or a record on each line"
            )
    if (raw := b"".join(unfinished)).removeprefix(codecs.BOM_UTF8):
        yield chunk(raw)
