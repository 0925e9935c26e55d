"""Neighbours and analogies: queries in one model's words, answered from it or from another."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from wv_cli.runtime.errors import DataError
from wv_cli.search.index import Among, Answer, DotProducts, Index, Scoring, barring_zeros
from wv_cli.search.queries import (
    Query,
    carried_over,
    distinct_terms,
    paired_cosines,
    plain_sums,
    signs,
    stacked,
    sum_length,
    sums,
    units,
)
from wv_cli.search.top_k import Ranked, Scores
from wv_cli.vectors.model import Model, Term, once_per_model
from wv_cli.vectors.rows import Matrix, RowNumbers, dense, inverse, is_sparse, row_lengths
from wv_cli.vectors.transforms import with_role

if TYPE_CHECKING:
    from wv_cli.search.screen import Screen

# The cosine with the sum; 3CosAdd, cos(x, b) − cos(x, a) + cos(x, c); 3CosMul; and the dot
# product, in which no vector is scaled.
Metric = Literal["cos", "add", "mul", "dot"]

_MUL_EPSILON = 0.001


class _SparseSums(DotProducts):
    """Sparse products are dear, and analogy questions share their words: each is taken once."""

    def __init__(self, vectors: Model, queries: Sequence[Query], scale: Scores) -> None:
        terms, mix = signs(queries)
        super().__init__(units(vectors, terms))
        self._mix = mix.multiply(scale).tocsr()

    def roughly(self, products: Callable[[Matrix], Scores]) -> Scores:
        return np.asarray(self._mix @ super().roughly(products), np.float32)


class _CosineProducts:
    """3CosMul (Levy and Goldberg 2014): s(x, b) s(x, c) / (s(x, a) + ε)."""

    def __init__(self, vectors: Model, queries: Sequence[Query]) -> None:
        terms, places = distinct_terms(queries)
        self._units, self._places = units(vectors, terms), np.reshape(places, (-1, 3)).T
        self._probes = self._units.astype(np.float32)

    def _similarity(self, cosine: Any) -> Any:
        # PPMI cosines are never negative, so they need no shift.
        return np.maximum(cosine if is_sparse(self._probes) else (cosine + 1) / 2, 0)

    def roughly(self, products: Callable[[Matrix], Scores]) -> Scores:
        similarity, (b, c, a) = self._similarity(products(self._probes)), self._places
        scores: Scores = similarity[b] * similarity[c] / (similarity + _MUL_EPSILON)[a]
        return scores

    def precisely(self, queries: slice, found: Any) -> Any:
        b, c, a = (
            self._similarity(np.vecdot(found, self._units[places, None]))
            for places in self._places[:, queries]
        )
        return b * c / (a + _MUL_EPSILON)

    def screened(self, screen: "Screen", k: int, barred: RowNumbers) -> Ranked | None:
        b, c, a = self._probes[self._places[:, 0]]
        # Each is twice a similarity: the highest that it can be, or for `a` the lowest.
        bounds = (screen.highest_cosines(b) + 1) * (screen.highest_cosines(c) + 1)
        bounds /= 2 * np.maximum(1 - screen.highest_cosines(-a), 0) + 4 * _MUL_EPSILON
        return screen.best_within(bounds, self.roughly, k, barred)


def _scoring(vectors: Model, queries: Sequence[Query], metric: Metric) -> Scoring:
    if metric == "mul":
        return _CosineProducts(vectors, queries)
    if metric == "dot":
        return DotProducts(plain_sums(vectors, queries))
    totals = sums(vectors, queries, as_units=metric == "cos")
    if not is_sparse(totals):
        return DotProducts(totals)
    scale = (inverse(row_lengths(totals)) if metric == "cos" else np.ones(len(queries)))[:, None]
    if len(distinct_terms(queries)[0]) < len(queries):
        return _SparseSums(vectors, queries, scale)
    return DotProducts(totals.multiply(scale).astype(np.float32))


@once_per_model
def cosine_index(model: Model) -> Index:
    return Index(model.comparable().matrix, model.lengths, barring_zeros(model.lengths))


@once_per_model
def _dot_index(model: Model) -> Index:
    return Index(model.matrix, bias=barring_zeros(model.lengths))


def answers(
    vectors: Model,
    queries: Sequence[Query],
    k: int,
    metric: Metric = "cos",
    among: Among = None,
    threads: int = 1,
) -> Iterator[Answer]:
    """Yield each query's `k` best rows, without its own."""
    index = _dot_index(vectors) if metric == "dot" else cosine_index(vectors)
    own = [query.left_out for query in queries]
    return index.top_by(
        lambda part: _scoring(vectors, queries[part], metric), len(queries), k, among, own, threads
    )


