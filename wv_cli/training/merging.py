"""Merging replicas. Each row has an owner, who hears its changes and announces the result."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.merge import combine_rows, pack_changed_rows, unpack_rows
from wv_cli.training.tables import Table, padded
from wv_cli.training.team import Team

# Rows travel in batches of this size, which stay in the cache and bound the extra memory.
_BATCH_BYTES = 2 << 20

Each = Callable[..., Any]  # `map`, perhaps over threads


class Parcel(NamedTuple):
    rows: NDArray[np.int32]
    values: NDArray[np.float32]

    @classmethod
    def empty(cls, rows: int, table: Table) -> "Parcel":
        return cls(np.empty(rows, np.int32), np.empty((rows, table.shape[1]), np.float32))

    def first(self, count: int) -> "Parcel":
        return Parcel(self.rows[:count], self.values[:count])

    @property
    def size(self) -> int:
        return self.rows.nbytes + self.values.nbytes


class Replica:
    """One worker's copy of one table. The worker owns every `workers`-th row."""

    def __init__(self, table: Table, worker: int, workers: int) -> None:
        self._table, self._workers = padded(table), workers
        self._address = self._table.ctypes.data
        self._agreed = self._table[worker::workers].copy()
        self._marks = self._table.view(np.uint64).sum(axis=1, dtype=np.uint64)

    def changes(self, rows: range) -> list[Parcel]:
        """For each owner, its rows that changed. The range starts at a multiple of `workers`."""
        parcels = []
        for owner in range(self._workers):
            owned = rows[owner :: self._workers]
            parcel = Parcel.empty(len(owned), self._table)
            count = pack_changed_rows(
                self._address, self._marks, owned.start, rows.stop, self._workers, *parcel
            )
            parcels.append(parcel.first(count))
        return parcels

    def combine(self, parcels: Sequence[Parcel]) -> Parcel:
        """Parcels come in the order of the workers, which makes the sums repeatable."""
        rows = np.concatenate([parcel.rows for parcel in parcels])
        row_bytes = self._table.strides[0]
        addresses = np.concatenate(
            [p.values.ctypes.data + row_bytes * np.arange(len(p.rows)) for p in parcels]
        )
        news = Parcel.empty(len(rows), self._table)
        change, order = np.empty(row_bytes // 4, np.float32), np.argsort(rows, kind="stable")
        return news.first(
            combine_rows(self._agreed, self._workers, addresses, rows, order, change, *news)
        )

    def adopt(self, news: Sequence[Parcel]) -> None:
        for parcel in news:
            unpack_rows(self._address, self._marks, *parcel)


def merge_rows(
    replicas: Sequence[Replica], rows: int, row_bytes: int, team: Team, each: Each
) -> int:
    """Make the first rows the same in all replicas. Returns the bytes sent to other ranks."""
    local, workers = len(replicas), len(replicas) * team.size
    batch, sent = max(_BATCH_BYTES // row_bytes // workers, 16) * workers, 0
    for start in range(0, rows, batch):
        span = range(start, min(start + batch, rows))
        changes = list(each(Replica.changes, replicas, [span] * local))
        outgoing = [[own[rank * local :][:local] for own in changes] for rank in range(team.size)]
        by_owner = zip(*chain.from_iterable(team.exchange(outgoing)), strict=True)
        news = list(each(Replica.combine, replicas, by_owner))
        list(each(Replica.adopt, replicas, [list(chain.from_iterable(team.gather(news)))] * local))
        del outgoing[team.rank]
        sent += sum(parcel.size for for_rank in outgoing for own in for_rank for parcel in own)
        sent += sum(parcel.size for parcel in news) * (team.size - 1)
    return sent
