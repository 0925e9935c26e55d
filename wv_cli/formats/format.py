"""What a format provides, and the opened file that its reader gets."""

import mmap
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from io import BufferedReader
from itertools import chain
from pkgutil import resolve_name
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.formats import FORMATS
from wv_cli.io import mapping
from wv_cli.io.decoding import word_text
from wv_cli.io.opening import is_plain_file, open_bytes
from wv_cli.io.paths import StrPath, input_name
from wv_cli.runtime.machine import require_memory, usable_cores
from wv_cli.runtime.progress import stage
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import Matrix, dense, row_slices

_BLOCK_BYTES = 1 << 20
_HEAD_BYTES = 1 << 16
_LARGE_FILE_BYTES = 1 << 27  # smaller ones are read too soon for a progress bar or a map to pay
# The most that a vector file may hold. Anything larger is damage, and is refused at once.
MAX_WORDS = 2**31 - 1
MAX_SIZE = 1_000_000  # numbers in a dense row
MAX_SPARSE_SIZE = 100_000_000
MAX_WORD_BYTES = 100_000
MAX_LINE_BYTES = MAX_WORD_BYTES + 32 * MAX_SIZE


class NamedRows(NamedTuple):
    names: Sequence[Any]  # words, or the ids of records: strings, numbers or None
    rows: NDArray[np.float32]


class Batches(NamedTuple):
    key: str | None  # the column of the names; None if they are not written
    size: int
    batches: Iterable[NamedRows]
    threads: int


@dataclass
class VectorFile:
    path: StrPath
    stream: BufferedReader
    partial: bool  # take the whole rows of a file that was cut short
    limit: int | None  # reading may stop after this many words
    for_queries: bool  # the matrix may be any `Rows`
    left_out: str | None = None  # what its reader passed over, which a rewrite would lose

    def __post_init__(self) -> None:
        self.name, self._held = input_name(self.path), bytearray()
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

    @property
    def can_map(self) -> bool:
        return bool(self.length) and mapping.CAN_MAP

    def whole(self, enough: int) -> mmap.mmap | bytearray:
        """Return the whole file, mapped; or else read it until `enough` bytes are there."""
        if self.can_map:
            return mapping.MappedFile(self.path)
        require_memory(
            min(enough, self.length or enough),
            f"reading {self.name}",
            "use a plain file, or check that it is not damaged",
        )
        self._held = self._held or bytearray(self.head)
        while len(self._held) < enough and (block := next(self._rest, None)):
            self._held += block
        return self._held

    def listed_words(self) -> list[str] | None:
        """Return the lines of NAME.words, for formats that keep their words there."""
        if not os.path.isfile(path := word_file(self.path)):
            return None
        with open_bytes(path) as stream:
            text = word_text(stream.read())
        if 1 < text.count("\r\n") == text.count("\n"):  # as Windows saves it
            text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        return text.removesuffix("\n").split("\n")


def word_file(path: StrPath) -> str:
    return f"{os.fspath(path)}.words"


class Format(NamedTuple):
    write: Callable[[Model, BinaryIO], None]
    # Gives None if `file.head` is not its own. Else `file.blocks` or `file.whole` has the content.
    read: Callable[[VectorFile], Model | None] | None = None
    unwritable: str | None = None  # matches a word that would be read back as another
    splits_at_spaces: bool = False  # in other programs
    labels: Callable[[str], str] | None = None  # for a format whose words go to OUT.words
    only_utf8: bool = False
    check_installed: Callable[[], object] = lambda: None
    holds_subwords: bool = False
    holds_labels: bool = False  # a classifier's
    holds_everything: bool = False  # any words and size, sparse rows, and the weights behind them
    write_batches: Callable[[Batches, BinaryIO], None] | None = None  # so `embed` can write it


def streamed_format(
    write: Callable[[Batches, BinaryIO], None], *more: Any, **traits: Any
) -> Format:
    return Format(lambda vectors, file: write(batches_of(vectors), file), *more, **traits)._replace(
        write_batches=write
    )


def format_named(name: str) -> Format:
    format: Format = resolve_name(f"{__package__}.{FORMATS[name].format}")
    return format


def write_float32(file: BinaryIO, rows: Matrix) -> None:
    for part in row_slices(*rows.shape):
        file.write(np.ascontiguousarray(dense(rows[part]), "<f4").data)


def name_text(name: Any) -> str:
    return "" if name is None else str(name)


def batches_of(vectors: Model) -> Batches:
    count, size = vectors.matrix.shape
    batches = (
        NamedRows(vectors.words[part], dense(vectors.matrix[part]))
        for part in row_slices(count, size)
    )
    return Batches("word", int(size), batches, usable_cores())
