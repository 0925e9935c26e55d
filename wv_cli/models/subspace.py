"""The leading singular vectors of a sparse matrix M, by randomised subspace iteration.

A random basis Q on the shorter side is multiplied by G = M Mᵀ several times, and made orthonormal
after each. Unlike the Lanczos method of `svd.py`, that reads M
once for many vectors, so it suits hundreds of components, of which the last need not be exact.

Threads take fixed blocks of the work, so their number does not change the result.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from wv_cli.runtime.progress import stage
from wv_cli.runtime.workers import in_threads
from wv_cli.vectors.bags import Bags
from wv_cli.vectors.rows import Floats, row_slices

Result = TypeVar("Result")

_PASSES = 5
_COLUMNS_PER_BLOCK = 64  # as many as the kernel sums at once
_ROWS_PER_BLOCK = 2048
_OVERSAMPLING = 1.2
_NOISE = 1e-6  # of the largest eigenvalue of G; float32 resolves nothing below that


class Components(NamedTuple):
    values: NDArray[np.float64]  # the singular values, largest first
    vectors: Floats  # the right singular vectors, as columns


def _bags(matrix: Any) -> Bags:
    rows = matrix.tocsr()
    return Bags(rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False), rows.data)


def _basis_width(count: int, shape: tuple[int, int]) -> int:
    """A side that is hardly longer than the basis is taken whole, which is exact."""
    width = math.ceil(count * _OVERSAMPLING / _COLUMNS_PER_BLOCK) * _COLUMNS_PER_BLOCK
    return width if 2 * width < min(shape) else min(shape)


def bytes_needed(matrix: Any, count: int, threads: int) -> int:
    short, long = sorted(matrix.shape)
    width = _basis_width(count, matrix.shape)
    blocks = min(threads * _COLUMNS_PER_BLOCK, width) * (long + 2 * short)
    numbers = 3 * short * width + blocks + 2 * matrix.shape[1] * count + 8 * width**2
    return int(8 * matrix.nnz + 4 * numbers)


class _Products:
    def __init__(self, threads: int) -> None:
        self._threads = threads

    def _map(self, work: Callable[[slice], Result], length: int, step: int) -> Iterable[Result]:
        blocks = list(row_slices(length, 1, step))
        return in_threads(work, blocks, min(self._threads, len(blocks)), in_order=True)

    def sparse(self, factors: list[Bags], table: Floats) -> Floats:
        """Multiply the table by each factor in turn. Only a block of what lies between is held."""
        product = np.empty((len(factors[-1].starts) - 1, table.shape[1]), np.float32)

        def multiply(columns: slice) -> None:
            block = np.ascontiguousarray(table[:, columns])
            for factor in factors:
                block = factor.sums(block)
            product[:, columns] = block

        list(self._map(multiply, table.shape[1], _COLUMNS_PER_BLOCK))
        return product

    def inner(self, first: Floats, second: Floats) -> NDArray[np.float64]:
        """Return firstᵀ second, with the digits that a nearly dependent basis needs."""

        def multiply(rows: slice) -> NDArray[np.float64]:
            left = first[rows].astype(np.float64)
            return left.T @ (left if second is first else second[rows].astype(np.float64))

        return np.asarray(sum(self._map(multiply, len(first), _ROWS_PER_BLOCK)))

    def mixed(self, table: Floats, mixture: NDArray[np.float64]) -> Floats:
        product, weights = np.empty((len(table), mixture.shape[1]), np.float32), mixture.astype("f")

        def multiply(rows: slice) -> None:
            np.matmul(table[rows], weights, out=product[rows])

        list(self._map(multiply, len(table), _ROWS_PER_BLOCK))
        return product

    def orthonormal(self, table: Floats) -> tuple[Floats, float]:
        """Return a basis of the table's columns, and the least singular value among those kept."""
        squares, directions = np.linalg.eigh(self.inner(table, table))
        kept = squares > _NOISE**2 * squares[-1]
        lengths = np.sqrt(squares[kept])
        return self.mixed(table, directions[:, kept] / lengths), float(lengths[0])


def _leading_basis(
    gram: list[Bags], shape: tuple[int, int], seed: int, products: _Products
) -> Floats:
    if shape[0] == shape[1]:
        return np.eye(*shape, dtype=np.float32)
    basis, shift = np.random.default_rng(seed).standard_normal(shape, np.float32), 0.0
    with stage("Factoring", _PASSES, "passes") as advance:
        for done in range(_PASSES):
            image = products.sparse(gram, basis)
            image -= np.float32(shift) * basis
            basis, least = products.orthonormal(image)
            # Subtracting up to half of the least eigenvalue so far damps the smaller ones sooner.
            # The first basis is not orthonormal, so it tells nothing of that value.
            if done:
                shift = max(shift, (shift + least) / 2)
            advance(1)
    return basis


def leading_components(matrix: Any, count: int, seed: int, threads: int) -> Components:
    """Return `count` components of a float32 matrix, or all that it has if they are fewer."""
    is_wide = matrix.shape[0] < matrix.shape[1]
    rows, columns, products = _bags(matrix), _bags(matrix.T), _Products(threads)
    gram = [columns, rows] if is_wide else [rows, columns]
    shape = min(matrix.shape), _basis_width(count, matrix.shape)
    # More BLAS threads would make the bytes depend on the cores, and spin while ours work.
    with threadpool_limits(1, "blas"):
        basis = _leading_basis(gram, shape, seed, products)
        squares, directions = np.linalg.eigh(products.inner(basis, products.sparse(gram, basis)))
        kept = np.flatnonzero(squares > _NOISE * squares[-1])[::-1][:count]
        values = np.sqrt(squares[kept])
        if not is_wide:
            return Components(values, products.mixed(basis, directions[:, kept]))
        scaled = products.mixed(basis, directions[:, kept] / values)
        return Components(values, products.sparse([columns], scaled))  # V = Mᵀ U / Σ
