"""A word as many rows: its own, and one for each of its n-grams.

Kernels take `Ngrams` or None. Numba compiles each case apart, so whole words pay nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper
from wv_cli.kernels.rows import Rows, row_at
from wv_cli.kernels.scalars import CACHE_LINE, prefetch
from wv_cli.kernels.simd import VECTOR_BYTES, load, store
from wv_cli.kernels.tile import Tile, movable


class Ngrams(NamedTuple):
    """Word i has the table's rows[starts[i]:starts[i + 1]]."""

    table: Rows
    starts: NDArray[np.int64]
    rows: NDArray[np.int32]


@helper
def _row(ngrams: Ngrams, index: int, row_bytes: int) -> int:
    return row_at(ngrams.table, ngrams.rows[np.uint64(index)], row_bytes)


@helper
def add_ngrams(ngrams: Ngrams, word: int, total: int, tile: Tile) -> int:
    """Add the word's n-grams to the row at `total`, four at a time. Returns their number."""
    row_bytes, used_bytes = tile.row_bytes, tile.used_bytes
    start, stop = ngrams.starts[np.uint64(word)], ngrams.starts[np.uint64(word + 1)]
    rest = stop - (stop - start) % 4
    for index in range(start, rest, 4):
        a, b = _row(ngrams, index, row_bytes), _row(ngrams, index + 1, row_bytes)
        c, d = _row(ngrams, index + 2, row_bytes), _row(ngrams, index + 3, row_bytes)
        for at in range(0, used_bytes, VECTOR_BYTES):
            four = (load(a + at) + load(b + at)) + (load(c + at) + load(d + at))
            store(total + at, load(total + at) + four)
    for index in range(rest, stop):
        a = _row(ngrams, index, row_bytes)
        for at in range(0, used_bytes, VECTOR_BYTES):
            store(total + at, load(total + at) + load(a + at))
    return stop - start


@helper
def move_ngrams(ngrams: Ngrams, word: int, upcoming: int, change: int, tile: Tile) -> None:
    """Add the row at `change` to each n-gram of the word. Meanwhile fetch those of `upcoming`."""
    row_bytes, used_bytes = tile.row_bytes, tile.used_bytes
    fetched, last = ngrams.starts[np.uint64(upcoming)], ngrams.starts[np.uint64(upcoming + 1)]
    for index in range(ngrams.starts[np.uint64(word)], ngrams.starts[np.uint64(word + 1)]):
        row = movable(tile, _row(ngrams, index, row_bytes))
        ahead = _row(ngrams, fetched, row_bytes) if fetched < last else row
        fetched += 1
        for at in range(0, used_bytes, VECTOR_BYTES):
            if at % CACHE_LINE == 0:
                prefetch(ahead + at)
            store(row + at, load(row + at) + load(change + at))
    for index in range(fetched, last):
        for at in range(0, used_bytes, CACHE_LINE):
            prefetch(_row(ngrams, index, row_bytes) + at)
