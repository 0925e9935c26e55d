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
    row_lengths,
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
