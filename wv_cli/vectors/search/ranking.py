"""Exact nearest-neighbour search in bounded memory.

A batch of queries meets the candidates one block at a time. Only scores above a query's k-th
best so far are looked at again, so nearly all of the time goes to matrix products.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain, combinations

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import DataError
from wv_cli.base.threads import in_threads
from wv_cli.vectors.embedding import Embedding, once_per_vectors
from wv_cli.vectors.matrices import lengths, unit_rows
from wv_cli.vectors.rows import LONGEST, SHORTEST, Matrix, dense, inverse, is_sparse, row_slices
from wv_cli.vectors.search.leaders import Leaders, Scores

RowNumbers = NDArray[np.intp]
Block = slice | RowNumbers
Among = RowNumbers | None  # the candidates' rows, ascending; None for every word

_SCORES_PER_BATCH = 1 << 22
_FEWEST_QUERIES, _MOST_QUERIES = 32, 512
_LEAST_BLOCK = 4096
_TILE = 1024
_CACHED_CELLS = 1 << 23  # a larger matrix comes from memory for every query
_STREAMS = 4


@once_per_vectors
def _inverse_lengths(vectors: Embedding) -> NDArray[np.float32] | None:
    """None if some row is so long or short that float32 products with it are unsafe."""
    found = lengths(vectors)
    if ((found > LONGEST) | ((found < SHORTEST) & (found > 0))).any():
        return None
    return inverse(found).astype(np.float32)


def waits_for_memory(vectors: Embedding, queries: int) -> bool:
    """Whether reading the rows takes longer than multiplying them."""
    count, size = vectors.matrix.shape
    return queries == 1 and not is_sparse(vectors.matrix) and count * size > _CACHED_CELLS


def products(vectors: Embedding, queries: Matrix, rows: Matrix) -> Scores:
    """The (queries, rows) dot products with some of the vectors' rows."""
    if not waits_for_memory(vectors, queries.shape[0]):
        return dense(rows @ queries.T).T if is_sparse(rows) else np.asarray(queries @ rows.T)
    # BLAS reads a few rows side by side. If they lie far apart, each starts a long stream that
    # the CPU can prefetch, which nearly doubles the speed. These small products use one thread.
    length, size = len(rows) // _STREAMS, rows.shape[1]
    apart = rows[: _STREAMS * length].reshape(_STREAMS, length, size).swapaxes(0, 1)
    return np.append((apart @ queries[0]).T, rows[_STREAMS * length :] @ queries[0])[None]


def cosines(vectors: Embedding, queries: Matrix, block: Block) -> Scores:
    """The (queries, block) dot products of float32 queries with unit rows."""
    count, size = queries.shape
    factors = _inverse_lengths(vectors)
    # Scale whichever is smaller, the rows or the scores.
    scale_rows = factors is None or count > size
    rows = unit_rows(vectors, block) if scale_rows else vectors.matrix[block]
    scores = products(vectors, queries, rows)
    if factors is not None and not scale_rows:
        scores *= factors[block]
    return scores


def allowed_rows(vectors: Embedding, top: int | None, listed: Among, name: str) -> Among:
    """Those of the listed rows, or of all, that are among the first `top`."""
    end = min(top or len(vectors), len(vectors))
    if listed is None:
        return None if end == len(vectors) else np.arange(end)
    if listed.min() >= end:
        raise DataError(f"no word of {name} is among the first {end}; raise `top`")
    return np.unique(listed[listed < end])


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


def _blocks(vectors: Embedding, queries: int, k: int, among: Among) -> list[slice]:
    length = _block_length(vectors, k, among)
    if among is None and isinstance(vectors.matrix, np.ndarray) and queries == 1:
        length = max(length, _CACHED_CELLS // vectors.matrix.shape[1])  # these need no copy
    return list(row_slices(candidate_count(vectors, among), 1, length))


def best_rows(
    vectors: Embedding,
    score: Callable[[Block], Scores],
    queries: int,
    k: int,
    among: Among,
    threads: int = 1,
) -> tuple[RowNumbers, Scores]:
    """Each query's `k` best rows and scores (or all, if fewer), best first, ties in file order."""
    leaders = Leaders(queries, min(k, candidate_count(vectors, among)))

    def search(part: slice) -> None:
        leaders.offer(score(part if among is None else among[part]), slice(None), part.start)

    blocks = _blocks(vectors, queries, k, among)
    for _ in in_threads(search, blocks, min(threads, len(blocks) or 1)):
        pass
    places, scores = leaders.ranked()
    return (places if among is None else among[places]), scores


def nearest_to_all(vectors: Embedding, k: int, threads: int) -> Iterator[tuple[slice, RowNumbers]]:
    """For each run of dense rows in turn, the `k` rows with the highest cosines.

    cos(a, b) = cos(b, a), so each product of two runs serves both, and half of them are saved.
    """
    leaders = Leaders(len(vectors), min(k, len(vectors)))
    runs = list(row_slices(len(vectors), 1, _TILE))

    def search(tile: tuple[slice, slice]) -> tuple[slice, slice]:
        first, second = tile
        scores = unit_rows(vectors, first) @ unit_rows(vectors, second).T
        leaders.offer(scores, first, second.start)
        if first != second:
            leaders.offer(scores.T, second, first.start)
        return tile

    # Words of like frequency tend to be near, so a run's own words set a high floor early.
    for _ in in_threads(search, zip(runs, runs, strict=True), threads):
        pass
    with closing(in_threads(search, combinations(runs, 2), threads, in_order=True)) as tiles:
        for first, second in chain(tiles, zip(runs[-1:], runs[-1:], strict=True)):
            if second == runs[-1]:  # `first` has now met every run
                yield first, leaders.ranked(first)[0]
