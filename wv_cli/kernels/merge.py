"""Merging copies of a table that trained apart. Tables are given by address.

For a row whose copies changed by d, S = Σd and E = Σ‖d‖². The row gains S min(1, E/‖S‖²):
changes that agree are averaged, and unrelated ones are summed. A plain sum diverges, and a
plain mean learns little. S and E are sums, so they can be added up in stages.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import kernel
from wv_cli.kernels.scalars import address_of
from wv_cli.kernels.simd import VECTOR_BYTES, fma, load, splat, store, total


class Changes(NamedTuple):
    rows: NDArray[np.int32]
    sums: NDArray[np.float32]  # S
    energies: NDArray[np.float32]  # E


@kernel
def find_changes(
    agreed: int, copies: NDArray[np.int64], first: int, stop: int, found: Changes
) -> int:
    """List the rows of range(first, stop) in which any copy differs. Returns how many."""
    row_bytes, zero, count = found.sums.strides[0], splat(np.float32(0)), 0
    for row in range(first, stop):
        energy = zero
        for offset in range(0, row_bytes, VECTOR_BYTES):
            at = row * row_bytes + offset
            old, summed = load(agreed + at), zero
            for copy in copies:
                change = load(copy + at) - old
                summed, energy = summed + change, fma(change, change, energy)
            store(address_of(found.sums) + count * row_bytes + offset, summed)
        found.rows[count], found.energies[count] = row, total(energy)
        count += found.energies[count] != 0
    return count


@kernel
def add_changes(
    more: Changes, first: int, places: NDArray[np.int32], into: Changes, count: int
) -> int:
    """Add to the first `count` changes of `into`, and return their new number.

    places[row - first] is where a row stands in `into`, or -1.
    """
    row_bytes = into.sums.strides[0]
    for index in range(len(more.rows)):
        row = more.rows[index]
        is_new = places[row - first] < 0
        if is_new:
            places[row - first], into.rows[count], into.energies[count] = count, row, 0
            count += 1
        place = places[row - first]
        into.energies[place] += more.energies[index]
        source = address_of(more.sums) + index * row_bytes
        target = address_of(into.sums) + place * row_bytes
        for offset in range(0, row_bytes, VECTOR_BYTES):
            value = load(source + offset)
            store(target + offset, value if is_new else value + load(target + offset))
    return count


@kernel
def apply_changes(agreed: int, copies: NDArray[np.int64], changes: Changes) -> None:
    """Update the agreed rows, and set every copy of them to the result."""
    row_bytes = 4 * changes.sums.shape[1]
    for index in range(len(changes.rows)):
        summed, squares = address_of(changes.sums) + index * row_bytes, splat(np.float32(0))
        for offset in range(0, row_bytes, VECTOR_BYTES):
            squares = fma(load(summed + offset), load(summed + offset), squares)
        apart, together = changes.energies[index], total(squares)
        share = splat(apart / together if together > apart else np.float32(1))
        for offset in range(0, row_bytes, VECTOR_BYTES):
            at = changes.rows[index] * row_bytes + offset
            new = fma(load(summed + offset), share, load(agreed + at))
            store(agreed + at, new)
            for copy in copies:
                store(copy + at, new)
