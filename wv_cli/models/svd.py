"""Dense vectors from the PPMI matrix: with M ≈ U Σ Vᵀ, W = U Σ^power and C = V Σ^power."""

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh
from threadpoolctl import threadpool_limits

from wv_cli.corpus.encoded import Data
from wv_cli.counts.cells import cut_rows
from wv_cli.kernels.sparse import multiply_rows
from wv_cli.models.ppmi import SHRINK_THE_MATRIX, ppmi_matrix
from wv_cli.runtime.errors import DataError
from wv_cli.runtime.machine import require_memory
from wv_cli.runtime.progress import Advance, log, stage
from wv_cli.settings.training import Settings
from wv_cli.vectors.model import Model
from wv_cli.vectors.rows import Matrix, row_lengths

Floats = NDArray[np.floating]
Factors = tuple[Floats, Floats, Floats]  # U, the singular values and Vᵀ

_ALWAYS_DENSE = 1 << 18  # cells; LAPACK is then quick, and exact even where values repeat
_TOLERANCE = 9e-6  # of the squared singular values
_NOISE = 1e-5  # relative to the largest singular value, or to a row of the matrix
_FEWEST_CELLS_PER_TASK = 1 << 18


def _product_with(
    matrix: Matrix, pool: Executor, threads: int, advance: Advance
) -> Callable[[Floats], Floats]:
    """Threads take whole rows, so their number does not change the result."""
    columns = matrix.indices.view(f"u{matrix.indices.itemsize}")
    tasks = cut_rows(matrix.indptr, max(matrix.nnz // (2 * threads) + 1, _FEWEST_CELLS_PER_TASK))

    def multiply(vector: Floats, products: NDArray[np.float32], rows: slice) -> None:
        factors = np.ascontiguousarray(vector.ravel(), np.float32)
        multiply_rows(matrix.indptr[rows.start :], columns, matrix.data, factors, products[rows])

    def product(vector: Floats) -> Floats:
        products = np.empty(matrix.shape[0], np.float32)
        each = pool.map if threads > 1 and len(tasks) > 1 else map
        list(each(partial(multiply, vector, products), tasks))
        advance(1)
        return products

    return product


def _sparse_factors(matrix: Matrix, settings: Settings) -> Factors:
    if matrix.shape[0] < matrix.shape[1]:
        v, values, ut = _sparse_factors(matrix.T.tocsr(), settings)
        return ut.T, values, v.T
    with ThreadPoolExecutor(settings.threads) as pool, stage("Factoring", unit="steps") as advance:
        times, transposed_times = (
            _product_with(each, pool, settings.threads, advance)
            for each in (matrix, matrix.T.tocsr())
        )
        size = matrix.shape[1]
        gram = LinearOperator((size, size), lambda x: transposed_times(times(x)), dtype=np.float32)
        # As SciPy's `svds` goes about it, but that leaves ARPACK's restarts unseeded.
        random = np.random.default_rng(settings.seed)
        try:
            _, basis = eigsh(
                gram, settings.size, tol=_TOLERANCE, v0=random.standard_normal(size), rng=random
            )
        except ArpackError as error:
            raise DataError(f"the SVD failed ({error}); try another `size` or `seed`") from error
    basis = np.linalg.qr(basis).Q
    u, values, vt = scipy.linalg.svd(matrix @ basis, full_matrices=False, overwrite_a=True)
    return u, values, vt @ basis.T


def _factors(matrix: Matrix, settings: Settings) -> Factors:
    """At least the `size` largest components, or all that there are, in any order."""
    rows, columns = matrix.shape
    fix = f"lower `size`, {SHRINK_THE_MATRIX}"
    basis_and_results = 24 * settings.size * (rows + columns)
    if rows * columns > _ALWAYS_DENSE and 2 * settings.size < min(rows, columns):
        require_memory(8 * matrix.nnz + basis_and_results, "the SVD", fix)
        return _sparse_factors(matrix, settings)
    require_memory(48 * rows * columns + basis_and_results, "the SVD", fix)
    factors: Factors = scipy.linalg.svd(matrix.astype(np.float64).toarray(), full_matrices=False)
    return factors


def _scaled(basis: Floats, values: Floats, lengths: Floats, settings: Settings) -> Matrix:
    """A row that no kept component reaches becomes zero, not a direction made of rounding."""
    vectors = np.zeros((len(basis), settings.size), np.float32)
    reached = (lengths > 0) & (np.linalg.norm(basis * values, axis=1) > _NOISE * lengths)
    vectors[reached, : len(values)] = basis[reached] * values**settings.power
    return vectors


def svd_vectors(matrix: Matrix, settings: Settings) -> tuple[Matrix, Matrix]:
    """W and C. Components come largest first, each with its largest entry of U positive."""
    # More BLAS threads would make the bytes depend on the cores, and spin while ours work.
    with threadpool_limits(1, "blas"):
        u, values, vt = _factors(matrix, settings)
    kept = np.argsort(-values, kind="stable")[: settings.size]
    kept = kept[values[kept] > _NOISE * values.max()]
    if len(kept) < settings.size:
        log.warning(
            f"the {matrix.shape[0]:,} x {matrix.shape[1]:,} PPMI matrix has rank {len(kept)}, so "
            f"each vector ends in zeros; `size` {len(kept)} gives the same cosines"
        )
    u, values, v = u[:, kept], values[kept], vt[kept].T
    signs = np.sign(u[np.abs(u).argmax(axis=0), np.arange(len(kept))])
    column_lengths = np.sqrt(matrix.power(2).sum(axis=0))
    return (
        _scaled(u * signs, values, row_lengths(matrix), settings),
        _scaled(v * signs, values, column_lengths, settings),
    )


def svd_model(data: Data, settings: Settings) -> Model:
    w, c = svd_vectors(ppmi_matrix(data, settings), settings)
    return Model(data.vocabulary.words, w, data.vocabulary.counts, c, data.context_words)
