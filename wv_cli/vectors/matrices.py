"""The lengths and cosines of an embedding's rows."""

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import DataError
from wv_cli.base.mapping import check_unchanged
from wv_cli.vectors.embedding import Embedding, once_per_vectors
from wv_cli.vectors.rows import (
    Chosen,
    Matrix,
    inverse,
    is_sparse,
    precise_lengths,
    row_lengths,
    row_slices,
    scaled,
)


@once_per_vectors
def lengths(vectors: Embedding) -> NDArray[np.float64]:
    """The length of every vector. Refuses vectors that hold nan or inf."""
    found = row_lengths(vectors.matrix)
    if not (finite := np.isfinite(found)).all():
        row = int(finite.argmin())
        raise DataError(f"row {row + 1} ('{vectors.words[row]}') holds nan or inf")
    return found


def unit_rows(vectors: Embedding, rows: Chosen = slice(None)) -> Matrix:
    """A float32 copy of these rows at length 1; sparse if the vectors are. Zero rows stay zero."""
    check_unchanged(vectors.matrix)
    chosen = rows if isinstance(rows, slice) else np.asarray(rows, np.intp)
    return scaled(vectors.matrix[chosen], inverse(lengths(vectors)[chosen]))


def paired_cosines(vectors: Embedding, first: Chosen, second: Chosen) -> NDArray[np.float64]:
    """cos(first[i], second[i]) for two equally long lists of row numbers."""
    left, right = np.asarray(first, np.intp), np.asarray(second, np.intp)
    found = np.empty(len(left))
    for part in row_slices(len(left), min(vectors.matrix.shape[1], 4096)):
        a, b = (vectors.matrix[rows[part]].astype(np.float64) for rows in (left, right))
        dots = np.asarray((a.multiply(b) if is_sparse(a) else a * b).sum(axis=1)).ravel()
        found[part] = dots * inverse(precise_lengths(a) * precise_lengths(b))
    return found
