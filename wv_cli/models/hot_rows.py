"""The busiest rows, which racing threads would keep taking from each other's caches.

For one chunk, each of P threads trains its own copy, and then adds 1/P of its change to the table.
A copy settles within a chunk, so the whole changes would overshoot P times over and diverge. The
mean cannot, but it learns P times more slowly, which only rows with steps to spare can afford. It
also has √P times less noise, so the copies bear a rate that is as much higher.
"""

import math

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.hot_rows import give_back_rows, take_rows
from wv_cli.kernels.rows import TableRows
from wv_cli.kernels.tile import aligned_zeros
from wv_cli.models.learner import Shapes, Tables, table_address
from wv_cli.models.row_rates import for_all_rows
from wv_cli.vectors.rows import Floats

_FEWEST_STEPS_EACH = 2000  # occurrences of a word that one thread trains on, over the run
_MOST_WORDS = 256  # threads seldom meet on rarer ones
_MOST_SHARE = 1 / 64  # of the vocabulary, so that the rest can make up for their slowness
_MOST_BOOST, _HIGHEST_RATE = 8.0, 2.0


def hot_boost(writers: int) -> float:
    return min(math.sqrt(max(writers - 1, 1)), _MOST_BOOST)


def hot_words(steps: NDArray[np.float64], writers: int, boost: float) -> int:
    """How many of the first words are hot, given how often each is trained in a run."""
    if writers == 1:
        return 0
    most = min(_MOST_WORDS, int(len(steps) * _MOST_SHARE))
    return int(np.cumprod(steps[:most] * boost >= _FEWEST_STEPS_EACH * writers).sum())


def boosted_rates(rates: Floats, hot: int, boost: float) -> Floats:
    """Return a table's rates for writers who have their own copies of the first `hot` rows."""
    boosted = for_all_rows(rates, max(len(rates), hot + 1))
    boosted[:hot] = np.maximum(boosted[:hot], np.minimum(boosted[:hot] * boost, _HIGHEST_RATE))
    return boosted


class HotRows:
    """One writer's view of the tables. It has its own hot rows from `take` to `give_back`."""

    def __init__(
        self, tables: Tables, shapes: Shapes, rates: Tables, words: int, writers: int
    ) -> None:
        """The hot rows are those that are as busy as the first `words` words."""
        self._writers, row_bytes = writers, tables["w"].strides[0]
        self._held = [*tables.values(), *rates.values()]  # kernels know them only by address
        self.rows: dict[str, TableRows] = {}
        copies = []
        for name, shape in shapes.items():
            count = min(shape.rows_as_frequent_as(words), shape.rows)
            own, taken = aligned_zeros(2, count, row_bytes // 4)
            shared = table_address(tables[name], *shape[:2])
            factors = rates[name].ctypes.data, len(rates[name]) - 1
            self.rows[name] = TableRows(shared, row_bytes, *factors, own.ctypes.data, count)
            copies.append((shared, own.ctypes.data, taken.ctypes.data, own.nbytes))
            self._held.append(own)
        self._copies = np.array(copies, np.int64)

    def take(self) -> None:
        take_rows(self._copies)

    def give_back(self) -> None:
        give_back_rows(self._copies, 1 / self._writers)
