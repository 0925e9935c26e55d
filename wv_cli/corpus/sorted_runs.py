"""Sorting more Python values than fit in memory: sorted runs go to a spool, and are merged."""

import heapq
import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from wv_cli.base.inputs import StrPath
from wv_cli.base.spool import Spool

_CHUNKS_PER_RUN = 1024  # so that a chunk from each of as many runs takes the memory of one run


class SortedRuns:
    def __init__(self, folder: StrPath | None, size_of: Callable[[Any], int], memory: int) -> None:
        self._spool, self._size_of, self._memory = Spool(folder, np.uint8), size_of, memory

    def _batches(self, items: Iterable[Any], most: int) -> Iterator[tuple[list[Any], bool]]:
        """Each with whether it is full, as all but the last are."""
        batch, size = [], 0
        for item in items:
            batch.append(item)
            size += self._size_of(item)
            if size >= most:
                yield batch, True
                batch.clear()
                size = 0
        yield batch, False

    def _stored(self, run: list[Any]) -> Iterator[Any]:
        places = []
        for chunk, _ in self._batches(run, self._memory // _CHUNKS_PER_RUN):
            data = np.frombuffer(pickle.dumps(chunk), np.uint8)
            start = self._spool.append(data)
            places.append((start, start + len(data)))
        return (item for place in places for item in pickle.loads(self._spool.read(*place).data))

    def sorted(self, items: Iterable[Any]) -> Iterator[Any]:
        runs: list[Iterable[Any]] = []
        for run, is_full in self._batches(items, self._memory):
            run.sort()
            runs.append(self._stored(run) if is_full or runs else run)
        del run
        yield from heapq.merge(*runs)
