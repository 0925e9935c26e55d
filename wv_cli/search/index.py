"""The `Index`: exact search for the best k rows, in bounded memory.

A batch of queries meets the rows one block at a time, in float32. Only scores above a query's
k-th best so far are looked at again, so nearly all of the time goes to matrix products. The few
winners are then scored in float64, since BLAS rounds differently for each shape of batch.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing
from copy import copy
from functools import cache, partial
from itertools import chain, combinations
from threading import Event
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.mapping import check_unchanged
from wv_cli.runtime.machine import fits_in_memory, usable_cores
from wv_cli.runtime.workers import in_threads
from wv_cli.search.top_k import Ranked, Scores, TopK, highest
from wv_cli.vectors.rows import (
    LONGEST,
    SHORTEST,
    Floats,
    Matrix,
    RowNumbers,
    Rows,
    dense,
    inverse,
    is_sparse,
    precise_units,
    row_slices,
    rows_at,
    scaled,
)

if TYPE_CHECKING:
    from wv_cli.search.screen import Screen

Among = RowNumbers | None  # the candidates' rows, ascending; None for all
Exclude = Sequence[Collection[int]] | None  # for each query, the rows that are no answer

_SCORES_PER_BATCH = 1 << 22
_FEWEST_QUERIES, _MOST_QUERIES = 32, 512
_LEAST_BLOCK = 4096
_TILE = 1024
_CACHED_CELLS = 1 << 23  # a larger matrix comes from memory for every query
_STREAMS = 4
_FEW_QUERIES = 3
_SPARE = 4  # candidates beyond k, in case float64 orders near-ties differently
_MOST_HELD = 1 << 25  # candidates of all rows at once: 256 MiB
_CELLS_AT_ONCE = 1 << 18  # of the winners, in float64
_STEPS_PER_UNIT = 1e12  # scores that round to the same step are tied
_QUERIES_BEFORE_SCREENING = 8
_MOST_SCREENED = 256  # candidates, which are kept in order one by one


class Answer(NamedTuple):
    """Rows come best first, with ties in the order of the rows."""

    rows: RowNumbers
    scores: Scores

    def named(self, names: Sequence[str]) -> list[tuple[str, float]]:
        rows, scores = self.rows.tolist(), self.scores.tolist()
        return [(names[row], score) for row, score in zip(rows, scores, strict=True)]


class Boosts(NamedTuple):
    """Cells whose score s becomes ln(exp(s) + exp(log)), in the order of row, then query."""

    queries: NDArray[np.intp]
    rows: RowNumbers
    logs: NDArray[np.float64]

    def add_to_block(self, scores: Scores, block: slice) -> None:
        own = slice(*self.rows.searchsorted([block.start, block.stop]))
        cells = self.queries[own], self.rows[own] - block.start
        old, logs = scores[cells], self.logs[own].astype(np.float32)
        # As np.logaddexp, which takes one number at a time.
        scores[cells] = np.maximum(old, logs) + np.log1p(np.exp(-np.abs(old - logs).clip(max=80)))

    def add_to_winners(self, scores: Scores, rows: RowNumbers) -> None:
        """Both are (queries, k)."""
        keys, count = self.rows * len(rows) + self.queries, len(rows)
        wanted = rows * count + np.arange(count)[:, None]
        places = keys.searchsorted(wanted).clip(max=len(keys) - 1)
        are_here = keys[places] == wanted
        scores[are_here] = np.logaddexp(scores[are_here], self.logs[places[are_here]])


class Scoring(Protocol):
    """How a batch of queries scores rows."""

    def roughly(self, products: Callable[[Matrix], Scores]) -> Scores:
        """Return the scores as (queries, block).

        `products` multiplies any float32 vectors with the block's rows.
        """

    def precisely(self, queries: slice, found: Any) -> Scores:
        """Return the scores of some queries, given their (queries, k, size) winners in float64."""

    def screened(self, screen: "Screen", k: int, barred: RowNumbers) -> Ranked | None:
        """Return the best rows of the only query, unless the screen cannot find them sooner."""


class DotProducts:
    boosts: Boosts | None = None

    def __init__(self, queries: Matrix, boosts: Boosts | None = None) -> None:
        self.boosts = boosts
        self._queries, self._probes = queries, queries.astype(np.float32)
        if is_sparse(queries):
            self._probes = queries.tocsc()  # or SciPy would convert them for each block

    def roughly(self, products: Callable[[Matrix], Scores]) -> Scores:
        return products(self._probes)

    def precisely(self, queries: slice, found: Any) -> Scores:
        scores: Scores = np.vecdot(found, self._queries[queries, None])
        return scores

    def screened(self, screen: "Screen", k: int, barred: RowNumbers) -> Ranked | None:
        return None if self.boosts else screen.best(self._probes[0], k, barred)


@cache
def _blas_threads() -> int:
    from threadpoolctl import threadpool_info

    pools = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
    return int(min([*pools, usable_cores()]))


def barring_zeros(lengths: NDArray[np.float64]) -> Floats | None:
    """Return a bias under which a row of zeros is no answer, if there is such a row."""
    return None if lengths.all() else np.where(lengths, 0, -np.inf).astype(np.float32)


class Index:
    """Rows that may be dense, mapped or sparse. With their `lengths`, each counts at length 1.

    Sparse rows that are stored by column are an inverted index: a query reads only its own terms.
    """

    def __init__(
        self, rows: Rows, lengths: NDArray[np.float64] | None = None, bias: Floats | None = None
    ) -> None:
        self._rows, self._lengths, self._bias = rows, lengths, bias
        self._count, self._size = rows.shape
        self._numbers: Among = None  # that its rows have in the index that it was taken from
        self._narrowed: tuple[RowNumbers, Index] | None = None  # for the last `among`
        self._screen: Screen | None = None
        self._asked_singly = 0
        self._factors = None  # unless some row is so long or short that float32 is unsafe
        if (
            lengths is not None
            and not ((lengths > LONGEST) | (inverse(lengths) > 1 / SHORTEST)).any()
        ):
            self._factors = inverse(lengths).astype(getattr(rows, "dtype", np.float32))

    def top(
        self,
        queries: Matrix,
        k: int,
        among: Among = None,
        exclude: Exclude = None,
        threads: int = 1,
    ) -> Iterator[Answer]:
        """Yield, for each row of `queries` in turn, the `k` best rows by dot product plus bias."""
        count = queries.shape[0]
        return self.top_by(
            lambda part: DotProducts(queries[part]), count, k, among, exclude, threads
        )

    def top_by(
        self,
        scoring_of: Callable[[slice], Scoring],
        count: int,
        k: int,
        among: Among = None,
        exclude: Exclude = None,
        threads: int = 1,
    ) -> Iterator[Answer]:
        """Do as `top` does, for `count` queries that `scoring_of` makes a batch at a time."""
        index, stop = self._among(among), Event()
        wanted = min(k + _SPARE, index._count)
        width = max(index._block_length(wanted), wanted, 0 if is_sparse(self._rows) else self._size)
        share = min(max(-(-count // threads), _FEWEST_QUERIES), _MOST_QUERIES)
        parts = list(row_slices(count, 1, min(share, _SCORES_PER_BATCH // width)))
        if threads == 1 and index._waits_for_memory(count):
            threads = _blas_threads()  # in place of those, which `_products` leaves idle
        # Threads take a batch each, or else share the blocks of the only one.
        for_batches, for_blocks = (min(threads, len(parts)), 1) if len(parts) > 1 else (1, threads)

        def answer(part: slice) -> list[Answer]:
            scoring, barred = scoring_of(part), index._places(exclude[part] if exclude else ())
            best = TopK(part.stop - part.start, wanted)
            boosts = index._own(scoring.boosts) if isinstance(scoring, DotProducts) else None

            def search(block: slice) -> None:
                if stop.is_set():
                    raise CancelledError
                scores = scoring.roughly(partial(index._products, block))
                if index._bias is not None:
                    scores += index._bias[block]
                if boosts:
                    boosts.add_to_block(scores, block)
                queries, places = barred[:, (barred[1] >= block.start) & (barred[1] < block.stop)]
                scores[queries, places - block.start] = -np.inf
                best.offer(scores, slice(None), block.start)

            blocks = index._blocks(part.stop - part.start, wanted)
            list(in_threads(search, blocks, min(for_blocks, len(blocks))))
            return index._answers(scoring, *best.ranked(), k, boosts)

        with closing(in_threads(answer, parts, for_batches, in_order=True)) as found:
            try:
                yield from chain.from_iterable(found)
            finally:
                stop.set()

    def top_of_one(
        self, scoring: Scoring, k: int, among: Among, exclude: Collection[int]
    ) -> Answer:
        """Do as `top_by` does for one query. Asked again and again, it loads Numba to be faster."""
        index = self._among(among)
        wanted = min(k + _SPARE, index._count)
        if wanted <= _MOST_SCREENED:
            index._asked_singly += 1
            if index._asked_singly == _QUERIES_BEFORE_SCREENING:
                index._screen = index._new_screen()
            if screen := index._screen:
                barred = np.array(list(exclude), np.intp)
                if index is not self:
                    places, are_here = index._found(barred)
                    barred = places[are_here]
                if ranked := scoring.screened(screen, wanted, barred):
                    return index._answers(scoring, *ranked, k)[0]
        [answer] = self.top_by(lambda _: scoring, 1, k, among, [exclude])
        return answer

    def _new_screen(self) -> "Screen | None":
        """Only cosines have one: rows in an array, whose bias does nothing but bar some."""
        rows, count = self._rows, self._count
        is_array = isinstance(rows, np.ndarray) and rows.dtype == "f4" and rows.strides[1] == 4
        if not is_array or self._factors is None or not fits_in_memory(2 * count * self._size):
            return None
        factors = self._factors[:count]
        if self._bias is not None:
            if np.any(self._bias[self._bias > -np.inf]):
                return None
            factors = factors * (self._bias[:count] == 0)
        from wv_cli.search.screen import Screen

        check_unchanged(rows)
        return Screen(rows[:count], factors, _blas_threads())

    def neighbours(self, k: int, threads: int = 1) -> Iterator[Answer]:
        """Yield, for each row in turn, the `k` others with the highest cosines.

        cos(a, b) = cos(b, a), so each product of two runs of rows serves both.
        """
        count, wanted = self._count, min(k + _SPARE, self._count)
        if is_sparse(self._rows) or count * wanted > _MOST_HELD:
            own = [(row,) for row in range(count)]
            yield from self.top_by(self._as_queries, count, k, None, own, threads)
            return
        best, runs = TopK(count, wanted), list(row_slices(count, 1, _TILE))

        def search(tile: tuple[slice, slice]) -> tuple[slice, slice]:
            first, second = tile
            scores = self._units(first) @ self._units(second).T
            if self._bias is not None:  # A barred row is barred on both sides.
                scores += self._bias[first, None] + self._bias[second]
            if first == second:
                np.fill_diagonal(scores, -np.inf)
            else:
                best.offer(scores.T, second, first.start)
            best.offer(scores, first, second.start)
            return tile

        # Words of like frequency tend to be near, so a run's own words set a high floor early.
        list(in_threads(search, zip(runs, runs, strict=True), threads))
        with closing(in_threads(search, combinations(runs, 2), threads, in_order=True)) as tiles:
            for first, second in chain(tiles, zip(runs[-1:], runs[-1:], strict=True)):
                if second == runs[-1]:  # `first` has now met every run
                    yield from self._answers(self._as_queries(first), *best.ranked(first), k)

    def neighbour_sets(self, part: slice, k: int) -> RowNumbers:
        """Return, for each of these rows, the `k` others with the highest cosines, in no order."""
        cosines = self._products(slice(0, self._count), self._units(part))
        np.fill_diagonal(cosines[:, part], -np.inf)
        return np.array([highest(row, k) for row in cosines])

    def _units(self, part: slice) -> Matrix:
        assert self._lengths is not None
        return scaled(self._rows[part], inverse(self._lengths[part]))

    def _as_queries(self, part: slice) -> Scoring:
        is_dense = not is_sparse(self._rows)
        return DotProducts(precise_units(self._rows[part]) if is_dense else self._units(part))

    def _among(self, among: Among) -> "Index":
        """The first rows are searched in place, a few others in a copy, and many behind a mask."""
        if among is None:
            return self
        if (last := self._narrowed) is not None and last[0] is among:
            return last[1]
        if among[-1] == len(among) - 1:
            (index := copy(self))._count = len(among)
        elif 2 * len(among) <= self._count:
            lengths, bias = (None if a is None else a[among] for a in (self._lengths, self._bias))
            (index := Index(self._rows[among], lengths, bias))._numbers = among  # type: ignore[arg-type]
        else:
            mask = np.full(self._count, -np.inf, np.float32)
            mask[among] = 0 if self._bias is None else self._bias[among]
            (index := copy(self))._bias = mask
        index._narrowed, self._narrowed = None, (among, index)
        index._screen, index._asked_singly = None, 0
        return index

    def _found(self, rows: RowNumbers) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Return the places here of rows of the whole index, and which of them are candidates."""
        if self._numbers is not None:
            places = self._numbers.searchsorted(rows)
            return places, self._numbers.take(places, mode="clip") == rows
        are_here = rows < self._count
        if self._bias is not None:
            are_here &= self._bias.take(rows, mode="clip") > -np.inf
        return rows, are_here

    def _places(self, excluded: Sequence[Collection[int]]) -> NDArray[np.intp]:
        """Return (2, cells): each query, and the place here of a row that it excludes."""
        queries = np.arange(len(excluded)).repeat(np.fromiter(map(len, excluded), np.intp))
        if excluded and all(isinstance(each, np.ndarray) for each in excluded):
            rows: RowNumbers = np.concatenate(excluded)  # type: ignore[arg-type]
        else:
            rows = np.fromiter(chain.from_iterable(excluded), np.intp)
        places, are_here = self._found(rows)
        return np.array([queries[are_here], places[are_here]])

    def _own(self, boosts: Boosts | None) -> Boosts | None:
        """Return those of the candidates, by their places here."""
        if boosts is None:
            return None
        places, kept = self._found(boosts.rows)
        return Boosts(boosts.queries[kept], places[kept], boosts.logs[kept]) if kept.any() else None

    def _block_length(self, k: int) -> int:
        if getattr(self._rows, "format", None) == "csc":
            return self._count
        if is_sparse(self._rows):  # a frequent word's row is long, and Ctrl-C waits for a block
            return min(max(_LEAST_BLOCK // 4, 64 * k), self._count)
        return max(
            min(max(_LEAST_BLOCK, 64 * k), 2 * _SCORES_PER_BATCH // self._size, self._count), 1
        )

    def _blocks(self, queries: int, k: int) -> list[slice]:
        length = self._block_length(k)
        if isinstance(self._rows, np.ndarray) and queries == 1:
            length = max(length, _CACHED_CELLS // self._size)  # these need no copy
        return list(row_slices(self._count, 1, length))

    def _waits_for_memory(self, queries: int) -> bool:
        """Return whether reading the rows takes longer than multiplying them."""
        is_large = self._count * self._size > _CACHED_CELLS
        return queries == 1 and is_large and not is_sparse(self._rows)

    def _products(self, block: slice, queries: Matrix) -> Scores:
        # Scale whichever is smaller, the rows or the scores.
        scale_rows = self._lengths is not None and (
            self._factors is None or queries.shape[0] > self._size
        )
        if scale_rows:
            rows = self._units(block)
        else:
            is_all = is_sparse(self._rows) and block == slice(0, self._rows.shape[0])
            rows = self._rows if is_all else self._rows[block]
        if is_sparse(rows):
            scores = dense(rows @ queries.T).T
        elif self._waits_for_memory(queries.shape[0]):
            # BLAS reads a few rows side by side. If they lie far apart, each starts a long stream
            # that the CPU can prefetch, which nearly doubles the speed.
            length = len(rows) // _STREAMS
            apart = rows[: _STREAMS * length].reshape(_STREAMS, length, self._size).swapaxes(0, 1)
            scores = np.append((apart @ queries[0]).T, rows[_STREAMS * length :] @ queries[0])[None]
        elif 1 < len(queries) <= _FEW_QUERIES:  # BLAS would first copy the rows, to pack them
            scores = np.array([rows @ query for query in queries])
        else:
            scores = np.asarray(queries @ rows.T)
        if self._factors is not None and not scale_rows:
            scores *= self._factors[block]
        return scores.astype(np.float32, copy=False)

    def _precise_scores(self, scoring: Scoring, rows: RowNumbers, queries: slice) -> Scores:
        found = rows_at(self._rows, rows)
        found = found.astype(float) if self._lengths is None else precise_units(found)
        return scoring.precisely(queries, found)

    def _answers(
        self,
        scoring: Scoring,
        rows: RowNumbers,
        rough: Scores,
        k: int,
        boosts: Boosts | None = None,
    ) -> list[Answer]:
        scores = rough
        if not is_sparse(self._rows):
            if rows.size * self._size <= _CELLS_AT_ONCE:
                scores = self._precise_scores(scoring, rows, slice(None))
            else:
                scores = np.empty(rows.shape)
                for queries in row_slices(len(rows), rows.shape[1] * self._size, _CELLS_AT_ONCE):
                    for columns in row_slices(rows.shape[1], self._size, _CELLS_AT_ONCE):
                        cells = queries, columns
                        scores[cells] = self._precise_scores(scoring, rows[cells], queries)
            if self._bias is not None:
                scores += self._bias[rows]
            if boosts:
                boosts.add_to_winners(scores, rows)
            scores[rough == -np.inf] = -np.inf
            order = np.lexsort((rows, np.rint(scores * -_STEPS_PER_UNIT)))[:, :k]
            if len(rows) > 1:
                order += np.arange(0, rows.size, rows.shape[1])[:, None]
            rows, scores = rows.take(order), scores.take(order)
        check_unchanged(self._rows)
        rows = rows if self._numbers is None else self._numbers[rows]
        return [_without_gaps(rows[query, :k], scores[query, :k]) for query in range(len(rows))]


def _without_gaps(rows: RowNumbers, scores: Scores) -> Answer:
    """Where there were too few candidates, the last scores are -inf."""
    if len(scores) and not scores[-1] > -np.inf:
        end = np.count_nonzero(scores > -np.inf)
        return Answer(rows[:end], scores[:end])
    return Answer(rows, scores)
