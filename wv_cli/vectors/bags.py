"""Weighted bags of a table's rows: a word's n-grams, a text's words, a classifier's features."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.vectors.rows import Floats, row_slices, rows_at

_VALUES_PER_SUM = 1 << 17  # the sums and one row of each bag stay in the cache
_FEW_BAGS = 8


@cache
def _sum_bags() -> Callable[..., None]:
    """Import the kernel late, as it loads Numba, and once, as one short text would feel that."""
    from wv_cli.kernels.bags import sum_bags

    return sum_bags


class Bags(NamedTuple):
    """Bag i holds rows[starts[i]:starts[i + 1]], each with its weight."""

    starts: NDArray[np.int64]
    rows: NDArray[np.int32]
    weights: Floats | None = None  # None if each is 1

    def sums(self, table: Floats, *, compiled: bool = True) -> Floats:
        """The table may be padded, or mapped at any alignment.

        Loading Numba takes longer than a whole query, so queries ask for NumPy's sums.
        """
        if compiled:
            return self._by_kernel(table, as_means=False)
        self._add_up(table, sums := np.empty((len(self.starts) - 1, table.shape[1]), np.float32))
        return sums

    def means(self, table: Floats) -> Floats:
        """Return each sum divided by its number of rows. This uses up the weights."""
        return self._by_kernel(table, as_means=True)

    def _by_kernel(self, table: Floats, *, as_means: bool) -> Floats:
        if table.strides[1] != 4:
            table = np.ascontiguousarray(table)
        weights = np.ones(len(self.rows), np.float32) if self.weights is None else self.weights
        sums = np.empty((len(self.starts) - 1, table.shape[1]), np.float32)
        address = table.ctypes.data
        _sum_bags()(self.starts, self.rows, weights, address, table.strides[0], as_means, sums)
        return sums

    def means_in_fasttext_order(self, table: Floats) -> Floats:
        """Return unweighted means that round as fastText's do, and zeros for an empty bag."""
        from wv_cli.kernels.bags import mean_in_fasttext_order

        sums = np.zeros((len(self.starts) - 1, table.shape[1]), np.float32)
        mean_in_fasttext_order(self.starts, self.rows, table.ctypes.data, table.strides[0], sums)
        return sums

    def _add_up(self, table: Floats, sums: Floats) -> None:
        assert self.weights is None
        if len(sums) <= _FEW_BAGS and len(self.rows) * table.shape[1] <= _VALUES_PER_SUM:
            for bag, (start, stop) in enumerate(pairwise(self.starts.tolist())):
                np.add.reduce(rows_at(table, self.rows[start:stop]), axis=0, out=sums[bag])
            return
        sizes, size = np.diff(self.starts), table.shape[1]
        order = np.argsort(-sizes, kind="stable")  # so that the bags with a k-th row come first
        rows = table.view(f"V{4 * size}")[:, 0]  # whole rows are copied far faster
        gather = rows.take if rows.flags.contiguous else rows.__getitem__  # `take` would copy all
        for part in row_slices(len(order), size, _VALUES_PER_SUM):
            firsts, own = self.starts[order[part]], sizes[order[part]]
            total = np.zeros((len(own), size), np.float32)
            for place, count in enumerate(np.searchsorted(-own, -np.arange(own[0])).tolist()):
                found = gather(self.rows[firsts[:count] + place])
                total[:count] += found.view("<f4").reshape(count, -1)
            sums[order[part]] = total
