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
def draw_from_alias_table(
    table: NDArray[np.uint32], key: int, uses: int, apart: int, drawn: NDArray[np.int32]
) -> None:
    """Each draw fills `uses` places that lie `apart`. Fresh draws are spread evenly."""
    for start in range(0, len(drawn), apart):
        stop, fresh, step = min(start + apart, len(drawn)), start, 1
        if start and uses > 1:
            for index in range(start, stop):
                drawn[np.uint64(index)] = drawn[np.uint64(index - apart)]
            fresh, step = start + start // apart % uses, uses
        for index in range(fresh, stop, step):
            bits = random_bits(key, index)
            slot = np.uint64(below(bits, len(table)))
            # The coin picks a column, not a branch, since it cannot be predicted.
            column = np.uint64(1 + (np.uint32(bits) >= table[slot, 0]))
            drawn[np.uint64(index)] = table[slot, column]
