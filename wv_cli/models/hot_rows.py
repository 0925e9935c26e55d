"""The busiest rows, which racing threads would keep taking from each other's caches.

For one chunk, each of P threads trains its own copy, and then adds 1/P of its change to the table.
A copy settles within a chunk, so the whole changes would overshoot P times over and diverge. The
mean cannot, but it learns P times more slowly, which only rows with steps to spare can afford.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.rows import TableRows
from wv_cli.kernels.tile import aligned_zeros
from wv_cli.models.learner import Shapes, Tables, table_address, with_padding

_FEWEST_STEPS_EACH = 2000  # occurrences of a word that one thread trains on, over the run
_MOST_WORDS = 256  # threads seldom meet on rarer ones
_MOST_SHARE = 1 / 64  # of the vocabulary, so that the rest can make up for their slowness


def hot_words(steps: NDArray[np.float64], writers: int) -> int:
    """How many of the first words are hot, given how often each is trained in a run."""
    if writers == 1:
        return 0
    most = min(_MOST_WORDS, int(len(steps) * _MOST_SHARE))
    return int(np.cumprod(steps[:most] >= _FEWEST_STEPS_EACH * writers).sum())


@contextmanager
def own_hot_rows(
    tables: Tables, shapes: Shapes, rates: Tables, words: int, writers: int
) -> Iterator[dict[str, TableRows]]:
    """Every table's rows, with copies of those that are as busy as the first `words` words."""
    rows, borrowed = {}, []
    for name, shape in shapes.items():
        shared = with_padding(tables[name][: shape.rows_as_frequent_as(words)])
        before, own = shared.copy(), aligned_zeros(*shared.shape)
        own[:] = before
        address, row_bytes = table_address(tables[name], *shape[:2]), tables[name].strides[0]
        factors = rates[name].ctypes.data, len(rates[name]) - 1
        rows[name] = TableRows(address, row_bytes, *factors, own.ctypes.data, len(own))
        borrowed.append((shared, before, own))
    yield rows
    with np.errstate(all="ignore"):  # divergence is reported by the loss
        for shared, before, own in borrowed:
            own -= before
            own /= writers
            shared += own
