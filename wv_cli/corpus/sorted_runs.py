"""Sorting more rows than fit in memory. Sorted runs go to disk, and come back in ranges."""

import threading
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.paths import StrPath
from wv_cli.io.spool import Spool
from wv_cli.text.spans import Spans

Numbers = NDArray[np.int64]
_BYTES_PER_MARK = 1 << 14


class SortRows(NamedTuple):
    """Each row has some whole numbers, of which the first is its rank, and some strings."""

    numbers: Numbers  # (rows, columns)
    strings: Sequence[Spans]

    @classmethod
    def joined(cls, parts: Sequence["SortRows"]) -> "SortRows":
        strings = zip(*(part.strings for part in parts), strict=True)
        numbers = np.concatenate([part.numbers for part in parts])
        return cls(numbers, list(map(Spans.joined, strings)))

    @property
    def size(self) -> int:
        return self.numbers.nbytes + sum(len(each.data) for each in self.strings)

    def at(self, places: NDArray[Any]) -> "SortRows":
        return SortRows(self.numbers.take(places, 0), [each.at(places) for each in self.strings])


class _Run(NamedTuple):
    """Every few kilobytes a row is marked, so that a range can be found without reading much."""

    start: int  # in the spool of numbers
    columns: int  # of the rows' own numbers; where each of their strings begins comes after those
    marked_rows: Numbers  # and the number of rows
    marked_ranks: Numbers
    marked_sizes: Numbers  # in bytes, up to the next mark


class SortedRuns:
    """Any threads may add runs, and then read ranges."""

    def __init__(self, folder: StrPath | None, strings: int) -> None:
        self._numbers = Spool(folder, np.int64)
        self._strings = [Spool(folder, np.uint8) for _ in range(strings)]
        self._runs: dict[int, _Run] = {}
        self._lock = threading.Lock()

    def add(self, number: int, rows: SortRows) -> None:
        """Store rows whose ranks ascend. Where ranks tie, runs come in the order of `number`."""
        count, columns = rows.numbers.shape
        if not count:
            return
        table = np.empty((count + 1, columns + len(rows.strings)), np.int64)
        table[:-1, :columns], table[-1, :columns] = rows.numbers, 0
        sizes = np.arange(count + 1) * table.strides[0]
        for column, (spool, own) in enumerate(zip(self._strings, rows.strings, strict=True)):
            edges = own.packed_edges()
            table[:, columns + column] = edges + spool.append(own.packed())
            sizes += edges
        marked = np.unique(
            sizes.searchsorted(np.arange(0, sizes[-1], _BYTES_PER_MARK), "right") - 1
        )
        ranks, marked = table[marked, 0], np.append(marked, count)
        run = _Run(self._numbers.append(table), columns, marked, ranks, np.diff(sizes[marked]))
        with self._lock:
            self._runs[number] = run

    def ranges(self, size: int) -> list[tuple[int | None, int | None]]:
        """Cut the ranks into ranges of about `size` bytes. Rows of one rank are never parted."""
        if not self._runs:
            return []
        ranks = np.concatenate([run.marked_ranks for run in self._runs.values()])
        sizes = np.concatenate([run.marked_sizes for run in self._runs.values()])
        order = ranks.argsort()
        ranks, before = ranks[order], sizes[order].cumsum() - sizes[order]
        # The sizes before each distinct rank do not depend on the order in which runs were added.
        ranks, firsts = np.unique(ranks, return_index=True)
        cuts = ranks[1:][np.diff(before[firsts] // size) > 0]
        return list(pairwise([None, *cuts.tolist(), None]))

    def _part_of(self, run: _Run, lowest: int | None, above: int | None) -> SortRows:
        first = 0 if lowest is None else max(int(run.marked_ranks.searchsorted(lowest)) - 1, 0)
        stop = -1 if above is None else run.marked_ranks.searchsorted(above)
        first, stop = run.marked_rows[first], run.marked_rows[stop]
        width = run.columns + len(self._strings)
        table = self._numbers.read(run.start + first * width, run.start + (stop + 1) * width)
        ranks = (table := table.reshape(-1, width))[:-1, 0]
        first = 0 if lowest is None else int(ranks.searchsorted(lowest))
        table = table[first : (len(ranks) if above is None else ranks.searchsorted(above)) + 1]
        strings = [
            Spans.between(spool.read(edges[0], edges[-1]), edges - edges[0])
            for spool, edges in zip(self._strings, table.T[run.columns :], strict=True)
        ]
        return SortRows(table[:-1, : run.columns], strings)

    def read(self, lowest: int | None, above: int | None) -> SortRows:
        """Return the rows of a range, one run's after another's."""
        runs = (self._runs[number] for number in sorted(self._runs))
        return SortRows.joined([self._part_of(run, lowest, above) for run in runs])
