"""Orthogonal Procrustes: turning one model so that it lies over another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wv_cli.analysis.dictionary import Dictionary
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.progress import log
from wv_cli.search.neighbours import cosine_index
from wv_cli.vectors.model import ANCHORS, BY_DICTIONARY, BY_SPELLING, Model
from wv_cli.vectors.rows import is_sparse, row_slices
from wv_cli.vectors.transforms import derived

Rotation = NDArray[np.float64]
Anchors = NDArray[np.intp]  # (2, anchors): rows of the base, and of the model to be turned

_FOLDS = 5
_MOST_TESTED = 200  # words of each fold; each is a search of the whole base
_ROUNDING = 0.005  # a share of what chance gives, which only a file's rounding stays under


def shared_rows(models: Sequence[Model]) -> NDArray[np.intp]:
    """Return (models, words): the rows of the words that have a non-zero vector in every model."""
    rows = np.arange(len(models[0]))[None]
    for model in models[1:]:
        found = (model.lookup.exact(models[0].words[row]) for row in rows[0].tolist())
        rows = np.vstack(
            [rows, np.fromiter((-1 if row is None else row for row in found), np.intp)]
        )
        rows = rows[:, rows[-1] >= 0]
    usable = [model.lengths[own] > 0 for model, own in zip(models, rows, strict=True)]
    rows = rows[:, np.all(usable, axis=0)]
    if not rows.size:
        raise DataError(
            "the models have no word in common (zero vectors aside); "
            "train them with the same text options, such as `lowercase`"
        )
    return rows


def why_not_alignable(models: Sequence[Model]) -> str | None:
    if any(is_sparse(model.matrix) for model in models):
        return "sparse vectors cannot be rotated"
    sizes = list(dict.fromkeys(str(model.matrix.shape[1]) for model in models))
    if len(sizes) > 1:
        return f"vectors of sizes {' and '.join(sizes)} cannot be aligned"
    return None


def _check_alignable(models: Sequence[Model]) -> None:
    if reason := why_not_alignable(models):
        raise DataError(f"{reason}; train dense models with the same `size`")


def _warn_if_few(count: int, size: int, subject: str = "the models share only %d words") -> None:
    if count <= size:
        log.warning(
            f"{subject}, too few to fix a rotation in %d dimensions, "
            "so they will look more alike than they are",
            *(count, size),
        )


def _products(vectors: Model, base: Model, anchors: Anchors) -> NDArray[np.float64]:
    """Return BᵀA, where A (base) and B hold the anchors' unit rows."""
    base_rows, rows = anchors
    size = base.matrix.shape[1]
    products = np.zeros((size, size))
    for part in row_slices(len(rows), size):
        b = vectors.unit_rows(rows[part]).astype(np.float64)
        products += b.T @ base.unit_rows(base_rows[part])
    return products


def _best_rotation(products: NDArray[np.float64]) -> Rotation:
    """Return R = UVᵀ, where BᵀA = UΣVᵀ."""
    u, _, v_transposed = np.linalg.svd(products)
    return np.asarray(u @ v_transposed, np.float64)


def _rotation(vectors: Model, base: Model) -> Rotation:
    anchors = shared_rows([base, vectors])
    _warn_if_few(anchors.shape[1], base.matrix.shape[1])
    return _best_rotation(_products(vectors, base, anchors))


def rotations(models: Sequence[Model]) -> list[Rotation]:
    """Return, for each model, the rotation that aligns it to its aligned predecessor."""
    _check_alignable(models)
    chain = [np.eye(models[0].matrix.shape[1])]
    for index in range(1, len(models)):
        chain.append(_rotation(models[index], models[index - 1]) @ chain[-1])
    return chain


