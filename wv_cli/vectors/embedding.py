"""Words and their rows: what trainers and readers give, and what every query takes."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import DataError
from wv_cli.vectors.rows import MappedRows, Matrix, is_sparse, row_slices
from wv_cli.vectors.subwords import Subwords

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
    subwords: Subwords | None = None  # `w` then holds the composed vectors
    provenance: Mapping[str, Any] | None = None  # the release, the corpus and the losses, as JSON

    @property
    def tables(self) -> dict[str, Matrix]:
        return {"w": self.w, **({} if self.c is None else {"c": self.c}), **self.extra}


class Embedding:
    """The data of `Vectors`, whose methods call the modules that need this."""

    _weights: Weights | None

    def __init__(
        self,
        words: Sequence[str],
        matrix: Matrix,
        *,
        counts: NDArray[np.int64] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.words = words
        self.matrix = matrix
        self.counts = counts
        self.settings = dict(settings or {})
        self._derived: dict[object, Any] = {}
        check_shapes(self)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "matrix" and hasattr(value, "tocsr"):
            value = value.tocsr().astype(np.float32, copy=False)
        elif name == "matrix" and not isinstance(value, MappedRows):
            value = np.asarray(value, np.float32)
        if name == "matrix" and value is not getattr(self, "matrix", None):
            self._weights = None
        if name in ("words", "matrix"):
            super().__setattr__("_derived", {})
        super().__setattr__(name, value)

    def __len__(self) -> int:
        return len(self.words)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_derived": {}}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        vars(self).update(state, _derived={})  # older pickles hold what their release derived


def check_shapes(vectors: Embedding) -> None:
    count, matrix, counts = len(vectors), vectors.matrix, vectors.counts
    if matrix.ndim != 2 or matrix.shape[0] != count or matrix.shape[1] == 0:
        raise DataError(f"{count} words need one row each, not a {matrix.shape} matrix")
    if counts is not None and len(counts) != count:
        raise DataError(f"{count} words need one count each, not {len(counts)}")


def once_per_vectors(derive: Callable[[Embedding], Derived]) -> Callable[[Embedding], Derived]:
    """Cache a function's result for as long as its `Embedding` live."""

    @wraps(derive)
    def cached(vectors: Embedding) -> Derived:
        if cached not in vectors._derived:
            check_shapes(vectors)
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


def provenance_of(vectors: Embedding) -> Mapping[str, Any]:
    return (vectors._weights and vectors._weights.provenance) or {}


def losses_of(vectors: Embedding) -> list[float]:
    """The mean loss of each epoch; nan where none was measured or recorded."""
    return [math.nan if loss is None else loss for loss in provenance_of(vectors).get("losses", ())]


def subwords_of(vectors: Embedding) -> Subwords | None:
    """N-grams stand in for words, but not for contexts."""
    weights = vectors._weights
    is_contexts = (
        weights
        and weights.c is not None
        and weights.c is not weights.w
        and vectors.settings.get("vectors") == "c"
    )
    return None if weights is None or is_contexts else weights.subwords


def current_weights(vectors: Embedding) -> Weights:
    """Those behind the vectors, unless a program has changed the numbers since."""
    weights, matrix = vectors._weights, vectors.matrix
    plain = Weights(vectors.words, vectors.counts, matrix, provenance=provenance_of(vectors))
    if weights is None:
        return plain
    role = "w" if weights.c is None else vectors.settings.get("vectors") or "w"
    if role == "w+c" and weights.w.shape == matrix.shape and not is_sparse(matrix):
        parts = row_slices(*matrix.shape)
        is_current = all(
            np.array_equal(weights.w[p] + weights.tables["c"][p], matrix[p]) for p in parts
        )
    else:
        is_current = matrix is weights.tables.get(role)
    if not is_current:
        return plain
    if role == "c" and weights.context_words is not None:
        return replace(weights, context_words=vectors.words)
    return replace(weights, words=vectors.words, counts=vectors.counts)