def answer(vectors: Model, query: Query, k: int, metric: Metric, among: Among) -> Answer:
    """Do as `answers` does for one query by cosines, of a program that may ask many more."""
    index = cosine_index(vectors)
    return index.top_of_one(_scoring(vectors, [query], metric), k, among, query.left_out)


def allowed_rows(vectors: Model, top: int | None, listed: Among, name: str) -> Among:
    """Return those of the listed rows, or of all, that are among the first `top`."""
    if not top or top >= len(vectors):
        return None if listed is None else np.unique(listed)
    is_frequent = vectors.frequency_ranks("`top`", "list the candidates with `among`") < top
    if listed is None:
        return np.flatnonzero(is_frequent)
    if not is_frequent[listed].any():
        raise DataError(f"no word of {name} is among the first {top}; raise `top`")
    return np.unique(listed[is_frequent[listed]])


@dataclass(frozen=True)
class Search:
    asked: Model
    answering: Model  # the same, its contexts, or another model in the same space
    metric: Metric = "cos"
    among: Among = None  # rows of `answering`
    threads: int = 1

    def __post_init__(self) -> None:
        self.asked.comparable()
        self.answering.comparable()

    def _carried(self, query: Query) -> Query:
        if self.answering is self.asked:
            return query
        return carried_over(self.asked, query, same_words=self.answering.words is self.asked.words)

    def best(self, queries: Sequence[Query], k: int) -> Iterator[Answer]:
        carried = list(map(self._carried, queries))
        return answers(self.answering, carried, k, self.metric, self.among, self.threads)

    def askable_rows(self) -> list[int]:
        rows: list[int] = np.flatnonzero(self.asked.lengths).tolist()
        return rows

    def best_for_all(self, k: int) -> Iterator[Answer]:
        """Yield the best rows for each of `askable_rows`."""
        if self.answering is self.asked and self.among is None and self.metric == "cos":
            return compress(
                cosine_index(self.asked).neighbours(k, self.threads), self.asked.lengths
            )
        return self.best([Query((row,)) for row in self.askable_rows()], k)

    def scores(self, query: Query, targets: Sequence[Term]) -> list[float]:
        """Return the score of the query's sum with each target."""
        vectors, query = self.answering, self._carried(query)
        if self.metric == "dot":
            dots = stacked(vectors, targets) @ plain_sums(vectors, [query])[0]
        else:
            dots = dense(units(vectors, targets) @ sums(vectors, [query]).T).ravel()
            dots = dots.astype(float) / sum_length(vectors, query)
        scores: list[float] = dots.tolist()
        return scores

    def paired(self, first: Sequence[Term], second: Sequence[Term]) -> NDArray[np.float64]:
        as_dots = self.metric == "dot"
        return paired_cosines(self.asked, first, second, self.answering, as_dots=as_dots)


def words_and_contexts(vectors: Model, name: str) -> tuple[Model, Model]:
    """Return W and C, whichever of them the file shows."""
    if vectors.c is None:
        raise DataError(
            f"{name} holds no context vectors for `contexts`; use a .safetensors file straight "
            "from training, of a model that learns them (ppmi and --hs alone do not)"
        )
    return with_role(vectors, "w", name), with_role(vectors, "c", name)
