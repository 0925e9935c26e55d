"""Rows as bytes, for a program that asks one query after another. It loads Numba.

One query waits for memory, not for arithmetic, so it gains from reading less. A batch does not.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.screen import BLOCK, best_rows, bound_cosines, encode_rows
from wv_cli.runtime.workers import in_threads
from wv_cli.search.top_k import Ranked, Scores, TopK, highest
from wv_cli.vectors.rows import Floats, RowNumbers, row_slices

_BYTES_PER_THREAD = 1 << 24  # fewer are read before another thread has started
_MOST_SHARE_READ = 1 / 8  # of the rows; picking more would take longer than reading all

Products = Callable[[Floats], Scores]


class Screen:
    def __init__(self, rows: Floats, factors: Floats, threads: int) -> None:
        """Each row counts times its factor, and is no answer if that is 0."""
        self._rows, self._factors = rows, factors
        self._no_answers = np.flatnonzero(factors == 0)
        self._address, self._row_bytes = rows.ctypes.data, rows.strides[0]
        blocks, pairs = -(-len(rows) // BLOCK), -(-rows.shape[1] // 2)
        self._codes: NDArray[np.int8] = np.zeros((blocks, pairs, BLOCK, 2), np.int8)
        self._scales = np.zeros(blocks * BLOCK, np.float32)
        self._threads = max(min(threads, self._codes.nbytes // _BYTES_PER_THREAD), 1)
        self._parts = list(row_slices(blocks, 1, -(-blocks // self._threads)))
        self._slack = max(in_threads(self._encode, self._parts, self._threads))

    def _encode(self, blocks: slice) -> float:
        own = slice(blocks.start * BLOCK, blocks.stop * BLOCK)
        rows = self._address + own.start * self._row_bytes, self._row_bytes, self._rows.shape[1]
        return encode_rows(*rows, self._factors[own], self._codes[blocks], self._scales[own])

    def _bound(self, query: Floats, bounds: Floats, blocks: slice) -> float:
        rounded = np.empty(len(query) + 1, np.int16)
        table = self._codes, self._scales, self._slack
        return bound_cosines(*table, query, blocks.start, blocks.stop, bounds, rounded)

    def _bounds(self, query: Floats) -> tuple[Floats, float]:
        bounds = np.empty(len(self._codes) * (BLOCK + 1), np.float32)
        [length, *_] = in_threads(partial(self._bound, query, bounds), self._parts, self._threads)
        return bounds, length

    def best(self, query: Floats, k: int, barred: RowNumbers) -> Ranked:
        """Rank by the product with the query."""
        bounds, length = self._bounds(query)
        places, scores = np.empty((1, k), np.intp), np.empty((1, k), np.float32)
        rows = self._address, self._row_bytes, self._factors
        best_rows(*rows, query, length, bounds, barred, places[0], scores[0])
        return places, scores

    def highest_cosines(self, query: Floats) -> Floats:
        """Return for each row what its cosine with the query does not exceed."""
        return self._bounds(query)[0][: len(self._rows)]

    def best_within(
        self, bounds: Floats, score: Callable[[Products], Scores], k: int, barred: RowNumbers
    ) -> Ranked | None:
        """Rank by any score, given a bound of it for each row. None if they rule out too few."""

        def scores_of(rows: RowNumbers) -> Scores:
            return score(lambda queries: queries @ self._rows[rows].T * self._factors[rows])

        bounds[barred] = bounds[self._no_answers] = -np.inf
        if bounds[promising := highest(bounds, k)].min() == -np.inf:
            return None
        rows = np.flatnonzero(bounds >= scores_of(promising).min())
        if not k <= len(rows) <= max(len(bounds) * _MOST_SHARE_READ, 4 * k):
            return None
        (best := TopK(1, k)).offer(scores_of(rows), slice(None), 0)
        places, scores = best.ranked()
        return rows[places], scores
