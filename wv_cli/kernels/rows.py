"""Where a table's rows are, as one thread sees them: shared, its own, or frozen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper


class Rows(NamedTuple):
    shared_at: int
    own_at: int = 0  # the thread's copy of the first rows; see models/hot_rows.py
    own: int = 0  # how many those are


@helper
def row_at(rows: Rows, index: int, row_bytes: int) -> int:
    return (rows.own_at if index < rows.own else rows.shared_at) + index * row_bytes


class Frozen(NamedTuple):
    """Rows that take part in every step but never change: a step moves a copy in their place.

    Row r of the table at tables_at[t] is frozen if flags[starts[t] + r].
    """

    tables_at: NDArray[np.int64]
    starts: NDArray[np.int64]
    flags: NDArray[np.bool_]


def frozen_rows(flags: Sequence[NDArray[np.bool_]]) -> Frozen:
    """For tables whose addresses are still to be filled in: each replica has its own."""
    return Frozen(
        np.zeros(len(flags), np.int64),
        np.cumsum([0, *map(len, flags)], dtype=np.int64),
        np.concatenate([np.zeros(0, np.bool_), *flags]),
    )


NONE_FROZEN = frozen_rows([])


@helper
def is_frozen(frozen: Frozen, address: int, row_bytes: int) -> bool:
    for table in range(len(frozen.tables_at)):
        place = frozen.starts[table] + (address - frozen.tables_at[table]) // row_bytes
        if frozen.starts[table] <= place < frozen.starts[table + 1]:
            return bool(frozen.flags[place])
    return False
