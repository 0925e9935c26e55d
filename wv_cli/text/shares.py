"""Cutting the input into shares, so that each of several readers takes only its own."""

import codecs
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from wv_cli.base.sources import BLOCK_CHARACTERS, STANDARD_STREAM, is_plain_file
from wv_cli.text.blocks import WHITESPACE, stream_blocks
from wv_cli.text.options import TextOptions
from wv_cli.text.scan import whole_token_blocks

_ASCII_STANDS_ALONE = re.compile(r"utf-8.*|ascii|iso8859-\d+|cp125\d|koi8-.|mac-.*")
_SPACE = re.compile(b"[%s]" % re.escape(WHITESPACE))


class Piece(NamedTuple):
    """Pieces sort into corpus order."""

    source: int
    start: int = 0
    stop: int | None = None  # None for a whole source


def _next_boundary(path: str, position: int) -> int:
    """The next line start if one is near, else the next token start."""
    if position == 0:
        return 0
    with open(path, "rb") as file:
        file.seek(position)
        while block := file.read(BLOCK_CHARACTERS):
            if found := re.search(b"[\n\r]", block) or _SPACE.search(block):
                return position + found.end()
            position += len(block)
    return min(position, os.path.getsize(path))


def plan_shares(
    sources: Sequence[str], options: TextOptions, readers: int
) -> tuple[list[list[Piece]], list[int]]:
    """Each reader's pieces, and the sources that one reader has to deal out to all."""
    can_cut = _ASCII_STANDS_ALONE.fullmatch(codecs.lookup(options.encoding).name)
    sizes = {
        index: os.path.getsize(path)
        for index, path in enumerate(sources)
        if path != STANDARD_STREAM and os.path.isfile(path)
    }
    plain = {i: size for i, size in sizes.items() if can_cut and is_plain_file(sources[i])}
    shares: list[list[Piece]] = [[] for _ in range(readers)]
    total, before = sum(plain.values()), 0
    for index, size in plain.items():
        cuts = [min(max(total * i // readers - before, 0), size) for i in range(readers + 1)]
        moved = {cut: _next_boundary(sources[index], cut) for cut in set(cuts)}
        edges = sorted(moved[cut] for cut in cuts)
        for share, start, stop in zip(shares, edges, edges[1:], strict=False):
            share += [Piece(index, start, stop)] * (start < stop)
        before += size
    # Compressed files go whole to the reader with the least, if they are small enough to balance.
    whole = sizes.keys() - plain.keys()
    fair = sum(sizes[index] for index in whole) / readers
    small = sorted((i for i in whole if sizes[i] <= 1.1 * fair), key=lambda i: (-sizes[i], i))
    loads = [0] * readers
    for index in small:
        reader = loads.index(min(loads))
        shares[reader].append(Piece(index))
        loads[reader] += sizes[index]
    return shares, sorted(set(range(len(sources))) - plain.keys() - set(small))


class _Stretch(io.RawIOBase):
    def __init__(self, file: io.BufferedReader, size: int) -> None:
        self._file, self._left = file, size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        received = self._file.readinto(memoryview(buffer)[: self._left])
        self._left -= received
        return received


def stretch_blocks(path: str, start: int, stop: int, options: TextOptions) -> Iterator[bytes]:
    with open(path, "rb") as file:
        file.seek(start)
        yield from stream_blocks(io.BufferedReader(_Stretch(file, stop - start)), path, options)


def hands(blocks: Iterable[bytes], readers: int) -> Iterator[list[bytes]]:
    """Deal blocks out: a text for each reader at a time, cut at line ends where there are any."""
    unfinished = b""
    for block in whole_token_blocks(blocks, WHITESPACE):
        text = unfinished + block
        end = text.rfind(b"\n") + 1 or len(text)
        edges, unfinished = [0], text[end:]
        for reader in range(1, readers):
            aim = max(end * reader // readers, edges[-1])
            edges.append(text.find(b"\n", aim, end) + 1 or text.find(b" ", aim, end) + 1 or end)
        spans = zip(edges, [*edges[1:], end], strict=True)
        yield [text[start:stop] + b"\n" for start, stop in spans]