def _find_partners(vectors: Model, base: Model, anchors: Anchors, turn: Rotation) -> list[bool]:
    """Return, for evenly spaced anchors, whether their nearest word in `base` is a partner."""
    words = np.unique(anchors[1])
    words = words[np.linspace(0, len(words) - 1, min(len(words), _MOST_TESTED)).astype(np.intp)]
    nearest = cosine_index(base).top(vectors.unit_rows(words) @ turn, 1)
    return [
        answer.rows[0] in anchors[0, anchors[1] == word]
        for word, answer in zip(words, nearest, strict=True)
    ]


def _reported_rotation(vectors: Model, base: Model, anchors: Anchors) -> Rotation:
    """A mean cosine would be no measure of fit: it is highest where all vectors look alike."""
    # A word with several translations is held out with all of them.
    fold_of = np.unique(anchors[1], return_inverse=True)[1] % _FOLDS
    folds = [anchors[:, fold_of == fold] for fold in np.unique(fold_of)]
    own = [_products(vectors, base, fold) for fold in folds]
    products, found = np.sum(own, axis=0), []
    for fold, held_out in zip(folds, own, strict=True):
        found += _find_partners(vectors, base, fold, _best_rotation(products - held_out))
    log.info(
        f"aligned on {anchors.shape[1]:,} anchors; fit: {np.mean(found):.3f}, the share of "
        f"{len(found):,} held-out anchors whose partner is their nearest word"
    )
    return _best_rotation(products)


def align(vectors: Model, base: Model, dictionary: Dictionary | None = None) -> Model:
    """Return all of `vectors` in the space of `base`. Lengths and cosines stay as they were.

    The anchors are the dictionary's pairs, or else the words that the two share.
    """
    _check_alignable([base, vectors])
    size = base.matrix.shape[1]
    if dictionary is None:
        anchors = shared_rows([base, vectors])
        _warn_if_few(anchors.shape[1], size)
    else:
        anchors = dictionary.rows(vectors, base)[::-1]
        distinct = min(len(np.unique(rows)) for rows in anchors)
        _warn_if_few(distinct, size, "the dictionary ties only %d words of the models")
    rotation = _reported_rotation(vectors, base, anchors)
    turned = np.empty(vectors.matrix.shape, np.float32)
    for part in row_slices(*turned.shape):
        turned[part] = vectors.matrix[part] @ rotation
    marks = np.zeros(len(vectors), np.uint8)
    marks[anchors[1]] = BY_SPELLING if dictionary is None else BY_DICTIONARY
    return replace(derived(vectors, turned, rotation), extra={ANCHORS: marks})


def _is_best_rotation(vectors: Model, base: Model, anchors: Anchors) -> bool:
    """Return whether the models lie as these very anchors would align them.

    BᵀA is then symmetric. For other pairs, each one's misfit adds to its asymmetry.
    """
    products = _products(vectors, base, anchors)
    misfit = 2 * (anchors.shape[1] - np.trace(products))  # the sum of squared distances
    asymmetry = np.linalg.norm(products - products.T)
    is_exact = misfit < 1e-4 * anchors.shape[1]  # then any pairs would give that rotation
    return len(products) > 2 and not is_exact and bool(asymmetry < _ROUNDING * misfit**0.5)


def pairs_that_aligned(source: Model, target: Model, dictionary: Dictionary) -> set[int]:
    """Return the places of the pairs on whose words either model was aligned.

    A model file marks those words. Other files show only whether it was on the whole dictionary.
    """
    known, places = dictionary.known_rows(source, target), set[int]()
    for side, model in enumerate((source, target)):
        if (marks := model.anchors) is None:
            continue
        for place, rows in known.items():
            are_alike = source.words[rows[0]] == target.words[rows[1]]
            if (mark := marks[rows[side]]) == BY_DICTIONARY or (mark == BY_SPELLING and are_alike):
                places.add(place)
    anchors = np.array(list(set(known.values())), np.intp).T[::-1]
    if known and not places and _is_best_rotation(source, target, anchors):
        return set(known)
    return places
