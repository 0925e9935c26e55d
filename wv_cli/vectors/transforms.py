"""Choosing and post-processing vectors. Each function returns a new `Model`."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.runtime.errors import DataError, OptionError
from wv_cli.runtime.machine import require_memory
from wv_cli.runtime.progress import log
from wv_cli.vectors.model import ANCHORS, Model
from wv_cli.vectors.rows import Matrix, check_densifiable, dense, row_slices
from wv_cli.vectors.trimming import subset

_SPACING = re.compile("[ \n\0]")


def with_role(vectors: Model, role: str, name: str) -> Model:
    """Return the model's target vectors, its context vectors or their sum."""
    current = vectors.settings.get("vectors") or "w"
    if role == current:
        return vectors
    if vectors.c is None:
        raise DataError(
            f"{name} holds one matrix ({current}), so --vectors {role} cannot be had; use a "
            ".safetensors file straight from training a model with context vectors"
        )
    if role == "w+c" and vectors.c_words is not None:
        raise DataError(
            f"the contexts of {name} are a vocabulary of their own, so they cannot be added to "
            "its words; choose --vectors w or c"
        )
    return replace(vectors, settings={**vectors.settings, "vectors": role})


def excerpt(vectors: Model, rows: NDArray[np.intp]) -> Model:
    """Return a copy of these rows alone, which keeps nothing else of the model alive."""
    words = [vectors.words[row] for row in rows.tolist()]
    counts = None if vectors.counts is None else vectors.counts[rows]
    return Model(words, vectors.matrix[rows], counts, settings=vectors.settings)


def without_spaced_words(vectors: Model, *, rename: bool) -> Model:
    """Drop the words that hold a space or line break, or put `_` in its place."""
    taken = set(vectors.words)
    kept: dict[str, int] = {}
    for row, word in enumerate(vectors.words):
        new = _SPACING.sub("_", word)
        if new == word or (rename and new not in taken):
            kept.setdefault(new, row)
    if dropped := len(vectors) - len(kept):
        reason = "whose new name was taken" if rename else "with a space"
        log.warning("dropped %d %s %s", dropped, "word" if dropped == 1 else "words", reason)
    return subset(vectors, np.array(list(kept.values()), np.intp), list(kept))


def derived(
    vectors: Model, matrix: Matrix, turn: Any = None, centre: Any = None, **steps: Any
) -> Model:
    """`matrix` is the vectors less `centre`, times `turn`. Unseen words move with them."""
    subwords = vectors.ngrams
    if subwords and centre is not None and vectors.settings.get("normalize"):
        raise DataError(
            "n-grams cannot be centred once their words are normalised; centre the model that "
            "these vectors came from, and add `normalize` there"
        )
    return Model(
        vectors.words,
        matrix,
        vectors.counts,
        subwords=subwords and subwords.after(turn, centre),
        extra={} if vectors.anchors is None else {ANCHORS: vectors.anchors},
        settings={**vectors.settings, **steps},
        provenance=vectors.provenance,
    )


def normalized(vectors: Model) -> Model:
    return derived(vectors, vectors.unit_rows(), normalize=True)


def _principal_directions(matrix: Any, mean: Any, count: int) -> Any:
    rows, size = matrix.shape
    require_memory(32 * size * min(rows, size), "--all-but-the-top", "use smaller vectors")
    if rows < size:
        return np.linalg.svd(matrix - mean, full_matrices=False).Vh[:count]
    scatter = np.zeros((size, size))
    for part in row_slices(rows, size, 1 << 20):
        block = matrix[part] - mean
        scatter += block.T @ block
    return np.linalg.eigh(scatter).eigenvectors[:, -count:].T


def centered(vectors: Model, directions: int = 0) -> Model:
    """Subtract the mean row, then the top principal directions (Mu and Viswanath 2018)."""
    rows, size = vectors.matrix.shape
    if directions and directions >= min(rows - 1, size):
        raise OptionError(
            f"--all-but-the-top {directions} would leave nothing of {rows} words of size {size}; "
            "about one direction for each 100 of size is usual"
        )
    check_densifiable(vectors.matrix, "centring")
    matrix = dense(vectors.matrix)
    mean = matrix.mean(axis=0, dtype=np.float64)
    top = _principal_directions(matrix, mean, directions) if directions else np.empty((0, size))
    result = np.empty(matrix.shape, np.float32)
    for part in row_slices(rows, size):
        block = matrix[part] - mean
        with np.errstate(over="ignore"):  # saving refuses the inf, by its row
            result[part] = block - block @ top.T @ top
    steps = {"all_but_the_top": directions} if directions else {}
    turn = np.eye(size) - top.T @ top if directions and vectors.ngrams else None
    return derived(vectors, result, turn, mean, center=True, **steps)
