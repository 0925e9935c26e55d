"""Rows as bytes, for a program that asks one query after another. It loads Numba.

One query waits for memory, not for arithmetic, so it gains from reading less. A batch does not.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.mapping import file_behind
from wv_cli.kernels.screen import BLOCK, best_rows, bound_cosines, encode_rows
from wv_cli.runtime.workers import in_threads
from wv_cli.vectors.rows import Floats, RowNumbers, row_slices

_BYTES_PER_THREAD = 1 << 24  # fewer are read before another thread has started


class Screen:
    def __init__(self, rows: Floats, factors: Floats, threads: int) -> None:
        """Each row counts times its factor, and is no answer if that is 0."""
        self._rows, self._factors, self._file = rows, factors, file_behind(rows)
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

    def best(self, query: Floats, k: int, excluded: RowNumbers) -> tuple[RowNumbers, Floats]:
        """Return the best rows and their scores, as `TopK.ranked` does for one query."""
        bounds = np.empty(len(self._codes) * (BLOCK + 1), np.float32)
        bound = partial(self._bound, query, bounds)
        [length, *_] = in_threads(bound, self._parts, self._threads)
        places, scores = np.empty((1, k), np.intp), np.empty((1, k), np.float32)
        if self._file is not None:
            self._file.check()
        rows = self._address, self._row_bytes, self._factors
        best_rows(*rows, query, length, bounds, excluded, places[0], scores[0])
        return places, scores
