"""A query: a sum of unit vectors, and the rows to leave out of its answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.vectors.model import Model, Term
from wv_cli.vectors.rows import (
    Matrix,
    at_length_1,
    inverse,
    is_sparse,
    precise_lengths,
    precise_units,
    row_lengths,
    row_slices,
    rows_at,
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
    vectors.check_unchanged()
    if len(rows) == len(terms):
        return rows_at(matrix, rows)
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


def sums(vectors: Model, queries: Sequence[Query], *, as_units: bool = False) -> Matrix:
    """With `as_units`, dense sums are scaled to length 1."""
    if is_sparse(vectors.matrix):
        terms, mix = signs(queries)
        return mix @ units(vectors, terms)
    several = [at for at, query in enumerate(queries) if len(query.plus) > 1 or query.minus]
    if len(several) < len(queries):
        totals = units(vectors, [query.plus[0] for query in queries])
    else:
        totals = np.empty((len(queries), vectors.matrix.shape[1]))
    for place in several:
        total = _dense_sum(vectors, queries[place])
        totals[place] = precise_units(total) if as_units else total
    return totals


def _dense_sum(vectors: Model, query: Query) -> Matrix:
    terms = query.plus + query.minus
    factors = np.array([1.0] * len(query.plus) + [-1.0] * len(query.minus))
    parts = row_slices(len(terms), vectors.matrix.shape[1])
    return reduce(np.add, (factors[part].dot(units(vectors, terms[part])) for part in parts))


def sum_length(vectors: Model, query: Query) -> float:
    """Return the length of the query's sum; 0 if its terms cancel out."""
    total = sums(vectors, [query])
    length = float(row_lengths(total)[0]) if is_sparse(total) else math.sqrt(total[0].dot(total[0]))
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


def cosine(first: NDArray[np.floating[Any]], second: NDArray[np.floating[Any]]) -> float:
    """Return it in float64, where no square of a float32 is lost. Neither may be zero."""
    a, b = first.astype(float), second.astype(float)
    return float(a.dot(b)) / math.sqrt(a.dot(a) * b.dot(b))
