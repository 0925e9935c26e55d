"""Merging the copies of a table that threads or ranks trained apart."""

from collections.abc import Sequence

import numpy as np

from wv_cli.base.ranks import Ranks
from wv_cli.kernels.merge import Changes, add_changes, apply_changes, find_changes
from wv_cli.models.tables import Table, address_of, copy_of
from wv_cli.training.parallel.schedule import part

# Rows go in batches that stay in the cache between finding and applying their changes.
_BATCH_BYTES = 1 << 20


def _first(changes: Changes, count: int) -> Changes:
    return Changes(changes.rows[:count], changes.sums[:count], changes.energies[:count])


class MergedTable:
    """This process's copies of one table, and the values that all workers last agreed on."""

    def __init__(self, copies: Sequence[Table], ranks: Ranks) -> None:
        self._ranks = ranks
        self._agreed = copy_of(copies[0])
        agreed, *others = (
            address_of(each, *self._agreed.shape) for each in (self._agreed, *copies)
        )
        self._tables = agreed, np.array(others)
        self._row_bytes = self._agreed.strides[0]

    def batches(self, rows: int) -> list[tuple[int, int]]:
        """Stretches that cover the first `rows` rows."""
        rows, size = min(rows, len(self._agreed)), max(_BATCH_BYTES // self._row_bytes, 1)
        # Each copy has a thread, and each thread should get a batch that is worth its start.
        copies = len(self._tables[1])
        size = min(size, max(-(-rows // copies), size // (4 * copies), 1)) * self._ranks.size
        return [(start, min(start + size, rows)) for start in range(0, rows, size)]

    def merge(self, start: int, stop: int) -> int:
        """Make these rows the same in all copies. Returns the bytes sent to other ranks.

        Each rank owns a stretch of them, hears its changes from all, and tells all their sum.
        """
        ranks = self._ranks
        stretches = [part(start, stop, rank, ranks.size) for rank in range(ranks.size)]
        outgoing = [self._changes_in(*stretch) for stretch in stretches]
        summed = self._sum(ranks.exchange(outgoing), *stretches[ranks.rank])
        for changes in ranks.gather(summed):
            apply_changes(*self._tables, changes)
        del outgoing[ranks.rank]
        return sum(array.nbytes for sent in outgoing + [summed] * len(outgoing) for array in sent)

    def _room_for(self, rows: int) -> Changes:
        sums = np.empty((rows, self._row_bytes // 4), np.float32)
        return Changes(np.empty(rows, np.int32), sums, np.empty(rows, np.float32))

    def _changes_in(self, start: int, stop: int) -> Changes:
        found = self._room_for(stop - start)
        return _first(found, find_changes(*self._tables, start, stop, found))

    def _sum(self, by_rank: Sequence[Changes], start: int, stop: int) -> Changes:
        """Added in the order of the ranks, which makes the result repeatable."""
        if len(by_rank) == 1:
            return by_rank[0]
        summed, places, count = self._room_for(stop - start), np.full(stop - start, -1, np.int32), 0
        for changes in by_rank:
            count = add_changes(changes, start, places, summed, count)
        return _first(summed, count)
