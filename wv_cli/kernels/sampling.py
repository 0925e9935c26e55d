"""Drawing from a fixed distribution in constant time, by Walker's alias method.

A table has one slot a word, so it stays small enough for the cache and, unlike a table of
repeated ids, gives the rarest of millions of words its true share.
"""

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import kernel
from wv_cli.kernels.scalars import below, random_bits

_CERTAIN = 2**32 - 1


@kernel
def fill_alias_table(
    shares: NDArray[np.float64], order: NDArray[np.int64], small: int, table: NDArray[np.uint32]
) -> None:
    """Fill rows of (chance to keep the slot, slot, alias) from shares whose mean is 1.

    `order` lists the `small` slots with a share below 1 first. `shares` is used up.
    """
    for slot in range(len(shares)):
        table[slot, 0], table[slot, 1], table[slot, 2] = _CERTAIN, slot, slot
    donor = small
    for place in range(len(order)):
        if place >= donor or donor == len(order):
            break
        slot, alias = order[place], order[donor]
        table[slot, 0], table[slot, 2] = max(shares[slot], 0.0) * _CERTAIN, alias
        shares[alias] -= 1 - shares[slot]
        if shares[alias] < 1:  # now small itself: its turn comes after the others
            donor += 1


@kernel
def draw_from_alias_table(table: NDArray[np.uint32], key: int, drawn: NDArray[np.int32]) -> None:
    for index in range(len(drawn)):
        bits = random_bits(key, index)
        slot = np.uint64(below(bits, len(table)))
        # The coin picks a column, not a branch, since it cannot be predicted.
        drawn[index] = table[slot, np.uint64(1 + (np.uint32(bits) >= table[slot, 0]))]
