"""The word-context matrix of a corpus or of listed pairs, summed in batches on threads.

Each batch is added to the latest partial sums, as far as they are not much larger than it, so
a cell is rewritten only a logarithmic number of times. Which sums are added when follows from
the data alone. So the result is the same, bit for bit, for any threads and any memory.
"""

import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.corpus.encoded import Data
from wv_cli.corpus.pair_rows import PairRows
from wv_cli.counts.cells import Band, Budget, CellArray, CellMatrix, concatenated, cut_rows
from wv_cli.kernels.cooccurrence import CELL, Occurrences, group_by_key, new_accumulator, sum_rows
from wv_cli.runtime.progress import Advance, log, stage
from wv_cli.runtime.workers import in_threads
from wv_cli.settings.training import Settings

_SMALLEST_BATCH, _LARGEST_BATCH = 1 << 20, 1 << 22
_TERMS_PER_TASK = 1 << 19
_USUAL_WINDOW = 10  # a wider one is first cut to the longest sentence
_NO_IDS = np.zeros(0, np.int32)
_PAIRS_PER_BATCH = 1 << 32  # keeps the commonest word's row short enough for Ctrl-C


class _Batch(NamedTuple):
    """Row r gets the pairs around its word, and cells[cell_starts[r]:cell_starts[r + 1]]."""

    size: int  # of the input that it used up
    occurrences: Occurrences
    cells: CellArray
    cell_starts: NDArray[np.int64]


