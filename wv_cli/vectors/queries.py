"""Neighbours of sums of words, and analogies, for many queries at once."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import Any, Literal

import numpy as np

from wv_cli.base.errors import DataError, OptionError
from wv_cli.vectors.lookup import require_row
from wv_cli.vectors.matrices import (
    inverse,
    is_sparse,
    lengths,
    paired_cosines,
    row_lengths,
    row_slices,
    unit_rows,
)
from wv_cli.vectors.search import Among, Block, RowNumbers, Scores, batches, best_rows, cosines
from wv_cli.vectors.vectors import Matrix, Vectors

Answer = list[tuple[int, float]]  # rows and scores, best first
# The cosine with the sum; 3CosAdd, cos(x, b) − cos(x, a) + cos(x, c); and 3CosMul.
Method = Literal["cos", "add", "mul"]
_CANCELLED = 1e-6  # a sum of unit vectors that is shorter than this is only rounding error
_MUL_EPSILON = 0.001
_SPARE = 4  # candidates beyond k, in case float64 orders near-ties differently


@dataclass(frozen=True)
class Query:
    """The sum of the unit vectors in `plus`, less those in `minus`. None of them is an answer."""

    plus: tuple[int, ...]
    minus: tuple[int, ...] = ()

    @property
    def rows(self) -> tuple[int, ...]:
        return self.plus + self.minus


def _precise_units(vectors: Vectors, rows: Any) -> Any:
    chosen = vectors.matrix[rows].astype(np.float64)
    chosen *= inverse(np.sqrt(np.vecdot(chosen, chosen)))[..., None]
    return chosen


def _signs(queries: Sequence[Query]) -> tuple[RowNumbers, Matrix]:
    """The distinct rows in the queries, and a sparse (queries, rows) matrix of their signs."""
    from scipy.sparse import csr_array

    terms, columns = np.unique([row for q in queries for row in q.rows], return_inverse=True)
    signs = [sign for q in queries for sign in [1] * len(q.plus) + [-1] * len(q.minus)]
    starts = np.cumsum([0, *(len(q.rows) for q in queries)])
    return terms, csr_array((np.array(signs, np.float32), columns, starts))


def _sums(vectors: Vectors, queries: Sequence[Query]) -> Matrix:
    if is_sparse(vectors.matrix):
        terms, signs = _signs(queries)
        return signs @ unit_rows(vectors, terms)
    sums = _precise_units(vectors, [query.plus[0] for query in queries])
    for total, query in zip(sums, queries, strict=True):
        for sign, rows in ((1, query.plus[1:]), (-1, query.minus)):
            for part in row_slices(len(rows), len(total)):
                total += sign * _precise_units(vectors, list(rows[part])).sum(axis=0)
    return sums


def sum_length(vectors: Vectors, query: Query) -> float:
    """The length of the query's sum; 0 if its words cancel out."""
    length = float(row_lengths(_sums(vectors, [query]))[0])
    return length if length >= _CANCELLED else 0.0


def query_row(vectors: Vectors, word: str) -> int:
    row = require_row(vectors, word)
    if lengths(vectors)[row] == 0:
        raise DataError(f"'{word}' has a zero vector, so it has no cosines; ask about another word")
    return row


def sum_query(vectors: Vectors, plus: Sequence[str], minus: Sequence[str] = ()) -> Query:
    if not plus:
        raise DataError("a query needs at least one word")
    query = Query(*(tuple(query_row(vectors, word) for word in words) for words in (plus, minus)))
    if len(query.rows) > 1 and not sum_length(vectors, query):
        words = " ".join([*plus, *(f"-{word}" for word in minus)])
        raise DataError(f"'{words}' sums to a zero vector, which has no cosines; change a word")
    return query


def analogy_query(vectors: Vectors, words: Sequence[str]) -> Query:
    if len(words) != 3:
        raise DataError(
            f"'{' '.join(words)[:80]}' is not three words; give A B C for: A is to B as C is to ?"
        )
    a, b, c = (query_row(vectors, word) for word in words)
    return Query((b, c), (a,))


class _Sum:
    """Scores a word by its dot product with each query's sum, or by their cosine."""

    def __init__(self, vectors: Vectors, queries: Sequence[Query], as_cosine: bool) -> None:
        self._vectors = vectors
        sums = _sums(vectors, queries)
        scale = (inverse(row_lengths(sums)) if as_cosine else np.ones(len(queries)))[:, None]
        self._sums = sums.multiply(scale).tocsr() if is_sparse(sums) else sums * scale
        self._probes, self._mix = self._sums.astype(np.float32), None
        if is_sparse(sums):
            # Sparse products are dear, and analogy questions share their words.
            terms, signs = _signs(queries)
            if len(terms) < len(queries):
                self._probes, self._mix = unit_rows(vectors, terms), signs.multiply(scale).tocsr()
            self._probes = self._probes.tocsc()  # or SciPy would convert them for each block

    def __call__(self, block: Block) -> Scores:
        scores = cosines(self._vectors, self._probes, block)
        return scores if self._mix is None else (self._mix @ scores).astype(np.float32)

    def precisely(self, queries: slice, units: Any) -> Any:
        return np.vecdot(units, self._sums[queries, None])


