"""Merging the rows of replicas that trained apart. Tables are given by address and row bytes."""

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.scalars import address_of, load_uint64
from wv_cli.kernels.simd import VECTOR_BYTES, fma, load, splat, store, total


@helper
def _fingerprint(row: int, row_bytes: int) -> np.uint64:
    mark = np.uint64(0)
    for index in range(row_bytes >> 3):
        mark += load_uint64(row + 8 * index)
    return mark


@helper
def _copy_row(source: int, target: int, row_bytes: int) -> None:
    for offset in range(0, row_bytes, VECTOR_BYTES):
        store(target + offset, load(source + offset))


@kernel
def pack_changed_rows(
    table: int,
    marks: NDArray[np.uint64],
    first: int,
    stop: int,
    stride: int,
    rows: NDArray[np.int32],
    values: NDArray[np.float32],
) -> int:
    """Copy out the rows of range(first, stop, stride) that no longer match their marks.

    A mark costs eight bytes a row, where a copy to compare with would double the memory.
    """
    row_bytes, packed = 4 * values.shape[1], 0
    for row in range(first, stop, stride):
        mark = _fingerprint(table + row * row_bytes, row_bytes)
        if mark != marks[row]:
            marks[row], rows[packed] = mark, row
            _copy_row(table + row * row_bytes, address_of(values) + packed * row_bytes, row_bytes)
            packed += 1
    return packed


@kernel
def combine_rows(
    agreed: NDArray[np.float32],
    stride: int,
    parcels: NDArray[np.int64],
    offered_rows: NDArray[np.int32],
    order: NDArray[np.int64],
    change: NDArray[np.float32],
    rows: NDArray[np.int32],
    values: NDArray[np.float32],
) -> int:
    """Apply the overlap rule to `agreed`, which holds every `stride`-th row, and copy out the news.

    `parcels` has the address of each offered row, and `order` sorts them by row. With changes
    d, S = Σd and E = Σ‖d‖², a row gains S min(1, E/‖S‖²): changes that agree are averaged and
    unrelated ones are summed. A plain sum diverges, and a plain mean learns little.
    """
    row_bytes, packed, at = 4 * agreed.shape[1], 0, 0
    zero, summed = splat(np.float32(0)), address_of(change)
    while at < len(order):
        row, first = offered_rows[order[at]], at
        while at < len(order) and offered_rows[order[at]] == row:
            at += 1
        base = address_of(agreed) + row // stride * row_bytes
        energy = overlap = zero
        for offset in range(0, row_bytes, VECTOR_BYTES):
            old, both = load(base + offset), zero
            for offer in range(first, at):
                own = load(parcels[order[offer]] + offset) - old
                both, energy = both + own, fma(own, own, energy)
            overlap = fma(both, both, overlap)
            store(summed + offset, both)
        apart, together = total(energy), total(overlap)
        share = splat(apart / together if together > apart else np.float32(1))
        for offset in range(0, row_bytes, VECTOR_BYTES):
            new = fma(load(summed + offset), share, load(base + offset))
            store(base + offset, new)
            store(address_of(values) + packed * row_bytes + offset, new)
        rows[packed] = row
        packed += 1
    return packed


@kernel
def unpack_rows(
    table: int, marks: NDArray[np.uint64], rows: NDArray[np.int32], values: NDArray[np.float32]
) -> None:
    row_bytes = 4 * values.shape[1]
    for index in range(len(rows)):
        source = address_of(values) + index * row_bytes
        _copy_row(source, table + rows[index] * row_bytes, row_bytes)
        marks[rows[index]] = _fingerprint(source, row_bytes)
