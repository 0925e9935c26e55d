"""Rows that stay in a word2vec binary file, so that a query need not copy gigabytes first."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class MappedRows:
    """Float32 rows at any byte offsets of a buffer. Indexing copies just the rows asked for."""

    ndim = 2

    def __init__(self, buffer: bytes | memoryview, offsets: NDArray[np.intp], size: int) -> None:
        self.shape = (len(offsets), size)
        self._offsets = offsets
        starts = len(buffer) - 4 * size + 1
        self._row_at_every_byte = np.ndarray(starts, f"V{4 * size}", buffer, strides=(1,))

    def __getitem__(self, rows: Any) -> NDArray[np.float32]:
        offsets = self._offsets[rows]
        numbers: NDArray[np.float32] = self._row_at_every_byte[offsets.ravel()].view("<f4")
        return numbers.reshape(*offsets.shape, self.shape[1])
