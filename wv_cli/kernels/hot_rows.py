"""Taking a thread's copies of the busiest rows, and giving their changes back.

`tables` has a row for each table: the address of its first row, that of the thread's copy, that of
a second copy that stays as it was taken, and how many bytes each copy has. See models/hot_rows.py.
"""

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import kernel
from wv_cli.kernels.simd import VECTOR_BYTES, fma, load, splat, store


@kernel
def take_rows(tables: NDArray[np.int64]) -> None:
    for table in range(len(tables)):
        shared, own, taken, size = tables[table]
        for at in range(0, size, VECTOR_BYTES):
            value = load(shared + at)
            store(own + at, value)
            store(taken + at, value)


@kernel
def give_back_rows(tables: NDArray[np.int64], share: float) -> None:
    """Add this share of each copy's change to the table."""
    for table in range(len(tables)):
        shared, own, taken, size = tables[table]
        for at in range(0, size, VECTOR_BYTES):
            change = load(own + at) - load(taken + at)
            store(shared + at, fma(splat(share), change, load(shared + at)))
