"""Summing bags of a table's rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.scalars import CACHE_LINE, address_of, load_float, prefetch_to_read, store_float
from wv_cli.kernels.simd import LANES, VECTOR_BYTES, fma, load, splat, store

_LONG_BAG, _RUN = 512, 8  # rows: such a bag is added up in runs, so that it keeps its digits
_AHEAD = 8  # rows


@helper
def _kahan(total: Any, lost: Any, term: Any) -> tuple[Any, Any]:
    """Return the new total, and what rounding has taken from it."""
    new = total + (term + lost)
    return new, (term + lost) - (new - total)


@helper
def _sum_columns(
    rows: Any, weights: Any, start: int, stop: int, table: int, row_bytes: int, at: Any, to: int
) -> None:
    """Sum four vectors of columns, at these offsets. They may overlap."""
    zero = splat(np.float32(0))
    a = b = c = d = lost_a = lost_b = lost_c = lost_d = zero
    run = _RUN if stop - start > _LONG_BAG else _LONG_BAG
    for first in range(start, stop, run):
        w = x = y = z = zero
        for index in range(first, min(first + run, stop)):
            ahead = table + rows[np.uint64(min(index + _AHEAD, len(rows) - 1))] * row_bytes
            for offset in at:
                prefetch_to_read(ahead + offset)
            row, weight = (
                table + rows[np.uint64(index)] * row_bytes,
                splat(weights[np.uint64(index)]),
            )
            w, x = fma(load(row + at[0]), weight, w), fma(load(row + at[1]), weight, x)
            y, z = fma(load(row + at[2]), weight, y), fma(load(row + at[3]), weight, z)
        (a, lost_a), (b, lost_b) = _kahan(a, lost_a, w), _kahan(b, lost_b, x)
        (c, lost_c), (d, lost_d) = _kahan(c, lost_c, y), _kahan(d, lost_d, z)
    store(to + at[0], a)
    store(to + at[1], b)
    store(to + at[2], c)
    store(to + at[3], d)


@helper
def sum_bag(
    rows: Any, weights: Any, start: int, stop: int, table: int, row_bytes: int, size: int, to: int
) -> None:
    """Write the weighted sum of rows[start:stop] at `to`. Nothing past `size` floats is touched."""
    if size < LANES:
        for column in range(0, 4 * size, 4):
            total = 0.0
            for index in range(start, stop):
                total += np.float64(weights[index]) * load_float(
                    table + rows[index] * row_bytes + column
                )
            store_float(to + column, np.float32(total))
        return
    last = 4 * size - VECTOR_BYTES
    for first in range(0, 4 * size, 4 * VECTOR_BYTES):
        at = (
            min(first, last),
            min(first + VECTOR_BYTES, last),
            min(first + 2 * VECTOR_BYTES, last),
            min(first + 3 * VECTOR_BYTES, last),
        )
        _sum_columns(rows, weights, start, stop, table, row_bytes, at, to)


@kernel
def sum_bags(
    starts: NDArray[np.int64],
    rows: NDArray[np.int32],
    weights: NDArray[np.float32],
    table: int,
    row_bytes: int,
    as_means: bool,
    sums: NDArray[np.float32],
) -> None:
    """With `as_means`, each weight is first divided, in place, by the size of its bag."""
    for bag in range(len(sums)):
        share = np.float32(1 / max(starts[bag + 1] - starts[bag], 1))
        for index in range(starts[bag], starts[bag + 1] if as_means else 0):
            weights[np.uint64(index)] *= share
        to = address_of(sums) + bag * sums.strides[0]
        sum_bag(rows, weights, starts[bag], starts[bag + 1], table, row_bytes, sums.shape[1], to)


@helper
def _add_four(rows: Any, first: int, table: int, row_bytes: int, whole: int, to: int) -> None:
    a, b = (
        table + rows[np.uint64(first)] * row_bytes,
        table + rows[np.uint64(first + 1)] * row_bytes,
    )
    c, d = (
        table + rows[np.uint64(first + 2)] * row_bytes,
        table + rows[np.uint64(first + 3)] * row_bytes,
    )
    for at in range(0, whole, VECTOR_BYTES):
        store(to + at, load(to + at) + load(a + at) + load(b + at) + load(c + at) + load(d + at))


@helper
def _add_narrow_rows(
    rows: Any, start: int, stop: int, table: int, row_bytes: int, last: int, to: int
) -> None:
    """Their two vectors, which may overlap, stay in registers."""
    head, end = load(to), load(to + last)
    for index in range(start, stop):
        ahead = table + rows[np.uint64(min(index + 4 * _AHEAD, len(rows) - 1))] * row_bytes
        prefetch_to_read(ahead)
        row = table + rows[np.uint64(index)] * row_bytes
        head, end = head + load(row), end + load(row + last)
    store(to, head)
    store(to + last, end)


@helper
def add_rows(
    rows: Any, start: int, stop: int, table: int, row_bytes: int, size: int, to: int
) -> None:
    """Add rows[start:stop] to the `size` floats at `to`. In turn, it rounds as fastText does."""
    whole, last = size // LANES * VECTOR_BYTES, 4 * size - VECTOR_BYTES
    if size < LANES:
        for at in range(0, 4 * size, 4):
            total = load_float(to + at)
            for index in range(start, stop):
                total += load_float(table + rows[np.uint64(index)] * row_bytes + at)
            store_float(to + at, total)
        return
    if size <= 2 * LANES:
        _add_narrow_rows(rows, start, stop, table, row_bytes, last, to)
        return
    fours = stop - (stop - start) % 4
    end = load(to + last)  # of the row, which may overlap the whole vectors
    for index in range(start, stop):
        row = table + rows[np.uint64(index)] * row_bytes
        ahead = table + rows[np.uint64(min(index + 2 * _AHEAD, len(rows) - 1))] * row_bytes
        for at in range(0, 4 * size, CACHE_LINE):
            prefetch_to_read(ahead + at)
        prefetch_to_read(ahead + 4 * size - 1)
        end += load(row + last)
        if index >= fours:
            for at in range(0, whole, VECTOR_BYTES):
                store(to + at, load(to + at) + load(row + at))
        elif (index - start) % 4 == 0:
            _add_four(rows, index, table, row_bytes, whole, to)
    store(to + last, end)


@helper
def divide(sums: Any, size: int, count: int) -> None:
    share = np.float32(1 / max(count, 1))
    for column in range(size):
        sums[np.uint64(column)] *= share


@kernel
def mean_in_fasttext_order(
    starts: NDArray[np.int64],
    rows: NDArray[np.int32],
    table: int,
    row_bytes: int,
    sums: NDArray[np.float32],
) -> None:
    """Make each row of zeros its bag's mean."""
    size = sums.shape[1]
    for bag in range(len(sums)):
        start, stop = starts[bag], starts[bag + 1]
        add_rows(rows, start, stop, table, row_bytes, size, address_of(sums[bag]))
        divide(sums[bag], size, stop - start)
