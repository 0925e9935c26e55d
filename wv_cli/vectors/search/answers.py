"""Neighbours and analogies, for many queries at once."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing
from functools import cache
from itertools import chain
from threading import Event
from typing import Any, Literal

import numpy as np

from wv_cli.base.errors import OptionError
from wv_cli.base.machine import usable_cores
from wv_cli.base.mapping import check_unchanged
from wv_cli.base.threads import in_threads
from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.matrices import lengths
from wv_cli.vectors.rows import dense, inverse, is_sparse, row_lengths, row_slices
from wv_cli.vectors.search.leaders import Scores
from wv_cli.vectors.search.queries import (
    Query,
    Term,
    distinct_terms,
    plain_sums,
    precise_units,
    signs,
    stacked,
    sum_length,
    sums,
    units,
)
from wv_cli.vectors.search.ranking import (
    Among,
    Block,
    RowNumbers,
    batches,
    best_rows,
    cosines,
    nearest_to_all,
    products,
    waits_for_memory,
)

Answer = list[tuple[int, float]]  # rows and scores, best first
# The cosine with the sum; 3CosAdd, cos(x, b) − cos(x, a) + cos(x, c); 3CosMul; and the dot
# product, in which no vector is scaled.
Method = Literal["cos", "add", "mul", "dot"]
_MUL_EPSILON = 0.001
_SPARE = 4  # candidates beyond k, in case float64 orders near-ties differently
_MOST_LEADERS = 1 << 25  # of all words at once: 256 MiB


class _Sum:
    """Scores a word by its dot product with each query's sum, or by their cosine."""

    def __init__(self, vectors: Embedding, queries: Sequence[Query], as_cosine: bool) -> None:
        self._vectors = vectors
        totals = sums(vectors, queries)
        scale = (inverse(row_lengths(totals)) if as_cosine else np.ones(len(queries)))[:, None]
        self._sums = totals.multiply(scale).tocsr() if is_sparse(totals) else totals * scale
        self._probes, self._mix = self._sums.astype(np.float32), None
        if is_sparse(totals):
            # Sparse products are dear, and analogy questions share their words.
            terms, mix = signs(queries)
            if len(terms) < len(queries):
                self._probes, self._mix = units(vectors, terms), mix.multiply(scale).tocsr()
            self._probes = self._probes.tocsc()  # or SciPy would convert them for each block

    def __call__(self, block: Block) -> Scores:
        scores = cosines(self._vectors, self._probes, block)
        return scores if self._mix is None else (self._mix @ scores).astype(np.float32)

    def precisely(self, queries: slice, found: Any) -> Any:
        return np.vecdot(precise_units(found), self._sums[queries, None])


class _Product:
    """3CosMul (Levy and Goldberg 2014): s(x, b) s(x, c) / (s(x, a) + ε)."""

    def __init__(self, vectors: Embedding, queries: Sequence[Query]) -> None:
        self._vectors = vectors
        terms, places = distinct_terms(queries)
        self._units, self._places = units(vectors, terms), np.reshape(places, (-1, 3)).T
        self._probes = self._units.astype(np.float32)

    def _similarity(self, cosine: Any) -> Any:
        # PPMI cosines are never negative, so they need no shift.
        return np.maximum(cosine if is_sparse(self._probes) else (cosine + 1) / 2, 0)

    def __call__(self, block: Block) -> Scores:
        similarity = self._similarity(cosines(self._vectors, self._probes, block))
        b, c, a = self._places
        scores: Scores = similarity[b] * similarity[c] / (similarity + _MUL_EPSILON)[a]
        return scores

    def precisely(self, queries: slice, found: Any) -> Any:
        found = precise_units(found)
        b, c, a = (
            self._similarity(np.vecdot(found, self._units[places, None]))
            for places in self._places[:, queries]
        )
        return b * c / (a + _MUL_EPSILON)


class _Dot:
    def __init__(self, vectors: Embedding, queries: Sequence[Query]) -> None:
        self._vectors = vectors
        self._sums = plain_sums(vectors, queries)
        self._probes = precise_units(self._sums).astype(np.float32)  # the order is the same

    def __call__(self, block: Block) -> Scores:
        return products(self._vectors, self._probes, self._vectors.matrix[block])

    def precisely(self, queries: slice, found: Any) -> Any:
        return np.vecdot(found, self._sums[queries, None])


_Scorer = _Sum | _Product | _Dot


def _scorer(vectors: Embedding, queries: Sequence[Query], method: Method) -> _Scorer:
    if method == "mul":
        return _Product(vectors, queries)
    return _Dot(vectors, queries) if method == "dot" else _Sum(vectors, queries, method == "cos")


