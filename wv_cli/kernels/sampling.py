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
    """Fill rows of (chance to keep the slot, alias) from shares whose mean is 1.

    `order` lists the `small` slots with a share below 1 first. `shares` is used up.
    """
    for slot in range(len(shares)):
        table[slot, 0], table[slot, 1] = _CERTAIN, slot
    donor = small
    for place in range(len(order)):
        if place >= donor or donor == len(order):
            break
        slot, alias = order[place], order[donor]
        table[slot, 0], table[slot, 1] = max(shares[slot], 0.0) * _CERTAIN, alias
        shares[alias] -= 1 - shares[slot]
        if shares[alias] < 1:  # now small itself: its turn comes after the others
            donor += 1


@kernel
def draw_from_alias_table(table: NDArray[np.uint32], key: int, drawn: NDArray[np.int32]) -> None:
    for index in range(len(drawn)):
        bits = random_bits(key, index)
        slot = below(bits, len(table))
        chance, alias = table[np.uint64(slot), 0], np.int64(table[np.uint64(slot), 1])
        # A mask, not a branch: this coin cannot be predicted.
        keeps = (np.int64(np.uint32(bits)) - np.int64(chance)) >> 63
        drawn[index] = alias + ((slot - alias) & keeps)
