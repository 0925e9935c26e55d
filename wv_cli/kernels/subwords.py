"""A word as many rows: its own, and one for each of its n-grams.

Kernels take `Ngrams` or None. Numba compiles each case apart, so whole words pay nothing.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper
from wv_cli.kernels.rows import TableRows, rate_of, row_at
from wv_cli.kernels.scalars import CACHE_LINE, address_of, prefetch, prefetch_to_read
from wv_cli.kernels.simd import VECTOR_BYTES, fma, load, splat, store
from wv_cli.kernels.tile import INPUTS, Tile


class Ngrams(NamedTuple):
    """Word i has the table's rows[starts[i]:starts[i + 1]]."""

    table: TableRows
    starts: NDArray[np.int64]
    rows: NDArray[np.int32]


@helper
def _row(ngrams: Ngrams, index: int) -> int:
    return row_at(ngrams.table, ngrams.rows[np.uint64(index)])


@helper
def add_ngrams(ngrams: Ngrams, word: int, total: int, used_bytes: int) -> int:
    """Add the word's n-grams to the row at `total`, four at a time. Returns their number."""
    start, stop = ngrams.starts[np.uint64(word)], ngrams.starts[np.uint64(word + 1)]
    rest = stop - (stop - start) % 4
    for index in range(start, rest, 4):
        a, b = _row(ngrams, index), _row(ngrams, index + 1)
        c, d = _row(ngrams, index + 2), _row(ngrams, index + 3)
        for at in range(0, used_bytes, VECTOR_BYTES):
            four = (load(a + at) + load(b + at)) + (load(c + at) + load(d + at))
            store(total + at, load(total + at) + four)
    for index in range(rest, stop):
        a = _row(ngrams, index)
        for at in range(0, used_bytes, VECTOR_BYTES):
            store(total + at, load(total + at) + load(a + at))
    return stop - start


@helper
def move_ngrams(
    ngrams: Ngrams, own: TableRows, word: int, upcoming: int, change: int, used_bytes: int
) -> None:
    """Add the row at `change` to the word's n-grams, at its rate times theirs.

    Meanwhile fetch those of `upcoming`.
    """
    fetched, last = ngrams.starts[np.uint64(upcoming)], ngrams.starts[np.uint64(upcoming + 1)]
    for index in range(ngrams.starts[np.uint64(word)], ngrams.starts[np.uint64(word + 1)]):
        row = _row(ngrams, index)
        rate = splat(rate_of(own, word) * rate_of(ngrams.table, ngrams.rows[np.uint64(index)]))
        ahead = _row(ngrams, fetched) if fetched < last else row
        fetched += 1
        for at in range(0, used_bytes, VECTOR_BYTES):
            prefetch(ahead + at)
            store(row + at, fma(rate, load(change + at), load(row + at)))
    for index in range(fetched, last):
        for at in range(0, used_bytes, CACHE_LINE):
            prefetch(_row(ngrams, index) + at)


@helper
def compose_group(words: Any, own: TableRows, ngrams: Ngrams, means: Any, tile: Tile) -> None:
    """Put each word's mean in a row of `means`, and a copy of it INPUTS rows further on."""
    for member in range(INPUTS):
        row, mean = row_at(own, words[member]), address_of(means) + member * means.strides[0]
        for at in range(0, tile.used_bytes, VECTOR_BYTES):
            store(mean + at, load(row + at))
        share = splat(1 / (1 + add_ngrams(ngrams, words[member], mean, tile.used_bytes)))
        for at in range(0, tile.used_bytes, VECTOR_BYTES):
            value = load(mean + at) * share
            store(mean + at, value)
            store(mean + INPUTS * means.strides[0] + at, value)


@helper
def give_back_group(
    words: Any, upcoming: Any, own: TableRows, ngrams: Ngrams, means: Any, tile: Tile
) -> None:
    """As in fastText, each of a word's rows gets the whole change of their mean.

    `upcoming` holds the next two groups. One line of each row of the first is asked for at once,
    so that the CPU looks up their pages side by side.
    """
    for member in range(INPUTS):
        word = np.uint64(upcoming[member])
        for index in range(ngrams.starts[word], ngrams.starts[word + np.uint64(1)]):
            prefetch(_row(ngrams, index))
        later = ngrams.starts[np.uint64(upcoming[INPUTS + member])]
        prefetch_to_read(address_of(ngrams.rows) + 4 * later)
    for member in range(INPUTS):
        row, mean = row_at(own, words[member]), address_of(means) + member * means.strides[0]
        rate = splat(rate_of(own, words[member]))
        for at in range(0, tile.used_bytes, VECTOR_BYTES):
            change = load(mean + at) - load(mean + INPUTS * means.strides[0] + at)
            store(mean + at, change)
            store(row + at, fma(rate, change, load(row + at)))
            prefetch(row_at(own, upcoming[member]) + at)
        move_ngrams(ngrams, own, words[member], upcoming[member], mean, tile.used_bytes)
