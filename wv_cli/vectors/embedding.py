"""Words and their rows: what trainers and readers give, and what every query takes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import DataError
from wv_cli.vectors.rows import MappedRows, Matrix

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

    @property
    def tables(self) -> dict[str, Matrix]:
        return {"w": self.w, **({} if self.c is None else {"c": self.c}), **self.extra}


class Embedding:
    """The data of `Vectors`, whose methods call the modules that need this."""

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

    def __len__(self) -> int:
        return len(self.words)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_derived": {}}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        vars(self).update(state, _derived={})  # older pickles hold what their release derived


def once_per_vectors(derive: Callable[[Embedding], Derived]) -> Callable[[Embedding], Derived]:
    """Cache a function's result for as long as its `Embedding` live."""

    @wraps(derive)
    def cached(vectors: Embedding) -> Derived:
        if cached not in vectors._derived:
            vectors._derived[cached] = derive(vectors)
        return cast(Derived, vectors._derived[cached])

    return cached


def remember(vectors: Embedding, derive: Callable[[Embedding], Derived], result: Derived) -> None:
    """Supply the result of a `once_per_vectors` function that is already at hand."""
    vectors._derived[derive] = result


def from_weights(weights: Weights, settings: Mapping[str, Any]) -> Embedding:
    """The vectors that `settings["vectors"]` chooses, with the weights kept behind them."""
    role = "w" if weights.c is None else settings.get("vectors") or "w"
    if role == "c" and weights.context_words is not None:
        vectors = Embedding(weights.context_words, weights.c, settings=settings)
    else:
        matrix = weights.w if role == "w" else weights.c if role == "c" else weights.w + weights.c
        vectors = Embedding(weights.words, matrix, counts=weights.counts, settings=settings)
    return backed_by(weights, vectors)


def backed_by(weights: Weights, vectors: Embedding) -> Embedding:
    vectors._weights = weights
    return vectors


def weights_of(vectors: Embedding) -> Weights | None:
    """The weights behind vectors that were trained or read from a model file."""
    return vectors._weights
