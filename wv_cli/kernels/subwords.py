"""A word as many rows: its own, and one for each of its n-grams.

Kernels take `Ngrams` or None. Numba compiles each case apart, so whole words pay nothing.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper
from wv_cli.kernels.rows import TableRows, rate_of, row_at
from wv_cli.kernels.scalars import CACHE_LINE, address_of, prefetch_to_read
from wv_cli.kernels.segments import (
    add_to_row,
    load_segment,
    minus,
    over_segments,
    plus,
    prefetch_segment,
    store_segment,
    times,
)
from wv_cli.kernels.simd import splat
from wv_cli.kernels.tile import INPUTS


class Ngrams(NamedTuple):
    """Word i has the table's rows[starts[i]:starts[i + 1]]."""

    table: TableRows
    starts: NDArray[np.int64]
    rows: NDArray[np.int32]


@helper
def _row(ngrams: Ngrams, index: int) -> int:
    return row_at(ngrams.table, ngrams.rows[np.uint64(index)])


@helper
def _span(ngrams: Ngrams, word: int) -> tuple[int, int]:
    return ngrams.starts[np.uint64(word)], ngrams.starts[np.uint64(word + 1)]


@helper
def rows_of_word(ngrams: Ngrams | None, word: int) -> int:
    if ngrams is None:
        return 1
    start, stop = _span(ngrams, word)
    return 1 + stop - start


@helper
def plus_word(segment: Any, at: int, own: TableRows, ngrams: Ngrams | None, word: int) -> Any:
    """Return the segment plus those of all of the word's rows."""
    segment = plus(segment, row_at(own, word) + at)
    if ngrams is not None:
        for index in range(*_span(ngrams, word)):
            segment = plus(segment, _row(ngrams, index) + at)
    return segment


@helper
def give_to_word(
    change: Any, at: int, own: TableRows, ngrams: Ngrams | None, word: int, upcoming: int
) -> None:
    """Add a segment to all of the word's rows; to an n-gram's, at both of their rates.

    Meanwhile fetch the rows of `upcoming`.
    """
    rate = rate_of(own, word)
    add_to_row(row_at(own, word) + at, splat(rate), change)
    prefetch_segment(change, row_at(own, upcoming) + at)
    if ngrams is not None:
        fetched, last = _span(ngrams, upcoming)
        for index in range(*_span(ngrams, word)):
            prefetch_segment(change, _row(ngrams, fetched if fetched < last else index) + at)
            fetched += 1
            both = rate * rate_of(ngrams.table, ngrams.rows[np.uint64(index)])
            add_to_row(_row(ngrams, index) + at, splat(both), change)
        for index in range(fetched, last):
            prefetch_segment(change, _row(ngrams, index) + at)


@helper
def _compose(zeros: Any, at: int, words: Any, own: TableRows, ngrams: Ngrams, means: int) -> None:
    for member in range(INPUTS):
        share = splat(np.float32(1) / np.float32(rows_of_word(ngrams, words[member])))
        mean = times(plus_word(zeros, at, own, ngrams, words[member]), share)
        store_segment(means + member * own.row_bytes + at, mean)
        store_segment(means + (INPUTS + member) * own.row_bytes + at, mean)


@helper
def _give_back(
    zeros: Any, at: int, words: Any, upcoming: Any, own: TableRows, ngrams: Ngrams, means: int
) -> None:
    for member in range(INPUTS):
        mean = means + member * own.row_bytes + at
        change = minus(load_segment(zeros, mean), mean + INPUTS * own.row_bytes)
        give_to_word(change, at, own, ngrams, words[member], upcoming[member])


@helper
def compose_group(words: Any, own: TableRows, ngrams: Ngrams, means: int) -> None:
    """Put each word's mean in a row from `means` on, and a copy of it INPUTS rows further on."""
    over_segments(own.row_bytes, _compose, (words, own, ngrams, means))


@helper
def give_back_group(words: Any, upcoming: Any, own: TableRows, ngrams: Ngrams, means: int) -> None:
    """As in fastText, each of a word's rows gets the whole change of their mean.

    `upcoming` holds the next two groups. The rows of the first are fetched, and the lists of the
    second.
    """
    for member in range(INPUTS):
        later = address_of(ngrams.rows) + 4 * ngrams.starts[np.uint64(upcoming[INPUTS + member])]
        prefetch_to_read(later)
        prefetch_to_read(later + CACHE_LINE)
    over_segments(own.row_bytes, _give_back, (words, upcoming, own, ngrams, means))
