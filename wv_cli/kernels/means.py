"""The mean vector of each line."""

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import kernel
from wv_cli.kernels.scalars import CACHE_LINE, address_of, prefetch
from wv_cli.kernels.tokens import LINE_END

_AHEAD, _FETCHED_BYTES = 8, 512


@kernel
def mean_rows(
    ids: NDArray[np.int32],
    row_of: NDArray[np.int32],
    weights: NDArray[np.float64],
    table: NDArray[np.float32],
    total: NDArray[np.float64],
    means: NDArray[np.float32],
    counts: NDArray[np.int64],
) -> None:
    """Average weights[id] * table[row_of[id]] up to each LINE_END, but for negative ids and rows.

    `total` starts as zeros. It is float64, so that a long line keeps its digits.
    """
    line = count = 0
    for place, word in enumerate(ids):
        upcoming = ids[min(place + _AHEAD, len(ids) - 1)]
        if upcoming >= 0:
            row_at = address_of(table) + max(row_of[np.uint64(upcoming)], 0) * table.strides[0]
            for at in range(0, min(table.strides[0], _FETCHED_BYTES), CACHE_LINE):
                prefetch(row_at + at)
        if word == LINE_END:
            mean, share = means[line], 1 / max(count, 1)
            for at in range(len(total)):
                mean[at], total[at] = total[at] * share, 0
            counts[line], line, count = count, line + 1, 0
        elif word >= 0 and row_of[np.uint64(word)] >= 0:
            row, weight = table[np.uint64(row_of[np.uint64(word)])], weights[np.uint64(word)]
            for at in range(len(total)):
                total[at] += weight * row[at]
            count += 1
