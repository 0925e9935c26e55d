"""Exact nearest-neighbour search in bounded memory.

A batch of queries meets the candidates one block at a time. Only scores above a query's k-th
best so far are looked at again, so nearly all of the time goes to matrix products.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.vectors.embedding import Embedding, once_per_vectors
from wv_cli.vectors.matrices import lengths, unit_rows
from wv_cli.vectors.rows import LONGEST, SHORTEST, Matrix, dense, inverse, is_sparse, row_slices

RowNumbers = NDArray[np.intp]
Scores = NDArray[np.floating[Any]]
Block = slice | RowNumbers
Among = RowNumbers | None  # the candidates' rows, ascending; None for every word

_SCORES_PER_BATCH = 1 << 22
_FEWEST_QUERIES, _MOST_QUERIES = 32, 512
_LEAST_BLOCK = 4096


@once_per_vectors
def _inverse_lengths(vectors: Embedding) -> NDArray[np.float32] | None:
    """None if some row is so long or short that float32 products with it are unsafe."""
    found = lengths(vectors)
    if ((found > LONGEST) | ((found < SHORTEST) & (found > 0))).any():
        return None
    return inverse(found).astype(np.float32)


def cosines(vectors: Embedding, queries: Matrix, block: Block) -> Scores:
    """The (queries, block) dot products of float32 queries with unit rows."""
    count, size = queries.shape
    factors = _inverse_lengths(vectors)
    # Scale whichever is smaller, the rows or the scores.
    scale_rows = factors is None or count > size
    rows = unit_rows(vectors, block) if scale_rows else vectors.matrix[block]
    scores: Scores = dense(rows @ queries.T).T if is_sparse(rows) else queries @ rows.T
    if factors is not None and not scale_rows:
        scores *= factors[block]
    return scores


def candidate_count(vectors: Embedding, among: Among) -> int:
    return len(vectors) if among is None else len(among)


def _block_length(vectors: Embedding, k: int, among: Among) -> int:
    if is_sparse(vectors.matrix):  # a frequent word's row is long, and Ctrl-C waits for a block
        length = max(_LEAST_BLOCK // 4, 64 * k)
    else:
        length = min(max(_LEAST_BLOCK, 64 * k), 2 * _SCORES_PER_BATCH // vectors.matrix.shape[1])
    return max(1, min(length, candidate_count(vectors, among)))


def batches(
    vectors: Embedding, queries: int, k: int, among: Among, threads: int = 1
) -> Iterator[slice]:
    """Cut the queries into runs that `best_rows` can take at once, enough for every thread."""
    width = max(_block_length(vectors, k, among), min(k, len(vectors)))
    if not is_sparse(vectors.matrix):
        width = max(width, vectors.matrix.shape[1])
    share = max(-(-queries // threads), _FEWEST_QUERIES)
    return row_slices(queries, 1, min(share, _MOST_QUERIES, _SCORES_PER_BATCH // max(width, 1)))


def _floor(scores: Scores, k: int) -> Scores:
    """A column of values that `k` of each row's scores reach, and few more."""
    count, width = scores.shape
    if (groups := width // (16 * k)) > 1:  # the best of each group is cheaper to rank
        scores = scores[:, : groups * 16 * k].reshape(count, groups, -1).max(axis=1)
    return np.partition(scores, -k, axis=1)[:, -k, None]


def best_rows(
    vectors: Embedding, score: Callable[[Block], Scores], queries: int, k: int, among: Among
) -> tuple[RowNumbers, Scores]:
    """Each query's `k` best rows and scores (or all, if fewer), best first, ties in file order."""
    total = candidate_count(vectors, among)
    k = min(k, total)
    best = np.full((queries, k), -np.inf, np.float32)
    places = np.zeros((queries, k), np.intp)
    for part in row_slices(total, 1, _block_length(vectors, k, among)):
        scores = score(part if among is None else among[part])
        width = scores.shape[1]
        if part.start == 0 and width > k:
            better = scores >= _floor(scores, k)
        else:
            better = scores > best[:, -1:]
        query, column = np.divmod(np.flatnonzero(better), width)
        if not len(query):
            continue
        # Line the newcomers up behind each query's best, then sort and cut.
        counts = np.bincount(query, minlength=queries)
        slot = k + np.arange(len(query)) - (np.cumsum(counts) - counts)[query]
        merged = np.full((queries, k + counts.max()), -np.inf, np.float32)
        merged_places = np.zeros(merged.shape, np.intp)
        merged[:, :k], merged_places[:, :k] = best, places
        merged[query, slot] = scores[query, column]
        merged_places[query, slot] = column + part.start
        order = np.argsort(-merged, axis=1, kind="stable")[:, :k]
        best = np.take_along_axis(merged, order, axis=1)
        places = np.take_along_axis(merged_places, order, axis=1)
    return (places if among is None else among[places]), best
