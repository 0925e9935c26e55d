"""Dense, sparse and mapped rows, and arithmetic that works alike on all, without SciPy."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from wv_cli.runtime.errors import DataError

Matrix = Any  # float32 rows in memory: a NumPy array (perhaps mapped or strided) or a csr_array
Floats = NDArray[np.float32]
RowNumbers = NDArray[np.intp]
Chosen = Sequence[int] | NDArray[np.integer[Any]] | slice

# Between these lengths, float32 squares and dot products neither overflow nor lose digits.
SHORTEST, LONGEST = 1e-12, 1e12
_NEXT_TO_ZERO = np.array(1e-300)  # it keeps a row of zeros from 0 / 0, and changes no other
MAX_DENSIFIED_CELLS = 1 << 28  # sparse vectors written out or centred: 1 GiB of float32


class Rows(Protocol):
    """All that queries ask of an embedding's matrix."""

    @property
    def shape(self) -> tuple[int, int]: ...

    def __getitem__(self, chosen: Any, /) -> Matrix: ...


class MappedRows:
    """Float32 rows at any byte offsets of a mapped file. Indexing copies just those asked for."""

    ndim = 2

    def __init__(self, buffer: bytes | memoryview, offsets: NDArray[np.intp], size: int) -> None:
        self.shape = (len(offsets), size)
        self._offsets = offsets
        starts = len(buffer) - 4 * size + 1
        self.base = np.ndarray(starts, f"V{4 * size}", buffer, strides=(1,))

    def __getitem__(self, rows: Any) -> NDArray[np.float32]:
        offsets = self._offsets[rows]
        numbers: NDArray[np.float32] = self.base[offsets.ravel()].view("<f4")
        return numbers.reshape(*offsets.shape, self.shape[1])


def is_sparse(matrix: Rows) -> bool:
    return hasattr(matrix, "nnz")


def dense(matrix: Matrix) -> NDArray[np.float32]:
    rows: NDArray[np.float32] = matrix.toarray() if is_sparse(matrix) else matrix
    return rows


def rows_at(matrix: Matrix, chosen: Any) -> Matrix:
    """Return a copy. `take` starts three times as fast, but would first copy any other layout."""
    if type(matrix) is np.ndarray and (flags := matrix.flags).c_contiguous and flags.aligned:
        return matrix.take(chosen, 0)
    return matrix[chosen]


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


def precise_lengths(rows: Matrix) -> Any:
    rows = rows.astype(np.float64)
    squares = rows.multiply(rows) if is_sparse(rows) else rows * rows
    return np.sqrt(np.asarray(squares.sum(axis=1)).ravel())


def row_lengths(matrix: Rows) -> NDArray[np.float64]:
    """Return each row's Euclidean length, which is finite exactly when its numbers are."""
    count, size = matrix.shape
    found = np.empty(count)
    with np.errstate(all="ignore"):
        for part in row_slices(count, getattr(matrix, "nnz", count * size) // max(count, 1)):
            block = matrix[part]
            if is_sparse(block):
                found[part] = precise_lengths(block)
                continue
            found[part] = quick = np.sqrt(np.vecdot(block, block))
            extreme = np.flatnonzero((quick < SHORTEST) | (quick > LONGEST))
            if len(extreme):
                found[part][extreme] = precise_lengths(block[extreme])
    return found


def inverse(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return 1 / value, and 0 for 0: a zero vector has cosine 0 with everything."""
    return 1 / np.where(values, values, np.inf)


def scaled(matrix: Matrix, factors: NDArray[np.float64]) -> Matrix:
    """Return a float32 copy with each row multiplied by its factor."""
    if is_sparse(matrix):
        copy = matrix.copy()
        copy.data = (copy.data * np.repeat(factors, np.diff(copy.indptr))).astype(np.float32)
        return copy
    moderate = ((factors == 0) | ((factors > SHORTEST) & (factors < LONGEST))).all()
    column = (factors.astype(np.float32) if moderate else factors)[:, None]
    return np.multiply(matrix, column, out=np.empty(matrix.shape, np.float32))


def at_length_1(rows: Matrix) -> Matrix:
    """Return a float32 copy. Zero rows stay zero."""
    return scaled(rows, inverse(row_lengths(rows)))


def precise_units(rows: Any) -> Any:
    rows = np.array(rows, np.float64)
    rows /= np.sqrt(np.vecdot(rows, rows) + _NEXT_TO_ZERO)[..., None]
    return rows