class _Product:
    """3CosMul (Levy and Goldberg 2014): s(x, b) s(x, c) / (s(x, a) + ε)."""

    def __init__(self, vectors: Vectors, queries: Sequence[Query]) -> None:
        self._vectors = vectors
        self._rows = np.array([query.rows for query in queries])
        terms, places = np.unique(self._rows, return_inverse=True)
        self._probes, self._places = unit_rows(vectors, terms), places.reshape(-1, 3).T

    def _similarity(self, cosine: Any) -> Any:
        # PPMI cosines are never negative, so they need no shift.
        return np.maximum(cosine if is_sparse(self._probes) else (cosine + 1) / 2, 0)

    def __call__(self, block: Block) -> Scores:
        similarity = self._similarity(cosines(self._vectors, self._probes, block))
        b, c, a = self._places
        scores: Scores = similarity[b] * similarity[c] / (similarity + _MUL_EPSILON)[a]
        return scores

    def precisely(self, queries: slice, units: Any) -> Any:
        b, c, a = (
            self._similarity(np.vecdot(units, _precise_units(self._vectors, rows)[:, None]))
            for rows in self._rows[queries].T
        )
        return b * c / (a + _MUL_EPSILON)


def _answer_batch(
    vectors: Vectors, batch: Sequence[Query], k: int, among: Among, method: Method, stop: Event
) -> list[Answer]:
    score = _Product(vectors, batch) if method == "mul" else _Sum(vectors, batch, method == "cos")

    def unless_stopped(block: Block) -> Scores:
        if stop.is_set():
            raise CancelledError
        return score(block)

    rows, scores = best_rows(vectors, unless_stopped, len(batch), _wanted(batch, k), among)
    if not is_sparse(vectors.matrix):
        rows, scores = _rescored(vectors, score, rows)
    best = []
    for query, found, values in zip(batch, rows.tolist(), scores.tolist(), strict=True):
        given = set(query.rows)
        best.append([x for x in zip(found, values, strict=True) if x[0] not in given][:k])
    return best


def _wanted(queries: Sequence[Query], k: int) -> int:
    """How many candidates to find, so that `k` are left without the queries' own words."""
    return k + max((len(set(query.rows)) for query in queries), default=0) + _SPARE


def answers(
    vectors: Vectors,
    queries: Sequence[Query],
    k: int,
    method: Method,
    among: Among = None,
    threads: int = 1,
) -> Iterator[Answer]:
    """Each query's `k` best rows, in the queries' order."""
    if k < 1:
        raise OptionError(f"k must be at least 1, not {k}")
    stop = Event()
    work = partial(_answer_batch, vectors, k=k, among=among, method=method, stop=stop)
    parts = list(batches(vectors, len(queries), _wanted(queries, k), among, threads))
    if threads == 1 or len(parts) < 2:
        for part in parts:
            yield from work(queries[part])
        return
    # In order, and only a little ahead of the reader.
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[list[Answer]]] = deque()
    try:
        for part in parts:
            pending.append(pool.submit(work, queries[part]))
            if len(pending) > threads:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _rescored(vectors: Vectors, score: _Sum | _Product, rows: RowNumbers) -> tuple[Any, Any]:
    """Score the few winners in float64: BLAS rounds differently for each shape of batch."""
    size = vectors.matrix.shape[1]
    scores = np.empty(rows.shape)
    for queries in row_slices(len(rows), rows.shape[1] * size):
        for columns in row_slices(rows.shape[1], size):
            units = _precise_units(vectors, rows[queries, columns])
            scores[queries, columns] = score.precisely(queries, units)
    order = np.lexsort((rows, -scores.round(12)), axis=1)
    return np.take_along_axis(rows, order, 1), np.take_along_axis(scores, order, 1)


def neighbours(
    vectors: Vectors, queries: Sequence[Query], k: int, among: Among = None
) -> list[Answer]:
    """The `k` rows with the highest cosine to each query's sum."""
    return list(answers(vectors, queries, k, "cos", among))


def cosines_to(vectors: Vectors, query: Query, rows: Sequence[int]) -> Answer:
    """The cosine of the query's sum with each of these rows."""
    length = sum_length(vectors, query)
    signs = np.repeat([1, -1], [len(query.plus), len(query.minus)])
    return [
        (row, float(signs @ paired_cosines(vectors, query.rows, [row] * len(signs))) / length)
        for row in rows
    ]


def named(vectors: Vectors, answer: Answer) -> list[tuple[str, float]]:
    return [(vectors.words[row], score) for row, score in answer]
