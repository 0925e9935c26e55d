"""Queries in the words of one model, answered from itself, its contexts, or another model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import DataError
from wv_cli.vectors.embedding import Embedding, weights_of
from wv_cli.vectors.matrices import lengths
from wv_cli.vectors.search.answers import (
    Answer,
    Method,
    all_neighbours,
    answers,
    cosines_to,
    dots_with,
)
from wv_cli.vectors.search.queries import Query, Term, carried_over, paired_cosines
from wv_cli.vectors.search.ranking import Among
from wv_cli.vectors.transforms import with_role


@dataclass(frozen=True)
class Search:
    asked: Embedding
    answering: Embedding
    method: Method = "cos"
    among: Among = None  # rows of `answering`
    threads: int = 1

    def _carried(self, query: Query) -> Query:
        if self.answering is self.asked:
            return query
        return carried_over(self.asked, query, same_words=self.answering.words is self.asked.words)

    def best(self, queries: Sequence[Query], k: int) -> Iterator[Answer]:
        carried = list(map(self._carried, queries))
        return answers(self.answering, carried, k, self.method, self.among, self.threads)

    def askable_rows(self) -> list[int]:
        rows: list[int] = np.flatnonzero(lengths(self.asked)).tolist()
        return rows

    def best_for_all(self, k: int) -> Iterator[Answer]:
        """For each of `askable_rows`."""
        if self.answering is self.asked and self.among is None and self.method == "cos":
            return all_neighbours(self.asked, k, self.threads)
        return self.best([Query((row,)) for row in self.askable_rows()], k)

    def scores(self, query: Query, targets: Sequence[Term]) -> list[float]:
        score = dots_with if self.method == "dot" else cosines_to
        return score(self.answering, self._carried(query), targets)

    def paired(self, first: Sequence[Term], second: Sequence[Term]) -> NDArray[np.float64]:
        as_dots = self.method == "dot"
        return paired_cosines(self.asked, first, second, self.answering, as_dots=as_dots)


def words_and_contexts(vectors: Embedding, name: str) -> tuple[Embedding, Embedding]:
    """W and C, whichever of them the file shows."""
    if (weights := weights_of(vectors)) is None or weights.c is None:
        raise DataError(
            f"{name} holds no context vectors for `contexts`; use a .safetensors file straight "
            "from training, of a model that learns them (ppmi and --hs alone do not)"
        )
    return with_role(vectors, "w", name), with_role(vectors, "c", name)
