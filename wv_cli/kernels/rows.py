"""Where a table's rows are, as one thread sees them."""

from typing import NamedTuple

from wv_cli.kernels.jit import helper


class Rows(NamedTuple):
    shared_at: int
    own_at: int = 0  # the thread's copy of the first rows; see models/hot_rows.py
    own: int = 0  # how many those are


@helper
def row_at(rows: Rows, index: int, row_bytes: int) -> int:
    return (rows.own_at if index < rows.own else rows.shared_at) + index * row_bytes
