"""The mean vector of each line."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.scalars import CACHE_LINE, address_of, prefetch
from wv_cli.kernels.tokens import LINE_END

_FETCHED_ROWS, _FETCHED_BYTES = 64, 512  # at the start of a line, and of each row


@helper
def _term(word: int, row_of: Any, weights: Any) -> tuple[Any, Any]:
    """Its row and a quarter of its weight, so that four terms cannot overflow."""
    return np.uint64(row_of[np.uint64(word)]), weights[np.uint64(word)] * np.float32(0.25)


@helper
def _add_quarters(words: Any, row_of: Any, weights: Any, table: Any, total: Any) -> None:
    for word in words[:_FETCHED_ROWS]:
        row_at = address_of(table) + row_of[np.uint64(word)] * table.strides[0]
        for at in range(0, min(table.strides[0], _FETCHED_BYTES), CACHE_LINE):
            prefetch(row_at + at)
    rest = len(words) & ~3
    for place in range(0, rest, 4):
        a, wa = _term(words[place], row_of, weights)
        b, wb = _term(words[place + 1], row_of, weights)
        c, wc = _term(words[place + 2], row_of, weights)
        d, wd = _term(words[place + 3], row_of, weights)
        for at in range(len(total)):
            first = wa * table[a, at] + wb * table[b, at]
            total[at] += first + (wc * table[c, at] + wd * table[d, at])
    for word in words[rest:]:
        a, wa = _term(word, row_of, weights)
        for at in range(len(total)):
            total[at] += wa * table[a, at]


@kernel
def mean_rows(
    ids: NDArray[np.int32],
    row_of: NDArray[np.int32],
    weights: NDArray[np.float32],
    table: NDArray[np.float32],
    total: NDArray[np.float64],
    means: NDArray[np.float32],
    counts: NDArray[np.int64],
) -> None:
    """Average weights[id] * table[row_of[id]] up to each LINE_END, but for negative ids and rows.

    `total` starts as zeros. It is float64, so that a long line keeps its digits. The words of
    the current line gather at the start of `ids`.
    """
    line = count = 0
    for word in ids:
        if word >= 0:
            ids[np.uint64(count)] = word
            count += row_of[np.uint64(word)] >= 0
        elif word == LINE_END:
            _add_quarters(ids[:count], row_of, weights, table, total)
            share = 4 / max(count, 1)
            for at in range(len(total)):
                means[np.uint64(line), at], total[at] = total[at] * share, 0
            counts[line], line, count = count, line + 1, 0
