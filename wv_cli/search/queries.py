"""A query: a sum of unit vectors, and the rows to leave out of its answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wv_cli.io.mapping import check_unchanged
from wv_cli.vectors.model import Model, Term
from wv_cli.vectors.rows import (
    Matrix,
    at_length_1,
    dense,
    inverse,
    is_sparse,
    precise_lengths,
    precise_units,
    row_lengths,
    row_slices,
)

_CANCELLED = 1e-6  # a sum of unit vectors that is shorter than this is only rounding error


@dataclass(frozen=True, eq=False)
class Query:
    plus: tuple[Term, ...]
    minus: tuple[Term, ...] = ()
    barred: tuple[int, ...] = ()  # rows to leave out, besides those that are terms

    @property
    def left_out(self) -> set[int]:
        return {term for term in self.plus + self.minus + self.barred if isinstance(term, int)}


def stacked(vectors: Model, terms: Sequence[Term]) -> Matrix:
    matrix, rows = vectors.matrix, [term for term in terms if isinstance(term, int)]
    check_unchanged(matrix)
    if len(rows) == len(terms):
        return matrix[rows]
    listed = [matrix[[term]] if isinstance(term, int) else term[None] for term in terms]
    if not is_sparse(matrix):
        return np.concatenate(listed)
    from scipy.sparse import csr_array, vstack

    return vstack(list(map(csr_array, listed)), "csr")


def units(vectors: Model, terms: Sequence[Term]) -> Matrix:
    """Return the terms at length 1: float64 rows, or sparse ones if the embedding is sparse."""
    rows = stacked(vectors, terms)
    return at_length_1(rows) if is_sparse(rows) else precise_units(rows)


def distinct_terms(queries: Sequence[Query]) -> tuple[list[Term], list[int]]:
    """Return each term once, and the place among them of every term of the queries in turn."""
    terms = [term for query in queries for term in query.plus + query.minus]
    keys = [term if isinstance(term, int) else ~id(term) for term in terms]
    distinct = dict(zip(keys, terms, strict=True))
    places = {key: place for place, key in enumerate(distinct)}
    return list(distinct.values()), [places[key] for key in keys]


def signs(queries: Sequence[Query]) -> tuple[list[Term], Matrix]:
    """Return the distinct terms, and a sparse (queries, terms) matrix of their signs."""
    from scipy.sparse import csr_array

    terms, columns = distinct_terms(queries)
    values = [sign for q in queries for sign in [1] * len(q.plus) + [-1] * len(q.minus)]
    starts = np.cumsum([0, *(len(q.plus + q.minus) for q in queries)])
    return terms, csr_array((np.array(values, np.float32), columns, starts))


def sums(vectors: Model, queries: Sequence[Query]) -> Matrix:
    if is_sparse(vectors.matrix):
        terms, mix = signs(queries)
        return mix @ units(vectors, terms)
    totals = units(vectors, [query.plus[0] for query in queries])
    for place, query in enumerate(queries):
        if len(query.plus) == 1 and not query.minus:
            continue
        for sign, others in ((1, query.plus[1:]), (-1, query.minus)):
            for part in row_slices(len(others), totals.shape[1]):
                totals[place] += sign * units(vectors, others[part]).sum(axis=0)
    return totals


def sum_length(vectors: Model, query: Query) -> float:
    """Return the length of the query's sum; 0 if its terms cancel out."""
    length = float(row_lengths(sums(vectors, [query]))[0])
    return length if length >= _CANCELLED else 0.0


def plain_sums(vectors: Model, queries: Sequence[Query]) -> NDArray[np.float64]:
    """Do as `sums` does, but let each dense term keep its length."""
    totals = np.zeros((len(queries), vectors.matrix.shape[1]))
    for total, query in zip(totals, queries, strict=True):
        for sign, terms in ((1, query.plus), (-1, query.minus)):
            total += sign * stacked(vectors, terms).sum(axis=0, dtype=np.float64)
    return totals


def carried_over(vectors: Model, query: Query, same_words: bool) -> Query:
    """Return the query, for other dense vectors in the same space. Its rows mean nothing there."""
    plus, minus = (tuple(stacked(vectors, terms)) for terms in (query.plus, query.minus))
    return Query(plus, minus, tuple(query.left_out) if same_words else ())


def paired_cosines(
    vectors: Model,
    first: Sequence[Term],
    second: Sequence[Term],
    others: Model | None = None,
    *,
    as_dots: bool = False,
) -> NDArray[np.float64]:
    """Return cos(first[i], second[i]). The rows in `second` are those of `others`, if given."""
    found = np.empty(len(first))
    for part in row_slices(len(first), min(vectors.matrix.shape[1], 4096)):
        a = stacked(vectors, first[part]).astype(np.float64)
        b = stacked(vectors if others is None else others, second[part]).astype(np.float64)
        found[part] = np.asarray((a.multiply(b) if is_sparse(a) else a * b).sum(axis=1)).ravel()
        if not as_dots:
            found[part] *= inverse(precise_lengths(a) * precise_lengths(b))
    return found


def cosine_between(vectors: Model, first: Query, second: Query) -> float:
    a, b = precise_units(dense(sums(vectors.comparable(), [first, second])))
    return float(a @ b)