def _first_answers(queries: Sequence[Query], rows: RowNumbers, scores: Any, k: int) -> list[Answer]:
    best = []
    for query, found, values in zip(queries, rows.tolist(), scores.tolist(), strict=True):
        given = query.left_out
        best.append([x for x in zip(found, values, strict=True) if x[0] not in given][:k])
    return best


def _wanted(queries: Sequence[Query], k: int) -> int:
    """How many candidates to find, so that `k` are left without the queries' own words."""
    return k + max((len(query.left_out) for query in queries), default=0) + _SPARE


@cache
def _blas_threads() -> int:
    from threadpoolctl import threadpool_info

    pools = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
    return int(min([*pools, usable_cores()]))


def answers(
    vectors: Embedding,
    queries: Sequence[Query],
    k: int,
    method: Method = "cos",
    among: Among = None,
    threads: int = 1,
) -> Iterator[Answer]:
    """Each query's `k` best rows, in the queries' order."""
    if k < 1:
        raise OptionError(f"k must be at least 1, not {k}")
    parts = [
        queries[p] for p in batches(vectors, len(queries), _wanted(queries, k), among, threads)
    ]
    if threads == 1 and method != "mul" and waits_for_memory(vectors, len(queries)):
        threads = _blas_threads()  # in place of those, which `products` leaves idle
    # Threads take a batch each, or else share the blocks of the only one.
    for_batches, for_blocks = (min(threads, len(parts)), 1) if len(parts) > 1 else (1, threads)
    stop = Event()

    def answer(batch: Sequence[Query]) -> list[Answer]:
        score = _scorer(vectors, batch, method)

        def unless_stopped(block: Block) -> Scores:
            if stop.is_set():
                raise CancelledError
            return score(block)

        wanted = _wanted(batch, k)
        rows, scores = best_rows(vectors, unless_stopped, len(batch), wanted, among, for_blocks)
        if not is_sparse(vectors.matrix):
            rows, scores = _rescored(vectors, score, rows)
        check_unchanged(vectors.matrix)
        return _first_answers(batch, rows, scores, k)

    with closing(in_threads(answer, parts, for_batches, in_order=True)) as found:
        try:
            yield from chain.from_iterable(found)
        finally:
            stop.set()


def all_neighbours(vectors: Embedding, k: int, threads: int = 1) -> Iterator[Answer]:
    """What `answers` gives for every word with a non-zero vector, for about half the work."""
    usable, wanted = lengths(vectors) > 0, k + 1 + _SPARE
    if is_sparse(vectors.matrix) or len(vectors) * wanted > _MOST_LEADERS:
        queries = [Query((row,)) for row in np.flatnonzero(usable).tolist()]
        yield from answers(vectors, queries, k, threads=threads)
        return
    for run, nearest in nearest_to_all(vectors, wanted, threads):
        own = np.flatnonzero(usable[run]) + run.start
        score = _Sum(vectors, [Query((row,)) for row in own.tolist()], as_cosine=True)
        rows, scores = _rescored(vectors, score, nearest[usable[run]])
        # As `_first_answers`, but at once: the threads wait while Python runs here.
        others = np.argsort(rows == own[:, None], axis=1, kind="stable")[
            :, : min(k, len(vectors) - 1)
        ]
        best = (np.take_along_axis(found, others, 1).tolist() for found in (rows, scores))
        yield from map(list, map(zip, *best))


def _rescored(vectors: Embedding, score: _Scorer, rows: RowNumbers) -> tuple[Any, Any]:
    """Score the few winners in float64: BLAS rounds differently for each shape of batch."""
    size = vectors.matrix.shape[1]
    scores = np.empty(rows.shape)
    for queries in row_slices(len(rows), rows.shape[1] * size):
        for columns in row_slices(rows.shape[1], size):
            found = vectors.matrix[rows[queries, columns]]
            scores[queries, columns] = score.precisely(queries, found)
    order = np.lexsort((rows, -scores.round(12)), axis=1)
    return np.take_along_axis(rows, order, 1), np.take_along_axis(scores, order, 1)


def cosines_to(vectors: Embedding, query: Query, terms: Sequence[Term]) -> list[float]:
    """The cosine of the query's sum with each term."""
    dots = dense(units(vectors, terms) @ sums(vectors, [query]).T).ravel()
    return [dot / sum_length(vectors, query) for dot in dots.tolist()]


def cosine_between(vectors: Embedding, first: Query, second: Query) -> float:
    a, b = precise_units(dense(sums(vectors, [first, second])))
    return float(a @ b)


def dots_with(vectors: Embedding, query: Query, terms: Sequence[Term]) -> list[float]:
    dots: list[float] = (stacked(vectors, terms) @ plain_sums(vectors, [query])[0]).tolist()
    return dots


def named(vectors: Embedding, answer: Answer) -> list[tuple[str, float]]:
    words = vectors.words
    return [(words[row], score) for row, score in answer]
