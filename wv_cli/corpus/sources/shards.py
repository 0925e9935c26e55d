"""Cutting the input into shards. Checkpoints of MPI runs depend on where the cuts fall."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, pairwise
from typing import NamedTuple

from wv_cli.corpus.blocks import WHITESPACE, Dropped, whole_token_blocks
from wv_cli.io.opening import BLOCK_CHARACTERS
from wv_cli.io.paths import STANDARD_STREAM
from wv_cli.runtime.workers import Ranks

_BYTES_PER_THREAD_SHARD, _BYTES_TO_CUT_IN = 1 << 20, 1 << 12
_SPACE = re.compile(b"[%s]" % re.escape(WHITESPACE + b"\r"))


class Place(NamedTuple):
    """Places sort into corpus order."""

    file: int
    start: int = 0
    stop: int | None = None  # None for a whole file
    member: str | None = None  # the name of a file in an archive, of which `start` is the number


Part = tuple[Place, Iterable[bytes]]


def _next_boundary(path: str, position: int) -> int:
    """Return the next line start if one is near, else the next token start."""
    if position == 0:
        return 0
    with open(path, "rb") as file:
        file.seek(position)
        while block := file.read(BLOCK_CHARACTERS):
            if found := re.search(b"[\n\r]", block) or _SPACE.search(block):
                return position + found.end()
            position += len(block)
    return min(position, os.path.getsize(path))


def cuts_for_threads(path: str, start: int, stop: int) -> Iterator[int]:
    """Each follows a line feed or a space, so that it changes no token and no line."""
    yield start
    with open(path, "rb") as file:
        while (start := file.seek(start + _BYTES_PER_THREAD_SHARD)) < stop:
            if (
                found := re.search(b"[\n ]", file.read(_BYTES_TO_CUT_IN))
            ) and start + found.end() < stop:
                yield start + found.end()
    yield stop


def plan_shards(
    paths: Sequence[str], can_cut: Callable[[str], bool], readers: int
) -> tuple[list[list[Place]], list[int]]:
    """Return each reader's shards, and the files that one reader has to scatter to all."""
    if readers == 1:
        return [list(map(Place, range(len(paths))))], []
    sizes = {
        index: os.path.getsize(path)
        for index, path in enumerate(paths)
        if path != STANDARD_STREAM and os.path.isfile(path)
    }
    plain = {i: size for i, size in sizes.items() if can_cut(paths[i])}
    shards: list[list[Place]] = [[] for _ in range(readers)]
    total, before = sum(plain.values()), 0
    for index, size in plain.items():
        cuts = [min(max(total * i // readers - before, 0), size) for i in range(readers + 1)]
        moved = {cut: _next_boundary(paths[index], cut) for cut in set(cuts)}
        edges = sorted(moved[cut] for cut in cuts)
        for own, (start, stop) in zip(shards, pairwise(edges), strict=True):
            if start < stop:
                own.append(Place(index, start, stop))
        before += size
    # Compressed files go whole to the reader with the least, if they are small enough to balance.
    whole = sizes.keys() - plain.keys()
    fair = sum(sizes[index] for index in whole) / readers
    small = sorted((i for i in whole if sizes[i] <= 1.1 * fair), key=lambda i: (-sizes[i], i))
    loads = [0] * readers
    for index in small:
        reader = loads.index(min(loads))
        shards[reader].append(Place(index))
        loads[reader] += sizes[index]
    return shards, sorted(set(range(len(paths))) - plain.keys() - set(small))


def divided(blocks: Iterable[bytes], separators: bytes, readers: int) -> Iterator[list[bytes]]:
    """Yield a part of each block for each reader, cut at line ends where there are any."""
    unfinished, space = b"", separators[:1]
    for block in whole_token_blocks(blocks, separators):
        if isinstance(block, Dropped):
            continue
        text = unfinished + block
        end = text.rfind(b"\n") + 1 or len(text)
        edges, unfinished = [0], text[end:]
        for reader in range(1, readers):
            aim = max(end * reader // readers, edges[-1])
            edges.append(text.find(b"\n", aim, end) + 1 or text.find(space, aim, end) + 1 or end)
        yield [text[start:stop] + b"\n" for start, stop in pairwise([*edges, end])]


def scattered(
    file: int, blocks: Iterable[bytes], separators: bytes, ranks: Ranks
) -> Iterator[Part]:
    """Yield this rank's parts, numbered in order, of a stream that only the leader reads."""
    parts = divided(blocks, separators, ranks.size) if ranks.leads else iter(())
    for number in count(ranks.rank, ranks.size):
        if not (part := ranks.exchange(next(parts, [b""] * ranks.size))[0]):
            return
        yield Place(file, number), [part]
