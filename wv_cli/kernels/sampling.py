"""Drawing from a fixed distribution in constant time, by Walker's alias method.

Neighbours of equal weight may form a run, and the table has a slot for each run. Most words
share their count with many others, so it stays in the cache and, unlike a table of repeated ids,
gives the rarest of millions of words its true share.
"""

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import helper, kernel
from wv_cli.kernels.scalars import below, random_bits

_CERTAIN, _ID_BITS = 2**31, 31
_SPREAD = np.uint64(0x9E3779B97F4A7C15)  # mixes the coin's bits into the place within a run


@kernel
def fill_alias_table(
    shares: NDArray[np.float64], order: NDArray[np.int64], small: int, table: NDArray[np.int64]
) -> None:
    """From shares whose mean is 1, give each slot its chance to be kept, above slot ^ alias.

    `order` lists the `small` slots with a share below 1 first. `shares` is used up.
    """
    for slot in range(len(shares)):
        table[slot] = _CERTAIN << _ID_BITS
    donor = small
    for place in range(len(order)):
        if place >= donor or donor == len(order):
            break
        slot, alias = order[place], order[donor]
        table[slot] = np.int64(max(shares[slot], 0.0) * _CERTAIN) << _ID_BITS | slot ^ alias
        shares[alias] -= 1 - shares[slot]
        if shares[alias] < 1:  # now small itself: its turn comes after the others
            donor += 1


@helper
def _draw(table: NDArray[np.int64], starts: NDArray[np.int32], key: int, index: int) -> int:
    bits = random_bits(key, index)
    slot = below(bits, len(table))
    coin = np.uint64((np.uint32(bits) >> 1) + 1) << np.uint64(_ID_BITS)
    # Arithmetic, not a branch, since the coin cannot be predicted.
    rest = np.int64(np.uint64(table[np.uint64(slot)]) - coin)
    run = np.uint64(slot ^ (rest & (rest >> 63) & ((1 << _ID_BITS) - 1)))
    return starts[run] + below(bits * _SPREAD, starts[run + np.uint64(1)] - starts[run])


@kernel
def draw_from_alias_table(
    table: NDArray[np.int64],
    starts: NDArray[np.int32],
    key: int,
    drawn: NDArray[np.int32],
    repeated: int,
) -> None:
    """Fill rows of draws. The first `repeated` of a row are the last of the row before.

    Run i is range(starts[i], starts[i + 1]).
    """
    rows, width = drawn.shape
    flat = drawn.reshape(-1)
    for row in range(rows):
        start, fresh = row * width, row * width + repeated * (row > 0)
        for index in range(start, fresh):
            flat[np.uint64(index)] = flat[np.uint64(index - repeated)]
        for index in range(fresh, start + width):
            flat[np.uint64(index)] = _draw(table, starts, key, index)
