"""Neighbours and analogies, for many queries at once."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing
from functools import partial
from itertools import chain
from threading import Event
from typing import Any, Literal

import numpy as np

from wv_cli.base.errors import OptionError
from wv_cli.base.mapping import check_unchanged
from wv_cli.base.threads import in_threads
from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.rows import dense, inverse, is_sparse, row_lengths, row_slices
from wv_cli.vectors.search.queries import (
    Query,
    Term,
    distinct_terms,
    precise_units,
    signs,
    sum_length,
    sums,
    units,
)
from wv_cli.vectors.search.ranking import (
    Among,
    Block,
    RowNumbers,
    Scores,
    batches,
    best_rows,
    cosines,
)

Answer = list[tuple[int, float]]  # rows and scores, best first
# The cosine with the sum; 3CosAdd, cos(x, b) − cos(x, a) + cos(x, c); and 3CosMul.
Method = Literal["cos", "add", "mul"]
_MUL_EPSILON = 0.001
_SPARE = 4  # candidates beyond k, in case float64 orders near-ties differently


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
        return np.vecdot(found, self._sums[queries, None])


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
        b, c, a = (
            self._similarity(np.vecdot(found, self._units[places, None]))
            for places in self._places[:, queries]
        )
        return b * c / (a + _MUL_EPSILON)


def _answer_batch(
    vectors: Embedding, batch: Sequence[Query], k: int, among: Among, method: Method, stop: Event
) -> list[Answer]:
    score = _Product(vectors, batch) if method == "mul" else _Sum(vectors, batch, method == "cos")

    def unless_stopped(block: Block) -> Scores:
        if stop.is_set():
            raise CancelledError
        return score(block)

    rows, scores = best_rows(vectors, unless_stopped, len(batch), _wanted(batch, k), among)
    if not is_sparse(vectors.matrix):
        rows, scores = _rescored(vectors, score, rows)
    check_unchanged(vectors.matrix)
    best = []
    for query, found, values in zip(batch, rows.tolist(), scores.tolist(), strict=True):
        given = query.left_out
        best.append([x for x in zip(found, values, strict=True) if x[0] not in given][:k])
    return best


def _wanted(queries: Sequence[Query], k: int) -> int:
    """How many candidates to find, so that `k` are left without the queries' own words."""
    return k + max((len(query.left_out) for query in queries), default=0) + _SPARE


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
    stop = Event()
    work = partial(_answer_batch, vectors, k=k, among=among, method=method, stop=stop)
    parts = [
        queries[p] for p in batches(vectors, len(queries), _wanted(queries, k), among, threads)
    ]
    with closing(in_threads(work, parts, min(threads, len(parts) or 1), in_order=True)) as found:
        try:
            yield from chain.from_iterable(found)
        finally:
            stop.set()


def _rescored(vectors: Embedding, score: _Sum | _Product, rows: RowNumbers) -> tuple[Any, Any]:
    """Score the few winners in float64: BLAS rounds differently for each shape of batch."""
    size = vectors.matrix.shape[1]
    scores = np.empty(rows.shape)
    for queries in row_slices(len(rows), rows.shape[1] * size):
        for columns in row_slices(rows.shape[1], size):
            found = precise_units(vectors.matrix[rows[queries, columns]])
            scores[queries, columns] = score.precisely(queries, found)
    order = np.lexsort((rows, -scores.round(12)), axis=1)
    return np.take_along_axis(rows, order, 1), np.take_along_axis(scores, order, 1)


def cosines_to(vectors: Embedding, query: Query, terms: Sequence[Term]) -> list[float]:
    """The cosine of the query's sum with each term."""
    dots = dense(units(vectors, terms) @ sums(vectors, [query]).T).ravel()
    return [dot / sum_length(vectors, query) for dot in dots.tolist()]


def named(vectors: Embedding, answer: Answer) -> list[tuple[str, float]]:
    return [(vectors.words[row], score) for row, score in answer]
