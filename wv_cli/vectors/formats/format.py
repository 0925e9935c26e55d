"""What a format provides, and the opened file that its reader gets."""

import mmap
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from io import BufferedReader
from itertools import chain
from typing import BinaryIO, NamedTuple

from wv_cli.base.inputs import StrPath, input_name, is_plain_file
from wv_cli.base.memory import require_memory
from wv_cli.base.progress import stage
from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.limits import MAX_LINE_BYTES

_BLOCK_BYTES = 1 << 20
_HEAD_BYTES = 1 << 16
_LARGE_FILE_BYTES = 1 << 27  # smaller ones are read too soon for a progress bar or a map to pay


@dataclass
class VectorFile:
    path: StrPath
    stream: BufferedReader
    partial: bool  # take the whole rows of a file that was cut short
    limit: int | None  # reading may stop after this many words
    for_queries: bool  # the matrix may be any `Rows`

    def __post_init__(self) -> None:
        self.name = input_name(self.path)
        self.length = os.path.getsize(self.path) if is_plain_file(self.path) else None
        self.is_large = self.length is None or self.length >= _LARGE_FILE_BYTES
        self.head = self.stream.read(_HEAD_BYTES)  # and two whole lines, if they are of sane length
        for _ in range(2 - self.head.count(b"\n")):
            self.head += self.stream.readline(MAX_LINE_BYTES + 1)
        self._rest: Iterator[bytes] = iter(partial(self.stream.read, _BLOCK_BYTES), b"")
        if b"\n" not in self.head and b"\0" not in self.head and b"\r" in self.head:  # old Macs
            self.head = self.head.replace(b"\r", b"\n")
            self._rest = (block.replace(b"\r", b"\n") for block in self._rest)

    def blocks(self, start: int = 0) -> Iterator[bytes]:
        blocks = chain([self.head[start:]], self._rest)
        if not self.is_large:
            yield from blocks
            return
        with stage("Reading vectors", self.length and self.length / 1e6, "MB") as advance:
            for block in blocks:
                yield block
                advance(len(block) / 1e6)

    def whole(self) -> mmap.mmap | bytearray:
        """Mapped if it is a plain file, else read."""
        if self.length is not None:
            with open(self.path, "rb") as file:
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        data = bytearray()
        for number, block in enumerate(self.blocks(), 1):
            if number % 128 == 0:
                require_memory(256 * _BLOCK_BYTES, "reading more of the model", "use a plain file")
            data += block
        return data


class Format(NamedTuple):
    write: Callable[[Embedding, BinaryIO], None]
    read: Callable[[VectorFile], Embedding | None] | None = None  # None if the head is not its own
    unwritable: str | None = None  # matches a word that would be read back as another
    six_decimals: bool = False
    labels: Callable[[str], str] | None = None  # for a format whose words go to OUT.words
    holds_everything: bool = False  # any words and size, sparse rows, and the weights behind them


def format_named(name: str) -> Format:
    format: Format = import_module(f"{__package__}.{name}").FORMAT
    return format
