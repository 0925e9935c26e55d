"""The public face of an embedding."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import OptionError
from wv_cli.base.inputs import StrPath
from wv_cli.base.packed import PackedWords
from wv_cli.vectors.embedding import Embedding, current_weights
from wv_cli.vectors.embedding import Weights as Weights  # pickles of release dc6c5c8 look here
from wv_cli.vectors.encoder import analogy_query, sum_query, vector_of
from wv_cli.vectors.lookup import find
from wv_cli.vectors.reading import read_vectors
from wv_cli.vectors.search.answers import answers, named
from wv_cli.vectors.writing import save


class Vectors(Embedding):
    """Words, most frequent first, and one row of `matrix` for each.

    Queries remember what they derive from the words and the matrix, so change neither in
    place: assign new ones instead.
    """

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} words, size {self.matrix.shape[1]:,}>"

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and find(self, word) is not None

    def __getitem__(self, word: str) -> NDArray[np.float32]:
        """A copy of the word's vector, or one composed of n-grams. Else `KeyError`."""
        return vector_of(self, word)

    def similar(
        self, words: str | Sequence[str], k: int = 10, *, minus: str | Sequence[str] = ()
    ) -> list[tuple[str, float]]:
        """The `k` nearest (word, cosine) to a word, or to the sum of several less `minus`."""
        query = sum_query(self, _listed(words), _listed(minus))
        return named(self, next(answers(self, [query], k)))

    def analogy(
        self, a: str, b: str, c: str, k: int = 10, *, method: Literal["add", "mul"] = "add"
    ) -> list[tuple[str, float]]:
        """The `k` best (word, score) for: `a` is to `b` as `c` is to what?"""
        if method not in ("add", "mul"):
            raise OptionError(f"there is no method '{method}'; choose add or mul")
        return named(self, next(answers(self, [analogy_query(self, [a, b, c])], k, method)))

    def save(self, path: StrPath, format: str | None = None) -> None:
        """Write the vectors in `format`, or else in the format that the name implies."""
        save(self, path, format)


def _listed(words: str | Sequence[str]) -> Sequence[str]:
    return [words] if isinstance(words, str) else words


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
    return as_vectors(read_vectors(path, partial=partial)[0])
