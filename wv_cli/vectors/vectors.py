"""The one result type: every trainer returns it and every query takes it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Literal, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import DataError, OptionError
from wv_cli.base.sources import StrPath
from wv_cli.vectors.mapped import MappedRows

Matrix = Any  # float32 rows: a NumPy array (perhaps mapped or strided), or a SciPy csr_array
Derived = TypeVar("Derived")


@dataclass(frozen=True, eq=False)
class Weights:
    """Everything that a trainer learned. Only the model file stores it."""

    words: Sequence[str]
    counts: NDArray[np.int64] | None
    w: Matrix
    c: Matrix | None = None  # None where the model has no context vectors; `w` itself when tied
    context_words: Sequence[str] | None = None  # names the rows of `c` if they are not the words
    extra: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # biases, tree nodes, ...
    run: Mapping[str, Any] = field(default_factory=dict)  # where a checkpoint stands, as JSON


class Vectors:
    """Words, most frequent first, and one row of `matrix` for each.

    Queries remember what they derive from the words and the matrix, so change neither in
    place: make new `Vectors` instead.
    """

    # The methods import what they call, because those modules import this one.

    def __init__(
        self,
        words: Sequence[str],
        matrix: Matrix,
        *,
        counts: NDArray[np.int64] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        if hasattr(matrix, "tocsr"):
            matrix = matrix.tocsr().astype(np.float32, copy=False)
        elif not isinstance(matrix, MappedRows):
            matrix = np.asarray(matrix, np.float32)
        if matrix.ndim != 2 or matrix.shape[0] != len(words) or matrix.shape[1] == 0:
            raise DataError(f"{len(words)} words need one row each, not a {matrix.shape} matrix")
        if counts is not None and len(counts) != len(words):
            raise DataError(f"{len(words)} words need one count each, not {len(counts)}")
        self.words = words
        self.matrix = matrix
        self.counts = counts
        self.settings = dict(settings or {})
        self._weights: Weights | None = None
        self._derived: dict[object, Any] = {}

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} words, size {self.matrix.shape[1]:,}>"

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        from wv_cli.vectors.lookup import find

        return isinstance(word, str) and find(self, word) is not None

    def __getitem__(self, word: str) -> NDArray[np.float32]:
        """A copy of the word's vector. An unknown word raises `KeyError`."""
        from wv_cli.vectors.lookup import require_row
        from wv_cli.vectors.matrices import dense

        row = require_row(self, word)
        return np.array(dense(self.matrix[row : row + 1])[0])

    def similar(
        self, words: str | Sequence[str], k: int = 10, *, minus: str | Sequence[str] = ()
    ) -> list[tuple[str, float]]:
        """The `k` nearest (word, cosine) to a word, or to the sum of several less `minus`."""
        from wv_cli.vectors import queries

        query = queries.sum_query(self, _listed(words), _listed(minus))
        return queries.named(self, queries.neighbours(self, [query], k)[0])

    def analogy(
        self, a: str, b: str, c: str, k: int = 10, *, method: Literal["add", "mul"] = "add"
    ) -> list[tuple[str, float]]:
        """The `k` best (word, score) for: `a` is to `b` as `c` is to what?"""
        from wv_cli.vectors import queries

        if method not in ("add", "mul"):
            raise OptionError(f"there is no method '{method}'; choose add or mul")
        question = queries.analogy_query(self, [a, b, c])
        return queries.named(self, next(queries.answers(self, [question], k, method)))

    def save(self, path: StrPath, format: str | None = None) -> None:
        """Write the vectors in `format`, or else in the format that the name implies."""
        from wv_cli.vectors.files import save

        save(self, path, format)


def _listed(words: str | Sequence[str]) -> Sequence[str]:
    return [words] if isinstance(words, str) else words


def once_per_vectors(derive: Callable[[Vectors], Derived]) -> Callable[[Vectors], Derived]:
    """Cache a function's result for as long as its `Vectors` live."""

    @wraps(derive)
    def cached(vectors: Vectors) -> Derived:
        if cached not in vectors._derived:
            vectors._derived[cached] = derive(vectors)
        return cast(Derived, vectors._derived[cached])

    return cached


def remember(vectors: Vectors, derive: Callable[[Vectors], Derived], result: Derived) -> None:
    """Supply the result of a `once_per_vectors` function that is already at hand."""
    vectors._derived[derive] = result


def from_weights(weights: Weights, settings: Mapping[str, Any]) -> Vectors:
    """The vectors that `settings["vectors"]` chooses, with the weights kept behind them."""
    role = "w" if weights.c is None else settings.get("vectors") or "w"
    if role == "c" and weights.context_words is not None:
        vectors = Vectors(weights.context_words, weights.c, settings=settings)
    else:
        matrix = weights.w if role == "w" else weights.c if role == "c" else weights.w + weights.c
        vectors = Vectors(weights.words, matrix, counts=weights.counts, settings=settings)
    return backed_by(weights, vectors)


def backed_by(weights: Weights, vectors: Vectors) -> Vectors:
    vectors._weights = weights
    return vectors


def weights_of(vectors: Vectors) -> Weights | None:
    """The weights behind vectors that were trained or read from a model file."""
    return vectors._weights
