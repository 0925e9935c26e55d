"""Orthogonal Procrustes: turning one model so that it lies over another."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import DataError
from wv_cli.base.progress import log
from wv_cli.vectors.embedding import Embedding
from wv_cli.vectors.lookup import find_exact
from wv_cli.vectors.matrices import lengths, unit_rows
from wv_cli.vectors.rows import is_sparse, row_slices
from wv_cli.vectors.transforms import derived

Rotation = NDArray[np.float64]


def shared_rows(models: Sequence[Embedding]) -> NDArray[np.intp]:
    """(models, words): the rows of the words that have a non-zero vector in every model."""
    rows = np.arange(len(models[0]))[None]
    for model in models[1:]:
        found = (find_exact(model, models[0].words[row]) for row in rows[0].tolist())
        rows = np.vstack(
            [rows, np.fromiter((-1 if row is None else row for row in found), np.intp)]
        )
        rows = rows[:, rows[-1] >= 0]
    usable = [lengths(model)[own] > 0 for model, own in zip(models, rows, strict=True)]
    rows = rows[:, np.all(usable, axis=0)]
    if not rows.size:
        raise DataError(
            "the models have no word in common (zero vectors aside); "
            "train them with the same text options, such as --lowercase"
        )
    return rows


def why_not_alignable(models: Sequence[Embedding]) -> str | None:
    if any(is_sparse(model.matrix) for model in models):
        return "sparse vectors cannot be rotated"
    sizes = list(dict.fromkeys(str(model.matrix.shape[1]) for model in models))
    if len(sizes) > 1:
        return f"vectors of sizes {' and '.join(sizes)} cannot be aligned"
    return None


def _rotation(vectors: Embedding, base: Embedding) -> Rotation:
    """R = UVᵀ, where BᵀA = UΣVᵀ and A (base) and B hold the shared words' unit rows."""
    base_rows, rows = shared_rows([base, vectors])
    size = base.matrix.shape[1]
    if len(rows) <= size:
        log.warning(
            "the models share only %d words, too few to fix a rotation in %d dimensions, "
            "so they will look more alike than they are",
            *(len(rows), size),
        )
    products = np.zeros((size, size))
    for part in row_slices(len(rows), size):
        b = unit_rows(vectors, rows[part]).astype(np.float64)
        products += b.T @ unit_rows(base, base_rows[part])
    u, _, v_transposed = np.linalg.svd(products)
    return np.asarray(u @ v_transposed, np.float64)


def rotations(models: Sequence[Embedding]) -> list[Rotation]:
    """For each model, the rotation that aligns it to its aligned predecessor."""
    if reason := why_not_alignable(models):
        raise DataError(f"{reason}; train dense models with the same --size")
    chain = [np.eye(models[0].matrix.shape[1])]
    for index in range(1, len(models)):
        chain.append(_rotation(models[index], models[index - 1]) @ chain[-1])
    return chain


def align(vectors: Embedding, base: Embedding) -> Embedding:
    """All of `vectors` in the space of `base`. Lengths and cosines stay as they were."""
    rotation = rotations([base, vectors])[1]
    turned = np.empty(vectors.matrix.shape, np.float32)
    for part in row_slices(*turned.shape):
        turned[part] = vectors.matrix[part] @ rotation
    return derived(vectors, turned, rotation)
