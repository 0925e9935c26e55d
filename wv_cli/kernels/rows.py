"""Where a table's rows are, as one thread sees them, and how fast each of them learns."""

from typing import Any, NamedTuple

from wv_cli.kernels.jit import helper
from wv_cli.kernels.scalars import load_float


class TableRows(NamedTuple):
    shared_at: int
    row_bytes: int
    rates_at: int  # a float32 for each row, which scales its steps; 0 freezes it
    last_rate: int  # it serves all later rows too, so that the rates stay in the cache
    own_at: int = 0  # the thread's copy of the first rows; see models/hot_rows.py
    own: int = 0  # how many those are


@helper
def row_at(rows: TableRows, index: int) -> int:
    return (rows.own_at if index < rows.own else rows.shared_at) + index * rows.row_bytes


@helper
def rate_of(rows: TableRows, index: int) -> Any:
    return load_float(rows.rates_at + 4 * min(index, rows.last_rate))
