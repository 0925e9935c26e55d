"""Drawing from a fixed distribution in constant time, by Walker's alias method.

A table has one slot a word, so it stays small enough for the cache and, unlike a table of
repeated ids, gives the rarest of millions of words its true share.
"""

import numpy as np
from numpy.typing import NDArray

from wv_cli.kernels.jit import kernel
from wv_cli.kernels.scalars import below, random_bits

_CERTAIN, _ID_BITS = 2**31, 31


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


@kernel
def draw_from_alias_table(table: NDArray[np.int64], key: int, drawn: NDArray[np.int32]) -> None:
    for index in range(len(drawn)):
        bits = random_bits(key, index)
        slot = below(bits, len(table))
        coin = np.uint64((np.uint32(bits) >> 1) + 1) << np.uint64(_ID_BITS)
        # Arithmetic, not a branch, since the coin cannot be predicted.
        rest = np.int64(np.uint64(table[np.uint64(slot)]) - coin)
        drawn[np.uint64(index)] = slot ^ (rest & (rest >> 63) & ((1 << _ID_BITS) - 1))
