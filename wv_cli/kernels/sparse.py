"""A sparse matrix times a vector."""

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import kernel


@kernel
def multiply_rows(
    starts: NDArray[np.integer],
    columns: NDArray[np.unsignedinteger],
    values: NDArray[np.float32],
    vector: NDArray[np.float32],
    products: NDArray[np.float32],
) -> None:
    """Four sums are kept, since with one, as in SciPy, each addition waits for the last."""
    for row in range(len(products)):
        at, factors = columns[starts[row] : starts[row + 1]], values[starts[row] : starts[row + 1]]
        first = second = third = fourth = np.float32(0)
        whole = len(at) & ~3
        for index in range(0, whole, 4):
            first += factors[np.uint64(index)] * vector[at[np.uint64(index)]]
            second += factors[np.uint64(index + 1)] * vector[at[np.uint64(index + 1)]]
            third += factors[np.uint64(index + 2)] * vector[at[np.uint64(index + 2)]]
            fourth += factors[np.uint64(index + 3)] * vector[at[np.uint64(index + 3)]]
        for index in range(whole, len(at)):
            first += factors[index] * vector[at[index]]
        products[row] = (first + second) + (third + fourth)
