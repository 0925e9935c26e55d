"""Row arithmetic that works alike on dense and sparse matrices, without importing SciPy."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.base.errors import DataError
from wv_cli.vectors.limits import MAX_DENSIFIED_CELLS
from wv_cli.vectors.vectors import Matrix, Vectors, once_per_vectors

Rows = Sequence[int] | NDArray[np.integer[Any]] | slice
# Between these lengths, float32 squares and dot products neither overflow nor lose digits.
SHORTEST, LONGEST = 1e-12, 1e12


def is_sparse(matrix: Matrix) -> bool:
    return hasattr(matrix, "nnz")


def dense(matrix: Matrix) -> NDArray[np.float32]:
    rows: NDArray[np.float32] = matrix.toarray() if is_sparse(matrix) else matrix
    return rows


def check_densifiable(matrix: Matrix, purpose: str) -> None:
    rows, size = matrix.shape
    if is_sparse(matrix) and rows * size > MAX_DENSIFIED_CELLS:
        raise DataError(
            f"{purpose} needs every zero of these sparse {rows:,} x {size:,} vectors, and the "
            f"limit is {MAX_DENSIFIED_CELLS:,} numbers; keep them in a .safetensors file, take "
            "fewer words with --top or --words, or train dense ones with --model svd"
        )


def row_slices(rows: int, size: int, cells: int = 1 << 18) -> Iterator[slice]:
    """Cut `rows` rows of `size` numbers into runs of about `cells` numbers."""
    step = max(1, cells // max(size, 1))
    for start in range(0, rows, step):
        yield slice(start, min(start + step, rows))


def _precise_lengths(rows: Matrix) -> Any:
    rows = rows.astype(np.float64)
    squares = rows.multiply(rows) if is_sparse(rows) else rows * rows
    return np.sqrt(np.asarray(squares.sum(axis=1)).ravel())


def row_lengths(matrix: Matrix) -> NDArray[np.float64]:
    """Each row's Euclidean length, which is finite exactly when its numbers are."""
    count, size = matrix.shape
    found = np.empty(count)
    with np.errstate(all="ignore"):
        for part in row_slices(count, matrix.nnz // max(count, 1) if is_sparse(matrix) else size):
            block = matrix[part]
            if is_sparse(block):
                found[part] = _precise_lengths(block)
                continue
            found[part] = quick = np.sqrt(np.vecdot(block, block))
            extreme = np.flatnonzero((quick < SHORTEST) | (quick > LONGEST))
            if len(extreme):
                found[part][extreme] = _precise_lengths(block[extreme])
    return found


@once_per_vectors
def lengths(vectors: Vectors) -> NDArray[np.float64]:
    """The length of every vector. Refuses vectors that hold nan or inf."""
    found = row_lengths(vectors.matrix)
    if not (finite := np.isfinite(found)).all():
        row = int(finite.argmin())
        raise DataError(f"row {row + 1} ('{vectors.words[row]}') holds nan or inf")
    return found


def inverse(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """1 / value, and 0 for 0: a zero vector has cosine 0 with everything."""
    return np.divide(1, values, out=np.zeros_like(values), where=values != 0)


def scaled(matrix: Matrix, factors: NDArray[np.float64]) -> Matrix:
    """A float32 copy with each row multiplied by its factor."""
    if is_sparse(matrix):
        copy = matrix.copy()
        copy.data = (copy.data * np.repeat(factors, np.diff(copy.indptr))).astype(np.float32)
        return copy
    moderate = ((factors == 0) | ((factors > SHORTEST) & (factors < LONGEST))).all()
    column = (factors.astype(np.float32) if moderate else factors)[:, None]
    return np.multiply(matrix, column, out=np.empty(matrix.shape, np.float32))


def unit_rows(vectors: Vectors, rows: Rows = slice(None)) -> Matrix:
    """A float32 copy of these rows at length 1; sparse if the vectors are. Zero rows stay zero."""
    chosen = rows if isinstance(rows, slice) else np.asarray(rows, np.intp)
    return scaled(vectors.matrix[chosen], inverse(lengths(vectors)[chosen]))


def paired_cosines(vectors: Vectors, first: Rows, second: Rows) -> NDArray[np.float64]:
    """cos(first[i], second[i]) for two equally long lists of row numbers."""
    left, right = np.asarray(first, np.intp), np.asarray(second, np.intp)
    found = np.empty(len(left))
    for part in row_slices(len(left), min(vectors.matrix.shape[1], 4096)):
        a, b = (vectors.matrix[rows[part]].astype(np.float64) for rows in (left, right))
        dots = np.asarray((a.multiply(b) if is_sparse(a) else a * b).sum(axis=1)).ravel()
        found[part] = dots * inverse(_precise_lengths(a) * _precise_lengths(b))
    return found