def grouped(
    keys: NDArray[np.int32], distinct: int, offset: int = 0
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Return `starts` and `order`: key k is at order[starts[k]:starts[k + 1]] - offset."""
    starts, order = np.zeros(distinct + 2, np.int64), np.empty(len(keys), np.int32)
    group_by_key(np.ascontiguousarray(keys), offset, starts, order)
    return starts[:-1], order


def batch_of_windows(
    ids: NDArray[np.int32],
    centres: slice,
    words: int,
    weights: NDArray[np.float64],
    backward: float,
) -> _Batch:
    starts, order = grouped(ids[centres], words, centres.start)
    occurrences = Occurrences(ids, starts, order, weights, backward)
    return _Batch(len(order), occurrences, np.zeros(0, CELL), np.zeros_like(starts))


def batch_of_cells(
    size: int, rows: NDArray[np.int32], columns: NDArray[Any], values: Any, height: int
) -> _Batch:
    """`values` are above 0: an array, or one number for all."""
    starts, order = grouped(rows, height)
    cells = np.empty(len(order), CELL)
    cells["column"], cells["value"] = columns[order], values[order] if np.ndim(values) else values
    return _Batch(
        size, Occurrences(_NO_IDS, np.zeros_like(starts), _NO_IDS, np.zeros(0)), cells, starts
    )


def _terms_before(batch: _Batch) -> NDArray[np.int64]:
    """Return, for each row, at least the number of the batch's terms in the rows above it."""
    return batch.cell_starts + batch.occurrences.starts * (2 * len(batch.occurrences.weights))


def _sums(
    batch: _Batch, earlier: list[CellMatrix], columns: int, threads: int, strongest: int = 0
) -> Iterator[tuple[Band, NDArray[np.float64] | None]]:
    """Yield the sum in order. If rows keep only their `strongest` cells, their totals come too."""
    terms_before = sum((matrix.starts for matrix in earlier), _terms_before(batch))
    scratch = threading.local()

    def sum_band(rows: slice) -> tuple[Band, NDArray[np.float64] | None]:
        if not hasattr(scratch, "accumulator"):
            scratch.accumulator = new_accumulator(columns, strongest)
        edges = slice(rows.start, rows.stop + 1)
        parts = [part for matrix in earlier for part in matrix.parts(rows, take=True)]
        starts = np.array([*(matrix.starts[edges] for matrix in earlier), batch.cell_starts[edges]])
        parts.append(batch.cells[starts[-1, 0] : starts[-1, -1]])
        starts -= starts[:, :1].copy()
        starts[1:] += np.cumsum(starts[:-1, -1])[:, None]
        occurrences = batch.occurrences._replace(starts=batch.occurrences.starts[edges])
        cells = np.empty(np.diff(terms_before[edges]).clip(max=strongest or columns).sum(), CELL)
        lengths = np.empty(rows.stop - rows.start, np.int64)
        totals = np.empty(len(lengths)) if strongest else None
        size = sum_rows(
            concatenated(parts), starts, occurrences, scratch.accumulator, cells, lengths, totals
        )
        return Band(rows, lengths, cells[:size].view(np.uint8).copy().view(CELL)), totals

    return in_threads(sum_band, cut_rows(terms_before, _TERMS_PER_TASK), threads, in_order=True)


def _added_up(
    batch: _Batch, earlier: list[CellMatrix], shape: tuple[int, int], budget: Budget, threads: int
) -> CellMatrix:
    total = CellMatrix(shape, budget)
    for band, _ in _sums(batch, earlier, shape[1], threads):
        total.put(band)
    total.close()
    return total


def _all_but_the_last_sum(
    read: Callable[[int, int], _Batch],
    length: int,
    shape: tuple[int, int],
    budget: Budget,
    threads: int,
    advance: Advance,
    smallest: int = 0,
) -> tuple[_Batch, list[CellMatrix]]:
    """Return the last batch, and the partial sums of the others."""
    sums: list[CellMatrix] = []
    done = 0
    while True:
        size = min(max(sum(map(len, sums)), _SMALLEST_BATCH), _LARGEST_BATCH)
        batch = read(done, max(size, smallest))
        if (done := done + batch.size) == length:
            return batch, sums
        terms = int(_terms_before(batch)[-1])
        earlier: list[CellMatrix] = []
        while sums and len(sums[-1]) <= terms + 2 * sum(map(len, earlier)):
            earlier.insert(0, sums.pop())
        sums.append(_added_up(batch, earlier, shape, budget, threads))
        advance(batch.size)
        del batch, earlier  # before the next ones are made


def sum_batches(
    read: Callable[[int, int], _Batch],
    length: int,
    shape: tuple[int, int],
    budget: Budget,
    threads: int,
    advance: Advance,
) -> CellMatrix:
    """`read(start, most)` makes a batch from the next items of an input of `length` above 0."""
    batch, earlier = _all_but_the_last_sum(read, length, shape, budget, threads, advance)
    total = _added_up(batch, earlier, shape, budget, threads)
    advance(batch.size)
    return total


def _windows(
    corpus: Data, window: int, distance: str, backward: float, start: int, most: int
) -> _Batch:
    stop = min(start + min(most, _PAIRS_PER_BATCH // window), len(corpus))
    low = max(start - window, 0)
    ids = corpus.spool.read(low, stop + window)
    reach = window
    if window > _USUAL_WINDOW:
        reach = min(window, np.diff(np.flatnonzero(ids < 0), prepend=0, append=len(ids)).max())
    weights = 1 / np.arange(1, reach + 1) if distance == "harmonic" else np.ones(reach)
    centres = slice(start - low, stop - low)
    return batch_of_windows(ids, centres, len(corpus.vocabulary), weights, backward)


def _listed(data: PairRows, start: int, most: int) -> _Batch:
    rows = data.spool.read(start, start + most // 2)  # a row is much larger than a word's id
    return batch_of_cells(
        len(rows), rows["word"], rows["context"], rows["count"], len(data.vocabulary)
    )


def count_cooccurrences(
    data: Data, *, window: int, distance: str, memory: int, threads: int
) -> CellMatrix:
    """A pair counts 1, or 1/distance if `distance` is "harmonic". Listed pairs bring counts."""
    read, unit = partial(_windows, data, window, distance, 1.0), "words"
    if isinstance(data, PairRows):
        read, unit = partial(_listed, data), "rows"
    shape, budget = (len(data.vocabulary), len(data.contexts)), Budget(memory, data.spool.folder)
    with stage("Counting", len(data), unit) as advance:
        return sum_batches(read, len(data), shape, budget, threads, advance)


def strongest_cooccurrences(
    data: Data, most: int, *, window: int, backward: float, batch: int, memory: int, threads: int
) -> Iterator[tuple[Band, Any]]:
    """Yield each word's `most` strongest contexts, best first, and the totals of all of them.

    A pair counts 1/distance, times `backward` if the context stands before its word. At least
    `batch` words are read at once, and if those are all, no other cell is ever stored.
    """
    read, words = partial(_windows, data, window, "harmonic", backward), len(data.vocabulary)
    budget = Budget(memory, data.spool.folder)
    with stage("Counting", len(data), "words") as advance:
        last, earlier = _all_but_the_last_sum(
            read, len(data), (words, words), budget, threads, advance, batch
        )
        for band, totals in _sums(last, earlier, words, threads, most):
            advance(int(np.ptp(last.occurrences.starts[[band.rows.start, band.rows.stop]])))
            yield band, totals


def counts_of(data: Data, settings: Settings) -> CellMatrix:
    counts = count_cooccurrences(
        data,
        window=settings.window,
        distance=settings.distance,
        memory=settings.memory,
        threads=settings.threads,
    )
    log.info(f"co-occurrences: {len(counts):,} non-zero cells")
    return counts
