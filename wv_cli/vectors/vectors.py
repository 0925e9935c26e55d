"""The public face of an embedding."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import DataError, OptionError
from wv_cli.base.inputs import StrPath
from wv_cli.base.packed import PackedWords
from wv_cli.vectors import arguments
from wv_cli.vectors.arguments import Terms, Word, is_word, listed, word_from
from wv_cli.vectors.embedding import Embedding, current_weights, losses_of, once_per_vectors
from wv_cli.vectors.embedding import Weights as Weights  # pickles of release dc6c5c8 look here
from wv_cli.vectors.encoder import analogy_query, sum_query, vectors_of
from wv_cli.vectors.keyed_vectors import from_keyed_vectors, to_keyed_vectors
from wv_cli.vectors.lookup import find, unknown_word
from wv_cli.vectors.reading import read_vectors
from wv_cli.vectors.search.answers import Method, answers, cosine_between, cosines_to, named
from wv_cli.vectors.search.queries import Query
from wv_cli.vectors.transforms import with_role
from wv_cli.vectors.writing import save

Neighbours = list[tuple[str, float]]
GivenWord = TypeVar("GivenWord", bound=Word)


class Vectors(Embedding):
    """Words, most frequent first, and one row of `matrix` for each.

    An integer stands for the word that spells it, never for a row. A word without a vector
    raises `KeyError`. Queries remember what they derive from the words and the matrix, so change
    neither in place: assign new ones instead.
    """

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "words" and not isinstance(next(iter(value), ""), str):
            value = list(map(word_from, value))
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} words, size {self.matrix.shape[1]:,}>"

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return is_word(word) and find(self, word_from(word)) is not None

    def __getitem__(self, words: Word | Iterable[Word]) -> NDArray[np.float32]:
        """A copy of a word's vector, or a matrix with a row for each of several words."""
        if is_word(words):
            vector: NDArray[np.float32] = vectors_of(self, [word_from(words)])[0]
            return vector
        return vectors_of(self, list(map(word_from, listed(words, "a word or a list of words"))))

    def index(self, word: Word) -> int:
        """The word's row in `matrix`. A word that is only composed of n-grams has none."""
        if (row := find(self, word := word_from(word))) is None:
            raise unknown_word(self, word)
        return row

    @property
    def contexts(self) -> "Vectors | None":
        """The context vectors, if the model has some and its file keeps them."""
        return _contexts(self)

    @property
    def losses(self) -> list[float]:
        """The mean loss of each epoch; empty if none is recorded."""
        return losses_of(self)

    def similar(
        self,
        words: Terms,
        k: int = 10,
        *,
        minus: Terms = (),
        among: Iterable[Word] | None = None,
        top: int | None = None,
    ) -> Neighbours:
        """The `k` nearest (word, cosine) to a word, a vector, or the sum of several less `minus`.

        Answers come only from the words in `among`, and from the first `top` words.
        """
        return self._best([self._query(words, minus)], k, "cos", among, top)[0]

    def similar_many(
        self,
        queries: Iterable[Terms],
        k: int = 10,
        *,
        among: Iterable[Word] | None = None,
        top: int | None = None,
    ) -> list[Neighbours]:
        """What `similar` gives for each query, or for each row of a matrix, but much sooner."""
        each = listed(queries, "a list of queries or a matrix")
        return self._best([self._query(query) for query in each], k, "cos", among, top)

    def analogy(
        self, a: Word, b: Word, c: Word, k: int = 10, *, method: Literal["add", "mul"] = "add"
    ) -> Neighbours:
        """The `k` best (word, score) for: `a` is to `b` as `c` is to what?"""
        if method not in ("add", "mul"):
            raise OptionError(f"there is no method '{method}'; choose add or mul")
        query = analogy_query([arguments.term(self, word) for word in (a, b, c)])
        return self._best([query], k, method)[0]

    def similarity(self, a: Terms, b: Terms) -> float:
        """The cosine of two words, vectors, or sums of several."""
        return cosine_between(self, self._query(a), self._query(b))

    def odd_one_out(self, words: Iterable[GivenWord]) -> GivenWord:
        """The word with the lowest cosine to the sum of them all, as it was given."""
        given: list[GivenWord] = listed(words, "a list of three or more words")
        if len(given) < 3:
            raise DataError(f"an odd one out needs three or more words, not {len(given)}")
        query = self._query(list(map(word_from, given)))
        return given[int(np.argmin(cosines_to(self, query, query.plus)))]

    def embed(
        self, texts: Iterable[str | Iterable[Word]], weight: Literal["mean", "sif"] = "mean"
    ) -> NDArray[np.float32]:
        """A row for each string or token list: the mean of its words' vectors, or else zeros.

        One bare string gives just its vector.
        """
        from wv_cli.vectors.sentences import embed_texts  # which loads Numba

        return embed_texts(self, texts, weight)

    def save(self, path: StrPath, format: str | None = None) -> None:
        """Write the vectors in `format`, or else in the format that the name implies."""
        save(self, path, format)

    def to_gensim(self) -> Any:
        """A copy of the words, vectors and counts as gensim's `KeyedVectors`."""
        return to_keyed_vectors(self)

    @staticmethod
    def from_gensim(keyed: Any) -> "Vectors":
        """A copy of gensim's `KeyedVectors`, with their counts and any n-grams."""
        return as_vectors(from_keyed_vectors(keyed))

    def _query(self, plus: Terms, minus: Terms = ()) -> Query:
        return sum_query(self, arguments.terms(self, plus), arguments.terms(self, minus))

    def _best(
        self,
        queries: list[Query],
        k: int,
        method: Method,
        among: Iterable[Word] | None = None,
        top: int | None = None,
    ) -> list[Neighbours]:
        rows = arguments.candidates(self, among, top)
        found = answers(self, queries, arguments.count(k, "k"), method, rows)
        return [named(self, answer) for answer in found]


@once_per_vectors
def _contexts(vectors: Embedding) -> Vectors | None:
    if current_weights(vectors).c is None:
        return None
    return as_vectors(with_role(vectors, "c", "the model"))


def as_vectors(embedding: Embedding) -> Vectors:
    vectors = object.__new__(Vectors)
    vars(vectors).update(vars(embedding))
    if isinstance(embedding.words, PackedWords):  # programs get a plain list
        vectors.words = list(embedding.words)
        vectors._weights = current_weights(vectors)
    return vectors


def load(path: StrPath, *, partial: bool = False) -> Vectors:
    """Read a vector file of any known format, compressed or not.

    With `partial`, a file that was cut short gives its whole rows instead of an error.
    """
    if not isinstance(path, str | os.PathLike):
        raise arguments.wrong_kind(path, "the path of a vector file")
    return as_vectors(read_vectors(path, partial=partial)[0])
