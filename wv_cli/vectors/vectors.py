"""The one result type: every trainer returns it and every query takes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Matrix = Any  # float32 rows: a NumPy array (perhaps mapped or strided), or a SciPy csr_array
Role = Literal["w", "c", "w+c"]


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
    """Words, most frequent first, and one row of `matrix` for each."""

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
        self._weights: Weights | None = None


def from_weights(weights: Weights, settings: Mapping[str, Any]) -> Vectors:
    """The vectors that `settings["vectors"]` chooses, with the weights kept behind them."""
    role = settings.get("vectors", "w")
    if role == "c" and weights.context_words is not None:
        vectors = Vectors(weights.context_words, weights.c, settings=settings)
    else:
        matrix = weights.w if role == "w" else weights.c if role == "c" else weights.w + weights.c
        vectors = Vectors(weights.words, matrix, counts=weights.counts, settings=settings)
    vectors._weights = weights
    return vectors


def weights_of(vectors: Vectors) -> Weights | None:
    """The weights behind vectors that were trained or read from a model file."""
    return vectors._weights
